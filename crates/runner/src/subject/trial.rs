//! One run with one fault.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use trodden_browser::{Error, Result};
use trodden_common::boxed;
use trodden_common::waits::scaled;
use trodden_flow::{Action, Fill, FillForm, Press, Upload};
use trodden_proof::{Effect, Fault, Kind, Observed, Saboteur, Trace, Write};
use trodden_traffic::{Channel, Entry, EntryKind};

use super::tracer::Tracer;
use crate::execution::steps::{self, expectations};
use crate::execution::{or_nothing, side_tab};
use crate::subject::observer;
use crate::{Execution, Hooks, Next, RequestGate, StepFailure};

const SHORTEST_WAIT: Duration = Duration::from_secs(1);

struct FaultRun<'a> {
    tracer: Tracer,
    gate: Arc<RequestGate>,
    observed: &'a Observed,
    fault: Fault,
    frame: &'a [String],
    /// Holds a file that is uploaded under another name.
    folder: Option<TempDir>,
    /// The fault has been noticed, and the run has nothing more to show.
    is_decided: bool,
}

/// Needs a gate that keeps a trace. `frame` is the observation's. The stop is where the run ended, if not at its end.
#[boxed(?Send)]
pub async fn try_fault(
    execution: &mut Execution<'_>,
    observed: &Arc<Observed>,
    fault: Fault,
    frame: &[String],
) -> (Trace, Option<StepFailure>) {
    let gate = execution.gate.clone().expect("a trial has a gate");
    gate.state().arm(Saboteur::new(Arc::clone(observed), fault));
    let mut trial = FaultRun { tracer: Tracer::new(), gate, observed, fault, frame, folder: None, is_decided: false };
    let stop = execution.play(0..execution.plan.cleanup_from, &mut trial).await;
    if stop.is_none() && trial.write().is_some() && !trial.has_struck() {
        execution.outlast_timers(|| trial.has_struck()).await;
    }
    if stop.is_none() {
        _ = execution.settle_after(execution.plan.cleanup_from - 1).await;
    }
    (trial.tracer.finish(execution, stop.as_ref().filter(|_| !trial.is_decided)), stop)
}

impl Hooks for FaultRun<'_> {
    async fn before(&mut self, execution: &mut Execution<'_>, index: usize) -> Result<Next> {
        self.tracer.begin(execution.plan, index);
        self.lose_storage(execution, index).await?;
        if self.fault == Fault::Skip(index) {
            self.gate.state().begin_trial();
            return Ok(self.pass_over(execution));
        } else if !self.has_struck() {
            return Ok(Next::Take);
        }
        let usual = &self.observed.trace.steps[index];
        execution.mail_patience = Some(self.patience(execution, index) + SHORTEST_WAIT);
        match (&usual.check, self.fault, self.write()) {
            // What a command would change cannot be held back.
            _ if usual.kind == Kind::Runs => Err(Error::Refused(String::new())),
            // It would fail only because the reply is a copy. A wait for a request would be for one that is held back.
            (Some(check), Fault::Lose(_) | Fault::Vary { .. }, Some(write))
                if usual.kind == Kind::Other
                    && (check.is_passing || !(check.is_of_page || self.observed.reads_back(write, index))) =>
            {
                self.wait_as_usual(execution, index).await;
                Ok(self.pass_over(execution))
            }
            _ => Ok(Next::Take),
        }
    }

    async fn take(&mut self, execution: &mut Execution<'_>, index: usize, action: &Action) -> Result<()> {
        if let Some(entry) = self.varied().filter(|entry| entry.step == index).cloned() {
            self.gate.state().begin_trial();
            for action in self.vary(execution, &entry, action)? {
                execution.act(index, &action, &execution.deadline(index)).await?;
            }
            return Ok(());
        } else if self.has_struck() {
            return self.take_briefly(execution, index, action).await;
        }
        execution.act(index, action, &execution.deadline(index)).await?;
        let is_of_page = self.observed.trace.steps[index].check.as_ref().is_some_and(|it| it.is_of_page && !it.is_wait);
        if let (Fault::Empty, Action::Expect(expect), true) = (self.fault, action, is_of_page) {
            let page = execution.page();
            or_nothing(page.remove_content(self.frame, &execution.usual_deadline()).await)?;
            self.tracer.last().failure = (!side_tab::holds(execution, expect).await).then(String::new);
            or_nothing(page.restore_content(&execution.usual_deadline()).await)?;
        }
        Ok(())
    }

    async fn after(&mut self, execution: &mut Execution<'_>, index: usize, outcome: Result<()>) -> Result<()> {
        self.tracer.end(execution, &outcome);
        if !self.has_struck() || outcome.as_ref().is_err_and(Error::is_browser_fault) {
            return outcome;
        }
        let (written, usual) = (&execution.plan.steps[index].step.action, &self.observed.trace.steps[index]);
        execution.distrusted.extend(written.stores().into_iter().map(str::to_owned));
        let Err(error) = outcome else { return Ok(()) };
        let counts = usual.expects()
            && self.write().is_none_or(|it| it.effect == Effect::Refused || self.observed.reads_back(it, index));
        // An edit that is lost goes on, to show which expectations are about which field.
        let has_more_to_show = matches!((self.fault, self.write()), (Fault::Lose(_) | Fault::Vary { .. }, Some(it)) if it.effect == Effect::Edits);
        self.is_decided = counts && !has_more_to_show;
        if self.is_decided || usual.check.is_none() || usual.kind != Kind::Other && usual.kind != Kind::Calls {
            Err(error)
        } else {
            Ok(())
        }
    }
}

