//! Taking a suite's tests through the rounds, until each is judged.

use std::collections::{BTreeSet, HashMap, HashSet};

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_store::{Emit, FlowResult, RunEvent, Stage, Verdict};

use super::SuiteProof;
use super::job::{Assignment, Job};
use super::known::{self, Findings};
use super::round::Ended;
use super::session::Setting;
use super::test::{Test, Wording};
use super::trials::SharedTrials;
use crate::outcome::ResultReader;

pub struct Schedule<'a> {
    proof: &'a SuiteProof,
    reader: &'a ResultReader<'a>,
    tests: Vec<Test>,
    earlier: Findings,
    shared: SharedTrials,
    /// Takes each test's position and result, once it is done.
    results: UnboundedSender<(usize, FlowResult)>,
    told: HashSet<usize>,
    millis: HashMap<usize, u64>,
}

impl<'a> Schedule<'a> {
    pub fn new(
        proof: &'a SuiteProof,
        reader: &'a ResultReader<'a>,
        earlier: Findings,
        results: UnboundedSender<(usize, FlowResult)>,
    ) -> Self {
        let wording = Wording { root: &proof.root, mask: &|it| reader.clean(it) };
        let in_chromium = proof.planned.iter().filter(|it| it.browser == "chromium");
        let in_chromium = HashSet::<_>::from_iter(in_chromium.map(|it| (&it.place.file, &it.title)));
        // In another browser the same test would only be listed a second time.
        let subjects = proof.planned.iter().filter(|it| {
            !it.is_setup && (it.browser == "chromium" || !in_chromium.contains(&(&it.place.file, &it.title)))
        });
        let tests = subjects.map(|it| Test::new(it.clone(), &wording)).collect();
        let (shared, told, millis) = Default::default();
        Self { proof, reader, tests, earlier, shared, results, told, millis }
    }

    pub fn len(&self) -> usize {
        self.tests.len()
    }

    pub async fn run(mut self, emit: Emit<'_>, cancel: &CancellationToken) -> Result<Vec<Test>> {
        let (proof, reader) = (self.proof, self.reader);
        let setting = Setting {
            root: proof.root.clone(),
            rules: proof.app.rules(!proof.app.allow_writes),
            masker: proof.app.masker.clone(),
        };
        let untouched = Vec::from_iter(proof.planned.iter().filter(|it| it.is_setup).map(|it| it.id.clone()));
        for number in 1.. {
            self.conclude(0..self.tests.len());
            let jobs = if cancel.is_cancelled() { HashMap::new() } else { self.next_jobs() };
            if jobs.is_empty() {
                break;
            }
            let files = BTreeSet::from_iter(
                proof.planned.iter().filter(|it| jobs.contains_key(&it.id)).map(|it| &it.place.file),
            );
            // The rounds have one line of progress, after those of the tests.
            let (flow, mut ended, mut setup_failure) = (self.tests.len(), HashSet::new(), None);
            let doing = ["observing", "examining"]
                .get(number - 1)
                .map_or(format!("sabotage {}", number.max(2) - 2), |it| (*it).to_owned());
            emit(RunEvent::AttemptStarted { flow, name: &reader.clean(&doing), stage: Stage::First });
            let mut on_end = |(reported, outcome): Ended| {
                if untouched.contains(&reported.id) && reported.status == "failed" {
                    setup_failure = Some(format!(
                        "\"{}\" has failed\n{}",
                        reported.title,
                        reported.message.clone().unwrap_or_default()
                    ));
                } else if let Some(assignment) = jobs.get(&reported.id).filter(|_| !cancel.is_cancelled()) {
                    ended.insert(reported.id.clone());
                    let description = &reader.clean(&reported.title);
                    emit(RunEvent::StepStarted { flow, step: ended.len(), of: jobs.len(), description, frame: None });
                    self.note(&assignment.job, (reported, outcome));
                }
            };
            let trouble = proof.run_round((&jobs, files), (&setting, &untouched), &mut on_end, cancel).await?;
            let is_whole = jobs.keys().all(|id| ended.contains(id)) && setup_failure.is_none();
            if !is_whole && !cancel.is_cancelled() {
                let said = setup_failure.or(trouble).unwrap_or_else(|| "some tests were not run".into());
                return Err(Error::Playwright(reader.clean(&format!("it did not finish: {said}")).to_string()));
            }
        }
        self.tests
            .iter_mut()
            .filter(|it| !it.is_done())
            .for_each(|it| it.end(Verdict::Cancelled, reader.clean("it was interrupted")));
        self.conclude(0..self.tests.len());
        Ok(self.tests)
    }

