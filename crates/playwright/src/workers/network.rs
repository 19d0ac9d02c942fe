//! The requests of a worker's browsers, which go through the gate of the test that it is at.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use trodden_browser::Interception;
use trodden_browser::cdp_fetch::{paused_message, read_reply, resolution};
use trodden_runner::RequestGate;
use trodden_traffic::Message;

use super::{Follower, Link};

/// A request that has had no answer for so long is a long poll, or its page has gone.
const LONGEST_ANSWER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Network {
    /// The address of each tab, by its id, which is also that of its main frame.
    tabs: RefCell<HashMap<String, String>>,
    /// For each frame that has been seen, the second tab if it is in one.
    frames: RefCell<HashMap<String, Option<String>>>,
    unanswered: RefCell<HashMap<String, Instant>>,
    /// The next tab is Trodden's.
    pub is_opening: Cell<bool>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Network {
    pub fn note_target(&self, event: &Value, gate: Option<&RequestGate>) {
        let target = &event["targetInfo"];
        if target["type"] == "page"
            && self.tabs.borrow_mut().insert(text(&target["targetId"]), text(&target["url"])).is_none()
            && self.is_opening.take()
        {
            gate.into_iter().for_each(|it| it.state().open_side_tab(&text(&target["targetId"])));
        }
    }

    pub fn decide(&self, link: &Link, (cdp, paused): (usize, &Value), test: Option<&impl Follower>) {
        let decision = test.map_or(Interception::Send, |it| it.decide(self.message_of(paused, it.gate())));
        if matches!(decision, Interception::Follow) {
            self.unanswered.borrow_mut().insert(text(&paused["requestId"]), Instant::now());
        }
        let (method, params) = resolution(decision, &text(&paused["requestId"]));
        link.post("cdp", json!({ "session": cdp, "method": method, "params": params }));
    }

    fn message_of(&self, paused: &Value, gate: &RequestGate) -> Message {
        let (frame, tabs) = (text(&paused["frameId"]), self.tabs.borrow());
        let side_tab = gate.state().side_tab.as_ref().map(|(tab, _)| tab.clone());
        let tab = match tabs.contains_key(&frame) {
            true => Some(frame),
            false => self.frames.borrow_mut().entry(frame).or_insert(side_tab).clone(),
        };
        let tab = tab.unwrap_or_else(|| "of a frame".into());
        let address = tabs.get(&tab).cloned().unwrap_or_else(|| text(&paused["request"]["headers"]["Referer"]));
        paused_message(paused, Message { tab, address, ..Message::default() })
    }

    pub async fn follow_reply<F: Follower>(&self, link: &Link, (cdp, paused): (usize, Value), test: Option<&F>) {
        let command = |method: &str, params| json!({ "session": cdp, "method": method, "params": params });
        if let Some(test) = test.filter(|_| F::READS_REPLIES)
            && let Some(reply) = read_reply(&paused, |method, params| link.ask("cdp", command(method, params))).await
        {
            test.answered(&text(&paused["requestId"]), reply);
        }
        self.unanswered.borrow_mut().remove(&text(&paused["requestId"]));
        link.post("cdp", command("Fetch.continueRequest", json!({ "requestId": paused["requestId"] })));
    }

    pub fn is_busy(&self) -> bool {
        self.unanswered.borrow().values().any(|since| since.elapsed() < LONGEST_ANSWER)
    }

    /// True if a page has asked for something since then, and has no answer yet.
    pub fn is_awaiting_answer(&self, since: Instant) -> bool {
        self.unanswered.borrow().values().any(|asked| *asked >= since)
    }

    /// Waits until the pages have their answers. True if they had not.
    pub async fn settle(&self) -> bool {
        let (began, was_busy) = (Instant::now(), self.is_busy());
        while self.is_busy() && began.elapsed() < LONGEST_ANSWER {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        was_busy
    }
}
