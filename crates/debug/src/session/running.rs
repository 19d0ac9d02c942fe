//! Taking steps until there is a reason to stop.

use trodden_common::{Error, Result};
use trodden_runner::Setback;

use super::{Leaving, Position, Session, Then};
use crate::order::Order;
use crate::step_ref::StepRef;
use crate::view::{DebugEvent, Phase, StepState};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// Like `Onward`, but a mark on the very first step counts.
    FromStart,
    Onward,
    OneStep,
}

/// What came of a step, and of the orders that were given while it was taken.
pub(super) enum Taken {
    Passed { is_paused: bool },
    Failed(Box<Setback>),
    Abandoned,
}

impl Session<'_, '_> {
    pub(super) async fn go(&mut self, pace: Pace) -> Result<Then> {
        self.take_page_back().await;
        (self.tried, self.work.view.failure) = (None, None);
        let mut is_paused = pace == Pace::OneStep || (pace == Pace::FromStart && self.work.stops_at_start);
        let mut may_stop = pace == Pace::FromStart;
        loop {
            let at = match self.position {
                Position::Done => return Ok(Then::Leave(Leaving::Done)),
                Position::End if may_stop && (is_paused || self.work.stops_at_end) => break,
                Position::End => {
                    (self.position, may_stop) = (self.cleanup_from(self.place()), true);
                    continue;
                }
                Position::Step(at) => at,
            };
            let planned = &self.plan().steps[at];
            let is_marked = self.work.edits.id_of(planned).is_some_and(|id| self.work.marks.contains(&id));
            if may_stop && !planned.is_implied && (is_paused || is_marked) {
                break;
            }
            may_stop = true;
            self.show_as(Phase::Running);
            match self.take(at).await? {
                Taken::Abandoned => return Ok(Then::Leave(Leaving::Quit)),
                Taken::Passed { is_paused: is_asked } => is_paused |= is_asked,
                Taken::Failed(setback) => {
                    self.position = Position::Step(setback.step);
                    self.fail(*setback);
                    break;
                }
            }
            self.states.insert(self.keys[at].clone(), StepState::Passed);
            self.work.tell(DebugEvent::Took(&self.line_of(at, &self.run.masker())));
            self.position = self.after(at);
            if self.position == Position::End
                && let Some(setback) = self.run.finish().await?
            {
                self.fail(setback);
                break;
            }
        }
        // Whoever has stopped a flow may want to add to it, or to look at how it ends.
        self.work.stops_at_end = true;
        self.hand_page_over().await?;
        self.announce_stop();
        Ok(Then::Wait)
    }

    /// The page goes on being shown, and the person can pause, mark steps or quit.
    pub(super) async fn take(&mut self, at: usize) -> Result<Taken> {
        let (recorder, cancel) = (&mut self.recorder, self.flow_run.context.cancel);
        let (mut is_paused, mut marks) = (false, Vec::<StepRef>::new());
        let showing = async {
            loop {
                let input = recorder.next().await;
                if let Err(error) = recorder.handle(input).await {
                    break error;
                }
            }
        };
        let listening = async {
            loop {
                let (order, reply) = self.orders.next().await;
                let quits = matches!(order, Order::Quit);
                let is_taken = quits || matches!(order, Order::Pause | Order::Mark(_));
                is_paused |= matches!(order, Order::Pause);
                if let Order::Mark(named) = order {
                    marks.push(named);
                }
                _ = reply.send(if is_taken { Ok(()) } else { Err(Error::Request("the flow is running".into())) });
                if quits {
                    break;
                }
            }
        };
        let setback = tokio::select! {
            biased;
            () = cancel.cancelled() => return Ok(Taken::Abandoned),
            setback = self.run.take(at) => setback?,
            () = listening => return Ok(Taken::Abandoned),
            error = showing => return Err(error),
        };
        self.work.seen_passwords.extend(self.run.passwords.iter().cloned());
        marks.iter().for_each(|named| _ = self.mark(named));
        self.recorder.follow(&self.run.execution, self.run.masker());
        Ok(setback.map_or(Taken::Passed { is_paused }, |setback| Taken::Failed(setback.into())))
    }

    pub(super) async fn take_page_back(&mut self) {
        self.recorder.take_back(&self.run.execution).await;
        self.work.view.remark = None;
        self.run.take_over().into_iter().for_each(|held| self.warn(held));
    }

    pub(super) async fn hand_page_over(&mut self) -> Result<()> {
        self.run.take_over().into_iter().for_each(|held| self.warn(held));
        self.recorder.hand_over(&self.run.execution).await
    }

    fn fail(&mut self, Setback { step, attempt }: Setback) {
        self.states.insert(self.keys[step].clone(), StepState::Failed);
        self.has_failed = true;
        self.work.tell(DebugEvent::Took(&self.line_of(step, &self.run.masker())));
        self.work.fail(attempt);
    }
}
