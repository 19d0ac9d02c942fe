//! Asking a tab's documents where secrets have been drawn, and what that leaves to cover in a picture.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use crate::page::lazy_script::LazyScript;
use crate::{Deadline, Page};

const SCRIPT: LazyScript =
    LazyScript { name: "troddenSighting", source: include_str!(concat!(env!("OUT_DIR"), "/sighting.js")) };
const PATIENCE: Duration = Duration::from_secs(2);
/// Letters may reach beyond their box.
const MARGIN: f64 = 2.0;

/// Left, top, right and bottom.
pub(super) type Edges = [f64; 4];

/// What a document has drawn since it was last asked. `page/video/sighting.ts` describes the fields.
#[derive(Deserialize)]
pub(super) struct Sighting {
    pub is_first: bool,
    covers: Vec<Edges>,
    frames: Vec<(i32, Edges)>,
    place: i32,
    pub text: String,
}

/// By frame. One that has not answered has none.
#[derive(Default)]
pub(super) struct Sightings(pub BTreeMap<String, Option<Sighting>>);

impl Page {
    pub(super) async fn sight(&self, secrets: &[String], last: &Sightings) -> Sightings {
        let frames = || self.with_state(|page| Vec::from_iter(page.frames.keys().cloned())).unwrap_or_default();
        let deadline = &Deadline::new(PATIENCE, PATIENCE);
        let ask = |frame: String| async move {
            let asking =
                self.ask_lazy_script(&SCRIPT, &frame, "sight", json!([secrets, last.of(&frame).is_none()]), deadline);
            let answer = tokio::time::timeout(PATIENCE, asking).await.ok().and_then(Result::ok);
            (frame, answer.and_then(|it| serde_json::from_value(it).ok()))
        };
        let mut all = BTreeMap::from_iter(join_all(frames().into_iter().map(ask)).await);
        frames().into_iter().for_each(|frame| _ = all.entry(frame).or_default());
        Sightings(all)
    }
}

impl Sightings {
    pub fn of(&self, frame: &str) -> Option<&Sighting> {
        self.0.get(frame)?.as_ref()
    }

    /// True if every document has been watched since the call before.
    pub fn are_complete(&self) -> bool {
        self.0.values().all(|it| it.as_ref().is_some_and(|it| !it.is_first))
    }

    /// For a picture that was taken between `before` and these, in its pixels. `None` if that cannot be known.
    pub fn covers(&self, before: &Self, page: &Page) -> Option<Vec<Edges>> {
        let top = self.of(&page.id).filter(|it| !it.is_first)?;
        // A frame in another process may still show what it drew before the picture was asked for.
        let inner = || self.0.iter().chain(&before.0).filter(|(frame, _)| **frame != page.id).map(|(_, it)| it);
        let are_same_frames = self.0.keys().eq(before.0.keys());
        let may_show_secret = |place: i32| {
            inner().any(|sighting| match sighting {
                Some(it) => (it.is_first || !it.covers.is_empty()) && (it.place == place || !are_same_frames),
                None => true,
            })
        };
        let frames = top.frames.iter().filter(|(place, _)| may_show_secret(*place)).map(|(_, edges)| edges);
        let in_picture = |[left, top, right, bottom]: &Edges| {
            [left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN].map(|it| (it * page.setup.scale()).round())
        };
        Some(top.covers.iter().chain(frames).map(in_picture).collect())
    }
}
