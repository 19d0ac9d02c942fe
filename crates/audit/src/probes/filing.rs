//! Writing faults into the project, as flows that are red until they are fixed.

use std::path::PathBuf;
use std::time::Duration;

use trodden_common::{Result, write_file};
use trodden_explore::account::Account;
use trodden_explore::shield::free_path;
use trodden_flow::{As, Flow, List, Session, Status, Step, Time, fs};
use trodden_project::init::{self, ConfigAdditions};
use trodden_project::{AppOptions, Project, Selection};

use crate::probes::vulnerability::{Vulnerability, Weakness};

pub struct SignInFlow {
    pub user: String,
    pub steps: Vec<Step>,
}

/// Gives each fault's file, and whether it is new. A flow that is there already stays as it is.
pub async fn file(
    project: &Project,
    options: &AppOptions,
    faults: &[Vulnerability],
    sign_in: Option<SignInFlow>,
) -> Result<Vec<Option<(PathBuf, bool)>>> {
    if faults.iter().all(|fault| fault.steps.is_empty()) {
        return Ok(vec![None; faults.len()]);
    }
    let (folder, url) = (project.flows_folder().join("security"), options.environment(project)?.address_to_keep());
    let mut project = init::ensure_config(project, ConfigAdditions { url: &url, ..ConfigAdditions::default() }).await?;
    if let Some(SignInFlow { user, steps }) = &sign_in {
        let path = free_path(&project.flows_folder().join("account"), "sign-in");
        let flow = Flow {
            name: "Sign in".into(),
            generated_by: Some(Flow::AUDITED.into()),
            steps: steps.clone(),
            ..Flow::default()
        };
        write_file(&path, flow.to_yaml())?;
        project = Account::of(&project, user).enrol(&project, options, project.name_of(&path)).await?;
    }
    let known = if project.flows_folder().is_dir() { Selection::default().load(&project)?.flows } else { Vec::new() };
    let write = |fault: &Vulnerability| {
        let flow = flow_of(fault, options);
        if let Some(old) = known.iter().find(|it| Some(&it.id) == flow.id.as_ref()) {
            return Ok((old.plan.file.path().to_owned(), false));
        }
        let path = free_path(&folder, &fs::slug(&fault.key()));
        write_file(&path, flow.to_yaml()).map(|()| (path, true))
    };
    faults.iter().map(|fault| (!fault.steps.is_empty()).then(|| write(fault)).transpose()).collect()
}

fn flow_of(fault: &Vulnerability, options: &AppOptions) -> Flow {
    let ends_session =
        matches!(fault.weakness, Weakness::SignOutIgnored | Weakness::SessionReplayed | Weakness::SessionForged);
    let session = if fault.signs_in { Some(Session::None) } else { ends_session.then_some(Session::Own) };
    let place = fault.parameter.as_ref().map_or(fault.route.clone(), |name| format!("{}, {name}", fault.route));
    // After a server error there is seldom a record to wait for.
    let hurried = |step: Step| match fault.weakness == Weakness::Crash && step.action.is_expectation() {
        true => Step { timeout: step.timeout.or(Some(Time(Duration::from_secs(2)))), ..step },
        false => step,
    };
    Flow {
        id: Some(Flow::id_from(&format!("{}\n{}", Flow::AUDITED, fault.key()))),
        name: format!("{} ({place})", fault.weakness.wish()),
        goal: Some(format!("It fails until this is fixed: {}", fault.weakness.words())),
        tags: List(vec!["security".into(), fault.weakness.category().into()]),
        priority: Some(fault.severity.into()),
        status: Status::KnownBug,
        generated_by: Some(Flow::AUDITED.into()),
        device: options.device.clone(),
        actor: fault.person.clone().map(|person| As { person, session, ..As::default() }),
        // A stored script would run in the pages of the others.
        reads: List(Vec::from_iter(fault.cleanup.is_empty().then(|| "security".to_owned()))),
        writes: List(Vec::from_iter((!fault.cleanup.is_empty()).then(|| "security".to_owned()))),
        steps: fault.steps.clone(),
        cleanup: fault.cleanup.iter().cloned().map(hurried).collect(),
        // Once it is fixed, the app may well refuse the record.
        cleanup_unless_passed: !fault.cleanup.is_empty() && fault.weakness == Weakness::Crash,
        ..Flow::default()
    }
}
