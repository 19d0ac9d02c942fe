//! Keys and typing.

use serde_json::json;
use trodden_flow::keys::{self, Key};
use trodden_flow::{Press, Target, Type};

use super::pointer::Input;
use super::{CallPurpose, Page, ScriptCall};
use crate::deadline::Deadline;
use crate::{Error, Obstacle, Result};

const SHIFT: u8 = 8;

impl Page {
    pub async fn press(&self, press: &Press, deadline: &Deadline) -> Result<()> {
        let keys = keys::combination(&press.key).map_err(|name| Error::Refused(format!("`{name}` is not a key")))?;
        let held = self.with_state(|page| page.held_keys.clone())?;
        self.send_keys(&press.target, "keys", false, || self.dispatch(strike_with(&held, &keys), deadline), deadline)
            .await
    }

    /// Each key goes wherever the focus is by then, as a person's would.
    pub async fn type_text(&self, typing: &Type, is_secret: bool, deadline: &Deadline) -> Result<()> {
        let keys = || async {
            if self.call(&self.id, ScriptCall::once("isPasswordFocused", json!([])), deadline).await? {
                deadline.note_password(&typing.value);
            }
            for character in typing.value.replace("\r\n", "\n").chars().map(String::from) {
                let inputs = match Key::named(&character) {
                    Some(key) => strike_with(&self.with_state(|page| page.held_keys.clone())?, &[key]),
                    None => vec![("Input.insertText", json!({ "text": character }))],
                };
                self.dispatch(inputs, deadline).await?;
                if let Some(delay) = typing.delay {
                    tokio::time::sleep(delay.0).await;
                }
            }
            Ok(())
        };
        self.send_keys(&typing.target, "text", is_secret, keys, deadline).await
    }

    pub async fn focus(&self, target: &Target, deadline: &Deadline) -> Result<()> {
        let ((), frame) =
            self.on_target(target, CallPurpose::Act, "focus", json!([target, "nothing"]), deadline).await?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    pub async fn blur(&self, target: &Target, deadline: &Deadline) -> Result<()> {
        let ((), frame) = self.on_target(target, CallPurpose::Act, "blur", json!([target]), deadline).await?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    /// Focuses the target, if there is one. The keys are sent again only if the guard has swallowed them all.
    async fn send_keys<F: Future<Output = Result<()>>>(
        &self,
        target: &Target,
        kind: &str,
        is_secret: bool,
        keys: impl Fn() -> F,
        deadline: &Deadline,
    ) -> Result<()> {
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Act, deadline).await?.frame;
            if !target.is_empty() {
                self.call::<()>(&frame, ScriptCall::on(target, "focus", json!([target, kind])), deadline).await?;
            }
            self.entering(&frame, is_secret, keys(), deadline).await?;
            match self.after_input(&frame, deadline).await? {
                Some(astray @ Obstacle::Unfocused { .. }) => Err(Error::blocked(Some(target), astray)),
                _ => Ok(()),
            }
        };
        self.retry(deadline, attempt).await
    }
}

/// Presses the keys in order, and lets them go in reverse.
pub(super) fn strike(keys: &[Key]) -> Vec<Input> {
    strike_with(&[], keys)
}

/// While `held` are down already.
fn strike_with(held: &[Key], keys: &[Key]) -> Vec<Input> {
    let keys = [held, keys].concat();
    let downs = (held.len()..keys.len()).map(|at| key_event(true, &keys[at], &keys[..=at]));
    let ups = (held.len()..keys.len()).rev().map(|at| key_event(false, &keys[at], &keys[..at]));
    downs.chain(ups).collect()
}

pub(super) fn modifier_mask(held: &[Key]) -> u8 {
    held.iter().fold(0, |mask, key| mask | key.modifier_bit())
}

pub(super) fn key_event(is_down: bool, key: &Key, held: &[Key]) -> Input {
    let modifiers = modifier_mask(held);
    let name = key.shifted.filter(|_| modifiers & SHIFT != 0).map_or_else(|| key.key.clone(), String::from);
    let text = match name.as_str() {
        // With any modifier but Shift, a key is a shortcut and types nothing.
        _ if !is_down || modifiers & !SHIFT != 0 => "",
        "Enter" => "\r",
        character if character.chars().count() == 1 => character,
        _ => "",
    };
    let location = match key.code.as_str() {
        code if code.starts_with("Numpad") => 3,
        code if key.modifier_bit() != 0 => 1 + u8::from(code.ends_with("Right")),
        _ => 0,
    };
    let event = json!({
        "type": if !is_down { "keyUp" } else if text.is_empty() { "rawKeyDown" } else { "keyDown" },
        "key": name,
        "code": key.code,
        "windowsVirtualKeyCode": key.virtual_code,
        "modifiers": modifiers,
        "text": text,
        "unmodifiedText": text,
        "location": location,
        "isKeypad": location == 3,
        "commands": Vec::from_iter(mac_editing_command(&key.code, modifiers).filter(|_| is_down && cfg!(target_os = "macos"))),
    });
    ("Input.dispatchKeyEvent", event)
}

/// On macOS the system, not the browser, turns these keys into edits, and protocol input goes past the system.
fn mac_editing_command(code: &str, modifiers: u8) -> Option<String> {
    const ALT: u8 = 1;
    const META: u8 = 4;
    let has_shift = modifiers & SHIFT != 0;
    let command = match (code, modifiers & !SHIFT) {
        ("KeyA", META) => "selectAll",
        ("KeyC", META) => "copy",
        ("KeyX", META) => "cut",
        ("KeyV", META) => "paste",
        ("KeyZ", META) if has_shift => "redo",
        ("KeyZ", META) => "undo",
        ("Backspace", 0) => "deleteBackward",
        ("Backspace", ALT) => "deleteWordBackward",
        ("Backspace", META) => "deleteToBeginningOfLine",
        ("Delete", 0) => "deleteForward",
        ("ArrowLeft", 0) => "moveLeft",
        ("ArrowRight", 0) => "moveRight",
        ("ArrowUp", 0) => "moveUp",
        ("ArrowDown", 0) => "moveDown",
        ("ArrowLeft", ALT) => "moveWordLeft",
        ("ArrowRight", ALT) => "moveWordRight",
        ("ArrowLeft", META) => "moveToLeftEndOfLine",
        ("ArrowRight", META) => "moveToRightEndOfLine",
        ("ArrowUp", META) => "moveToBeginningOfDocument",
        ("ArrowDown", META) => "moveToEndOfDocument",
        _ => return None,
    };
    Some(if has_shift && command.starts_with("move") {
        format!("{command}AndModifySelection")
    } else {
        command.to_owned()
    })
}
