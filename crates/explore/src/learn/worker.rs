//! One tab's part in the search: it takes tries, and makes and removes the records that those need.

use std::rc::Rc;
use std::time::{Duration, Instant};

use trodden_common::Result;
use trodden_flow::{Action, Step};
use trodden_page_model::inventory::Inventory;
use trodden_traffic::RecordState;

use super::graph::{Intent, State, Task, Try};
use super::kind::{Deletion, Kind};
use super::planning::Planner;
use super::pressing::app_menu;
use super::{Depth, Learner};
use crate::visit::{Visit, VisitError, VisitResult, WritePermit, outcome, passed};

/// For a way to delete one kind of record.
const MOST_REMOVAL_TRIES: usize = 40;
/// For a step that has worked before. The time that the app takes to answer comes on top.
const PATIENCE: Duration = Duration::from_secs(3);
/// Between two looks for something to do.
const PAUSE: Duration = Duration::from_millis(30);
/// Of a kind that nothing removes.
const MOST_LEFT: usize = 2;

pub struct Worker<'a> {
    pub learner: &'a Learner<'a>,
    number: usize,
    pub visit: Visit<'a>,
    /// The records that it has made, each inside the one before it.
    pub held: Vec<HeldRecord>,
    /// Where the tab is, and the last look at that.
    pub at: Option<(Rc<State>, Inventory)>,
    /// The last look at a page as it comes, since when nothing has been written.
    pub unchanged: Option<(Rc<State>, Inventory)>,
    /// A press may have changed what the browser stores, and so what pages show.
    pub has_pressed: bool,
}

pub struct HeldRecord {
    pub kind: Rc<Kind>,
    pub marker: String,
    /// It is no longer as it was made.
    pub is_changed: bool,
}

/// What a try came to, in words, and whether that was something about a record.
pub struct Finding(pub String, pub bool);

impl<'a> Worker<'a> {
    pub async fn new(learner: &'a Learner<'a>, number: usize) -> Result<Self> {
        Ok(Self {
            learner,
            number,
            visit: learner.site.visit().await?,
            held: Vec::new(),
            at: None,
            unchanged: None,
            has_pressed: false,
        })
    }

