//! What healing has done in a project, from its runs and its locks.

use std::collections::BTreeMap;

use serde::Serialize;
use trodden_common::Result;
use trodden_flow::Target;
use trodden_heal::Strategy;
use trodden_project::Project;
use trodden_project::lock::{Repair, RepairDecision, RepairDecisions};

use crate::database::Store;

#[derive(Debug, Default, Serialize)]
pub struct HealHistory {
    /// Steps that went on with another target, in all stored runs.
    pub heals: usize,
    /// Those of them that a later expectation bore out. The next two are about these.
    pub confirmed: usize,
    pub mean_confidence: Option<f32>,
    pub by_strategy: BTreeMap<Strategy, usize>,
    /// Steps that failed because no candidate was good enough.
    pub refusals: usize,
    /// The latest first.
    pub patterns: Vec<StoredRepair>,
    pub stored_patterns: usize,
}

/// A repair that has been decided on, and that later runs go by.
#[derive(Debug, Serialize)]
pub struct StoredRepair {
    pub decision: RepairDecision,
    pub flow: String,
    pub page: String,
    pub old: Target,
    pub new: Target,
    pub strategy: Strategy,
    pub confidence: f32,
}

/// At most `limit` patterns are listed.
pub async fn history(project: &Project, limit: usize) -> Result<HealHistory> {
    let mut history = HealHistory::default();
    let results = match Store::open_existing(project).await? {
        Some(store) => store.results_with_healing().await?,
        None => Vec::new(),
    };
    let mut total = 0.0;
    for attempt in results.iter().flat_map(|result| &result.attempts) {
        history.heals += attempt.heals.len();
        history.refusals += usize::from(attempt.failure.as_ref().is_some_and(|failure| failure.not_healed.is_some()));
        for heal in attempt.heals.iter().filter(|heal| heal.is_confirmed) {
            history.confirmed += 1;
            *history.by_strategy.entry(heal.strategy).or_default() += 1;
            total += heal.confidence;
        }
    }
    history.mean_confidence = (history.confirmed > 0).then(|| total / history.confirmed as f32);

    let mut decided = RepairDecisions::read(project, std::iter::empty()).0;
    decided.sort_by_key(|(_, decided)| std::cmp::Reverse(decided.decided));
    history.stored_patterns = decided.len();
    for (flow, decided) in decided.into_iter().take(limit) {
        let Repair { old, new, strategy, confidence, fingerprint } = decided.repair;
        history.patterns.push(StoredRepair {
            decision: decided.decision,
            flow,
            page: fingerprint.page,
            old,
            new,
            strategy,
            confidence,
        });
    }
    Ok(history)
}
