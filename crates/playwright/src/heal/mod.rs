//! Healing the locators of a Playwright suite, by the rules for a flow's targets.
//!
//! A test that passes leaves a fingerprint for each locator that it has acted on, by the code that makes it. A repair is an
//! edit of that code.

mod action;
mod attempt;
mod locator;
mod page;
mod repair;
mod source;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use trodden_common::Result;
use trodden_flow::{Target, fs};
use trodden_project::lock::{LocatorLock, LockedLocator, RepairDecisions};
use trodden_runner::AppSettings;
use trodden_store::{CandidateKind, Candidates, Heal, Verdict};

pub use self::attempt::Attempt;
use self::attempt::{HealedAction, Outcome};
pub use self::repair::LocatorRepair;
use self::source::SourceFile;
use crate::outcome::{Reported, ResultReader};

/// What the tests of one Playwright process share.
pub struct Healer<'a> {
    app: &'a AppSettings,
    /// The project's, as Playwright would name it.
    root: PathBuf,
    sources: RefCell<HashMap<PathBuf, Option<Rc<SourceFile>>>>,
    /// By their code. A locator that no target can say has none.
    targets: RefCell<HashMap<String, Option<Target>>>,
    /// By the source file, each with whether this run has added to it.
    locks: RefCell<HashMap<PathBuf, Result<(LocatorLock, bool)>>>,
    decisions: OnceCell<RepairDecisions>,
    repairs: RefCell<Vec<LocatorRepair>>,
}

impl<'a> Healer<'a> {
    pub fn new(app: &'a AppSettings, root: PathBuf) -> Self {
        let (sources, targets, locks, decisions, repairs) = Default::default();
        Self { app, root, sources, targets, locks, decisions, repairs }
    }

    fn source(&self, path: &Path) -> Option<Rc<SourceFile>> {
        let read = || SourceFile::read(path).filter(|_| path.starts_with(&self.root)).map(Rc::new);
        self.sources.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    fn target_of(&self, code: String) -> Option<Target> {
        self.targets.borrow_mut().entry(code).or_insert_with_key(|code| trodden_convert::read_target(code).ok()).clone()
    }

    fn with_lock<T>(&self, source: &Path, work: impl FnOnce(&mut (LocatorLock, bool)) -> T) -> Option<T> {
        let read = || Ok((LocatorLock::read(&self.app.project, &fs::relative(source, &self.root))?, false));
        self.locks.borrow_mut().entry(source.to_owned()).or_insert_with(read).as_mut().ok().map(work)
    }

    fn known(&self, (file, code): (&Rc<SourceFile>, &str), target: &Target) -> Vec<LockedLocator> {
        self.with_lock(&file.path, |(lock, _)| lock.known(code, target).cloned().collect()).unwrap_or_default()
    }

    fn decisions(&self) -> &RepairDecisions {
        self.decisions.get_or_init(|| RepairDecisions::read(&self.app.project, std::iter::empty()))
    }

    /// True if an earlier test has passed with a repair of it.
    fn is_broken(&self, target: &Target) -> bool {
        self.repairs.borrow().iter().any(|it| it.repair.old == *target)
    }

    /// Adds the heals to Playwright's word on the attempt, and fails it if they do not count.
    pub fn conclude(
        &self,
        Outcome { used, heals, refusal, objection }: Outcome,
        (reported, attempt): (&Reported, &mut trodden_store::Attempt),
        reader: &ResultReader<'_>,
    ) {
        let fail = |heal: Option<&HealedAction>, why: &str| {
            Some(reader.failure(reported, heal.and_then(|it| reported.step_at(&it.places)), why))
        };
        let has_passed = reported.status == "passed" && attempt.verdict() == Verdict::Passed;
        if let Some(why) = objection {
            attempt.failure = fail(heals.last(), &why);
        } else if let Some(heal) = heals.iter().find(|it| has_passed && !it.is_confirmed) {
            let why = format!(
                "{} was healed, but no later assertion shows that the right element was used",
                heal.repair.repair.old
            );
            attempt.failure = fail(Some(heal), &why);
        } else if let Some((failure, refusal)) = attempt.failure.as_mut().zip(refusal) {
            let items = Vec::from_iter(refusal.candidates.iter().map(|it| reader.clean(&it.to_string())));
            failure.not_healed = Some(reader.clean(&refusal.reason));
            failure.candidates = (!items.is_empty()).then_some(Candidates { kind: CandidateKind::Candidate, items });
        }
        let is_confirmed = has_passed && attempt.failure.is_none();
        attempt.heals.extend(heals.iter().map(
            |HealedAction { repair: LocatorRepair { repair, .. }, places, .. }| Heal {
                step: reported.step_at(places).unwrap_or_default() + 1,
                signing_in: None,
                old: reader.clean(&repair.old.to_string()),
                new: reader.clean(&repair.new.to_string()),
                strategy: repair.strategy,
                confidence: repair.confidence,
                is_confirmed,
            },
        ));
        if !is_confirmed {
            return;
        }
        // After a heal, the test may not have been where it should be.
        for (_, file, locator) in
            used.into_iter().filter(|it| heals.is_empty() && !self.app.masker.holds_secret(&it.2.code))
        {
            self.with_lock(&file, |(lock, has_changed)| *has_changed |= lock.add(locator));
        }
        let repairs = &mut *self.repairs.borrow_mut();
        for HealedAction { repair, .. } in heals {
            let at = repairs.iter().position(|it| it.is_of_same_code(&repair)).unwrap_or(repairs.len());
            repairs.extend((at == repairs.len()).then_some(repair));
            let (tests, title) = (&mut repairs[at].tests, reader.clean(&reported.title));
            tests.extend(Some(title).filter(|it| !tests.contains(it)));
        }
    }

    /// Stores the new fingerprints, and gives the repairs.
    pub fn finish(&self) -> Result<Vec<LocatorRepair>> {
        for (path, lock) in self.locks.take() {
            if let ((mut lock, true), Some(source)) = (lock?, self.source(&path)) {
                lock.locators.retain(|it| source.text.contains(&it.code));
                lock.save(&self.app.project, &fs::relative(&path, &self.root))?;
            }
        }
        Ok(self.repairs.take())
    }
}
