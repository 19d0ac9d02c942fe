//! Following the tests in Playwright's workers. `node/preload` shows Trodden their steps and their browsers' requests.

mod actions;
mod connection;
mod network;
mod protocol;

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use trodden_browser::Interception;
use trodden_common::{Error, Result, unique, write_file};
use trodden_runner::RequestGate;
use trodden_traffic::{Message, Reply};

pub use self::actions::{action_of, enters_text};
use self::connection::{AttemptKey, Host, serve};
pub use self::network::Network;
pub use self::protocol::{Call, Ending, Event, Link, LocatorCall, Piece, ReadSource, Request, StepStart};
use crate::outcome::{PlannedTest, Reported};
use crate::process::{Scratch, TestProcess};

const PRELOAD: &str = include_str!(concat!(env!("OUT_DIR"), "/preload.js"));

#[derive(Clone)]
pub struct Worker {
    pub link: Rc<Link>,
    pub network: Rc<Network>,
}

/// Follows one attempt at a test.
pub trait Follower {
    type Outcome;

    /// Answers its questions to a page.
    const PAGE_SCRIPT: &str;
    const READS_REPLIES: bool;

    fn gate(&self) -> &RequestGate;

    fn decide(&self, message: Message) -> Interception;

    fn answered(&self, _id: &str, _reply: Reply) {}

    /// Gives what is left to do about the event.
    fn hear<'a>(self: Rc<Self>, event: Event) -> Option<LocalBoxFuture<'a, ()>>
    where
        Self: 'a;

    fn conclude(&self, ending: &Ending) -> Self::Outcome;
}

/// Takes the test's id, and the follower of the worker's last test.
pub type Begin<'a, F> = &'a dyn Fn(&str, Worker, Option<&F>) -> Option<F>;

/// Takes all the tests of the run, and an attempt that has ended. One that was not followed to its end has no outcome.
pub type OnEnd<'a, O> = &'a mut dyn FnMut(&[PlannedTest], Reported, Option<O>);

/// Runs Playwright to its end. `jobs` is what `Plan` in `node/link.ts` says of the tests. Without it none is followed.
pub async fn follow<F: Follower>(
    (command, scratch): (&mut Command, &Scratch),
    (jobs, begin): (Option<Value>, Begin<'_, F>),
    on_end: OnEnd<'_, F::Outcome>,
    cancel: &CancellationToken,
) -> Result<TestProcess> {
    let unusable = |error: std::io::Error| Error::Playwright(format!("its workers cannot be listened to: {error}"));
    let listener = TcpListener::bind(("127.0.0.1", 0)).await.map_err(unusable)?;
    let (token, is_followed) = (unique() + &unique(), jobs.is_some());
    if let Some(mut plan) = jobs {
        (plan["port"], plan["token"]) = (json!(listener.local_addr().map_err(unusable)?.port()), json!(token));
        (plan["executable"], plan["look"]) =
            (json!(trodden_browser::find::executable(false).ok()), json!(F::PAGE_SCRIPT));
        let [plan_file, preload] = ["plan.json", "preload.cjs"].map(|name| scratch.path().join(name));
        write_file(&plan_file, plan.to_string()).and_then(|()| write_file(&preload, PRELOAD))?;
        let usual = std::env::var("NODE_OPTIONS").unwrap_or_default();
        command.env("TRODDEN_PLAN", plan_file).env("NODE_OPTIONS", format!("{usual} --require {}", json!(preload)));
    }
    let mut process = TestProcess::start(command)?;

    let (sender, mut outcomes) = mpsc::unbounded_channel();
    let host = Host { token: &token, begin, outcomes: &sender };
    let (mut workers, mut has_ended, mut is_interrupted) = (FuturesUnordered::new(), false, false);
    // A worker's outcome and the reporter's word on the same attempt come in any order.
    let (mut reports, mut finished) = (BTreeMap::<AttemptKey, Reported>::new(), BTreeMap::new());
    while !has_ended || !workers.is_empty() || !outcomes.is_empty() || !reports.is_empty() {
        let is_over = has_ended && workers.is_empty() && outcomes.is_empty();
        tokio::select! {
            Ok((stream, _)) = listener.accept(), if !has_ended => workers.push(serve(stream, &host)),
            Some(()) = workers.next() => {}
            Some((key, outcome)) = outcomes.recv() => drop(finished.insert(key, outcome)),
            reported = process.next(), if !has_ended => match reported {
                Some(reported) => drop(reports.insert((reported.id.clone(), reported.retry), reported)),
                None => has_ended = true,
            },
            () = cancel.cancelled(), if !is_interrupted => {
                is_interrupted = true;
                process.interrupt();
            }
            () = async {}, if is_over => {}
        }
        let is_due = |(id, retry): &&AttemptKey| {
            is_over || !is_followed || finished.keys().any(|(other, later)| other == id && later >= retry)
        };
        for key in Vec::from_iter(reports.keys().filter(is_due).cloned()) {
            let reported = reports.remove(&key).expect("it has just been found");
            on_end(process.planned.as_deref().unwrap_or_default(), reported, finished.remove(&key));
        }
    }
    Ok(process)
}
