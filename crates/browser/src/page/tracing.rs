//! What a page adds to a trace: its DOM with the files that draw it, and its outline.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;
use trodden_common::boxed;
use trodden_flow::Target;
use trodden_trace::limits::Limit;
use trodden_trace::{Document, Outline, Resource};

use super::{CallPurpose, Page, ScriptCall};
use crate::backend::trace_recorder::TraceRecorder;
use crate::deadline::Deadline;
use crate::driver::{ListedResource, ResourceKind};
use crate::{Error, Result};

/// A page that takes longer goes without a snapshot.
const LONGEST_SNAPSHOT: Duration = Duration::from_secs(10);
/// The browser is told to keep no larger reply.
const LARGEST_FONT: usize = 1 << 20;
const DEEPEST_FRAME: usize = 3;
const SHORTEST_WAIT: Duration = Duration::from_millis(10);

#[derive(Deserialize)]
struct SavedDocument {
    document: Document,
    resources: BTreeMap<String, Resource>,
    is_cut: bool,
    has_target: bool,
}

impl Page {
    pub(super) fn recorder(&self) -> Option<TraceRecorder> {
        let mut recorder = None;
        self.with_context(|context| recorder.clone_from(&context.trace_recorder));
        recorder
    }

    /// Notes in the trace how long `loading` takes.
    pub(super) async fn noting_load<T>(&self, loading: impl Future<Output = T>) -> T {
        let began = Instant::now();
        let outcome = loading.await;
        if began.elapsed() >= SHORTEST_WAIT {
            self.recorder().inspect(|it| it.note_wait("the page is loading".into(), began.elapsed()));
        }
        outcome
    }

    /// Adds the DOM as it is now to the trace, with what `target` matches marked. Gives its position, and whether
    /// anything is marked. Nothing that goes wrong here is the step's fault.
    #[boxed]
    pub async fn add_snapshot(&self, target: Option<&Target>) -> Option<(usize, bool)> {
        let (recorder, deadline) = (self.recorder()?, Deadline::new(Duration::ZERO, Duration::from_secs(1)));
        let count = recorder.trace().snapshots.len();
        // The one of a failure is kept whatever came before it.
        let has_failed = recorder.with_step(|step| step.has_failed)?;
        if !has_failed && !recorder.trace().has_room(Limit::Snapshots, count) {
            return None;
        }
        let saving = async {
            let frame = self.frame_of(target, &deadline).await;
            let saved = self.save_frame(&self.id, target.zip(frame.as_deref()), 0, &deadline).await.ok()??;
            self.add_resources(&recorder, &deadline).await;
            Some(saved)
        };
        let saved = tokio::time::timeout(LONGEST_SNAPSHOT, saving).await.ok().flatten();
        let Some(SavedDocument { document, resources, is_cut, has_target }) = saved else {
            recorder.trace().note_cut("A page that was busy, or on its way to another, has no snapshot.");
            return None;
        };
        for (key, resource) in resources {
            let is_known = recorder.trace().resources.contains_key(&key);
            if !is_known && recorder.has_room_for_resource(resource.size()) {
                recorder.trace().resources.insert(key, resource);
            }
        }
        let mut trace = recorder.trace();
        if is_cut {
            trace.note_cut(
                "A snapshot lacks what is past its 30,000th element, its 150th level or its third level of frames.",
            );
        }
        Some((trace.add_snapshot(document), has_target))
    }

    /// For a page that is about to be left. A form that was refused says why only there.
    pub async fn trace_complaints(&self) {
        let Some(recorder) = self.recorder() else { return };
        let deadline = Deadline::new(Duration::ZERO, Duration::from_secs(1));
        let complaints = self.complaints(&deadline).await.unwrap_or_default();
        if !complaints.is_empty() {
            recorder.note_console("page", complaints.join(" · "));
        }
    }

    /// Of the frame that `target` would be in.
    pub async fn outline(&self, target: Option<&Target>) -> Option<Outline> {
        let deadline = Deadline::new(Duration::ZERO, Duration::from_secs(1));
        let frame = self.frame_of(target, &deadline).await?;
        self.call(&frame, ScriptCall::once("pageOutline", json!([true])), &deadline).await.ok()
    }

