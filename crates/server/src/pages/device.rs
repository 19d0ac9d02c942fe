//! Approving a machine's sign-in.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use crate::App;
use crate::access::Person;
use crate::accounts::organisations;
use crate::database::tables::{device, organisation};
use crate::layout::Frame;
use crate::problem::{Problem, Result};
use crate::sequel::Sequel;

const DEVICE: &str = "/-/device";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    code: String,
    organisation: String,
    /// Anything, if the button was pressed.
    approve: String,
}

#[derive(Template)]
#[template(path = "device.html")]
struct Device {
    /// Absent until a code has been typed.
    device: Option<device::Model>,
    /// Those that it can be approved for.
    organisations: Vec<organisation::Model>,
}

pub async fn show(
    State(app): State<Arc<App>>,
    Person(person): Person,
    mut frame: Frame,
    Query(asked): Query<Fields>,
) -> Result<Response> {
    if let Some(done) = frame.sequel.done.take() {
        return Ok(frame.message(&done, "you can close this page"));
    }
    let found = if asked.code.is_empty() { None } else { Some(app.waiting_device(&asked.code, person.id).await) };
    let device = match found.transpose() {
        Ok(device) => device,
        Err(problem) => return Ok(Sequel::at(DEVICE).refusing(problem, &[])?.into_response()),
    };
    let mut organisations = organisations::of_person(&app.database, person.id).await?;
    organisations.retain(|own| device.as_ref().and_then(|it| it.wanted.as_ref()).is_none_or(|name| *name == own.name));
    Ok(frame.page("Sign a machine in", &Device { device, organisations }))
}

pub async fn decide(State(app): State<Arc<App>>, Person(person): Person, Form(given): Form<Fields>) -> Result<Sequel> {
    let own = organisations::of_person(&app.database, person.id).await?;
    let (chosen, done) = match own.iter().find(|it| it.name == given.organisation) {
        _ if given.approve.is_empty() => (None, "The machine was denied".to_owned()),
        Some(chosen) => (Some(chosen), format!("The machine is signed in to {}", chosen.name)),
        None => return Sequel::at(DEVICE).refusing(Problem::missing("organisation"), &[]),
    };
    match app.decide_device(&given.code, person.id, chosen).await {
        Ok(()) => Ok(Sequel::at(DEVICE).saying(done)),
        Err(problem) => Sequel::at(DEVICE).refusing(problem, &[]),
    }
}
