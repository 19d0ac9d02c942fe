//! Running flows, and asking after a run.

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::CommentTarget;
use trodden_app::agent::{Reply, locate};
use trodden_app::doctor::{self, Health};
use trodden_app::run::{RunCommand, RunRequest, run};
use trodden_app::team::{PullRequest, RunState, Team, id_on_server};
use trodden_common::{Error, Result};
use trodden_flow::BrowserName;
use trodden_project::{AppOptions, Project, SelectedFlow, Selection};
use trodden_store::Store;

use super::tasks::Tasks;
use super::{Server, team};
use crate::caller::Caller;
use crate::report;
use crate::tools::follower::RunFollower;

/// Run flows, with no model: a suite, some flows, or all. Returns totals, each flow with its time, failures, healed
/// targets, and regressions, fixes and new flows since the last run.
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// A suite that only the team has is fetched.
    suite_id: Option<String>,
    suite_name: Option<String>,
    /// From trodden.yaml. Default: the app last opened.
    environment_name: Option<String>,
    /// Ids, paths or names. A draft runs only when it is named here.
    test_case_ids: Option<Vec<String>>,
    /// A GitHub pull request, to keep a comment with the results on.
    pr_url: Option<String>,
    device: Option<String>,
    /// Default: the project's.
    #[serde(default)]
    browsers: Vec<BrowserName>,
    /// false returns the execution_id at once, for `status`.
    wait: Option<bool>,
}

/// The progress or the results of a run, or the reply of a call that was STILL WORKING. Without an id, the health of Trodden, and the latest runs.
#[derive(Deserialize, JsonSchema)]
pub struct Status {
    execution_id: Option<String>,
    /// A team's server, to see whether it is up.
    base_url: Option<String>,
}

/// Stop a run or a call. The results so far are kept.
#[derive(Deserialize, JsonSchema)]
pub struct Cancel {
    execution_id: String,
}

impl Run {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let (project, mut options) =
            (server.project()?, AppOptions { device: self.device, ..server.options() }.in_browsers(self.browsers));
        options = match self.environment_name {
            Some(name) => AppOptions { environment: Some(name), url: None, is_url_an_agents: false, ..options },
            None => locate(&project, &options, None).map_or(options, |place| place.options),
        };
        let mut selection = Selection { suite: self.suite_id.or(self.suite_name), ..Selection::default() };
        let pull_request = self.pr_url.map(|url| url.parse::<PullRequest>()).transpose().map_err(Error::Request)?;
        let wanted = self.test_case_ids.unwrap_or_default();
        if let Some(name) = selection.suite.as_ref().filter(|_| !wanted.is_empty()) {
            trodden_app::team::fetch_suite(&project, name).await?;
        }
        let flows = if wanted.is_empty() { Vec::new() } else { selection.load(&project)?.flows };
        for id in &wanted {
            let is_meant =
                |it: &&SelectedFlow| [&it.id, &it.path, &it.flow().name].iter().any(|own| own.eq_ignore_ascii_case(id));
            let found = Vec::from_iter(flows.iter().filter(is_meant).map(|it| it.plan.file.path().to_owned()));
            if found.is_empty() {
                return Err(Error::Request(format!(
                    "there is no flow {id:?} here; `list` with \"type\":\"cases\" gives their ids"
                )));
            }
            selection.paths.extend(found);
        }
        let mut follower = RunFollower::new(server, caller, self.wait != Some(false));
        follower.is_all = true;
        let request = RunRequest { kind: RunCommand::Run, selection, options: options.into() };
        let completed = run(&project, request, &CommentTarget::named(pull_request), &follower).await?;
        Ok(follower.describe(&project, completed).await?.into())
    }
}

fn id_of(text: &str) -> Result<i64> {
    text.trim()
        .parse()
        .map_err(|_| Error::Request("an execution_id is a run's number; `status` without one lists them".into()))
}

impl Status {
    pub async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        let text = match self.execution_id.as_deref().filter(|id| !id.is_empty()).map(|id| (id, id_on_server(id))) {
            Some((id, _)) if Tasks::is_id(id) => return server.tasks.reply_of(id, false).await,
            Some((_, Some(id))) => of_teams_execution(&server.project()?, id).await?,
            Some((id, None)) => of_execution(server, id_of(id)?).await?,
            None => health(server, self.base_url.as_deref()).await,
        };
        Ok(text.into())
    }
}

async fn of_execution(server: &Server, id: i64) -> Result<String> {
    let (project, running) = (server.project()?, server.executions.0.lock().get(&id).map(|(_, flows)| *flows));
    let results = Store::report(&project, Some(id)).await?;
    Ok(match running.filter(|_| results.run.millis.is_none()) {
        Some(flows) => {
            format!("Run {id} is running: {} of {flows} flows are done ({}).", results.flows.len(), results.run.totals)
        }
        None => report::of_run(&project, &results, ""),
    })
}

async fn of_teams_execution(project: &Project, id: i64) -> Result<String> {
    let team = Team::required(project)?;
    Ok(match team.run(id).await? {
        shared if shared.state == RunState::Ended => {
            let text = report::of_run(project, &team.report(id).await?, "team-");
            format!("{text}\n{}", team.link_to(id))
        }
        shared => format!("Run team-{id} is {shared}."),
    })
}

async fn health(server: &Server, base_url: Option<&str>) -> String {
    let mut lines = vec![format!("Trodden {}", env!("CARGO_PKG_VERSION"))];
    for finding in doctor::examine(".".as_ref(), &server.options().browsers)
        .await
        .into_iter()
        .filter(|it| matches!(it.health, Health::Good | Health::Broken))
    {
        let fix = finding.fix.map(|fix| format!("; fix: {fix}")).unwrap_or_default();
        lines.push(format!("{}: {}{fix}", if finding.health == Health::Good { "ok" } else { "BROKEN" }, finding.text));
    }
    let latest = async {
        let Some(store) = Store::open_existing(&server.project()?).await? else { return Ok(Vec::new()) };
        store.runs(5).await
    };
    for run in latest.await.unwrap_or_default() {
        lines.push(format!("Run {} ({}): {}", run.id, run.kind, run.outcome()));
    }
    let of_team = async { team::health(&server.project()?, base_url).await }.await;
    lines.extend(of_team.unwrap_or_else(|why| vec![format!("BROKEN: {why}")]));
    lines.join("\n")
}

impl Cancel {
    pub async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        if Tasks::is_id(&self.execution_id) {
            return server.tasks.reply_of(&self.execution_id, true).await;
        } else if let Some(id) = id_on_server(&self.execution_id) {
            let project = server.project()?;
            Team::required(&project)?.cancel(id).await?;
            return Ok(of_teams_execution(&project, id).await?.into());
        }
        let id = id_of(&self.execution_id)?;
        let running = || server.executions.0.lock().get(&id).map(|(cancel, _)| cancel.clone());
        let Some(cancel) = running() else {
            let state = of_execution(server, id).await?;
            return Err(Error::Request(format!(
                "this server is not running that. {}",
                state.lines().next().unwrap_or_default()
            )));
        };
        cancel.cancel();
        while running().is_some() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        Ok(of_execution(server, id).await?.into())
    }
}
