//! Signing in to a team's server, pushing and pulling, and settling what both sides have changed.

use std::sync::Arc;

use askama::Template;
use serde::Deserialize;
use trodden_app::team::{self, Overrule, Scope, Team, login};
use trodden_common::{Error, Result, count};
use trodden_project::{CONFIG_FILE, received};

use crate::context::{Context, given};
use crate::reply::{Answer, Nothing, Page, diff_lines, link};
use crate::tasks;
use crate::workspace::reports::{Reports, Synced};
use crate::workspace::{End, Task};

const LINK: &str = "team";
/// Past so many of a kind, files are only counted.
const MOST_LISTED: usize = 100;

#[derive(Template)]
#[template(path = "team.html")]
struct TeamPage<'a> {
    context: &'a Context,
    /// The project's address on the server.
    address: Option<String>,
    /// True if this machine has a key for it.
    has_key: bool,
    /// Who is signed in there, unless the key is the environment's.
    me: Option<String>,
    /// The id and the title of the work that is under way, and what it is doing.
    busy: Option<(String, String, String)>,
    failure: Option<String>,
    reports: &'a Reports,
    restricted: Vec<String>,
}

fn last_task(context: &Context) -> Option<Arc<Task>> {
    context.workspace.tasks.lock().iter().rfind(|task| task.link == LINK).cloned()
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (project, mut busy, mut failure) = (&context.project, None, None);
    if let Some(task) = last_task(context) {
        let status = task.status.lock();
        match &status.end {
            None => busy = Some((task.id.clone(), task.title.clone(), status.doing.clone())),
            Some(End::Failed(why)) => failure = Some(why.clone()),
            Some(_) => {}
        }
    }
    let team = Team::of(project).ok().flatten();
    let is_there = |it: &login::Login| {
        team.as_ref().is_some_and(|team| team.address().starts_with(&format!("{}/{}/", it.server, it.me.organisation)))
    };
    let me = login::all()?.into_iter().find(is_there).map(|it| it.me.name);
    let (address, restricted) =
        (team.as_ref().map(Team::address).or(login::address_of(project)), received::all(project)?);
    let reports = &context.workspace.reports.lock();
    let page = TeamPage { context, address, has_key: team.is_some(), me, busy, failure, reports, restricted };
    Ok(Page::new("team", "Team", &page))
}

fn refuse_if_busy(context: &Context) -> Result<()> {
    match last_task(context).filter(|task| task.is_running()) {
        Some(task) => Err(Error::Request(format!("“{}” is still under way", task.title))),
        None => Ok(()),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    address: String,
    /// Of the project, unless the address has one.
    name: String,
    /// "push" or "pull".
    way: String,
    /// Without one, all files.
    path: String,
    /// The fingerprints of a conflict as the page shows it, to settle that for the side that sends.
    overrules: String,
    trust: String,
}

pub async fn sign_in(context: &Context, fields: Fields) -> Result<Answer> {
    refuse_if_busy(context)?;
    let signing_in = team::sign_in(&fields.address, true).await?;
    let approval = signing_in.pending.as_ref().map(|it| (it.code().to_owned(), it.link().to_owned()));
    let mut reports = context.workspace.reports.lock();
    (reports.approval, reports.greeting, reports.synced) = (approval, None, None);
    Ok(tasks::start(context, ("team", "Signing in"), Some(LINK), async move |context, task| {
        let name = given(&fields.name).unwrap_or_else(|| context.project.name());
        let outcome = task.cancel.run_until_cancelled(signing_in.finish(&context.project, Some(&name))).await;
        context.workspace.reports.lock().approval = None;
        context.workspace.reports.lock().greeting = outcome.transpose()?;
        Ok(None)
    }))
}

pub async fn sign_out(context: &Context, _: Nothing) -> Result<Answer> {
    refuse_if_busy(context)?;
    let ended = login::sign_out(Some(&Team::required(&context.project)?.address())).await?;
    let remark = ended.into_iter().find_map(|(login, failure)| {
        Some(format!(
            "Signed out here, but the key may still work, since {}. Revoke it at {}/-/account",
            failure?, login.server
        ))
    });
    // What has failed with that key is of no more concern.
    context.workspace.tasks.lock().retain(|task| task.link != LINK);
    let mut reports = context.workspace.reports.lock();
    (reports.greeting, reports.synced) = (remark, None);
    Ok(Answer::say("Signed out"))
}

pub async fn sync(context: &Context, fields: Fields) -> Result<Answer> {
    refuse_if_busy(context)?;
    let (team, is_push) = (Team::required(&context.project)?, fields.way == "push");
    let paths = given(&fields.path).iter().map(|path| context.inside(path)).collect::<Result<Vec<_>>>()?;
    let scope = Scope { overrule: given(&fields.overrules).map_or(Overrule::None, Overrule::Shown), paths };
    if scope.paths.is_empty() {
        // If this fails, the last report must not pass for its own.
        context.workspace.reports.lock().synced = None;
    }
    let title = if is_push { "Pushing" } else { "Pulling" };
    Ok(tasks::start(context, ("team", title), Some(LINK), async move |context, task| {
        let (project, tell) = (&context.project, |doing: &str| trodden_app::Frontend::progress(task, doing));
        let (mut report, shared) = match is_push {
            true => team::push(project, &team, &scope, task).await?,
            false => (team::pull(project, &team, &scope, !fields.trust.is_empty(), &tell).await?, 0),
        };
        if shared > 0 {
            *context.workspace.unshared.lock() = None;
        }
        let is_of_settings = fields.path == CONFIG_FILE;
        let is_unsettled = report.conflicts.iter().any(|it| it.path == fields.path)
            || (is_of_settings && report.changed.is_empty() && !report.settings_patch.is_empty());
        if is_unsettled {
            report.left_out.push((fields.path.clone(), "it has changed again since it was shown".into()));
        }
        let mut reports = context.workspace.reports.lock();
        // Work on one file says nothing of the others' conflicts.
        if let Some(Synced { report: earlier, .. }) = reports.synced.take().filter(|_| !scope.paths.is_empty()) {
            let told = [&report.added, &report.changed, &report.deleted].into_iter().flatten();
            let told =
                Vec::from_iter(told.chain(report.conflicts.iter().map(|it| &it.path)).chain([&fields.path]).cloned());
            report.conflicts.extend(earlier.conflicts.into_iter().filter(|it| !told.contains(&it.path)));
            if !is_of_settings {
                (report.settings_patch, report.settings_fingerprints) =
                    (earlier.settings_patch, earlier.settings_fingerprints);
            }
        }
        (reports.greeting, reports.synced) = (None, Some(Synced { is_push, report, shared }));
        Ok(None)
    }))
}

pub async fn trust(context: &Context, fields: Fields) -> Result<Answer> {
    let paths = match given(&fields.path) {
        Some(path) => vec![path],
        None => received::all(&context.project)?,
    };
    let paths = paths.iter().map(|path| context.inside(path)).collect::<Result<Vec<_>>>()?;
    let lifted = received::trust(&context.project, &paths).await?;
    Ok(Answer::say(format!("Trusted {}, until the next change comes", count(lifted.len(), "flow"))))
}
