//! Flows that have failed for one cause.

use std::collections::HashMap;

use crate::result::{Attempt, FlowResult, Verdict};

/// Two flows or more.
pub struct Cause<'a> {
    /// As the first of them has met it.
    pub text: &'a str,
    pub flows: Vec<&'a FlowResult>,
}

/// The largest group first.
pub fn causes<'a>(flows: impl IntoIterator<Item = &'a FlowResult>) -> Vec<Cause<'a>> {
    let mut groups = HashMap::<_, Cause>::new();
    for flow in flows.into_iter().filter(|flow| flow.verdict == Verdict::Failed) {
        if let Some((key, text)) = flow.deciding_attempt().and_then(cause_of) {
            groups.entry(key).or_insert(Cause { text, flows: Vec::new() }).flows.push(flow);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values().filter(|group| group.flows.len() > 1));
    groups.sort_by_key(|group| (std::cmp::Reverse(group.flows.len()), group.text));
    groups
}

/// Where no difference says more, flows share a cause only if they have failed in the same words on the same page.
fn cause_of(attempt: &Attempt) -> Option<((&str, Option<&str>), &str)> {
    let failure = attempt.failure.as_ref()?;
    Some(match attempt.differences.first().filter(|it| !it.is_slight) {
        Some(first) => ((&first.cause, None), &first.text),
        None => ((&failure.message, failure.url.as_deref()), &failure.message),
    })
}
