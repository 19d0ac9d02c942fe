//! Which control to try next on the way to removing a record. Words only order the tries: the policy decides what goes
//! out, and a page opened anew whether it worked.

use trodden_page_model::{RemovalControl, RemovalKind};
use trodden_traffic::text::carries;
use trodden_traffic::words::{ALL, CREATE, DELETE, EDIT, NO, SETTINGS, YES};
use trodden_traffic::{Ledger, route};

/// How many controls of one kind are tried on a page.
const MOST_ALIKE: usize = 2;

/// A control, in a form that finds it again on the page of another record.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct RankedControl {
    pub purpose: RemovalStage,
    pub name: String,
    kind: RemovalKind,
    is_in_row: bool,
    /// How many like it come before it.
    nth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RemovalStage {
    Deletes,
    Confirms,
    OpensMenu,
    OpensRecord,
    Picks,
}

pub(super) struct Chooser<'a> {
    pub ledger: &'a Ledger,
    pub record: usize,
    /// Names of controls that have led to such a deletion before.
    pub hints: &'a [String],
    pub address: &'a str,
    /// The page lists the record among others.
    pub is_list: bool,
}

impl Chooser<'_> {
    /// The best first. `path` has led to this page.
    pub fn choices(&self, offers: &[RemovalControl], path: &[RankedControl]) -> Vec<RankedControl> {
        let rank = |offer: &RemovalControl| {
            let purpose = self.purpose_of(offer, path).filter(|_| self.may_follow(offer))?;
            let is_named = [DELETE, YES, SETTINGS].iter().any(|list| list.are_in(&offer.name));
            Some((
                (purpose, !self.is_hinted(offer), !offer.is_visible, !offer.is_in_dialog, !is_named, offer.name.len()),
                self.choice(offers, offer, purpose),
            ))
        };
        let mut ranked = Vec::from_iter(offers.iter().filter_map(rank));
        ranked.sort_by_key(|(rank, _)| *rank);
        let groups = ranked.chunk_by(|a, b| a.1.purpose == b.1.purpose);
        groups.flat_map(|group| group.iter().take(MOST_ALIKE)).map(|(_, choice)| choice.clone()).collect()
    }

    pub fn find<'o>(&self, offers: &'o [RemovalControl], wanted: &RankedControl) -> Option<&'o RemovalControl> {
        offers
            .iter()
            .find(|offer| self.choice(offers, offer, wanted.purpose) == *wanted)
            .filter(|it| self.may_follow(it))
    }

    fn choice(&self, offers: &[RemovalControl], offer: &RemovalControl, purpose: RemovalStage) -> RankedControl {
        let name = self.name_of(offer);
        let is_alike =
            |it: &&RemovalControl| (it.kind, it.is_in_row) == (offer.kind, offer.is_in_row) && self.name_of(it) == name;
        let nth = offers.iter().take_while(|it| it.number != offer.number).filter(is_alike).count();
        RankedControl { purpose, name, kind: offer.kind, is_in_row: offer.is_in_row, nth }
    }

    /// Empty if it has the record's own name, which no other record's control will.
    fn name_of(&self, offer: &RemovalControl) -> String {
        if self.shows_marker(&offer.name) { String::new() } else { offer.name.clone() }
    }

    fn shows_marker(&self, text: &str) -> bool {
        self.ledger.records[self.record].markers.iter().any(|marker| carries(text, marker))
    }

    fn is_hinted(&self, offer: &RemovalControl) -> bool {
        !offer.name.is_empty() && self.hints.contains(&offer.name)
    }

    /// A plain link cannot be judged as it is sent, so it has to lead to the record or stay on the page.
    fn may_follow(&self, offer: &RemovalControl) -> bool {
        let (Some(url), record) = (&offer.url, &self.ledger.records[self.record]) else { return true };
        let (keys, segments) = (route::keys(url), route::segments(url));
        let is_its = |key: &trodden_traffic::Key| {
            record.has_key(key) || (offer.is_in_row && !key.names.is_empty() && record.may_have_key(key))
        };
        let is_in_page = url.split('#').next() == self.address.split('#').next()
            && route::route_of(url) == route::route_of(self.address);
        is_in_page
            || keys.iter().any(is_its)
            || segments.iter().any(|part| {
                record.ids.contains(part) && !route::is_id(part)
                    || (self.ledger.is_unique(part) && self.shows_marker(part))
            })
    }

    fn purpose_of(&self, offer: &RemovalControl, path: &[RankedControl]) -> Option<RemovalStage> {
        let last = path.last().map(|choice| choice.purpose);
        let name = if self.shows_marker(&offer.name) && !DELETE.are_in(&offer.name) { "" } else { &offer.name };
        let is_button = offer.kind == RemovalKind::Button;
        // An icon may be a word that is no word for its job, or none.
        let sounds_right =
            DELETE.are_in(name) || DELETE.are_in(&offer.hint) || ["×", "✕", "✖", "🗑", "🗑️"].contains(&name);
        let deletes = (sounds_right || (self.is_hinted(offer) && offer.url.is_none() && !offer.opens))
            && !ALL.are_in(name)
            && !NO.are_in(name);
        let is_at_hand = offer.is_in_row || !self.is_list;
        let count = |purpose| path.iter().filter(|choice| choice.purpose == purpose).count();
        match last {
            Some(RemovalStage::Deletes | RemovalStage::Confirms) => {
                let has_chosen = path.last().is_some_and(|choice| choice.kind == RemovalKind::Option);
                let agrees =
                    deletes || YES.are_in(name) || self.is_hinted(offer) || (offer.submits && offer.is_in_dialog);
                let is_answer = (offer.is_new || (has_chosen && offer.submits)) && is_button && offer.is_visible;
                (is_answer && agrees && !NO.are_in(name) && !ALL.are_in(name) && count(RemovalStage::Confirms) < 2)
                    .then_some(RemovalStage::Confirms)
            }
            Some(RemovalStage::OpensMenu) => (offer.is_new && is_button && deletes).then_some(RemovalStage::Deletes),
            Some(RemovalStage::Picks) => {
                (offer.is_visible && !offer.is_in_row && offer.kind != RemovalKind::Box && deletes)
                    .then_some(RemovalStage::Deletes)
            }
            _ if !is_at_hand || (offer.is_in_dialog && !offer.is_visible) => None,
            _ if is_button && deletes => Some(RemovalStage::Deletes),
            _ if offer.kind == RemovalKind::Box => (offer.is_in_row && path.is_empty()).then_some(RemovalStage::Picks),
            _ if count(RemovalStage::OpensRecord) < 2 && !CREATE.are_in(name) && self.opens_record(offer, name) => {
                Some(RemovalStage::OpensRecord)
            }
            _ if is_button && offer.is_visible && offer.url.is_none() && !offer.submits => {
                let is_menu = SETTINGS.are_in(name) || SETTINGS.are_in(&offer.hint) || self.is_hinted(offer);
                ((offer.opens && offer.is_in_row) || is_menu).then_some(RemovalStage::OpensMenu)
            }
            _ => None,
        }
    }

    fn opens_record(&self, offer: &RemovalControl, name: &str) -> bool {
        let is_elsewhere = offer.url.as_ref().is_some_and(|url| url != self.address);
        let leads_on = EDIT.are_in(name) || SETTINGS.are_in(name) || self.is_hinted(offer);
        match offer.kind {
            // As a link, it is among the buttons too.
            RemovalKind::Marker => self.is_list && offer.url.is_none(),
            RemovalKind::Button if offer.is_in_row => {
                (is_elsewhere && self.shows_marker(&offer.name)) || (leads_on && !offer.submits && !offer.opens)
            }
            RemovalKind::Button => is_elsewhere && leads_on,
            RemovalKind::Box | RemovalKind::Option => false,
        }
    }
}
