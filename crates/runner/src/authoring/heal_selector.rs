//! Healing a selector on a page that is opened for that.

use trodden_browser::Error as StepError;
use trodden_common::{Error, Result, boxed};
use trodden_project::{AppOptions, Project};

use crate::authoring::AuthoringSession;
use crate::healing::{SelectorHeal, heal_on};

/// `selector` is a target as a flow writes it, a Playwright locator, or a Playwright selector such as CSS.
#[boxed(?Send)]
pub async fn heal_selector(
    project: &Project,
    options: &AppOptions,
    selector: &str,
    intent: Option<&str>,
    person: Option<&str>,
) -> Result<SelectorHeal> {
    let old = trodden_convert::read_target(selector).map_err(Error::Request)?;
    let mut authoring = AuthoringSession::open(project, options, None).await?;
    let url = authoring.environment().app_url()?;
    let (_context, page) = authoring.user_context(person, authoring.context_options()).await?;
    page.goto(options.url.as_deref().filter(|url| url.contains("://")).unwrap_or(url.as_str()), &authoring.deadline())
        .await?;
    heal_on(project, &page, old, intent, (authoring.masker(), &authoring.deadline())).await.map_err(|error| match error
    {
        StepError::Refused(why) => Error::Request(why),
        other => other.into(),
    })
}