    /// A serial group runs whole, and has one sabotage at a time.
    fn next_jobs(&mut self) -> HashMap<String, Assignment> {
        self.shared.begin_round();
        let (mut jobs, mut sabotaged, mut active) = (HashMap::new(), HashSet::new(), HashSet::new());
        let group_of = |test: &Test| test.planned.serial_group.clone();
        let is_examined = |test: &&Test| test.needs_good_run();
        let unexamined = HashSet::<_>::from_iter(self.tests.iter().filter(is_examined).filter_map(group_of));
        for test in &mut self.tests {
            let group = group_of(test);
            let job = match &group {
                Some(group) if sabotaged.contains(group) => Some(Job::Follow),
                Some(group) if unexamined.contains(group) && !test.needs_good_run() => None,
                _ => test.next_job(&mut self.shared),
            };
            active.extend(group.clone().filter(|_| job.is_some()));
            sabotaged.extend(group.filter(|_| matches!(job, Some(Job::Sabotage(..)))));
            jobs.extend(job.map(|job| (test.planned.id.clone(), test.assign(job))));
        }
        for test in self.tests.iter().filter(|it| group_of(it).is_some_and(|group| active.contains(&group))) {
            jobs.entry(test.planned.id.clone()).or_insert_with(|| test.assign(Job::Precede));
        }
        jobs
    }

    fn note(&mut self, job: &Job, (reported, mut outcome): Ended) {
        let (proof, reader) = (self.proof, self.reader);
        let wording = Wording { root: &proof.root, mask: &|it| reader.clean(it) };
        let Some(at) = self.tests.iter().position(|it| it.planned.id == reported.id) else { return };
        let is_beside = |it: &&Test| it.planned.place.file == reported.place.file && it.planned.id != reported.id;
        let is_apart = |it: &&Test| it.planned.serial_group.is_none();
        let of_others = Vec::from_iter(self.tests.iter().filter(is_beside).filter(is_apart).map(|it| it.typed.clone()));
        let test = &mut self.tests[at];
        // A test that follows a sabotage goes on with that one's ledger, which is counted already.
        if let Some(ledger) =
            outcome.as_mut().map(|it| std::mem::take(&mut it.ledger)).filter(|_| !matches!(job, Job::Follow))
        {
            test.ledgers.push(ledger);
        }
        if matches!(job, Job::Precede | Job::Follow) {
            return;
        }
        test.report.runs += 1;
        *self.millis.entry(at).or_default() += reported.millis;
        match (job, &*reported.status) {
            (Job::Sabotage(_, fault), status) => {
                let of_others = Vec::from_iter(of_others.iter().flat_map(|it| it.values()).map(String::as_str));
                test.note_sabotage(*fault, outcome.filter(|_| status != "skipped"), &of_others, &mut self.shared);
            }
            (_, "skipped") => test.end(Verdict::Skipped, reader.clean("it was skipped")),
            _ => {
                test.attempts
                    .push(reader.attempt(&reported, if test.is_new() { Stage::First } else { Stage::Observed }));
                match outcome {
                    Some(outcome) if outcome.has_passed => test.note_good_run(outcome, &wording),
                    outcome => test.note_failure(outcome.as_ref(), &wording),
                }
                if let Some((_, report)) =
                    self.earlier.remove(&reported.id).filter(|(it, _)| Some(it) == test.digest.as_ref())
                {
                    test.keep(report);
                }
            }
        }
        self.conclude(at..at + 1);
    }

    fn conclude(&mut self, positions: std::ops::Range<usize>) {
        let (proof, reader) = (self.proof, self.reader);
        let wording = Wording { root: &proof.root, mask: &|it| reader.clean(it) };
        let names_project = self.tests.iter().any(|it| it.planned.project != self.tests[0].planned.project);
        for at in positions {
            let test = &mut self.tests[at];
            test.conclude(&self.shared, &wording);
            if test.is_done() && self.told.insert(at) {
                test.report.is_known = known::is_among(&proof.known_weak, &test.report);
                let (millis, attempts) =
                    (self.millis.get(&at).copied().unwrap_or_default(), std::mem::take(&mut test.attempts));
                _ = self.results.send((at, FlowResult { millis, attempts, ..test.report.as_result(names_project) }));
            }
        }
    }
}
