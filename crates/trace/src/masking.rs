//! Taking the secrets out of a trace.

use std::collections::HashMap;

use trodden_common::Masker;

use crate::file::{FORMAT, MaskedTrace};
use crate::model::{Body, ConsoleLine, Outline, Request, SocketMessage, Step, Trace};
use crate::snapshot::{Document, Element, Node, Resource};

const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "proxy-authorization", "cookie", "set-cookie"];

/// Most texts of a trace come many times over.
struct Hider {
    masker: Masker,
    known: HashMap<String, String>,
}

impl Trace {
    /// `passwords` were typed, and are too short to be sought in what a page shows. They are in all else.
    pub fn masked(mut self, masker: &Masker, passwords: &[String]) -> MaskedTrace {
        let mut masker = masker.clone();
        masker.add_credentials(&crate::tokens::find(&self));
        let mut shown = Hider { masker: masker.clone(), known: HashMap::new() };
        passwords.iter().for_each(|password| masker.add(password, "[password]"));
        let mut sent = Hider { masker, known: HashMap::new() };

        let Self { format, steps, requests, socket_messages, console, snapshots, resources, sources, .. } = &mut self;
        *format = FORMAT;
        for Step { written, waits, outline, .. } in steps {
            sent.hide(written);
            waits.iter_mut().for_each(|wait| sent.hide(&mut wait.reason));
            if let Some(Outline { url, text, elements }) = outline {
                sent.hide(url);
                shown.hide(text);
                elements.iter_mut().for_each(|(_, name)| shown.hide(name));
            }
        }
        requests.iter_mut().for_each(|request| sent.hide_request(request));
        for SocketMessage { url, body, .. } in socket_messages {
            [url, &mut body.text].into_iter().for_each(|text| sent.hide(text));
        }
        console.iter_mut().for_each(|ConsoleLine { text, .. }| sent.hide(text));
        sources.values_mut().for_each(|text| sent.hide(text));
        snapshots.iter_mut().for_each(|document| shown.hide_document(document, &mut sent));
        let hide_resource = |(mut key, mut resource): (String, Resource)| {
            shown.hide(&mut key);
            if let Resource::Text { text, .. } = &mut resource {
                shown.hide(text);
            }
            (key, resource)
        };
        *resources = std::mem::take(resources).into_iter().map(hide_resource).collect();
        MaskedTrace(self)
    }
}

impl Hider {
    fn hide(&mut self, text: &mut String) {
        if let Some(known) = self.known.get(text) {
            text.clone_from(known);
        } else if !text.trim().is_empty() {
            let masked = self.masker.hide_secrets(text);
            self.known.insert(std::mem::replace(text, masked.clone()), masked);
        }
    }

    fn hide_request(&mut self, request: &mut Request) {
        let Request { url, error, request_headers, response_headers, request_body, response_body, .. } = request;
        let bodies = request_body.iter_mut().chain(response_body).map(|Body { text, .. }| text);
        [url].into_iter().chain(error).chain(bodies).for_each(|text| self.hide(text));
        for (name, value) in request_headers.iter_mut().chain(response_headers) {
            if CREDENTIAL_HEADERS.iter().any(|it| name.eq_ignore_ascii_case(it)) {
                *value = without_credentials(name, value);
            }
            self.hide(value);
        }
    }

    /// A form that has no method puts its password into the address, which is therefore left to `sent`.
    fn hide_document(&mut self, document: &mut Document, sent: &mut Self) {
        let Document { url, base, root, .. } = document;
        [url, base].into_iter().for_each(|address| sent.hide(address));
        let mut texts = Vec::new();
        self.hide_element(root, sent, &mut texts);
        // As one text, since a secret may run over several elements.
        let whole = String::from_iter(texts.iter().map(|text| text.as_str()));
        let (mut found, mut start) = (self.masker.find(&whole).into_iter().peekable(), 0);
        let original = Vec::from_iter(texts.iter().map(|text| text.len()));
        for (text, length) in texts.iter_mut().zip(original) {
            let (end, mut kept, mut done) = (start + length, String::new(), start);
            while let Some((at, stand_in)) = found.peek().filter(|(at, _)| at.start < end).cloned() {
                if at.start >= start {
                    kept.extend([&whole[done..at.start], stand_in]);
                }
                done = at.end.min(end);
                if found.next_if(|_| at.end <= end).is_none() {
                    break;
                }
            }
            **text = kept + &whole[done..end];
            start = end;
        }
    }

