//! Ordered lists of flows, with why each exists.

use askama::Template;
use serde::Deserialize;
use trodden_common::{Error, Result};
use trodden_flow::digest;
use trodden_project::suites::{self, Details, SuiteFile};

use crate::context::{AppChoices, Context, given};
use crate::reply::{Answer, Page, link};

#[derive(Deserialize)]
pub struct Asked {
    name: Option<String>,
}

#[derive(Template)]
#[template(path = "suites.html")]
struct Suites<'a> {
    all: &'a [SuiteFile],
    chosen: Option<&'a SuiteFile>,
    /// Each of its entries, with its flow's name unless it is a folder.
    entries: Vec<(&'a str, Option<&'a str>)>,
    /// The paths that can be added.
    offered: Vec<String>,
    problems: Vec<String>,
    places: AppChoices,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let (project, mut problems) = (&context.project, Vec::new());
    let (all, listed) = (suites::all(project, &mut problems)?, context.workspace.flow_cache.lock().list(project)?);
    let named = asked.name.map(|name| SuiteFile::named(project, &name)).transpose()?;
    let chosen = named.as_ref().or(all.first());
    let name_of = |entry: &str| listed.rows.get(&project.root.join(entry)).map(|row| row.name.as_str());
    let entries =
        chosen.iter().flat_map(|file| &file.suite.flows).map(|entry| (entry.as_str(), name_of(entry))).collect();
    let mut offered = Vec::from_iter(
        listed
            .tree
            .areas()
            .map(|area| project.name_of(&area.folder))
            .chain(listed.rows.values().map(|row| row.path.clone())),
    );
    offered.sort();
    let problems = problems.iter().map(|problem| context.words(problem)).collect();
    Ok(Page::new(
        "suites",
        "Suites",
        &Suites { all: &all, chosen, entries, offered, problems, places: context.places() },
    ))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change {
    name: String,
    intent: Option<String>,
    /// The mark of the intent that the form was made with.
    based_on: Option<String>,
    agreed: Option<String>,
    add: String,
    remove: String,
    /// The place of the entry that goes up.
    raise: Option<usize>,
    delete: bool,
    is_new: bool,
}

pub async fn change(context: &Context, change: Change) -> Result<Answer> {
    let (project, name) = (&context.project, &change.name);
    match &change {
        Change { delete: true, .. } => {
            return suites::delete(project, name)
                .map(|_| Answer::go("suites").saying("The suite was deleted, and its flows stay"));
        }
        Change { raise: Some(index), .. } => suites::reorder(project, name, *index)?,
        Change { remove, .. } if !remove.is_empty() => _ = suites::remove(project, name, &[context.inside(remove)?])?,
        Change { add, intent: None, .. } if add.is_empty() => {
            return Err(Error::Request("choose a flow or an area".into()));
        }
        Change { is_new: true, .. } => {
            let details = Details { intent: change.intent.as_deref().map(as_typed), ..Details::default() };
            return Ok(Answer::go(link("suites", "name", suites::create(project, name, &details)?.suite.name)));
        }
        Change { add, intent, based_on, agreed, .. } => {
            let paths = Vec::from_iter(given(add).map(|path| context.typed_flow(&path)).transpose()?);
            let file = SuiteFile::named(project, name)?;
            let now = intent_of(&file);
            // One that was left alone is not written, so that it undoes no newer one and keeps its layout.
            let is_changed = |typed: &String| *typed != now && *based_on != Some(digest(typed));
            let intent = intent.as_deref().map(as_typed).filter(is_changed);
            if intent.is_some() && agreed.is_none() && based_on.as_ref().is_some_and(|it| *it != digest(&now)) {
                return Ok(Answer::ask(format!("This has been changed meanwhile, and is now “{now}”. Replace it?")));
            }
            suites::add(project, name, &paths, &Details { intent, ..Details::default() })?;
        }
    }
    Ok(Answer::say("Saved"))
}

fn as_typed(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

fn intent_of(file: &SuiteFile) -> String {
    as_typed(file.suite.intent.as_deref().unwrap_or_default())
}

fn mark_of_intent(file: &SuiteFile) -> String {
    digest(intent_of(file))
}
