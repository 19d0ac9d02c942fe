//! The order of all areas and flows, as it is or as a move would leave it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;
use trodden_common::{Error, Result};
use trodden_flow::{Source, yaml};
use trodden_project::Project;
use trodden_project::areas::{AREA_FILE, Area, Entry};
use trodden_project::moves::Move;
use trodden_project::settings::needs_a_hand;

use super::source_of;

#[derive(Clone)]
pub struct Order {
    root: String,
    /// Each area's entries.
    areas: BTreeMap<String, Vec<String>>,
    /// The areas whose files have mistakes, so that their order is not known.
    broken: Vec<String>,
}

pub fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

impl Order {
    pub fn read(project: &Project) -> Result<Self> {
        let (folder, mut areas, mut problems) = (project.flows_folder(), BTreeMap::new(), Vec::new());
        let tree = if folder.is_dir() { Some(Area::read(&folder, &mut problems)?) } else { None };
        let mut waiting = Vec::from_iter(&tree);
        while let Some(area) = waiting.pop() {
            let name = |(Entry::Flow(path) | Entry::Area(Area { folder: path, .. })): &Entry| project.name_of(path);
            areas.insert(project.name_of(&area.folder), area.entries.iter().map(name).collect());
            waiting.extend(area.areas());
        }
        let broken = problems.iter().map(|it| project.name_of(&it.location.path.with_file_name(""))).collect();
        Ok(Self { root: project.name_of(&folder), areas, broken })
    }

    /// Writing an order that could not be read would overwrite the user's.
    pub fn refuse_broken_above(&self, names: &[&str]) -> Result<()> {
        let is_above = |area: &&String| names.iter().any(|name| Path::new(parent(name)).starts_with(area));
        let Some(area) = self.broken.iter().find(is_above) else { return Ok(()) };
        let file = format!("{area}/{AREA_FILE}");
        Err(Error::Request(format!(
            "{} has mistakes, so its order is not known; mend it first",
            file.trim_start_matches('/')
        )))
    }

    pub fn entries(&self, area: &str) -> &[String] {
        self.areas.get(area).map_or(&[], Vec::as_slice)
    }

    /// Its place in its area.
    pub fn position(&self, name: &str) -> Result<usize> {
        let found = self.entries(parent(name)).iter().position(|entry| entry == name);
        found.ok_or_else(|| Error::Request(format!("{name} is no flow or area of this project")))
    }

    pub fn all_flows(&self) -> Vec<String> {
        self.entries(&self.root).iter().flat_map(|entry| self.flows(entry)).collect()
    }

    /// What a suite's entry stands for. One that is no area stands for itself.
    pub fn flows(&self, name: &str) -> Vec<String> {
        match self.areas.get(name) {
            _ if Path::new(&self.root).starts_with(name) => self.all_flows(),
            Some(entries) => entries.iter().flat_map(|entry| self.flows(entry)).collect(),
            None => vec![name.to_owned()],
        }
    }

    pub fn without(&self, name: &str) -> Self {
        let mut order = self.clone();
        order.areas.values_mut().for_each(|entries| entries.retain(|entry| entry != name));
        order
    }

    /// It goes in front of `next`, or else last.
    pub fn after(&self, moved: &Move, next: Option<&str>) -> Self {
        let renamed = |(area, entries): (&String, &Vec<String>)| {
            (moved.after(area), entries.iter().map(|entry| moved.after(entry)).collect())
        };
        let mut areas = BTreeMap::<_, Vec<_>>::from_iter(self.without(&moved.old).areas.iter().map(renamed));
        let mut entry = &*moved.new;
        // Areas that do not exist yet are made on the way up.
        loop {
            let is_known = areas.contains_key(parent(entry));
            let entries = areas.entry(parent(entry).to_owned()).or_default();
            entries
                .insert(entries.iter().position(|it| Some(&**it) == next).unwrap_or(entries.len()), entry.to_owned());
            if is_known {
                return Self { root: self.root.clone(), areas, broken: self.broken.clone() };
            }
            entry = parent(entry);
        }
    }

    /// The files of those areas above `names` that need a change for this order, with their new texts.
    /// Two names are a move's old and new one.
    pub fn files(&self, project: &Project, before: &Self, names: &[&str]) -> Result<BTreeMap<PathBuf, String>> {
        let mut texts = BTreeMap::new();
        for (area, entries) in &self.areas {
            let is_above = |name: &&str| Path::new(parent(name)).starts_with(area);
            if !names.iter().any(is_above) || before.entries(area) == entries {
                continue;
            }
            let source = source_of(&project.path_of(area).join(AREA_FILE))?;
            let order = Vec::from_iter(entries.iter().map(|entry| file_name(entry)));
            if !order.is_sorted() || yaml::parse(&source)?.get("order").is_some() {
                let renamed = match names {
                    [old, new] if parent(old) == area && parent(new) == area => {
                        let names = [(file_name(old).to_owned(), file_name(new).to_owned())].into();
                        yaml::edit::replace_texts(&source, Some("order"), &names)
                    }
                    _ => None,
                };
                let source = renamed.map_or(source.clone(), |text| Source::new(&source.path, text));
                let text =
                    yaml::edit::put_list(&source, "order", &order).ok_or_else(|| needs_a_hand(&source, "order"))?;
                texts.insert(source.path, text);
            } else if entries.is_empty() && *area != self.root && !source.path.exists() {
                // A folder with neither flows nor this file would be no area.
                texts.insert(source.path, yaml::to_string(&json!({ "name": file_name(area) })));
            }
        }
        Ok(texts)
    }
}
