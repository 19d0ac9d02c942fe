//! trodden.yaml as forms. A form changes only what was changed in it, and never undoes an edit that it has not seen.

mod model;
mod person;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use trodden_common::{Error, Result, boxed};
use trodden_flow::{Person, template, yaml};
use trodden_project::settings::SettingsEdit;
use trodden_project::{Config, Project, RecordingEngine, parse_address, plain_address, with_password};

use crate::secrets::forget_unused;

/// Texts by their keys in trodden.yaml. An empty one is a key that is not there.
pub type Fields = BTreeMap<String, String>;

#[derive(Clone, PartialEq)]
pub enum Section {
    App,
    Recorder,
    Model,
    Environment(String),
    Person(String),
}

pub struct SettingsForm {
    pub section: Section,
    /// As [`Section::fields`] gave them when the form was drawn. Absent for an environment or a person that is to be added.
    pub began_as: Option<Fields>,
    pub fields: Fields,
    /// A person's password, or the model's key.
    pub secret: Option<String>,
    /// Save it although the file has changed in the same places.
    pub overrules: bool,
}

pub enum FormOutcome {
    /// With whatever else had to change.
    Saved(Option<String>),
    /// Nothing was saved, since these have become so meanwhile.
    Stale(Fields),
}

impl Section {
    fn path(&self) -> Vec<&str> {
        match self {
            Self::App => Vec::new(),
            Self::Recorder => vec!["recorder"],
            Self::Model => vec!["model"],
            Self::Environment(name) => vec!["environments", name],
            Self::Person(name) => vec!["people", name],
        }
    }

    fn is_in(&self, config: &Config) -> bool {
        match self {
            Self::Environment(name) => config.environments.contains_key(name),
            Self::Person(name) => config.people.contains_key(name),
            _ => true,
        }
    }

    /// As it is written, perhaps with a password.
    fn address<'a>(&self, config: &'a Config) -> Option<&'a String> {
        match self {
            Self::App => config.url.as_ref(),
            Self::Model => config.model.as_ref()?.url.as_ref(),
            Self::Environment(name) => Some(&config.environments.get(name)?.url),
            _ => None,
        }
    }

    /// What its form shows, which is never a password.
    pub fn fields(&self, config: &Config) -> Fields {
        let url = self.address(config).map(|url| with_password(url).as_ref().map_or(url.clone(), plain_address));
        let all = match self {
            Self::App => vec![
                ("name", config.name.clone()),
                ("url", url),
                ("start", config.start.clone()),
                ("timeout", config.timeout.map(|it| it.to_string())),
                ("template", config.template.map(|it| it.to_string())),
            ],
            Self::Recorder => {
                let is_own = config.recorder.engine == RecordingEngine::Trodden;
                vec![("engine", Some(if is_own { "trodden" } else { "playwright" }.to_owned()))]
            }
            Self::Model => {
                let model = config.model.as_ref();
                vec![
                    ("provider", model.map(|it| yaml::inline(&it.provider))),
                    ("name", model.map(|it| it.name.clone())),
                    ("url", url),
                    ("budget", model.and_then(|it| it.budget).map(|it| it.to_string())),
                ]
            }
            Self::Environment(_) => vec![("url", url)],
            Self::Person(name) => {
                let Person { username, email, roles, sign_in, .. } =
                    config.people.get(name).cloned().unwrap_or_default();
                vec![("username", username), ("email", email), ("roles", Some(roles.join(", "))), ("sign_in", sign_in)]
            }
        };
        // A field holds one line, and one that has been left alone must come back the same.
        let in_field = |text: Option<String>| text.unwrap_or_default().replace(['\r', '\n'], " ").trim().to_owned();
        all.into_iter().map(|(key, text)| (key.to_owned(), in_field(text))).collect()
    }
}

#[boxed(?Send)]
pub async fn save(project: &Project, form: SettingsForm) -> Result<FormOutcome> {
    // The person has typed a field and not the file, so a place in that would only confuse.
    apply(SettingsEdit::begin(project).await?, form).await.map_err(|error| match error {
        Error::Files(problems) => Error::Request(Vec::from_iter(problems.iter().map(|it| it.gist())).join("; ")),
        other => other,
    })
}

