//! What one look at a page finds. Its texts are as a flow writes them: `{{` is escaped, and `{{unique}}` is put back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trodden_flow::{Action, Step, Target};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Inventory {
    pub url: String,
    /// That of its document.
    pub status: u16,
    /// The server has sent the browser here from another address.
    pub was_redirected: bool,
    /// Differs once another document has been loaded.
    pub document: f64,
    pub title: String,
    /// Outside the navigation.
    pub headings: Vec<String>,
    pub landmarks: Vec<String>,
    /// The text of the dialog that is open. The rest is then only what is in it.
    pub dialog: Option<String>,
    /// The controls of what seems to be a cookie banner.
    pub banner: Vec<Target>,
    pub controls: Vec<Control>,
    pub forms: Vec<Form>,
    pub lists: Vec<List>,
    pub search: Option<Target>,
    /// The row or card that shows the marker of the record at hand.
    pub own_row: Option<OwnRow>,
    /// The texts that have that marker.
    pub marked: Vec<String>,
    /// The page's title or its main heading is among them.
    pub is_titled: bool,
    /// What stands out in its text, as the word does that a question wants typed.
    pub emphasised: Vec<String>,
    pub messages: Vec<String>,
    pub texts: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct OwnRow {
    pub target: Target,
    pub text: String,
    /// It is marked up as one of several, or has others like it beside it.
    pub is_listed: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Control {
    /// By this the page can be asked for a target, until the next look.
    pub number: usize,
    pub role: String,
    pub name: String,
    /// Its title, classes and icon, and the address that its form goes to.
    pub hint: String,
    pub url: Option<String>,
    /// In a list, only the first row's controls have one, which goes by position. A quick look gives none.
    pub target: Option<Target>,
    pub area: Landmark,
    pub row: Option<usize>,
    pub column: Option<String>,
    /// The place among the page's forms of the one that it is in.
    pub form: Option<usize>,
    /// Its corner in the document.
    pub place: [i32; 2],
    /// "true" or "false" for what is ticked or pressed in, and otherwise empty.
    pub state: String,
    /// It says that it opens a menu, a tab or a section.
    pub opens: bool,
    pub submits: bool,
    /// It opens another tab, or downloads.
    pub leaves: bool,
    pub is_disabled: bool,
    /// A link in a closed menu, or what the own row shows only when it is hovered.
    pub is_hidden: bool,
    /// It is filled with a colour.
    pub is_prominent: bool,
    pub is_red: bool,
    /// It is in a row and does not bear a record's name, so it may do something to the row's record.
    pub is_row_action: bool,
    /// Its markup says that it sends another method than GET.
    pub has_method: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Landmark {
    Navigation,
    #[default]
    Content,
    ColumnHeader,
    Row,
    OwnRow,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Form {
    pub fields: Vec<Field>,
    pub method: Option<String>,
    #[serde(skip_serializing)]
    pub action: String,
    #[serde(skip_serializing)]
    pub is_in_navigation: bool,
    #[serde(skip_serializing)]
    pub is_in_own_row: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Field {
    pub target: Target,
    /// What a person would call it, whether or not the markup says so.
    pub label: String,
    pub name: String,
    /// An input's type, or textarea, select, multiple, editor, picker or autocomplete.
    pub kind: String,
    /// Its placeholder, id, classes and the like.
    #[serde(skip_serializing)]
    pub hint: String,
    #[serde(skip_serializing)]
    pub placeholder: String,
    #[serde(skip_serializing)]
    pub place: [i32; 2],
    #[serde(skip_serializing)]
    pub value: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Choice>,
    /// Attributes such as `pattern` and `maxlength`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, String>,
    #[serde(rename(serialize = "required"))]
    pub is_required: bool,
    /// One of a repeated group, such as an order's lines.
    #[serde(skip_serializing)]
    pub is_in_row: bool,
    #[serde(skip_serializing)]
    pub error: Option<String>,
    #[serde(skip_serializing)]
    pub is_marked_invalid: bool,
    #[serde(skip_serializing)]
    pub is_refused_by_browser: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    /// Empty for a prompt, and for an option that is disabled.
    pub value: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct List {
    /// The column that tells its rows apart best. For a list that is no table, the items.
    pub keys: Column,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Column {
    pub name: String,
    pub cells: Target,
    pub texts: Vec<String>,
    /// "ascending" or "descending".
    pub order: Option<trodden_flow::SortOrder>,
    pub sorter: Option<Target>,
}

impl Inventory {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        // A side panel may be marked up as a footer, and take comments.
        let takes_prose = |form: &Form| form.fields.iter().any(|it| matches!(&*it.kind, "textarea" | "editor"));
        self.forms.iter().filter(move |form| !form.is_in_navigation || takes_prose(form)).flat_map(|form| &form.fields)
    }

    pub fn asks_password(&self) -> bool {
        self.forms.iter().flat_map(|form| &form.fields).any(|field| field.kind == "password")
    }

    /// The one with the most rows.
    pub fn list(&self) -> Option<&List> {
        self.lists.iter().rev().max_by_key(|list| list.keys.texts.len())
    }

    /// The form with the most fields, but for one that only filters.
    pub fn main_form(&self) -> Option<&Form> {
        let forms = self.forms.iter().filter(|form| !form.is_in_navigation && form.method.as_deref() != Some("get"));
        forms.rev().max_by_key(|form| form.fields.iter().filter(|field| !field.is_in_row).count())
    }
}

impl Field {
    /// Stays the same from one look to the next.
    pub fn key(&self) -> &str {
        if self.name.is_empty() { &self.label } else { &self.name }
    }

    pub fn is_flagged(&self) -> bool {
        self.error.is_some() || self.is_marked_invalid
    }
}

impl Control {
    /// In pixels, across and down.
    pub fn distance_to(&self, other: &Self) -> i32 {
        (self.place[0] - other.place[0]).abs() + (self.place[1] - other.place[1]).abs()
    }

    /// Absent if no target finds it.
    pub fn click(&self) -> Option<Step> {
        Some(Action::click(self.target.as_ref()?).into())
    }
}
