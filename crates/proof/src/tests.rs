//! The proof's decisions, on made-up traces.

use std::sync::Arc;
use std::time::Duration;

use trodden_traffic::{Channel, Entry, Ledger, Message, Parsed, PolicyDecision, Reply};

use crate::{
    Check, Effect, Evidence, Exchange, Fault, Kind, MessageStatus, Observed, ProofResult, Prover, SabotageAction,
    Saboteur, StepTrace, Strength, Trace,
};

struct Run(Trace);

impl Run {
    fn new() -> Self {
        Self(Trace { ledger: Ledger::new("k3y"), ..Trace::default() }).opens()
    }

    fn step(mut self, step: StepTrace) -> Self {
        let (place, messages_by_end) = (format!("step {}", self.0.steps.len()), self.0.messages.len());
        self.0.steps.push(StepTrace { place, messages_by_end, ..step });
        self
    }

    fn last(&mut self) -> &mut StepTrace {
        self.0.steps.last_mut().unwrap()
    }

    fn message(mut self, message: Message, decision: PolicyDecision, status: u16) -> Self {
        self.0.messages.push(Exchange {
            sent: Parsed::new(message),
            step: self.0.steps.len() - 1,
            decision,
            status: MessageStatus::Sent,
            reply: Some(Reply { status, ..Reply::default() }),
            is_familiar: false,
            is_late: false,
            delay: Duration::ZERO,
        });
        self.last().messages_by_end += 1;
        self
    }

    fn opens(self) -> Self {
        let page = Message { channel: Channel::Document, is_for_tab: true, ..Message::example("GET /books", "") };
        self.step(StepTrace { kind: Kind::Opens(false), ..StepTrace::default() }).message(
            page,
            PolicyDecision::Read,
            200,
        )
    }

    fn types(self, label: &str, before: &str, value: &str) -> Self {
        let (label, before, value) = (label.into(), before.into(), value.into());
        let entry = Entry { step: self.0.steps.len(), label, before, value, ..Entry::default() };
        self.step(StepTrace { kind: Kind::Acts, entries: vec![entry], ..StepTrace::default() })
    }

    fn clicks(self) -> Self {
        self.step(StepTrace { kind: Kind::Acts, ..StepTrace::default() })
    }

    fn sends(self, line: &str, body: &str, decision: PolicyDecision) -> Self {
        self.message(Message::example(line, body), decision, 200)
    }

    fn stores(mut self) -> Self {
        self.last().evidence = Evidence { was_examined: true, is_stored: true, ..Evidence::default() };
        self
    }

    fn checks(self, check: Check, text: &str) -> Self {
        let check = Some(Check { is_of_page: true, ..check });
        self.step(StepTrace { check, filled: text.into(), ..StepTrace::default() })
    }

    fn expects(self, text: &str) -> Self {
        self.checks(Check::default(), text)
    }

    fn observed(self) -> Observed {
        Observed::new(self.0, &[])
    }

    /// Each run is like the good one, but for the steps that `fails_at` gives for its fault.
    fn prove(self, most_runs: usize, fails_at: impl Fn(Fault) -> Vec<usize>) -> ProofResult {
        let observed = Arc::new(self.observed());
        let mut prover = Prover::new(Arc::clone(&observed), most_runs);
        while let Some(fault) = prover.next_fault() {
            let mut run = observed.trace.clone();
            if let Fault::Lose(write) | Fault::Fail(write) = fault {
                run.messages[observed.writes[write].message].status = MessageStatus::Struck;
            }
            fails_at(fault).into_iter().for_each(|step| run.steps[step].failure = Some("no".into()));
            prover.note(fault, run);
        }
        prover.conclude()
    }
}

fn adding() -> Run {
    Run::new()
        .types("Title", "", "Mug k3y")
        .clicks()
        .sends("POST /books", "title=Mug+k3y", PolicyDecision::Creates(0))
        .stores()
}

/// Its write is at step 3.
fn editing() -> Run {
    let typed = Run::new().types("Title", "Old", "Mug k3y").types("Phone", "555", "(555) 010-0123");
    typed.clicks().sends("PUT /books/7", "title=Mug+k3y&phone=NTU1", PolicyDecision::Writes).stores()
}

#[test]
fn only_an_expectation_on_a_page_that_has_loaded_since_proves_a_write() {
    assert_eq!(adding().opens().expects("Mug k3y").prove(20, |_| vec![4]).strength, Strength::Strong);
    assert_eq!(adding().opens().expects("Mug k3y").prove(20, |_| vec![]).strength, Strength::Weak);
    assert_eq!(adding().expects("Mug k3y").prove(20, |_| vec![3]).strength, Strength::Weak);
    let message = Check { is_passing: true, ..Check::default() };
    assert_eq!(adding().opens().checks(message, "Saved").prove(20, |_| vec![4]).strength, Strength::Weak);
}

#[test]
fn a_wait_that_would_have_noticed_is_named() {
    let wait = Check { is_wait: true, ..Check::default() };
    let verdict = adding().opens().checks(wait, "Mug k3y").expects("Books").prove(20, |_| vec![4]);
    assert_eq!((verdict.strength, verdict.findings[0].wait), (Strength::Weak, Some(4)));
}

