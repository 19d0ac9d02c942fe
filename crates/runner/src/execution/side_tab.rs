//! Opening pages anew in a tab of their own, where nothing is written, to see what the app has stored.

use std::time::Duration;

use trodden_browser::{Error, Page, Result};
use trodden_flow::{Action, Expect, Fill, Press, Target};
use trodden_page_model::{MarkerMatch, PageSnapshot};
use trodden_traffic::text::{carries, mentions};
use trodden_traffic::{Entry, EntryKind, Records, Step, StepKind, route};

use crate::execution::steps::{self, expectations};
use crate::execution::{Execution, step_context};
use crate::gate::TraceLevel;

/// A page that has been opened anew.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReloadedPage {
    pub snapshot: PageSnapshot,
    /// It asks for its data once it has loaded.
    pub asks_for_data: bool,
}

/// Where a record shows.
#[derive(Clone, Debug)]
pub(crate) struct ListPage {
    pub url: String,
    /// The box in which it has to be searched for.
    pub search: Option<Target>,
    /// It is the record's own page, and no list.
    pub is_own_page: bool,
    /// It is a later page of a list, where another run's record need not be.
    pub is_paged: bool,
}

pub(crate) fn searching(target: &Target, text: &str) -> [Action; 2] {
    [
        Action::Fill(Fill { target: target.clone(), value: text.to_owned() }),
        Action::Press(Press { target: target.clone(), key: "Enter".into() }),
    ]
}

/// Steps act on a new tab until [`Self::leave_aside`], which takes the one that this gives.
pub(crate) async fn open(execution: &mut Execution<'_>) -> Result<Page> {
    let (side_tab, own) = (execution.user_context().context.new_page().await?, execution.page());
    _ = own.share_session_storage(&side_tab, &execution.within(Duration::ZERO)).await;
    execution.gate.iter().for_each(|gate| gate.state().open_side_tab(side_tab.id()));
    execution.user_context_mut().page = side_tab;
    Ok(own)
}

pub(crate) async fn close(execution: &mut Execution<'_>, own: Page) {
    let side_tab = std::mem::replace(&mut execution.user_context_mut().page, own.clone());
    _ = (side_tab.close(&execution.usual_deadline()).await, own.bring_to_front(&execution.usual_deadline()).await);
    execution.gate.iter().for_each(|gate| gate.state().close_side_tab());
}

/// Tells the policy of the tab at hand about a step of Trodden's own.
pub(crate) fn begin_own_step(execution: &Execution<'_>, step: Step) {
    let page = execution.page();
    let (address, document) = (page.url().unwrap_or_default(), page.document().unwrap_or_default());
    let Some(mut traffic) = execution.gate.as_ref().map(|gate| gate.state()) else { return };
    let step = Step { index: traffic.policy.step.index, address, document, ..step };
    match traffic.side_tab.as_mut().filter(|(tab, _)| tab == page.id()) {
        Some((_, policy)) => policy.begin_step(step),
        None => traffic.begin_step(step),
    }
}

/// A page that cannot be opened shows nothing. An error is the browser's.
pub(crate) async fn open_anew(execution: &Execution<'_>, url: &str) -> Result<ReloadedPage> {
    let (page, deadline) = (execution.page(), execution.usual_deadline());
    begin_own_step(execution, Step::default());
    let opening = async {
        // Going from one fragment to another would keep what the page has in memory.
        if url.contains('#') && page.url().is_some_and(|it| it.starts_with("http")) {
            page.goto("about:blank", &deadline).await?;
        }
        page.goto(url, &deadline).await?;
        let asks_for_data = page.come_to_stop(&deadline).await?;
        Ok(ReloadedPage { snapshot: page.read_snapshot(&execution.usual_deadline()).await?, asks_for_data })
    };
    or_nothing(opening.await)
}

/// The page once its requests are answered. One that is closed or broken shows nothing.
pub(crate) async fn look(execution: &Execution<'_>) -> PageSnapshot {
    let (page, deadline) = (execution.page(), execution.usual_deadline());
    _ = page.settle(&deadline).await;
    page.read_snapshot(&deadline).await.unwrap_or_default()
}

