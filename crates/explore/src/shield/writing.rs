//! One call that writes a suite, from signing in to the report.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed, count};
use trodden_project::suites::{self, Details, SuiteFile};
use trodden_project::{Project, Selection, Template};

use super::files::DraftWriter;
use super::plan::{CoverageGap, Draft, Topic};
use super::state::ShieldState;
use super::verifying::{Verifier, unfinished};
use super::{Reporter, ShieldOptions, ShieldReport, WrittenFlow, probing, records, table};
use crate::account::Account;
use crate::crawler::{Budget, Explored, crawl_from};
use crate::entrance::enter;
use crate::learn::{Depth, Knowledge, Learner};

/// The shares of `--max-time` that learning may take, and that reading pages and then probing their lists keep.
const FOR_LEARNING: f64 = 0.75;
const FOR_PAGES: f64 = 0.125;
/// About what a flow that writes takes to verify, beside others.
const SECONDS_PER_FLOW: u64 = 6;
const LONGEST_TIDYING: Duration = Duration::from_secs(30);
/// The first kind's flow is verified while the others are still being learnt: once it has been edited, or after this long.
const FIRST_FLOW_AFTER: Duration = Duration::from_secs(35);
/// If it takes longer than this, learning waits for it.
const FIRST_FLOW_ALONE_AFTER: Duration = Duration::from_secs(15);

/// A site that is only read has no records of its own, and its forms write to people.
fn has_records(template: Option<Template>) -> bool {
    !matches!(template, Some(Template::Marketing | Template::Documentation))
}

