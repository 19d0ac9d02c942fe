//! Pictures of where a target's element was, kept under `.trodden` so that a repair can show the old element beside the new.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::write_file;
use trodden_flow::{Plan, Target, digest};
use trodden_project::Project;

/// A picture of the viewport, and the element's middle as shares of its width and height.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ElementScreenshot {
    #[serde(skip_deserializing)]
    pub path: PathBuf,
    pub x: f64,
    pub y: f64,
}

/// The picture's file and the point's.
fn files_of(project: &Project, plan: &Plan, target: &Target) -> [PathBuf; 2] {
    let key = digest(format!("{}\n{target}", project.id_of(&plan.file)));
    ["jpg", "json"].map(|ending| project.state_folder().join("portraits").join(format!("{}.{ending}", &key[..16])))
}

impl ElementScreenshot {
    /// The contents of both files, if there is a picture.
    pub(crate) fn read(project: &Project, plan: &Plan, target: &Target) -> Option<[Vec<u8>; 2]> {
        let [picture, point] = files_of(project, plan, target).map(|path| std::fs::read(path).ok());
        Some([picture?, point?])
    }

    /// Only an illustration, so a failure to keep it fails nothing.
    pub(crate) fn keep(project: &Project, plan: &Plan, target: &Target, jpeg: Vec<u8>, (x, y): (f64, f64)) {
        let [picture, point] = files_of(project, plan, target);
        _ = write_file(&picture, jpeg)
            .and_then(|()| write_file(&point, serde_json::json!({ "x": x, "y": y }).to_string()));
    }

    pub fn at(picture: PathBuf, point: &Path) -> Option<Self> {
        Some(Self { path: picture, ..serde_json::from_slice(&std::fs::read(point).ok()?).ok()? })
    }
}
