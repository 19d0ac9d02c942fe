//! Work that outlasts its request. It writes how it is going into its state, which its page shows.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use trodden_app::assist::{AssistEvent, CaseResult};
use trodden_app::shield::ShieldReport;
use trodden_app::{Frontend, Notice};
use trodden_store::{RunEvent, Verdict};

use crate::workspace::Workspace;

const MOST_LINES: usize = 200;

pub struct Task {
    pub id: String,
    /// Of the menu.
    pub section: &'static str,
    pub title: String,
    /// The page that shows it.
    pub link: String,
    pub cancel: CancellationToken,
    pub status: Mutex<TaskState>,
    pub(crate) workspace: Arc<Workspace>,
}

#[derive(Default)]
pub struct TaskState {
    /// Absent while it runs.
    pub end: Option<End>,
    pub doing: String,
    /// Flows that have ended, and all flows.
    pub progress: Option<(usize, usize)>,
    /// The flows that are running, by their places.
    pub running: BTreeMap<usize, RunningFlow>,
    pub results: Vec<(String, Verdict)>,
    /// Each planned case, and what came of it.
    pub cases: Vec<(String, Option<CaseResult>)>,
    pub log: Vec<String>,
    pub tokens: Option<String>,
    pub shielded: Option<ShieldReport>,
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
pub struct RunningFlow {
    pub name: String,
    pub stage: String,
    pub doing: String,
    pub frame: Option<String>,
}

pub struct Prompt {
    pub words: String,
    /// Steps that it is about.
    pub steps: Vec<String>,
}

pub struct Question {
    /// Without any, words are wanted.
    pub choices: Vec<String>,
    /// With one, a single choice or none is wanted.
    pub prompt: Option<Prompt>,
    pub answer: oneshot::Sender<Vec<String>>,
}

impl Task {
    pub fn is_running(&self) -> bool {
        self.status.lock().end.is_none()
    }

    pub fn change(&self, change: impl FnOnce(&mut TaskState)) {
        change(&mut self.status.lock());
        self.workspace.changed();
    }

    /// Nothing, if it is cancelled meanwhile.
    pub async fn ask(&self, choices: Vec<String>, prompt: Option<Prompt>) -> Vec<String> {
        let (answer, answered) = oneshot::channel();
        self.change(|status| status.question = Some(Question { choices, prompt, answer }));
        self.cancel.run_until_cancelled(answered).await.and_then(Result::ok).unwrap_or_default()
    }

    pub fn hear(&self, event: AssistEvent) {
        self.change(|status| {
            match event {
                AssistEvent::Working { role, doing } => status.doing = format!("{role}: {doing}"),
                AssistEvent::Planned { name } => status.cases.push((name, None)),
                AssistEvent::StepFailed { why, .. } => status.log.push(format!("A step failed: {why}")),
                AssistEvent::SentBack { name, why } => status.log.push(format!("“{name}” was sent back: {why}")),
                AssistEvent::Left { records } => status.log.push(format!("Left in the app: {records}")),
                AssistEvent::Waiting { seconds, why } => status.log.push(format!("Waiting {seconds:.1} s: {why}")),
                AssistEvent::Tokens { used, budget } => status.tokens = Some(format!("{used} of {budget} tokens")),
                AssistEvent::Finished(finished) => {
                    match status.cases.iter_mut().find(|(name, outcome)| *name == finished.name && outcome.is_none()) {
                        Some((_, outcome)) => *outcome = Some(finished),
                        None => status.cases.push((finished.name.clone(), Some(finished))),
                    }
                }
                AssistEvent::Stage { .. } => {}
            }
            status.log.drain(..status.log.len().saturating_sub(MOST_LINES));
        });
    }
}

impl Frontend for Task {
    fn cancel(&self) -> CancellationToken {
        self.cancel.clone()
    }

    fn progress(&self, doing: &str) {
        self.change(|status| doing.clone_into(&mut status.doing));
    }

    fn notice(&self, notice: Notice<'_>) {
        if let Notice::Shared(shared) = notice {
            *self.workspace.unshared.lock() =
                shared.remark().filter(|_| shared.has_failed()).map(crate::advice::for_page);
        }
    }

    fn event(&self, event: RunEvent<'_>) {
        self.change(|status| match event {
            RunEvent::RunStarted { flows, .. } => (status.progress, status.results) = (Some((0, flows)), Vec::new()),
            RunEvent::AttemptStarted { flow, name, stage } => {
                let lane = status.running.entry(flow).or_default();
                (lane.name, lane.stage) = (name.to_string(), stage.to_string());
            }
            RunEvent::StepStarted { flow, step, of, description, frame } => {
                let lane = status.running.entry(flow).or_default();
                (lane.doing, lane.frame) =
                    (format!("{step}/{of} {description}"), frame.map(str::to_owned).or(lane.frame.take()));
            }
            RunEvent::SabotageStarted { flow, number, of, description } => {
                let lane = status.running.entry(flow).or_default();
                (lane.stage, lane.doing) = (format!("sabotage {number} of {of}"), description.to_string());
            }
            RunEvent::FlowFinished { flow, result } => {
                status.running.remove(&flow);
                status.progress.iter_mut().for_each(|(done, _)| *done += 1);
                status.results.push((result.name.to_string(), result.verdict));
            }
            RunEvent::RunFinished { .. } => {}
        });
    }
}
