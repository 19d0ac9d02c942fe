//! A person's organisations, keys and password.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Deserialize;

use super::{entrance, since};
use crate::access::Person;
use crate::accounts::people::{self, SHORTEST_PASSWORD};
use crate::accounts::{keys, organisations};
use crate::database::tables::key;
use crate::layout::{Frame, Question};
use crate::problem::{Problem, Result};
use crate::sequel::Sequel;
use crate::throttle::Client;
use crate::{App, database, projects};

const ACCOUNT: &str = "/-/account";

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    /// Each with its projects.
    organisations: Vec<(String, Vec<String>)>,
    is_founder: bool,
    url: &'a str,
    sequel: &'a Sequel,
}

#[derive(Template)]
#[template(path = "account.html")]
struct Account {
    /// Each with its organisation.
    keys: Vec<(key::Model, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    id: i64,
    old: String,
    new: String,
    again: String,
}

pub async fn home(State(app): State<Arc<App>>, Person(person): Person, frame: Frame) -> Result<Response> {
    let mut home =
        Home { organisations: Vec::new(), is_founder: person.is_founder, url: &app.url, sequel: &frame.sequel };
    for organisation in organisations::of_person(&app.database, person.id).await? {
        home.organisations.push((organisation.name, projects::names(&app.database, organisation.id).await?));
    }
    Ok(frame.page("Projects", &home))
}

pub async fn create_organisation(
    State(app): State<Arc<App>>,
    Person(person): Person,
    Form(given): Form<Fields>,
) -> Result<Sequel> {
    if !person.is_founder {
        return Err(Problem::new(StatusCode::FORBIDDEN, "only the server's first account makes organisations"));
    }
    let transaction = database::begin(&app.database).await?;
    match organisations::create(&transaction, &given.name, person.id).await {
        Ok(name) => Ok(transaction.commit().await.map(|()| Sequel::at(format!("/{name}")))?),
        Err(problem) => Sequel::at("/").refusing(problem, &[("name", &given.name)]),
    }
}

pub async fn show(State(app): State<Arc<App>>, Person(person): Person, frame: Frame) -> Result<Response> {
    let own = organisations::of_person(&app.database, person.id).await?;
    let keys = key::Entity::find().filter(key::Column::PersonId.eq(person.id)).order_by_asc(key::Column::Id);
    let named =
        |key: key::Model| own.iter().find(|it| Some(it.id) == key.organisation_id).map(|it| (key, it.name.clone()));
    Ok(frame.page("Account", &Account { keys: keys.all(&app.database).await?.into_iter().filter_map(named).collect() }))
}

pub async fn change_password(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Person(person): Person,
    Form(given): Form<Fields>,
) -> Result<Response> {
    let change = async {
        let person = app.check_password(&person.email, &given.old, &client).await.map_err(|why| match why.status {
            StatusCode::UNAUTHORIZED => Problem::new(why.status, "the current password is wrong"),
            _ => why,
        })?;
        let hash = app.hash_password(&given.new, &given.again).await?;
        let transaction = database::begin(&app.database).await?;
        let person = people::set_password(&transaction, person, hash).await?;
        Ok(transaction.commit().await.map(|()| person)?)
    };
    match change.await {
        Ok(person) => entrance::enter(&app, &person, Sequel::at(ACCOUNT).saying(entrance::PASSWORD_CHANGED)).await,
        Err(problem) => Ok(Sequel::at(ACCOUNT).refusing(problem, &[])?.into_response()),
    }
}

pub async fn ask_to_revoke(
    State(app): State<Arc<App>>,
    Person(person): Person,
    frame: Frame,
    Query(asked): Query<Fields>,
) -> Result<Response> {
    let key = keys::find(&app.database, asked.id, (key::Column::PersonId, person.id)).await?;
    Ok(frame.ask(&Question {
        title: format!("Revoke the key “{}”?", key.name),
        words: "The machine that has it is signed out at once.",
        button: "Revoke the key",
        address: "/-/account/revoke",
        fields: &[("id", key.id.to_string())],
        back: ACCOUNT,
    }))
}

pub async fn revoke(State(app): State<Arc<App>>, Person(person): Person, Form(given): Form<Fields>) -> Result<Sequel> {
    match keys::revoke(&app.database, given.id, (key::Column::PersonId, person.id)).await {
        Ok(done) => Ok(Sequel::at(ACCOUNT).saying(done)),
        Err(problem) => Sequel::at(ACCOUNT).refusing(problem, &[]),
    }
}
