//! The keys in a request's body. None may be that of a record which was there before, since a write could replace it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use trodden_common::{pattern, singular};
use trodden_flow::{Method, fs};

use crate::creators::{Creator, Home, Key};
use crate::operation::{Operation, PathParameter};
use crate::samples::{UNIQUE, allows_unique, as_text, is_marked};
use crate::writer::records::Address;
use crate::writer::{Refusable, Writer};

/// Past the ids that most databases have given out, and within 32 bits.
const UNLIKELY_NUMBER: i64 = 1_987_654_321;
static UUID: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9a-f-]{36}$"));
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern("^(.+?)(_id|Id|ID)s?$"));

impl<'a> Writer<'a> {
    /// Where the client chooses a new record's key, it is this run's own, or else the flow first sees that it is free.
    pub(super) fn choose_free_key(
        &mut self,
        creator: &Creator<'_>,
        path: &[String],
        schema: &Value,
        sent: &mut Value,
    ) -> Refusable<()> {
        let mut fields = creator.homes.iter().filter_map(Home::key_field).chain(["id"]);
        let Some(field) = fields.find(|it| !sent[it].is_null()) else { return Ok(()) };
        let (rules, key) = (self.api.flatten(&self.api.flatten(schema)["properties"][field]), &mut sent[field]);
        let mut made = self.records.iter().filter(|it| it.maker.is_some()).flat_map(|it| &it.addresses);
        if is_marked(key) || made.any(|it| it.keys.last().is_some_and(|own| key == own)) {
            return Ok(());
        } else if key.is_string() && allows_unique(&rules) {
            *key = UNIQUE.into();
            return Ok(());
        } else if key.is_i64()
            && ["enum", "maximum", "exclusiveMaximum", "multipleOf"].iter().all(|it| rules[it].is_null())
        {
            *key = UNLIKELY_NUMBER.into();
        }
        let address = |home: &Home| {
            let outer = home.keys.split_last()?.1.iter().map(|it| match it {
                Key::Path(at) => path.get(*at).cloned(),
                _ => None,
            });
            Some(Address { shape: home.shape.clone(), keys: outer.chain([Some(as_text(key))]).collect::<Option<_>>()? })
        };
        let addresses = Vec::from_iter(creator.homes.iter().filter_map(address));
        let why = || format!("its `{field}` might be some record's already, and the flow cannot look");
        self.expect_absent(&addresses, "See that the key is free").then_some(()).ok_or_else(why)
    }

    /// Gives a field such as `author_id` the key of a new author, and each of the `own` fields the path's `last` key.
    /// Returns the keys that are numbers.
    pub(super) fn link_records(
        &mut self,
        sent: &mut Value,
        own: &[String],
        last: Option<&String>,
    ) -> Refusable<Vec<String>> {
        let mut numbers = Vec::new();
        for (name, value) in sent.as_object_mut().into_iter().flatten() {
            let key = if own.contains(name) {
                last.cloned()
            } else if let Some(collection) = self.collection_named_by(name, value) {
                let mut parameters = collection.path_parameters();
                parameters.push(PathParameter { name: "id", written: &Value::Null });
                let keys = self.keys_for(&format!("{}/{{}}", collection.shape), &parameters, false);
                keys.map_err(|why| format!("`{name}`: {}", why.trim_start_matches("`id`: ")))?.pop()
            } else {
                None
            };
            let Some(key) = key else { continue };
            numbers.extend((value.is_number() || value[0].is_number()).then(|| key.clone()));
            *value = if value.is_array() { json!([key]) } else { key.into() };
        }
        Ok(numbers)
    }

    /// `author_id` and `authorIds` name the authors. So do `author` and `authors`, if they hold what looks like a key.
    fn collection_named_by(&self, field: &str, value: &Value) -> Option<&'a Operation<'a>> {
        let plain = |name: &str| fs::slug(name).replace('-', "");
        let first = value.get(0).unwrap_or(value);
        let is_like_key = first.is_i64() || first.as_str().is_some_and(|it| UUID.is_match(it));
        let noun = match REFERENCE.captures(field) {
            Some(found) => plain(&found[1]),
            None if !is_like_key => return None,
            None if value.is_array() => singular(&plain(field)),
            None => plain(field),
        };
        let mut all = self.operations.iter().filter(|it| it.method != Method::Delete);
        all.find(|it| it.shape.rsplit('/').next().is_some_and(|last| singular(&plain(last)) == noun))
    }
}
