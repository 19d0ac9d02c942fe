//! Setting up a context, and opening its tabs.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::{Value, json};
use trodden_flow::{BrowserSettings, Proxy, Size};

use super::targets::{Context, Targets};
use super::{Firefox, scripts};
use crate::driver::calls::{all_done, done, owned};
use crate::driver::setup::ContextSetup;
use crate::driver::{Interceptions, PausedRequests, Pending, ScriptScope, StartScript, World, ready};
use crate::{Error, Result};

const RESTRICTIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/firefox_restrictions.js"));

impl Firefox {
    pub(super) async fn create_context(self, setup: Arc<ContextSetup>) -> Result<String> {
        let options = &setup.options;
        let lacking = [
            options.device.as_ref().map(|_| "emulate a phone or a tablet"),
            setup.tunnel.as_ref().map(|_| "show a client certificate"),
        ];
        if let Some(lacking) = lacking.into_iter().flatten().next() {
            return Err(Error::Service(format!("Firefox cannot {lacking}")));
        }
        let route = options.settings.proxy.as_ref().map_or(json!({}), |it| json!({ "proxy": proxy(it) }));
        let id = owned(&self.ask("browser.createUserContext", route).await?["userContext"]);
        self.targets.lock().contexts.insert(id.clone(), Context::new(Arc::clone(&setup)));
        std::fs::create_dir_all(&setup.downloads).map_err(|error| Error::Service(error.to_string()))?;

        let emulating = emulation(&setup).map(|(method, mut params)| {
            params["userContexts"] = json!([id]);
            self.ask(method, params).map(move |answer| (method, answer))
        });
        let emulating = join_all(emulating);
        let adding = scripts::joined(&setup.scripts).map(|script| self.preload(ScriptScope::Context(&id), script));
        let (adding, intercepting) = (all_done(adding), self.change_interceptions(&id, options.interceptions()));
        let (emulated, added, intercepted) = tokio::join!(emulating, adding, intercepting);
        let emulated = emulated.into_iter().try_for_each(|answer| match (answer, &options.settings.timezone) {
            (("emulation.setTimezoneOverride", Err(Error::Protocol { .. })), Some(zone)) => {
                Err(Error::no_time_zone(zone))
            }
            ((_, answer), _) => answer.map(drop),
        });
        emulated.and(added).and(intercepted).inspect_err(|_| self.remove_context(&id)).map(|()| id)
    }

    pub(super) fn remove_context(&self, id: &str) {
        let mut targets = self.targets.lock();
        let frames = targets.frames_of(|_, tab| tab.context == id);
        let Some(context) = targets.remove_context(id) else { return };
        self.connection.post("browser.removeUserContext", json!({ "userContext": id }));
        for script in context.scripts {
            self.connection.post("script.removePreloadScript", json!({ "script": script }));
        }
        frames.iter().for_each(|frame| self.connection.calls.abandon(frame));
    }

    /// A window is dear, but only the tab in front is drawn. So contexts take turns at the first window.
    pub(super) async fn create_tab(self, id: String) -> Result<String> {
        let (beside, is_uncached) = {
            let targets = &mut *self.targets.lock();
            let is_free = !targets.contexts.values().any(|it| it.has_first_window);
            let context = targets.contexts.get_mut(&id).ok_or(Error::TabClosed)?;
            context.has_first_window |= is_free;
            (targets.first_tab.clone().filter(|_| is_free), context.setup.options.interceptor.is_some())
        };
        let mut params = json!({ "type": if beside.is_some() { "tab" } else { "window" }, "userContext": id });
        beside.into_iter().for_each(|tab| params["referenceContext"] = tab.into());
        let tab = owned(&self.ask("browsingContext.create", params).await?["context"]);
        self.targets.lock().front.clone_from(&tab);
        // What the cache answers would never come by.
        if is_uncached {
            self.ask("network.setCacheBehavior", json!({ "cacheBehavior": "bypass", "contexts": [tab] })).await?;
        }
        Ok(tab)
    }

