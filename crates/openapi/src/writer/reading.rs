//! The requests that show that a write lasted.

use serde_json::{Map, Value, json};
use trodden_flow::{Action, Method, Request, ResponseCheck, Step, Text, TextTest};

use crate::creators::Fields;
use crate::operation::Operation;
use crate::samples::{UNIQUE, is_marked};
use crate::writer::Writer;
use crate::writer::records::Address;

const STORED: &str = "See that it was stored";

impl<'a> Writer<'a> {
    /// False if no `GET` shows the record.
    pub(super) fn read_back(&mut self, addresses: &[Address], sent: &Value) -> bool {
        let Some((reader, mut request)) = self.reading(addresses) else { return false };
        request.expect.json = self.echo(reader, sent);
        self.see(STORED, request);
        true
    }

    /// For a record with no path of its own. A list that takes a query may come in pages, and show it on a later one.
    pub(super) fn find_in_list(&mut self, creator: &Operation<'_>, keys: &[String], sent: &Value) -> bool {
        let list = [Address { shape: creator.shape.clone(), keys: keys.to_vec() }];
        let Some((lister, mut request)) = self.reading(&list) else { return false };
        let is_whole = self.is_inside_own(&creator.shape) || lister.parameters.iter().all(|it| it["in"] != "query");
        let listed = Fields::of_listed(self.api, lister.reply_schema()).unwrap_or_default();
        let shown = self.echo_in(&json!({ "properties": listed.all }), sent);
        if !is_whole || !shown.is_some_and(|it| is_marked(&it)) {
            return false;
        }
        request.expect.body = Some(Text::Rule(Box::new(TextTest::Contains(UNIQUE.into()).into())));
        self.see(STORED, request);
        true
    }

    /// False if no `GET` can tell.
    pub(super) fn expect_absent(&mut self, addresses: &[Address], intent: &str) -> bool {
        let Some((reader, request)) = self.reading(addresses) else { return false };
        let status = if !reader.answers("404") && reader.answers("410") { 410 } else { 404 };
        self.see(intent, Request { expect: ResponseCheck { status: Some(status), ..Default::default() }, ..request });
        true
    }

    /// Reads an edit back, and notes what the flow would not miss if it were lost.
    pub(super) fn read_change(&mut self, addresses: &[Address], before: &Value, sent: &Value) {
        let reader = self.reading(addresses).map(|(reader, _)| reader);
        let [old, new] = [before, sent].map(|it| self.echo(reader?, it));
        self.read_back(addresses, sent);
        let Some(new) = new.filter(|new| Some(new) != old.as_ref()) else { return self.note_unread() };
        let is_read = |name: &str| {
            new.get(name).is_some() || new.as_object().into_iter().flatten().any(|it| it.1.get(name).is_some())
        };
        let unread =
            sent.as_object().into_iter().flatten().filter(|(name, it)| before[*name] != **it && !is_read(name));
        self.details.extend(unread.map(|(name, _)| format!("the change of `{name}` cannot be read back")));
    }

    pub(super) fn note_unread(&mut self) {
        self.details.push("no change can be read back, so it would not notice one that is lost".into());
    }

    /// The sent values that the operation's reply should have as they are.
    pub(super) fn echo(&self, reader: &Operation<'_>, sent: &Value) -> Option<Value> {
        let schema = self.api.flatten(reader.reply_schema());
        self.echo_in(&schema, sent).or_else(|| {
            let sent_fields = sent.as_object()?.keys().map(|name| (name.clone(), json!({})));
            let body = Fields::of(self.api, &json!({ "properties": Map::from_iter(sent_fields) }));
            let name = Fields::of_record(self.api, &schema, &body, &["id".into()]).within?;
            Some(json!({ &name: self.echo_in(&self.api.flatten(&schema["properties"][&name]), sent)? }))
        })
    }

    fn echo_in(&self, schema: &Value, sent: &Value) -> Option<Value> {
        let echo = |(name, value): (&String, &Value)| {
            let shown = self.api.flatten(&schema["properties"][name]);
            if shown["writeOnly"] == true || name.to_lowercase().contains("password") || name == "id" {
                return None;
            }
            let is_alike = match value {
                Value::Object(_) => return Some((name.clone(), self.echo_in(&shown, value)?)),
                Value::String(text) => shown["type"] == "string" && comes_back_as_sent(text, &shown),
                Value::Array(all) => {
                    matches!(&all[..], [Value::String(text)] if text.contains(UNIQUE))
                        && self.api.flatten(&shown["items"])["type"] == "string"
                }
                Value::Number(_) => shown["type"] == "integer" || shown["type"] == "number",
                _ => value.is_boolean() && shown["type"] == "boolean",
            };
            is_alike.then(|| (name.clone(), value.clone()))
        };
        let echoed = Map::from_iter(sent.as_object()?.iter().filter_map(echo));
        (!echoed.is_empty()).then(|| echoed.into())
    }

    /// The first `GET` that can be called at one of the addresses.
    fn reading(&mut self, addresses: &[Address]) -> Option<(&'a Operation<'a>, Request)> {
        addresses.iter().find_map(|it| {
            let reader = self.find(Method::Get, &it.shape)?;
            Some((reader, self.request(reader, &it.keys).ok()?))
        })
    }

    pub(super) fn see(&mut self, intent: &str, request: Request) {
        self.steps.push(Step { intent: Some(intent.into()), ..Action::Request(request).into() });
    }
}

/// Apps rewrite times, decimals and the like.
fn comes_back_as_sent(text: &str, shown: &Value) -> bool {
    let is_code = shown["pattern"].is_string() && shown["format"].is_null() && text.parse::<f64>().is_err();
    text.contains(UNIQUE) || shown["enum"].is_array() || shown["format"] == "date" || is_code
}
