//! The weights, which `examples/fit` finds from labelled pages and writes to `weights.json`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::evidence::MEASURES;

/// What the second stage weighs, and which way each counts. Where the look-alikes are found just as they were, the
/// page has changed little, and more is asked of the target too.
pub const RANKING_FEATURES: [(&str, f32); 7] = [
    ("score", 1.0),
    ("lead", 1.0),
    ("unclaimed", 1.0),
    ("ahead_of_look_alikes", 1.0),
    ("short_of_look_alikes", -1.0),
    ("all_else_changed", -1.0),
    ("only_words_changed", 1.0),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// For an element with a fingerprint.
    pub remembered: Weights,
    /// For one of which only a selector is known.
    pub bare: Weights,
    pub standing: Weights,
}

/// A score is the log of the odds that a candidate is the target, against the target being gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Map<String, Value>", from = "Map<String, Value>")]
pub struct Weights {
    pub names: Vec<String>,
    pub values: Vec<f32>,
    pub base: f32,
}

impl Model {
    pub fn fitted() -> &'static Self {
        static FITTED: LazyLock<Model> =
            LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("the file is generated"));
        &FITTED
    }
}

/// The name of each measure, and whether it can only count against a candidate.
pub fn measures() -> impl Iterator<Item = (&'static str, bool)> {
    MEASURES.iter().map(|measure| (measure.name, measure.is_against))
}

impl Weights {
    pub fn score(&self, measured: &[f32]) -> f32 {
        self.base + self.values.iter().zip(measured).map(|(weight, value)| weight * value).sum::<f32>()
    }
}

/// The chance of each score's candidate. What they leave of 1 is the chance that none is the target.
pub fn chances(scores: &[f32]) -> Vec<f32> {
    let top = scores.iter().copied().fold(0.0, f32::max);
    let total = (-top).exp() + scores.iter().map(|score| (score - top).exp()).sum::<f32>();
    scores.iter().map(|score| (score - top).exp() / total).collect()
}

impl From<Weights> for Map<String, Value> {
    fn from(Weights { names, values, base }: Weights) -> Self {
        let rounded = |weight: f32| Value::from((f64::from(weight) * 100.0).round() / 100.0);
        names.into_iter().zip(values).chain([("base".into(), base)]).map(|(name, it)| (name, rounded(it))).collect()
    }
}

impl From<Map<String, Value>> for Weights {
    fn from(mut named: Map<String, Value>) -> Self {
        let number = |value: &Value| value.as_f64().unwrap_or_default() as f32;
        let base = named.shift_remove("base").as_ref().map_or(0.0, number);
        Self { names: named.keys().cloned().collect(), values: named.values().map(number).collect(), base }
    }
}
