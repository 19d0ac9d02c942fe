//! A record as a schema describes it, without the envelope that it may come in.

use serde_json::{Map, Value};

use crate::document::Api;
use crate::operation::Operation;

#[derive(Default)]
pub(crate) struct Fields {
    /// Each one's schema, flattened.
    pub all: Map<String, Value>,
    /// The envelope's field that holds it.
    pub within: Option<String>,
    pub is_list: bool,
    /// The reference that names its schema.
    name: Option<String>,
}

/// What a body or a reply may call the key that a path calls `name`, the likeliest first.
pub(crate) fn fields_for(name: &str) -> Vec<String> {
    let start = name.trim_end_matches(|c: char| c.is_ascii_lowercase());
    let start = match start.strip_suffix(|c: char| c.is_ascii_uppercase()) {
        Some(_) if start == name => start.trim_end_matches(|c: char| c.is_ascii_uppercase()),
        shorter => shorter.unwrap_or(start),
    };
    let last_word = name[start.len()..].to_lowercase();
    let is_id = ["id", "pk", "uuid", "key"].contains(&&*last_word);
    [name.to_owned(), last_word].into_iter().chain(is_id.then(|| "id".to_owned())).collect()
}

impl Fields {
    pub fn of(api: &Api, schema: &Value) -> Self {
        let flat = api.flatten(schema);
        let all = flat["properties"].as_object().into_iter().flatten().map(|(key, it)| (key.clone(), api.flatten(it)));
        let only_part = schema["allOf"].as_array().filter(|all| all.len() == 1).map_or(schema, |all| &all[0]);
        let name = only_part["$ref"].as_str().map(str::to_owned);
        Self { all: all.collect(), within: None, is_list: flat["type"] == "array", name }
    }

    pub fn of_body(api: &Api, operation: &Operation<'_>) -> Self {
        operation.body().map(|it| Self::of_record(api, &it.schema, &Self::default(), &[])).unwrap_or_default()
    }

    /// An object with one of the `keys`, or with a field of the `body`, is the record. What it holds, such as an owner, is not.
    pub fn of_record(api: &Api, schema: &Value, body: &Self, keys: &[String]) -> Self {
        let (outer, flat) = (Self::of(api, schema), api.flatten(schema));
        if outer.shares_a_field_with(body) || keys.iter().any(|key| outer.all.contains_key(key)) {
            return outer;
        }
        let objects = outer.all.iter().filter(|(name, it)| it["properties"].is_object() && !name.contains('.'));
        let mut inner =
            objects.map(|(name, _)| Self { within: Some(name.clone()), ..Self::of(api, &flat["properties"][name]) });
        inner.find(|it| outer.all.len() == 1 || it.shares_a_field_with(body)).unwrap_or(outer)
    }

    /// The records of a list, or of the only list of them in an envelope.
    pub fn of_listed(api: &Api, schema: &Value) -> Option<Self> {
        let outer = Self::of(api, schema);
        if outer.is_list {
            return Some(Self::of(api, &api.flatten(schema)["items"]));
        }
        let mut lists = outer.all.values().map(|it| Self::of(api, &it["items"])).filter(|it| !it.all.is_empty());
        lists.next().filter(|_| lists.next().is_none() && !outer.all.contains_key("id"))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        match (&self.name, &other.name) {
            (Some(own), Some(others)) => own == others,
            _ => self.all.len() > 1 && self.all == other.all,
        }
    }

    /// Not all, since a body also has what is never shown, such as a password.
    pub fn is_mostly_in(&self, other: &Self) -> bool {
        self.all.keys().filter(|name| other.all.contains_key(*name)).count() * 2 > self.all.len()
    }

    pub fn shares_a_field_with(&self, other: &Self) -> bool {
        self.all.iter().any(|(name, it)| other.all.contains_key(name) && !it["properties"].is_object())
    }

    /// The field that is called so, in any case and with any separators.
    pub fn named(&self, name: &str) -> Option<&str> {
        let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
        self.all.keys().map(String::as_str).find(|it| plain(it) == plain(name) && !it.contains('.'))
    }

    /// As `store` takes it.
    pub fn place_of(&self, field: &str) -> String {
        self.within.as_ref().map_or_else(|| field.to_owned(), |outer| format!("{outer}.{field}"))
    }
}
