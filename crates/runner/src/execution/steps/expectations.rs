//! Checking what a flow expects.

use std::time::Duration;

use trodden_browser::{Deadline, Download, Error, Result};
use trodden_common::shorten;
use trodden_flow::{Condition, DownloadCheck, Evaluate, Expect, TextRule, TextTest};

use super::{accessibility, traffic};
use crate::execution::Execution;

pub const POLL: Duration = Duration::from_millis(25);
const LARGEST_DOWNLOAD_READ: u64 = 64 << 20;

pub async fn check_and_store(execution: &mut Execution<'_>, expect: &Expect, deadline: &Deadline) -> Result<()> {
    let stored = match &expect.condition {
        Condition::Request(check) => traffic::request(execution, check, expect.negated, deadline).await?,
        Condition::Socket(way, check) => {
            traffic::socket_message(execution, (*way, check), expect.negated, deadline).await?
        }
        _ => return check(execution, expect, deadline).await,
    };
    stored.into_iter().for_each(|(name, value)| execution.store(&name, value));
    Ok(())
}

pub async fn check(
    execution: &Execution<'_>,
    Expect { condition, negated }: &Expect,
    deadline: &Deadline,
) -> Result<()> {
    let (page, negated) = (&execution.user_context().page, *negated);
    match condition {
        Condition::Element(target, check) => page.expect_element(target, check, negated, deadline).await,
        Condition::Url(url) => page.expect_url(&whole_address(execution, url.rule())?, negated, deadline).await,
        Condition::Title(title) => page.expect_title(&title.rule(), negated, deadline).await,
        Condition::Script { script, with } => {
            page.expect_truthy(
                &Evaluate { script: script.clone(), with: with.clone(), ..Evaluate::default() },
                negated,
                deadline,
            )
            .await
        }
        Condition::Download(check) => {
            let download =
                execution.download.as_ref().ok_or_else(|| Error::Refused("nothing has been downloaded".into()))?;
            check_download(download, check, negated)
        }
        Condition::Clipboard(wanted) => {
            let attempt = || async {
                let actual = page.clipboard(deadline).await?;
                Ok((wanted.rule().matches(&actual) == negated)
                    .then(|| format!("the clipboard has \"{}\"", shorten(&actual))))
            };
            poll(deadline, attempt).await
        }
        Condition::Request(check) => traffic::request(execution, check, negated, deadline).await.map(drop),
        Condition::Socket(way, check) => {
            traffic::socket_message(execution, (*way, check), negated, deadline).await.map(drop)
        }
        Condition::Accessible(target, check) => {
            Box::pin(accessibility::accessible(execution, target, check, deadline)).await
        }
        Condition::Aria(target, snapshot) => {
            Box::pin(accessibility::aria(execution, (target, snapshot), negated, deadline)).await
        }
        Condition::PageErrors { except } => loop {
            // A round trip to the page brings in what it has thrown so far.
            page.title(deadline).await?;
            let log = execution.log();
            let mut lines = log.uncaught_errors.iter().map(|thrown| thrown.lines().next().unwrap_or_default());
            match (lines.find(|line| !except.iter().any(|text| line.contains(text))), negated) {
                (None, true) if log.has_lost_errors => {
                    return Err(Error::Refused("the page threw too many different errors to check them all".into()));
                }
                (None, true) | (Some(_), false) => return Ok(()),
                (Some(thrown), true) => return Err(Error::Refused(format!("the page threw {thrown}"))),
                (None, false) if deadline.is_over() => {
                    let other = if log.uncaught_errors.is_empty() { "" } else { " else" };
                    return Err(Error::waiting(format!("the page has thrown nothing{other}")));
                }
                (None, false) => tokio::time::sleep(POLL).await,
            }
        },
    }
}

fn whole_address(execution: &Execution<'_>, rule: TextRule) -> Result<TextRule> {
    let TextTest::Equals(written) = &rule.test else { return Ok(rule) };
    let mut url = execution.app.environment.resolve(written).map_err(Error::Refused)?;
    // A page does not see these in its own address.
    _ = (url.set_username(""), url.set_password(None));
    Ok(TextRule { test: TextTest::Equals(url.into()), ..rule })
}

/// Repeats `attempt` until it gives no obstacle or the step's time is over.
pub(super) async fn poll<F: Future<Output = Result<Option<String>>>>(
    deadline: &Deadline,
    attempt: impl Fn() -> F,
) -> Result<()> {
    loop {
        match attempt().await? {
            None => return Ok(()),
            Some(obstacle) if deadline.is_over() => return Err(Error::waiting(obstacle)),
            Some(_) => tokio::time::sleep(POLL).await,
        }
    }
}

fn check_download(download: &Download, check: &DownloadCheck, negated: bool) -> Result<()> {
    let mut holds = check.name.as_ref().is_none_or(|name| name.rule().matches(&download.name));
    let mut seen = format!("the download is \"{}\"", download.name);
    if let Some(wanted) = &check.content {
        let unreadable = |error: std::io::Error| Error::Refused(format!("the download cannot be read: {error}"));
        if std::fs::metadata(&download.path).map_err(unreadable)?.len() > LARGEST_DOWNLOAD_READ {
            return Err(Error::Refused("the download is larger than the limit of 64 MiB for checking content".into()));
        }
        let bytes = std::fs::read(&download.path).map_err(unreadable)?;
        let content = String::from_utf8_lossy(&bytes);
        holds &= wanted.rule().matches(&content);
        seen += &format!(", and holds {}", serde_json::Value::from(shorten(&content)));
    }
    if holds != negated { Ok(()) } else { Err(Error::Refused(seen)) }
}
