//! Making a selection's flows into the cases that run.

use trodden_common::{Error, Result};
use trodden_flow::{BrowserName, Plan};

use crate::cases::{Case, Matrix};
use crate::selection::SelectedFlow;

const MOST_CASES: usize = 100_000;
/// Between a flow's id and what tells one of its cases from the others, in the id of that case.
pub const CASE_MARK: &str = " · ";

/// The browser of the case that has this id.
pub fn browser_of_case(id: &str) -> BrowserName {
    let label = id.rsplit_once(CASE_MARK).and_then(|(_, label)| label.split(", ").next());
    label.and_then(|name| name.parse().ok()).unwrap_or_default()
}

impl Matrix {
    /// Each of the flows for each of its browsers, its rows and the combinations, all of them `repeats` times. `usual`
    /// are the browsers of a flow for which neither it nor the matrix names any.
    ///
    /// All of one browser's cases come before the next one's, so that a worker changes its browser once.
    pub fn cross(&self, flows: Vec<SelectedFlow>, usual: &[BrowserName], repeats: usize) -> Result<Vec<SelectedFlow>> {
        let cases = self.cases().map_err(Error::Request)?;
        let rows = |flow: &SelectedFlow| flow.plan.examples.len().max(1);
        let is_in = |flow: &SelectedFlow, browser| self.browsers_of(flow, usual).contains(&browser);
        let in_browser = |browser| flows.iter().filter(move |flow| is_in(flow, browser));
        let each = BrowserName::ALL.into_iter().flat_map(in_browser).map(rows).sum::<usize>();
        let count = each.saturating_mul(cases.len() * repeats);
        if count == flows.len() && self.is_empty() && in_browser(BrowserName::default()).count() == count {
            return Ok(flows);
        } else if count > MOST_CASES {
            return Err(Error::Request(format!("that would be {count} runs of flows, and the limit is {MOST_CASES}")));
        }
        let mut crossed = Vec::with_capacity(count);
        for browser in BrowserName::ALL {
            for case in (0..repeats).flat_map(|_| cases.iter()) {
                for flow in in_browser(browser) {
                    let skip = flow.left_out_of(&browser.to_string());
                    let of_row = |row| SelectedFlow {
                        plan: Plan { row, ..flow.plan.clone() },
                        case: Case { browser, skip: skip.clone(), ..case.clone() },
                        ..flow.clone()
                    };
                    crossed.extend((0..rows(flow)).map(of_row));
                }
            }
        }
        Ok(crossed)
    }

    /// There is at least one.
    pub fn browsers_of<'a>(&'a self, flow: &'a SelectedFlow, usual: &'a [BrowserName]) -> &'a [BrowserName] {
        let is_asked = flow.plan.needs_browser() && !self.browsers.is_empty();
        if is_asked { &self.browsers } else { flow.plan.browsers(usual) }
    }
}

impl SelectedFlow {
    /// Why it does not run in the browser of that name, if it names others.
    pub fn left_out_of(&self, browser: &str) -> Option<String> {
        let own = &self.flow().browsers;
        let is_left_out =
            !own.is_empty() && self.plan.needs_browser() && own.iter().all(|it| it.to_string() != browser);
        is_left_out.then(|| format!("it runs only in {}", BrowserName::list(own)))
    }

    /// Why this case of it does not run.
    pub fn skip(&self) -> Option<&str> {
        self.flow().skip.as_deref().or(self.case.skip.as_deref())
    }

    /// What its results are kept under.
    pub fn case_id(&self) -> String {
        let parts = [Some(self.id.clone()), self.plan.example().map(|row| row.label.clone()), self.case.label()];
        Vec::from_iter(parts.into_iter().flatten()).join(CASE_MARK)
    }

    pub fn case_name(&self) -> String {
        Vec::from_iter(std::iter::once(self.plan.name()).chain(self.case.label())).join(CASE_MARK)
    }
}
