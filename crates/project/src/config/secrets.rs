//! Which secret each setting reads. No two people share one by accident, and none goes to a site that it was not given for.

use trodden_flow::{HttpAuth, Person, Personal, digest, fs, template};
use url::Url;

use super::{Config, ModelConfig, Provider};
use crate::address::{parse_address, secret_for_site};

const HTTP_PASSWORD: &str = "HTTP_PASSWORD_FOR";
const MODEL_KEY: &str = "MODEL_KEY_FOR";
/// Where Studio 0.1 kept the key of any provider that has no usual one.
const FORMER_MODEL_KEY: &str = "MODEL_API_KEY";

fn first_name(text: &str) -> Option<&str> {
    template::names(text).next()
}

fn password_of(name: &str, person: &Person) -> String {
    let setting = person.setting(name, Personal::Password).unwrap_or_default();
    first_name(&setting).unwrap_or_default().to_owned()
}

/// It keeps only a name's ASCII letters and digits, so "Jane Doe" and "jane-doe" have the same.
fn usual_password(name: &str) -> String {
    password_of(name, &Person::default())
}

fn distinct_password(name: &str) -> String {
    format!("{}_{}", usual_password(name), digest(name)[..6].to_uppercase())
}

impl Config {
    /// The secret that holds the password of the person `name`.
    pub fn password_of(&self, name: &str) -> Option<String> {
        Some(password_of(name, self.people.get(name)?))
    }

    /// Gives those whose names would lead to one secret a secret each.
    pub(crate) fn separate_passwords(&mut self) {
        let by_default = self.people.iter().filter(|(_, person)| person.password.is_none());
        let usual = Vec::from_iter(by_default.map(|(name, _)| usual_password(name)));
        for (name, person) in self.people.iter_mut().filter(|(_, person)| person.password.is_none()) {
            let own = usual_password(name);
            if usual.iter().filter(|other| **other == own).count() > 1 {
                person.password = Some(template::placeholder(&distinct_password(name)));
            }
        }
    }

    /// Those people, each with their secret, and the one that they have shared. That serves until their own is set.
    pub(crate) fn separated(&self) -> impl Iterator<Item = (&String, String, String)> {
        let all = self.people.iter().map(|(name, person)| (name, password_of(name, person), usual_password(name)));
        all.filter(|(name, own, usual)| own != usual && *own == distinct_password(name))
    }

    /// Secrets that the password of `name` could have, and that no setting reads. `prefix` is a word, or empty.
    pub fn free_passwords(&self, prefix: &str, name: &str) -> impl Iterator<Item = String> + use<'_> {
        let name = if name.contains(|it: char| it.is_ascii_alphanumeric()) { name } else { "person" };
        fs::numbered(&usual_password(&format!("{prefix} {name}")), "_").filter(|secret| !self.reads_secret(secret))
    }

    /// True if a person's settings do.
    pub fn names_secret(&self, wanted: &str) -> bool {
        let kinds = [Personal::Username, Personal::Email, Personal::Password, Personal::Totp];
        let mut settings = self.people.iter().flat_map(|(name, person)| kinds.map(|kind| person.setting(name, kind)));
        settings.any(|setting| setting.is_some_and(|text| template::names(&text).any(|name| name == wanted)))
            || self.separated().any(|(.., shared)| shared == wanted)
    }

    /// True if a person's, the browser's or the model's settings do.
    pub fn reads_secret(&self, wanted: &str) -> bool {
        let browsers = self.environments.values().map(|it| &it.browser).chain([&self.browser]);
        self.names_secret(wanted)
            || self.is_model_key(wanted)
            || browsers.flat_map(|it| it.texts()).any(|text| template::names(&text).any(|name| name == wanted))
    }

    /// Also if it is that of a model which was set earlier.
    pub fn is_model_key(&self, name: &str) -> bool {
        let usual = [Provider::Anthropic, Provider::Openai, Provider::Gemini].map(Provider::usual_key);
        usual.contains(&Some(name))
            || name.starts_with(MODEL_KEY)
            || name == FORMER_MODEL_KEY
            || self.model.as_ref().is_some_and(|model| model.key_name() == Some(name))
    }
}

