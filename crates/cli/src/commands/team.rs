//! Signing in to a team's server, and asking after its runs.

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;
use trodden_app::team::{RunState, Team, TeamRun, id_on_server, login, set_token, sign_in};
use trodden_common::Error;
use trodden_store::{Verdict, report};

use super::project;
use crate::exit::Exit;
use crate::terminal::{self, BOLD, WARN};
use crate::terminal::{eprintln, println};

#[derive(Args)]
pub struct Login {
    /// The server's address, or a project's there [default: `team` of trodden.yaml]
    server: Option<String>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

#[derive(Args)]
pub struct Logout {
    /// [default: every server]
    server: Option<String>,
}

#[derive(Args)]
pub struct GithubToken {
    /// Have the server forget the token that it has
    #[arg(long)]
    forget: bool,
    // Caught here, since clap's error would repeat it.
    #[arg(hide = true)]
    stray: Vec<String>,
}

#[derive(Args)]
pub struct Status {
    /// A run's number on the server, or its link [default: list the latest]
    #[arg(value_parser = run_number)]
    run: Option<i64>,
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Cancel {
    /// A run's number on the server, or its link
    #[arg(value_parser = run_number)]
    run: i64,
}

fn run_number(text: &str) -> Result<i64, &'static str> {
    text.parse().ok().or_else(|| id_on_server(text)).ok_or("`trodden status` lists the numbers")
}

impl Login {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let unknown = || Error::Request("give the server's address: trodden login https://trodden.example.com".into());
        let signing_in =
            sign_in(&self.server.or_else(|| login::address_of(&project)).ok_or_else(unknown)?, false).await?;
        if let Some(pending) = &signing_in.pending {
            println!("Your code is {BOLD}{}{BOLD:#}. Approve it at {}", pending.code(), pending.link());
            if !self.no_open {
                _ = open::that_detached(pending.link());
            }
        }
        println!("{}", signing_in.finish(&project, None).await?);
        Ok(Exit::Passed)
    }
}

impl Logout {
    pub async fn execute(self) -> Result<Exit> {
        let ended = login::sign_out(self.server.as_deref()).await?;
        if ended.is_empty() {
            println!("You were not signed in.");
        }
        for (login, failure) in ended {
            println!("Signed out of {} at {}.", login.me.organisation, login.server);
            if let Some(why) = failure {
                eprintln!(
                    "{WARN}warning{WARN:#}: the key may still work, since {why}; revoke it at {}/-/account",
                    login.server
                );
            }
        }
        Ok(Exit::Passed)
    }
}

impl GithubToken {
    pub async fn execute(self) -> Result<Exit> {
        let token = match () {
            () if !self.stray.is_empty() => {
                return Err(Error::Request("the token is asked for, or read from standard input".into()).into());
            }
            () if self.forget => None,
            () if std::io::stdin().is_terminal() => Some(rpassword::prompt_password("Token: ")?),
            () => Some(std::io::read_to_string(std::io::stdin())?),
        };
        let organisation = set_token(&project()?, token.as_deref()).await?;
        println!("The server {} the token of {organisation}.", if self.forget { "has forgotten" } else { "keeps" });
        Ok(Exit::Passed)
    }
}

impl Status {
    pub async fn execute(self) -> Result<Exit> {
        let (project, json) = (project()?, self.json);
        let team = Team::required(&project)?;
        let Some(id) = self.run else { return list(&team.runs().await?, json) };
        let (shared, results) = (team.run(id).await?, team.report(id).await?);
        if json {
            terminal::print_json(&serde_json::json!({ "state": shared.state, "run": results }))?;
            return Ok(Exit::Passed);
        }
        for flow in results.flows.iter().filter(|flow| flow.verdict != Verdict::Passed) {
            let why = flow.deciding_attempt().map(|attempt| report::explain(attempt, &project.root, true));
            println!("{}: {}\n{}", flow.verdict, flow.name, why.unwrap_or_default());
        }
        println!("Run {id}: {shared}\n{}", team.link_to(id));
        Ok(Exit::Passed)
    }
}

fn list(runs: &[TeamRun], json: bool) -> Result<Exit> {
    let row = |shared: &TeamRun| {
        let run = &shared.run;
        let checkout = run.checkout.as_ref().map(ToString::to_string).unwrap_or_default();
        [
            run.id.to_string(),
            terminal::local_time(run.started),
            run.environment.clone(),
            checkout,
            shared.to_string(),
            run.totals.changes(),
        ]
    };
    match runs {
        _ if json => terminal::print_json(&runs)?,
        [] => println!("The team has no runs yet."),
        _ => terminal::print_table(
            ["RUN", "STARTED", "ENVIRONMENT", "OF", "RESULT", "CHANGES"],
            &Vec::from_iter(runs.iter().map(row)),
        ),
    }
    Ok(Exit::Passed)
}

impl Cancel {
    pub async fn execute(self) -> Result<Exit> {
        let shared = Team::required(&project()?)?.cancel(self.run).await?;
        println!("Run {}: {shared}", self.run);
        Ok(if shared.state == RunState::Cancelling { Exit::CouldNotRun } else { Exit::Passed })
    }
}
