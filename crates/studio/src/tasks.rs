//! Starting work that outlasts its request.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trodden_app::assist::AssistError;

use crate::context::{Context, off_thread};
use crate::reply::Answer;
use crate::workspace::task::{End, Task};

const MOST_KEPT: usize = 30;

/// Sends the browser to the task's page: `link`, or else one of its own, under that section of the menu.
pub fn start(
    context: &Context,
    (section, title): (&'static str, impl ToString),
    link: Option<&str>,
    work: impl AsyncFnOnce(Context, &Task) -> Result<Option<String>, AssistError> + Send + 'static,
) -> Answer {
    let (id, workspace) = (trodden_common::unique(), Arc::clone(&context.workspace));
    let link = link.map_or_else(|| format!("task?id={id}"), str::to_owned);
    let (title, cancel) = (title.to_string(), context.studio.stop.child_token());
    let task = Arc::new(Task { id, section, title, link: link.clone(), cancel, status: Mutex::default(), workspace });
    let mut tasks = context.workspace.tasks.lock();
    if tasks.len() >= MOST_KEPT {
        tasks.iter().position(|task| !task.is_running()).map(|at| tasks.remove(at));
    }
    tasks.push(Arc::clone(&task));
    let context = context.clone();
    tokio::spawn(off_thread(async move || {
        let end = match work(context.clone(), &task).await {
            Err(AssistError::Cancelled) => End::Cancelled,
            Err(stop) => End::Failed(context.words(&stop)),
            Ok(None) if task.cancel.is_cancelled() => End::Cancelled,
            Ok(next) => End::Done(next),
        };
        task.change(|status| (status.end, status.question, status.running) = (Some(end), None, BTreeMap::new()));
    }));
    Answer::go(link)
}
