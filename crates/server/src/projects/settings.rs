//! The trodden.yaml of a project's mirror. A push changes only the settings that its sender has seen.

use axum::http::StatusCode;
use serde_json::{Value, json};
use trodden_team::files::kinds::inside;
use trodden_team::wire::{SettingChange, SharedConfig};

use crate::database::tables::project;
use crate::problem::{Problem, Result};

/// It names nothing outside its folder, and no program.
pub fn text_of(name: &str, config: &SharedConfig) -> Result<String> {
    for path in config.people.values().flat_map(|person| &person.sign_in).chain(&config.flows) {
        inside("", path).map_err(|why| Problem::bad(format!("trodden.yaml cannot be shared: {why}")))?;
    }
    let mut people = json!(config.people);
    for person in people.as_object_mut().into_iter().flat_map(|all| all.values_mut()).filter_map(Value::as_object_mut) {
        person.retain(|_, value| !value.is_null());
    }
    let commands = Value::from_iter(config.commands.iter().map(|name| (name.clone(), json!([name]))));
    let settings = json!({ "name": name, "flows": config.flows.as_deref().unwrap_or("flows"), "people": people, "commands": commands });
    Ok(format!("{settings:#}\n"))
}

pub fn of(project: &project::Model) -> Result<SharedConfig> {
    let mut settings: Value = serde_json::from_str(&project.settings).map_err(Problem::ours)?;
    let commands = Value::from_iter(settings["commands"].as_object().into_iter().flat_map(|all| all.keys().cloned()));
    settings["commands"] = commands;
    serde_json::from_value(settings).map_err(Problem::ours)
}

/// Gives the new text. Trodden 0.1 sends only its `own`, of which what is missing cannot be told from what is removed.
pub fn changed(project: &project::Model, own: &SharedConfig, changes: Option<Vec<SettingChange>>) -> Result<String> {
    let mut entries = of(project)?.entries();
    if changes.is_none() {
        entries.extend(own.entries());
    }
    for SettingChange { key, replaces, value } in changes.unwrap_or_default() {
        let held = entries.remove(&key);
        if held != replaces && held != value {
            let why = format!("`{key}` of trodden.yaml was pushed meanwhile; push again to see how");
            return Err(Problem::new(StatusCode::CONFLICT, why));
        }
        entries.extend(value.map(|value| (key, value)));
    }
    let unfit = || Problem::bad("trodden.yaml cannot be shared: this server does not know one of its settings");
    text_of(&project.name, &SharedConfig::of_entries(entries).ok_or_else(unfit)?)
}
