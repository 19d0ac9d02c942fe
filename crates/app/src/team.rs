//! Signing in to a team's server, and sharing files with the team.

use trodden_common::{Error, Result, boxed};
use trodden_project::Project;
use trodden_project::suites::SuiteFile;
pub use trodden_team::files::{Overrule, Scope, SyncReport, fetch_suite, pull};
pub use trodden_team::github::{PullRequest, set_token};
use trodden_team::login::PendingLogin;
pub use trodden_team::queue::{Queue, WorkerOptions, work};
pub use trodden_team::runs::id_on_server;
pub use trodden_team::wire::{Listed, RunState, TeamRun};
pub use trodden_team::{Api, Team, login};
use trodden_team::{files, runs};

use crate::Frontend;

/// A sign-in at a server, and the organisation and the project that the address names there.
pub struct SignIn {
    /// Absent if this machine is signed in already.
    pub pending: Option<PendingLogin>,
    current: Option<login::Login>,
    names: Vec<String>,
}

/// `address` is the server's, or a project's there.
#[boxed(?Send)]
pub async fn sign_in(address: &str, reuses_any: bool) -> Result<SignIn> {
    let (server, names) = login::parse_place(address)?;
    let organisation = names.first().map(String::as_str);
    let current = match organisation.is_some() || reuses_any {
        true => login::current(&server, organisation).await?,
        false => None,
    };
    let pending = if current.is_none() { Some(PendingLogin::begin(&server, organisation).await?) } else { None };
    Ok(SignIn { pending, current, names })
}

/// What a person has to agree to before anybody else has this project sign in at `address`. Absent if that is its team.
pub fn question_before_sign_in(project: &Project, address: &str) -> Result<Option<String>> {
    let (server, names) = login::parse_place(address)?;
    let own = login::address_of(project).and_then(|own| login::parse_place(&own).ok());
    let is_own = own.is_some_and(|(url, own)| url.origin() == server.origin() && own.starts_with(&names));
    let place = Vec::from_iter([server.origin().ascii_serialization()].into_iter().chain(names)).join("/");
    Ok((!is_own).then(|| {
        format!(
            "Tie this project to the Trodden server at {place}? Its flows and its runs, with pictures of the app, will \
             be sent there. Agree only if that is your team's server."
        )
    }))
}

impl SignIn {
    /// Waits for the approval if one is needed, and ties the project to the team, as `name` unless the address has named
    /// it. Says what has come of that.
    #[boxed(?Send)]
    pub async fn finish(self, project: &Project, name: Option<&str>) -> Result<String> {
        let login = match (self.current, self.pending) {
            (Some(login), _) => login,
            (None, Some(pending)) => pending.wait().await?,
            (None, None) => return Err(Error::Request("no sign-in is under way".into())),
        };
        login.settle(project, self.names.get(1).map(String::as_str), name).await
    }
}

/// Ties a project with no team to the only one that this machine is signed in to. Says what has come of that.
#[boxed(?Send)]
pub async fn join_only_team(project: &Project) -> Result<Option<String>> {
    Ok(match (login::address_of(project), &login::all()?[..]) {
        (None, [only]) => Some(only.settle(project, None, None).await?),
        _ => None,
    })
}

/// Sends files, and then the runs and audits that had been kept. Gives the number of those too.
#[boxed(?Send)]
pub async fn push(
    project: &Project,
    team: &Team,
    scope: &Scope,
    frontend: &dyn Frontend,
) -> Result<(SyncReport, usize)> {
    let report = files::push(project, team, scope, &|doing| frontend.progress(doing)).await?;
    Ok((report, runs::flush(project, team).await?))
}

/// Pushes a suite with all that its flows need. A project with no team is tied to one only if `named` is one of the team's.
#[boxed(?Send)]
pub async fn push_suite(
    project: &Project,
    named: Option<&str>,
    suite: &SuiteFile,
) -> Result<Option<(Team, SyncReport)>> {
    if let (None, Some(name), [only]) = (login::address_of(project), named, &login::all()?[..])
        && only.api()?.projects(&only.me.organisation).await?.contains(&login::name_from(name))
    {
        only.adopt(project, named).await?;
    }
    let project = Project::find(&project.root)?;
    let Some(team) = Team::of(&project)? else { return Ok(None) };
    let needed = suite.selection().load(&project)?.flows.into_iter().flat_map(|flow| flow.files());
    let scope = Scope { paths: needed.chain([suite.path().to_owned()]).collect(), overrule: Overrule::None };
    let report = files::push(&project, &team, &scope, &|_| {}).await?;
    Ok(Some((team, report)))
}
