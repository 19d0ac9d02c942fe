//! The account of a step that has failed: its line, what stood in its way, and what the page had instead.

use std::time::Duration;

use trodden_browser::{Deadline, Error as StepError, Obstacle};
use trodden_common::Result;
use trodden_flow::{Action, Time};
use trodden_store::{CandidateKind, Candidates, Failure, SourcePlace};

use super::AttemptLog;
use crate::StepFailure;
use crate::execution::Execution;

impl AttemptLog<'_> {
    /// The first screenshot that counts against the attempt. The page has moved on since, so nothing is said of it.
    pub(super) fn screenshot_failure(&self) -> Option<Failure> {
        let mut comparisons = self.steps.iter().filter_map(|it| Some((it.index, it.comparison.as_ref()?)));
        let (step, comparison) = comparisons.find(|(_, comparison)| comparison.outcome.fails())?;
        let help = comparison.help().map(|help| self.masker.mask(help));
        Some(Failure { help, ..self.failure_at(step, comparison.headline()) })
    }

    pub fn failure_at(&self, step: usize, message: String) -> Failure {
        let place = |index: usize| {
            let location = self.plan.steps[index].location();
            SourcePlace::new(&location, self.app.project.name_of(&location.path), &self.masker_for(index, &self.masker))
        };
        Failure {
            step: step + 1,
            place: place(step),
            used_from: self.uses_around(step).map(place).collect(),
            awaited: self
                .masker_for(step, &self.masker)
                .mask(self.steps.iter().find(|it| it.index == step).map_or("", |it| &it.description)),
            message: self.masker.mask(message),
            help: None,
            not_healed: None,
            candidates: None,
            page_says: Vec::new(),
            url: None,
            screenshot: None,
        }
    }

    pub(super) async fn failure(
        &self,
        execution: &mut Execution<'_>,
        StepFailure { step, error }: StepFailure,
        picture: &str,
    ) -> Result<Failure> {
        let (mut message, mut candidates) = (error.to_string(), None);
        if let StepError::Blocked(blocked) = &error {
            let awaited = self.failure_at(step, String::new()).awaited.to_string();
            if let (Obstacle::Differs { .. }, Some(wanted)) = (&blocked.obstacle, awaited.strip_prefix("expect ")) {
                message = format!("expected {wanted}, but {message}");
            }
            message += &format!(" after {}", Time(execution.deadline(step).timeout()));
            let (kind, items) = match &blocked.obstacle {
                Obstacle::Ambiguous { matches, .. } => (CandidateKind::Matches, matches),
                Obstacle::NoOption { options } => (CandidateKind::Options, options),
                _ => (CandidateKind::Nearest, &blocked.nearest),
            };
            candidates = (!items.is_empty()).then(|| Candidates { kind, items: self.mask_all(items) });
        }
        let refusal = self.healer.as_ref().and_then(|healer| healer.refusal.as_ref());
        if let Some(refusal) = refusal.filter(|refusal| !refusal.candidates.is_empty()) {
            let items = refusal.candidates.iter().map(|candidate| self.masker.mask(candidate)).collect();
            candidates = Some(Candidates { kind: CandidateKind::Candidate, items });
        }
        let is_stuck = matches!(error, StepError::Unresponsive | StepError::Navigation { .. });
        let has_page = !matches!(self.plan.steps[step].step.action, Action::Command(_));
        let url = has_page.then(|| execution.user_context().page.url()).flatten();
        execution.trace_failure((has_page && !is_stuck).then(|| self.latest_action())).await;
        let at_once = Deadline::new(Duration::ZERO, Duration::from_secs(1));
        let complaints = if has_page && !is_stuck { execution.page().complaints(&at_once).await.ok() } else { None };
        Ok(Failure {
            page_says: self.mask_all(&complaints.unwrap_or_default()),
            not_healed: refusal.map(|refusal| self.masker.mask(&refusal.reason)),
            help: help_for(&error).map(|help| self.masker.mask(help)),
            candidates,
            url: url.map(|url| self.masker.mask(trodden_common::shorten(&url))),
            screenshot: if is_stuck || !has_page { None } else { self.frame(execution, picture).await? },
            ..self.failure_at(step, message)
        })
    }
}

fn help_for(error: &StepError) -> Option<&'static str> {
    match error {
        StepError::Blocked(blocked) => match blocked.obstacle {
            Obstacle::Ambiguous { .. } => Some("say which one: with `role` and `name`, `exact: true`, `in` or `nth`"),
            Obstacle::Covered { .. } => {
                Some("if it is meant to be there, close it in an earlier step, or list its button under `dismiss`")
            }
            _ => None,
        },
        StepError::TabClosed => Some("switch to another tab first, as in `- tab: main`"),
        StepError::Unresponsive => Some("a script in the page may be in an endless loop"),
        _ => None,
    }
}
