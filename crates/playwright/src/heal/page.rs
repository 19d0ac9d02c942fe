//! The page of an action that waits, as a search asks it.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_browser::{Error, Result};
use trodden_flow::Target;
use trodden_page_model::{ElementSurvey, ElementTraits};
use trodden_runner::healing::SurveyedPage;

use crate::workers::Link;

pub struct HeldAction<'a> {
    pub link: &'a Link,
    pub call: Option<u64>,
}

impl HeldAction<'_> {
    /// One of the commands of `node/healing.ts` or `node/calls.ts`.
    pub async fn ask<T: DeserializeOwned>(&self, command: &str, mut args: Value) -> Option<T> {
        args["call"] = json!(self.call);
        self.link.ask(command, args).await
    }

    async fn look<T: DeserializeOwned>(&self, question: &str, args: Value) -> Result<T> {
        self.ask("look_in_frame", json!({ "question": question, "args": args })).await.ok_or(Error::Unresponsive)
    }
}

impl SurveyedPage for HeldAction<'_> {
    async fn count(&self, target: &Target) -> Result<usize> {
        self.look("count", json!([target])).await
    }

    async fn texts(&self, _: &Target) -> Result<Vec<String>> {
        self.look("pageTexts", json!([])).await
    }

    async fn survey(&self, place: &Target, sought: &[&ElementTraits], marked: &[Target]) -> Result<ElementSurvey> {
        self.look("survey", json!([sought, marked, place.within])).await
    }

    async fn name_candidate(&self, place: &Target, index: usize, typed: &[String]) -> Result<Vec<Target>> {
        let names: Vec<Target> = self.look("nameCandidate", json!([index, typed, place.within])).await?;
        Ok(names.into_iter().map(|name| name.in_frame_of(place)).collect())
    }
}
