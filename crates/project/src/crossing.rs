//! Making a selection's flows into the cases that run.

use trodden_common::{Error, Result};
use trodden_flow::Plan;

use crate::cases::Matrix;
use crate::selection::SelectedFlow;

const MOST_CASES: usize = 100_000;
/// Between a flow's id and what tells one of its cases from the others, in the id of that case.
pub const CASE_MARK: &str = " · ";

impl Matrix {
    /// Each of the flows for each of its rows and each combination, all of them `repeats` times.
    pub fn cross(&self, flows: Vec<SelectedFlow>, repeats: usize) -> Result<Vec<SelectedFlow>> {
        let cases = self.cases().map_err(Error::Request)?;
        let rows = |flow: &SelectedFlow| flow.plan.examples.len().max(1);
        let count = flows.iter().map(rows).sum::<usize>().saturating_mul(cases.len() * repeats);
        if count == flows.len() && self.is_empty() {
            return Ok(flows);
        } else if count > MOST_CASES {
            return Err(Error::Request(format!("that would be {count} runs of flows, and the limit is {MOST_CASES}")));
        }
        let mut crossed = Vec::with_capacity(count);
        for case in (0..repeats).flat_map(|_| cases.iter()) {
            for flow in &flows {
                let of_row =
                    |row| SelectedFlow { plan: Plan { row, ..flow.plan.clone() }, case: case.clone(), ..flow.clone() };
                crossed.extend((0..rows(flow)).map(of_row));
            }
        }
        Ok(crossed)
    }
}

impl SelectedFlow {
    /// What its results are kept under.
    pub fn case_id(&self) -> String {
        let parts = [Some(self.id.clone()), self.plan.example().map(|row| row.label.clone()), self.case.label()];
        Vec::from_iter(parts.into_iter().flatten()).join(CASE_MARK)
    }

    pub fn case_name(&self) -> String {
        Vec::from_iter(std::iter::once(self.plan.name()).chain(self.case.label())).join(CASE_MARK)
    }
}
