//! Clicking, hovering and scrolling with real mouse input.

use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use trodden_flow::keys::Key;
use trodden_flow::{Aim, Click, Hover, Point, Scroll, Target, yaml};

use super::{CallPurpose, ElementPlace, Page, ScriptCall, unless_closed};
use crate::backend::state::PageState;
use crate::deadline::Deadline;
use crate::driver::{Input, MouseAction, modifier_mask};
use crate::{Error, Obstacle, Result};

/// The input that the page script should guard.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Gesture {
    Press,
    Tap,
    Hover,
}

impl Page {
    pub async fn click(&self, click: &Click, deadline: &Deadline) -> Result<()> {
        self.retry(deadline, |attempt| self.try_click(click, attempt, deadline)).await.map(drop)
    }

    /// Gives the frame that was clicked in.
    pub(super) async fn try_click(&self, click: &Click, attempt: u32, deadline: &Deadline) -> Result<String> {
        let gesture =
            if click.can_be_a_tap() && self.setup.options.device.is_some() { Gesture::Tap } else { Gesture::Press };
        let (place, point) = self.aim(&click.target, &click.aim, Some(gesture), attempt, deadline).await?;
        let inputs = if gesture == Gesture::Tap {
            vec![Input::Tap { at: point, modifiers: 0 }]
        } else {
            holding(&click.aim, clicks(click, point))
        };
        self.dispatch(inputs, deadline).await?;
        self.confirm_gesture(&click.target, &place, click.aim.force, deadline).await?;
        Ok(place.frame)
    }

    pub async fn hover(&self, Hover { target, aim }: &Hover, deadline: &Deadline) -> Result<()> {
        let attempt = |attempt| async move {
            let (place, point) = self.aim(target, aim, Some(Gesture::Hover), attempt, deadline).await?;
            self.dispatch(holding(aim, vec![Input::mouse(MouseAction::Move, point, None)]), deadline).await?;
            self.confirm_gesture(target, &place, aim.force, deadline).await
        };
        self.retry(deadline, attempt).await
    }

    pub async fn scroll(&self, Scroll { target, to, by }: &Scroll, deadline: &Deadline) -> Result<()> {
        let Some(by) = by else {
            let args = json!([(!target.is_empty()).then_some(target), to]);
            return self.on_target::<()>(target, CallPurpose::Point, "scroll", args, deadline).await.map(drop);
        };
        let attempt = |attempt| async move {
            if !target.is_empty() {
                return self.aim(target, &Aim::default(), None, attempt, deadline).await;
            }
            let place = self.enter(target, CallPurpose::Act, deadline).await?;
            Ok((place, self.call(&self.id, ScriptCall::once("middle", json!([])), deadline).await?))
        };
        let (place, point) = self.retry(deadline, attempt).await?;
        let wheel = Input::Wheel { at: point, by: *by, modifiers: 0 };
        self.dispatch(vec![Input::mouse(MouseAction::Move, point, None), wheel], deadline).await?;
        unless_closed(self.call::<()>(&place.frame, ScriptCall::once("drawn", json!([])), deadline).await)
    }

    /// Brings the target into view. Gives its middle, as shares of the viewport's width and height.
    pub async fn place_in_view(&self, target: &Target, deadline: &Deadline) -> Result<(f64, f64)> {
        let (aim, size) = (Aim { force: true, ..Aim::default() }, self.setup.viewport());
        let (_, point) = self.retry(deadline, |attempt| self.aim(target, &aim, None, attempt, deadline)).await?;
        Ok((point.x / f64::from(size.width), point.y / f64::from(size.height)))
    }

