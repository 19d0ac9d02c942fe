use serde::Deserialize;
use trodden_flow::Target;

/// What a page shows that an expectation could be about.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Sight {
    pub url: String,
    /// But for passwords and the search box.
    pub fields: Vec<SeenField>,
    pub search: Option<Target>,
    /// Alerts, toasts and the like.
    pub messages: Vec<String>,
    pub headings: Vec<String>,
    /// Of tables, their headers included.
    pub rows: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct SeenField {
    /// Its `name` attribute.
    pub name: String,
    /// For a checkbox or a radio button, "true" or "false".
    pub value: String,
    pub is_toggle: bool,
    pub target: Target,
}

/// What a page tells of the record that an element belongs to.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct SeenRecord {
    /// Of the row or the item around the element, if that is the wanted record's.
    pub text: Option<String>,
    /// Where its links and forms lead.
    pub addresses: Vec<String>,
    /// The names and values of its boxes.
    pub fields: Vec<(String, String)>,
    /// The element is in another row of the list that has the wanted record.
    pub is_beside: bool,
    /// Or in a menu.
    pub is_in_dialog: bool,
    /// The element is a box, or is in a table.
    pub is_one_of_many: bool,
}
