//! The states that the app has been seen in, and the tries that are still to be made in them, the most promising first.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use trodden_flow::Step;
use trodden_page_model::inventory::{Control, Field, Form, Inventory};
use trodden_traffic::words::STATE;

use super::kind::Kind;
use crate::address::page_key;
use crate::controls::says_create;

/// A page, with whatever is open on it.
pub struct State {
    /// The record of Trodden's own that it is about.
    pub scope: Option<Rc<Kind>>,
    /// From anywhere, once that record has been made.
    pub route: Vec<Step>,
    pub page: Inventory,
    /// As a flow writes it.
    pub path: String,
    /// The state that led here, and the name of the control that did.
    pub from: Option<Rc<State>>,
    pub opener: String,
    /// It is a page as that comes, and nothing on it has been opened.
    pub is_page: bool,
    /// Only the record's row is about the record.
    pub is_list: bool,
    /// What the controls that led here said they were for.
    pub intent: Intent,
    /// It is about a record that was there before, which its address names by this slug, or else by an id.
    pub slug: Option<String>,
    pub is_foreign: bool,
    pub cost: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Intent {
    #[default]
    None,
    Create,
    Edit,
    Delete,
}

#[derive(Clone)]
pub enum Try {
    /// An address, and the link that has it, if any does.
    Open(String, Option<Control>),
    /// With what is typed into the fields beside the control first.
    Press(Control, Vec<(Field, String)>),
    Create(Vec<Field>),
    /// Making a record as a flow of the user's shows.
    Imitate(Vec<Step>),
    Edit(Vec<Field>),
    Refuse(Rc<Kind>),
    /// Taking back what these steps do by that control.
    Revert(Control, Vec<Step>),
    CheckList(Rc<Kind>),
}

#[derive(Clone)]
pub struct Task {
    pub state: Rc<State>,
    pub what: Try,
    pub intent: Intent,
    pub cost: i32,
    /// Its place in the search for a way to delete the record, if it could be on one.
    pub removal_cost: Option<i32>,
}

#[derive(Default)]
pub struct Graph {
    tasks: Vec<Task>,
    /// What has been queued or seen, each under the key of its scope.
    known: HashSet<(String, String)>,
    /// How often something has come up, by a key.
    counts: HashMap<String, i32>,
    /// For each scope, the time that its tries have taken in vain.
    misses: HashMap<String, Duration>,
    /// The paths that may be the pages of records which were there before, and are named by no id.
    pub slugged: HashSet<String>,
    /// How many forms outside any record are being sent just now.
    pub forms_in_hand: usize,
    pub states: Vec<Rc<State>>,
}

/// What it costs to make a record that the worker does not have at hand, and to open a page again.
const MAKING: i32 = 2;
const RETURNING: i32 = 2;

pub fn key_of(scope: Option<&Rc<Kind>>) -> String {
    scope.map(|kind| kind.key.clone()).unwrap_or_default()
}

impl State {
    /// Where the form with these fields says that it goes.
    pub fn action_of(&self, fields: &[Field]) -> String {
        let has_them =
            |form: &&Form| form.fields.iter().any(|it| fields.first().is_some_and(|first| first.target == it.target));
        self.page.forms.iter().find(has_them).map(|form| form.action.clone()).unwrap_or_default()
    }

    /// The page as it was before this was opened on it.
    pub fn before(&self) -> Option<&Inventory> {
        self.from.as_ref().filter(|_| !self.is_page).map(|it| &it.page)
    }

    /// The page that this is, or that it was opened on.
    pub fn base(self: &Rc<Self>) -> Rc<Self> {
        self.lineage().find(|it| it.is_page).unwrap_or_else(|| Rc::clone(self))
    }

    /// Itself, and the states that led to it, the nearest first.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = Rc<Self>> + use<> {
        std::iter::successors(Some(Rc::clone(self)), |it| it.from.clone())
    }
}

impl Task {
    pub fn is_in(&self, kind: &Rc<Kind>) -> bool {
        self.state.scope.as_ref().is_some_and(|it| Rc::ptr_eq(it, kind))
    }
}

impl Graph {
    /// False if the scope has it already.
    pub fn claim(&mut self, scope: Option<&Rc<Kind>>, what: String) -> bool {
        self.known.insert((key_of(scope), what))
    }

    pub fn has(&self, scope: Option<&Rc<Kind>>, what: &str) -> bool {
        self.known.contains(&(key_of(scope), what.to_owned()))
    }

    /// In the scope, or in one around it.
    pub fn knows(&self, scope: Option<&Rc<Kind>>, what: &str) -> bool {
        let scopes =
            scope.map(Kind::chain).unwrap_or_default().into_iter().map(|it| it.key.clone()).chain([String::new()]);
        scopes.into_iter().any(|key| self.known.contains(&(key, what.to_owned())))
    }

    /// How often it has come up before.
    pub fn count(&mut self, what: String) -> i32 {
        let count = self.counts.entry(what).or_default();
        std::mem::replace(count, *count + 1)
    }

    pub fn add(&mut self, task: Task) {
        self.tasks.push(task);
    }

    /// For a page that is queued already, and has turned out to be nearer or more telling than it seemed.
    pub fn offer_again(&mut self, task: Task) {
        let key = |it: &Task| match &it.what {
            Try::Open(path, _) if it.state.scope.is_none() => Some(page_key(path)),
            _ => None,
        };
        let wanted = key(&task);
        if let Some(old) = self.tasks.iter_mut().find(|it| it.cost > task.cost && key(it) == wanted) {
            *old = task;
        }
    }

