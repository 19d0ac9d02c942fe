//! Requests that the browser has paused: deciding on each, and on its reply.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use trodden_traffic::Reply;

use super::Backend;
use super::inspection::read_reply;
use super::state::{ContextState, PageState};
use super::traffic::{Interception, Interceptor, message_from, paused_message};
use crate::cdp::{Connection, text};

/// What the thread that reads the browser's events must not wait for. Each has its session.
pub(crate) enum Deferred {
    /// With the context's own interceptor and its inspector.
    Reply(String, Value, Vec<Arc<dyn Interceptor>>),
    Command(String, Duration, (&'static str, Value)),
}

/// It ends with its last sender.
pub(crate) fn start_deferring(link: Weak<Backend>) -> UnboundedSender<Deferred> {
    let (sender, mut deferred) = unbounded_channel();
    tokio::spawn(async move {
        while let Some((work, link)) = deferred.recv().await.zip(link.upgrade()) {
            tokio::spawn(async move { carry_out(work, &link.connection).await });
        }
    });
    sender
}

async fn carry_out(work: Deferred, connection: &Connection) {
    let (session, (method, params)) = match work {
        Deferred::Command(session, delay, command) => {
            tokio::time::sleep(delay).await;
            (session, command)
        }
        Deferred::Reply(session, event, interceptors) => {
            let id = &event["requestId"];
            let reply = read_reply(&event, |method, params| connection.send(&session, method, params).map(Result::ok));
            let amended = reply.await.and_then(|reply| tell(&interceptors, text(id), reply));
            (session, amended.map_or(Interception::Send, Interception::Answer).command(id))
        }
    };
    connection.post(&session, method, params);
}

/// Gives what the page is to get in the reply's place.
fn tell(interceptors: &[Arc<dyn Interceptor>], id: &str, reply: Reply) -> Option<Reply> {
    interceptors.iter().for_each(|it| it.answered(id, reply.clone()));
    interceptors.iter().find_map(|it| it.amend(id, &reply))
}

pub(super) fn take(
    tab: &str,
    page: &PageState,
    context: &ContextState,
    (connection, session): (&Connection, &str),
    event: &Value,
) {
    let (options, deferred) = (&context.setup.options, &context.setup.deferred);
    if event.get("responseStatusCode").or(event.get("responseErrorReason")).is_some() {
        let interceptors = options.interceptor.iter().chain(context.inspector.iter().map(|it| &it.interceptor));
        _ = deferred.send(Deferred::Reply(session.to_owned(), event.clone(), interceptors.cloned().collect()));
        return;
    }
    let (delay, decision) = decide(tab, page, context, event);
    let is_sent = matches!(decision, Interception::Send | Interception::Follow);
    let (method, mut params) = decision.command(&event["requestId"]);
    // They hold for this request alone. One that it is redirected to is paused in its turn.
    if is_sent && !options.settings.headers.is_empty() && options.is_own(text(&event["request"]["url"])) {
        let added = &options.settings.headers;
        let sent =
            event["request"]["headers"].as_object().into_iter().flatten().map(|(name, value)| (name, text(value)));
        let kept = sent.filter(|(name, _)| !added.keys().any(|it| it.eq_ignore_ascii_case(name)));
        let all = kept.chain(added.iter().map(|(name, value)| (name, value.as_str())));
        params["headers"] = all.map(|(name, value)| json!({ "name": name, "value": value })).collect();
    }
    match delay.is_zero() {
        true => connection.post(session, method, params),
        false => _ = deferred.send(Deferred::Command(session.to_owned(), delay, (method, params))),
    }
}

/// The inspector has its say on what the context's own interceptor lets go out.
fn decide(tab: &str, page: &PageState, context: &ContextState, paused: &Value) -> (Duration, Interception) {
    if page.serves_empty_documents {
        let headers = vec![("content-type".into(), "text/html".into())];
        return (Duration::ZERO, Interception::Answer(Reply { status: 200, headers, body: Vec::new() }));
    }
    let (request, own) = (paused_message(paused, message_from(tab, page)), &context.setup.options.interceptor);
    let first = own.as_ref().map_or(Interception::Send, |it| it.decide(&request));
    let inspector = context.inspector.as_ref().filter(|_| matches!(first, Interception::Send | Interception::Follow));
    let decision = match inspector.map(|it| it.interceptor.decide(&request)) {
        None | Some(Interception::Send) => first,
        Some(Interception::Answer(reply)) => {
            Interception::Answer(tell(own.as_slice(), &request.id, reply.clone()).unwrap_or(reply))
        }
        Some(second) => second,
    };
    (own.as_ref().map_or(Duration::ZERO, |it| it.delay(&request.id)), decision)
}

pub(super) fn answer_challenge(context: &mut ContextState, event: &Value) -> Value {
    let (id, challenge, setup) = (text(&event["requestId"]), &event["authChallenge"], &context.setup);
    let (origin, is_proxy) = (text(&challenge["origin"]), challenge["source"] == "Proxy");
    let configured = setup.options.settings.http_auth.as_ref().filter(|_| setup.options.is_own(origin));
    let configured = configured.map(|it| (it.username.clone(), it.password.clone()));
    let login = if is_proxy { setup.proxy_login() } else { context.http_logins.get(origin).cloned().or(configured) };
    let answer = match login {
        Some((user, password)) if context.challenged.insert(format!("{id} {origin}")) => {
            json!({ "response": "ProvideCredentials", "username": user, "password": password })
        }
        Some(_) => json!({ "response": "CancelAuth" }),
        None => json!({ "response": "Default" }),
    };
    json!({ "requestId": id, "authChallengeResponse": answer })
}
