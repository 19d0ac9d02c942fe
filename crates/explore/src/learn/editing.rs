//! Editing the own record by a form that came filled with its marker.

use trodden_flow::{Action, FillForm, Step};
use trodden_page_model::inventory::Field;

use super::form::{Entry, Filling, Sent, complaints, holding, send};
use super::graph::Task;
use super::kind::{Change, Kind};
use super::reading::read_entries;
use super::worker::{Finding, Worker};
use crate::map::PageError;
use crate::visit::{VisitError, VisitResult, WritePermit, outcome};

const MOST_ATTEMPTS: usize = 4;
const MOST_EDITS: usize = 2;
/// Of the fields that an edit leaves alone, so many are checked.
const MOST_UNCHANGED: usize = 6;

impl Worker<'_> {
    pub async fn edit(&mut self, task: &Task, fields: &[Field]) -> VisitResult<Finding> {
        let kind = task.state.scope.as_ref().ok_or("there is no record")?;
        if kind.learnt.borrow().changes.iter().filter(|it| it.action.is_none()).count() >= MOST_EDITS {
            return Ok(Finding("it has been edited enough".into(), false));
        }
        (self.learner.budget.tell)(&format!("editing {}", crate::wording::one(&kind.noun)));
        match outcome(self.try_edit(task, kind, fields).await)? {
            Ok(change) => self.keep_change(kind, change).await.map(|()| Finding("edits the record".into(), true)),
            Err(why) => {
                self.at = None;
                kind.learnt.borrow_mut().edit_gap = Some(why.clone());
                Ok(Finding(why, false))
            }
        }
    }

    async fn try_edit(&mut self, task: &Task, kind: &Kind, fields: &[Field]) -> VisitResult<Change> {
        let state = &task.state;
        let page = self.reach(state).await?;
        self.read_back(kind, &state.route, &page).await?;
        // What the record is found or deleted by has to stay.
        let typed = kind
            .deleting()
            .into_iter()
            .flatten()
            .chain(kind.page.iter().flat_map(|it| it.steps.clone()))
            .chain(state.route.clone());
        let typed = typed.filter(|it| matches!(it.action, Action::Goto(_) | Action::FillForm(_) | Action::Dialog(_)));
        let fixed = String::from_iter(typed.map(|it| trodden_flow::yaml::step_line(&it)));
        let mut filling = Filling::for_editing(fields, &kind.filling, &fixed);
        let (mut page, mut why) = (page, "its form has nothing that could be changed".to_owned());
        for attempt in (0..MOST_ATTEMPTS).take_while(|_| !filling.entries.is_empty()).collect::<Vec<_>>() {
            if attempt > 0 {
                page = self.reach(state).await?;
            }
            // The form comes with what the record was made with, which the edit is about to replace.
            read_entries(&mut self.visit, &page, &mut kind.filling.entries.clone(), false, None).await?;
            self.visit.permit(WritePermit::OwnRecords);
            let may_go_on =
                match outcome(send(&mut self.visit, &mut filling, (state.before(), &page, fields), 0).await)? {
                    Err(trouble) => {
                        why = trouble;
                        filling.leave_out_optional()
                    }
                    Ok(Sent::Refused(page)) => {
                        why = complaints(&page);
                        filling.correct(&page, fields)
                    }
                    Ok(Sent::Unsent(_)) => {
                        why = "nothing was found that sends its form".into();
                        filling.guess(fields)
                    }
                    Ok(Sent::Held(write)) => {
                        return Err(VisitError::Step(
                            write.objection.unwrap_or(format!("{} was held back", write.shape)),
                        ));
                    }
                    Ok(Sent::Taken(landing, write)) => {
                        let steps = self.visit.cut();
                        let edited = self.follow(&state.route).await;
                        self.held.last_mut().into_iter().for_each(|it| it.is_changed = true);
                        let (edited, noted, mut lost) = (edited?, self.visit.steps.len(), filling.entries.clone());
                        read_entries(&mut self.visit, &edited, &mut lost, false, Some(&page)).await?;
                        if self.visit.steps.len() > noted {
                            self.report_lost(kind, &lost);
                            self.expect_unchanged(&filling, fields, &edited).await?;
                            lost.retain(|it| !it.field.is_required);
                            let steps = without_entries(steps, &lost);
                            let is_kept = |it: &&Entry| !lost.iter().any(|lost| lost.field.target == it.field.target);
                            let changed = filling
                                .entries
                                .iter()
                                .filter(|it| it.given.is_some() && it.field.kind != "password")
                                .filter(is_kept);
                            let fields = changed.map(|it| it.field.label.clone()).collect();
                            return Ok(Change {
                                action: None,
                                key: write.shape,
                                fields,
                                steps: [steps, self.visit.cut()].concat(),
                            });
                        }
                        why = if landing.messages == page.messages {
                            "no change is there after a reload".into()
                        } else {
                            complaints(&landing)
                        };
                        filling.correct(&landing, fields)
                    }
                };
            self.log(format!("  {why}"));
            if !may_go_on {
                break;
            }
        }
        Err(VisitError::Step(why))
    }

    /// That is the app's fault, and no flow expects it.
    fn report_lost(&self, kind: &Kind, lost: &[Entry]) {
        // A field may be for this one change only, as a reason is.
        let is_in = |entries: &[Entry], it: &Entry| {
            entries.iter().any(|made| made.field.key() == it.field.key() && made.given.is_some())
        };
        let is_stored = |it: &&Entry| {
            it.field.kind != "editor"
                && !it.field.value.is_empty()
                && is_in(&kind.filling.entries, it)
                && !is_in(&kind.learnt.borrow().unread, it)
        };
        let labels = Vec::from_iter(lost.iter().filter(is_stored).map(|it| format!("\"{}\"", it.field.label)));
        if !labels.is_empty() {
            let problem = format!("an edit of {} does not keep {}", crate::wording::one(&kind.noun), labels.join(", "));
            self.learner.knowledge.borrow_mut().findings.push(PageError { page: kind.form_page.clone(), problem });
        }
    }

    async fn expect_unchanged(
        &mut self,
        filling: &Filling,
        before: &[Field],
        edited: &trodden_page_model::inventory::Inventory,
    ) -> VisitResult {
        let is_changed =
            |field: &Field| filling.entries.iter().any(|it| it.field.key() == field.key() && it.given.is_some());
        // A date or a count may be today's, and an option's id another record's tomorrow.
        let is_lasting = |it: &Field| {
            it.value.contains("{{")
                || (!it.value.is_empty() && !it.value.contains(|c: char| c.is_ascii_digit()) && it.value != "false")
        };
        let stayed =
            edited.fields().filter(|it| before.iter().any(|old| old.key() == it.key() && old.value == it.value));
        let mut stayed = Vec::from_iter(stayed.filter(|it| {
            !is_changed(it) && is_lasting(it) && !it.value.ends_with('…') && !super::is_of_other_run(&it.value)
        }));
        stayed.sort_by_key(|it| !it.value.contains("{{"));
        // A group of boxes, like a select, may offer other people's records.
        let is_alone = |it: &&Field| {
            it.options.is_empty()
                && !matches!(it.kind.as_str(), "picker" | "autocomplete")
                && before.iter().filter(|other| other.name == it.name && !it.name.is_empty()).count() <= 1
        };
        let signs =
            stayed.into_iter().filter(is_alone).filter(|it| it.target.nth.is_none()).map(|it| holding(it, &it.value));
        self.visit.expect_some(signs.collect(), MOST_UNCHANGED).await.map(drop)
    }
}

/// What no page shows afterwards, such as a reason for the change, would be a change that the flow does not notice.
fn without_entries(steps: Vec<Step>, entries: &[Entry]) -> Vec<Step> {
    let trimmed = |step: Step| {
        let is_lost = |target| entries.iter().any(|it| Some(&it.field.target) == target);
        let form = match &step.action {
            Action::FillForm(form) => form,
            Action::Select(_) if is_lost(step.action.target()) => return None,
            _ => return Some(step),
        };
        let mut fields = form.fields();
        fields.retain(|field| {
            !entries.iter().any(|it| it.field.target == field.target && it.given.as_ref() == Some(&field.value))
        });
        (!fields.is_empty()).then(|| Step { action: Action::FillForm(FillForm::of(fields)), ..step })
    };
    steps.into_iter().filter_map(trimmed).collect()
}
