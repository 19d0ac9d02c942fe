//! Each worker's browser, and those that are kept from one job to the next.

use std::sync::Arc;

use parking_lot::Mutex;
use trodden_browser::{Browser, ContextOptions};

use super::people::Sessions;
use crate::{Job, Result, Selected};

/// A worker's browser. It is started when first needed and again if it dies, so a death costs one flow.
#[derive(Default)]
pub(crate) struct Worker {
    browser: Option<Browser>,
    warm: Option<Warm>,
}

/// What the jobs that are given it need not make anew. They must all want the same browser.
#[derive(Clone, Default)]
pub struct Warm {
    idle: Arc<Mutex<Vec<Idle>>>,
    sessions: Arc<Sessions>,
}

/// With the sessions that it was last used with.
type Idle = (Browser, Arc<Sessions>);

impl Warm {
    /// With the same browsers, for jobs whose app or people may be others.
    pub fn signed_out(&self) -> Self {
        Self { idle: Arc::clone(&self.idle), sessions: Arc::default() }
    }

    /// Leaves one browser, with a new tab for a job like this one. Whoever could not sign in gets another try.
    pub(crate) async fn get_ready(&self, job: &Job) {
        self.sessions.forget_refusals();
        let browser = std::mem::take(&mut *self.idle.lock()).pop();
        if let Some((browser, _)) = browser {
            let options = ContextOptions { keeps_exchanges: job.trace, ..job.context_options(job.flows.first()) };
            browser.renew_spare(Some(options)).await;
            self.idle.lock().push((browser, self.sessions()));
        }
    }

    pub(super) fn sessions(&self) -> Arc<Sessions> {
        Arc::clone(&self.sessions)
    }
}

impl Worker {
    pub async fn new(warm: Option<Warm>) -> Self {
        let idle = warm.as_ref().and_then(|warm| warm.idle.lock().pop());
        if let Some(((browser, sessions), warm)) = idle.as_ref().zip(warm.as_ref())
            && !Arc::ptr_eq(sessions, &warm.sessions)
        {
            browser.renew_spare(None).await;
        }
        Self { browser: idle.map(|(browser, _)| browser), warm }
    }

    /// A browser that cannot start would fail every flow alike, so that ends the run.
    pub(super) async fn browser_for(&mut self, job: &Job, flow: &Selected) -> Result<&Browser> {
        // Contexts share the browser's clipboard, and what an earlier run left there could pass for this one's.
        if flow.plan.needs().contains(&trodden_flow::Capability::Clipboard) {
            self.retire_browser();
        }
        let browser = match self.browser.take().filter(Browser::is_alive) {
            Some(browser) => browser,
            None => Browser::launch(&job.launch_options()?).await?,
        };
        Ok(self.browser.insert(browser))
    }

    /// The next attempt gets a new browser process.
    pub fn retire_browser(&mut self) {
        self.browser = None;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.warm
            .iter()
            .for_each(|warm| warm.idle.lock().extend(self.browser.take().map(|browser| (browser, warm.sessions()))));
    }
}
