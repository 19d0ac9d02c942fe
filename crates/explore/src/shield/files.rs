//! Putting drafts into the project, beside whatever the user has there.

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, write_file};
use trodden_flow::{Action, As, FLOW_SUFFIX, Flow, FlowFile, List, Session, Status, Step, Use, fs};
use trodden_project::Project;
use trodden_project::lock;

use crate::samples;
use crate::shield::plan::{Draft, Part, Topic};
use crate::visit::Banner;

/// A draft that is on disk.
pub struct SavedDraft {
    pub key: String,
    pub topic: Topic,
    pub area: String,
    pub name: String,
    pub path: PathBuf,
    /// Its parts, and the files that it uploads.
    pub uses: Vec<PathBuf>,
}

pub struct DraftWriter<'a> {
    pub project: &'a Project,
    pub suite: &'a str,
    pub person: Option<String>,
    pub device: Option<String>,
    pub banner: Option<Banner>,
    /// The parts and files that were not there before.
    pub written: Vec<PathBuf>,
}

fn shielded(name: String, status: Status, steps: Vec<Step>) -> Flow {
    Flow { name, status, generated_by: Some(Flow::SHIELDED.into()), steps, ..Flow::default() }
}

fn using(part: Option<&PathBuf>, folder: &Path, steps: Vec<Step>) -> Vec<Step> {
    let step = part.map(|part| Action::Use(Use { flow: fs::relative(part, folder), ..Use::default() }).into());
    step.into_iter().chain(steps).collect()
}

impl DraftWriter<'_> {
    pub fn id_of(&self, draft: &Draft) -> String {
        Flow::id_from(&format!("{}\n{}", self.suite.to_lowercase(), draft.key))
    }

    pub fn write(&mut self, draft: Draft) -> Result<SavedDraft> {
        let (id, folder) = (self.id_of(&draft), self.project.flows_folder().join(&draft.area));
        let Draft { key, topic, area, name, goal, steps, .. } = draft;
        let (mut uses, mut last) = (Vec::new(), None);
        for part in draft.parts {
            uses.extend(self.write_samples(&self.project.flows_folder().join(&part.area), &part.steps)?);
            last = Some(self.write_part(part, last.as_ref())?);
            uses.extend(last.clone());
        }
        uses.extend(self.write_samples(&folder, &steps)?);
        let mut cleanup = draft.cleanup;
        // The records are removed by whoever has made them.
        if last.is_some() && steps.iter().any(|it| matches!(it.action, Action::As(_))) {
            cleanup.splice(..0, self.person.as_deref().map(|person| Action::as_person(person).into()));
        }
        let session = draft.has_own_session.then_some(Session::Own);
        let flow = Flow {
            id: Some(id),
            goal: Some(goal),
            tags: List(vec!["shield".into(), topic.to_string()]),
            priority: Some(topic.priority()),
            device: self.device.clone(),
            actor: self.person.clone().map(|person| As { person, session, ..As::default() }),
            reads: List(draft.reads),
            writes: List(draft.writes),
            cleanup,
            cleanup_unless_passed: draft.cleanup_unless_passed,
            ..shielded(name.clone(), Status::Draft, using(last.as_ref(), &folder, steps))
        };
        let path = free_path(&folder, &fs::slug(&name.replace("'s", "s")));
        write_file(&path, self.past_banner(flow).to_yaml())?;
        Ok(SavedDraft { key, topic, area, name, path, uses })
    }

    /// A modal banner may hide the page from an expectation too, so it is closed at once. A sign-in has done that.
    fn past_banner(&self, mut flow: Flow) -> Flow {
        let Some(Banner { closer, is_modal }) = &self.banner else { return flow };
        flow.browser.dismiss.push(closer.clone());
        let opening = flow.steps.iter().position(|step| matches!(step.action, Action::Goto(_)));
        if let Some(at) = opening.filter(|_| *is_modal && flow.actor.is_none()) {
            flow.steps.insert(at + 1, Step { optional: true, ..Action::click(closer).into() });
        }
        flow
    }

    pub fn write_sign_in(&self, steps: Vec<Step>) -> Result<PathBuf> {
        let path = free_path(&self.project.flows_folder().join(super::session::AREA), "sign-in");
        let flow = Flow { id: Some(self.project.id_for(&path)), ..shielded("Sign in".into(), Status::Part, steps) };
        write_file(&path, self.past_banner(flow).to_yaml()).map(|()| path)
    }

    /// An earlier part is used again only if it is just the same, since the user's flows may rest on it.
    fn write_part(&mut self, part: Part, before: Option<&PathBuf>) -> Result<PathBuf> {
        let folder = self.project.flows_folder().join(&part.area);
        let flow =
            Flow { cleanup: part.cleanup, ..shielded(part.name, Status::Part, using(before, &folder, part.steps)) };
        let is_same = |path: &PathBuf| {
            FlowFile::read(path).is_ok_and(|it| it.flow.steps == flow.steps && it.flow.cleanup == flow.cleanup)
        };
        let mut paths = fs::numbered(&part.stem, "-").map(|stem| folder.join(stem + FLOW_SUFFIX));
        let path = paths.find(|path| !path.exists() || is_same(path)).expect("the numbers do not end");
        if !path.exists() {
            write_file(&path, Flow { id: Some(self.project.id_for(&path)), ..flow }.to_yaml())?;
            self.written.push(path.clone());
        }
        Ok(path)
    }

    fn write_samples(&mut self, folder: &Path, steps: &[Step]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for file in steps.iter().flat_map(|step| step.action.files()) {
            paths.push(folder.join(file));
            if let Some(content) = samples::content(file).filter(|_| !folder.join(file).exists()) {
                write_file(&folder.join(file), content)?;
                self.written.push(folder.join(file));
            }
        }
        Ok(paths)
    }
}

pub fn free_path(folder: &Path, stem: &str) -> PathBuf {
    let mut paths = fs::numbered(stem, "-").map(|stem| folder.join(stem + FLOW_SUFFIX));
    paths.find(|path| !path.exists()).expect("the numbers do not end")
}

/// With its lock, and its folder if that is then empty. A copy may stay under `.trodden/dropped`, for whoever wants to mend it.
pub fn remove(project: &Project, path: &Path, keeps_copy: bool) -> Result<()> {
    if keeps_copy {
        let text = std::fs::read(path).unwrap_or_default();
        write_file(&project.state_folder().join("dropped").join(fs::relative(path, &project.flows_folder())), text)?;
    }
    std::fs::remove_file(path).map_err(Error::writing(path))?;
    _ = std::fs::remove_file(lock::path_for(path));
    _ = path.parent().map(std::fs::remove_dir);
    Ok(())
}
