//! `trodden worker`: taking tasks, and running them with this machine's settings and secrets.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_project::{AppOptions, Project, QueuedSource, Selection, parse_address};
use trodden_runner::{AttemptOptions, BrowserPool};
use trodden_store::{FlowResult, RunKind};
use trodden_verify::{Job, JobOptions, ScheduleOptions};

use super::pulse::Pulse;
use super::{PAUSE, Queue, Reply, Settings, Task, failed, persistently};
use crate::bundle::ResultBundle;
use crate::wire::is_plain;

/// A task goes to another worker when its own has been silent for so long.
const ACK_WAIT: Duration = Duration::from_secs(15);
const HEARTBEAT: Duration = Duration::from_secs(3);
/// A task that so many workers have died of is not tried again.
const MOST_DELIVERIES: i64 = 5;
/// Whose files and sign-ins are kept at once.
const MOST_RUNS: usize = 8;

pub struct WorkerOptions {
    /// How many flows run at once.
    pub slots: usize,
    /// An address of the app's, beside those of trodden.yaml.
    pub url: Option<String>,
    /// Lift the restrictions on the flows, and on where they may be run.
    pub is_trusted: bool,
}

/// What is kept of a run from one of its tasks to the next.
struct RunCache {
    run: String,
    folder: TempDir,
    /// With this machine's settings as they were when the run came.
    project: OnceCell<Project>,
    files: RefCell<HashMap<String, String>>,
    pool: BrowserPool,
    ended: CancellationToken,
    /// When the run last said that it is there.
    heard: Cell<Option<Instant>>,
}

struct Worker<'a> {
    queue: &'a Queue,
    host: &'a Project,
    options: &'a WorkerOptions,
    caches: RefCell<VecDeque<Rc<RunCache>>>,
    browsers: BrowserPool,
    tell: &'a dyn Fn(&str),
}

/// Until `stop`. Tasks that are under way then go back to the queue.
#[boxed(?Send)]
pub async fn work(
    queue: &Queue,
    host: &Project,
    options: &WorkerOptions,
    tell: &dyn Fn(&str),
    stop: &CancellationToken,
) -> Result<()> {
    if host.config.url.is_none() && host.config.environments.is_empty() && options.url.is_none() && !options.is_trusted
    {
        return Err(Error::Request(
            "a worker has to know which app its secrets are for; give `--url`, or a trodden.yaml".into(),
        ));
    }
    options.url.as_deref().map(parse_address).transpose().map_err(Error::Request)?;
    queue.team.get::<()>("").await?;
    let worker = Worker { queue, host, options, caches: RefCell::default(), browsers: BrowserPool::default(), tell };
    let mut endings = queue.client.subscribe(queue.subject("ended", "*")).await.map_err(failed)?;
    let (consumer, _mail) = (queue.consumer().await?, trodden_mail::keep_catching(host).await?);
    tell(&format!("Waiting for the flows of {}", queue.team.address()));
    let hearing = async {
        while let Some(message) = endings.next().await {
            let has_ended = |cache: &Rc<RunCache>| message.subject.rsplit('.').next() == Some(&cache.run);
            worker.caches.borrow().iter().filter(|cache| has_ended(cache)).for_each(|cache| cache.ended.cancel());
            worker.caches.borrow_mut().retain(|cache| !has_ended(cache));
        }
        std::future::pending().await
    };
    tokio::select! {
        outcome = try_join_all((0..options.slots).map(|_| worker.serve(consumer.clone(), stop))) => outcome.map(drop),
        never = hearing => never,
    }
}

impl Queue {
    /// All workers of a project share one.
    async fn consumer(&self) -> Result<PullConsumer> {
        let name = format!("{}_{}", self.team.organisation, self.team.project);
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: self.subject("tasks", "*"),
            ack_wait: ACK_WAIT,
            // The defaults would cap the slots of all workers together at 1,000, and the idle ones at 512.
            max_ack_pending: 100_000,
            max_waiting: 100_000,
            ..Default::default()
        };
        self.tasks.get_or_create_consumer(&name, config).await.map_err(failed)
    }
}

