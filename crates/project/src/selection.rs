//! Choosing flows by path, tag and name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use trodden_common::{Error, Result};
use trodden_flow::{Device, Diagnostic, Flow, FlowFile, Plan, Planner, fs};
use trodden_proof::Strength;

use crate::areas::{Area, Entry};
use crate::cases::Case;
use crate::lock::{FlowStatus, Lock, LockSummary, StrengthNote};
use crate::project::Project;
use crate::suites::SuiteFile;

/// Of files to read.
const LEAST_FOR_A_THREAD: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Files and folders. None means all of the project's flows.
    pub paths: Vec<PathBuf>,
    /// A flow needs any one of these.
    pub tags: Vec<String>,
    /// A regular expression for the flow's name or path, in any case.
    pub grep: Option<String>,
    /// Only this suite's flows, in its order and with its person. The other fields narrow it.
    pub suite: Option<String>,
    /// Who acts in flows that have no `as`, if no suite says.
    pub person: Option<String>,
}

#[derive(Clone)]
pub struct SelectedFlow {
    pub plan: Plan,
    /// The flow's id, or else its path.
    pub id: String,
    /// From the project's root.
    pub path: String,
    /// Its own file was named, not just a folder above it.
    pub is_named: bool,
    pub device: Option<Device>,
    /// What a matrix has set for this run of it.
    pub case: Case,
    pub status: FlowStatus,
    /// Absent until these very steps have been through the proof.
    pub strength: Option<Strength>,
    pub remark: Option<StrengthNote>,
    /// How long it took when it was last verified.
    pub verified_millis: Option<u64>,
    /// Who acts if the flow has no `as`: its suite's person.
    pub default_person: Option<String>,
}

pub struct LoadedFlows {
    pub flows: Vec<SelectedFlow>,
    pub problems: Vec<Diagnostic>,
}

/// What came of one file.
struct LoadedFile {
    file: Option<Arc<FlowFile>>,
    selected: Option<SelectedFlow>,
    found: Vec<Diagnostic>,
}

impl LoadedFlows {
    /// The flows, if there is no problem in any file.
    pub fn valid(self) -> Result<Vec<SelectedFlow>> {
        if self.problems.is_empty() { Ok(self.flows) } else { Err(self.problems.into()) }
    }

