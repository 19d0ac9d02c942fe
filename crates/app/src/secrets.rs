//! Keeping the passwords that a person has typed into a front end.

use trodden_common::{Error, Result};
use trodden_explore::crawler::PASSWORD;
use trodden_flow::template;
use trodden_project::vault::{Vault, VaultScope};
use trodden_project::{AppOptions, Project};
use trodden_record::Recording;

/// The password of whoever shield signs in as is needed by every later run. One that a person depends on is not replaced.
pub fn keep_password(project: &Project, password: &str) -> Result<()> {
    if password.is_empty() {
        return Ok(());
    }
    let placeholder = template::placeholder(PASSWORD);
    let reader = project.config.people.iter().find(|(_, person)| person.password.as_ref() == Some(&placeholder));
    match reader.zip(AppOptions::default().secret(project, PASSWORD)?) {
        Some(((name, _), kept)) if kept != password => Err(Error::Request(format!(
            "{name} signs in with another password, which this would replace; change it, or add a person, under Settings"
        ))),
        _ => Vault::set(PASSWORD, VaultScope::of(Some(project), None), password),
    }
}

/// Those that were typed while recording, and whose names have no value yet. `app` is what it was recorded with.
pub fn keep_recorded_passwords(project: &Project, recording: &Recording, app: &AppOptions) -> Result<()> {
    let app = AppOptions { url: Some(recording.url.clone()), ..app.clone() };
    for (name, value) in &recording.secrets {
        if app.secret(project, name)?.is_none() {
            Vault::set(name, VaultScope::of(Some(project), None), value)?;
        }
    }
    Ok(())
}
