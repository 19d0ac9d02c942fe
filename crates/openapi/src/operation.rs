//! One operation, read the same way from versions 2, 3.0 and 3.1.

use serde_json::{Map, Value, json};
use trodden_flow::Method;

use crate::document::Api;

pub struct Operation<'a> {
    api: &'a Api,
    pub method: Method,
    pub path: &'a str,
    /// Its path with no names in it, by which the operations of one record are found.
    pub shape: String,
    pub written: &'a Value,
    pub parameters: Vec<&'a Value>,
}

pub struct PathParameter<'a> {
    pub name: &'a str,
    /// Null if the document does not declare it.
    pub written: &'a Value,
}

pub struct Body {
    pub media: String,
    pub schema: Value,
    pub example: Option<Value>,
}

impl Api {
    pub fn operations(&self) -> Vec<Operation<'_>> {
        let mut operations = Vec::new();
        for (path, item) in
            self.root["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/'))
        {
            let item = self.resolve(item);
            for (key, written) in item.as_object().into_iter().flatten() {
                let Some(method) = trodden_flow::Method::named(key) else { continue };
                let written = self.resolve(written);
                let mut parameters: Vec<&Value> = Vec::new();
                for parameter in [written, item]
                    .into_iter()
                    .filter_map(|it| it["parameters"].as_array())
                    .flatten()
                    .map(|it| self.resolve(it))
                {
                    // An operation's own comes before that of its path.
                    if !parameters.iter().any(|it| (&it["name"], &it["in"]) == (&parameter["name"], &parameter["in"])) {
                        parameters.push(parameter);
                    }
                }
                operations.push(Operation { api: self, method, path, shape: shape_of(path), written, parameters });
            }
        }
        operations
    }

    pub(super) fn schema_of_parameter(&self, parameter: &Value) -> Value {
        self.flatten(parameter.get("schema").unwrap_or(parameter))
    }

    /// Of a parameter or a body.
    pub(super) fn example_of(&self, holder: &Value) -> Option<Value> {
        let first =
            holder["examples"].as_object().and_then(|all| all.values().next()).map(|it| &self.resolve(it)["value"]);
        [&holder["example"], &holder["x-example"]].into_iter().chain(first).find(|it| !it.is_null()).cloned()
    }
}

