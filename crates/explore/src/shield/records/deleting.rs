//! Deleting the own record, and no other.

use trodden_flow::{Action, Dialog, Step, Target};
use trodden_page_model::inventory::{Inventory, Landmark};

use crate::shield::records::finding::{Listed, MARKER, as_own_page, is_own_page};
use crate::shield::records::form::await_write;
use crate::visit::{Visit, VisitResult};
use crate::wording::{ByWording, Purpose};
use crate::writes::WritePermit;

/// From its row in the list until the app has the deletion. `pages` are the ways from that row to the record's pages.
pub async fn delete(visit: &mut Visit<'_>, listed: &Listed, pages: &[Vec<Step>]) -> VisitResult<Vec<Step>> {
    let list = listed.go(visit).await?;
    visit.cut();
    let in_row = list
        .controls_for(Purpose::Delete)
        .find(|control| control.area == Landmark::OwnRow)
        .and_then(|it| listed.target_of(it));
    if let Some(button) = in_row {
        return press(visit, &button, &list).await;
    }
    for route in pages {
        let page = listed.open(visit, route).await?;
        visit.steps = route.clone();
        let button = page
            .controls_for(Purpose::Delete)
            .filter(|it| it.area == Landmark::Content)
            .min_by_key(|it| Purpose::Delete.rank(it));
        // One that goes by position, or by a row, is for one of several things on the page.
        let button = button
            .and_then(|it| it.target.clone())
            .filter(|it| it.within.as_ref().is_none_or(|scope| scope.text.is_none()));
        if let Some(button) = button.filter(|_| is_own_page(&page)) {
            return press(visit, &button, &page).await;
        }
    }
    Err("the app offers no way to delete it".into())
}

async fn press(visit: &mut Visit<'_>, button: &Target, before: &Inventory) -> VisitResult<Vec<Step>> {
    visit.permit(WritePermit::OwnRecords);
    let asked = visit.dialogs();
    visit.click(button).await?;
    let mut page = visit.look_beyond(before).await?;
    if page.url != before.url {
        page = as_own_page(page);
    }
    if visit.dialogs() > asked {
        visit.steps.pop();
        visit.take(Action::Dialog(Dialog::default())).await?;
        visit.click(button).await?;
        page = visit.look().await?;
    } else if page.dialog.is_some() || (visit.writes().is_empty() && asks(before, &page)) {
        let confirm = page
            .controls_for(Purpose::Confirm)
            .filter(|it| it.area == Landmark::Content)
            .min_by_key(|it| (it.url.is_some(), Purpose::Confirm.rank(it)));
        let confirm = confirm
            .and_then(|it| it.target.clone())
            .ok_or("the question before deleting has no answer that is understood")?;
        let in_dialog = Target {
            within: Some(Box::new(Target::by_css("dialog, [role=dialog], [role=alertdialog], .modal"))),
            ..confirm.clone()
        };
        visit
            .click(if page.dialog.is_some() && confirm.within.is_none() && confirm.name == button.name {
                &in_dialog
            } else {
                &confirm
            })
            .await?;
        page = visit.look_beyond(&page).await?;
    }
    await_write(visit, &page).await?;
    visit.require_own_writes()?;
    visit.permit(WritePermit::Nothing);
    Ok(visit.cut())
}

/// True for a page or a part of one that has come up to ask about the own record.
fn asks(before: &Inventory, page: &Inventory) -> bool {
    let is_new = page
        .controls_for(Purpose::Confirm)
        .any(|it| page.url != before.url || !before.controls.iter().any(|old| old.name == it.name));
    let is_about_own =
        page.texts.iter().any(|text| text.contains(MARKER)) || page.url.starts_with(before.url.trim_end_matches('/'));
    is_new && is_about_own && !page.controls.iter().any(|control| control.name.eq_ignore_ascii_case("undo"))
}
