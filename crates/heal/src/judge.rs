//! From the evidence to each candidate's chance of being the target.

use std::collections::BTreeMap;

use trodden_page_model::ElementTraits;

use crate::evidence::{Candidates, Clues, MEASURES};
use crate::model::{Model, Weights, chances};
use crate::objection::{SoughtElement, is_as_good, is_in_like_row, is_in_place, object};
use crate::profile::Profile;
use crate::words::Words;
use crate::{Objection, Strategy};

/// So many of the best-scoring candidates go on to the second stage.
const FINALISTS: usize = 8;

#[derive(Clone, Debug)]
pub struct Judged {
    /// Its index among the candidates.
    pub index: usize,
    pub confidence: f32,
    /// The first stage's score, which a candidate has even if it is ruled out.
    pub likeness: f32,
    pub strategy: Strategy,
    pub objection: Option<Objection>,
    /// What the two stages weighed.
    pub measured: Vec<f32>,
    pub standing: Vec<f32>,
}

impl Model {
    /// Every candidate: first the finalists by their confidence, and then the others by their likeness.
    pub fn judge(&self, sought: &SoughtElement<'_>, candidates: &[ElementTraits]) -> Vec<Judged> {
        let (field, fingerprint) = (Candidates::of(candidates), sought.fingerprint);
        let is_bare = fingerprint.traits.path.is_empty();
        let weights = if is_bare { &self.bare } else { &self.remembered };
        let clues = Clues { profile: Profile::of(&fingerprint.traits), intent: Words::of(sought.intent) };
        let look_alikes: Vec<_> = fingerprint.look_alikes.iter().map(Profile::of).collect();
        let as_intended =
            sought.intent.map(|intent| ElementTraits { name: intent.to_owned(), ..fingerprint.traits.clone() });
        let as_intended = as_intended.as_ref().map(Profile::of);

        let judge_one = |(index, new): (usize, &Profile<'_>)| {
            let by_intent = as_intended.as_ref().filter(|_| field.follows_intent(&clues, new));
            let objection = match (sought.rules_out)(index) {
                None => object(sought, &clues.profile, &look_alikes, new)
                    .filter(|it| by_intent.is_none() || *it != Objection::OnlyItsPlace),
                Some(reason) => Some(Objection::RuledOut(reason)),
            };
            let strategy = if by_intent.is_some() { Strategy::Intent } else { Strategy::Text };
            let measured = field.measure(by_intent.unwrap_or(&clues.profile), new);
            Judged {
                index,
                confidence: 0.0,
                likeness: weights.score(&measured),
                strategy,
                objection,
                measured,
                standing: Vec::new(),
            }
        };
        let mut all: Vec<_> = field.candidates.iter().enumerate().map(judge_one).collect();
        all.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        let mut finalists: Vec<_> = all.extract_if(.., |judged| judged.objection.is_none()).take(FINALISTS).collect();

        let rivals = LookAlikes::of(weights, &field, &look_alikes);
        let free: Vec<_> = finalists.iter().map(|judged| judged.likeness + rivals.unclaimed(judged.index)).collect();
        for (at, judged) in finalists.iter_mut().enumerate() {
            let runner_up = free[..at].iter().chain(&free[at + 1..]).copied().fold(f32::MIN, f32::max);
            judged.standing = rivals.standing(judged, runner_up, &clues.profile, &field.candidates[judged.index]);
        }
        let score = |judged: &Judged| if is_bare { judged.standing[0] } else { self.standing.score(&judged.standing) };
        for (at, chance) in chances(&finalists.iter().map(score).collect::<Vec<_>>()).into_iter().enumerate() {
            finalists[at].confidence = chance;
        }
        finalists.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));

        if let [first, others @ ..] = &mut finalists[..] {
            if first.strategy != Strategy::Intent {
                let leads = leads(weights, first, others.first().or(all.first()));
                first.strategy =
                    leads.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Strategy::Text, |(by, _)| by);
            }
            // The second "Delete" may be another record's by now, so its place is no reason to prefer one of several.
            let chosen = &field.candidates[first.index];
            let is_doubled = |twin: &Profile<'_>| {
                is_in_like_row(chosen, twin) && !look_alikes.iter().any(|other| is_in_like_row(&clues.profile, other))
            };
            let mut twins = others.iter().map(|other| &field.candidates[other.index]);
            if twins.any(|twin| is_doubled(twin) || is_as_good(&clues.profile, chosen, twin)) {
                first.objection = Some(Objection::HasTwin);
            }
        }
        finalists.append(&mut all);
        finalists
    }
}

/// Where the target's look-alikes have gone.
struct LookAlikes {
    /// For each look-alike, each candidate's score and chance of being it.
    scores: Vec<Vec<f32>>,
    chances: Vec<Vec<f32>>,
}

impl LookAlikes {
    fn of(weights: &Weights, field: &Candidates<'_>, look_alikes: &[Profile<'_>]) -> Self {
        let scores_of = |old| field.candidates.iter().map(|new| weights.score(&field.measure(old, new))).collect();
        let scores: Vec<Vec<f32>> = look_alikes.iter().map(scores_of).collect();
        Self { chances: scores.iter().map(|scores| chances(scores)).collect(), scores }
    }

    /// One number for each of [`crate::RANKING_FEATURES`].
    fn standing(&self, judged: &Judged, runner_up: f32, old: &Profile<'_>, new: &Profile<'_>) -> Vec<f32> {
        let (candidate, score) = (judged.index, judged.likeness);
        let as_rival = self.scores.iter().map(|scores| scores[candidate]).fold(f32::MIN, f32::max);
        let mut found: Vec<_> = self.scores.iter().map(|scores| scores.iter().copied().fold(-6.0, f32::max)).collect();
        found.sort_by(f32::total_cmp);
        let usual = found.get(found.len() / 2).copied().unwrap_or(score);
        let is_reworded = !old.said.is_empty() && !new.said.is_empty() && !old.said.meets(&new.said);
        let is_identified = !old.identity.is_empty() || !old.address.is_empty();
        let keeps_identity = old.identifiers == new.identifiers && old.address == new.address;
        let is_only_one_changed = is_reworded && is_in_place(old, new);
        // On a par with the other numbers, so that fitting holds them back no more.
        let flag = |holds: bool| if holds { 4.0 } else { 0.0 };
        vec![
            score,
            (score - runner_up).clamp(-4.0, 4.0),
            self.unclaimed(candidate),
            (score - as_rival).clamp(-4.0, 4.0),
            (usual - score).clamp(-3.0, 8.0),
            flag(is_only_one_changed && is_identified && !keeps_identity),
            flag(is_only_one_changed && keeps_identity),
        ]
    }

    /// The log of the chance that no look-alike is the candidate.
    fn unclaimed(&self, candidate: usize) -> f32 {
        self.chances.iter().map(|chances| (1.0 - chances[candidate]).max(1e-4).ln()).sum()
    }
}

/// How far each kind of evidence puts the first ahead of the second.
fn leads(weights: &Weights, first: &Judged, second: Option<&Judged>) -> BTreeMap<Strategy, f32> {
    let mut leads = BTreeMap::<Strategy, f32>::new();
    for (at, (measure, weight)) in MEASURES.iter().zip(&weights.values).enumerate() {
        let behind = second.map_or(0.0, |second| second.measured[at]);
        *leads.entry(measure.strategy).or_default() += weight * (first.measured[at] - behind);
    }
    leads
}
