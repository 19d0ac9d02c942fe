//! One operation's flow: it makes the records that the operation needs, calls it, reads the effect back, and cleans up.
//!
//! It changes and deletes only records that it has made.

mod keys;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use trodden_flow::{Action, Flow, List, Method, Request, ResponseCheck, Step, fs, template};
use url::Url;

use super::Api;
use super::operation::{FORM, Operation, is_json, shape_of};
use super::samples::{Sampler, as_text, given_by};
use crate::explore::wording::{is_about_account, pattern, sounds_risky};
use crate::shield::singular;

/// Records that need other records first.
const LONGEST_CHAIN: usize = 5;

#[derive(Clone)]
pub(super) struct Writer<'a> {
    api: &'a Api,
    operations: &'a [Operation<'a>],
    base: String,
    /// The app, if no data may be changed there.
    forbidden: Option<&'a str>,
    is_set: &'a dyn Fn(&str) -> bool,
    steps: Vec<Step>,
    /// By the shape of their collection, the oldest first.
    records: IndexMap<String, Record>,
    /// The collections whose records are being made.
    making: Vec<String>,
}

#[derive(Clone)]
struct Record {
    /// Its key, as a flow writes it.
    key: String,
    /// Absent for one that was there already.
    sent: Option<Value>,
}

pub(super) struct Written {
    pub flow: Flow,
    pub details: Vec<String>,
}

type Refusable<T> = Result<T, String>;

