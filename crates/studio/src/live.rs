//! Telling an open page that it is out of date, and sending it a streamed browser's pictures.
//!
//! Files are looked at, not watched. That costs little, and misses nothing on any file system.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use axum::extract::Query;
use axum::response::Sse;
use axum::response::sse::Event;
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use trodden_app::autopilot::AutopilotState;
use trodden_project::cache::stamp;
use walkdir::WalkDir;

use crate::context::{Context, off_thread};

const LOOK_EVERY: Duration = Duration::from_millis(600);
/// A run sends news far more often than anybody can read it.
const SHORTEST_GAP: Duration = Duration::from_millis(120);

#[derive(Deserialize)]
pub struct Wanted {
    /// The page whose browser is shown, if one is.
    #[serde(default)]
    screen: String,
}

pub async fn events(
    context: Context,
    Query(wanted): Query<Wanted>,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let pictures = match wanted.screen.as_str() {
        "record" => context.workspace.recorder.lock().as_ref().map(|it| it.screen.picture.subscribe()),
        "debug" => context.workspace.debugger.lock().as_ref().map(|it| it.screen.picture.subscribe()),
        _ => None,
    };
    let pictures = stream::unfold((pictures, true), async |(pictures, is_first)| {
        let mut pictures = pictures?;
        if !is_first {
            pictures.changed().await.ok()?;
        }
        let event = Event::default().event("picture").data(&*pictures.borrow_and_update());
        Some((event, (Some(pictures), false)))
    });
    // The first event comes at once, for whatever has changed since the page was made.
    let changes =
        stream::unfold((context.workspace.changes.subscribe(), context, None), async |(mut changes, context, seen)| {
            loop {
                let looking = context.clone();
                let now = Some(off_thread(async move || signature(&looking).await).await);
                if now != seen {
                    return Some((Event::default().data("changed"), (changes, context, now)));
                } else if tokio::time::timeout(LOOK_EVERY, changes.changed()).await.is_ok() {
                    tokio::time::sleep(SHORTEST_GAP).await;
                    changes.mark_unchanged();
                    return Some((Event::default().data("changed"), (changes, context, seen)));
                }
            }
        });
    Sse::new(stream::select(changes, pictures).map(Ok))
}

/// Differs whenever anything that a page shows from disk does.
async fn signature(context: &Context) -> u64 {
    let (mut hasher, (project, _)) = (DefaultHasher::new(), context.workspace.project());
    let state = project.state_folder();
    (stamp(&project.config_path()), AutopilotState::is_running(&project)).hash(&mut hasher);
    for (folder, depth) in [
        (project.flows_folder(), 16),
        (project.root.join("suites"), 1),
        (project.review_folder(), 1),
        (state.join("autopilot"), 1),
        (state.join("audit"), 1),
        (state.join("undo"), 0),
    ] {
        let is_own = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "node_modules")
        };
        for entry in WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(is_own).flatten() {
            (entry.path(), stamp(entry.path())).hash(&mut hasher);
        }
    }
    if let Ok(history) = context.workspace.history(&project).await
        && let Some(store) = &history.store
    {
        (history.trends.rows_read(), store.last_run().await.ok(), store.moments_under_way()).hash(&mut hasher);
    }
    hasher.finish()
}
