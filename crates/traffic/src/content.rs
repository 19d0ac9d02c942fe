//! What a message says: its fields, and what it calls where one address serves for everything.

use std::collections::BTreeSet;
use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use graphql_parser::query::{Definition, OperationDefinition, Selection};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::route::{self, is_number};
use crate::text::{carries, is_opaque};
use crate::{Channel, Message, words};

/// In JSON, the name is a path such as `author/tags/0`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Message", into = "Message")]
pub struct Parsed {
    pub message: Message,
    /// Those of the query, and then those of the body.
    pub fields: Vec<Field>,
    /// Such as a GraphQL mutation's first field, or a form's `action`. Empty if it has none.
    pub operation: String,
    /// It is GraphQL, and has no mutation.
    pub is_query: bool,
}

impl Field {
    /// One name for all the items of a list.
    pub fn plain_name(&self) -> String {
        let parts = self.name.split(['/', '[', ']']).filter(|part| !part.is_empty() && !is_number(part));
        Vec::from_iter(parts).join("/")
    }

    /// True for what shows that the page sent it, and not another site.
    pub fn is_token(&self) -> bool {
        let name = self.name.to_lowercase();
        words::TOKEN.list().iter().any(|word| name.contains(word)) && self.value.len() >= 6
    }
}

impl From<Message> for Parsed {
    fn from(message: Message) -> Self {
        Self::new(message)
    }
}

impl From<Parsed> for Message {
    fn from(parsed: Parsed) -> Self {
        parsed.message
    }
}

impl Parsed {
    pub fn new(message: Message) -> Self {
        let in_query = route::query(if message.channel == Channel::Storage { "" } else { &message.url });
        let mut fields = Vec::new();
        in_query.into_iter().chain(body_fields(&message)).for_each(|(name, value)| add_field(name, value, &mut fields));
        let documents = Vec::from_iter(fields.iter().filter_map(|field| graphql(field, &fields)));
        let items = fields
            .iter()
            .filter_map(|it| it.name.split_once('/'))
            .map(|(item, _)| item)
            .filter(|it| route::is_number(it));
        // An item of a batch may name its document by a hash, and a query may be what is stored.
        let is_whole = documents.len() >= BTreeSet::from_iter(items).len()
            && !["PUT", "PATCH", "DELETE"].contains(&&*message.method);
        let is_query = !documents.is_empty() && is_whole && documents.iter().all(|it| !it.is_mutation);
        let called = documents.into_iter().max_by_key(|it| it.is_mutation);
        let operation = match called {
            Some(called) => {
                fields.retain(|field| field.name.rsplit('/').next() != Some("query"));
                fields.extend(called.arguments);
                called.name
            }
            None => operation_in(&fields, message.channel),
        };
        Self { message, fields, operation, is_query }
    }

    /// What a flow may call a GraphQL request by: its operations' names, and the first field of each.
    pub fn operation_names(message: &Message) -> Vec<String> {
        let mut fields = Vec::new();
        let all = route::query(&message.url).into_iter().chain(body_fields(message));
        all.for_each(|(name, value)| add_field(name, value, &mut fields));
        let given = fields.iter().filter(|it| it.name.rsplit('/').next() == Some("operationName"));
        let called = fields.iter().filter_map(|field| graphql(field, &fields)).flat_map(|it| [it.name, it.own_name]);
        called.chain(given.map(|it| it.value.clone())).collect()
    }

    /// Those of its query and of its form, by their names as they were sent.
    pub fn form_fields(message: &Message) -> Vec<(String, String)> {
        route::query(&message.url).into_iter().chain(body_fields(message)).collect()
    }

    /// True if it is known to change nothing: a GraphQL query, or a safe method with no token in its address.
    pub fn is_read(&self) -> bool {
        // A key that opens an API is sent with every read. One that guards against other sites is sent with writes.
        let guards = |field: &Field| {
            let is_plain_token = field.name.to_lowercase().ends_with("token") && !field.name.starts_with('_');
            field.is_token()
                && (!is_plain_token || self.message.channel == Channel::Document || self.says(words::DELETE))
        };
        let has_token = self.message.method == "GET" && self.fields.iter().any(guards);
        self.is_query
            || self.message.channel == Channel::File
            || (self.message.has_safe_method() && !has_token && self.operation_is_no_mutation())
    }

    fn operation_is_no_mutation(&self) -> bool {
        !route::query(&self.message.url).iter().any(|(name, value)| {
            graphql(&Field { name: name.clone(), value: value.clone() }, &[]).is_some_and(|it| it.is_mutation)
        })
    }

    /// Such as `POST /books/*` or `POST /graphql addBook`. It is the same in every run.
    pub fn shape(&self, unique: &str) -> String {
        let Message { method, url, channel, .. } = &self.message;
        let route = route::template(url, unique);
        let shape = match channel {
            Channel::Socket => format!("the WebSocket message to {route} {}", self.operation),
            Channel::Storage => format!("the change to {method} {route}"),
            _ => format!("{method} {route} {}", self.operation),
        };
        shape.trim_end().to_owned()
    }