impl<'a> Writer<'a> {
    /// A path in the app's address comes before the document's.
    pub fn new(
        api: &'a Api,
        operations: &'a [Operation<'a>],
        app: &Url,
        forbidden: Option<&'a str>,
        is_set: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let given = app.path().trim_end_matches('/');
        let is_in_paths = operations.iter().all(|it| it.path.starts_with(&format!("{given}/")));
        let base = template::escape(&if is_in_paths { api.base_path() } else { given.to_owned() });
        Self {
            api,
            operations,
            base,
            forbidden,
            is_set,
            steps: Vec::new(),
            records: IndexMap::new(),
            making: Vec::new(),
        }
    }

    pub fn write(mut self, operation: &'a Operation<'a>) -> Refusable<Written> {
        let (shape, mut details) = (operation.shape(), Vec::new());
        let (item, collection) = (format!("{shape}/{{}}"), shape.strip_suffix("/{}"));
        let mut deleted = None;
        if operation.method == Method::Post && self.operations.iter().any(|it| it.shape() == item) {
            let sent = self.create(operation)?.sent;
            self.read_back(&item, sent.as_ref());
        } else {
            self.check_is_safe(operation)?;
            let (mut request, sent) = self.request(operation, operation.writes())?;
            if let Some(record) =
                collection.and_then(|it| self.records.get(it)).filter(|_| operation.method == Method::Get)
            {
                request.expect.json = record.sent.as_ref().and_then(|sent| self.echo(operation, sent));
            }
            self.steps.push(Action::Request(request).into());
            match operation.method {
                Method::Put | Method::Patch => {
                    self.read_back(&shape, sent.as_ref());
                    let before = collection.and_then(|it| self.records.get(it)?.sent.as_ref());
                    let reader = self.find(Method::Get, &shape);
                    let [before, after] = [before, sent.as_ref()].map(|sent| self.echo(reader?, sent?));
                    if after.is_none() || after == before {
                        details.push("no change can be read back, so it would not notice one that is lost".to_owned());
                    }
                }
                Method::Delete => deleted = collection.inspect(|_| self.expect_absent(&shape, "See that it is gone")),
                Method::Post if !shape.contains("{}") => {
                    details.push("if the call stores something, each run leaves that behind".to_owned())
                }
                _ => {}
            }
        }
        let (steps, mut cleanup) = (std::mem::take(&mut self.steps), Vec::new());
        let made =
            Vec::from_iter(self.records.iter().rev().filter(|(_, it)| it.sent.is_some()).map(|(it, _)| it.clone()));
        // A record that the flow deletes is cleaned up only after a failure, and that is a choice for all of them or none.
        let is_alone = made.len() == 1;
        for collection in made.iter().filter(|it| is_alone || Some(it.as_str()) != deleted) {
            self.steps.clone_from(&steps);
            match self.find(Method::Delete, &format!("{collection}/{{}}")).map(|it| self.request(it, true)) {
                Some(Ok((request, _))) if self.steps == steps => {
                    cleanup.push(Action::Request(Request { expect: Default::default(), ..request }).into())
                }
                _ => details.push(format!("each run leaves a record in {collection}, since none can be deleted")),
            }
        }
        let touched = List(vec![format!(
            "api {}",
            shape.split('/').find(|it| !it.is_empty() && !pattern(r"^(api|v\d+)$").is_match(it)).unwrap_or("/")
        )]);
        let writes = operation.writes() || !made.is_empty();
        let tags = operation.written["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).map(fs::slug);
        let flow = Flow {
            name: operation.title(),
            goal: Some(format!(
                "{} answers with the status and the schema that the API's document gives",
                operation.line()
            )),
            tags: List(std::iter::once("api".to_owned()).chain(tags).collect()),
            reads: if writes { List::default() } else { touched.clone() },
            writes: if writes { touched } else { List::default() },
            cleanup_unless_passed: deleted.is_some() && is_alone && !cleanup.is_empty(),
            steps,
            cleanup,
            ..Flow::default()
        };
        Ok(Written { flow, details })
    }

    /// A write that names no record may change anything.
    fn check_is_safe(&self, operation: &Operation<'_>) -> Refusable<()> {
        let words = format!(
            "{} {}",
            operation.path.replace('/', " "),
            operation.written["summary"].as_str().unwrap_or_default()
        );
        let is_sign_in = self.api.token_addresses().iter().any(|it| shape_of(it).ends_with(&operation.shape()));
        match operation.method {
            _ if !operation.writes() && sounds_risky(&operation.path.replace('/', " ")) => {
                Err("its address sounds as if it destroys, pays or sends".into())
            }
            _ if !operation.writes() => Ok(()),
            Method::Post if is_sign_in => Err("the flows that need a token call it".into()),
            Method::Post if pattern(r"(?i)\b(token|log-?in|sign-?in)\b").is_match(operation.path) => {
                Err("it sounds as if it signs in, which made-up values cannot".into())
            }
            Method::Post if !operation.path.contains('{') && (sounds_risky(&words) || is_about_account(&words)) => {
                Err("it sounds as if it destroys, pays, sends or changes the account".into())
            }
            Method::Post => Ok(()),
            _ if operation.path.contains('{') => Ok(()),
            _ => Err("it would change data that the flow has not made".into()),
        }
    }

    fn find(&self, method: Method, shape: &str) -> Option<&'a Operation<'a>> {
        self.operations.iter().find(|it| it.method == method && it.shape() == shape)
    }

    /// With the body that it sends. The steps that must come before it are added. With `is_own`, the last record in its path
    /// must be one that the flow has made.
    fn request(&mut self, operation: &'a Operation<'a>, is_own: bool) -> Refusable<(Request, Option<Value>)> {
        if let Some(site) = self.forbidden.filter(|_| operation.writes()) {
            return Err(format!(
                "it would change data on {site}, which is not this machine; if that is safe, add `--allow-writes`"
            ));
        }
        let (mut request, mut query) = (Request { method: operation.method, ..Request::default() }, Vec::new());
        for credential in self.api.credentials(operation, self.is_set)? {
            request.message.headers.extend(credential.header);
            query.extend(credential.query);
            self.sign_in(credential.sign_in);
        }
        request.url = self.base.clone() + &self.path_of(operation, is_own)?;
        for parameter in operation.parameters.iter().filter(|it| it["required"] == true) {
            let (name, value) = (as_text(&parameter["name"]), Sampler::new(self.api, false).of_parameter(parameter));
            match parameter["in"].as_str() {
                Some("query") => query.push((name, value)),
                Some("header") => _ = request.message.headers.entry(name).or_insert(value),
                Some("path" | "body" | "formData" | "cookie") => {}
                _ => {
                    return Err(format!(
                        "its parameter `{name}` is `in` {}, which is no place in a request",
                        parameter["in"]
                    ));
                }
            }
        }
        let pairs = Vec::from_iter(
            query.iter().map(|(name, value)| format!("{}={}", in_url(&template::escape(name)), in_url(value))),
        );
        request.url.extend((!pairs.is_empty()).then(|| format!("?{}", pairs.join("&"))));
        let sent = self.add_body(operation, &mut request)?;
        let successes = operation.successes();
        let schemas: Option<Vec<_>> = successes.iter().map(|(_, schema)| *schema).collect();
        if let Some(media) = operation.json_among_others() {
            request.message.headers.insert("Accept".into(), template::escape(media));
        }
        request.expect.status = if let [(status, _)] = successes[..] { status } else { None };
        request.expect.schema = match schemas.as_deref() {
            Some([only]) => Some(self.api.schema_for_reply(only)),
            Some(all @ [_, ..]) => Some(self.api.schema_for_reply(&json!({ "anyOf": all }))),
            _ => None,
        };
        Ok((request, sent))
    }

    fn sign_in(&mut self, request: Option<Request>) {
        let Some(mut request) = request else { return };
        if !request.url.contains("://") && !request.url.starts_with('/') {
            request.url = format!("{}/{}", self.base, request.url);
        }
        let step = Step { intent: Some("Get a token".into()), ..Action::Request(request).into() };
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
    }

    fn path_of(&mut self, operation: &'a Operation<'a>, is_own: bool) -> Refusable<String> {
        let (mut path, mut done) = (String::new(), 0);
        let places = Vec::from_iter(pattern(r"\{([^{}/]+)\}").find_iter(operation.path));
        for (number, place) in (1..).zip(&places) {
            let (name, before) = (place.as_str().trim_matches(['{', '}']), &operation.path[..place.start()]);
            let collection = shape_of(&before[..before.rfind('/').unwrap_or(0)]);
            let key = self.key_for(&collection, operation.parameter("path", name), is_own && number == places.len());
            path += &(template::escape(&operation.path[done..place.start()])
                + &key.map_err(|why| format!("`{name}`: {why}"))?);
            done = place.end();
        }
        Ok(path + &template::escape(&operation.path[done..]))
    }

    /// A new record's if one can be made. Otherwise, for reading, the document's example or the first that is listed.
    fn key_for(&mut self, collection: &str, parameter: &Value, is_own: bool) -> Refusable<String> {
        const NOT_OWN: &str = "the flow could only change a record that it has not made";
        if let Some(record) = self.records.get(collection) {
            return if is_own && record.sent.is_none() { Err(NOT_OWN.into()) } else { Ok(in_url(&record.key)) };
        }
        let before = self.clone();
        let why_not = match self.find(Method::Post, collection).map(|creator| self.create(creator)) {
            Some(Ok(record)) => return Ok(in_url(&record.key)),
            Some(Err(why)) => why,
            None if is_own => NOT_OWN.to_owned(),
            None => "the document has no example of it, and no way to make or list one".to_owned(),
        };
        *self = before;
        if is_own {
            return Err(why_not);
        }
        let schema = self.api.flatten(parameter.get("schema").unwrap_or(parameter));
        if self.api.example_of(parameter).or_else(|| given_by(&schema)).is_some() {
            return Ok(in_url(&Sampler::new(self.api, false).of_parameter(parameter)));
        }
        let lister = self.find(Method::Get, collection).ok_or(&why_not)?;
        let place = self.place_of_key(lister.reply_schema(), &as_text(&parameter["name"]), 3).ok_or(why_not)?;
        let (request, _) = self.request(lister, false)?;
        Ok(self.store_key(collection, request, place, None).key)
    }

    fn create(&mut self, creator: &'a Operation<'a>) -> Refusable<Record> {
        let collection = creator.shape();
        if self.making.contains(&collection) || self.making.len() == LONGEST_CHAIN {
            return Err("its records need each other".into());
        } else if sounds_risky(&creator.path.replace('/', " ")) {
            return Err("it sounds as if it destroys, pays or sends".into());
        }
        self.making.push(collection.clone());
        let made = self.request(creator, false);
        self.making.pop();
        let (request, sent) = made?;
        let sent = sent.unwrap_or_default();
        let name = self.key_name(&collection);
        match (self.place_of_key(creator.reply_schema(), name, 1), &sent[name]) {
            // A key of the flow's own choosing must be this run's, or it could be some other record's.
            (None, Value::String(key)) if key.contains("{{unique}}") => {
                self.steps.push(Action::Request(request).into());
                let record = Record { key: key.clone(), sent: Some(sent) };
                Ok(self.records.entry(collection).or_insert(record).clone())
            }
            (None, _) if !creator.reply_schema().is_null() => {
                Err(format!("the reply of {} has no `{name}`", creator.line()))
            }
            (place, _) => Ok(self.store_key(&collection, request, place.unwrap_or("id".into()), Some(sent))),
        }
    }

    fn store_key(&mut self, collection: &str, mut request: Request, place: String, sent: Option<Value>) -> Record {
        let noun = singular(collection.rsplit('/').find(|it| *it != "{}").unwrap_or_default()).to_ascii_lowercase();
        let stem = format!("{}_id", noun.replace(|c: char| !c.is_ascii_lowercase(), "_"));
        let is_free = |name: &String| !self.records.values().any(|it| it.key == template::placeholder(name));
        let name = fs::numbered(&stem, "_").find(is_free).expect("the numbers do not end");
        request.store.insert(name.clone(), template::escape(&place));
        self.steps.push(Action::Request(request).into());
        self.records.entry(collection.to_owned()).or_insert(Record { key: template::placeholder(&name), sent }).clone()
    }

    /// Where a reply has the key that a path calls `name`, within so many wrappers and lists.
    fn place_of_key(&self, schema: &Value, name: &str, depth: usize) -> Option<String> {
        let schema = self.api.flatten(schema);
        let own = keys::fields_for(name).into_iter().find(|key| schema["properties"].get(key).is_some());
        let inner = schema["properties"].as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it));
        let mut inner =
            inner.chain(schema.get("items").map(|it| ("0", it))).filter(|(key, _)| depth > 0 && !key.contains('.'));
        own.or_else(|| inner.find_map(|(key, it)| Some(format!("{key}.{}", self.place_of_key(it, name, depth - 1)?))))
    }

    fn add_body(&mut self, operation: &'a Operation<'a>, request: &mut Request) -> Refusable<Option<Value>> {
        let Some(body) = operation.body().filter(|_| operation.writes()) else { return Ok(None) };
        let is_edit = operation.method != Method::Post;
        let mut sent = Sampler::new(self.api, is_edit).of("", &body.schema, body.example.as_ref(), 0);
        let numbers = self.link_records(operation, &mut sent)?;
        if !is_edit {
            self.choose_free_key(operation, &body.schema, &mut sent)?;
        }
        if body.media.starts_with(FORM) {
            request.form =
                sent.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), as_text(it))).collect();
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
        Ok(Some(sent))
    }

    /// The sent values that the operation's reply should have as they are.
    fn echo(&self, reader: &Operation<'_>, sent: &Value) -> Option<Value> {
        let schema = self.api.flatten(reader.reply_schema());
        let mut wrapped =
            schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| sent[*name].is_null());
        self.echo_in(&schema, sent).or_else(|| {
            wrapped.find_map(|(name, it)| Some(json!({ name: self.echo_in(&self.api.flatten(it), sent)? })))
        })
    }

    fn echo_in(&self, schema: &Value, sent: &Value) -> Option<Value> {
        let is_echoed = |(name, value): &(&String, &Value)| {
            let shown = self.api.flatten(&schema["properties"][*name]);
            let has_type = |kinds: &[&str]| kinds.iter().any(|kind| shown["type"] == *kind);
            let is_alike = match value {
                Value::String(text) => {
                    has_type(&["string"]) && (text.contains("{{unique}}") || shown["enum"].is_array())
                }
                Value::Number(_) => has_type(&["integer", "number"]),
                _ => value.is_boolean() && has_type(&["boolean"]),
            };
            is_alike && shown["writeOnly"] != true && !name.to_lowercase().contains("password") && *name != "id"
        };
        let echoed =
            Map::from_iter(sent.as_object()?.iter().filter(is_echoed).map(|(name, it)| (name.clone(), it.clone())));
        (!echoed.is_empty()).then(|| echoed.into())
    }

    fn read_back(&mut self, shape: &str, sent: Option<&Value>) {
        self.read(shape, "See that it was stored", |this, reader, check| ResponseCheck {
            json: sent.and_then(|it| this.echo(reader, it)),
            ..check
        });
    }

    fn expect_absent(&mut self, shape: &str, intent: &str) {
        self.read(shape, intent, |_, reader, _| {
            let documented = &reader.written["responses"];
            let status = if documented["404"].is_null() && !documented["410"].is_null() { 410 } else { 404 };
            ResponseCheck { status: Some(status), ..ResponseCheck::default() }
        });
    }

    fn read(
        &mut self,
        shape: &str,
        intent: &str,
        check: impl FnOnce(&Self, &Operation<'_>, ResponseCheck) -> ResponseCheck,
    ) {
        if let Some((reader, Ok((request, _)))) = self.find(Method::Get, shape).map(|it| (it, self.request(it, false)))
        {
            let request = Request { expect: check(self, reader, request.expect.clone()), ..request };
            self.steps.push(Step { intent: Some(intent.into()), ..Action::Request(request).into() });
        }
    }
}

/// A flow escapes the values of an address's placeholders, and not the text between them.
fn in_url(text: &str) -> String {
    let piece = |piece| match piece {
        template::Piece::Variable(name) => template::placeholder(name),
        template::Piece::Literal(text) => {
            url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
        }
    };
    template::pieces(text).into_iter().map(piece).collect()
}
