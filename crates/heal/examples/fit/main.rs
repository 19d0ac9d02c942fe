//! Fits the healer's weights to labelled pairs of pages, and reports how they do on each app when it is left out.
//!
//!     cargo run --release -p trodden-heal --example fit -- CORPUS
//!
//! docs/healing.md describes the corpus. The weights are written to `src/weights.json`.

mod corpus;
mod regression;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use trodden_heal::{
    Fingerprint, Judged, Model, RANKING_FEATURES, SELECTOR_THRESHOLD, STRICT_THRESHOLD, SoughtElement, THRESHOLD,
    Weights, measures,
};

use self::regression::{Choice, fit};
use self::trials::{Kind, Trial};

/// The least like candidates teach nothing, and are left out for speed.
const CANDIDATES_FITTED: usize = 25;

#[tokio::main]
async fn main() -> Result<()> {
    let root = std::env::args().nth(1).context("name the corpus's folder")?;
    let pairs = corpus::survey(Path::new(&root)).await?;
    let trials = trials::make(&pairs);
    let first = judge_all(&even_model(), &trials.iter().collect::<Vec<_>>());

    let left_out = |app: &String| {
        let model = train(first.iter().filter(|(trial, _)| trial.pair.app != *app));
        judge_all(&model, &trials.iter().filter(|trial| trial.pair.app == *app).collect::<Vec<_>>())
    };
    let apps = BTreeSet::from_iter(pairs.iter().map(|pair| &pair.app));
    let (model, outcomes) = std::thread::scope(|scope| {
        let folds = Vec::from_iter(apps.iter().map(|app| scope.spawn(|| left_out(app))));
        (train(first.iter()), Vec::from_iter(folds.into_iter().flat_map(|fold| fold.join().expect("a fit failed"))))
    });

    report("each app left out", &outcomes);
    report("fitted to all", &judge_all(&model, &trials.iter().collect::<Vec<_>>()));
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/weights.json");
    Ok(std::fs::write(file, serde_json::to_string_pretty(&model)? + "\n")?)
}

type Outcome<'a> = (&'a Trial<'a>, Vec<Judged>);

fn signs() -> Vec<(&'static str, f32)> {
    measures().map(|(name, is_against)| (name, if is_against { -1.0 } else { 1.0 })).collect()
}

/// Knows nothing but which way each measure counts.
fn even_model() -> Model {
    let even = |values: Vec<f32>| Weights { names: Vec::new(), values, base: 0.0 };
    let by_sign = even(signs().iter().map(|(_, sign)| *sign).collect());
    Model { remembered: by_sign.clone(), bare: by_sign, standing: even(vec![1.0]) }
}

fn judge_all<'a>(model: &Model, trials: &[&'a Trial<'a>]) -> Vec<Outcome<'a>> {
    let judge_pair = |trials: &[&'a Trial<'a>]| {
        let before = &trials[0].pair.before;
        let remembered = Fingerprint::by(model, before, before.marked[0][0]);
        let from_lock = remembered.sealed().unsealed(&trials[0].pair.vocabulary);
        let judge = |trial: &&'a Trial<'a>| {
            let is_upgraded = matches!(trial.kind, Kind::Upgrade | Kind::Rollback | Kind::LostInUpgrade);
            let fingerprint = trial.selector.as_ref().unwrap_or(if is_upgraded { &from_lock } else { &remembered });
            (
                *trial,
                model.judge(
                    &SoughtElement { fingerprint, intent: None, has_effect: false, values: &[], rules_out: &|_| None },
                    &trial.candidates,
                ),
            )
        };
        trials.iter().map(judge).collect::<Vec<_>>()
    };
    trials.chunk_by(|a, b| std::ptr::eq(a.pair, b.pair)).flat_map(judge_pair).collect()
}