    /// The shape, the site and the names of the fields, which tell a read from a write at one address.
    pub fn signature(&self, unique: &str) -> String {
        let named = self.fields.iter().filter(|_| self.message.channel != Channel::Storage);
        let names = BTreeSet::from_iter(named.map(|field| route::template(&field.plain_name(), unique)));
        format!("{} {} {names:?}", self.site(), self.shape(unique))
    }

    /// Empty for storage.
    pub fn site(&self) -> String {
        let url = url::Url::parse(&self.message.url).ok().filter(|_| self.message.channel != Channel::Storage);
        url.as_ref().map(route::site_of).unwrap_or_default()
    }

    /// True if the value is in a field or in the path, in whatever dress.
    pub fn carries(&self, value: &str) -> bool {
        let in_path = route::segments(&self.message.url);
        self.fields.iter().map(|field| &field.value).chain(&in_path).any(|text| carries(text, value))
    }

    /// True if one of the words is in the operation, or in a short part of the path. A long one is a record's title.
    pub fn says(&self, list: words::Words) -> bool {
        let segments = route::segments(&self.message.url);
        let short = segments.iter().filter(|part| crate::text::words_of(part).len() <= 3);
        short.chain([&self.operation]).any(|name| list.are_in(name))
    }

    pub fn may_delete(&self) -> bool {
        self.message.method == "DELETE" || self.says(words::DELETE)
    }

    /// True if it says that it is for all records, whichever it names besides.
    pub fn is_sweeping(&self) -> bool {
        let is_all = |field: &Field| {
            let is_off = ["", "0", "false", "off", "no", "null"].contains(&&*field.value.to_lowercase());
            !is_off && crate::text::words_of(&field.name).last().is_some_and(|word| words::ALL.has(word))
        };
        self.says(words::ALL) || (self.may_delete() && self.fields.iter().any(is_all))
    }
}

fn body_fields(message: &Message) -> Vec<(String, String)> {
    let (kind, text) = (message.header("content-type").unwrap_or_default(), String::from_utf8_lossy(&message.body));
    // Protocols over a WebSocket put a number or a name before the JSON.
    let json =
        if message.channel == Channel::Socket { text.find(['[', '{']).map_or("", |at| &text[at..]) } else { &text };
    if let Ok(boundary) = multer::parse_boundary(kind) {
        multipart_fields(message.body.clone(), boundary)
    } else if is_structured(json) {
        vec![(String::new(), json.to_owned())]
    } else if kind.contains("urlencoded") {
        url::form_urlencoded::parse(&message.body).into_owned().collect()
    } else {
        Vec::from_iter((!text.is_empty()).then(|| (String::new(), text.into_owned())))
    }
}

/// A file counts as its name.
fn multipart_fields(body: Vec<u8>, boundary: String) -> Vec<(String, String)> {
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    let mut next = || {
        let part = parts.next_field().now_or_never()?.ok()??;
        let (name, file) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        Some((name, file.or_else(|| part.text().now_or_never()?.ok())?))
    };
    std::iter::from_fn(&mut next).collect()
}

fn is_structured(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// A value that is JSON itself is taken apart.
fn add_field(name: String, value: String, fields: &mut Vec<Field>) {
    match serde_json::from_str(&value).ok().filter(|_| value.trim_start().starts_with(['[', '{'])) {
        Some(json) => add_json(&name, &json, fields),
        None => fields.push(Field { name, value }),
    }
}

fn add_json(name: &str, json: &Value, fields: &mut Vec<Field>) {
    let below = |key: &dyn std::fmt::Display| if name.is_empty() { key.to_string() } else { format!("{name}/{key}") };
    match json {
        Value::Object(entries) => entries.iter().for_each(|(key, value)| add_json(&below(key), value, fields)),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| add_json(&below(&at), item, fields)),
        Value::String(text) => add_field(name.to_owned(), text.clone(), fields),
        other => fields.push(Field { name: name.to_owned(), value: other.to_string() }),
    }
}

pub fn json_fields(json: &Value) -> Vec<Field> {
    let mut fields = Vec::new();
    add_json("", json, &mut fields);
    fields
}

fn operation_in(fields: &[Field], channel: Channel) -> String {
    let selects = |field: &&Field| {
        let name = field.plain_name().trim_start_matches('_').to_lowercase();
        let is_listed = words::OPERATION.has(&name) || (channel == Channel::Socket && ["", "type"].contains(&&*name));
        let is_word = field.value.starts_with(char::is_alphabetic) && !field.value.contains(char::is_whitespace);
        // Further places in a frame's list are its arguments.
        let is_argument = name.is_empty() && field.name != "0";
        is_listed && is_word && !is_argument && !is_opaque(&field.value) && channel != Channel::Storage
    };
    Vec::from_iter(fields.iter().filter(selects).map(|field| field.value.as_str())).join(" ")
}

