//! Showing a page to an agent, and naming the elements that it points at. `page/agent` does the work.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_flow::Target;

use super::loading::calm_arguments;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::page::lazy_script::LazyScript;
use crate::page::{CallPurpose, Page, SLICE, ScriptReply};

const AGENT: LazyScript =
    LazyScript { name: "troddenAgent", source: include_str!(concat!(env!("OUT_DIR"), "/agent.js")) };
/// More than one snapshot has elements.
const IDS_PER_CALL: u64 = 1 << 22;
const MOST_FRAMES: usize = 8;

/// What a project and a test so far make of a page.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SnapshotOptions {
    /// Ways of naming an element, to be tried before the others.
    pub strategies: Vec<String>,
    /// What the test has typed, by which it knows its own records.
    pub telling: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SnapshotLine {
    pub depth: usize,
    /// With [`SnapshotLine::REF`] for each of `ids`.
    pub text: String,
    /// No two elements of any documents have the same.
    pub ids: Vec<u64>,
    /// The iframe that the line is in.
    pub frame: Option<Target>,
    leads_to: Option<Target>,
}

/// What a snapshot is of.
#[derive(Clone, Copy, Debug)]
pub enum SnapshotScope<'a> {
    Page,
    Element { id: u64, frame: Option<&'a Target> },
    Target(&'a Target),
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct PinnedElement {
    /// Absent if the given one is as good as any, or matches several elements.
    pub target: Option<Target>,
    pub is_password: bool,
}

impl SnapshotLine {
    pub const REF: char = '\u{1}';
}

fn inside(frame: Option<&Target>, target: Target) -> Target {
    Target { frame: frame.cloned().map(Box::new), ..target }
}

impl Page {
    /// Waits until the page has its answers and has stopped changing, for a few seconds at most.
    pub async fn come_to_rest(&self, deadline: &Deadline) -> Result<()> {
        let (top, options) = (Target::default(), SnapshotOptions::default());
        for _ in 0..3 {
            self.settle(deadline).await?;
            self.ask_agent::<()>(&top, &options, "calm", calm_arguments(100, 1500), deadline).await?;
            if !self.settle(deadline).await? {
                break;
            }
        }
        Ok(())
    }

    /// With the documents of its iframes. `is_whole` folds nothing.
    pub async fn snapshot(
        &self,
        scope: SnapshotScope<'_>,
        is_whole: bool,
        options: &SnapshotOptions,
        deadline: &Deadline,
    ) -> Result<Vec<SnapshotLine>> {
        let read = async |place: &Target, root: Value, deadline: &Deadline| {
            let lines: Vec<SnapshotLine> =
                self.ask_agent(place, options, "snapshot", json!([root, is_whole]), deadline).await?;
            let frame = place.enclosing_frame().cloned();
            Ok::<_, Error>(Vec::from_iter(lines.into_iter().map(|line| SnapshotLine { frame: frame.clone(), ..line })))
        };
        let mut lines = match scope {
            SnapshotScope::Page => read(&Target::default(), Value::Null, deadline).await?,
            SnapshotScope::Element { id, frame } => {
                read(&inside(frame, Target::default()), id.into(), deadline).await?
            }
            SnapshotScope::Target(target) => read(target, json!(target), deadline).await?,
        };
        for _ in 0..MOST_FRAMES {
            let Some(at) = lines.iter().position(|line| line.leads_to.is_some()) else { break };
            let iframe = lines[at].leads_to.take().map(|iframe| inside(lines[at].frame.as_ref(), iframe));
            // Somebody else's frame may never load, and the page is of use without it.
            let briefly = Deadline::new(Duration::from_secs(1), Duration::from_secs(1));
            let inner = read(&inside(iframe.as_ref(), Target::default()), Value::Null, &briefly).await;
            let depth = lines[at].depth + 1;
            lines.splice(
                at + 1..=at,
                inner.into_iter().flatten().map(|line| SnapshotLine { depth: line.depth + depth, ..line }),
            );
        }
        Ok(lines)
    }

    /// The best target for an element of a snapshot.
    pub async fn name(
        &self,
        id: u64,
        frame: Option<&Target>,
        options: &SnapshotOptions,
        deadline: &Deadline,
    ) -> Result<Target> {
        let target = self.ask_agent(&inside(frame, Target::default()), options, "name", json!([id]), deadline).await?;
        Ok(inside(frame, target))
    }

    /// Waits for `target` to match, and offers one that goes by words in place of markup, or that tells its element from
    /// others with the same words in their names. An empty one stands for the element with the focus.
    pub async fn pin(&self, target: &Target, options: &SnapshotOptions, deadline: &Deadline) -> Result<PinnedElement> {
        let given = (!target.is_empty()).then_some(target);
        let pinned: PinnedElement = self.ask_agent(target, options, "pin", json!([given]), deadline).await?;
        Ok(PinnedElement { target: pinned.target.map(|better| inside(target.enclosing_frame(), better)), ..pinned })
    }

    /// The address of the document that `target` is looked for in. One that a script has made has its maker's.
    pub async fn address_around(&self, target: &Target, deadline: &Deadline) -> Result<String> {
        let attempt = |_| async {
            let place = self.enter(target, CallPurpose::Look, deadline).await?;
            let frames = place.outer.iter().chain([&place.frame]).rev();
            let addresses = self.with_state(|page| Vec::from_iter(frames.map(|id| page.frame(id).url.clone())))?;
            Ok(addresses.into_iter().find(|url| !url.is_empty() && !url.starts_with("about:")).unwrap_or_default())
        };
        self.retry(deadline, attempt).await
    }

    /// Differs for each document that the tab has had.
    pub fn document(&self) -> Result<String> {
        self.with_state(|page| page.frame(&self.id).loader.clone())
    }

    /// In the frame that `place` is in.
    async fn ask_agent<T: DeserializeOwned>(
        &self,
        place: &Target,
        options: &SnapshotOptions,
        method: &'static str,
        args: Value,
        deadline: &Deadline,
    ) -> Result<T> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let broken = |error: serde_json::Error| Error::Refused(format!("the page cannot be read: {error}"));
        let attempt = |_| async {
            let frame = self.enter(place, CallPurpose::Act, deadline).await?.frame;
            let errand = json!({
                "method": method,
                "args": args,
                "options": options,
                "test_id_attribute": self.setup.options.test_id_attribute,
                "first_id": NEXT_ID.fetch_add(IDS_PER_CALL, Ordering::Relaxed),
                "millis": SLICE.min(deadline.remaining()).as_millis() as u64,
            });
            let reply = self.ask_lazy_script(&AGENT, &frame, "run", json!([errand]), deadline).await?;
            match serde_json::from_value(reply).map_err(broken)? {
                ScriptReply::Blocked { blocked } => Err(Error::blocked(Some(place), blocked)),
                ScriptReply::Refused { refused } => Err(Error::Refused(refused)),
                ScriptReply::Done { done, .. } => serde_json::from_value(done).map_err(broken),
            }
        };
        self.retry(deadline, attempt).await
    }
}
