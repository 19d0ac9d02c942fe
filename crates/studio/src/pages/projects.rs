//! Switching between projects.

use askama::Template;
use serde::Deserialize;
use trodden_common::{Error, Result};

use crate::context::Context;
use crate::reply::{Answer, Nothing, Page};

#[derive(Template)]
#[template(path = "projects.html")]
struct Projects<'a> {
    /// Each one's id, name and folder.
    all: Vec<(String, String, String)>,
    current: &'a str,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let projects = context.studio.projects.lock().clone();
    let all = projects.iter().map(|it| (it.id.clone(), it.name(), it.root.display().to_string())).collect();
    Ok(Page::new("", "Projects", &Projects { all, current: &context.workspace.id }))
}

#[derive(Deserialize)]
pub struct Folder {
    folder: String,
}

pub async fn open(context: &Context, Folder { folder }: Folder) -> Result<Answer> {
    let folder = std::path::Path::new(folder.trim());
    if !folder.is_absolute() && !folder.starts_with("~") {
        return Err(Error::Request("give the folder's whole path".into()));
    }
    Ok(Answer::go(format!("../{}/", context.studio.open(folder)?.id)))
}
