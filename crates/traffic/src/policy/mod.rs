//! The one policy, which sees every message of every mode. Its rules add up: a write goes out only if none holds it.

mod creates;
mod reads;

use std::collections::{HashSet, VecDeque};
use std::fmt;

use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use crate::own_traffic::gives_credential;
use crate::route::{self, is_loopback};
use crate::subject::{Subject, ids_of, subject_of};
use crate::{Allowance, Channel, Entry, Ledger, Message, OwnTraffic, Parsed, Record, Reply, Step, StepKind, words};

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub hosts: Hosts,
    pub records: Records,
    pub allowed: Vec<Allowance>,
    /// The requests that make records, by the API's own document.
    pub creating: Vec<Allowance>,
    /// The shapes of the messages whose blank form has been seen to get another id each time that it is opened.
    pub allotting: Vec<String>,
    /// If there are any, a tab opens no other site.
    pub origins: Vec<Origin>,
    /// Nor does a frame.
    pub confines_frames: bool,
    /// While the app is probed: the other machines that may be asked for more than a page's plain files.
    pub probed: Option<Vec<Origin>>,
}

/// The machines that may be written to. Each allows less than the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hosts {
    #[default]
    Any,
    /// This one, and those that the user has allowed.
    Local,
}

/// The records that may be written to. Each allows less than the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Records {
    #[default]
    Any,
    /// New ones, and those of the ledger.
    Own,
    None,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PolicyDecision {
    Read,
    /// The page sends the same when it is merely opened or left alone.
    PagesOwn,
    SignIn,
    /// It would make the record at that place of the ledger.
    Creates(usize),
    /// It is for that record, or for something inside it.
    Changes(usize),
    /// Any other write, which the rules let go.
    Writes,
    Held(Held),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub reason: Reason,
    /// As `allow_writes` would list it.
    pub request: String,
    pub site: String,
    /// No page sends such a thing by itself, so a step has asked for it.
    pub is_deliberate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// A tab was about to leave the app.
    Departure,
    OtherMachine,
    NotOwn,
    /// Nothing may be written just now.
    Exploring,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub rules: Rules,
    pub ledger: Ledger,
    pub own_traffic: OwnTraffic,
    /// The signatures of messages that a good run has shown to store nothing.
    pub harmless: HashSet<String>,
    /// And of those that look like reads, and that it has shown to write.
    pub writing_reads: HashSet<String>,
    pub step: Step,
    /// What has been entered and not sent yet.
    pub entered: Vec<Entry>,
    /// For the next record, what is known of it before it is made.
    pub next_record: Record,
    /// Somebody has signed in, so a password alone is a confirmation.
    pub is_signed_in: bool,
    /// How often the page has exchanged its credential, after which other copies of the session may have ended.
    pub renewals: usize,
    /// The documents in which a step has done something. What any other sends, it sends by itself.
    operated: HashSet<String>,
    /// The last in which one has done so in another record's row. A form there may be that record's.
    with_other_row: Option<String>,
    /// The app has refused a credential since the step began, and the page is about to renew it.
    is_renewing: bool,
    /// What the app has answered to the last writes. The page may act on that once the next step has begun.
    answers: VecDeque<String>,
    /// A write has gone out since the step began. Unless the step was one that typed, it has taken what was entered.
    has_written: bool,
}

impl Rules {
    pub fn restrict_nothing(&self) -> bool {
        self.hosts == Hosts::Any && self.records == Records::Any && self.origins.is_empty() && self.probed.is_none()
    }

    fn is_foreign(&self, message: &Message, url: &Url) -> bool {
        let is_confined = message.is_for_tab || (self.confines_frames && message.channel == Channel::Document);
        // A probe may travel on in any request. A query such as `v=1.2.3` is too plain for that.
        let is_version = |query: &str| {
            query.len() <= 24
                && query.starts_with('v')
                && query.chars().all(|c| c.is_ascii_alphanumeric() || "=.".contains(c))
        };
        let is_plain_file = message.channel == Channel::File && url.query().is_none_or(is_version);
        let is_listed = |listed: &Vec<Origin>| listed.iter().any(|it| it.ascii_serialization() == route::site_of(url));
        (is_confined && !self.origins.is_empty() && !is_listed(&self.origins))
            || self.probed.as_ref().is_some_and(|listed| !is_loopback(url) && !is_listed(listed) && !is_plain_file)
    }
}

