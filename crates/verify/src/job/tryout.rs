//! Running or verifying a flow that is in no file yet. Nothing of the user's is written, and no flow's history is touched.

use trodden_common::Result;
use trodden_flow::Plan;
use trodden_project::{Project, SelectedFlow, UnsavedFlow};
use trodden_store::RunKind;

use super::Origin;
use crate::job::Job;
use crate::options::JobOptions;

impl Job {
    pub fn try_out(kind: RunKind, project: &Project, options: &JobOptions, candidates: &[UnsavedFlow]) -> Result<Self> {
        let mut job = Self { origin: Origin::Unsaved, ..Self::without_flows(kind, project, options)? };
        (job.attempts.no_heal, job.attempts.retries) = (true, options.attempts.retries);
        let select = |candidate: &UnsavedFlow| {
            let plan = Plan { is_watched: options.app.model_limits.is_some(), ..candidate.plan(project)? };
            SelectedFlow::unlisted(project, plan)
        };
        let flows = candidates.iter().map(select).collect::<Result<Vec<_>>>()?;
        job.schedule.in_one_browser = true;
        job.flows = job.cross(flows, None)?;
        job.provide(project, None).map(|()| job)
    }
}
