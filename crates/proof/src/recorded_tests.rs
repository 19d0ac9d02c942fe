//! The proof's and the policy's decisions, on traces that were recorded in a browser. They are in `tests/traces`.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use trodden_traffic::{Policy, PolicyDecision, Records, Rules, Step, StepKind};

use crate::{Effect, Exchange, Fault, FaultOutcome, Observed, ProofResult, Prover, Strength, Trace};

const STRONG: [&str; 6] =
    ["form-read-back", "refusal-checked", "content-checked", "socket-reloaded", "reply-reloaded", "edit-checked"];
const WEAK: [&str; 6] =
    ["message-trusted", "menu-only", "socket-echo", "reply-echo", "edit-half-checked", "graphql-edit"];

fn read<T: DeserializeOwned>(case: &str, file: &str) -> T {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces").join(case).join(file);
    serde_json::from_slice(&std::fs::read(&path).unwrap_or_else(|_| panic!("{path:?} was asked for"))).unwrap()
}

fn observed(case: &str) -> Observed {
    let (trace, earlier): (Trace, Vec<Exchange>) = read(case, "observed.json");
    Observed::new(trace, &earlier)
}

/// `change` may alter each sabotaged run before it is judged.
fn prove(case: &str, most_runs: usize, change: impl Fn(&mut Trace)) -> ProofResult {
    let (mut prover, mut number) = (Prover::new(Arc::new(observed(case)), most_runs), 0);
    while let Some(fault) = prover.next_fault() {
        number += 1;
        let (recorded, mut trace): (Fault, Trace) = read(case, &format!("sabotaged-{number}.json"));
        assert_eq!(fault, recorded, "{case}");
        change(&mut trace);
        prover.note(fault, trace);
    }
    prover.conclude()
}

#[test]
fn each_test_gets_its_strength() {
    for (cases, strength) in [(&STRONG[..], Strength::Strong), (&WEAK[..], Strength::Weak)] {
        for case in cases {
            assert_eq!(prove(case, 20, |_| ()).strength, strength, "{case}");
        }
    }
}

#[test]
fn the_one_write_is_told_from_the_analytics_and_the_visit_counts_around_it() {
    for (case, effect) in
        [("message-trusted", Effect::Creates), ("edit-checked", Effect::Edits), ("refusal-checked", Effect::Refused)]
    {
        let observed = observed(case);
        assert!(observed.trace.messages.iter().filter(|it| it.sent.message.method == "POST").count() > 3);
        assert_eq!(Vec::from_iter(observed.writes.iter().map(|it| it.effect)), [effect], "{case}");
    }
    assert!(prove("content-checked", 20, |_| ()).only_reads);
}

#[test]
fn the_field_that_nothing_checks_is_named() {
    let findings = prove("edit-half-checked", 20, |_| ()).findings;
    let missed = Vec::from_iter(findings.iter().filter(|it| it.outcome == FaultOutcome::Missed));
    assert!(matches!(missed[..], [only] if only.sabotage.ends_with("Place")), "{missed:?}");
}

#[test]
fn no_test_stays_strong_if_it_passes_its_sabotages_or_gets_none() {
    for case in STRONG {
        let pass = |trace: &mut Trace| {
            trace.steps.iter_mut().for_each(|step| step.failure = None);
            trace.has_stopped = false;
        };
        assert_eq!(prove(case, 20, pass).strength, Strength::Weak, "{case}");
        assert_eq!(prove(case, 0, |_| ()).strength, Strength::Unproven, "{case}");
    }
}

fn is_held(case: &str, records: Records) -> bool {
    let observed = observed(case);
    let sent = &observed.trace.messages[observed.writes[0].message].sent;
    let mut policy = Policy::new(Rules { records, ..Rules::default() }, observed.trace.unique());
    let (address, document) = (sent.message.address.clone(), sent.message.document.clone());
    policy.begin_step(Step { kind: StepKind::Operates, address, document, ..Step::default() });
    policy.entered = observed.trace.steps.iter().flat_map(|step| step.entries.clone()).collect();
    matches!(policy.judge(sent), PolicyDecision::Held(_))
}

#[test]
fn exploring_holds_every_write_and_trying_things_holds_the_edit_of_an_old_record() {
    for (case, is_new) in
        [("message-trusted", true), ("reply-echo", true), ("socket-echo", true), ("edit-checked", false)]
    {
        assert!(is_held(case, Records::None), "{case}");
        assert_eq!(is_held(case, Records::Own), !is_new, "{case}");
        assert!(!is_held(case, Records::Any), "{case}");
    }
}
