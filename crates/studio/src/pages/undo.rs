//! What has just been decided or deleted, with a way back.

use askama::Template;
use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use trodden_app::undo::{self, UndoKind, Undoable};
use trodden_common::{Error, Result};

use crate::context::Context;
use crate::reply::Answer;

const SHOWN_FOR: TimeDelta = TimeDelta::minutes(15);
const MOST_SHOWN: usize = 3;

#[derive(Template)]
#[template(path = "undo.html")]
pub struct Recent {
    all: Vec<Undoable>,
}

impl Recent {
    pub fn of(context: &Context, kind: UndoKind) -> Self {
        let recent = Undoable::all(&context.project).take_while(|it| Utc::now() - it.when < SHOWN_FOR);
        Self { all: recent.filter(|it| it.kind == kind && context.visitor.is_none()).take(MOST_SHOWN).collect() }
    }
}

#[derive(Deserialize)]
pub struct Chosen {
    id: String,
    agreed: Option<String>,
}

pub async fn undo(context: &Context, Chosen { id, agreed }: Chosen) -> Result<Answer> {
    match undo::undo(&context.project, Some(&id), agreed.is_some(), context).await {
        Err(Error::NeedsConsent { warning, .. }) => Ok(Answer::ask(format!("Careful: {warning}. Go on?"))),
        undone => undone.map(|_| Answer::say("That was undone")),
    }
}
