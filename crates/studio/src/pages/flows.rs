//! The tree of areas and flows, or the ways to begin if there are none.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use askama::Template;
use serde::Deserialize;
use trodden_app::tidy::Leftovers;
use trodden_app::undo::UndoKind;
use trodden_common::{Error, Result, count};
use trodden_project::FlowStatus;
use trodden_project::areas::{Area, Entry};
use trodden_project::cache::{FlowListing, FlowRow};
use trodden_store::versions::Reason;
use trodden_store::{TrendPoint, Trends};

use super::arrange::ArrangeForm;
use super::undo::Recent;
use crate::context::{AppChoices, Context};
use crate::reply::{Page, link};

/// Past so many, areas are shown closed, and a search is cut short.
const MOST_ROWS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    area: String,
    #[serde(flatten)]
    filter: Filter,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    q: String,
    status: String,
    strength: String,
    tag: String,
    result: String,
}

#[derive(Template)]
#[template(path = "flows.html")]
struct Flows<'a> {
    asked: &'a Filter,
    arrange: Option<ArrangeForm>,
    recent: Recent,
    /// How many flows the filter takes.
    matching: usize,
    area: &'a Area,
    path: String,
    /// The areas above this one, each with its path.
    above: Vec<(String, String)>,
    lines: Vec<Line>,
    origins: HashMap<String, Reason>,
    all: usize,
    /// How many more match than are shown.
    hidden: usize,
    tags: BTreeSet<&'a str>,
    problems: Vec<String>,
    leftovers: Vec<Leftovers>,
    places: AppChoices,
}

#[derive(Template)]
#[template(path = "start.html")]
struct Start {
    places: AppChoices,
    has_model: bool,
    recent: Recent,
}

/// The tree is flat, with marks for where an area begins and ends.
enum Line {
    Area { name: String, path: String, flows: usize, failing: usize, is_open: bool },
    End,
    Flow(Arc<FlowRow>, Vec<TrendPoint>),
}

struct Tree<'a> {
    context: &'a Context,
    listed: &'a FlowListing,
    trends: &'a Trends,
}

pub async fn show(context: &Context, Asked { area, filter: asked }: Asked) -> Result<Page> {
    let (project, places, recent) = (&context.project, context.places(), Recent::of(context, UndoKind::Deletion));
    let listed = context.workspace.flow_cache.lock().list(project)?;
    if listed.tree.entries.is_empty() && places.can_act {
        return Ok(Page::new("flows", "Start", &Start { places, recent, has_model: project.config.model.is_some() }));
    }
    let (folder, mut chain) = (context.among_flows(&area)?, vec![&listed.tree]);
    while let Some(inner) = chain[chain.len() - 1].areas().find(|it| folder.starts_with(&it.folder)) {
        chain.push(inner);
    }
    let area = chain
        .pop()
        .filter(|it| it.folder == folder)
        .ok_or_else(|| Error::Request(format!("there is no area {area}")))?;
    let history = context.workspace.history(project).await?;
    let (tree, flows, mut lines) =
        (Tree { context, listed: &listed, trends: &history.trends }, area.flows(), Vec::new());
    if asked.narrows() {
        let rows = flows.iter().map(|path| &listed.rows[path]).filter(|row| asked.admits(row, &history.trends));
        lines.extend(rows.map(|row| tree.line_of(row)));
    } else {
        tree.add(area, flows.len() <= MOST_ROWS, &mut lines);
    }
    let matching = lines.len();
    let hidden = if asked.narrows() { lines.drain(MOST_ROWS.min(lines.len())..).count() } else { 0 };
    let ids = lines.iter().filter_map(|line| if let Line::Flow(row, _) = line { Some(&*row.id) } else { None });
    let origins = match &history.store {
        Some(store) => store.origins(ids.collect()).await?,
        None => HashMap::new(),
    };
    let page = Flows {
        origins,
        arrange: (places.can_act && !chain.is_empty())
            .then(|| ArrangeForm::of(context, &folder, &area.name, Some(flows.len())))
            .transpose()?,
        recent,
        matching,
        asked: &asked,
        area,
        path: project.name_of(&area.folder),
        above: chain.iter().map(|it| (it.name.clone(), project.name_of(&it.folder))).collect(),
        lines,
        all: flows.len(),
        hidden,
        tags: listed.rows.values().flat_map(|row| &row.tags).map(String::as_str).collect(),
        problems: listed.problems.iter().map(|problem| context.words(problem)).collect(),
        leftovers: if places.can_act { trodden_app::tidy::leftovers(project)? } else { Vec::new() },
        places,
    };
    Ok(Page::new("flows", if chain.is_empty() { "Flows" } else { &area.name }, &page))
}

