//! What can be done on the own record's pages: reading it back, pressing its buttons, and editing it.

use trodden_flow::{Action, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory, Landmark};

use crate::map::PageError;
use crate::shield::plan::ProbeResults;
use crate::shield::records::finding::{Listed, as_own_page, holds_marker, is_own_page};
use crate::shield::records::form::{self, Filling, await_write};
use crate::signs::{lasting_part, signs};
use crate::visit::{Visit, VisitError, VisitResult, passed};
use crate::wording::{ByWording, Purpose, is_pointless, is_risky};
use crate::writes::{WritePermit, WriteStatus};

const MOST_BUTTONS: usize = 4;
const MOST_ATTEMPTS: usize = 4;

/// Each stretch of steps begins at the record's row.
#[derive(Default)]
pub struct Uses {
    /// The ways to the record's pages.
    pub pages: Vec<Vec<Step>>,
    /// Opens the form, and expects what was entered.
    pub kept: Vec<Step>,
    pub buttons: Vec<(String, Vec<Step>)>,
    pub edit: Option<(Filling, Vec<Step>)>,
}

impl Uses {
    /// What was learnt before a failure is kept.
    pub async fn try_all(
        &mut self,
        visit: &mut Visit<'_>,
        listed: &Listed,
        made: &Filling,
        probed: &mut ProbeResults,
        template: &str,
    ) -> VisitResult {
        let list = visit.look().await?;
        let mut pages = vec![as_own_page(visit.go_on(&Action::click(&listed.opener(&list)).into(), &list).await?)];
        if !is_own_page(&pages[0])
            || (pages[0].url == list.url && pages[0].texts == list.texts && !holds_marker(&pages[0]))
        {
            return Err("its row opens no page or form that shows it".into());
        }
        self.pages.push(visit.steps.clone());
        let on_page = |purpose: Purpose, page: &Inventory| {
            let is_fit = |it: &&Control| {
                it.area == Landmark::Content && !it.submits && (purpose == Purpose::Edit || it.url.is_some())
            };
            let control = page.controls_for(purpose).filter(is_fit).min_by_key(|it| purpose.rank(it))?;
            Some((control.click()?, control.clone()))
        };
        if let Some((edit, _)) = on_page(Purpose::Edit, &pages[0]).filter(|_| !holds_marker(&pages[0])) {
            pages.push(visit.go_on(&edit, &pages[0]).await?);
            self.pages.push(visit.steps.clone());
        }
        let route = visit.steps.clone();
        let as_made = pages.last().filter(|page| holds_marker(page)).cloned();
        if let Some(page) = &as_made {
            let lost = expect_fields(visit, made, page, None).await?;
            probed.findings.extend(lost.map(|fields| PageError {
                page: template.to_owned(),
                problem: format!("a new record does not keep {fields}"),
            }));
            self.kept = visit.cut();
        }
        // A record that opens in its form may also have a page that only shows it.
        let is_its_own = |link: &Control| {
            link.url.as_ref().is_some_and(|url| url.starts_with(pages[0].url.trim_end_matches('/')) && !link.leaves)
        };
        if let Some((show, _)) =
            on_page(Purpose::Open, &pages[0]).filter(|(_, link)| pages.len() == 1 && is_its_own(link))
        {
            visit.steps.clone_from(&route);
            pages.push(as_own_page(visit.go_on(&show, &pages[0]).await?));
            self.pages.push(visit.cut());
        }
        for (route, page) in self.pages.clone().iter().zip(&pages) {
            for button in own_buttons(page, &list).into_iter().take(MOST_BUTTONS) {
                if !self.buttons.iter().any(|(name, _)| *name == button.name) {
                    let steps = passed(press(visit, listed, route, button).await)?.flatten();
                    self.buttons.extend(steps.map(|steps| (button.name.clone(), steps)));
                }
            }
        }

        let as_made = as_made.ok_or("no form was found that has its values")?;
        let mut known: Option<Filling> = None;
        for attempt in 1.. {
            let page = reopen(visit, listed, &route).await?;
            let mut filling = match known.take() {
                Some(filling) => filling,
                None => Filling::for_editing(
                    page.main_form().filter(|_| holds_marker(&page)).ok_or("its form has gone")?,
                    made,
                    &as_made,
                ),
            };
            filling.fill(visit).await?;
            visit.permit(WritePermit::OwnRecords);
            let refusal = form::submit(visit, &page).await?;
            visit.permit(WritePermit::Nothing);
            if let Some(refusal) = refusal {
                if attempt == MOST_ATTEMPTS || !filling.correct(&refusal) {
                    return Err(VisitError::Step(form::complaints(&refusal)));
                }
                known = Some(filling);
                continue;
            }
            let (edited, noted) = (listed.open(visit, &route).await?, visit.steps.len());
            let lost = expect_fields(visit, &filling, &edited, Some(&page)).await?;
            probed.findings.extend(lost.map(|fields| PageError {
                page: template.to_owned(),
                problem: format!("an edit does not keep {fields}"),
            }));
            if visit.steps.len() == noted {
                return Err("no change is there after a reload".into());
            }
            self.edit = Some((filling, visit.cut()));
            break;
        }
        Ok(())
    }
}

