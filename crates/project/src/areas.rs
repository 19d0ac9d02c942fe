//! Areas: the folders of flows, each with an optional file that names, orders and describes it.

mod arrange;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use trodden_flow::fs::is_flow;
use trodden_flow::yaml::{self, Node};
use trodden_flow::{Diagnostic, FLOW_SUFFIX, Source, closest, fs};
use walkdir::{DirEntry, WalkDir};

pub use self::arrange::{add_to_plan, create, place};
use crate::{Error, Project, Result, SelectedFlow, Selection};

pub const AREA_FILE: &str = "_area.yaml";

/// What a folder of flows says about itself, in `_area.yaml`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AreaFile {
    /// The default is the folder's name.
    pub name: Option<String>,
    /// Names of flow files and folders in this folder. Those left out come after them, by name.
    pub order: Vec<String>,
    /// What this part of the app must do, in Markdown.
    pub spec: Option<String>,
    /// How it is to be tested, in Markdown.
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Area {
    pub name: String,
    /// From the current folder, as are the paths of its flows.
    pub folder: PathBuf,
    pub spec: Option<String>,
    pub plan: Option<String>,
    /// In order.
    pub entries: Vec<Entry>,
    #[serde(skip)]
    has_file: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Flow(PathBuf),
    Area(Area),
}

/// The project's areas with `flows` in them. Flows from outside the folder of flows come last.
pub fn tree(project: &Project, selection: &Selection, flows: &[SelectedFlow]) -> Result<Area> {
    let folder = project.flows_folder();
    let mut root = if folder.is_dir() { Area::read(&folder, &mut Vec::new())? } else { Area::empty(&folder) };
    let mut unplaced: HashSet<_> = flows.iter().map(|flow| flow.path.as_str()).collect();
    root.prune(&mut |path| unplaced.remove(&*project.name_of(path)), selection.is_everything());
    let outside = flows.iter().filter(|flow| unplaced.contains(&*flow.path));
    root.entries.extend(outside.map(|flow| Entry::Flow(flow.plan.file.path().to_owned())));
    Ok(root)
}

impl Area {
    /// A folder and all below it. One with neither flows nor an area's file is no area.
    pub fn read(folder: &Path, problems: &mut Vec<Diagnostic>) -> Result<Self> {
        let is_the_users = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
        };
        let (mut area, mut parents) = (Self::empty(folder), Vec::<Self>::new());
        let mut close_down_to = |depth: usize, area: &mut Self, parents: &mut Vec<Self>| {
            while parents.len() > depth {
                let mut closed = std::mem::replace(area, parents.pop().expect("it is not empty"));
                closed.apply_file(problems);
                if closed.has_file || !closed.entries.is_empty() {
                    area.entries.push(Entry::Area(closed));
                }
            }
        };
        let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_the_users) {
            let entry = entry.map_err(|error| Error::Request(format!("cannot read the flows: {error}")))?;
            close_down_to(entry.depth() - 1, &mut area, &mut parents);
            if entry.file_type().is_dir() {
                parents.push(std::mem::replace(&mut area, Self::empty(entry.path())));
            } else if entry.file_name() == AREA_FILE {
                area.has_file = true;
            } else if entry.file_type().is_file() && is_flow(entry.path()) {
                area.entries.push(Entry::Flow(fs::tidy(entry.path())));
            }
        }
        close_down_to(0, &mut area, &mut parents);
        area.apply_file(problems);
        Ok(area)
    }

    pub fn areas(&self) -> impl Iterator<Item = &Self> {
        self.entries.iter().filter_map(|entry| if let Entry::Area(area) = entry { Some(area) } else { None })
    }

    /// The files of its flows and of those of its sub-areas, in order.
    pub fn flows(&self) -> Vec<PathBuf> {
        let of_entry = |entry: &Entry| match entry {
            Entry::Flow(path) => vec![path.clone()],
            Entry::Area(area) => area.flows(),
        };
        self.entries.iter().flat_map(of_entry).collect()
    }

    pub(crate) fn empty(folder: &Path) -> Self {
        let name = folder.file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned());
        Self { name, folder: fs::tidy(folder), ..Self::default() }
    }

    fn apply_file(&mut self, problems: &mut Vec<Diagnostic>) {
        if !self.has_file {
            return;
        }
        let Ok(source) = Source::read(&self.folder.join(AREA_FILE), yaml::LARGEST_FILE).map_err(|it| problems.push(it))
        else {
            return;
        };
        let Ok((file, root)) = yaml::from_source::<AreaFile>(&source).map_err(|it| problems.extend(it)) else { return };
        let order: Vec<_> = file.order.iter().map(|name| name.trim_end_matches('/')).collect();
        let names: Vec<_> = self.entries.iter().map(Entry::file_name).collect();
        let nodes = root.get("order").map_or(&[][..], Node::items);
        for (index, (name, node)) in order.iter().zip(nodes).enumerate() {
            let problem = |message| source.error(message, node.span.clone());
            if order[..index].contains(name) {
                problems.push(problem(format!("`{name}` is in the order already")));
            } else if !names.iter().any(|known| known == name) && !self.folder.join(name).is_dir() {
                // Their common ending would make any two flows look alike.
                let stems = names.iter().map(|known| known.trim_end_matches(FLOW_SUFFIX));
                let meant = closest(name.trim_end_matches(FLOW_SUFFIX), stems)
                    .and_then(|meant| names.iter().find(|known| known.trim_end_matches(FLOW_SUFFIX) == meant));
                let help = meant.map_or("if it was moved or deleted, take it out of the order".into(), |meant| {
                    format!("did you mean `{meant}`?")
                });
                problems.push(problem(format!("this area has no flow or folder `{name}`")).with_help(help));
            }
        }
        self.entries.sort_by_cached_key(|entry| {
            let own = entry.file_name();
            order.iter().position(|name| *name == own).unwrap_or(usize::MAX)
        });
        self.name = file.name.unwrap_or(std::mem::take(&mut self.name));
        (self.spec, self.plan) = (file.spec, file.plan);
    }

    fn prune(&mut self, is_wanted: &mut impl FnMut(&Path) -> bool, keep_empty_areas: bool) {
        self.entries.retain_mut(|entry| match entry {
            Entry::Flow(path) => is_wanted(path),
            Entry::Area(area) => {
                area.prune(is_wanted, keep_empty_areas);
                keep_empty_areas || !area.entries.is_empty()
            }
        });
    }
}

impl Entry {
    fn file_name(&self) -> String {
        let (Self::Flow(path) | Self::Area(Area { folder: path, .. })) = self;
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}
