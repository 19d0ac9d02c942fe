//! Making more records of a kind that has been learnt, with other values.

use std::rc::Rc;

use trodden_flow::{Action, Step};
use trodden_page_model::inventory::Field;

use super::form::Format;
use super::kind::Kind;
use crate::visit::{Visit, VisitResult, WritePermit, WriteStatus, brief, passed};

pub struct Pattern {
    pub kind: Rc<Kind>,
    /// From anywhere, until it is deleted.
    pub cleanup: Vec<Step>,
}

impl Pattern {
    /// Absent for a kind that cannot be deleted, or that needs another record first.
    pub fn of(kind: &Rc<Kind>) -> Option<Self> {
        let finding = if kind.ids.is_empty() { Vec::new() } else { kind.finding.clone()? };
        let cleanup = [finding, kind.deleting().filter(|_| kind.parent.is_none())?].concat();
        Some(Self { kind: Rc::clone(kind), cleanup })
    }

    /// Those that take any words, each with its usual value.
    pub fn text_fields(&self) -> Vec<(&Field, &str)> {
        let entries = self.kind.filling.entries.iter();
        let free =
            entries.filter(|it| matches!(it.format(), Some(Format::Words(_) | Format::Sentence | Format::LongWords)));
        free.filter_map(|entry| Some((&entry.field, entry.given.as_deref()?))).collect()
    }

    pub fn number_fields(&self) -> Vec<&Field> {
        let is_number = |given: &String| given.parse::<f64>().is_ok() && !given.starts_with('+');
        let typed = self.kind.filling.entries.iter().filter(|entry| entry.format().is_some());
        typed.filter(|entry| entry.given.as_ref().is_some_and(is_number)).map(|entry| &entry.field).collect()
    }

    /// Sends the form with `values` in the place of the usual ones, whatever the app then says.
    pub async fn send(&self, visit: &mut Visit<'_>, values: &[(&Field, String)]) -> VisitResult {
        let sets_field = |it: &Step| {
            matches!(it.action, Action::FillForm(_) | Action::Fill(_) | Action::Select(_) | Action::Upload(_))
        };
        let (filling, sending) =
            self.kind.sending.split_at(self.kind.sending.iter().rposition(sets_field).map_or(0, |at| at + 1));
        visit.replay(&[&self.kind.to_form[..], filling].concat()).await?;
        for (field, value) in values {
            visit.take(Action::fill(&field.target, value)).await?;
        }
        visit.permit_with(WritePermit::OwnRecords, &self.kind.grant);
        for step in sending.iter().filter(|it| !it.action.is_expectation()) {
            _ = visit.attempt(step.clone(), Some(brief())).await?;
        }
        passed(visit.glance().await).map(drop)
    }

    /// To the list with it, and to its page. None, if nothing was sent.
    pub fn ways_to_record(&self, visit: &Visit<'_>) -> Vec<Vec<Step>> {
        let kind = &self.kind;
        let to_page =
            kind.finding.clone().or(kind.page.as_ref().filter(|_| kind.ids.is_empty()).map(|it| it.reached()));
        let all = kind.list.iter().map(|it| it.checked()).chain(to_page);
        all.filter(|_| visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(..400))))
            .collect()
    }

    /// Deletes the visit's record, if the app has stored one. Gives it if it may be left.
    pub async fn remove(&self, visit: &mut Visit<'_>) -> VisitResult<Option<String>> {
        let Some(place) = self.kind.list.as_ref().or(self.kind.page.as_ref()).filter(|_| !visit.writes().is_empty())
        else {
            return Ok(None);
        };
        let is_stored =
            visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(201 | 300..400)));
        let removing = async {
            visit.permit(WritePermit::OwnRecords);
            visit.replay(&place.steps).await?;
            if visit.expect(place.shown.clone()).await? {
                visit.remove_record(&self.cleanup).await?;
            } else if is_stored {
                return Err("it is not in the list".into());
            }
            Ok(())
        };
        let is_left = passed(removing.await)?.is_none();
        Ok(is_left.then(|| format!("perhaps the {} with \"{}\"", self.kind.noun, visit.marker())))
    }
}
