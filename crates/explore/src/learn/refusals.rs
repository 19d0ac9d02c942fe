//! Forms that must be refused.

use std::rc::Rc;

use trodden_flow::{Action, ElementCheck, ElementState, Expect, NamedValue, Step, Target};
use trodden_page_model::inventory::{Field, Inventory};

use super::form::{Sent, click_past_popups, send, senders, takes_text};
use super::kind::{Kind, Refusal};
use super::worker::{Finding, Worker};
use crate::visit::{VisitResult, WritePermit, passed};

impl Worker<'_> {
    pub async fn try_refusals(&mut self, kind: &Rc<Kind>) -> VisitResult<Finding> {
        let fields = Vec::from_iter(kind.filling.entries.iter().map(|it| it.field.clone()));
        self.has_pressed = true;
        let empty = passed(self.send_empty(kind, &fields).await)?.flatten();
        let malformed = passed(self.send_malformed(kind, &fields).await)?.flatten();
        let refusals = [(false, empty), (true, malformed)]
            .into_iter()
            .filter_map(|(is_malformed, steps)| Some(Refusal { is_malformed, steps: steps? }));
        let learnt = &mut kind.learnt.borrow_mut().refusals;
        learnt.extend(refusals);
        Ok(Finding(format!("{} refused", learnt.len()), false))
    }

    /// Only where a field says that it is required, since a record with no marker could not be found again.
    async fn send_empty(&mut self, kind: &Kind, fields: &[Field]) -> VisitResult<Option<Vec<Step>>> {
        if !fields.iter().any(|it| it.is_required) {
            return Ok(None);
        }
        self.visit.cut();
        let form = self.follow(&kind.to_form).await?;
        let mut page = form.clone();
        let has_button = |page: &Inventory| senders(&form, page, fields).first().is_some_and(|(rank, _)| *rank <= 3);
        // A form may not be sent until something has been typed.
        if let Some(free) = fields
            .iter()
            .find(|it| !it.is_required && takes_text(it))
            .filter(|_| !has_button(&form) && kind.deleting().is_some())
        {
            self.visit.renew_marker(kind.depth);
            let given =
                kind.filling.entries.iter().find(|it| it.field.key() == free.key()).and_then(|it| it.given.clone());
            self.visit.take(Action::fill(&free.target, given.unwrap_or_default())).await?;
            page = self.visit.glance().await?;
        }
        let Some(button) = senders(&form, &page, fields).first().filter(|_| has_button(&page)).map(|it| it.1) else {
            let last =
                kind.sending.iter().rfind(|it| matches!(it.action, Action::Click(_))).and_then(|it| it.action.target());
            let Some(button) = last else { return Ok(None) };
            return Ok(self
                .visit
                .expect_now(Expect::state(button, ElementState::Enabled, false))
                .await?
                .then(|| self.visit.cut()));
        };
        let button = self.visit.target_of(button).await?;
        self.visit.permit(WritePermit::OwnRecords);
        click_past_popups(&mut self.visit, &button).await?;
        let page = self.visit.glance().await?;
        self.expect_flags(&page, |field| fields.iter().any(|it| it.key() == field.key()) || field.is_required).await
    }

    /// A browser stops at a missing field before the app has seen a malformed one, so the rest of the form is valid.
    async fn send_malformed(&mut self, kind: &Rc<Kind>, fields: &[Field]) -> VisitResult<Option<Vec<Step>>> {
        let (mut spoilt, keys) = kind.filling.spoilt();
        if keys.is_empty() || (kind.deleting().is_none() && !kind.goes_with_parent()) {
            return Ok(None);
        }
        self.visit.cut();
        let form = self.follow(&kind.to_form).await?;
        self.visit.renew_marker(kind.depth);
        self.visit.permit_with(WritePermit::OwnRecords, &kind.grant);
        match send(&mut self.visit, &mut spoilt, (None, &form, fields), 0).await? {
            Sent::Refused(page) => {
                self.visit.note_record(self.visit.marker(), trodden_traffic::RecordState::Refused);
                self.expect_flags(&page, |field| keys.iter().any(|key| key == field.key())).await
            }
            Sent::Taken(..) => {
                self.visit.replay(&kind.confirming).await?;
                self.take_over(kind);
                self.release(kind.depth).await.map(|_| None)
            }
            _ => Ok(None),
        }
    }

    /// Absent if no field that is meant is marked.
    async fn expect_flags(
        &mut self,
        page: &Inventory,
        is_meant: impl Fn(&Field) -> bool,
    ) -> VisitResult<Option<Vec<Step>>> {
        let flagged = Vec::from_iter(page.fields().filter(|field| field.is_flagged() && is_meant(field)));
        let (noted, mut said) = (self.visit.steps.len(), Vec::new());
        for field in &flagged {
            let expectation = match &field.error {
                _ if field.is_marked_invalid => {
                    let invalid = NamedValue { name: "aria-invalid".into(), value: Some("true".into()) };
                    Expect::element(&field.target, ElementCheck::Attribute(invalid))
                }
                _ if field.is_refused_by_browser => Expect::visible(Target {
                    and: Some(Target::by_css(":user-invalid").into()),
                    ..field.target.clone()
                }),
                Some(message) if !said.contains(&message) => {
                    said.push(message);
                    let times =
                        flagged.iter().filter(|other| other.error == field.error && !other.is_marked_invalid).count();
                    Expect::at_least(&Target::by_text(message.trim_end_matches('…')), times as u32)
                }
                _ => continue,
            };
            self.visit.expect_now(expectation).await?;
        }
        Ok((self.visit.steps.len() > noted).then(|| self.visit.cut()))
    }
}