/// Learns, explores, writes and verifies. When `cancel` fires, the flows so far are kept, as drafts if they are not verified
/// yet.
#[boxed(?Send)]
pub async fn write_suite(
    project: &Project,
    options: &ShieldOptions,
    reporter: &Reporter<'_>,
    cancel: &CancellationToken,
) -> Result<ShieldReport> {
    let mut options = options.clone();
    options.explore.app.is_unwatched = true;
    let options = &options;
    let (suite, explore) = (options.suite_name(project)?, &options.explore);
    let earlier = SuiteFile::find(project, &suite)?;
    let mut state = earlier.as_ref().map(|file| ShieldState::read(file.path())).transpose()?.unwrap_or_default();
    let (existing, began) = (Selection::default().load(project)?.flows, Instant::now());
    let budget = |deadline| Budget { deadline, ..Budget::new(explore, reporter.tell, cancel) };
    let share = |share: f64| explore.max_time.mul_f64(share);
    let mut entrance = enter(project, explore, reporter.tell).await?;
    let (address, person) = (
        entrance.site.authoring.environment().address(),
        explore.user.as_deref().map(|user| Account::of(project, user).name),
    );
    // A ledger names who can remove its records.
    entrance.site.person.clone_from(&person);
    let mut verifier = Verifier {
        options,
        reporter,
        cancel,
        writer: DraftWriter {
            project,
            suite: &suite,
            person,
            device: explore.app.device.clone(),
            banner: entrance.site.banner.clone(),
            written: Vec::new(),
        },
        address: address.clone(),
        sign_in: entrance.sign_in.as_ref().map(|it| it.steps.clone()).unwrap_or_default(),
        covered: &state.covered,
        existing: &existing,
        unfinished: earlier
            .as_ref()
            .filter(|_| !state.is_complete)
            .map(|it| unfinished(&existing, &it.suite.flows))
            .unwrap_or_default(),
        kept: Vec::new(),
        dropped: HashMap::new(),
        verdicts: HashMap::new(),
        results: Vec::new(),
    };

    let (mut knowledge, mut first_took) = (Knowledge::default(), Duration::ZERO);
    if has_records(explore.app.template.or(project.config.template)) {
        let (budget, starts) =
            (budget(began + share(FOR_LEARNING)), [&entrance.starts[..], &entrance.further].concat());
        let mut learner = Learner::new(&entrance.site, entrance.sign_in.as_ref(), &starts, &budget, Depth::Everything)?;
        // An update learns again what has its flows already.
        learner.most_flows = state.covered.len() + (explore.max_time.as_secs() / SECONDS_PER_FLOW).max(10) as usize;
        first_took = learn(&learner, &mut verifier, began).await?;
        knowledge = learner.knowledge.take();
    }
    // Writes come first, and pages have what those leave, but never nothing.
    let left = || explore.max_time.saturating_sub(began.elapsed());
    let (seen, map) =
        crawl_from(&entrance, explore, &budget(Instant::now() + (left() / 2).max(share(FOR_PAGES)))).await?;
    let app = Explored { site: entrance.site, sign_in: entrance.sign_in, starts: entrance.starts, seen, map };
    let mut probed =
        probing::probe_pages(&app, &budget(Instant::now() + left().max(share(FOR_PAGES))), &knowledge.kinds).await?;
    let Explored { map, site, .. } = app;
    site.close_idle_tabs();
    drop(site);

    let mut drafts = Vec::from_iter(knowledge.kinds.iter().flat_map(|kind| records::drafts(kind, &knowledge.kinds)));
    drafts.append(&mut probed.drafts);
    probing::arrange(&mut drafts);
    // The slower the app, the longer the last flows go on once they have begun.
    let patience = (2 * explore.max_time).saturating_sub(began.elapsed() + first_took);
    verifier.add(drafts, patience.max(explore.max_time / 2)).await?;
    verifier.remove_unused()?;

    let mut written = ShieldReport {
        suite: suite.clone(),
        pages: map.pages.len(),
        is_interrupted: cancel.is_cancelled(),
        ..ShieldReport::default()
    };
    written.kinds = table::of(&knowledge, &verifier.verdicts);
    written.not_covered = [gaps(&verifier, &knowledge, &map.avoided), probed.gaps].concat();
    written.left_behind = [knowledge.left.clone(), leftovers(&verifier, &knowledge).await?].concat();
    let Verifier { kept, results, .. } = verifier;
    written.findings = map
        .findings
        .iter()
        .chain(&knowledge.findings)
        .filter(|it| state.findings.insert(it.to_string()))
        .cloned()
        .collect();
    written.map = map;
    if kept.is_empty() && earlier.is_none() {
        let why = format!("nothing on {address} gave a flow that verifies, so no suite was written");
        return if written.is_interrupted { Ok(written) } else { Err(Error::Request(why)) };
    }
    let description = Some(format!("What `trodden shield` found on {address}"));
    let details = if earlier.is_none() {
        Details { description, parallel: Some(true), ..Details::default() }
    } else {
        Details::default()
    };
    let paths = Vec::from_iter(kept.iter().map(|(flow, _)| flow.path.clone()));
    let added = suites::add(&Project::find(&project.root)?, &suite, &paths, &details)?;
    state.covered.extend(kept.iter().map(|(flow, _)| flow.key.clone()));
    state.is_complete = !written.is_interrupted && results.iter().all(|it| it.verdict != trodden_store::Verdict::Error);
    state.write(added.file.path())?;
    let describe = |(flow, strength): (super::files::SavedDraft, _)| WrittenFlow {
        path: project.name_of(&flow.path),
        name: flow.name,
        area: flow.area,
        topic: flow.topic,
        strength,
    };
    Ok(ShieldReport { flows: kept.into_iter().map(describe).collect(), ..written })
}

