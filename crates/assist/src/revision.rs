//! What fixing and editing share: showing the model a flow, and making a candidate of its changes.

use std::path::Path;
use std::sync::Arc;

use trodden_agent::tidy_step;
use trodden_common::{Error, Result};
use trodden_flow::{Flow, FlowFile, Source, Step, yaml};
use trodden_project::{Redactor, SelectedFlow, Selection, UnsavedFlow, passwords};
use trodden_proof::Strength;

use crate::Assistant;
use crate::changes::{self, Change};
use crate::conversation::Conversation;
use crate::proposer::Proposer;

/// A flow as it was when the work on it began.
#[derive(Clone)]
pub struct Original {
    pub candidate: UnsavedFlow,
    /// What its file holds. Absent for a flow that is only proposed.
    pub on_disk: Option<String>,
    pub strength: Option<Strength>,
}

impl Proposer<'_> {
    pub fn original(&self, path: &Path) -> Result<Original> {
        if !path.is_file() {
            return Err(Error::Request(format!("there is no flow at {}", path.display())));
        }
        let selection = Selection::of_file(path);
        let selected = selection.load(&self.project)?.valid()?.remove(0);
        let (file, strength) = (Arc::clone(&selected.plan.file), selected.strength);
        let uses_it = |other: &SelectedFlow| {
            let is_it = |used: &FlowFile| self.project.name_of(used.path()) == selected.path;
            !other.flow().is_part() && other.plan.steps.iter().any(|planned| is_it(&planned.file))
        };
        let user = match file.flow.is_part() {
            true => {
                Some(Selection::default().load(&self.project)?.flows.into_iter().find(uses_it).ok_or_else(|| {
                    Error::Request(format!("{} is a part that no flow uses, so it cannot be verified", path.display()))
                })?)
            }
            false => None,
        };
        let (strength, on_disk) = (user.as_ref().map_or(strength, |it| it.strength), Some(file.source.text.clone()));
        Ok(Original { candidate: UnsavedFlow { file, through: user.map(|it| it.plan.file) }, on_disk, strength })
    }
}

impl Assistant<'_> {
    /// With the passwords that the flow spells out.
    pub(super) fn redactor_for(&self, candidate: &UnsavedFlow) -> Result<Redactor> {
        let (mut redactor, plan) = (self.model.redactor().clone(), candidate.plan(&self.proposer.project)?);
        let steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
        steps.flat_map(|it| passwords::literals(&it.step.action)).for_each(|it| redactor.add(&it, "[password]"));
        Ok(redactor)
    }

    /// `head` is the flow whose steps are changed, with any new name or goal.
    pub(super) async fn changed<T>(
        &self,
        base: &UnsavedFlow,
        head: &Flow,
        changes: &[Change],
        talk: &Conversation<'_, T>,
    ) -> Result<UnsavedFlow> {
        let (app, mut read) = (self.proposer.options.environment(&self.proposer.project)?, Vec::new());
        for change in changes {
            let mut steps = talk.test.pick_with_refs(&change.steps).await?;
            steps
                .iter_mut()
                .try_for_each(|step| tidy_step(step, &talk.test.options.secrets, &app))
                .map_err(Error::Request)?;
            read.push((change.step, change.action, steps));
        }
        let flow = changes::apply(head, &read).map_err(Error::Request)?;
        if flow == base.file.flow {
            return Err(Error::Request("that changes nothing".into()));
        }
        let file = FlowFile::parse(Source::new(base.file.path(), base.file.edited(&flow)))?;
        Ok(UnsavedFlow { file: Arc::new(file), through: base.through.clone() })
    }
}

pub(super) fn describe(candidate: &UnsavedFlow) -> String {
    let describe_one = |flow: &Flow| {
        let facts =
            [("Goal", &flow.goal), ("Spec", &flow.spec), ("As", &flow.actor.as_ref().map(|it| it.person.clone()))];
        let facts =
            String::from_iter(facts.iter().filter_map(|(key, text)| Some(format!("{key}: {}\n", text.as_ref()?))));
        let cleanup = if flow.cleanup.is_empty() {
            String::new()
        } else {
            format!("Steps after {} are its cleanup.\n", flow.steps.len())
        };
        format!("Name: {}\n{facts}{}{cleanup}", flow.name, numbered(&[&flow.steps[..], &flow.cleanup].concat()))
    };
    let user = candidate
        .through
        .as_ref()
        .map(|it| format!("\nIt is a part of this flow, which you cannot change:\n{}", describe_one(&it.flow)));
    format!(
        "The flow, whose paths start from its own folder:\n{}{}",
        describe_one(&candidate.file.flow),
        user.unwrap_or_default()
    )
}

pub(super) fn numbered(steps: &[Step]) -> String {
    (1..).zip(steps).map(|(number, step)| format!("{number}. {}\n", yaml::step_line(step))).collect()
}
