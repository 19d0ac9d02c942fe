use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trodden_author::record::{RecordOptions, Recording, make_unique, record};
use trodden_engine::versions::{self, Reason};
use trodden_engine::{
    FlowResult, Job, Options, Project, RecordingEngine, Run, RunKind, Selection, Strength, strengthen,
};

use super::project;
use super::verify::ask_before_writing;
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, BOLD, GOOD, RunPrinter, StepList, count};

#[derive(Args)]
pub struct Record {
    /// Where to begin: an address, or a path of the project's app
    url: Option<String>,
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
        let browser =
            Options { environment: self.env, device: self.device, headed: !self.headless, ..Options::default() };
        let options = RecordOptions {
            start: self.url,
            out: self.out,
            name: self.name,
            overwrite: self.overwrite,
            person: self.person,
            engine: self.engine,
            debugging_port: self.cdp_port,
            browser: browser.clone(),
        };
        let (list, interrupts) = (StepList::new(), Interrupts::listen()?);
        let recording = record(&project, &options, &|event| list.show(event), &interrupts.next()).await;
        list.finish();
        let recording = recording?;

        println!("\nSaved {} to {BOLD}{}{BOLD:#}", count(recording.steps, "step"), recording.path.display());
        super::versions::record(&project, std::slice::from_ref(&recording.path), Reason::Recorded).await?;
        for name in recording.secrets.keys().collect::<std::collections::BTreeSet<_>>() {
            println!(
                "The flow reads its password from {name}. Set that, or run: {BOLD}trodden vault set {name}{BOLD:#}"
            );
        }
        interrupts.pause();
        offer_unique(&project, &recording).await?;
        if self.no_verify {
            return Ok(Exit::Passed);
        }
        let options = Options {
            url: Some(recording.url.clone()),
            secrets: recording.secrets.clone(),
            headed: false,
            allow_writes: self.allow_writes,
            ..browser
        };
        verify(&project, &recording, &options, &interrupts).await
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

/// Verifies until it passes, or nobody chooses another remedy.
async fn verify(project: &Project, recording: &Recording, options: &Options, interrupts: &Interrupts) -> Result<Exit> {
    let selection = Selection { paths: vec![recording.path.clone()], ..Selection::default() };
    let mut has_offered = false;
    loop {
        println!();
        interrupts.pause();
        let mut job = Job::prepare(RunKind::Verify, project, &selection, options).await?;
        if let Err(refusal) = ask_before_writing(&mut job) {
            println!("It stays a draft: {refusal}");
            return Ok(Exit::Passed);
        }
        let options = &Options { allow_writes: job.allows_writes(), ..options.clone() };
        let (run, results) = watch_keeping(&job, project, RunKind::Verify, interrupts).await?;
        if run.totals.passed == 1
            && !std::mem::replace(&mut has_offered, true)
            && offer_expectations(project, &results[0], &selection, options, interrupts).await?
        {
            continue;
        }
        let failure =
            results.iter().filter(|_| !has_offered).find_map(|flow| flow.deciding_attempt()?.failure.as_ref());
        let alternatives_for =
            failure.map(|failure| recording.alternatives_for(project, failure)).transpose()?.unwrap_or_default();
        if !alternatives_for.is_empty() {
            println!("\nThat step worked while you were recording. It could be one of these instead:");
        }
        for (number, alternative) in (1..).zip(&alternatives_for) {
            println!("  {BOLD}{number}{BOLD:#}  {alternative}");
        }
        interrupts.pause();
        let question = "Which one? (Enter keeps the draft as it is)";
        let chosen =
            alternatives_for.first().and_then(|_| terminal::ask(question)?.parse::<usize>().ok()?.checked_sub(1));
        match chosen.and_then(|index| alternatives_for.get(index)) {
            Some(alternative) => {
                recording.apply(alternative)?;
                versions::record(project, &selection.paths, Reason::Recorded).await?;
            }
            None if run.totals.passed == 1 => return Ok(Exit::Passed),
            None => {
                match versions::discard(project, &recording.path).await? {
                    Some(_) => println!("The flow stays as it was recorded."),
                    None => println!("It stays a draft. When it is ready: trodden verify {}", recording.path.display()),
                }
                return Ok(run.totals.into());
            }
        }
    }
}

/// Offers what the proof proposes for a weak flow, or what two runs bear out for one that expects nothing. True if that
/// has become the flow's pending version.
async fn offer_expectations(
    project: &Project,
    verified: &FlowResult,
    selection: &Selection,
    options: &Options,
    interrupts: &Interrupts,
) -> Result<bool> {
    let path = &selection.paths[0];
    let mut proposal = verified.proposal.clone();
    let is_status_only = verified.proof.as_ref().is_some_and(|proof| proof.strength == Strength::StatusOnly);
    interrupts.pause();
    if is_status_only {
        match terminal::confirm("\nThe flow expects nothing. Draft expectations from two more runs?") {
            Some(true) => {
                let job = Job::prepare(RunKind::Draft, project, selection, options).await?;
                proposal = watch_keeping(&job, project, RunKind::Draft, interrupts)
                    .await?
                    .1
                    .pop()
                    .and_then(|result| result.proposal);
            }
            _ => println!("To see what it could expect: trodden draft {}", path.display()),
        }
    }
    let Some(proposal) = proposal else { return Ok(false) };
    proposal.steps.iter().filter(|_| is_status_only).for_each(|step| println!("  {GOOD}+{GOOD:#} {step}"));
    interrupts.pause();
    if terminal::confirm("Add the proposed steps?") != Some(true) {
        return Ok(false);
    }
    let reason = if is_status_only { Reason::Drafted } else { Reason::Strengthened };
    Ok(strengthen::propose(project, path, &proposal.flow, reason).await.map(|()| true)?)
}

async fn watch_keeping(
    job: &Job,
    project: &Project,
    kind: RunKind,
    interrupts: &Interrupts,
) -> Result<(Run, Vec<FlowResult>)> {
    let live = RunPrinter::new(project.root.clone(), kind, false);
    Ok(job.execute_with_results(&|event| live.show(event), &interrupts.next()).await?)
}
