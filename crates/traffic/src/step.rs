//! What the step at hand is about, as far as that bears on the messages that follow it.

use serde::{Deserialize, Serialize};
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its place in its test.
    pub index: usize,
    pub kind: StepKind,
    /// It puts something into a field.
    pub enters: bool,
    /// The tab's address and document when it began.
    pub address: String,
    pub document: String,
    /// Tells the form or dialog around its element from the document's others. 0 if there is none.
    pub form: u32,
    /// That form has text fields, and the first of them came empty.
    pub is_form_blank: bool,
    /// The name of the control says that it makes a record.
    pub says_create: bool,
    /// The record of the ledger whose row has the element, or whose row has opened the dialog that has it.
    pub row_of: Option<usize>,
    /// The element is in the row of a record that is not the ledger's.
    pub is_in_other_row: bool,
    /// The record of the ledger that the page is about.
    pub page_of: Option<usize>,
    /// The user has said what it is for: it is a step of theirs in a flow that a model changes, or a cleanup's `request`
    /// by `{{unique}}` or a stored value.
    pub is_aimed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepKind {
    /// It opens an address, or the same one again.
    #[default]
    Opens,
    /// It follows a link.
    Follows,
    /// It types into a search box, or sends that box's form.
    Searches,
    /// It sets a field, or presses something.
    Operates,
    /// It is a request of the flow's own, which no page sends.
    Requests,
}

/// What a step has put into a field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The step's place in its test, and the field's place in the step.
    pub step: usize,
    pub part: usize,
    /// The field, in words.
    pub label: String,
    pub kind: EntryKind,
    pub before: String,
    pub value: String,
    /// As for a [`Step`].
    pub form: u32,
    pub is_form_blank: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    #[default]
    Text,
    /// An option or a box.
    Choice,
    File,
    Search,
    /// A password or a one-time code.
    Secret,
    /// The box that picks a row of a list.
    Pick,
}

impl Entry {
    /// True for a part of the record that its form is about.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, EntryKind::Text | EntryKind::Choice | EntryKind::File)
    }

    /// True if a record could be known by it.
    pub fn is_marker(&self) -> bool {
        self.kind == EntryKind::Text && crate::text::is_free_text(&self.value)
    }
}
