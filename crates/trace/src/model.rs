//! A trace as it is stored. Every time is in milliseconds from the beginning of the attempt.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trodden_traffic::{Field, Message, Parsed, json_fields};

use crate::snapshot::{Document, Resource};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub format: u32,
    /// What `{{unique}}` stood for.
    pub unique: String,
    pub test_id_attribute: String,
    /// Those that were begun, in the order of the attempt's own list.
    pub steps: Vec<Step>,
    pub requests: Vec<Request>,
    pub socket_messages: Vec<SocketMessage>,
    pub console: Vec<ConsoleLine>,
    pub snapshots: Vec<Document>,
    /// The style sheets, pictures and fonts of the snapshots, by their whole addresses without a fragment.
    pub resources: BTreeMap<String, Resource>,
    /// The flow's files, by their paths from the project's root.
    pub sources: BTreeMap<String, String>,
    /// A sentence for each kind of thing that was left out for its size.
    pub cut: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// As it is written, with its placeholders.
    pub written: String,
    /// A key of `sources`, and a line there, from 1.
    pub path: String,
    pub line: usize,
    pub person: Option<String>,
    /// It does something to the page, and does not just look.
    pub acts: bool,
    pub began: u64,
    pub millis: u64,
    pub has_failed: bool,
    pub waits: Vec<Wait>,
    /// The page as the step found it, once its target was there.
    pub outline: Option<Outline>,
    /// Positions in `snapshots`. A failing step always has `after`; the others only in a run that keeps all.
    pub before: Option<usize>,
    pub after: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// Such as `button "Pay" is disabled` or `the page is loading`.
    pub reason: String,
    pub millis: u64,
}

/// What a page showed, in the few words that are quick to get at every step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    pub url: String,
    /// Empty for a very large page.
    pub text: String,
    /// The role and the name of each heading, button and field that is shown.
    pub elements: Vec<(String, String)>,
}

/// A redirect is one request, and the address that it leads to another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The position in `steps` of the one that was under way when it was sent.
    pub step: usize,
    pub method: String,
    pub url: String,
    /// `document`, `fetch`, `script`, `stylesheet`, `image`, `font` or `other`.
    pub kind: String,
    pub sent: u64,
    /// When the reply began, and when it was whole.
    pub answered: Option<u64>,
    pub ended: Option<u64>,
    pub status: Option<u16>,
    /// Why no reply came.
    pub error: Option<String>,
    pub media_type: String,
    /// Of the reply as it was sent, in bytes.
    pub size: Option<u64>,
    pub request_headers: Vec<(String, String)>,
    pub response_headers: Vec<(String, String)>,
    pub request_body: Option<Body>,
    /// Only of text that a document or a script has asked for.
    pub response_body: Option<Body>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Body {
    pub text: String,
    /// There was more.
    pub is_cut: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SocketMessage {
    pub step: usize,
    pub at: u64,
    pub url: String,
    pub is_sent: bool,
    pub body: Body,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleLine {
    pub step: usize,
    pub at: u64,
    /// The console's own, such as `log`, `warning` or `error`, or else `uncaught`, `dialog`, or `page` for the errors
    /// that a page showed when it was left.
    pub level: String,
    pub text: String,
}

impl Trace {
    /// Gives its position. A page that has not changed is kept once.
    pub fn add_snapshot(&mut self, document: Document) -> usize {
        if self.snapshots.last() != Some(&document) {
            self.snapshots.push(document);
        }
        self.snapshots.len() - 1
    }
}

impl Request {
    /// The error of one that its page has given up.
    pub const CANCELLED: &str = "cancelled";

    /// False for a script, a style or a picture.
    pub(crate) fn is_for_data(&self) -> bool {
        matches!(&*self.kind, "document" | "fetch")
    }

    pub(crate) fn has_failed(&self) -> bool {
        let is_broken =
            self.error.as_ref().is_some_and(|it| it != Self::CANCELLED && !it.contains("BLOCKED_BY_CLIENT"));
        (is_broken || self.status.is_some_and(|status| status >= 400)) && !self.url.ends_with("/favicon.ico")
    }

    /// With the fields of its query and its body.
    pub(crate) fn sent(&self) -> Parsed {
        Parsed::new(Message {
            method: self.method.clone(),
            url: self.url.clone(),
            headers: self.request_headers.clone(),
            body: self.request_body.as_ref().map(|body| body.text.clone().into()).unwrap_or_default(),
            ..Message::default()
        })
    }

    pub(crate) fn json(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.response_body.as_ref().filter(|_| self.media_type.ends_with("json"))?.text).ok()
    }

    /// The fields of a reply that is JSON.
    pub(crate) fn received(&self) -> Vec<Field> {
        self.json().map(|json| json_fields(&json)).unwrap_or_default()
    }
}

impl ConsoleLine {
    pub fn is_error(&self) -> bool {
        matches!(&*self.level, "error" | "assert" | "uncaught" | "page")
    }
}
