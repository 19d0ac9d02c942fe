//! The records that Trodden has made, and what it has learnt of them from replies and pages.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::route::{self, Key, is_id};
use crate::text::{bare, carries, is_opaque, mentions};
use crate::words::nouns_of;
use crate::{Parsed, Reply, json_fields};

/// One run's. Records are never taken out, so a place in the list names one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub unique: String,
    pub records: Vec<Record>,
    /// What the run has stored of their ids and addresses, which its cleanup may need.
    pub values: BTreeMap<String, String>,
    /// Removing them has been tried to its end.
    pub was_tidied: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(rename = "standing")]
    pub state: RecordState,
    /// Its form may have been an old record's, so it is left alone until another run's record shows beside it.
    pub may_be_old: bool,
    /// What was typed into it, the latest name first.
    pub markers: Vec<String>,
    /// The shape of the message that made it.
    pub collection: String,
    /// The words by which addresses and fields call that collection.
    pub names: BTreeSet<String>,
    pub ids: BTreeSet<String>,
    /// Records that it is not, though they come up with it: its parents, and older ones with its marker.
    pub others: Vec<Key>,
    /// Where its form was, and the label of the field there that took its marker.
    pub form: String,
    pub field: String,
    /// Pages that may show it, the likeliest first.
    pub pages: Vec<String>,
    /// For a marker that is the same in every run: the routes at which it can be told from an older record.
    pub checked: Vec<String>,
    /// Who made it.
    pub person: Option<String>,
    /// The names of the controls that have removed one like it.
    pub way: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordState {
    /// What would make it has gone out.
    #[default]
    Sent,
    /// The app has said that it made it, or a page has shown it.
    Stored,
    /// A cleanup has found it by a value of the run's. It may be an older record, so Trodden itself never removes it.
    Found,
    Refused,
    /// It has been removed, or has turned out to be no new record.
    Gone,
}

/// What a page tells of the row, the item or the card around a marker.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Row {
    pub text: String,
    /// It is marked up as one of several. Otherwise it is only what is around the marker.
    pub is_listed: bool,
    pub links: Vec<Link>,
    /// Where its forms go.
    pub forms: Vec<String>,
    /// The names and values of its boxes.
    pub boxes: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Link {
    pub url: String,
    pub text: String,
}

impl Row {
    /// The records that its links, forms and boxes name, but for those that the page at `address` is inside of.
    pub fn keys(&self, address: &str) -> Vec<Key> {
        let linked = self.links.iter().map(|link| &link.url).chain(&self.forms).filter_map(|url| route::main_key(url));
        let boxes = self
            .boxes
            .iter()
            .filter(|(_, id)| is_id(id))
            .map(|(name, id)| Key { names: nouns_of(name), id: id.clone() });
        let here = route::keys(address);
        linked.chain(boxes).filter(|key| !here.contains(key)).collect()
    }
}

impl Record {
    pub fn is_live(&self) -> bool {
        !matches!(self.state, RecordState::Refused | RecordState::Gone)
    }

    /// True if Trodden has made it, and has not seen it go.
    pub fn may_be_left(&self) -> bool {
        matches!(self.state, RecordState::Sent | RecordState::Stored)
    }

    pub fn is_known_to_exist(&self) -> bool {
        self.state == RecordState::Stored || (self.state == RecordState::Sent && !self.ids.is_empty())
    }

    /// An id without a collection is this record's only if it is one that no other could have.
    pub fn has_key(&self, key: &Key) -> bool {
        let is_of_collection = key.names.iter().any(|name| self.names.contains(name));
        let is_one_of_a_kind = is_opaque(&key.id) && !route::is_number(&key.id);
        self.is_live() && self.ids.contains(&key.id) && (is_of_collection || is_one_of_a_kind)
    }

