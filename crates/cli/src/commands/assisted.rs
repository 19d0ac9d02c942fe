//! What the commands that write flows for review share: their flags, and showing each proposal to be decided on.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use trodden_app::Frontend;
use trodden_app::assist::{
    AssistError, AssistListener, AssistResult, AssistSession, CaseOutcome, CaseResult, CaseResults,
};
use trodden_app::review::{Review, ReviewEntry};
use trodden_common::Error;
use trodden_flow::Time;
use trodden_project::{AppOptions, Project};

use super::browser_flag::BrowserFlag;
use super::review::show;
use crate::exit::{Exit, Interrupts};
use crate::terminal::{self, AssistPrinter, BAD, BOLD, GOOD, WARN};
use crate::terminal::{eprintln, println};

#[derive(Args)]
pub struct Flags {
    /// The app's address
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    pub env: Option<String>,
    #[command(flatten)]
    pub browser: BrowserFlag,
    /// Emulate a phone or tablet, such as "iPhone 15"
    #[arg(long, value_name = "NAME")]
    pub device: Option<String>,
    /// How long each step may wait [default: 5s]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Time>,
    /// Stop after so many tokens [default: trodden.yaml's, or 1000000]
    #[arg(long, value_name = "TOKENS")]
    pub budget: Option<u64>,
    /// Change data although the app, or its API, is on another machine
    #[arg(long)]
    pub allow_writes: bool,
    /// Accept, without asking, each flow that verifies and loses nothing
    #[arg(long, short)]
    pub yes: bool,
    /// Print one JSON event on each line, and ask nothing
    #[arg(long)]
    pub json: bool,
}

/// One command's dealings with the person.
pub struct ProposalPrompt<'a> {
    pub flags: &'a Flags,
    /// With `--yes`, accept a change that may make a flow prove less too.
    pub allow_loss: bool,
    pub printer: &'a AssistPrinter,
    pub interrupts: Interrupts,
}

pub enum Choice {
    Decided,
    /// `--yes` did not accept it.
    Held,
    /// The person's next request.
    More(String),
}

impl Flags {
    pub fn options(&self) -> AppOptions {
        let (url, environment, device) = (self.url.clone(), self.env.clone(), self.device.clone());
        AppOptions {
            url,
            environment,
            device,
            browsers: self.browser.names(),
            timeout: self.timeout.map(|time| time.0),
            allow_writes: self.allow_writes,
            ..AppOptions::default()
        }
    }
}

impl<'a> ProposalPrompt<'a> {
    pub fn new(flags: &'a Flags, allow_loss: bool, printer: &'a AssistPrinter) -> Result<Self> {
        Ok(Self { flags, allow_loss, printer, interrupts: Interrupts::listen()? })
    }

    pub fn can_ask(&self) -> bool {
        !self.flags.yes && !self.flags.json && terminal::can_ask()
    }

