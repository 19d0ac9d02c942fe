//! Work that outlasts its request. It writes how it is going on a board, which its page shows.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use trodden_author::assist::{Finished, News, Stop};
use trodden_author::shield::Written;
use trodden_engine::{Event, Verdict};

use crate::context::{Context, off_thread};
use crate::reply::Answer;
use crate::space::Space;

const MOST_KEPT: usize = 30;
const MOST_LINES: usize = 200;

pub struct Task {
    pub id: String,
    pub title: String,
    /// The page that shows it.
    pub link: String,
    pub cancel: CancellationToken,
    pub board: Mutex<Board>,
    space: Arc<Space>,
}

#[derive(Default)]
pub struct Board {
    /// Absent while it runs.
    pub end: Option<End>,
    pub doing: String,
    /// Flows that have ended, and all flows.
    pub progress: Option<(usize, usize)>,
    /// The flows that are running, by their places.
    pub lanes: BTreeMap<usize, Lane>,
    pub results: Vec<(String, Verdict)>,
    /// Each planned case, and what came of it.
    pub cases: Vec<(String, Option<Finished>)>,
    pub log: Vec<String>,
    pub tokens: Option<String>,
    pub shielded: Option<Written>,
    /// True for the person's words.
    pub chat: Vec<(bool, String)>,
    pub question: Option<Question>,
}

pub enum End {
    /// With the page to go on to, if this one has nothing more to show.
    Done(Option<String>),
    Cancelled,
    Failed(String),
}

#[derive(Default)]
pub struct Lane {
    pub name: String,
    pub stage: String,
    pub doing: String,
    pub frame: Option<String>,
}

pub struct Question {
    /// Without any, words are wanted.
    pub choices: Vec<String>,
    pub answer: oneshot::Sender<Vec<String>>,
}

/// Sends the browser to the task's page: `link`, or else one of its own.
pub fn start(
    context: &Context,
    title: impl ToString,
    link: Option<&str>,
    work: impl AsyncFnOnce(Context, &Task) -> Result<Option<String>, Stop> + Send + 'static,
) -> Answer {
    let (id, space) = (trodden_engine::unique(), Arc::clone(&context.space));
    let link = link.map_or_else(|| format!("task?id={id}"), str::to_owned);
    let (title, cancel) = (title.to_string(), context.studio.stop.child_token());
    let task = Arc::new(Task { id, title, link: link.clone(), cancel, board: Mutex::default(), space });
    let mut tasks = context.space.tasks.lock();
    if tasks.len() >= MOST_KEPT {
        tasks.iter().position(|task| !task.is_running()).map(|at| tasks.remove(at));
    }
    tasks.push(Arc::clone(&task));
    let context = context.clone();
    tokio::spawn(off_thread(async move || {
        let end = match work(context.clone(), &task).await {
            Err(Stop::Cancelled) => End::Cancelled,
            Err(stop) => End::Failed(
                context.words(&stop).replace("add `--allow-writes`", "tick “Allow changes on another machine”"),
            ),
            Ok(None) if task.cancel.is_cancelled() => End::Cancelled,
            Ok(next) => End::Done(next),
        };
        task.change(|board| (board.end, board.question, board.lanes) = (Some(end), None, BTreeMap::new()));
    }));
    Answer::go(link)
}

impl Task {
    pub fn is_running(&self) -> bool {
        self.board.lock().end.is_none()
    }

    pub fn change(&self, change: impl FnOnce(&mut Board)) {
        change(&mut self.board.lock());
        self.space.changed();
    }

    /// Nothing, if it is cancelled meanwhile.
    pub async fn ask(&self, choices: Vec<String>) -> Vec<String> {
        let (answer, answered) = oneshot::channel();
        self.change(|board| board.question = Some(Question { choices, answer }));
        self.cancel.run_until_cancelled(answered).await.and_then(Result::ok).unwrap_or_default()
    }

    pub fn follow(&self, event: Event<'_>) {
        self.change(|board| match event {
            Event::RunStarted { flows, .. } => (board.progress, board.results) = (Some((0, flows)), Vec::new()),
            Event::AttemptStarted { flow, name, stage } => {
                let lane = board.lanes.entry(flow).or_default();
                (lane.name, lane.stage) = (name.to_string(), stage.to_string());
            }
            Event::StepStarted { flow, step, of, description, frame } => {
                let lane = board.lanes.entry(flow).or_default();
                (lane.doing, lane.frame) =
                    (format!("{step}/{of} {description}"), frame.map(str::to_owned).or(lane.frame.take()));
            }
            Event::SabotageStarted { flow, number, of, description } => {
                let lane = board.lanes.entry(flow).or_default();
                (lane.stage, lane.doing) = (format!("sabotage {number} of {of}"), description.to_string());
            }
            Event::FlowFinished { flow, result } => {
                board.lanes.remove(&flow);
                board.progress.iter_mut().for_each(|(done, _)| *done += 1);
                board.results.push((result.name.to_string(), result.verdict));
            }
            Event::RunFinished { .. } => {}
        });
    }

    pub fn hear(&self, news: News) {
        self.change(|board| {
            match news {
                News::Working { role, doing } => board.doing = format!("{role}: {doing}"),
                News::Planned { name } => board.cases.push((name, None)),
                News::StepFailed { why, .. } => board.log.push(format!("A step failed: {why}")),
                News::SentBack { name, why } => board.log.push(format!("“{name}” was sent back: {why}")),
                News::Left { records } => board.log.push(format!("Left in the app: {records}")),
                News::Waiting { seconds, why } => board.log.push(format!("Waiting {seconds:.1} s: {why}")),
                News::Tokens { used, budget } => board.tokens = Some(format!("{used} of {budget} tokens")),
                News::Finished(finished) => {
                    match board.cases.iter_mut().find(|(name, outcome)| *name == finished.name && outcome.is_none()) {
                        Some((_, outcome)) => *outcome = Some(finished),
                        None => board.cases.push((finished.name.clone(), Some(finished))),
                    }
                }
                News::Stage { .. } => {}
            }
            board.log.drain(..board.log.len().saturating_sub(MOST_LINES));
        });
    }
}
