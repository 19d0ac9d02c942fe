//! One pass through a flow, in which running and waiting for the person take turns.

mod editing;
mod pointing;
mod running;
mod showing;
mod work;

use std::collections::HashMap;

use trodden_common::{Error, Result};
use trodden_flow::{Plan, Step};
use trodden_record::{AttachedRecorder, PageUse};
use trodden_runner::{FlowRun, SteppedRun};
use trodden_store::Verdict;
use typed_arena::Arena;

use self::editing::Snapshot;
use self::running::Pace;
pub(crate) use self::work::Work;
use crate::edits::{StepKey, steps_of};
use crate::order::{Order, Orders};
use crate::step_ref::StepRef;
use crate::typed;
use crate::view::{DebugEvent, Ending, Phase, StepState};

pub(crate) struct Session<'a, 'w> {
    flow_run: &'a FlowRun<'a>,
    run: SteppedRun<'a>,
    recorder: AttachedRecorder<'a>,
    /// Each edit makes a plan, which the run borrows for as long as it lasts.
    plans: &'a Arena<Plan>,
    work: &'a mut Work<'w>,
    orders: &'a mut Orders,
    /// Of each step of the plan.
    keys: Vec<StepKey>,
    states: HashMap<StepKey, StepState>,
    position: Position,
    /// Before each edit since the last save.
    history: Vec<Snapshot>,
    /// The step that was last tried, if it worked and nothing has been taken since.
    tried: Option<Step>,
    has_failed: bool,
}

/// What comes next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Step(usize),
    /// The cleanup. Until it begins, steps can still be added to the flow.
    End,
    Done,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaving {
    Done,
    Quit,
    Restart,
}

/// What an order leads to.
enum Then {
    Wait,
    Go(Pace),
    /// The plan has the step to try, as the session's own has not.
    Try(Box<editing::Trial>),
    Leave(Leaving),
}

impl<'a, 'w> Session<'a, 'w> {
    pub fn new(
        flow_run: &'a FlowRun<'a>,
        run: SteppedRun<'a>,
        recorder: AttachedRecorder<'a>,
        plans: &'a Arena<Plan>,
        work: &'a mut Work<'w>,
        orders: &'a mut Orders,
    ) -> Self {
        let (keys, position) = (work.edits.keys(run.execution.plan), Position::Step(0));
        let (states, history, tried, has_failed) = Default::default();
        Self { flow_run, run, recorder, plans, work, orders, keys, states, position, history, tried, has_failed }
    }

    /// The cleanup runs however it ends.
    pub async fn go_through(mut self) -> Result<(Ending, Leaving)> {
        let leaving = self.take_turns().await;
        let cleaned = self.clean_up().await;
        let leaving = leaving?;
        cleaned?;
        let is_through = matches!(self.position, Position::End | Position::Done) && self.work.view.failure.is_none();
        let is_broken = self.work.view.failure.as_ref().is_some_and(|it| it.verdict() == Verdict::Error);
        let ending = match is_through {
            true if self.work.is_helped || self.recorder.has_been_used() => Ending::Helped,
            true => Ending::Passed,
            false if is_broken => Ending::Broken,
            false if self.has_failed => Ending::Failed,
            false => Ending::Unfinished,
        };
        Ok((ending, leaving))
    }

    async fn take_turns(&mut self) -> Result<Leaving> {
        let mut then = Then::Go(Pace::FromStart);
        loop {
            then = match then {
                Then::Wait => self.wait().await?,
                Then::Go(pace) => self.go(pace).await?,
                Then::Try(trial) => self.try_out(*trial).await?,
                Then::Leave(leaving) => return Ok(leaving),
            }
        }
    }

    /// No timeout runs here, and the page is the person's.
    async fn wait(&mut self) -> Result<Then> {
        self.show();
        self.work.tell(DebugEvent::Ready);
        loop {
            tokio::select! {
                biased;
                () = self.flow_run.context.cancel.cancelled() => return Ok(Then::Leave(Leaving::Quit)),
                (order, reply) = self.orders.next() => {
                    let outcome = self.obey(order).await.map_err(|error| typed::refusal(error, &self.run.masker()));
                    self.show();
                    let (then, answer) = outcome.map_or_else(|error| (Then::Wait, Err(error)), |then| (then, Ok(())));
                    _ = reply.send(answer);
                    return Ok(then);
                }
                input = self.recorder.next() => if self.recorder.handle(input).await? {
                    self.notice_page().await?;
                },
            }
            if !self.recorder.has_tabs() {
                return Ok(Then::Leave(Leaving::Quit));
            }
        }
    }

