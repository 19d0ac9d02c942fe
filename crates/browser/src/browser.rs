//! A running browser.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Notify;

use crate::backend::session::SessionSetup;
use crate::backend::state::ContextState;
use crate::backend::{Backend, emulation, paused};
use crate::cdp::{BROWSER, Connection, text};
use crate::deadline::Deadline;
use crate::process::Process;
use crate::tunnel::{Tunnel, client_config};
use crate::{Context, ContextOptions, Error, LaunchOptions, Page, Result};

/// The oldest Chromium that has everything which the page script and the event handling use.
const OLDEST_VERSION: u32 = 136;

/// A running browser. Dropping it ends its processes and removes its profile.
pub struct Browser {
    /// A tab that is as good as new, with its context.
    spare: Mutex<Option<(Context, Page)>>,
    link: Arc<Backend>,
    process: Process,
    version: String,
    pub options: LaunchOptions,
}

impl Browser {
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let failed = |reason: String| Error::Launch { executable: options.executable.clone(), reason };
        let (process, commands, replies) = Process::spawn(options).map_err(|error| failed(error.to_string()))?;
        let link = Arc::new(Backend {
            connection: Connection::new(commands),
            state: Mutex::default(),
            changed: Notify::new(),
        });
        let listener = Arc::clone(&link);
        std::thread::spawn(move || listener.listen(replies));

        let Ok(about) = link.ask_browser("Browser.getVersion", json!({})).await else {
            // Its last words come through another pipe.
            tokio::time::sleep(Duration::from_millis(100)).await;
            return Err(failed(format!("it did not come up\n{}", process.last_words()).trim().to_owned()));
        };
        let version = text(&about["product"]).rsplit('/').next().unwrap_or_default().to_owned();
        if version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok())
            .is_some_and(|major: u32| major < OLDEST_VERSION)
        {
            return Err(failed(format!("it is version {version}, and {OLDEST_VERSION} or later is needed")));
        }
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }, { "type": "shared_worker" }] });
        link.ask_browser("Target.setAutoAttach", attach).await?;
        Ok(Self { spare: Mutex::default(), link, process, version, options: options.clone() })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn is_alive(&self) -> bool {
        !self.link.state.lock().gone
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
        let tunnel = self.open_tunnel(&options).await?;
        let route = match (&tunnel, &options.settings.proxy) {
            (Some(tunnel), _) => emulation::proxy(&format!("https=127.0.0.1:{}", tunnel.port), &[]),
            (None, Some(proxy)) => emulation::proxy(&proxy.server, &proxy.bypass),
            (None, None) => json!({}),
        };
        let created = self.link.ask_browser("Target.createBrowserContext", route).await?;
        let id = text(&created["browserContextId"]).to_owned();
        let deferred = paused::start_deferring(Arc::downgrade(&self.link));
        let setup =
            Arc::new(SessionSetup::new(options, (&self.version, self.options.has_small_window), deferred, tunnel));
        self.link.state.lock().contexts.insert(id.clone(), ContextState::new(Arc::clone(&setup)));
        let downloads = self.process.folder().join("downloads").join(&id);
        self.link.connection.post(
            BROWSER,
            "Browser.setDownloadBehavior",
            json!({ "browserContextId": id, "behavior": "allowAndName", "downloadPath": downloads, "eventsEnabled": true }),
        );
        let context = Context { link: Arc::clone(&self.link), id, setup, downloads };
        context.grant_permissions().await.map(|()| context)
    }

    async fn open_tunnel(&self, options: &ContextOptions) -> Result<Option<Tunnel>> {
        let Some(certificate) = &options.settings.client_certificate else { return Ok(None) };
        let client = client_config(certificate, self.options.ignore_certificate_errors).map_err(Error::Service)?;
        let opened = Tunnel::open(client, options.origins.clone()).await;
        opened.map(Some).map_err(|error| Error::Service(format!("no port for the client certificate: {error}")))
    }
}
