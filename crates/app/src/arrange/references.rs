//! The files that name flows by their paths: other flows, the suites and trodden.yaml.

use std::collections::{BTreeMap, HashSet};

use trodden_common::{Error, Result};
use trodden_flow::{FlowFile, Source, yaml};
use trodden_project::Project;
use trodden_project::suites::{self, SuiteFile};

use super::order::{Order, file_name};
use super::source_of;

pub struct References {
    /// By their names: those of the areas, and all that these, the suites and the sign-ins lead to.
    pub flows: BTreeMap<String, FlowFile>,
    pub suites: Vec<SuiteFile>,
    pub settings: Source,
    /// Those that cannot be read as what they should be.
    broken: Vec<Source>,
}

/// The steps under `before` and `after` of a suite or of trodden.yaml, each with its key.
pub fn setups(source: &Source) -> impl Iterator<Item = (&'static str, FlowFile)> {
    let steps = |key| Some((key, FlowFile::of_key(source.clone(), key, String::new()).ok()??));
    ["before", "after"].into_iter().filter_map(steps)
}

/// The names of the flows and files that a flow names.
pub fn named_by(project: &Project, file: &FlowFile) -> Vec<String> {
    file.flow.paths().iter().map(|written| project.name_of(&file.folder().join(written.replace('\\', "/")))).collect()
}

/// The name of what a suite's entry, or a person's `sign_in`, leads to.
pub fn name_of_entry(project: &Project, written: &str) -> String {
    project.name_of(&project.path_of(written))
}

impl References {
    pub fn read(project: &Project, order: &Order) -> Result<Self> {
        let mut problems = Vec::new();
        let (suites, settings) = (suites::all(project, &mut problems)?, source_of(&project.config_path())?);
        let read = |path: &_| Source::read(path, yaml::LARGEST_FILE).ok();
        let mut broken = Vec::from_iter(problems.iter().filter_map(|problem| read(&problem.location.path)));
        let sign_ins = project.config.people.values().filter_map(|person| person.sign_in.as_ref());
        let listed = suites.iter().flat_map(|file| &file.suite.flows).chain(sign_ins);
        let mut waiting =
            Vec::from_iter(listed.map(|written| name_of_entry(project, written)).chain(order.all_flows()));
        for (_, steps) in suites.iter().map(SuiteFile::source).chain([&settings]).flat_map(setups) {
            waiting.extend(named_by(project, &steps));
        }
        let (mut flows, mut seen) = (BTreeMap::new(), HashSet::new());
        while let Some(name) = waiting.pop() {
            let is_new = trodden_flow::fs::is_flow(&name) && seen.insert(name.clone());
            let Some(source) = is_new.then(|| read(&project.path_of(&name))).flatten() else { continue };
            match FlowFile::parse(source.clone()) {
                Ok(file) => {
                    waiting.extend(named_by(project, &file));
                    flows.insert(name, file);
                }
                Err(_) => broken.push(source),
            }
        }
        Ok(Self { flows, suites, settings, broken })
    }

    pub fn parts(&self) -> impl Iterator<Item = &String> {
        self.flows.iter().filter(|(_, file)| file.flow.is_part()).map(|(name, _)| name)
    }

    /// Paths in a file with mistakes cannot be followed. So there may be none that is moved, or that mentions `name`.
    pub fn refuse_broken(&self, project: &Project, name: &str) -> Result<()> {
        let is_concerned =
            |source: &&Source| source.path.starts_with(project.path_of(name)) || source.text.contains(file_name(name));
        match self.broken.iter().find(is_concerned).map(|source| project.name_of(&source.path)) {
            Some(file) => {
                Err(Error::Request(format!("{file} has mistakes, so its paths cannot follow; mend it first")))
            }
            None => Ok(()),
        }
    }
}
