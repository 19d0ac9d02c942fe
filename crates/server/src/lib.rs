//! `trodden server`: a team's accounts, files and runs, behind an API and Studio's pages. It never runs a flow.

mod access;
mod accounts;
mod api;
mod cookies;
mod database;
mod layout;
mod pages;
mod problem;
mod projects;
mod routes;
mod seal;
mod sequel;
mod throttle;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use sea_orm::DatabaseConnection;
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_team::github::Site;

use self::projects::blobs::Blobs;
use self::projects::mirror::Mirrors;
pub use self::routes::addresses;
use self::seal::Seal;
use self::throttle::Throttles;

/// For the requests that are under way when it is stopped.
const GRACE: Duration = Duration::from_secs(5);

pub struct Settings {
    pub data: PathBuf,
    pub host: IpAddr,
    pub port: u16,
    /// As people reach it. The default is the address that it listens at.
    pub url: Option<String>,
    /// A `postgres://` address. The default is SQLite, in `data`.
    pub database: Option<String>,
    /// An `s3://` address. The default is a folder in `data`.
    pub storage: Option<String>,
    /// The last entry of `X-Forwarded-For` is the client's address.
    pub is_behind_proxy: bool,
    /// How long runs and audits are kept. 0 is for ever.
    pub keep_days: u16,
}

struct App {
    database: DatabaseConnection,
    blobs: Blobs,
    mirrors: Mirrors,
    seal: Seal,
    throttles: Throttles,
    /// Hashing a password takes a core and 19 MiB.
    hashing: Semaphore,
    /// With no slash at its end.
    url: String,
    is_behind_proxy: bool,
    keep_days: u16,
    /// Told when there is something to delete before its usual time.
    sweeper: Notify,
    github: Site,
    stop: CancellationToken,
}

pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
}

impl Settings {
    fn public_url(&self, port: u16) -> Result<String> {
        let host = if self.host.is_unspecified() { IpAddr::from([127, 0, 0, 1]) } else { self.host };
        let Some(url) = &self.url else { return Ok(format!("http://{}", SocketAddr::new(host, port))) };
        match trodden_team::login::parse_place(url)? {
            (url, names) if names.is_empty() => Ok(url.origin().ascii_serialization()),
            _ => Err(Error::Request("the server needs a host of its own, so `--url` has no path".into())),
        }
    }

    /// Gives a link at which the person chooses a new password. The server may be running.
    pub async fn reset_password(&self, email: &str) -> Result<String> {
        let token = accounts::invitations::to_reset(&database::open(self).await?, email).await?;
        Ok(format!("{}/-/join/{token}", self.public_url(self.port)?))
    }
}

impl Server {
    pub async fn bind(settings: &Settings, stop: CancellationToken) -> Result<Self> {
        let refuse =
            |error: std::io::Error| Error::Request(format!("cannot listen on port {}: {error}", settings.port));
        let listener = TcpListener::bind((settings.host, settings.port)).await.map_err(refuse)?;
        let url = settings.public_url(listener.local_addr().map_err(refuse)?.port())?;
        let app = App {
            database: database::open(settings).await?,
            mirrors: Mirrors::open(&settings.data)?,
            blobs: Blobs::open(settings).await?,
            seal: Seal::open(&settings.data)?,
            throttles: Throttles::default(),
            hashing: Semaphore::new(2),
            url,
            is_behind_proxy: settings.is_behind_proxy,
            keep_days: settings.keep_days,
            sweeper: Notify::new(),
            github: Site::of_this_machine(),
            stop,
        };
        Ok(Self { app: app.into(), listener })
    }

    pub fn address(&self) -> &str {
        &self.app.url
    }

    /// While there is no account: a link that makes the first. It replaces any earlier one.
    pub async fn first_link(&self) -> Result<Option<String>> {
        let token = accounts::invitations::to_found(&self.app.database).await?;
        Ok(token.map(|token| format!("{}/-/join/{token}", self.app.url)))
    }

    /// Until it is stopped.
    pub async fn serve(self) {
        let (stop, service) = (
            self.app.stop.clone(),
            routes::all(Arc::clone(&self.app)).into_make_service_with_connect_info::<SocketAddr>(),
        );
        tokio::spawn(stop.clone().run_until_cancelled_owned(self.app.keep_sweeping()));
        let listener = self.listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let serving = axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
        tokio::select! {
            _ = serving => {}
            () = async { stop.cancelled().await; tokio::time::sleep(GRACE).await } => {}
        }
    }
}

/// Milliseconds since 1970, which every database holds alike.
fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn moment(millis: i64) -> chrono::DateTime<chrono::Utc> {
    chrono::DateTime::from_timestamp_millis(millis).unwrap_or_default()
}

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
