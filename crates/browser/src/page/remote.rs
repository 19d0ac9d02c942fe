//! A tab that is shown and worked somewhere else: its pictures go out, and a person's input comes in.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use trodden_flow::keys::Key;

use super::Page;
use super::keyboard::key_event;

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

impl Page {
    /// A page may be held up by a dialog, so nothing here awaits a reply.
    fn post(&self, method: &'static str, params: Value) {
        _ = self.with_state(|page| self.link.connection.post(&page.session, method, params));
    }

    /// Has each new picture of the tab told to its context's watcher, or ends that.
    pub fn stream(&self, is_on: bool) {
        self.post("Page.stopScreencast", json!({}));
        if is_on {
            self.post("Page.bringToFront", json!({}));
            self.post("Input.setInterceptDrags", json!({ "enabled": true }));
            let size = self.setup.viewport();
            self.post(
                "Page.startScreencast",
                json!({ "format": "jpeg", "quality": 80, "maxWidth": size.width * 2, "maxHeight": size.height * 2 }),
            );
        }
    }

    pub fn touch(&self, touch: RemoteInput) {
        let name_of = |button: u8| ["left", "middle", "right"].get(usize::from(button)).copied().unwrap_or("none");
        // Once the browser has begun a drag of its own, its data is carried by hand.
        let is_release = matches!(touch, RemoteInput::Button { .. });
        let carried = self
            .with_state(|page| if is_release { page.drag_data.take() } else { page.drag_data.clone() })
            .ok()
            .flatten();
        match (touch, carried) {
            (RemoteInput::Move { x, y, .. } | RemoteInput::Button { x, y, .. }, Some(data)) => {
                for kind in ["dragEnter", "dragOver"].into_iter().chain(is_release.then_some("drop")) {
                    self.post("Input.dispatchDragEvent", json!({ "type": kind, "x": x, "y": y, "data": data }));
                }
            }
            (RemoteInput::Move { x, y, buttons, modifiers }, _) => {
                let button = if buttons & 1 == 0 { "none" } else { "left" };
                let event = json!({ "type": "mouseMoved", "x": x, "y": y, "button": button, "buttons": buttons, "modifiers": modifiers });
                self.post("Input.dispatchMouseEvent", event);
            }
            (RemoteInput::Button { x, y, is_down, button, buttons, count, modifiers }, _) => {
                let (kind, button) = (if is_down { "mousePressed" } else { "mouseReleased" }, name_of(button));
                let event = json!({ "type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count, "modifiers": modifiers });
                self.post("Input.dispatchMouseEvent", event);
            }
            (RemoteInput::Wheel { x, y, right, down }, _) => {
                self.post(
                    "Input.dispatchMouseEvent",
                    json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": right, "deltaY": down }),
                );
            }
            (RemoteInput::Key { key, is_down, modifiers }, _) => match Key::named(&key) {
                Some(known) => {
                    let held = ["Alt", "Control", "Meta", "Shift"].into_iter().filter_map(Key::named);
                    // The key's name has Shift in it already, which on another layout may not be what it is on ours.
                    let known = Key { shifted: None, ..known };
                    let (method, event) = key_event(
                        is_down,
                        &known,
                        &Vec::from_iter(held.filter(|it| modifiers & it.modifier_bit() != 0)),
                    );
                    self.post(method, event);
                }
                None if is_down && key.chars().count() == 1 => self.touch(RemoteInput::Text { text: key }),
                None => {}
            },
            (RemoteInput::Text { text }, _) => self.post("Input.insertText", json!({ "text": text })),
            (RemoteInput::Dialog { accept, text }, _) => {
                self.post("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text }))
            }
        }
    }

    /// Answers the file chooser that was last opened.
    pub fn give_chosen_files(&self, files: &[PathBuf]) {
        if let Ok(Some((session, node))) = self.with_state(|page| page.file_chooser.take())
            && !files.is_empty()
        {
            self.link.connection.post(
                &session,
                "DOM.setFileInputFiles",
                json!({ "backendNodeId": node, "files": files }),
            );
        }
    }

    /// Goes so many entries through the tab's history as the browser's own buttons would, or reloads it for 0.
    pub async fn travel(&self, by: isize, deadline: &crate::deadline::Deadline) -> crate::Result<()> {
        let history = self.current_history(deadline).await?;
        match history.current_index.checked_add_signed(by).and_then(|at| history.entries.get(at)) {
            _ if by == 0 => self.post("Page.reload", json!({})),
            Some(entry) if entry.url.starts_with("http") => {
                self.post("Page.navigateToHistoryEntry", json!({ "entryId": entry.id }))
            }
            _ => {}
        }
        Ok(())
    }
}
