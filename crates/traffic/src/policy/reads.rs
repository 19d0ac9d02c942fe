//! Telling the messages that are no writes: reads, sign-ins and a page's own traffic.

use std::collections::HashSet;

use super::{Policy, PolicyDecision, Records};
use crate::subject::{Subject, ids_of, subject_of};
use crate::{Channel, Entry, EntryKind, Parsed, StepKind, route};

impl Policy {
    /// The evidence, if there is any, that a message is no write.
    pub(super) fn excuse(&mut self, sent: &Parsed) -> Option<PolicyDecision> {
        let (message, unique) = (&sent.message, self.ledger.unique.clone());
        if sent.is_read() && !self.is_link_that_writes(sent) {
            // A form may store by GET. Only a page opened anew will tell, so its record is noted for now.
            let is_new = |it: &&Entry| self.ledger.is_unique(&it.value) && !self.ledger.knows(&it.value);
            let typed = Vec::from_iter(self.entered_for_step().filter(is_new).cloned());
            if message.is_for_tab && typed.iter().any(|it| it.is_form_blank && sent.carries(&it.value)) {
                self.note_record(sent, &typed, false);
            }
            return Some(PolicyDecision::Read);
        } else if self.only_goes_on(sent) {
            return Some(PolicyDecision::Read);
        }
        let carried = Vec::from_iter(self.entered.iter().filter(|entry| sent.carries(&entry.value)));
        let count = |kind| carried.iter().filter(|entry| entry.kind == kind).count();
        let has_new_name = carried.iter().any(|it| self.ledger.is_unique(&it.value) && !self.ledger.knows(&it.value));
        let secrets =
            HashSet::<_>::from_iter(carried.iter().filter(|it| it.kind == EntryKind::Secret).map(|it| &it.value));
        // More fields make it a new account or a new password, and a password alone confirms something.
        let has_credentials = match (count(EntryKind::Secret), count(EntryKind::Text)) {
            // OAuth's.
            (1.., _) if sent.fields.iter().any(|field| field.name == "grant_type") => true,
            (1, 1..=2) => true,
            (1, 0) => !self.is_signed_in,
            // The name may be kept secret too.
            (2, 0..=1) => !self.is_signed_in && secrets.len() == 2,
            _ => false,
        };
        // An edit that a password confirms names its record, or has a form that came filled.
        let ends_in_id =
            route::keys_in_path(&route::segments(&message.url)).last().is_some_and(|(_, goes_on)| !goes_on);
        let is_edit = ["PUT", "PATCH"].contains(&&*message.method) && (self.is_signed_in || ends_in_id)
            || self.is_signed_in
                && (ends_in_id || carried.iter().any(|it| it.kind == EntryKind::Text && !it.is_form_blank));
        let does_more = is_edit || has_new_name || sent.may_delete() || message.channel == Channel::Storage;
        let is_for_own = || matches!(subject_of(sent, &mut self.ledger.clone(), &self.step, &[]), Subject::Own(_));
        if has_credentials && !does_more && !is_for_own() {
            return Some(PolicyDecision::SignIn);
        }
        // A page on which nothing was done has no deletion to send as it is left, whatever its beacon is called.
        let is_farewell = message.channel == Channel::Beacon && !self.operated.contains(&message.document);
        if message.document.is_empty() || (sent.may_delete() && !is_farewell) || sent.is_sweeping() {
            return None;
        }
        let has_content = carried.iter().any(|entry| entry.is_content() && entry.value.len() >= 3);
        let is_left_alone = !self.operated.contains(&message.document);
        let has_moved = route::route_of(&message.address) != route::route_of(&self.step.address);
        let comes_with_page = match message.channel {
            // A form that sends itself is how a link deletes, and how a sign-in service hands over.
            Channel::Document => is_left_alone && self.step.kind == StepKind::Opens && message.method != "GET",
            _ => is_left_alone || (self.step.kind == StepKind::Follows && has_moved && message.method == "POST"),
        };
        if comes_with_page && !has_content {
            self.own_traffic.add(sent, &unique);
            return Some(PolicyDecision::PagesOwn);
        }
        let searched = Vec::from_iter(carried.iter().filter(|it| it.kind == EntryKind::Search).map(|it| &*it.value));
        // With another number, an edit would be for another record.
        let may_vary =
            (message.method == "POST" && route::keys(&message.url).is_empty()) || message.channel == Channel::Socket;
        let is_alike = match may_vary {
            true => self.own_traffic.has_similar(sent, &unique, &searched),
            false => self.own_traffic.has_same(sent, &unique) && (ids_of(sent).is_empty() || message.method == "POST"),
        };
        let renews = self.is_renewing && message.method == "POST" && ids_of(sent).is_empty();
        let is_known = self.harmless.contains(&sent.signature(&unique));
        (is_known || (!has_content && (is_alike || renews))).then_some(PolicyDecision::PagesOwn)
    }

    /// Where only own records may be written to, a GET that may be a write has to be for one of those.
    fn is_link_that_writes(&self, sent: &Parsed) -> bool {
        let may_write = (sent.may_delete() && !route::keys(&sent.message.url).is_empty())
            || (self.step.kind != StepKind::Opens && self.writing_reads.contains(&sent.signature(&self.ledger.unique)));
        let is_own = || matches!(subject_of(sent, &mut self.ledger.clone(), &self.step, &[]), Subject::Own(_));
        self.rules.records == Records::Own
            && sent.message.channel != Channel::File
            && !sent.is_query
            && may_write
            && !is_own()
    }

    /// True for a form that holds nothing but the address to which the app has just told the page to go.
    fn only_goes_on(&self, sent: &Parsed) -> bool {
        let values = Vec::from_iter(sent.fields.iter().filter(|field| !field.is_token()).map(|field| &field.value));
        let is_told =
            |value: &str| value.starts_with('/') && self.answers.iter().any(|it| it.contains(&format!("\"{value}\"")));
        sent.message.is_for_tab
            && !sent.may_delete()
            && ids_of(sent).is_empty()
            && matches!(values[..], [only] if is_told(only))
    }
}
