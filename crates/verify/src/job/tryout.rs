//! Running or verifying a flow that is in no file yet. Nothing of the user's is written, and no flow's history is touched.

use trodden_common::{Error, Result};
use trodden_flow::{Device, Plan};
use trodden_project::lock::FlowStatus;
use trodden_project::{Project, SelectedFlow, UnsavedFlow};
use trodden_store::RunKind;

use super::Origin;
use crate::job::Job;
use crate::options::JobOptions;

impl Job {
    pub fn try_out(kind: RunKind, project: &Project, options: &JobOptions, candidates: &[UnsavedFlow]) -> Result<Self> {
        let mut job = Self { origin: Origin::Unsaved, ..Self::without_flows(kind, project, options)? };
        job.attempts.no_heal = true;
        let select = |candidate: &UnsavedFlow| {
            let plan = Plan { is_watched: options.app.model_limits.is_some(), ..candidate.plan(project)? };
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
            })
        };
        let flows = candidates.iter().map(select).collect::<Result<Vec<_>>>()?;
        job.app.provide_for(&Vec::from_iter(flows.iter().map(|flow| &flow.plan)))?;
        Ok(Self { flows, ..job })
    }
}
