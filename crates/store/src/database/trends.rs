//! Each flow's latest results, for a front end that lives long. Only the rows that are new are read.

use std::collections::{HashMap, VecDeque};

use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::Result;
use trodden_flow::BrowserName;
use trodden_project::{CASE_MARK, browser_of_case};

use crate::Run;
use crate::database::tables::{result, run};
use crate::database::{Store, from_json, shared};
use crate::result::FlowResult;

/// For each flow.
const MOST_KEPT: usize = 30;
/// A flow that has not run within so many results counts as never run.
const MOST_READ: u64 = 100_000;

#[derive(Default)]
pub struct Trends {
    last_row: i64,
    /// By the flow's id, the oldest first.
    flows: HashMap<String, VecDeque<TrendPoint>>,
}

/// A flow passed or failed in a browser.
#[derive(Clone, Copy, Debug)]
pub struct TrendPoint {
    pub run: i64,
    /// Its place in the run.
    pub position: i64,
    pub browser: BrowserName,
    pub worked: bool,
    pub millis: i64,
    started: i64,
}

impl Trends {
    pub async fn catch_up(&mut self, store: &Store) -> Result<()> {
        use crate::database::tables::result::Column::{Branch, FlowId, Id, Millis, Position, RunId, Started, Worked};
        let query =
            store.own_results().filter(Branch.eq("")).filter(Id.gt(self.last_row)).order_by_desc(Id).limit(MOST_READ);
        type Row = (i64, String, i64, i64, Option<bool>, i64, i64);
        let rows: Vec<Row> = query
            .select_only()
            .columns([Id, FlowId, RunId, Position, Worked, Millis, Started])
            .into_tuple()
            .all(&store.database)
            .await?;
        for (row, id, run, position, worked, millis, started) in rows.into_iter().rev() {
            self.last_row = row;
            let marks = self.flows.entry(id.split(CASE_MARK).next().unwrap_or_default().to_owned()).or_default();
            let browser = browser_of_case(&id);
            let Some(point) = worked.map(|worked| TrendPoint { run, position, browser, worked, millis, started })
            else {
                continue;
            };
            // A run has one point for all the cases of a flow in a browser, which is a failing one if there is any.
            match marks.binary_search_by_key(&(started, run, browser), |it| (it.started, it.run, it.browser)) {
                Ok(at) if marks[at].worked => marks[at] = point,
                Ok(_) => {}
                Err(at) => marks.insert(at, point),
            }
            marks.drain(..marks.len().saturating_sub(MOST_KEPT));
        }
        Ok(())
    }

    /// Grows with each new result.
    pub fn rows_read(&self) -> i64 {
        self.last_row
    }

    pub fn of(&self, flow: &str) -> impl DoubleEndedIterator<Item = TrendPoint> {
        self.flows.get(flow).into_iter().flatten().copied()
    }

    fn in_browser(&self, flow: &str, browser: BrowserName) -> impl DoubleEndedIterator<Item = TrendPoint> {
        self.of(flow).filter(move |point| point.browser == browser)
    }

    /// The latest in each browser that it has run in.
    pub fn latest(&self, flow: &str) -> Vec<TrendPoint> {
        BrowserName::ALL.into_iter().filter_map(|browser| self.in_browser(flow, browser).next_back()).collect()
    }

    /// One that stands for them all: passing in one browser does not make up for failing in the other.
    pub fn standing(&self, flow: &str) -> Option<TrendPoint> {
        self.latest(flow).into_iter().max_by_key(|point| (!point.worked, point.started))
    }

    /// How often the flow's verdict has changed among its latest results, in the browser where that is most often.
    pub fn flips(&self, flow: &str) -> usize {
        let flips = |browser| {
            let pairs = self.in_browser(flow, browser).zip(self.in_browser(flow, browser).skip(1));
            pairs.filter(|(before, after)| before.worked != after.worked).count()
        };
        BrowserName::ALL.into_iter().map(flips).max().unwrap_or_default()
    }
}

impl TrendPoint {
    /// To follow a run's number. Chromium goes unsaid, as in the name of a case.
    pub fn in_browser(&self) -> String {
        match self.browser {
            BrowserName::Chromium => String::new(),
            other => format!(" in {other}"),
        }
    }
}

impl Store {
    /// Newest first: on a team's server by when they began, and not by when they came.
    pub async fn runs_before(&self, id: i64, limit: u64) -> Result<Vec<Run>> {
        use crate::database::tables::run::Column::{Id, Started};
        let query = match self.is_of_team() {
            true => self.own_runs().order_by_desc(Started).apply_if(self.run(id).await?, |all, last| {
                all.filter(shared::precedes((Started, Id), (self.moment_of(&last), id)))
            }),
            false => self.own_runs().filter(Id.lt(id)),
        };
        let mut runs = Vec::new();
        for row in query.order_by_desc(Id).limit(limit).all(&self.database).await? {
            runs.push(self.read_run(row).await?);
        }
        Ok(runs)
    }

    /// By the flow's id, whether it last worked and how long it took, as far as the last few runs of so many flows tell.
    pub async fn latest_results(&self, environment: &str, flows: usize) -> Result<HashMap<String, (bool, u64)>> {
        use crate::database::tables::result::Column::{Branch, Environment, FlowId, Id, Millis, Worked};
        let query =
            self.own_results().filter(Branch.eq("")).filter(Environment.eq(environment)).filter(Worked.is_not_null());
        let query =
            query.order_by_desc(Id).limit(3 * flows as u64 + 500).select_only().columns([FlowId, Worked, Millis]);
        let rows: Vec<(String, bool, i64)> = query.into_tuple().all(&self.database).await?;
        Ok(rows.into_iter().rev().map(|(id, worked, millis)| (id, (worked, millis as u64))).collect())
    }

    /// Its id, and its time if it has ended.
    pub async fn last_run(&self) -> Result<Option<(i64, Option<i64>)>> {
        Ok(self.own_runs().order_by_desc(run::Column::Id).one(&self.database).await?.map(|row| (row.id, row.millis)))
    }

    pub async fn run(&self, id: i64) -> Result<Option<Run>> {
        match self.own_runs().filter(run::Column::Id.eq(id)).one(&self.database).await? {
            Some(row) => self.read_run(row).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn result(&self, run: i64, position: i64) -> Result<Option<FlowResult>> {
        let query =
            self.own_results().filter(result::Column::RunId.eq(run)).filter(result::Column::Position.eq(position));
        query.one(&self.database).await?.map(|row| from_json(&row.detail)).transpose()
    }

    /// A run's results with their places: those that did not work first, and then in order.
    pub async fn some_results(&self, run: i64, skip: u64, limit: u64) -> Result<Vec<(i64, FlowResult)>> {
        use crate::database::tables::result::Column::{Id, Position, RunId, Worked};
        let all = self.own_results().filter(RunId.eq(run)).select_only().columns([Worked, Position, Id]);
        let mut all: Vec<(Option<bool>, i64, i64)> = all.into_tuple().all(&self.database).await?;
        all.sort_by_key(|(worked, position, _)| (worked.map_or(1, |worked| 2 * u8::from(worked)), *position));
        let ids = Vec::from_iter(all.iter().skip(skip as usize).take(limit as usize).map(|row| row.2));
        let mut rows = self.own_results().filter(Id.is_in(ids.clone())).all(&self.database).await?;
        rows.sort_by_key(|row| ids.iter().position(|id| *id == row.id));
        rows.iter().map(|row| Ok((row.position, from_json(&row.detail)?))).collect()
    }
}
