//! Which of the typed values the app has stored. A second run would find those taken.

use std::collections::HashMap;
use std::path::Path;

use parking_lot::Mutex;
use trodden_browser::{Interception, Interceptor};
use trodden_common::{Result, write_file};
use trodden_flow::{Action, FlowFile};
use trodden_project::Project;
use trodden_store::versions::{self, Reason};
use trodden_traffic::{Message, Parsed, Reply};
use trodden_verify::with_unique;

use crate::journal::Entry;

/// With more texts beside its one password, a form makes an account.
const MOST_TEXTS_OF_A_SIGN_IN: usize = 2;
/// A shorter text is a code or a choice, and no name.
const FEWEST_LETTERS: usize = 3;

/// Only watches. Whatever the person does while recording is really done.
#[derive(Debug, Default)]
pub struct Writes {
    sent: Mutex<HashMap<String, Parsed>>,
    accepted: Mutex<Vec<Parsed>>,
}

impl Interceptor for Writes {
    fn decide(&self, message: &Message) -> Interception {
        let sent = Parsed::new(message.clone());
        if sent.is_read() {
            return Interception::Send;
        }
        self.sent.lock().insert(message.id.clone(), sent);
        Interception::Follow
    }

    fn answered(&self, id: &str, reply: Reply) {
        self.accepted.lock().extend(self.sent.lock().remove(id).filter(|_| !reply.is_error()));
    }
}

impl Writes {
    /// Of each accepted write the first text that was typed, which is most often the record's name, and its addresses.
    pub fn stored_values(&self, entries: &[Entry]) -> Vec<String> {
        let is_typed = |entry: &&Entry| {
            let is_search = entry.action.target().is_some_and(|it| it.role.as_deref() == Some("searchbox"));
            matches!(entry.action, Action::Fill(_) | Action::Type(_)) && !is_search
        };
        let mut values = indexmap::IndexSet::new();
        for write in self.accepted.lock().iter() {
            let carried =
                entries.iter().filter(is_typed).filter(|it| it.text().is_some_and(|text| write.carries(text)));
            let (secrets, texts): (Vec<_>, Vec<_>) = carried.partition(|entry| entry.secret.is_some());
            if secrets.len() == 1 && texts.len() <= MOST_TEXTS_OF_A_SIGN_IN {
                continue;
            }
            let is_name = |text: &&str| text.chars().filter(|c| c.is_alphabetic()).count() >= FEWEST_LETTERS;
            let names = texts.iter().filter(|it| it.personal.is_none()).filter_map(|it| it.text()).filter(is_name);
            let is_address = |text: &str| text.contains('@') && !text.contains(' ');
            values.extend(
                names.enumerate().filter(|(at, text)| *at == 0 || is_address(text)).map(|(_, text)| text.to_owned()),
            );
        }
        values.into_iter().collect()
    }
}

/// Adds `{{unique}}` to a recording's stored values, wherever its flow has them.
pub async fn make_unique(project: &Project, path: &Path, stored: &[String]) -> Result<()> {
    let file = FlowFile::read(path)?;
    write_file(path, file.edited(&with_unique(&file.flow, stored)))?;
    versions::record(project, &[path.to_owned()], Reason::Recorded).await.map(drop)
}
