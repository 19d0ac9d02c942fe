//! An element's traits, made ready for many comparisons.

use trodden_page_model::ElementTraits;

use crate::meaning::Meaning;
use crate::words::{Words, plain, split};

/// How an element is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Pressed,
    Typed,
    Toggled,
    Chosen,
}

pub(crate) struct Profile<'a> {
    pub traits: &'a ElementTraits,
    pub handling: InputKind,
    pub meaning: Meaning,
    /// Each thing that it is called, as words, and all of them as wholes.
    pub wordings: Vec<Words>,
    pub called: Words,
    pub letters: Vec<Words>,
    pub said: Words,
    /// The words of its id, name, address and the like, and their values as wholes.
    pub identity: Words,
    pub identifiers: Words,
    pub id: Words,
    pub field_name: Words,
    pub address: Words,
    pub style: Words,
    /// All of the above.
    pub own: Words,
    pub outer: Words,
    pub before: Words,
    pub after: Words,
    pub row: Words,
    pub row_texts: Words,
    pub column: Words,
    pub sections: Words,
    pub context: Words,
    /// The texts of its row and beside it, as wholes.
    pub texts_around: Words,
    pub numbers: Words,
    pub within: Words,
    pub steps: Vec<&'a str>,
}

impl InputKind {
    pub fn of(traits: &ElementTraits) -> Self {
        match (traits.role.as_str(), traits.tag.as_str()) {
            (_, "select") | ("listbox", _) => Self::Chosen,
            ("checkbox" | "radio" | "switch", _) => Self::Toggled,
            ("button" | "slider", _) => Self::Pressed,
            (_, "input") if traits.attribute("type") == "file" => Self::Pressed,
            ("textbox" | "searchbox" | "spinbutton", _) | (_, "input" | "textarea") => Self::Typed,
            ("combobox", _) => Self::Chosen,
            _ => Self::Pressed,
        }
    }
}

/// What a person would call it. A field with no label goes by the text before it.
pub(crate) fn wordings(traits: &ElementTraits) -> Vec<String> {
    let shown = [traits.name.clone(), traits.texts.join(" ")];
    let mut wordings: Vec<_> =
        shown.iter().chain(&traits.hints).map(|text| without_shortcut(text).to_owned()).collect();
    wordings.retain(|wording| wording.contains(char::is_alphanumeric));
    if wordings.is_empty()
        && matches!(InputKind::of(traits), InputKind::Typed | InputKind::Chosen)
        && traits.column.is_empty()
    {
        wordings.push(traits.before.clone());
    }
    wordings.dedup();
    wordings
}

/// "Copy (C)", "Copy Ctrl+C" and "Inbox (3)" are "Copy" and "Inbox".
fn without_shortcut(text: &str) -> &str {
    let is_key = |word: &str| {
        let chord = ["Ctrl", "Cmd", "Alt", "Shift", "Meta"]
            .iter()
            .filter_map(|key| word.trim_start_matches('(').strip_prefix(key));
        let bracketed = word.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        chord.into_iter().any(|rest| rest.starts_with(['+', '-']))
            || word.contains(['⌘', '⌥', '⇧'])
            || bracketed.is_some_and(|inner| inner.len() == 1 || inner.parse::<u32>().is_ok())
    };
    text.rsplit_once(' ').filter(|(_, last)| is_key(last)).map_or(text, |(words, _)| words)
}

impl<'a> Profile<'a> {
    pub fn is_icon_only(&self) -> bool {
        self.handling == InputKind::Pressed
            && !self.traits.tag.is_empty()
            && self.traits.tag != "input"
            && self.traits.texts.is_empty()
    }

    pub fn of(traits: &'a ElementTraits) -> Self {
        let (handling, texts) = (InputKind::of(traits), wordings(traits));
        let one = |text: &str| Words::of([text]);
        let wordings: Vec<_> = texts.iter().map(|text| one(text)).collect();
        let said = Words::union(&wordings);

        let href = address_of(traits);
        let identifying = || {
            let is_identifying = |name: &str| !matches!(name, "class" | "type" | "href" | "aria-haspopup");
            let named = traits.attributes.iter().filter(move |(name, _)| is_identifying(name));
            named.map(|(_, value)| value.as_str()).filter(|value| !matches!(*value, "true" | "false" | "on"))
        };
        let (identity, address) = (Words::of(identifying()), one(href));
        let style = Words::of([traits.attribute("class"), &traits.inner]);
        let [before, after, column] = [&traits.before, &traits.after, &traits.column].map(|text| one(text));
        let row = Words::of(traits.row.iter().map(|it| &**it));
        let sections = Words::of(traits.sections.iter().map(|it| &**it));
        let numbered = ["id", "name"].into_iter().flat_map(|name| split(traits.attribute(name)));
        let deed = texts.first().filter(|_| handling == InputKind::Pressed).map(|text| split(text));
        Self {
            traits,
            handling,
            meaning: Meaning::of(deed.unwrap_or_default()),
            called: Words::whole(texts.iter().map(|text| plain(text))),
            letters: texts.iter().map(|text| Words::letters(text)).collect(),
            id: one(traits.attribute("id")),
            field_name: one(traits.attribute("name")),
            row_texts: Words::whole(traits.row.iter().map(|it| plain(it))),
            identifiers: Words::whole(identifying()),
            own: Words::union([&said, &identity, &address, &style]),
            outer: one(&traits.outer),
            context: Words::union([&before, &after, &row, &column, &sections]),
            texts_around: Words::whole(traits.row.iter().chain([&traits.before, &traits.after]).map(|it| plain(it))),
            numbers: Words::whole(numbered.filter(|word| word.len() <= 3 && word.parse::<u32>().is_ok())),
            within: Words::whole(&traits.within),
            steps: traits.path.split('/').collect(),
            wordings,
            said,
            identity,
            address,
            style,
            before,
            after,
            row,
            column,
            sections,
        }
    }
}

/// Where a link leads, without the site. Empty for one that only runs a script.
pub(crate) fn address_of(traits: &ElementTraits) -> &str {
    let href = traits.attribute("href");
    let path = href.split_once("://").map_or(href, |(_, rest)| rest.find('/').map_or("/", |at| &rest[at..]));
    if path == "#" || path.starts_with("javascript:") { "" } else { path }
}
