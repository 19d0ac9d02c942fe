//! Which files a team shares. The server's word is never enough to put any other kind on a machine.

use std::path::{Component, Path};

use trodden_flow::{Action, Examples, Flow, FlowFile, Source, fs, yaml};
use trodden_project::areas::AREA_FILE;
use trodden_project::suites::Suite;

use crate::wire::is_plain;

/// What flows upload and mocks answer with. Nothing here is run by any tool that finds it.
const DATA_ENDINGS: [&str; 18] = [
    "csv", "docx", "gif", "jpeg", "jpg", "json", "mp3", "mp4", "ods", "odt", "pdf", "png", "svg", "tsv", "txt", "webp",
    "xlsx", "zip",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flow,
    Suite,
    /// A lock, an area's file, or what shield and the audit keep beside a suite.
    Companion,
    Baseline,
    Data,
}

impl Kind {
    /// Both paths are from the project's root.
    pub fn of(path: &str, flows_folder: &str) -> Option<Self> {
        let lower = path.to_lowercase();
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
        let (folder, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let is_data = name.rsplit_once('.').is_some_and(|(_, ending)| DATA_ENDINGS.contains(&ending));
        let is_among_flows = path.strip_prefix(flows_folder).is_some_and(|rest| rest.starts_with('/'));
        Some(match () {
            () if !is_plain(path) => return None,
            () if trodden_flow::fs::is_flow(path) => Self::Flow,
            () if folder == "suites" && ends_with(&[".suite.yaml", ".suite.yml"]) => Self::Suite,
            () if name == AREA_FILE || ends_with(&[".lock.json", ".shield.json", ".audit.json"]) => Self::Companion,
            () if folder.ends_with(".shots") && ends_with(&[".png", ".json"]) => Self::Baseline,
            () if is_data && is_among_flows && name != "package.json" => Self::Data,
            () => return None,
        })
    }
}

/// A checkout on Windows has other line ends in the same files.
pub(super) fn normalised(path: &str, kind: Kind, bytes: Vec<u8>) -> Vec<u8> {
    match String::from_utf8(bytes) {
        Ok(text) if kind != Kind::Data && !path.ends_with(".png") => {
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into_bytes()
        }
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    }
}

/// A flow, its lock and its baselines have the same. They fit only each other, so they are shared together or not at all.
pub(super) fn family(path: &str) -> &str {
    let endings = [".shots/", ".lock.json", ".flow.yaml", ".flow.yml"];
    endings.iter().find_map(|ending| path.rfind(ending)).map_or(path, |end| &path[..end])
}

/// The paths that a file names, from the project's root, or else one that leads out of the project.
///
/// Any file may be named as a flow, so any that reads as one counts.
pub fn references(path: &str, bytes: &[u8]) -> Result<Vec<String>, String> {
    let Ok(text) = str::from_utf8(bytes) else { return Ok(Vec::new()) };
    let suite = yaml::from_source(&Source::new(path, text)).ok().filter(|_| Kind::of(path, "") == Some(Kind::Suite));
    let (listed, mut flow) = match (suite, as_flow(path, text)) {
        (Some((Suite { flows, before, after, .. }, _)), _) => {
            (flows, Flow { steps: before.0, cleanup: after.0, ..Flow::default() })
        }
        (None, flow) => (Vec::new(), flow.unwrap_or_default()),
    };
    let table = if let Some(Examples::File(table)) = flow.examples.take() { Some(table) } else { None };
    let named = flow.steps.iter().chain(&flow.cleanup).flat_map(|step| match &step.action {
        Action::Use(other) => vec![&other.flow],
        other => other.files(),
    });
    let named =
        named.chain(&table).map(|written| inside(path.rsplit_once('/').map_or("", |(folder, _)| folder), written));
    listed.iter().map(|entry| inside("", entry)).chain(named).collect()
}

pub(super) fn as_flow(path: &str, text: &str) -> Option<Flow> {
    let text = Some(text).filter(|text| text.len() as u64 <= yaml::LARGEST_FILE)?;
    FlowFile::parse(Source::new(path, text)).ok().map(|file| file.flow)
}

/// A path as a file in `folder` writes it, from the project's root.
pub fn inside(folder: &str, written: &str) -> Result<String, String> {
    let path = fs::tidy(&Path::new(folder).join(written.replace('\\', "/")));
    let is_plain =
        |part: Component<'_>| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    match path.components().all(is_plain) {
        true => Ok(path.to_string_lossy().replace('\\', "/")),
        false => Err(format!("it names `{written}`, which is hidden or outside the project")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tests_and_their_data_are_shared() {
        let shared =
            ["flows/a.flow.yaml", "auth/in.lock.json", "flows/a.shots/x.png", "suites/a.suite.yaml", "flows/a/b.csv"];
        assert_eq!(shared.iter().find(|path| Kind::of(path, "flows").is_none()), None);
        let others = [
            "trodden.yaml",
            "flows/trodden.yaml",
            "package.json",
            "flows/package.json",
            "flows/conftest.py",
            "requirements.txt",
            "flowsx/a.txt",
            "../a.flow.yaml",
            "/a.flow.yaml",
            "flows/../a.flow.yaml",
            ".github/a.flow.yaml",
            "C:a.flow.yaml",
            "flows\\..\\a.flow.yaml",
            "flows//a.flow.yaml",
        ];
        assert_eq!(others.iter().find(|path| Kind::of(path, "flows").is_some()), None);
        assert_eq!(Kind::of("requirements.txt", ""), None);
    }

    #[test]
    fn a_file_may_name_only_what_is_in_the_project() {
        let using = |path: &str| references("flows/a.txt", format!("name: A\nsteps:\n  - use: {path}\n").as_bytes());
        assert_eq!(using("../parts/b.flow.yaml"), Ok(vec!["parts/b.flow.yaml".into()]));
        assert!(["../../b.flow.yaml", "/b.flow.yaml", "../.env"].into_iter().all(|path| using(path).is_err()));
        assert!(references("suites/a.suite.yaml", b"name: A\nflows: [../other]").is_err());
    }
}
