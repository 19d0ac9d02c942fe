//! The browser's settings, as `test.use` and as handlers.

use indexmap::IndexSet;
use trodden_flow::template::{self, Context};
use trodden_flow::{BrowserSettings, Capability};

use super::code::{Js, Statement};
use super::values::{self, keyword};
use super::writer::Writer;
use super::{cleanup, names};

impl Writer<'_> {
    pub fn browser(&self) -> BrowserSettings {
        let own = self.plan.browser_settings().over(&self.options.browser);
        self.options.case.as_ref().map_or(own.clone(), |case| case.browser.over(&own))
    }

    pub fn settings(&mut self, browser: &BrowserSettings) -> Vec<Statement> {
        let (plan, options) = (self.plan, self.options);
        let named = plan.file.flow.device.as_deref().or(options.device.as_deref());
        let device = options.case.as_ref().map_or(named, |case| case.device.as_deref()).map(|name| {
            self.playwright("devices");
            Js::word(format!("devices[{}]", Js::string(&names::device(name)).source()))
        });
        self.taps = device.is_some();
        let uses_clipboard = plan.with_sign_ins().any(|plan| plan.needs().contains(&Capability::Clipboard));
        let access = self.access(browser);
        if uses_clipboard || access.is_some() {
            // That one empties the clipboard first, and has the option.
            self.support("test");
        }
        let of_clipboard = ["clipboard-read", "clipboard-write"].into_iter().filter(|_| uses_clipboard).map(Js::string);
        let permissions = Vec::from_iter(of_clipboard.chain(browser.granted().iter().map(keyword)));
        let position = browser.geolocation.map(|it| {
            let parts = [("latitude", Some(it.latitude)), ("longitude", Some(it.longitude)), ("accuracy", it.accuracy)];
            Js::options(parts.map(|(key, number)| (key, number.map(Js::word))))
        });
        let motion = |is_reduced| Some(Js::string(if is_reduced { "reduce" } else { "no-preference" }));
        let settings = Js::options([
            ("", device.clone()),
            // A device names a browser too, which is the config's to choose.
            ("defaultBrowserType", device.as_ref().map(|_| Js::word("undefined"))),
            ("viewport", options.viewport.filter(|_| device.is_none()).map(values::size)),
            ("testIdAttribute", options.test_id_attribute.as_deref().map(Js::string)),
            ("actionTimeout", options.timeout.or(cleanup::action_time_limit(plan)).map(values::milliseconds)),
            ("permissions", (!permissions.is_empty()).then_some(Js::Array(permissions))),
            ("locale", browser.locale.as_deref().map(Js::string)),
            ("timezoneId", browser.timezone.as_deref().map(Js::string)),
            ("colorScheme", browser.color_scheme.map(keyword)),
            ("contextOptions", browser.reduced_motion.map(|it| Js::options([("reducedMotion", motion(it))]))),
            ("geolocation", position),
            ("userAgent", browser.user_agent.as_deref().map(Js::string)),
            ("offline", browser.offline.map(Js::word)),
            ("appAccess", access),
        ]);
        let is_needed = settings != Js::Object(Vec::new());
        Vec::from_iter(is_needed.then(|| Statement::Do(Js::word("test").method("use", [settings]))))
    }

    /// With the project's variables filled in. The support module fills in the rest, so that the spec holds no secret.
    pub fn with_variables(&self, written: &str) -> String {
        let value_of =
            |name: &str| Some(self.options.variables.get(name).cloned().unwrap_or_else(|| template::placeholder(name)));
        template::fill_text(written, Context::Plain, &value_of).unwrap_or_default()
    }

    fn access(&self, browser: &BrowserSettings) -> Option<Js> {
        let BrowserSettings { headers, http_auth, client_certificate, proxy, .. } = browser;
        let text = |text: &String| Js::string(text);
        let path = |path: &String| {
            Js::string(&match self.options.case {
                Some(_) => std::path::absolute(path).unwrap_or_default().to_string_lossy().into_owned(),
                None => trodden_flow::fs::relative(path.as_ref(), "".as_ref()),
            })
        };
        let origins = Vec::from_iter(self.options.origins.iter().map(|it| Js::string(it)));
        let access = Js::options([
            ("headers", (!headers.is_empty()).then(|| Js::record(headers.iter().map(|(name, it)| (name, text(it)))))),
            (
                "httpAuth",
                http_auth.as_ref().map(|it| {
                    Js::options([("username", Some(text(&it.username))), ("password", Some(text(&it.password)))])
                }),
            ),
            (
                "certificate",
                client_certificate
                    .as_ref()
                    .map(|it| Js::options([("cert", Some(path(&it.cert))), ("key", it.key.as_ref().map(path))])),
            ),
            (
                "proxy",
                proxy.as_ref().map(|it| {
                    Js::options([
                        ("server", Some(Js::string(&it.server))),
                        ("bypass", (!it.bypass.is_empty()).then(|| Js::string(&it.bypass.join(",")))),
                        ("username", it.username.as_ref().map(text)),
                        ("password", it.password.as_ref().map(text)),
                    ])
                }),
            ),
            ("origins", (!origins.is_empty()).then_some(Js::Array(origins))),
        ]);
        (browser.access() != BrowserSettings::default()).then_some(access)
    }

    /// In the first tab of each who acts.
    pub fn dismiss_banners(&mut self) {
        let (plan, controls, mut seen) = (self.plan, self.browser().dismiss, IndexSet::new());
        for index in (0..plan.steps.len()).filter(|at| seen.insert(&plan.steps[*at].person)) {
            self.index = index;
            for control in &controls {
                let click = Js::Arrow("(control)", Js::word("control").method("click", []).into());
                let call = self.first_page().method("addLocatorHandler", [self.locator(control), click]);
                self.setup.push(call.wait());
            }
        }
        self.index = 0;
    }
}
