//! One comment on a pull request, kept up to date.

mod api;
mod comment;

use reqwest::Method;
use trodden_common::{Error, Result};
use trodden_flow::digest;
use trodden_project::Project;
use trodden_store::{Checkout, RunReport, Store};

pub use self::api::GitHub;
pub use self::comment::render;
pub use crate::github_site::{PullRequest, Site};
use crate::runs::ShareStatus;
use crate::wire::{CommentRequest, GithubToken};
use crate::{login, variable};

/// The first line of our comment. Jobs with different topics each keep their own, so that none hides another's failure.
fn marker(topic: &str) -> String {
    format!("<!-- trodden {} -->", &digest(topic)[..12])
}

/// With this machine's `GITHUB_TOKEN`, or else through the team's server with the organisation's. Gives the comment's address.
/// The server has the report already, so that is awaited only for a comment from here.
pub async fn comment(
    report: impl Future<Output = Result<(RunReport, Option<String>)>>,
    shared: &ShareStatus,
    pull_request: &PullRequest,
    topic: &str,
) -> Result<String> {
    match (variable("GITHUB_TOKEN"), shared) {
        (Some(token), _) => {
            let (report, link) = report.await?;
            GitHub::new(&Site::of_this_machine(), token)?.comment(pull_request, topic, &report, link.as_deref()).await
        }
        (None, ShareStatus::Sent(team, shared)) => {
            let order = CommentRequest { pull_request: pull_request.to_string(), topic: topic.to_owned() };
            team.send(Method::POST, &format!("runs/{}/comment", shared.run.id), &order).await
        }
        (None, _) => Err(Error::Request("there is no GITHUB_TOKEN, and no team's server has the run".into())),
    }
}

/// With its link. The server's has the changes against the base branch.
pub async fn report_of(project: &Project, run: i64, shared: &ShareStatus) -> Result<(RunReport, Option<String>)> {
    if let ShareStatus::Sent(team, shared) = shared
        && let Ok(report) = team.report(shared.run.id).await
    {
        return Ok((report, Some(team.link_to(shared.run.id))));
    }
    let mut report = Store::report(project, Some(run)).await?;
    report.run.checkout = Some(Checkout { commit: crate::checkout::of(project).commit, ..Checkout::default() });
    Ok((report, crate::actions::link_to_job()))
}

/// Has the server keep it for the organisation, whose name is given. With none, the server forgets the one it has.
pub async fn set_token(project: &Project, token: Option<&str>) -> Result<String> {
    let (api, organisation) = login::organisation_of(project)?;
    let token = GithubToken { token: token.map(|token| token.trim().to_owned()) };
    api.send::<()>(Method::PUT, &format!("api/organisations/{organisation}/github-token"), &token).await?;
    Ok(organisation)
}
