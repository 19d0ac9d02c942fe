//! Where the app under test runs.

use indexmap::IndexMap;
use trodden_common::{Error, Result};
use trodden_flow::{BrowserName, BrowserSettings, closest};
use url::Url;

use crate::address::{http_client, parse_address, plain_address};
use crate::config::{Config, MailConfig, is_for_another_site};

#[derive(Clone, Debug)]
pub struct Environment {
    /// Its name in trodden.yaml, if it has one.
    pub name: Option<String>,
    /// Absent if none is given, which suits only flows that hold whole addresses.
    pub url: Option<Url>,
    pub ignore_certificate_errors: bool,
    pub mail: Option<MailConfig>,
    /// Its own over the project's, as are the settings.
    pub variables: IndexMap<String, String>,
    pub browser: BrowserSettings,
    /// For the flows that name none. There is at least one.
    pub browsers: Vec<BrowserName>,
}

impl Environment {
    /// `url` overrides the named environment's address. With neither, it is the project's `url` or only environment.
    ///
    /// An address that trodden.yaml lists brings its user and password, and its environment, however it was come by.
    pub fn choose(config: &Config, name: Option<&str>, url: Option<&str>) -> Result<Self> {
        let given = url.map(parse_address).transpose().map_err(Error::Request)?;
        let fits = |listed: &str| {
            given.as_ref().is_none_or(|given| parse_address(listed).is_ok_and(|it| it.origin() == given.origin()))
        };
        let fitting = Vec::from_iter(config.environments.iter().filter(|(_, it)| fits(&it.url)));
        let only = fitting.first().filter(|_| fitting.len() == 1 && !config.url.as_deref().is_some_and(fits));
        let name = name.or(only.map(|(name, _)| name.as_str()));
        let named = name.map(|name| config.environments.get(name).ok_or_else(|| unknown(config, name))).transpose()?;
        let listed = named.map(|named| &*named.url).or(config.url.as_deref()).filter(|listed| fits(listed));
        let url = match (given, listed.map(parse_address).transpose().map_err(Error::Request)?) {
            (Some(mut given), Some(listed)) if given.username().is_empty() && given.password().is_none() => {
                _ = (given.set_username(listed.username()), given.set_password(listed.password()));
                Some(given)
            }
            (given, listed) => given.or(listed),
        };
        let mut browser = named.map(|it| it.browser.clone()).unwrap_or_default().over(&config.browser);
        browser.http_auth.take_if(|login| url.as_ref().is_some_and(|url| is_for_another_site(login, url)));
        Ok(Self {
            name: name.map(str::to_owned),
            url,
            ignore_certificate_errors: named.is_some_and(|named| named.ignore_certificate_errors),
            mail: named.and_then(|named| named.mail.clone()).or_else(|| config.mail.clone()),
            variables: config
                .variables
                .clone()
                .into_iter()
                .chain(named.into_iter().flat_map(|it| it.variables.clone()))
                .collect(),
            browser,
            browsers: config.browsers_in(named),
        })
    }

    /// The app's address without any user name and password in it.
    pub fn address(&self) -> String {
        self.url.as_ref().map(plain_address).unwrap_or_default()
    }

    /// For `init`, which moves a password in it to the vault.
    pub fn address_to_keep(&self) -> String {
        self.url.as_ref().filter(|url| url.password().is_some()).map_or_else(|| self.address(), Url::to_string)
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

    /// The app's address, for work that cannot do without one.
    pub fn app_url(&self) -> Result<Url> {
        self.resolve("").map_err(Error::Request)
    }

    /// A client for the app, which follows no redirect.
    pub fn client(&self) -> Option<reqwest::Client> {
        http_client(self.url.as_ref()?).danger_accept_invalid_certs(self.ignore_certificate_errors).build().ok()
    }

    pub fn is_app(&self, address: &str) -> bool {
        self.url.as_ref().zip(Url::parse(address).ok()).is_some_and(|(app, url)| app.origin() == url.origin())
    }
}

pub const NO_ADDRESS: &str = "the app's address is not known; give `--url` or `--env`, or set `url` in trodden.yaml";

fn unknown(config: &Config, name: &str) -> Error {
    let known: Vec<_> = config.environments.keys().map(String::as_str).collect();
    let help = match closest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "add it under `environments` in trodden.yaml".to_owned(),
        None => format!("there are {}", known.join(", ")),
    };
    Error::Request(format!("no environment is called `{name}`; {help}"))
}

#[cfg(test)]
mod tests {
    use trodden_flow::Source;

    use super::Environment;

    #[test]
    fn a_listed_address_brings_its_environment_and_no_other_does() {
        let text = "url: http://localhost:3000\nenvironments:\n  staging: { url: 'https://me:p%40ss@staging.test' }\n";
        let config = crate::project::parse_config(&Source::new("trodden.yaml", text)).unwrap();
        let chosen = |name, url| {
            let environment = Environment::choose(&config, name, url).unwrap();
            format!("{} {}", environment.name.unwrap_or_default(), environment.url.unwrap())
        };
        assert_eq!(chosen(None, None), " http://localhost:3000/");
        assert_eq!(chosen(None, Some("staging.test/shop")), "staging https://me:p%40ss@staging.test/shop");
        assert_eq!(chosen(None, Some("https://you@staging.test")), "staging https://you@staging.test/");
        assert_eq!(chosen(None, Some("http://staging.test")), " http://staging.test/");
        assert_eq!(chosen(Some("staging"), Some("other.test")), "staging https://other.test/");
    }
}
