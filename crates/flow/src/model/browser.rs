//! How the browser is set up. trodden.yaml, an environment and a flow all take these keys.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short::{self, Short, Shorthand};
use super::{List, Target, is_default};

/// A shorter value of a header is a setting such as `1` or `en`, and hiding that would garble ordinary text.
const SHORTEST_SECRET_HEADER: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BrowserSettings {
    /// Such as de-DE. It sets the language that is asked for, and how numbers and dates are written.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "locale"))]
    pub locale: Option<String>,
    /// Such as Asia/Tokyo.
    #[serde(skip_serializing_if = "is_default")]
    pub timezone: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub color_scheme: Option<ColorScheme>,
    #[serde(skip_serializing_if = "is_default")]
    pub reduced_motion: Option<bool>,
    /// Where the browser is. Pages get it without asking.
    #[serde(skip_serializing_if = "is_default")]
    pub geolocation: Option<Geolocation>,
    /// What pages may use without asking.
    #[serde(skip_serializing_if = "is_default")]
    pub permissions: Option<List<Permission>>,
    #[serde(skip_serializing_if = "is_default")]
    pub user_agent: Option<String>,
    /// Begin without a network. The step `offline` switches later.
    #[serde(skip_serializing_if = "is_default")]
    pub offline: Option<bool>,
    #[serde(with = "short", skip_serializing_if = "is_default")]
    #[schemars(with = "Short<Proxy>")]
    pub proxy: Option<Proxy>,
    /// It is shown only to the app's origins.
    #[serde(skip_serializing_if = "is_default")]
    pub client_certificate: Option<ClientCertificate>,
    /// Sent with each request to the app's origins, and to no other. Their values are masked.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("propertyNames" = { "format": "header" }))]
    pub headers: IndexMap<String, String>,
    /// Given to the app's origins when they ask, and to no other.
    #[serde(skip_serializing_if = "is_default")]
    pub http_auth: Option<HttpAuth>,
    /// The controls that close banners and dialogs. One is clicked when an action cannot reach its target.
    #[serde(with = "short::each", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Short<Target>>")]
    pub dismiss: Vec<Target>,
}

/// A browser that Trodden drives itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum BrowserName {
    #[default]
    Chromium,
    Firefox,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColorScheme {
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Geolocation {
    #[schemars(range(min = -90, max = 90))]
    pub latitude: f64,
    #[schemars(range(min = -180, max = 180))]
    pub longitude: f64,
    /// In metres.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 0))]
    pub accuracy: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Camera,
    Geolocation,
    Microphone,
    Midi,
    Notifications,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proxy {
    /// Such as http://proxy.test:3128 or socks5://localhost:1080.
    #[schemars(extend("format" = "proxy"))]
    pub server: String,
    /// Hosts that are reached without it, such as localhost or .example.com.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bypass: List<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub username: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "secret"))]
    pub password: Option<String>,
}

/// Paths of PEM files, from the folder of the file that names them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClientCertificate {
    pub cert: String,
    /// The default is the certificate's file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HttpAuth {
    pub username: String,
    /// Best a secret, such as "{{PREVIEW_PASSWORD}}".
    pub password: String,
}

impl Shorthand for Proxy {
    fn expand(server: String) -> Result<Self, String> {
        Ok(Self { server, ..Self::default() })
    }

    fn abbreviation(&self) -> Option<String> {
        Some(self.server.clone())
    }

    fn text_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "format": "proxy" })
    }
}

crate::display_as_written!(BrowserName);
crate::display_as_written!(ColorScheme);

impl BrowserName {
    pub const ALL: [Self; 2] = [Self::Chromium, Self::Firefox];

    /// Such as "chromium and firefox".
    pub fn list(all: &[Self]) -> String {
        Vec::from_iter(all.iter().map(Self::to_string)).join(" and ")
    }
}

impl std::str::FromStr for BrowserName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| match name {
            "webkit" => {
                "WebKit runs only through your Playwright: `trodden run --engine playwright --browser webkit`".into()
            }
            _ => "the browsers are chromium and firefox".into(),
        })
    }
}

impl BrowserSettings {
    /// These, and `base` for whatever they leave out. Headers and controls to dismiss add up.
    pub fn over(&self, base: &Self) -> Self {
        let (own, base) = (self.clone(), base.clone());
        let is_kept = |(name, _): &(String, String)| !own.headers.keys().any(|it| it.eq_ignore_ascii_case(name));
        Self {
            headers: base.headers.into_iter().filter(is_kept).chain(self.headers.clone()).collect(),
            dismiss: [own.dismiss, base.dismiss].concat(),
            locale: own.locale.or(base.locale),
            timezone: own.timezone.or(base.timezone),
            color_scheme: own.color_scheme.or(base.color_scheme),
            reduced_motion: own.reduced_motion.or(base.reduced_motion),
            geolocation: own.geolocation.or(base.geolocation),
            permissions: own.permissions.or(base.permissions),
            user_agent: own.user_agent.or(base.user_agent),
            offline: own.offline.or(base.offline),
            proxy: own.proxy.or(base.proxy),
            client_certificate: own.client_certificate.or(base.client_certificate),
            http_auth: own.http_auth.or(base.http_auth),
        }
    }

    /// Just those by which the app is reached at all.
    pub fn access(&self) -> Self {
        let Self { proxy, client_certificate, headers, http_auth, .. } = self.clone();
        Self { proxy, client_certificate, headers, http_auth, ..Self::default() }
    }

    /// The texts that may hold placeholders.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let of_auth = self.http_auth.iter_mut().flat_map(|it| [&mut it.username, &mut it.password]);
        let of_proxy = self.proxy.iter_mut().flat_map(|it| it.username.iter_mut().chain(&mut it.password));
        self.headers.values_mut().chain(of_auth).chain(of_proxy)
    }

    pub fn texts(&self) -> Vec<String> {
        self.clone().texts_mut().map(std::mem::take).collect()
    }

    /// The values that let one in, each with what it is, such as `header x-key`.
    pub fn credentials_mut(&mut self) -> impl Iterator<Item = (String, &mut String)> {
        let headers = self.headers.iter_mut().filter(|(_, value)| value.len() >= SHORTEST_SECRET_HEADER);
        let of_auth = self.http_auth.iter_mut().map(|it| ("http_auth password".to_owned(), &mut it.password));
        let of_proxy =
            self.proxy.iter_mut().flat_map(|it| &mut it.password).map(|it| ("proxy password".to_owned(), it));
        let passwords = of_auth.chain(of_proxy).filter(|(_, password)| !password.is_empty());
        headers.map(|(name, value)| (format!("header {name}"), value)).chain(passwords)
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.client_certificate.iter_mut().flat_map(|it| std::iter::once(&mut it.cert).chain(&mut it.key))
    }

    /// With its paths from the current folder, if they are written from `folder`.
    pub fn in_folder(&self, folder: &std::path::Path) -> Self {
        let mut settings = self.clone();
        settings.paths_mut().for_each(|path| *path = folder.join(&*path).to_string_lossy().into_owned());
        settings
    }

    /// With the one that a position implies.
    pub fn granted(&self) -> Vec<Permission> {
        let mut granted = self.permissions.clone().unwrap_or_default().0;
        let implied = self.geolocation.map(|_| Permission::Geolocation);
        granted.extend(implied.filter(|it| !granted.contains(it)));
        granted
    }
}

pub fn is_locale(text: &str) -> bool {
    super::capture("^[a-zA-Z]{2,3}(?:-[a-zA-Z0-9]{1,8})*$", text).is_some()
}
