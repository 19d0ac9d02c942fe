//! Removing one record by the app's own controls, found by trying.

use std::time::Duration;

use trodden_browser::Result;
use trodden_page_model::RemovalControl;
use trodden_traffic::{Channel, PolicyDecision, Step, StepKind};

use super::choices::{Chooser, RankedControl, RemovalStage};
use crate::execution::{ListPage, or_nothing, side_tab};
use crate::{Execution, RequestGate};

/// How many controls are operated for one record.
const MOST_MOVES: usize = 24;
/// How many rows of one name are tried.
const MOST_ROWS: usize = 4;

struct Remover<'a, 'e> {
    execution: &'a mut Execution<'e>,
    gate: &'a RequestGate,
    record: usize,
    place: &'a ListPage,
    hints: &'a [String],
    /// What has been done since the place was opened, and what the page offers now.
    done: Option<Vec<RankedControl>>,
    offers: Vec<RemovalControl>,
    is_list: bool,
    moves: usize,
    /// Where the record cannot be told from older ones of its name: which of the rows is tried, and how many there are.
    namesake: Option<(usize, usize)>,
}

/// Gives what has removed the record, if anything has. `known` is tried first.
pub(super) async fn remove(
    execution: &mut Execution<'_>,
    gate: &RequestGate,
    (record, place): (usize, &ListPage),
    known: &[RankedControl],
    hints: &[String],
) -> Result<Option<Vec<RankedControl>>> {
    remove_row(execution, gate, (record, place, None), known, hints).await
}

