//! One capture for a `screenshot` step: the page loaded and at rest, its picture, and what is where in it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use trodden_flow::{Point, Screenshot, Target};
use trodden_page_model::{LayoutBox, Rect};

use super::{CallPurpose, ElementPlace, Page, ScriptCall, unless_closed};
use crate::deadline::Deadline;
use crate::driver::{Clip, Picture};
use crate::{Error, Result};

/// Chromium cannot draw a longer side.
const LONGEST_SIDE: f64 = 16_384.0;

/// What must not show in a picture.
pub struct Redactions {
    pub secrets: Vec<String>,
    /// Those that are known only because other flows run beside this one.
    pub other_secrets: Vec<String>,
    /// The run's `{{unique}}` values.
    pub uniques: Vec<String>,
}

pub struct Capture {
    pub png: Vec<u8>,
    /// In CSS pixels.
    pub width: u32,
    pub pieces: Vec<LayoutBox>,
    /// What each of the step's masks covers.
    pub masks: Vec<Vec<Rect>>,
    /// Where each kind of [`Redactions`] secret is covered, outside of frames.
    pub secrets: Vec<Rect>,
    pub other_secrets: Vec<Rect>,
}

/// A box in the page's viewport.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
struct Geometry {
    viewport: Area,
    width: f64,
    height: f64,
}

impl Page {
    /// May be called again and again. The page stays scrolled for it until [`Self::end_shot`].
    pub async fn shoot(&self, shot: &Screenshot, hidden: &Redactions, deadline: &Deadline) -> Result<Capture> {
        let attempt = |_| async {
            self.await_ready(&self.id, true, deadline).await?;
            self.pose(shot, deadline).await?;
            self.await_resources(deadline).await?;
            self.then_uncover(|frames| self.cover_and_shoot(frames, shot, hidden, deadline), deadline).await
        };
        self.retry(deadline, attempt).await
    }

    pub async fn end_shot(&self, deadline: &Deadline) -> Result<()> {
        if self.with_state(|page| std::mem::take(&mut page.added_height))? > 0 {
            self.apply_size(deadline).await?;
        }
        unless_closed(self.call::<()>(&self.id, ScriptCall::once("endPose", json!([])), deadline).await)
    }

    /// Targets for masking these pieces of the last capture: for each mask its alternatives, best first.
    ///
    /// With `together`, one mask encloses them all. There are none if they would hide more than `largest` square pixels.
    pub async fn masks_for(
        &self,
        pieces: &[usize],
        together: bool,
        largest: i64,
        deadline: &Deadline,
    ) -> Result<Vec<Vec<Target>>> {
        match self.call(&self.id, ScriptCall::once("masksFor", json!([pieces, together, largest])), deadline).await {
            Err(Error::DocumentGone) => Ok(Vec::new()),
            found => found,
        }
    }

    /// Brings what is to be pictured into view, all of it in turn if it is larger than that.
    async fn pose(&self, shot: &Screenshot, deadline: &Deadline) -> Result<()> {
        self.call::<()>(&self.id, ScriptCall::once("beginPose", json!([])), deadline).await?;
        if shot.full_page && shot.of.is_none() {
            self.unfold_panes(deadline).await?;
        }
        if let Some(target) = &shot.of {
            let place = self.enter(target, CallPurpose::Point, deadline).await?;
            self.call::<()>(&place.frame, ScriptCall::on(target, "scroll", json!([target, null])), deadline).await?;
        }
        let (area, viewport) = self.frame_shot(shot, deadline).await?;
        let top = viewport.y + area.y;
        let call = match shot.full_page || area.height > viewport.height {
            true => ScriptCall::once("sweep", json!([top, top + area.height])),
            false => ScriptCall::once("drawn", json!([])),
        };
        let began = tokio::time::Instant::now();
        self.call::<()>(&self.id, call, deadline).await?;
        if deadline.held() < deadline.navigation_timeout() && area.height > viewport.height {
            deadline.add_held(began.elapsed());
        }
        Ok(())
    }

    /// An app's shell often fills the window and scrolls inside. It shows all that it has in a taller window.
    async fn unfold_panes(&self, deadline: &Deadline) -> Result<()> {
        const MOST_ROUNDS: usize = 4;
        let size = self.with_state(|page| page.size)?.unwrap_or(self.setup.viewport());
        let mut last = f64::INFINITY;
        for round in 0.. {
            let Geometry { viewport, .. } =
                self.call(&self.id, ScriptCall::once("pageGeometry", json!([])), deadline).await?;
            // A phone shrinks a page that is too wide for it.
            let zoom = f64::from(size.width) / viewport.width;
            let screenful = json!([f64::from(size.height) / zoom]);
            let hidden: f64 = self.call(&self.id, ScriptCall::once("hiddenInPanes", screenful), deadline).await?;
            if hidden == 0.0 {
                break;
            }
            if hidden == last
                || round == MOST_ROUNDS
                || (viewport.height + hidden) * zoom * self.setup.scale() > LONGEST_SIDE
            {
                self.end_shot(deadline).await?;
                return Err(Error::Refused(format!(
                    "{hidden}px of a pane that scrolls cannot be brought into the picture; leave `full_page` out, or picture parts with `of`"
                )));
            }
            last = hidden;
            self.with_state(|page| page.added_height += (hidden * zoom).ceil() as u32)?;
            self.apply_size(deadline).await?;
        }
        Ok(())
    }

