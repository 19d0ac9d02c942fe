//! Typing into a search box, of which some search as one types and some on Enter.

use trodden_flow::{Action, Expect, Target};

use crate::visit::{Visit, VisitResult};

/// Searches, and notes `result` if that follows. Gives whether it takes Enter, which `needs_enter` may know already.
pub async fn type_search(
    visit: &mut Visit<'_>,
    search: &Target,
    text: &str,
    needs_enter: Option<bool>,
    result: Expect,
) -> VisitResult<Option<bool>> {
    visit.take(Action::fill(search, text)).await?;
    if needs_enter != Some(true) && visit.expect(result.clone()).await? {
        return Ok(Some(false));
    } else if needs_enter == Some(false) {
        return Ok(None);
    }
    visit.take(Action::press("Enter")).await?;
    Ok(visit.expect(result).await?.then_some(true))
}
