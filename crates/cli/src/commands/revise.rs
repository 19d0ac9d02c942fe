//! `fix`, `enhance` and `edit`.

use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::Args;
use trodden_author::assist::{Answer, Assistant, Editing, News, Stop};

use super::assisted::{Choice, Desk, Flags, exit_for};
use super::project;
use crate::exit::Exit;
use crate::terminal::Bulletin;

const FIX_ATTEMPTS: usize = 3;

#[derive(Args)]
pub struct Fix {
    /// The flow that fails
    flow: PathBuf,
    /// With --yes, accept a repair that changes an expectation too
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
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, self.allow_loss, &bulletin)?, |news: News| bulletin.show(news));
        let mut workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let (original, model) = (workshop.original(&self.flow)?, desk.model_for(&mut workshop)?);
        let assistant = Assistant { workshop, model: &model };
        let (finished, stop) = assistant.fix(original, FIX_ATTEMPTS).await;
        desk.conclude(&assistant.workshop, &[finished], stop).await
    }
}

impl Enhance {
    pub async fn execute(self) -> Result<Exit> {
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, false, &bulletin)?, |news: News| bulletin.show(news));
        let mut workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let (original, model) = (workshop.original(&self.flow)?, desk.model_for(&mut workshop)?);
        let assistant = Assistant { workshop, model: &model };
        match assistant.plan_beside(&original, self.wish.as_deref(), self.max_cases).await {
            Ok(cases) if cases.is_empty() => {
                exit_for(Stop::GaveUp("the model found no case that is not covered".into()))
            }
            Ok(cases) => {
                let (all, stop) = assistant.write_all(&cases).await;
                desk.conclude(&assistant.workshop, &all, stop).await
            }
            Err(stop) => exit_for(stop),
        }
    }
}

impl Edit {
    pub async fn execute(self) -> Result<Exit> {
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, self.allow_loss, &bulletin)?, |news: News| bulletin.show(news));
        let mut workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let (original, model) = (workshop.original(&self.flow)?, desk.model_for(&mut workshop)?);
        let assistant = Assistant { workshop, model: &model };
        let (mut editing, mut words) = (Editing::new(&assistant, original), self.change.clone());
        loop {
            let (finished, stop) = match editing.say(&words).await {
                (Answer::Finished(finished), stop) => (finished, stop),
                (Answer::Question(question), _) => {
                    bulletin.rest();
                    match self.flags.json {
                        true => println!("{}", serde_json::json!({ "event": "question", "question": question })),
                        false => println!("The model asks: {}", question.replace('\n', " ")),
                    }
                    match desk.can_ask().then(|| desk.ask(">")).flatten() {
                        Some(answer) => words = answer,
                        None => return Ok(Exit::BadInput),
                    }
                    continue;
                }
            };
            let choice = match &finished.item {
                Some(id) => desk.decide(&assistant.workshop, id, true).await?,
                None if stop.is_none() && desk.can_ask() => desk
                    .ask("Say it another way, or press Enter to end:")
                    .filter(|it| !it.is_empty())
                    .map_or(Choice::Decided, Choice::More),
                None => Choice::Decided,
            };
            match choice {
                Choice::More(more) => words = more,
                choice => return desk.sum_up(&assistant.workshop, &[finished], stop, matches!(choice, Choice::Held)),
            }
        }
    }
}
