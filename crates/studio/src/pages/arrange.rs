//! Making, moving, renaming and deleting areas and flows.

use std::path::Path;

use askama::Template;
use serde::Deserialize;
use trodden_app::arrange::{self, Arranged, Destination, Position};
use trodden_common::{Error, Result};
use trodden_flow::fs;

use crate::context::{Context, given};
use crate::reply::{Answer, link};

/// The form that renames, moves or deletes the flow or the area that a page shows.
#[derive(Template)]
#[template(path = "arrange.html")]
pub struct ArrangeForm {
    path: String,
    title: String,
    /// Without a flow's ending.
    file_name: String,
    /// How many flows it has, if it is an area.
    flows: Option<usize>,
    home: String,
    areas: Vec<String>,
}

impl ArrangeForm {
    pub fn of(context: &Context, path: &Path, title: &str, flows: Option<usize>) -> Result<Self> {
        let (project, mut areas) = (&context.project, context.areas()?);
        areas.retain(|area| !project.path_of(area).starts_with(path));
        areas.insert(0, project.name_of(&project.flows_folder()));
        let (title, home) = (title.to_owned(), project.name_of(&path.with_file_name("")));
        Ok(Self { path: project.name_of(path), title, file_name: short_name(path), flows, home, areas })
    }
}

fn short_name(path: &Path) -> String {
    if path.is_dir() {
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    } else {
        fs::flow_stem(path)
    }
}

#[derive(Deserialize)]
pub struct NewArea {
    parent: String,
    name: String,
}

pub async fn create_area(context: &Context, new: NewArea) -> Result<Answer> {
    trodden_project::areas::create(&context.among_flows(&new.parent)?, &new.name)
        .map(|_| Answer::say(format!("The area “{}” was made", new.name.trim())))
}

#[derive(Deserialize)]
pub struct Placing {
    path: String,
    into: String,
    before: String,
    agreed: Option<String>,
}

pub async fn place(context: &Context, Placing { path, into, before, agreed }: Placing) -> Result<Answer> {
    let position =
        given(&before).map(|it| context.among_flows(&it)).transpose()?.map_or(Position::Last, Position::Before);
    let area = Some(context.among_flows(&into)?);
    let to = Destination { area, position, may_change_suites: agreed.is_some(), ..Destination::default() };
    relocate(context, &path, &to, |_| Answer::default()).await
}

#[derive(Deserialize)]
pub struct Renaming {
    path: String,
    into: String,
    name: String,
    /// The name that the form was made with.
    was: String,
    file_name: String,
    agreed: Option<String>,
}

pub async fn rename(context: &Context, form: Renaming) -> Result<Answer> {
    let own = short_name(&context.among_flows(&form.path)?);
    let title = Some(form.name).filter(|name| *name != form.was);
    // A file that was named after the flow keeps to that.
    let following = title.as_deref().filter(|_| own == fs::slug(&form.was)).map(fs::slug);
    let file_name = Some(form.file_name).filter(|typed| typed.trim() != own).or(following);
    let (area, may_change_suites) = (Some(context.among_flows(&form.into)?), form.agreed.is_some());
    let to = Destination { area, file_name, title, may_change_suites, ..Destination::default() };
    let page_of = |new: &Path| match new.is_dir() {
        true => Answer::go(link("./", "area", context.project.name_of(new))),
        false => Answer::go(link("flow", "path", context.project.name_of(new))),
    };
    relocate(context, &form.path, &to, page_of).await
}

async fn relocate(context: &Context, path: &str, to: &Destination, then: impl Fn(&Path) -> Answer) -> Result<Answer> {
    match arrange::relocate(&context.project, &context.among_flows(path)?, to, context).await {
        Ok(Arranged { path, summary }) => Ok(then(&path).saying(summary)),
        Err(Error::NeedsConsent { warning, .. }) => Ok(Answer::ask(format!("Careful: {warning}. Go on?"))),
        Err(error) => Err(error),
    }
}

#[derive(Deserialize)]
pub struct Deleting {
    path: String,
}

pub async fn delete(context: &Context, Deleting { path }: Deleting) -> Result<Answer> {
    let path = context.among_flows(&path)?;
    arrange::delete(&context.project, &path, context).await?;
    Ok(Answer::go(link("./", "area", context.project.name_of(&path.with_file_name("")))))
}