    /// True if the key could be this record's, where nothing but its row or its page speaks for that.
    pub fn may_have_key(&self, key: &Key) -> bool {
        let is_like = |id: &String| route::is_number(id) == route::is_number(&key.id);
        let is_of_collection =
            key.names.is_empty() || self.names.is_empty() || key.names.iter().any(|name| self.names.contains(name));
        is_of_collection && !self.is_other(key) && (self.ids.contains(&key.id) || !self.ids.iter().any(is_like))
    }

    fn is_other(&self, key: &Key) -> bool {
        self.others.iter().any(|other| other.may_be(key))
    }

    /// Takes a key that leads to the record, whatever that calls its collection.
    fn adopt(&mut self, key: Key) -> bool {
        let fits = self.may_have_key(&Key { names: Vec::new(), ..key.clone() }) || self.may_have_key(&key);
        let is_new = !self.is_other(&key) && (fits || self.ids.is_empty());
        if is_new {
            self.ids.insert(key.id);
            self.names.extend(key.names);
        }
        is_new
    }

    /// Its address in a REST API, if `made` is the request that made it there.
    pub fn api_address(&self, made: &Parsed) -> Option<String> {
        let mut url = url::Url::parse(&made.message.url).ok().filter(|_| made.operation.is_empty())?;
        url.set_query(None);
        if made.message.method == "POST" {
            let (id, slash) = (self.ids.first().filter(|_| self.ids.len() == 1)?, url.path().ends_with('/'));
            url.path_segments_mut().ok()?.pop_if_empty().push(id).extend(slash.then_some(""));
        }
        let is_named = route::segments(url.as_str()).last().is_some_and(|last| self.markers.contains(last));
        (made.message.method == "POST" || is_named).then(|| url.into())
    }

    pub(crate) fn note_page(&mut self, address: &str) {
        self.pages.retain(|page| page != address);
        self.pages.insert(0, address.to_owned());
    }

    /// Learns from the reply to the message that made it.
    pub(crate) fn note_reply(&mut self, sent: &Parsed, reply: &Reply) {
        if reply.is_error() {
            // An app that fails may have stored it all the same.
            self.state = if reply.status < 500 { RecordState::Refused } else { self.state };
            return;
        }
        let base = url::Url::parse(&sent.message.url).ok();
        let location = reply.header("location").and_then(|to| base?.join(to).ok()).map(String::from);
        // A reply may lead to the record's parent, which is of another collection.
        let is_its_own = |key: &Key| !key.names.is_empty() && !self.names.is_empty() && self.may_have_key(key);
        let led_to = location.as_deref().and_then(route::main_key).filter(is_its_own).map(|key| key.id);
        let in_json = || {
            let id = id_in(&serde_json::from_slice(&reply.body).ok()?, &self.markers, true)?;
            let is_echo = sent.fields.iter().any(|field| field.name == "id" && field.value == id);
            (!is_echo && !self.is_other(&Key { names: Vec::from_iter(self.names.clone()), id: id.clone() }))
                .then_some(id)
        };
        let id = led_to.or_else(in_json);
        self.ids.extend(id);
        // An address that holds what was typed makes its page say so, whether the record is there or not.
        let without_echo =
            |address: String| match route::query(&address).iter().any(|(_, it)| self.markers.contains(it)) {
                true => address.split('?').next().unwrap_or_default().to_owned(),
                false => address,
            };
        let page = location.filter(|_| reply.status >= 300).map(without_echo);
        page.iter().for_each(|address| self.note_page(address));
        if reply.status == 201 {
            self.state = RecordState::Stored;
        }
    }
}