fn train<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> Model {
    let (bare, remembered): (Vec<_>, Vec<_>) = outcomes.partition(|(trial, _)| trial.selector.is_some());
    let first_stage = |outcomes: &[&Outcome<'_>]| {
        let weighed = |outcome: &&Outcome<'_>| {
            let choice = choice(outcome, |judged| &judged.measured)?;
            Some(Choice {
                weight: choice.weight * if outcome.0.kind.leaves_page_as_it_was() { 0.3 } else { 1.0 },
                ..choice
            })
        };
        let choices: Vec<_> = outcomes.iter().filter_map(weighed).collect();
        // A measure that the corpus has no example of, such as the test id, keeps this weight.
        let prior: Vec<_> = signs().iter().map(|(_, sign)| 0.7 * sign).collect();
        fit(&choices, &signs(), &prior, 3.0)
    };
    let mut model = Model { remembered: first_stage(&remembered), bare: first_stage(&bare), ..even_model() };
    let again = judge_all(&model, &remembered.iter().map(|(trial, _)| *trial).collect::<Vec<_>>());
    let choices: Vec<_> = again.iter().filter_map(|outcome| choice(outcome, |judged| &judged.standing)).collect();
    model.standing = fit(&choices, &RANKING_FEATURES, &[0.0; RANKING_FEATURES.len()], 1.0);
    model
}

/// Absent if the right candidate was never in the running, which no weights can mend.
fn choice((trial, judged): &Outcome<'_>, numbers: impl Fn(&Judged) -> &Vec<f32>) -> Option<Choice> {
    let running = judged.iter().filter(|judged| judged.objection.is_none() && !numbers(judged).is_empty());
    let candidates: Vec<_> =
        running.take(CANDIDATES_FITTED).map(|it| (numbers(it).clone(), is_right(trial, it))).collect();
    let is_answerable = trial.right.is_none() || candidates.iter().any(|(_, is_right)| *is_right);
    is_answerable.then(|| Choice { candidates, weight: trial.kind.weight() })
}

fn is_right(trial: &Trial<'_>, judged: &Judged) -> bool {
    trial.right.as_ref().is_some_and(|right| right.contains(&judged.index))
}

fn list_misses(outcomes: &[Outcome<'_>]) {
    for (trial, judged) in outcomes.iter().filter(|(trial, _)| trial.kind == Kind::Upgrade) {
        let taken = judged.first().filter(|it| it.is_good_for(THRESHOLD));
        let right = judged.iter().enumerate().find(|(_, it)| is_right(trial, it));
        let miss = match (taken, right) {
            (Some(taken), _) if is_right(trial, taken) => continue,
            (Some(taken), _) => {
                format!("WRONG: took {:?} at {:.2}", trial.candidates[taken.index].name, taken.confidence)
            }
            (None, Some((rank, Judged { objection: Some(why), .. }))) => format!("ranked {}: {why}", rank + 1),
            (None, Some((rank, it))) => format!("ranked {} at {:.2}", rank + 1, it.confidence),
            (None, None) if trial.right.is_some() => "it was no candidate".to_owned(),
            (None, None) => continue,
        };
        println!("  missed in {} {}: {miss}", trial.pair.app, trial.pair.what);
    }
}

fn report(title: &str, outcomes: &[Outcome<'_>]) {
    println!("{title}");
    list_misses(outcomes);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        groups.entry((outcome.0.kind, "")).or_default().push(outcome);
        if outcome.0.kind == Kind::Upgrade {
            groups.entry((Kind::Upgrade, &outcome.0.pair.app)).or_default().push(outcome);
        }
    }
    for ((kind, app), outcomes) in &groups {
        let kept = outcomes.iter().filter(|(trial, _)| trial.right.is_some()).count();
        print!("  {:<28} {kept:>3} kept of {:>3}:", format!("{kind:?} {app}"), outcomes.len());
        for threshold in [0.5, SELECTOR_THRESHOLD, THRESHOLD, STRICT_THRESHOLD] {
            let healed = || {
                outcomes
                    .iter()
                    .filter_map(|(trial, judged)| Some((trial, judged.first().filter(|it| it.is_good_for(threshold))?)))
            };
            let right = healed().filter(|(trial, judged)| is_right(trial, judged)).count();
            print!("  at {threshold}, {right:>3} right {:>3} wrong", healed().count() - right);
        }
        println!();
    }
    for [low, high] in [[0.3, 0.5], [0.5, 0.7], [0.7, 0.9], [0.9, 0.99], [0.99, 1.01]] {
        let firsts = groups[&(Kind::Upgrade, "")].iter().filter_map(|(trial, judged)| Some((trial, judged.first()?)));
        let within: Vec<_> = firsts.filter(|(_, judged)| (low..high).contains(&judged.confidence)).collect();
        let right = within.iter().filter(|(trial, judged)| is_right(trial, judged)).count();
        println!("  confidence from {low}: {right} of {} right", within.len());
    }
}
