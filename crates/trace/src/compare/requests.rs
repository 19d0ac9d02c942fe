//! Pairing the requests of two runs, and comparing each pair.

use std::collections::{HashMap, HashSet};

use trodden_traffic::{Parsed, route};

use super::fields::{self, FieldChange};
use super::{Comparison, Finding, UNIQUE, Weight};
use crate::difference::DifferenceKind;
use crate::model::{Request, Trace};

/// A reply that has not come after this long has most likely held the flow up.
const OVERDUE_MILLIS: u64 = 2000;

/// In bytes of JSON. Two replies that are both empty say nothing of their queries.
const SHORTEST_LIST: usize = 60;

struct Sent<'a> {
    position: usize,
    request: &'a Request,
    parsed: Parsed,
    /// Such as `PUT /api/notes/*`.
    name: String,
    action: usize,
}

impl<'a> Comparison<'a> {
    pub(super) fn compare_requests(&mut self) {
        let (now, then) = (sent_in(self.now), sent_in(self.then));
        let mut unpaired = HashMap::<&str, Vec<&Sent>>::new();
        then.iter().for_each(|it| unpaired.entry(&it.name).or_default().push(it));
        let failed_before =
            HashSet::<_>::from_iter(then.iter().filter(|it| it.request.has_failed()).map(|it| &it.name));
        let mut instead = Vec::new();
        for sent in &now {
            let alike = unpaired.entry(&sent.name).or_default();
            let query = |trace: &Trace, it: &Sent| trace.general(it.request.url.split_once('?').unwrap_or_default().1);
            let of_action = || alike.iter().enumerate().filter(|(_, it)| it.action == sent.action);
            let same = of_action().find(|(_, it)| query(self.then, it) == query(self.now, sent)).or(of_action().next());
            let partner = same.map(|(at, _)| at).map(|at| alike.remove(at));
            match partner {
                _ if !self.is_comparable(sent.request.step) => {}
                Some(partner) if sent.parsed.is_read() && self.ignores_query(sent, partner, [&now, &then]) => {}
                Some(partner) => self.compare_pair(sent, partner),
                None if sent.request.has_failed() && !failed_before.contains(&sent.name) => {
                    let text = format!("{} {}", sent.name, outcome(sent.request));
                    self.note_request(sent, self.weight_of_failure(sent.request), text.clone(), text);
                }
                None => {}
            }
            instead.extend((partner.is_none() && self.is_comparable(sent.request.step)).then_some(sent));
        }
        let mut missing = Vec::from_iter(unpaired.into_values().flatten());
        missing.sort_by_key(|it| it.position);
        missing.into_iter().for_each(|it| self.note_missing(it, &now, &instead));
        for sent in instead.into_iter().filter(|it| !it.parsed.is_read() && is_own(self.now, it.request)) {
            // What comes long after an action may be a timer's, in the time that the failing step has waited.
            let action = &self.now.steps[sent.action];
            let is_prompt = sent.request.sent < action.began + action.millis + OVERDUE_MILLIS;
            if is_prompt && sent.request.is_for_data() && !then.iter().any(|it| it.name == sent.name) {
                let text = format!("{} was sent, which it had not been", sent.name);
                self.findings.push(Finding { at: u64::MAX - 1, ..finding(sent, Weight::Strong, text.clone(), text) });
            }
        }
    }

    /// The last write up to that step, and the last search since for a value of the flow's, unless they went otherwise.
    pub(super) fn answered_as_before(&self, step: usize) -> Vec<String> {
        let write = self.last_write(step);
        let is_search = |it: &&Request| {
            it.step <= step
                && it.is_for_data()
                && write.is_none_or(|write| write.sent < it.sent)
                && self.own_query(it).is_some()
        };
        write
            .into_iter()
            .chain(self.now.requests.iter().rfind(is_search))
            .filter_map(|it| self.unless_changed(it))
            .collect()
    }

