//! A recording whose browser has no window: a front end shows its pictures, and passes on what the person does.

use serde_json::json;
use trodden_browser::RemoteInput;
use trodden_common::{Error, Result};
use trodden_project::{plain_address, with_password};

use crate::RecordEvent;
use crate::control::{Control, Panel, Question};
use crate::host::Host;
use crate::session::Session;

impl<H: Host> Session<'_, H> {
    pub(super) async fn control(&mut self, control: Control) -> Result<()> {
        let Some(page) = self.tabs.get(&self.shown).map(|tab| tab.page.clone()) else { return Ok(()) };
        let (deadline, tab) = (self.host.deadline(), self.shown.clone());
        let is_answer = !matches!(
            control,
            Control::Touch(
                RemoteInput::Move { .. }
                    | RemoteInput::Button { is_down: false, .. }
                    | RemoteInput::Key { is_down: false, .. }
            )
        );
        if is_answer && !matches!(self.question, Some(Question::Dialog { .. })) {
            self.question = None;
        }
        match control {
            Control::Touch(touch) => page.touch(touch),
            Control::Command(command) => self.command(&tab, command).await?,
            Control::Open(typed) => {
                let typed = typed.trim();
                let url = if typed.starts_with('/') {
                    self.host.environment().resolve(typed)
                } else {
                    trodden_project::parse_address(typed)
                };
                page.begin_goto(url.map_err(Error::Request)?.as_str(), &deadline).await?;
            }
            Control::Travel(by) => page.travel(by, &deadline).await?,
            Control::Show(other) if self.tabs.contains_key(&other) => self.current = other,
            Control::Show(_) => {}
            Control::Choose(index) => page.tell_recorder("choose", &json!(index)),
            Control::Files(files) => page.give_chosen_files(&files),
        }
        Ok(())
    }

    /// Streams the tab that was last used, and tells the front end how things stand.
    pub(super) fn show_panel(&mut self) {
        if !self.tabs.contains_key(&self.current) {
            self.current = self.tabs.keys().next().cloned().unwrap_or_default();
        }
        if self.shown != self.current {
            self.tabs.get(&self.shown).into_iter().for_each(|tab| tab.page.stream(false));
            self.tabs.get(&self.current).into_iter().for_each(|tab| tab.page.stream(true));
            self.shown.clone_from(&self.current);
        }
        let Some(shown) = self.tabs.get(&self.shown) else { return };
        let name_of = |tab: &crate::tabs::Tab| {
            self.host
                .mask(tab.person.iter().fold(self.draft.shorten(&tab.url), |path, who| format!("{who}: {path}")))
                .to_string()
        };
        let mut tabs = Vec::from_iter(self.tabs.iter().map(|(id, tab)| (id.clone(), name_of(tab), *id == self.shown)));
        tabs.sort();
        let options = self.host.context_options();
        let size = options.device.map_or(options.viewport, |device| device.viewport);
        (self.emit)(RecordEvent::Panel(&Panel {
            is_paused: self.is_paused(),
            is_pointing: self.is_pointing(),
            address: self
                .host
                .mask(with_password(&shown.url).as_ref().map_or(shown.url.clone(), plain_address))
                .to_string(),
            width: size.width,
            height: size.height,
            tabs,
            people: self.host.people(),
            values: shown.person.as_deref().map(|person| self.host.values_of(person)).unwrap_or_default(),
            question: self.question.clone(),
        }));
    }
}
