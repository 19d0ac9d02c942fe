//! Removing a record at its own address in the API that made it, where no page offers a way.

use trodden_browser::Result;
use trodden_flow::{Method, Request};
use trodden_traffic::{Channel, PolicyDecision, Reply, Step, StepKind};

use super::CollectionHints;
use crate::execution::steps::request;
use crate::execution::{or_nothing, side_tab};
use crate::{Execution, RequestGate};

/// Those that belong to one message, or that the client sets by itself.
const NOT_REPEATED: [&str; 6] =
    ["content-type", "content-length", "cookie", "host", "accept-encoding", "idempotency-key"];

/// True if the app has taken the deletion, and has the record no more, or if that never was a new one.
pub(super) async fn remove_by_api(
    execution: &Execution<'_>,
    gate: &RequestGate,
    at: usize,
    known: &mut CollectionHints,
) -> Result<bool> {
    let (record, made) = {
        let traffic = gate.state();
        let record = traffic.policy.ledger.records[at].clone();
        let is_unmarked = |it: &&trodden_proof::Exchange| {
            record.markers.is_empty() && it.sent.shape(&execution.scope.unique) == record.collection
        };
        let made = traffic.messages.iter().find(|it| it.decision == PolicyDecision::Creates(at) || is_unmarked(it));
        let made = made.filter(|it| it.sent.message.channel == Channel::Fetch).map(|it| it.sent.clone());
        (record, made)
    };
    let Some((url, made)) = made.and_then(|made| Some((record.api_address(&made)?, made))) else {
        return Ok(false);
    };
    // An app may answer "created" to an edit. Only another address in another run shows that records are made.
    known.addresses.entry(url.clone()).or_default().insert(execution.scope.unique.clone());
    if known.addresses.len() == 1 && !known.was_deleted {
        known.awaits_next_run = known.addresses[&url].len() == 1;
        return Ok(!known.awaits_next_run);
    }
    let mut request = Request { url, ..Request::default() };
    let headers = made.message.headers.into_iter();
    request.message.headers = headers.filter(|(name, _)| !NOT_REPEATED.contains(&&*name.to_lowercase())).collect();
    // Only what shows this very record there is taken to be its address.
    let shows_it = |reply: &Reply| {
        let is_json = serde_json::from_slice::<serde_json::Value>(&reply.body).is_ok();
        let said = if record.markers.is_empty() { Vec::from_iter(record.ids.clone()) } else { record.markers.clone() };
        !reply.is_error() && is_json && said.iter().any(|text| reply.text().contains(text))
    };
    let call = async |method| {
        side_tab::begin_own_step(execution, Step { kind: StepKind::Requests, ..Step::default() });
        or_nothing(
            request::send(execution, &Request { method, ..request.clone() }, true, &execution.usual_deadline()).await,
        )
    };
    Ok(shows_it(&call(Method::Get).await?)
        && (200..300).contains(&call(Method::Delete).await?.status)
        && !shows_it(&call(Method::Get).await?))
}