    /// The area to picture, and the viewport's place in the document.
    async fn frame_shot(&self, shot: &Screenshot, deadline: &Deadline) -> Result<(Area, Area)> {
        let Geometry { viewport, width, height } =
            self.call(&self.id, ScriptCall::once("pageGeometry", json!([])), deadline).await?;
        let area = match &shot.of {
            Some(target) => {
                let place = self.enter(target, CallPurpose::Look, deadline).await?;
                let inner = self.call(&place.frame, ScriptCall::on(target, "place", json!([target])), deadline).await?;
                self.out_of_frames(inner, &place, deadline).await?
            }
            None if shot.full_page => Area { x: -viewport.x, y: -viewport.y, width, height },
            None => Area { x: 0.0, y: 0.0, ..viewport },
        };
        // A picture that is cut short would pass whatever happens below the cut.
        let (side, longest) = (area.width.max(area.height).ceil(), (LONGEST_SIDE / self.setup.scale()).floor());
        if side > longest {
            return Err(Error::Refused(format!(
                "the picture would be {side}px long, and the browser can draw {longest}px; picture parts of it with `of`"
            )));
        }
        Ok((area, viewport))
    }

    async fn cover_and_shoot(
        &self,
        frames: Vec<String>,
        shot: &Screenshot,
        hidden: &Redactions,
        deadline: &Deadline,
    ) -> Result<Capture> {
        // Targets are looked up while the page still has its own text.
        let mut places = Vec::new();
        for (index, target) in shot.mask.iter().enumerate() {
            let (frame, corner) = self.frame_corner(target, deadline).await?;
            self.call::<()>(&frame, ScriptCall::once("mask", json!([target, index])), deadline).await?;
            places.push((frame, corner));
        }
        let of = match &shot.of {
            Some(target) => {
                let (frame, corner) = self.frame_corner(target, deadline).await?;
                self.call::<()>(&frame, ScriptCall::on(target, "hold", json!([target])), deadline).await?;
                Some((frame, corner))
            }
            None => None,
        };
        let mut covered = [Vec::new(), Vec::new()];
        for frame in &frames {
            let args = json!([hidden.secrets, hidden.other_secrets, hidden.uniques]);
            let boxes: [Vec<Area>; 2] = self.call(frame, ScriptCall::once("coverForShot", args), deadline).await?;
            if *frame == self.id {
                covered = boxes;
            }
        }

        let whole = Screenshot { full_page: shot.full_page, ..Screenshot::default() };
        let (mut area, viewport) = self.frame_shot(&whole, deadline).await?;
        if let Some((frame, corner)) = &of {
            area = self.call::<Area>(frame, ScriptCall::once("heldPlace", json!([])), deadline).await?.moved(*corner);
        }
        let clip = Area {
            x: (area.x + viewport.x).floor(),
            y: (area.y + viewport.y).floor(),
            width: area.width.ceil(),
            height: area.height.ceil(),
        };
        let area = clip.moved(Point { x: -viewport.x, y: -viewport.y });
        for frame in &frames {
            let args = json!([(*frame == self.id).then_some(area)]);
            self.call::<()>(frame, ScriptCall::once("requireLoaded", args), deadline).await?;
        }
        let mut masks = Vec::new();
        for (index, (frame, corner)) in places.iter().enumerate() {
            let boxes: Vec<Area> = self.call(frame, ScriptCall::once("maskPlaces", json!([index])), deadline).await?;
            masks.push(boxes.into_iter().map(|inner| inner.moved(*corner).within(area)).collect());
        }
        let pieces = self.call(&self.id, ScriptCall::once("surveyArea", json!([area])), deadline).await?;

        let (Area { x, y, width, height }, is_beyond_viewport) =
            (clip, area.width > viewport.width || area.height > viewport.height);
        let clip = (shot.full_page || of.is_some()).then_some(Clip { x, y, width, height, is_beyond_viewport });
        let png = self.picture(Picture::Png { clip }, deadline).await?;
        let [secrets, other_secrets] = covered.map(|boxes| boxes.into_iter().map(|it| it.within(area)).collect());
        Ok(Capture { png, width: area.width as u32, pieces, masks, secrets, other_secrets })
    }

    /// The frame that a target is in, and where that frame's corner is in the page's viewport.
    async fn frame_corner(&self, target: &Target, deadline: &Deadline) -> Result<(String, Point)> {
        let place = self.enter(target, CallPurpose::Look, deadline).await?;
        let Area { x, y, .. } =
            self.out_of_frames(Area { x: 0.0, y: 0.0, width: 0.0, height: 0.0 }, &place, deadline).await?;
        Ok((place.frame, Point { x, y }))
    }

    async fn out_of_frames(&self, area: Area, place: &ElementPlace, deadline: &Deadline) -> Result<Area> {
        let mut corner = Point { x: area.x, y: area.y };
        for outer in place.outer.iter().rev() {
            // A frame that is not displayed has no place.
            let moved: serde_json::Value =
                self.call(outer, ScriptCall::once("outOfFrame", json!([corner])), deadline).await?;
            corner = serde_json::from_value(moved).unwrap_or_default();
        }
        Ok(Area { x: corner.x, y: corner.y, ..area })
    }
}

impl Area {
    fn moved(self, by: Point) -> Self {
        Self { x: self.x + by.x, y: self.y + by.y, ..self }
    }

    fn within(self, picture: Self) -> Rect {
        [self.x - picture.x, self.y - picture.y, self.width, self.height].map(|number| number.round() as i32).into()
    }
}
