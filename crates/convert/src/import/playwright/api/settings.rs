//! The browser's settings: those of `test.use`, and the handlers that close banners.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use trodden_flow::{Action, BrowserSettings, Click, Permission, Step};

use super::call::{Argument, Constant};
use super::{Call, Handle};
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::Value;
use crate::import::problem::{Problem, Result};

/// Takes those options that are a flow's settings too.
pub fn read(call: &mut Call) -> Result<BrowserSettings> {
    let mut context: IndexMap<String, Value> = call.option("contextOptions")?.unwrap_or_default();
    let motion =
        context.shift_remove("reducedMotion").as_ref().and_then(Constant::read).or(call.option("reducedMotion")?);
    if let Some(key) = context.keys().next() {
        return Err(Problem::unsupported(format!("the option `{key}` of `contextOptions`"), call.span));
    }
    let own = BrowserSettings {
        locale: data(call, "locale")?,
        timezone: data(call, "timezoneId")?,
        color_scheme: data(call, "colorScheme")?,
        reduced_motion: motion.map(|it| it.0 == "reduce"),
        geolocation: data(call, "geolocation")?,
        user_agent: data(call, "userAgent")?,
        offline: data(call, "offline")?,
        headers: call.option("extraHTTPHeaders")?.unwrap_or_default(),
        http_auth: data(call, "httpCredentials")?,
        proxy: with_listed_bypass(call.option("proxy")?).map(|it| from_json(it, "proxy", call)).transpose()?,
        ..BrowserSettings::default()
    };
    // The support module fills the placeholders in these, so they are written as a flow's are.
    let mut access =
        call.option::<Value>("appAccess")?.and_then(|it| it.json()).unwrap_or(Json::Object(Default::default()));
    let mut part = |key: &str| access.get_mut(key).map(Json::take).unwrap_or_default();
    let of_export = BrowserSettings {
        headers: from_json::<Option<_>>(part("headers"), "appAccess", call)?.unwrap_or_default(),
        http_auth: from_json(part("httpAuth"), "appAccess", call)?,
        client_certificate: from_json(part("certificate"), "appAccess", call)?,
        proxy: from_json(with_listed_bypass(Some(part("proxy"))).unwrap_or_default(), "appAccess", call)?,
        ..BrowserSettings::default()
    };
    Ok(of_export.over(&own))
}

fn with_listed_bypass(mut proxy: Option<Json>) -> Option<Json> {
    if let Some(hosts) = proxy.as_mut()?.get_mut("bypass") {
        *hosts = hosts.as_str().unwrap_or_default().split(',').map(str::trim).collect();
    }
    proxy
}

fn data<T: DeserializeOwned>(call: &mut Call, key: &str) -> Result<Option<T>> {
    from_json(call.option(key)?.unwrap_or_default(), key, call)
}

fn from_json<T: DeserializeOwned>(json: Json, key: &str, call: &Call) -> Result<T> {
    serde_json::from_value(json).map_err(|_| Problem::unsupported(format!("this value of `{key}`"), call.span))
}

/// True if the clipboard is among them, which a flow lists under `needs`.
pub fn grant(settings: &mut BrowserSettings, names: Vec<Constant>, call: &Call) -> Result<bool> {
    let (of_clipboard, others): (Vec<_>, Vec<_>) = names.into_iter().partition(|it| it.0.starts_with("clipboard-"));
    for Constant(name) in others {
        let permission: Permission = serde_json::from_value(name.as_str().into())
            .map_err(|_| Problem::unsupported(format!("the permission `{name}`"), call.span))?;
        if !settings.granted().contains(&permission) {
            settings.permissions.get_or_insert_default().0.push(permission);
        }
    }
    Ok(!of_clipboard.is_empty())
}

impl Interpreter<'_> {
    pub(super) fn add_dismissal(&mut self, call: &mut Call) -> Result<()> {
        let (banner, handler, before) = (call.next::<Value>()?, call.next()?, self.run.draft.steps.len());
        let (person, is_locator) = (self.run.draft.person.clone(), matches!(banner, Value::Handle(Handle::Locator(_))));
        self.call_body(&handler, vec![banner], call.span)?;
        let mut done = self.run.draft.steps.split_off(before);
        done.retain(|(step, _)| !matches!(step.action, Action::As(_)));
        self.run.draft.person = person;
        match &done[..] {
            [(Step { action: Action::Click(Click { target, .. }), .. }, _)] if is_locator => {
                let known = &mut self.run.draft.browser.dismiss;
                known.extend(Some(target.clone()).filter(|it| !known.contains(it)));
                Ok(())
            }
            _ => Err(Problem::unsupported("a locator's handler that does anything but click once", call.span)),
        }
    }
}
