//! Which record a write is about, and whether that is one of the ledger's.

use std::collections::BTreeMap;

use crate::route::{self, Key, is_id_field};
use crate::text::{bare, carries};
use crate::words::{self, nouns_of};
use crate::{Entry, Ledger, Parsed, Record, RecordState, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// The record at that place of the ledger, or something inside it.
    Own(usize),
    Foreign,
    /// It names at most a record that it would be inside of.
    Unnamed,
}

/// The values of one field, taken as ids.
struct Named {
    keys: Vec<Key>,
    /// By its name the field says which record is meant. Any other may only say where that is, or what it refers to.
    is_subject: bool,
}

/// What the message calls the collection that it goes to.
pub(crate) fn collection_of(sent: &Parsed) -> Vec<String> {
    let by_operation = Some(nouns_of(&sent.operation)).filter(|names| !names.is_empty());
    by_operation.unwrap_or_else(|| route::names_in(&route::segments(&sent.message.url)))
}

fn named_in_fields(sent: &Parsed, ledger: &Ledger) -> Vec<Named> {
    let collection = collection_of(sent);
    let is_call = sent.fields.iter().any(|field| field.name == "jsonrpc");
    let mut values = BTreeMap::<String, Vec<&str>>::new();
    // A call's own `id` only pairs it with its answer.
    for field in sent.fields.iter().filter(|it| !(it.is_token() || (is_call && it.name == "id"))) {
        // A name that has only just been made up is no record's yet.
        let is_new_name = |id: &str| ledger.is_unique(id) && !ledger.markers().iter().any(|marker| carries(id, marker));
        let ids = field.value.split(',').filter(|id| !["", "null", "0"].contains(id) && !is_new_name(id));
        values.entry(field.plain_name()).or_default().extend(ids);
    }
    let named = values.into_iter().filter(|(_, ids)| !ids.is_empty()).filter_map(|(name, ids)| {
        let mut parts = name.rsplit('/');
        let (last, above) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let is_wrapper = |part: &str| ["", "variables", "params", "input", "data", "payload", "where"].contains(&part);
        // `author/id` is an author's, and `variables/id` that of whatever is called.
        let names = match nouns_of(last) {
            names if names.is_empty() && !is_wrapper(above) => nouns_of(above),
            _ if is_wrapper(last) => Vec::new(),
            names => names,
        };
        let is_known = ledger.records.iter().any(|record| names.iter().any(|name| record.names.contains(name)));
        let look_like_ids =
            ids.iter().all(|id| route::is_id(id) && !id.contains(char::is_whitespace) && !id.starts_with('/'));
        let is_of_collection = names.is_empty() || names.iter().all(|name| collection.contains(name));
        let is_subject = is_of_collection && (is_id_field(last) || look_like_ids);
        let names = if names.is_empty() { collection.clone() } else { names };
        let keys = ids.iter().map(|id| Key { names: names.clone(), id: (*id).to_owned() }).collect();
        (is_subject || is_id_field(last) || (is_known && look_like_ids)).then_some(Named { keys, is_subject })
    });
    named.collect()
}

/// The ids by which a message says which records it is for.
pub(crate) fn ids_of(sent: &Parsed) -> Vec<String> {
    let in_path = route::keys_in_path(&route::segments(&sent.message.url)).into_iter().map(|(key, _)| key);
    let in_fields = named_in_fields(sent, &Ledger::default()).into_iter().filter(|it| it.is_subject);
    in_path.chain(in_fields.flat_map(|it| it.keys)).map(|key| key.id).collect()
}

