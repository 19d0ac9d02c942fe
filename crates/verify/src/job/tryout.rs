//! Running or verifying a flow that is in no file yet. Nothing of the user's is written, and no flow's history is touched.

use std::sync::Arc;

use trodden_browser::Device;
use trodden_flow::{FlowFile, Plan};

use crate::{Error, FlowStatus, Job, Options, Project, Result, RunKind, SelectedFlow};

/// A text for a flow's file.
#[derive(Clone, Debug)]
pub struct UnsavedFlow {
    pub file: Arc<FlowFile>,
    /// For a part, which cannot run by itself: a flow that uses it.
    pub through: Option<Arc<FlowFile>>,
}

impl UnsavedFlow {
    /// As it would be with the text in its file.
    pub fn plan(&self, project: &Project) -> Result<Plan> {
        let run = Arc::clone(self.through.as_ref().unwrap_or(&self.file));
        Ok(project.planner().with_file(Arc::clone(&self.file)).plan(run)?)
    }
}

impl Job {
    pub fn try_out(kind: RunKind, project: &Project, options: &Options, candidates: &[UnsavedFlow]) -> Result<Self> {
        let mut job = Self { is_tryout: true, heals: false, ..Self::without_flows(kind, project, options)? };
        let select = |candidate: &UnsavedFlow| {
            let plan = Plan { is_watched: options.model_limits.is_some(), ..candidate.plan(project)? };
            let (flow, path) = (&plan.file.flow, project.name_of(plan.file.path()));
            Ok(SelectedFlow {
                verified_millis: None,
                id: flow.id.clone().unwrap_or_else(|| path.clone()),
                device: flow.device.as_deref().map(Device::named).transpose().map_err(Error::Request)?,
                plan,
                path,
                is_named: true,
                status: FlowStatus::Unverified,
                strength: None,
                remark: None,
                default_person: None,
                pending: None,
            })
        };
        let flows = candidates.iter().map(select).collect::<Result<Vec<_>>>()?;
        job.provide_for(&Vec::from_iter(flows.iter().map(|flow| &flow.plan)))?;
        Ok(Self { workers: job.workers.min(flows.len()).max(1), flows, ..job })
    }
}
