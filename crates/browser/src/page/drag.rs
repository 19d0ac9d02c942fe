//! Dragging, both the kind that pages build from pointer events and the browser's own.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use trodden_flow::{Aim, Button, Drag, Point, Target};

use super::pointer::Gesture;
use super::{Page, ScriptCall, unless_closed};
use crate::deadline::Deadline;
use crate::driver::{DragStage, Input, MouseAction};
use crate::{Error, Result};

/// Small first moves, as a hand makes them. Libraries start a drag only after a few pixels, and follow it from then.
const FIRST_MOVES: [f64; 3] = [3.0, 6.0, 11.0];
const MOVES_ON_THE_WAY: u8 = 8;

impl Page {
    pub async fn drag(&self, drag: &Drag, deadline: &Deadline) -> Result<()> {
        let (frame, start) = self.retry(deadline, |attempt| self.take_hold(drag, attempt, deadline)).await?;
        deadline.allow_dismissing(false);
        self.ask_driver(|driver| driver.intercept_drags(&self.id, true), deadline).await?;
        let carried = self.carry(drag, &frame, start, deadline).await;
        unless_closed(self.ask_driver(|driver| driver.intercept_drags(&self.id, false), deadline).await)?;
        carried?;
        unless_closed(self.call::<()>(&frame, ScriptCall::once("endDrag", json!([])), deadline).await)?;
        self.after_input(&frame, deadline).await.map(drop)
    }

    /// As files come from the desktop.
    pub async fn drop_files(&self, target: &Target, files: &[PathBuf], deadline: &Deadline) -> Result<()> {
        let aim = Aim::default();
        let (place, point) = self.retry(deadline, |attempt| self.aim(target, &aim, None, attempt, deadline)).await?;
        let bring =
            |stage| self.dispatch(vec![Input::Drag { stage, at: point, data: None, files: files.to_vec() }], deadline);
        self.call::<()>(&place.frame, ScriptCall::once("watchDrop", json!([])), deadline).await?;
        // A page may show its drop zone only once something is over it.
        for stage in [DragStage::Enter, DragStage::Over, DragStage::Over] {
            bring(stage).await?;
            self.call::<()>(&place.frame, ScriptCall::once("drawn", json!([])), deadline).await?;
        }
        // The browser would open a file that the page does not take.
        if !self.call(&place.frame, ScriptCall::once("takesDrop", json!([])), deadline).await? {
            bring(DragStage::Cancel).await?;
            return Err(Error::Refused(format!("{target} does not take dropped files")));
        }
        bring(DragStage::Drop).await?;
        self.after_input(&place.frame, deadline).await.map(drop)
    }

    async fn take_hold(&self, drag: &Drag, attempt: u32, deadline: &Deadline) -> Result<(String, Point)> {
        let aim = Aim { position: drag.position, ..Aim::default() };
        let (place, point) = self.aim(&drag.target, &aim, Some(Gesture::Press), attempt, deadline).await?;
        self.with_state(|page| page.drag_data = None)?;
        self.call::<()>(&place.frame, ScriptCall::once("beginDrag", json!([])), deadline).await?;
        self.dispatch(
            vec![
                Input::mouse(MouseAction::Move, point, None),
                Input::mouse(MouseAction::Down(1), point, Some(Button::Left)),
            ],
            deadline,
        )
        .await?;
        let held = self.confirm_gesture(&drag.target, &place, false, deadline).await;
        if held.is_err() {
            // Let go outside the page, where it cannot end in a click.
            self.dispatch(
                vec![Input::mouse(MouseAction::Up(1), Point { x: -1.0, y: -1.0 }, Some(Button::Left))],
                deadline,
            )
            .await?;
        }
        held.map(|()| (place.frame, point))
    }

    async fn carry(&self, drag: &Drag, frame: &str, start: Point, deadline: &Deadline) -> Result<()> {
        let heading = drag.by.unwrap_or(Point { x: 10.0, y: 10.0 });
        let distance = heading.x.hypot(heading.y).max(1.0);
        let (mut at, mut carried) = (start, None);
        for pixels in FIRST_MOVES {
            let share = (pixels / distance).min(1.0);
            at = Point { x: start.x + heading.x * share, y: start.y + heading.y * share };
            self.move_dragging(at, frame, &mut carried, deadline).await?;
        }
        let end = match &drag.to {
            None => Point { x: start.x + heading.x, y: start.y + heading.y },
            Some(to) => {
                let aim = Aim { position: drag.to_position, ..Aim::default() };
                self.retry(deadline, |attempt| self.aim(to, &aim, None, attempt, deadline)).await?.1
            }
        };
        // The last move is made twice: a page may need one to enter the drop zone and one to be over it.
        for step in (1..=MOVES_ON_THE_WAY).chain([MOVES_ON_THE_WAY]) {
            let share = f64::from(step) / f64::from(MOVES_ON_THE_WAY);
            let point = Point { x: at.x + (end.x - at.x) * share, y: at.y + (end.y - at.y) * share };
            self.move_dragging(point, frame, &mut carried, deadline).await?;
        }
        unless_closed(self.call::<()>(frame, ScriptCall::once("drawn", json!([])), deadline).await)?;
        match carried {
            Some(data) => self.dispatch(vec![Input::carrying(DragStage::Drop, end, &data)], deadline).await,
            None => self.dispatch(vec![Input::mouse(MouseAction::Up(1), end, Some(Button::Left))], deadline).await,
        }
    }

    /// Once the browser has started a drag of its own, the mouse no longer drives it: its data is carried by hand.
    async fn move_dragging(
        &self,
        to: Point,
        frame: &str,
        carried: &mut Option<Value>,
        deadline: &Deadline,
    ) -> Result<()> {
        if let Some(data) = carried {
            return self.dispatch(vec![Input::carrying(DragStage::Over, to, data)], deadline).await;
        }
        self.dispatch(vec![Input::mouse(MouseAction::Move, to, Some(Button::Left))], deadline).await?;
        if self.call(frame, ScriptCall::once("hasNativeDragStarted", json!([])), deadline).await? {
            *carried = self.until(Instant::now() + Duration::from_secs(2), |page| page.drag_data.take()).await?;
        }
        match carried {
            Some(data) => self.dispatch(vec![Input::carrying(DragStage::Enter, to, data)], deadline).await,
            None => Ok(()),
        }
    }
}
