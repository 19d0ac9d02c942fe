//! The text of a flow or of trodden.yaml, with its mistakes in place.

use std::path::{Path, PathBuf};

use askama::Template;
use serde::Deserialize;
use trodden_app::editing::{self, SaveResult};
use trodden_common::Result;
use trodden_flow::Diagnostic;
use trodden_project::moves::{MoveLog, OpenEdit};

use crate::context::Context;
use crate::reply::{Answer, diff_lines, html};

#[derive(Template)]
#[template(path = "editor.html")]
pub struct Editor {
    path: String,
    text: String,
    digest: String,
    mistakes: String,
}

#[derive(Template)]
#[template(path = "mistakes.html")]
struct Mistakes {
    /// Each with its line and column, which are 0 for a mistake in another file.
    all: Vec<(usize, usize, String)>,
}

#[derive(Template)]
#[template(path = "conflict.html")]
struct Conflict {
    digest: String,
    patch: String,
}

#[derive(Deserialize)]
pub struct Edit {
    path: String,
    text: String,
    based_on: String,
    /// The digest of the text on disk that the person has chosen to replace.
    replaces: Option<String>,
}

impl Editor {
    pub fn of(context: &Context, path: &Path) -> Result<Self> {
        let (digest, text) = editing::read(path)?;
        let mistakes = html(&Mistakes::of(context, path, &editing::mistakes_in(&context.project, path, &text)?));
        Ok(Self { path: context.project.name_of(path), text, digest, mistakes })
    }
}

impl Mistakes {
    fn of(context: &Context, path: &Path, problems: &[Diagnostic]) -> Self {
        let describe = |problem: &Diagnostic| match &problem.location {
            place if place.path == path => (place.line, place.column, context.words(&problem.gist())),
            place => (0, 0, context.words(&format!("{place}: {}", problem.gist()))),
        };
        Self { all: problems.iter().map(describe).collect() }
    }
}

impl Edit {
    /// With the digest that it is based on. Its file may have been moved since it was opened.
    fn read(&self, context: &Context) -> Result<(PathBuf, String, String)> {
        let (project, text) = (&context.project, self.text.replace("\r\n", "\n"));
        if project.root.join(&self.path) == project.config_path() {
            return Ok((context.inside(&self.path)?, self.based_on.clone(), text));
        }
        let edit = OpenEdit { name: self.path.clone(), based_on: self.based_on.clone(), text };
        let OpenEdit { name, based_on, text } = MoveLog::read(project).follow_edit(project, edit);
        Ok((context.among_flows(&name)?, based_on, text))
    }
}

pub async fn check(context: &Context, edit: Edit) -> Result<Answer> {
    let (path, _, text) = edit.read(context)?;
    Ok(Answer::problem(&Mistakes::of(context, &path, &editing::mistakes_in(&context.project, &path, &text)?)))
}

pub async fn save(context: &Context, edit: Edit) -> Result<Answer> {
    let (path, based_on, text) = edit.read(context)?;
    Ok(match editing::save(&context.project, &path, edit.replaces.as_ref().unwrap_or(&based_on), &text).await? {
        SaveResult::Saved => Answer::say("Saved"),
        SaveResult::Mistakes(problems) => {
            Answer::problem(&Mistakes::of(context, &path, &problems)).saying("Not saved: it has mistakes")
        }
        SaveResult::Conflict { digest, patch } => Answer::problem(&Conflict { digest, patch }),
    })
}
