//! The people that an agent adds to trodden.yaml. A saved sign-in is a person with a flow that signs them in.

use trodden_common::{Error, Result};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, Expect, Flow, FlowFile, List, Person, Step, Target};
use trodden_project::init::{self, ConfigAdditions};
use trodden_project::{AppOptions, Project, passwords};

use crate::address::locate;
use crate::saving::{AgentCase, Claim, SaveOutcome, SaveRequest, SavedFlow};
use crate::session::AgentSession;

const AREA: &str = "sign-in";

impl AgentSession {
    /// The page that is open, as a path of the app.
    pub fn landing(&self) -> Option<String> {
        let address = self.live.page()?.url().filter(|address| self.live.environment().is_app(address))?;
        let path = template::escape(&self.shorten(&address));
        Some(path).filter(|path| *self.live.mask(path) == **path)
    }
}

/// Somebody with a browser of their own, who is not signed in.
pub async fn add_person(project: &Project, options: &AppOptions, name: &str, email: Option<&str>) -> Result<Project> {
    if project.planner().find(name).is_some() {
        return Err(Error::Request(format!("there is somebody called {name} already")));
    } else if email.is_some_and(|email| template::names(email).any(|name| name != UNIQUE)) {
        return Err(Error::Request("`email` may hold {{unique}}, and no other placeholder".into()));
    }
    enter(project, options, name, Person { email: email.map(str::to_owned), ..Person::default() }).await
}

/// Verifies `steps` as a flow, and if they pass, makes that the sign-in of a person called `name`.
pub async fn save_sign_in(
    saving: &SaveRequest<'_>,
    name: &str,
    mut steps: Vec<Step>,
    start: Option<String>,
) -> Result<(Project, SavedFlow)> {
    let project = saving.project;
    check_name(name)?;
    if is_the_users(project, name) {
        return Err(Error::Request(format!("{name} is in trodden.yaml already; use that, or choose another name")));
    }
    if steps.iter().any(|step| matches!(step.action, Action::As(_))) {
        return Err(Error::Request(
            "a sign-in is a visitor's steps alone; call `test` without `session`, and sign in".into(),
        ));
    }
    if !steps.last().is_some_and(|last| last.action.is_expectation()) {
        let password = Target { only_visible: true, ..Target::by_css("input[type=password]") };
        steps.push(Expect::count(&password, 0).into());
    }
    let typed = steps.iter().flat_map(|step| passwords::inputs(&step.action)).map(|field| field.value);
    let password = typed.rev().find(|value| template::names(value).any(|name| name.contains("PASS")));
    let goal = Some(format!("{name} gets into the app"));
    let flow = Flow { name: title_for(name), goal, tags: List(vec![AREA.into()]), steps, ..Flow::default() };
    let saving = SaveRequest { area: AREA, suite: None, ..*saving };
    let saved = saving.save(vec![AgentCase { flow, claim: Claim::Passed }]).await?.remove(0);
    if saved.outcome != SaveOutcome::Approved {
        return Ok((project.clone(), saved));
    }
    let person = Person { sign_in: Some(project.name_of(&saved.path)), start, password, ..Person::default() };
    Ok((enter(project, saving.options, name, person).await?, saved))
}

fn title_for(name: &str) -> String {
    format!("Sign in as {name}")
}

/// True if somebody has that name or role, and no agent has saved their sign-in.
pub fn is_the_users(project: &Project, name: &str) -> bool {
    project.planner().find(name).is_some_and(|(_, person)| {
        let file = person.sign_in.as_ref().and_then(|path| FlowFile::read(&project.root.join(path)).ok());
        !file.is_some_and(|file| file.flow.is_restricted() && file.flow.name == title_for(name))
    })
}

fn check_name(name: &str) -> Result<()> {
    let is_plain =
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c));
    is_plain.then_some(()).ok_or_else(|| Error::Request("a person's name is a word, such as \"admin\"".into()))
}

async fn enter(project: &Project, options: &AppOptions, name: &str, person: Person) -> Result<Project> {
    check_name(name)?;
    // Left open, it would be NAME_PASSWORD, and a person called "db" would open DB_PASSWORD to the agent's steps.
    let own = || project.config.free_passwords("test", name).next().map(|secret| template::placeholder(&secret));
    let password = person.password.clone().or_else(own);
    let (url, newcomer) = (&locate(project, options, None)?.origin, Some((name, Person { password, ..person })));
    init::ensure_config(project, ConfigAdditions { url, newcomer, ..ConfigAdditions::default() }).await
}
