//! Forms that must be refused.

use trodden_flow::{Action, ElementCheck, ElementState, Expect, NamedValue, Step, Target};
use trodden_page_model::inventory::{Field, Inventory};

use super::form::submit;
use crate::shield::records::form::Filling;
use crate::shield::records::resource::Resource;
use crate::shield::records::values::Format;
use crate::visit::{Site, Visit, VisitResult, passed};
use crate::wording::ByWording;
use crate::writes::WritePermit;

const TAKEN: &str = "the app does not refuse it, or does not say so";

pub fn has_required_field(filling: &Filling) -> bool {
    filling.entries.iter().any(|entry| entry.field.is_required)
}

pub async fn empty(site: &Site, resource: &Resource<'_>, filling: &Filling) -> VisitResult<Vec<Step>> {
    let (mut visit, form) = open(site, resource).await?;
    if form.submit().is_some_and(|button| button.is_disabled) {
        let is_free = |entry: &&crate::shield::records::form::Entry| {
            !entry.field.is_required && matches!(entry.format(), Some(Format::Words(_)))
        };
        match filling.entries.iter().find(is_free) {
            Some(entry) => visit.take(Action::fill(&entry.field.target, "Trodden {{unique}}")).await?,
            None => {
                let button = form.submit().and_then(|button| button.target.as_ref()).ok_or("it has no button")?;
                visit.take(Expect::state(button, ElementState::Enabled, false)).await?;
                return Ok(visit.cut());
            }
        }
    }
    expect_refusal(&mut visit, &form, |_| true).await?.ok_or(TAKEN.into())
}

/// A browser stops at a missing field before the app has seen a malformed one, so the rest of the form is valid.
/// `cleanup` deletes the record if the app takes it. Absent if no field has a well-known format.
pub async fn malformed(
    site: &Site,
    resource: &Resource<'_>,
    filling: &Filling,
    cleanup: &[Step],
) -> Option<VisitResult<Vec<Step>>> {
    let (mut spoilt, keys) = filling.spoilt();
    let trying = async {
        if cleanup.is_empty() {
            return Err("a record that the app took could not be deleted".into());
        }
        let (mut visit, form) = open(site, resource).await?;
        spoilt.fill(&mut visit).await?;
        let refused = expect_refusal(&mut visit, &form, |field| keys.iter().any(|key| key == field.key())).await?;
        if refused.is_none() {
            passed(visit.replay(cleanup).await)?;
        }
        refused.ok_or(TAKEN.into())
    };
    if keys.is_empty() { None } else { Some(trying.await) }
}

async fn open<'a>(site: &'a Site, resource: &Resource<'_>) -> VisitResult<(Visit<'a>, Inventory)> {
    let mut visit = site.visit().await?;
    visit.replay(&resource.list.route()).await?;
    let list = visit.look().await?;
    let form = resource.open_form(&mut visit, list).await?;
    Ok((visit, form))
}

/// Absent if the app has taken the form.
async fn expect_refusal(
    visit: &mut Visit<'_>,
    form: &Inventory,
    is_meant: impl Fn(&Field) -> bool,
) -> VisitResult<Option<Vec<Step>>> {
    visit.permit(WritePermit::OwnRecords);
    let Some(page) = submit(visit, form).await? else { return Ok(None) };
    let flagged: Vec<_> = page.fields().filter(|field| field.is_flagged() && is_meant(field)).collect();
    let noted = visit.steps.len();
    let mut said = Vec::new();
    for field in &flagged {
        let expectation = match &field.error {
            _ if field.is_marked_invalid => {
                let invalid = NamedValue { name: "aria-invalid".into(), value: Some("true".into()) };
                Expect::element(&field.target, ElementCheck::Attribute(invalid))
            }
            _ if field.is_refused_by_browser => {
                Expect::visible(Target { and: Some(Target::by_css(":user-invalid").into()), ..field.target.clone() })
            }
            Some(message) if !said.contains(&message) => {
                said.push(message);
                let times =
                    flagged.iter().filter(|other| other.error == field.error && !other.is_marked_invalid).count();
                Expect::at_least(&Target::by_text(message.trim_end_matches('…')), times as u32)
            }
            _ => continue,
        };
        visit.expect_now(expectation).await?;
    }
    if visit.steps.len() > noted { Ok(Some(visit.cut())) } else { Err("the app refuses it, but marks no field".into()) }
}
