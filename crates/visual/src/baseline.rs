//! The approved pictures in `NAME.shots/` beside a flow.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_flow::{digest, fs};

use super::{Layout, Picture};
use crate::{Job, Result, SelectedFlow, write_file};

/// What a page's looks depend on, besides the app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub device: String,
    pub platform: String,
}

pub(crate) struct Baseline {
    pub path: PathBuf,
}

impl Variant {
    pub(crate) fn of(job: &Job, flow: &SelectedFlow) -> Self {
        let device = job.device_for(Some(flow));
        // A window has scroll bars, and draws text in another way.
        let window = if job.headed { "-headed" } else { "" };
        Self {
            device: device.map_or("desktop".into(), |device| fs::slug(&device.name)),
            platform: format!("{}{window}", std::env::consts::OS),
        }
    }

    pub(crate) fn is_fit_for_a_file_name(&self) -> bool {
        [&self.device, &self.platform].into_iter().all(|part| fs::slug(part) == *part)
    }
}

pub(crate) fn baselines_of(flow: &Path) -> PathBuf {
    flow.with_file_name(format!("{}.shots", fs::flow_stem(flow)))
}

impl Baseline {
    pub fn new(flow: &Path, name: &str, Variant { device, platform }: &Variant) -> Self {
        Self { path: baselines_of(flow).join(format!("{name}.{device}.{platform}.png")) }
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
