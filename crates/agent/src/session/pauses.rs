//! The waits that a flow needs, and an agent does not notice: its browser comes to rest between steps, and a run's does not.

use trodden_browser::RequestRecord;
use trodden_common::pattern;
use trodden_flow::{Action, Expect, Step, template};
use url::Url;

use crate::session::journal::JournalEntry;

/// A request that a step has led to within its document.
#[derive(Clone, Debug)]
pub(super) struct Pause {
    wait: Step,
    is_write: bool,
}

pub(super) fn is_write(exchange: &RequestRecord) -> bool {
    !["GET", "HEAD", "OPTIONS"].contains(&&*exchange.method)
}

/// Such a field often asks only after a pause in the typing.
pub(super) fn is_search(action: &Action) -> bool {
    let is_input = matches!(action, Action::Fill(_) | Action::Type(_));
    is_input && action.target().is_some_and(|field| pattern(r"(?i)search|filter").is_match(&field.to_string()))
}

impl Pause {
    /// `sent` are the app's own requests since `action` began.
    pub fn after(action: &Action, sent: &[RequestRecord]) -> Option<Self> {
        let mut answered = sent.iter().rev().filter(|it| it.status.is_some_and(|status| status < 300));
        let is_question = |it: &&RequestRecord| is_search(action) && it.method == "GET" && it.url.contains('?');
        let awaited = answered.clone().find(|it| is_write(it)).or_else(|| answered.find(is_question))?;
        let path = template::escape(Url::parse(&awaited.url).ok()?.path());
        let wait = Action::wait_for(Expect::request(&awaited.method, trodden_traffic::route::glob(&path))).into();
        Some(Self { wait, is_write: is_write(awaited) && !is_search(action) })
    }

    /// Leaving a page can cut a write short, and a search's answer changes what the next action meets.
    fn is_needed_before(&self, next: &Action) -> bool {
        let leaves = matches!(next, Action::Goto(_) | Action::Reload {} | Action::Back {} | Action::Forward {});
        if self.is_write {
            leaves || matches!(next, Action::As(_))
        } else {
            next.acts() && !leaves && next.target().is_some()
        }
    }
}

/// The entries' steps, with a wait wherever one is needed.
pub(super) fn with_pauses<'a>(entries: impl IntoIterator<Item = &'a JournalEntry>) -> Vec<Step> {
    let (mut steps, mut entries) = (Vec::new(), entries.into_iter().peekable());
    while let Some(entry) = entries.next() {
        let is_needed = |pause: &&Pause| entries.peek().is_some_and(|next| pause.is_needed_before(&next.step.action));
        steps.push(entry.step.clone());
        steps.extend(entry.pause.as_ref().filter(is_needed).map(|pause| pause.wait.clone()));
    }
    steps
}
