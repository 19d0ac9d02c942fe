//! Which probes run, and in which order.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use trodden_common::Result;
use trodden_project::Template;

use crate::address::template_of;
use crate::crawler::{Budget, Explored};
use crate::shield::plan::{ProbeResults, Topic};
use crate::shield::records::{self, resource};
use crate::shield::{lists, pages, session};

const AT_ONCE: usize = 5;
const OUT_OF_TIME: &str = "the time was up; `--max-time` gives more";

/// What a kind of app is mostly about. That is probed first, so it is what a budget of time leaves in.
fn favours_records(template: Option<Template>) -> bool {
    matches!(template, Some(Template::Saas | Template::Cms | Template::Spa))
}

/// A site that is only read has no records of its own, and its forms write to people.
fn has_records(template: Option<Template>) -> bool {
    !matches!(template, Some(Template::Marketing | Template::Documentation))
}

/// `covered` has a flow already, and is not probed again. A probe that has begun is finished, so that it cleans up.
pub async fn probe_all(
    app: &Explored,
    budget: &Budget<'_>,
    template: Option<Template>,
    covered: &BTreeSet<String>,
) -> Result<ProbeResults> {
    let resources = if has_records(template) { resource::find_resources(&app.site, &app.seen) } else { Vec::new() };
    let mut probed = ProbeResults::default();
    let skipped = |what: String| {
        let mut probed = ProbeResults::default();
        probed.lacks(what, if budget.cancel.is_cancelled() { "it was interrupted" } else { OUT_OF_TIME });
        Ok(probed)
    };
    let probe_list = async |seen: &crate::crawler::crawl::CrawledPage| match budget.is_spent() {
        true => skipped(format!("the list on {}", seen.path)),
        false => {
            (budget.tell)(&format!("trying the list on {}", seen.path));
            lists::probed(&app.site, seen, &pages::area_of(&app.seen, &seen.path)).await
        }
    };
    let probe_record = async |resource: &resource::Resource<'_>| match budget.is_spent() {
        true => skipped(format!("{} records", resource.noun)),
        false => {
            (budget.tell)(&format!("making, editing and deleting {}", crate::shield::plan::one(&resource.noun)));
            records::probed(&app.site, resource).await
        }
    };
    let is_covered = |resource: &&resource::Resource<'_>| {
        ["create", "delete"].iter().any(|what| {
            covered.contains(&format!("records {} {what}", template_of(&resource.list.path)).to_lowercase())
        })
    };
    // Lists are probed apart from records, which would come and go in them.
    for is_records_turn in [favours_records(template), !favours_records(template)] {
        let found: Vec<ProbeResults> = if is_records_turn {
            stream::iter(resources.iter().filter(|it| !is_covered(it)))
                .map(&probe_record)
                .buffered(AT_ONCE)
                .try_collect()
                .await?
        } else {
            let listing = app.seen.iter().filter(|seen| {
                !seen.lead.is_link_only
                    && seen.lead.data.is_empty()
                    && seen.page.list().is_some_and(|list| list.keys.texts.len() > 1)
            });
            stream::iter(listing).map(&probe_list).buffered(AT_ONCE).try_collect().await?
        };
        found.into_iter().for_each(|found| probed.add(found));
    }
    let is_made = |resource: &&resource::Resource<'_>| {
        is_covered(resource) || probed.drafts.iter().any(|it| it.topic == Topic::Validation && it.area == resource.area)
    };
    let forms: Vec<_> = resources.iter().filter(is_made).filter_map(|resource| resource.form_page.clone()).collect();
    probed.add(pages::probed(&app.seen, &forms));
    if let Some(sign_in) = &app.sign_in {
        (budget.tell)("signing in and out");
        probed.add(session::probed(app, sign_in).await?);
    }
    if !app.map.unvisited.is_empty() {
        let some = Vec::from_iter(app.map.unvisited.iter().take(5).map(String::as_str)).join(", ");
        probed.lacks(
            format!("{} more pages, such as {some}", app.map.unvisited.len()),
            format!("they were past {}", app.site.authoring.hints().limits),
        );
    }
    if !app.map.avoided.is_empty() {
        let some = Vec::from_iter(app.map.avoided.iter().take(8).map(String::as_str)).join(", ");
        probed.lacks(some, "on records that were there before, they might destroy, pay or send");
    }

    let written: Vec<_> = probed
        .drafts
        .iter()
        .flat_map(|draft| draft.writes.clone())
        .chain(resources.iter().filter(is_covered).map(|it| it.area.clone()))
        .collect();
    let mut keys = BTreeSet::new();
    probed.drafts.retain(|draft| keys.insert(draft.key.clone()));
    let mut names = BTreeSet::new();
    for draft in probed.drafts.iter_mut().filter(|draft| !names.insert(draft.name.clone())) {
        draft.name += &format!(" ({})", draft.key.split(' ').nth(1).unwrap_or_default());
    }
    probed.drafts.iter_mut().for_each(|draft| draft.reads.retain(|name| written.contains(name)));
    // The flows that take longest start first.
    probed.drafts.sort_by_key(|draft| {
        (draft.writes.is_empty(), usize::MAX - draft.steps.len() * usize::from(!draft.writes.is_empty()), draft.topic)
    });
    Ok(probed)
}
