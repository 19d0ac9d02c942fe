//! The flows that only read, and the order in which all flows are verified.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures_util::{StreamExt, TryStreamExt, stream};
use trodden_common::Result;

use crate::controls::is_of_other_run;
use crate::crawler::{Budget, CrawledPage, Explored};
use crate::learn::Kind;
use crate::shield::plan::{Draft, ProbeResults, Topic};
use crate::shield::{lists, pages, session};
use crate::visit::AT_ONCE;

pub async fn probe_pages(app: &Explored, budget: &Budget<'_>, kinds: &[Rc<Kind>]) -> Result<ProbeResults> {
    let probe_list = async |seen: &CrawledPage| {
        if budget.is_spent() {
            let why = if budget.cancel.is_cancelled() {
                "it was interrupted"
            } else {
                "the time was up; `--max-time` gives more"
            };
            let mut skipped = ProbeResults::default();
            skipped.lacks(format!("the list on {}", seen.path), why);
            return Ok(skipped);
        }
        (budget.tell)(&format!("trying the list on {}", seen.path));
        lists::probed(&app.site, seen, kinds).await
    };
    let has_list = |seen: &&CrawledPage| {
        !seen.lead.is_link_only
            && seen.lead.data.is_empty()
            && seen.page.list().is_some_and(|it| it.keys.texts.iter().filter(|it| !is_of_other_run(it)).count() > 1)
    };
    let found: Vec<_> =
        stream::iter(app.seen.iter().filter(has_list)).map(probe_list).buffered(AT_ONCE).try_collect().await?;
    let mut probed = pages::probed(&app.seen, kinds);
    found.into_iter().for_each(|found| probed.add(found));
    if let Some(sign_in) = app.sign_in.as_ref().filter(|_| !budget.cancel.is_cancelled()) {
        (budget.tell)("signing out");
        probed.add(session::probed(app, sign_in, kinds).await?);
    }
    if !app.map.unvisited.is_empty() {
        let some = Vec::from_iter(app.map.unvisited.iter().take(5).map(String::as_str)).join(", ");
        probed.lacks(
            format!("{}, such as {some}", trodden_common::count(app.map.unvisited.len(), "more page")),
            format!("they were past {}", app.site.hints.limits),
        );
    }
    Ok(probed)
}

/// Gives each a name of its own and the data that it shares, and puts writes first.
pub fn arrange(drafts: &mut Vec<Draft>) {
    let (mut keys, mut names) = (BTreeSet::new(), BTreeSet::new());
    drafts.retain(|draft| keys.insert(draft.key.clone()));
    for draft in drafts.iter_mut().filter(|draft| !names.insert(draft.name.clone())) {
        draft.name += &format!(" ({})", draft.key.split(' ').find(|part| part.contains('/')).unwrap_or(&draft.area));
    }
    // A flow for something inside a record makes that record too.
    let written = BTreeSet::from_iter(drafts.iter().flat_map(|draft| draft.writes.clone()));
    for draft in drafts.iter_mut() {
        let is_read = |name: &&String| {
            draft.topic == Topic::Session || draft.reads.iter().any(|area| name.split('/').next() == Some(area))
        };
        draft.reads = written.iter().filter(is_read).cloned().collect();
    }
    drafts.sort_by_key(|draft| draft.rank);
}
