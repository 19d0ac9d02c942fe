//! A person's organisations, keys and password.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Deserialize;

use super::{entrance, page, since};
use crate::access::{Client, Person};
use crate::accounts::organisations;
use crate::accounts::people::{self, SHORTEST_PASSWORD};
use crate::database::tables::{key, person};
use crate::problem::{Problem, Result};
use crate::{App, database, projects};

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    /// Each with its projects.
    organisations: Vec<(String, Vec<String>)>,
    is_founder: bool,
    url: &'a str,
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
}

pub async fn home(State(app): State<Arc<App>>, Person(person): Person) -> Result<Response> {
    let mut home = Home { organisations: Vec::new(), is_founder: person.is_founder, url: &app.url };
    for organisation in organisations::of_person(&app.database, person.id).await? {
        home.organisations.push((organisation.name, projects::names(&app.database, organisation.id).await?));
    }
    Ok(page("Projects", Some(&person), &home, None))
}

pub async fn create_organisation(
    State(app): State<Arc<App>>,
    Person(person): Person,
    Form(given): Form<Fields>,
) -> Result<Redirect> {
    if !person.is_founder {
        return Err(Problem::new(StatusCode::FORBIDDEN, "only the server's first account makes organisations"));
    }
    let transaction = database::begin(&app.database).await?;
    let name = organisations::create(&transaction, &given.name, person.id).await?;
    transaction.commit().await?;
    Ok(Redirect::to(&format!("/{name}")))
}

pub async fn show(State(app): State<Arc<App>>, Person(person): Person) -> Result<Response> {
    account_page(&app, &person, None).await
}

async fn account_page(app: &App, person: &person::Model, problem: Option<Problem>) -> Result<Response> {
    let own = organisations::of_person(&app.database, person.id).await?;
    let keys = key::Entity::find()
        .filter(key::Column::PersonId.eq(person.id))
        .order_by_asc(key::Column::Id)
        .all(&app.database)
        .await?;
    let named =
        |key: key::Model| own.iter().find(|it| Some(it.id) == key.organisation_id).map(|it| (key, it.name.clone()));
    Ok(page("Account", Some(person), &Account { keys: keys.into_iter().filter_map(named).collect() }, problem))
}

pub async fn change_password(
    State(app): State<Arc<App>>,
    Extension(Client(client)): Extension<Client>,
    Person(person): Person,
    Form(given): Form<Fields>,
) -> Result<Response> {
    let change = async {
        app.check_password(&person.email, &given.old, &client).await?;
        people::set_password(&app.database, person.id, app.hash_password(&given.new).await?).await
    };
    match change.await {
        Ok(()) => entrance::enter(&app, person.id, "/").await,
        Err(problem) => account_page(&app, &person, Some(problem)).await,
    }
}

pub async fn revoke(
    State(app): State<Arc<App>>,
    Person(person): Person,
    Form(given): Form<Fields>,
) -> Result<Response> {
    key::Entity::delete_by_id(given.id).filter(key::Column::PersonId.eq(person.id)).exec(&app.database).await?;
    Ok(Redirect::to("/-/account").into_response())
}
