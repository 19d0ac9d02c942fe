//! Changing single keys of trodden.yaml. No change writes a password into it.

use std::fs::File;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Source, fs, template, yaml};
use url::Url;

use crate::address::{parse_address, plain_address, with_password};
use crate::config::{Config, came_in_address, http_password_for};
use crate::environment::Environment;
use crate::options::AppOptions;
use crate::project::{Project, parse_config};
use crate::variables;

/// Changes to trodden.yaml and the secrets that go with them, which are made together or not at all. Meanwhile no other
/// Trodden changes the file.
pub struct SettingsEdit {
    /// As it was when the edit began.
    pub project: Project,
    source: Source,
    secrets: Vec<(String, String)>,
    _lock: Option<File>,
}

impl SettingsEdit {
    pub async fn begin(project: &Project) -> Result<Self> {
        let (lock, path) = (project.lock("settings").await?, project.config_path());
        let source = if path.exists() { Source::read(&path, yaml::LARGEST_FILE)? } else { Source::new(&path, "") };
        let project = Project { config: parse_config(&source)?, ..project.clone() };
        Ok(Self { project, source, secrets: Vec::new(), _lock: Some(lock) })
    }

    /// Of the whole text, for whoever holds the lock "settings" already.
    pub fn to_text(project: &Project, text: String) -> Self {
        let source = Source::new(project.config_path(), text);
        Self { project: project.clone(), source, secrets: Vec::new(), _lock: None }
    }

    /// Sets or removes the key at that path. All else in the file stays as it is.
    pub fn put(&mut self, keys: &[&str], value: Option<Value>) -> Result<()> {
        let by_hand = || {
            Error::Request(format!(
                "changing `{}` would lose a comment or an anchor; edit the file's text",
                keys.join(".")
            ))
        };
        let text = yaml::edit::put(&self.source, keys, value.as_ref()).ok_or_else(by_hand)?;
        self.source = Source::new(&self.source.path, text);
        Ok(())
    }

    /// For the vault.
    pub fn keep(&mut self, name: &str, value: &str) {
        self.secrets.push((name.to_owned(), value.to_owned()));
    }

    /// The project with the changes so far.
    pub fn edited(&self) -> Result<Project> {
        Ok(Project { config: parse_config(&self.source)?, ..self.project.clone() })
    }

    /// Writes out the secrets that people have only because their names are alike, so that they outlast a change of people.
    pub fn pin_passwords(&mut self) -> Result<()> {
        let config = self.edited()?.config;
        config.separated().try_for_each(|(name, own, _)| self.name_password(name, &own))
    }

    /// Has the person `name` read their password from `secret`.
    pub fn name_password(&mut self, name: &str, secret: &str) -> Result<()> {
        self.put(&["people", name, "password"], Some(template::placeholder(secret).into()))
    }

    /// Keeps the password of the person `name`. If anything else reads their secret, they get one of their own.
    pub fn give_password(&mut self, name: &str, password: &str) -> Result<()> {
        self.pin_passwords()?;
        let mut others = self.edited()?;
        let mut secret = others.config.password_of(name).unwrap_or_default();
        others.config.people.shift_remove(name);
        if others.config.reads_secret(&secret) {
            secret = free_password(&others, name, Some(password))?;
            self.name_password(name, &secret)?;
        }
        self.keep(&secret, password);
        Ok(())
    }

    /// Has the places at the site of `url` sign in with its name and password. False if trodden.yaml lists none.
    pub fn give_login(&mut self, url: &Url) -> Result<bool> {
        let config = self.edited()?.config;
        let is_there = |listed: &str| parse_address(listed).is_ok_and(|listed| listed.origin() == url.origin());
        let there = Vec::from_iter(places(&config).filter(|(_, listed)| is_there(listed)));
        let mut open = Vec::new();
        for (place, _) in there.iter().filter(|(_, listed)| with_password(listed).is_none()) {
            // What a person has written for this stays as it is.
            match Environment::choose(&config, place.get(1).copied(), None)?.browser.http_auth {
                Some(login) if !came_in_address(&login, url) => {}
                login => open.push((place, login.map(|it| it.username))),
            }
        }
        // Where several places have a login each, none becomes another user's.
        let has_several = open.iter().any(|(_, user)| *user != open[0].1);
        open.retain(|(_, user)| !has_several || user.as_ref().is_none_or(|user| *user == username_in(url)));
        open.into_iter().try_for_each(|(place, _)| self.put_login(place, url))?;
        Ok(!there.is_empty())
    }

