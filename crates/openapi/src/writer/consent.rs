//! Which operations may be called at all. Evidence grants a write, and a word can only take that back.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::pattern;
use trodden_flow::Method;
use trodden_traffic::words::{is_about_account, sounds_risky};

use crate::creators::Creator;
use crate::operation::{Operation, shape_of};
use crate::writer::{Refusable, Writer};

/// A request for one of these is a record too, but removing it need not undo it.
static ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)deletion|removal|erasure|termination|cancell?ation|closure|deactivation"));
static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(token|log-?in|sign-?in)\b"));
static MOVING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(rename|move|transfer)$"));

impl Writer<'_> {
    /// For an operation that makes no record. If its path has a key, the flow must still make that record.
    pub(super) fn check_may_call(&self, operation: &Operation<'_>) -> Refusable<()> {
        let why = match operation.method {
            _ if !operation.writes() && sounds_risky(operation.path) => {
                "its address sounds as if it destroys, pays or sends"
            }
            _ if !operation.writes() => return Ok(()),
            _ if self.gives_tokens(operation) => "the flows that need a token call it",
            _ if MOVING.is_match(operation.path) && operation.subject().is_some() => {
                "it sounds as if it moves the record, where cleanup would not find it"
            }
            _ if operation.subject().is_some() => return Ok(()),
            Method::Post if operation.answers("201") => {
                "only its status says that it makes a record, and it names none that the flow could make"
            }
            Method::Post => {
                "the document does not show that it makes a record, and it names none that the flow could make"
            }
            _ => "it would change data that the flow has not made",
        };
        Err(why.into())
    }

    pub(super) fn check_may_create(&self, creator: &Creator<'_>) -> Refusable<()> {
        let Operation { path, written, .. } = creator.operation;
        let words = format!("{path} {}", written["summary"].as_str().unwrap_or_default());
        let is_unseen = creator.homes.is_empty() && creator.operation.subject().is_none();
        if sounds_risky(path) || ENDING.is_match(path) {
            Err("it sounds as if it destroys, pays or sends".into())
        } else if self.gives_tokens(creator.operation) {
            Err("the flows that need a token call it".into())
        } else if is_unseen && (sounds_risky(&words) || is_about_account(&words) || SIGN_IN.is_match(path)) {
            Err("it sounds as if it destroys, pays, sends or changes the account".into())
        } else {
            Ok(())
        }
    }

    fn gives_tokens(&self, operation: &Operation<'_>) -> bool {
        self.api.token_addresses().iter().any(|it| shape_of(it).ends_with(&operation.shape))
    }
}
