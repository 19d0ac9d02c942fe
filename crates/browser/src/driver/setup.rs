//! What each page and frame of a context is given before its first script runs.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use trodden_flow::Size;

use crate::ContextOptions;
use crate::driver::{Binding, StartScript, World};
use crate::tunnel::Tunnel;

const PAGE_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/page.js"));
const WATCHING_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/watch.js"));
const FIXING_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/fixed.js"));
pub(crate) const RECORDER: &str = include_str!(concat!(env!("OUT_DIR"), "/recorder.js"));
const RECORDERS_HOOKS: &str = include_str!(concat!(env!("OUT_DIR"), "/hooks.js"));

pub(crate) struct ContextSetup {
    pub options: ContextOptions,
    /// The one that steps call, which is also the first of `scripts`.
    pub page_script: Arc<str>,
    pub scripts: Vec<StartScript>,
    pub created: chrono::DateTime<chrono::Utc>,
    pub downloads: PathBuf,
    pub tunnel: Option<Tunnel>,
    /// After a picture the browser puts back the size that it found, so none may overlap another, or a change of size.
    pub resizing: tokio::sync::Mutex<()>,
}

impl ContextSetup {
    pub fn new(options: ContextOptions, downloads: PathBuf, tunnel: Option<Tunnel>) -> Self {
        let settings = json!({ "testIdAttribute": options.test_id_attribute });
        let page_script: Arc<str> = format!("{PAGE_SCRIPT}Object.assign(trodden.settings,{settings});").into();
        let mut scripts =
            vec![StartScript::new(World::Own, Arc::clone(&page_script)), StartScript::new(World::App, WATCHING_SCRIPT)];
        if options.clock.is_some() || options.seed.is_some() {
            let fixed = json!({ "clock": options.clock, "seed": options.seed });
            scripts.push(StartScript::new(World::App, format!("((fixed)=>{{{FIXING_SCRIPT}}})({fixed})")));
        }
        if options.recordable {
            scripts.push(StartScript::new(World::Own, RECORDER).reporting(Binding::Recorder));
            scripts.push(StartScript::new(World::App, RECORDERS_HOOKS));
        }
        let (created, resizing) = (chrono::Utc::now(), Default::default());
        Self { options, page_script, scripts, created, downloads, tunnel, resizing }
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
}
