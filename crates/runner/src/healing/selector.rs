//! Healing one selector on one page, outside any flow.

use serde::Serialize;
use trodden_browser::{Deadline, Error as StepError, Obstacle, Page};
use trodden_common::{Masked, Masker, Result};
use trodden_flow::Target;
use trodden_heal::{Fingerprint, SELECTOR_THRESHOLD, Strategy, THRESHOLD};
use trodden_project::Project;
use trodden_project::lock::{Lock, RepairDecisions};
use trodden_traffic::route::same_route;

use super::search::HealCandidate;
use crate::healing::naming::PlaceholderValues;
use crate::healing::{HealQuery, search};

#[derive(Debug, Serialize)]
pub struct SelectorHeal {
    pub old: Target,
    /// The flow whose lock had a fingerprint for it. Without one, only the selector's own words are evidence.
    pub remembered_by: Option<String>,
    #[serde(flatten)]
    pub outcome: HealOutcome,
}

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum HealOutcome {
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
        candidates: Vec<HealCandidate>,
    },
}

pub(crate) async fn heal_on(
    project: &Project,
    page: &Page,
    old: Target,
    intent: Option<&str>,
    (masker, deadline): (&Masker, &Deadline),
) -> Result<SelectorHeal, StepError> {
    match page.text(&old, deadline).await {
        Ok(_) => return Ok(SelectorHeal { old, remembered_by: None, outcome: HealOutcome::Works }),
        Err(StepError::Blocked(it)) if matches!(it.obstacle, Obstacle::NoMatch | Obstacle::Ambiguous { .. }) => {}
        Err(error) => return Err(error),
    }
    deadline.restart();
    let route = page.login_state(deadline).await?.route;
    let decisions = RepairDecisions::read(project, std::iter::empty());
    let locked = Lock::all(project, std::iter::empty()).into_iter().find_map(|(flow, lock)| {
        let is_it = |locked: &&trodden_project::lock::LockedTarget| {
            locked.target == old && same_route(&locked.fingerprint.page, &route)
        };
        Some((flow, lock.targets.iter().find(is_it)?.fingerprint.clone()))
    });
    let (remembered_by, fingerprint) = locked.unzip();
    let fingerprint = fingerprint.unwrap_or_else(|| Fingerprint { page: route, ..Fingerprint::guessed_from(&old) });
    let query = HealQuery {
        target: &old,
        values: &PlaceholderValues::default(),
        fingerprint: &fingerprint,
        intent,
        handling: None,
        can_be_tried: false,
        decisions: &decisions,
        threshold: if remembered_by.is_some() { THRESHOLD } else { SELECTOR_THRESHOLD },
        masker,
    };
    let outcome = match search(&(page, deadline), &query).await? {
        Ok(found) => HealOutcome::Healed {
            playwright: trodden_convert::write_locator(&found.repair.new),
            new: Box::new(found.repair.new),
            element: found.element,
            strategy: found.repair.strategy,
            confidence: found.repair.confidence,
        },
        Err(refusal) => HealOutcome::Refused { reason: refusal.reason, candidates: refusal.candidates },
    };
    Ok(SelectorHeal { old, remembered_by, outcome })
}
