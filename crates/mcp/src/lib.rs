//! Trodden's tools for a coding agent, over MCP on standard input and output. No model is called here.

mod caller;
pub mod clients;
mod protocol;
mod question;
mod report;
mod tools;

use std::rc::Rc;
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::task::LocalSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use trodden_common::{Error, Result};
use trodden_project::AppOptions;

use self::protocol::Handler;
use self::tools::Server;

/// How long work that has been cancelled may take to clean up in the app. Clients soon end a server by force anyway.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// Serves the project in the current folder, until the client leaves or `stop` fires. A call that takes longer than
/// `patience` is answered with an id to ask after.
pub async fn serve(options: AppOptions, patience: Duration, stop: &CancellationToken) -> Result<()> {
    let (calls, mut inbox) = tokio::sync::mpsc::unbounded_channel();
    let Some(service) = stop.run_until_cancelled(Handler { calls }.serve(rmcp::transport::stdio())).await else {
        return Ok(());
    };
    let service = service.map_err(|error| Error::Request(format!("no MCP client began a conversation: {error}")))?;
    let (server, tasks) = (Rc::new(Server::new(options, patience, stop.clone())), TaskTracker::new());
    // A use case's work stays on one thread, and the protocol's handler may be on any.
    let work = async {
        let mut ended = std::pin::pin!(service.waiting());
        loop {
            tokio::select! {
                Some(call) = inbox.recv() => drop(tasks.spawn_local(Rc::clone(&server).answer(call))),
                _ = &mut ended => break,
                () = stop.cancelled() => break,
            }
        }
        stop.cancel();
        tasks.close();
        _ = tokio::time::timeout(LAST_WORDS, tasks.wait()).await;
    };
    LocalSet::new().run_until(work).await;
    Ok(())
}
