//! Deleting a flow or an area, so that it can be undone.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;
use trodden_common::{Error, Result, boxed, count};
use trodden_project::areas::AREA_FILE;
use trodden_project::changes::is_there;
use trodden_project::undo::{Deletion, Undoable};
use trodden_project::{CONFIG_FILE, Project};
use trodden_store::versions;
use trodden_verify::review::Review;

use super::order::Order;
use super::references::{References, name_of_entry, named_by};
use super::suites::Flows;
use super::{beside, indirect, links, owns_what_is_beside, refuse_while_running};
use crate::Frontend;
use crate::frontend::outlast_interrupts;

const MOST_USERS_NAMED: usize = 5;

/// With it go its lock, its baselines, its review items and its entries in suites. Its history stays. Says what was done.
#[boxed(?Send)]
pub async fn delete(project: &Project, path: &Path, frontend: &dyn Frontend) -> Result<String> {
    let project = &project.anchored();
    let _lock = project.lock("flows").await?;
    let (name, order) = (project.name_of(path), Order::read(project)?);
    order.position(&name)?;
    let (references, is_gone) = (References::read(project, &order)?, |it: &str| Path::new(it).starts_with(&name));
    order.refuse_broken_above(&[&name])?;
    references.refuse_broken_suites(project)?;
    references.refuse_broken_users(project, &name)?;
    refuse_if_needed(project, &references, &name)?;
    refuse_while_running(project, is_gone).await?;

    let (path, rest) = (project.path_of(&name), order.without(&name));
    let mut lists = BTreeMap::from([(path.with_file_name(AREA_FILE), None)]);
    lists.extend(rest.files(project, &order, &[&name])?.into_iter().map(|(path, text)| (path, Some(text))));
    let mut done = match path.is_dir() {
        true => format!("deleted {name}, with {}", count(order.flows(&name).len(), "flow")),
        false => format!("deleted {name}"),
    };
    let [before, after] = [&order, &rest].map(|order| Flows { order, parts: references.parts().cloned().collect() });
    for file in &references.suites {
        let stays = |written: &&String| {
            let entry = name_of_entry(project, written);
            !is_gone(&entry) && (after.has_flows(&entry) || !before.has_flows(&entry))
        };
        let entries = Vec::from_iter(file.suite.flows.iter().filter(stays).cloned());
        if entries != file.suite.flows {
            lists.insert(file.path().to_owned(), Some(file.with_entries(&entries)?.source().text.clone()));
            done += &format!(", and took it out of the suite “{}”", file.suite.name);
        } else if entries.iter().any(|written| Path::new(&name).starts_with(name_of_entry(project, written))) {
            lists.insert(file.path().to_owned(), None);
        }
    }
    let mut removed = vec![path.clone()];
    removed.extend(beside(&path).into_iter().filter(|it| owns_what_is_beside(&path) && is_there(it)));
    let items = Review::open(project, None)?.items().into_iter().filter(|item| is_gone(&item.flow));
    removed.extend(items.map(|item| project.review_folder().join(item.id)));
    let named = references.flows.iter().filter(|(flow, _)| is_gone(flow)).flat_map(|(_, file)| named_by(project, file));
    let needs =
        named.filter(|it| !is_gone(it)).map(|it| project.path_of(&it)).chain([path.with_file_name("")]).collect();

    let paths = [path];
    versions::notice(project, &paths).await?;
    outlast_interrupts(frontend);
    Undoable::delete(project, Deletion { what: done.clone(), removed, lists, needs })?;
    versions::notice_deleted(project, &paths).await.map(|()| done)
}

fn refuse_if_needed(project: &Project, references: &References, name: &str) -> Result<()> {
    let is_gone = |it: &String| Path::new(it).starts_with(name);
    let leads_there = |written: &String| is_gone(&name_of_entry(project, written));
    let people = project.config.people.iter().filter(|(_, person)| person.sign_in.as_ref().is_some_and(leads_there));
    let mut users = IndexSet::<_>::from_iter(people.map(|(person, _)| format!("{person}, to sign in")));
    let of_settings =
        project.config.paths().into_iter().filter(|(key, written)| *key != "people" && leads_there(written));
    users.extend(of_settings.map(|(key, _)| format!("{CONFIG_FILE}, under `{key}`")));

    let files = references.flows.values().cloned().chain(references.setups());
    let naming = files.filter(|file| named_by(project, file).iter().any(is_gone)).map(|it| project.name_of(it.path()));
    let indirect = indirect::all(project, references).into_iter().filter(|it| is_gone(&it.target(project)));
    let links = links::all(project).filter(|link| is_gone(&link.target(project)));
    users.extend(naming.chain(indirect.map(|it| it.user)).chain(links.map(|it| it.name)).filter(|it| !is_gone(it)));

    let more = users.drain(MOST_USERS_NAMED.min(users.len())..).count();
    users.extend((more > 0).then(|| format!("{more} more")));
    match Vec::from_iter(users).join("; ") {
        users if users.is_empty() => Ok(()),
        users => Err(Error::Request(format!("{name} is still needed by {users}"))),
    }
}
