//! One look at a live page for the element that a target once found.

use std::fmt;

use serde::Serialize;
use trodden_browser::Result;
use trodden_common::{Masked, Masker};
use trodden_flow::{AriaState, Target};
use trodden_heal::{
    Fingerprint, InputKind, Judged, Model, Objection, STRICT_THRESHOLD, SoughtElement, Strategy, Vocabulary, percent,
};
use trodden_page_model::{ElementSurvey, ElementTraits};
use trodden_project::lock::{Repair, RepairDecision, RepairDecisions};
use trodden_traffic::route::same_route;

use crate::healing::{PlaceholderValues, SurveyedPage};

const REJECTED: &str = "that repair was rejected";
const CANDIDATES_LISTED: usize = 4;

pub struct HealQuery<'a> {
    /// As it is written.
    pub target: &'a Target,
    pub values: &'a PlaceholderValues,
    pub fingerprint: &'a Fingerprint,
    pub intent: Option<&'a str>,
    /// What the step needs of its element, if not just any will do.
    pub handling: Option<InputKind>,
    pub decisions: &'a RepairDecisions,
    pub threshold: f32,
    /// The step's effect will show whether the element was right, and nothing else can get out.
    pub can_be_tried: bool,
    pub masker: &'a Masker,
}

pub struct HealMatch {
    pub repair: Repair,
    /// The new target with its values filled in.
    pub filled: Target,
    pub element: Masked,
    /// Its name has something of the old one, or of one that was accepted in its place.
    pub is_called_alike: bool,
    /// It is below the threshold, and counts only if it has the step's effect.
    pub is_doubtful: bool,
}

pub struct HealRefusal {
    pub reason: String,
    pub candidates: Vec<HealCandidate>,
}

/// The page as it answers one query.
struct CandidateSet {
    survey: ElementSurvey,
    /// The target's matches, if it has several.
    matches: Option<Vec<usize>>,
    rejected: Vec<usize>,
}

pub async fn search(page: &impl SurveyedPage, query: &HealQuery<'_>) -> Result<Result<HealMatch, HealRefusal>> {
    let refuse = |reason: &str| Ok(Err(HealRefusal { reason: reason.to_owned(), candidates: Vec::new() }));
    let Some(filled) = query.values.fill(query.target) else { return refuse("its values cannot be filled in") };
    let count = page.count(&filled).await?;
    if count == 1 {
        return refuse("the target is there by now, so it was only late");
    } else if count == 0 && loosened(&filled) != filled && page.count(&loosened(&filled)).await? > 0 {
        return refuse("the target is on the page, but hidden, covered, in another state or in another position");
    }

    let route = &query.fingerprint.page;
    let decided = |decision| query.decisions.about(query.target, route, decision).collect::<Vec<_>>();
    let (accepted, rejected) = (decided(RepairDecision::Accepted), decided(RepairDecision::Rejected));
    let memories = std::iter::once(query.fingerprint).chain(accepted.iter().map(|repair| &repair.fingerprint));
    let mut vocabulary = Vocabulary::default();
    page.texts(&filled).await?.iter().chain([&filled.to_string()]).for_each(|text| vocabulary.add(text));
    let recall = |memory: &Fingerprint| query.values.fill_fingerprint(memory).unsealed(&vocabulary);
    let memories: Vec<_> = memories.map(recall).collect();
    let sought: Vec<_> = memories.iter().map(|memory| &memory.traits).collect();
    let marked: Vec<_> =
        [filled.clone()].into_iter().chain(rejected.iter().filter_map(|it| query.values.fill(&it.new))).collect();
    let survey = page.survey(&filled, &sought, &marked).await?;
    let mut scene = CandidateSet {
        matches: (count > 1).then(|| survey.marked[0].clone()),
        rejected: survey.marked[1..].concat(),
        survey,
    };
    // A rejected element stays so under another name.
    for repair in rejected {
        let known = recall(&repair.fingerprint);
        let again = scene.judge(query, &known, &[], false).into_iter().next();
        scene.rejected.extend(again.filter(|judged| judged.is_good_for(STRICT_THRESHOLD)).map(|judged| judged.index));
    }

    let data = query.values.named_by(&filled);
    let mut judged = scene.judge(query, &memories[0], &data, true);
    for earlier in &memories[1..] {
        let mut by_precedent = scene.judge(query, earlier, &data, true);
        let confidence = |judged: &[Judged]| judged.first().filter(|it| it.objection.is_none()).map(|it| it.confidence);
        if confidence(&by_precedent) >= confidence(&judged).or(Some(0.0)) {
            by_precedent[0].strategy = Strategy::EarlierRepair;
            judged = by_precedent;
        }
    }
    let is_elsewhere = !route.is_empty() && !memories.iter().any(|memory| same_route(&memory.page, &scene.survey.page));
    let threshold = if is_elsewhere { query.threshold.max(STRICT_THRESHOLD) } else { query.threshold };
    let refusal = |reason: String| HealRefusal { reason, candidates: scene.list(&judged, query.masker) };
    let tried = || trodden_heal::worth_trying(&judged).filter(|_| query.can_be_tried && !is_elsewhere);
    let Some(best) = judged.first().filter(|best| best.is_good_for(threshold)).or_else(tried) else {
        return Ok(Err(refusal(why_not(&judged, threshold, is_elsewhere))));
    };

    let mut names = page.name_candidate(&filled, best.index, &data).await?.into_iter();
    let keeps_data = |name: &Target| {
        let [old, new] = [&filled, name].map(|target| target.to_string().to_lowercase());
        data.iter().map(|value| value.to_lowercase()).all(|value| new.contains(&value) || !old.contains(&value))
    };
    let written = names.find_map(|name| {
        Some((query.values.write(&name, query.target, query.masker)?, name)).filter(|it| keeps_data(&it.1))
    });
    let Some((new, filled)) = written else {
        return Ok(Err(refusal("no target for the best candidate would follow the same data".into())));
    };
    let fingerprint = query.values.generalise(&Fingerprint::of(&scene.survey, best.index), query.masker);
    let confidence = (best.confidence * 1000.0).floor() / 1000.0;
    let repair = Repair { old: query.target.clone(), new, strategy: best.strategy, confidence, fingerprint };
    let is_called_alike = memories.iter().any(|memory| memory.is_called_like(&scene.survey.candidates[best.index]));
    Ok(Ok(HealMatch {
        repair,
        filled,
        is_called_alike,
        is_doubtful: !best.is_good_for(threshold),
        element: query.masker.mask(describe(&scene.survey.candidates[best.index])),
    }))
}

