//! Knows an element again after its page has changed, or says why it cannot. Pure functions over what a page reports.
//!
//! Rules first take out the candidates that must never be chosen. The rest are scored on their likeness to the
//! fingerprint, against the chance that the target is gone. A second stage lets the target's look-alikes claim theirs.

mod evidence;
mod fingerprint;
mod judge;
mod meaning;
mod model;
mod objection;
mod profile;
mod sealing;
mod selector;
mod values;
mod words;

pub use self::evidence::Strategy;
pub use self::fingerprint::Fingerprint;
pub use self::judge::Judged;
pub use self::model::{Model, RANKING_FEATURES, Weights, chances, measures};
pub use self::objection::{Objection, SoughtElement};
pub use self::profile::InputKind;
pub use self::sealing::Vocabulary;

/// The least confidence at which a target is healed.
pub const THRESHOLD: f32 = 0.75;
/// The least for a selector with no fingerprint. Its answer is only advice, and nothing is clicked on its account.
pub const SELECTOR_THRESHOLD: f32 = 0.7;
/// The least where there is more doubt: on another page than before, or without the whole wait for the target.
pub const STRICT_THRESHOLD: f32 = 0.9;

/// The least for a click that is only tried, and counts if it has the effect that the step had.
const TRYING_THRESHOLD: f32 = 0.1;

/// The best of the candidates, if it has a chance and a clear lead.
pub fn worth_trying(judged: &[Judged]) -> Option<&Judged> {
    let (best, others) = judged.split_first()?;
    (best.is_good_for(TRYING_THRESHOLD) && others.iter().all(|other| other.confidence <= best.confidence / 2.0))
        .then_some(best)
}

impl Judged {
    pub fn is_good_for(&self, threshold: f32) -> bool {
        self.objection.is_none() && self.confidence >= threshold
    }
}

pub fn percent(confidence: f32) -> String {
    // Nothing here is certain.
    format!("{}%", (confidence * 100.0).floor().min(99.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_those_of_the_measures() {
        let (model, names) = (Model::fitted(), Vec::from_iter(measures().map(|(name, _)| name)));
        assert_eq!([&model.remembered.names, &model.bare.names], [&names, &names]);
        assert_eq!(model.standing.names, RANKING_FEATURES.map(|(name, _)| name));
    }
}
