//! The browser's settings for a flow: its own over its environment's over the project's, with their values filled in.

use trodden_browser::{ContextOptions, client_config};
use trodden_common::{Error, Result};
use trodden_flow::template::{self, Context};
use trodden_flow::{BrowserSettings, Capability, Device, Plan};
use trodden_project::variables::Variables;
use trodden_project::{SelectedFlow, http_client};
use trodden_visual::Variant;
use url::Url;

use super::AppSettings;

impl AppSettings {
    /// As they are written.
    pub fn written_settings(&self, plan: Option<&Plan>) -> BrowserSettings {
        plan.map(Plan::browser_settings).unwrap_or_default().over(&self.environment.browser)
    }

    fn filled(&self, mut settings: BrowserSettings) -> BrowserSettings {
        let value_of = |name: &str| self.variables.get(name).or(self.environment.variables.get(name)).cloned();
        for text in settings.texts_mut() {
            *text = template::fill_text(text, Context::Plain, &value_of).unwrap_or_default();
        }
        settings
    }

    /// Finds the secrets that the settings read, has them masked, and refuses settings that no browser could take.
    pub(crate) fn provide_settings(&mut self, plan: Option<&Plan>) -> Result<()> {
        let written = self.written_settings(plan);
        for name in written.texts().iter().flat_map(|text| template::names(text)) {
            if !self.variables.contains_key(name) && !self.environment.variables.contains_key(name) {
                let is_secret = template::is_environment_name(name);
                let value = Variables::new(&self.project, &self.environment).get(name)?.filter(|_| is_secret);
                let help = match is_secret {
                    true => format!("set {name} in the environment or in .env, or run `trodden vault set {name}`"),
                    false => "a setting can read a secret, or one of the `variables` in trodden.yaml".to_owned(),
                };
                let unset = format!("`{}` in the browser's settings is not set; {help}", template::placeholder(name));
                let value = value.ok_or(Error::Request(unset))?;
                self.masker.add(&value, &template::placeholder(name));
                self.variables.insert(name.to_owned(), value);
            }
        }
        let mut filled = self.filled(written);
        self.masker.add_credentials(&Vec::from_iter(filled.credentials_mut().map(|(_, value)| value.clone())));
        let BrowserSettings { headers, proxy, client_certificate, .. } = filled;
        if let Some((name, _)) = headers.iter().find(|(_, value)| value.contains(char::is_control)) {
            return Err(Error::Request(format!("the header `{name}` has a character that no header can")));
        }
        match (client_certificate, proxy) {
            (Some(_), Some(_)) => {
                Err(Error::Request("`client_certificate` and `proxy` cannot be used together".into()))
            }
            (Some(certificate), None) => client_config(&certificate, true).map(drop).map_err(Error::Request),
            _ => Ok(()),
        }
    }

    pub fn settings_for(&self, flow: Option<&SelectedFlow>) -> BrowserSettings {
        let settings = self.filled(self.written_settings(flow.map(|flow| &flow.plan)));
        flow.map_or(settings.clone(), |flow| flow.case.settings().over(&settings))
    }

    /// Those that get the settings' headers and credentials. Another environment is none, nor what only an agent names.
    pub fn trusted_origins(&self) -> Vec<String> {
        let own = self.environment.url.clone().filter(|_| self.check_recipient("").is_ok());
        let others = self.project.config.origins.iter().filter_map(|it| trodden_project::parse_address(it).ok());
        own.into_iter().chain(others).map(|url| url.origin().ascii_serialization()).collect()
    }

    pub fn context_options(&self, flow: Option<&SelectedFlow>) -> ContextOptions {
        let (config, default) = (&self.project.config, ContextOptions::default());
        ContextOptions {
            viewport: config.window().unwrap_or(default.viewport),
            device: self.device_for(flow),
            settings: self.settings_for(flow),
            origins: self.trusted_origins(),
            test_id_attribute: config.test_id_attribute.as_ref().unwrap_or(&default.test_id_attribute).clone(),
            clipboard: flow.is_some_and(|flow| flow.plan.needs().contains(&Capability::Clipboard)),
            clock: flow.and_then(|flow| flow.flow().clock_millis()),
            seed: flow.and_then(|flow| flow.flow().seed),
            ..default
        }
    }

    /// A sign-in is written for the project's settings and its own. Of the flow's it takes only the way to the app.
    pub(crate) fn sign_in_settings(&self, flow: &SelectedFlow, sign_in: &Plan) -> BrowserSettings {
        let own = BrowserSettings { offline: None, ..self.filled(self.written_settings(Some(sign_in))) };
        self.settings_for(Some(flow)).access().over(&own)
    }

    pub fn device_for(&self, flow: Option<&SelectedFlow>) -> Option<Device> {
        let preset = || Device::named(self.project.config.preset_device()?).ok();
        let crossed = flow.and_then(|flow| flow.case.device.clone());
        crossed.unwrap_or_else(|| self.device.clone().or_else(|| flow?.device.clone()).or_else(preset))
    }

    /// What the flow's baselines are kept apart by.
    pub fn variant_for(&self, flow: &SelectedFlow) -> Variant {
        let BrowserSettings { locale, color_scheme, .. } = self.settings_for(Some(flow));
        let others = [locale, color_scheme.map(|it| it.to_string()), flow.plan.example().map(|row| row.label.clone())];
        Variant::new(flow.case.browser, self.device_for(Some(flow)).as_ref(), self.headed).with(others.iter().flatten())
    }

    /// One that reaches `url` as a context with these options does. It follows no redirect.
    pub(crate) fn http_client(&self, url: &Url, options: &ContextOptions) -> Result<reqwest::ClientBuilder, String> {
        let (settings, trusts_any) = (&options.settings, self.environment.ignore_certificate_errors);
        let mut client = http_client(url).danger_accept_invalid_certs(trusts_any);
        if let Some(proxy) = &settings.proxy {
            let mut through = reqwest::Proxy::all(&proxy.server).map_err(|error| error.to_string())?;
            if let Some(username) = &proxy.username {
                through = through.basic_auth(username, proxy.password.as_deref().unwrap_or_default());
            }
            client = client.proxy(through.no_proxy(reqwest::NoProxy::from_string(&proxy.bypass.join(","))));
        }
        Ok(match settings.client_certificate.as_ref().filter(|_| options.is_own(url.as_str())) {
            Some(certificate) => client.use_preconfigured_tls(client_config(certificate, trusts_any)?),
            None => client,
        })
    }
}
