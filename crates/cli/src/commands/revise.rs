//! `fix`, `enhance` and `edit`.

use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::Args;
use trodden_author::assist::{
    AssistEvent, Assistant, Case, CaseResults, EditReply, Editing, FIX_ATTEMPTS, GenerateRequest,
};
use trodden_engine::versions::Reason;

use super::assisted::{Choice, Flags, ProposalPrompt, exit_of};
use super::project;
use crate::exit::Exit;
use crate::terminal::AssistPrinter;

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
    #[arg(long, default_value_t = 5, value_name = "N")]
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
        let proposer = prompt.proposer(project()?, self.flags.options(), &tell);
        let (original, model) = (proposer.original(&self.flow)?, prompt.model_for(&proposer)?);
        let assistant = Assistant { proposer: &proposer, model: &model };
        let (finished, stop) = assistant.fix(original, FIX_ATTEMPTS).await;
        prompt.conclude(&proposer, Ok(CaseResults::of(finished, stop))).await
    }
}

impl Enhance {
    pub async fn execute(self) -> Result<Exit> {
        let printer = AssistPrinter::new(self.flags.json);
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, false, &printer)?, |event: AssistEvent| printer.show(event));
        let proposer = prompt.proposer(project()?, self.flags.options(), &tell);
        let like = Case::new(String::new(), proposer.project.flows_folder(), Reason::AiEnhance);
        let request =
            GenerateRequest::Beside { flow: self.flow.clone(), wish: self.wish.clone(), most: self.max_cases };
        let all = async |names: Vec<String>| Ok((0..names.len()).collect());
        prompt.conclude(&proposer, proposer.generate((request, like), || prompt.model_for(&proposer), all).await).await
    }
}

impl Edit {
    pub async fn execute(self) -> Result<Exit> {
        let printer = AssistPrinter::new(self.flags.json);
        let (prompt, tell) =
            (ProposalPrompt::new(&self.flags, self.allow_loss, &printer)?, |event: AssistEvent| printer.show(event));
        let proposer = prompt.proposer(project()?, self.flags.options(), &tell);
        let (original, model) = (proposer.original(&self.flow)?, prompt.model_for(&proposer)?);
        let assistant = Assistant { proposer: &proposer, model: &model };
        let (mut editing, mut words) = (Editing::new(&assistant, original), self.change.clone());
        loop {
            let (finished, stop) = match editing.say(&words).await {
                (EditReply::Finished(finished), stop) => (finished, stop),
                (EditReply::Question(question), _) => {
                    printer.rest();
                    match self.flags.json {
                        true => println!("{}", serde_json::json!({ "event": "question", "question": question })),
                        false => println!("The model asks: {}", question.replace('\n', " ")),
                    }
                    match prompt.can_ask().then(|| prompt.ask(">")).flatten() {
                        Some(answer) => words = answer,
                        None => return Ok(Exit::BadInput),
                    }
                    continue;
                }
            };
            let choice = match &finished.item {
                Some(id) => prompt.decide(&proposer, id, true).await?,
                None if stop.is_none() && prompt.can_ask() => prompt
                    .ask("Say it another way, or press Enter to end:")
                    .filter(|it| !it.is_empty())
                    .map_or(Choice::Decided, Choice::More),
                None => Choice::Decided,
            };
            match choice {
                Choice::More(more) => words = more,
                choice => {
                    let results = CaseResults::of(finished, stop);
                    return prompt
                        .sum_up(&proposer, &results.all)
                        .map(|()| exit_of(&results, matches!(choice, Choice::Held)));
                }
            }
        }
    }
}
