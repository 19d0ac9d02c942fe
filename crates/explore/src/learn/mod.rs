//! Learning an app by experiment: which kinds of record it has, and how each is made, found, changed and deleted.
//!
//! Workers take tries from one graph. Outside Trodden's own records every write is held back, but for that of a blank form.
//! On its own records each control is tried for real, and pages opened anew tell what that did.

mod changes;
mod creating;
mod editing;
mod examples;
mod form;
mod graph;
mod ids;
mod kind;
mod listing;
mod locating;
mod naming;
mod new_kind;
mod pattern;
mod planning;
mod pressing;
mod reading;
mod refusals;
mod removing;
mod reverting;
mod worker;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use futures_util::future::try_join_all;
use trodden_common::{Result, boxed};

use self::form::OURS;
use self::graph::{Graph, Intent, State, Task, Try};
pub use self::kind::{Change, Deletion, Kind};
pub use self::pattern::Pattern;
use self::planning::is_of_other_run;
use self::worker::Worker;
use crate::address::{ids_in, opening, page_key};
use crate::map::PageError;
use crate::options::Budget;
use crate::sign_in::SignIn;
use crate::visit::{AT_ONCE, Site};

/// A sitemap may list every record.
const MOST_STARTS: usize = 12;

/// How much is to be learnt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Everything,
    /// Only how the outermost records are made and deleted.
    Outline,
}

pub struct Learner<'a> {
    site: &'a Site,
    sign_in: Option<&'a SignIn>,
    budget: &'a Budget<'a>,
    depth: Depth,
    pub most_flows: usize,
    /// Those in the address of the app's first page, such as a workspace's.
    shared_ids: Vec<String>,
    graph: RefCell<Graph>,
    /// How many workers are in the middle of a try, which may lead to more.
    busy: Cell<usize>,
    /// How many may be.
    pub most_busy: Cell<usize>,
    /// Tries to make a record that need another first.
    waiting: RefCell<Vec<Task>>,
    pub knowledge: RefCell<Knowledge>,
}

#[derive(Default)]
pub struct Knowledge {
    /// Each after the one that it is made in.
    pub kinds: Vec<Rc<Kind>>,
    /// Blank forms that made no record.
    pub failures: Vec<Failure>,
    pub findings: Vec<PageError>,
    /// Records that may be left although no ledger has them.
    pub left: Vec<String>,
    /// A record has not gone by the steps that had deleted others of its kind.
    pub has_stray_record: bool,
    /// The controls that would write outside the own records.
    pub held_back: BTreeSet<String>,
    /// How many forms and pages there was no time for.
    pub untried: usize,
}

pub struct Failure {
    pub parent: Option<Rc<Kind>>,
    pub noun: String,
    pub page: String,
    pub why: String,
}

impl<'a> Learner<'a> {
    pub fn new(
        site: &'a Site,
        sign_in: Option<&'a SignIn>,
        starts: &[String],
        budget: &'a Budget<'a>,
        depth: Depth,
    ) -> Result<Self> {
        let mut graph = Graph::default();
        let outside = Rc::new(State::outside());
        let task =
            |what, cost| Task { state: Rc::clone(&outside), what, intent: Intent::None, cost, removal_cost: None };
        for example in examples::examples(site)? {
            graph.add(task(Try::Imitate(example), -1));
        }
        for (at, path) in starts.iter().enumerate().take(MOST_STARTS) {
            if graph.claim(None, format!("page {}", page_key(path))) {
                let is_given = at == 0 || site.config().start.contains(path);
                graph.add(task(Try::Open(path.clone(), None), if is_given { 0 } else { 25 }));
            }
        }
        Ok(Self {
            site,
            sign_in,
            budget,
            depth,
            most_flows: usize::MAX,
            shared_ids: starts.first().map(|path| ids_in(path)).unwrap_or_default(),
            graph: RefCell::new(graph),
            busy: Cell::new(0),
            most_busy: Cell::new(AT_ONCE),
            waiting: RefCell::default(),
            knowledge: RefCell::default(),
        })
    }

    /// True once there are more writes than could be verified in the time that is left.
    fn knows_enough(&self) -> bool {
        let flows: usize =
            self.knowledge.borrow().kinds.iter().map(|it| 1 + it.learnt.borrow().changes.len().min(2)).sum();
        flows >= self.most_flows
    }

    /// True if the path is that of a record which was there before, or below it, and Trodden can make such records itself.
    fn is_in_twin(&self, path: &str) -> bool {
        let parts = |path: &str| {
            Vec::from_iter(
                path.split('?').next().unwrap_or_default().split('/').filter(|it| !it.is_empty()).map(str::to_owned),
            )
        };
        let is_twin = |kind: &Rc<Kind>| {
            let (own, other) = (parts(kind.page_at.as_deref().unwrap_or_default()), parts(path));
            let Some(at) = own
                .iter()
                .position(|it| it.contains("{{"))
                .filter(|at| other.len() > *at && other[..*at] == own[..*at])
            else {
                return false;
            };
            let names_one = match own[at].contains(&kind.marker()) {
                true => at > 0 && !trodden_traffic::words::CREATE.has(&other[at]),
                false => trodden_traffic::route::is_id(&other[at]),
            };
            names_one && !self.shared_ids.contains(&other[at])
        };
        self.knowledge.borrow().kinds.iter().filter(|it| it.parent.is_none()).any(is_twin)
    }

    /// Until nothing is left to try, or the budget is spent. Then it removes its records.
    #[boxed(?Send)]
    pub async fn run(&self) -> Result<()> {
        let work = async |number| Worker::new(self, number).await?.run().await;
        let outcome = try_join_all((0..AT_ONCE).map(work)).await;
        let is_telling = |task: &&Task| {
            matches!((&task.what, task.intent), (Try::Create(_) | Try::Edit(_), _) | (Try::Open(..), Intent::Create))
        };
        self.knowledge.borrow_mut().untried = self.graph.borrow().waiting().iter().filter(is_telling).count();
        self.site.write_log();
        outcome?;
        // The last try may have ended the session that the pages are then read with.
        if let Some(landing) =
            self.sign_in.and_then(|it| it.landing.as_ref()).filter(|_| !self.budget.cancel.is_cancelled())
        {
            _ = crate::visit::outcome(Worker::new(self, 0).await?.follow(&opening(landing)).await)?;
        }
        Ok(())
    }
}

impl State {
    /// Before any page has been opened.
    fn outside() -> Self {
        Self {
            scope: None,
            route: Vec::new(),
            page: Default::default(),
            path: String::new(),
            from: None,
            opener: String::new(),
            is_page: false,
            is_list: false,
            intent: Intent::None,
            slug: None,
            is_foreign: false,
            cost: 0,
        }
    }
}
