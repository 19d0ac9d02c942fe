//! The one policy, which sees every message of every mode. Its rules add up: a write goes out only if none holds it.

use std::collections::HashSet;
use std::fmt;

use url::{Origin, Url};

use crate::own_traffic::gives_credential;
use crate::route::{self, is_loopback};
use crate::subject::{Subject, collection_of, ids_of, subject_of};
use crate::text::carries;
use crate::{
    Allowance, Channel, Entry, EntryKind, Ledger, Message, OwnTraffic, Parsed, Record, Reply, Standing, Step, StepKind,
    words,
};

const LONGEST_SHOWN: usize = 48;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub hosts: Hosts,
    pub records: Records,
    pub allowed: Vec<Allowance>,
    /// The requests that make records, by the API's own document.
    pub creating: Vec<Allowance>,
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

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    pub reason: Reason,
    /// As `allow_writes` would list it.
    pub request: String,
    pub site: String,
    /// No page sends such a thing by itself, so a step has asked for it.
    pub is_deliberate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub step: Step,
    /// What has been entered and not sent yet.
    pub entered: Vec<Entry>,
    /// For the next record, what is known of it before it is made.
    pub next_record: Record,
    /// Somebody has signed in, so a password alone is a confirmation.
    pub is_signed_in: bool,
    /// The page has exchanged its credential, so other copies of the session may have ended.
    pub has_renewed: bool,
    /// The documents in which a step has done something. What any other sends, it sends by itself.
    operated: HashSet<String>,
    /// The app has refused a credential since the step began, and the page is about to renew it.
    is_renewing: bool,
    /// What the app has answered to the writes since then.
    answers: String,
    /// A write has gone out since then. Unless the step was one that typed, it has taken what was entered.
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
        (self.step, self.is_renewing, self.answers) = (step, false, String::new());
    }

    pub fn judge(&mut self, sent: &Parsed) -> Ruling {
        let url = Url::parse(&sent.message.url).ok().filter(|_| sent.message.channel != Channel::Storage);
        if let Some(url) = url.as_ref().filter(|url| self.rules.is_foreign(&sent.message, url)) {
            return Ruling::Held(Held::departure(url));
        }
        if let Some(ruling) = self.excuse(sent) {
            return ruling;
        }
        // Storage goes with the browser's context, and can harm nobody.
        let Some(url) = url else { return Ruling::Writes };

        let mut ledger = self.ledger.clone();
        let subject = subject_of(sent, &mut ledger, &self.step, &self.entered);
        let may_create = self.may_create(sent, subject);
        // An old record's form may begin with an empty field too.
        let creates =
            (may_create && (!sent.says(words::EDIT) || sent.says(words::CREATE))) || self.is_known_to_create(sent);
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
        self.account_for(sent, subject, creates || (may_create && subject == Subject::Unnamed))
    }

    /// The evidence, if there is any, that a message is no write.
    fn excuse(&mut self, sent: &Parsed) -> Option<Ruling> {
        let (message, unique) = (&sent.message, self.ledger.unique.clone());
        if sent.is_read() {
            // A form may store by GET. Only a page opened anew will tell, so its record is noted for now.
            let is_new = |it: &&Entry| self.ledger.is_unique(&it.value) && !self.ledger.knows(&it.value);
            let typed = Vec::from_iter(self.entered_for_step().filter(is_new).cloned());
            if message.is_for_tab && typed.iter().any(|it| it.is_form_blank && sent.carries(&it.value)) {
                self.note_record(sent, &typed, false);
            }
            return Some(Ruling::Read);
        } else if self.only_goes_on(sent) {
            return Some(Ruling::Read);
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
        if has_credentials
            && !(has_new_name || sent.may_delete() || message.channel == Channel::Storage)
            && !matches!(subject_of(sent, &mut self.ledger.clone(), &self.step, &[]), Subject::Own(_))
        {
            return Some(Ruling::SignIn);
        }
        if message.document.is_empty() || sent.may_delete() || sent.is_sweeping() {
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
            return Some(Ruling::PagesOwn);
        }
        let searched = Vec::from_iter(carried.iter().filter(|it| it.kind == EntryKind::Search).map(|it| &*it.value));
        // With another number, an edit would be for another record.
        let may_vary = message.method == "POST" || message.channel == Channel::Socket;
        let is_alike = match may_vary {
            true => self.own_traffic.has_similar(sent, &unique, &searched),
            false => self.own_traffic.has_same(sent, &unique) && ids_of(sent).is_empty(),
        };
        let renews = self.is_renewing && message.method == "POST" && ids_of(sent).is_empty();
        let is_known = self.harmless.contains(&sent.signature(&unique));
        (is_known || (!has_content && (is_alike || renews))).then_some(Ruling::PagesOwn)
    }

    /// True for a form that holds nothing but the address to which the app has just told the page to go.
    fn only_goes_on(&self, sent: &Parsed) -> bool {
        let values = Vec::from_iter(sent.fields.iter().filter(|field| !field.is_token()).map(|field| &field.value));
        let is_told = |value: &str| value.starts_with('/') && self.answers.contains(&format!("\"{value}\""));
        sent.message.is_for_tab
            && !sent.may_delete()
            && ids_of(sent).is_empty()
            && matches!(values[..], [only] if is_told(only))
    }

    /// True if the message comes from a blank form, and names no record that it would change.
    fn may_create(&self, sent: &Parsed, subject: Subject) -> bool {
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
                typed.iter().all(|it| it.is_form_blank)
                    && (is_unreadable || typed.iter().any(|it| sent.carries(&it.value)))
            }
        };
        let is_inside_own = matches!(subject, Subject::Own(_))
            && route::keys_in_path(&route::segments(&message.url)).last().is_none_or(|(_, goes_on)| *goes_on)
            && typed.iter().any(|entry| entry.is_marker() && !self.ledger.knows(&entry.value))
            || self.goes_to_other_collection(sent, subject);
        (message.method == "POST"
            || message.channel == Channel::Socket
            || (message.method == "GET" && !typed.is_empty()))
            && is_blank
            && (subject == Subject::Unnamed || is_inside_own)
            && !sent.may_delete()
            && !(typed.is_empty() && self.entered.iter().any(|entry| entry.kind == EntryKind::Pick))
    }

    fn is_known_to_create(&self, sent: &Parsed) -> bool {
        self.rules.creating.iter().any(|request| request.is_for_request(sent))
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
        ledger.records.iter().rposition(|record| record.standing == Standing::Refused && is_it(record))
    }

    /// The content of the form that the step is in.
    pub fn entered_for_step(&self) -> impl Iterator<Item = &Entry> {
        let is_elsewhere = |entry: &Entry| entry.form != 0 && self.step.form != 0 && entry.form != self.step.form;
        self.entered.iter().filter(move |entry| entry.is_content() && !is_elsewhere(entry))
    }

    /// Puts into the ledger what a write that goes out will do to it.
    fn account_for(&mut self, sent: &Parsed, subject: Subject, creates: bool) -> Ruling {
        let typed = Vec::from_iter(self.entered_for_step().filter(|entry| entry.is_marker()).cloned());
        // An editor may have been given its record's id before anything was typed.
        let is_allotted = subject == Subject::Foreign
            && self.rules.records == Records::Any
            && !sent.may_delete()
            && route::keys(&self.step.address).is_empty()
            && typed
                .iter()
                .any(|entry| entry.is_form_blank && self.ledger.is_unique(&entry.value) && sent.carries(&entry.value));
        if creates || is_allotted {
            return self.note_record(sent, &typed, is_allotted).map_or(Ruling::Writes, Ruling::Creates);
        }
        let Subject::Own(at) = subject else { return Ruling::Writes };
        for entry in typed {
            let markers = &self.ledger.records[at].markers;
            let renames = markers.iter().any(|marker| carries(&entry.before, marker));
            if renames && !markers.contains(&entry.value) {
                self.ledger.records[at].markers.insert(0, entry.value);
            }
        }
        Ruling::Changes(at)
    }

    fn note_record(&mut self, sent: &Parsed, typed: &[Entry], is_allotted: bool) -> Option<usize> {
        if let Some(at) = self.refused_record(sent) {
            self.ledger.records[at].standing = Standing::Sent;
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
        if let Some(at) = ledger.records.iter().position(|it| is_again(it)) {
            let record = &mut self.ledger.records[at];
            if record.collection != collection && record.standing == Standing::Sent && record.ids.is_empty() {
                (record.collection, record.names) = (collection, names.into_iter().collect());
            }
            return Some(at);
        }
        if markers.is_empty() && !self.is_known_to_create(sent) {
            return None;
        }
        let mut record = self.next_record.clone();
        // The client may choose the key.
        record.ids.extend(ids_of(sent).into_iter().filter(|_| self.is_known_to_create(sent)));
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

    /// For the reply that the page gets to a write, whoever has made it.
    pub fn note_answer(&mut self, reply: &Reply) {
        const LONGEST: usize = 4096;
        if reply.body.len() <= LONGEST {
            self.answers += &reply.text().replace("\\/", "/");
        }
    }

    /// Learns from the reply to a message that went out. A reply that Trodden made up must not come here.
    pub fn note_reply(&mut self, sent: &Parsed, ruling: &Ruling, reply: &Reply) {
        self.is_renewing |= reply.status == 401;
        self.has_written &= !reply.is_error();
        if matches!(ruling, Ruling::Creates(_) | Ruling::Changes(_) | Ruling::Writes) {
            self.note_answer(reply);
        }
        match ruling {
            Ruling::Creates(at) => self.ledger.records[*at].note_reply(sent, reply),
            Ruling::Writes if reply.status == 201 && sent.message.method == "POST" => self.note_unmarked(sent, reply),
            Ruling::SignIn => self.is_signed_in |= gives_credential(reply),
            Ruling::PagesOwn if self.is_renewing && gives_credential(reply) => {
                self.own_traffic.add(sent, &self.ledger.unique);
                (self.is_renewing, self.has_renewed) = (false, true);
            }
            Ruling::PagesOwn if sent.message.method != "GET" && gives_credential(reply) => self.has_renewed = true,
            Ruling::Read | Ruling::PagesOwn => self.ledger.see_data(sent, reply),
            _ => {}
        }
    }

    /// For a record of which only the app's answer tells, as nothing was typed into it.
    fn note_unmarked(&mut self, sent: &Parsed, reply: &Reply) {
        let (collection, names) = (sent.shape(&self.ledger.unique), collection_of(sent).into_iter().collect());
        let (others, person) = (route::keys(&sent.message.url), self.next_record.person.clone());
        let mut record = Record { collection, names, others, person, ..Record::default() };
        record.note_reply(sent, reply);
        // An app may say "created" of any write, and give the id that it was asked about.
        let is_news = |id: &String| {
            !sent.fields.iter().any(|field| field.value == *id) && !route::segments(&sent.message.url).contains(id)
        };
        if record.ids.iter().any(is_news) {
            self.ledger.records.push(record);
        }
    }

    fn hold(&self, sent: &Parsed, reason: Reason, is_deliberate: bool) -> Ruling {
        let route = route::template(&sent.message.url, &self.ledger.unique);
        let request = format!("{} {route} {}", sent.message.method, sent.operation).trim_end().to_owned();
        Ruling::Held(Held { reason, request, site: sent.site(), is_deliberate })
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
