//! One flow: its steps, its text, its code, its proof and its versions.

use std::path::Path;

use askama::Template;
use serde::Deserialize;
use trodden_app::export;
use trodden_app::retarget::{self, NewTarget};
use trodden_common::{Error, Result, format_millis};
use trodden_flow::{BrowserName, fs};
use trodden_project::{SelectedFlow, Selection};
use trodden_proof::Strength;
use trodden_store::report::Viewer;
use trodden_store::versions::{self, VersionHistory, VersionState};
use trodden_store::{FlowResult, StepRecord, TrendPoint};

use super::arrange::ArrangeForm;
use super::editor::Editor;
use crate::advice::result_for_page;
use crate::charts::{Bar, Chart};
use crate::context::{AppChoices, Context};
use crate::reply::{Answer, Page, ago, attachment_link, diff_lines, link, tone};

const TABS: [(&str, &str); 5] =
    [("steps", "Steps"), ("yaml", "YAML"), ("playwright", "Playwright"), ("proof", "Proof"), ("versions", "Versions")];

#[derive(Deserialize)]
pub struct Asked {
    path: String,
    tab: Option<String>,
    step: Option<usize>,
    version: Option<u32>,
    /// Of the proof, from 1.
    trial: Option<usize>,
    /// Whose proof to show. The default is the latest.
    browser: Option<BrowserName>,
}

#[derive(Template)]
#[template(path = "flow.html")]
struct FlowPage<'a> {
    path: String,
    link: String,
    name: String,
    area: String,
    /// Absent if it has mistakes.
    flow: Option<&'a SelectedFlow>,
    /// One for each browser.
    latest: Vec<TrendPoint>,
    tab_name: &'a str,
    tab: Tab,
    places: AppChoices,
    has_model: bool,
    arrange: Option<ArrangeForm>,
    /// It came from the team, and has an agent's restrictions.
    is_received: bool,
}

enum Tab {
    Steps { steps: Vec<StepLine>, chosen: usize, chart: Option<Chart> },
    Yaml(Editor),
    Text(String),
    Code(Result<String, String>),
    Unproven,
    Proof { mark: TrendPoint, result: Box<FlowResult>, missed: Option<(usize, Box<Viewer>)> },
    Versions { history: VersionHistory, chosen: u32, patch: String },
}

/// A step in plain words.
struct StepLine {
    words: String,
    intent: Option<String>,
    is_inner: bool,
    is_check: bool,
    is_cleanup: bool,
    frame: Option<String>,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let (project, path) = (&context.project, context.among_flows(&asked.path)?);
    if !path.is_file() {
        return Err(Error::Request(format!("there is no flow at {}", asked.path)));
    }
    let survey = Selection::of_file(path.clone()).load(project)?;
    let (flow, history) = (survey.flows.first(), context.workspace.history(project).await?);
    let marks = Vec::from_iter(flow.into_iter().flat_map(|flow| history.trends.of(&flow.id)));
    let latest = async |is_it: &dyn Fn(&FlowResult) -> bool| -> Result<Option<(TrendPoint, FlowResult)>> {
        let shown = marks.iter().rev().filter(|mark| asked.browser.is_none_or(|it| it == mark.browser));
        for (mark, store) in shown.zip(history.store.iter().cycle()) {
            if let Some(result) = store.result(mark.run, mark.position).await?.filter(is_it) {
                return Ok(Some((*mark, result_for_page(result))));
            }
        }
        Ok(None)
    };
    let tab_name = asked.tab.as_deref().unwrap_or(if flow.is_some() { "steps" } else { "yaml" });
    let has_step = |step: usize| flow.is_none_or(|flow| (1..=flow.plan.steps.len()).contains(&step));
    if !TABS.iter().any(|(name, _)| *name == tab_name) || !asked.step.is_none_or(has_step) {
        return Err(Error::Request("this flow has no such view or step".into()));
    }
    let tab = match (tab_name, flow) {
        ("versions", _) => versions_of(context, &path, asked.version).await?,
        ("playwright", _) => Tab::Code(export::source(project, &path).map_err(|error| context.words(&error))),
        ("proof", _) => match latest(&|it| it.proof.is_some() || it.attempts.len() > 1).await? {
            Some((mark, result)) => {
                Tab::Proof { missed: missed_in(&mark, &result, asked.trial), mark, result: result.into() }
            }
            None => Tab::Unproven,
        },
        ("steps", Some(flow)) => {
            let is_pictured = |result: &FlowResult| frames_of(flow, result).iter().any(Option::is_some);
            let frames = latest(&is_pictured).await?.map(|(_, result)| frames_of(flow, &result)).unwrap_or_default();
            let chosen = asked.step.or(frames.iter().rposition(Option::is_some).map(|at| at + 1)).unwrap_or(1);
            Tab::Steps { steps: steps_of(flow, frames), chosen, chart: (marks.len() > 1).then(|| chart_of(&marks)) }
        }
        _ if context.visitor.is_some() => Tab::Text(trodden_app::editing::read(&path)?.1),
        _ => Tab::Yaml(Editor::of(context, &path)?),
    };
    let name = flow.map_or_else(|| fs::flow_stem(&path), |flow| flow.flow().name.clone());
    let page = FlowPage {
        arrange: (context.visitor.is_none() && path.starts_with(fs::tidy(&project.flows_folder())))
            .then(|| ArrangeForm::of(context, &path, &name, None))
            .transpose()?,
        is_received: flow.is_some_and(|flow| flow.plan.steps.iter().any(|it| it.is_received && it.within.is_none())),
        link: link("flow", "path", project.name_of(&path)),
        area: project.name_of(&path.with_file_name("")),
        path: project.name_of(&path),
        name: name.clone(),
        flow,
        latest: flow.map(|flow| history.trends.latest(&flow.id)).unwrap_or_default(),
        tab_name,
        tab,
        places: context.places(),
        has_model: project.config.model.is_some(),
    };
    Ok(Page::new("flows", name, &page))
}