impl Worker<'_> {
    async fn serve(&self, consumer: PullConsumer, stop: &CancellationToken) -> Result<()> {
        let next = async || {
            consumer.batch().max_messages(1).expires(Duration::from_secs(2)).messages().await.ok()?.next().await
        };
        while let Some(delivered) = stop.run_until_cancelled(next()).await {
            let message = match delivered {
                Some(Ok(message)) => message,
                Some(Err(_)) => {
                    tokio::time::sleep(PAUSE).await;
                    _ = self.queue.consumer().await;
                    continue;
                }
                None => continue,
            };
            let holding = async {
                loop {
                    tokio::time::sleep(HEARTBEAT).await;
                    _ = message.ack_with(AckKind::Progress).await;
                }
            };
            let outcome = tokio::select! {
                outcome = stop.run_until_cancelled(self.handle(&message)) => outcome,
                never = holding => never,
            };
            let answer = if matches!(outcome, Some(Ok(()))) { AckKind::Ack } else { AckKind::Nak(None) };
            _ = tokio::time::timeout(HEARTBEAT, message.double_ack_with(answer)).await;
            match outcome {
                // With no browser or no disk, this machine would only spoil tasks that others can do.
                Some(Err(error @ (Error::Browser(_) | Error::Write { .. } | Error::Store(_)))) => return Err(error),
                Some(Err(error)) => (self.tell)(&format!("A task went back to the queue: {error}")),
                _ => {}
            }
        }
        Ok(())
    }

    /// The reply is in the queue before the task is acknowledged, so a death in between repeats the task and loses nothing.
    async fn handle(&self, message: &Message) -> Result<()> {
        let task: Task = match self.queue.read(&message.payload).await {
            Err(error) if error.is_bad_input() => {
                (self.tell)(&format!("A task was dropped: {error}"));
                return Ok(());
            }
            read => read?,
        };
        let (cache, positions) = (self.cache(&task.run)?, Vec::from_iter(task.flows.iter().map(|flow| flow.position)));
        self.ask_after(&task, &cache).await;
        let watching = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                self.ask_after(&task, &cache).await;
            }
        };
        let outcome = match message.info().map_or(1, |info| info.delivered) {
            _ if cache.ended.is_cancelled() => return Ok(()),
            ..=MOST_DELIVERIES => tokio::select! {
                outcome = self.run(&task, &cache) => outcome,
                never = watching => never,
            },
            _ => Err(Error::Request(format!("{MOST_DELIVERIES} workers took it, and none finished"))),
        };
        let reply = match outcome {
            _ if cache.ended.is_cancelled() => return Ok(()),
            Ok(bundle) => Reply::Done(bundle),
            Err(error) if error.is_bad_input() || matches!(error, Error::App(_)) => {
                let why = error
                    .to_string()
                    .replace(&format!("{}{}", cache.folder.path().display(), std::path::MAIN_SEPARATOR), "");
                (self.tell)(&format!("Refused: {why}"));
                Reply::Refused(positions.clone(), format!("the worker refused it: {why}"))
            }
            Err(error) => return Err(error),
        };
        let id = format!("{}-{}", task.run, positions.first().unwrap_or(&0));
        self.queue.publish(self.queue.subject("results", &task.run), id, &reply).await
    }

    /// Ends a run that has gone, for every worker.
    async fn ask_after(&self, task: &Task, cache: &RunCache) {
        if !task.has_pulse || cache.heard.get().is_some_and(|heard| heard.elapsed() < HEARTBEAT) {
            return;
        }
        match cache.ended.run_until_cancelled(self.queue.pulse_of(&task.run)).await {
            Some(Pulse::Alive) => cache.heard.set(Some(Instant::now())),
            Some(Pulse::Withdrawn) => cache.ended.cancel(),
            Some(Pulse::Silent) => {
                (self.tell)("A run has gone, so its tasks are dropped");
                self.queue.withdraw(&task.run).await;
                cache.ended.cancel();
            }
            None => {}
        }
    }

    fn cache(&self, run: &str) -> Result<Rc<RunCache>> {
        let mut caches = self.caches.borrow_mut();
        let cache = match caches.iter().position(|cache| cache.run == run).and_then(|at| caches.remove(at)) {
            Some(known) => known,
            None => Rc::new(RunCache {
                run: run.to_owned(),
                folder: trodden_flow::fs::private_folder("trodden-worker-", None)
                    .map_err(Error::writing(&std::env::temp_dir()))?,
                project: OnceCell::new(),
                files: RefCell::default(),
                pool: self.browsers.signed_out(),
                ended: CancellationToken::new(),
                heard: Cell::default(),
            }),
        };
        caches.push_front(Rc::clone(&cache));
        caches.truncate(MOST_RUNS);
        Ok(cache)
    }

    fn project_of<'v>(&self, cache: &'v RunCache) -> Result<&'v Project> {
        if let Some(project) = cache.project.get() {
            return Ok(project);
        }
        let mut config = Project::find(&self.host.root)?.config;
        config.origins.extend(self.options.url.clone());
        let queued = Some(QueuedSource { host: self.host.root.clone(), is_trusted: self.options.is_trusted });
        Ok(cache.project.get_or_init(|| Project { root: cache.folder.path().to_owned(), config, queued }))
    }

    async fn run(&self, task: &Task, cache: &RunCache) -> Result<ResultBundle> {
        let (project, root) = (self.project_of(cache)?, cache.folder.path());
        let is_sent = |path: &String| is_plain(path) && task.files.contains_key(path);
        if let Some(path) = task.files.keys().chain(task.flows.iter().map(|it| &it.path)).find(|path| !is_sent(path)) {
            return Err(Error::Request(format!("{path} is no file of the project's")));
        }
        for (path, name) in &task.files {
            if cache.files.borrow().get(path) != Some(name) {
                let (file, enclosed) =
                    (root.join(path), task.enclosed.get(name).and_then(|it| BASE64_STANDARD.decode(it).ok()));
                let bytes = if let Some(bytes) = enclosed { bytes } else { self.queue.fetch(name).await? };
                // The folder is thrown away, so nothing waits for the disk.
                let written =
                    std::fs::create_dir_all(file.parent().unwrap_or(root)).and_then(|()| std::fs::write(&file, bytes));
                written.map_err(Error::writing(&file))?;
                cache.files.borrow_mut().insert(path.clone(), name.clone());
            }
        }
        let paths = task.flows.iter().map(|flow| root.join(&flow.path)).collect();
        let selection = Selection { paths, person: task.settings.person.clone(), ..Selection::default() };
        let mut options = self.options_for(project, &task.settings)?;
        options.schedule.pool = Some(cache.pool.clone());
        options.schedule.matrix = task.settings.matrix.clone();
        let mut job = Job::prepare(RunKind::Run, project, &selection, &options).await?;
        job.flows.retain(|flow| task.flows.iter().any(|it| it.id == flow.case_id()));
        let (_, results) = job.execute_with_results(&|_| {}, &cache.ended).await?;
        results.iter().for_each(|result| (self.tell)(&format!("{}: {}", result.verdict, result.path)));
        let placed = |result: FlowResult| Some((task.flows.iter().find(|flow| flow.id == result.id)?.position, result));
        let (bundle, blobs) = ResultBundle::with_review(project, results.into_iter().filter_map(placed).collect());
        persistently(async || self.queue.team.store(&blobs).await).await?;
        Ok(bundle)
    }

    /// The task's address is only its sender's word, so this machine has to know it too.
    fn options_for(&self, project: &Project, settings: &Settings) -> Result<JobOptions> {
        let Settings { environment, url, device, timeout, retries, trace, no_trace, video, no_heal, .. } =
            settings.clone();
        let site = url.as_deref().map(parse_address).transpose().map_err(Error::Request)?.map(|url| url.origin());
        if let Some(site) =
            site.filter(|site| !self.options.is_trusted && !project.config.addresses().any(|it| it.origin() == *site))
        {
            let site = site.ascii_serialization();
            return Err(Error::Request(format!(
                "{site} is neither in its trodden.yaml nor its `--url`, and it has no `--trust`"
            )));
        }
        let environment = environment.filter(|name| project.config.environments.contains_key(name));
        let own = AppOptions { environment, url: self.options.url.clone(), ..AppOptions::default() };
        // Its own spelling of the address may have a user and a password.
        let is_own = own.environment(project).is_ok_and(|it| url.as_ref().is_none_or(|url| *url == it.address()));
        let url = if is_own { own.url.clone() } else { url };
        Ok(JobOptions {
            attempts: AttemptOptions {
                retries: Some(retries),
                trace,
                no_trace,
                video,
                no_heal,
                ..AttemptOptions::default()
            },
            schedule: ScheduleOptions { workers: Some(1), ..ScheduleOptions::default() },
            ..AppOptions { url, device, timeout, ..own }.into()
        })
    }
}