impl Flows<'_> {
    /// What the buttons run.
    fn which(&self) -> String {
        if self.asked.narrows() { format!("the {} shown", self.matching) } else { "all".into() }
    }

    fn provenance(&self, row: &FlowRow) -> String {
        let origin = self.origins.get(&row.id).filter(|reason| **reason != Reason::FirstSeen);
        row.provenance.clone().or(origin.map(Reason::to_string)).unwrap_or_default()
    }
}

impl Tree<'_> {
    fn add(&self, area: &Area, is_open: bool, lines: &mut Vec<Line>) {
        for entry in &area.entries {
            match entry {
                Entry::Flow(path) => lines.push(self.line_of(&self.listed.rows[path])),
                Entry::Area(inner) => {
                    let (flows, path) = (inner.flows(), self.context.project.name_of(&inner.folder));
                    let failing =
                        flows.iter().filter(|it| last_result(&self.listed.rows[*it], self.trends) == "failing").count();
                    lines.push(Line::Area { name: inner.name.clone(), path, flows: flows.len(), failing, is_open });
                    if is_open {
                        self.add(inner, true, lines);
                    }
                    lines.push(Line::End);
                }
            }
        }
    }

    fn line_of(&self, row: &Arc<FlowRow>) -> Line {
        let mut marks = Vec::from_iter(self.trends.of(&row.id).rev().take(6));
        marks.reverse();
        // The last one is the link, and must not hide a failure in another browser.
        if let Some(failure) = self.trends.standing(&row.id).filter(|it| !it.worked) {
            marks.retain(|it| (it.run, it.position) != (failure.run, failure.position));
            marks.push(failure);
        }
        Line::Flow(Arc::clone(row), marks)
    }
}

fn last_result(row: &FlowRow, trends: &Trends) -> &'static str {
    trends.standing(&row.id).map_or("never run", |mark| if mark.worked { "passing" } else { "failing" })
}

pub fn status_of(row: &FlowRow) -> String {
    row.status.map_or("has mistakes".into(), |status| status.to_string())
}

impl Filter {
    /// The flows in `folder` that it shows. A draft among them runs only if drafts are what was asked for.
    pub async fn flows(&self, context: &Context, folder: &Path, takes_drafts: bool) -> Result<Vec<PathBuf>> {
        let listed = context.workspace.flow_cache.lock().list(&context.project)?;
        let history = context.workspace.history(&context.project).await?;
        let is_taken = |row: &FlowRow| takes_drafts || !self.status.is_empty() || row.status != Some(FlowStatus::Draft);
        let mut flows = listed.tree.flows();
        flows.retain(|it| {
            it.starts_with(folder) && self.admits(&listed.rows[it], &history.trends) && is_taken(&listed.rows[it])
        });
        if flows.is_empty() {
            Err(Error::Request("the filter shows no flow but drafts, which Verify approves".into()))
        } else {
            Ok(flows)
        }
    }

    pub fn narrows(&self) -> bool {
        self.fields().iter().any(|(_, value)| !value.trim().is_empty())
    }

    fn fields(&self) -> [(&str, &str); 5] {
        let Self { q, status, strength, tag, result } = self;
        [("q", q), ("status", status), ("strength", strength), ("tag", tag), ("result", result)]
    }

    fn admits(&self, row: &FlowRow, trends: &Trends) -> bool {
        let text =
            format!("{} {} {} {}", row.name, row.path, row.tags.join(" "), row.goal.as_deref().unwrap_or_default())
                .to_lowercase();
        let is = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
        self.q.to_lowercase().split_whitespace().all(|word| text.contains(word))
            && is(&self.status, &status_of(row))
            && is(&self.strength, &row.strength.map(|it| it.to_string()).unwrap_or_default())
            && is(&self.result, last_result(row, trends))
            && (self.tag.is_empty() || row.tags.contains(&self.tag))
    }
}
