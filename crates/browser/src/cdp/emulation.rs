//! A context's settings, as the protocol takes them.

use serde_json::{Value, json};
use trodden_flow::{BrowserSettings, Permission, Size};

use super::Command;
use crate::ContextOptions;
use crate::driver::setup::ContextSetup;

/// For each page and each frame in a process of its own.
pub(super) fn of_session(options: &ContextOptions, browser_version: &str) -> Vec<Command> {
    let BrowserSettings { locale, timezone, color_scheme, reduced_motion, geolocation, user_agent, .. } =
        &options.settings;
    let user_agent = user_agent.clone().or_else(|| Some(options.device.as_ref()?.user_agent(browser_version)));
    let features = [
        color_scheme.map(|scheme| ("prefers-color-scheme", scheme.to_string())),
        reduced_motion.map(|it| ("prefers-reduced-motion", if it { "reduce" } else { "no-preference" }.to_owned())),
    ];
    let features =
        Vec::from_iter(features.iter().flatten().map(|(name, value)| json!({ "name": name, "value": value })));
    let mut identity = json!({ "userAgent": user_agent.as_deref().unwrap_or_default() });
    locale.iter().for_each(|locale| identity["acceptLanguage"] = locale.as_str().into());
    let position = geolocation.map(
        |it| json!({ "latitude": it.latitude, "longitude": it.longitude, "accuracy": it.accuracy.unwrap_or_default() }),
    );
    let touch = || json!({ "enabled": true, "maxTouchPoints": 5 });
    let commands = [
        ("Emulation.setUserAgentOverride", (user_agent.is_some() || locale.is_some()).then_some(identity)),
        ("Emulation.setTouchEmulationEnabled", options.device.is_some().then(touch)),
        ("Emulation.setLocaleOverride", locale.as_ref().map(|locale| json!({ "locale": locale }))),
        ("Emulation.setTimezoneOverride", timezone.as_ref().map(|zone| json!({ "timezoneId": zone }))),
        ("Emulation.setEmulatedMedia", (!features.is_empty()).then(|| json!({ "features": features }))),
        ("Emulation.setGeolocationOverride", position),
    ];
    commands.into_iter().filter_map(|(method, params)| Some((method, params?))).collect()
}

pub(super) fn network(is_offline: bool) -> Command {
    let conditions = json!({ "offline": is_offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    ("Network.emulateNetworkConditions", conditions)
}

pub(super) fn permissions(options: &ContextOptions) -> Vec<&'static str> {
    let name = |permission| match permission {
        Permission::Camera => "videoCapture",
        Permission::Geolocation => "geolocation",
        Permission::Microphone => "audioCapture",
        Permission::Midi => "midi",
        Permission::Notifications => "notifications",
    };
    let clipboard = ["clipboardReadWrite", "clipboardSanitizedWrite"].into_iter().filter(|_| options.clipboard);
    options.settings.granted().into_iter().map(name).chain(clipboard).collect()
}

/// The browser would go past any proxy for this machine.
pub(super) fn proxy(server: &str, bypass: &[String]) -> Value {
    let bypass = bypass.iter().map(|host| if host.starts_with('.') { format!("*{host}") } else { host.clone() });
    let bypass = Vec::from_iter(std::iter::once("<-loopback>".to_owned()).chain(bypass));
    json!({ "proxyServer": server.trim_end_matches('/'), "proxyBypassList": bypass.join(",") })
}

pub(super) fn metrics(setup: &ContextSetup, Size { width, height }: Size, has_small_window: bool) -> Value {
    let is_mobile = setup.options.device.is_some();
    let (orientation, angle) = match width > height {
        true => ("landscapePrimary", if is_mobile { 90 } else { 0 }),
        false => ("portraitPrimary", 0),
    };
    json!({
        "width": width,
        "height": height,
        "screenWidth": width,
        "screenHeight": height,
        "deviceScaleFactor": setup.scale(),
        "mobile": is_mobile,
        "dontSetVisibleSize": has_small_window,
        "screenOrientation": { "type": orientation, "angle": angle },
    })
}
