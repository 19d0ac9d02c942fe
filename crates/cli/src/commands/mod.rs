//! One file for each command, or for a few that belong together.

mod areas;
mod arrange;
mod assisted;
mod audit;
mod autopilot;
mod browser;
mod browser_flag;
mod comment_flags;
mod draft;
mod export;
mod flows;
mod generate;
mod heal;
mod history;
mod import;
mod mcp;
mod pick;
mod prove;
mod record;
mod review;
mod revise;
pub mod run;
mod run_flags;
mod secrets;
mod server;
mod sharing;
mod shield;
mod studio;
mod suites;
mod team;
mod tidy;
mod verify;
mod versions;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use trodden_project::{Project, Selection};

use crate::exit::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// Watch the whole loop on a small built-in app
    Demo,
    /// Start a project here, with trodden.yaml and a first flow
    Init(flows::Init),
    /// Record, write, run and review flows in a web page
    Studio(studio::Studio),
    /// Write a regression suite for an app, from its address alone; later, run it
    Shield(shield::Shield),
    /// Map an app's pages, forms and lists, and change nothing
    Explore(shield::Explore),
    /// Check your own app's code and behaviour for security faults
    Audit(Box<audit::Audit>),
    /// Make a flow by using the app
    Record(record::Record),
    /// Click elements of a page to get their targets
    Pick(pick::Pick),
    /// Turn Playwright specs and Chrome DevTools recordings into flows
    Import(import::Import),
    /// Draft a flow of a script or a bot, or expectations for a flow
    Draft(draft::Draft),
    /// Write flows with a model, from your words or stories; or with none, from OpenAPI
    Generate(generate::Generate),
    /// Have a model say whether a failing flow or the app is wrong, and repair the flow if it is
    Fix(revise::Fix),
    /// Have a model write flows for what a flow leaves untested
    Enhance(revise::Enhance),
    /// Have a model change a flow, in a conversation
    Edit(revise::Edit),
    /// Plan, write, run and fix tests for a whole app
    Autopilot(Box<autopilot::Autopilot>),
    /// Run flows twice, the second time in a new browser, and approve those that pass
    Verify(verify::Verify),
    /// Find the tests of a Playwright suite that pass although their writes are lost
    Prove(Box<prove::Prove>),
    /// Remove the records that verifying has left in the app
    Tidy(tidy::Tidy),
    /// Run flows, or Playwright specs
    Run(Box<run::Run>),
    /// Accept or reject what runs and models have proposed
    Review(review::Review),
    /// Find the element that a broken selector once matched, or show what has been healed
    Heal(heal::Heal),
    /// Serve a coding agent, over MCP on standard input and output
    Mcp(mcp::Mcp),
    /// Write a run's report as one HTML page, or its pictures as a GIF
    Report(history::Report),
    /// List past runs
    Runs(history::Runs),
    /// List flows
    List(flows::List),
    /// Keep and run named, ordered lists of flows
    #[command(subcommand)]
    Suite(suites::Suite),
    /// Move or rename a flow or an area, with all that belongs to it or names it
    Mv(arrange::Mv),
    /// Delete a flow or an area, and take it out of the suites
    Rm(arrange::Rm),
    /// Take back the last decision in the review, or the last deletion
    Undo(arrange::Undo),
    /// List a flow's versions
    History(versions::History),
    /// Show what changed between two versions of a flow
    Diff(versions::Diff),
    /// Put an earlier version back into a flow's file
    Restore(versions::Restore),
    /// Drop a flow's pending version
    Discard(versions::Discard),
    /// Find the mistakes in flows, suites, areas and trodden.yaml, without a browser
    Check(flows::Check),
    /// Write flows out as Playwright specs
    Export(export::Export),
    /// Print a flow as a Playwright spec
    Source(export::Source),
    /// Sign in to a team's server, and tie this project to it
    Login(team::Login),
    /// Revoke this machine's key for a team's server
    Logout(team::Logout),
    /// Send your flows, suites, versions and baselines to the team
    Push(sharing::Push),
    /// Take in the team's flows, suites, versions and baselines
    Pull(sharing::Pull),
    /// Give flows that came from the team the power of your own
    Trust(sharing::Trust),
    /// Show the team's runs, or one of them
    Status(team::Status),
    /// Stop one of the team's runs, on whichever machine it is
    Cancel(team::Cancel),
    /// Give the team's server a token with which to comment on pull requests
    GithubToken(team::GithubToken),
    /// Serve a team: its accounts, flows and runs
    Server(server::Server),
    /// Take flows from the team's queue, and run them
    Worker(server::Worker),
    /// Keep passwords and keys, encrypted and outside the project
    #[command(subcommand)]
    Vault(secrets::Vault),
    /// Catch the app's mail, for exported specs to read
    Mail(secrets::Mail),
    /// Print the JSON Schema of a flow, for editors
    Schema(flows::Schema),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Download Chrome for Testing, or the audit's scanners
    Install(browser::Install),
    /// Say what is missing on this machine, and how to get it
    Doctor(browser::Doctor),
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Demo => crate::demo::show().await,
            Self::Init(command) => command.execute(),
            Self::Studio(command) => command.execute().await,
            Self::Shield(command) => command.execute().await,
            Self::Explore(command) => command.execute().await,
            Self::Audit(command) => Box::pin(command.execute()).await,
            Self::Record(command) => command.execute().await,
            Self::Pick(command) => command.execute().await,
            Self::Export(command) => command.execute(),
            Self::Source(command) => command.execute(),
            Self::Vault(command) => command.execute(),
            Self::Mail(command) => command.execute().await,
            Self::Import(command) => command.execute().await,
            Self::Draft(command) => command.execute().await,
            Self::Generate(command) => Box::pin(command.execute()).await,
            Self::Fix(command) => Box::pin(command.execute()).await,
            Self::Enhance(command) => Box::pin(command.execute()).await,
            Self::Edit(command) => Box::pin(command.execute()).await,
            Self::Autopilot(command) => Box::pin(command.execute()).await,
            Self::Verify(command) => command.execute().await,
            Self::Prove(command) => Box::pin(command.execute()).await,
            Self::Tidy(command) => command.execute().await,
            Self::Run(command) => Box::pin(command.execute()).await,
            Self::Review(command) => command.execute().await,
            Self::Heal(command) => command.execute().await,
            Self::Mcp(command) => command.execute().await,
            Self::Report(command) => command.execute().await,
            Self::Runs(command) => command.execute().await,
            Self::List(command) => command.execute().await,
            Self::Suite(command) => command.execute().await,
            Self::Mv(command) => command.execute().await,
            Self::Rm(command) => command.execute().await,
            Self::Undo(command) => command.execute().await,
            Self::History(command) => command.execute().await,
            Self::Diff(command) => command.execute().await,
            Self::Restore(command) => command.execute().await,
            Self::Discard(command) => command.execute().await,
            Self::Check(command) => command.execute(),
            Self::Schema(command) => command.execute(),
            Self::Install(command) => command.execute().await,
            Self::Login(command) => command.execute().await,
            Self::Logout(command) => command.execute().await,
            Self::Push(command) => command.execute().await,
            Self::Pull(command) => command.execute().await,
            Self::Trust(command) => command.execute().await,
            Self::Status(command) => command.execute().await,
            Self::Cancel(command) => command.execute().await,
            Self::GithubToken(command) => command.execute().await,
            Self::Server(command) => command.execute().await,
            Self::Worker(command) => Box::pin(command.execute()).await,
            Self::Completions { shell } => Ok(crate::help::print_completions(shell)),
            Self::Doctor(command) => browser::doctor(command).await,
        }
    }
}

/// The flags that choose flows.
#[derive(Args, Clone)]
struct Which {
    /// Flow files, or folders of them [default: all of the project's]
    paths: Vec<PathBuf>,
    /// Only flows with this tag; with several, any of them
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// Only flows whose name or path matches this regular expression
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    /// Only this suite's flows, in its order and with its person
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
}

impl From<Which> for Selection {
    fn from(Which { paths, tags, grep, suite }: Which) -> Self {
        Self { paths, tags, grep, suite, person: None }
    }
}

fn project() -> trodden_common::Result<Project> {
    Project::find(Path::new("."))
}
