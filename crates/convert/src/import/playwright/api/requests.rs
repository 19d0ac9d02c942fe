//! Plain HTTP calls. What a test asks of the reply, however much later, goes into the call's step.

use std::collections::HashSet;

use serde_json::Value as Json;
use trodden_flow::*;

use super::call::{Argument, Constant};
use super::matchers::Assertion;
use super::value_matchers::Comparison;
use super::{Call, Handle};
use crate::import::draft::Draft;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result, Span};

#[derive(Clone)]
pub struct Reply {
    /// The name that this part is stored under, should a step use it.
    pub variable: Option<String>,
    step: usize,
    part: Part,
}

#[derive(Clone)]
enum Part {
    Whole,
    Status,
    IsOk,
    Text,
    /// By the keys that lead to it.
    Json(Vec<String>),
}

#[derive(Default)]
pub struct Replies {
    /// The calls whose status the test has not checked.
    unchecked: Vec<usize>,
    /// Each member of a reply that the test has looked at.
    looked_at: Vec<(usize, String)>,
}

impl Replies {
    pub fn finish(&self, draft: &mut Draft) {
        let used: HashSet<_> = draft.steps.iter().flat_map(|(step, _)| template::variables(&step.action)).collect();
        for (index, name) in self.looked_at.iter().filter(|(_, name)| !used.contains(name)) {
            if let Action::Request(request) = &mut draft.steps[*index].0.action {
                request.store.shift_remove(name);
            }
        }
        let warning = "the flow expects a status from 200 to 299 here, which Playwright does not";
        draft.warnings.extend(self.unchecked.iter().map(|index| Problem::new(warning, draft.steps[*index].1)));
    }
}

