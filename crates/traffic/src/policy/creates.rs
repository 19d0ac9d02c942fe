//! Telling the writes that make a record, and putting that into the ledger.

use super::{Policy, PolicyDecision, Records};
use crate::subject::{Subject, collection_of, ids_of};
use crate::text::carries;
use crate::{Channel, Entry, EntryKind, Parsed, Record, RecordState, Reply, StepKind, route, words};

const LONGEST_SHOWN: usize = 48;

impl Policy {
    /// True if the message comes from a blank form, and names no record that it would change.
    pub(super) fn may_create(&self, sent: &Parsed, subject: Subject) -> bool {
        let (message, step) = (&sent.message, &self.step);
        let typed = Vec::from_iter(self.entered_for_step());
        // What has this run's value for its name can be nobody else's.
        if message.method == "PUT" && self.own_name_in(sent).is_some() && !matches!(subject, Subject::Own(_)) {
            return true;
        }
        let is_blank = match step.kind {
            StepKind::Requests => sent.carries(&self.ledger.unique),
            StepKind::Searches => false,
            _ if typed.is_empty() => step.is_form_blank && !sent.says(words::SAVE) && ids_of(sent).is_empty(),
            _ if self.refused_record(sent).is_some() => true,
            _ => {
                let is_unreadable = !message.body.is_empty() && sent.fields.len() <= 1;
                // A choice may be on a later page of the form, or in one that was drawn again with the texts in it.
                let is_named = typed.iter().any(|it| self.ledger.is_unique(&it.value) && sent.carries(&it.value));
                typed.iter().all(|it| it.is_form_blank || (is_named && it.kind == EntryKind::Choice))
                    && (is_unreadable || typed.iter().any(|it| sent.carries(&it.value)))
            }
        };
        let is_inside_own = matches!(subject, Subject::Own(_))
            && (step.kind != StepKind::Requests
                || route::keys_in_path(&route::segments(&message.url)).last().is_none_or(|(_, goes_on)| *goes_on))
            && typed.iter().any(|entry| self.may_name_record(entry) && !self.ledger.knows(&entry.value))
            || self.goes_to_other_collection(sent, subject);
        (message.method == "POST"
            || message.channel == Channel::Socket
            || (message.method == "GET" && !typed.is_empty()))
            && is_blank
            && (subject == Subject::Unnamed || is_inside_own)
            && !sent.may_delete()
            && !(typed.is_empty() && self.entered.iter().any(|entry| entry.kind == EntryKind::Pick))
    }

    fn may_name_record(&self, entry: &Entry) -> bool {
        entry.is_marker() || (entry.kind == EntryKind::File && self.ledger.is_unique(&entry.value))
    }

    pub(super) fn is_beside_other_row(&self) -> bool {
        self.with_other_row.as_ref() == Some(&self.step.document)
    }

    pub(super) fn is_known_to_create(&self, sent: &Parsed) -> bool {
        self.rules.creating.iter().any(|request| request.is_for_request(sent))
    }

    pub(super) fn is_known_to_be_allotted(&self, sent: &Parsed, subject: Subject) -> bool {
        self.rules.allotting.contains(&sent.shape(&self.ledger.unique)) && self.may_be_allotted(sent, subject)
    }

    /// An editor may have been given its record's id before anything was typed.
    fn may_be_allotted(&self, sent: &Parsed, subject: Subject) -> bool {
        let is_new = |it: &Entry| {
            it.is_marker() && it.is_form_blank && self.ledger.is_unique(&it.value) && sent.carries(&it.value)
        };
        subject == Subject::Foreign
            && !sent.may_delete()
            && route::keys(&self.step.address).is_empty()
            && !self.is_beside_other_row()
            && self.entered_for_step().any(is_new)
    }

    /// True for a `request` that only refers to the run's record, as a new book does to its author.
    fn goes_to_other_collection(&self, sent: &Parsed, subject: Subject) -> bool {
        let Subject::Own(at) = subject else { return false };
        let (names, last) = (collection_of(sent), route::segments(&sent.message.url).pop().unwrap_or_default());
        self.step.kind == StepKind::Requests
            && !route::is_id(&last)
            && !names.iter().any(|it| self.ledger.records[at].names.contains(it))
    }

    /// The end of the message's path, if that has the run's value.
    fn own_name_in(&self, sent: &Parsed) -> Option<String> {
        route::segments(&sent.message.url).pop().filter(|last| self.ledger.is_unique(last))
    }

    /// The record whose form the app has refused, if the message sends that again.
    fn refused_record(&self, sent: &Parsed) -> Option<usize> {
        let (ledger, shape) = (&self.ledger, sent.shape(&self.ledger.unique));
        let is_it = |it: &Record| it.collection == shape && it.markers.iter().any(|marker| sent.carries(marker));
        ledger.records.iter().rposition(|record| record.state == RecordState::Refused && is_it(record))
    }

