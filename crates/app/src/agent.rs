//! A coding agent's work: saving what it did, or spelt out, as verified flows.

use indexmap::IndexMap;
use serde_json::Value;
use trodden_agent::SaveRequest;
pub use trodden_agent::{
    AgentCase, AgentSession, AppAddress, Claim, LookKind, Reply, SaveOutcome, SavedFlow, add_person, arguments,
    dialect, failure, locate, tools, untrusted,
};
pub use trodden_audit::add_reported;
use trodden_common::{Result, boxed};
use trodden_flow::{Flow, Step, fs};
use trodden_project::init::{ConfigAdditions, ensure_config, take_password};
use trodden_project::suites::Details;
use trodden_project::{AppOptions, Project};

use crate::Frontend;

/// Where saved flows go.
#[derive(Default)]
pub struct Destination<'a> {
    /// Below the folder of flows.
    pub area: &'a str,
    pub suite: Option<(&'a str, Details)>,
    /// Verify although the app is on another machine.
    pub allow_writes: bool,
}

/// What is to be made of the journal.
pub struct JournalFlow<'a> {
    /// The flow without its steps and its cleanup.
    pub head: Flow,
    /// Steps, and numbers of the journal's. Without `steps`, the journal is taken less its dead ends.
    pub steps: Option<&'a [Value]>,
    pub cleanup: &'a [Value],
    pub claim: Claim,
}

/// What has come of a suite's sign-ins and cases.
#[derive(Default)]
pub struct SavedSuite {
    /// Each with its flow, unless trodden.yaml has that person already.
    pub sign_ins: Vec<(String, Option<SavedFlow>)>,
    /// Absent if a sign-in did not verify.
    pub flows: Option<Vec<SavedFlow>>,
}

/// Finds the app that `url` is in, and has trodden.yaml say so if it names none.
#[boxed(?Send)]
pub async fn open_app(
    project: &Project,
    earlier: &AppOptions,
    url: Option<&str>,
    name: Option<&str>,
) -> Result<(Project, AppAddress)> {
    let (project, url) = &match url {
        Some(url) => take_password(project, url).await.map(|(project, url)| (project, Some(url)))?,
        None => (project.clone(), None),
    };
    let address = locate(project, earlier, url.as_deref())?;
    let project =
        ensure_config(project, ConfigAdditions { url: &address.origin, name, ..ConfigAdditions::default() }).await?;
    let options = locate(&project, &address.options, None)?.options;
    Ok((project, AppAddress { options, ..address }))
}

/// Tries each reading of the journal until one verifies. Gives the last, and the numbers of the steps that it left out.
pub async fn save_journal(
    project: &Project,
    session: &mut AgentSession,
    JournalFlow { head, steps, cleanup, claim }: JournalFlow<'_>,
    destination: Destination<'_>,
    frontend: &dyn Frontend,
) -> Result<(SavedFlow, Vec<usize>)> {
    let head = Flow { cleanup: session.pick(cleanup)?, ..head };
    let readings = match steps {
        Some(items) => vec![(session.pick(items)?, Vec::new())],
        None => session.readings(matches!(claim, Claim::Failed(_)), cleanup),
    };
    let (Destination { area, suite, allow_writes }, cancel) = (destination, &frontend.cancel());
    let (options, emit) = (&session.options, &|event: trodden_store::RunEvent<'_>| frontend.event(event));
    let (request, mut last) = (SaveRequest { project, options, area, suite, allow_writes, emit, cancel }, None);
    for (steps, left_out) in readings {
        let case = AgentCase { flow: Flow { steps, ..head.clone() }, claim: claim.clone() };
        let (saved, _) = last.insert((request.save(vec![case]).await?.remove(0), left_out));
        if saved.outcome.is_settled() || cancel.is_cancelled() {
            break;
        }
    }
    Ok(last.expect("there is always a reading"))
}

/// Verifies `steps` as the sign-in of the person `name`. Gives the project with that person in it.
#[boxed(?Send)]
pub async fn save_sign_in(
    project: &Project,
    options: &AppOptions,
    (name, steps, landing): (&str, Vec<Step>, Option<String>),
    allow_writes: bool,
    frontend: &dyn Frontend,
) -> Result<(Project, SavedFlow)> {
    let (emit, cancel) = (&|event: trodden_store::RunEvent<'_>| frontend.event(event), &frontend.cancel());
    let request = SaveRequest { project, options, area: "", suite: None, allow_writes, emit, cancel };
    trodden_agent::save_sign_in(&request, name, steps, landing).await
}

/// Saves the sign-ins, by their people's names, and then the cases. `project` gains those people.
#[boxed(?Send)]
pub async fn save_suite(
    project: &mut Project,
    options: &AppOptions,
    (sign_ins, cases): (IndexMap<String, Vec<Step>>, Vec<AgentCase>),
    (name, details, allow_writes): (&str, Details, bool),
    frontend: &dyn Frontend,
) -> Result<SavedSuite> {
    let mut saved = SavedSuite::default();
    for (person, steps) in sign_ins {
        if trodden_agent::is_the_users(project, &person) {
            saved.sign_ins.push((person, None));
            continue;
        }
        let (changed, flow) = save_sign_in(project, options, (&person, steps, None), allow_writes, frontend).await?;
        let has_failed = flow.outcome != SaveOutcome::Approved;
        saved.sign_ins.push((person, Some(flow)));
        if has_failed {
            return Ok(saved);
        }
        *project = changed;
    }
    let (emit, cancel) = (&|event: trodden_store::RunEvent<'_>| frontend.event(event), &frontend.cancel());
    let request = SaveRequest {
        project,
        options,
        area: &fs::slug(name),
        suite: Some((name, details)),
        allow_writes,
        emit,
        cancel,
    };
    Ok(SavedSuite { flows: Some(request.save(cases).await?), ..saved })
}