    /// Finds the point of the page at which the pointer reaches `target`, and arms the guards of every frame on the
    /// way for `gesture`.
    pub(super) async fn aim(
        &self,
        target: &Target,
        aim: &Aim,
        gesture: Option<Gesture>,
        attempt: u32,
        deadline: &Deadline,
    ) -> Result<(ElementPlace, Point)> {
        let place = self.enter(target, CallPurpose::Point, deadline).await?;
        let aiming = json!({ "gesture": gesture, "position": aim.position, "force": aim.force, "attempt": attempt });
        let aimed = async {
            let mut point: Point =
                self.call(&place.frame, ScriptCall::on(target, "aim", json!([target, aiming])), deadline).await?;
            for outer in place.outer.iter().rev() {
                let through = ScriptCall::once("aimThroughFrame", json!([point, gesture.filter(|_| !aim.force)]));
                point = self.call(outer, ScriptCall { target: Some(target), ..through }, deadline).await?;
            }
            if self.is_unsettled(&place.frame)? || self.is_unsettled(&self.id)? {
                Err(Error::DocumentGone)
            } else {
                Ok(point)
            }
        };
        match aimed.await {
            Ok(point) => Ok((place, point)),
            Err(error) => {
                for frame in place.outer.iter().chain([&place.frame]) {
                    unless_closed(self.call::<Value>(frame, ScriptCall::once("disarm", json!([])), deadline).await)?;
                }
                Err(error)
            }
        }
    }

    /// Fails as blocked, so that the gesture is made again, only if no page saw any of it.
    pub(super) async fn confirm_gesture(
        &self,
        target: &Target,
        place: &ElementPlace,
        force: bool,
        deadline: &Deadline,
    ) -> Result<()> {
        let mut verdict = self.after_input(&place.frame, deadline).await?;
        for outer in &place.outer {
            let swallowed = self.call::<Option<Obstacle>>(outer, ScriptCall::once("disarm", json!([])), deadline).await;
            if let (Some(Obstacle::Undelivered), Ok(Some(covered @ Obstacle::Covered { .. }))) = (&verdict, swallowed) {
                verdict = Some(covered);
            }
        }
        verdict.filter(|_| !force).map_or(Ok(()), |obstacle| Err(Error::blocked(Some(target), obstacle)))
    }

    /// Sends input, and waits until the page has handled all of it.
    pub(super) async fn dispatch(&self, mut inputs: Vec<Input>, deadline: &Deadline) -> Result<()> {
        let (began, document) = (Instant::now(), self.with_state(|page| page.frame(&self.id).loader.clone())?);
        self.with_state(|page| inputs.iter_mut().for_each(|input| add_held_keys(page, input)))?;
        let sent = self.ask_driver(|driver| driver.dispatch(&self.id, inputs), deadline);
        // Inserted text is never acknowledged if another site's page takes over while it is being handled.
        let has_left = |page: &mut PageState| (page.frame(&self.id).loader != document).then_some(());
        tokio::select! {
            biased;
            handled = sent => unless_closed(handled),
            Ok(Some(())) = self.until(began + deadline.navigation_timeout(), has_left) => Ok(()),
        }
    }
}

/// Also notes where the pointer goes.
fn add_held_keys(page: &mut PageState, input: &mut Input) {
    page.pointer = input.point().unwrap_or(page.pointer);
    input.add_modifiers(modifier_mask(&page.held_keys));
}

/// Mouse input with the modifier keys going down before it and up after it.
fn holding(aim: &Aim, mut inputs: Vec<Input>) -> Vec<Input> {
    let keys: Vec<_> = aim.modifiers.iter().filter_map(|modifier| Key::named(&yaml::inline(modifier))).collect();
    inputs.iter_mut().for_each(|input| input.add_modifiers(modifier_mask(&keys)));
    let downs = (0..keys.len()).map(|at| Input::key(true, &keys[at], &keys[..=at]));
    let ups = (0..keys.len()).rev().map(|at| Input::key(false, &keys[at], &keys[..at]));
    downs.chain(inputs).chain(ups).collect()
}

fn clicks(click: &Click, point: Point) -> Vec<Input> {
    let actions = (1..=click.clicks.unwrap_or(1)).flat_map(|count| [MouseAction::Down(count), MouseAction::Up(count)]);
    let presses = actions.map(|action| Input::mouse(action, point, Some(click.button)));
    std::iter::once(Input::mouse(MouseAction::Move, point, None)).chain(presses).collect()
}
