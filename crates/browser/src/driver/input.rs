//! What a person's hands do, whatever the protocol.

use std::path::PathBuf;

use serde_json::Value;
use trodden_flow::keys::Key;
use trodden_flow::{Button, Point};

/// `modifiers` is Alt 1, Control 2, Meta 4 and Shift 8.
#[derive(Clone)]
pub(crate) enum Input {
    /// `button` is the one that is pressed, released or held through a move.
    Mouse {
        action: MouseAction,
        at: Point,
        button: Option<Button>,
        modifiers: u8,
    },
    Wheel {
        at: Point,
        by: Point,
        modifiers: u8,
    },
    Tap {
        at: Point,
        modifiers: u8,
    },
    Key {
        is_down: bool,
        key: Key,
        modifiers: u8,
    },
    /// It comes without keys, as from an input method.
    Text(String),
    /// Of what a drag that the page has started carries, or of files from the desktop.
    Drag {
        stage: DragStage,
        at: Point,
        data: Option<Value>,
        files: Vec<PathBuf>,
    },
}

/// Each with its number in a double or a triple click.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MouseAction {
    Move,
    Down(u8),
    Up(u8),
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DragStage {
    Enter,
    Over,
    Drop,
    Cancel,
}

const SHIFT: u8 = 8;

impl Input {
    pub fn mouse(action: MouseAction, at: Point, button: Option<Button>) -> Self {
        Self::Mouse { action, at, button, modifiers: 0 }
    }

    /// While `held` are down.
    pub fn key(is_down: bool, key: &Key, held: &[Key]) -> Self {
        let modifiers = modifier_mask(held);
        let name = key.shifted.filter(|_| modifiers & SHIFT != 0).map_or_else(|| key.key.clone(), String::from);
        Self::Key { is_down, key: Key { key: name, ..key.clone() }, modifiers }
    }

    pub fn carrying(stage: DragStage, at: Point, data: &Value) -> Self {
        Self::Drag { stage, at, data: Some(data.clone()), files: Vec::new() }
    }

    /// Where it takes the pointer.
    pub fn point(&self) -> Option<Point> {
        match self {
            Self::Mouse { at, .. } | Self::Wheel { at, .. } | Self::Drag { at, .. } => Some(*at),
            Self::Tap { .. } | Self::Key { .. } | Self::Text(_) => None,
        }
    }

    /// For the pointer's input.
    pub fn add_modifiers(&mut self, mask: u8) {
        if let Self::Mouse { modifiers, .. } | Self::Wheel { modifiers, .. } | Self::Tap { modifiers, .. } = self {
            *modifiers |= mask;
        }
    }
}

pub(crate) fn modifier_mask(held: &[Key]) -> u8 {
    held.iter().fold(0, |mask, key| mask | key.modifier_bit())
}
