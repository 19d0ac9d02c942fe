//! Tabs, dialogs and downloads. A flow may ask for one after it has come, so a watcher collects them from the start.

use trodden_flow::*;

use super::code::{Js, Statement};
use super::values::Spaces;
use super::writer::{Writer, named_step};

impl Writer<'_> {
    /// The watcher of the acting person's context.
    pub fn watcher(&mut self) -> Js {
        if let Some(watcher) = &self.user().watcher {
            return watcher.clone();
        }
        let wanted = self
            .planned()
            .person
            .as_ref()
            .filter(|_| self.part.is_none())
            .map_or("watcher".to_owned(), |name| format!("{name} watcher"));
        let (name, watch) = (self.names.claim(&wanted), self.support("watch").call([self.first_page()]));
        self.setup.push(Statement::constant(&name, watch));
        self.user().watcher.insert(Js::Word(name)).clone()
    }

    pub fn has_tabs(&self) -> bool {
        self.own_actions().any(|action| matches!(action, Action::Popup(_) | Action::OpenTab(_) | Action::CloseTab {}))
    }

    pub fn popup(&mut self, name: &str) -> Statement {
        let page = self.watcher().method("nextPopup", [Js::options([self.support_timeout()])]);
        self.add_tab(name, page)
    }

    pub fn open_tab(&mut self, name: &str) -> Statement {
        let page = match self.own_actions().any(|action| matches!(action, Action::Popup(_))) {
            true => self.watcher().method("openTab", []),
            false => self.first_page().method("context", []).method("newPage", []),
        };
        self.add_tab(name, page)
    }

    fn add_tab(&mut self, name: &str, page: Js) -> Statement {
        self.playwright("type Page");
        let variable = self.variable(name, "Page");
        let user = self.user();
        user.current = Js::word(&variable);
        user.tabs.insert(name.to_owned(), Js::word(&variable));
        Statement::Assign(variable, page.awaited())
    }

    pub fn switch_tab(&mut self, name: &str) -> Js {
        match self.user().tabs.get(name).cloned() {
            Some(tab) => self.user().current = tab,
            None => self.refuse_part(&format!("no tab is called `{name}`")),
        }
        self.page().method("bringToFront", [])
    }

    pub fn dialog(&mut self, dialog: &Dialog) -> Js {
        let value = dialog.value.as_ref().map(|value| self.plain(value));
        let is_alone = self.own_actions().filter(|action| matches!(action, Action::Dialog(_))).count() == 1;
        // A watcher dismisses each dialog that it has no answer for.
        let is_watched = self.own_actions().any(|action| {
            matches!(action, Action::Download(it) if it.is_empty())
                || checks_traffic(action)
                || matches!(condition(action), Some(Condition::PageErrors { .. }))
                || matches!(action, Action::MockSocket(_))
        });
        if is_alone
            && !is_watched
            && self.part.is_none()
            && dialog.message.is_none()
            && !self.has_tabs()
            && self.plan.people.is_empty()
        {
            let event = Js::word("dialog");
            let answer = match dialog.answer {
                Answer::Accept => event.clone().method("accept", [value.unwrap_or(event.method("defaultValue", []))]),
                Answer::Dismiss => event.method("dismiss", []),
            };
            let handler = Js::Arrow("(dialog)", answer.into());
            return self.page().method(if dialog.always { "on" } else { "once" }, [Js::string("dialog"), handler]);
        }
        let message = dialog.message.as_ref().map(|message| self.whole_or_regex(message, Spaces::Verbatim));
        let options = Js::options([("message", message), ("value", value), ("always", Js::flag(dialog.always))]);
        self.user().awaits_dialog |= dialog.message.is_some();
        self.watcher().method(if dialog.answer == Answer::Accept { "acceptDialog" } else { "dismissDialog" }, [options])
    }

    /// The last step of a test with a dialog that has to open.
    pub fn check_dialogs(&self) -> Vec<Statement> {
        let watchers = self.users.values().filter(|user| user.awaits_dialog).filter_map(|user| user.watcher.clone());
        let checks: Vec<_> = watchers.map(|watcher| watcher.method("checkDialogs", []).wait()).collect();
        Vec::from_iter((!checks.is_empty()).then(|| named_step("expect each awaited dialog to have opened", checks)))
    }

    pub fn download(&mut self, target: &Target) -> Vec<Statement> {
        let trigger = (!target.is_empty()).then(|| self.locator(target));
        let is_watched = self.own_actions().any(|action| matches!(action, Action::Download(it) if it.is_empty()));
        let (mut statements, download) = match trigger {
            Some(trigger) if !is_watched => {
                let event = self.page().method("waitForEvent", [Js::string("download"), self.timed([])]);
                let click = trigger.method("click", [self.timed([])]);
                (vec![Statement::constant("downloading", event), click.wait()], Js::word("downloading"))
            }
            trigger => {
                let options = Js::options([("click", trigger), self.support_timeout()]);
                (Vec::new(), self.watcher().method("nextDownload", [options]))
            }
        };
        let mut later = self.plan.steps[self.index..].iter().filter_map(|planned| condition(&planned.step.action));
        if !later.any(|condition| matches!(condition, Condition::Download(_))) {
            statements.push(download.wait());
            return statements;
        }
        self.playwright("type Download");
        let variable = self.download.take().unwrap_or_else(|| self.variable("download", "Download"));
        statements.push(Statement::Assign(self.download.insert(variable).clone(), download.awaited()));
        statements
    }
}

/// What a step expects or waits for.
pub fn condition(action: &Action) -> Option<&Condition> {
    match action {
        Action::Expect(expect) | Action::WaitFor(Wait::Until(expect)) => Some(&expect.condition),
        _ => None,
    }
}

/// Whether a step checks requests or a socket's messages.
pub fn checks_traffic(action: &Action) -> bool {
    matches!(condition(action), Some(Condition::Request(_) | Condition::Socket(..)))
}