impl FaultRun<'_> {
    fn write(&self) -> Option<&Write> {
        self.fault.write().map(|at| &self.observed.writes[at])
    }

    fn varied(&self) -> Option<&Entry> {
        let Fault::Vary { write, entry } = self.fault else { return None };
        Some(&self.observed.writes[write].entries[entry])
    }

    fn has_struck(&self) -> bool {
        self.gate.state().has_struck()
    }

    fn pass_over(&mut self, execution: &Execution<'_>) -> Next {
        self.tracer.end(execution, &Ok(()));
        Next::Skip
    }

    /// The page has to decide on storage by itself, since it cannot wait.
    async fn lose_storage(&self, execution: &Execution<'_>, index: usize) -> Result<()> {
        let Some(write) =
            self.write().filter(|it| it.channel == Channel::Storage && matches!(self.fault, Fault::Lose(_)))
        else {
            return Ok(());
        };
        let key = trodden_traffic::route::template(
            &self.observed.trace.messages[write.message].sent.message.url,
            self.observed.trace.unique(),
        );
        match index {
            _ if index == write.steps.start => {
                execution.page().lose_storage(Some(&key), &execution.usual_deadline()).await
            }
            _ if index == write.steps.end => execution.page().lose_storage(None, &execution.usual_deadline()).await,
            _ => Ok(()),
        }
    }

    /// Several times as long as in the good run.
    fn patience(&self, execution: &Execution<'_>, index: usize) -> Duration {
        (self.observed.trace.steps[index].duration * 3)
            .max(scaled(SHORTEST_WAIT))
            .min(execution.deadline(index).timeout())
    }

    /// A check that is passed over still gives the page the time that it would have.
    async fn wait_as_usual(&self, execution: &Execution<'_>, index: usize) {
        if let Some(expect) = observer::expectation_at(execution, index) {
            let usual = self.observed.trace.steps[index].duration;
            _ = expectations::check(
                execution,
                &expect,
                &execution.within((usual * 2).min(self.patience(execution, index))),
            )
            .await;
        }
        _ = execution.page().settle(&execution.usual_deadline()).await;
    }

    /// Many steps after a sabotage are meant to fail, and would each wait out their whole time. One is given up once it
    /// has had its patience, and the page has all its answers.
    async fn take_briefly(&self, execution: &mut Execution<'_>, index: usize, action: &Action) -> Result<()> {
        let (whole, steps) = (execution.deadline(index), &self.tracer.steps);
        let mut same_checks = steps[..index].iter().rev().take_while(|step| step.check.is_some());
        let patience = if same_checks.any(|step| step.failure.is_some()) && steps[index].check.is_some() {
            scaled(SHORTEST_WAIT) / 4
        } else {
            self.patience(execution, index)
        };
        if !matches!(action, Action::Expect(_) | Action::WaitFor(trodden_flow::Wait::Until(_))) {
            // An action is not done twice, so only the wait for its element is cut short.
            if let Some(target) = action.targets().first() {
                let found = execution.page().around(target, &[], &execution.within(patience * 2)).await;
                if found.is_err() && !execution.page().is_awaiting_answer() {
                    return found.map(drop);
                }
            }
            return execution.act(index, action, &execution.deadline(index)).await;
        }
        let outcome = execution.act(index, action, &execution.within(patience)).await;
        if !matches!(outcome, Err(Error::Blocked(_))) || whole.is_over() {
            return outcome;
        }
        let (page, at_once) = (execution.page(), execution.within(Duration::ZERO));
        let is_busy = page.settle(&at_once).await? || page.is_awaiting_answer();
        execution.act(index, action, if is_busy { &whole } else { &at_once }).await
    }

    /// What is done in the place of `action`, which makes the entry.
    fn vary(&mut self, execution: &Execution<'_>, entry: &Entry, action: &Action) -> Result<Vec<Action>> {
        let mut actions = action.field_by_field();
        let other = |value: &str| {
            Some(another_like(value, &execution.scope.unique))
                .filter(|_| entry.before.is_empty() && entry.kind == EntryKind::Text)
        };
        let replacement = match actions.remove(entry.part) {
            Action::Fill(fill) => other(&fill.value).map(|value| Action::Fill(Fill { value, ..fill })),
            Action::Type(typing) => {
                other(&typing.value).map(|value| Action::Type(trodden_flow::Type { value, ..typing }))
            }
            Action::FillForm(form) => form.fields().pop().and_then(|fill| {
                other(&fill.value).map(|value| Action::FillForm(FillForm::ByTarget(vec![Fill { value, ..fill }])))
            }),
            Action::Upload(upload) => Some(Action::Upload(self.renamed(execution, entry.step, upload)?)),
            // The list that the click would have closed must not stay in the way.
            Action::Click(click) if click.target.role.as_deref() == Some("option") => {
                Some(Action::Press(Press { key: "Escape".into(), ..Press::default() }))
            }
            _ => None,
        };
        actions.splice(entry.part..entry.part, replacement);
        Ok(actions)
    }

    /// The same bytes, so that the app stores no broken file.
    fn renamed(&mut self, execution: &Execution<'_>, index: usize, upload: Upload) -> Result<Upload> {
        if let Some(name) = &upload.send_as {
            let name = std::path::Path::new(&trodden_common::unique())
                .with_extension(name.rsplit_once('.').unwrap_or_default().1);
            return Ok(Upload { send_as: Some(name.display().to_string()), ..upload });
        }
        let failed = |error: std::io::Error| Error::Service(format!("a file cannot be copied: {error}"));
        let folder = self.folder.insert(TempDir::new().map_err(failed)?).path();
        let copy = |(number, written): (usize, &String)| {
            let path = steps::find_file(execution, index, written)?;
            let copy = folder
                .join(format!("{}{number}", trodden_common::unique()))
                .with_extension(path.extension().unwrap_or_default());
            std::fs::copy(&path, &copy).map(|_| copy.display().to_string()).map_err(failed)
        };
        let files: Vec<_> = upload.files.iter().enumerate().map(copy).collect::<Result<_>>()?;
        Ok(Upload { files: trodden_flow::List(files), ..upload })
    }
}

