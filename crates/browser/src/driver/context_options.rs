//! What a context is like.

use std::sync::Arc;

use trodden_flow::{BrowserSettings, Device, Size};

use super::{Interceptions, Interceptor, PausedRequests};

#[derive(Clone, Debug)]
pub struct ContextOptions {
    /// Unless there is a device, which has its own.
    pub viewport: Size,
    pub device: Option<Device>,
    /// With their placeholders filled in.
    pub settings: BrowserSettings,
    /// Those that get the settings' headers, password and certificate.
    pub origins: Vec<String>,
    pub test_id_attribute: String,
    /// Let pages read and write the clipboard without asking.
    pub clipboard: bool,
    /// What the app's scripts take for the time, in milliseconds since 1970.
    pub clock: Option<u64>,
    /// What `Math.random` starts from in each document.
    pub seed: Option<u32>,
    /// Load the recorder's scripts, so that `Context::watch` has something to tell.
    pub recordable: bool,
    /// It is recorded with no window, so file choosers are the watcher's to answer.
    pub is_streamed: bool,
    /// Keep a list of requests, and the console's every line.
    pub keeps_exchanges: bool,
    /// With one, nothing is cached, so that every request comes by.
    pub interceptor: Option<Arc<dyn Interceptor>>,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self {
            viewport: Size { width: 1280, height: 720 },
            device: None,
            settings: BrowserSettings::default(),
            origins: Vec::new(),
            test_id_attribute: "data-testid".into(),
            clipboard: false,
            clock: None,
            seed: None,
            recordable: false,
            is_streamed: false,
            keeps_exchanges: false,
            interceptor: None,
        }
    }
}

impl ContextOptions {
    /// File choosers are the steps' to answer, until `Context::give_turn` says otherwise.
    pub fn for_debugging(self) -> Self {
        Self { recordable: true, is_streamed: true, keeps_exchanges: true, ..self }
    }

    pub fn is_own(&self, address: &str) -> bool {
        url::Url::parse(address).is_ok_and(|url| self.origins.contains(&url.origin().ascii_serialization()))
    }

    /// What its requests are held for from the start.
    pub(crate) fn interceptions(&self) -> Interceptions {
        let pauses_all = self.interceptor.is_some() || self.settings.access() != BrowserSettings::default();
        let requests = if pauses_all { PausedRequests::All } else { PausedRequests::None };
        let is_strict = self.interceptor.is_some();
        Interceptions { requests, bypasses_service_workers: is_strict, is_strict, holds_writes: false }
    }

    /// True if a context that was made with them may be used again.
    pub(crate) fn are_plain(&self) -> bool {
        !(self.clipboard || self.recordable || self.is_streamed || self.interceptor.is_some())
    }

    /// True if a context that was made with the one serves for the other.
    pub(crate) fn serves_for(&self, other: &Self) -> bool {
        let settings = |it: &Self| {
            let Self { viewport, device, test_id_attribute, clock, seed, keeps_exchanges, settings, origins, .. } =
                it.clone();
            (viewport, device, test_id_attribute, clock, seed, keeps_exchanges, settings, origins)
        };
        self.are_plain() && other.are_plain() && settings(self) == settings(other)
    }
}