/// Leaves just `route` among the visit's steps.
async fn reopen(visit: &mut Visit<'_>, listed: &Listed, route: &[Step]) -> VisitResult<Inventory> {
    let noted = listed.to_row().len() + visit.steps.len();
    let page = listed.open(visit, route).await?;
    visit.steps.drain(..noted);
    Ok(page)
}

/// Gives the fields that have not kept their values, if there are any. That is the app's fault, and is not expected.
async fn expect_fields(
    visit: &mut Visit<'_>,
    filling: &Filling,
    page: &Inventory,
    before: Option<&Inventory>,
) -> VisitResult<Option<String>> {
    let mut lost = Vec::new();
    for entry in filling.entries.iter().filter(|entry| entry.field.kind != "password") {
        let in_page = |page: &Inventory| page.fields().find(|field| field.key() == entry.field.key()).cloned();
        let (Some(given), Some(field)) = (&entry.given, in_page(page)) else { continue };
        if visit.expect_now(form::holding(&field, given)).await? {
            continue;
        }
        // The app may write a number, a date or a slug in its own way.
        let has_changed =
            !field.value.is_empty() && before.and_then(in_page).is_none_or(|old| old.value != field.value);
        let is_rewritten = entry.format().is_some() && has_changed && !field.value.ends_with('…');
        if !(is_rewritten && visit.expect_now(form::holding(&field, &field.value)).await?) {
            lost.push(format!("\"{}\"", field.label));
        }
    }
    Ok((!lost.is_empty()).then(|| lost.join(", ")))
}

/// Those that the list does not have too, and that do something else than save, open or destroy.
fn own_buttons<'a>(page: &'a Inventory, list: &Inventory) -> Vec<&'a Control> {
    let has_other_job = |control: &Control| {
        [Purpose::Submit, Purpose::Edit, Purpose::Create, Purpose::Open]
            .iter()
            .any(|purpose| purpose.rank(control).is_some())
    };
    let is_button = |it: &&Control| {
        it.role == "button" && it.url.is_none() && it.area == Landmark::Content && it.target.is_some() && !it.opens
    };
    let is_fields = |it: &&Control| it.submits && holds_marker(page);
    let buttons = page
        .controls
        .iter()
        .filter(is_button)
        .filter(|it| !is_risky(it) && !is_pointless(it) && !has_other_job(it) && !is_fields(it));
    buttons
        .filter(|it| {
            it.name.split_whitespace().count() <= 4
                && !it.name.is_empty()
                && !list.controls.iter().any(|other| other.name == it.name)
        })
        .collect()
}

/// Absent unless the button writes to the own record. Those that write nothing were tried while exploring.
async fn press(
    visit: &mut Visit<'_>,
    listed: &Listed,
    route: &[Step],
    button: &Control,
) -> VisitResult<Option<Vec<Step>>> {
    let before = reopen(visit, listed, route).await?;
    visit.permit(WritePermit::OwnRecords);
    visit.try_click(button.target.as_ref().ok_or("it has no target")?).await?;
    let after = visit.look().await?;
    await_write(visit, &after).await?;
    let has_written = visit.writes().iter().any(|write| matches!(write.status, WriteStatus::Answered(_)));
    visit.permit(WritePermit::Nothing);
    if !has_written {
        return Ok(None);
    }
    visit.expect_no_new_error().await?;
    let after = listed.open(visit, route).await?;
    let changed =
        after.fields().filter(|field| before.fields().any(|old| old.key() == field.key() && old.value != field.value));
    let values = changed
        .filter(|field| !field.value.contains(|c: char| c.is_ascii_digit()))
        .map(|field| form::holding(field, &field.value));
    let texts = after
        .texts
        .iter()
        .filter(|text| !before.texts.contains(text) && lasting_part(text, &[]).as_ref() == Some(text));
    let texts = texts.map(|text| Expect::visible(Target::by_text(text.clone()).exact().first()));
    let is_shown = visit.expect_some(values.chain(signs(&before, &after, &[])).chain(texts).collect(), 1).await?;
    Ok(is_shown.then(|| visit.cut()))
}
