//! Deleting a flow or an area, so that it can be undone.

use std::path::Path;

use trodden_common::{Error, Result, boxed, count, write_file};
use trodden_flow::fs;
use trodden_project::suites::SuiteFile;
use trodden_project::undo::{Snapshot, UndoKind, Undoable};
use trodden_project::{Project, lock};
use trodden_store::versions;
use trodden_verify::review::Review;

use super::order::Order;
use super::references::{References, name_of_entry, named_by, setups};
use super::refuse_while_running;
use super::suites::Flows;

const MOST_USERS_NAMED: usize = 5;

/// With it go its lock, its baselines, its review items and its entries in suites. Its history stays. Says what was done.
#[boxed(?Send)]
pub async fn delete(project: &Project, path: &Path) -> Result<String> {
    let _lock = project.lock("flows").await?;
    let (path, name, order) = (fs::tidy(path), project.name_of(path), Order::read(project)?);
    order.position(&name)?;
    let (references, is_gone) = (References::read(project, &order)?, |it: &str| Path::new(it).starts_with(&name));
    refuse_if_needed(project, &references, &name)?;
    refuse_while_running(project, is_gone).await?;

    let rest = order.without(&name);
    let mut texts = rest.files(project, &order, &[&name])?;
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
            texts.insert(file.path().to_owned(), file.with_entries(&entries)?.source().text.clone());
            done += &format!(", and took it out of the suite “{}”", file.suite.name);
        }
    }
    let mut gone = vec![path.clone()];
    gone.extend(
        [lock::path_for(&path), fs::baselines_of(&path)].into_iter().filter(|it| path.is_file() && it.exists()),
    );
    let items = Review::open(project, None)?.items().into_iter().filter(|item| is_gone(&item.flow));
    gone.extend(items.map(|item| project.review_folder().join(item.id)));

    versions::notice(project, &[path]).await?;
    let (earlier, mut later) = (Snapshot::of(gone.iter().chain(texts.keys()).cloned())?, Snapshot::default());
    texts.iter().for_each(|(path, text)| later.insert(path.clone(), &**text));
    Undoable::keep(project, UndoKind::Deletion, done.clone(), &earlier, &later)?;
    let remove = |path: &Path| if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
    let written = texts.iter().try_for_each(|(path, text)| write_file(path, text));
    let removed = written.and_then(|()| gone.iter().try_for_each(|path| remove(path).map_err(Error::writing(path))));
    removed.inspect_err(|_| _ = earlier.restore()).map(|()| done)
}

fn refuse_if_needed(project: &Project, references: &References, name: &str) -> Result<()> {
    let is_gone = |it: &String| Path::new(it).starts_with(name);
    let others = references.flows.iter().filter(|(name, _)| !is_gone(name)).map(|(_, file)| file.clone());
    let sources = references.suites.iter().map(SuiteFile::source).chain([&references.settings]);
    let files = others.chain(sources.flat_map(setups).map(|(_, steps)| steps));
    let users = files.filter(|file| named_by(project, file).iter().any(is_gone)).map(|it| project.name_of(it.path()));
    let signs_in = |written: &String| is_gone(&name_of_entry(project, written));
    let people = project.config.people.iter().filter(|(_, person)| person.sign_in.as_ref().is_some_and(signs_in));
    let mut users = Vec::from_iter(people.map(|(person, _)| format!("{person}, to sign in")).chain(users));
    let more = users.drain(MOST_USERS_NAMED.min(users.len())..).count();
    users.extend((more > 0).then(|| format!("{more} more")));
    if users.is_empty() {
        Ok(())
    } else {
        Err(Error::Request(format!("{name} is still needed by {}", users.join("; "))))
    }
}