    async fn frame_of(&self, target: Option<&Target>, deadline: &Deadline) -> Option<String> {
        match target.filter(|target| target.enclosing_frame().is_some()) {
            Some(target) => Some(self.enter(target, CallPurpose::Look, deadline).await.ok()?.frame),
            None => Some(self.id.clone()),
        }
    }

    /// `target` comes with the frame that it is in.
    #[boxed]
    async fn save_frame(
        &self,
        frame: &str,
        target: Option<(&Target, &str)>,
        depth: usize,
        deadline: &Deadline,
    ) -> Result<Option<SavedDocument>> {
        const METHOD: &str = "saveDocument";
        let own = target.filter(|(_, its)| *its == frame).map(|(target, _)| target);
        let json: Option<String> = self.call(frame, ScriptCall::once(METHOD, json!([own])), deadline).await?;
        let Some(json) = json else { return Ok(None) };
        let parsed = trodden_trace::parse_deep::<SavedDocument>(&json);
        let mut saved = parsed.map_err(|error| Error::Protocol { method: METHOD, message: error.to_string() })?;
        for (number, place) in saved.document.frames_mut().into_iter().enumerate() {
            let inner = async {
                self.call::<()>(frame, ScriptCall::once("holdSavedFrame", json!([number])), deadline).await?;
                let content =
                    self.held_node(frame, "savedFrame", deadline).await?.content.ok_or(Error::DocumentGone)?;
                self.save_frame(&content, target, depth + 1, deadline).await
            };
            saved.is_cut |= depth == DEEPEST_FRAME;
            *place = if depth < DEEPEST_FRAME { inner.await.ok().flatten() } else { None }.map(|inner| {
                saved.resources.extend(inner.resources);
                saved.is_cut |= inner.is_cut;
                saved.has_target |= inner.has_target;
                Box::new(inner.document)
            });
        }
        Ok(Some(saved))
    }

    /// The sheets, pictures and fonts that the browser holds for the page. The app is not asked again.
    async fn add_resources(&self, recorder: &TraceRecorder, deadline: &Deadline) {
        let mut listed = self.ask_driver(|driver| driver.resources(&self.id), deadline).await.unwrap_or_default();
        // A page is nothing without its sheets, so they come first.
        listed.sort_by(|one, other| order(one).cmp(&order(other)));
        listed.dedup_by(|one, other| one.url == other.url);
        listed.retain(|it| {
            let is_known = recorder.trace().resources.contains_key(&it.url);
            !is_known && recorder.has_room_for_resource(it.size)
        });
        for (listed, content) in
            listed.iter().zip(join_all(listed.iter().map(|it| self.resource_content(recorder, it, deadline))).await)
        {
            match content.ok().filter(|content| !content.is_empty()) {
                Some(content) => {
                    _ = recorder.trace().resources.insert(listed.url.clone(), resource_of(listed, &content))
                }
                None => {
                    recorder.give_back_room(listed.size);
                    if listed.kind == ResourceKind::Font && listed.size > LARGEST_FONT {
                        recorder.trace().note_cut("A font of more than 1 MiB is left out.");
                    }
                }
            }
        }
    }

    async fn resource_content(
        &self,
        recorder: &TraceRecorder,
        listed: &ListedResource,
        deadline: &Deadline,
    ) -> Result<Vec<u8>> {
        // A page drops a font's bytes once it has read them, and only the record of its request has them.
        match recorder.request_for_font(&listed.url) {
            Some(request) => self.ask_driver(|driver| driver.response_body(&request), deadline).await,
            None => self.ask_driver(|driver| driver.resource_content(listed), deadline).await,
        }
    }
}

fn order(resource: &ListedResource) -> (bool, usize, &str) {
    (resource.kind != ResourceKind::Stylesheet, resource.size, &resource.url)
}

/// What is text is kept as text, so that it can be masked.
fn resource_of(listed: &ListedResource, content: &[u8]) -> Resource {
    let media_type = if listed.kind == ResourceKind::Stylesheet { "text/css" } else { &listed.media_type }.to_owned();
    match matches!(&*media_type, "text/css" | "image/svg+xml") {
        true => Resource::Text { media_type, text: String::from_utf8_lossy(content).into() },
        false => Resource::Bytes { media_type, base64: BASE64_STANDARD.encode(content) },
    }
}