/// `entered` is what has been typed and not sent yet. An id that only the step's row speaks for goes into the ledger.
pub(crate) fn subject_of(sent: &Parsed, ledger: &mut Ledger, step: &Step, entered: &[Entry]) -> Subject {
    let segments = route::segments(&sent.message.url);
    let (in_path, in_fields) = (route::keys_in_path(&segments), named_in_fields(sent, ledger));
    let at_hand = step.row_of.or(step.page_of).filter(|at| ledger.records[*at].is_live());
    let by_marker = |text: &str| {
        let is_called_so =
            |it: &Record| it.markers.iter().any(|marker| ledger.is_unique(marker) && carries(text, marker));
        let called = ledger.records.iter().enumerate().filter(|(_, record)| record.is_live() && is_called_so(record));
        // What a cleanup has found by the run's value is the record that the run has made, if there is one.
        called.max_by_key(|(at, record)| (record.state != RecordState::Found, *at)).map(|(at, _)| at)
    };
    let owner = |key: &Key| {
        let unnamed = at_hand.filter(|at| key.names.is_empty() && ledger.records[*at].ids.contains(&key.id));
        ledger.records.iter().position(|record| record.has_key(key)).or(unnamed).or_else(|| by_marker(&key.id))
    };
    let by_slug = |at: usize| {
        let key = Key { names: route::names_in(&segments[..at]), id: segments[at].clone() };
        ledger.records.iter().position(|record| record.has_key(&key)).or_else(|| by_marker(&key.id))
    };
    let around =
        (0..segments.len()).rev().find_map(by_slug).or_else(|| in_path.iter().rev().find_map(|it| owner(&it.0)));
    let ends_in_own = in_path.last().is_some_and(|(key, goes_on)| !goes_on && owner(key).is_some());
    let is_foreign = |named: &Named| named.keys.iter().any(|key| owner(key).is_none());
    if sent.is_sweeping() {
        return Subject::Foreign;
    } else if let Some(at) = around {
        // Below the record, one id is most likely that of something inside it.
        let is_beside = |it: &Named| {
            ends_in_own
                || it.keys.len() > 1
                || it.keys.iter().flat_map(|key| &key.names).any(|name| ledger.records[at].names.contains(name))
        };
        let others = Vec::from_iter(
            in_fields.iter().filter(|it| it.is_subject && is_beside(it) && is_foreign(it)).flat_map(|it| &it.keys),
        );
        return match (&others[..], step.row_of.filter(|row| *row != at)) {
            ([], row) => Subject::Own(row.filter(|_| ends_in_own).unwrap_or(at)),
            // A row on the record's page may send its own id there.
            ([key], Some(row)) if ledger.records[row].is_live() && ledger.records[row].may_have_key(key) => {
                Subject::Own(row)
            }
            _ => Subject::Foreign,
        };
    }

    // As in `/pages/add/7`, which says where a new one goes.
    let is_parent = |key: &Key| {
        let mut before = segments.iter().take_while(|part| **part != key.id);
        sent.message.method == "POST" && before.any(|part| words::CREATE.has(part)) && !sent.says(words::EDIT)
    };
    let last = in_path.last().filter(|(key, goes_on)| !goes_on && !is_parent(key)).map(|(key, _)| key);
    let has_own = |named: &&Named| named.keys.iter().any(|key| owner(key).is_some());
    let deciding = in_fields.iter().filter(|it| it.is_subject || has_own(it)).flat_map(|it| &it.keys);
    let mut keys = Vec::from_iter(last.into_iter().chain(deciding));
    keys.dedup_by_key(|key| key.id.clone());
    let owners = Vec::from_iter(keys.iter().map(|key| owner(key)));
    match (&keys[..], step.row_of) {
        ([_, ..], _) if owners.iter().all(Option::is_some) => owners[0].map_or(Subject::Foreign, Subject::Own),
        // A page need not show an id. Then the one that its row sends is the record's.
        ([key], Some(at)) if ledger.records[at].is_live() && ledger.records[at].may_have_key(key) => {
            let key = (*key).clone();
            ledger.records[at].ids.insert(key.id);
            ledger.records[at].names.extend(key.names);
            Subject::Own(at)
        }
        ([_, ..], _) => Subject::Foreign,
        ([], _) => {
            let is_of_collection = |at: &usize| {
                let (names, record) = (collection_of(sent), &ledger.records[*at]);
                names.is_empty() || record.names.is_empty() || names.iter().any(|name| record.names.contains(name))
            };
            // A marker that has just been typed into some other form does not make that the record's.
            let is_typed = |value: &str| at_hand.is_none() && entered.iter().any(|it| bare(&it.value) == bare(value));
            let in_body = sent.fields.iter().skip(route::query(&sent.message.url).len());
            let named = in_body
                .filter(|it| !it.value.contains('/') && !is_typed(&it.value))
                .find_map(|it| by_marker(&it.value));
            let by_row = step.row_of.filter(|_| in_fields.is_empty());
            // A message for any kind of record may say the kind in one field, and the id in another.
            let is_spelt_out = |at: &usize| {
                let (record, values) = (&ledger.records[*at], || sent.fields.iter().map(|it| &it.value));
                values().any(|it| record.ids.contains(it))
                    && values().any(|it| matches!(&nouns_of(it)[..], [name] if record.names.contains(name)))
            };
            let spelt_out = at_hand.filter(|_| in_path.is_empty() && !sent.may_delete()).filter(is_spelt_out);
            named.or(by_row).filter(is_of_collection).or(spelt_out).map_or(Subject::Unnamed, Subject::Own)
        }
    }
}
