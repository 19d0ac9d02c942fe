//! Keeping the passwords that a person has typed into a front end, and forgetting those that nothing reads any more.

use std::path::Path;

use trodden_common::{Error, Result, boxed};
use trodden_explore::account::Account;
use trodden_flow::fs;
use trodden_project::settings::SettingsEdit;
use trodden_project::vault::Vault;
use trodden_project::{AppOptions, Project, variables};
use trodden_record::Recording;
use walkdir::{DirEntry, WalkDir};

use crate::arrange::files_in_use;

/// Keeps the password of the `user` that an app is about to be explored as, since every later run needs it. One that a
/// sign-in flow depends on is not replaced. Either may be empty. Gives the project as it then is.
#[boxed(?Send)]
pub async fn keep_password(project: &Project, app: &AppOptions, user: &str, password: &str) -> Result<Project> {
    let (user, refuse) = (user.trim(), |why: String| Err(Error::Request(why)));
    let account = Account::of(project, user);
    let kept = || app.secret(project, &account.secret);
    match (user, password) {
        ("", "") => {}
        ("", _) => return refuse("say whose password that is".into()),
        (_, "") if account.has_sign_in() || kept()?.is_some() => {}
        (_, "") => return refuse(format!("give the password of {user}")),
        _ if kept()?.as_deref() == Some(password) => {}
        _ if account.has_sign_in() && kept()?.is_some() => {
            let name = &account.name;
            return refuse(format!(
                "{name} signs in with another password; leave this one out, or change theirs under Settings"
            ));
        }
        _ if account.person.is_some() => {
            let mut edit = SettingsEdit::begin(project).await?;
            edit.give_password(&account.name, password)?;
            return edit.commit();
        }
        _ => variables::keep(project, &account.secret, password)?,
    }
    Ok(project.clone())
}

/// Those that were typed while recording, and whose names have no value yet. `app` is what it was recorded with.
pub fn keep_recorded_passwords(project: &Project, recording: &Recording, app: &AppOptions) -> Result<()> {
    let app = AppOptions { url: Some(recording.url.clone()), ..app.clone() };
    for (name, value) in &recording.secrets {
        if app.secret(project, name)?.is_none() {
            variables::keep(project, name, value)?;
        }
    }
    Ok(())
}

/// Takes those of `names` out of the project's vault that no setting, flow or suite has, and all that is kept for
/// `environment`. Gives what has gone.
pub(crate) fn forget_unused(
    project: &Project,
    mut names: Vec<String>,
    environment: Option<&str>,
) -> Result<Vec<String>> {
    names.retain(|name| !project.config.reads_secret(name));
    // A flow that nothing leads to can still be run by its path.
    let is_the_users = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };
    let all = WalkDir::new(Path::new(".").join(&project.root)).into_iter().filter_entry(is_the_users).flatten();
    let flows = all.map(DirEntry::into_path).filter(|path| fs::is_flow(path)).chain(files_in_use(project)?);
    let places = [project.config_path(), project.flows_folder(), project.root.join("suites")].into_iter().chain(flows);
    let may_read = |path: &Path| {
        let name = path.to_string_lossy().to_lowercase();
        [".yaml", ".yml", ".csv", ".tsv", ".json"].iter().any(|it| name.ends_with(it)) && !name.ends_with(".lock.json")
    };
    // As text, so that a flow with mistakes counts too.
    for entry in places.flat_map(|it| WalkDir::new(it).follow_links(true)).flatten().filter(|it| may_read(it.path())) {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        names.retain(|name| !text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(|word| word == name));
    }
    Vault::forget(project, |name, reach| names.iter().any(|it| it == name) || (reach.is_some() && reach == environment))
}