/// For each step, as far as the run took the steps that the flow has now.
fn frames_of(flow: &SelectedFlow, result: &FlowResult) -> Vec<Option<String>> {
    let taken = result
        .attempts
        .iter()
        .rfind(|it| it.steps.iter().any(|step| step.frame.is_some()))
        .into_iter()
        .flat_map(|it| &it.steps);
    let is_same = |(planned, taken): &(&trodden_flow::PlannedStep, &StepRecord)| {
        let written = planned.step.action.to_string();
        taken.description.starts_with(written.split("{{").next().unwrap_or_default())
    };
    flow.plan.steps.iter().zip(taken).take_while(is_same).map(|(_, taken)| taken.frame.clone()).collect()
}

fn steps_of(flow: &SelectedFlow, frames: Vec<Option<String>>) -> Vec<StepLine> {
    let tell = |(at, planned): (usize, &trodden_flow::PlannedStep)| StepLine {
        words: planned.step.action.to_string(),
        intent: planned.step.intent.clone(),
        is_inner: planned.within.is_some(),
        is_check: planned.step.action.is_expectation(),
        is_cleanup: at >= flow.plan.cleanup_from,
        frame: frames.get(at).cloned().flatten(),
    };
    flow.plan.steps.iter().enumerate().map(tell).collect()
}

/// The sabotage that was asked for, or else the first whose run can be shown, with its number.
fn missed_in(mark: &TrendPoint, result: &FlowResult, asked: Option<usize>) -> Option<(usize, Box<Viewer>)> {
    let trials = (1..).zip(&result.proof.as_ref()?.trials);
    trials.filter(|(number, _)| asked.is_none_or(|asked| asked == *number)).find_map(|(number, trial)| {
        let id = format!("{}-{}-trial-{number}", mark.run, mark.position);
        Some((number, Viewer::of_trial(id, trial, attachment_link)?.into()))
    })
}

fn chart_of(marks: &[TrendPoint]) -> Chart {
    let bar = |mark: &TrendPoint| Bar {
        value: mark.millis as f64,
        tone: if mark.worked { "good" } else { "bad" },
        label: format!(
            "Run {}{}: {} in {}",
            mark.run,
            mark.in_browser(),
            if mark.worked { "passed" } else { "failed" },
            format_millis(mark.millis as u64)
        ),
        link: format!("run?id={}&flow={}", mark.run, mark.position),
    };
    Chart::new("Latest results", marks.iter().map(bar).collect(), |millis| format_millis(millis as u64))
}

/// A past version is held against the file, since that is what restoring it would change.
async fn versions_of(context: &Context, path: &Path, asked: Option<u32>) -> Result<Tab> {
    let history = versions::history(&context.project, path).await?;
    let current = history.current().map_or(1, |version| version.number);
    let chosen = asked.unwrap_or(current);
    let patch = if chosen == current {
        history.diff(None, Some(current)).unwrap_or_default()
    } else {
        history.diff(Some(current), Some(chosen))?
    };
    Ok(Tab::Versions { history, chosen, patch })
}

#[derive(Deserialize)]
pub struct Chosen {
    path: String,
    #[serde(default)]
    version: u32,
}

pub async fn restore(context: &Context, Chosen { path, version }: Chosen) -> Result<Answer> {
    let edit = versions::restore(&context.project, &context.among_flows(&path)?, version).await?;
    Ok(Answer::go(link("flow", "path", path) + "&tab=versions")
        .saying(format!("Version {version} was restored, as version {}", edit.version.number)))
}

pub async fn discard(context: &Context, Chosen { path, .. }: Chosen) -> Result<Answer> {
    versions::discard(&context.project, &context.among_flows(&path)?)
        .await
        .map(|_| Answer::say("The pending version was discarded"))
}

#[derive(Deserialize)]
pub struct New {
    parent: String,
    name: String,
}

pub async fn create(context: &Context, New { parent, name }: New) -> Result<Answer> {
    let (folder, name) = (context.among_flows(&parent)?, name.trim());
    let path = trodden_app::editing::create_flow(&context.project, &folder, name).await?;
    Ok(Answer::go(link("flow", "path", context.project.name_of(&path)) + "&tab=yaml"))
}

#[derive(Deserialize)]
pub struct Retargeted {
    path: String,
    line: usize,
    was: String,
    target: String,
    unique: String,
}

pub async fn retarget(context: &Context, Retargeted { path, line, was, target, unique }: Retargeted) -> Result<Answer> {
    let new = NewTarget { line, was: &was, target: &target, unique: &unique };
    let version = retarget::apply(&context.project, &context.among_flows(&path)?, &new).await?;
    Ok(Answer::say(format!("Saved as version {} of {path}. Verify the flow to approve it.", version.number)))
}
