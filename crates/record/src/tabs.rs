//! Which of a tab's navigations are steps of their own, and not the result of one.

use std::collections::HashMap;

use trodden_browser::{Deadline, NavigationCause, Page};
use trodden_flow::{Action, Goto, Target};

pub(super) struct Tab {
    pub page: Page,
    pub person: Option<String>,
    pub url: String,
    /// The step that opens it, until it shows something. A tab that opens only to download never does.
    pub opening: Option<Action>,
    /// The page has called `history.back()` or the like.
    pub expects_traversal: bool,
    /// The targets of its frames, taken while each was still there.
    pub frames: HashMap<String, Target>,
    history_index: usize,
}

impl Tab {
    pub fn new(page: Page, person: Option<String>, opening: Option<Action>) -> Self {
        let url = page.url().unwrap_or_default();
        Self { page, person, url, opening, expects_traversal: false, frames: HashMap::new(), history_index: 0 }
    }

    /// The steps that a navigation stands for.
    pub async fn navigated(&mut self, url: String, cause: NavigationCause, deadline: &Deadline) -> Vec<Action> {
        let from = std::mem::replace(&mut self.url, url);
        if !self.url.starts_with("http") {
            return Vec::new();
        }
        let goto = |url: &str| Action::Goto(Goto { url: url.to_owned(), status: None });
        let (entries, now) = self.page.history(deadline).await.unwrap_or_default();
        let last_index = std::mem::replace(&mut self.history_index, now);
        let opening = self.opening.take();
        let step = match cause {
            _ if matches!(opening, Some(Action::Popup(_))) => None,
            NavigationCause::Page => opening.is_some().then(|| goto(&self.url)),
            NavigationCause::Typed(address) => Some(goto(&address)),
            NavigationCause::Reload => Some(Action::Reload {}),
            NavigationCause::History if std::mem::take(&mut self.expects_traversal) => None,
            NavigationCause::History => {
                // The tab may have moved on since, so its addresses say more than its position does.
                let here = (0..entries.len()).filter(|at| entries[*at] == self.url).min_by_key(|at| at.abs_diff(now));
                let came_from =
                    |offset: isize| here.and_then(|at| entries.get(at.checked_add_signed(offset)?)) == Some(&from);
                Some(match (came_from(1), came_from(-1)) {
                    (true, true) if now > last_index => Action::Forward {},
                    (true, _) => Action::Back {},
                    (false, true) => Action::Forward {},
                    (false, false) => goto(&self.url),
                })
            }
        };
        opening.into_iter().chain(step).collect()
    }
}
