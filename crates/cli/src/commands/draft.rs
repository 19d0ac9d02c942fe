//! `draft`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::draft::{DraftOptions, DraftOutcome, DraftRequest, DraftSubject, draft};
use trodden_flow::{Program, Time};
use trodden_project::AppOptions;

use super::browser_flag::BrowserFlag;
use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{self, BOLD, WARN};
use crate::terminal::{eprintln, print};

#[derive(Args)]
pub struct Draft {
    /// A flow's file, or a name from `commands` in trodden.yaml
    #[arg(value_name = "FLOW|NAME", required_unless_present = "command", conflicts_with = "command")]
    subject: Option<String>,
    /// The program and its arguments, which are run from the project's root
    #[arg(last = true)]
    command: Vec<String>,
    /// The flow's id
    #[arg(long)]
    id: Option<String>,
    /// Tags for the flow
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    labels: Vec<String>,
    /// Names of the secrets that it needs
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    credentials: Vec<String>,
    /// Show the browser; a command gets TRODDEN_HEADED=1
    #[arg(long)]
    headed: bool,
    /// The app's address
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Run a flow away from this machine without asking, though it may change data there
    #[arg(long)]
    allow_writes: bool,
    /// How long the command may run [default: 10m], or each step of a flow may wait [default: 5s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
struct Output {
    /// The flow's file [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Print the flow and the notes as JSON
    #[arg(long)]
    json: bool,
}

impl Draft {
    pub async fn execute(self) -> Result<Exit> {
        let (project, Output { out, overwrite, json }) = (project()?, self.output);
        let options =
            DraftOptions { id: self.id, labels: self.labels, credentials: self.credentials, headed: self.headed };
        let (environment, url, timeout) = (self.env, self.url, self.timeout.map(|time| time.0));
        let app = AppOptions {
            environment,
            url,
            timeout,
            allow_writes: self.allow_writes,
            browsers: self.browser.names(),
            ..AppOptions::default()
        };
        let subject = match self.subject {
            Some(name) => DraftSubject::named(&project, name),
            None => DraftSubject::Command(Program::Arguments(self.command)),
        };
        let request = DraftRequest { subject, options, app, out, overwrite };
        // Standard output gets the draft alone, so that it can be piped.
        let (drafted, text) = match draft(&project, &request, &Console::new(&project, true)).await? {
            DraftOutcome::Drafted(drafted, text) => (drafted, text),
            DraftOutcome::Failed(totals) => return Ok(totals.into()),
            DraftOutcome::Cancelled => return Ok(Exit::Interrupted),
        };
        for note in &drafted.notes {
            eprintln!("{WARN}note{WARN:#}: {note}");
        }
        if let Some(path) = &request.out {
            let (path, origin) = (path.display(), drafted.flow.provenance().unwrap_or_default());
            eprintln!("Saved {BOLD}{path}{BOLD:#}, drafted {origin}. Write its goal, and then: trodden verify {path}");
        }
        if json {
            terminal::print_json(&drafted)?;
        } else if request.out.is_none() {
            print!("{text}");
        }
        Ok(Exit::Passed)
    }
}