impl ModelConfig {
    /// Absent if no key is needed. Another provider's key is never sent to an address that is merely compatible.
    pub fn key_name(&self) -> Option<&str> {
        self.key.as_deref().and_then(first_name).or(self.provider.usual_key())
    }

    /// Absent for a compatible provider that has been given none.
    pub fn address(&self) -> Option<Url> {
        parse_address(self.url.as_deref().or(self.provider.usual_address())?).ok()
    }

    /// The secret for a key that is given for this provider at this address.
    pub fn own_key(&self) -> Option<String> {
        let (url, usual) = (self.address()?, self.provider.usual_address().and_then(|it| parse_address(it).ok()));
        Some(match self.provider.usual_key().filter(|_| usual.is_some_and(|it| it.origin() == url.origin())) {
            Some(name) => name.to_owned(),
            None => secret_for_site(MODEL_KEY, &url, &trodden_flow::yaml::inline(&self.provider)),
        })
    }

    /// True if `key` is what [`Self::own_key`] was before the provider or the address was changed.
    pub fn has_key_of_another(&self) -> bool {
        self.key_name().is_some_and(|name| name.starts_with(MODEL_KEY) && Some(name) != self.own_key().as_deref())
    }
}

impl Provider {
    pub fn usual_key(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Openai => Some("OPENAI_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama | Self::OpenaiCompatible => None,
        }
    }

    pub fn usual_address(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Openai => Some("https://api.openai.com/v1"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta"),
            Self::Ollama => Some("http://localhost:11434"),
            Self::OpenaiCompatible => None,
        }
    }
}

/// The secret for a password that was given in the address.
pub(crate) fn http_password_for(url: &Url) -> String {
    secret_for_site(HTTP_PASSWORD, url, "")
}

/// True if the login's password is that secret, or one that is numbered after it for a further login at the same site.
pub(crate) fn came_in_address(login: &HttpAuth, url: &Url) -> bool {
    let rest = first_name(&login.password).and_then(|name| name.strip_prefix(&http_password_for(url)));
    rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('_').is_some_and(|it| it.parse::<u32>().is_ok()))
}

/// A password that came in an address goes only where that led, although environments inherit `http_auth`.
pub(crate) fn is_for_another_site(login: &HttpAuth, url: &Url) -> bool {
    first_name(&login.password).is_some_and(|name| name.starts_with(HTTP_PASSWORD)) && !came_in_address(login, url)
}

#[cfg(test)]
mod tests {
    use trodden_flow::Source;

    use crate::{Environment, parse_config};

    #[test]
    fn people_whose_names_lead_to_one_secret_get_one_each() {
        let text = "people: { sam: {}, 管理者: {}, 利用者: {}, Jane Doe: {}, jane-doe: {} }";
        let config = parse_config(&Source::new("trodden.yaml", text)).unwrap();
        let secrets = indexmap::IndexSet::<_>::from_iter(config.people.keys().flat_map(|it| config.password_of(it)));
        assert_eq!((secrets.len(), &*secrets[0]), (5, "SAM_PASSWORD"));
        assert_eq!(config.free_passwords("", "JANE.DOE").next().unwrap(), "JANE_DOE_PASSWORD_2");
        assert_eq!(config.free_passwords("test", "Иван").next().unwrap(), "TEST_PERSON_PASSWORD");
    }

    #[test]
    fn the_password_of_an_address_goes_to_no_other() {
        let secret = super::http_password_for(&"https://shop.test".parse().unwrap());
        let text = format!(
            "url: shop.test\nhttp_auth: {{ username: ann, password: '{{{{{secret}}}}}' }}\nenvironments: {{ far: {{ url: far.test }} }}"
        );
        let config = parse_config(&Source::new("trodden.yaml", text)).unwrap();
        let has_login = |name, url| Environment::choose(&config, name, url).unwrap().browser.http_auth.is_some();
        assert!(has_login(None, None) && has_login(None, Some("shop.test/cart")));
        assert!(!has_login(Some("far"), None) && !has_login(None, Some("http://shop.test")));
    }
}
