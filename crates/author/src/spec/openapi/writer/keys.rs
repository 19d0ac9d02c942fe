//! The keys in a request's body. None may be that of a record which was there before, since a write could replace it.

use serde_json::{Value, json};
use trodden_flow::{Method, fs};

use super::{Record, Refusable, Writer};
use crate::explore::wording::pattern;
use crate::shield::singular;
use crate::spec::openapi::operation::Operation;
use crate::spec::openapi::samples::{allows_unique, as_text};

/// Past the ids that most databases have given out, and within 32 bits.
const UNLIKELY_NUMBER: i64 = 1_987_654_321;

/// What a body or a reply may call the key that a path calls `name`, the likeliest first.
pub(super) fn fields_for(name: &str) -> Vec<String> {
    let last_word = pattern("[A-Z][a-z]*$|[a-z]+$").find(name).map(|it| it.as_str().to_lowercase()).unwrap_or_default();
    let is_id = ["id", "pk", "uuid", "key"].contains(&&*last_word);
    [name.to_owned(), last_word].into_iter().chain(is_id.then(|| "id".to_owned())).collect()
}

impl<'a> Writer<'a> {
    /// What the paths of a collection's records call their key.
    pub(super) fn key_name(&self, collection: &str) -> &'a str {
        let item = self.operations.iter().find(|it| it.shape().starts_with(&format!("{collection}/{{}}")));
        let mut names =
            item.into_iter().flat_map(|it| it.path.split('{').skip(1)).filter_map(|it| it.split('}').next());
        names.nth(collection.matches("{}").count()).unwrap_or("id")
    }

    /// Where the client chooses a new record's key, it is this run's own, or else the flow first sees that it is free.
    pub(super) fn choose_free_key(
        &mut self,
        creator: &Operation<'_>,
        schema: &Value,
        sent: &mut Value,
    ) -> Refusable<()> {
        let (collection, schema) = (creator.shape(), self.api.flatten(schema));
        let mut fields = fields_for(self.key_name(&collection)).into_iter().chain(["id".to_owned()]);
        let Some(field) = fields.find(|it| !sent[it].is_null()) else { return Ok(()) };
        let (rules, key) = (self.api.flatten(&schema["properties"][&field]), &mut sent[&field]);
        let is_made = |it: &Record| it.sent.is_some() && *key == it.key;
        if as_text(key).contains("{{unique}}") || self.records.values().any(is_made) {
            return Ok(());
        } else if key.is_string() && allows_unique(&rules) {
            *key = "{{unique}}".into();
            return Ok(());
        } else if key.is_i64()
            && ["enum", "maximum", "exclusiveMaximum", "multipleOf"].iter().all(|it| rules[it].is_null())
        {
            *key = UNLIKELY_NUMBER.into();
        }
        let (before, steps) = (self.records.clone(), self.steps.len());
        self.records.insert(collection.clone(), Record { key: as_text(key), sent: None });
        self.expect_absent(&format!("{collection}/{{}}"), "See that the key is free");
        self.records = before;
        let why = || format!("its `{field}` might be some record's already, and the flow cannot look");
        (self.steps.len() > steps).then_some(()).ok_or_else(why)
    }

    /// Gives a field such as `author_id` the key of a new author, and an edit its record's own. Returns the keys that are numbers.
    pub(super) fn link_records(&mut self, operation: &Operation<'_>, sent: &mut Value) -> Refusable<Vec<String>> {
        let (mut numbers, shape) = (Vec::new(), operation.shape());
        let own = shape.strip_suffix("/{}");
        for (name, value) in sent.as_object_mut().into_iter().flatten() {
            let is_own_key = |collection: &&str| name == "id" || fields_for(self.key_name(collection)).contains(name);
            let collection = match (own.filter(is_own_key), self.collection_named_by(name, value)) {
                (Some(collection), _) => collection.to_owned(),
                (None, Some(collection)) => {
                    self.key_for(&collection, &json!({ "name": "id" }), false)
                        .map_err(|why| format!("`{name}`: {why}"))?;
                    collection
                }
                (None, None) => continue,
            };
            let Some(key) = self.records.get(&collection).map(|it| it.key.clone()) else { continue };
            numbers.extend((value.is_number() || value[0].is_number()).then(|| key.clone()));
            *value = if value.is_array() { json!([key]) } else { key.into() };
        }
        Ok(numbers)
    }

    /// `author_id` and `authorIds` name the authors. So do `author` and `authors`, if they hold what looks like a key.
    fn collection_named_by(&self, field: &str, value: &Value) -> Option<String> {
        let plain = |name: &str| fs::slug(name).replace('-', "");
        let first = value.get(0).unwrap_or(value);
        let is_like_key = first.is_i64() || first.as_str().is_some_and(|it| pattern("^[0-9a-f-]{36}$").is_match(it));
        let noun = match pattern("^(.+?)(_id|Id|ID)s?$").captures(field) {
            Some(found) => plain(&found[1]),
            None if !is_like_key => return None,
            None if value.is_array() => singular(&plain(field)),
            None => plain(field),
        };
        let shapes = self.operations.iter().filter(|it| it.method != Method::Delete).map(Operation::shape);
        shapes.into_iter().find(|shape| shape.rsplit('/').next().is_some_and(|last| singular(&plain(last)) == noun))
    }
}
