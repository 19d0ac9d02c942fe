//! Whether a run is still there. The workers drop the tasks of one that has ended, or was killed.

use std::time::{Duration, Instant};

use async_nats::Request;
use async_nats::connection::State;
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use futures_util::StreamExt;
use trodden_common::Result;

use super::{PAUSE, Queue, failed, persistently};

/// Longer than a run takes to connect again after a restart of the queue.
const SILENCE: Duration = Duration::from_secs(30);
const ANSWER_WAIT: Duration = Duration::from_secs(2);

pub(super) enum Pulse {
    Alive,
    Withdrawn,
    /// For too long, while the queue was there.
    Silent,
}

impl Queue {
    /// Does `work`, and meanwhile answers the workers that ask after the run.
    pub(super) async fn with_pulse(&self, run: &str, work: impl Future<Output = Result<()>>) -> Result<()> {
        let mut questions = self.client.subscribe(self.subject("pulse", run)).await.map_err(failed)?;
        let answering = async {
            while let Some(question) = questions.next().await {
                let Some(asker) = question.reply else { continue };
                _ = self.client.publish(asker, Vec::new().into()).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            outcome = work => outcome,
            never = answering => never,
        }
    }

    /// Asks until it is known.
    pub(super) async fn pulse_of(&self, run: &str) -> Pulse {
        let mut since = Instant::now();
        while since.elapsed() < SILENCE {
            let request = Request::new().timeout(Some(ANSWER_WAIT));
            if self.client.send_request(self.subject("pulse", run), request).await.is_ok() {
                return Pulse::Alive;
            } else if self.is_withdrawn(run).await {
                return Pulse::Withdrawn;
            } else if self.client.connection_state() != State::Connected {
                since = Instant::now();
            }
            tokio::time::sleep(PAUSE).await;
        }
        Pulse::Silent
    }

    /// A run has a consumer of its results for as long as it wants them.
    pub(super) async fn is_withdrawn(&self, run: &str) -> bool {
        let info = tokio::time::timeout(ANSWER_WAIT, self.results.consumer_info(run)).await;
        info.is_ok_and(|info| info.is_err_and(|error| error.kind() == ConsumerInfoErrorKind::NotFound))
    }

    /// Stops the workers that have some of its tasks. The others are not purged, since NATS 2.9 would then pass over
    /// the waiting tasks of other runs too.
    pub(super) async fn withdraw(&self, run: &str) {
        let tidy = persistently(async || {
            self.results.purge().filter(self.subject("results", run)).await.map_err(failed)?;
            _ = self.results.delete_consumer(run).await;
            self.client.publish(self.subject("ended", run), Vec::new().into()).await.map_err(failed)?;
            self.client.flush().await.map_err(failed)
        });
        _ = tokio::time::timeout(Duration::from_secs(5), tidy).await;
    }
}
