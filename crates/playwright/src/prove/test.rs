//! One test on its way through the rounds: two good runs, and then one for each sabotage.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use trodden_common::{Masked, Masker};
use trodden_flow::{digest, fs};
use trodden_proof::{Fault, FaultOutcome, FaultResult, Strength};
use trodden_store::{Attempt, Verdict};
use trodden_traffic::{Ledger, PolicyDecision};

use super::assertion::Addition;
use super::job::{Assignment, Job, Outcome, Typed};
use super::made_up::UNIQUE;
use super::report::{AssertionReport, TestReport, WriteOutcome, WriteReport};
use super::session::may_write;
use super::trials::{SharedTrials, Trials};
use crate::outcome::PlannedTest;

pub struct Test {
    pub planned: PlannedTest,
    pub report: TestReport,
    progress: Progress,
    pub typed: Rc<Typed>,
    /// Of its source and its writes, once it has passed.
    pub digest: Option<String>,
    /// The good runs.
    pub attempts: Vec<Attempt>,
    pub ledgers: Vec<Ledger>,
    pub additions: Vec<Addition>,
}

enum Progress {
    New,
    Observed(Box<Outcome>),
    Sabotaging(Box<Trials>),
    Done,
}

/// What a test's results are worded with.
pub struct Wording<'a> {
    pub root: &'a Path,
    pub mask: &'a dyn Fn(&str) -> Masked,
}

impl Test {
    pub fn new(planned: PlannedTest, wording: &Wording<'_>) -> Self {
        let (file, title) = (fs::relative(&planned.place.file, wording.root), (wording.mask)(&planned.title));
        let report = TestReport::new(file, planned.place.line, title, (wording.mask)(&planned.project));
        let mut test = Self {
            planned,
            report,
            progress: Progress::New,
            typed: Rc::default(),
            digest: None,
            attempts: Vec::new(),
            ledgers: Vec::new(),
            additions: Vec::new(),
        };
        let why = match (&*test.planned.expected_status, &*test.planned.browser) {
            ("passed", "chromium") => return test,
            ("passed", other) => format!("only Chromium's requests can be held back, and it runs in {other}"),
            ("skipped", _) => "it is skipped".to_owned(),
            _ => "it is marked to fail".to_owned(),
        };
        test.end(Verdict::Skipped, (wording.mask)(&why));
        test
    }

    pub fn is_done(&self) -> bool {
        matches!(self.progress, Progress::Done)
    }

    /// Without a judgement.
    pub fn end(&mut self, verdict: Verdict, why: Masked) {
        (self.report.verdict, self.progress) = (verdict, Progress::Done);
        self.report.reasons.push(why);
    }

    /// With what an earlier proof has found.
    pub fn keep(&mut self, earlier: TestReport) {
        (self.report, self.progress) = (TestReport { is_unchanged: true, runs: 1, ..earlier }, Progress::Done);
    }

    pub fn is_new(&self) -> bool {
        matches!(self.progress, Progress::New)
    }

    pub fn needs_good_run(&self) -> bool {
        matches!(self.progress, Progress::New | Progress::Observed(_))
    }

    pub fn assign(&self, job: Job) -> Assignment {
        Assignment { job, typed: Rc::clone(&self.typed), is_serial: self.planned.serial_group.is_some() }
    }

    /// Absent if it is done, or sits this round out.
    pub fn next_job(&mut self, shared: &mut SharedTrials) -> Option<Job> {
        match &mut self.progress {
            Progress::New => Some(Job::Observe),
            Progress::Observed(_) => Some(Job::Examine),
            Progress::Sabotaging(trials) => Some(Job::Sabotage(Rc::clone(&trials.good), trials.next_fault(shared)?)),
            Progress::Done => None,
        }
    }

    /// For a good run that has passed.
    pub fn note_good_run(&mut self, mut outcome: Outcome, wording: &Wording<'_>) {
        self.report.verdict = Verdict::Passed;
        if let Progress::Observed(first) = &self.progress {
            let family = format!("{} {}", self.report.file, self.planned.project);
            self.progress = Progress::Sabotaging(Box::new(Trials::new(family, first, outcome)));
            return;
        }
        self.typed = Rc::new(std::mem::take(&mut outcome.typed));
        let writes = outcome.trace.messages.iter().filter(|it| may_write(it));
        // What is made up anew in each run is known only from the next.
        let shapes = Vec::from_iter(writes.map(|it| (it.step, &it.sent.message.method, it.sent.fields.len())));
        let files = outcome.origins.iter().flat_map(|it| &it.places).chain([&self.planned.place]).map(|it| &it.file);
        let sources =
            BTreeSet::from_iter(files).into_iter().map(|file| digest(std::fs::read(file).unwrap_or_default()));
        let routes = outcome
            .trace
            .messages
            .iter()
            .filter(|it| may_write(it))
            .map(|it| lasting(&it.sent.shape(UNIQUE), &self.typed));
        self.digest = Some(digest(format!("{shapes:?} {:?} {:?}", Vec::from_iter(routes), Vec::from_iter(sources))));
        if !shapes.is_empty() {
            self.progress = Progress::Observed(Box::new(outcome));
            return;
        }
        self.progress = Progress::Done;
        self.judge_without_writes(&outcome.trace, outcome.unseen.iter().map(|(why, _)| why), wording);
    }

