//! The autopilot's stages and agents. It is read from its files, so one that was begun in a terminal shows too.

use askama::Template;
use serde::Deserialize;
use trodden_app::autopilot::{
    self, Autopilot, AutopilotCommand, AutopilotSettings, AutopilotStage, AutopilotState, StageState, TestPlan,
};
use trodden_app::secrets::keep_password;
use trodden_common::{Error, Result};

use super::task::tone_of;
use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Nothing, Page, link};
use crate::tasks;
use crate::workspace::End;

const ROLES: [(&str, &str); 6] = [
    ("orchestrator", "Hands out the work, and verifies it"),
    ("scout", "Goes wide"),
    ("planner", "Names the areas"),
    ("diver", "Studies one area"),
    ("generator", "Writes each case"),
    ("healer", "Fixes failures"),
];

#[derive(Template)]
#[template(path = "autopilot.html")]
struct AutopilotPage<'a> {
    context: &'a Context,
    state: Option<AutopilotState>,
    is_running: bool,
    /// Each role, what it is for, and what it is doing if it is at work.
    agents: Vec<(&'static str, &'static str, Option<String>)>,
    /// While it waits for approval.
    plan: Option<TestPlan>,
    failure: Option<String>,
    places: AppChoices,
    has_model: bool,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (project, state) = (&context.project, AutopilotState::read(&context.project).unwrap_or_default());
    // Its process goes on for a while after the last stage.
    let is_running = AutopilotState::is_running(project) && state.as_ref().is_none_or(|it| it.current().is_some());
    let at_work = AutopilotState::at_work(project).filter(|_| is_running);
    let agent = |(role, purpose): (&'static str, _)| {
        (role, purpose, at_work.as_ref().filter(|(it, _)| it == role).map(|(_, doing)| context.words(doing)))
    };
    let waits = !is_running && state.as_ref().is_some_and(|it| it.current() == Some(AutopilotStage::Approval));
    let last = context.workspace.tasks.lock().iter().rfind(|task| task.link == "autopilot").cloned();
    let failure = last
        .and_then(|task| if let Some(End::Failed(why)) = &task.status.lock().end { Some(why.clone()) } else { None });
    let (plan, failure) = match waits.then(|| TestPlan::read(project)).transpose() {
        Ok(plan) => (plan, failure),
        Err(error) => (None, Some(context.words(&error))),
    };
    let (agents, has_model) = (ROLES.map(agent).into(), project.config.model.is_some());
    let page = AutopilotPage { context, state, is_running, agents, plan, failure, places: context.places(), has_model };
    Ok(Page::new("autopilot", "Autopilot", &page))
}

impl AutopilotPage<'_> {
    /// A stage's state in words, its tone and its note.
    fn standing(&self, state: &AutopilotState, stage: &AutopilotStage) -> (String, &'static str, String) {
        match state.stages.get(stage) {
            _ if self.is_running && state.current() == Some(*stage) => ("running".into(), "busy", String::new()),
            Some((how, note)) => {
                let tone = match how {
                    StageState::Done if *stage == AutopilotStage::Run && !state.failing.is_empty() => "bad",
                    StageState::Done => "good",
                    StageState::Skipped => "plain",
                    _ => "warn",
                };
                (how.to_string(), tone, self.context.words(note))
            }
            None => (String::new(), "idle", String::new()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// "begin", "resume", "pause" or "skip".
    order: String,
    stage: String,
    person: String,
    password: String,
    budget: String,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn order(context: &Context, fields: Fields) -> Result<Answer> {
    let options = fields.place.options();
    context.check_address(&fields.place)?;
    let project = &keep_password(&context.project, &options, &fields.person, &fields.password).await?;
    let settings = AutopilotSettings {
        url: options.url,
        environment: options.environment,
        device: options.device,
        browsers: options.browsers,
        user: given(&fields.person),
        budget: fields.budget.trim().parse().ok(),
        allow_writes: options.allow_writes,
        ..AutopilotSettings::default()
    };
    match fields.order.as_str() {
        "pause" => AutopilotCommand::Pause.give_if_due(project).map(|()| Answer::default()),
        "skip" => {
            autopilot::skip(project, Some(fields.stage.parse().map_err(Error::Request)?))?;
            if AutopilotState::is_running(project) {
                Ok(Answer::default())
            } else {
                drive(context, autopilot::resume(project, AutopilotSettings::default()).await?)
            }
        }
        "resume" => drive(context, autopilot::resume(project, settings).await?),
        _ => drive(context, autopilot::begin(project, settings, true).await?),
    }
}

/// The fields `name-A-C` and `goal-A-C` are those of case C in area A, and `keep-A-C` is there if it is ticked.
pub async fn approve(context: &Context, fields: Vec<(String, String)>) -> Result<Answer> {
    let (autopilot_run, mut plan) =
        (autopilot::resume(&context.project, AutopilotSettings::default()).await?, TestPlan::read(&context.project)?);
    if !fields.contains(&("plan".into(), plan.digest())) {
        return Err(Error::Request("the plan has changed since this page was drawn; look at it again".into()));
    }
    for (at, area) in plan.areas.iter_mut().enumerate() {
        let mut numbers = 0..;
        area.cases.retain_mut(|case| {
            let number = numbers.next().unwrap_or_default();
            let field = |name: &str| {
                fields.iter().find(|(key, _)| *key == format!("{name}-{at}-{number}")).and_then(|(_, it)| given(it))
            };
            (case.name, case.goal) =
                (field("name").unwrap_or(case.name.clone()), field("goal").unwrap_or(case.goal.clone()));
            field("keep").is_some()
        });
    }
    AutopilotCommand::Approve.give_if_due(&context.project)?;
    plan.write(&context.project)?;
    drive(context, autopilot_run)
}

fn drive(context: &Context, mut autopilot_run: Autopilot) -> Result<Answer> {
    Ok(tasks::start(context, ("autopilot", "Autopilot"), Some("autopilot"), async move |context, task| {
        autopilot_run.run(&|_| context.workspace.changed(), &task.cancel).await?;
        Ok(None)
    }))
}
