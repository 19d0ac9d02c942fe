//! `run --distributed`: queueing a run's flows, and gathering one result for each.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::Time;
use trodden_project::Project;
use trodden_project::shard::Group;
use trodden_store::{DistributedRun, Emit, Run};
use trodden_verify::{Job, JobOptions};

use super::{Assigned, KEPT_FOR, PAUSE, Queue, Reply, Settings, Task, failed};
use crate::blob::{Blobs, add_file};
use crate::random_token;
use crate::wire::is_plain;

const PUBLISHED_AT_ONCE: usize = 64;
/// With no result for so long, the run looks whether it still has its place in the queue.
const LULL: Duration = Duration::from_secs(20);
const LARGEST_ENCLOSED: u64 = 16 << 10;

/// If no result comes for `patience`, the flows that have none could not run.
pub async fn distribute(
    queue: &Queue,
    (project, job, options): (&Project, &Job, &JobOptions),
    patience: Duration,
    emit: Emit<'_>,
    cancel: &CancellationToken,
) -> Result<Run> {
    let (began, key, groups) = (Instant::now(), random_token(), job.groups()?);
    let (tasks, blobs) = tasks_of(project, job, options, &key, &groups)?;
    queue.team.store(&blobs).await?;
    let config = pull::Config {
        durable_name: Some(key.clone()),
        filter_subject: queue.subject("results", &key),
        inactive_threshold: KEPT_FOR,
        ack_wait: Duration::from_secs(10),
        ..Default::default()
    };
    let inbox = queue.results.create_consumer(config).await.map_err(failed)?;
    let mut distributed = DistributedRun::begin(project, job.new_run(), job.flows.len(), emit).await?;
    let queued = Vec::from_iter(groups.iter().flat_map(|group| group.positions.iter().copied()));

    let publish = |(at, task)| queue.publish(queue.subject("tasks", &key), format!("{key}-{at}"), task);
    let publishing =
        stream::iter(tasks.iter().enumerate()).map(publish).buffered(PUBLISHED_AT_ONCE).try_collect::<()>();
    let work = async {
        cancel.run_until_cancelled(publishing).await.unwrap_or(Ok(()))?;
        gather(queue, &inbox, (project, job, &mut distributed), queued, patience, cancel).await
    };
    let gathered = queue.with_pulse(&key, work).await;
    queue.withdraw(&key).await;
    let why = gathered.err().map(|error| error.to_string());
    for position in 0..job.flows.len() {
        if distributed.awaits(position) {
            distributed.add(position, job.not_run(position, why.as_deref())).await?;
        }
    }
    distributed.finish(began.elapsed().as_millis() as u64).await
}

fn tasks_of(
    project: &Project,
    job: &Job,
    options: &JobOptions,
    key: &str,
    groups: &[Group],
) -> Result<(Vec<Task>, Blobs)> {
    let settings = Settings {
        environment: job.app.environment.name.clone(),
        // Without its user and password. A worker that needs those has them in its own settings.
        url: Some(job.app.environment.address()).filter(|address| !address.is_empty()),
        person: job.flows.first().and_then(|flow| flow.default_person.clone()),
        device: options.app.device.clone(),
        timeout: options.app.timeout,
        retries: options.attempts.retries.or(project.config.retries).unwrap_or(0),
        matrix: job.matrix(),
        trace: options.attempts.trace,
        no_trace: options.attempts.no_trace,
        video: options.attempts.video,
        no_heal: options.attempts.no_heal,
    };
    let (mut blobs, mut digests, mut tasks) = (Blobs::new(), HashMap::<PathBuf, Option<String>>::new(), Vec::new());
    for Group { positions, .. } in groups {
        let mut files = BTreeMap::new();
        for path in positions.iter().flat_map(|position| job.flows[*position].files()) {
            let name = project.name_of(&path);
            let unfit = || {
                Error::Request(format!("{name} is hidden, outside the project or over 64 MiB, so no worker gets it"))
            };
            let digest = digests.entry(path).or_insert_with_key(|path| add_file(&mut blobs, path.clone())).clone();
            files.insert(name.clone(), digest.filter(|_| is_plain(&name)).ok_or_else(unfit)?);
        }
        let flows = positions
            .iter()
            .map(|at| Assigned { position: *at, path: job.flows[*at].path.clone(), id: job.flows[*at].case_id() })
            .collect();
        let small = files.values().filter(|name| blobs[*name].is_smaller_than(LARGEST_ENCLOSED));
        let enclosed =
            small.map(|name| Ok((name.clone(), BASE64_STANDARD.encode(blobs[name].read()?)))).collect::<Result<_>>()?;
        tasks.push(Task { run: key.to_owned(), flows, files, enclosed, settings: settings.clone(), has_pulse: true });
    }
    tasks.iter().flat_map(|task| task.enclosed.keys()).for_each(|name| _ = blobs.remove(name));
    Ok((tasks, blobs))
}

/// Until each of the `open` positions has its result.
async fn gather(
    queue: &Queue,
    inbox: &PullConsumer,
    (project, job, distributed): (&Project, &Job, &mut DistributedRun<'_>),
    mut open: Vec<usize>,
    patience: Duration,
    cancel: &CancellationToken,
) -> Result<()> {
    let (mut last_result, mut is_done) = (Instant::now(), move |distributed: &DistributedRun<'_>| {
        while open.pop_if(|position| !distributed.awaits(*position)).is_some() {}
        open.is_empty() || cancel.is_cancelled()
    });
    while !is_done(distributed) {
        if last_result.elapsed() > patience {
            return Err(Error::Team(format!("no worker has answered for {}", Time(patience))));
        }
        if last_result.elapsed() > LULL && queue.is_withdrawn(&inbox.cached_info().name).await {
            return Err(Error::Team("this machine was silent for so long that the workers dropped its flows".into()));
        }
        let Ok(mut batch) = inbox.batch().max_messages(200).expires(Duration::from_secs(1)).messages().await else {
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        while !is_done(distributed)
            && let Some(Ok(message)) = batch.next().await
        {
            let results = match queue.read(&message.payload).await? {
                Reply::Done(bundle) => {
                    bundle.unpack(project, distributed.id(), async |name| queue.fetch(name).await).await?
                }
                Reply::Refused(positions, why) => positions
                    .into_iter()
                    .filter(|at| distributed.awaits(*at))
                    .map(|at| (at, job.not_run(at, Some(&why))))
                    .collect(),
            };
            // A task may be delivered twice, and then has two replies. The first counts.
            for (position, result) in results {
                if job.flows.get(position).is_some_and(|flow| flow.path == result.path) {
                    distributed.add(position, result).await?;
                }
            }
            last_result = Instant::now();
            _ = message.ack().await;
        }
    }
    Ok(())
}
