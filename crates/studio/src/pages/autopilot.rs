//! The autopilot's stages and agents. It is read from its files, so one that was begun in a terminal shows too.

use askama::Template;
use serde::Deserialize;
use trodden_author::autopilot::{Autopilot, Order, Plan, Settings, Stage, StageState, State};
use trodden_engine::{Error, Result};

use super::task::tone_of;
use crate::context::{Context, Place, Places, given};
use crate::reply::{Answer, Page, link};
use crate::routes::Nothing;
use crate::tasks::{self, End};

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
struct AutopilotPage {
    state: Option<State>,
    is_running: bool,
    /// Each role, what it is for, what it last did, and whether it is at work.
    agents: Vec<(&'static str, &'static str, String, bool)>,
    /// While it waits for approval.
    plan: Option<Plan>,
    failure: Option<String>,
    places: Places,
    has_model: bool,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (project, is_running) = (&context.project, State::is_running(&context.project));
    let (state, working) = (State::read(project).unwrap_or_default(), State::last_doings(project));
    let agent = |(role, purpose): (&'static str, _)| {
        let doing = working.iter().rfind(|(it, _)| it == role).map(|(_, doing)| doing.clone()).unwrap_or_default();
        (role, purpose, doing, is_running && working.last().is_some_and(|(it, _)| it == role))
    };
    let waits = !is_running && state.as_ref().is_some_and(|it| it.current() == Some(Stage::Approval));
    let last = context.space.tasks.lock().iter().rfind(|task| task.link == "autopilot").cloned();
    let failure = last
        .and_then(|task| if let Some(End::Failed(why)) = &task.board.lock().end { Some(why.clone()) } else { None });
    let (plan, failure) = match waits.then(|| Plan::read(project)).transpose() {
        Ok(plan) => (plan, failure),
        Err(error) => (None, Some(context.words(&error))),
    };
    let (agents, has_model) = (ROLES.map(agent).into(), project.config.model.is_some());
    let page = AutopilotPage { state, is_running, agents, plan, failure, places: context.places(), has_model };
    let mut page = Page::new("autopilot", "Autopilot", &page);
    page.body = context.words(&page.body);
    Ok(page)
}

impl AutopilotPage {
    /// A stage's state in words, its tone and its note.
    fn standing(&self, state: &State, stage: &Stage) -> (String, &'static str, String) {
        match state.stages.get(stage) {
            _ if self.is_running && state.current() == Some(*stage) => ("running".into(), "busy", String::new()),
            Some((how, note)) => {
                let tone = match how {
                    StageState::Done => "good",
                    StageState::Skipped => "plain",
                    _ => "warn",
                };
                (how.to_string(), tone, note.clone())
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
    place: Place,
}

pub async fn order(context: &Context, fields: Fields) -> Result<Answer> {
    let (project, options) = (&context.project, fields.place.options());
    context.check_address(&fields.place)?;
    super::create::keep_password(context, &fields.password)?;
    let settings = Settings {
        url: options.url,
        environment: options.environment,
        device: options.device,
        user: given(&fields.person),
        budget: fields.budget.trim().parse().ok(),
        allow_writes: fields.place.allows_writes(),
        ..Settings::default()
    };
    match fields.order.as_str() {
        "pause" => Order::Pause.give_if_due(project).map(|()| Answer::default()),
        "skip" => {
            Order::Skip(fields.stage.parse().map_err(Error::Request)?).give_if_due(project)?;
            if State::is_running(project) {
                Ok(Answer::default())
            } else {
                fly(context, Autopilot::resume(project)?, Settings::default())
            }
        }
        "resume" => fly(context, Autopilot::resume(project)?, settings),
        _ => fly(context, Autopilot::begin(project, Settings::default(), true)?, settings),
    }
}

/// The fields `name-A-C` and `goal-A-C` are those of case C in area A, and `keep-A-C` is there if it is ticked.
pub async fn approve(context: &Context, fields: Vec<(String, String)>) -> Result<Answer> {
    let (pilot, mut plan) = (Autopilot::resume(&context.project)?, Plan::read(&context.project)?);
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
    Order::Approve.give_if_due(&context.project)?;
    plan.write(&context.project)?;
    fly(context, pilot, Settings::default())
}

fn fly(context: &Context, mut pilot: Autopilot, newer: Settings) -> Result<Answer> {
    pilot.state.settings = pilot.state.settings.clone().updated(newer);
    Ok(tasks::start(context, "Autopilot", Some("autopilot"), async move |context, task| {
        pilot.run(&|_| context.space.changed(), &task.cancel).await?;
        Ok(None)
    }))
}
