//! Input, as the protocol takes it.

use serde_json::json;
use trodden_flow::keys::Key;
use trodden_flow::{Button, Point};

use super::Command;
use crate::driver::{DragStage, Input, MouseAction};

const SHIFT: u8 = 8;

pub(super) fn commands(input: Input) -> Vec<Command> {
    vec![match input {
        Input::Mouse { action, at, button, modifiers } => mouse(action, at, button, modifiers),
        Input::Wheel { at, by, modifiers } => {
            let (method, mut event) = mouse(MouseAction::Move, at, None, modifiers);
            (event["type"], event["deltaX"], event["deltaY"]) = ("mouseWheel".into(), by.x.into(), by.y.into());
            (method, event)
        }
        Input::Tap { at, modifiers } => {
            let touch = |(kind, points)| json!({ "type": kind, "touchPoints": points, "modifiers": modifiers });
            let touches = [("touchStart", json!([at])), ("touchEnd", json!([]))];
            return touches.map(|it| ("Input.dispatchTouchEvent", touch(it))).into();
        }
        Input::Key { is_down, key, modifiers } => key_event(is_down, &key, modifiers),
        Input::Text(text) => ("Input.insertText", json!({ "text": text })),
        Input::Drag { stage, at, data, files } => {
            const COPY: u8 = 1;
            let kind = match stage {
                DragStage::Enter => "dragEnter",
                DragStage::Over => "dragOver",
                DragStage::Drop => "drop",
                DragStage::Cancel => "dragCancel",
            };
            let data = data.unwrap_or_else(|| json!({ "items": [], "files": files, "dragOperationsMask": COPY }));
            ("Input.dispatchDragEvent", json!({ "type": kind, "x": at.x, "y": at.y, "data": data }))
        }
    }]
}

fn mouse(action: MouseAction, Point { x, y }: Point, button: Option<Button>, modifiers: u8) -> Command {
    let (kind, count, held) = match action {
        MouseAction::Move => ("mouseMoved", 0, button),
        MouseAction::Down(count) => ("mousePressed", count, button),
        MouseAction::Up(count) => ("mouseReleased", count, None),
    };
    let mask = match held {
        None => 0,
        Some(Button::Left) => 1,
        Some(Button::Right) => 2,
        Some(Button::Middle) => 4,
    };
    let event = json!({
        "type": kind,
        "x": x,
        "y": y,
        "button": button.map_or(json!("none"), |button| json!(button)),
        "buttons": mask,
        "force": if mask == 0 { 0.0 } else { 0.5 },
        "clickCount": count,
        "modifiers": modifiers,
    });
    ("Input.dispatchMouseEvent", event)
}

fn key_event(is_down: bool, key: &Key, modifiers: u8) -> Command {
    let text = match key.key.as_str() {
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
        "key": key.key,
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
