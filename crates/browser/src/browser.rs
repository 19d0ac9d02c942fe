//! A running browser.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use trodden_flow::BrowserName;

use crate::backend::state::ContextState;
use crate::backend::{Backend, in_time, paused};
use crate::bidi::Firefox;
use crate::cdp::Chromium;
use crate::deadline::Deadline;
use crate::driver::is_older;
use crate::driver::setup::ContextSetup;
use crate::options::SharedSettings;
use crate::process::Process;
use crate::tunnel::{Tunnel, client_config};
use crate::{Context, ContextOptions, Error, LaunchOptions, Page, Result};

/// A running browser. Dropping it ends its processes and removes its profile.
pub struct Browser {
    /// A tab that is as good as new, with its context.
    spare: Mutex<Option<(Context, Page)>>,
    first: Instance,
    /// For the contexts whose settings the first cannot give them.
    others: tokio::sync::Mutex<Vec<(SharedSettings, Instance)>>,
    pub options: LaunchOptions,
}

struct Instance {
    link: Arc<Backend>,
    process: Process,
    version: String,
}

impl Instance {
    async fn launch(options: &LaunchOptions, shared: &SharedSettings) -> Result<Self> {
        let failed = |reason: String| Error::Launch { executable: options.executable.clone(), reason };
        let (launched, oldest) = match options.browser {
            BrowserName::Chromium => (Chromium::launch(options), Chromium::OLDEST_VERSION),
            BrowserName::Firefox => (Firefox::launch(options, shared), Firefox::OLDEST_VERSION),
        };
        let (process, driver, listen) = launched.map_err(|error| failed(error.to_string()))?;
        let link = Arc::new(Backend { driver, state: Mutex::default(), changed: Notify::new() });
        let listener = Arc::clone(&link);
        std::thread::spawn(move || listener.listen(listen));

        let Ok(version) = in_time(link.driver.start()).await else {
            // Its last words come through another pipe.
            tokio::time::sleep(Duration::from_millis(100)).await;
            return Err(failed(format!("it did not come up\n{}", process.last_words()).trim().to_owned()));
        };
        if is_older(&version, oldest) {
            return Err(failed(format!("it is version {version}, and {oldest} or later is needed")));
        }
        Ok(Self { link, process, version })
    }

    fn is_alive(&self) -> bool {
        !self.link.state.lock().gone
    }

    async fn new_context(&self, options: ContextOptions, tunnel: Option<Tunnel>) -> Result<Context> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let downloads = self.process.folder().join("downloads").join(COUNT.fetch_add(1, Ordering::Relaxed).to_string());
        let setup = Arc::new(ContextSetup::new(options, downloads, tunnel));
        let id = in_time(self.link.driver.new_context(Arc::clone(&setup))).await?;
        let state = ContextState::new(Arc::clone(&setup), paused::start_deferring(Arc::downgrade(&self.link)));
        self.link.state.lock().contexts.insert(id.clone(), state);
        Ok(Context { link: Arc::clone(&self.link), id, setup })
    }
}

impl Browser {
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let first = Instance::launch(options, &SharedSettings::default()).await?;
        Ok(Self { spare: Mutex::default(), first, others: Default::default(), options: options.clone() })
    }

    pub fn version(&self) -> &str {
        &self.first.version
    }

    pub fn is_alive(&self) -> bool {
        self.first.is_alive()
    }

    /// A blank tab in a context that holds nothing of any other flow's.
    pub async fn open(&self, options: ContextOptions) -> Result<(Context, Page)> {
        let spare = self.spare.lock().take_if(|(context, _)| context.setup.options.serves_for(&options));
        if let Some(spare) = spare.filter(|(_, page)| !page.is_closed()) {
            return Ok(spare);
        }
        let context = self.new_context(options).await?;
        let page = context.new_page().await?;
        Ok((context, page))
    }

    /// Keeps them for the next [`Self::open`], if they can be wiped.
    pub async fn take_back(&self, context: Context, page: Page) {
        const PATIENCE: Duration = Duration::from_secs(2);
        let deadline = Deadline::new(PATIENCE, PATIENCE);
        if context.setup.options.are_plain()
            && let Ok(Ok(true)) = tokio::time::timeout(PATIENCE, page.wipe(&context, &deadline)).await
        {
            *self.spare.lock() = Some((context, page));
        }
    }

    /// For when the app's files may have changed. With `options`, a new tab is made ready in the place of the spare one.
    pub async fn renew_spare(&self, options: Option<ContextOptions>) {
        drop(self.spare.lock().take());
        if let Some(options) = options {
            let opened = self.open(options).await.ok();
            *self.spare.lock() = opened;
        }
    }

    /// A context that shares no cookie, storage or cache with any other.
    pub async fn new_context(&self, options: ContextOptions) -> Result<Context> {
        let (tunnel, shared) =
            (self.open_tunnel(&options).await?, SharedSettings::of(self.options.browser, &options.settings));
        if shared == SharedSettings::default() {
            return self.first.new_context(options, tunnel).await;
        }
        let mut others = self.others.lock().await;
        others.retain(|(_, other)| other.is_alive());
        let at = others.iter().position(|(settings, _)| *settings == shared).unwrap_or(others.len());
        if at == others.len() {
            others.push((shared.clone(), Instance::launch(&self.options, &shared).await?));
        }
        others[at].1.new_context(options, tunnel).await
    }

    async fn open_tunnel(&self, options: &ContextOptions) -> Result<Option<Tunnel>> {
        let Some(certificate) = &options.settings.client_certificate else { return Ok(None) };
        let client = client_config(certificate, self.options.ignore_certificate_errors).map_err(Error::Service)?;
        let opened = Tunnel::open(client, options.origins.clone()).await;
        opened.map(Some).map_err(|error| Error::Service(format!("no port for the client certificate: {error}")))
    }
}