impl Policy {
    pub fn new(rules: Rules, unique: &str) -> Self {
        Self { rules, ledger: Ledger::new(unique), ..Self::default() }
    }

    pub fn begin_step(&mut self, step: Step) {
        if std::mem::take(&mut self.has_written) && !self.step.enters || step.kind == StepKind::Requests {
            self.entered.clear();
        } else if step.document != self.step.document
            || route::route_of(&step.address) != route::route_of(&self.step.address)
        {
            // A form of several pages is filled in without one message between them, unless a new document comes.
            self.entered.retain(|entry| step.document == self.step.document && entry.is_content());
        }
        if !matches!(step.kind, StepKind::Opens | StepKind::Requests) {
            self.operated.insert(step.document.clone());
        }
        if step.is_in_other_row && step.kind == StepKind::Operates && !step.enters {
            self.with_other_row = Some(step.document.clone());
        }
        (self.step, self.is_renewing) = (step, false);
    }

    pub fn judge(&mut self, sent: &Parsed) -> PolicyDecision {
        let url = Url::parse(&sent.message.url).ok().filter(|_| sent.message.channel != Channel::Storage);
        if let Some(url) = url.as_ref().filter(|url| self.rules.is_foreign(&sent.message, url)) {
            return PolicyDecision::Held(Held::departure(url));
        }
        if let Some(decision) = self.excuse(sent) {
            return decision;
        }
        // Storage goes with the browser's context, and can harm nobody.
        let Some(url) = url else { return PolicyDecision::Writes };

        // The pages of a form may each be a form of their own, of which the last sends what all have taken.
        let is_sent_along = |it: &&mut Entry| self.ledger.is_unique(&it.value) && sent.carries(&it.value);
        self.entered.iter_mut().filter(is_sent_along).for_each(|entry| entry.form = 0);
        let mut ledger = self.ledger.clone();
        let subject = subject_of(sent, &mut ledger, &self.step, &self.entered);
        let may_create = self.may_create(sent, subject);
        // An old record's form may begin with an empty field too.
        let creates = (may_create && (!sent.says(words::EDIT) || sent.says(words::CREATE) || self.step.says_create))
            || self.is_known_to_create(sent)
            || self.is_known_to_be_allotted(sent, subject);
        let is_search = self.step.kind == StepKind::Searches;
        let is_plain = subject == Subject::Unnamed && ids_of(sent).is_empty() && !sent.may_delete();
        // A token alone does not say that an address changes anything, as a list's filter may have one too.
        let only_asks = is_plain && (sent.message.method == "GET" || (is_search && sent.message.method == "POST"));
        let is_deliberate = !is_search
            && (creates
                || !is_plain
                || sent.message.is_for_tab
                || self.step.kind == StepKind::Requests
                || self.entered.iter().any(|entry| entry.is_marker() && sent.carries(&entry.value)));
        let is_vouched = self.step.is_aimed || self.rules.allowed.iter().any(|it| it.is_for_request(sent));
        let is_allowed_host = is_loopback(&url) || self.rules.allowed.iter().any(|it| it.is_for_site_of(sent));
        let reason = match self.rules.records {
            _ if only_asks && sent.message.method == "GET" => None,
            Records::None => Some(Reason::Exploring),
            _ if self.rules.hosts == Hosts::Local && !is_allowed_host => Some(Reason::OtherMachine),
            Records::Own if !(creates || only_asks || is_vouched || matches!(subject, Subject::Own(_))) => {
                Some(Reason::NotOwn)
            }
            _ => None,
        };
        if let Some(reason) = reason {
            return self.hold(
                sent,
                reason,
                is_deliberate && sent.message.channel != Channel::Beacon || sent.may_delete(),
            );
        }
        self.ledger = ledger;
        self.has_written |= creates || self.entered.iter().any(|entry| sent.carries(&entry.value));
        let (known, is_noted) = (self.ledger.records.len(), creates || (may_create && subject == Subject::Unnamed));
        let decision = self.account_for(sent, subject, is_noted);
        let may_be_old = !creates || self.is_beside_other_row();
        self.ledger.records[known..].iter_mut().for_each(|record| record.may_be_old = may_be_old);
        decision
    }

