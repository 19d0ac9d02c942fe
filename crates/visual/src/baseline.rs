//! The approved pictures in `NAME.shots/` beside a flow.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Result, write_file};
use trodden_flow::{BrowserName, Device, digest, fs};

use crate::Picture;
use crate::layout::Layout;

/// What a page's looks depend on, besides the app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub device: String,
    /// The system, and the browser unless that is Chromium.
    pub platform: String,
}

pub struct Baseline {
    pub path: PathBuf,
}

impl Variant {
    pub fn new(browser: BrowserName, device: Option<&Device>, is_headed: bool) -> Self {
        // A window has scroll bars, and draws text in another way.
        let window = if is_headed { "-headed" } else { "" };
        let browser = if browser == BrowserName::Chromium { String::new() } else { format!("-{browser}") };
        Self {
            device: device.map_or("desktop".into(), |device| fs::slug(&device.name)),
            platform: format!("{}{browser}{window}", std::env::consts::OS),
        }
    }

    /// For a page that also depends on these, such as a locale.
    pub fn with<'a>(mut self, others: impl Iterator<Item = &'a String>) -> Self {
        for other in others {
            let slug = fs::slug(other);
            // Two texts may have one slug.
            let is_plain = slug == other.to_lowercase();
            self.device += &if is_plain { format!("-{slug}") } else { format!("-{slug}-{}", &digest(other)[..6]) };
        }
        self
    }

    pub fn browser(&self) -> BrowserName {
        self.platform.split('-').find_map(|part| part.parse().ok()).unwrap_or_default()
    }

    pub fn is_fit_for_a_file_name(&self) -> bool {
        [&self.device, &self.platform]
            .into_iter()
            .all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '-'))
    }
}

impl Baseline {
    pub fn new(flow: &Path, name: &str, Variant { device, platform }: &Variant) -> Self {
        Self { path: fs::baselines_of(flow).join(format!("{name}.{device}.{platform}.png")) }
    }

    /// A file that cannot be read is given as an empty one. Without its layout, a picture is still compared.
    pub fn read(&self) -> Option<Picture> {
        let png = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            read => read.unwrap_or_default(),
        };
        let layout = std::fs::read(self.layout_path()).ok().and_then(|json| Layout::from_json(&json, &png));
        Some(Picture { layout: layout.unwrap_or_default(), png })
    }

    pub fn digest(&self) -> Option<String> {
        self.read().map(|picture| digest(picture.png))
    }

    pub fn write(&self, picture: &Picture) -> Result<()> {
        write_file(&self.layout_path(), picture.layout.to_json(&picture.png))?;
        write_file(&self.path, &picture.png)
    }

    fn layout_path(&self) -> PathBuf {
        self.path.with_extension("json")
    }
}
