//! Fetching Firefox from Mozilla's archive.

use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{InstallError, Installed, cache_of, client, download, newest_in, version_numbers};

pub const INDEX_URL: &str = "https://product-details.mozilla.org/1.0/firefox_versions.json";
/// It has a folder for each version, with `SHA256SUMS` in it.
pub const ARCHIVE_URL: &str = "https://archive.mozilla.org/pub/firefox/releases";

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "LATEST_FIREFOX_VERSION")]
    latest: String,
}

/// The newest version that has been fetched.
pub fn installed() -> Option<PathBuf> {
    newest_in(&cache_of("firefox")?, executable_in)
}

/// What to run in place of [`install`], on a system for which Mozilla has only an installer or a disk image.
pub fn system_installer() -> Option<&'static str> {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64" | "aarch64") => None,
        ("macos", _) => Some("brew install --cask firefox"),
        ("windows", _) => Some("winget install Mozilla.Firefox"),
        _ => Some("your system's package manager, for the package `firefox`"),
    }
}

/// Fetches the latest release that the index names. `on_progress` gets the bytes so far and in all.
pub async fn install(
    index_url: &str,
    archive_url: &str,
    on_progress: impl Fn(u64, Option<u64>),
) -> Result<Installed, InstallError> {
    system_installer().map_or(Ok(()), |command| Err(InstallError::UseInstaller(command)))?;
    let client = client()?;
    let Index { latest: version } = client.get(index_url).send().await?.error_for_status()?.json().await?;
    // It becomes the name of a folder.
    version_numbers(&version).ok_or(InstallError::Unlisted)?;
    let cache = cache_of("firefox").ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?;
    let (folder, release) = (cache.join(&version), format!("{}/{version}", archive_url.trim_end_matches('/')));
    let executable = executable_in(&folder);
    if executable.is_file() {
        return Ok(Installed { version, executable, was_there: true });
    }

    let name = format!("linux-{}/en-US/firefox-{version}.tar.xz", std::env::consts::ARCH);
    let sums = client.get(format!("{release}/SHA256SUMS")).send().await?.error_for_status()?.text().await?;
    let listed = sums.lines().filter_map(|line| line.split_once("  ")).find(|(_, file)| *file == name);
    let (sum, _) = listed.ok_or(InstallError::Unlisted)?;
    let (mut file, mut digest) =
        (download(client.get(format!("{release}/{name}")), &cache, on_progress).await?, Sha256::new());
    std::io::copy(&mut file, &mut digest)?;
    if format!("{:x}", digest.finalize()) != sum {
        return Err(InstallError::Checksum);
    }

    file.rewind()?;
    // Unpacked beside its place and then renamed, so that half a browser is never found.
    let unpacked = tempfile::tempdir_in(&cache)?;
    tar::Archive::new(lzma_rust2::XzReader::new(BufReader::new(file), true)).unpack(unpacked.path())?;
    if !executable_in(unpacked.path()).is_file() {
        return Err(zip::result::ZipError::FileNotFound.into());
    }
    std::fs::rename(unpacked.path(), &folder)?;
    Ok(Installed { version, executable, was_there: false })
}

fn executable_in(folder: &Path) -> PathBuf {
    folder.join("firefox/firefox")
}
