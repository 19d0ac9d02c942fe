//! Keeping traces: an attempt's own, and for each flow the last two that passed, which a failure is compared with.

use std::path::PathBuf;

use trodden_common::{Masker, Result};
use trodden_flow::fs;
use trodden_store::{Trial, Verdict};
use trodden_trace::{MaskedTrace, Trace};

use crate::execution::Execution;
use crate::flow_run::FlowRun;
use crate::flow_run::log::save_file;

/// A trace with all that is needed to mask it. That takes long, and is done only for what is kept.
pub struct RawTrace {
    pub(super) trace: Trace,
    pub(super) masker: Masker,
    pub(super) passwords: Vec<String>,
}

impl RawTrace {
    /// The other flows of a run go on meanwhile.
    pub(super) async fn masked(self) -> (MaskedTrace, Vec<u8>) {
        let masking = tokio::task::spawn_blocking(move || {
            let masked = self.trace.masked(&self.masker, &self.passwords);
            let bytes = masked.to_bytes();
            (masked, bytes)
        });
        masking.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    pub(super) fn for_comparison(&self) -> Self {
        Self { trace: self.trace.for_comparison(), masker: self.masker.clone(), passwords: self.passwords.clone() }
    }
}

/// What an attempt's trace is still needed for.
pub(super) enum EndedTrace {
    Passed(RawTrace),
    Failed(MaskedTrace),
}

impl FlowRun<'_> {
    /// For the attempt that has just been added to the result.
    pub(super) async fn compare_or_keep(&mut self, trace: EndedTrace) {
        let [last, earlier] = self.passing_traces();
        let passed = match (trace, self.result.attempts.last().map(|it| it.verdict())) {
            (EndedTrace::Failed(trace), _) => {
                self.failed_traces.push((self.result.attempts.len() - 1, trace));
                MaskedTrace::read(&last)
            }
            (EndedTrace::Passed(trace), Some(Verdict::Passed)) => {
                let (trace, bytes) = trace.masked().await;
                // A run does not fail for the lack of one. Half of one is never read, since it cannot be unpacked.
                _ = std::fs::rename(&last, &earlier);
                _ = std::fs::create_dir_all(last.with_file_name("")).and_then(|()| std::fs::write(&last, bytes));
                Some(trace)
            }
            (EndedTrace::Passed(_), _) => None,
        };
        // So a flow that is flaky ends up compared with its own try that passed.
        let Some(passed) = passed.filter(|_| !self.failed_traces.is_empty()) else { return };
        let earlier = MaskedTrace::read(&earlier);
        for (at, trace) in &self.failed_traces {
            let attempt = &mut self.result.attempts[*at];
            let wanted = attempt.failure.as_ref().map_or("", |failure| &failure.awaited);
            attempt.differences = trace.differences(&passed, earlier.as_ref(), wanted);
        }
    }

    /// For a run with a sabotage. One that has come to its end keeps the page there.
    pub async fn end_trial_trace(&self, execution: &mut Execution<'_>, is_whole: bool) -> Option<RawTrace> {
        if let Some(recorder) = execution.trace_recorder.as_ref().filter(|_| is_whole) {
            let after = execution.page().add_snapshot(None).await.map(|(position, _)| position);
            recorder.with_step(|step| step.after = after);
        }
        let trace = execution.end_trace().await?;
        execution.learn_credentials().await;
        let (mut masker, passwords) =
            (execution.masker_for_trace(&execution.masker).await, self.passwords.lock().clone());
        super::log::add_long_passwords(&mut masker, &passwords);
        Some(RawTrace { trace, masker, passwords })
    }

    /// `number` tells it from the flow's other trials.
    pub async fn explain_miss(&self, trial: &mut Trial, number: usize, trace: RawTrace) -> Result<()> {
        let ((trace, bytes), project) = (trace.masked().await, &self.context.app.project);
        let folder = format!("{}-{}-sabotage-{number}", self.position + 1, fs::slug(&self.result.name));
        trial.trace =
            Some(save_file(project, &project.run_folder(self.context.run_id).join(folder).join(TRACE_FILE), &bytes)?);
        let [last, earlier] = self.passing_traces().map(|path| MaskedTrace::read(&path));
        trial.differences = last.map(|last| trace.differences(&last, earlier.as_ref(), "")).unwrap_or_default();
        // It has not waited at a failing step, so its last page may simply not have been drawn yet.
        trial.differences.retain(|difference| !difference.is_slight);
        Ok(())
    }

    /// The last, and the one before. The app's address is no part of their name, since each push may get a new one.
    fn passing_traces(&self) -> [PathBuf; 2] {
        let app = self.context.app;
        let device = app.device_for(Some(self.flow)).map(|device| device.name);
        let name = &trodden_flow::digest(format!("{:?}", (self.flow.case_id(), &app.environment.name, device)))[..24];
        let folder = app.project.state_folder().join("passed");
        ["last", "earlier"].map(|which| folder.join(format!("{name}-{which}.json.gz")))
    }
}

pub(super) const TRACE_FILE: &str = "trace.json.gz";