/// Another value of the same shape: its length, its kinds of character and its punctuation stay.
fn another_like(value: &str, unique: &str) -> String {
    let next = |c: char| match c {
        // Not the next digit, since no month has a day after its last.
        '0' => '1',
        '1'..='9' => (c as u8 - 1) as char,
        'a' => 'e',
        'A' => 'E',
        _ if c.is_uppercase() => 'A',
        _ => 'a',
    };
    let mut letters =
        value.char_indices().filter(|(_, c)| c.is_alphabetic()).skip(if value.contains("://") { 6 } else { 0 });
    match letters.next().or_else(|| value.char_indices().rfind(|(_, c)| c.is_ascii_digit())) {
        _ if value.contains(unique) => value.replace(unique, &trodden_common::unique()),
        Some((at, old)) => format!("{}{}{}", &value[..at], next(old), &value[at + old.len_utf8()..]),
        None => format!("{value}1"),
    }
}

#[cfg(test)]
mod tests {
    use super::another_like;

    #[test]
    fn another_value_keeps_the_shape() {
        let others = ["(555) 010-0123", "2031-03-31", "ann@example.test", "Oslo", "https://shop.test"]
            .map(|it| another_like(it, "k3y"));
        assert_eq!(others, ["(555) 010-0122", "2031-03-30", "enn@example.test", "Aslo", "https://saop.test"]);
        assert!(!another_like("Town k3y", "k3y").contains("k3y"));
    }
}