    /// The content of the form that the step is in.
    pub fn entered_for_step(&self) -> impl Iterator<Item = &Entry> {
        let is_elsewhere = |entry: &Entry| entry.form != 0 && self.step.form != 0 && entry.form != self.step.form;
        self.entered.iter().filter(move |entry| entry.is_content() && !is_elsewhere(entry))
    }

    /// For the reply that the page gets to a write, whoever has made it.
    pub fn note_answer(&mut self, reply: &Reply) {
        const LONGEST: usize = 4096;
        const MOST: usize = 4;
        if reply.body.len() <= LONGEST {
            self.answers.push_front(reply.text().replace("\\/", "/"));
            self.answers.truncate(MOST);
        }
    }

    /// Learns from the reply to a message that went out. A reply that Trodden made up must not come here.
    pub fn note_reply(&mut self, sent: &Parsed, decision: &PolicyDecision, reply: &Reply) {
        self.is_renewing |= reply.status == 401;
        self.has_written &= !reply.is_error();
        if matches!(decision, PolicyDecision::Creates(_) | PolicyDecision::Changes(_) | PolicyDecision::Writes) {
            self.note_answer(reply);
        }
        match decision {
            PolicyDecision::Creates(at) => self.ledger.records[*at].note_reply(sent, reply),
            PolicyDecision::Writes if !reply.is_error() && sent.message.method == "POST" => {
                self.note_unforeseen(sent, reply)
            }
            PolicyDecision::SignIn => self.is_signed_in |= gives_credential(reply),
            PolicyDecision::PagesOwn if self.is_renewing && gives_credential(reply) => {
                self.own_traffic.add(sent, &self.ledger.unique);
                (self.is_renewing, self.renewals) = (false, self.renewals + 1);
            }
            PolicyDecision::PagesOwn if sent.message.method != "GET" && gives_credential(reply) => self.renewals += 1,
            PolicyDecision::Read | PolicyDecision::PagesOwn => self.ledger.see_data(sent, reply),
            _ => {}
        }
    }

    fn hold(&self, sent: &Parsed, reason: Reason, is_deliberate: bool) -> PolicyDecision {
        let route = route::template(&sent.message.url, &self.ledger.unique);
        let request = format!("{} {route} {}", sent.message.method, sent.operation).trim_end().to_owned();
        PolicyDecision::Held(Held { reason, request, site: sent.site(), is_deliberate })
    }
}

impl Parsed {
    /// The ids by which it says which records it is for.
    pub fn subject_ids(&self) -> Vec<String> {
        ids_of(self)
    }
}

impl Held {
    pub fn departure(url: &Url) -> Self {
        Self { reason: Reason::Departure, request: String::new(), site: route::site_of(url), is_deliberate: false }
    }
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { request, site, .. } = self;
        match self.reason {
            Reason::Departure => write!(
                f,
                "a model's browser stays on the app; if {site} is a part of it, the user lists it under `origins` in trodden.yaml"
            ),
            Reason::OtherMachine => write!(
                f,
                "{request} was held back, since {site} is not this machine; if that is for testing, add `--allow-writes`, or list it under `allow_writes` in trodden.yaml"
            ),
            Reason::NotOwn => write!(
                f,
                "{request} was held back, since it is not for a record of this run's; if it is safe, list \"{request}\" under `allow_writes` in trodden.yaml"
            ),
            Reason::Exploring => write!(f, "{request} was held back, since no data may be changed just now"),
        }
    }
}

#[cfg(test)]
mod tests;
