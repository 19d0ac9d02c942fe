//! A tab that is shown and worked somewhere else: its pictures go out, and a person's input comes in.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use trodden_flow::keys::Key;
use trodden_flow::{Button, Point, Size};

use super::Page;
use crate::driver::{DragStage, Event, Input, MouseAction, Picture, TabEvent};

/// Where the browser does not send its pictures by itself.
const PICTURE_INTERVAL: Duration = Duration::from_millis(80);

/// As a browser's own events have it. Points are in CSS pixels, and `modifiers` is Alt 1, Control 2, Meta 4 and Shift 8.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RemoteInput {
    Move {
        x: f64,
        y: f64,
        buttons: u8,
        modifiers: u8,
    },
    Button {
        x: f64,
        y: f64,
        is_down: bool,
        button: u8,
        buttons: u8,
        count: u8,
        modifiers: u8,
    },
    Wheel {
        x: f64,
        y: f64,
        right: f64,
        down: f64,
    },
    Key {
        key: String,
        is_down: bool,
        modifiers: u8,
    },
    /// Pasted, or composed.
    Text {
        text: String,
    },
    Dialog {
        accept: bool,
        text: String,
    },
}

/// A page may be held up by a dialog, so nothing here awaits an answer.
impl Page {
    /// Has each new picture of the tab told to its context's watcher, or ends that.
    pub fn stream(&self, is_on: bool) {
        let (driver, Size { width, height }) = (&self.link.driver, self.setup.viewport());
        if is_on {
            drop((driver.bring_to_front(&self.id), driver.intercept_drags(&self.id, true)));
        }
        match driver.screencast() {
            Some(screencast) => {
                screencast.stream(&self.id, is_on.then_some(Size { width: width * 2, height: height * 2 }))
            }
            None => {
                let asking = is_on.then(|| tokio::spawn(self.clone().ask_for_pictures()).abort_handle());
                self.with_state(|page| std::mem::replace(&mut page.streaming, asking))
                    .ok()
                    .flatten()
                    .inspect(|it| it.abort());
            }
        }
    }

    async fn ask_for_pictures(self) {
        let mut last = Vec::new();
        while self.is_alive() {
            let taken = self.link.driver.picture(&self.id, Picture::Jpeg { quality: 80 });
            if let Ok(Ok(jpeg)) = tokio::time::timeout(25 * PICTURE_INTERVAL, taken).await
                && jpeg != last
            {
                self.link.take(Event::Tab(self.id.clone(), TabEvent::Picture(BASE64_STANDARD.encode(&jpeg))));
                last = jpeg;
            }
            tokio::time::sleep(PICTURE_INTERVAL).await;
        }
    }

    pub fn touch(&self, touch: RemoteInput) {
        // Once the browser has begun a drag of its own, its data is carried by hand.
        let is_release = matches!(touch, RemoteInput::Button { .. });
        let carried = self
            .with_state(|page| if is_release { page.drag_data.take() } else { page.drag_data.clone() })
            .ok()
            .flatten();
        let inputs = match (touch, carried) {
            (RemoteInput::Move { x, y, .. } | RemoteInput::Button { x, y, .. }, Some(data)) => {
                let stages =
                    [DragStage::Enter, DragStage::Over].into_iter().chain(is_release.then_some(DragStage::Drop));
                stages.map(|stage| Input::carrying(stage, Point { x, y }, &data)).collect()
            }
            (RemoteInput::Move { x, y, buttons, modifiers }, _) => {
                let button = (buttons & 1 != 0).then_some(Button::Left);
                vec![Input::Mouse { action: MouseAction::Move, at: Point { x, y }, button, modifiers }]
            }
            (RemoteInput::Button { x, y, is_down, button, count, modifiers, .. }, _) => {
                let action = if is_down { MouseAction::Down(count) } else { MouseAction::Up(count) };
                let button = [Button::Left, Button::Middle, Button::Right].get(usize::from(button)).copied();
                vec![Input::Mouse { action, at: Point { x, y }, button, modifiers }]
            }
            (RemoteInput::Wheel { x, y, right, down }, _) => {
                vec![Input::Wheel { at: Point { x, y }, by: Point { x: right, y: down }, modifiers: 0 }]
            }
            (RemoteInput::Key { key, is_down, modifiers }, _) => match Key::named(&key) {
                // The key's name has Shift in it already, which on another layout may not be what it is on ours.
                Some(key) => vec![Input::Key { is_down, key, modifiers }],
                None if is_down && key.chars().count() == 1 => vec![Input::Text(key)],
                None => return,
            },
            (RemoteInput::Text { text }, _) => vec![Input::Text(text)],
            (RemoteInput::Dialog { accept, text }, _) => {
                let dialog = self.with_state(|page| page.dialog.take()).ok().flatten();
                return dialog.iter().for_each(|dialog| self.link.driver.answer_dialog(dialog, accept, Some(&text)));
            }
        };
        drop(self.link.driver.dispatch(&self.id, inputs));
    }

    /// Answers the file chooser that was last opened.
    pub fn give_chosen_files(&self, files: &[PathBuf]) {
        if let Ok(Some(input)) = self.with_state(|page| page.file_chooser.take())
            && !files.is_empty()
        {
            drop(self.link.driver.set_files(&input, files));
        }
    }

    /// Goes so many entries through the tab's history as the browser's own buttons would, or reloads it for 0.
    pub async fn travel(&self, by: isize, deadline: &crate::deadline::Deadline) -> crate::Result<()> {
        let history = self.current_history(deadline).await?;
        let address = history.current.checked_add_signed(by).and_then(|at| history.addresses.get(at));
        if by == 0 {
            drop(self.link.driver.reload(&self.id));
        } else if address.map_or(!history.is_whole, |address| address.starts_with("http")) {
            tokio::spawn(self.link.driver.traverse_history(&self.id, by));
        }
        Ok(())
    }
}