    fn judge_without_writes<'u>(
        &mut self,
        trace: &trodden_proof::Trace,
        unseen: impl Iterator<Item = &'u String>,
        wording: &Wording<'_>,
    ) {
        let report = &mut self.report;
        report.reasons.extend(unseen.map(|why| (wording.mask)(why)));
        report.only_reads = report.reasons.is_empty();
        if !trace.steps.iter().any(|it| it.expects()) {
            report.strength = Strength::StatusOnly;
            report.reasons.push((wording.mask)("it asserts nothing"));
        } else if report.only_reads {
            report.reasons.push((wording.mask)("its browser was not seen to write, so there is nothing to lose"));
        }
    }

    /// For a good run that has not passed.
    pub fn note_failure(&mut self, outcome: Option<&Outcome>, wording: &Wording<'_>) {
        let messages = outcome.iter().flat_map(|it| &it.trace.messages);
        let held =
            messages.filter_map(|it| if let PolicyDecision::Held(held) = &it.decision { Some(held) } else { None });
        self.report.reasons.extend(held.take(1).map(|held| (wording.mask)(&held.to_string())));
        let (verdict, why) = match self.attempts.last().map(Attempt::verdict) {
            Some(Verdict::Error) => (Verdict::Error, "it could not run"),
            _ if self.is_new() => (Verdict::Failed, "it fails without any sabotage"),
            _ if outcome.is_some_and(|it| it.has_used_side_tab) => (
                Verdict::Flaky,
                "it passed, and then failed in a run in which its page was also opened in a second tab",
            ),
            _ => (Verdict::Flaky, "it passed, and then failed without any sabotage"),
        };
        self.end(verdict, (wording.mask)(why));
    }

    pub fn note_sabotage(
        &mut self,
        fault: Fault,
        outcome: Option<Outcome>,
        of_others: &[&str],
        shared: &mut SharedTrials,
    ) {
        let Progress::Sabotaging(trials) = &mut self.progress else { return };
        match outcome {
            Some(outcome) => trials.note(fault, outcome, of_others, shared),
            None => trials.note_not_run(fault, "Playwright did not run it again"),
        }
    }

    /// Judges it, if no sabotage is left.
    pub fn conclude(&mut self, shared: &SharedTrials, wording: &Wording<'_>) {
        let Progress::Sabotaging(trials) = &mut self.progress else { return };
        trials.learn_from(shared);
        if !trials.is_done() {
            return;
        }
        let Progress::Sabotaging(trials) = std::mem::replace(&mut self.progress, Progress::Done) else { return };
        let good = Rc::clone(&trials.good);
        let mut additions = Vec::from_iter((0..good.observed.writes.len()).map(|at| trials.addition_for(at)));
        let result = trials.conclude();
        if good.observed.writes.is_empty() {
            return self.judge_without_writes(&good.observed.trace, result.doubts.iter(), wording);
        }
        for (at, write) in good.observed.writes.iter().enumerate() {
            let mut findings = result.findings.iter().filter(|it| it.fault.write() == Some(at));
            let (Some(first), second) = (findings.next(), findings.next()) else { continue };
            let addition =
                additions[at].take().filter(|it| !it.lines.iter().any(|line| *(wording.mask)(line) != *line.trim()));
            let place = good.origins[write.step].places.first().unwrap_or(&self.planned.place);
            self.report.writes.push(WriteReport {
                request: (wording.mask)(&write.shape),
                file: fs::relative(&place.file, wording.root),
                line: place.line,
                sabotage: (wording.mask)(&first.sabotage),
                outcome: outcome_of(first),
                detail: (wording.mask)(&first.detail),
                notices_error: second
                    .filter(|it| it.outcome != FaultOutcome::Untried)
                    .map(|it| it.outcome == FaultOutcome::Noticed),
                assertion: addition.as_ref().map(|it| AssertionReport {
                    file: fs::relative(&it.file, wording.root),
                    after_line: it.after_line,
                    code: it.lines.iter().map(|line| Masker::default().mask(line)).collect(),
                }),
            });
            self.additions.extend(addition);
        }
        let past_bound = (result.past_bound > 0).then(|| format!("{} more writes were not tried", result.past_bound));
        self.report.reasons.extend(result.doubts.iter().chain(&past_bound).map(|it| (wording.mask)(it)));
        self.report.strength = result.strength;
    }
}

fn outcome_of(finding: &FaultResult) -> WriteOutcome {
    match finding.outcome {
        FaultOutcome::Noticed => WriteOutcome::Noticed,
        FaultOutcome::Missed => WriteOutcome::Missed,
        FaultOutcome::Untried => WriteOutcome::Untried,
    }
}

/// The shape without those parts of its path that the test has typed.
fn lasting(shape: &str, typed: &Typed) -> String {
    let is_typed = |part: &&str| typed.values().any(|text| trodden_traffic::text::carries(part, text));
    shape.split('/').filter(|part| !is_typed(part)).collect()
}
