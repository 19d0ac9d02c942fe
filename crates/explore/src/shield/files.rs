//! Putting drafts into the project, beside whatever the user has there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::{Action, As, FLOW_SUFFIX, Flow, FlowFile, List, Status, Step, fs};
use trodden_project::Project;

use crate::shield::plan::{Draft, Topic};

/// A draft that is on disk.
pub struct SavedDraft {
    pub key: String,
    pub topic: Topic,
    pub area: String,
    pub name: String,
    pub path: PathBuf,
    pub part: Option<PathBuf>,
}

pub struct DraftWriter<'a> {
    pub project: &'a Project,
    pub suite: &'a str,
    pub person: Option<String>,
    pub device: Option<String>,
    pub parts: HashMap<(String, String), PathBuf>,
}

impl DraftWriter<'_> {
    pub fn id_of(&self, draft: &Draft) -> String {
        Flow::id_from(&format!("{}\n{}", self.suite.to_lowercase(), draft.key))
    }

    pub fn write(&mut self, draft: Draft) -> Result<SavedDraft> {
        let (id, folder) = (self.id_of(&draft), self.project.flows_folder().join(&draft.area));
        let Draft { key, topic, area, name, goal, mut steps, .. } = draft;
        let part = draft.part.map(|(stem, steps)| self.write_part(&folder, (area.clone(), stem), steps)).transpose()?;
        for step in &mut steps {
            if let (Action::Use(other), Some(part)) = (&mut step.action, &part) {
                other.flow = fs::relative(part, &folder);
            }
        }
        let flow = Flow {
            id: Some(id),
            name: name.clone(),
            goal: Some(goal),
            tags: List(vec!["shield".into(), topic.to_string()]),
            priority: Some(topic.priority()),
            status: Status::Draft,
            generated_by: Some(Flow::SHIELDED.into()),
            device: self.device.clone(),
            actor: self.person.clone().filter(|_| draft.is_signed_in).map(|person| As { person, ..As::default() }),
            reads: List(draft.reads),
            writes: List(draft.writes),
            steps,
            cleanup: draft.cleanup,
            cleanup_unless_passed: draft.cleanup_unless_passed,
            ..Flow::default()
        };
        let path = free_path(&folder, &fs::slug(&name.replace("'s", "s")));
        write_file(&path, flow.to_yaml())?;
        Ok(SavedDraft { key, topic, area, name, path, part })
    }

    /// An earlier call's part is used again only if it is just the same, since the user's flows may rest on it.
    fn write_part(&mut self, folder: &Path, name: (String, String), steps: Vec<Step>) -> Result<PathBuf> {
        if !self.parts.contains_key(&name) {
            let title = format!(
                "Make {}, and find it in the list",
                crate::shield::plan::one(&name.1.replace('-', " ").replacen("new ", "", 1))
            );
            let flow = Flow {
                name: title,
                status: Status::Part,
                generated_by: Some(Flow::SHIELDED.into()),
                steps,
                ..Flow::default()
            };
            let mut path = folder.join(format!("{}{FLOW_SUFFIX}", name.1));
            if !FlowFile::read(&path).is_ok_and(|file| file.flow.steps == flow.steps) {
                path = free_path(folder, &name.1);
                write_file(&path, flow.to_yaml())?;
            }
            self.parts.insert(name.clone(), path);
        }
        Ok(self.parts[&name].clone())
    }
}

pub fn free_path(folder: &Path, stem: &str) -> PathBuf {
    let mut paths = fs::numbered(stem, "-").map(|stem| folder.join(stem + FLOW_SUFFIX));
    paths.find(|path| !path.exists()).expect("the numbers do not end")
}

/// With its folder, if that is then empty. A copy stays under `.trodden/dropped`, for whoever wants to mend it.
pub fn remove(project: &Project, path: &Path) -> Result<()> {
    let text = std::fs::read(path).unwrap_or_default();
    write_file(&project.state_folder().join("dropped").join(fs::relative(path, &project.flows_folder())), text)?;
    std::fs::remove_file(path).map_err(Error::writing(path))?;
    _ = path.parent().map(std::fs::remove_dir);
    Ok(())
}
