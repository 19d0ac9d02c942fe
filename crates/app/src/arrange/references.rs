//! The files that name flows by their paths: other flows, the suites and trodden.yaml.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result};
use trodden_flow::{FlowFile, Plan, Planner, Source};
use trodden_project::Project;
use trodden_project::suites::{self, SuiteFile};

use super::order::{Order, file_name};
use super::source_of;

pub struct References {
    /// By their names: those of the areas, and all that these, the suites and the sign-ins lead to.
    pub flows: BTreeMap<String, FlowFile>,
    pub suites: Vec<SuiteFile>,
    pub settings: Source,
    /// The flows, and the files with set-ups, whose steps cannot be read.
    broken: Vec<Source>,
    /// The suites that cannot be read. Any of them may list any area.
    broken_suites: Vec<PathBuf>,
}

const SETUP_KEYS: [&str; 2] = ["before", "after"];

/// The steps under `before` and `after` of a suite or of trodden.yaml, each with its key.
pub fn setups(source: &Source) -> impl Iterator<Item = (&'static str, FlowFile)> {
    let steps = |key| Some((key, FlowFile::of_key(source.clone(), key, String::new()).ok()??));
    SETUP_KEYS.into_iter().filter_map(steps)
}

/// The names of the flows and files that a flow names.
pub fn named_by(project: &Project, file: &FlowFile) -> Vec<String> {
    file.flow.paths().iter().map(|written| project.name_of(&file.folder().join(written.replace('\\', "/")))).collect()
}

/// The name of what a suite's entry, or a person's `sign_in`, leads to.
pub fn name_of_entry(project: &Project, written: &str) -> String {
    project.name_of(&project.path_of(written))
}

pub fn plan_at(project: &Project, planner: &mut Planner, name: &str, person: Option<&str>) -> Option<Plan> {
    planner.read(&project.path_of(name)).and_then(|file| planner.plan_for(file, person)).ok()
}

/// Every flow that something in the project leads to, wherever it is, and the files that those name.
pub fn files_in_use(project: &Project) -> Result<Vec<PathBuf>> {
    let References { flows, broken, .. } = References::read(project, &Order::read(project)?)?;
    let names = flows.values().flat_map(|file| named_by(project, file)).chain(flows.keys().cloned());
    Ok(names.map(|name| project.path_of(&name)).chain(broken.into_iter().map(|source| source.path)).collect())
}

/// As much of it as can be searched for a name, whatever its encoding.
fn roughly_read(path: &Path) -> Source {
    Source::new(path, String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).replace('\0', ""))
}

impl References {
    pub fn read(project: &Project, order: &Order) -> Result<Self> {
        let mut problems = Vec::new();
        let (suites, settings) = (suites::all(project, &mut problems)?, source_of(&project.config_path())?);
        let with_problems = problems.into_iter().map(|problem| problem.location.path);
        let broken_suites = with_problems.filter(|path| !suites.iter().any(|file| file.path() == path)).collect();
        let of_settings = project.config.paths().into_iter().map(|(_, written)| written);
        let listed = suites.iter().flat_map(|file| file.suite.flows.clone()).chain(of_settings);
        let mut waiting =
            Vec::from_iter(listed.map(|written| name_of_entry(project, &written)).chain(order.all_flows()));
        let mut broken = Vec::new();
        for source in suites.iter().map(SuiteFile::source).chain([&settings]) {
            waiting.extend(setups(source).flat_map(|(_, steps)| named_by(project, &steps)));
            let has_mistakes = |key: &&str| FlowFile::of_key(source.clone(), key, String::new()).is_err();
            broken.extend(SETUP_KEYS.iter().any(has_mistakes).then(|| source.clone()));
        }
        let (mut flows, mut seen) = (BTreeMap::new(), HashSet::new());
        while let Some(name) = waiting.pop() {
            let path = project.path_of(&name);
            if !(trodden_flow::fs::is_flow(&name) && seen.insert(name.clone()) && path.is_file()) {
                continue;
            }
            match FlowFile::read(&path) {
                Ok(file) => {
                    waiting.extend(named_by(project, &file));
                    flows.insert(name, file);
                }
                Err(_) => broken.push(roughly_read(&path)),
            }
        }
        Ok(Self { flows, suites, settings, broken, broken_suites })
    }

    pub fn parts(&self) -> impl Iterator<Item = &String> {
        self.flows.iter().filter(|(_, file)| file.flow.is_part()).map(|(name, _)| name)
    }

    /// The steps of the suites' set-ups and of the project's.
    pub fn setups(&self) -> impl Iterator<Item = FlowFile> {
        self.suites.iter().map(SuiteFile::source).chain([&self.settings]).flat_map(setups).map(|(_, steps)| steps)
    }

    /// Each flow's, once for each person that a suite may give it: the flow's name, that person and the plan.
    pub fn plans(&self, project: &Project) -> Vec<(String, Option<String>, Plan)> {
        let of_suites = self.suites.iter().map(|file| file.suite.person.clone());
        let (people, mut planner) = (HashSet::<_>::from_iter(of_suites.chain([None])), project.planner());
        let cases = self.flows.keys().flat_map(|name| people.iter().map(move |person| (name, person)));
        let plan = |(name, person): (&String, &Option<String>)| {
            Some((name.clone(), person.clone(), plan_at(project, &mut planner, name, person.as_deref())?))
        };
        cases.filter_map(plan).collect()
    }

    pub fn refuse_broken_suites(&self, project: &Project) -> Result<()> {
        refuse(project, self.broken_suites.first(), "what it runs is not known")
    }

    /// Paths in a file with mistakes cannot be followed. So there may be none that is moved, or that mentions `name`.
    pub fn refuse_broken(&self, project: &Project, name: &str) -> Result<()> {
        let is_concerned = |it: &&Source| it.path.starts_with(project.path_of(name)) || mentions(it, name);
        refuse(project, self.broken.iter().find(is_concerned).map(|it| &it.path), "its paths cannot follow")
    }

    /// For a deletion, which a file with mistakes may be a part of.
    pub fn refuse_broken_users(&self, project: &Project, name: &str) -> Result<()> {
        let is_concerned = |it: &&Source| !it.path.starts_with(project.path_of(name)) && mentions(it, name);
        refuse(project, self.broken.iter().find(is_concerned).map(|it| &it.path), &format!("it may need {name}"))
    }
}

fn mentions(source: &Source, name: &str) -> bool {
    source.text.contains(file_name(name))
}

fn refuse(project: &Project, broken: Option<&PathBuf>, consequence: &str) -> Result<()> {
    let why = |path: &PathBuf| format!("{} has mistakes, so {consequence}; mend it first", project.name_of(path));
    broken.map_or(Ok(()), |path| Err(Error::Request(why(path))))
}
