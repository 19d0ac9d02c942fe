//! The gate between a draft and an approved flow.

use std::path::Path;

use trodden_common::{Result, write_file};
use trodden_project::lock::{Lock, LockedProof};
use trodden_proof::Strength;
use trodden_runner::{AttemptOutcome, FlowRun, ScreenshotResult, Worker};
use trodden_store::versions::Reason;
use trodden_store::{Note, Stage, Verdict};
use trodden_visual::ScreenshotOutcome;

use crate::options::VerifyOptions;
use crate::pending::PendingVersion;
use crate::prove::{ProofRun, SharedTrials};
use crate::tally::Tally;

pub(crate) struct Verifier<'r, 'a> {
    pub run: &'r mut FlowRun<'a>,
    pub options: VerifyOptions,
    pub shared: &'r SharedTrials,
    pub tally: &'r Tally,
    /// Set if the plan is that of a pending version, not of the file.
    pub pending: Option<&'r PendingVersion>,
    /// The flow is in no file, so nothing is written.
    pub is_unsaved: bool,
}

impl Verifier<'_, '_> {
    /// Runs the flow twice, the second time in a new browser process, and approves it if both pass.
    pub async fn verify(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let mut first = Verdict::Passed;
        if !self.options.is_rehearsed {
            first = self.run.attempt(worker, Stage::First).await?.verdict;
            // Only a second run can tell a screenshot that has changed from one that is never the same.
            if first != Verdict::Passed && !self.has_only_changed_looks() {
                return Ok(first);
            }
            worker.retire_browser();
        }
        let second = self.run.attempt(worker, Stage::FreshBrowser).await?;
        let mut verdict = if first == Verdict::Passed { second.verdict } else { first };
        if verdict == Verdict::Passed && !self.options.no_proof {
            verdict =
                Box::pin(ProofRun { run: self.run }.prove(worker, self.options.most_sabotages, self.shared)).await?;
        }
        let strength = self.run.result.proof.as_ref().map(|proof| proof.strength);
        if let Some(required) =
            self.options.require.filter(|required| verdict == Verdict::Passed && strength < Some(*required))
        {
            self.run.note(format!("{required} is required"));
            verdict = Verdict::Failed;
        }
        if verdict == Verdict::Passed {
            self.approve(second)?;
        }
        Ok(verdict)
    }

    fn has_only_changed_looks(&self) -> bool {
        let failure = self.run.result.attempts.last().and_then(|attempt| attempt.failure.as_ref());
        let is_changed = |step| {
            self.run.shots.iter().any(|shot| shot.step + 1 == step && shot.outcome == ScreenshotOutcome::Changed)
        };
        failure.is_some_and(|failure| is_changed(failure.step))
    }

    /// They go before the flow and its lock, so that a full disk leaves no approved flow without them. One that is there is
    /// never replaced but by review. Gives a note.
    fn write_first_baselines(&self) -> Result<Option<String>> {
        let app = self.run.context.app;
        let is_free = |path: &Path| {
            !path.exists() || self.run.context.options.unseen_baselines.contains(&app.project.name_of(path))
        };
        let is_first =
            |shot: &&ScreenshotResult| shot.outcome == ScreenshotOutcome::New && is_free(&shot.baseline.path);
        let first: Vec<_> = self.run.shots.iter().filter(is_first).collect();
        first.iter().try_for_each(|shot| shot.baseline.write(&shot.actual))?;
        Ok(match first.len() {
            0 => None,
            1 => Some("1 new baseline".into()),
            count => Some(format!("{count} new baselines")),
        })
    }

    fn approve(&mut self, pass: AttemptOutcome) -> Result<()> {
        let verified = &self.run.flow.plan;
        let mut lock = Lock::new(verified, pass.targets);
        if let Some(proof) = &self.run.result.proof {
            let missed = proof.missed().map(|trial| trial.sabotage.clone()).collect();
            *lock.proof_mut(self.run.flow.case.browser) =
                LockedProof { strength: Some(proof.strength), only_reads: proof.only_reads, missed };
        }
        lock.millis = self.run.result.attempts.iter().map(|attempt| attempt.millis.next_multiple_of(100)).min();
        match (self.tally.pass(self.run.flow, lock), self.pending) {
            (lock, _) if self.is_unsaved => self.run.result.lock = lock,
            (None, _) => self.write_first_baselines()?.into_iter().for_each(|note| self.run.note(note)),
            (Some(lock), Some(pending)) => self.adopt(pending, &lock)?,
            (Some(lock), None) => self.approve_file(&lock)?,
        }
        if !verified.expects_anything() && self.run.result.proof.is_none() {
            self.run.note("expects nothing");
        }
        Ok(())
    }

    fn approve_file(&mut self, lock: &Lock) -> Result<()> {
        let path = self.run.flow.plan.file.path();
        // The file may have been edited while it ran. That edit is kept, and only steps that passed are approved.
        let mut planner = self.run.context.app.project.planner();
        let now = planner.read(path).and_then(|file| planner.plan_for(file, self.run.flow.default_person.as_deref()));
        let Some(now) = now.ok().filter(|now| now.hash == lock.hash) else {
            self.run.note("edited while it was being verified; verify it again");
            return lock.write(path);
        };
        let baselines = self.write_first_baselines()?;
        lock.write(path)?;
        if now.file.flow.awaits_approval() {
            write_file(path, now.file.approved_text())?;
            let text = self.run.context.app.masker.mask("approved");
            self.run.result.notes.push(Note { text, is_about_approval: true });
        }
        baselines.into_iter().for_each(|note| self.run.note(note));
        Ok(())
    }

    /// Writes a pending version that has passed into the flow's file.
    fn adopt(&mut self, pending: &PendingVersion, lock: &Lock) -> Result<()> {
        let file = &self.run.flow.plan.file;
        let strength = lock.joined_proof().strength;
        let is_weaker = strength < pending.strength_of_file;
        if pending.reason == Reason::Strengthened && is_weaker {
            let words = |strength: Option<Strength>| strength.map_or("not proven".to_owned(), |it| it.to_string());
            let (new, old) = (words(strength), words(pending.strength_of_file));
            self.run.note(format!("version {} is {new}, and the file is {old}", pending.number));
        } else if std::fs::read_to_string(file.path()).is_ok_and(|now| now == pending.text_of_file) {
            self.write_first_baselines()?.into_iter().for_each(|note| self.run.note(note));
            write_file(file.path(), file.approved_text())?;
            lock.write(file.path())?;
        }
        Ok(())
    }
}
