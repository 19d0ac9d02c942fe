//! `record`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trodden_app::Frontend;
use trodden_app::record::{
    RecordOptions, Recording, RecordingCheck, RecordingOutcome, RecordingQuestion, adopt, make_unique, record,
};
use trodden_common::{Error, count};
use trodden_project::{AppOptions, Project, RecordingEngine};

use super::browser_flag::BrowserFlag;
use super::project;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, BOLD, GOOD, StepList};

#[derive(Args)]
pub struct Record {
    /// Where to begin: an address, or a path of the project's app
    url: Option<String>,
    /// The app's address [default: the project's]
    #[arg(long = "url", value_name = "URL")]
    app_url: Option<String>,
    /// The flow's file [default: among the project's flows, under its name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The flow's name [default: from its file]
    #[arg(long)]
    name: Option<String>,
    /// Begin signed in as this person or role from trodden.yaml
    #[arg(long = "as", value_name = "PERSON")]
    person: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Which recorder to use [default: trodden.yaml's, or else trodden]
    #[arg(long, value_parser = PossibleValuesParser::new(["trodden", "playwright"]).map(engine_named))]
    engine: Option<RecordingEngine>,
    /// Show no window and no toolbar; for use with --cdp-port
    #[arg(long)]
    headless: bool,
    /// Let another program drive the page, through this port on loopback
    #[arg(long, value_name = "N")]
    cdp_port: Option<u16>,
    /// Leave the flow as a draft
    #[arg(long)]
    no_verify: bool,
    /// Verify away from this machine without asking, though the flow may change data there
    #[arg(long)]
    allow_writes: bool,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

fn engine_named(name: String) -> RecordingEngine {
    if name == "playwright" { RecordingEngine::Playwright } else { RecordingEngine::Trodden }
}

impl Record {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let app = AppOptions {
            url: self.app_url,
            environment: self.env,
            device: self.device,
            browsers: self.browser.names(),
            headed: !self.headless,
            allow_writes: self.allow_writes,
            ..AppOptions::default()
        };
        let options = RecordOptions {
            start: self.url,
            out: self.out,
            name: self.name,
            overwrite: self.overwrite,
            person: self.person,
            engine: self.engine,
            debugging_port: self.cdp_port,
            app: app.clone(),
        };
        let (list, console) = (StepList::new(), Console::new(&project, false));
        let recorded = record(&project, &options, None, &|event| list.show(event), &console.cancel()).await;
        list.finish();
        let (mut recording, changes) = recorded?;

        println!("\nSaved {} to {BOLD}{}{BOLD:#}", count(recording.steps, "step"), recording.path.display());
        changes.iter().for_each(super::versions::print_remarks);
        let (project, person) = adopt(&project, &mut recording, &app).await?;
        if let Some(person) = person {
            println!(
                "It signs in as {BOLD}{}{BOLD:#}, who is under `people` in trodden.yaml.",
                terminal::one_line(&person)
            );
        }
        for name in recording.secrets.keys().collect::<std::collections::BTreeSet<_>>() {
            println!(
                "The flow reads its password from {name}. Set that, or run: {BOLD}trodden vault set {name}{BOLD:#}"
            );
        }
        console.interrupts().pause();
        offer_unique(&project, &recording).await?;
        if self.no_verify {
            return Ok(Exit::Passed);
        }
        println!();
        let path = recording.path.clone();
        let check = match RecordingCheck::prepare(&project, recording, app, &console).await {
            Err(refusal @ (Error::NeedsConsent { .. } | Error::Declined)) => {
                println!("It stays a draft: {refusal}");
                return Ok(Exit::Passed);
            }
            check => check?,
        };
        let answer = async |question: RecordingQuestion<'_>| console.interrupts().while_asking(|| ask(question, &path));
        let run = match check.verify(&console, &answer).await? {
            RecordingOutcome::Verified(run) => run,
            RecordingOutcome::StaysAsRecorded(run) => (println!("The flow stays as it was recorded."), run).1,
            RecordingOutcome::StaysDraft(run) => {
                (println!("It stays a draft. When it is ready: trodden verify {}", path.display()), run).1
            }
        };
        Ok(run.totals.into())
    }
}

async fn offer_unique(project: &Project, recording: &Recording) -> Result<()> {
    if recording.stored.is_empty() {
        return Ok(());
    }
    let values =
        Vec::from_iter(recording.stored.iter().map(|value| format!("\"{}\"", terminal::one_line(value)))).join(", ");
    println!(
        "\nThe app has stored {values}. With {BOLD}{{{{unique}}}}{BOLD:#} added, each run makes a record of its own."
    );
    if terminal::confirm("Add it?") == Some(true) {
        make_unique(project, &recording.path, &recording.stored).await?;
    }
    Ok(())
}

fn ask(question: RecordingQuestion<'_>, path: &Path) -> Option<usize> {
    let confirm = |question| (terminal::confirm(question) == Some(true)).then_some(0);
    let answer = match question {
        RecordingQuestion::DraftExpectations => {
            let answer = confirm("\nThe flow expects nothing. Draft expectations from two more runs?");
            answer.is_none().then(|| println!("To see what it could expect: trodden draft {}", path.display()));
            answer
        }
        RecordingQuestion::AddSteps { steps, are_drafted } => {
            // The proof's have just been printed with it.
            steps.iter().filter(|_| are_drafted).for_each(|step| println!("  {GOOD}+{GOOD:#} {step}"));
            confirm("Add the proposed steps?")
        }
        RecordingQuestion::ReplaceStep(alternatives) => {
            println!("\nThat step worked while you were recording. It could be one of these instead:");
            for (number, alternative) in (1..).zip(alternatives) {
                println!("  {BOLD}{number}{BOLD:#}  {alternative}");
            }
            terminal::ask("Which one? (Enter keeps the draft as it is)")?.parse::<usize>().ok()?.checked_sub(1)
        }
    };
    answer.inspect(|_| println!())
}
