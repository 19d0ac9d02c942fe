//! The gate between a draft and an approved flow.

use std::path::Path;

use crate::lock::Lock;
use crate::run::{AttemptOutcome, FlowRun, ScreenshotResult, Worker};
use crate::versions::{PendingVersion, Reason};
use crate::visual::ScreenshotOutcome;
use crate::{Result, Stage, Strength, Verdict, write_file};

impl FlowRun<'_> {
    /// Runs the flow twice, the second time in a new browser process, and approves it if both pass.
    pub async fn verify(&mut self, worker: &mut Worker) -> Result<Verdict> {
        let mut first = Verdict::Passed;
        if !self.runner.job.is_rehearsed {
            first = self.attempt(worker, Stage::First).await?.verdict;
            // Only a second run can tell a screenshot that has changed from one that is never the same.
            if first != Verdict::Passed && !self.has_only_changed_looks() {
                return Ok(first);
            }
            worker.retire_browser();
        }
        let second = self.attempt(worker, Stage::FreshBrowser).await?;
        let mut verdict = if first == Verdict::Passed { second.verdict } else { first };
        if verdict == Verdict::Passed && self.runner.job.proves {
            verdict = Box::pin(self.prove(worker)).await?;
        }
        let strength = self.result.proof.as_ref().map(|proof| proof.strength);
        if let Some(required) =
            self.runner.job.require.filter(|required| verdict == Verdict::Passed && strength < Some(*required))
        {
            self.note(format!("{required} is required"));
            verdict = Verdict::Failed;
        }
        if verdict == Verdict::Passed {
            self.approve(second)?;
        }
        Ok(verdict)
    }

    fn has_only_changed_looks(&self) -> bool {
        let failure = self.result.attempts.last().and_then(|attempt| attempt.failure.as_ref());
        let is_changed =
            |step| self.shots.iter().any(|shot| shot.step + 1 == step && shot.outcome == ScreenshotOutcome::Changed);
        failure.is_some_and(|failure| is_changed(failure.step))
    }

    /// They go before the flow and its lock, so that a full disk leaves no approved flow without them. One that is there is
    /// never replaced but by review. Gives a note.
    fn write_first_baselines(&self) -> Result<Option<String>> {
        let job = self.runner.job;
        let is_free = |path: &Path| !path.exists() || job.unseen_baselines.contains(&job.project.name_of(path));
        let is_first =
            |shot: &&ScreenshotResult| shot.outcome == ScreenshotOutcome::New && is_free(&shot.baseline.path);
        let first: Vec<_> = self.shots.iter().filter(is_first).collect();
        first.iter().try_for_each(|shot| shot.baseline.write(&shot.actual))?;
        Ok(match first.len() {
            0 => None,
            1 => Some("1 new baseline".into()),
            count => Some(format!("{count} new baselines")),
        })
    }

    fn approve(&mut self, pass: AttemptOutcome) -> Result<()> {
        let verified = &self.flow.plan;
        let mut lock = Lock::new(verified, pass.targets, self.result.proof.as_ref());
        lock.millis = self.result.attempts.iter().map(|attempt| attempt.millis.next_multiple_of(100)).min();
        match &self.flow.pending {
            _ if self.runner.job.is_tryout => self.result.lock = Some(lock),
            Some(pending) => self.adopt(pending, &lock)?,
            None => self.approve_file(&lock)?,
        }
        if !verified.expects_anything() && self.result.proof.is_none() {
            self.note("expects nothing");
        }
        Ok(())
    }

    fn approve_file(&mut self, lock: &Lock) -> Result<()> {
        let path = self.flow.plan.file.path();
        // The file may have been edited while it ran. That edit is kept, and only steps that passed are approved.
        let mut planner = self.runner.job.project.planner();
        let now = planner.read(path).and_then(|file| planner.plan_for(file, self.flow.default_person.as_deref()));
        let Some(now) = now.ok().filter(|now| now.hash == lock.hash) else {
            self.note("edited while it was being verified; verify it again");
            return lock.write(path);
        };
        let baselines = self.write_first_baselines()?;
        lock.write(path)?;
        if now.file.flow.awaits_approval() {
            write_file(path, now.file.approved_text())?;
            self.note("approved");
        }
        baselines.into_iter().for_each(|note| self.note(note));
        Ok(())
    }

    /// Writes a pending version that has passed into the flow's file.
    fn adopt(&mut self, pending: &PendingVersion, lock: &Lock) -> Result<()> {
        let file = &self.flow.plan.file;
        let is_weaker = lock.strength < pending.strength_of_file;
        if pending.reason == Reason::Strengthened && is_weaker {
            let words = |strength: Option<Strength>| strength.map_or("not proven".to_owned(), |it| it.to_string());
            let (new, old) = (words(lock.strength), words(pending.strength_of_file));
            self.note(format!("version {} is {new}, and the file is {old}", pending.number));
        } else if std::fs::read_to_string(file.path()).is_ok_and(|now| now == pending.text_of_file) {
            self.write_first_baselines()?.into_iter().for_each(|note| self.note(note));
            write_file(file.path(), file.approved_text())?;
            lock.write(file.path())?;
        }
        Ok(())
    }
}
