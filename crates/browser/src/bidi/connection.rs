//! WebDriver BiDi's framing: JSON messages over a WebSocket.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use crate::Error;
use crate::driver::Pending;
use crate::driver::calls::{Calls, parse_text, text};

/// The ids above it are those of [`Inbox::ask`].
const FIRST_QUESTION: u64 = 1 << 40;
const LONGEST_QUESTION: Duration = Duration::from_secs(5);

/// How the browser says that a command's document, frame or object is no more.
const SIGNS_OF_A_LOST_DOCUMENT: [&str; 8] = [
    "no such frame",
    "no such handle",
    "no such node",
    "no such element",
    "DiscardedBrowsingContextError",
    "destroyed before query",
    "InactiveActor",
    "can't access dead object",
];

pub(super) struct Connection {
    outbox: mpsc::Sender<String>,
    pub calls: Calls,
}

/// The other end of a connection's outbox, for when the browser listens.
pub(super) struct Unsent(mpsc::Receiver<String>);

/// Lets the handling of an event wait for the browser, while all later events and replies are held back.
pub(super) struct Inbox<'a> {
    connection: &'a Connection,
    answers: mpsc::Receiver<Value>,
    last_id: u64,
}

impl Connection {
    pub fn new() -> (Self, Unsent) {
        let (outbox, unsent) = mpsc::channel();
        (Self { outbox, calls: Calls::default() }, Unsent(unsent))
    }

    /// `scope` is the tab or the frame whose end fails the command, if there is one.
    pub fn send(&self, scope: &str, method: &'static str, params: Value) -> Pending<Value> {
        self.calls.begin(scope, method, |id| self.write(id, method, params))
    }

    /// Sends a command whose reply does not matter.
    pub fn post(&self, method: &'static str, params: Value) {
        drop(self.send("", method, params));
    }

    fn write(&self, id: u64, method: &str, params: Value) {
        _ = self.outbox.send(json!({ "id": id, "method": method, "params": params }).to_string());
    }

    /// Reads until the browser is gone. Each event is handled before any later reply is delivered.
    pub fn listen(&self, address: Option<String>, unsent: Unsent, mut on_event: impl FnMut(&mut Inbox, Value)) {
        if let Some((messages, answers)) = address.and_then(|address| connect(&address, unsent).ok()) {
            let mut inbox = Inbox { connection: self, answers, last_id: FIRST_QUESTION };
            for mut message in messages {
                match message["id"].as_u64() {
                    Some(id) => self.calls.answer(id, |method| outcome(&mut message, method)),
                    None => on_event(&mut inbox, message),
                }
            }
        }
        self.calls.close();
    }
}

impl Inbox<'_> {
    /// Gives null if the browser refuses, or takes too long.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.connection.write(self.last_id, method, params);
        let mut answers = std::iter::from_fn(|| self.answers.recv_timeout(LONGEST_QUESTION).ok());
        answers.find(|answer| answer["id"] == self.last_id).map_or(Value::Null, |mut answer| answer["result"].take())
    }
}

/// Gives the browser's messages, and apart from them the answers to [`Inbox::ask`].
fn connect(address: &str, Unsent(unsent): Unsent) -> io::Result<(mpsc::Receiver<Value>, mpsc::Receiver<Value>)> {
    let stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    let config = Some(WebSocketConfig::default().max_message_size(None).max_frame_size(None));
    let mut writer = WebSocket::from_raw_socket(stream.try_clone()?, Role::Client, config);
    let (mut reader, _) =
        tungstenite::client::client_with_config(format!("ws://{address}/session"), Socket(stream), config)
            .map_err(|error| io::Error::other(error.to_string()))?;
    std::thread::spawn(move || unsent.iter().all(|message| writer.send(Message::text(message)).is_ok()));
    let ((to_messages, messages), (to_answers, answers)) = (mpsc::channel(), mpsc::channel());
    std::thread::spawn(move || {
        while let Ok(message) = reader.read() {
            let message = parse_text(message.to_text().unwrap_or_default());
            let is_answer = message["id"].as_u64().is_some_and(|id| id > FIRST_QUESTION);
            _ = if is_answer { &to_answers } else { &to_messages }.send(message);
        }
    });
    Ok((messages, answers))
}

fn outcome(reply: &mut Value, method: &'static str) -> crate::Result<Value> {
    if reply["type"] != "error" {
        return Ok(reply["result"].take());
    }
    let message = format!("{}: {}", text(&reply["error"]), text(&reply["message"]));
    match SIGNS_OF_A_LOST_DOCUMENT.iter().any(|sign| message.contains(sign)) {
        true => Err(Error::DocumentGone),
        // No event tells of a crash. The tab shows a page of the browser's own from then on.
        false if message.contains("parent process browsing contexts") => Err(Error::PageCrashed),
        false => Err(Error::Protocol { method, message }),
    }
}

/// Firefox holds a message back until the one before it is acknowledged, which Linux would put off for 40 ms.
struct Socket(TcpStream);

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        #[cfg(target_os = "linux")]
        std::os::linux::net::TcpStreamExt::set_quickack(&self.0, true)?;
        Ok(length)
    }
}

impl Write for Socket {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.0.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