    pub(super) fn change_interceptions(&self, id: &str, wanted: Interceptions) -> Pending {
        let mut targets = self.targets.lock();
        let Some(context) = targets.contexts.get_mut(id) else { return ready(Ok(())) };
        context.interceptions = wanted;
        // The browser cannot tell what those workers send.
        let restricted = wanted.is_strict.then_some(wanted.holds_writes).filter(|it| Some(*it) > context.restricted);
        context.restricted = context.restricted.max(restricted);
        let pausing = self.update_intercept(&mut targets);
        drop(targets);
        let restricting = restricted.map(|holds_writes| {
            let script = StartScript::new(World::App, format!("((holdsWrites)=>{{{RESTRICTIONS}}})({holds_writes})"));
            done(self.add_start_script(ScriptScope::Context(id), script))
        });
        all_done(restricting.into_iter().chain([pausing]))
    }

    /// An intercept for some tabs alone would miss a popup's first request.
    fn update_intercept(&self, targets: &mut Targets) -> Pending {
        if targets.contexts.values().all(|it| it.interceptions.requests == PausedRequests::None) {
            if let Some(Some(id)) = targets.intercept.clone().and_then(FutureExt::now_or_never) {
                self.connection.post("network.removeIntercept", json!({ "intercept": id }));
                targets.intercept = None;
            }
            return ready(Ok(()));
        }
        let add = || {
            let added = self.ask("network.addIntercept", json!({ "phases": ["beforeRequestSent"] }));
            added.map(|added| Some(owned(&added.ok()?["intercept"]))).boxed().shared()
        };
        let refused = || Error::Protocol { method: "network.addIntercept", message: "it pauses no requests".into() };
        targets.intercept.get_or_insert_with(add).clone().map(move |id| id.map(drop).ok_or_else(refused)).boxed()
    }
}

/// The commands that take `userContexts`.
fn emulation(setup: &ContextSetup) -> impl Iterator<Item = (&'static str, Value)> {
    let BrowserSettings { locale, timezone, geolocation, user_agent, .. } = &setup.options.settings;
    let Size { width, height } = setup.viewport();
    let size = json!({ "width": width, "height": height });
    let position = geolocation.map(
        |it| json!({ "latitude": it.latitude, "longitude": it.longitude, "accuracy": it.accuracy.unwrap_or_default() }),
    );
    let downloads = json!({ "downloadBehavior": { "type": "allowed", "destinationFolder": setup.downloads } });
    let commands = [
        ("browser.setDownloadBehavior", Some(downloads)),
        ("browsingContext.setViewport", Some(json!({ "viewport": size, "devicePixelRatio": 1 }))),
        ("emulation.setScreenSettingsOverride", Some(json!({ "screenArea": size }))),
        ("emulation.setLocaleOverride", locale.as_ref().map(|it| json!({ "locale": it }))),
        ("emulation.setTimezoneOverride", timezone.as_ref().map(|it| json!({ "timezone": it }))),
        ("emulation.setUserAgentOverride", user_agent.as_ref().map(|it| json!({ "userAgent": it }))),
        ("emulation.setGeolocationOverride", position.map(|it| json!({ "coordinates": it }))),
    ];
    commands.into_iter().filter_map(|(method, params)| Some((method, params?)))
}

fn proxy(Proxy { server, bypass, .. }: &Proxy) -> Value {
    let (scheme, host) = server.trim_end_matches('/').split_once("://").unwrap_or(("http", server));
    let bypass = Vec::from_iter(bypass.iter().map(|host| host.trim_start_matches('*')));
    match scheme.strip_prefix("socks") {
        Some(version) => {
            let version = if version == "4" { 4 } else { 5 };
            json!({ "proxyType": "manual", "socksProxy": host, "socksVersion": version, "noProxy": bypass })
        }
        None => json!({ "proxyType": "manual", "httpProxy": host, "sslProxy": host, "noProxy": bypass }),
    }
}
