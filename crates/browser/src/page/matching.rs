//! Showing a person what a target matches.

use serde_json::json;
use trodden_flow::Target;

use super::lazy_script::LazyScript;
use super::{CallPurpose, Page, ScriptCall};
use crate::deadline::Deadline;
use crate::driver::setup::RECORDER;
use crate::{Error, Obstacle, Result};

const SCRIPT: LazyScript = LazyScript { name: "troddenRecorder", source: RECORDER };

pub struct TargetMatches {
    pub count: usize,
    /// The first few in words. If there is none, the elements that are most like the target.
    pub elements: Vec<String>,
}

impl Page {
    /// Outlines them, until the page is next used. For a context that is recordable.
    pub async fn show_matches(&self, target: &Target, deadline: &Deadline) -> Result<TargetMatches> {
        self.tell_recorder("unmark", &json!(null));
        let attempt = |_| async {
            let frame = self.enter(target, CallPurpose::Look, deadline).await?.frame;
            let count = self.call(&frame, ScriptCall::once("count", json!([target])), deadline).await?;
            if count == 0 {
                return Err(Error::blocked(Some(target), Obstacle::NoMatch));
            }
            let shown = self.ask_lazy_script(&SCRIPT, &frame, "showMatches", json!([target]), deadline).await?;
            Ok(TargetMatches { count, elements: serde_json::from_value(shown).unwrap_or_default() })
        };
        match self.retry(deadline, attempt).await {
            Err(Error::Blocked(blocked)) if blocked.obstacle == Obstacle::NoMatch => {
                Ok(TargetMatches { count: 0, elements: blocked.nearest })
            }
            outcome => outcome,
        }
    }
}