async fn apply(mut edit: SettingsEdit, form: SettingsForm) -> Result<FormOutcome> {
    let SettingsForm { section, began_as, mut fields, secret, overrules } = form;
    let (config, path) = (edit.project.config.clone(), section.path());
    match (path.get(1), section.is_in(&config), &began_as) {
        (Some(&""), ..) => return Err(Error::Request("give it a name".into())),
        (Some(name), true, None) => return Err(Error::Request(format!("there is a {name} already"))),
        (Some(name), false, Some(_)) => {
            return Err(Error::Request(format!("{name} has been removed from trodden.yaml meanwhile")));
        }
        _ => {}
    }
    let now = section.fields(&config);
    let seen = began_as.as_ref().unwrap_or(&now);
    // A key is typed for the provider and the address that the form shows, so those count although they were left alone.
    let counts = |key: &str| section == Section::Model && ["provider", "url"].contains(&key);
    fields.retain(|key, text| {
        now.get(key).is_some_and(|now| now != text) && (seen.get(key) != Some(text) || counts(key))
    });
    let is_stale = |(key, text): &(String, String)| fields.contains_key(key) && seen.get(key) != Some(text);
    let stale = Fields::from_iter(now.clone().into_iter().filter(is_stale));
    if !stale.is_empty() && !overrules {
        return Ok(FormOutcome::Stale(stale));
    }

    if let Section::Person(name) = &section {
        edit.pin_passwords()?;
        if began_as.is_none() {
            person::add(&mut edit, name, secret.as_deref())?;
        }
    }
    // In the order that a person would write them.
    for key in [
        "provider", "name", "url", "start", "timeout", "template", "budget", "engine", "username", "email", "roles",
        "sign_in",
    ] {
        if let Some(text) = fields.get(key) {
            let value =
                Some(text).filter(|text| !text.is_empty()).map(|text| value_of(key, text, section.address(&config)));
            edit.put(&[&path[..], &[key]].concat(), value)?;
        }
    }
    match &section {
        Section::Person(name) => person::save(edit, name, &fields, secret.as_deref()).await,
        Section::Model => model::save(edit, &fields, secret.as_deref()),
        _ => edit.commit().map(|_| None),
    }
    .map(FormOutcome::Saved)
}

fn value_of(key: &str, text: &str, old_address: Option<&String>) -> Value {
    match key {
        "roles" => json!(Vec::from_iter(text.split(',').map(str::trim).filter(|role| !role.is_empty()))),
        "budget" => text.parse::<u64>().map_or(json!(text), Value::from),
        // The form has not shown the password that the address had, so it has not been taken out.
        "url" => match (parse_address(text), old_address.and_then(|it| with_password(it))) {
            (Ok(mut new), Some(old)) if new.origin() == old.origin() && new.password().is_none() => {
                _ = (new.set_username(old.username()), new.set_password(old.password()));
                json!(new.as_str())
            }
            _ => json!(text),
        },
        _ => json!(text),
    }
}

/// Removes a person, an environment or the model. Gives the secrets that have gone with them, since nothing else reads those.
/// A model's key stays, for when it is chosen again.
#[boxed(?Send)]
pub async fn remove(project: &Project, section: &Section) -> Result<Vec<String>> {
    let mut edit = SettingsEdit::begin(project).await?;
    let config = edit.project.config.clone();
    let (texts, environment) = match section {
        Section::App | Section::Recorder => return Err(Error::Request("that cannot be removed".into())),
        Section::Model => (Vec::new(), None),
        Section::Environment(name) => {
            (config.environments.get(name).map(|it| it.browser.texts()).unwrap_or_default(), Some(&**name))
        }
        Section::Person(name) => {
            edit.pin_passwords()?;
            let password = config.password_of(name).map(|secret| template::placeholder(&secret));
            (password.into_iter().chain(config.people.get(name).and_then(|it| it.totp.clone())).collect(), None)
        }
    };
    edit.put(&section.path(), None)?;
    let (project, names) = (edit.commit()?, texts.iter().flat_map(|text| template::names(text)).map(str::to_owned));
    forget_unused(&project, names.collect(), environment)
        .map_err(|why| Error::Request(format!("it was removed, but its secrets are still kept: {why}")))
}

/// Moves the passwords that trodden.yaml has in its addresses into the vault.
#[boxed(?Send)]
pub async fn move_passwords(project: &Project) -> Result<()> {
    let mut edit = SettingsEdit::begin(project).await?;
    edit.move_logins(|_| false)?;
    edit.commit().map(drop)
}
