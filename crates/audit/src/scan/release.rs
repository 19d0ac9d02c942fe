//! Fetching a pinned release of a scanner into the user's cache. Nothing of it is kept unless its checksum is the pinned one.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use trodden_common::{Error, Result};

const LARGEST: usize = 512 << 20;

/// A program, its version, a platform, a file of that release, and the file's SHA-256.
#[rustfmt::skip]
const PINNED: [[&str; 5]; 8] = [
    ["opengrep", "1.25.0", "linux x86_64", "opengrep_manylinux_x86", "9ac4aebb47ba3f7b0d8fc641ac8749cb6c2f253f616131a67d9631e00d4bea33"],
    ["opengrep", "1.25.0", "linux aarch64", "opengrep_manylinux_aarch64", "fd40124272d006082a5594b19aecee07b01dd50933d8add7a4fd5c557d2be5f6"],
    ["opengrep", "1.25.0", "macos aarch64", "opengrep_osx_arm64", "3543fcabae9db2ae5bc974a3b75426353f0a3e369181b2157ef27f46867996c8"],
    ["opengrep", "1.25.0", "macos x86_64", "opengrep_osx_x86", "fa2487b75527be1cc9ae4f9b0cb09a340454e7973c76785568285cbbcd977cb4"],
    ["opengrep", "1.25.0", "windows x86_64", "opengrep_windows_x86.exe", "b010709bb790086083442eabe9a0b6bf48064ed87cdf808591baecdb60ccdf73"],
    ["trivy", "0.75.0", "linux x86_64", "trivy_0.75.0_Linux-64bit.tar.gz", "c6e65abddb348e25f10549df887045629cf28cc72453cd1c63acb717316b3f3f"],
    ["trivy", "0.75.0", "linux aarch64", "trivy_0.75.0_Linux-ARM64.tar.gz", "a1ee9f6ffb7d112b64ff726a2a0717c21175c1114361391f4a132956751a13b3"],
    ["trivy", "0.75.0", "macos aarch64", "trivy_0.75.0_macOS-ARM64.tar.gz", "4a77108cccf8e55c8d6823e1e759939a622277e66cd0daa3c1fc621ed69e4568"],
];

pub struct Release {
    pub name: &'static str,
    pub version: &'static str,
    file: &'static str,
    sha256: String,
}

impl Release {
    pub const HOST: &'static str = "https://github.com";

    pub(super) fn pinned(wanted: &str) -> Option<Self> {
        let here = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        let [name, version, _, file, sha256] = PINNED.into_iter().find(|it| it[0] == wanted && it[2] == here)?;
        Some(Self { name, version, file, sha256: sha256.into() })
    }

    pub(super) fn path(&self) -> Option<PathBuf> {
        let folder = dirs::cache_dir()?.join("trodden/scanners").join(format!("{}-{}", self.name, self.version));
        Some(folder.join(format!("{}{}", self.name, std::env::consts::EXE_SUFFIX)))
    }

    /// From `host`, which has GitHub's paths. `on_progress` gets the bytes so far and in all.
    pub async fn install(&self, host: &str, on_progress: &dyn Fn(u64, Option<u64>)) -> Result<PathBuf> {
        let path = self.path().ok_or_else(|| Error::Request("this user has no folder for caches".into()))?;
        self.install_at(&path, host, on_progress).await.map(|()| path)
    }

    async fn install_at(&self, path: &Path, host: &str, on_progress: &dyn Fn(u64, Option<u64>)) -> Result<()> {
        let failed = |why: &dyn std::fmt::Display| Error::Download(format!("{} was not installed: {why}", self.name));
        let owner = if self.name == "trivy" { "aquasecurity" } else { self.name };
        let url = format!(
            "{}/{owner}/{}/releases/download/v{}/{}",
            host.trim_end_matches('/'),
            self.name,
            self.version,
            self.file
        );
        let fetching = async {
            let client = reqwest::Client::builder().read_timeout(Duration::from_secs(60)).build()?;
            let (mut response, mut bytes) = (client.get(url).send().await?.error_for_status()?, Vec::new());
            let total = response.content_length();
            while let Some(chunk) = response.chunk().await?.filter(|_| bytes.len() <= LARGEST) {
                bytes.extend(chunk);
                on_progress(bytes.len() as u64, total);
            }
            Ok::<_, reqwest::Error>(bytes)
        };
        let bytes = fetching.await.map_err(|why| failed(&why))?;
        if trodden_flow::digest(&bytes) != self.sha256 {
            return Err(failed(&"the download does not have the pinned checksum"));
        }
        self.unpack(&bytes, path).map_err(|why| failed(&why))
    }

    fn unpack(&self, bytes: &[u8], path: &Path) -> std::io::Result<()> {
        let (folder, mut program) = (path.parent().unwrap_or(path), Vec::new());
        if self.file.ends_with(".tar.gz") {
            let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes));
            let entry = archive.entries()?.flatten().find(|it| *it.path_bytes() == *self.name.as_bytes());
            entry.ok_or(std::io::ErrorKind::NotFound)?.read_to_end(&mut program)?;
        }
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(if program.is_empty() { bytes } else { &program })?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(file.persist(path).map(drop)?)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use axum::response::Redirect;
    use axum::routing::get;

    use super::*;

    #[tokio::test]
    async fn a_release_is_kept_only_with_its_checksum() {
        #[allow(deprecated, reason = "it is the provider that the binary installs")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        for (name, text) in [("LICENSE", "words"), ("trivy", "#!/bin/sh\necho ran\n")] {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        let bytes = archive.into_inner().unwrap().finish().unwrap();
        let release = |sha256| Release { name: "trivy", version: "1.0", file: "t.tar.gz", sha256 };
        let (right, wrong) = (release(trodden_flow::digest(&bytes)), release(trodden_flow::digest("other")));
        // GitHub sends the client on to where it keeps the file.
        let routes = axum::Router::new()
            .route("/aquasecurity/trivy/releases/download/v1.0/t.tar.gz", get(async || Redirect::temporary("/stored")))
            .route("/stored", get(async move || bytes));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (host, folder) = (format!("http://{}", listener.local_addr().unwrap()), tempfile::tempdir().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());

        let path = folder.path().join("trivy");
        assert!(wrong.install_at(&path, &host, &|_, _| {}).await.unwrap_err().to_string().contains("checksum"));
        assert!(
            right.install_at(&path, &format!("{host}/gone"), &|_, _| {}).await.unwrap_err().to_string().contains("404")
        );
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
        right.install_at(&path, &host, &|_, _| {}).await.unwrap();
        assert_eq!(std::process::Command::new(&path).output().unwrap().stdout, b"ran\n");
    }
}
