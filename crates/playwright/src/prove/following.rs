//! What each of a worker's events means for the proof.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use trodden_browser::{Interception, Interceptor};
use trodden_runner::RequestGate;
use trodden_traffic::{Channel, Message, Reply};

use super::driver::Driver;
use super::job::{Job, Outcome};
use crate::workers::{Ending, Event, Follower};

impl Follower for Driver<'_> {
    type Outcome = Outcome;

    const PAGE_SCRIPT: &'static str = include_str!(concat!(env!("OUT_DIR"), "/prove.js"));
    const READS_REPLIES: bool = true;

    fn gate(&self) -> &RequestGate {
        &self.session.gate
    }

    fn decide(&self, message: Message) -> Interception {
        self.session.decide(message)
    }

    fn answered(&self, id: &str, reply: Reply) {
        self.session.gate.answered(id, self.session.made_up.borrow().hide_reply(reply));
    }

    fn hear<'a>(self: Rc<Self>, event: Event) -> Option<LocalBoxFuture<'a, ()>>
    where
        Self: 'a,
    {
        let (session, driver) = (&self.session, Rc::clone(&self));
        match event {
            Event::Body => {
                session.begin_body();
                if let Job::Sabotage(good, _) = session.assignment.job.clone() {
                    return Some(async move { driver.give_up_early(&good).await }.boxed_local());
                }
            }
            Event::Begin(start) => session.steps.borrow_mut().begin(start),
            Event::End { id, error } => session.steps.borrow_mut().end(&id, error, session.sent()),
            Event::Call(call) if call.number.is_none() => driver.note_call(&call),
            Event::Call(call) => return Some(async move { driver.take(call).await }.boxed_local()),
            Event::Read { source } => session.steps.borrow_mut().last_read = source,
            Event::Prompted { step, text } => session.note_typed(step.as_deref(), &text),
            Event::Requested(request) => session.note_request(request),
            Event::Mocked { method, url, body } => session.note_unseen(
                Message::example(&format!("{method} {url}"), &body),
                "is answered by a route of the test's",
            ),
            Event::Frame { url, is_sent: true, text } => {
                let frame = Message {
                    channel: Channel::Socket,
                    method: "SEND".into(),
                    url,
                    body: text.into(),
                    ..Message::default()
                };
                session.note_unseen(frame, "cannot be held back");
            }
            Event::Frame { url, text, .. } => session.note_received(url, &text),
            Event::Untapped => {
                session.outcome.borrow_mut().unseen = vec![("the requests of its browser cannot be seen".into(), true)]
            }
            Event::Finish { has_failed } => return Some(async move { driver.finish(has_failed).await }.boxed_local()),
            _ => {}
        }
        None
    }

    fn conclude(&self, ending: &Ending) -> Outcome {
        self.session.finish(ending)
    }
}