pub(crate) async fn holds(execution: &Execution<'_>, expect: &Expect) -> bool {
    expectations::check(execution, expect, &execution.within(Duration::ZERO)).await.is_ok()
}

pub(crate) async fn locate(execution: &Execution<'_>, markers: &[String]) -> Result<MarkerMatch> {
    or_nothing(execution.page().locate(markers, &execution.usual_deadline()).await)
}

/// Searches the list at hand. The app is not to remember that.
pub(crate) async fn search(execution: &mut Execution<'_>, target: &Target, text: &str) -> Result<()> {
    let page = execution.page();
    let searches = async {
        if execution.gate.as_ref().is_some_and(|gate| gate.retention == TraceLevel::Trace) {
            page.lose_storage(Some("*"), &execution.usual_deadline()).await?;
        }
        let began = std::time::Instant::now();
        for action in searching(target, text) {
            begin_own_step(execution, Step { kind: StepKind::Searches, ..Step::default() });
            steps::perform(execution, 0, &action, &execution.within(Duration::from_secs(1))).await?;
        }
        // It may wait for a pause in the typing.
        let pause = page.timers_left(began.elapsed(), Duration::from_millis(1500), &execution.usual_deadline()).await?;
        tokio::time::sleep(pause).await;
        page.come_to_stop(&execution.usual_deadline()).await.map(drop)
    };
    or_nothing(searches.await)
}

/// Which of the page's rows is the record's. `Some(None)` if the page is the record's own.
pub(crate) async fn sees_record(execution: &Execution<'_>, at: usize) -> Result<Option<Option<usize>>> {
    let Some(gate) = &execution.gate else { return Ok(None) };
    let markers = gate.state().policy.ledger.records[at].markers.clone();
    let (found, address) = (locate(execution, &markers).await?, execution.page().url().unwrap_or_default());
    let ledger = &mut gate.state().policy.ledger;
    let is_titled = |title: &&String| markers.iter().any(|marker| carries(title, marker));
    // What has no title of that kind may have the name in a line of links.
    let is_named = !found.rows.is_empty()
        && route::segments(&address).iter().any(|part| is_titled(&part))
        && ledger.is_address_of(at, &address);
    if is_named || found.titles.iter().filter(is_titled).any(|title| ledger.see_page(title, &address) == Some(at)) {
        return Ok(Some(None));
    }
    // The row that leads to the record says more than one that only mentions it.
    let mut rows = Vec::from_iter(found.rows.iter().enumerate());
    rows.retain(|(_, row)| ledger.see_row(row, &address) == Some(at));
    Ok(rows
        .iter()
        .min_by_key(|(_, row)| row.links.is_empty() && row.forms.is_empty() && row.boxes.is_empty())
        .map(|(number, _)| Some(*number)))
}

/// Leaves the tab at that place.
pub(crate) async fn shows_record(execution: &mut Execution<'_>, at: usize, place: &ListPage) -> Result<bool> {
    open_anew(execution, &place.url).await?;
    let marker =
        execution.gate.as_ref().and_then(|gate| gate.state().policy.ledger.records[at].markers.first().cloned());
    if let Some((target, marker)) = place.search.as_ref().zip(marker) {
        search(execution, target, &marker).await?;
    }
    Ok(sees_record(execution, at).await?.is_some())
}