    fn last_write(&self, step: usize) -> Option<&'a Request> {
        let now = self.now;
        now.requests.iter().rfind(|it| it.step <= step && it.is_for_data() && is_own(now, it) && !it.sent().is_read())
    }

    /// Its name, if nothing of weight has been found in it.
    fn unless_changed(&self, request: &Request) -> Option<String> {
        let mut changed = self.findings.iter().filter(|it| it.weight != Weight::Weak).filter_map(|it| it.request);
        let is_same = request.status.is_some() && !changed.any(|at| std::ptr::eq(&self.now.requests[at], request));
        let query = self.own_query(request).unwrap_or_default();
        is_same.then(|| format!("{} {}{query}", request.method, self.now.route(&request.url)))
    }

    /// The field of its query that has a value of the flow's own.
    fn own_query(&self, request: &Request) -> Option<String> {
        let mut fields = route::query(&request.url).into_iter().map(|(name, value)| (name, self.now.general(&value)));
        fields.find(|(_, value)| value.contains(UNIQUE)).map(|(name, value)| format!("?{name}={value}"))
    }

    /// True if the query has changed the reply in the other run, and in this one it has not.
    fn ignores_query(&mut self, now: &Sent<'_>, then: &Sent<'_>, all: [&[Sent<'_>]; 2]) -> bool {
        // The field that tells it from an earlier request with the same reply.
        let needless = |all: &[Sent<'_>], own: &Sent<'_>| {
            let body = &own.request.response_body.as_ref().filter(|_| own.request.media_type.ends_with("json"))?.text;
            let has_same_reply = |it: &&Sent| {
                it.position < own.position
                    && it.name == own.name
                    && it.request.response_body.as_ref().is_some_and(|it| it.text == *body)
            };
            let earlier = all.iter().rfind(has_same_reply).filter(|_| body.len() > SHORTEST_LIST)?;
            own.parsed.fields.iter().find(|it| !earlier.parsed.fields.contains(it)).cloned()
        };
        let has_reply = then.request.media_type.ends_with("json")
            && then.request.response_body.as_ref().is_some_and(|it| !it.is_cut);
        let has_changed = has_reply && needless(all[1], then).is_none();
        let Some(field) = needless(all[0], now).filter(|_| has_changed) else { return false };
        let given = format!("{}={}", field.name, self.now.general(&field.value));
        let text =
            format!("{} was answered the same with `{given}` as without, where that had changed the reply", now.name);
        self.note_request(now, Weight::Strong, text, format!("{} ignores {}", now.name, field.name));
        true
    }

    fn compare_pair(&mut self, now: &Sent<'_>, then: &Sent<'_>) {
        let (request, name) = (now.request, &now.name);
        let is_write = !now.parsed.is_read();
        let [sent_now, sent_then] =
            [(self.now, now), (self.then, then)].map(|(trace, it)| fields::of_request(trace, &it.parsed));
        for FieldChange { text, cause, is_loss, about } in fields::changes(&sent_now, &sent_then) {
            let weight = match (is_loss, is_write) {
                (true, true) => Weight::Strong,
                (false, _) if !about.iter().any(|it| self.is_wanted(it)) => Weight::Weak,
                _ => Weight::Likely,
            };
            self.note_request(now, weight, format!("{name} was sent {text}"), format!("{name} sent {cause}"));
        }
        // The browser has had it in its cache.
        let status = |it: &Request| it.status.map(|status| if status == 304 { 200 } else { status });
        let ended = self.now.steps.last().map_or(0, |last| last.began + last.millis);
        let is_overdue = request.ended.is_none() && ended > request.sent + OVERDUE_MILLIS;
        let is_known = request.status.is_some() || request.has_failed() || is_overdue;
        if is_known && then.request.status.is_some() && status(request) != status(then.request) {
            let cause = format!("{name} {}", outcome(request));
            let text = format!("{cause}, where it had got {}", then.request.status.unwrap_or_default());
            return self.note_request(now, self.weight_of_failure(request), text, cause);
        }
        let Some((json_now, json_then)) = request.json().zip(then.request.json()) else { return };
        let changes = fields::changes(&fields::of_json(self.now, &json_now), &fields::of_json(self.then, &json_then));
        for FieldChange { text, cause, is_loss, about } in changes {
            let weight = match (is_loss, about.iter().any(|it| self.is_wanted(it))) {
                (true, true) => Weight::Strong,
                (false, false) => Weight::Weak,
                _ => Weight::Likely,
            };
            let text = format!("{name}{} was answered {text}", self.own_query(request).unwrap_or_default());
            // The write looked well, and only this shows what has become of it.
            let is_read_back = !is_write && about.iter().any(|it| it.contains(UNIQUE));
            let write = self
                .last_write(request.step)
                .filter(|it| is_read_back && it.sent < request.sent)
                .and_then(|it| self.unless_changed(it));
            let text = write.map_or(text.clone(), |write| format!("{write} went as before, but {text}"));
            self.note_request(now, weight, text, format!("{name} reply {cause}"));
        }
    }

    /// `instead` are those of this run that have no partner either.
    fn note_missing(&mut self, then: &Sent<'_>, all: &[Sent<'_>], instead: &[&Sent<'_>]) {
        let was_due = then.action < self.shared
            && then.request.step < self.shared + usize::from(!self.has_failed_to_act())
            && !(self.now.steps[then.action].has_failed && self.now.steps[then.action].acts);
        // It may have come an action later, or be one of several that a page sends as it polls.
        let is_write = !then.parsed.is_read();
        let stands_in = |it: &Sent| it.name == then.name && it.action >= then.action;
        let has_come = if is_write { instead.iter().any(|it| stands_in(it)) } else { all.iter().any(stands_in) };
        if !was_due || has_come || !then.request.is_for_data() {
            return;
        }
        let is_other = |it: &&&Sent| {
            it.action == then.action && it.request.kind == then.request.kind && it.parsed.is_read() != is_write
        };
        let other = instead.iter().find(is_other).filter(|it| it.name != then.name);
        let is_page = then.request.kind == "document";
        let (step, at) = match other {
            Some(other) => (other.request.step, other.request.sent),
            // What an action has failed to send is noticed only once all else is over.
            None => (then.request.step.min(self.shared - 1), u64::MAX - 1),
        };
        self.findings.push(Finding {
            kind: DifferenceKind::Request,
            weight: match (is_write || is_page, is_own(self.then, then.request)) {
                (true, true) => Weight::Strong,
                (false, true) if other.is_some() => Weight::Likely,
                _ => Weight::Weak,
            },
            step,
            at,
            text: match other {
                Some(other) => format!("{} was sent in place of {}", other.name, then.name),
                None => format!("{} was not sent", then.name),
            },
            cause: format!("{} was not sent", then.name),
            request: other.map(|it| it.position),
        });
    }

    fn has_failed_to_act(&self) -> bool {
        self.shared > 0 && self.now.steps[self.shared - 1].acts
    }

    fn weight_of_failure(&self, request: &Request) -> Weight {
        match (&*request.kind, is_own(self.now, request)) {
            ("document" | "fetch" | "script", true) => Weight::Strong,
            ("document" | "fetch" | "script", false) | ("stylesheet", _) => Weight::Likely,
            _ => Weight::Weak,
        }
    }

    fn note_request(&mut self, sent: &Sent<'_>, weight: Weight, text: String, cause: String) {
        self.findings.push(finding(sent, weight, text, cause));
    }
}

fn finding(sent: &Sent<'_>, weight: Weight, text: String, cause: String) -> Finding {
    let (step, at, request) = (sent.request.step, sent.request.sent, Some(sent.position));
    Finding { kind: DifferenceKind::Request, weight, step, at, text, cause, request }
}

fn sent_in(trace: &Trace) -> Vec<Sent<'_>> {
    // A page that gives a request up mostly sends it again, and that is the one to compare.
    let is_telling =
        |it: &Request| it.has_failed() || (it.is_for_data() && it.error.as_deref() != Some(Request::CANCELLED));
    let telling = trace.requests.iter().enumerate().filter(|(_, it)| is_telling(it));
    Vec::from_iter(telling.map(|(position, request)| {
        let parsed = request.sent();
        // A file's name tells it from the others, digits and all.
        let path = if request.is_for_data() { trace.route(&request.url) } else { route::route_of(&request.url) };
        let name = format!("{} {path} {}", request.method, trace.general(&parsed.operation)).trim_end().to_owned();
        Sent { position, request, parsed, name, action: trace.action_before(request.step) }
    }))
}

/// False for what goes to another site than the first request, as analytics do.
fn is_own(trace: &Trace, request: &Request) -> bool {
    let site = |it: &Request| {
        let host = it.url.split('/').nth(2).unwrap_or_default().split(':').next().unwrap_or_default();
        Vec::from_iter(host.rsplit('.').take(2).map(str::to_owned))
    };
    trace.requests.first().is_none_or(|first| site(first) == site(request))
}

fn outcome(request: &Request) -> String {
    match (request.status, &request.error) {
        (Some(status), _) => format!("was answered with {status}"),
        (None, Some(error)) => format!("failed with {error}"),
        (None, None) => "got no answer".into(),
    }
}