struct Called {
    /// The operation's, if it has one.
    own_name: String,
    name: String,
    is_mutation: bool,
    /// Those that are written into the document.
    arguments: Vec<Field>,
}

/// The operation that a field's GraphQL document asks for. A mutation counts unless another is chosen by name.
fn graphql(field: &Field, fields: &[Field]) -> Option<Called> {
    let beside = field.name.strip_suffix("query").filter(|above| above.is_empty() || above.ends_with('/'))?;
    let chosen = fields.iter().find(|it| it.name == format!("{beside}operationName")).map(|it| it.value.as_str());
    let document = graphql_parser::parse_query::<&str>(&field.value).ok()?;
    let operations = document.definitions.iter().filter_map(|definition| match definition {
        Definition::Operation(OperationDefinition::SelectionSet(set)) => Some((None, false, set)),
        Definition::Operation(OperationDefinition::Query(it)) => Some((it.name, false, &it.selection_set)),
        Definition::Operation(OperationDefinition::Subscription(it)) => Some((it.name, false, &it.selection_set)),
        Definition::Operation(OperationDefinition::Mutation(it)) => Some((it.name, true, &it.selection_set)),
        Definition::Fragment(_) => None,
    });
    let (name, is_mutation, set) =
        operations.max_by_key(|(name, is_mutation, _)| (name.is_some() && *name == chosen, *is_mutation))?;
    let called = Vec::from_iter(set.items.iter().filter_map(|item| match item {
        Selection::Field(called) => Some(called),
        _ => None,
    }));
    let written = called
        .iter()
        .flat_map(|it| &it.arguments)
        .map(|(name, value)| Field { name: (*name).to_owned(), value: value.to_string().trim_matches('"').to_owned() });
    Some(Called {
        own_name: name.unwrap_or_default().to_owned(),
        name: called.first().map(|it| it.name).or(name).unwrap_or_default().to_owned(),
        is_mutation,
        arguments: written.filter(|it| !it.value.starts_with('$')).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str, body: &str) -> Parsed {
        Parsed::new(Message::example(line, body))
    }

    #[test]
    fn only_a_safe_method_without_a_token_and_a_graphql_query_are_known_to_read() {
        for (line, body, is_read) in [
            ("GET /books/1", "", true),
            ("GET /books?access_token=abc123def456", "", true),
            ("GET /post.php?post=4&action=trash&_nonce=0a1b2c3d4e", "", false),
            ("GET /graphql?query=mutation{drop}", "", false),
            ("POST /search", "q=red", false),
            ("POST /api/analytics/poll", "", false),
            ("POST /graphql", r#"{"query": "query Books { books }"}"#, true),
            ("POST /graphql", r#"{"query": "{ books(note: \"mutation { a }\") }"}"#, true),
            ("POST /graphql", r#"{"query": "fragment F on B { id } mutation { drop { ...F } }"}"#, false),
            ("POST /graphql", r##"{"query": "# query\nmutation ($a: A = {b: 1}) { add }"}"##, false),
            ("POST /graphql", r#"{"query": "query A { a } mutation B { b }", "operationName": "A"}"#, true),
            ("POST /graphql", r#"{"query": "query A { a } mutation B { b }"}"#, false),
            ("POST /graphql", r#"[{"query": "{ books }"}, {"query": "mutation { add }"}]"#, false),
            ("POST /api/saved", r#"{"query": "red mugs"}"#, false),
            ("SEND ws://localhost/", r#"{"type": "subscribe", "payload": {"query": "subscription { a }"}}"#, true),
        ] {
            assert_eq!(parsed(line, body).is_read(), is_read, "{line} {body}");
        }
    }

    #[test]
    fn one_address_has_a_shape_for_each_thing_that_it_is_asked() {
        for (line, body, shape) in [
            ("POST /graphql", r#"{"query": "mutation M { addBook(id: 3) }"}"#, "POST /graphql addBook"),
            ("POST /graphql", r#"{"operationName": "Notes", "variables": {}}"#, "POST /graphql Notes"),
            ("POST /books/12", "action=delete&x=1", "POST /books/* delete"),
            ("SEND ws://localhost/live", r#"421["add",{"text":"a"}]"#, "the WebSocket message to /live add"),
        ] {
            assert_eq!(parsed(line, body).shape("k3y"), shape);
        }
    }

    #[test]
    fn a_value_is_found_beside_a_file() {
        let part =
            |head: &str, value: &str| format!("--b\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n");
        let body = part(r#"name="photo"; filename="a.png""#, "") + &part(r#"name="city""#, "Bad Ems") + "--b--\r\n";
        let headers = vec![("Content-Type".into(), "multipart/form-data; boundary=b".into())];
        let sent = Parsed::new(Message { headers, ..Message::example("POST /me", &body) });
        assert!(sent.carries("Bad Ems") && sent.carries("a.png") && !sent.carries("Oslo"));
    }
}
