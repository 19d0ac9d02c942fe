use std::path::{Path, PathBuf};

use anstream::{eprintln, print};
use anyhow::Result;
use clap::Args;
use trodden_author::draft::flow::Drafting;
use trodden_author::draft::{DraftOptions, Drafted, automation};
use trodden_engine::versions::{self, Reason};
use trodden_engine::{Error, Options, Project, RunKind, write_file};
use trodden_flow::{Program, Time};

use super::project;
use super::verify::ask_before_writing;
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, BOLD, RunPrinter, WARN};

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
        let project = project()?;
        self.output.check()?;
        let options =
            DraftOptions { id: self.id, labels: self.labels, credentials: self.credentials, headed: self.headed };
        let timeout = self.timeout.map(|time| time.0);
        let settings = Options {
            environment: self.env,
            url: self.url,
            timeout,
            allow_writes: self.allow_writes,
            ..Options::default()
        };
        let is_flow = |subject: &&String| {
            !project.config.commands.contains_key(*subject) && (Path::new(subject).exists() || subject.contains('.'))
        };
        if let Some(path) = self.subject.as_ref().filter(is_flow) {
            let mut drafting = Drafting::prepare(&project, Path::new(path), &options, &settings).await?;
            ask_before_writing(&mut drafting.job)?;
            let (live, cancel) =
                (RunPrinter::new(project.root.clone(), RunKind::Draft, true), Interrupts::listen()?.next());
            return match drafting.run(&options, self.output.out.as_deref(), &|event| live.show(event), &cancel).await? {
                Ok((drafted, text)) => self.output.deliver(&project, &drafted, &text).await,
                Err(totals) => Ok(totals.into()),
            };
        }
        let cancel = Interrupts::listen()?.next();
        let program = self.subject.map_or(Program::Arguments(self.command), Program::Named);
        let drafting = automation::draft(&project, &program, &options, &settings);
        let Some(drafted) = cancel.run_until_cancelled(drafting).await else { return Ok(Exit::Interrupted) };
        let drafted = drafted?;
        self.output.deliver(&project, &drafted, &drafted.flow.to_yaml()).await
    }
}

impl Output {
    fn check(&self) -> Result<(), Error> {
        match &self.out {
            Some(path) if path.is_dir() => Err(Error::Request(format!("{} is a folder", path.display()))),
            Some(path) if path.exists() && !self.overwrite => {
                Err(Error::Request(format!("{} exists; to replace it, add `--overwrite`", path.display())))
            }
            _ => Ok(()),
        }
    }

    /// Standard output gets the draft alone, so that it can be piped.
    async fn deliver(&self, project: &Project, drafted: &Drafted, text: &str) -> Result<Exit> {
        for note in &drafted.notes {
            eprintln!("{WARN}note{WARN:#}: {note}");
        }
        if let Some(path) = &self.out {
            // The file may have appeared during the run.
            self.check()?;
            let replaces = path.exists();
            versions::notice(project, std::slice::from_ref(path)).await?;
            write_file(path, text)?;
            if replaces || project.state_folder().exists() {
                versions::record(project, std::slice::from_ref(path), Reason::Drafted).await?;
            }
            let (path, origin) = (path.display(), drafted.flow.provenance().unwrap_or_default());
            eprintln!("Saved {BOLD}{path}{BOLD:#}, drafted {origin}. Write its goal, and then: trodden verify {path}");
        }
        if self.json {
            terminal::print_json(drafted)?;
        } else if self.out.is_none() {
            print!("{text}");
        }
        Ok(Exit::Passed)
    }
}
