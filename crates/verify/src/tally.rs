//! A flow with several cases has one lock, which is written once all of them have passed.

use std::collections::HashMap;

use parking_lot::Mutex;
use trodden_project::SelectedFlow;
use trodden_project::lock::Lock;

/// By the flow's id: how many of its cases have yet to pass, and the lock of those that have.
#[derive(Default)]
pub(crate) struct Tally(Mutex<HashMap<String, (usize, Option<Lock>)>>);

impl Tally {
    pub fn of(flows: &[SelectedFlow]) -> Self {
        let mut open = HashMap::<_, (usize, _)>::new();
        flows
            .iter()
            .filter(|flow| flow.skip().is_none())
            .for_each(|flow| open.entry(flow.id.clone()).or_default().0 += 1);
        Self(Mutex::new(open))
    }

    /// Gives the flow's lock if this was its last case. That is as strong as its weakest.
    pub fn pass(&self, flow: &SelectedFlow, mut lock: Lock) -> Option<Lock> {
        let mut all = self.0.lock();
        let (open, earlier) = all.get_mut(&flow.id)?;
        if let Some(earlier) = earlier.take() {
            (lock.strength, lock.only_reads) =
                (lock.strength.min(earlier.strength), lock.only_reads && earlier.only_reads);
            lock.missed.retain(|it| !earlier.missed.contains(it));
            lock.missed.splice(..0, earlier.missed);
            // The first case's elements, whichever ends last.
            if flow.plan.row > 0 {
                lock.targets = earlier.targets;
            }
        }
        *open -= 1;
        *earlier = Some(lock);
        earlier.take_if(|_| *open == 0)
    }

    pub fn has_passed(&self, flow: &SelectedFlow) -> bool {
        self.0.lock().get(&flow.id).is_some_and(|(open, _)| *open == 0)
    }
}
