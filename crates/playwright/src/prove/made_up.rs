//! A test has no `{{unique}}`. What it types differently from run to run gets a stand-in that is the same in every run, and
//! that the ledger knows for the run's own. The policy and the proof see only the stand-ins.

use serde_json::Value;
use trodden_traffic::{Message, Reply};

/// Each stand-in begins with it.
pub const UNIQUE: &str = "zq7xk2vm9w";
/// A shorter word could be a part of anything.
const SHORTEST_WORD: usize = 5;

/// The real words and their stand-ins, the longest first.
#[derive(Clone, Default)]
pub struct MadeUp(Vec<(String, String)>);

fn words(text: &str) -> Vec<&str> {
    Vec::from_iter(text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()))
}

impl MadeUp {
    /// The step with that key has typed `now`, and `before` in another run.
    pub fn compare(&mut self, key: &str, before: &str, now: &str) {
        let (old, new) = (words(before), words(now));
        let is_text = now.contains(char::is_alphabetic);
        let mut differing = Vec::from_iter(
            new.iter().enumerate().filter(|(_, it)| is_text && it.len() >= SHORTEST_WORD && !old.contains(it)),
        );
        // Of a sentence that is made up as a whole, one word will do.
        if old.len() != new.len() {
            differing =
                Vec::from_iter(differing.into_iter().max_by_key(|(_, it)| it.len()).map(|(_, it)| (usize::MAX, it)));
        }
        for (at, word) in differing {
            if self.hide(word) == *word {
                let stand_in = format!("{UNIQUE}{}", &trodden_flow::digest(format!("{key} {at}"))[..6]);
                // An app may put the word into an address in lower case.
                let as_typed = format!("Z{}", &stand_in[1..]);
                self.0.extend([((*word).to_owned(), as_typed), (word.to_lowercase(), stand_in)]);
                self.0.sort_by_key(|(real, _)| usize::MAX - real.len());
            }
        }
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (real, stand_in)| text.replace(real, stand_in))
    }

    pub fn reveal(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (real, stand_in)| text.replace(stand_in, real))
    }

    pub fn hide_message(&self, message: Message) -> Message {
        let (url, address) = (self.hide(&message.url), self.hide(&message.address));
        Message { url, address, body: in_body(message.body, |it| self.hide(it)), ..message }
    }

    pub fn hide_reply(&self, reply: Reply) -> Reply {
        in_reply(reply, |it| self.hide(it))
    }

    pub fn reveal_reply(&self, reply: Reply) -> Reply {
        in_reply(reply, |it| self.reveal(it))
    }

    pub fn hide_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.hide_json(it)),
            Value::Object(entries) => entries.values_mut().for_each(|it| self.hide_json(it)),
            _ => {}
        }
    }
}

fn in_body(body: Vec<u8>, change: impl Fn(&str) -> String) -> Vec<u8> {
    String::from_utf8(body).map_or_else(|error| error.into_bytes(), |text| change(&text).into())
}

fn in_reply(Reply { status, headers, body }: Reply, change: impl Fn(&str) -> String) -> Reply {
    let headers = headers.into_iter().map(|(name, value)| (name, change(&value))).collect();
    Reply { status, headers, body: in_body(body, change) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(before: &str, now: &str) -> MadeUp {
        let mut made_up = MadeUp::default();
        made_up.compare("a.spec.ts:3", before, now);
        made_up
    }

    #[test]
    fn what_one_run_has_seen_gets_the_values_of_another() {
        let (good, trial) = (after("Notes k3j9x", "Notes Pq81z"), after("Notes k3j9x", "Notes Wm55t"));
        let seen = good.hide(r#"{"title": "Notes Pq81z", "url": "/notes-pq81z"}"#);
        assert!(trodden_traffic::unique::is_in(&seen, UNIQUE));
        assert_eq!(trial.reveal(&seen), r#"{"title": "Notes Wm55t", "url": "/notes-wm55t"}"#);
    }

    #[test]
    fn a_number_and_a_word_that_stays_have_no_stand_in() {
        assert_eq!(after("123456", "654321").hide("654321"), "654321");
        assert_eq!(after("Whole milk", "Whole milk").hide("Whole milk"), "Whole milk");
    }
}
