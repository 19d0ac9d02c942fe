//! A flow or an area going to another path: what that does to the texts that name it, and a log for whoever still has the old one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trodden_common::{Result, stored};
use trodden_flow::{Flow, FlowFile, Source, fs};

use crate::project::Project;

const MOST_LOGGED: usize = 200;

/// Both are from the project's root, as are all `name`s here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    pub old: String,
    pub new: String,
}

impl Move {
    /// True for what is moved, and for all inside it.
    pub fn takes(&self, name: &str) -> bool {
        Path::new(name).starts_with(&self.old)
    }

    pub fn after(&self, name: &str) -> String {
        if self.takes(name) { format!("{}{}", self.new, &name[self.old.len()..]) } else { name.to_owned() }
    }

    /// The paths of a flow in the file `name` that have to be written otherwise.
    pub fn replacements(&self, project: &Project, name: &str, flow: &Flow) -> HashMap<String, String> {
        let [folder, new_folder] = [name, &self.after(name)].map(|it| project.path_of(it).with_file_name(""));
        let replacement = |written: String| {
            let from = |folder: &Path| project.name_of(&folder.join(written.replace('\\', "/")));
            let target = self.after(&from(&folder));
            let new = fs::relative(&project.path_of(&target), &new_folder);
            // One that begins with a placeholder may be a whole path, and would follow no later move.
            let new = if new.starts_with("{{") { format!("./{new}") } else { new };
            (from(&new_folder) != target).then_some((written, new))
        };
        flow.paths().into_iter().filter_map(replacement).collect()
    }

    /// A text of the flow at `name` as it has to be afterwards, unless it has mistakes.
    ///
    /// A moved flow gets what it has been known by as its `id`: `known_as`, its own, or else its old path. So it stays the
    /// same flow on every branch, on every machine and on the team's server.
    pub fn rewrite(&self, project: &Project, name: &str, text: &str, known_as: Option<&str>) -> Option<String> {
        let file = FlowFile::parse(Source::new(project.path_of(name), text)).ok()?;
        let (own, place) = (file.flow.id.as_deref(), self.after(name));
        let id = if self.takes(name) { known_as.or(own).or(Some(name)).filter(|id| *id != place) } else { own };
        Some(file.with_paths_and_id(&self.replacements(project, name, &file.flow), id))
    }
}

/// The latest moves in this checkout, the oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct MoveLog(Vec<LoggedMove>);

#[derive(Serialize, Deserialize)]
struct LoggedMove {
    #[serde(flatten)]
    moved: Move,
    /// By their old names, the digests of the flows' texts before and after.
    digests: BTreeMap<String, (String, String)>,
}

/// A text that somebody is editing, with the digest of the file that they began from.
pub struct OpenEdit {
    pub name: String,
    pub based_on: String,
    pub text: String,
}

fn file(project: &Project) -> PathBuf {
    project.state_folder().join("moves.json")
}

impl MoveLog {
    /// One that cannot be read is empty, since no test depends on it.
    pub fn read(project: &Project) -> Self {
        stored::read(&file(project)).ok().flatten().unwrap_or_default()
    }

    pub fn add(project: &Project, moved: Move, digests: BTreeMap<String, (String, String)>) -> Result<()> {
        let Self(mut all) = Self::read(project);
        all.push(LoggedMove { moved, digests });
        all.drain(..all.len().saturating_sub(MOST_LOGGED));
        stored::write(&file(project), &all)
    }

    /// Where the flow or area that was at `name` is now. It is `name` itself while something is there.
    pub fn follow(&self, project: &Project, name: &str) -> String {
        let exists = |name: &str| project.path_of(name).exists();
        let last = self.0.iter().rposition(|it| it.moved.takes(name)).filter(|_| !exists(name));
        let place = last.map(|at| self.0[at..].iter().fold(name.to_owned(), |name, it| it.moved.after(&name)));
        place.filter(|place| exists(place)).unwrap_or_else(|| name.to_owned())
    }

    /// The edit as it would be had it begun after the moves that have changed its file since.
    pub fn follow_edit(&self, project: &Project, mut edit: OpenEdit) -> OpenEdit {
        for LoggedMove { moved, digests } in &self.0 {
            if let Some((_, after)) = digests.get(&edit.name).filter(|(before, _)| *before == edit.based_on) {
                let text = moved.rewrite(project, &edit.name, &edit.text, None).unwrap_or(edit.text);
                edit = OpenEdit { name: moved.after(&edit.name), based_on: after.clone(), text };
            }
        }
        OpenEdit { name: self.follow(project, &edit.name), ..edit }
    }
}
