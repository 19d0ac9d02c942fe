//! `audit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde::de::DeserializeOwned;
use trodden_app::audit::{AuditOptions, Depth, Focus, Mode, ProbeOptions, Report, RunMode, Severity, audit};
use trodden_app::install::Release;
use trodden_common::{Error, write_file};
use trodden_project::AppOptions;

use super::browser_flag::BrowserFlag;
use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{self, bold};
use crate::terminal::{eprintln, print, println};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Audit {
    #[command(subcommand)]
    command: Option<Other>,
    /// The app's address [default: the project's]
    url: Option<String>,
    /// The same, as other commands take it
    #[arg(long = "url", value_name = "URL", conflicts_with = "url")]
    url_flag: Option<String>,
    /// Scan the code, probe the running app, or do both and join what they find
    #[arg(long, default_value = "full", value_parser = one_of::<Mode>(&["static", "dynamic", "full"]))]
    mode: Mode,
    /// The source to scan [default: the project's folder]
    #[arg(long, value_name = "DIR", visible_alias = "dir")]
    directory: Option<PathBuf>,
    /// A file or a folder of your own Semgrep rules
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// The least severity that is reported
    #[arg(long, default_value = "low", value_parser = one_of::<Severity>(&["critical", "high", "medium", "low"]))]
    severity: Severity,
    /// What to probe
    #[arg(long, default_value = "all", value_parser = one_of::<Focus>(&["forms", "navigation", "auth", "all"]))]
    focus: Focus,
    /// A thorough audit opens more pages, and tries more values
    #[arg(long, default_value = "quick", value_parser = one_of::<Depth>(&["quick", "thorough"]))]
    duration: Depth,
    /// Rerun the security suite if there is one (auto), or probe afresh (interactive)
    #[arg(long, default_value = "interactive", value_parser = one_of::<RunMode>(&["auto", "interactive"]))]
    run_mode: RunMode,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Sign in with this name and the password in TRODDEN_PASSWORD, or as this person [default: the project's first]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Make and delete records although the app is on another machine
    #[arg(long)]
    allow_writes: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Other {
    /// Show the last audit again
    Show(Output),
    /// Live with a finding. It is then listed apart, and fails no audit
    Accept {
        id: String,
        #[arg(long)]
        reason: String,
    },
    /// Count an accepted finding again
    Reopen { id: String },
}

#[derive(Args)]
struct Output {
    /// Also write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write it as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    words: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).try_map(|word| serde_json::from_value(word.into()))
}

impl Audit {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let (id, reason) = match self.command {
            None => return self.audit().await,
            Some(Other::Show(output)) => {
                let report = trodden_app::audit::last(&project)?;
                return output.give(&report.ok_or_else(|| Error::Request("no audit has run here".into()))?);
            }
            Some(Other::Accept { id, reason }) => (id, Some(reason)),
            Some(Other::Reopen { id }) => (id, None),
        };
        trodden_app::audit::accept(&project, &id, reason.as_deref()).await?;
        println!("{id} is {}, as trodden.yaml now says", if reason.is_some() { "accepted" } else { "open again" });
        Ok(Exit::Passed)
    }

    async fn audit(self) -> Result<Exit> {
        let missing = Vec::from_iter(
            trodden_app::install::missing_scanners().iter().map(|it| format!("{} {}", it.name, it.version)),
        );
        let question = format!("Fetch {} from GitHub, and Trivy's database?", missing.join(" and "));
        if self.mode != Mode::Dynamic
            && !missing.is_empty()
            && terminal::can_ask()
            && terminal::confirm(&question) == Some(true)
        {
            _ = super::browser::install_scanners(Release::HOST).await.inspect_err(|why| eprintln!("{why}"));
        }
        let (url, environment, device, allow_writes) =
            (self.url.or(self.url_flag), self.env, self.device, self.allow_writes);
        let app = AppOptions {
            url,
            environment,
            device,
            allow_writes,
            browsers: self.browser.names(),
            ..AppOptions::default()
        };
        let probing = ProbeOptions { app, user: self.user, focus: self.focus, depth: self.duration };
        let Self { mode, directory, rules, severity, run_mode, .. } = self;
        let (project, options) = (project()?, AuditOptions { mode, directory, rules, severity, run_mode, probing });
        let report = audit(&project, &options, &Console::new(&project, self.output.json).busy()).await?;
        self.output.give(&report)
    }
}

impl Output {
    fn give(&self, report: &Report) -> Result<Exit> {
        if self.json {
            terminal::print_json(report)?
        } else {
            print!("{}", report.text(&bold))
        }
        self.html.iter().try_for_each(|path| write_file(path, report.html()))?;
        self.sarif.iter().try_for_each(|path| write_file(path, report.sarif()))?;
        Ok(match report.open().next() {
            _ if report.is_interrupted => Exit::Interrupted,
            _ if !report.is_complete() => Exit::CouldNotRun,
            Some(_) => Exit::FlowFailed,
            None => Exit::Passed,
        })
    }
}
