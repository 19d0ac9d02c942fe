//! The reasons for which a candidate is never taken, however much it is like the target.

use std::fmt;

use trodden_page_model::ElementTraits;

use crate::fingerprint::Fingerprint;
use crate::profile::{InputKind, Profile, address_of, wordings};
use crate::values;
use crate::words::{Words, plain, split};

const ONLY_SHOWN: [&str; 7] = ["heading", "columnheader", "rowheader", "cell", "paragraph", "status", "alert"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    /// For the caller's reason.
    RuledOut(&'static str),
    OtherRow,
    OtherDeed,
    OtherValue,
    TakesNoInput,
    LacksValue,
    StoodBeside,
    OnlyItsPlace,
    HasTwin,
}

pub(crate) fn object(
    sought: &SoughtElement<'_>,
    old: &Profile<'_>,
    beside: &[Profile<'_>],
    new: &Profile<'_>,
) -> Option<Objection> {
    let key = sought.fingerprint.row_key.as_deref();
    let is_beside = |other: &Profile<'_>| is_same(other, new) && !is_same(old, new) && !is_same(old, other);
    if !sought.values.iter().all(|value| shows(new, value)) {
        Some(Objection::LacksValue)
    } else if key.is_some_and(|key| !is_in_row(new, key)) {
        Some(Objection::OtherRow)
    } else if (old.meaning.is_at_odds_with(&new.meaning) && !old.called.meets(&new.called))
        || is_submenu_for_command(old.traits, new.traits)
        || is_submenu_for_command(new.traits, old.traits)
    {
        Some(Objection::OtherDeed)
    } else if old.handling == InputKind::Pressed && values::have_changed(&wordings(old.traits), &wordings(new.traits)) {
        Some(Objection::OtherValue)
    } else if new.traits.is_inert && !old.traits.is_inert && ONLY_SHOWN.contains(&new.traits.role.as_str()) {
        Some(Objection::TakesNoInput)
    } else if !sought.has_effect && is_stranger(old, new) {
        Some(Objection::OnlyItsPlace)
    } else {
        beside.iter().any(is_beside).then_some(Objection::StoodBeside)
    }
}

/// "Export", which opens a list of formats, is not the "Export" that exports. A menu item says whether it opens one.
fn is_submenu_for_command(one: &ElementTraits, other: &ElementTraits) -> bool {
    one.opens_menu == Some(true) && other.opens_menu == Some(false) && other.role == "menuitem"
}

/// A button with other words and other markup, which is not even where the old one was in the document.
fn is_stranger(old: &Profile<'_>, new: &Profile<'_>) -> bool {
    let is_spoken = old.handling == InputKind::Pressed && !old.said.is_empty() && !new.said.is_empty();
    let names = |one: &Profile<'_>, other: &Profile<'_>| {
        [&one.said, &one.identity, &one.address].iter().any(|words| words.meets(&other.own))
            || one.said.meets(&other.row)
    };
    is_spoken
        && !names(old, new)
        && !names(new, old)
        && !old.meaning.agrees_with(&new.meaning)
        && !is_in_place(old, new)
}

pub(crate) fn is_in_place(old: &Profile<'_>, new: &Profile<'_>) -> bool {
    old.outer == new.outer && old.style == new.style && old.traits.path == new.traits.path
}

/// The same control of two rows that read the same, as when the app has made a record twice.
pub(crate) fn is_in_like_row(a: &Profile<'_>, b: &Profile<'_>) -> bool {
    !a.traits.row.is_empty()
        && a.row_texts == b.row_texts
        && (&a.called, &a.style, &a.column, &a.field_name) == (&b.called, &b.style, &b.column, &b.field_name)
}

/// True if `twin` looks like `chosen`, and what is written in and around the two speaks for it no less.
pub(crate) fn is_as_good(old: &Profile<'_>, chosen: &Profile<'_>, twin: &Profile<'_>) -> bool {
    let [old_words, ours, theirs] =
        [old, chosen, twin].map(|it| Words::union([&it.own, &it.context, &it.outer, &it.within]));
    let in_favour = |one: &Words, other: &Words| one.without(other).count_shared(&old_words);
    let is_alike =
        (&twin.called, &twin.style, &twin.traits.role) == (&chosen.called, &chosen.style, &chosen.traits.role);
    let is_only_one_here = chosen.traits.within == old.traits.within && twin.traits.within != old.traits.within;
    let keeps_name =
        !old.field_name.is_empty() && chosen.field_name == old.field_name && twin.field_name != old.field_name;
    // Two links to one address do the same, as above and below a table.
    let leads_alike = !chosen.address.is_empty()
        && address_of(chosen.traits) == address_of(twin.traits)
        && chosen.row_texts == twin.row_texts;
    is_alike
        && !is_only_one_here
        && !keeps_name
        && !leads_alike
        && in_favour(&theirs, &ours) >= in_favour(&ours, &theirs)
}

/// True if nothing but their places tells the two apart.
fn is_same(a: &Profile<'_>, b: &Profile<'_>) -> bool {
    let (ours, theirs) = (a.traits, b.traits);
    let section = |traits: &ElementTraits| traits.sections.first().map(|text| plain(text));
    (&a.called, a.handling, &a.row_texts, &a.column) == (&b.called, b.handling, &b.row_texts, &b.column)
        && (ours.attribute("name"), address_of(ours)) == (theirs.attribute("name"), address_of(theirs))
        && (&a.style, &ours.within, section(ours)) == (&b.style, &theirs.within, section(theirs))
}

/// "Mug" is not the row "Mug, large", so a key has to be one of the row's texts, and all of it.
fn is_in_row(new: &Profile<'_>, key: &str) -> bool {
    let whole = Words::whole([plain(key)]);
    let traits = new.traits;
    let is_near = |text: &String| contains_words(text, key);
    match traits.row.is_empty() {
        false => new.row_texts.meets(&whole) || new.called.meets(&whole),
        true => new.texts_around.meets(&whole) || traits.sections.iter().take(2).chain([&traits.name]).any(is_near),
    }
}

fn shows(new: &Profile<'_>, value: &str) -> bool {
    let traits = new.traits;
    let own = [&traits.name].into_iter().chain(&traits.texts).chain(&traits.hints).chain(traits.attributes.values());
    own.chain(&traits.row).chain(traits.sections.first()).any(|text| contains_words(text, value))
}

fn contains_words(text: &str, part: &str) -> bool {
    let (text, part) = (split(text), split(part));
    part.is_empty() || text.windows(part.len()).any(|words| words == part)
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::RuledOut(reason) => reason,
            Self::OnlyItsPlace => "nothing that it says is like the target",
            Self::OtherRow => "it is in another row",
            Self::OtherDeed => "it does something else",
            Self::OtherValue => "it shows another number, amount or date, or a broken one",
            Self::TakesNoInput => "it takes no input",
            Self::LacksValue => "it lacks the value that the step names",
            Self::StoodBeside => "it was there before, beside the target",
            Self::HasTwin => "another is just like it",
        })
    }
}

/// What is looked for, and what a replacement must meet.
#[derive(Clone, Copy)]
pub struct SoughtElement<'a> {
    pub fingerprint: &'a Fingerprint,
    pub intent: Option<&'a str>,
    /// What the step did is known, and will show whether a control with other words is the same.
    pub has_effect: bool,
    /// Data that the step names, such as what the flow typed earlier. It has to be on the element or in its row.
    pub values: &'a [String],
    /// The caller's own reason, if it has one, for not taking the candidate at an index.
    pub rules_out: &'a dyn Fn(usize) -> Option<&'static str>,
}
