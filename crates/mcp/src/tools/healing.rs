//! Healing one selector, and the history of healing.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trodden_app::agent::{AgentSession, LookKind, Reply, locate, untrusted};
use trodden_app::heal::{self, HealOutcome};
use trodden_common::{Error, Result};
use trodden_flow::{Action, template, yaml};
use trodden_heal::percent;
use trodden_project::Project;

use super::Server;
use crate::caller::Caller;

/// Find the element that a broken selector once matched. If that is not safe, it returns the candidates and a snapshot.
#[derive(Deserialize, JsonSchema)]
pub struct Heal {
    /// CSS, XPath, a Playwright locator or a target in braces.
    selector: Option<String>,
    /// Default: the page that is open.
    page_url: Option<String>,
    /// The test's error. Playwright's names the selector too.
    error_message: Option<String>,
    /// Show what has been healed in this project instead.
    #[serde(default)]
    show_history: bool,
    /// Of stored repairs. Default: 20.
    limit: Option<usize>,
}

impl Heal {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let project = server.project()?;
        if self.show_history {
            return history(&project, self.limit.unwrap_or(20)).await;
        }
        let in_error =
            || self.error_message.as_deref()?.lines().find_map(|line| Some(line.split_once("waiting for ")?.1.trim()));
        let selector = self.selector.as_deref().or_else(in_error);
        let selector = selector.ok_or_else(|| Error::Request("give `selector`, or \"show_history\":true".into()))?;
        let Some(url) = &self.page_url else { return Ok(advise(&mut *server.open_test().await?, selector).await?.0) };

        let (place, mut current) = (locate(&project, &server.options(), Some(url))?, server.test.lock().await);
        let path = template::escape(&place.path);
        let is_same_app = |test: &AgentSession| {
            (&test.options.url, &test.options.environment) == (&place.options.url, &place.options.environment)
        };
        if let Some(test) = current.as_mut().filter(|test| is_same_app(test) && test.landing().as_ref() == Some(&path))
        {
            return Ok(advise(test, selector).await?.0);
        }
        // In a browser of its own, so that the open test's page and journal stay as they are.
        let person =
            current.as_ref().filter(|test| is_same_app(test)).and_then(AgentSession::acting).map(Action::as_person);
        let mut aside = AgentSession::begin(&project, place.options, None).await?;
        let opened =
            aside.perform(Vec::from_iter(person.into_iter().chain([Action::goto(path)])), &caller.cancel).await?;
        if opened.is_failure {
            return Ok(opened);
        }
        let (mut reply, has_snapshot) = advise(&mut aside, selector).await?;
        match *current {
            Some(_) if has_snapshot => reply.text += "\nThat page is closed again, so its refs are of no use in `act`.",
            Some(_) => {}
            None => {
                server.options.replace(aside.options.clone());
                *current = Some(aside);
            }
        }
        Ok(reply)
    }
}

/// With whether the reply holds a snapshot.
async fn advise(test: &mut AgentSession, selector: &str) -> Result<(Reply, bool)> {
    let healing = test.heal(selector).await?;
    let source =
        healing.remembered_by.map_or("its own words alone".to_owned(), |flow| format!("the fingerprint in {flow}"));
    let is_refused = matches!(healing.outcome, HealOutcome::Refused { .. });
    let text = match healing.outcome {
        HealOutcome::Works => "It matches one element, and needs no healing. If a step fails on it, the element is late, covered or disabled.".to_owned(),
        HealOutcome::Healed { new, playwright, element, strategy, confidence } => {
            let found = test.mask(format!("element: {element}\ntarget: {}\nPlaywright: {playwright}", json!(new)));
            format!("Healed by {strategy}, with confidence {}, from {source}.\n{}", percent(confidence), untrusted(&found))
        }
        HealOutcome::Refused { reason, candidates } => {
            let lines = String::from_iter(candidates.iter().map(|candidate| format!("\ncandidate: {candidate}")));
            let page = test.look(LookKind::Snapshot { within: None, find: None, part: 1 }).await?.text;
            format!("Not healed, from {source}. The element may be gone, which would be a bug.\n{}\n{page}", untrusted(&(reason + &lines)))
        }
    };
    Ok((text.into(), is_refused))
}

async fn history(project: &Project, limit: usize) -> Result<Reply> {
    let history = heal::history(project, limit).await?;
    let mean =
        history.mean_confidence.map(|mean| format!(", with mean confidence {}", percent(mean))).unwrap_or_default();
    let mut text = format!(
        "Heals {}, of which confirmed {}{mean}. Refusals {}. Stored repairs {}.\n",
        history.heals, history.confirmed, history.refusals, history.stored_patterns
    );
    history.by_strategy.iter().for_each(|(strategy, heals)| _ = writeln!(text, "By {strategy}: {heals}"));
    let line = |it: &heal::StoredRepair| {
        format!(
            "{} in {} on {}: {} → {} ({}, {})\n",
            yaml::inline(&it.decision),
            it.flow,
            it.page,
            it.old,
            it.new,
            it.strategy,
            percent(it.confidence)
        )
    };
    text.extend(
        (!history.patterns.is_empty()).then(|| untrusted(&String::from_iter(history.patterns.iter().map(line)))),
    );
    Ok(text.into())
}
