//! Finding the control that closes a cookie banner.

use trodden_flow::{Action, Target};
use trodden_page_model::inventory::Inventory;

use super::{Visit, VisitResult, brief};

const MOST_TRIES: usize = 4;

#[derive(Clone)]
pub struct Banner {
    pub closer: Target,
    /// The page cannot be used until it is closed.
    pub is_modal: bool,
}

impl Visit<'_> {
    /// A control counts only if the banner is gone after it, and the page is otherwise the same one.
    pub async fn close_banner(&mut self, start: &str, page: &Inventory) -> VisitResult<Option<Banner>> {
        for closer in page.banner.iter().take(MOST_TRIES) {
            if self.press_aside(closer).await? {
                let after = self.inventory_as_it_is(false).await?;
                if after.banner.is_empty() && after.dialog.is_none() && after.url == page.url {
                    return Ok(Some(Banner { closer: closer.clone(), is_modal: page.dialog.is_some() }));
                }
                self.take(Action::goto(start)).await?;
            }
        }
        Ok(None)
    }

    /// A click that is no step of the visit's. False if it could not be made.
    pub(super) async fn press_aside(&mut self, control: &Target) -> VisitResult<bool> {
        let is_pressed = self.attempt(Action::click(control).into(), Some(brief())).await?.is_ok();
        self.steps.pop_if(|_| is_pressed);
        Ok(is_pressed)
    }
}