#[test]
fn a_field_that_is_sent_in_disguise_needs_an_expectation_too() {
    let checking_title = || editing().opens().expects("Mug k3y");
    let verdict = checking_title().prove(20, |fault| Vec::from_iter((fault == Fault::Lose(0)).then_some(5)));
    assert_eq!(verdict.strength, Strength::Weak);
    assert!(verdict.findings.last().unwrap().sabotage.ends_with("loses the change to Phone"));
    assert_eq!(checking_title().expects("(555) 010-0123").prove(20, |_| vec![5, 6]).strength, Strength::Strong);
}

#[test]
fn what_could_not_be_tried_is_never_strong() {
    let past_the_bound = adding().opens().expects("Mug k3y").prove(0, |_| vec![4]);
    assert_eq!((past_the_bound.strength, past_the_bound.past_bound), (Strength::Unproven, 1));

    let unseen = Run::new().types("Title", "", "Mug k3y").clicks().stores().opens().expects("Mug k3y");
    let verdict = unseen.prove(20, |_| vec![4]);
    assert_eq!((verdict.strength, verdict.only_reads), (Strength::Unproven, false));
}

#[test]
fn a_field_of_a_create_that_nothing_checks_is_named() {
    let typed = Run::new().types("Title", "", "Mug k3y").types("Town", "", "Oslo");
    let run = typed.clicks().sends("POST /books", "title=Mug+k3y&town=Oslo", PolicyDecision::Creates(0)).stores();
    let verdict = run.opens().expects("Mug k3y").prove(20, |_| vec![5]);
    assert_eq!(verdict.strength, Strength::Strong);
    assert_eq!(verdict.notes, ["nothing checks that the record of step 3 keeps Town"]);
}

#[test]
fn what_an_address_is_called_decides_nothing() {
    for line in ["POST /poll", "POST /search", "POST /analytics/track", "POST /login", "SEND /socket"] {
        assert_eq!(
            Run::new().clicks().sends(line, "vote=2", PolicyDecision::Writes).observed().writes.len(),
            1,
            "{line}"
        );
    }
    assert!(Run::new().clicks().sends("POST /save", "", PolicyDecision::PagesOwn).observed().writes.is_empty());
}

#[test]
fn a_get_after_which_the_value_is_stored_is_a_write() {
    let sending = || {
        Run::new().types("Title", "", "Mug k3y").clicks().sends("GET /books?title=Mug+k3y", "", PolicyDecision::Read)
    };
    assert!(sending().observed().writes.is_empty());
    assert_eq!(sending().stores().observed().writes.len(), 1);
}

#[test]
fn a_write_for_each_of_several_records_is_lost_by_itself() {
    let run = Run::new().clicks().sends("DELETE /books/1", "", PolicyDecision::Writes).sends(
        "DELETE /books/2",
        "",
        PolicyDecision::Writes,
    );
    let mut saboteur = Saboteur::new(Arc::new(run.observed()), Fault::Lose(1));
    let mut treat = |line| saboteur.treat(&Parsed::new(Message::example(line, "")), 1, &Ledger::new("n3w"));
    assert_eq!(treat("DELETE /books/8"), SabotageAction::Usual);
    assert!(matches!(treat("DELETE /books/9"), SabotageAction::Strike(Some(_))));
}

#[test]
fn failing_for_want_of_a_message_that_was_held_back_is_not_noticing() {
    let observed =
        Arc::new(adding().opens().sends("POST /rows", "", PolicyDecision::PagesOwn).expects("Mug k3y").observed());
    let (mut prover, mut run) = (Prover::new(Arc::clone(&observed), 20), observed.trace.clone());
    (run.messages[1].status, run.messages[3].status, run.steps[4].failure) =
        (MessageStatus::Struck, MessageStatus::Held, Some("no".into()));
    let fault = prover.next_fault().unwrap();
    prover.note(fault, run);
    assert!(prover.conclude().findings[0].detail.ends_with("maybe only because POST /rows was held back"));
}

#[test]
fn a_second_write_of_one_action_has_to_be_proven_too() {
    let typed = Run::new().types("Title", "", "Mug k3y").types("Town", "", "Oslo").clicks();
    let made = typed.sends("POST /check", "title=Mug+k3y", PolicyDecision::Writes).message(
        Message::example("POST /books", "title=Mug+k3y"),
        PolicyDecision::Creates(0),
        201,
    );
    let observed = made.sends("POST /address", "town=Oslo", PolicyDecision::Writes).stores().observed();
    assert_eq!(Vec::from_iter(observed.writes.iter().map(|write| &*write.shape)), ["POST /books", "POST /address"]);
}

#[test]
fn a_unique_value_that_nothing_goes_by_does_not_tell_this_runs_record_from_the_last() {
    let typed = Run::new().types("Title", "", "Milk").types("Note", "", "Note k3y").clicks();
    let run = typed
        .sends("POST /books", "title=Milk&note=Note+k3y", PolicyDecision::Creates(0))
        .stores()
        .opens()
        .expects("Milk");
    assert_eq!(run.prove(20, |_| vec![5]).strength, Strength::Weak);
}

#[test]
fn a_refused_write_is_failed_and_not_lost() {
    let run = Run::new()
        .clicks()
        .message(Message::example("POST /books", ""), PolicyDecision::Writes, 422)
        .expects("Title is missing");
    let observed = run.observed();
    assert_eq!(observed.writes[0].effect, Effect::Refused);
    assert_eq!(Prover::new(Arc::new(observed), 20).next_fault(), Some(Fault::Fail(0)));
}
