//! Renaming and deleting a project.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use axum::{Extension, Form};
use serde::Deserialize;

use crate::access::{Member, Project};
use crate::layout::Frame;
use crate::problem::{Problem, Result};
use crate::sequel::Sequel;
use crate::{App, projects};

#[derive(Template)]
#[template(path = "project_settings.html")]
struct Settings<'a> {
    organisation: &'a str,
    name: &'a str,
    keep_days: u16,
    sequel: &'a Sequel,
}

#[derive(Deserialize)]
pub struct Fields {
    name: String,
}

fn page_of(member: &Member, project: &str) -> Sequel {
    Sequel::at(format!("/{}/{project}/settings", member.organisation.name))
}

pub async fn show(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    frame: Frame,
) -> Response {
    let (organisation, name) = (&*member.organisation.name, &*project.name);
    frame.page(name, &Settings { organisation, name, keep_days: app.keep_days, sequel: &frame.sequel })
}

pub async fn rename(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Form(given): Form<Fields>,
) -> Result<Sequel> {
    match projects::rename(&app.database, project.id, &given.name).await {
        Ok(name) => Ok(page_of(&member, &name).saying(format!("the project {} is now {name}", project.name))),
        Err(problem) => page_of(&member, &project.name).refusing(problem, &[("name", &given.name)]),
    }
}

pub async fn delete(
    State(app): State<Arc<App>>,
    Extension(member): Extension<Member>,
    Project(project): Project,
    Form(given): Form<Fields>,
) -> Result<Sequel> {
    if given.name.trim() != project.name {
        let problem =
            Problem::bad(format!("nothing was deleted, since the name that was typed is not {}", project.name));
        return page_of(&member, &project.name).refusing(problem, &[]);
    }
    app.delete_project(project.id).await?;
    Ok(Sequel::at(format!("/{}", member.organisation.name))
        .saying(format!("the project {} has been deleted", project.name)))
}
