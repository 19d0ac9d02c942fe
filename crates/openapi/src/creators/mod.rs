//! Which operations make a record, by what the document shows. Neither a method nor a word is enough.

mod fields;
mod homes;
mod links;

use trodden_flow::Method;

pub(super) use self::fields::{Fields, fields_for};
pub(crate) use self::homes::Home;
pub(super) use self::homes::Key;
use crate::document::Api;
use crate::operation::{Operation, find};

pub struct Creator<'a> {
    pub operation: &'a Operation<'a>,
    /// Where the new record is found: below the creating path, elsewhere, both, or if it is only listed, neither.
    pub homes: Vec<Home>,
    /// The path below its own, if nothing tells what key the new record has there.
    pub lost_at: Option<String>,
}

/// An operation that may create, with what it takes and gives.
struct Candidate<'a> {
    api: &'a Api,
    operations: &'a [Operation<'a>],
    operation: &'a Operation<'a>,
    body: Fields,
    reply: Fields,
    /// The shape of the item path below its own.
    item: Option<String>,
}

/// Those that need the fewest other records come first.
pub fn find_all<'a>(api: &'a Api, operations: &'a [Operation<'a>]) -> Vec<Creator<'a>> {
    let writes = operations.iter().filter(|it| matches!(it.method, Method::Post | Method::Put));
    let mut found = Vec::from_iter(writes.filter_map(|it| Candidate::new(api, operations, it).judge()));
    found.sort_by_key(|it| (it.is_keyed_by_path(), it.operation.method != Method::Post));
    let mut all: Vec<Creator<'a>> = Vec::new();
    for creator in found {
        // Where something else makes the record, a write to its own path is an edit.
        if !all.iter().flat_map(|it| &it.homes).any(|home| home.shape == creator.operation.shape) {
            all.push(creator);
        }
    }
    all.sort_by_key(|it| it.operation.path_parameters().len());
    all
}

impl Creator<'_> {
    /// As in `PUT /files/{name}`.
    pub fn is_keyed_by_path(&self) -> bool {
        self.operation.is_item()
    }
}

impl<'a> Candidate<'a> {
    fn new(api: &'a Api, operations: &'a [Operation<'a>], operation: &'a Operation<'a>) -> Self {
        let item = crate::creators::homes::item_below(operations, &operation.shape);
        let body = Fields::of_body(api, operation);
        let key = item.as_ref().and_then(|it| crate::creators::homes::parameters_of(operations, it).pop());
        let keys = fields_for(key.as_ref().map_or("id", |it| it.name));
        let reply = Fields::of_record(api, operation.reply_schema(), &body, &keys);
        Self { api, operations, operation, body, reply, item }
    }

    fn judge(&self) -> Option<Creator<'a>> {
        let (operation, says_created) = (self.operation, self.operation.says_created());
        // A `PUT` that does not say so replaces what is there, and a list in either direction is no one record.
        if (operation.method == Method::Put && !says_created) || self.body.is_list || self.reply.is_list {
            return None;
        } else if operation.is_item() {
            let is_kept = [Method::Get, Method::Delete].iter().any(|it| self.find(*it, &operation.shape).is_some());
            let is_made = says_created && is_kept && operation.body().is_some();
            return is_made.then(|| Creator { operation, homes: vec![Home::at(operation)], lost_at: None });
        }
        let is_below = self.item.as_ref().is_some_and(|item| self.fills(item));
        let mut homes = Vec::from_iter(self.item.iter().filter(|_| is_below).filter_map(|item| self.home_below(item)));
        let is_served =
            |home: &Home| [Method::Get, Method::Delete].iter().all(|it| self.find(*it, &home.shape).is_some());
        if says_created && !homes.iter().any(is_served) {
            homes.extend(self.home_elsewhere());
        }
        let lost_at = self.item.clone().filter(|_| is_below && homes.is_empty());
        let is_known = operation.method == Method::Post && (is_below || self.is_listed() || self.is_located());
        (is_known || !homes.is_empty()).then_some(Creator { operation, homes, lost_at })
    }

    /// True if what it takes or gives is a record of the item path below it.
    fn fills(&self, item: &str) -> bool {
        if self.operation.says_created() {
            return true;
        }
        // A path that reads as one record is that record's, as `/user` may be beside `/user/{id}`.
        let is_single = self.shown_at(&self.operation.shape).is_some_and(|it| it.is_same_as(&self.reply));
        let edits = [Method::Put, Method::Patch, Method::Post].into_iter().filter_map(|it| self.find(it, item));
        let mut known = edits.map(|it| Fields::of_body(self.api, it)).chain(self.shown_at(item));
        let is_like_item = known.any(|it| self.body.is_mostly_in(&it));
        !is_single && (is_like_item || self.gives_key_of(item) || self.linked_keys(item).is_some())
    }

    /// True if a `GET` of its own path lists such records.
    fn is_listed(&self) -> bool {
        let Some(lister) = self.find(Method::Get, &self.operation.shape) else { return false };
        Fields::of_listed(self.api, lister.reply_schema()).is_some_and(|listed| {
            self.body.is_mostly_in(&listed) && (self.operation.says_created() || listed.is_same_as(&self.reply))
        })
    }

    /// Some servers answer every `POST` with 201, and a redirect has a `Location` too, so it takes both.
    fn is_located(&self) -> bool {
        self.operation.gives_location() && self.operation.answers("201") && !self.body.all.is_empty()
    }

    fn shown_at(&self, shape: &str) -> Option<Fields> {
        Some(Fields::of_record(self.api, self.find(Method::Get, shape)?.reply_schema(), &self.body, &["id".into()]))
    }

    fn find(&self, method: Method, shape: &str) -> Option<&'a Operation<'a>> {
        find(self.operations, method, shape)
    }
}
