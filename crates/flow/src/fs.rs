//! Writing files whole or not at all, and naming them.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

pub const FLOW_SUFFIX: &str = ".flow.yaml";
pub const BASELINES_SUFFIX: &str = ".shots";

/// Replaces `path` in one step, creating its folder. A reader sees the old content or the new, never a part.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    // Write through a symbolic link, not over it.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Where the system allows, the new file has no name until it is whole, so a process that is killed leaves nothing.
    let mut file = AtomicWriteFile::open(&path)?;
    file.write_all(content.as_ref())?;
    file.commit()
}

/// A temporary folder that only this user can enter, in `parent` or else the system's.
pub fn private_folder(prefix: &str, parent: Option<&Path>) -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent.map_or_else(std::env::temp_dir, Path::to_owned))
}

/// `name`, and then `name` with 2, 3 and so on after `separator`, without end.
pub fn numbered(name: &str, separator: &'static str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_owned();
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}{separator}{number}") })
}

/// A file name that every platform accepts, made from a title.
pub fn slug(title: &str) -> String {
    let lower = title.to_lowercase().replace(['\'', '’'], "");
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("-");
    match joined[..joined.floor_char_boundary(80)].trim_end_matches('-') {
        "" => "untitled".to_owned(),
        device @ ("con" | "prn" | "aux" | "nul") => format!("{device}-1"),
        name => name.to_owned(),
    }
}

pub fn is_flow(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(FLOW_SUFFIX) || name.ends_with(".flow.yml")
}

/// `login` for `auth/login.flow.yaml`.
pub fn flow_stem(flow: &Path) -> String {
    let stem = flow.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_suffix(".flow").unwrap_or(&stem).to_owned()
}

/// The flow beside it whose name differs only in its ending, and which so has the same lock and baselines.
pub fn twin_of(flow: &Path) -> Option<PathBuf> {
    let twin = flow.with_extension(if flow.extension()? == "yml" { "yaml" } else { "yml" });
    (is_flow(flow) && twin.is_file()).then_some(twin)
}

/// Resolves `.` and `..` by their spelling, without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match (part, tidied.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = tidied.pop(),
            _ => tidied.push(part),
        }
    }
    tidied
}

/// The way from `folder` to `path`, with forward slashes. Either may be relative to the current folder.
pub fn relative(path: &Path, folder: &Path) -> String {
    let absolute = |path: &Path| tidy(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()));
    // Asking for the current folder takes longer than all the rest.
    if folder.as_os_str().is_empty() && path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/");
    }
    let (path, folder) = (absolute(path), absolute(folder));
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().replace('\\', "/");
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// The folder beside a flow that has its approved screenshots.
pub fn baselines_of(flow: &Path) -> PathBuf {
    flow.with_file_name(flow_stem(flow) + BASELINES_SUFFIX)
}

/// The files that a new flow of that name could have, the plainest first.
pub fn flow_paths(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = folder.to_owned();
    numbered(&slug(name), "-").map(move |stem| folder.join(stem + FLOW_SUFFIX)).filter(|path| twin_of(path).is_none())
}

/// The first of those that does not exist.
pub fn free_flow_path(folder: &Path, name: &str) -> PathBuf {
    flow_paths(folder, name).find(|path| !path.exists()).expect("the numbers do not end")
}
