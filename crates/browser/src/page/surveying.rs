//! Asking the page what a target could be, now that it matches nothing or too much.

use serde_json::json;
use trodden_flow::Target;
use trodden_page_model::{ElementSurvey, ElementTraits};

use super::{CallPurpose, Page, ScriptCall};
use crate::Result;
use crate::backend::state::Request;
use crate::deadline::Deadline;
use crate::driver::ResourceKind;

impl Page {
    /// In the frame that `place` is in: what is like any of `sought`, and whatever each of `marked` matches.
    pub async fn survey(
        &self,
        place: &Target,
        sought: &[&ElementTraits],
        marked: &[Target],
        deadline: &Deadline,
    ) -> Result<ElementSurvey> {
        self.ask_frame(place, "survey", json!([sought, marked, place.within]), deadline).await
    }

    /// The targets that find a candidate of the last survey, best first. `typed` is what its row may be known by.
    pub async fn name_candidate(
        &self,
        place: &Target,
        candidate: usize,
        typed: &[String],
        deadline: &Deadline,
    ) -> Result<Vec<Target>> {
        let names: Vec<Target> =
            self.ask_frame(place, "nameCandidate", json!([candidate, typed, place.within]), deadline).await?;
        Ok(names.into_iter().map(|name| name.in_frame_of(place)).collect())
    }

    /// True if the page has asked its server for something, however long ago, and has no answer yet.
    pub fn is_awaiting_answer(&self) -> bool {
        let is_open = |request: &Request| {
            matches!(request.kind, ResourceKind::Fetch | ResourceKind::Script) && request.is_pending()
        };
        self.with_state(|page| page.requests.values().any(is_open)).unwrap_or_default()
    }

    /// Every text and attribute in the frame that `place` is in.
    pub async fn texts(&self, place: &Target, deadline: &Deadline) -> Result<Vec<String>> {
        self.ask_frame(place, "pageTexts", json!([]), deadline).await
    }

    /// How many elements match just now.
    pub async fn count(&self, target: &Target, deadline: &Deadline) -> Result<usize> {
        self.ask_frame(target, "count", json!([target]), deadline).await
    }

    async fn ask_frame<T: serde::de::DeserializeOwned>(
        &self,
        place: &Target,
        method: &'static str,
        args: serde_json::Value,
        deadline: &Deadline,
    ) -> Result<T> {
        let attempt = |_| async {
            let frame = self.enter(place, CallPurpose::Look, deadline).await?.frame;
            self.call(&frame, ScriptCall::once(method, args.clone()), deadline).await
        };
        self.retry(deadline, attempt).await
    }
}
