//! The security audit, and its last report.

use askama::Template;
use serde::Deserialize;
use trodden_app::Frontend;
use trodden_app::audit::{AuditOptions, Depth, Focus, Mode, ProbeOptions, Report, RunMode, Severity, audit};
use trodden_app::install::{InstallProgress, Release, install_scanners};
use trodden_common::Result;

use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Nothing, Page, ago, link};
use crate::tasks;

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditPage {
    report: Option<Report>,
    places: AppChoices,
    lacks_scanners: bool,
    /// Those that a team has shared, each with its id.
    all: Vec<(i64, String)>,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (report, lacks_scanners) =
        (trodden_app::audit::last(&context.project)?, !trodden_app::install::missing_scanners().is_empty());
    Ok(Page::new("audit", "Audit", &AuditPage { report, places: context.places(), lacks_scanners, all: Vec::new() }))
}

pub fn of_team(context: &Context, report: Option<Report>, all: Vec<(i64, String)>) -> Page {
    Page::new("audit", "Audit", &AuditPage { report, places: context.places(), lacks_scanners: false, all })
}

fn tone_of(severity: &Severity) -> &'static str {
    ["plain", "warn", "bad", "bad"][*severity as usize]
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Start {
    mode: Mode,
    directory: String,
    focus: Focus,
    duration: Depth,
    severity: Severity,
    run_mode: RunMode,
    person: String,
    password: String,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn start(context: &Context, start: Start) -> Result<Answer> {
    context.check_address(&start.place)?;
    let app = start.place.options();
    if start.mode != Mode::Static {
        trodden_app::audit::own_origins(&context.project, &app)?;
    }
    let project = trodden_app::secrets::keep_password(&context.project, &app, &start.person, &start.password).await?;
    let probing = ProbeOptions { app, user: given(&start.person), focus: start.focus, depth: start.duration };
    let directory = given(&start.directory).map(|it| context.inside(&it)).transpose()?;
    let Start { mode, severity, run_mode, .. } = start;
    let options = AuditOptions { mode, directory, rules: Vec::new(), severity, run_mode, probing };
    Ok(tasks::start(context, ("audit", "Auditing"), None, async move |_, task| {
        let report = audit(&project, &options, task).await?;
        task.change(|status| status.log.extend(report.left_behind.iter().map(|it| format!("Left in the app: {it}"))));
        Ok((!report.is_interrupted).then(|| "audit".into()))
    }))
}

pub async fn install(context: &Context, _: Nothing) -> Result<Answer> {
    Ok(tasks::start(context, ("audit", "Fetching the scanners"), None, async move |_, task| {
        let show = |progress: InstallProgress<'_>| match progress {
            InstallProgress::Downloading(release, done, _) => {
                task.progress(&format!("{}: {} MiB", release.name, done >> 20))
            }
            InstallProgress::Installed(..) => {}
            InstallProgress::FetchingDatabase => task.progress("Trivy's database"),
        };
        let fetching = install_scanners(Release::HOST, &show);
        Ok(task.cancel.run_until_cancelled(fetching).await.transpose()?.map(|()| "audit".into()))
    }))
}

#[derive(Deserialize)]
pub struct AcceptForm {
    id: String,
    /// Absent to count it again.
    reason: Option<String>,
}

pub async fn accept(context: &Context, AcceptForm { id, reason }: AcceptForm) -> Result<Answer> {
    trodden_app::audit::accept(&context.project, &id, reason.as_deref()).await?;
    Ok(Answer::say(if reason.is_some() { "Accepted" } else { "It is open again" }))
}
