//! Typing into a search box, of which some search as one types and some on Enter.

use trodden_flow::{Action, Expect};

use crate::visit::{Visit, VisitResult};

/// Searches, and notes `result` if that follows. Gives whether it takes Enter, which `needs_enter` may know already.
pub async fn type_search(
    visit: &mut Visit<'_>,
    text: &str,
    needs_enter: Option<bool>,
    result: Expect,
) -> VisitResult<Option<bool>> {
    // A page of results may have other fields of the same name.
    let search = visit.glance().await?.search.ok_or("it has no search box")?;
    visit.take(Action::fill(&search, text)).await?;
    if needs_enter != Some(true) && visit.expect(result.clone()).await? {
        return Ok(Some(false));
    } else if needs_enter == Some(false) {
        return Ok(None);
    }
    visit.take(Action::press("Enter")).await?;
    Ok(visit.expect(result).await?.then_some(true))
}
