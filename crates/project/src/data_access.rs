//! Which flows may not overlap, by their `reads` and `writes`.

use std::collections::BTreeSet;

use trodden_flow::Plan;

/// The names of the data that a flow reads and writes.
#[derive(Default)]
pub struct DataAccess {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

impl DataAccess {
    /// The flow's own, and those of the flows that it uses.
    pub fn of(plan: &Plan) -> Self {
        let flows = || plan.steps.iter().map(|planned| &planned.file.flow).chain([&plan.file.flow]);
        Self {
            reads: flows().flat_map(|flow| flow.reads.iter().cloned()).collect(),
            writes: flows().flat_map(|flow| flow.writes.iter().cloned()).collect(),
        }
    }

    pub fn clash(&self, other: &Self) -> bool {
        !(self.writes.is_disjoint(&other.writes)
            && self.writes.is_disjoint(&other.reads)
            && self.reads.is_disjoint(&other.writes))
    }
}