/// For a record whose id is known, on a page that shows none. The policy lets no write go but one with that id.
pub(super) async fn remove_among_namesakes(
    execution: &mut Execution<'_>,
    gate: &RequestGate,
    at: usize,
) -> Result<bool> {
    let ledger = gate.state().policy.ledger.clone();
    let record = &ledger.records[at];
    let is_unclear =
        !record.ids.is_empty() && !record.may_be_old && !record.markers.iter().any(|marker| ledger.is_unique(marker));
    for url in record.pages.iter().take(MOST_ROWS).filter(|_| is_unclear) {
        side_tab::open_anew(execution, url).await?;
        let count = side_tab::locate(execution, &record.markers).await?.rows.len();
        let place = ListPage { url: url.clone(), search: None, is_own_page: false, is_paged: false };
        // The newest is at one end of its list.
        for row in (0..count.min(MOST_ROWS)).map(|at| if at % 2 == 0 { at / 2 } else { count - 1 - at / 2 }) {
            if remove_row(execution, gate, (at, &place, Some((row, count))), &[], &record.way).await?.is_some() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

async fn remove_row(
    execution: &mut Execution<'_>,
    gate: &RequestGate,
    (record, place, namesake): (usize, &ListPage, Option<(usize, usize)>),
    known: &[RankedControl],
    hints: &[String],
) -> Result<Option<Vec<RankedControl>>> {
    let mut remover = Remover {
        execution,
        gate,
        record,
        place,
        hints,
        done: None,
        offers: Vec::new(),
        is_list: true,
        moves: 0,
        namesake,
    };
    let mut paths = Vec::from_iter([Vec::new()].into_iter().chain((!known.is_empty()).then(|| known.to_vec())));
    while let Some(path) = paths.pop().filter(|_| remover.moves < MOST_MOVES) {
        if !remover.walk(&path).await? {
            continue;
        }
        let mut next = remover.with_chooser(|chooser| chooser.choices(&remover.offers, &path));
        let is_armed = path.last().is_some_and(|last| last.purpose <= RemovalStage::Confirms);
        if is_armed && (next.is_empty() || remover.has_written()) {
            next.clear();
            remover.execution.await_put_off_write().await;
            remover.done = None;
            if super::has_lost_its_page(remover.execution, gate, record).await? || !remover.is_shown().await? {
                return Ok(Some(path));
            }
        }
        paths.extend(next.into_iter().rev().map(|choice| [path.clone(), vec![choice]].concat()));
    }
    Ok(None)
}

impl Remover<'_, '_> {
    /// False if the page does not offer all of that.
    async fn walk(&mut self, path: &[RankedControl]) -> Result<bool> {
        let mut done = match self.done.take().filter(|done| path.starts_with(done)) {
            Some(done) => done,
            None if self.is_shown().await? => {
                self.look().await?;
                Vec::new()
            }
            None => return Ok(false),
        };
        for choice in &path[done.len()..] {
            let Some(offer) = self.with_chooser(|chooser| chooser.find(&self.offers, choice).cloned()) else {
                return Ok(false);
            };
            self.operate(&offer, choice.purpose).await?;
            done.push(choice.clone());
        }
        self.done = Some(done);
        Ok(true)
    }

    /// Leaves the tab at the record's place.
    async fn is_shown(&mut self) -> Result<bool> {
        let Some((_, count)) = self.namesake else {
            return side_tab::shows_record(self.execution, self.record, self.place).await;
        };
        side_tab::open_anew(self.execution, &self.place.url).await?;
        Ok(self.count_namesakes().await? >= count)
    }

    async fn count_namesakes(&self) -> Result<usize> {
        let markers = self.gate.state().policy.ledger.records[self.record].markers.clone();
        Ok(side_tab::locate(self.execution, &markers).await?.rows.len())
    }

    async fn operate(&mut self, offer: &RemovalControl, purpose: RemovalStage) -> Result<()> {
        let (page, deadline) = (self.execution.page(), self.execution.usual_deadline());
        let (last, marker) = {
            let policy = &self.gate.state().policy;
            (policy.step.clone(), policy.ledger.records[self.record].markers.first().cloned())
        };
        let is_from_row =
            offer.is_in_row || (offer.is_new && last.row_of.is_some() && page.url() == Some(last.address));
        side_tab::begin_own_step(
            self.execution,
            Step {
                kind: if offer.url.is_some() { StepKind::Follows } else { StepKind::Operates },
                row_of: (is_from_row && self.namesake.is_none()).then_some(self.record),
                page_of: (!self.is_list).then_some(self.record),
                ..Step::default()
            },
        );
        self.moves += 1;
        let operating = async {
            page.take_offer(offer, marker.as_deref().filter(|_| purpose == RemovalStage::Confirms), &deadline).await?;
            page.come_to_stop(&deadline).await?;
            // A dialog or a menu may come only after a delay, or fade in.
            let since = self.gate.state().step_began.elapsed();
            let delay = page.timers_left(since, Duration::from_millis(500), &deadline).await?;
            tokio::time::sleep(delay).await;
            Ok(())
        };
        or_nothing(operating.await)?;
        self.look().await
    }

    async fn look(&mut self) -> Result<()> {
        let row = match self.namesake {
            Some((row, _)) => (row < self.count_namesakes().await?).then_some(Some(row)),
            None => side_tab::sees_record(self.execution, self.record).await?,
        };
        // A page that only asks about the record shows it as a list of one, or not at all.
        self.is_list = row != Some(None);
        self.offers = or_nothing(self.execution.page().offers(row.flatten(), &self.execution.usual_deadline()).await)?;
        Ok(())
    }

    fn with_chooser<T>(&self, choose: impl FnOnce(&Chooser<'_>) -> T) -> T {
        let address = self.execution.page().url().unwrap_or_default();
        let ledger = self.gate.state().policy.ledger.clone();
        choose(&Chooser {
            ledger: &ledger,
            record: self.record,
            hints: self.hints,
            address: &address,
            is_list: self.is_list,
        })
    }

    /// True if the last control sent a write for the record, and the answer is no page that asks for more.
    fn has_written(&self) -> bool {
        let traffic = self.gate.state();
        traffic.messages.iter().skip(traffic.step_from).any(|it| {
            let may_ask =
                it.sent.message.channel == Channel::Document && it.reply.as_ref().is_some_and(|it| it.status == 200);
            it.decision == PolicyDecision::Changes(self.record) && !may_ask
        })
    }
}
