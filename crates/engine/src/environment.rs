//! Where the app under test runs.

use trodden_flow::closest;
use url::{Host, Url};

use crate::{Config, Error, MailConfig, Result};

#[derive(Clone, Debug)]
pub struct Environment {
    /// Its name in trodden.yaml, if it has one.
    pub name: Option<String>,
    /// Absent if none is given, which suits only flows that hold whole addresses.
    pub url: Option<Url>,
    pub ignore_certificate_errors: bool,
    pub mail: Option<MailConfig>,
}

impl Environment {
    /// `url` overrides the named environment's address. With neither, it is the project's `url` or only environment.
    pub fn choose(config: &Config, name: Option<&str>, url: Option<&str>) -> Result<Self> {
        let only = config.environments.keys().next().filter(|_| config.environments.len() == 1);
        let name = name.or(only.map(String::as_str).filter(|_| url.is_none() && config.url.is_none()));
        let named = name.map(|name| config.environments.get(name).ok_or_else(|| unknown(config, name))).transpose()?;
        let url = url.or(named.map(|named| &*named.url)).or(config.url.as_deref());
        Ok(Self {
            name: name.map(str::to_owned),
            url: url.map(parse_address).transpose().map_err(Error::Request)?,
            ignore_certificate_errors: named.is_some_and(|named| named.ignore_certificate_errors),
            mail: named.and_then(|named| named.mail.clone()).or_else(|| config.mail.clone()),
        })
    }

    /// The app's address without any user name and password in it.
    pub fn address(&self) -> String {
        let Some(mut url) = self.url.clone() else { return String::new() };
        _ = (url.set_username(""), url.set_password(None));
        if url.as_str() == format!("{}/", url.origin().ascii_serialization()) {
            url.origin().ascii_serialization()
        } else {
            url.into()
        }
    }

    /// An address of a flow, which may be a path of the app.
    pub fn resolve(&self, written: &str) -> Result<Url, String> {
        match Url::options().base_url(self.url.as_ref()).parse(written) {
            Ok(url) if ["http", "https", "about", "data", "blob", "file"].contains(&url.scheme()) => Ok(url),
            Ok(_) => Err(format!("`{written}` is no path and no web address; start it with / or http://")),
            Err(url::ParseError::RelativeUrlWithoutBase) => Err(NO_ADDRESS.to_owned()),
            Err(error) => Err(format!("`{written}` is not an address: {error}")),
        }
    }

    /// A client for the app, which follows no redirect.
    pub fn client(&self) -> Option<reqwest::Client> {
        http_client(self.url.as_ref()?).danger_accept_invalid_certs(self.ignore_certificate_errors).build().ok()
    }

    pub fn is_app(&self, address: &str) -> bool {
        self.url.as_ref().zip(Url::parse(address).ok()).is_some_and(|(app, url)| app.origin() == url.origin())
    }
}

pub(crate) const NO_ADDRESS: &str =
    "the app's address is not known; give `--url` or `--env`, or set `url` in trodden.yaml";

fn unknown(config: &Config, name: &str) -> Error {
    let known: Vec<_> = config.environments.keys().map(String::as_str).collect();
    let help = match closest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "add it under `environments` in trodden.yaml".to_owned(),
        None => format!("there are {}", known.join(", ")),
    };
    Error::Request(format!("no environment is called `{name}`; {help}"))
}

/// An address as people type it. Without a scheme, it is http on this machine or with a port, and https otherwise.
pub fn parse_address(typed: &str) -> Result<Url, String> {
    let typed = typed.trim();
    let parsed = if typed.contains("://") {
        Url::parse(typed)
    } else {
        let plain = Url::parse(&format!("http://{typed}"));
        plain.and_then(|url| {
            if is_loopback(&url) || url.port().is_some() { Ok(url) } else { Url::parse(&format!("https://{typed}")) }
        })
    };
    let is_web =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !typed.starts_with('/') && !typed.contains("{{");
    parsed.ok().filter(is_web).ok_or_else(|| "the app's address must be one such as http://localhost:3000".to_owned())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => true,
    }
}

/// A client for `url` that follows no redirect and, as browsers do, uses no proxy for this machine.
pub fn http_client(url: &Url) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(std::time::Duration::from_secs(30));
    // Loading the system's certificates takes longer than most requests, and fails where there are none.
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
    if is_loopback(url) { client.no_proxy() } else { client }
}
