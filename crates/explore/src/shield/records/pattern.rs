//! How a kind of record is made, found and deleted, for making more of them with other values.

use trodden_flow::{Action, Expect, Step};
use trodden_page_model::inventory::{Control, Field};

use crate::shield::records::finding::{Listed, as_own_page, find_in_list, is_own_page};
use crate::shield::records::form::{self, Filling};
use crate::shield::records::resource::Resource;
use crate::shield::records::values::Format;
use crate::shield::records::{create, deleting};
use crate::visit::{Site, Visit, VisitResult, passed};
use crate::wording::{ByWording, Purpose};
use crate::writes::{WritePermit, WriteStatus};

pub struct Pattern<'a> {
    resource: &'a Resource<'a>,
    filling: Filling,
    listed: Listed,
    /// The ways from its row to its own pages.
    pages: Vec<Vec<Step>>,
    /// From anywhere, until it is deleted. None, if the app offers no way.
    pub cleanup: Vec<Step>,
}

impl<'a> Pattern<'a> {
    /// By making one, and deleting it. That record is given too, if it is left.
    pub async fn learn(site: &Site, resource: &'a Resource<'a>) -> VisitResult<(Self, Option<String>)> {
        let mut made = create(site, resource).await?;
        let visit = &mut made.visit;
        let listed = find_in_list(visit, resource).await?;
        let (list, mut pages) = (visit.look().await?, Vec::new());
        let opened = passed(visit.go_on(&Action::click(&listed.opener(&list)).into(), &list).await)?.map(as_own_page);
        if let Some(page) = opened.filter(|page| is_own_page(page) && page.texts != list.texts) {
            pages.push(visit.steps.clone());
            let edit = page.controls_for(Purpose::Edit).find(|it| !it.submits).and_then(Control::click);
            pages.extend(edit.map(|edit| [&visit.steps[..], &[edit]].concat()));
        }
        let deletion = passed(deleting::delete(visit, &listed, &pages).await)?;
        let cleanup = deletion.map(|steps| [listed.to_row(), steps].concat()).unwrap_or_default();
        let pattern = Self { resource, filling: made.filling, listed, pages, cleanup };
        let left = pattern.cleanup.is_empty().then(|| pattern.describe(&made.visit));
        Ok((pattern, left))
    }

    fn describe(&self, visit: &Visit<'_>) -> String {
        format!("perhaps the {} with \"{}\" on {}", self.resource.noun, visit.value("unique"), self.resource.list.path)
    }

    /// Those that take any words, each with its usual value.
    pub fn text_fields(&self) -> Vec<(&Field, &str)> {
        let free =
            self.filling.entries.iter().filter(|it| matches!(it.format(), Some(Format::Words(_) | Format::LongWords)));
        free.filter_map(|entry| Some((&entry.field, entry.given.as_deref()?))).collect()
    }

    pub fn number_fields(&self) -> Vec<&Field> {
        let is_number = |given: &String| given.parse::<f64>().is_ok() && !given.starts_with('+');
        let typed = self.filling.entries.iter().filter(|entry| entry.format().is_some());
        typed.filter(|entry| entry.given.as_ref().is_some_and(is_number)).map(|entry| &entry.field).collect()
    }

    /// Sends the form with `values` in the place of the usual ones, whatever the app then says.
    pub async fn send(&self, visit: &mut Visit<'_>, values: &[(&Field, String)]) -> VisitResult {
        visit.replay(&self.resource.list.route()).await?;
        let list = visit.look().await?;
        let page = self.resource.open_form(visit, list).await?;
        self.filling.clone().fill(visit).await?;
        for (field, value) in values {
            visit.take(Action::fill(&field.target, value)).await?;
        }
        visit.permit(WritePermit::OwnRecords);
        passed(form::submit(visit, &page).await).map(drop)
    }

    /// To the list with it, and from there on to its page. None, if nothing was sent.
    pub fn ways_to_record(&self, visit: &Visit<'_>) -> Vec<Vec<Step>> {
        let all = [self.listed.to_row()].into_iter().chain(self.pages.first().cloned());
        all.filter(|_| visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(..400))))
            .collect()
    }

    /// Deletes the visit's record, if the app has stored one. Gives it if it may be left.
    pub async fn remove(&self, visit: &mut Visit<'_>) -> VisitResult<Option<String>> {
        if visit.writes().is_empty() {
            return Ok(None);
        }
        let is_stored =
            visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(201 | 300..400)));
        let removing = async {
            visit.permit(WritePermit::Nothing);
            visit.replay(&self.listed.steps).await?;
            visit.settle().await?;
            if visit.expect(Expect::visible(self.listed.row.clone())).await? {
                deleting::delete(visit, &self.listed, &self.pages).await?;
            } else if is_stored {
                return Err("it is not in the list".into());
            }
            Ok(())
        };
        Ok(passed(removing.await)?.is_none().then(|| self.describe(visit)))
    }
}
