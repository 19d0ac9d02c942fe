//! A browser that is shown in a page: its pictures come in, and the person's pointer, keys and files go out.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use tokio::sync::{mpsc, watch};
use trodden_app::record::Control;
use trodden_common::{Error, Result, write_file};

pub struct Screen {
    controls: mpsc::UnboundedSender<Control>,
    /// The latest, as a JPEG in base64.
    pub picture: watch::Sender<String>,
    /// For the files that the person gives the page.
    uploads: tempfile::TempDir,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Input {
    Files { files: Vec<Upload> },
    Control(Control),
}

#[derive(Deserialize)]
pub struct Upload {
    name: String,
    base64: String,
}

impl Screen {
    /// With the end that the use case takes the person's input from.
    pub fn open() -> Result<(Self, mpsc::UnboundedReceiver<Control>)> {
        let uploads = trodden_flow::fs::private_folder("trodden-uploads-", None);
        let (uploads, (controls, received)) =
            (uploads.map_err(Error::writing(&std::env::temp_dir()))?, mpsc::unbounded_channel());
        Ok((Self { controls, picture: Default::default(), uploads }, received))
    }

    /// `None` if a file among them cannot be kept.
    pub fn pass(&self, inputs: Vec<Input>) -> Option<()> {
        for input in inputs {
            _ = self.controls.send(match input {
                Input::Files { files } => {
                    Control::Files(files.into_iter().map(|it| self.keep(it)).collect::<Option<_>>()?)
                }
                Input::Control(control) => control,
            });
        }
        Some(())
    }

    fn keep(&self, Upload { name, base64 }: Upload) -> Option<PathBuf> {
        let path = self.uploads.path().join(trodden_common::unique()).join(Path::new(&name).file_name()?);
        write_file(&path, BASE64_STANDARD.decode(base64).ok()?).ok().map(|()| path)
    }
}
