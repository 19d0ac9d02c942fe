//! Drafting the expectations of a flow that has few. The proof observes; this turns its proposal into a draft.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::{FlowFile, fs};
use trodden_project::{AppOptions, Project, Selection};
use trodden_store::{Emit, RunKind, Totals, Verdict};

use super::placeholder_goal;
use crate::draft::{DraftOptions, Drafted, stamp};
use crate::job::Job;

/// A flow that is ready to be run twice.
pub struct Drafting {
    job: Job,
    file: FlowFile,
}

impl Drafting {
    pub async fn prepare(
        project: &Project,
        path: &Path,
        options: &DraftOptions,
        settings: &AppOptions,
    ) -> Result<Self> {
        let file = FlowFile::read(path).map_err(Error::from)?;
        let mut settings = AppOptions { headed: options.headed, ..settings.clone() };
        let found = trodden_runner::command::find_credentials(project, &settings, &options.credentials)?;
        settings.secrets.extend(found);
        let selection = Selection::of_file(path);
        Ok(Self { job: Job::prepare(RunKind::Draft, project, &selection, &settings.into()).await?, file })
    }

    /// The draft, for a file at `out`, and its text with the flow's comments. The run's totals if the flow did not pass.
    pub async fn run(
        self,
        options: &DraftOptions,
        out: Option<&Path>,
        emit: Emit<'_>,
        cancel: &CancellationToken,
    ) -> Result<Result<(Drafted, String), Totals>> {
        let (run, results) = self.job.execute_with_results(emit, cancel).await?;
        let Some(result) = results.into_iter().find(|result| result.verdict == Verdict::Passed) else {
            return Ok(Err(run.totals));
        };
        let notes = Vec::from_iter(
            result
                .proposal
                .is_none()
                .then(|| "the runs bear out nothing that the flow does not expect already".to_owned()),
        );
        let mut flow = result.proposal.map_or_else(|| self.file.flow.clone(), |proposal| proposal.flow);
        if let Some(out) = out.filter(|out| !fs::relative(out, self.file.path()).is_empty()) {
            flow.move_beside(self.file.folder(), out);
        }
        let is_stamp =
            |goal: &String| flow.drafted_from.as_ref().is_some_and(|run| goal.starts_with(&placeholder_goal(run)));
        let earlier_goal = flow.goal.clone().filter(|goal| !is_stamp(goal));
        let mut flow = stamp(flow, options, run.id);
        flow.goal.iter_mut().zip(earlier_goal).for_each(|(goal, earlier)| *goal += &format!(" It was: {earlier}"));
        let text = self.file.edited(&flow);
        Ok(Ok((Drafted { flow, notes }, text)))
    }
}
