//! An operation as a request: its address, its credentials, and what the document says of its reply.

use serde_json::json;
use trodden_flow::{Action, Request, Step, template};

use crate::operation::{Operation, pieces_of};
use crate::samples::{Sampler, as_text};
use crate::writer::{Refusable, Writer};

impl Writer<'_> {
    /// Without a body. A step that fetches its token is added.
    pub(super) fn request(&mut self, operation: &Operation<'_>, keys: &[String]) -> Refusable<Request> {
        if let Some(why) = self.no_writes.filter(|_| operation.writes()) {
            return Err(why.to_owned());
        }
        let (mut request, mut query) = (Request { method: operation.method, ..Request::default() }, Vec::new());
        for credential in self.api.credentials(operation, self.is_set)? {
            request.message.headers.extend(credential.header);
            query.extend(credential.query);
            self.sign_in(credential.sign_in);
        }
        request.url = self.base.clone() + &path_with(operation, keys);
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
        Ok(request)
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
}

fn path_with(operation: &Operation<'_>, keys: &[String]) -> String {
    let mut keys = keys.iter().map(|it| in_url(it));
    pieces_of(operation.path).map(|(text, _)| template::escape(text) + &keys.next().unwrap_or_default()).collect()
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
