//! Making a flow that signs one account in into one that signs in whoever acts.

use std::path::Path;

use trodden_common::Result;
use trodden_flow::template::{self, Context, Piece};
use trodden_flow::{Action, Fill, Flow, FlowFile, Step};
use trodden_project::{Project, passwords};
use trodden_store::versions::{self, Reason};
use trodden_verify::replace_words;

const USERNAME: &str = "{{username}}";
const PASSWORD: &str = "{{password}}";
/// With more texts before its one password, a form makes an account.
const MOST_TEXTS: usize = 2;

/// The account that a flow spells out.
pub struct FixedAccount {
    /// As the flow writes it. Absent if it is the acting person's already, or none is typed.
    pub username: Option<String>,
    pub password: TypedPassword,
    /// After sending the form, the flow only looks.
    pub is_all: bool,
    /// With `{{username}}` and `{{password}}`.
    pub flow: Flow,
    file: FlowFile,
}

pub enum TypedPassword {
    Secret(String),
    Literal(String),
    /// The acting person's.
    Personal,
}

impl FixedAccount {
    /// Nothing, unless the flow is one visitor's and types one password.
    pub fn of(path: &Path) -> Option<Self> {
        let file = FlowFile::read(path).ok()?;
        let steps = &file.flow.steps;
        let inputs = |(at, step): (usize, &Step)| passwords::inputs(&step.action).into_iter().map(move |it| (at, it));
        let (secrets, texts): (Vec<_>, Vec<_>) =
            steps.iter().enumerate().flat_map(inputs).partition(|(_, field)| password_in(field).is_some());
        let (sent_at, typed) = secrets.first()?;
        let is_plain = !steps.iter().any(|step| matches!(step.action, Action::As(_)));
        let password =
            password_in(typed).filter(|_| is_plain && secrets.iter().all(|(_, it)| it.value == typed.value))?;

        let is_text = |(at, field): &(usize, Fill)| at <= sent_at && !["", "true", "false"].contains(&&*field.value);
        let texts = Vec::from_iter(texts.into_iter().filter(is_text).map(|(_, field)| field.value));
        let is_fixed = |text: &&String| template::names(text).all(template::is_environment_name);
        let username = texts.last().filter(is_fixed).cloned();
        let personal = |step: &Step| {
            let replace = |text: &str, context| {
                Ok(match text {
                    _ if text == typed.value => PASSWORD.to_owned(),
                    _ if Some(text) == username.as_deref() => USERNAME.to_owned(),
                    _ if context == Context::Plain && step.action.is_expectation() => {
                        replace_words(text, username.as_slice(), |_| USERNAME.to_owned())
                    }
                    _ => text.to_owned(),
                })
            };
            let action = match step.action.is_expectation() {
                true => template::rewrite(&step.action, replace).unwrap_or_else(|_| step.action.clone()),
                // A field's label may be the very word that is typed into it.
                false => passwords::inputs(&step.action).iter().fold(step.action.clone(), |action, field| {
                    let value = replace(&field.value, Context::Plain).unwrap_or_default();
                    passwords::with_value(&action, &field.target, value)
                }),
            };
            Step { action, ..step.clone() }
        };
        let flow = Flow { steps: steps.iter().map(personal).collect(), ..file.flow.clone() };
        let acts = |step: &&Step| {
            !step.action.is_expectation()
                && !matches!(step.action, Action::Check(_) | Action::Uncheck(_) | Action::Screenshot(_))
        };
        let is_all = texts.len() <= MOST_TEXTS && steps[sent_at + 1..].iter().filter(acts).count() == 1;
        (flow != file.flow).then_some(Self { username, password, is_all, flow, file })
    }

    /// Writes the flow as it is here, as a new version.
    pub async fn write(&self, project: &Project, path: &Path, reason: Reason) -> Result<()> {
        versions::put_in_file(project, path, &self.file.edited(&self.flow), reason, None).await.map(drop)
    }
}

fn password_in(field: &Fill) -> Option<TypedPassword> {
    match template::pieces(&field.value)[..] {
        _ if field.value == PASSWORD => Some(TypedPassword::Personal),
        [Piece::Variable(name)] if template::is_environment_name(name) && name.contains("PASS") => {
            Some(TypedPassword::Secret(name.to_owned()))
        }
        _ => passwords::literals(&Action::Fill(field.clone())).next().map(TypedPassword::Literal),
    }
}
