//! What a write sends.

use serde_json::{Value, json};
use trodden_flow::{Method, Request, template};

use crate::creators::{Creator, Fields, Home, Key, fields_for};
use crate::operation::{Body, FORM, Operation, is_json};
use crate::samples::{Sampler, as_text};
use crate::writer::{Refusable, Writer};

impl<'a> Writer<'a> {
    /// Returns what is sent, as `add_change` does.
    pub(super) fn add_new_record(
        &mut self,
        creator: &Creator<'a>,
        keys: &[String],
        request: &mut Request,
    ) -> Refusable<Value> {
        let Some(body) = creator.operation.body() else { return Ok(Value::Null) };
        let chosen = creator.homes.iter().filter_map(|home| match home.keys.last()? {
            Key::Sent(field) => Some(field),
            _ => None,
        });
        let schema = json!({ "allOf": [body.schema, { "required": Vec::from_iter(chosen) }] });
        let mut sent = Sampler::new(self.api, false).of("", &schema, body.example.as_ref(), 0);
        let own = self.key_fields(creator.operation);
        let numbers = self.link_records(&mut sent, &own, keys.last())?;
        self.choose_free_key(creator, keys, &schema, &mut sent)?;
        encode(&body, sent, &numbers, request)
    }

    /// For a write that makes no record.
    pub(super) fn add_change(
        &mut self,
        operation: &Operation<'_>,
        keys: &[String],
        request: &mut Request,
    ) -> Refusable<Value> {
        let Some(body) = operation.body().filter(|_| operation.writes()) else { return Ok(Value::Null) };
        let own = self.key_fields(operation);
        let schema = self.worth_changing(operation, &body.schema, &own);
        let is_edit = operation.method != Method::Post || operation.is_item();
        let mut sent = Sampler::new(self.api, is_edit).of("", &schema, body.example.as_ref(), 0);
        let numbers = self.link_records(&mut sent, &own, keys.last())?;
        encode(&body, sent, &numbers, request)
    }

    /// The fields in which a body may repeat the key that ends its path.
    fn key_fields(&self, operation: &Operation<'_>) -> Vec<String> {
        let Some(last) = operation.path_parameters().pop().filter(|_| operation.is_item()) else { return Vec::new() };
        let homes = self.creators.iter().flat_map(|it| &it.homes).filter(|it| it.shape == operation.shape);
        let known = homes.filter_map(Home::key_field).chain(["id"]).map(str::to_owned);
        known.chain(fields_for(last.name)).collect()
    }

    /// The schema without the optional fields that no `GET` shows, and without the key, which an edit must keep.
    fn worth_changing(&self, operation: &Operation<'_>, schema: &Value, own: &[String]) -> Value {
        let (mut schema, body) = (self.api.flatten(schema), Fields::of_body(self.api, operation));
        let reply = self.find(Method::Get, &operation.shape).map_or(&Value::Null, Operation::reply_schema);
        let shown = Fields::of_record(self.api, reply, &body, own).all;
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let is_worth = |name: &String| shown.contains_key(name) && !own.contains(name);
        if let Some(all) =
            schema.get_mut("properties").and_then(Value::as_object_mut).filter(|all| all.keys().any(is_worth))
        {
            all.retain(|name, _| is_worth(name) || required.iter().any(|it| it == name));
        }
        schema
    }
}

/// Returns the values that a reply can be compared with, which the keys in `numbers` are not.
fn encode(body: &Body, mut sent: Value, numbers: &[String], request: &mut Request) -> Refusable<Value> {
    if body.media.starts_with(FORM) {
        request.form = sent.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), as_text(it))).collect();
    } else if !is_json(&body.media) {
        return Err(format!("its body is {}, and only JSON and forms are written", body.media));
    } else if numbers.is_empty() && body.media == "application/json" {
        request.message.json = Some(sent.clone());
    } else {
        // Under `json` a stored value is always text.
        let text = numbers.iter().fold(sent.to_string(), |text, key| text.replace(&format!("\"{key}\""), key));
        request.message.headers.insert("Content-Type".into(), template::escape(&body.media));
        request.message.body = Some(text);
    }
    sent.as_object_mut().into_iter().for_each(|all| all.retain(|_, it| !numbers.iter().any(|key| it == key)));
    Ok(sent)
}
