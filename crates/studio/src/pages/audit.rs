//! The security audit, and its last report.

use askama::Template;
use serde::Deserialize;
use trodden_audit::{AuditOptions, Depth, Focus, Mode, ProbeOptions, Report, RunMode, Severity};
use trodden_author::shield::Reporter;
use trodden_engine::{Result, RunEvent};

use crate::context::{AppChoices, AppFields, Context, given};
use crate::reply::{Answer, Page, ago, link};
use crate::routes::Nothing;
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
        (trodden_audit::last(&context.project)?, !trodden_audit::missing_scanners().is_empty());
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
    let (browser, allow_writes) = (start.place.options(), start.place.allows_writes());
    if start.mode != Mode::Static {
        trodden_author::security::own_origins(&context.project, &browser)?;
    }
    super::create::keep_password(context, &start.password)?;
    let probing =
        ProbeOptions { browser, user: given(&start.person), focus: start.focus, depth: start.duration, allow_writes };
    let directory = given(&start.directory).map(|it| context.inside(&it)).transpose()?;
    let Start { mode, severity, run_mode, .. } = start;
    let options = AuditOptions { mode, directory, rules: Vec::new(), severity, run_mode, probing };
    Ok(tasks::start(context, "Auditing", None, async move |context, task| {
        let (tell, emit) = (
            |doing: &str| task.change(|status| status.doing = doing.to_owned()),
            |event: RunEvent<'_>| task.follow(event),
        );
        let reporter = Reporter { tell: &tell, emit: &emit };
        let report = trodden_audit::audit(&context.project, &options, &reporter, &task.cancel).await?;
        let shared = trodden_team::runs::share_audit(&context.project, &report).await;
        *context.workspace.unshared.lock() = shared.and_then(Result::err);
        Ok(Some("audit".into()))
    }))
}

pub async fn install(context: &Context, _: Nothing) -> Result<Answer> {
    Ok(tasks::start(context, "Fetching the scanners", None, async move |_, task| {
        let fetching = async {
            for release in trodden_audit::missing_scanners() {
                let show =
                    |done: u64, _| task.change(|status| status.doing = format!("{}: {} MiB", release.name, done >> 20));
                release.install(trodden_audit::Release::HOST, &show).await?;
            }
            task.change(|status| status.doing = "Trivy's database".into());
            trodden_audit::fetch_database().await
        };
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
    trodden_audit::accept(&context.project, &id, reason.as_deref()).await?;
    Ok(Answer::say(if reason.is_some() { "Accepted" } else { "It is open again" }))
}
