//! Input. The protocol has keys, the mouse and its wheel. Text without keys and native drags are made by `page/firefox`.

use std::path::PathBuf;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use trodden_flow::keys::Key;
use trodden_flow::{Button, Point};

use super::Firefox;
use super::scripts::frame_of;
use super::targets::Tab;
use crate::driver::calls::{owned, text};
use crate::driver::{DragStage, Handle, Input, MouseAction, Pending, ready};
use crate::{Error, Result};

/// Each device's type and id.
const SOURCES: [&str; 3] = ["key", "pointer", "wheel"];

/// The keys that WebDriver names by characters from U+E003 on. Those that we have no use for are left empty.
const SPECIAL_KEYS: [&str; 59] = [
    "Backspace",
    "Tab",
    "",
    "Enter",
    "NumpadEnter",
    "ShiftLeft",
    "ControlLeft",
    "AltLeft",
    "Pause",
    "Escape",
    "",
    "PageUp",
    "PageDown",
    "End",
    "Home",
    "ArrowLeft",
    "ArrowUp",
    "ArrowRight",
    "ArrowDown",
    "Insert",
    "Delete",
    "",
    "",
    "Numpad0",
    "Numpad1",
    "Numpad2",
    "Numpad3",
    "Numpad4",
    "Numpad5",
    "Numpad6",
    "Numpad7",
    "Numpad8",
    "Numpad9",
    "NumpadMultiply",
    "NumpadAdd",
    "",
    "NumpadSubtract",
    "NumpadDecimal",
    "NumpadDivide",
    "",
    "",
    "",
    "",
    "",
    "",
    "",
    "F1",
    "F2",
    "F3",
    "F4",
    "F5",
    "F6",
    "F7",
    "F8",
    "F9",
    "F10",
    "F11",
    "F12",
    "MetaLeft",
];
/// From U+E050 on.
const RIGHT_KEYS: [&str; 4] = ["ShiftRight", "ControlRight", "AltRight", "MetaRight"];

impl Firefox {
    /// It goes on whether or not it is awaited, after the tab's earlier input.
    pub(super) fn queue_input(&self, tab: &str, inputs: Vec<Input>) -> Pending {
        let (ending, ended) = oneshot::channel();
        let earlier = self.targets.lock().tabs.get_mut(tab).map(|it| it.last_input.replace(ended));
        let Some(earlier) = earlier else { return ready(Err(Error::TabClosed)) };
        let (driver, tab) = (self.clone(), tab.to_owned());
        let task = tokio::spawn(async move {
            let _ending = ending;
            join_all(earlier).await;
            driver.perform(&tab, inputs).await
        });
        Box::pin(async { task.await.unwrap_or(Err(Error::BrowserGone)) })
    }

    async fn perform(&self, tab: &str, inputs: Vec<Input>) -> Result<()> {
        if self.targets.lock().front != tab {
            self.activate(tab).await?;
        }
        let is_native = |input: &Input| !matches!(input, Input::Text(_) | Input::Drag { .. });
        for group in inputs.chunk_by(|one, other| is_native(one) && is_native(other)) {
            match group {
                [Input::Text(text)] => self.insert_text(tab, text).await?,
                [Input::Drag { stage, at, data, files }] => self.drag(tab, *stage, *at, data.as_ref(), files).await?,
                native => self.act(tab, native).await?,
            }
        }
        self.refuse_lost_shortcut(tab, &inputs).await
    }

    /// The step would do nothing, and the flow might pass with text that is not formatted.
    async fn refuse_lost_shortcut(&self, tab: &str, inputs: &[Input]) -> Result<()> {
        let Some(letter) = inputs.iter().find_map(|input| match input {
            Input::Key { key, modifiers: 1.., .. } => ["b", "i", "u"].contains(&&*key.key).then_some(&key.key),
            _ => None,
        }) else {
            return Ok(());
        };
        let frames = self.targets.lock().frames_of(|id, _| id == tab);
        let answers = join_all(frames.iter().map(|frame| self.call_own(frame, "wasShortcutLost", Value::Null))).await;
        match answers.iter().flatten().any(|is_lost| is_lost["value"] == true) {
            true => Err(Error::Refused(format!(
                "the page leaves ControlOrMeta+{letter} to the browser, and Firefox formats no text by that key"
            ))),
            false => Ok(()),
        }
    }

    async fn act(&self, tab: &str, inputs: &[Input]) -> Result<()> {
        let mut ticks = Vec::new();
        for input in inputs {
            add_actions(input, self.targets.lock().tabs.get_mut(tab).ok_or(Error::TabClosed)?, &mut ticks)?;
        }
        // The devices go in step, so each waits while another acts.
        let sequence = |source| {
            let actions =
                ticks.iter().map(|(own, it)| if *own == source { it.clone() } else { json!({ "type": "pause" }) });
            json!({ "type": source, "id": source, "actions": Value::from_iter(actions) })
        };
        let used = SOURCES.into_iter().filter(|source| ticks.iter().any(|(own, _)| own == source));
        let params = json!({ "context": tab, "actions": Value::from_iter(used.map(sequence)) });
        self.connection.send(tab, "input.performActions", params).await.map(drop)
    }