    /// Adds the damage in the flows' locks, of which a survey reads only the first lines.
    pub fn checking_locks(mut self) -> Self {
        self.problems.extend(self.flows.iter().filter_map(|flow| Lock::read(flow.plan.file.path()).err()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.flows.is_empty() && self.problems.is_empty()
    }
}

impl SelectedFlow {
    /// For a plan that is of no flow's file, and so has no lock.
    pub fn unlisted(project: &Project, plan: Plan) -> Result<Self> {
        let (flow, path) = (&plan.file.flow, project.name_of(plan.file.path()));
        Ok(Self {
            id: flow.id.clone().unwrap_or_else(|| path.clone()),
            device: flow.device.as_deref().map(Device::named).transpose().map_err(Error::Request)?,
            case: Case::default(),
            plan,
            path,
            is_named: true,
            status: FlowStatus::Unverified,
            strength: None,
            remark: None,
            verified_millis: None,
            default_person: None,
        })
    }

    pub fn flow(&self) -> &Flow {
        &self.plan.file.flow
    }

    /// A draft runs only if its own file was named.
    pub fn is_unnamed_draft(&self) -> bool {
        self.status == FlowStatus::Draft && !self.is_named
    }

    /// Such as "strong, reads only". Empty if it has no strength.
    pub fn strength_in_words(&self) -> String {
        let (strength, remark) = (self.strength.map(|it| it.to_string()), self.remark.map(|it| it.to_string()));
        Vec::from_iter(strength.into_iter().chain(remark)).join(", ")
    }

    /// All that a run of it reads but for the settings: flows, their locks, what they upload, and its baselines.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        let mut files = BTreeSet::new();
        for planned in self.plan.with_sign_ins().flat_map(|plan| &plan.steps) {
            files.extend([planned.file.path().to_owned(), crate::lock::path_for(planned.file.path())]);
            files.extend(planned.step.action.files().iter().map(|written| planned.path_of(written)));
        }
        files.extend(self.plan.table());
        let baselines = std::fs::read_dir(fs::baselines_of(self.plan.file.path()));
        files.extend(baselines.into_iter().flatten().flatten().map(|entry| entry.path()));
        files.retain(|path| path.is_file());
        files
    }
}

impl Selection {
    /// The chosen flows that are sound, in order, and every problem in the others.
    pub fn load(&self, project: &Project) -> Result<LoadedFlows> {
        let (grep, suite) = (self.grep.as_deref().map(parse_grep).transpose()?, self.suite(project)?);
        let person = suite.as_ref().and_then(|file| file.known_person(project)).or(self.person.as_deref());
        let (mut flows, mut problems, mut owners_of_ids) = (Vec::new(), Vec::new(), HashMap::new());
        let files = self.files(project, suite.as_ref(), &mut problems)?;
        let planner = project.planner();
        let read = |some: &[(PathBuf, bool)]| {
            let mut planner = planner.clone();
            Vec::from_iter(some.iter().map(|file| self.read(project, &mut planner, file, (grep.as_ref(), person))))
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut shares = files.chunks(files.len().div_ceil(cores).max(LEAST_FOR_A_THREAD));
        let own = shares.next().unwrap_or_default();
        let readings = std::thread::scope(|scope| {
            let others = Vec::from_iter(shares.map(|some| scope.spawn(|| read(some))));
            Vec::from_iter(
                [read(own)].into_iter().chain(others.into_iter().map(|it| it.join().expect("reading does not panic"))),
            )
        });
        for LoadedFile { file, selected, found } in readings.into_iter().flatten() {
            if let Some(file) = file
                && let Some(owner) = owners_of_ids.insert(project.id_of(&file), Arc::clone(&file))
            {
                problems.push(project.same_id(&file, &owner));
            }
            flows.extend(selected);
            problems.extend(found);
        }
        Ok(LoadedFlows { flows, problems })
    }

    fn read(
        &self,
        project: &Project,
        planner: &mut Planner,
        (path, is_named): &(PathBuf, bool),
        (grep, person): (Option<&Regex>, Option<&str>),
    ) -> LoadedFile {
        let file = match planner.read(path) {
            Ok(file) => file,
            Err(found) => return LoadedFile { file: None, selected: None, found },
        };
        let mut found = Vec::from_iter(project.shared_lock(path));
        let (path, flow, mut selected) = (project.name_of(path), &file.flow, None);
        let has_tag =
            |wanted: &String| flow.tags.iter().any(|tag| bare_tag(tag).eq_ignore_ascii_case(bare_tag(wanted)));
        if (self.tags.is_empty() || self.tags.iter().any(has_tag))
            && grep.is_none_or(|grep| grep.is_match(&flow.name) || grep.is_match(&path))
        {
            let device = flow.device.as_deref().map(Device::named).transpose().unwrap_or_else(|message| {
                found.push(Diagnostic::error(message, file.locate_key("device")));
                None
            });
            let planned = planner.plan_for(Arc::clone(&file), person);
            let summary = |plan: &Plan| LockSummary::of(plan, plan.browsers(&project.config.all_browsers()));
            match planned.and_then(|plan| Ok((summary(&plan).map_err(|it| vec![it])?, plan))) {
                Ok((LockSummary { status, strength, remark, millis }, plan)) => {
                    let (id, is_named) = (flow.id.clone().unwrap_or_else(|| path.clone()), *is_named);
                    let default_person = person.map(str::to_owned);
                    selected = Some(SelectedFlow {
                        plan,
                        id,
                        path,
                        is_named,
                        device,
                        case: Case::default(),
                        status,
                        strength,
                        remark,
                        verified_millis: millis,
                        default_person,
                    });
                }
                Err(problems) => found.extend(problems),
            }
        }
        LoadedFile { file: Some(file), selected, found }
    }

    pub fn of_file(path: impl Into<PathBuf>) -> Self {
        Self { paths: vec![path.into()], ..Self::default() }
    }

    pub fn is_everything(&self) -> bool {
        self.paths.is_empty() && self.tags.is_empty() && self.grep.is_none() && self.suite.is_none()
    }

    pub fn suite(&self, project: &Project) -> Result<Option<SuiteFile>> {
        self.suite.as_deref().map(|name| SuiteFile::named(project, name)).transpose()
    }

    /// Each file once, and whether it was named.
    fn files(
        &self,
        project: &Project,
        suite: Option<&SuiteFile>,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Vec<(PathBuf, bool)>> {
        let mut files = Vec::new();
        if self.paths.is_empty() && suite.is_none() && project.flows_folder().is_dir() {
            files = Area::read(&project.flows_folder(), problems)?.flows();
        }
        let mut named = HashSet::new();
        for path in &self.paths {
            if path.is_dir() {
                files.extend(Area::read(path, problems)?.flows());
            } else if !path.exists() {
                return Err(Error::Request(format!("there is no file or folder {}", path.display())));
            } else if self.paths.len() > 1 && path.to_string_lossy().ends_with(".lock.json") {
                // A shell's pattern such as `flows/sign-*` takes the locks along.
            } else if is_code(path) {
                return Err(Error::Request(format!(
                    "{0} is not a flow; convert it with `trodden import {0}`",
                    path.display()
                )));
            } else {
                named.insert(project.name_of(path));
                files.push(fs::tidy(path));
            }
        }
        if let Some(suite) = suite {
            let within = (!self.paths.is_empty()).then_some(&files[..]);
            files = suite.flows_among(project, within, &named, problems)?;
        }
        let mut seen = HashSet::new();
        let once = |file: PathBuf| {
            let name = project.name_of(&file);
            Some((file, named.contains(&name))).filter(|_| seen.insert(name))
        };
        Ok(files.into_iter().filter_map(once).collect())
    }
}

pub fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["ts", "js", "mts", "mjs", "cts", "cjs"].iter().any(|known| ending == *known))
}

fn bare_tag(tag: &str) -> &str {
    tag.trim_start_matches('@')
}

fn parse_grep(pattern: &str) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).case_insensitive(true).build();
    built.map_err(|error| Error::Request(format!("--grep takes a regular expression: {error}")))
}

