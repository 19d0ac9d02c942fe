//! Where axe-core comes from: the project's own, or else one release that is fetched once into the user's cache.

use std::io::Read;
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::digest;

use super::AppSettings;

const VERSION: &str = "4.14.1";
const FILE: &str = "axe.min.js";
/// Of that file.
const SHA256: &str = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c";
const LARGEST: u64 = 8 << 20;

impl AppSettings {
    /// Its source.
    pub(crate) async fn axe(&self) -> Result<&str> {
        self.axe.get_or_try_init(|| find(self.project.home())).await.map(String::as_str)
    }
}

async fn find(root: &Path) -> Result<String> {
    let root = std::path::absolute(Path::new(".").join(root)).unwrap_or_default();
    let own = root.ancestors().find_map(|it| std::fs::read_to_string(it.join("node_modules/axe-core").join(FILE)).ok());
    let cached = || std::fs::read_to_string(cache()?).ok().filter(|source| digest(source) == SHA256);
    if let Some(source) = own.or_else(cached) {
        return Ok(source);
    }
    trodden_common::warnings::warn(&format!("the project has no axe-core, so {VERSION} is fetched from npm, once"));
    let help = "add it to the project with `npm install --save-dev axe-core`";
    let source = fetch().await.map_err(|why| Error::Download(format!("axe-core was not fetched: {why}; {help}")))?;
    // Without a cache it serves this run.
    _ = cache().map(|path| write_file(&path, &source));
    Ok(source)
}

fn cache() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join(format!("trodden/axe-core-{VERSION}")).join(FILE))
}

async fn fetch() -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let named = ["npm_config_registry", "NPM_CONFIG_REGISTRY"].into_iter().find_map(|name| std::env::var(name).ok());
    let registry = named.unwrap_or_else(|| "https://registry.npmjs.org".into());
    let url = format!("{}/axe-core/-/axe-core-{VERSION}.tgz", registry.trim_end_matches('/'));
    let client = reqwest::Client::builder().timeout(std::time::Duration::from_secs(60)).build()?;
    let sent = client.get(url).send().await.and_then(reqwest::Response::error_for_status);
    let bytes = sent.map_err(reqwest::Error::without_url)?.bytes().await?;
    let (mut archive, mut source) = (tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..])), String::new());
    let entry = archive.entries()?.flatten().find(|it| *it.path_bytes() == *format!("package/{FILE}").as_bytes());
    entry.ok_or("the package lacks its script")?.take(LARGEST).read_to_string(&mut source)?;
    if digest(&source) == SHA256 { Ok(source) } else { Err("it does not have the pinned checksum".into()) }
}
