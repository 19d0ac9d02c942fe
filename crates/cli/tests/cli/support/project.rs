//! A user's folder, on a machine of its own as far as Trodden can tell.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::command::Trodden;
use super::{Outcome, Server};

pub struct Project {
    root: TempDir,
    /// Trodden's home and temporary folder.
    home: TempDir,
    has_short_waits: bool,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

impl Project {
    pub fn empty() -> Self {
        Self { root: TempDir::new().unwrap(), home: TempDir::new().unwrap(), has_short_waits: false }
    }

    /// For an app whose pages set no timers, so that nothing comes after a pause.
    pub fn with_short_waits(self) -> Self {
        Self { has_short_waits: true, ..self }
    }

    /// A project whose trodden.yaml has the server's address.
    pub fn of(server: &Server) -> Self {
        let project = Self::empty();
        project.write("trodden.yaml", format!("url: {}\n", server.url()));
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes `flows/NAME.flow.yaml`. Each step is one line of YAML, and the first is on line 3.
    pub fn flow(&self, name: &str, steps: &[&str]) -> &Self {
        self.flow_with(name, "", steps)
    }

    /// Like [`Self::flow`], with more `fields` after the steps.
    pub fn flow_with(&self, name: &str, fields: &str, steps: &[&str]) -> &Self {
        let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
        self.write(&format!("flows/{name}.flow.yaml"), format!("name: {name}\nsteps:\n{steps}{fields}\n"))
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(path)
    }

    /// For `TRODDEN_CHROME`: a browser to which `host` is this machine, though Trodden takes it for another.
    pub fn browser_with_alias(&self, host: &str) -> PathBuf {
        let browser = trodden_browser::find::executable(false).unwrap();
        self.script(
            ".browser",
            &format!(r#"exec "{}" "--host-resolver-rules=MAP {host} 127.0.0.1" "$@""#, browser.display()),
        )
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn picture(&self, path: &serde_json::Value) -> image::RgbImage {
        image::open(self.path(path.as_str().expect("a picture's path"))).unwrap().into_rgb8()
    }

    pub fn trace(&self, path: &serde_json::Value) -> serde_json::Value {
        serde_json::from_str(&text_of(&self.path(path.as_str().expect("a trace's path")))).unwrap()
    }

    /// Every file in the project, and in the home and temporary folder.
    pub fn all_files(&self) -> Vec<PathBuf> {
        let entries = WalkDir::new(self.root.path()).into_iter().chain(WalkDir::new(self.home())).flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
    }

    /// Asserts that no file and none of the outputs holds one of the secrets.
    #[track_caller]
    pub fn keeps_secret(&self, secrets: &[String], outputs: &[&Outcome]) {
        let written = self.all_files().into_iter().map(|path| (path.display().to_string(), text_of(&path)));
        for (place, text) in written.chain(outputs.iter().map(|it| (it.output(), it.output()))) {
            assert_eq!(secrets.iter().find(|secret| text.contains(*secret)), None, "in {place}");
        }
    }

    /// A command that can be given more before it is run. `line` is split at spaces.
    pub fn command(&self, line: &str) -> Trodden {
        let command = Trodden::new(self.root.path(), self.home()).args(line.split_whitespace());
        if self.has_short_waits { command.env("TRODDEN_WAITS", "0.3") } else { command }
    }

    pub fn trodden(&self, line: &str) -> Outcome {
        self.command(line).run()
    }
}

/// A trace is unpacked.
fn text_of(path: &Path) -> String {
    let bytes = fs::read(path).unwrap();
    match path.to_string_lossy().ends_with(".json.gz") {
        true => std::io::read_to_string(flate2::read::GzDecoder::new(&bytes[..])).unwrap(),
        false => String::from_utf8_lossy(&bytes).into_owned(),
    }
}
