//! Each worker's browser, and those that are kept from one job to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trodden_browser::{Browser, ContextOptions, LaunchOptions};
use trodden_common::Result;
use trodden_flow::{BrowserName, Capability};
use trodden_project::{Project, SelectedFlow};
use trodden_store::Store;

use crate::flow_run::RunContext;
use crate::flow_run::logins::LoginCache;

/// A worker's browsers, one of each name. Each is started when first needed and again if it dies, so a death costs one flow.
#[derive(Default)]
pub struct Worker {
    browsers: BTreeMap<BrowserName, Browser>,
    pool: Option<BrowserPool>,
}

/// What the jobs that are given it need not make anew.
#[derive(Clone, Default)]
pub struct BrowserPool {
    idle: Arc<Mutex<Vec<Idle>>>,
    sessions: Arc<LoginCache>,
    store: Arc<Mutex<Option<Store>>>,
}

/// With the sessions that it was last used with.
type Idle = (Browser, Arc<LoginCache>);

impl BrowserPool {
    /// With the same browsers, for jobs whose app or people may be others.
    pub fn signed_out(&self) -> Self {
        Self { idle: Arc::clone(&self.idle), ..Self::default() }
    }

    /// Leaves one browser of each name, with a new tab with the options for it. Whoever could not sign in gets another try.
    pub async fn get_ready(&self, options: impl Fn(BrowserName) -> Option<ContextOptions>) {
        self.sessions.forget_refusals();
        let kept = self.take_one_of_each();
        self.idle.lock().clear();
        for (browser, _) in kept {
            browser.renew_spare(options(browser.options.browser)).await;
            self.idle.lock().push((browser, self.sessions()));
        }
    }

    fn take_one_of_each(&self) -> Vec<Idle> {
        let mut idle = self.idle.lock();
        let take = |name| idle.iter().rposition(|(it, _)| it.options.browser == name).map(|at| idle.remove(at));
        BrowserName::ALL.into_iter().filter_map(take).collect()
    }

    pub async fn store_of(&self, project: &Project) -> Result<Store> {
        let kept = self.store.lock().clone().filter(|store| store.is_of(project));
        let store = if let Some(store) = kept { store } else { Store::open(project).await? };
        Ok(self.store.lock().insert(store).clone())
    }

    pub(super) fn sessions(&self) -> Arc<LoginCache> {
        Arc::clone(&self.sessions)
    }
}

impl Worker {
    pub async fn new(pool: Option<BrowserPool>) -> Self {
        let mut browsers = BTreeMap::new();
        for (browser, sessions) in pool.iter().flat_map(BrowserPool::take_one_of_each) {
            if pool.as_ref().is_some_and(|pool| !Arc::ptr_eq(&sessions, &pool.sessions)) {
                browser.renew_spare(None).await;
            }
            browsers.insert(browser.options.browser, browser);
        }
        Self { browsers, pool }
    }

    /// A browser that cannot start would fail every flow alike, so that ends the run.
    pub async fn browser_for(&mut self, context: &RunContext<'_>, flow: &SelectedFlow) -> Result<&Browser> {
        // Contexts share the browser's clipboard, and what an earlier run left there could pass for this one's.
        if flow.plan.needs().contains(&Capability::Clipboard) {
            self.retire_browser();
        }
        let has_certificate = |flow: &SelectedFlow| {
            flow.flow().browser.client_certificate.is_some()
                || context.app.environment.browser.client_certificate.is_some()
        };
        let serves = |it: &Browser| {
            it.is_alive()
                && (it.options.takes_client_certificates || !has_certificate(flow))
                && !(it.options.may_draw_roughly && flow.plan.takes_screenshots())
                && it.options.ignore_certificate_errors == context.app.environment.ignore_certificate_errors
        };
        let browser = match self.browsers.remove(&flow.case.browser).filter(serves) {
            Some(browser) => browser,
            None => {
                let may_draw_roughly = !context.flows.iter().chain([flow]).any(|flow| flow.plan.takes_screenshots());
                let takes_client_certificates = has_certificate(flow);
                Browser::launch(&LaunchOptions {
                    may_draw_roughly,
                    takes_client_certificates,
                    ..context.app.launch_options(flow.case.browser)?
                })
                .await?
            }
        };
        Ok(self.browsers.entry(flow.case.browser).or_insert(browser))
    }

    /// The next attempt gets a new browser process.
    pub fn retire_browser(&mut self) {
        self.browsers.clear();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            let browsers = std::mem::take(&mut self.browsers).into_values();
            pool.idle.lock().extend(browsers.map(|browser| (browser, pool.sessions())));
        }
    }
}
