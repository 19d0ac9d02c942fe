//! What the browser and its pages report while somebody is recorded.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use trodden_browser::{Page, WatchEvent};
use trodden_common::Result;
use trodden_flow::{Action, Target, check_action};

use crate::control::{Command, Question};
use crate::host::Host;
use crate::journal::{Entry, Hint};
use crate::session::{Mode, Session};
use crate::tabs::Tab;
use crate::{RecordEvent, script};

/// What the page's script sends.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Message {
    Hello,
    /// Somebody has entered this frame.
    Frame,
    Step {
        step: Value,
        alternatives: Vec<Target>,
        element: Option<u64>,
        hint: Option<Hint>,
        secret: Option<String>,
    },
    Repeat {
        count: u8,
    },
    Retract,
    File {
        id: String,
        base64: String,
    },
    ScriptedHistory,
    Clipboard,
    Options {
        labels: Vec<String>,
    },
    Command {
        command: Command,
    },
    Picked {
        targets: Vec<Target>,
    },
    /// A click or a key has gone to the page, and nothing is being recorded.
    Used,
}

impl<H: Host> Session<'_, H> {
    pub async fn notice(&mut self, person: Option<String>, notice: WatchEvent) -> Result<()> {
        let deadline = self.host.deadline();
        match notice {
            WatchEvent::Opened { tab, has_opener } => {
                let follows_click = self.journal.entries.last().is_some_and(|last| matches!(&last.action, Action::Click(click) if !click.aim.modifiers.is_empty() || click.button != Default::default()));
                let opening = if has_opener || follows_click {
                    Action::Popup(String::new())
                } else {
                    Action::OpenTab(String::new())
                };
                let Some(page) = self.page_of(&person, &tab) else { return Ok(()) };
                self.is_streamed.then(|| self.current.clone_from(&tab));
                self.tabs.insert(tab, Tab::new(page, person, Some(opening)));
            }
            WatchEvent::Closed { tab } => _ = self.tabs.remove(&tab),
            WatchEvent::Navigated { tab, url, cause } => {
                let Some(known) = self.tabs.get_mut(&tab) else { return Ok(()) };
                for action in known.navigated(url, cause, &deadline).await {
                    self.add(Entry::new(action, &tab, person.as_deref())).await;
                }
            }
            WatchEvent::Picture { tab, jpeg } if tab == self.shown => (self.emit)(RecordEvent::Picture(&jpeg)),
            // Steps answer their own.
            WatchEvent::DialogOpened { .. } | WatchEvent::FileChooser { .. } if self.mode == Mode::Off => {}
            WatchEvent::DialogOpened { kind, message, text } => {
                self.question = Some(Question::Dialog { of: kind, message, text })
            }
            WatchEvent::Dialog { kind, message, accepted, typed } => {
                self.question = None;
                (self.mode != Mode::Paused).then(|| self.journal.answer_dialog(&kind, &message, accepted, &typed));
            }
            WatchEvent::Download if self.mode != Mode::Paused => self.journal.download(),
            WatchEvent::Picture { .. } | WatchEvent::Download => {}
            WatchEvent::FileChooser { tab, frame, node } => {
                self.question = Some(Question::Files);
                if let Some(known) = self.tabs.get(&tab) {
                    _ = known.page.watch_file_chooser(&frame, &node, &deadline).await;
                }
            }
            WatchEvent::Message { tab, frame, payload } => match serde_json::from_str(&payload) {
                Ok(message) if self.tabs.contains_key(&tab) => self.message(&tab, &frame, message).await?,
                Ok(_) => {}
                Err(_) => self.warn("an action could not be understood, and is missing from the flow"),
            },
        }
        Ok(())
    }

    async fn message(&mut self, tab: &str, frame: &str, message: Message) -> Result<()> {
        match message {
            Message::Hello => self.tabs[tab].page.tell_recorder("configure", &self.recorder_state(&self.tabs[tab])),
            Message::Frame => _ = self.frame_target(tab, frame).await,
            Message::Step { mut step, mut alternatives, element, hint, secret } => {
                if frame != tab {
                    let Some(around) = self.frame_target(tab, frame).await else {
                        self.warn(
                            "a frame went away before it could be named; an action in it is missing from the flow",
                        );
                        return Ok(());
                    };
                    place_in_frame(&mut step, &around);
                    alternatives.iter_mut().for_each(|target| target.frame = Some(Box::new(around.clone())));
                }
                match serde_json::from_value(step)
                    .map_err(|error| error.to_string())
                    .and_then(|action| check_action(&action).map(|()| action))
                {
                    Ok(action) => {
                        let entry = Entry::new(action, tab, self.tabs[tab].person.as_deref());
                        self.add(Entry { alternatives, element, hint, secret, ..entry }).await;
                    }
                    Err(problem) => self.warn(format!("an action is missing from the flow: {problem}")),
                }
            }
            Message::Picked { targets } if self.mode == Mode::Picking => {
                let around = if frame == tab { None } else { self.frame_target(tab, frame).await.map(Box::new) };
                let written = |target: Target| script::escaped(Target { frame: around.clone(), ..target });
                self.picked = Some(targets.into_iter().map(written).collect());
            }
            Message::Picked { .. } => {}
            Message::Used => self.has_been_used = true,
            Message::Repeat { count } => self.journal.repeat(count),
            Message::Retract => self.journal.retract(),
            Message::File { id, base64 } => {
                self.draft.keep_file(&id, &BASE64_STANDARD.decode(base64).unwrap_or_default())?
            }
            Message::ScriptedHistory => self.tabs.get_mut(tab).into_iter().for_each(|tab| tab.expects_traversal = true),
            Message::Clipboard => self.uses_clipboard = true,
            Message::Options { labels } => self.question = Some(Question::Options { labels }),
            Message::Command { command } => {
                if let Err(error) = self.command(tab, command).await {
                    self.warn(error);
                }
                self.show_state();
            }
        }
        Ok(())
    }

    fn page_of(&self, person: &Option<String>, tab: &str) -> Option<Page> {
        let sibling = || Some(self.tabs.values().find(|it| it.person == *person)?.page.sibling(tab.to_owned()));
        self.contexts.get(person).map(|context| context.page(tab.to_owned())).or_else(sibling)
    }

    async fn frame_target(&mut self, tab: &str, frame: &str) -> Option<Target> {
        let tab = self.tabs.get_mut(tab)?;
        if !tab.frames.contains_key(frame) {
            tab.frames.insert(frame.to_owned(), tab.page.frame_target(frame, &self.host.deadline()).await.ok()??);
        }
        tab.frames.get(frame).cloned()
    }
}

/// `step` is a map of one verb. A step without a target is about the frame's document.
fn place_in_frame(step: &mut Value, frame: &Target) {
    for body in step.as_object_mut().into_iter().flat_map(|step| step.values_mut()) {
        if serde_json::from_value(body.clone()).is_ok_and(|target: Target| target.is_empty()) {
            body["css"] = "html".into();
        }
        body["frame"] = json!(frame);
        if body["to"].get("y").is_none() && body["to"].is_object() {
            body["to"]["frame"] = json!(frame);
        }
    }
}