    async fn insert_text(&self, tab: &str, text: &str) -> Result<()> {
        let mut frame = tab.to_owned();
        while let Some(inner) = frame_of(&self.call_own(&frame, "insertText", text.into()).await?) {
            frame = inner;
        }
        Ok(())
    }

    async fn drag(
        &self,
        tab: &str,
        stage: DragStage,
        at: Point,
        data: Option<&Value>,
        files: &[PathBuf],
    ) -> Result<()> {
        let (mut frame, mut at) = (tab.to_owned(), json!(at));
        let effect = loop {
            let step = json!({ "stage": stage, "at": at, "carried": data, "has_files": !files.is_empty() });
            let answer = self.call_own(&frame, "drag", step).await?;
            match (text(&answer["type"]), &answer["value"]) {
                ("node", _) => self.give_files(&Handle::new(&frame, text(&answer["sharedId"])), files).await?,
                ("array", inner) => {
                    frame = frame_of(&inner[0]).ok_or(Error::DocumentGone)?;
                    at = json!({ "x": inner[1]["value"], "y": inner[2]["value"] });
                }
                (_, effect) => break owned(effect),
            }
        };
        let Some(data) = data.filter(|_| matches!(stage, DragStage::Drop | DragStage::Cancel)) else { return Ok(()) };
        self.call_own(text(&data["frame"]), "endDrag", effect.into()).await?;
        let held = self.targets.lock().tabs.get(tab).ok_or(Error::TabClosed)?.pointer;
        self.act(tab, &[Input::mouse(MouseAction::Up(1), held, Some(Button::Left))]).await
    }
}

fn add_actions(input: &Input, tab: &mut Tab, ticks: &mut Vec<(&str, Value)>) -> Result<()> {
    let size = tab.viewport;
    // The browser refuses a point outside the viewport.
    let inside = |at: &Point| Point {
        x: at.x.clamp(0.0, f64::from(size.width) - 1.0),
        y: at.y.clamp(0.0, f64::from(size.height) - 1.0),
    };
    let move_to = |Point { x, y }| ("pointer", json!({ "type": "pointerMove", "x": x, "y": y, "duration": 0 }));
    match input {
        Input::Mouse { action, at, button, .. } => {
            let at = inside(at);
            let before = std::mem::replace(&mut tab.pointer, at);
            // A move to where the pointer is would be dropped.
            ticks.extend(
                (at == before && *action == MouseAction::Move).then(|| move_to(Point { x: at.x + 0.01, ..at })),
            );
            ticks.extend((at != before || *action == MouseAction::Move).then(|| move_to(at)));
            let kind = match action {
                MouseAction::Move => return Ok(()),
                MouseAction::Down(_) => "pointerDown",
                MouseAction::Up(_) => "pointerUp",
            };
            let button = [Button::Left, Button::Middle, Button::Right].iter().position(|it| Some(*it) == *button);
            ticks.push(("pointer", json!({ "type": kind, "button": button.unwrap_or_default() })));
        }
        Input::Wheel { at, by, .. } => {
            let [x, y, right, down] = [inside(at).x, inside(at).y, by.x, by.y].map(|it| it.round() as i64);
            ticks.push(("wheel", json!({ "type": "scroll", "x": x, "y": y, "deltaX": right, "deltaY": down })));
        }
        Input::Key { is_down, key, .. } => {
            ticks.push(("key", json!({ "type": if *is_down { "keyDown" } else { "keyUp" }, "value": character(key)? })))
        }
        Input::Tap { .. } | Input::Text(_) | Input::Drag { .. } => {
            return Err(Error::Refused("Firefox cannot emulate a touch screen".into()));
        }
    }
    Ok(())
}

fn character(key: &Key) -> Result<String> {
    let among =
        |first: u32, codes: &[&str]| char::from_u32(first + codes.iter().position(|it| *it == key.code)? as u32);
    match among(0xE003, &SPECIAL_KEYS).or_else(|| among(0xE050, &RIGHT_KEYS)) {
        Some(special) => Ok(special.into()),
        None if key.key.chars().count() == 1 => Ok(key.key.clone()),
        None => Err(Error::Refused(format!("Firefox cannot be sent the key {}", key.key))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_the_characters_that_webdriver_gives_them() {
        let of = |name| character(&Key::named(name).unwrap()).ok();
        let known = [("Backspace", "\u{e003}"), ("Delete", "\u{e017}"), ("Numpad0", "\u{e01a}"), ("F1", "\u{e031}")];
        for (name, wanted) in known.into_iter().chain([("Meta", "\u{e03d}"), ("AltRight", "\u{e052}"), ("A", "A")]) {
            assert_eq!(of(name).as_deref(), Some(wanted), "{name}");
        }
        assert_eq!(of("CapsLock"), None);
    }
}
