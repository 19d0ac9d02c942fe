//! Areas: the folders of flows, each with an optional file that names, orders and describes it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trodden_common::{Error, Result, write_file};
use trodden_flow::fs::{self, is_flow};
use trodden_flow::yaml::{self, Node};
use trodden_flow::{Diagnostic, Source};
use walkdir::{DirEntry, WalkDir};

use crate::settings::with_key;

pub const AREA_FILE: &str = "_area.yaml";

/// What a folder of flows says about itself, in `_area.yaml`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AreaFile {
    /// The default is the folder's name.
    pub name: Option<String>,
    /// Names of flow files and folders in this folder. Those left out come after them, by name. One that is gone is passed over.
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
        let nodes = root.get("order").map_or(&[][..], Node::items);
        for (index, (name, node)) in order.iter().zip(nodes).enumerate() {
            if order[..index].contains(name) {
                problems.push(source.error(format!("`{name}` is in the order already"), node.span.clone()));
            }
        }
        self.entries.sort_by_cached_key(|entry| {
            let own = entry.file_name();
            order.iter().position(|name| *name == own).unwrap_or(usize::MAX)
        });
        self.name = file.name.unwrap_or(std::mem::take(&mut self.name));
        (self.spec, self.plan) = (file.spec, file.plan);
    }

    pub(crate) fn prune(&mut self, is_wanted: &mut impl FnMut(&Path) -> bool, keep_empty_areas: bool) {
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
    pub fn file_name(&self) -> String {
        let (Self::Flow(path) | Self::Area(Area { folder: path, .. })) = self;
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Gives the new area's folder.
pub fn create(parent: &Path, name: &str) -> Result<PathBuf> {
    let (name, folder) = (name.trim(), parent.join(fs::slug(name)));
    if name.is_empty() {
        return Err(Error::Request("an area needs a name".into()));
    } else if folder.join(AREA_FILE).exists()
        || (folder.is_dir() && !Area::read(&folder, &mut Vec::new())?.entries.is_empty())
    {
        return Err(Error::Request(format!("there is an area `{name}` here already")));
    }
    write_file(&folder.join(AREA_FILE), yaml::to_string(&json!({ "name": name }))).map(|()| folder)
}

/// Adds Markdown to the `plan` of the area in `folder`, unless it has that text. All else in its file stays as it is.
pub fn add_to_plan(folder: &Path, name: &str, more: &str) -> Result<()> {
    let path = folder.join(AREA_FILE);
    let source = if path.exists() {
        Source::read(&path, yaml::LARGEST_FILE)?
    } else {
        Source::new(&path, yaml::to_string(&json!({ "name": name })))
    };
    let earlier = yaml::from_source::<AreaFile>(&source)?.0.plan.unwrap_or_default();
    if earlier.contains(more.trim()) {
        return Ok(());
    }
    write_file(&path, with_key(&source, &["plan"], &format!("{}\n\n{more}", earlier.trim()).trim().into())?)
}