    pub fn session<'s>(
        &'s self,
        project: Project,
        options: AppOptions,
        listener: AssistListener<'s>,
    ) -> AssistSession<'s> {
        AssistSession::new(project, options, self.flags.budget, listener, self)
    }

    pub fn ask(&self, question: &str) -> Option<String> {
        self.printer.rest();
        self.interrupts.while_asking(|| terminal::ask_verbatim(question))
    }

    /// Has each proposal decided on, and sums up.
    pub async fn conclude(&self, session: &AssistSession<'_>, results: AssistResult<CaseResults>) -> Result<Exit> {
        let (results, mut is_held) = match results {
            Ok(results) if results.all.is_empty() => return Ok(Exit::Passed),
            Ok(results) => (results, false),
            Err(stop) => return exit_for(stop),
        };
        for id in
            results.all.iter().filter_map(|it| it.item.as_ref()).filter(|_| self.flags.yes || !session.is_cancelled())
        {
            is_held |= matches!(self.decide(session, id, false).await?, Choice::Held);
        }
        self.sum_up(session, &results.all)?;
        Ok(exit_of(&results, is_held))
    }

    pub fn sum_up(&self, session: &AssistSession<'_>, all: &[CaseResult]) -> Result<()> {
        self.printer.rest();
        let review = Review::open(session.project(), None)?;
        let waiting = all.iter().filter(|it| it.item.as_ref().is_some_and(|id| review.find(id).is_some())).count();
        let with = |outcomes: &[CaseOutcome]| all.iter().filter(|it| outcomes.contains(&it.outcome)).count();
        if !self.flags.json {
            let mut outcomes = indexmap::IndexSet::new();
            outcomes.extend(all.iter().map(|it| it.outcome.to_string()).zip(all.iter().map(|it| with(&[it.outcome]))));
            let counts = outcomes.iter().map(|(outcome, count)| format!("{outcome}: {count}"));
            println!("\n{}", Vec::from_iter(counts.chain(self.printer.tokens())).join(" · "));
            if waiting > 0 {
                println!("Nothing is saved until it is accepted: {BOLD}trodden review{BOLD:#} has {waiting} waiting.");
            }
        }
        Ok(())
    }

    /// With `takes_more`, the person may answer with another request.
    pub async fn decide(&self, session: &AssistSession<'_>, id: &str, takes_more: bool) -> Result<Choice> {
        let review = Review::open(session.project(), None)?;
        while let Some(pending) = review.find(id) {
            self.printer.rest();
            if !self.flags.json {
                println!();
                show(&pending);
            }
            if self.flags.yes && !pending.view.cautions.is_empty() && !self.allow_loss {
                self.report(
                    &pending,
                    "held",
                    format!("it may prove less than before; if you agree, run `trodden review --accept {id}`"),
                );
                return Ok(Choice::Held);
            } else if !self.flags.yes && !self.can_ask() {
                self.flags.json.then(|| self.report(&pending, "waiting", String::new()));
                break;
            }
            let more = if takes_more { ", or say what else to change:" } else { "?" };
            let answer = if self.flags.yes {
                Some("a".to_owned())
            } else {
                self.ask(&format!("[a]ccept, [e]dit, [r]eject or [s]kip{more}"))
            };
            match answer.as_deref().map_or("s".to_owned(), str::to_lowercase).as_str() {
                "a" | "accept" | "y" | "yes" => {
                    self.report(&pending, "accepted", review.decide(&pending.item, true).await?)
                }
                "r" | "reject" | "n" | "no" => {
                    self.report(&pending, "rejected", review.decide(&pending.item, false).await?)
                }
                "e" | "edit" => self.amend(session, &review, &pending).await?,
                "s" | "skip" | "q" => break,
                words if takes_more && words.len() > 1 => return Ok(Choice::More(answer.unwrap_or_default())),
                _ => {}
            }
        }
        Ok(Choice::Decided)
    }

    fn report(&self, pending: &ReviewEntry, decision: &str, message: String) {
        let style = if decision == "accepted" { GOOD } else { WARN };
        match self.flags.json {
            true => println!(
                "{}",
                json!({ "event": "proposal", "decision": decision, "message": message, "proposal": pending })
            ),
            false => println!("{style}{decision}{style:#}: {message}"),
        }
    }

    /// The person's text is verified like the model's. It is offered to them again until it passes, or they give it up.
    async fn amend(&self, session: &AssistSession<'_>, review: &Review<'_>, pending: &ReviewEntry) -> Result<()> {
        let candidate = review.candidate(&pending.item).map_err(Error::Request)?;
        let folder = trodden_flow::fs::private_folder("trodden-edit-", None)?;
        let path = folder.path().join(candidate.file.path().file_name().unwrap_or_default());
        std::fs::write(&path, &candidate.file.source.text)?;
        loop {
            self.edit_file(&path)?;
            let why = match session
                .amend(&pending.item.id, trodden_flow::Source::read(&path, 1 << 20).map_err(Error::from)?.text)
                .await
            {
                Ok(finished) if finished.item.is_some() => return Ok(()),
                Ok(finished) => format!("{}: {}", finished.outcome, finished.detail),
                Err(stop) => stop.to_string(),
            };
            self.printer.rest();
            eprintln!("{BAD}error{BAD:#}: {why}");
            if self
                .ask("Edit it again? Otherwise your edit is dropped. [Y/n]")
                .is_none_or(|it| it.starts_with(['n', 'N']))
            {
                return Ok(());
            }
        }
    }

    pub fn edit_file(&self, path: &Path) -> Result<()> {
        self.printer.rest();
        edit::edit_file(path)
            .map_err(|error| Error::Request(format!("no editor could be used ({error}); set EDITOR")).into())
    }
}

impl Frontend for ProposalPrompt<'_> {
    fn cancel(&self) -> CancellationToken {
        self.interrupts.next()
    }

    fn agrees(&self, warning: &str) -> Option<bool> {
        let answer = self.can_ask().then(|| self.ask(&format!("Careful: {warning}. Go on? [y/N]")))??;
        Some(answer.starts_with(['y', 'Y']))
    }
}

pub fn exit_of(results: &CaseResults, is_held: bool) -> Exit {
    match &results.stop {
        Some(AssistError::Cancelled) => Exit::Interrupted,
        Some(AssistError::Fault(error)) if error.is_bad_input() => Exit::BadInput,
        Some(AssistError::Fault(_)) => Exit::CouldNotRun,
        _ if is_held || results.has_failure() => Exit::FlowFailed,
        _ => Exit::Passed,
    }
}

/// For work that ended before it had any outcome.
fn exit_for(stop: AssistError) -> Result<Exit> {
    match stop {
        AssistError::Cancelled => Ok(Exit::Interrupted),
        AssistError::Fault(error) => Err(error.into()),
        other => {
            eprintln!("{BAD}error{BAD:#}: {other}");
            Ok(Exit::FlowFailed)
        }
    }
}
