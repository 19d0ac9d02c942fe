//! What is kept of a flow that could not be written: a draft under `.trodden/drafts`, in the folder that it was meant for.

use std::path::{Component, Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::{Action, FLOW_SUFFIX, Flow, FlowFile, Status, fs};
use trodden_project::Project;
use trodden_store::versions::Reason;
use walkdir::WalkDir;

use crate::case::Case;

fn folder_of(project: &Project) -> PathBuf {
    project.state_folder().join("drafts")
}

fn path_for(project: &Project, name: &str, meant_for: &Path) -> PathBuf {
    let inner = PathBuf::from(project.name_of(meant_for));
    let is_inside = inner.components().all(|part| matches!(part, Component::Normal(_)));
    let inner = if is_inside { inner } else { project.name_of(&project.flows_folder()).into() };
    folder_of(project).join(inner).join(fs::slug(name) + FLOW_SUFFIX)
}

/// For when a flow of that name has verified.
pub(crate) fn forget(project: &Project, name: &str, meant_for: &Path) {
    _ = std::fs::remove_file(path_for(project, name, meant_for));
}

/// The paths of `flow` start from `meant_for`, a folder. Gives the draft's name in the project.
pub(crate) fn keep(project: &Project, mut flow: Flow, meant_for: &Path) -> Result<String> {
    let path = path_for(project, &flow.name, meant_for);
    flow.move_beside(meant_for, &path);
    project.create_state_folder()?;
    write_file(&path, Flow { status: Status::Draft, generated_by: Some(Flow::GENERATED.into()), ..flow }.to_yaml())?;
    Ok(project.name_of(&path))
}

impl Case {
    /// Those of the drafts at `paths`, or else of all.
    pub fn of_drafts(project: &Project, paths: &[PathBuf]) -> Result<Vec<Self>> {
        let root = folder_of(project);
        let mut cases = Vec::new();
        for start in if paths.is_empty() { std::slice::from_ref(&root) } else { paths } {
            if fs::relative(start, &root).starts_with("..") {
                return Err(Error::Request(format!("{} is not in {}", start.display(), root.display())));
            }
            for entry in WalkDir::new(start).sort_by_file_name().into_iter().flatten() {
                if entry.file_name().to_string_lossy().ends_with(FLOW_SUFFIX) {
                    cases.push(Self::of_draft(project, FlowFile::read(entry.path())?));
                }
            }
        }
        if cases.is_empty() { Err(Error::Request("there is no draft to retry".into())) } else { Ok(cases) }
    }

    fn of_draft(project: &Project, file: FlowFile) -> Self {
        let (mut flow, folder) =
            (file.flow.clone(), project.root.join(fs::relative(file.folder(), &folder_of(project))));
        flow.move_beside(file.folder(), &project.root.join("flow"));
        let start =
            flow.steps.iter().find_map(|it| if let Action::Goto(goto) = &it.action { Some(&goto.url) } else { None });
        let switches =
            flow.steps.iter().filter_map(|it| if let Action::As(actor) = &it.action { Some(actor) } else { None });
        Self {
            name: Some(flow.name.clone()),
            goal: flow.goal.clone().unwrap_or(flow.name.clone()),
            spec: flow.spec.clone(),
            start: start.filter(|url| !url.contains("{{")).cloned(),
            people: flow.actor.iter().chain(switches).map(|actor| actor.person.clone()).collect(),
            files: flow.steps.iter().flat_map(|step| step.action.files()).cloned().collect(),
            earlier: Some((file.path().to_owned(), flow)),
            ..Self::new(String::new(), folder, Reason::Generated)
        }
    }
}
