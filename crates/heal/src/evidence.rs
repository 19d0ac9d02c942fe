//! The ways in which a candidate can be like a remembered element, each as a number from 0 to 1.

use std::fmt;

use serde::{Deserialize, Serialize};
use trodden_page_model::ElementTraits;

use crate::profile::{InputKind, Profile, address_of};
use crate::words::{Rarity, Words};

/// A kind of evidence. A repair names the one that set its element apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    EarlierRepair,
    TestId,
    RoleAndName,
    Text,
    Attributes,
    Intent,
    Neighbours,
    Structure,
    Position,
}

/// A page's candidates, and how common their words are.
pub(crate) struct Candidates<'a> {
    pub candidates: Vec<Profile<'a>>,
    own: Rarity,
    called: Rarity,
    identifiers: Rarity,
    outer: Rarity,
    context: Rarity,
    rows: Rarity,
}

/// What is known of the element that is sought.
pub(crate) struct Clues<'a> {
    pub profile: Profile<'a>,
    pub intent: Words,
}

pub(crate) struct Measure {
    pub name: &'static str,
    pub strategy: Strategy,
    /// True if it can only count against a candidate. The others can only count for one.
    pub is_against: bool,
    take: fn(&Candidates<'_>, &Profile<'_>, &Profile<'_>) -> f32,
}

macro_rules! measures {
    ($($strategy:ident $sign:tt $name:ident = $take:expr;)+) => {
        pub(crate) const MEASURES: &[Measure] = &[$(Measure {
            name: stringify!($name),
            strategy: Strategy::$strategy,
            is_against: matches!(stringify!($sign).as_bytes(), b"-"),
            take: $take,
        }),+];
    };
}

measures! {
    TestId + same_test_id = |_, old, new| same(old.traits, new.traits, "test_id");
    TestId - other_test_id = |_, old, new| differs(old.traits.attribute("test_id"), new.traits.attribute("test_id"));
    RoleAndName + same_wording = |_, old, new| yes(old.called.meets(&new.called));
    RoleAndName + rare_wording = |field, old, new| field.called.rarest_shared(&old.called, &new.called).powi(6);
    RoleAndName + same_role = |_, old, new| yes(!old.traits.role.is_empty() && old.traits.role == new.traits.role);
    RoleAndName - other_role = |_, old, new| differs(&old.traits.role, &new.traits.role);
    RoleAndName - other_handling = |_, old, new| yes(!old.traits.tag.is_empty() && old.handling != new.handling);
    RoleAndName - other_opening = |_, old, new| yes(old.traits.opens_menu.zip(new.traits.opens_menu).is_some_and(|(old, new)| old != new));
    RoleAndName - inert = |_, old, new| yes(new.traits.is_inert && !old.traits.is_inert);
    Text + like_wording = like_wording;
    Text + like_spelling = |_, old, new| best(&old.letters, |old| best(&new.letters, |new| old.overlap(new)));
    Text + like_all_wordings = |field, old, new| field.own.likeness(&old.said, &new.said);
    Text + same_first_text = |_, old, new| yes(old.traits.texts.first().zip(new.traits.texts.first()).is_some_and(|(old, new)| old.to_lowercase() == new.to_lowercase()));
    Text + old_words_kept = |field, old, new| best(&old.wordings, |words| field.own.cover(words, &new.own));
    Text + new_words_known = |field, old, new| best(&new.wordings, |words| field.own.cover(words, &old.own));
    Text + all_old_words_kept = |_, old, new| yes(old.wordings.iter().any(|words| words.is_within(&new.said)));
    Text - traded_words = traded_words;
    Text + same_deed = |_, old, new| yes(old.meaning.agrees_with(&new.meaning));
    Text - other_wording = |_, old, new| yes(!old.said.is_empty() && !new.said.is_empty() && !old.said.meets(&new.own) && !new.said.meets(&old.own));
    Text - new_words_unknown = |field, old, new| unexplained(field, new, old);
    Text - old_words_lost = |field, old, new| unexplained(field, old, new);
    Attributes + same_id = |_, old, new| same(old.traits, new.traits, "id");
    Attributes + same_name = |_, old, new| same(old.traits, new.traits, "name");
    Attributes + same_identifier = |field, old, new| field.identifiers.rarest_shared(&old.identifiers, &new.identifiers);
    Attributes + same_address = |_, old, new| yes(!old.address.is_empty() && address_of(old.traits) == address_of(new.traits));
    Attributes + like_address = |field, old, new| field.own.likeness(&old.address, &new.address);
    Attributes + like_identity = |field, old, new| field.own.likeness(&old.identity, &new.identity);
    Attributes + like_style = |field, old, new| field.own.likeness(&old.style, &new.style);
    Attributes + like_markup = |field, old, new| field.own.likeness(&old.own, &new.own);
    Attributes + rare_word = |field, old, new| field.own.rarest_shared(&old.own, &new.own);
    Attributes + same_icon = |_, old, new| yes(!old.traits.icon.is_empty() && old.traits.icon == new.traits.icon);
    Attributes - other_icon = |_, old, new| differs(&old.traits.icon, &new.traits.icon);
    Attributes - words_for_icon = |_, old, new| yes(old.is_icon_only() != new.is_icon_only());
    Attributes + same_type = |_, old, new| same(old.traits, new.traits, "type");
    Attributes - other_name = |_, old, new| unlike(&old.field_name, &new.field_name);
    Attributes - other_id = |_, old, new| unlike(&old.id, &new.id);
    Attributes - other_address = |_, old, new| differs(address_of(old.traits), address_of(new.traits));
    Attributes - other_number = |_, old, new| yes(!old.numbers.is_empty() && !new.numbers.is_empty() && old.numbers != new.numbers);
    Neighbours + like_before = |field, old, new| field.context.likeness(&old.before, &new.before);
    Neighbours + like_after = |field, old, new| field.context.likeness(&old.after, &new.after);
    Neighbours + between_the_same = |field, old, new| field.context.likeness(&old.before, &new.before).min(field.context.likeness(&old.after, &new.after));
    Neighbours + like_row = |field, old, new| field.context.likeness(&old.row, &new.row);
    Neighbours + same_row = same_row;
    Neighbours + same_field_of_row = |field, old, new| same_row(field, old, new) * yes(old.handling == new.handling && old.handling != InputKind::Pressed && old.column == new.column);
    Neighbours + like_column = |_, old, new| old.column.overlap(&new.column);
    Neighbours + like_sections = |field, old, new| field.context.likeness(&old.sections, &new.sections);
    Neighbours + like_context = |field, old, new| field.context.likeness(&old.context, &new.context);
    Neighbours + named_by_context = named_by_context;
    Neighbours - other_column = |_, old, new| yes(!old.column.is_empty() && !new.column.is_empty() && !old.column.meets(&new.column));
    Structure + same_tag = |_, old, new| yes(old.traits.tag == new.traits.tag);
    Structure + like_ancestors = |field, old, new| field.outer.likeness(&old.outer, &new.outer);
    Structure + like_areas = |_, old, new| old.within.overlap(&new.within);
    Structure - other_area = |_, old, new| yes(!old.within.is_empty() && !new.within.is_empty() && !old.within.meets(&new.within));
    Structure + like_path = |_, old, new| like_path(&old.steps, &new.steps);
    Position + near = |_, old, new| nearness(old.traits, new.traits, 60.0, 60.0);
    Position + same_part_of_page = |_, old, new| nearness(old.traits, new.traits, 400.0, 300.0);
    Position + like_size = |_, old, new| like_size(old.traits, new.traits);
}

impl<'a> Candidates<'a> {
    pub fn of(candidates: &'a [ElementTraits]) -> Self {
        let candidates: Vec<_> = candidates.iter().map(Profile::of).collect();
        let rarity = |words: for<'p> fn(&'p Profile<'a>) -> &'p Words| Rarity::among(candidates.iter().map(words));
        Self {
            own: rarity(|it| &it.own),
            called: rarity(|it| &it.called),
            identifiers: rarity(|it| &it.identifiers),
            outer: rarity(|it| &it.outer),
            context: rarity(|it| &it.context),
            rows: {
                let rows: std::collections::HashSet<_> = candidates.iter().map(|it| &it.row_texts).collect();
                Rarity::among(rows.into_iter())
            },
            candidates,
        }
    }

