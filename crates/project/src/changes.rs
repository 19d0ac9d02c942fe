//! Several changes to files that are made whole or not at all.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use trodden_common::warnings::warn;
use trodden_common::{Error, Result, write_file};
use walkdir::WalkDir;

static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// What has been done so far. Unless it has been kept, it is taken back when this is dropped.
pub struct Changes(Vec<Change>);

enum Change {
    MadeFolder(PathBuf),
    Moved { old: PathBuf, new: PathBuf },
    Written { path: PathBuf, before: Option<Vec<u8>> },
}

/// If so, ending the process would leave the user's files half changed.
pub fn are_under_way() -> bool {
    UNDER_WAY.load(Ordering::SeqCst) > 0
}

impl Changes {
    pub fn begin() -> Self {
        UNDER_WAY.fetch_add(1, Ordering::SeqCst);
        Self(Vec::new())
    }

    /// Of a file, a link or a whole folder.
    pub fn rename(&mut self, old: &Path, new: &Path) -> Result<()> {
        self.make_folder_of(new)?;
        move_whole(old, new).map_err(Error::writing(old))?;
        self.0.push(Change::Moved { old: old.to_owned(), new: new.to_owned() });
        Ok(())
    }

    pub fn write(&mut self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(path, || write_file(path, content))
    }

    /// `write` replaces the file whole or not at all.
    pub fn write_with(&mut self, path: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let before = content_of(path)?;
        self.make_folder_of(path).and_then(|()| write())?;
        self.0.push(Change::Written { path: path.to_owned(), before });
        Ok(())
    }

    pub fn keep(&mut self) {
        self.0.clear();
    }

    fn make_folder_of(&mut self, path: &Path) -> Result<()> {
        if let Some(folder) = path.parent().filter(|it| !it.as_os_str().is_empty() && !it.exists()) {
            self.make_folder_of(folder)?;
            std::fs::create_dir(folder).map_err(Error::writing(folder))?;
            self.0.push(Change::MadeFolder(folder.to_owned()));
        }
        Ok(())
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        let take_back = |change: &Change| match change {
            // Something else may have come into it meanwhile.
            Change::MadeFolder(folder) => std::fs::remove_dir(folder).or(Ok(())),
            Change::Moved { old, new } => move_whole(new, old).map_err(Error::writing(old)),
            Change::Written { path, before: Some(content) } => write_file(path, content),
            Change::Written { path, before: None } => std::fs::remove_file(path).map_err(Error::writing(path)),
        };
        if let Err(error) = self.0.iter().rev().try_for_each(take_back) {
            warn(&format!("not all that had been changed could be taken back: {error}"));
        }
        UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Absent if there is no such file.
pub(crate) fn content_of(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(content) => Ok(Some(content)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::Request(format!("cannot read {}: {error}", path.display()))),
    }
}

/// True also for a link that leads nowhere.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// `.trodden` may be on another file system than the flows, and a container's folders cannot always be renamed.
fn move_whole(old: &Path, new: &Path) -> io::Result<()> {
    match std::fs::rename(old, new) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices && !is_there(new) => move_by_copying(old, new),
        renamed => renamed,
    }
}

fn move_by_copying(old: &Path, new: &Path) -> io::Result<()> {
    let remove = |path: &Path| match path.symlink_metadata()?.is_dir() {
        true => std::fs::remove_dir_all(path),
        false => std::fs::remove_file(path),
    };
    copy_missing(old, new).inspect_err(|_| _ = remove(new))?;
    remove(old).inspect_err(|_| _ = copy_missing(new, old).and_then(|()| remove(new)))
}

/// With links, empty folders and permissions as they are.
fn copy_missing(from: &Path, to: &Path) -> io::Result<()> {
    let mut folders = Vec::new();
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let copy = PathBuf::from_iter(to.components().chain(entry.path().components().skip(from.components().count())));
        if is_there(&copy) {
            continue;
        } else if entry.path_is_symlink() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(entry.path().read_link()?, copy)?;
            #[cfg(not(unix))]
            return Err(ErrorKind::CrossesDevices.into());
        } else if entry.file_type().is_dir() {
            std::fs::create_dir(&copy)?;
            folders.push((copy, entry.metadata()?.permissions()));
        } else {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    // Last, since nothing can be put into one that is read-only.
    folders.into_iter().rev().try_for_each(|(folder, permissions)| std::fs::set_permissions(folder, permissions))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_move_to_another_file_system_keeps_links_empty_folders_and_permissions() {
        let root = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| root.path().join(name));
        fs::create_dir_all(old.join("empty")).and_then(|()| fs::write(old.join(".env"), "A=1")).unwrap();
        fs::set_permissions(old.join(".env"), Permissions::from_mode(0o600)).unwrap();
        symlink("nowhere", old.join("link")).unwrap();
        super::move_by_copying(&old, &new).unwrap();
        assert!(!old.exists() && new.join("empty").is_dir());
        assert_eq!(new.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(new.join("link").read_link().unwrap().to_str(), Some("nowhere"));
    }
}
