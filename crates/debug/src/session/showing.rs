//! Keeping the view up to date, with the secrets out of it.

use trodden_common::{Masked, Masker};
use trodden_flow::{Step, yaml};
use trodden_record::PageUse;
use trodden_runner::PASSWORD;

use super::Session;
use crate::view::{DebugEvent, Phase, Remark, StepLine};
use crate::{edits, typed};

impl Session<'_, '_> {
    /// While no step is being taken.
    pub(super) fn show(&mut self) {
        self.show_as(match self.recorder.page_use() {
            PageUse::Free => Phase::Stopped,
            PageUse::Picking => Phase::Picking,
            PageUse::Recording => Phase::Recording,
        });
    }

    pub(super) fn show_as(&mut self, phase: Phase) {
        let (masker, next) = (self.run.masker(), self.current().ok());
        let steps = (0..self.keys.len()).map(|at| self.line_of(at, &masker)).collect();
        let step = next.map(|at| self.written(at));
        let text = step.map(|step| self.hiding([step], &masker).mask(typed::text_of(step))).unwrap_or_default();
        let change = |files: [&trodden_flow::FlowFile; 2]| {
            let name = self.work.project.name_of(files[0].path());
            let diff =
                self.hiding(files.into_iter().flat_map(edits::steps_of), &masker).mask(edits::diff(files, &name));
            (name, diff)
        };
        let changes = self.work.edits.unsaved().map(change).collect();
        let view = &mut self.work.view;
        (view.phase, view.steps, view.next, view.text, view.changes) = (phase, steps, next, text, changes);
        view.has_target = step.is_some_and(|step| step.action.target().is_some());
        (view.can_undo, view.is_page_visible) = (!self.history.is_empty(), self.recorder.is_visible());
        self.work.publish();
    }

    pub(super) fn announce_stop(&mut self) {
        self.show();
        self.work.tell(DebugEvent::Stopped(&self.work.view));
    }

    pub(super) fn line_of(&self, at: usize, masker: &Masker) -> StepLine {
        let (plan, planned) = (self.plan(), &self.plan().steps[at]);
        let (location, id) = (planned.location(), self.work.edits.id_of(planned).filter(|_| !planned.is_implied));
        let part = planned.within.and(location.path.file_name()).map(|name| format!("{}:", name.to_string_lossy()));
        let without_intent = Step { intent: None, ..self.written(at).clone() };
        StepLine {
            place: format!("{}{}", part.unwrap_or_default(), location.line),
            text: self.hiding([&without_intent], masker).mask(yaml::step_line(&without_intent)),
            intent: planned.step.intent.as_ref().map(|intent| masker.mask(intent)),
            depth: std::iter::successors(planned.within, |outer| plan.steps[*outer].within).count(),
            state: self.states.get(&self.keys[at]).copied().unwrap_or_default(),
            is_marked: id.is_some_and(|id| self.work.marks.contains(&id)),
            is_changed: id.is_some_and(|id| self.work.edits.is_changed(id)),
            is_implied: planned.is_implied,
            is_cleanup: at >= plan.cleanup_from,
        }
    }

    pub(super) fn masked(&self, step: &Step) -> Masked {
        self.hiding([step], &self.run.masker()).mask(yaml::step_line(step))
    }

    pub(super) fn note(&mut self, text: impl std::fmt::Display) {
        self.work.remark(Remark::Note(self.run.masker().mask(text)));
    }

    pub(super) fn warn(&mut self, text: impl std::fmt::Display) {
        self.work.remark(Remark::Warning(self.run.masker().mask(text)));
    }

    /// For the text of those steps, where even a short password is no ordinary word.
    fn hiding<'s>(&self, steps: impl IntoIterator<Item = &'s Step>, others: &Masker) -> Masker {
        let mut masker = others.clone();
        for password in steps.into_iter().flat_map(|step| self.run.passwords_in(&step.action)) {
            masker.add(&password, PASSWORD);
        }
        masker
    }
}
