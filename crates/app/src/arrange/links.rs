//! Symbolic links among the flows. A move or a deletion leaves each leading to the same file, or is refused.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use trodden_common::{Error, Result};
use trodden_flow::FlowFile;
use trodden_project::Project;
use trodden_project::moves::Move;
use walkdir::{DirEntry, WalkDir};

pub struct Link {
    pub name: String,
    written: PathBuf,
}

/// Those that lead somewhere.
pub fn all(project: &Project) -> impl Iterator<Item = Link> {
    let is_passed_over = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir() && (name.starts_with('.') || name == "node_modules")
    };
    let entries =
        WalkDir::new(project.flows_folder()).min_depth(1).into_iter().filter_entry(move |it| !is_passed_over(it));
    let links = entries.flatten().filter(|entry| entry.path_is_symlink() && entry.path().exists());
    links
        .filter_map(|entry| Some(Link { name: project.name_of(entry.path()), written: entry.path().read_link().ok()? }))
}

impl Link {
    pub fn target(&self, project: &Project) -> String {
        self.target_from(project, &self.name)
    }

    fn target_from(&self, project: &Project, name: &str) -> String {
        project.name_of(&project.path_of(name).with_file_name("").join(&self.written))
    }
}

/// No two of `moves` take the same thing.
pub fn refuse_if_led_astray(project: &Project, moves: &[Move]) -> Result<()> {
    let after = |name: &str| moves.iter().find(|it| it.takes(name)).map_or(name.to_owned(), |it| it.after(name));
    match all(project).find(|link| link.target_from(project, &after(&link.name)) != after(&link.target(project))) {
        Some(link) => Err(Error::Request(format!(
            "{} is a link, and would no longer lead to {}",
            link.name,
            link.target(project)
        ))),
        None => Ok(()),
    }
}

/// A file that is a flow under two names can hold only one text. `texts` has the new ones, by the names of `flows`.
pub fn refuse_if_shared(flows: &BTreeMap<String, FlowFile>, texts: &BTreeMap<String, String>) -> Result<()> {
    let mut seen = HashMap::new();
    for (name, file) in flows {
        let (Ok(real), text) = (file.path().canonicalize(), texts.get(name).unwrap_or(&file.source.text)) else {
            continue;
        };
        if let Some((other, _)) = seen.insert(real, (name, text)).filter(|(_, theirs)| *theirs != text) {
            return Err(Error::Request(format!(
                "{name} and {other} are one file, which cannot be changed for only one of them"
            )));
        }
    }
    Ok(())
}
