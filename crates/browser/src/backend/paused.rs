//! Requests that the browser has paused: deciding on each, and on its reply.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use trodden_traffic::{Channel, Message, Reply};

use super::Backend;
use super::state::{ContextState, PageState};
use super::traffic::message_from;
use crate::driver::{ChallengeAnswer, Driver, Handle, Headers};
use crate::driver::{Interception, Interceptor};

/// What the thread that reads the browser's events must not wait for.
pub(crate) enum Deferred {
    /// With the context's own interceptor and its inspector.
    Reply(Handle, BoxFuture<'static, Option<Reply>>, Vec<Arc<dyn Interceptor>>),
    Decision(Handle, Duration, Interception, Option<Headers>),
}

/// It ends with its last sender.
pub(crate) fn start_deferring(link: Weak<Backend>) -> UnboundedSender<Deferred> {
    let (sender, mut deferred) = unbounded_channel();
    tokio::spawn(async move {
        while let Some((work, link)) = deferred.recv().await.zip(link.upgrade()) {
            tokio::spawn(async move { carry_out(work, &*link.driver).await });
        }
    });
    sender
}

async fn carry_out(work: Deferred, driver: &dyn Driver) {
    match work {
        Deferred::Decision(request, delay, decision, headers) => {
            tokio::time::sleep(delay).await;
            driver.resolve(&request, decision, headers);
        }
        Deferred::Reply(request, reply, interceptors) => {
            let amended = reply.await.and_then(|reply| tell(&interceptors, &request.id, reply));
            driver.resolve(&request, amended.map_or(Interception::Send, Interception::Answer), None);
        }
    }
}

/// Gives what the page is to get in the reply's place.
fn tell(interceptors: &[Arc<dyn Interceptor>], id: &str, reply: Reply) -> Option<Reply> {
    interceptors.iter().for_each(|it| it.answered(id, reply.clone()));
    interceptors.iter().find_map(|it| it.amend(id, &reply))
}

fn interceptors(context: &ContextState) -> Vec<Arc<dyn Interceptor>> {
    context
        .setup
        .options
        .interceptor
        .iter()
        .chain(context.inspector.iter().map(|it| &it.interceptor))
        .cloned()
        .collect()
}

pub(super) fn take_reply(context: &ContextState, request: Handle, reply: BoxFuture<'static, Option<Reply>>) {
    _ = context.deferred.send(Deferred::Reply(request, reply, interceptors(context)));
}

pub(super) fn note_reply(context: &ContextState, request: &Handle, reply: Reply) {
    interceptors(context).iter().for_each(|it| it.answered(&request.id, reply.clone()));
}

pub(super) fn take_request(
    (tab, frame): (&str, &str),
    page: &PageState,
    context: &ContextState,
    driver: &dyn Driver,
    request: Handle,
    Message { id, channel, method, url, headers, body, .. }: Message,
) {
    let is_for_tab = channel == Channel::Document && frame == tab;
    let message = Message { id, channel, method, url, headers, body, is_for_tab, ..message_from(tab, page) };
    let ((delay, decision), options) = (decide(page, context, &message), &context.setup.options);
    let (is_sent, added) = (matches!(decision, Interception::Send | Interception::Follow), &options.settings.headers);
    // They hold for this request alone. One that it is redirected to is paused in its turn.
    let headers = (is_sent && !added.is_empty() && options.is_own(&message.url)).then(|| {
        let kept =
            message.headers.into_iter().filter(|(name, _)| !added.keys().any(|it| it.eq_ignore_ascii_case(name)));
        kept.chain(added.clone()).collect()
    });
    match delay.is_zero() {
        true => driver.resolve(&request, decision, headers),
        false => _ = context.deferred.send(Deferred::Decision(request, delay, decision, headers)),
    }
}

/// The inspector has its say on what the context's own interceptor lets go out.
fn decide(page: &PageState, context: &ContextState, request: &Message) -> (Duration, Interception) {
    if page.serves_empty_documents {
        let headers = vec![("content-type".into(), "text/html".into())];
        return (Duration::ZERO, Interception::Answer(Reply { status: 200, headers, body: Vec::new() }));
    }
    let own = &context.setup.options.interceptor;
    let first = own.as_ref().map_or(Interception::Send, |it| it.decide(request));
    let inspector = context.inspector.as_ref().filter(|_| matches!(first, Interception::Send | Interception::Follow));
    let decision = match inspector.map(|it| it.interceptor.decide(request)) {
        None | Some(Interception::Send) => first,
        Some(Interception::Answer(reply)) => {
            Interception::Answer(tell(own.as_slice(), &request.id, reply.clone()).unwrap_or(reply))
        }
        Some(second) => second,
    };
    (own.as_ref().map_or(Duration::ZERO, |it| it.delay(&request.id)), decision)
}

pub(super) fn answer_challenge(
    context: &mut ContextState,
    request: &Handle,
    origin: &str,
    is_proxy: bool,
) -> ChallengeAnswer {
    let setup = &context.setup;
    let configured = setup.options.settings.http_auth.as_ref().filter(|_| setup.options.is_own(origin));
    let configured = configured.map(|it| (it.username.clone(), it.password.clone()));
    let login = if is_proxy { setup.proxy_login() } else { context.http_logins.get(origin).cloned().or(configured) };
    match login {
        Some((user, password)) if context.challenged.insert(format!("{} {origin}", request.id)) => {
            ChallengeAnswer::Login(user, password)
        }
        Some(_) => ChallengeAnswer::Cancel,
        None => ChallengeAnswer::Default,
    }
}
