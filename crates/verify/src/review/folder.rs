//! Items on disk: a folder for each, named by its id.

use std::path::{Path, PathBuf};

use serde_json::Value;
use trodden_common::{Error, Result, stored, write_file};
use trodden_flow::fs;

use crate::review::item::ReviewItem;

pub(super) const FORMAT: u32 = 1;
pub(super) const ID_LENGTH: usize = 8;
const ITEM_FILE: &str = "item.json";
const LARGEST_FILE: u64 = 64 << 20;

pub(super) fn is_id(name: &str) -> bool {
    name.len() == ID_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn ids(folder: &Path) -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_id(name))
}

/// Each item's own file, without its pictures.
pub(super) fn item_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    ids(folder).map(|id| folder.join(id).join(ITEM_FILE))
}

/// The items, and what is wrong with each that cannot be read.
pub(super) fn read_all(folder: &Path) -> (Vec<ReviewItem>, Vec<String>) {
    let (mut items, mut unreadable) = (Vec::new(), Vec::new());
    for id in ids(folder) {
        match read(folder, &id) {
            Ok(item) => items.push(item),
            Err(why) => unreadable.push(format!("{}: {why}", folder.join(id).display())),
        }
    }
    unreadable.sort();
    (items, unreadable)
}

pub(super) fn read(folder: &Path, id: &str) -> Result<ReviewItem, String> {
    let damaged =
        |error: serde_json::Error| format!("it is damaged: {}", error.to_string().replace(char::is_control, " "));
    let written: Value = serde_json::from_slice(&read_file(&folder.join(id), ITEM_FILE)?).map_err(damaged)?;
    if written["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
        return Err("a later Trodden wrote it; upgrade Trodden".into());
    }

    let item: ReviewItem = stored::from_foreign_lines(written).map_err(damaged)?;
    if item.id == id && item.variant.is_fit_for_a_file_name() { Ok(item) } else { Err("it is damaged".into()) }
}

/// A link is not followed: it could bring any file of this machine into the project or a page.
pub(super) fn find_file(item: &Path, name: &str) -> Option<PathBuf> {
    let path = item.join(name);
    let is_plain = std::fs::symlink_metadata(item).is_ok_and(|it| it.is_dir())
        && std::fs::symlink_metadata(&path).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
    is_plain.then_some(path)
}

pub(super) fn read_file(item: &Path, name: &str) -> Result<Vec<u8>, String> {
    let path = find_file(item, name).ok_or_else(|| format!("its {name} is missing, too large or a link"))?;
    std::fs::read(path).map_err(|error| format!("its {name} cannot be read: {error}"))
}

/// The item appears with all its files, or not at all.
pub(super) fn write(folder: &Path, item: &ReviewItem, files: &[(&str, Vec<u8>)]) -> Result<()> {
    let place = folder.join(&item.id);
    let staged =
        std::fs::create_dir_all(folder).and_then(|()| tempfile::Builder::new().prefix(".new-").tempdir_in(folder));
    let staged = staged.map_err(Error::writing(&place))?;
    for (name, content) in files.iter().chain([&(ITEM_FILE, to_json(item))]) {
        std::fs::write(staged.path().join(name), content).map_err(Error::writing(&place))?;
    }
    remove(folder, &item.id)?;
    match std::fs::rename(staged.path(), &place) {
        // Another run of the same flow got there in between.
        Err(_) if place.is_dir() => Ok(()),
        renamed => renamed.map_err(Error::writing(&place)),
    }
}

pub(super) fn rewrite(folder: &Path, item: &ReviewItem) -> Result<()> {
    write_file(&folder.join(&item.id).join(ITEM_FILE), to_json(item))
}

/// It is moved aside first, so that half an item is never read.
pub(super) fn remove(folder: &Path, id: &str) -> Result<()> {
    let place = folder.join(id);
    let bin = fs::private_folder(".old-", Some(folder)).map_err(Error::writing(&place))?;
    match std::fs::rename(&place, bin.path().join(id)) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::writing(&place)(error)),
        _ => Ok(()),
    }
}

fn to_json(item: &ReviewItem) -> Vec<u8> {
    (serde_json::to_string_pretty(item).expect("an item is plain data") + "\n").into()
}