    /// One number for each of [`MEASURES`].
    pub fn measure(&self, old: &Profile<'_>, new: &Profile<'_>) -> Vec<f32> {
        MEASURES.iter().map(|measure| (measure.take)(self, old, new)).collect()
    }

    /// True if the candidate is called what the step means to do, more than what the element was called.
    pub fn follows_intent(&self, clues: &Clues<'_>, new: &Profile<'_>) -> bool {
        let by_intent = best(&new.wordings, |words| self.own.likeness(&clues.intent, words));
        by_intent >= 0.75 && by_intent > like_wording(self, &clues.profile, new)
    }
}

fn yes(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

fn best(wordings: &[Words], score: impl Fn(&Words) -> f32) -> f32 {
    wordings.iter().map(score).fold(0.0, f32::max)
}

fn same(old: &ElementTraits, new: &ElementTraits, attribute: &str) -> f32 {
    yes(!old.attribute(attribute).is_empty() && old.attribute(attribute) == new.attribute(attribute))
}

fn differs(old: &str, new: &str) -> f32 {
    yes(!old.is_empty() && !new.is_empty() && old != new)
}

fn unlike(old: &Words, new: &Words) -> f32 {
    yes(!old.is_empty() && !new.is_empty()) * (1.0 - old.overlap(new))
}

fn same_row(field: &Candidates<'_>, old: &Profile<'_>, new: &Profile<'_>) -> f32 {
    field.rows.rarest_shared(&old.row_texts, &new.row_texts).powi(2)
}

fn like_wording(field: &Candidates<'_>, old: &Profile<'_>, new: &Profile<'_>) -> f32 {
    best(&old.wordings, |old| best(&new.wordings, |new| field.own.likeness(old, new)))
}

/// The share of what one is called that nothing in or around the other accounts for. "Save" may well become "Save
/// order" on an order's page, and not "Save all".
fn unexplained(field: &Candidates<'_>, one: &Profile<'_>, other: &Profile<'_>) -> f32 {
    let strange = |words: &Words| field.own.cover(words, &words.without(&other.own).without(&other.context));
    one.wordings.iter().map(strange).reduce(f32::min).filter(|_| !other.said.is_empty()).unwrap_or_default()
}

/// Two names that share much, where each has a word that the other element lacks, are often those of a pair.
fn traded_words(field: &Candidates<'_>, old: &Profile<'_>, new: &Profile<'_>) -> f32 {
    let has_own_word =
        |one: &Profile<'_>, other: &Profile<'_>| one.wordings.first().is_some_and(|it| !it.is_within(&other.own));
    yes(has_own_word(old, new) && has_own_word(new, old)) * like_wording(field, old, new)
}

/// A box that stood beside "Anvil" may now be called "Select Anvil".
fn named_by_context(field: &Candidates<'_>, old: &Profile<'_>, new: &Profile<'_>) -> f32 {
    let gained =
        |one: &Profile<'_>, other: &Profile<'_>| field.own.rarest_shared(&one.said.without(&other.said), &other.row);
    gained(old, new).max(gained(new, old))
}

/// The share of the steps that two paths have in common at their start and at their end.
fn like_path(old: &[&str], new: &[&str]) -> f32 {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    (start + end).saturating_sub(3) as f32 / old.len().max(new.len()).saturating_sub(3).max(1) as f32
}

fn nearness(old: &ElementTraits, new: &ElementTraits, across: f32, down: f32) -> f32 {
    let (old, new) = (old.bounds, new.bounds);
    let (x, y) = ((old.x - new.x) as f32, (old.y - new.y) as f32);
    let (wider, taller) = ((old.width - new.width) as f32, (old.height - new.height) as f32);
    // A control that has grown keeps one of its edges.
    let distance = (x.abs().min((x + wider).abs()) / across).hypot((y + taller / 2.0) / down);
    yes(old.width > 0) * (-distance).exp()
}

fn like_size(old: &ElementTraits, new: &ElementTraits) -> f32 {
    let ratio = |a: i64, b: i64| a.min(b) as f32 / a.max(b).max(1) as f32;
    ratio(old.bounds.width, new.bounds.width) * ratio(old.bounds.height, new.bounds.height)
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&trodden_flow::yaml::inline(self).replace('_', " "))
    }
}
