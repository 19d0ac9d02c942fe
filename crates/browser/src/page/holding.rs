//! Keys and mouse buttons that stay down from one step to the next.

use trodden_flow::keys::{self, Key};
use trodden_flow::{Aim, Button, Point, Pointer};

use super::Page;
use super::pointer::Gesture;
use crate::deadline::Deadline;
use crate::driver::{Input, MouseAction};
use crate::{Error, Result};

/// Many pages follow the pointer only once it has moved more than once.
const MOVES: u8 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum PointerChange {
    Down,
    Move,
    Up,
}

impl Page {
    pub async fn hold_keys(&self, written: &str, is_down: bool, deadline: &Deadline) -> Result<()> {
        let keys = keys::combination(written).map_err(|name| Error::Refused(format!("`{name}` is not a key")))?;
        self.await_ready(&self.id, true, deadline).await?;
        self.spoil();
        for key in keys {
            let held = self.with_state(|page| {
                page.held_keys.retain(|it: &Key| it.code != key.code);
                page.held_keys.extend(is_down.then(|| key.clone()));
                page.held_keys.clone()
            })?;
            self.dispatch(vec![Input::key(is_down, &key, &held)], deadline).await?;
        }
        self.after_input(&self.id, deadline).await.map(drop)
    }

    pub async fn use_pointer(&self, pointer: &Pointer, change: PointerChange, deadline: &Deadline) -> Result<()> {
        let (from, held) = self.with_state(|page| (page.pointer, page.held_button))?;
        // What is being carried lies under the pointer, and a click must not come in between.
        let aim = Aim { position: pointer.position, force: held.is_some(), ..Aim::default() };
        deadline.allow_dismissing(held.is_none());
        let to = match pointer.target.is_empty() {
            true => self.await_ready(&self.id, true, deadline).await.map(|()| pointer.position.unwrap_or(from))?,
            false => self.retry(deadline, |at| self.aim(&pointer.target, &aim, None::<Gesture>, at, deadline)).await?.1,
        };
        let moves = if held.is_some() && to != from { MOVES } else { u8::from(to != from) };
        let on_the_way =
            |share: f64| Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        for step in 1..=moves {
            let point = on_the_way(f64::from(step) / f64::from(moves));
            self.dispatch(vec![Input::mouse(MouseAction::Move, point, held)], deadline).await?;
        }
        let button = held.filter(|_| pointer.button == Button::Left).unwrap_or(pointer.button);
        let (input, held) = match change {
            PointerChange::Down => {
                (Some(Input::mouse(MouseAction::Down(1), to, Some(pointer.button))), Some(pointer.button))
            }
            PointerChange::Move => (None, held),
            PointerChange::Up => (Some(Input::mouse(MouseAction::Up(1), to, Some(button))), None),
        };
        self.spoil();
        self.with_state(|page| page.held_button = held)?;
        self.dispatch(Vec::from_iter(input), deadline).await?;
        self.after_input(&self.id, deadline).await.map(drop)
    }
}
