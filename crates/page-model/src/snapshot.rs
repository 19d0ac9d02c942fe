//! What `page/records` tells of a page.

use std::collections::BTreeSet;

use serde::Deserialize;
use trodden_flow::Target;
use trodden_traffic::Row;

/// What a page shows that an expectation could be about.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct PageSnapshot {
    pub url: String,
    /// That of its document.
    pub status: u16,
    /// But for passwords and the search box.
    pub fields: Vec<FieldState>,
    pub search: Option<Target>,
    /// Alerts, toasts and the like.
    pub messages: Vec<String>,
    pub headings: Vec<String>,
    /// Of tables, their headers included.
    pub rows: u32,
    /// The furthest page of its list that it links to.
    pub last_page: Option<String>,
    /// Each line of its text.
    pub lines: Vec<String>,
    /// The names of the fields that are marked as wrong, and the texts that are red.
    pub complaints: Vec<String>,
    /// Each form that is sent by POST: where it goes, and what its buttons say.
    pub forms: Vec<(String, String)>,
    pub asks_password: bool,
    /// It has a `main` element, and its navigation is outside that.
    pub has_landmarks: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct FieldState {
    /// Its `name` attribute.
    pub name: String,
    /// For a checkbox or a radio button, "true" or "false".
    pub value: String,
    pub is_toggle: bool,
    pub is_visible: bool,
    pub target: Target,
}

/// Where a page shows any of some markers.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct MarkerMatch {
    /// What the page is about: its first headings, and what its first text field holds.
    pub titles: Vec<String>,
    pub first_field: String,
    pub rows: Vec<Row>,
}

/// What is around the element that a step is about to operate.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct TargetContext {
    pub name: String,
    pub is_link: bool,
    /// Tells its form or dialog from the document's others. 0 if it has none.
    pub form: u32,
    /// That form has text fields, and the first of them came empty.
    pub is_form_blank: bool,
    pub has_text_fields: bool,
    /// The innermost row that has the element and shows a marker.
    pub row: Option<Row>,
    /// The element is in a row that shows none.
    pub is_in_other_row: bool,
    /// Or in a menu.
    pub is_in_dialog: bool,
    pub field: Option<FieldBefore>,
    pub titles: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct FieldBefore {
    pub value: String,
    pub is_password: bool,
    pub is_search: bool,
    pub is_choice: bool,
}

/// A control that might remove a record, or lead to one that does.
#[derive(Clone, Debug, Deserialize)]
pub struct RemovalControl {
    /// For [`crate::Page::take_offer`].
    pub number: usize,
    pub kind: RemovalKind,
    pub name: String,
    /// Its title, classes and icon, and the address that its form goes to.
    pub hint: String,
    pub url: Option<String>,
    pub is_in_row: bool,
    pub is_in_dialog: bool,
    pub is_visible: bool,
    /// It could not be seen when the document was last asked.
    pub is_new: bool,
    /// It says that it opens a menu.
    pub opens: bool,
    pub submits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemovalKind {
    Button,
    /// It picks its row.
    Box,
    /// Of a select.
    Option,
    /// The marker itself, in a row that opens when it is clicked.
    Marker,
}

/// Enough of a page to tell whether somebody is signed in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct LoginState {
    /// The path, and the fragment as far as it is one.
    pub route: String,
    pub asks_password: bool,
    /// Roles and names.
    pub controls: BTreeSet<String>,
}