    /// Moves the name and password of each address to `http_auth` and the vault, unless `stays` says so.
    pub fn move_logins(&mut self, stays: impl Fn(&str) -> bool) -> Result<()> {
        let config = self.edited()?.config;
        for (place, listed) in places(&config).filter(|(_, listed)| !stays(listed)) {
            if let Some(url) = with_password(listed) {
                self.put(&[&place[..], &["url"]].concat(), Some(plain_address(&url).into()))?;
                self.put_login(&place, &url)?;
            }
        }
        Ok(())
    }

    fn put_login(&mut self, place: &[&str], url: &Url) -> Result<()> {
        let password = decoded(url.password().unwrap_or_default());
        let secret = self.secret_for_login(place, url, &password)?;
        let login = json!({ "username": username_in(url), "password": template::placeholder(&secret) });
        self.keep(&secret, &password);
        self.put(&[place, &["http_auth"]].concat(), Some(login))
    }

    /// The first of the site's secrets that no other place reads, or that they read for the same login.
    fn secret_for_login(&self, place: &[&str], url: &Url, password: &str) -> Result<String> {
        let project = self.edited()?;
        let of_environments = project.config.environments.iter().map(|(name, it)| (Some(&**name), &it.browser));
        let others =
            of_environments.chain([(None, &project.config.browser)]).filter(|(name, _)| *name != place.get(1).copied());
        let logins = Vec::from_iter(others.filter_map(|(_, browser)| browser.http_auth.as_ref()));
        for secret in fs::numbered(&http_password_for(url), "_") {
            let readers =
                Vec::from_iter(logins.iter().filter(|it| template::names(&it.password).any(|name| name == secret)));
            if readers.is_empty() {
                return Ok(secret);
            }
            let value = match self.secrets.iter().rfind(|(name, _)| *name == secret) {
                Some((_, value)) => Some(value.clone()),
                None => AppOptions::default().secret(&project, &secret)?,
            };
            if value.as_deref() == Some(password) && readers.iter().all(|it| it.username == username_in(url)) {
                return Ok(secret);
            }
        }
        unreachable!("the numbers do not end")
    }

    /// Gives the project as it then is.
    pub fn commit(mut self) -> Result<Project> {
        // An address that was committed with its password may be all that a CI job has.
        let before = self.project.config.clone();
        self.move_logins(|listed| places(&before).any(|(_, old)| old == listed))?;
        let project = self.edited()?;
        let of_model = |config: &Config| with_password(config.model.as_ref()?.url.as_ref()?);
        if of_model(&project.config).is_some_and(|url| Some(url) != of_model(&before)) {
            return Err(Error::Request("give the model's address without a password; its key is kept apart".into()));
        }
        self.secrets.iter().try_for_each(|(name, value)| variables::keep(&project, name, value))?;
        if std::fs::read(&self.source.path).ok().is_none_or(|old| old != self.source.text.as_bytes()) {
            write_file(&self.source.path, &self.source.text)?;
        }
        Ok(project)
    }
}

fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

/// As `http_auth` has it.
fn username_in(url: &Url) -> String {
    template::escape(&decoded(url.username()))
}

/// The project's address and each environment's, with the path of the settings that it is among.
fn places(config: &Config) -> impl Iterator<Item = (Vec<&str>, &str)> {
    let environments = config.environments.iter().map(|(name, it)| (vec!["environments", name], &*it.url));
    config.url.iter().map(|url| (Vec::new(), &**url)).chain(environments)
}

pub fn has_password_in_address(config: &Config) -> bool {
    places(config).any(|(_, listed)| with_password(listed).is_some())
}

/// A secret for the password of somebody called `name` that no setting reads, and that holds no other than `password`.
pub fn free_password(project: &Project, name: &str, password: Option<&str>) -> Result<String> {
    for secret in project.config.free_passwords("", name) {
        if password.is_none() || AppOptions::default().secret(project, &secret)?.is_none_or(|it| Some(&*it) == password)
        {
            return Ok(secret);
        }
    }
    unreachable!("the numbers do not end")
}

/// Sets or removes keys of trodden.yaml, each by its path.
pub async fn change_settings(project: &Project, changes: &[(Vec<&str>, Option<Value>)]) -> Result<()> {
    let mut edit = SettingsEdit::begin(project).await?;
    changes.iter().try_for_each(|(keys, value)| edit.put(keys, value.clone()))?;
    edit.commit().map(drop)
}

/// The text of a YAML file with one key set.
pub fn with_key(source: &Source, keys: &[&str], value: &Value) -> Result<String> {
    yaml::edit::put(source, keys, Some(value)).ok_or_else(|| needs_a_hand(source, &keys.join(".")))
}

/// For an edit of `key` that cannot be made without harm to the rest of the file.
pub fn needs_a_hand(source: &Source, key: &str) -> Error {
    let file = source.path.display();
    Error::Request(format!("changing `{key}` in {file} would lose a comment or an anchor, so nothing was changed"))
}