/// The id of the innermost object that has a marker among its own values. With `or_any`, a reply that has no marker at
/// all gives its outermost id.
fn id_in(json: &Value, markers: &[String], or_any: bool) -> Option<String> {
    let fields = json_fields(json);
    let split =
        |name: &str| name.rsplit_once('/').map_or((String::new(), name.to_owned()), |it| (it.0.into(), it.1.into()));
    let ids = fields.iter().filter(|it| ["id", "_id", "pk", "uuid"].contains(&&*split(&it.name).1.to_lowercase()));
    let ids = Vec::from_iter(ids.filter(|it| !["", "null"].contains(&&*it.value)));
    let marked =
        Vec::from_iter(fields.iter().filter(|it| markers.iter().any(|marker| bare(&it.value) == bare(marker))));
    let beside = BTreeSet::from_iter(
        ids.iter().filter(|id| marked.iter().any(|it| split(&it.name).0 == split(&id.name).0)).map(|id| &id.value),
    );
    let is_in_list = |name: &str| name.split('/').any(route::is_number);
    match beside.len() {
        1 => beside.first().map(|id| (*id).clone()),
        0 if or_any && marked.is_empty() => {
            ids.iter().filter(|id| !is_in_list(&id.name)).min_by_key(|id| id.name.len()).map(|id| id.value.clone())
        }
        _ => None,
    }
}

impl Ledger {
    pub fn new(unique: &str) -> Self {
        Self { unique: unique.to_owned(), ..Self::default() }
    }

    pub fn is_unique(&self, value: &str) -> bool {
        crate::unique::is_in(value, &self.unique)
    }

    /// Those of the records that are still there.
    pub fn markers(&self) -> Vec<String> {
        self.records.iter().filter(|it| it.is_live()).flat_map(|it| it.markers.clone()).collect()
    }

    /// True if the value is a part of what a record is known by.
    pub fn knows(&self, value: &str) -> bool {
        self.markers().iter().any(|marker| carries(marker, value))
    }

    /// The record with the longest marker that `text` has, on the page at `address`.
    fn shown_in(&self, text: &str, address: &str, keys: &[Key]) -> Option<usize> {
        let length = |record: &Record| {
            let can_be_told = record.state == RecordState::Found
                || record.checked.contains(&route::route_of(address))
                || (record.state == RecordState::Stored && keys.iter().any(|key| record.has_key(key)));
            let shows = |marker: &&String| match self.is_unique(marker) {
                true => carries(text, marker),
                false => can_be_told && mentions(text, marker) && !keys.iter().take(1).any(|key| record.is_other(key)),
            };
            record.markers.iter().filter(shows).map(String::len).max().filter(|_| record.is_live())
        };
        let lengths = self.records.iter().enumerate().filter_map(|(at, record)| Some((length(record)?, at)));
        lengths.max().map(|(_, at)| at)
    }

    /// Learns from a row that shows a marker. Gives its record, unless the row is about another that only refers to it.
    pub fn see_row(&mut self, row: &Row, address: &str) -> Option<usize> {
        let here = route::keys(address);
        // A link to `#` has the id of the page that the list is on.
        let key_of = |url: &str| route::main_key(url).filter(|key| !here.contains(key));
        let linked = Vec::from_iter(row.links.iter().filter_map(|link| Some((link, key_of(&link.url)?))));
        let at = self.shown_in(&row.text, address, &row.keys(address))?;
        let (unique, record) = (self.unique.clone(), &mut self.records[at]);
        let is_named = |text: &str, record: &Record| record.markers.iter().any(|marker| carries(text, marker));
        let is_title = |text: &str, record: &Record| {
            record.state == RecordState::Found || record.markers.iter().any(|it| bare(it).len() * 2 > bare(text).len())
        };
        let main = linked.iter().find(|(link, _)| is_named(&link.text, record)).or(linked.first());
        match main {
            Some((link, key)) if is_named(&link.text, record) && is_title(&link.text, record) => {
                // An id that is not the record's shows it to be a namesake.
                if record.adopt(key.clone()) {
                    record.note_page(&link.url);
                } else if !record.is_other(key) && !bare(&row.text).contains(&unique) {
                    return None;
                }
            }
            Some((link, key)) if !key.names.is_empty() && record.may_have_key(key) => {
                record.adopt(key.clone());
                record.note_page(&link.url);
            }
            // The row's title is another record's.
            Some((link, key)) if !record.is_other(key) && row.text.starts_with(&link.text) && !link.text.is_empty() => {
                return None;
            }
            _ => {}
        }
        // An address may name the record by its marker.
        let slugged = row.links.iter().filter(|link| is_named(&link.text, record)).find_map(|link| {
            let segments = route::segments(&link.url);
            let slug = segments.last().filter(|part| record.markers.iter().any(|marker| bare(marker) == bare(part)))?;
            Some((Key { names: route::names_in(&segments[..segments.len() - 1]), id: slug.clone() }, &link.url))
        });
        if let Some((key, url)) = slugged {
            record.ids.insert(key.id);
            record.names.extend(key.names);
            record.note_page(url);
        }
        for key in row.forms.iter().filter_map(|url| key_of(url)) {
            if record.may_have_key(&key) {
                record.adopt(key);
            }
        }
        // The box that picks a row is its first. A form's boxes are settings, and 1 mostly means only that they are on.
        if let Some((name, id)) = row.boxes.first().filter(|(_, id)| row.is_listed && is_id(id)) {
            let key = Key { names: nouns_of(name), id: id.clone() };
            let is_alone = row.boxes.iter().filter(|(_, id)| is_id(id)).count() == 1;
            if route::is_id_field(name)
                || (is_alone && (id != "1" || key.names.iter().any(|it| record.names.contains(it))))
            {
                record.adopt(key);
            }
        }
        record.state = if record.state == RecordState::Sent { RecordState::Stored } else { record.state };
        record.note_page(address);
        Some(at)
    }

