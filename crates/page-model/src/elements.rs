//! The elements of a page, as healing compares them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The elements of a page that a target could be.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ElementSurvey {
    /// The path of the document, with a route in its fragment.
    pub page: String,
    pub candidates: Vec<ElementTraits>,
    /// For each element or target that was asked about, the candidates that it comes to.
    pub marked: Vec<Vec<usize>>,
    /// Those inside what the target is `in`, if that matches anything.
    #[serde(default)]
    pub in_scope: Option<Vec<usize>>,
}

/// What is noted of an element, so that it can be known again after the page has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ElementTraits {
    pub tag: String,
    pub role: String,
    /// The accessible name.
    pub name: String,
    /// The first few that it shows.
    pub texts: Vec<String>,
    /// It shows no sign of taking input, as with a heading.
    pub is_inert: bool,
    /// It only opens a menu. Older locks do not say.
    pub opens_menu: Option<bool>,
    /// Titles, placeholders and the like, also those of an icon inside it.
    pub hints: Vec<String>,
    /// Those that say which element it is. The test id goes by `test_id`.
    pub attributes: BTreeMap<String, String>,
    /// The ids, classes and icon names inside it, and of its nearest ancestors.
    pub inner: String,
    pub outer: String,
    /// A digest of the shapes that are drawn inside it.
    pub icon: String,
    /// The nearest text on either side.
    pub before: String,
    pub after: String,
    /// The texts of the row, list item or card around it.
    pub row: Vec<String>,
    pub column: String,
    /// How each of the blocks around it begins, from the inside out.
    pub sections: Vec<String>,
    /// The roles of the landmarks, dialogs, menus and tables around it.
    pub within: Vec<String>,
    /// Tags and positions from the root down, through shadow roots.
    pub path: String,
    /// Its place in the document, in CSS pixels.
    #[serde(rename = "box")]
    pub bounds: BoundingBox,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundingBox {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

impl ElementTraits {
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }
}
