//! Suites: named, ordered lists of flows, each in a file of its own in `suites/`.

mod edit;
mod members;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result};
use trodden_flow::yaml::{self, Node};
use trodden_flow::{Diagnostic, Location, Source, Steps, closest};

pub use self::edit::{Added, Details, add, create, delete, remove, reorder};
use crate::cases::Matrix;
use crate::project::{Project, SUITES_FOLDER};

const SUITE_SUFFIX: &str = ".suite.yaml";

/// A named, ordered list of flows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suite {
    pub name: String,
    /// What the suite covers.
    #[serde(default)]
    pub description: Option<String>,
    /// Why these tests exist.
    #[serde(default)]
    pub intent: Option<String>,
    #[serde(default, rename = "type")]
    pub kind: SuiteKind,
    /// Who acts in flows that have no `as`: a person or a role from trodden.yaml.
    #[serde(default, rename = "as")]
    pub person: Option<String>,
    /// Let the flows overlap. They still start in order.
    #[serde(default)]
    pub parallel: bool,
    #[serde(default, skip_serializing_if = "Matrix::is_empty")]
    pub matrix: Matrix,
    /// Steps that run once before its flows, which can read what they store.
    #[serde(default, skip_serializing_if = "Steps::is_empty")]
    pub before: Steps,
    /// Steps that run once after its flows, however they have ended.
    #[serde(default, skip_serializing_if = "Steps::is_empty")]
    pub after: Steps,
    /// Flow files and folders of them, from the project's root, in the order that they run.
    pub flows: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuiteKind {
    #[default]
    Functional,
    Security,
}

/// A suite together with the text that it was read from.
#[derive(Clone, Debug)]
pub struct SuiteFile {
    pub suite: Suite,
    source: Source,
    root: Node,
}

/// The project's sound suites, by their files' names.
pub fn all(project: &Project, problems: &mut Vec<Diagnostic>) -> Result<Vec<SuiteFile>> {
    let folder = project.root.join(SUITES_FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| Error::Request(format!("cannot read the suites: {error}")))?;
    paths.retain(|path| stem(path).is_some());
    paths.sort();
    let mut suites: Vec<SuiteFile> = Vec::new();
    for path in paths {
        let source = Source::read(&path, yaml::LARGEST_FILE).map_err(|problem| vec![problem]);
        let Ok(file) = source.and_then(SuiteFile::parse).map_err(|found| problems.extend(found)) else { continue };
        if let Some(twin) = suites.iter().find(|other| other.is_called(&file.suite.name)) {
            problems
                .push(Diagnostic::error(format!("{} has this name too", twin.path().display()), file.locate("name")));
        }
        suites.push(file);
    }
    Ok(suites)
}

impl SuiteFile {
    /// The suite with that name, in any case, or else the one whose file is `NAME.suite.yaml`.
    pub fn named(project: &Project, name: &str) -> Result<Self> {
        if let Some(found) = Self::find(project, name)? {
            return Ok(found);
        }
        let suites = all(project, &mut Vec::new())?;
        let help = match closest(name, suites.iter().map(|file| &*file.suite.name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`trodden suite show` lists them".to_owned(),
        };
        Err(Error::Request(format!("there is no suite `{name}`; {help}")))
    }

    /// Like [`Self::named`], for a suite that need not exist.
    pub fn find(project: &Project, name: &str) -> Result<Option<Self>> {
        let mut problems = Vec::new();
        let suites = all(project, &mut problems)?;
        let called: Vec<_> = suites.iter().filter(|file| file.is_called(name)).collect();
        match called.first().copied().or_else(|| suites.iter().find(|file| stem(file.path()) == Some(name))) {
            Some(found) if called.len() <= 1 => Ok(Some(found.clone())),
            // A file that cannot be read may be the one that is meant.
            _ if !problems.is_empty() => Err(problems.into()),
            _ => Ok(None),
        }
    }

    fn parse(source: Source) -> Result<Self, Vec<Diagnostic>> {
        let (suite, root) = yaml::from_source(&source)?;
        let file = Self { suite, source, root };
        file.suite.matrix.cases().map_err(|message| vec![Diagnostic::error(message, file.locate("matrix"))])?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// Its file's name, by which [`Self::named`] finds it too.
    pub fn id(&self) -> &str {
        stem(self.path()).unwrap_or_default()
    }

    fn is_called(&self, name: &str) -> bool {
        self.suite.name.trim().to_lowercase() == name.trim().to_lowercase()
    }

    fn locate(&self, key: &str) -> Location {
        self.source.locate(self.root.get(key).map_or(0..0, |value| value.span.clone()))
    }
}

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    name.strip_suffix(SUITE_SUFFIX).or_else(|| name.strip_suffix(".suite.yml"))
}

trodden_flow::display_as_written!(SuiteKind);
