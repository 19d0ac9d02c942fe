//! Drafting the expectations of a flow that has few. The engine observes; this turns its proposal into a draft.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use trodden_engine::{Error, Job, Options, Project, Result, RunEvent, RunKind, Selection, Totals, Verdict};
use trodden_flow::{Flow, FlowFile, fs};

use super::{DraftOptions, Drafted, stamp};

/// A flow that is ready to be run twice.
pub struct Drafting {
    pub job: Job,
    file: FlowFile,
}

impl Drafting {
    pub async fn prepare(project: &Project, path: &Path, options: &DraftOptions, settings: &Options) -> Result<Self> {
        let file = FlowFile::read(path).map_err(Error::from)?;
        let mut settings = Options { headed: options.headed, ..settings.clone() };
        let found = trodden_engine::automation::find_credentials(project, &settings, &options.credentials)?;
        settings.secrets.extend(found);
        let selection = Selection { paths: vec![path.to_owned()], ..Selection::default() };
        Ok(Self { job: Job::prepare(RunKind::Draft, project, &selection, &settings).await?, file })
    }

    /// The draft, for a file at `out`, and its text with the flow's comments. The run's totals if the flow did not pass.
    pub async fn run(
        self,
        options: &DraftOptions,
        out: Option<&Path>,
        emit: &(dyn Fn(RunEvent<'_>) + Sync),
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
            move_beside(&mut flow, self.file.folder(), out);
        }
        let earlier_goal = flow.goal.clone().filter(|goal| !goal.starts_with("DRAFTED"));
        let mut flow = stamp(flow, options, run.id);
        flow.goal.iter_mut().zip(earlier_goal).for_each(|(goal, earlier)| *goal += &format!(" It was: {earlier}"));
        let text = self.file.edited(&flow);
        Ok(Ok((Drafted { flow, notes }, text)))
    }
}

/// A copy is a flow of its own, and the files that it names stay where they are.
pub(crate) fn move_beside(flow: &mut Flow, from: &Path, out: &Path) {
    flow.id = None;
    for path in flow.steps.iter_mut().chain(&mut flow.cleanup).flat_map(|step| step.action.paths_mut()) {
        *path = fs::relative(&from.join(&*path), &out.with_file_name(""));
    }
}
