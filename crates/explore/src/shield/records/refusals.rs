//! Forms that must be refused.

use serde_json::json;
use trodden_flow::Step;

use super::form::Filling;
use super::resource::Resource;
use super::values::Format;
use crate::explore::inventory::{Field, Inventory};
use crate::explore::visit::{Site, Visit, VisitError, VisitResult, passed, with};
use crate::explore::writes::WritePermit;

const TAKEN: &str = "the app does not refuse it, or does not say so";

pub fn has_required_field(filling: &Filling) -> bool {
    filling.entries.iter().any(|entry| entry.field.is_required)
}

pub async fn empty(site: &Site, resource: &Resource<'_>, filling: &Filling) -> VisitResult<Vec<Step>> {
    let (mut visit, form) = open(site, resource).await?;
    if form.submit().is_some_and(|button| button.is_disabled) {
        let is_free =
            |entry: &&super::form::Entry| !entry.field.is_required && matches!(entry.format(), Some(Format::Words(_)));
        match filling.entries.iter().find(is_free) {
            Some(entry) => {
                visit
                    .take(json!({ "fill": with(&entry.field.target, json!({ "value": "Trodden {{unique}}" })) }))
                    .await?
            }
            None => {
                let button = form.submit().and_then(|button| button.target.as_ref()).ok_or("it has no button")?;
                visit.take(json!({ "expect": with(button, json!({ "enabled": false })) })).await?;
                return Ok(visit.cut());
            }
        }
    }
    expect_refusal(&mut visit, &form, |_| true).await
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
        let refused = expect_refusal(&mut visit, &form, |field| keys.iter().any(|key| key == field.key())).await;
        if matches!(&refused, Err(VisitError::Step(why)) if why == TAKEN) {
            passed(visit.replay(cleanup).await)?;
        }
        refused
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

async fn expect_refusal(
    visit: &mut Visit<'_>,
    form: &Inventory,
    is_meant: impl Fn(&Field) -> bool,
) -> VisitResult<Vec<Step>> {
    visit.permit(WritePermit::OwnRecords);
    let page = super::form::submit(visit, form).await?.ok_or(TAKEN)?;
    let flagged: Vec<_> = page.fields().filter(|field| field.is_flagged() && is_meant(field)).collect();
    let noted = visit.steps.len();
    let mut said = Vec::new();
    for field in &flagged {
        let expectation = match &field.error {
            _ if field.is_marked_invalid => {
                with(&field.target, json!({ "attribute": { "name": "aria-invalid", "value": "true" } }))
            }
            _ if field.is_refused_by_browser => with(&field.target, json!({ "and": { "css": ":user-invalid" } })),
            Some(message) if !said.contains(&message) => {
                said.push(message);
                let times =
                    flagged.iter().filter(|other| other.error == field.error && !other.is_marked_invalid).count();
                json!({ "text": message.trim_end_matches('…'), "count": { "min": times } })
            }
            _ => continue,
        };
        visit.expect_now(expectation).await?;
    }
    if visit.steps.len() > noted { Ok(visit.cut()) } else { Err("the app refuses it, but marks no field".into()) }
}