    pub async fn run(&mut self) -> Result<()> {
        let learner = self.learner;
        loop {
            while learner.busy.get() >= learner.most_busy.get() {
                tokio::time::sleep(PAUSE).await;
            }
            // A record that has been made is worth the search for its deletion, unless that is interrupted.
            let task = match self.next_removal() {
                Some(task) => Some(task),
                None if learner.budget.is_spent() || learner.knows_enough() => break,
                // The first page says best where to go on.
                None if learner.busy.get() > 0 && learner.graph.borrow().states.is_empty() => None,
                None => self.next_task(),
            };
            let Some(task) = task else {
                if learner.busy.get() == 0 {
                    break;
                }
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            learner.busy.set(learner.busy.get() + 1);
            let began = Instant::now();
            let is_in_hand = usize::from(
                task.intent == Intent::Create
                    && task.state.scope.is_none()
                    && !learner.graph.borrow().is_inside_other(&task),
            );
            learner.graph.borrow_mut().forms_in_hand += is_in_hand;
            let found = outcome(Box::pin(self.take(&task)).await);
            learner.graph.borrow_mut().forms_in_hand -= is_in_hand;
            learner.busy.set(learner.busy.get() - 1);
            let Finding(what, has_taught) = found?.unwrap_or_else(|why| Finding(format!("failed: {why}"), false));
            self.log(format!("{} → {what}", describe(&task)));
            learner.graph.borrow_mut().note_try(task.state.scope.as_ref(), has_taught, began.elapsed());
        }
        outcome(self.release(0).await).map(drop)
    }

    pub fn log(&self, line: impl std::fmt::Display) {
        self.learner.site.log(format!("{} {line}", self.number));
    }

    fn next_task(&self) -> Option<Task> {
        let held = Vec::from_iter(self.held.iter().take_while(|it| !it.is_changed).map(|it| Rc::clone(&it.kind)));
        let may_make = |kind: &Kind| {
            let is_removed = kind.deleting().is_some() || kind.goes_with_parent();
            kind.learnt.borrow().failures < 3
                && (is_removed || kind.learnt.borrow().made < MOST_LEFT && !kind.is_in_old_record)
        };
        self.learner.graph.borrow_mut().next(&held, self.at.as_ref().map(|(state, _)| state), may_make)
    }

    /// Absent once the search for the deletion of the record at hand has ended, one way or the other.
    fn next_removal(&self) -> Option<Task> {
        let kind = &self.held.last()?.kind;
        let Deletion::Sought(tries, obstacle) = kind.learnt.borrow().deletion.clone() else { return None };
        // What goes with its parent anyway is not worth many.
        let most =
            if kind.goes_with_parent() && kind.parent.is_some() { MOST_REMOVAL_TRIES / 5 } else { MOST_REMOVAL_TRIES };
        let may_go_on = tries < most && !self.learner.budget.cancel.is_cancelled();
        let task = may_go_on.then(|| self.learner.graph.borrow_mut().next_removal(kind)).flatten();
        kind.learnt.borrow_mut().deletion = match task {
            Some(_) => Deletion::Sought(tries + 1, obstacle),
            None => Deletion::Lacking(obstacle.unwrap_or("no way was found to delete it".into())),
        };
        if task.is_none() {
            self.settle_kind(kind);
        }
        task
    }

    /// Once it is known whether a kind can be deleted.
    pub fn settle_kind(&self, kind: &Rc<Kind>) {
        let (mut graph, is_outline) = (self.learner.graph.borrow_mut(), self.learner.depth == Depth::Outline);
        graph.retain(|task| !task.is_in(kind) || (!is_outline && task.intent != Intent::Delete && task.cost < 100));
    }

    async fn take(&mut self, task: &Task) -> VisitResult<Finding> {
        let path = if let Try::Open(path, _) = &task.what { path } else { &task.state.path };
        if task.state.scope.is_none() && self.learner.is_in_twin(path) {
            return Ok(Finding("left to a record of its own".into(), false));
        }
        let is_app_menu =
            matches!(&task.what, Try::Press(button, _) if self.learner.graph.borrow().has(None, &app_menu(button)));
        if is_app_menu
            || task.intent == Intent::Delete && task.state.scope.as_ref().is_some_and(|it| !it.is_deletion_sought())
        {
            return Ok(Finding("is known".into(), false));
        }
        self.hold(task.state.scope.as_ref()).await?;
        if self.held.is_empty()
            && self.has_pressed
            && !self.at.as_ref().is_some_and(|(at, _)| Rc::ptr_eq(at, &task.state))
        {
            self.start_afresh().await?;
        }
        self.visit.permit(WritePermit::Nothing);
        self.visit.forget_dialogs();
        let found = match &task.what {
            Try::Open(path, link) => self.open(task, path, link.as_ref()).await,
            Try::Press(control, answers) => Box::pin(self.press(task, control, answers)).await,
            Try::Create(fields) => Box::pin(self.create(task, fields)).await,
            Try::Imitate(steps) => Box::pin(self.imitate(task, steps)).await,
            Try::Edit(fields) => Box::pin(self.edit(task, fields)).await,
            Try::Refuse(kind) => Box::pin(self.try_refusals(kind)).await,
            Try::Revert(pressed, changing) => Box::pin(self.revert(task, pressed, changing)).await,
            Try::CheckList(kind) => Box::pin(self.check_list(kind)).await,
        };
        if let Some(kind) = task.state.scope.as_ref().filter(|_| matches!(found, Err(VisitError::Step(_)))) {
            self.replace_if_gone(kind).await?;
        }
        found
    }

    /// An earlier try may have deleted the record in a way that went unnoticed, and each later one would fail.
    async fn replace_if_gone(&mut self, kind: &Rc<Kind>) -> VisitResult {
        let Some(place) = kind.page.as_ref().or(kind.list.as_ref()).filter(|_| self.held.len() == kind.depth + 1)
        else {
            return Ok(());
        };
        if passed(self.follow(&place.reached()).await)?.is_none() {
            self.let_go(false);
            if kind.is_deletion_sought() && passed(self.make(kind).await)?.is_none() {
                kind.learnt.borrow_mut().deletion = Deletion::Lacking("the record could not be made again".into());
                self.settle_kind(kind);
            }
        }
        Ok(())
    }

    /// Sees to it that the worker has just the records of that scope, as they are when they are new.
    pub async fn hold(&mut self, scope: Option<&Rc<Kind>>) -> VisitResult {
        let chain = scope.map(Kind::chain).unwrap_or_default();
        let serves = |(kind, held): &(&Rc<Kind>, &HeldRecord)| {
            Rc::ptr_eq(kind, &held.kind) && (!held.is_changed || kind.is_deletion_sought())
        };
        let kept = chain.iter().zip(&self.held).take_while(serves).count();
        self.release(kept).await?;
        for kind in &chain[kept..] {
            self.make(kind).await?;
        }
        // Outside the own records, a look is for a marker that nothing has.
        self.visit.seek(scope.map_or(0, |it| it.depth));
        Ok(())
    }

    async fn make(&mut self, kind: &Rc<Kind>) -> VisitResult {
        if kind.depth == 0 && self.has_pressed {
            self.start_afresh().await?;
        }
        self.at = None;
        kind.learnt.borrow_mut().made += 1;
        let began = Instant::now();
        let sending = [&kind.sending[..], &kind.confirming].concat();
        if let Err(error) = self.visit.make_record(kind.depth, &kind.to_form, &kind.grant, &sending).await {
            kind.learnt.borrow_mut().failures += 1;
            return Err(match error {
                VisitError::Step(why) => VisitError::Step(format!("no new {} could be made: {why}", kind.noun)),
                fatal => fatal,
            });
        }
        kind.learnt.borrow_mut().took = began.elapsed();
        self.take_over(kind);
        Ok(())
    }

    /// For the record that has just been made and seen.
    pub fn take_over(&mut self, kind: &Rc<Kind>) {
        self.unchanged = None;
        kind.page_at.iter().filter(|_| !kind.ids.is_empty()).for_each(|path| self.visit.note_own_page(path));
        self.visit.note_record(self.visit.marker(), RecordState::Stored);
        self.held.push(HeldRecord { kind: Rc::clone(kind), marker: self.visit.marker().to_owned(), is_changed: false });
    }

    /// Removes the records past the first `kept`, the innermost first. False if one would not go.
    pub async fn release(&mut self, kept: usize) -> VisitResult<bool> {
        let mut are_gone = true;
        while self.held.len() > kept {
            let kind = Rc::clone(&self.held[self.held.len() - 1].kind);
            self.visit.seek(kind.depth);
            let is_gone = match kind.deleting() {
                _ if kind.goes_with_parent() => {
                    self.has_pressed |= kind.is_local;
                    true
                }
                Some(steps) => {
                    self.at = None;
                    let outcome = outcome(self.visit.remove_record(&steps).await)?;
                    outcome.inspect_err(|why| self.log(format!("the {} would not go: {why}", kind.noun))).is_ok()
                }
                None => false,
            };
            are_gone &= is_gone;
            self.learner.knowledge.borrow_mut().has_stray_record |= !is_gone && kind.deleting().is_some();
            self.let_go(is_gone);
        }
        Ok(are_gone)
    }

    /// Of the innermost record. One that is not gone stays in the ledger.
    pub fn let_go(&mut self, is_gone: bool) {
        if let Some(record) = self.held.pop().filter(|_| is_gone) {
            self.visit.note_record(&record.marker, RecordState::Gone);
        }
        self.at.take_if(|(state, _)| state.scope.as_ref().is_some_and(|it| it.depth >= self.held.len()));
    }

    pub async fn start_afresh(&mut self) -> VisitResult {
        (self.at, self.has_pressed) = (None, false);
        Ok(self.visit.start_afresh().await?)
    }

    /// Gives the page as it is now. The visit's steps are then the state's route.
    pub async fn reach(&mut self, state: &Rc<State>) -> VisitResult<Inventory> {
        let page = match self.at.take().filter(|(at, _)| Rc::ptr_eq(at, state)) {
            Some((_, page)) => page,
            None => self.return_to(state).await.inspect_err(|_| {
                let mut graph = self.learner.graph.borrow_mut();
                if graph.count(format!("lost {:p}", Rc::as_ptr(state))) > 0 {
                    graph.retain(|task| !task.state.lineage().any(|it| Rc::ptr_eq(&it, state) && !it.is_page));
                }
            })?,
        };
        self.visit.steps.clone_from(&state.route);
        Ok(page)
    }

    async fn return_to(&mut self, state: &Rc<State>) -> VisitResult<Inventory> {
        let base = state.base();
        let Some(opening) = state.route.strip_prefix(&base.route[..]).filter(|_| base.is_page) else {
            return self.follow(&state.route).await;
        };
        let page = self.follow(&base.route).await?;
        self.unchanged = Some((base, page.clone()));
        if opening.is_empty() {
            return Ok(page);
        }
        self.visit.note_storage().await;
        self.visit.replay_within(opening, PATIENCE).await?;
        let page = self.visit.glance().await?;
        self.revert_storage().await;
        Ok(page)
    }

    pub async fn revert_storage(&self) {
        if !self.held.iter().any(|it| it.kind.is_local) {
            self.visit.revert_storage().await;
        }
    }

    /// Takes steps that begin anywhere, and signs in again if the session has ended.
    pub async fn follow(&mut self, route: &[Step]) -> VisitResult<Inventory> {
        self.at = None;
        let is_form = |it: &Step| matches!(&it.action, Action::Goto(goto) if self.learner.sign_in.is_some_and(|it| it.is_behind(&goto.url)));
        if route.iter().any(is_form) {
            return Err("it leads to the sign-in form".into());
        }
        for is_second_try in [false, true] {
            self.visit.permit(if self.held.is_empty() { WritePermit::Nothing } else { WritePermit::OwnRecords });
            let replayed = outcome(self.visit.replay_within(route, PATIENCE).await)?;
            let page = self.visit.glance().await?;
            match self.learner.sign_in.filter(|_| !is_second_try) {
                Some(sign_in) if sign_in.renew_if_ended(&mut self.visit, &page).await? => self.log("signed in again"),
                _ => return replayed.map(|()| page).map_err(VisitError::Step),
            }
        }
        unreachable!("the second try returns")
    }

    /// Notes the state that the tab is in, and queues what can be tried there.
    pub fn arrive(&mut self, state: State, before: Option<&Inventory>) -> Rc<State> {
        let state = Rc::new(state);
        self.plan(&state, before);
        self.at = Some((Rc::clone(&state), state.page.clone()));
        if state.is_page {
            self.unchanged.clone_from(&self.at);
        }
        state
    }

    pub fn plan(&self, state: &Rc<State>, before: Option<&Inventory>) {
        let address_of = |url: &str| {
            let path = self.path_of(url)?;
            let is_own = state.scope.as_ref().is_some_and(|kind| {
                // A page that only returns to the record, or remembers a search for it, is not about it.
                let bare = trodden_common::pattern(r"=[^&]*(%2F|%3D|/)[^&]*").replace_all(&path, "=");
                kind.is_named_in(&bare) || self.visit.is_own_address(&self.visit.filled(url))
            });
            Some((path, is_own))
        };
        let (site, shared_ids) = (self.learner.site, &self.learner.shared_ids);
        let graph = &mut *self.learner.graph.borrow_mut();
        graph.states.push(Rc::clone(state));
        Planner { site, graph, state, before, shared_ids, address_of: &address_of }.plan();
    }

    /// As a flow writes it, with the ids of the records at hand. Absent if it is another site's.
    pub fn path_of(&self, url: &str) -> Option<String> {
        let ids = self.held.iter().flat_map(|it| &it.kind.ids);
        Some(ids.fold(self.learner.site.path_of(url)?, |path, id| id.put_into(&path, self.visit.value(&id.variable))))
    }
}

fn describe(task: &Task) -> String {
    let scope = task.state.scope.as_ref().map(|kind| format!("[{}] ", kind.noun)).unwrap_or_default();
    let labels = |fields: &[trodden_page_model::inventory::Field]| {
        Vec::from_iter(fields.iter().take(6).map(|it| &*it.label)).join(", ")
    };
    let what = match &task.what {
        Try::Open(path, _) => return format!("({}) {scope}open {path}", task.cost),
        Try::Press(control, answers) if answers.is_empty() => format!("press {}", crate::map::describe(control)),
        Try::Press(control, answers) => format!("answer \"{}\" to {}", answers[0].1, crate::map::describe(control)),
        Try::Create(fields) => format!("create by {}", labels(fields)),
        Try::Imitate(_) => "follow an example".to_owned(),
        Try::Edit(fields) => format!("edit by {}", labels(fields)),
        Try::Refuse(kind) => format!("send a bad {}", kind.noun),
        Try::Revert(pressed, _) => format!("take back {}", crate::map::describe(pressed)),
        Try::CheckList(_) => "check its list".to_owned(),
    };
    format!("({}) {scope}{what} on {}", task.cost, task.state.path)
}
