//! A person's password, and a sign-in flow that serves more than the account that it was recorded with.

use std::path::{Path, PathBuf};

use trodden_common::Result;
use trodden_flow::{Action, Person, Personal, fs, template};
use trodden_project::settings::{SettingsEdit, free_password};
use trodden_project::{AppOptions, Project, Selection};
use trodden_store::versions::Reason;

use super::Fields;
use crate::sign_in::{FixedAccount, TypedPassword};

const AS_A_PERSON: &str = " as a person";

pub(super) fn add(edit: &mut SettingsEdit, name: &str, password: Option<&str>) -> Result<()> {
    let secret = free_password(&edit.project, name, password)?;
    edit.put(&["people", name], Some(serde_json::json!({})))?;
    match Person::default().setting(name, Personal::Password) == Some(template::placeholder(&secret)) {
        true => Ok(()),
        false => edit.name_password(name, &secret),
    }
}

/// `changed` is in `edit` already.
pub(super) async fn save(
    mut edit: SettingsEdit,
    name: &str,
    changed: &Fields,
    password: Option<&str>,
) -> Result<Option<String>> {
    let project = edit.edited()?;
    let is_of_account =
        password.is_some() || ["username", "email", "sign_in"].iter().any(|it| changed.contains_key(*it));
    let sign_in = project.config.people[name].sign_in.as_ref().filter(|_| is_of_account);
    let fixed = sign_in.map(|it| project.root.join(it)).and_then(|path| Some((FixedAccount::of(&path)?, path)));
    let Some((mut fixed, original)) = fixed else {
        password.iter().try_for_each(|password| edit.give_password(name, password))?;
        return edit.commit().map(|_| None);
    };
    // A flow that takes these steps as a visitor has nobody to fill them in for.
    let path = if is_used(&project, &original)? { copy_path(&original) } else { original.clone() };
    if path != original {
        fixed.flow.name += AS_A_PERSON;
        fixed.flow.id = Some(project.id_for(&path));
    }
    let signs_in = |it: &Person| it.sign_in.as_ref().is_some_and(|it| is_same(&project.root.join(it), &original));
    for (who, person) in project.config.people.iter().filter(|(_, person)| signs_in(person)) {
        let is_given = who == name && password.is_some();
        take_over(&mut edit, (who, person), &fixed, is_given)?;
        if path != original {
            edit.put(&["people", who, "sign_in"], Some(project.name_of(&path).into()))?;
        }
    }
    password.iter().try_for_each(|password| edit.give_password(name, password))?;
    fixed.write(&edit.commit()?, &path, Reason::ManualEdit).await?;
    Ok(Some(format!("{} now types each person's own name and password.", project.name_of(&path))))
}

/// Whoever is the flow's account, or has none of their own, goes on signing in with what the flow has typed until now.
fn take_over(
    edit: &mut SettingsEdit,
    (name, person): (&str, &Person),
    fixed: &FixedAccount,
    has_password: bool,
) -> Result<()> {
    let own = person.setting(name, Personal::Username);
    if let Some(typed) = &fixed.username {
        match own {
            None => edit.put(&["people", name, "username"], Some(typed.clone().into()))?,
            Some(own) if own != *typed => return Ok(()),
            Some(_) => {}
        }
    }
    let project = edit.edited()?;
    let secret = project.config.password_of(name).unwrap_or_default();
    match &fixed.password {
        _ if has_password || AppOptions::default().secret(&project, &secret)?.is_some() => Ok(()),
        TypedPassword::Secret(secret) => edit.name_password(name, secret),
        TypedPassword::Literal(password) => edit.give_password(name, password),
        TypedPassword::Personal => Ok(()),
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    fs::tidy(one) == fs::tidy(other)
}

fn is_used(project: &Project, path: &Path) -> Result<bool> {
    let flows = Selection::default().load(project)?.flows;
    let uses = |flow: &trodden_project::SelectedFlow| {
        let (file, is_other) = (&flow.plan.file, !is_same(flow.plan.file.path(), path));
        let is_named =
            |action: &Action| matches!(action, Action::Use(it) if is_same(&file.folder().join(&it.flow), path));
        is_other && file.flow.steps.iter().chain(&file.flow.cleanup).any(|step| is_named(&step.action))
    };
    Ok(flows.iter().any(uses))
}

fn copy_path(original: &Path) -> PathBuf {
    fs::free_flow_path(&original.with_file_name(""), &(fs::flow_stem(original) + AS_A_PERSON))
}