    async fn obey(&mut self, order: Order) -> Result<Then> {
        if self.recorder.page_use() == PageUse::Recording && !matches!(order, Order::Mark(_) | Order::Record) {
            self.end_recording().await?;
        } else if self.recorder.page_use() == PageUse::Picking && !matches!(order, Order::Pick) {
            self.recorder.set_picking(false);
        }
        let needs_page = !matches!(order, Order::Mark(_) | Order::Save | Order::Finish | Order::Restart | Order::Quit);
        if needs_page && self.recorder.has_open_dialog() {
            return Err(Error::Request("answer the page's dialog first".into()));
        }
        match order {
            Order::Step => return Ok(Then::Go(Pace::OneStep)),
            Order::Continue => return Ok(Then::Go(Pace::Onward)),
            Order::Pause | Order::Finish => {}
            Order::Skip => self.skip()?,
            Order::Jump(named) => self.jump(&named)?,
            Order::Mark(named) => self.mark(&named)?,
            Order::Edit(text) => return self.edit(&text).await.map(|()| Then::Go(Pace::OneStep)),
            Order::Retarget(text) => return self.retarget(&text).await.map(|()| Then::Go(Pace::OneStep)),
            Order::Delete => self.delete().await?,
            Order::Try(text) => return Ok(Then::Try(self.plan_trial(&text).await?.into())),
            Order::Keep => self.keep().await?,
            Order::Undo => self.undo().await?,
            Order::Pick => self.pick()?,
            Order::Match(text) => self.show_matches(&text).await?,
            Order::Record => self.begin_recording()?,
            Order::Save => self.work.save().await.map(|()| self.history.clear())?,
            Order::Restart => {
                return self.work.prepare_restart(self.flow_run.flow).map(|()| Then::Leave(Leaving::Restart));
            }
            Order::Quit => return Ok(Then::Leave(Leaving::Quit)),
        }
        Ok(Then::Wait)
    }

    fn skip(&mut self) -> Result<()> {
        let (at, plan) = (self.current()?, self.plan());
        let is_inside =
            |step: &usize| std::iter::successors(Some(*step), |it| plan.steps[*it].within).any(|it| it == at);
        // A `use` goes with its steps.
        for step in (at..plan.steps.len()).take_while(is_inside) {
            self.states.insert(self.keys[step].clone(), StepState::Skipped);
            self.position = self.after(step);
        }
        self.move_to(self.position);
        Ok(())
    }

    fn jump(&mut self, named: &StepRef) -> Result<()> {
        let (plan, here) = (self.plan(), self.place());
        let place = named.places(plan)?.into_iter().min_by_key(|at| at.abs_diff(here));
        match (self.run.is_cleaning_up(), place.is_some_and(|at| at >= plan.cleanup_from)) {
            (true, false) => Err(Error::Request("the cleanup has begun; restart to go back".into())),
            (false, true) => Err(Error::Request("the cleanup comes after the end; jump there first".into())),
            _ => {
                self.move_to(place.map_or(Position::End, Position::Step));
                Ok(())
            }
        }
    }

    fn mark(&mut self, named: &StepRef) -> Result<()> {
        let plan = self.plan();
        let Some(at) = named.places(plan)?.first().copied() else {
            self.work.stops_at_end = true;
            return Ok(());
        };
        let id = self.work.edits.id_of(&plan.steps[at]).filter(|_| !plan.steps[at].is_implied);
        let id = id.ok_or_else(|| Error::Request("the flow only implies that step; mark the next".into()))?;
        if !self.work.marks.remove(&id) {
            self.work.marks.insert(id);
        }
        Ok(())
    }

    /// Without taking the steps between.
    fn move_to(&mut self, position: Position) {
        (self.position, self.tried, self.work.is_helped) = (position, None, true);
        (self.work.view.failure, self.work.view.remark) = (None, None);
        self.announce_stop();
    }

    async fn clean_up(&mut self) -> Result<()> {
        if self.recorder.page_use() == PageUse::Recording || self.work.view.phase == Phase::Recording {
            self.end_recording().await?;
        }
        self.recorder.take_back(&self.run.execution).await;
        self.run.take_over();
        let is_over = self.position == Position::Done || self.plan().cleanups.is_empty();
        self.show_as(if is_over { Phase::Running } else { Phase::CleaningUp });
        if is_over {
            return Ok(());
        }
        match self.run.leave(self.place(), self.work.view.failure.is_some()).await {
            Ok(None) => {}
            Ok(Some(setback)) => {
                self.has_failed = true;
                self.work.fail(setback.attempt);
            }
            Err(error) => {
                self.work.is_helped = true;
                self.warn(format!("the cleanup could not run: {error}"));
            }
        }
        Ok(())
    }

    fn plan(&self) -> &'a Plan {
        self.run.execution.plan
    }

    /// As its file has it. The plan's has been completed, as a `use` is by its part's defaults.
    fn written(&self, at: usize) -> &'a Step {
        let planned = &self.plan().steps[at];
        let in_file =
            planned.index.filter(|_| !planned.is_implied).and_then(|index| steps_of(&planned.file).nth(index));
        in_file.unwrap_or(&planned.step)
    }

    /// The step that the flow has stopped at.
    fn current(&self) -> Result<usize> {
        match self.position {
            Position::Step(at) => Ok(at),
            _ => Err(Error::Request("the flow is past its last step".into())),
        }
    }

    /// How many steps of the plan lie before the position.
    fn place(&self) -> usize {
        match self.position {
            Position::Step(at) => at,
            Position::End => self.plan().cleanup_from,
            Position::Done => self.plan().steps.len(),
        }
    }

    fn after(&self, step: usize) -> Position {
        match (step + 1).cmp(&self.plan().cleanup_from) {
            std::cmp::Ordering::Less => Position::Step(step + 1),
            std::cmp::Ordering::Equal => Position::End,
            std::cmp::Ordering::Greater => self.cleanup_from(step + 1),
        }
    }

    /// The first of the cleanup's steps that is due, from that place on.
    fn cleanup_from(&self, place: usize) -> Position {
        self.plan().cleanups_due(None).flatten().find(|at| *at >= place).map_or(Position::Done, Position::Step)
    }
}
