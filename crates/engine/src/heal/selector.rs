//! Healing one selector on one page, outside any flow.

use serde::Serialize;
use trodden_browser::{Error as StepError, Obstacle, Page, Progress};
use trodden_flow::Target;
use trodden_heal::{ADVICE, Fingerprint, Strategy, THRESHOLD};

use super::{Candidate, Precedents, Query, Values, same_route, search};
use crate::lock::Lock;
use crate::{Bench, Error, Masked, Options, Project, Result};
use trodden_runner::Masker;

#[derive(Debug, Serialize)]
pub struct Healing {
    pub old: Target,
    /// The flow whose lock had a fingerprint for it. Without one, only the selector's own words are evidence.
    pub remembered_by: Option<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// It matches one element as it is.
    Works,
    Healed {
        new: Box<Target>,
        playwright: String,
        element: Masked,
        strategy: Strategy,
        confidence: f32,
    },
    Refused {
        reason: String,
        candidates: Vec<Candidate>,
    },
}

/// `selector` is a target as a flow writes it, a Playwright locator, or a Playwright selector such as CSS.
pub async fn heal_selector(
    project: &Project,
    options: &Options,
    selector: &str,
    intent: Option<&str>,
    person: Option<&str>,
) -> Result<Healing> {
    let old = trodden_convert::read_target(selector).map_err(Error::Request)?;
    let mut bench = Bench::open(project, options, None).await?;
    let url = bench.environment().resolve("").map_err(Error::Request)?;
    let (_context, page) = bench.seat(person, bench.context_options()).await?;
    page.goto(options.url.as_deref().filter(|url| url.contains("://")).unwrap_or(url.as_str()), &bench.progress())
        .await?;
    heal_on(project, &page, old, intent, (bench.masker(), &bench.progress())).await.map_err(|error| match error {
        StepError::Refused(why) => Error::Request(why),
        other => other.into(),
    })
}

pub(crate) async fn heal_on(
    project: &Project,
    page: &Page,
    old: Target,
    intent: Option<&str>,
    (masker, progress): (&Masker, &Progress),
) -> Result<Healing, StepError> {
    match page.text(&old, progress).await {
        Ok(_) => return Ok(Healing { old, remembered_by: None, outcome: Outcome::Works }),
        Err(StepError::Blocked(it)) if matches!(it.obstacle, Obstacle::NoMatch | Obstacle::Ambiguous { .. }) => {}
        Err(error) => return Err(error),
    }
    progress.restart();
    let route = page.glance(progress).await?.route;
    let precedents = Precedents::read(project, std::iter::empty());
    let locked = Lock::all(project, std::iter::empty()).into_iter().find_map(|(flow, lock)| {
        let is_it =
            |locked: &&crate::lock::LockedTarget| locked.target == old && same_route(&locked.fingerprint.page, &route);
        Some((flow, lock.targets.iter().find(is_it)?.fingerprint.clone()))
    });
    let (remembered_by, fingerprint) = locked.unzip();
    let fingerprint = fingerprint.unwrap_or_else(|| Fingerprint { page: route, ..Fingerprint::guessed_from(&old) });
    let query = Query {
        target: &old,
        values: &Values::default(),
        fingerprint: &fingerprint,
        intent,
        handling: None,
        precedents: &precedents,
        threshold: if remembered_by.is_some() { THRESHOLD } else { ADVICE },
        masker,
    };
    let outcome = match search(page, &query, progress).await? {
        Ok(found) => Outcome::Healed {
            playwright: trodden_convert::write_locator(&found.repair.new),
            new: Box::new(found.repair.new),
            element: found.element,
            strategy: found.repair.strategy,
            confidence: found.repair.confidence,
        },
        Err(refusal) => Outcome::Refused { reason: refusal.reason, candidates: refusal.candidates },
    };
    Ok(Healing { old, remembered_by, outcome })
}