/// Looks on the pages that may show the record, then searches them, and then goes to the end of a list. With `wants_list` its own page will not do
/// if there is a list too. The tab may be left at another page.
pub(crate) async fn find_record(
    execution: &mut Execution<'_>,
    at: usize,
    wants_list: bool,
) -> Result<Option<ListPage>> {
    const MOST_PAGES: usize = 7;
    const MOST_LATER_PAGES: usize = 20;
    let Some(record) = execution.gate.as_ref().map(|gate| gate.state().policy.ledger.records[at].clone()) else {
        return Ok(None);
    };
    let (mut own_page, mut searchable, mut later) = (None, Vec::new(), None);
    for url in record.pages.iter().take(MOST_PAGES) {
        let ReloadedPage { snapshot, .. } = open_anew(execution, url).await?;
        let place = ListPage { url: url.clone(), search: None, is_own_page: false, is_paged: false };
        later = later.or(snapshot.last_page);
        match sees_record(execution, at).await? {
            Some(Some(_)) => return Ok(Some(place)),
            Some(None) if !wants_list => return Ok(Some(ListPage { is_own_page: true, ..place })),
            Some(None) => own_page = own_page.or(Some(ListPage { is_own_page: true, ..place })),
            None => searchable
                .extend(snapshot.search.map(|search| (snapshot.rows < 2, ListPage { search: Some(search), ..place }))),
        }
    }
    searchable.sort_by_key(|(has_no_table, _)| *has_no_table);
    for (_, place) in searchable.into_iter().take(2) {
        if shows_record(execution, at, &place).await? {
            return Ok(Some(place));
        }
    }
    for _ in 0..MOST_LATER_PAGES {
        let Some(url) = later.take().filter(|_| own_page.is_none()) else { break };
        later = open_anew(execution, &url).await?.snapshot.last_page;
        if sees_record(execution, at).await?.is_some() {
            return Ok(Some(ListPage { url, search: None, is_own_page: false, is_paged: true }));
        }
    }
    Ok(own_page)
}

/// Before a blank form is sent with a name that is the same in every run: notes the older records of that name.
pub(crate) async fn look_for_namesakes(execution: &mut Execution<'_>) -> Result<()> {
    let Some(gate) = execution.gate.clone().filter(|gate| gate.retention != TraceLevel::Nothing) else { return Ok(()) };
    let (address, document) =
        (execution.page().url().unwrap_or_default(), execution.page().document().unwrap_or_default());
    let (marker, pages) = {
        let traffic = gate.state();
        let (policy, entered) = (&traffic.policy, &traffic.policy.entered);
        let is_told_apart = |it: &Entry| policy.ledger.is_unique(&it.value) || it.kind == EntryKind::Secret;
        let first = entered
            .iter()
            .find(|entry| entry.is_marker())
            .filter(|it| it.is_form_blank && !entered.iter().any(is_told_apart));
        let is_new = |it: &&Entry| policy.next_record.markers != [it.value.clone()] && !policy.ledger.knows(&it.value);
        let is_here = policy.step.document == document;
        let Some(entry) = first.filter(is_new).filter(|_| is_here && policy.rules.records != Records::None) else {
            return Ok(());
        };
        (entry.value.clone(), step_context::pages_around(execution, &traffic.visited, &address))
    };
    let (mut checked, mut unclear, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let mut note = |url: &str, found: MarkerMatch| {
        let rows = Vec::from_iter(found.rows.iter().filter(|row| mentions(&row.text, &marker)));
        let keys = Vec::from_iter(rows.iter().map(|row| row.keys(url)));
        if keys.iter().any(Vec::is_empty) { &mut unclear } else { &mut checked }.push(route::route_of(url));
        others.extend(keys.into_iter().flatten());
    };
    let markers = [marker.clone()];
    // Opening the form's own page anew could use up its token.
    note(&address, locate(execution, &markers).await?);
    let own = open(execution).await?;
    let looking = async {
        for url in pages.iter().filter(|url| **url != address) {
            let ReloadedPage { snapshot, .. } = open_anew(execution, url).await?;
            let mut found = locate(execution, &markers).await?;
            if let Some(search) = snapshot.search.as_ref().filter(|_| snapshot.rows > 2) {
                self::search(execution, search, &marker).await?;
                found.rows.extend(locate(execution, &markers).await?.rows);
            }
            (!snapshot.url.is_empty()).then(|| note(url, found));
        }
        Ok::<_, Error>(())
    };
    let outcome = looking.await;
    close(execution, own).await;
    // One route may show other rows for another query.
    checked.retain(|route| !unclear.contains(route));
    let next = &mut gate.state().policy.next_record;
    (next.markers, next.checked, next.others) = (markers.into(), checked, others);
    outcome
}

/// What the page does wrong is an answer. What the browser does is not.
pub(crate) fn or_nothing<T: Default>(outcome: Result<T>) -> Result<T> {
    outcome.or_else(|error| if error.is_browser_fault() { Err(error) } else { Ok(T::default()) })
}
