//! A flow with several cases has one lock, which is written once all of them have passed.

use std::collections::HashMap;

use parking_lot::Mutex;
use trodden_flow::BrowserName;
use trodden_project::SelectedFlow;
use trodden_project::lock::Lock;

/// By the flow's id.
#[derive(Default)]
pub(crate) struct Tally(Mutex<HashMap<String, Cases>>);

#[derive(Default)]
struct Cases {
    /// How many have yet to pass.
    open: usize,
    /// The lock of those that have, with the browser and the row whose elements it has.
    passed: Option<(Lock, (BrowserName, usize))>,
}

impl Tally {
    pub fn of(flows: &[SelectedFlow]) -> Self {
        let mut all = HashMap::<_, Cases>::new();
        flows
            .iter()
            .filter(|flow| flow.skip().is_none())
            .for_each(|flow| all.entry(flow.id.clone()).or_default().open += 1);
        Self(Mutex::new(all))
    }

    /// Gives the flow's lock if this was its last case. In each browser, that is as strong as its weakest.
    pub fn pass(&self, flow: &SelectedFlow, mut lock: Lock) -> Option<Lock> {
        let mut all = self.0.lock();
        let (cases, mut first) = (all.get_mut(&flow.id)?, (flow.case.browser, flow.plan.row));
        if let Some((mut earlier, of_earlier)) = cases.passed.take() {
            earlier.proof_mut(flow.case.browser).join(lock.proof(flow.case.browser));
            // The first case's elements, whichever ends last.
            if first <= of_earlier {
                (earlier.targets, earlier.millis) = (lock.targets, lock.millis);
            }
            (lock, first) = (earlier, first.min(of_earlier));
        }
        cases.open -= 1;
        cases.passed = Some((lock, first));
        cases.passed.take_if(|_| cases.open == 0).map(|(lock, _)| lock)
    }

    pub fn has_passed(&self, flow: &SelectedFlow) -> bool {
        self.0.lock().get(&flow.id).is_some_and(|cases| cases.open == 0)
    }
}
