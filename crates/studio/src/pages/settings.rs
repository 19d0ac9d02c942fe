//! trodden.yaml as forms, and the vault, whose values can be set and never read.

use askama::Template;
use serde::Deserialize;
use trodden_app::settings::{self, Fields, FormOutcome, Section, SettingsForm};
use trodden_common::{Error, Result};
use trodden_project::settings::has_password_in_address;
use trodden_project::vault::{Vault, VaultScope};
use trodden_project::{AppOptions, Config};

use super::editor::Editor;
use crate::context::{Context, given};
use crate::reply::{Answer, Nothing, Page};

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    config: &'a Config,
    /// Absent while the text has a password in it.
    editor: Option<Editor>,
    flows: Vec<String>,
    /// The entries that apply here: each name, its environment, and whether it is for every project.
    vault: Result<Vec<(String, String, bool)>, String>,
    context: &'a Context,
}

#[derive(Template)]
#[template(path = "stale.html")]
struct Stale {
    now: Fields,
}

/// What a form begins with.
struct Shown(Fields);

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (project, here) = (&context.project, VaultScope::of(Some(&context.project), None));
    let vault = Vault::open().map_err(|error| context.words(&error)).map(|vault| {
        let own =
            vault.list().into_iter().filter(|(_, reach)| reach.project.is_none() || reach.project == here.project);
        own.map(|(name, reach)| {
            (name.to_owned(), reach.environment.clone().unwrap_or_default(), reach.project.is_none())
        })
        .collect()
    });
    let mut flows =
        Vec::from_iter(context.workspace.flow_cache.lock().list(project)?.rows.values().map(|row| row.path.clone()));
    flows.sort();
    let config = &project.config;
    let editor = (!has_password_in_address(config)).then(|| Editor::of(context, &project.config_path())).transpose()?;
    Ok(Page::new("settings", "Settings", &Settings { config, editor, flows, vault, context }))
}

impl Settings<'_> {
    fn form(&self, section: &str, entry: &str) -> Shown {
        Shown(section_of(section, entry).fields(self.config))
    }

    /// Such as "SAM_PASSWORD is set".
    fn standing(&self, secret: Option<&str>) -> String {
        let Some(name) = secret else { return "None is set".into() };
        let is_set = AppOptions::default().secret(&self.context.project, name).is_ok_and(|value| value.is_some());
        format!("{name} is {}", if is_set { "set" } else { "not set" })
    }

    fn password_of(&self, person: &str) -> String {
        self.standing(self.config.password_of(person).as_deref())
    }

    fn key(&self) -> String {
        self.standing(self.config.model.as_ref().filter(|it| !it.has_key_of_another()).and_then(|it| it.key_name()))
    }
}

impl Shown {
    fn of(&self, key: &str) -> &str {
        &self.0[key]
    }

    fn json(&self) -> String {
        serde_json::json!(self.0).to_string()
    }
}

fn section_of(section: &str, entry: &str) -> Section {
    match section {
        "recorder" => Section::Recorder,
        "model" => Section::Model,
        "environments" => Section::Environment(entry.to_owned()),
        "people" => Section::Person(entry.to_owned()),
        _ => Section::App,
    }
}

/// `section` is a key of trodden.yaml, or empty for its top. With `entry`, the fields are those of that entry of the section.
pub async fn change(context: &Context, mut fields: Fields) -> Result<Answer> {
    let secret = fields.remove("secret").filter(|secret| !secret.is_empty());
    let mut take = |key: &str| fields.remove(key);
    let (began_as, entry) = (take("began_as"), take("entry").unwrap_or_default());
    let entry = if began_as.is_some() { &entry } else { entry.trim() };
    let (section, overrules) = (section_of(&take("section").unwrap_or_default(), entry), take("overrules").is_some());
    if take("remove").is_some() {
        return Ok(Answer::say(match &settings::remove(&context.project, &section).await?[..] {
            [] => "Removed".to_owned(),
            secrets => format!("Removed, and {} from the vault", secrets.join(", ")),
        }));
    }
    let began_as = began_as.map(|json| serde_json::from_str::<Fields>(&json)).transpose();
    let began_as = began_as.map_err(|_| Error::Request("this form is damaged; reload the page".into()))?;
    fields.values_mut().for_each(|text| *text = text.trim().to_owned());
    let was = began_as.as_ref().and_then(|it| it.get("sign_in"));
    if let Some(typed) = fields.get_mut("sign_in").filter(|typed| !typed.is_empty() && Some(&**typed) != was) {
        *typed = context.project.name_of(&context.typed_flow(typed)?);
    }
    let form = SettingsForm { section, began_as, fields, secret, overrules };
    Ok(match settings::save(&context.project, form).await? {
        FormOutcome::Saved(None) => Answer::say("Saved"),
        FormOutcome::Saved(Some(remark)) => Answer::say(format!("Saved. {remark}")),
        FormOutcome::Stale(now) => Answer::problem(&Stale { now }),
    })
}

pub async fn move_passwords(context: &Context, _: Nothing) -> Result<Answer> {
    settings::move_passwords(&context.project).await.map(|()| Answer::say("Moved into the vault"))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VaultEntry {
    name: String,
    value: String,
    environment: String,
    everywhere: bool,
    remove: bool,
}

pub async fn change_vault(context: &Context, entry: VaultEntry) -> Result<Answer> {
    let reach =
        VaultScope::of(Some(&context.project).filter(|_| !entry.everywhere), given(&entry.environment).as_deref());
    match entry.remove {
        true => Vault::remove(&entry.name, &reach).map(|()| Answer::say("Removed")),
        false => Vault::set(entry.name.trim(), reach, &entry.value).map(|()| Answer::say("Stored in the vault")),
    }
}
