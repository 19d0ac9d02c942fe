//! The news of flows that are being written: a line that says what is being done, and lines that stay for what came of it.

use parking_lot::Mutex;
use trodden_app::assist::{AssistEvent, CaseOutcome, CaseResult};
use trodden_app::autopilot::{AutopilotStage, StageState};

use crate::terminal::activity::Activity;
use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN, one_line};
use crate::terminal::{eprintln, println};

pub struct AssistPrinter {
    as_json: bool,
    /// Absent while something else is printed, or a question is asked.
    activity: Mutex<Option<Activity>>,
    tokens: Mutex<Option<String>>,
    began: std::time::Instant,
}

impl AssistPrinter {
    pub fn new(as_json: bool) -> Self {
        Self { as_json, activity: Mutex::default(), tokens: Mutex::default(), began: std::time::Instant::now() }
    }

    pub fn rest(&self) {
        self.activity.lock().take();
    }

    /// Absent if no model was asked.
    pub fn tokens(&self) -> Option<String> {
        self.tokens.lock().clone()
    }

    pub fn show(&self, event: AssistEvent) {
        if self.as_json {
            return println!("{}", serde_json::to_string(&event).expect("news is plain data"));
        }
        let line = match event {
            AssistEvent::Tokens { used, budget } => {
                return drop(self.tokens.lock().replace(format!("{used} of {budget} tokens")));
            }
            AssistEvent::Working { role, doing } => return self.work(&format!("{role}: {doing}")),
            AssistEvent::Stage { number, stage, state: StageState::Running, .. } => {
                format!("\n{BOLD}{number}/{} {}{BOLD:#}", AutopilotStage::ALL.len(), stage.title())
            }
            AssistEvent::Stage { stage, state, note, .. } => {
                let style = if state == StageState::Done { GOOD } else { WARN };
                format!("  {style}{state}{style:#} {DIM}({stage}){DIM:#} {}", note.replace('\n', "\n    "))
            }
            AssistEvent::Planned { name } => format!("  planned: {name}"),
            AssistEvent::StepFailed { role, why } => {
                format!("  {WARN}a step of the {role}'s failed{WARN:#}: {}", one_line(&why))
            }
            AssistEvent::SentBack { why, .. } => format!("  {WARN}sent back{WARN:#}: {}", one_line(&why)),
            AssistEvent::Left { records } => {
                format!("  {WARN}left{WARN:#}: {}; `trodden tidy` tries again", one_line(&records))
            }
            AssistEvent::Waiting { seconds, why } => {
                format!("  {WARN}waiting {seconds:.1}s{WARN:#}: {}", one_line(&why))
            }
            AssistEvent::Finished(finished) => {
                self.rest();
                return println!("{}", describe(&finished));
            }
        };
        let was_working = self.activity.lock().take().is_some_and(|it| it.is_drawn());
        eprintln!("{line}");
        if was_working {
            self.work("");
        }
    }

    fn work(&self, doing: &str) {
        let tokens = self.tokens().map(|tokens| format!("[{tokens}] ")).unwrap_or_default();
        self.activity.lock().get_or_insert_with(|| Activity::since(self.began)).tell(&format!("{tokens}{doing}"));
    }
}

fn describe(CaseResult { name, outcome, detail, strength, draft, .. }: &CaseResult) -> String {
    let (style, mark) = match outcome {
        CaseOutcome::Verified | CaseOutcome::Passes | CaseOutcome::Exists => (GOOD, '✓'),
        CaseOutcome::NotWritten | CaseOutcome::OurProblem => (WARN, '!'),
        _ => (BAD, '✗'),
    };
    let strength = strength.map(|strength| format!(", {strength}")).unwrap_or_default();
    let lines = (!detail.is_empty())
        .then(|| one_line(detail))
        .into_iter()
        .chain(draft.as_ref().map(|path| format!("draft: {path}")));
    format!(
        "  {style}{mark}{style:#} {}  {style}{outcome}{strength}{style:#}{}",
        one_line(name),
        String::from_iter(lines.map(|it| format!("\n      {it}")))
    )
}
