//! `fix`, `enhance` and `edit`.

use std::path::PathBuf;

use anstream::println;
use anyhow::Result;
use clap::Args;
use trodden_author::assist::{Answer, Assistant, Brief, Case, Editing, FIX_ATTEMPTS, Harvest, News};
use trodden_engine::versions::Reason;

use super::assisted::{Choice, Desk, Flags, exit_of};
use super::project;
use crate::exit::Exit;
use crate::terminal::Bulletin;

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
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, self.allow_loss, &bulletin)?, |news: News| bulletin.show(news));
        let workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let (original, model) = (workshop.original(&self.flow)?, desk.model_for(&workshop)?);
        let assistant = Assistant { workshop: &workshop, model: &model };
        let (finished, stop) = assistant.fix(original, FIX_ATTEMPTS).await;
        desk.conclude(&workshop, Ok(Harvest::of(finished, stop))).await
    }
}

impl Enhance {
    pub async fn execute(self) -> Result<Exit> {
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, false, &bulletin)?, |news: News| bulletin.show(news));
        let workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let like = Case::new(String::new(), workshop.project.flows_folder(), Reason::AiEnhance);
        let brief = Brief::Beside { flow: self.flow.clone(), wish: self.wish.clone(), most: self.max_cases };
        let all = async |names: Vec<String>| Ok((0..names.len()).collect());
        desk.conclude(&workshop, workshop.fulfil((brief, like), || desk.model_for(&workshop), all).await).await
    }
}

impl Edit {
    pub async fn execute(self) -> Result<Exit> {
        let bulletin = Bulletin::new(self.flags.json);
        let (desk, tell) = (Desk::new(&self.flags, self.allow_loss, &bulletin)?, |news: News| bulletin.show(news));
        let workshop = desk.workshop(project()?, self.flags.options(), &tell);
        let (original, model) = (workshop.original(&self.flow)?, desk.model_for(&workshop)?);
        let assistant = Assistant { workshop: &workshop, model: &model };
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
                Some(id) => desk.decide(&workshop, id, true).await?,
                None if stop.is_none() && desk.can_ask() => desk
                    .ask("Say it another way, or press Enter to end:")
                    .filter(|it| !it.is_empty())
                    .map_or(Choice::Decided, Choice::More),
                None => Choice::Decided,
            };
            match choice {
                Choice::More(more) => words = more,
                choice => {
                    let harvest = Harvest::of(finished, stop);
                    return desk
                        .sum_up(&workshop, &harvest.all)
                        .map(|()| exit_of(&harvest, matches!(choice, Choice::Held)));
                }
            }
        }
    }
}
