//! Verifying a flow's pending version in the place of its file.

use std::collections::HashMap;
use std::sync::Arc;

use trodden_common::Result;
use trodden_flow::{Device, Diagnostic, FlowFile, Location, Source};
use trodden_project::lock::LockSummary;
use trodden_project::{Project, SelectedFlow, StrengthNote};
use trodden_proof::Strength;
use trodden_store::versions::{Reason, waiting};

/// A version that is being verified in place of its flow's file.
pub(crate) struct PendingVersion {
    pub number: u32,
    pub reason: Reason,
    /// The version is adopted only if the file still holds this.
    pub text_of_file: String,
    pub strength_of_file: Option<Strength>,
}

/// Puts each flow's pending version in the place of its file. Gives those versions by their flows' ids.
pub(crate) async fn substitute_pending(
    project: &Project,
    flows: &mut [SelectedFlow],
    allow_loss: bool,
) -> Result<HashMap<String, PendingVersion>> {
    let mut substituted = HashMap::new();
    let mut waiting = waiting(project, flows).await?;
    let (mut planner, mut problems) = (project.planner(), Vec::new());
    for flow in flows {
        let Some(version) = waiting.remove(&flow.id) else { continue };
        let file = Arc::clone(&flow.plan.file);
        let problem = |message| Diagnostic::error(message, Location::of_file(file.path()));
        let discard = format!("drop it with `trodden discard {}`", file.path().display());
        if let Some(losses) = version.describe_losses().filter(|_| !allow_loss) {
            let help = format!("accept that with `--allow-loss`, or {discard}");
            problems.push(problem(format!("pending {version} {losses}")).with_help(help));
            continue;
        }
        let planned = FlowFile::parse(Source::new(file.path(), &*version.text))
            .and_then(|proposed| planner.plan_for(Arc::new(proposed), flow.default_person.as_deref()))
            .and_then(|plan| {
                let device = plan.file.flow.device.as_deref().map(Device::named).transpose();
                Ok((device.map_err(|message| vec![problem(message)])?, plan))
            });
        match planned {
            Ok((device, plan)) => {
                let (number, reason, text_of_file) = (version.number, version.reason, file.source.text.clone());
                // One that was measured by older rules is no bar to a version that is measured today.
                let strength_of_file = flow.strength.filter(|_| flow.remark != Some(StrengthNote::Due));
                substituted.insert(flow.id.clone(), PendingVersion { number, reason, text_of_file, strength_of_file });
                LockSummary { status: flow.status, strength: flow.strength, remark: flow.remark, .. } =
                    LockSummary::of(&plan, plan.browsers(&project.config.all_browsers()))?;
                (flow.device, flow.plan) = (device, plan);
            }
            Err(found) => {
                problems.extend(found);
                problems.push(problem(format!("these mistakes are in pending {version}")).with_help(discard));
            }
        }
    }
    if problems.is_empty() { Ok(substituted) } else { Err(problems.into()) }
}
