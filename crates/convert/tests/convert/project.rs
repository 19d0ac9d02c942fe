//! A folder of flows, and their export into its `out`.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use trodden_convert::{ExportOptions, ExportedSpec, Imported, Importer, export, support_module};
use trodden_flow::{Diagnostic, Planner, fs};

const PEOPLE: &str = r#"{
    "buyer": { "email": "buyer-{{unique}}@shop.test" },
    "seller": { "username": "sam", "totp": "{{SELLER_KEY}}", "sign_in": "flows/sign-in.flow.yaml", "start": "/desk" }
}"#;

pub struct Project {
    folder: TempDir,
    pub options: ExportOptions,
}

impl Project {
    /// A copy of `shop`, under the workspace so that Node finds its `node_modules`.
    pub fn new() -> Self {
        let project = Self { folder: tempfile::tempdir_in(scratch()).unwrap(), options: ExportOptions::default() };
        for folder in ["", "flows"] {
            let shop = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/convert/shop").join(folder);
            for entry in shop.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
                project.write(Path::new(folder).join(entry.file_name()), std::fs::read(entry.path()).unwrap());
            }
        }
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    /// Exports `flows/NAME.flow.yaml` as `out/shop/NAME.spec.ts`.
    pub fn try_export(&self, name: &str) -> Result<ExportedSpec, Diagnostic> {
        let mut planner = Planner::new(self.folder.path(), serde_json::from_str(PEOPLE).unwrap());
        let plan = planner.read(&self.path(format!("flows/{name}.flow.yaml"))).and_then(|file| planner.plan(file));
        let spec_path = PathBuf::from(format!("shop/{name}.spec.ts"));
        let spec = export(
            &plan.unwrap(),
            &spec_path,
            &ExportOptions { flows_folder: self.path("flows"), ..self.options.clone() },
        )?;
        self.write(Path::new("out").join(spec_path), &spec.code);
        spec.companions.iter().for_each(|file| self.write(Path::new("out").join(&file.path), &file.content));
        let support = support_module(
            [(self.path("new.ts").as_path(), &b"import { test } from './trodden.js'"[..])].into_iter(),
            &self.path("out"),
        );
        support.iter().for_each(|file| self.write(Path::new("out").join(&file.path), &file.content));
        Ok(spec)
    }

    pub fn export_text(&self, name: &str, flow: &str) -> ExportedSpec {
        self.write(format!("flows/{name}.flow.yaml"), flow);
        self.try_export(name).unwrap()
    }

    /// Playwright starts a new worker and browser after each failure, unless the test is marked as one that fails.
    pub fn export_failing(&self, name: &str, flow: &str) {
        let code = self.export_text(name, flow).code;
        self.write(format!("out/shop/{name}.spec.ts"), code + "test.fail();\n");
    }

    pub fn import(&self, name: &str) -> Imported {
        Importer::new(&self.path("flows")).import(&self.path(format!("out/shop/{name}.spec.ts")))
    }

    /// A script of a package in the workspace's `node_modules`.
    pub fn tool(&self, script: &str) -> Command {
        let script = workspace().join("node_modules").join(script);
        assert!(script.exists(), "{} is missing; run `npm ci`", script.display());
        let mut command = Command::new("node");
        command.arg(script).current_dir(self.folder.path()).env("NO_COLOR", "1").env_remove("FORCE_COLOR");
        command
    }
}

#[track_caller]
pub fn succeed(command: &mut Command) {
    let output = command.output().expect("Node is installed");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{out}{err}");
}

fn workspace() -> PathBuf {
    fs::tidy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
}

fn scratch() -> PathBuf {
    let folder = workspace().join("target/tmp");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
