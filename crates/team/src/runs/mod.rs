//! Sharing runs and audits. A run is sent from the project's own history while it goes on, or else later.

mod outbox;

use std::time::Duration;

use reqwest::Method;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_project::Project;
use trodden_store::{DistributedRun, Emit, Run, RunEvent, RunReport};

pub use self::outbox::flush;
use self::outbox::{Entry, OutboxMessage, Sender};
use crate::wire::{RunState, TeamRun};
use crate::{Team, checkout};

/// A server takes a run for lost when it has missed many of these.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// What has come of sharing. It never changes a verdict.
pub enum ShareStatus {
    /// The project has no team.
    Alone,
    Sent(Team, Box<TeamRun>),
    SentAudit(Team),
    /// It goes with the next run or push.
    Kept(Error),
    Refused(Error),
}

impl ShareStatus {
    /// A line for whoever has started the run.
    pub fn remark(&self) -> Option<String> {
        match self {
            Self::Alone => None,
            Self::Sent(team, shared) => {
                let Run { id, totals, checkout, .. } = &shared.run;
                let base = checkout.as_ref().and_then(|it| it.held_against(str::to_owned));
                let changes = Some(totals.changes()).filter(|it| !it.is_empty()).unwrap_or("no change".into());
                let against = base.map(|base| format!("Against {base}: {changes}. "));
                Some(format!("{}Shared: {}", against.unwrap_or_default(), team.link_to(*id)))
            }
            Self::SentAudit(team) => Some(format!("Shared: {}/audit", team.address())),
            Self::Kept(why) => {
                Some(format!("Not shared yet, since {why}. It goes with the next run, or `trodden push`."))
            }
            Self::Refused(why) => Some(format!("Not shared: {why}")),
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self, Self::Kept(_) | Self::Refused(_))
    }

    fn failed(error: Error) -> Self {
        if error.is_bad_input() { Self::Refused(error) } else { Self::Kept(error) }
    }
}

/// A run with no results, in the place of one that could not start. An earlier commit's green comment must not stay.
pub async fn share_nothing(project: &Project) -> Result<(Run, ShareStatus)> {
    let nothing =
        async |emit: Emit<'_>| DistributedRun::begin(project, Default::default(), 0, emit).await?.finish(0).await;
    share(project, (&|_| {}, &Default::default()), nothing).await
}

/// Does `work`, and shares the run that it tells of. The team can cancel it.
pub async fn share(
    project: &Project,
    (emit, cancel): (Emit<'_>, &CancellationToken),
    work: impl AsyncFnOnce(Emit<'_>) -> Result<Run>,
) -> Result<(Run, ShareStatus)> {
    let team = match Team::of(project) {
        Ok(Some(team)) => team,
        other => return Ok((work(emit).await?, other.map_or_else(ShareStatus::Refused, |_| ShareStatus::Alone))),
    };
    let (begun, mut heard) = watch::channel(None);
    let (checkout, ended) = (checkout::of(project), CancellationToken::new());
    let listen = |event: RunEvent<'_>| {
        if let RunEvent::RunStarted { run, flows, .. } = event {
            begun.send_replace(Some(OutboxMessage::Run { id: run.id, flows, checkout: checkout.clone() }));
        }
        emit(event);
    };
    let working = async {
        let _on_leaving = ended.drop_guard_ref();
        work(&listen).await
    };
    let sharing = async {
        ended.run_until_cancelled(heard.changed()).await;
        let Some(message) = heard.borrow().clone() else { return Ok(ShareStatus::Alone) };
        let mut sender = Sender::new(project, &team, Entry::create(project, &team, message)?);
        while !ended.is_cancelled() {
            if sender.send_run(Some(&ended)).await.is_ok_and(|it| it.state == RunState::Cancelling) {
                cancel.cancel();
            }
            ended.run_until_cancelled(tokio::time::sleep(HEARTBEAT)).await;
        }
        let shared = sender.send_run(None).await;
        let shared = sender.conclude(shared)?;
        _ = flush(project, &team).await;
        Ok(ShareStatus::Sent(team.clone(), shared.into()))
    };
    let (run, shared) = tokio::join!(working, sharing);
    Ok((run?, shared.unwrap_or_else(ShareStatus::failed)))
}

pub async fn share_audit(project: &Project, report: &trodden_audit::Report) -> ShareStatus {
    let team = match Team::of(project) {
        Ok(Some(team)) => team,
        other => return other.map_or_else(ShareStatus::Refused, |_| ShareStatus::Alone),
    };
    let message = OutboxMessage::Audit(report.clone().into());
    let sending = async { Sender::new(project, &team, Entry::create(project, &team, message)?).send().await };
    match sending.await {
        Ok(()) => ShareStatus::SentAudit(team),
        Err(why) => ShareStatus::failed(why),
    }
}

impl Team {
    pub fn link_to(&self, run: i64) -> String {
        format!("{}/run?id={run}", self.address())
    }

    /// The latest, newest first.
    pub async fn runs(&self) -> Result<Vec<TeamRun>> {
        self.get("runs").await
    }

    pub async fn run(&self, id: i64) -> Result<TeamRun> {
        self.get(&format!("runs/{id}")).await
    }

    /// Without its pictures, which stay on the server.
    pub async fn report(&self, id: i64) -> Result<RunReport> {
        let mut report: RunReport = self.get(&format!("runs/{id}/report")).await?;
        report.flows.iter_mut().flat_map(|flow| flow.pictures_mut()).for_each(|picture| *picture = None);
        Ok(report)
    }

    /// Waits a little for the run's machine to hear of it.
    pub async fn cancel(&self, id: i64) -> Result<TeamRun> {
        let mut shared: TeamRun = self.send(Method::POST, &format!("runs/{id}/cancel"), &()).await?;
        for _ in 0..40 {
            if shared.state == RunState::Cancelling {
                tokio::time::sleep(HEARTBEAT / 8).await;
                shared = self.run(id).await?;
            }
        }
        Ok(shared)
    }
}

/// The number in `team-12`, or in a link to a run's page.
pub fn id_on_server(text: &str) -> Option<i64> {
    let digits = text.trim().strip_prefix("team-").or_else(|| Some(text.split_once("/run?id=")?.1))?;
    digits.split('&').next()?.parse().ok()
}