/// Without what can change while the element stays.
fn loosened(target: &Target) -> Target {
    let state = AriaState { include_hidden: target.role.is_some(), ..Default::default() };
    let within = target.within.as_deref().map(loosened).map(Box::new);
    Target { state, only_visible: false, nth: None, within, ..target.clone() }
}

impl CandidateSet {
    fn judge(
        &self,
        query: &HealQuery<'_>,
        fingerprint: &Fingerprint,
        values: &[String],
        is_bound: bool,
    ) -> Vec<Judged> {
        let rules_out = |index: usize| self.objection(query, index).filter(|_| is_bound);
        let sought = SoughtElement {
            fingerprint,
            intent: query.intent,
            has_effect: query.can_be_tried,
            values,
            rules_out: &rules_out,
        };
        Model::fitted().judge(&sought, &self.survey.candidates)
    }

    fn objection(&self, query: &HealQuery<'_>, index: usize) -> Option<&'static str> {
        let is_outside =
            |allowed: &Option<Vec<usize>>| allowed.as_ref().is_some_and(|allowed| !allowed.contains(&index));
        let is_unfit = query.handling.is_some_and(|needed| needed != InputKind::of(&self.survey.candidates[index]));
        let objections = [
            (self.rejected.contains(&index), REJECTED),
            (is_unfit, "it cannot take this step"),
            (is_outside(&self.matches), "it is none of the target's matches"),
            (is_outside(&self.survey.in_scope), "it is outside what the target is `in`"),
        ];
        objections.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why)
    }

    /// The likeliest, and the most alike of those that are ruled out.
    fn list(&self, judged: &[Judged], masker: &Masker) -> Vec<HealCandidate> {
        let mut alike: Vec<_> = judged.iter().collect();
        alike.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        let candidate = |judged: &Judged| HealCandidate {
            element: masker.mask(describe(&self.survey.candidates[judged.index])),
            confidence: judged.confidence,
            objection: judged.objection.map(|objection| objection.to_string()),
        };
        alike.into_iter().take(CANDIDATES_LISTED).map(candidate).collect()
    }
}

fn why_not(judged: &[Judged], threshold: f32, is_elsewhere: bool) -> String {
    let needed = percent(threshold);
    let most_alike = judged.iter().max_by(|a, b| a.likeness.total_cmp(&b.likeness));
    match judged {
        _ if most_alike.is_some_and(|it| it.objection == Some(Objection::RuledOut(REJECTED))) => {
            "the repair that fits best was rejected in review".into()
        }
        [first, ..] if first.objection == Some(Objection::HasTwin) => "no candidate has a clear lead".into(),
        [first, second, ..] if second.confidence > first.confidence / 2.0 && first.confidence > 0.3 => {
            "no candidate has a clear lead".into()
        }
        _ if is_elsewhere => format!("this is another page than before, and no candidate reaches {needed}"),
        _ => format!("no candidate reaches a confidence of {needed}"),
    }
}

fn describe(traits: &ElementTraits) -> String {
    let texts = traits.texts.join(" ");
    let words = [&traits.name, &texts].into_iter().chain(&traits.hints).find(|words| !words.is_empty());
    let kind = if traits.role.is_empty() { format!("<{}>", traits.tag) } else { traits.role.clone() };
    let row = traits.row.iter().find(|text| Some(*text) != words).map(|text| format!(" beside \"{text}\""));
    [Some(kind), words.map(|words| format!(" \"{words}\"")), row].into_iter().flatten().collect()
}

/// An element that was considered.
#[derive(Clone, Debug, Serialize)]
pub struct HealCandidate {
    pub element: Masked,
    pub confidence: f32,
    /// Why it could not be taken at any confidence.
    pub objection: Option<String>,
}

impl fmt::Display for HealCandidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.element, self.objection.clone().unwrap_or_else(|| percent(self.confidence)))
    }
}
