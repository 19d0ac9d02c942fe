//! Which flows may not overlap, by their `reads` and `writes`.

use std::collections::BTreeSet;

use super::Plan;
use crate::{Personal, template};

/// The names of the data that a flow reads and writes.
#[derive(Default)]
pub struct DataAccess {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

impl DataAccess {
    /// What the name of a mailbox begins with.
    pub const MAILBOX: &str = "mail to ";

    /// The flow's own, and those of the flows that it uses.
    pub fn of(plan: &Plan) -> Self {
        let flows = || plan.steps.iter().map(|planned| &planned.file.flow).chain([&plan.file.flow]);
        Self {
            reads: flows().flat_map(|flow| flow.reads.iter().cloned()).collect(),
            writes: flows().flat_map(|flow| flow.writes.iter().cloned()).collect(),
        }
    }

    /// For where flows cannot take turns at a mailbox by themselves: each that it reads counts as data that it writes.
    pub fn with_mailboxes(plan: &Plan) -> Self {
        let readers = plan
            .with_sign_ins()
            .flat_map(|plan| plan.mail_readers().into_iter().map(move |name| (name, &plan.people[name].person)));
        let addresses = readers.filter_map(|(name, person)| person.setting(name, Personal::Email));
        let shared = addresses.filter(|address| !template::names(address).any(|name| name == template::UNIQUE));
        let mut access = Self::of(plan);
        access.writes.extend(shared.map(|address| format!("{}{}", Self::MAILBOX, address.to_lowercase())));
        access
    }

    pub fn clash(&self, other: &Self) -> bool {
        !(self.writes.is_disjoint(&other.writes)
            && self.writes.is_disjoint(&other.reads)
            && self.reads.is_disjoint(&other.writes))
    }
}
