//! Which of a good run's messages are writes. One that follows an action is, until something shows otherwise.

use std::collections::HashSet;

use trodden_traffic::text::carries;
use trodden_traffic::{Channel, Entry, EntryKind, PolicyDecision, route};

use crate::{Evidence, Exchange, Kind, Trace};

/// The messages of one step that have one signature, and are for one record.
pub(crate) struct Group<'a> {
    pub signature: String,
    pub at: usize,
    pub last: &'a Exchange,
    /// Of what has been entered and not yet written.
    pub carried: Vec<&'a Entry>,
}

pub(crate) struct Reading<'a> {
    trace: &'a Trace,
    earlier: &'a [Exchange],
    /// The signatures of what searches have sent.
    of_searches: HashSet<String>,
}

impl<'a> Reading<'a> {
    /// `earlier` are the messages of another good run.
    pub fn new(trace: &'a Trace, earlier: &'a [Exchange]) -> Self {
        Self { trace, earlier, of_searches: HashSet::new() }
    }

    /// True for what was typed to look something up: into a search box, or into one that puts it in the address.
    pub fn is_lookup(&self, entry: &Entry) -> bool {
        let mut until_next_entry = self.trace.steps[entry.step..]
            .iter()
            .enumerate()
            .take_while(|(at, step)| *at == 0 || (step.entries.is_empty() && !matches!(step.kind, Kind::Opens(_))));
        let is_in_query = |address: &str| route::query(address).iter().any(|(_, value)| carries(value, &entry.value));
        entry.kind == EntryKind::Search
            || (entry.kind == EntryKind::Text
                && until_next_entry.any(|(_, step)| is_in_query(&step.address) && !step.evidence.is_stored))
    }

