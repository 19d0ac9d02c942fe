//! Signing in to a team's server, and what other tools do once that is done.

use std::cell::RefCell;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::watch;
use trodden_app::agent::{Reply, untrusted};
use trodden_app::team::{Api, Team, login, push_suite, question_before_sign_in, set_token, sign_in};
use trodden_common::{Error, Result};
use trodden_project::Project;
use trodden_project::suites::SuiteFile;

use super::Server;
use crate::caller::Caller;

/// Clients give up on a call after about a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

/// The sign-in that is under way: what the user is to approve, and what will come of it.
#[derive(Default)]
pub struct SigningIn(RefCell<Option<(String, watch::Receiver<Option<Reply>>)>>);

/// Sign in to the team's Trodden server, and tie this project to it. The user is asked first. Returns a code for them to
/// approve in their browser; call it again to wait for that. Nothing but sharing needs it.
#[derive(Deserialize, JsonSchema)]
pub struct Setup {
    /// As the user gives it. Default: `team` of trodden.yaml.
    base_url: Option<String>,
}

/// Have the team's server keep a GitHub token, encrypted, for comments on pull requests. It is never returned.
#[derive(Deserialize, JsonSchema)]
pub struct GithubToken {
    /// From the user. It must be able to write to pull requests.
    token: String,
}

impl Setup {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        if let Some((words, mut outcome)) = server.signing_in.0.take() {
            let decided = caller
                .cancel
                .run_until_cancelled(tokio::time::timeout(LONGEST_WAIT, outcome.wait_for(Option::is_some)));
            let decided = decided.await.and_then(|it| it.ok()?.ok()?.clone());
            return Ok(decided.unwrap_or_else(|| server.signing_in.ask(words, outcome)));
        }
        let project = server.project()?;
        let unknown = || Error::Request("give `base_url`, which the user knows".into());
        let address = self.base_url.or_else(|| login::address_of(&project)).ok_or_else(unknown)?;
        ask_for_consent(&project, &address, caller).await?;
        let signing_in = sign_in(&address, true).await?;
        let Some(pending) = &signing_in.pending else {
            return Ok(signing_in.finish(&project, Some(&project.name())).await?.into());
        };
        _ = open::that_detached(pending.link());
        let words = untrusted(&format!("code {}, at {}", pending.code(), pending.link()));
        let (decide, outcome) = watch::channel(None);
        tokio::task::spawn_local(server.stop.clone().run_until_cancelled_owned(async move {
            decide.send_replace(Some(match signing_in.finish(&project, Some(&project.name())).await {
                Ok(done) => done.into(),
                Err(why) => Reply { is_failure: true, ..format!("Error: {why}").into() },
            }));
        }));
        Ok(server.signing_in.ask(words, outcome))
    }
}

/// The agent's word is not enough, since a page may have told it the address. Nor is the code: that server approves it.
async fn ask_for_consent(project: &Project, address: &str, caller: &Caller) -> Result<()> {
    let Some(question) = question_before_sign_in(project, address)? else { return Ok(()) };
    let refusal = match caller.ask(question).await {
        Some(true) => return Ok(()),
        Some(false) => "the user has not agreed, so nothing was changed",
        None => {
            "only the user can choose this project's server, and this client cannot ask them. Ask them to run \
             `trodden login SERVER` in the project's folder themselves"
        }
    };
    Err(Error::Request(refusal.into()))
}

impl SigningIn {
    fn ask(&self, words: String, outcome: watch::Receiver<Option<Reply>>) -> Reply {
        self.0.replace(Some((words.clone(), outcome)));
        format!("Ask the user to approve this in their browser, and then call `setup` again.\n{words}").into()
    }
}

impl GithubToken {
    pub async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        let organisation = set_token(&server.project()?, Some(&self.token)).await?;
        Ok(format!("The server keeps it for {organisation}. `run` with `pr_url` now comments.").into())
    }
}

/// Pushes a suite that has just been saved. A project with no team is tied to one only if `named` is one of the team's.
pub async fn share_suite(project: &Project, named: Option<&str>, suite: &SuiteFile) -> String {
    let sharing = async {
        let Some((team, outcome)) = push_suite(project, named, suite).await? else { return Ok(String::new()) };
        let kept = outcome.conflicts.iter().map(|it| format!("{}: a teammate has changed it too", it.path));
        let kept = Vec::from_iter(kept.chain(outcome.left_out.iter().map(|(path, why)| format!("{path}: {why}"))));
        Ok::<_, Error>(match kept.is_empty() {
            true => format!("Shared with the team: {}/suites\n", team.address()),
            false => format!(
                "Shared, but for these, which the user settles with `trodden push`:\n{}\n",
                untrusted(&kept.join("\n"))
            ),
        })
    };
    sharing.await.unwrap_or_else(|why| format!("It is saved here, and not shared: {why}\n"))
}

/// Lines for `status`. An address that is given gets no key.
pub async fn health(project: &Project, base_url: Option<&str>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if let Some(address) = base_url {
        let api = Api::new(&login::parse_place(address)?.0, None)?;
        lines.push(format!("ok: {} is up, with Trodden {}", api.server, api.health().await?));
    }
    if let Some(team) = Team::of(project)? {
        let runs = team.runs().await?.into_iter().take(5);
        let runs =
            runs.map(|it| format!("Run team-{} ({}): {it}", it.run.id, it.run.checkout.clone().unwrap_or_default()));
        lines.extend([
            format!("ok: the team's project is {}", team.address()),
            untrusted(&Vec::from_iter(runs).join("\n")),
        ]);
    }
    Ok(lines)
}
