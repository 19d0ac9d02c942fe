//! Opening, picturing and wiping a tab.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use trodden_flow::Size;

use super::Chromium;
use crate::driver::calls::{all_done, decode, done, owned, then};
use crate::driver::{Clip, Pending, Picture, Screencast, Wiping, ready};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NavigationHistory {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
pub(super) struct HistoryEntry {
    pub id: i64,
    pub url: String,
}

impl Chromium {
    pub(super) async fn await_tab(self, created: Pending<Value>) -> Result<String> {
        let tab = owned(&created.await?["targetId"]);
        let set_up = loop {
            if let Some(set_up) = self.targets.lock().tabs.get_mut(&tab).and_then(|it| it.set_up.take()) {
                break set_up;
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        };
        // A navigation would overtake the setup, and the first events of its document would be lost.
        set_up.await?;
        // The setup's replies are not read, and a page in another zone could pass.
        let zone = self.targets.lock().setup_of(&tab).and_then(|it| it.options.settings.timezone.clone());
        if let Some(zone) = zone {
            let set = self.ask_tab(&tab, "Emulation.setTimezoneOverride", json!({ "timezoneId": zone }));
            if matches!(set.await, Err(Error::Protocol { message, .. }) if message.contains("Invalid")) {
                return Err(Error::no_time_zone(&zone));
            }
        }
        Ok(tab)
    }

    pub(super) fn entries(&self, tab: &str) -> Pending<NavigationHistory> {
        const METHOD: &str = "Page.getNavigationHistory";
        then(self.ask_tab(tab, METHOD, json!({})), |reply| {
            serde_json::from_value(reply)
                .map_err(|error| Error::Protocol { method: METHOD, message: error.to_string() })
        })
    }

    pub(super) async fn capture(self, tab: String, picture: Picture) -> Result<Vec<u8>> {
        const METHOD: &str = "Page.captureScreenshot";
        let params = match picture {
            Picture::Jpeg { quality } => json!({ "format": "jpeg", "quality": quality, "optimizeForSpeed": true }),
            Picture::Png { clip: None } => json!({ "format": "png" }),
            Picture::Png { clip: Some(Clip { x, y, width, height, is_beyond_viewport }) } => {
                let clip = json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 });
                json!({ "format": "png", "clip": clip, "captureBeyondViewport": is_beyond_viewport })
            }
            Picture::Thumbnail { width } => {
                let density = self.targets.lock().setup_of(&tab).map_or(1.0, |it| it.scale());
                let seen = &self.ask_tab(&tab, "Page.getLayoutMetrics", json!({})).await?["cssVisualViewport"];
                let scale = (width / seen["clientWidth"].as_f64().unwrap_or(width).max(1.0)).min(1.0) / density;
                let clip = json!({
                    "x": seen["pageX"], "y": seen["pageY"], "width": seen["clientWidth"], "height": seen["clientHeight"], "scale": scale,
                });
                json!({ "format": "webp", "quality": 60, "clip": clip })
            }
        };
        decode(METHOD, &self.ask_tab(&tab, METHOD, params).await?["data"])
    }
}

impl Wiping for Chromium {
    fn allow_scripts(&self, tab: &str, are_allowed: bool) -> Pending {
        done(self.ask_tab(tab, "Emulation.setScriptExecutionDisabled", json!({ "value": !are_allowed })))
    }

    fn clear(&self, tab: &str, origins: Vec<String>, with_cache: bool) -> Pending {
        let targets = self.targets.lock();
        let known = targets.tabs.get(tab).map(|it| it.context.clone()).zip(targets.setup_of(tab));
        drop(targets);
        let Some((context, setup)) = known else { return ready(Err(Error::TabClosed)) };
        let clear = |origin| ("Storage.clearDataForOrigin", json!({ "origin": origin, "storageTypes": "all" }));
        let of_tab = origins.into_iter().map(clear).chain(with_cache.then(|| ("Network.clearBrowserCache", json!({}))));
        let of_context = ["Storage.clearCookies", "Browser.resetPermissions"]
            .into_iter()
            .map(|method| self.ask_browser(method, json!({ "browserContextId": context })));
        let cleared = all_done(of_tab.map(|(method, params)| self.ask_tab(tab, method, params)).chain(of_context));
        let driver = self.clone();
        Box::pin(async move {
            cleared.await?;
            driver.grant_permissions(&context, &setup).await
        })
    }
}

impl Screencast for Chromium {
    fn stream(&self, tab: &str, largest: Option<Size>) {
        drop(self.ask_tab(tab, "Page.stopScreencast", json!({})));
        if let Some(Size { width, height }) = largest {
            let params = json!({ "format": "jpeg", "quality": 80, "maxWidth": width, "maxHeight": height });
            drop(self.ask_tab(tab, "Page.startScreencast", params));
        }
    }
}