impl Interpreter<'_> {
    /// Without a tab it is the fixture `request`.
    pub(super) fn send_request(&mut self, tab: Option<&str>, call: &mut Call) -> Result<Value> {
        let named = Method::read(&Value::string(&call.name));
        if named.is_none() && call.name != "fetch" {
            return Err(call.unsupported());
        }
        let url = self.addresses.localise(&self.resolved(&call.next::<String>()?));
        let method = if named.is_some() { named } else { call.option("method")? }.unwrap_or_default();
        let (body, json) = match call.option("data")? {
            Some(Json::String(body)) => (Some(body), None),
            json => (None, json),
        };
        let message = Message { headers: call.option("headers")?.unwrap_or_default(), body, json };
        let auth =
            call.option::<Json>("auth")?.map(serde_json::from_value).transpose().map_err(|_| call.unsupported())?;
        let [form, multipart, files] =
            [call.option("form")?, call.option("multipart")?, call.option("files")?].map(Option::unwrap_or_default);
        let request = Request { method, url, message, form, multipart, files, auth, ..Request::default() };
        match tab {
            Some(tab) => self.run.draft.act_in(tab, call.span)?,
            None => self.warn(call.problem("a flow's request has the page's cookies, which the fixture's has not")),
        }
        let step = self.emit(None, Action::Request(request), call)?;
        self.run.replies.unchecked.push(step);
        Ok(Handle::Reply(Reply { variable: None, step, part: Part::Whole }).into())
    }

    pub(super) fn reply_member(&mut self, reply: &Reply, key: &str, span: Span) -> Result<Option<Value>> {
        let Part::Json(path) = &reply.part else { return Ok(None) };
        if key == "length" || key.contains('.') {
            return Err(Problem::unsupported(format!("`{key}` of a reply's JSON"), span));
        }
        let is_usable = template::is_name(key) && !template::is_environment_name(key);
        let (name, path) =
            (self.run.distinct(if is_usable { key } else { "item" }), [path, &[key.to_owned()][..]].concat());
        self.request_mut(reply).store.insert(name.clone(), template::escape(&path.join(".")));
        self.run.replies.looked_at.push((reply.step, name.clone()));
        Ok(Some(Handle::Reply(Reply { variable: Some(name), step: reply.step, part: Part::Json(path) }).into()))
    }

    /// `valueAt` of the support module.
    pub(super) fn store_from_reply(&mut self, call: &mut Call) -> Result<String> {
        let (Value::Handle(Handle::Reply(reply)), path) = (call.next()?, call.next()?) else {
            return Err(call.unsupported());
        };
        if !matches!(&reply.part, Part::Json(keys) if keys.is_empty()) {
            return Err(call.unsupported());
        }
        let name = self.run.fresh_name("value");
        self.request_mut(&reply).store.insert(name.clone(), path);
        Ok(name)
    }

    /// `expectSchema` of the support module.
    pub(super) fn expect_schema(&mut self, call: &mut Call) -> Result<Value> {
        let (Value::Handle(Handle::Reply(reply)), Constant(schema)) = (call.next()?, call.next()?) else {
            return Err(call.unsupported());
        };
        let is_whole = matches!(&reply.part, Part::Json(keys) if keys.is_empty());
        let is_added = is_whole && set(&mut self.request_mut(&reply).expect.schema, serde_json::from_str(&schema).ok());
        if is_added { Ok(Value::Undefined) } else { Err(call.unsupported()) }
    }

    pub(super) fn expect_reply(&mut self, reply: &Reply, assertion: &Assertion, call: &mut Call) -> Result<()> {
        let mut check = self.request_mut(reply).expect.clone();
        let comparison = match call.name.as_str() {
            "toBeOK" => Comparison::Truthy(true),
            "toMatchObject" => Comparison::Equal(call.next()?),
            _ => Comparison::read(call)?,
        };
        let is_added = match (&reply.part, &comparison) {
            _ if assertion.negated || assertion.is_polled => false,
            (Part::Whole, _) => call.name == "toBeOK",
            (Part::IsOk, Comparison::Truthy(true) | Comparison::Equal(Value::Bool(true))) => true,
            (Part::Status, Comparison::Equal(wanted)) => set(&mut check.status, u16::read(wanted)),
            (Part::Text, _) => set(&mut check.body, comparison.text()),
            (Part::Json(path), Comparison::Equal(wanted)) => {
                if call.name != "toMatchObject" && matches!(wanted, Value::Record(_) | Value::List(_)) {
                    self.warn(call.problem("the flow allows the reply's objects more keys than these"));
                }
                Json::read(wanted).and_then(|wanted| add_json(&mut check.json, path, wanted)).is_some()
            }
            _ => false,
        };
        if !is_added || self.reads_later_value(reply.step, &yaml::inline(&check)) {
            return Err(call.unsupported());
        }
        if matches!(reply.part, Part::Whole | Part::IsOk | Part::Status) {
            self.run.replies.unchecked.retain(|step| *step != reply.step);
        }
        let request = Request { expect: check, ..self.request_mut(reply).clone() };
        *self.run.action_mut(reply.step) = self.with_own_values(Action::Request(request), call.span)?;
        Ok(())
    }

    fn request_mut(&mut self, reply: &Reply) -> &mut Request {
        let Action::Request(request) = self.run.action_mut(reply.step) else { unreachable!("a reply has its request") };
        request
    }
}

impl Reply {
    pub(super) fn call(&self, call: &Call) -> Result<Value> {
        let part = match (&self.part, call.name.as_str()) {
            (Part::Whole, "status") => Part::Status,
            (Part::Whole, "ok") => Part::IsOk,
            (Part::Whole, "text") => Part::Text,
            (Part::Whole, "json") => Part::Json(Vec::new()),
            _ => return Err(call.unsupported()),
        };
        Ok(Handle::Reply(Self { part, ..self.clone() }).into())
    }
}

/// False if there is nothing to set, or the place is taken.
fn set<T>(place: &mut Option<T>, value: Option<T>) -> bool {
    value.is_some() && std::mem::replace(place, value).is_none()
}

/// None if something is expected there already, or the path leads into a list, which a flow expects only whole.
fn add_json(expected: &mut Option<Json>, path: &[String], wanted: Json) -> Option<()> {
    let Some((last, outer)) = path.split_last() else {
        return set(expected, Some(wanted).filter(|wanted| !wanted.is_null())).then_some(());
    };
    if path.iter().any(|key| key.parse::<usize>().is_ok()) {
        return None;
    }
    let empty = || Json::Object(serde_json::Map::new());
    let mut object = expected.get_or_insert_with(empty).as_object_mut()?;
    for key in outer {
        object = object.entry(key).or_insert_with(empty).as_object_mut()?;
    }
    object.insert(last.clone(), wanted).is_none().then_some(())
}
