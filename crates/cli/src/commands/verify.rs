use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trodden_engine::{Error, Job, Options, RunKind, Strength};
use trodden_team::runs::Emit;

use super::announcing::watch_and_share;
use super::project;
use super::run_flags::RunFlags;
use crate::exit::{Exit, Interrupts};
use crate::terminal;

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    flags: RunFlags,
    /// Verify away from this machine without asking, though the flows may change data there
    #[arg(long)]
    allow_writes: bool,
    /// Only check that the flows pass twice, and not that they fail when the app is sabotaged
    #[arg(long, conflicts_with_all = ["require", "max_sabotages", "strengthen"])]
    no_proof: bool,
    /// Apply what is proposed for weak flows, and verify them again
    #[arg(long)]
    strengthen: bool,
    /// Fail a flow that is weaker than this
    #[arg(long, value_name = "STRENGTH", value_parser = PossibleValuesParser::new(["strong", "weak"]).map(strength_named))]
    require: Option<Strength>,
    /// The most sabotaged runs for one flow [default: 20]
    #[arg(long, value_name = "N")]
    max_sabotages: Option<usize>,
    /// Accept a pending version that loses a person, a file or an expectation
    #[arg(long)]
    allow_loss: bool,
}

fn strength_named(name: String) -> Strength {
    if name == "strong" { Strength::Strong } else { Strength::Weak }
}

impl Verify {
    pub async fn execute(self) -> Result<Exit> {
        let (project, flags, selection) = (project()?, &self.flags, self.flags.which.clone().into());
        let options = Options {
            no_proof: self.no_proof,
            require: self.require,
            most_sabotages: self.max_sabotages,
            allow_loss: self.allow_loss,
            allow_writes: self.allow_writes,
            ..flags.options()
        };
        let mut job = Job::prepare(RunKind::Verify, &project, &selection, &options).await?;
        ask_before_writing(&mut job)?;
        let cancel = Interrupts::listen()?.next();
        let mut strengthened = None;
        let work = async |emit: Emit<'_>| match self.strengthen {
            true => Ok(strengthened.insert(job.strengthen(&selection, &options, emit, &cancel).await?).run.clone()),
            false => job.execute(emit, &cancel).await,
        };
        let (run, _) = watch_and_share(&project, (RunKind::Verify, flags.json), &cancel, work).await?;
        match strengthened {
            Some(results) => flags.deliver(&results),
            None => flags.deliver_stored(&project, &run).await,
        }
    }
}

pub fn ask_before_writing(job: &mut Job) -> Result<(), Error> {
    job.check_writes(|warning| terminal::confirm(&format!("Careful: {warning}. Go on?")))
}
