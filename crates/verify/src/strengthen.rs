//! Applying what the proof or the drafting proposes, as a version that has to verify like any other.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::{Flow, FlowFile};
use trodden_project::{Project, Selection};
use trodden_store::versions::{self, Reason};
use trodden_store::{Emit, FlowResult, Run, RunKind, RunReport, Totals};
use trodden_visual::ScreenshotOutcome;

use crate::job::Job;
use crate::options::JobOptions;

/// A flow may need `{{unique}}` before it shows which expectations it lacks, and those may bring more to light.
const MOST_ROUNDS: usize = 3;

impl Job {
    /// Verifies, and then verifies the weak flows again as their proofs propose. The report has each flow's last result.
    pub async fn strengthen(
        self,
        selection: &Selection,
        options: &JobOptions,
        emit: Emit<'_>,
        cancel: &CancellationToken,
    ) -> Result<RunReport> {
        let (mut job, mut latest) = (self, IndexMap::new());
        let mut unseen_baselines = Vec::new();
        for round in 0.. {
            let on_disk: Vec<_> = job.flows.iter().map(|flow| behaviour_of(flow.plan.file.path())).collect();
            let (run, results) = job.execute_with_results(emit, cancel).await?;
            let mut paths = Vec::<PathBuf>::new();
            for (mut result, (flow, before)) in results.into_iter().zip(job.flows.iter().zip(on_disk)) {
                let (path, now) = (flow.plan.file.path(), behaviour_of(flow.plan.file.path()));
                // The proposal is for what was verified, and must not take the place of an edit by hand since.
                let is_untouched = now == before || now == Some(flow.flow().behaviour_hash());
                // A round that has mended nothing would be followed by more of the same.
                let missed = |result: &FlowResult| {
                    result.proof.as_ref().map(|proof| proof.missed().map(|it| it.subject.clone()).collect::<Vec<_>>())
                };
                let has_gained = latest.get(&result.id).is_none_or(|earlier| missed(earlier) != missed(&result));
                // The cases of a flow share its file, so the first proposal stands for them all.
                let is_first = paths.iter().all(|it| it != path);
                let may_go_on = is_first && is_untouched && has_gained && round < MOST_ROUNDS && !cancel.is_cancelled();
                if let Some(proposal) = result.proposal.as_ref().filter(|_| may_go_on) {
                    propose(&job.app.project, path, &proposal.flow, Reason::Strengthened).await?;
                    paths.push(path.to_owned());
                } else if round > 0 && is_first && result.pending.take().is_some() {
                    // It was not adopted, and must not stand in for the file at the next verification.
                    versions::discard(&job.app.project, path).await?;
                }
                unseen_baselines.extend(new_baselines(&result));
                let earlier = latest.get(&result.id).map(|it: &FlowResult| it.left_behind.clone()).unwrap_or_default();
                result.left_behind.splice(..0, earlier);
                latest.insert(result.id.clone(), result);
            }
            if paths.is_empty() {
                let mut totals = Totals::default();
                latest.values().for_each(|result| totals.count(result));
                return Ok(RunReport { run: Run { totals, ..run }, flows: latest.into_values().collect() });
            }
            let mut options = options.clone();
            options.app.allow_writes = job.app.allow_writes;
            job = Job::prepare(RunKind::Verify, &job.app.project, &Selection { paths, ..selection.clone() }, &options)
                .await?;
            // Strengthening changes what is typed, and with that what the screenshots show.
            job.attempts.unseen_baselines.clone_from(&unseen_baselines);
        }
        unreachable!("the last round proposes nothing")
    }
}

/// Makes the steps of `new` the pending version of the flow at `path`. All else in its file stays as it is.
pub async fn propose(project: &Project, path: &Path, new: &Flow, reason: Reason) -> Result<()> {
    let file = FlowFile::read(path).map_err(Error::from)?;
    let text = file.edited(&Flow { steps: new.steps.clone(), cleanup: new.cleanup.clone(), ..file.flow.clone() });
    versions::propose(project, path, &file.source.text, text, reason).await.map(drop)
}

fn new_baselines(result: &FlowResult) -> impl Iterator<Item = String> {
    let comparisons = result.attempts.iter().flat_map(|attempt| &attempt.steps).flat_map(|step| &step.comparison);
    comparisons.filter(|it| it.outcome == ScreenshotOutcome::New).map(|it| it.baseline.clone())
}

fn behaviour_of(path: &Path) -> Option<String> {
    FlowFile::read(path).ok().map(|file| file.flow.behaviour_hash())
}
