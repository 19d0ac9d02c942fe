//! `trodden studio`: the whole product as pages. They are made here and work as plain links and forms; one script keeps them live.

mod advice;
mod charts;
mod context;
mod guard;
mod live;
mod pages;
mod reply;
mod routes;
mod shared;
mod tasks;
mod workspace;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};

pub use self::guard::HEADERS;
use self::guard::Keys;
pub use self::reply::ago;
pub use self::routes::ASSETS;
pub use self::shared::SharedProject;
use self::workspace::Workspace;

pub struct Studio {
    keys: Keys,
    /// The project that it was started in comes first.
    projects: Mutex<Vec<Arc<Workspace>>>,
    stop: CancellationToken,
}

pub struct Server {
    studio: Arc<Studio>,
    listener: TcpListener,
    port: u16,
}

impl Server {
    /// On loopback. Port 0 takes any that is free.
    pub async fn bind(root: &Path, port: u16, stop: CancellationToken) -> Result<Self> {
        let refuse = |error: std::io::Error| Error::Request(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind(("127.0.0.1", port)).await.map_err(refuse)?;
        let port = listener.local_addr().map_err(refuse)?.port();
        let studio = Arc::new(Studio { keys: Keys::new(), projects: Mutex::default(), stop });
        let workspace = studio.open(root)?;
        crate::workspace::remembered().iter().for_each(|root| _ = studio.add(root));
        context::off_thread(async move || workspace.warm_up().await).await;
        Ok(Self { studio, listener, port })
    }

    /// With the token in it.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.studio.keys.token)
    }

    /// Until it is stopped. Work that is under way is then cancelled, and awaited.
    pub async fn serve(self) {
        let serving = axum::serve(self.listener, routes::all(Arc::clone(&self.studio))).into_future();
        self.studio.stop.run_until_cancelled(serving).await;
        while self.studio.projects.lock().iter().any(|workspace| workspace.is_busy()) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }
}

pub use self::context::{DecidedItem, TeamReview, Visitor, WaitingItem};
