//! Which flow starts next, so that one that writes some data never overlaps with another that uses it.

use parking_lot::Mutex;
use tokio::sync::Notify;
use trodden_flow::DataAccess;

/// A flow takes all its claims at once and no flow joins later, so none can wait for ever.
pub struct Schedule {
    claims: Vec<DataAccess>,
    queue: Mutex<Queue>,
    freed: Notify,
}

struct Queue {
    waiting: Vec<usize>,
    running: Vec<usize>,
}

/// Leave to run the flow at `position`, until this is dropped.
pub struct Slot<'a> {
    schedule: &'a Schedule,
    pub position: usize,
}

impl Schedule {
    /// `order` has each position once.
    pub fn new(claims: Vec<DataAccess>, order: Vec<usize>) -> Self {
        let queue = Queue { waiting: order, running: Vec::new() };
        Self { claims, queue: Mutex::new(queue), freed: Notify::new() }
    }

    /// The first waiting flow that can start, once there is one. None when all have started.
    pub async fn next(&self) -> Option<Slot<'_>> {
        loop {
            // Made before looking, so that a flow that ends in between is not missed.
            let freed = self.freed.notified();
            {
                let Queue { waiting, running } = &mut *self.queue.lock();
                if waiting.is_empty() {
                    return None;
                }
                let can_start = |flow: &usize| !running.iter().any(|it| self.claims[*it].clash(&self.claims[*flow]));
                if let Some(at) = waiting.iter().position(can_start) {
                    let position = waiting.remove(at);
                    running.push(position);
                    return Some(Slot { schedule: self, position });
                }
            }
            freed.await;
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.schedule.queue.lock().running.retain(|position| *position != self.position);
        self.schedule.freed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_flow_that_must_wait_is_passed_over_until_its_data_is_free() {
        let names = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        let flows = [("books", ""), ("", "books"), ("books", "users"), ("", "books")];
        let schedule = Schedule::new(
            flows.map(|it| DataAccess { reads: names(it.0), writes: names(it.1) }).into(),
            vec![0, 1, 2, 3],
        );
        let start = || schedule.next().now_or_never().flatten();
        let readers = [start().unwrap(), start().unwrap()];
        assert_eq!(readers.each_ref().map(|slot| slot.position), [0, 2]);
        assert!(start().is_none());
        drop(readers);
        let writer = start().unwrap();
        assert!(writer.position == 1 && start().is_none());
        drop(writer);
        assert_eq!(start().unwrap().position, 3);
        assert!(matches!(schedule.next().now_or_never(), Some(None)));
    }
}
