//! Serving one of Playwright's workers, for as long as it is connected.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use trodden_traffic::{Channel, Message};

use super::driver::Driver;
use super::job::{Assignment, Job, Outcome};
use super::network::Network;
use super::protocol::{Event, Link};
use super::session::{Session, Setting};

/// What a worker is served from.
pub struct Host<'a> {
    pub token: &'a str,
    pub setting: &'a Setting,
    pub assignment_of: &'a dyn Fn(&str) -> Option<Assignment>,
    /// With the test's id.
    pub outcomes: &'a mpsc::UnboundedSender<(String, Outcome)>,
}

struct Worker<'a> {
    host: &'a Host<'a>,
    link: &'a Link,
    network: &'a Network,
    /// The latest test's, and whether that is still going on.
    driver: RefCell<Option<(Rc<Driver<'a>>, bool)>>,
}

pub async fn serve(stream: TcpStream, host: &Host<'_>) {
    _ = stream.set_nodelay(true);
    let ((reading, mut writing), (sender, mut outgoing)) = (stream.into_split(), mpsc::unbounded_channel::<String>());
    let (link, network, mut lines) = (Link::new(sender), Network::default(), BufReader::new(reading).lines());
    let first = lines.next_line().await.ok().flatten().and_then(|line| serde_json::from_str(&line).ok());
    if !matches!(first, Some(Event::Hello { token }) if token == host.token) {
        return;
    }
    let worker = Worker { host, link: &link, network: &network, driver: RefCell::default() };
    let write = async {
        while let Some(line) = outgoing.recv().await {
            _ = writing.write_all(line.as_bytes()).await;
        }
    };
    let read = async {
        let mut tasks = FuturesUnordered::new();
        loop {
            // A task begins before the next event is read, so that events keep their order.
            tokio::select! {
                biased;
                Some(()) = tasks.next() => {}
                line = lines.next_line() => match line {
                    Ok(Some(line)) => tasks.extend(serde_json::from_str(&line).ok().and_then(|it| worker.hear(it))),
                    _ => break,
                },
            }
        }
    };
    tokio::select! { () = read => {}, () = write => {} }
}

impl<'a> Worker<'a> {
    fn current(&self) -> Option<Rc<Driver<'a>>> {
        self.driver.borrow().as_ref().filter(|(_, goes_on)| *goes_on).map(|(driver, _)| Rc::clone(driver))
    }

    /// Gives what is left to do about the event.
    fn hear(&self, event: Event) -> Option<LocalBoxFuture<'a, ()>> {
        let (driver, link, network) = (self.current(), self.link, self.network);
        let session = driver.as_ref().map(|it| &it.session);
        match event {
            Event::Answer { id, value, error } => link.answer(id, error.is_none().then_some(value)),
            Event::Cdp { method, params, .. } if method.starts_with("Target.") => network.note_target(&params, session),
            Event::Cdp { session: cdp, params, .. } if Network::is_reply(&params) => {
                let following = async move {
                    network.follow_reply(link, (cdp, params), driver.as_ref().map(|it| &it.session)).await
                };
                return Some(following.boxed_local());
            }
            Event::Cdp { session: cdp, params, .. } => network.decide(link, (cdp, &params), session),
            Event::Test { id } => {
                let (assignment, previous) = ((self.host.assignment_of)(&id)?, self.driver.take());
                let session =
                    Session::new(id, assignment, self.host.setting, previous.as_ref().map(|it| &it.0.session));
                self.driver.replace(Some((Rc::new(Driver::new(session, link, network)), true)));
            }
            event => return self.hear_of_test(event, driver?),
        }
        None
    }

    fn hear_of_test(&self, event: Event, driver: Rc<Driver<'a>>) -> Option<LocalBoxFuture<'a, ()>> {
        let session = &driver.session;
        match event {
            Event::Body => {
                session.begin_body();
                if let Job::Sabotage(good, _) = session.assignment.job.clone() {
                    return Some(async move { driver.give_up_early(&good).await }.boxed_local());
                }
            }
            Event::Begin(start) => session.steps.borrow_mut().begin(start),
            Event::End { id, error } => session.steps.borrow_mut().end(&id, error, session.sent()),
            Event::Call(call) if call.number.is_none() => driver.hear(&call),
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
            Event::Done(ending) => {
                _ = self.host.outcomes.send((session.id.clone(), session.finish(&ending)));
                self.driver.borrow_mut().iter_mut().for_each(|(_, goes_on)| *goes_on = false);
            }
            Event::Hello { .. } | Event::Answer { .. } | Event::Cdp { .. } | Event::Test { .. } => {}
        }
        None
    }
}