    /// Leaves its texts to the caller.
    fn hide_element<'a>(&mut self, element: &'a mut Element, sent: &mut Self, texts: &mut Vec<&'a mut String>) {
        let Element { attributes, children, shadow, frame, resource, value, .. } = element;
        resource.iter_mut().for_each(|key| self.hide(key));
        // A password field may have been switched to show what it holds.
        value.iter_mut().for_each(|value| sent.hide(value));
        attributes.iter_mut().for_each(|(name, text)| if name == "value" { sent.hide(text) } else { self.hide(text) });
        frame.iter_mut().for_each(|document| self.hide_document(document, sent));
        for child in shadow.iter_mut().flat_map(|root| &mut root.children).chain(children) {
            match child {
                Node::Text(text) => texts.push(text),
                Node::Element(element) => self.hide_element(element, sent, texts),
            }
        }
    }
}

/// Keeps a scheme, and the names and the attributes of cookies.
fn without_credentials(header: &str, value: &str) -> String {
    let cookie = |pair: &str| format!("{}=[credential]", pair.split_once('=').unwrap_or_default().0.trim());
    let set_cookie =
        |line: &str| line.split_once(';').map_or(cookie(line), |(pair, rest)| format!("{};{rest}", cookie(pair)));
    match header.to_lowercase().as_str() {
        "cookie" => Vec::from_iter(value.split(';').map(cookie)).join("; "),
        "set-cookie" => Vec::from_iter(value.lines().map(set_cookie)).join("\n"),
        _ => value.split_once(' ').map_or("[credential]".into(), |(scheme, _)| format!("{scheme} [credential]")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn masked(trace: serde_json::Value, secret: &str, passwords: &[String]) -> String {
        let mut masker = Masker::default();
        masker.add(secret, "{{KEY}}");
        serde_json::to_string(&*serde_json::from_value::<Trace>(trace).unwrap().masked(&masker, passwords)).unwrap()
    }

    #[test]
    fn a_secret_that_runs_over_several_elements_is_hidden() {
        let children = json!(["a hun", { "tag": "b", "children": ["te"] }, "r2 b hunter2 é"]);
        let text = masked(json!({ "snapshots": [{ "root": { "tag": "p", "children": children } }] }), "hunter2", &[]);
        assert!(text.contains(r#"["a {{KEY}}",{"tag":"b","children":[""]}," b {{KEY}} é"]"#), "{text}");
    }

    #[test]
    fn tokens_in_a_pages_markup_and_scripts_are_hidden() {
        let page = r#"<meta name="csrf-token" content="aaaa1111bbbb2222"><input value='cccc3333dddd4444' name='_token'>
            <script>start({ apiKey: 'eeee5555ffff6666', build: "0123456789abcdef", state: "{\"secret\":\"gggg7777hhhh8888\"}" })</script>"#;
        let link = json!({ "tag": "a", "attributes": [["href", "/reset?token=iiii9999jjjj0000"], ["data-auth", "kkkk1111llll2222"]] });
        let trace = json!({ "requests": [{ "response_body": { "text": page } }], "snapshots": [{ "root": link }] });
        let text = masked(trace, "other", &[]);
        assert_eq!((text.matches("[credential]").count(), text.contains("0123456789abcdef")), (6, true), "{text}");
    }

    #[test]
    fn tokens_that_nobody_has_named_and_short_passwords_are_hidden() {
        let request = json!({
            "url": "http://app.test/in?access_token=aaaa1111bbbb2222",
            "media_type": "application/json",
            "request_headers": [["Cookie", "a=x1; b=y2"], ["Authorization", "Basic dTpw"]],
            "response_headers": [["set-cookie", "s=z3; Path=/"]],
            "request_body": { "text": "name=ann&pw=q%21w" },
            "response_body": { "text": r#"{"data":{"refresh_token":"cccc3333dddd4444"}}"# },
        });
        let console = json!([{ "text": "got cccc3333dddd4444" }]);
        let text = masked(json!({ "requests": [request], "console": console }), "other", &["q!w".into()]);
        for secret in ["aaaa1111", "cccc3333", "x1", "y2", "z3", "dTpw", "q%21w"] {
            assert!(!text.contains(secret), "{secret} is in {text}");
        }
        assert!(text.contains("s=[credential]; Path=/") && text.contains("name=ann&pw=[password]"), "{text}");
    }
}
