//! `fix`, `enhance` and `edit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trodden_app::assist::{AssistEvent, Case, CaseResult, CaseResults, EditReply, GenerateRequest, MOST_CASES};
use trodden_store::versions::Reason;

use super::assisted::{Choice, Flags, ProposalPrompt, exit_of};
use super::project;
use crate::exit::Exit;
use crate::terminal::AssistPrinter;
use crate::terminal::println;

#[derive(Args)]
pub struct Fix {
    /// The flow that fails
    flow: PathBuf,
    /// With --yes, accept a fix that changes an expectation too
    #[arg(long, requires = "yes")]
    allow_loss: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
pub struct Enhance {
    /// The flow that the new ones go beside
    flow: PathBuf,
    /// What to cover, in your words
    wish: Option<String>,
    /// The most cases to plan
    #[arg(long, default_value_t = MOST_CASES, value_name = "N")]
    max_cases: usize,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
pub struct Edit {
    flow: PathBuf,
    /// What to change, in your words
    change: String,
    /// With --yes, accept a version that loses an expectation, a person or strength too
    #[arg(long, requires = "yes")]
    allow_loss: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Fix {
    pub async fn execute(self) -> Result<Exit> {
        let printer = AssistPrinter::new(self.flags.json);
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, self.allow_loss, &printer)?, |event: AssistEvent| printer.show(event));
        let session = prompt.session(project()?, self.flags.options(), &tell);
        prompt.conclude(&session, Ok(session.fix(&self.flow).await?)).await
    }
}

impl Enhance {
    pub async fn execute(self) -> Result<Exit> {
        let printer = AssistPrinter::new(self.flags.json);
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, false, &printer)?, |event: AssistEvent| printer.show(event));
        let session = prompt.session(project()?, self.flags.options(), &tell);
        let like = Case::new(String::new(), session.project().flows_folder(), Reason::AiEnhance);
        let request =
            GenerateRequest::Beside { flow: self.flow.clone(), wish: self.wish.clone(), most: self.max_cases };
        let all = async |names: Vec<String>| Ok((0..names.len()).collect());
        prompt.conclude(&session, session.generate(request, like, all).await).await
    }
}

impl Edit {
    pub async fn execute(self) -> Result<Exit> {
        let printer = AssistPrinter::new(self.flags.json);
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, self.allow_loss, &printer)?, |event: AssistEvent| printer.show(event));
        let session = prompt.session(project()?, self.flags.options(), &tell);
        let mut is_held = false;
        let answer = async |reply: &EditReply, has_stopped: bool| -> Result<Option<String>> {
            let choice = match reply {
                EditReply::Question(question) => {
                    printer.rest();
                    match self.flags.json {
                        true => println!("{}", serde_json::json!({ "event": "question", "question": question })),
                        false => println!("The model asks: {}", question.replace('\n', " ")),
                    }
                    return Ok(prompt.can_ask().then(|| prompt.ask(">")).flatten());
                }
                EditReply::Finished(CaseResult { item: Some(id), .. }) => prompt.decide(&session, id, true).await?,
                EditReply::Finished(_) if !has_stopped && prompt.can_ask() => {
                    return Ok(prompt.ask("Say it another way, or press Enter to end:").filter(|it| !it.is_empty()));
                }
                EditReply::Finished(_) => Choice::Decided,
            };
            is_held = matches!(choice, Choice::Held);
            Ok(if let Choice::More(words) = choice { Some(words) } else { None })
        };
        let (EditReply::Finished(last), stop) = session.edit(&self.flow, self.change.clone(), answer).await? else {
            return Ok(Exit::BadInput);
        };
        let results = CaseResults::of(last, stop);
        prompt.sum_up(&session, &results.all).map(|()| exit_of(&results, is_held))
    }
}
