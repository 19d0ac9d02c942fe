//! Fetching a browser into the user's cache: Chrome for Testing here, and Firefox in its own module.

pub mod firefox;

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

pub const INDEX_URL: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    HeadlessShell,
    /// The whole browser, which can show a window.
    Full,
}

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("Chrome for Testing has no build for this machine; install your system's Chromium")]
    Unsupported,
    #[error("Trodden fetches Firefox only for Linux; here, run: {0}")]
    UseInstaller(&'static str),
    #[error("the list of releases names no Firefox that Mozilla has a checksum for")]
    Unlisted,
    #[error("the download does not have the checksum that Mozilla lists")]
    Checksum,
    #[error("the download failed")]
    Download(#[from] reqwest::Error),
    #[error("the download is not the browser that was promised")]
    Archive(#[from] zip::result::ZipError),
    #[error("cannot write the browser to disk")]
    Disk(#[from] std::io::Error),
}

pub struct Installed {
    pub version: String,
    pub executable: PathBuf,
    pub was_there: bool,
}

#[derive(Deserialize)]
struct Index {
    channels: HashMap<String, Release>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
    downloads: HashMap<String, Vec<Archive>>,
}

#[derive(Deserialize)]
struct Archive {
    platform: String,
    url: String,
}

impl Build {
    fn name(self) -> &'static str {
        match self {
            Self::HeadlessShell => "chrome-headless-shell",
            Self::Full => "chrome",
        }
    }

    fn executable_in(self, folder: &Path) -> PathBuf {
        let folder = folder.join(format!("{}-{}", self.name(), platform()));
        if self == Self::Full && cfg!(target_os = "macos") {
            return folder.join("Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing");
        }
        folder.join(format!("{}{}", self.name(), std::env::consts::EXE_SUFFIX))
    }

    fn cache(self) -> Option<PathBuf> {
        cache_of(self.name())
    }
}

fn cache_of(name: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("trodden/browsers").join(name))
}

/// The newest version of `build` that has been fetched.
pub fn installed(build: Build) -> Option<PathBuf> {
    newest_in(&build.cache()?, |folder| build.executable_in(folder))
}

/// `cache` has a folder for each version.
fn newest_in(cache: &Path, executable_in: impl Fn(&Path) -> PathBuf) -> Option<PathBuf> {
    let versions = std::fs::read_dir(cache).ok()?.flatten();
    let found = versions.filter_map(|entry| Some((version_numbers(entry.file_name().to_str()?)?, entry.path())));
    found
        .map(|(version, folder)| (version, executable_in(&folder)))
        .filter(|(_, path)| path.is_file())
        .max()
        .map(|it| it.1)
}

/// Fetches the stable release that the index at `index_url` lists. `on_progress` gets the bytes so far and in all.
pub async fn install(
    build: Build,
    index_url: &str,
    on_progress: impl Fn(u64, Option<u64>),
) -> Result<Installed, InstallError> {
    let client = client()?;
    let mut index: Index = client.get(index_url).send().await?.error_for_status()?.json().await?;
    let release = index.channels.remove("Stable").filter(|release| version_numbers(&release.version).is_some());
    let Release { version, downloads } = release.ok_or(InstallError::Unsupported)?;
    let archive = downloads.get(build.name()).into_iter().flatten().find(|archive| archive.platform == platform());
    let (archive, cache) = archive.zip(build.cache()).ok_or(InstallError::Unsupported)?;

    let folder = cache.join(&version);
    let executable = build.executable_in(&folder);
    if executable.is_file() {
        return Ok(Installed { version, executable, was_there: true });
    }
    let file = download(client.get(&archive.url), &cache, on_progress).await?;
    // Unpacked beside its place and then renamed, so that half a browser is never found.
    let unpacked = tempfile::tempdir_in(&cache)?;
    zip::ZipArchive::new(file)?.extract(unpacked.path())?;
    if !build.executable_in(unpacked.path()).is_file() {
        return Err(zip::result::ZipError::FileNotFound.into());
    }
    std::fs::rename(unpacked.path(), &folder)?;
    Ok(Installed { version, executable, was_there: false })
}

fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().read_timeout(Duration::from_secs(60)).build()
}

/// Into a file with no name in `cache`, which is given from its start.
async fn download(
    request: reqwest::RequestBuilder,
    cache: &Path,
    on_progress: impl Fn(u64, Option<u64>),
) -> Result<File, InstallError> {
    std::fs::create_dir_all(cache)?;
    let mut file = tempfile::tempfile_in(cache)?;
    let mut response = request.send().await?.error_for_status()?;
    let total = response.content_length();
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        on_progress(file.stream_position()?, total);
    }
    file.rewind()?;
    Ok(file)
}

fn version_numbers(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|number| number.parse().ok()).collect()
}

fn platform() -> &'static str {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "linux64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "aarch64") => "mac-arm64",
        ("macos", _) => "mac-x64",
        ("windows", "x86") => "win32",
        ("windows", _) => "win64",
        _ => "unknown",
    }
}
