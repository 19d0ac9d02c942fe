//! Identifiers for the things that a flow names.

use std::collections::HashSet;

use trodden_flow::template;

use super::support::exported_names;

const KEYWORDS: &str = "arguments async await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof undefined var void while \
    with yield";
/// What the generated code itself uses.
const TAKEN: &str = "baseExpect Buffer chooser choosing devices dialog Download downloading expect exports Infinity \
    JSON module NaN navigator Page page person RegExp require response __proto__";

pub struct Names(HashSet<String>);

impl Names {
    pub fn new() -> Self {
        Self(KEYWORDS.split(' ').chain(TAKEN.split(' ')).chain(exported_names()).map(str::to_owned).collect())
    }

    /// An identifier that is not in use, as near to `wanted` as can be.
    pub fn claim(&mut self, wanted: &str) -> String {
        let name = if template::is_name(wanted) { wanted.to_owned() } else { camel_case(wanted) };
        let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}{number}")));
        names.find(|name| self.0.insert(name.clone())).expect("the numbers do not run out")
    }

    /// For a name whose block has ended.
    pub fn release(&mut self, name: &str) {
        self.0.remove(name);
    }
}

pub fn camel_case(text: &str) -> String {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.next().map(str::to_ascii_lowercase).into_iter().chain(words.map(capitalised)).collect();
    if template::is_name(&name) { name } else { format!("the{name}") }
}

/// A flow may name a device in any case, and Playwright knows one spelling.
pub fn device(written: &str) -> String {
    let spell = |word: &str| match word {
        "iphone" => "iPhone".to_owned(),
        "ipad" => "iPad".to_owned(),
        "se" => "SE".to_owned(),
        "gen)" | "landscape" => word.to_owned(),
        _ => capitalised(word),
    };
    written.to_lowercase().split_whitespace().map(spell).collect::<Vec<_>>().join(" ")
}

/// For a comment, which any kind of line break would end.
pub fn on_one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

fn capitalised(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(chars).collect()
}