    /// Puts into the ledger what a write that goes out will do to it.
    pub(super) fn account_for(&mut self, sent: &Parsed, subject: Subject, creates: bool) -> PolicyDecision {
        // An app may show a file without its ending.
        let stem = |it: &Entry| match it.value.rsplit_once('.').filter(|_| it.kind == EntryKind::File) {
            Some((stem, _)) => Entry { value: stem.to_owned(), ..it.clone() },
            None => it.clone(),
        };
        let typed = Vec::from_iter(self.entered_for_step().filter(|it| self.may_name_record(it)).map(stem));
        let is_allotted = self.is_known_to_be_allotted(sent, subject)
            || (self.rules.records == Records::Any && self.may_be_allotted(sent, subject));
        if creates || is_allotted {
            return self.note_record(sent, &typed, is_allotted).map_or(PolicyDecision::Writes, PolicyDecision::Creates);
        }
        let Subject::Own(at) = subject else { return PolicyDecision::Writes };
        for entry in typed {
            let markers = &self.ledger.records[at].markers;
            // One that a button has made gets its first name so.
            let renames = markers.iter().any(|marker| carries(&entry.before, marker))
                || (markers.is_empty() && self.ledger.is_unique(&entry.value));
            if renames && !markers.contains(&entry.value) {
                self.ledger.records[at].markers.insert(0, entry.value);
            }
        }
        PolicyDecision::Changes(at)
    }

    pub(super) fn note_record(&mut self, sent: &Parsed, typed: &[Entry], is_allotted: bool) -> Option<usize> {
        if let Some(at) = self.refused_record(sent) {
            self.ledger.records[at].state = RecordState::Sent;
            return Some(at);
        }
        let ledger = &self.ledger;
        let values = Vec::from_iter(typed.iter().map(|entry| entry.value.clone()));
        let mut markers = Vec::from_iter(values.iter().filter(|value| ledger.is_unique(value)).cloned());
        markers.extend(self.own_name_in(sent).filter(|_| sent.message.method == "PUT"));
        if markers.is_empty() {
            markers.extend(values.first().cloned());
        }
        // A page may cut a long text short, or take markup out of it.
        let head = |marker: &String| {
            let end = marker.find(&ledger.unique)? + ledger.unique.len();
            (end < marker.len() && (marker.len() > LONGEST_SHOWN || marker.contains(['<', '\n', '"', '\''])))
                .then(|| marker[..end].to_owned())
        };
        markers.splice(..0, Vec::from_iter(markers.iter().filter_map(head)));
        let collection = sent.shape(&ledger.unique);
        let names = [collection_of(sent), route::names_in(&route::segments(&sent.message.url))].concat();
        let is_again = |it: &Record| {
            let is_of_it = it.collection == collection || self.step.kind != StepKind::Requests;
            it.is_live() && it.markers == markers && !markers.is_empty() && is_of_it
        };
        // A form may be checked, previewed or saved as a draft before it is sent.
        if let Some(at) = ledger.records.iter().position(is_again) {
            let record = &mut self.ledger.records[at];
            if record.collection != collection && record.state == RecordState::Sent && record.ids.is_empty() {
                (record.collection, record.names) = (collection, names.into_iter().collect());
            }
            return Some(at);
        }
        if markers.is_empty() && !self.is_known_to_create(sent) {
            return None;
        }
        let mut record = self.next_record.clone();
        // The client may choose the key.
        record.ids.extend(
            ids_of(sent)
                .into_iter()
                .filter(|_| self.is_known_to_create(sent) || (is_allotted && !self.rules.allotting.is_empty())),
        );
        if record.markers != markers {
            (record.checked, record.others) = (Vec::new(), Vec::new());
        }
        (record.markers, record.collection, record.form) = (markers, collection, self.step.address.clone());
        record.field =
            typed.iter().find(|it| record.markers.contains(&it.value)).map(|it| it.label.clone()).unwrap_or_default();
        record.names.extend(names);
        record.others.extend(route::keys(&self.step.address));
        record
            .others
            .extend(route::keys(&sent.message.url).into_iter().filter(|it| !is_allotted && !ledger.is_unique(&it.id)));
        self.ledger.records.push(record);
        Some(self.ledger.records.len() - 1)
    }

    /// For a record that no blank form has made: one of which only the answer tells, or a search that is stored.
    pub(super) fn note_unforeseen(&mut self, sent: &Parsed, reply: &Reply) {
        let is_stored = |entry: &&Entry| {
            let has_no_results = !self.step.enters && !sent.message.is_for_tab && !reply.brings_data();
            entry.kind == EntryKind::Search
                && self.ledger.is_unique(&entry.value)
                && sent.carries(&entry.value)
                && has_no_results
        };
        let markers = Vec::from_iter(self.entered.iter().filter(is_stored).map(|entry| entry.value.clone()));
        let pages = if markers.is_empty() { Vec::new() } else { self.next_record.pages.clone() };
        let (collection, names) = (sent.shape(&self.ledger.unique), collection_of(sent).into_iter().collect());
        let (others, person) = (route::keys(&sent.message.url), self.next_record.person.clone());
        let mut record = Record { markers, collection, names, others, pages, person, ..Record::default() };
        record.note_reply(sent, reply);
        // An app may say "created" of any write, and give the id that it was asked about.
        let is_news = |id: &String| {
            !sent.fields.iter().any(|field| field.value == *id) && !route::segments(&sent.message.url).contains(id)
        };
        if !record.markers.is_empty() || (reply.status == 201 && record.ids.iter().any(is_news)) {
            self.ledger.records.push(record);
        }
    }
}
