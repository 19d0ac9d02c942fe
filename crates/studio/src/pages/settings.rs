//! trodden.yaml as forms, and the vault, whose values can be set and never read.

use std::collections::HashMap;

use askama::Template;
use serde::Deserialize;
use serde_json::{Value, json};
use trodden_common::{Error, Result};
use trodden_flow::{template, yaml};
use trodden_project::settings::change_settings;
use trodden_project::vault::{Vault, VaultScope};
use trodden_project::{AppOptions, Config, Project, RecordingEngine};

use super::editor::Editor;
use crate::context::{Context, given};
use crate::reply::{Answer, Nothing, Page};

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    config: &'a Config,
    editor: Editor,
    flows: Vec<String>,
    /// The entries that apply here: each name, its environment, and whether it is for every project.
    vault: Result<Vec<(String, String, bool)>, String>,
    /// The name of the model's key, and whether it has a value.
    key: Option<(&'a str, bool)>,
}

pub async fn show(context: &Context, _: Nothing) -> Result<Page> {
    let (project, here) = (&context.project, VaultScope::of(Some(&context.project), None));
    let vault = Vault::open().map_err(|error| error.to_string()).map(|vault| {
        let own =
            vault.list().into_iter().filter(|(_, reach)| reach.project.is_none() || reach.project == here.project);
        own.map(|(name, reach)| {
            (name.to_owned(), reach.environment.clone().unwrap_or_default(), reach.project.is_none())
        })
        .collect()
    });
    let is_set = |name| AppOptions::default().secret(project, name).is_ok_and(|value| value.is_some());
    let key = project.config.model.as_ref().and_then(|model| model.key_name()).map(|name| (name, is_set(name)));
    let mut flows =
        Vec::from_iter(context.workspace.flow_cache.lock().list(project)?.rows.values().map(|row| row.path.clone()));
    flows.sort();
    let editor = Editor::of(context, &project.config_path())?;
    Ok(Page::new("settings", "Settings", &Settings { config: &project.config, editor, flows, vault, key }))
}

fn or_blank(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}

/// `section` is a key of trodden.yaml, or empty for its top. With `entry`, the fields are those of that entry of the section.
/// A field that is left empty removes its key.
pub async fn change(context: &Context, mut fields: HashMap<String, String>) -> Result<Answer> {
    let is_removal = fields.contains_key("remove");
    if let Some(typed) = fields.get_mut("sign_in").filter(|typed| !typed.trim().is_empty() && !is_removal) {
        *typed = context.project.name_of(&context.typed_flow(typed.trim())?);
    }
    let field = |name: &str| fields.get(name).map(|text| given(text));
    let (section, entry) = (field("section").flatten().unwrap_or_default(), field("entry").flatten());
    let keys: &[&str] = match (section.as_str(), &entry) {
        ("", _) => &["name", "url", "start", "timeout", "template"],
        ("recorder", _) => &["engine"],
        ("model", _) => &["provider", "name", "url", "budget"],
        ("environments", Some(_)) => &["url"],
        ("people", Some(_)) => &["username", "email", "roles", "sign_in"],
        _ => return Err(Error::Request("give it a name".into())),
    };
    let place = Vec::from_iter([&section].into_iter().chain(&entry).filter(|key| !key.is_empty()).map(String::as_str));
    let (config, is_new) = (&context.project.config, fields.contains_key("is_new"));
    let is_taken = |name: &&String| {
        if section == "people" { config.people.contains_key(*name) } else { config.environments.contains_key(*name) }
    };
    if let Some(name) = entry.as_ref().filter(|_| is_new).filter(is_taken) {
        return Err(Error::Request(format!("there is a {name} already")));
    } else if is_removal && !place.is_empty() {
        return change_settings(&context.project, &[(place, None)]).await.map(|()| Answer::say("Removed"));
    }
    let value_of = |key: &str, text: String| match key {
        "roles" => json!(Vec::from_iter(text.split(',').filter_map(given))),
        "budget" => text.parse::<u64>().map_or(json!(text), Value::from),
        _ => json!(text),
    };
    let change_of =
        |key: &&'static str| Some(([&place[..], &[*key]].concat(), field(key)?.map(|text| value_of(key, text))));
    let mut changes = Vec::from_iter(keys.iter().filter_map(change_of));
    if section == "people" && !context.project.config.people.contains_key(place[1]) {
        changes.insert(0, (place.clone(), Some(json!({}))));
    }
    // The person has typed a field and not the file, so a place in that would only confuse.
    change_settings(&context.project, &changes).await.map_err(|error| match error {
        Error::Files(problems) => Error::Request(Vec::from_iter(problems.iter().map(|it| it.gist())).join("; ")),
        other => other,
    })?;

    // A password or a key goes into the vault, under the name that the settings now give it.
    let (project, _) = context.workspace.project();
    let name =
        match entry.as_ref().and_then(|name| project.config.people.get_key_value(name)).filter(|_| section == "people")
        {
            Some((name, person)) => secret_of(&project, name, person),
            None => project.config.model.as_ref().map(|model| model.key_name().unwrap_or("MODEL_API_KEY").to_owned()),
        };
    if let Some((name, secret)) = name.zip(fields.get("secret").filter(|it| !it.is_empty())) {
        Vault::set(&name, VaultScope::of(Some(&project), None), secret)?;
        if section == "model" && project.config.model.as_ref().is_some_and(|model| model.key_name().is_none()) {
            change_settings(&project, &[(vec!["model", "key"], Some(template::placeholder(&name).into()))]).await?;
        }
    }
    Ok(Answer::say("Saved"))
}

/// The secret that holds the person's password. A recorded sign-in may name one of its own.
fn secret_of(project: &Project, name: &str, person: &trodden_flow::Person) -> Option<String> {
    let flow = person.sign_in.as_ref().and_then(|path| trodden_flow::FlowFile::read(&project.root.join(path)).ok());
    let mut read = flow.iter().flat_map(|it| &it.flow.steps).flat_map(|step| template::variables(&step.action));
    let own = person.setting(name, trodden_flow::Personal::Password);
    read.find(|name| name.ends_with("_PASSWORD")).or_else(|| template::names(&own?).next().map(str::to_owned))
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
