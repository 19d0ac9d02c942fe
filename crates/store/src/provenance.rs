//! Where each flow of a suite has come from, and what has been done to it since.

use chrono::{DateTime, Utc};
use trodden_common::{Masked, Result};
use trodden_project::lock::{Lock, RepairDecision};
use trodden_project::suites::SuiteFile;
use trodden_project::{Project, SelectedFlow};

use crate::versions::{self, Version, VersionState};

pub struct Provenance {
    pub flow: SelectedFlow,
    /// Of the steps that it has now.
    pub verified: Option<DateTime<Utc>>,
    /// The sabotages that it did not notice.
    pub missed: Vec<Masked>,
    /// Those that have been in its file, the newest first.
    pub versions: Vec<Version>,
    /// Those that were accepted, in words.
    pub repairs: Vec<(DateTime<Utc>, String)>,
}

/// In the suite's order. A flow with mistakes is left out.
pub async fn of_suite(project: &Project, suite: &SuiteFile) -> Result<Vec<Provenance>> {
    let flows = suite.selection().load(project)?.flows;
    let files = Vec::from_iter(flows.iter().map(|flow| flow.plan.file.path().to_owned()));
    let histories = versions::histories(project, &files).await?.into_iter().map(|it| (it.path, it.versions));
    let mut histories = std::collections::HashMap::<_, _>::from_iter(histories);
    let trace = |flow: SelectedFlow| {
        let lock = Lock::read(flow.plan.file.path())?;
        let current = lock.as_ref().filter(|lock| lock.hash == flow.plan.hash);
        let accepted = lock.iter().flat_map(|lock| &lock.repairs).filter(|it| it.decision == RepairDecision::Accepted);
        let versions = histories.remove(&flow.path).unwrap_or_default().into_iter().rev();
        Ok(Provenance {
            verified: current.map(|lock| lock.verified),
            missed: current.map(|lock| lock.joined_proof().missed).unwrap_or_default(),
            versions: versions.filter(|it| matches!(it.state, VersionState::Current | VersionState::Past)).collect(),
            repairs: accepted
                .map(|it| (it.decided, format!("{} → {} ({})", it.repair.old, it.repair.new, it.repair.grounds())))
                .collect(),
            flow,
        })
    };
    flows.into_iter().map(trace).collect()
}