impl Operation<'_> {
    /// Such as `GET /items/{id}`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method.as_str(), self.path)
    }

    pub fn title(&self) -> String {
        let summary = self.written["summary"].as_str().map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
        summary
            .filter(|it| !it.is_empty())
            .map_or(self.line(), |it| format!("{}: {}", self.line(), trodden_common::shorten(&it)))
    }

    pub fn writes(&self) -> bool {
        !matches!(self.method, Method::Get | Method::Head | Method::Options)
    }

    /// True if its path ends with a key.
    pub fn is_item(&self) -> bool {
        self.shape.ends_with("/{}")
    }

    pub fn subject(&self) -> Option<&str> {
        subject_of(&self.shape)
    }

    /// In the path's order.
    pub fn path_parameters(&self) -> Vec<PathParameter<'_>> {
        let declared = |name| self.parameters.iter().find(|it| it["in"] == "path" && it["name"] == name);
        let names = pieces_of(self.path).filter_map(|(_, name)| name);
        names.map(|name| PathParameter { name, written: declared(name).unwrap_or(&&Value::Null) }).collect()
    }

    pub fn answers(&self, status: &str) -> bool {
        self.written["responses"].get(status).is_some()
    }

    pub fn says_created(&self) -> bool {
        self.answers("201") || self.gives_location()
    }

    /// That of a 202 is where to ask how the work is going, and so is no record's.
    pub fn gives_location(&self) -> bool {
        let replies = ["200", "201", "204"].map(|status| self.api.resolve(&self.written["responses"][status]));
        let mut headers = replies.into_iter().filter_map(|it| it["headers"].as_object()).flatten();
        headers.any(|(name, _)| name.eq_ignore_ascii_case("location"))
    }

    pub fn good_replies(&self) -> impl Iterator<Item = &Value> {
        let all = self.written["responses"].as_object().into_iter().flatten();
        all.filter(|(code, _)| code.starts_with('2')).map(|(_, reply)| self.api.resolve(reply))
    }

    /// JSON is preferred, and then a form.
    pub fn body(&self) -> Option<Body> {
        if let Some(content) = self.api.resolve(&self.written["requestBody"])["content"].as_object() {
            let rank = |media: &str| [is_json(media), media.starts_with(FORM), true].iter().position(|it| *it);
            let (media, it) = content.iter().min_by_key(|(media, _)| rank(media))?;
            let is_needed = rank(media) < Some(2) || self.api.resolve(&self.written["requestBody"])["required"] == true;
            return is_needed.then(|| Body {
                media: media.clone(),
                schema: it["schema"].clone(),
                example: self.api.example_of(it),
            });
        }
        if let Some(whole) = self.parameters.iter().find(|it| it["in"] == "body") {
            return Some(Body {
                media: "application/json".into(),
                schema: whole["schema"].clone(),
                example: self.api.example_of(whole),
            });
        }
        let fields = Vec::from_iter(self.parameters.iter().filter(|it| it["in"] == "formData"));
        let name_of = |field: &Value| field["name"].as_str().unwrap_or_default().to_owned();
        let required = Vec::from_iter(fields.iter().filter(|it| it["required"] == true).map(|it| name_of(it)));
        let properties = Map::from_iter(fields.iter().map(|it| (name_of(it), Value::clone(it))));
        let media = if fields.iter().any(|it| it["type"] == "file") { "multipart/form-data" } else { FORM };
        let schema = json!({ "type": "object", "required": required, "properties": properties });
        (!fields.is_empty()).then(|| Body { media: media.into(), schema, example: None })
    }

    /// The statuses that mean success, each with its reply's schema. A range has no status.
    pub fn successes(&self) -> Vec<(Option<u16>, Option<&Value>)> {
        let of_class = |class: char| {
            let replies =
                self.written["responses"].as_object().into_iter().flatten().filter(|(code, _)| code.starts_with(class));
            Vec::from_iter(replies.map(|(code, reply)| {
                (code.parse().ok(), self.schema_of(self.api.resolve(reply)).filter(|_| code != "204"))
            }))
        };
        Some(of_class('2')).filter(|found| !found.is_empty()).unwrap_or_else(|| of_class('3'))
    }

    /// The type to ask for, if a success may also come as something that is not JSON.
    pub fn json_among_others(&self) -> Option<&str> {
        let (_, reply) = self.written["responses"].as_object()?.iter().find(|(code, _)| code.starts_with('2'))?;
        let offered = self.api.resolve(reply)["content"].as_object().filter(|all| all.len() > 1)?;
        offered.keys().map(String::as_str).find(|media| is_json(media))
    }

    pub fn reply_schema(&self) -> &Value {
        self.successes().into_iter().find_map(|(_, schema)| schema).unwrap_or(&Value::Null)
    }

    fn schema_of<'v>(&self, reply: &'v Value) -> Option<&'v Value> {
        let produced = self.written["produces"].as_array().or(self.api.root["produces"].as_array());
        let gives_json = produced.is_none_or(|all| all.iter().filter_map(Value::as_str).any(is_json));
        let mut content = reply["content"].as_object().into_iter().flatten();
        let schema = content
            .find(|(media, _)| is_json(media))
            .map(|(_, it)| &it["schema"])
            .or(gives_json.then(|| &reply["schema"]));
        schema.filter(|it| {
            it.as_object().is_some_and(|keys| !keys.is_empty()) && it["type"] != "file" && self.method != Method::Head
        })
    }
}

pub(super) const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn is_json(media: &str) -> bool {
    media.split(';').next().is_some_and(|kind| kind.trim().ends_with("json") && !kind.contains("ndjson"))
}

pub(super) fn find<'a>(all: &'a [Operation<'a>], method: Method, shape: &str) -> Option<&'a Operation<'a>> {
    all.iter().find(|it| it.method == method && it.shape == shape)
}

/// Each text of a path, with the name of the parameter that follows it.
pub(super) fn pieces_of(path: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    path.split_inclusive('}').map(|piece| match piece.strip_suffix('}').and_then(|it| it.rsplit_once('{')) {
        Some((text, name)) => (text, Some(name)),
        None => (piece, None),
    })
}

pub(super) fn shape_of(path: &str) -> String {
    let pieces = pieces_of(path.trim_end_matches(".json"));
    let plain = String::from_iter(pieces.flat_map(|(text, name)| [text, if name.is_some() { "{}" } else { "" }]));
    String::from_iter(plain.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]))
}

/// A shape up to its last key: the record that it names or lies inside.
pub(super) fn subject_of(shape: &str) -> Option<&str> {
    shape.rfind("{}").map(|at| &shape[..at + 2])
}