    pub fn writes_of(&mut self, index: usize, entered: &[&'a Entry]) -> Vec<Group<'a>> {
        let (trace, step) = (self.trace, &self.trace.steps[index]);
        let mut groups = Vec::<Group>::new();
        for (at, last) in trace.messages.iter().enumerate().filter(|(_, it)| it.step == index) {
            let signature = last.sent.signature(trace.unique());
            let ids = last.sent.subject_ids();
            let is_for_records = |it: &Exchange| {
                it.sent.message.method != "GET"
                    && !matches!(it.decision, PolicyDecision::Read | PolicyDecision::PagesOwn)
            };
            groups
                .retain(|it| it.signature != signature || (is_for_records(last) && it.last.sent.subject_ids() != ids));
            let carried = entered.iter().copied().filter(|entry| last.sent.carries(&entry.value)).collect();
            groups.push(Group { signature, at, last, carried });
        }
        let signs_in = groups.iter().any(|it| it.last.decision == PolicyDecision::SignIn) && !step.evidence.is_gone;
        if signs_in || step.evidence.signs_out || step.evidence.only_asks {
            return Vec::new();
        }
        let last_entry = trace.steps[..=index].iter().rev().find_map(|step| step.entries.last());
        let searched = last_entry.filter(|entry| self.is_lookup(entry));
        let is_search = searched.is_some_and(|entry| {
            // A button beside the box may store the search, and then gets no results.
            let sends_it = |Group { last, .. }: &Group| {
                let gets_results =
                    last.reply.as_ref().is_none_or(|it| it.brings_data()) || last.sent.message.is_for_tab;
                last.sent.carries(&entry.value)
                    && !last.sent.may_delete()
                    && (gets_results || last.decision == PolicyDecision::Read)
            };
            let is_next = trace.steps[entry.step + 1..index.max(entry.step + 1)].iter().all(|it| it.kind != Kind::Acts);
            let is_for_record = |group: &Group| {
                matches!(group.last.decision, PolicyDecision::Changes(_)) || group.last.sent.may_delete()
            };
            entry.step == index || (is_next && groups.iter().any(sends_it) && !groups.iter().any(is_for_record))
        });
        if is_search && !step.evidence.is_stored && !step.evidence.is_gone {
            self.of_searches.extend(groups.into_iter().map(|group| group.signature));
            return Vec::new();
        }

        let (kept, sent): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|it| it.last.sent.message.channel == Channel::Storage);
        let is_explained = sent.iter().any(|group| !self.is_excused(group) && !self.reads_a_record(group));
        let (mut writes, others): (Vec<_>, Vec<_>) =
            sent.into_iter().partition(|group| !self.is_excused(group) && !self.is_shown_to_read(group, is_explained));
        // One action may send its values to be checked before it sends them to be stored. The reply tells which stored them.
        let has_made = |group: &Group| {
            let reply = group.last.reply.as_ref().filter(|_| !group.carried.is_empty());
            reply.is_some_and(|it| it.status == 201 || (300..400).contains(&it.status) || it.text().contains("\"id\""))
        };
        if let Some(made) = writes.iter().find(|group| step.evidence.is_stored && has_made(group)) {
            let (at, carried) = (made.at, made.carried.clone());
            let only_checks = |it: &Group| {
                it.at < at && !it.carried.is_empty() && it.carried.iter().all(|entry| carried.contains(entry))
            };
            writes.retain(|group| !only_checks(group) || !group.last.sent.subject_ids().is_empty());
        }
        if writes.is_empty() && step.evidence.shows_change() {
            // Something has changed, so what looked like a read or like the page's own was none.
            let likeliest = others.into_iter().filter(|group| may_be_the_cause(group, &step.evidence));
            writes.extend(likeliest.max_by_key(|it| {
                (!it.carried.is_empty(), it.last.decision != PolicyDecision::Read, usize::MAX - it.at)
            }));
        }
        if writes.is_empty() {
            writes.extend(kept.into_iter().filter(|group| self.is_kept_in_browser(group, index)));
        }
        writes
    }

    /// True for what is known to read, and for what the page sends by itself.
    fn is_excused(&self, group: &Group) -> bool {
        let (Exchange { sent, decision, reply, .. }, unique) = (group.last, self.trace.unique());
        let typed = Vec::from_iter(group.carried.iter().map(|entry| &*entry.value));
        let gets_data = reply.as_ref().is_some_and(|reply| reply.brings_data());
        let own = &self.trace.own_traffic;
        let is_unheard = sent.message.channel == Channel::Beacon || matches!(decision, PolicyDecision::Held(_));
        let is_for_record = !route::keys(&sent.message.url).is_empty() && sent.message.channel != Channel::Socket;
        let is_alike = own.has_same(sent, unique)
            || (!is_for_record && own.has_similar(sent, unique, &typed))
            || (is_unheard && own.has_route(sent, unique));
        matches!(decision, PolicyDecision::Read | PolicyDecision::PagesOwn)
            || (is_alike && (!sent.may_delete() || (sent.message.channel == Channel::Beacon && own.has_same(sent, unique))) && (typed.is_empty() || gets_data))
            || (self.of_searches.contains(&group.signature) && typed.is_empty())
            // A token alone does not say that an address changes anything.
            || (sent.message.method == "GET" && sent.subject_ids().is_empty() && !sent.may_delete())
    }

    /// True if it names no record of another's, and its reply has what an earlier write stored.
    fn reads_a_record(&self, group: &Group) -> bool {
        let Exchange { sent, reply, .. } = group.last;
        let text = reply.as_ref().map(|reply| reply.text()).unwrap_or_default();
        let mut entries = self.trace.steps[..=group.last.step].iter().flat_map(|step| &step.entries);
        let is_brought = |it: &Entry| {
            self.trace.ledger.is_unique(&it.value) && carries(&text, &it.value) && !sent.carries(&it.value)
        };
        (sent.message.method == "POST" || sent.message.channel == Channel::Socket)
            && sent.message.channel != Channel::Document
            && !sent.may_delete()
            && group.carried.is_empty()
            && entries.any(is_brought)
    }

    /// `is_explained`: another message of the step accounts for whatever has changed.
    fn is_shown_to_read(&self, group: &Group, is_explained: bool) -> bool {
        let (Exchange { sent, reply, .. }, unique) = (group.last, self.trace.unique());
        let has_changed = self.trace.steps[group.last.step].evidence.shows_change();
        let Some(reply) = reply.as_ref().filter(|_| is_explained || !has_changed) else { return false };
        // Asked twice, a question has one answer. A list that something was added to has not.
        let is_same_again = |other: &Exchange| {
            other.step == group.last.step
                && other.sent.shape("") == sent.shape(unique)
                && other.reply.as_ref().is_some_and(|it| it.body == reply.body)
        };
        let is_search = !group.carried.is_empty()
            && sent.message.method == "POST"
            && sent.message.channel == Channel::Fetch
            && !sent.may_delete()
            && reply.brings_data()
            && reply.body.trim_ascii_start().starts_with(b"[") | reply.text().contains(":[")
            && self.earlier.iter().any(is_same_again);
        let has_no_subject = sent.subject_ids().is_empty();
        (is_search && has_no_subject && !is_explained)
            || (self.reads_a_record(group) && (is_explained || has_no_subject))
    }

    /// A page keeps much in the browser that no test is about: where it was, how it sorts, a copy of the server's data.
    fn is_kept_in_browser(&self, group: &Group, index: usize) -> bool {
        let (steps, step) = (&self.trace.steps, &self.trace.steps[index]);
        let mut since_opening = steps[..=index].iter().rev().take_while(|it| !matches!(it.kind, Kind::Opens(_)));
        let signs_in = since_opening.any(|it| it.entries.iter().any(|entry| entry.kind == EntryKind::Secret));
        let mut following = steps[index + 1..].iter().take_while(|it| it.kind != Kind::Acts);
        let is_last = steps[index + 1..].iter().all(|it| it.kind != Kind::Acts);
        let is_checked = is_last || following.any(|it| it.expects());
        let has_moved =
            steps[..index].iter().rfind(|it| !it.address.is_empty()).is_some_and(|it| it.address != step.address);
        let has_content = group.carried.iter().any(|entry| entry.is_marker());
        step.kind == Kind::Acts
            && !(signs_in && has_moved | has_content)
            && (has_content || (step.evidence.shows_change() && is_checked && !has_moved && !group.last.is_familiar))
    }

    /// True if a later message carries all that this one does, and nothing is made of this one before that.
    pub fn is_draft(&self, group: &Group) -> bool {
        let (index, steps) = (group.last.step, &self.trace.steps);
        let is_typing = !steps[index].entries.is_empty();
        let is_final = |later: &&Exchange| {
            let stays_in_browser = later.sent.message.channel == Channel::Storage;
            later.step > index
                && !matches!(later.decision, PolicyDecision::Read | PolicyDecision::PagesOwn)
                && (!stays_in_browser || group.last.sent.message.channel == Channel::Storage)
                && group.carried.iter().all(|entry| later.sent.carries(&entry.value))
                && !steps[index..later.step].iter().any(|step| matches!(step.kind, Kind::Opens(_) | Kind::Calls))
        };
        let is_refused = steps[index].evidence.is_refused || group.last.reply.as_ref().is_some_and(|it| it.is_error());
        let is_checked = |later: &Exchange| steps[index..later.step].iter().any(|step| step.expects());
        let later = self.trace.messages[group.at..].iter().find(is_final).filter(|_| !group.carried.is_empty());
        later.is_some_and(|later| match steps[index].evidence.is_stored {
            true => is_typing && !is_checked(later),
            false => !is_refused && !matches!(group.last.decision, PolicyDecision::Creates(at) if self.trace.ledger.records[at].collection == group.last.sent.shape(self.trace.unique())),
        })
    }
}

fn may_be_the_cause(group: &Group, evidence: &Evidence) -> bool {
    let Exchange { sent, decision, reply, is_familiar, .. } = group.last;
    let is_redirected = reply.as_ref().is_some_and(|reply| (301..304).contains(&reply.status));
    match decision {
        _ if sent.is_query => false,
        _ if !group.carried.is_empty() => evidence.is_stored,
        PolicyDecision::Read => sent.may_delete() || is_redirected,
        _ => !is_familiar && !evidence.is_stored,
    }
}
