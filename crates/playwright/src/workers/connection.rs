//! Serving one of Playwright's workers, for as long as it is connected.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::{Event, Follower, Link, Worker};

/// Tells an attempt from the others: the test's id, and how many came before it.
pub type AttemptKey = (String, u32);

/// What a worker is served from.
pub struct Host<'a, F: Follower> {
    pub token: &'a str,
    pub begin: super::Begin<'a, F>,
    pub outcomes: &'a mpsc::UnboundedSender<(AttemptKey, F::Outcome)>,
}

struct Connection<'a, F: Follower> {
    host: &'a Host<'a, F>,
    worker: Worker,
    /// The latest test's, with its key for as long as that goes on.
    latest: RefCell<Option<(Rc<F>, Option<AttemptKey>)>>,
}

pub async fn serve<'a, F: Follower + 'a>(stream: TcpStream, host: &'a Host<'a, F>) {
    _ = stream.set_nodelay(true);
    let ((reading, mut writing), (sender, mut outgoing)) = (stream.into_split(), mpsc::unbounded_channel::<String>());
    let mut lines = BufReader::new(reading).lines();
    let first = lines.next_line().await.ok().flatten().and_then(|line| serde_json::from_str(&line).ok());
    if !matches!(first, Some(Event::Hello { token }) if token == host.token) {
        return;
    }
    let worker = Worker { link: Rc::new(Link::new(sender)), network: Rc::default() };
    let connection = Connection { host, worker, latest: RefCell::default() };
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
                    Ok(Some(line)) => tasks.extend(serde_json::from_str(&line).ok().and_then(|it| connection.hear(it))),
                    _ => break,
                },
            }
        }
    };
    tokio::select! { () = read => {}, () = write => {} }
}

impl<'a, F: Follower + 'a> Connection<'a, F> {
    /// Gives what is left to do about the event.
    fn hear(&self, event: Event) -> Option<LocalBoxFuture<'a, ()>> {
        let test = self.latest.borrow().as_ref().filter(|(_, key)| key.is_some()).map(|(test, _)| Rc::clone(test));
        let Worker { link, network } = self.worker.clone();
        match event {
            Event::Answer { id, value, error } => link.answer(id, error.is_none().then_some(value)),
            Event::Cdp { method, params, .. } if method.starts_with("Target.") => {
                network.note_target(&params, test.as_deref().map(F::gate))
            }
            Event::Cdp { session, params, .. } if trodden_browser::cdp_fetch::is_reply(&params) => {
                return Some(
                    async move { network.follow_reply(&link, (session, params), test.as_deref()).await }.boxed_local(),
                );
            }
            Event::Cdp { session, params, .. } => network.decide(&link, (session, &params), test.as_deref()),
            Event::Test { id, retry } => {
                let previous = self.latest.take();
                let test = (self.host.begin)(&id, self.worker.clone(), previous.as_ref().map(|it| &*it.0))?;
                self.latest.replace(Some((Rc::new(test), Some((id, retry)))));
            }
            Event::Done(ending) => {
                let key = self.latest.borrow_mut().as_mut()?.1.take()?;
                _ = self.host.outcomes.send((key, test?.conclude(&ending)));
            }
            event => return test?.hear(event),
        }
        None
    }
}