    /// True if the address has the record's id, or its marker in the place of one.
    pub fn is_address_of(&self, at: usize, address: &str) -> bool {
        let record = &self.records[at];
        let is_slug = |part: &String| record.markers.iter().any(|it| self.is_unique(it) && carries(part, it));
        route::keys(address).iter().any(|key| record.has_key(key))
            || (record.is_live() && route::segments(address).iter().any(is_slug))
    }

    /// Learns from a page whose first heading or first field has `title`. Gives the record that it is about.
    pub fn see_page(&mut self, title: &str, address: &str) -> Option<usize> {
        let key = route::main_key(address);
        let by_key = (0..self.records.len()).find(|at| self.is_address_of(*at, address));
        // A search says in its heading what it was for.
        let is_search =
            route::query(address).iter().any(|(_, value)| self.markers().iter().any(|it| carries(value, it)));
        let shown = self.shown_in(title, address, key.as_slice()).filter(|_| !is_search);
        let Some((at, key)) = shown.zip(key).filter(|_| by_key.is_none()) else { return by_key };
        let record = &mut self.records[at];
        let is_its_page = record.adopt(key);
        is_its_page.then(|| record.note_page(address)).map(|()| at)
    }

    /// Learns the ids that a reply with data has beside the markers of records that have none yet.
    pub(crate) fn see_data(&mut self, sent: &Parsed, reply: &Reply) {
        let names = [route::names_in(&route::segments(&sent.message.url)), nouns_of(&sent.operation)].concat();
        let unique = self.unique.clone();
        let is_unknown = |record: &&mut Record| {
            record.is_live()
                && record.ids.is_empty()
                && record.markers.iter().any(|marker| marker.contains(&unique))
                && names.iter().any(|name| record.names.contains(name))
        };
        for record in self.records.iter_mut().filter(is_unknown) {
            let id = serde_json::from_slice(&reply.body).ok().and_then(|json| id_in(&json, &record.markers, false));
            record.ids.extend(id);
        }
    }

    /// For a cleanup: whatever shows or is addressed by `value` is the run's.
    pub fn find(&mut self, value: &str, key: Option<Key>) -> usize {
        let mut record = Record { state: RecordState::Found, markers: vec![value.to_owned()], ..Record::default() };
        key.into_iter().for_each(|key| _ = record.adopt(key));
        self.records.push(record);
        self.records.len() - 1
    }
}
