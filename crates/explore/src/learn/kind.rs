//! What has been learnt about one kind of record. Every stretch of steps here has just worked.

use std::cell::RefCell;
use std::rc::Rc;

use trodden_flow::template::placeholder;
use trodden_flow::{Action, Expect, Step};
use trodden_page_model::inventory::Field;

use super::form::{Entry, Filling};
use super::ids::StoredId;
use crate::visit::{Grant, marker_at};

pub struct Kind {
    /// The record that has to be made first.
    pub parent: Option<Rc<Kind>>,
    pub depth: usize,
    /// Such as "book".
    pub noun: String,
    /// Tells it from the app's other kinds, and stays the same from one exploration to the next.
    pub key: String,
    /// How far its form is from the app's first page, and from the beaten track.
    pub cost: i32,
    /// From anywhere to its blank form, and the key of the page that has that.
    pub to_form: Vec<Step>,
    pub form_page: String,
    pub fields: Vec<Field>,
    /// Where that form says that it goes.
    pub action: String,
    pub filling: Filling,
    /// From there until the app has taken the form.
    pub sending: Vec<Step>,
    pub grant: Grant,
    /// The app keeps it in the browser.
    pub is_local: bool,
    /// From there until a page opened anew shows the record, and its ids are stored.
    pub confirming: Vec<Step>,
    pub ids: Vec<StoredId>,
    /// From anywhere by way of its list to its page, until those are stored. Absent if no such way is known.
    pub finding: Option<Vec<Step>>,
    pub list: Option<Place>,
    /// From anywhere to that list as it comes, with no search, and its path.
    pub to_list: Vec<Step>,
    pub listed_at: Option<String>,
    pub page: Option<Place>,
    pub page_at: Option<String>,
    /// Its form comes with a box ticked for each of some other records, and those may be another flow's.
    pub ticks_others: bool,
    /// It is added to a record that was there before.
    pub is_in_old_record: bool,
    /// Its list had no record before, so people make such records seldom.
    pub is_unused: bool,
    /// It shows on its parent's pages, and so goes with that.
    pub is_contained: bool,
    pub learnt: RefCell<Learnt>,
}

/// Somewhere that shows the record.
#[derive(Clone, Debug)]
pub struct Place {
    /// From anywhere.
    pub steps: Vec<Step>,
    pub shown: Expect,
    pub gone: Expect,
    /// What the page says while it shows the record.
    pub texts: Vec<String>,
}

#[derive(Default)]
pub struct Learnt {
    /// Each a way to a page, and the expectations that it shows what was entered.
    pub readings: Vec<Vec<Step>>,
    /// The entries that none of those reads.
    pub unread: Vec<Entry>,
    pub deletion: Deletion,
    pub changes: Vec<Change>,
    /// Each a way to one of the record's further pages, and a sign of that.
    pub tours: Vec<Vec<Step>>,
    pub refusals: Vec<Refusal>,
    pub listing: Listing,
    /// Why it could not be edited.
    pub edit_gap: Option<String>,
    /// How many have been made, and how often that has failed.
    pub made: usize,
    pub failures: usize,
    /// To make the last.
    pub took: std::time::Duration,
}

#[derive(Clone)]
pub enum Deletion {
    /// With how many tries it has had, and the last thing that stood in its way.
    Sought(usize, Option<String>),
    Known {
        steps: Vec<Step>,
        check: Vec<Step>,
    },
    Lacking(String),
}

/// Something that is done to the record, and lasts.
#[derive(Clone)]
pub struct Change {
    /// The control's name. An edit has none.
    pub action: Option<String>,
    /// The shape of its write, and what tells that from others of the same shape.
    pub key: String,
    /// For an edit, the fields that it changes.
    pub fields: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Refusal {
    pub is_malformed: bool,
    pub steps: Vec<Step>,
}

/// What its list does with it. Each stretch begins anywhere, and is empty if the list has no such thing.
#[derive(Default)]
pub struct Listing {
    pub search: Vec<Step>,
    pub filters: Vec<Step>,
    pub order: Option<Sibling>,
}

/// Steps that need a second record of the kind.
pub struct Sibling {
    pub making: Vec<Step>,
    pub removal: Vec<Step>,
    pub steps: Vec<Step>,
}

impl Listing {
    /// Such as "search".
    pub fn checks(&self) -> Vec<&'static str> {
        let checks = [
            ("search", !self.search.is_empty()),
            ("filters", !self.filters.is_empty()),
            ("sorting", self.order.is_some()),
        ];
        checks.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name).collect()
    }
}

impl Default for Deletion {
    fn default() -> Self {
        Self::Sought(0, None)
    }
}

impl Place {
    /// Nothing is done on a page before it has shown that it is the record's.
    pub fn reached(&self) -> Vec<Step> {
        [self.steps.clone(), vec![Action::wait_for(self.shown.clone()).into()]].concat()
    }

    pub fn checked(&self) -> Vec<Step> {
        [self.steps.clone(), vec![self.shown.clone().into()]].concat()
    }
}

impl Kind {
    pub fn marker(&self) -> String {
        marker_at(self.depth)
    }

    /// The outermost first, and itself last.
    pub fn chain(self: &Rc<Self>) -> Vec<Rc<Self>> {
        let mut chain = Vec::from_iter(std::iter::successors(Some(Rc::clone(self)), |it| it.parent.clone()));
        chain.reverse();
        chain
    }

    /// True if the path, as a flow writes it, has the record's marker or one of its ids.
    pub fn is_named_in(&self, path: &str) -> bool {
        self.ids.iter().map(|id| placeholder(&id.variable)).chain([self.marker()]).any(|name| path.contains(&name))
    }

    /// True if such a record is made by a form with just these fields.
    pub fn has_form(&self, fields: &[Field]) -> bool {
        self.fields.iter().map(Field::key).eq(fields.iter().map(Field::key))
    }

    pub fn creating(&self) -> Vec<Step> {
        [&self.to_form[..], &self.sending, &self.confirming].concat()
    }

    pub fn is_deletion_sought(&self) -> bool {
        matches!(self.learnt.borrow().deletion, Deletion::Sought(..))
    }

    pub fn deleting(&self) -> Option<Vec<Step>> {
        match &self.learnt.borrow().deletion {
            Deletion::Known { steps, .. } => Some(steps.clone()),
            _ => None,
        }
    }

    /// True if each flow for it would add to somebody's record.
    pub fn would_stay_in_old_record(self: &Rc<Self>) -> bool {
        self.chain().iter().any(|it| it.is_in_old_record && it.deleting().is_none())
    }

    /// True if deleting something around it removes it too, or closing the browser does.
    pub fn goes_with_parent(&self) -> bool {
        self.is_local
            || self.is_contained
                && self.parent.as_ref().is_some_and(|it| it.deleting().is_some() || it.goes_with_parent())
    }
}
