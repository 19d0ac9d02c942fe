//! Runs spread over workers. JetStream holds the tasks, hands them out, and hands them out again if a worker dies.
//!
//! Messages are small: large files and pictures go through the team's server, by digest.

mod coordinator;
mod pulse;
mod worker;

use std::collections::BTreeMap;
use std::time::Duration;

use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::{self, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored};

pub use self::coordinator::distribute;
pub use self::worker::{WorkerOptions, work};
use crate::Team;
use crate::blob::{Blobs, add_bytes};

const TASKS: &str = "TRODDEN_TASKS";
const RESULTS: &str = "TRODDEN_RESULTS";
/// NATS takes 1 MiB by default. A larger message is kept on the server, and its digest is sent.
const LARGEST_MESSAGE: usize = 256 << 10;
/// For what a run has left, if no worker comes upon it.
const KEPT_FOR: Duration = Duration::from_secs(6 * 60 * 60);
/// How long a fault of the queue's or the server's is waited out.
const PATIENCE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(500);

/// Flows for one worker. It holds the names of secrets at most.
#[derive(Serialize, Deserialize)]
struct Task {
    run: String,
    flows: Vec<Assigned>,
    /// By their paths, the digests of all that the flows read.
    files: BTreeMap<String, String>,
    /// By their digests, the small ones themselves, in base64. That spares the server two requests for each.
    enclosed: BTreeMap<String, String>,
    settings: Settings,
    /// Its run says that it is there when it is asked, which one of 0.1 does not.
    #[serde(default)]
    has_pulse: bool,
}

#[derive(Serialize, Deserialize)]
struct Assigned {
    position: usize,
    /// Of its case.
    id: String,
    path: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Settings {
    environment: Option<String>,
    url: Option<String>,
    person: Option<String>,
    device: Option<String>,
    timeout: Option<Duration>,
    retries: u32,
    #[serde(default)]
    matrix: trodden_project::Matrix,
    trace: bool,
    #[serde(default)]
    no_trace: bool,
    #[serde(default)]
    video: bool,
    no_heal: bool,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Done(crate::bundle::ResultBundle),
    /// The positions of flows that could not be run, and why.
    Refused(Vec<usize>, String),
}

pub struct Queue {
    client: async_nats::Client,
    jetstream: jetstream::Context,
    team: Team,
    tasks: stream::Stream,
    results: stream::Stream,
}

impl Queue {
    /// `addresses` are between commas. A user and a password, or a token, may be in the first.
    pub async fn open(addresses: &str, team: Team) -> Result<Self> {
        let unfit = |_| Error::Request("the queue has an address such as nats://localhost:4222".into());
        let servers: Vec<async_nats::ServerAddr> =
            addresses.split(',').map(|it| it.trim().parse()).collect::<Result<_, _>>().map_err(unfit)?;
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = async_nats::ConnectOptions::new().name("trodden").ping_interval(Duration::from_secs(10));
        let options = match (servers[0].username().map(decode), servers[0].password().map(decode)) {
            (Some(user), Some(password)) => options.user_and_password(user, password),
            (Some(token), None) => options.token(token),
            _ => options,
        };
        let client = options.connect(&servers[..]).await.map_err(failed)?;
        let jetstream = jetstream::new(client.clone());
        let create = async |name: &str, kind: &str| {
            let (subjects, retention) = (vec![format!("trodden.{kind}.>")], stream::RetentionPolicy::WorkQueue);
            let config =
                stream::Config { name: name.into(), subjects, retention, max_age: KEPT_FOR, ..Default::default() };
            jetstream.get_or_create_stream(config).await.map_err(failed)
        };
        let (tasks, results) = (create(TASKS, "tasks").await?, create(RESULTS, "results").await?);
        Ok(Self { client, jetstream, team, tasks, results })
    }

    /// `run` may be `*`. Names have no dots, so no project's subjects hold another's.
    fn subject(&self, kind: &str, run: &str) -> String {
        format!("trodden.{kind}.{}.{}.{run}", self.team.organisation, self.team.project)
    }

    /// Returns once JetStream has it. `id` lets it drop a repeat.
    async fn publish(&self, subject: String, id: String, content: &impl Serialize) -> Result<()> {
        let mut payload = stored::to_text(content).into_bytes();
        if payload.len() > LARGEST_MESSAGE {
            let mut blobs = Blobs::new();
            payload = add_bytes(&mut blobs, payload).into_bytes();
            persistently(async || self.team.store(&blobs).await).await?;
        }
        let message = PublishMessage::build().payload(payload.into()).message_id(id);
        persistently(async || {
            self.jetstream
                .send_publish(subject.clone(), message.clone())
                .await
                .map_err(failed)?
                .await
                .map(drop)
                .map_err(failed)
        })
        .await
    }

    async fn read<T: DeserializeOwned>(&self, payload: &[u8]) -> Result<T> {
        let parsed = match str::from_utf8(payload).ok().filter(|text| crate::is_digest(text)) {
            Some(name) => stored::parse(&self.fetch(name).await?),
            None => stored::parse(payload),
        };
        parsed.map_err(|why| Error::Request(format!("a message in the queue cannot be read: {why}")))
    }

    async fn fetch(&self, name: &str) -> Result<Vec<u8>> {
        persistently(async || self.team.fetch(name).await).await
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Team(format!("the queue cannot be used: {error}"))
}

/// Outlasts a restart of the queue or the server.
async fn persistently<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let began = std::time::Instant::now();
    loop {
        match attempt().await {
            Err(Error::Team(_)) if began.elapsed() < PATIENCE => tokio::time::sleep(PAUSE).await,
            outcome => return outcome,
        }
    }
}
