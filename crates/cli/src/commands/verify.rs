//! `verify`.

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trodden_app::CommentTarget;
use trodden_app::run::{JobOptions, RunCommand, RunRequest, VerifyOptions, run};
use trodden_proof::Strength;

use super::project;
use super::run_flags::{RunFlags, clear_junit};
use crate::console::Console;
use crate::exit::Exit;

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
        clear_junit(self.flags.junit.as_deref())?;
        let Self { no_proof, require, max_sabotages: most_sabotages, allow_loss, ref flags, .. } = self;
        let verify = VerifyOptions { no_proof, require, most_sabotages, allow_loss, is_rehearsed: false };
        let request = RunRequest {
            kind: if self.strengthen { RunCommand::Strengthen } else { RunCommand::Verify },
            selection: flags.which.clone().into(),
            options: JobOptions { verify, ..flags.options(self.allow_writes)? },
        };
        let project = project()?;
        let completed = run(&project, request, &CommentTarget::default(), &Console::new(&project, flags.json)).await?;
        flags.deliver(&project, completed).await
    }
}
