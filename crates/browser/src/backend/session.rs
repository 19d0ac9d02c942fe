//! Setting up each page and each out-of-process frame before its first script runs.

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use trodden_flow::Size;

use super::paused::Deferred;
use crate::ContextOptions;
use crate::cdp::Connection;
use crate::tunnel::Tunnel;

pub(crate) const WORLD: &str = "trodden";
const PAGE_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/page.js"));
const WATCHING_SCRIPT: &str = concat!("(()=>{", include_str!(concat!(env!("OUT_DIR"), "/watch.js")), "})()");
const FIXING_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/fixed.js"));

/// What all the sessions of one context are given.
pub(crate) struct SessionSetup {
    pub options: ContextOptions,
    pub script: String,
    pub created: chrono::DateTime<chrono::Utc>,
    pub deferred: UnboundedSender<Deferred>,
    /// After a picture the browser puts back the size that it found, so none may overlap another, or a change of size.
    pub resizing: tokio::sync::Mutex<()>,
    tunnel: Option<Tunnel>,
    emulation: Vec<(&'static str, Value)>,
    has_small_window: bool,
}

impl SessionSetup {
    pub fn new(
        options: ContextOptions,
        (browser_version, has_small_window): (&str, bool),
        deferred: UnboundedSender<Deferred>,
        tunnel: Option<Tunnel>,
    ) -> Self {
        let settings = json!({ "testIdAttribute": options.test_id_attribute });
        Self {
            script: format!("{PAGE_SCRIPT}Object.assign(trodden.settings,{settings});"),
            created: chrono::Utc::now(),
            emulation: super::emulation::of_session(&options, browser_version),
            deferred,
            resizing: Default::default(),
            tunnel,
            options,
            has_small_window,
        }
    }

    /// The target is paused. Nothing is awaited: it answers only once it has been told to run.
    pub fn apply(&self, connection: &Connection, session: &str, is_page: bool) {
        let post = |method, params| connection.post(session, method, params);
        post("Page.enable", json!({ "enableFileChooserOpenedEvent": self.options.recordable }));
        post("Page.setLifecycleEventsEnabled", json!({ "enabled": true }));
        post(
            "Page.setInterceptFileChooserDialog",
            json!({ "enabled": !self.options.recordable || self.options.is_streamed }),
        );
        post("Runtime.enable", json!({}));
        post(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": self.script, "worldName": WORLD, "runImmediately": true }),
        );
        post("Page.addScriptToEvaluateOnNewDocument", json!({ "source": WATCHING_SCRIPT, "runImmediately": true }));
        if self.options.clock.is_some() || self.options.seed.is_some() {
            let fixed = json!({ "clock": self.options.clock, "seed": self.options.seed });
            let source = format!("((fixed)=>{{{FIXING_SCRIPT}}})({fixed})");
            post("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": true }));
        }
        if self.options.recordable {
            crate::backend::watching::set_up(post);
        }
        post("Network.enable", json!({ "maxTotalBufferSize": 8 << 20, "maxResourceBufferSize": 1 << 20 }));
        post("Target.setAutoAttach", json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }));
        post("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        if is_page {
            post("Emulation.setDeviceMetricsOverride", self.metrics(self.viewport()));
        }
        self.emulation.iter().cloned().for_each(|(method, params)| post(method, params));
        if self.options.pauses_all() {
            drop(crate::backend::traffic::intercept(connection, session, true));
        }
        if self.options.interceptor.is_some() {
            crate::backend::traffic::bypass_service_workers(connection, session);
            // Nor would what the cache answers.
            post("Network.setCacheDisabled", json!({ "cacheDisabled": true }));
        }
    }

    pub fn proxy_login(&self) -> Option<(String, String)> {
        let configured = || {
            let proxy = self.options.settings.proxy.clone()?;
            Some((proxy.username?, proxy.password.unwrap_or_default()))
        };
        self.tunnel.as_ref().map(|tunnel| tunnel.login.clone()).or_else(configured)
    }

    pub fn viewport(&self) -> Size {
        self.options.device.as_ref().map_or(self.options.viewport, |device| device.viewport)
    }

    pub fn scale(&self) -> f64 {
        self.options.device.as_ref().map_or(1.0, |device| device.scale)
    }

    pub fn metrics(&self, Size { width, height }: Size) -> Value {
        let is_mobile = self.options.device.is_some();
        let (orientation, angle) = match width > height {
            true => ("landscapePrimary", if is_mobile { 90 } else { 0 }),
            false => ("portraitPrimary", 0),
        };
        json!({
            "width": width,
            "height": height,
            "screenWidth": width,
            "screenHeight": height,
            "deviceScaleFactor": self.scale(),
            "mobile": is_mobile,
            "dontSetVisibleSize": self.has_small_window,
            "screenOrientation": { "type": orientation, "angle": angle },
        })
    }
}