    /// The beginning of the path, if that may be the page of an old record.
    fn slug_above<'a>(&self, path: &'a str) -> Option<&'a str> {
        let path = path.split('?').next().unwrap_or_default().trim_end_matches('/');
        path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).find(|above| self.slugged.contains(*above))
    }

    pub fn is_below_slug(&self, path: &str) -> bool {
        self.slug_above(path).is_some()
    }

    /// The same for the pages below each of several such records. Their own may be of different kinds after all.
    pub fn without_slug(&self, path: &str) -> String {
        let below =
            |above: &str| Some(format!("{}/1/{}", above.rsplit_once('/')?.0, path[above.len()..].strip_prefix('/')?));
        let is_record = |above: &&str| above.matches('/').count() > 1;
        self.slug_above(path)
            .filter(is_record)
            .and_then(below)
            .filter(|it| !it.ends_with("/1/"))
            .unwrap_or(path.to_owned())
    }

    /// True for a form that may add to a record which was there before.
    pub fn is_inside_other(&self, task: &Task) -> bool {
        let state = &task.state;
        matches!(task.what, Try::Create(_))
            && state.scope.is_none()
            && (state.is_foreign || self.is_below_slug(&state.path))
    }

    pub fn note_try(&mut self, scope: Option<&Rc<Kind>>, has_taught: bool, took: Duration) {
        let misses = self.misses.entry(key_of(scope)).or_default();
        *misses = if has_taught { *misses / 2 } else { *misses + took };
    }

    pub fn retain(&mut self, keeps: impl Fn(&Task) -> bool) {
        self.tasks.retain(keeps);
    }

    pub fn waiting(&self) -> &[Task] {
        &self.tasks
    }

    /// For a worker that has the records `held`, and is at that state. None is in a record that cannot be removed yet.
    pub fn next(
        &mut self,
        held: &[Rc<Kind>],
        at: Option<&Rc<State>>,
        may_make: impl Fn(&Kind) -> bool,
    ) -> Option<Task> {
        // Something is made in another's record only once no way is left to make a record for it.
        let leads_to_form = |it: &&Task| match &it.what {
            Try::Create(_) => !self.is_inside_other(it),
            Try::Open(path, _) => it.intent == Intent::Create && !self.is_below_slug(path) && !it.state.is_foreign,
            Try::Press(control, _) => {
                let is_in_form = self.has(None, &format!("new at {}", page_key(&it.state.path)));
                says_create(control) && !is_in_form && !self.is_below_slug(&it.state.path) && !it.state.is_foreign
            }
            _ => false,
        };
        let first_own =
            self.tasks.iter().filter(|it| it.state.scope.is_none()).filter(leads_to_form).map(|it| it.cost).min();
        let cost = |task: &Task| {
            if self.is_inside_other(task)
                && (self.forms_in_hand > 0 || first_own.is_some_and(|cost| cost < task.cost + 8))
            {
                return None;
            }
            let chain = task.state.scope.as_ref().map(Kind::chain).unwrap_or_default();
            let shared = chain.iter().zip(held).take_while(|(a, b)| Rc::ptr_eq(a, b)).count();
            let is_ready = chain[shared..].iter().all(|it| !it.is_deletion_sought() && may_make(it));
            let making = chain[shared..]
                .iter()
                .chain(&held[shared..])
                .map(|it| MAKING + it.learnt.borrow().took.as_secs() as i32);
            let moves: i32 = making.sum();
            let misses = self.misses.get(&key_of(task.state.scope.as_ref())).map_or(0, |it| it.as_secs() as i32);
            let is_there = at.is_some_and(|at| Rc::ptr_eq(at, &task.state)) || matches!(task.what, Try::Open(..));
            // A form is what the search is for, however long it has been in vain.
            let changes_state = matches!(&task.what, Try::Press(it, answers) if (STATE.are_in(&it.name) || !answers.is_empty()) && !chain.is_empty());
            let fatigue = if matches!(task.what, Try::Open(..) | Try::Press(..)) && !changes_state {
                misses / if chain.is_empty() { 8 } else { 2 }
            } else {
                0
            };
            let fatigue = if task.intent == Intent::Create { fatigue / 3 } else { fatigue };
            let is_edited = |kind: &Rc<Kind>| kind.learnt.borrow().changes.iter().any(|it| it.action.is_none());
            let fatigue = fatigue + 15 * i32::from(task.intent == Intent::Edit && chain.last().is_some_and(is_edited));
            is_ready.then_some(task.cost + moves + fatigue + if is_there { 0 } else { RETURNING })
        };
        let (_, best) = self.tasks.iter().enumerate().filter_map(|(at, task)| Some((cost(task)?, at))).min()?;
        Some(self.tasks.remove(best))
    }

    /// The likeliest next step on a way to delete a record of that kind.
    pub fn next_removal(&mut self, kind: &Rc<Kind>) -> Option<Task> {
        let own = self.tasks.iter().enumerate().filter(|(_, task)| task.is_in(kind));
        let (_, best) = own.filter_map(|(at, task)| Some((task.removal_cost?, at))).min()?;
        Some(self.tasks.remove(best))
    }
}