impl SuiteFile {
    pub fn selection(&self) -> Selection {
        Selection { suite: Some(self.suite.name.clone()), ..Selection::default() }
    }
}

impl Selection {
    /// Finds the mistakes in every suite, and in its flows as it would run them. Gives the number of suites.
    pub fn check_suites(project: &Project, problems: &mut Vec<Diagnostic>) -> Result<usize> {
        let suites = crate::suites::all(project, problems)?;
        problems.extend(project.setup(None).err().into_iter().flatten());
        for file in &suites {
            let found = project.setup(Some(file.path())).err().into_iter().flatten();
            problems.extend(found.filter(|it| it.location.path != project.config_path()));
            match file.selection().load(project) {
                Ok(survey) => problems.extend(survey.problems),
                Err(Error::Files(found)) => problems.extend(found),
                Err(other) => return Err(other),
            }
        }
        Ok(suites.len())
    }

    /// The project's areas with `flows` in them. Flows from outside the folder of flows come last.
    pub fn tree(&self, project: &Project, flows: &[SelectedFlow]) -> Result<Area> {
        let folder = project.flows_folder();
        let mut root = if folder.is_dir() { Area::read(&folder, &mut Vec::new())? } else { Area::empty(&folder) };
        let mut unplaced: HashSet<_> = flows.iter().map(|flow| flow.path.as_str()).collect();
        root.prune(&mut |path| unplaced.remove(&*project.name_of(path)), self.is_everything());
        let outside = flows.iter().filter(|flow| unplaced.contains(&*flow.path));
        root.entries.extend(outside.map(|flow| Entry::Flow(flow.plan.file.path().to_owned())));
        Ok(root)
    }
}
