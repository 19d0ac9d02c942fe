//! What assistive technology gets of a page: its ARIA tree, and what axe-core finds fault with.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_flow::yaml::aria::AriaNode;
use trodden_flow::{AccessibilityCheck, Target};

use super::lazy_script::LazyScript;
use super::{CallPurpose, Page};
use crate::deadline::Deadline;
use crate::driver::{Code, World};
use crate::{Error, Result};

const SCRIPT: LazyScript =
    LazyScript { name: "troddenAccessibility", source: include_str!(concat!(env!("OUT_DIR"), "/accessibility.js")) };

/// One element that breaks one rule.
#[derive(Clone, Debug, Deserialize)]
pub struct Violation {
    pub rule: String,
    pub help: String,
    pub help_url: String,
    /// axe-core's selector for it, and its start tag.
    pub element: String,
    pub html: String,
    /// A selector for it and its like, which does not depend on its place.
    pub kind: String,
}

impl Page {
    pub async fn aria_tree(&self, target: &Target, deadline: &Deadline) -> Result<AriaNode> {
        let attempt = |_| async {
            let frame = self.hold_root(target, deadline).await?;
            self.ask_about_access(&frame, "ariaTree", json!([!target.is_empty()]), deadline).await
        };
        self.retry(deadline, attempt).await
    }

    /// `axe` is the source of axe-core. It runs where the app cannot see it, in each frame.
    pub async fn violations(
        &self,
        axe: &str,
        target: &Target,
        check: &AccessibilityCheck,
        deadline: &Deadline,
    ) -> Result<Vec<Violation>> {
        let attempt = |_| async {
            let own = self.hold_root(target, deadline).await?;
            for frame in self.with_state(|page| Vec::from_iter(page.frames.keys().cloned()))? {
                let loading = async {
                    if !self.ask_about_access(&frame, "prepareAxe", json!([]), deadline).await? {
                        self.run(&frame, World::Own, Code::Expression(axe.to_owned()), deadline).await?;
                    }
                    self.ask_about_access::<bool>(&frame, "prepareAxe", json!([]), deadline).await
                };
                match loading.await {
                    Err(error) if frame == own => return Err(error),
                    _ => {}
                }
            }
            // It takes many seconds on a large page.
            let patient = Deadline::new(deadline.navigation_timeout(), deadline.navigation_timeout());
            self.ask_about_access(&own, "violations", json!([!target.is_empty(), check]), &patient).await
        };
        self.retry(deadline, attempt).await
    }

    /// Gives the target's frame.
    async fn hold_root(&self, target: &Target, deadline: &Deadline) -> Result<String> {
        let frame = self.enter(target, CallPurpose::Look, deadline).await?.frame;
        if !target.is_empty() {
            self.call::<()>(&frame, super::ScriptCall::on(target, "hold", json!([target])), deadline).await?;
        }
        Ok(frame)
    }

    async fn ask_about_access<T: DeserializeOwned>(
        &self,
        frame: &str,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<T> {
        let answer = self.ask_lazy_script(&SCRIPT, frame, method, args, deadline).await?;
        match answer["refused"].as_str() {
            Some(why) => Err(Error::Refused(why.to_owned())),
            None => {
                serde_json::from_value(answer).map_err(|error| Error::Protocol { method, message: error.to_string() })
            }
        }
    }
}