/// Runs the learner, and meanwhile verifies the first flow that writes. Gives the time that this flow took.
async fn learn(learner: &Learner<'_>, verifier: &mut Verifier<'_>, began: Instant) -> Result<Duration> {
    let has_ended = std::cell::Cell::new(false);
    let first = || {
        let kinds = &learner.knowledge.borrow().kinds;
        let is_read =
            |it: &crate::learn::Kind| it.learnt.borrow().unread.is_empty() || !it.learnt.borrow().changes.is_empty();
        let kind = kinds.iter().find(|it| {
            it.parent.is_none() && it.deleting().is_some() && (is_read(it) || began.elapsed() > FIRST_FLOW_AFTER)
        })?;
        records::drafts(kind, kinds).into_iter().find(|it: &Draft| it.topic == Topic::Records)
    };
    let verifying = async {
        // A small app is learnt sooner than a second browser starts.
        while !has_ended.get() {
            if let Some(draft) = first().filter(|_| began.elapsed() > FIRST_FLOW_AFTER / 2) {
                // Beside all of the learner's tabs, a heavy app's first flow would take minutes.
                let most_busy = learner.most_busy.replace(1);
                let (verifying, started) = (verifier.add(vec![draft], Duration::MAX), Instant::now());
                let pausing = async {
                    tokio::time::sleep(FIRST_FLOW_ALONE_AFTER).await;
                    learner.most_busy.set(0);
                    std::future::pending().await
                };
                let verified = tokio::select! { it = verifying => it, it = pausing => it };
                learner.most_busy.set(most_busy);
                return verified.map(|()| started.elapsed());
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(Duration::ZERO)
    };
    let learning = async {
        let outcome = learner.run().await;
        has_ended.set(true);
        outcome
    };
    let (learnt, verified) = tokio::join!(learning, verifying);
    learnt.and(verified)
}

/// Those that the table of kinds has no cell for.
fn gaps(verifier: &Verifier<'_>, knowledge: &Knowledge, avoided: &indexmap::IndexSet<String>) -> Vec<CoverageGap> {
    let mut by_reason = std::collections::BTreeMap::<&String, Vec<&str>>::new();
    let is_in_table =
        |key: &str| key.starts_with("records ") && [" create", " edit", " delete"].iter().any(|end| key.ends_with(end));
    for (_, (name, why)) in verifier.dropped.iter().filter(|(key, _)| !is_in_table(key)) {
        by_reason.entry(why).or_default().push(name);
    }
    let named = |names: &[&str]| {
        if let [one] = names {
            (*one).to_owned()
        } else {
            format!("{} and {} more", names.iter().min().unwrap_or(&""), names.len() - 1)
        }
    };
    let mut gaps =
        Vec::from_iter(by_reason.into_iter().map(|(why, names)| CoverageGap { what: named(&names), why: why.clone() }));
    let mut add = |what: String, why: &str| gaps.push(CoverageGap { what, why: why.to_owned() });
    if let Some(error) = verifier
        .results
        .iter()
        .find_map(|result| result.deciding_attempt()?.error.as_ref())
        .filter(|_| !verifier.cancel.is_cancelled())
    {
        add("some flows are still drafts".into(), &error.to_string());
    }
    if knowledge.untried > 0 && !verifier.cancel.is_cancelled() {
        add(count(knowledge.untried, "more form"), "the time was up; `--max-time` gives more");
    }
    let untouched = Vec::from_iter(knowledge.held_back.iter().chain(avoided).take(8).map(String::as_str));
    if !untouched.is_empty() {
        add(untouched.join(", "), "they might change what was there before, pay or send");
    }
    gaps
}

/// What learning could not remove gets one more try. Gives what stays, and what each run will add to that.
async fn leftovers(verifier: &Verifier<'_>, knowledge: &Knowledge) -> Result<Vec<String>> {
    let project = Project::find(&verifier.writer.project.root)?;
    let mut app = verifier.options.explore.app.clone();
    app.url = app.url.or(app.environment.is_none().then(|| verifier.address.clone()));
    if knowledge.has_stray_record {
        let removing = trodden_runner::remove_leftovers(&project, &app, verifier.reporter.tell, verifier.cancel);
        tokio::time::timeout(LONGEST_TIDYING, removing).await.ok().transpose()?;
    }
    let mut left = trodden_runner::ledger::leftovers(&project)?;
    left.retain(|it| it.url == verifier.address);
    let is_written = |kind: &&std::rc::Rc<crate::learn::Kind>| {
        verifier.kept.iter().any(|(it, _)| it.area == records::area_of(kind) && it.topic == Topic::Records)
    };
    let growing =
        knowledge.kinds.iter().filter(|it| it.deleting().is_none() && !it.goes_with_parent()).filter(is_written);
    let growing = growing.map(|kind| {
        format!("{} from each run of a flow in {}/", crate::wording::one(&kind.noun), records::area_of(kind))
    });
    Ok(left.iter().flat_map(|it| &it.records).map(ToString::to_string).chain(growing).collect())
}
