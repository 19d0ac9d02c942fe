//! A flow's files as they have been edited in memory, and names for their steps that outlast the edits.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use trodden_common::{Error, Result, unified_diff};
use trodden_flow::{Action, Capability, FlowFile, Plan, PlannedStep, Source, Step, yaml};
use trodden_project::{Project, SelectedFlow};
use trodden_store::versions::{self, Reason};

/// Names a step of a file, wherever edits move it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StepId(usize);

/// Names a step of a plan, where a part's step is once for each `use`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum StepKey {
    /// The step, and the `use` steps around it from the inside out.
    Written(Vec<StepId>),
    /// The `goto` to a person's starting page, which comes before whichever step first needs a page.
    StartingPage(Option<String>),
    /// An `as` that the flow's head or a cleanup implies.
    Switch(Vec<StepId>),
}

#[derive(Clone, Default)]
pub(crate) struct Edits {
    files: IndexMap<PathBuf, EditedFile>,
    /// Since their files were last saved.
    changed: HashSet<StepId>,
    ids_given: usize,
}

#[derive(Clone)]
struct EditedFile {
    saved: Arc<FlowFile>,
    now: Arc<FlowFile>,
    /// Of its steps, and then of its cleanup's.
    ids: Vec<StepId>,
}

/// Steps in the place of others, or of none.
pub(crate) struct Splice {
    pub path: PathBuf,
    /// Positions go on from `steps` into `cleanup`.
    pub old: Range<usize>,
    pub is_in_cleanup: bool,
    pub new: Vec<Step>,
    pub needs: Vec<Capability>,
}

impl Edits {
    /// The flow as it is with the edits. A file is read only once, so that its steps stay where they are.
    pub fn plan(&mut self, project: &Project, flow: &SelectedFlow) -> Result<Plan> {
        let with = |planner: trodden_flow::Planner, file: &EditedFile| planner.with_file(Arc::clone(&file.now));
        let mut planner = self.files.values().fold(project.planner(), with);
        let root = planner.read(flow.plan.file.path())?;
        let plan = Plan { row: flow.plan.row, ..planner.plan_for(root, flow.default_person.as_deref())? };
        for file in plan.steps.iter().map(|planned| &planned.file) {
            if !self.files.contains_key(file.path()) {
                let ids = steps_of(file).map(|_| self.new_id()).collect();
                let known = EditedFile { saved: Arc::clone(file), now: Arc::clone(file), ids };
                self.files.insert(file.path().to_owned(), known);
            }
        }
        Ok(plan)
    }

    /// Takes in what has changed on disk in the files that have no edits. Steps that are the same keep their ids.
    pub fn reload(&mut self) -> Result<()> {
        for at in 0..self.files.len() {
            let known = self.files[at].clone();
            if known.is_edited() || !known.saved.path().exists() {
                continue;
            }
            let file = Arc::new(FlowFile::read(known.saved.path())?);
            let mut old = Vec::from_iter(steps_of(&known.now).zip(known.ids));
            let id_of = |step: &Step| match old.iter().position(|(earlier, _)| *earlier == step) {
                Some(same) => old.remove(same).1,
                None => self.new_id(),
            };
            let ids = steps_of(&file).map(id_of).collect();
            self.files[at] = EditedFile { saved: Arc::clone(&file), now: file, ids };
        }
        Ok(())
    }

    /// Gives the ids of the new steps. One that takes another's place has that one's.
    pub fn splice(&mut self, Splice { path, old, is_in_cleanup, new, needs }: Splice) -> Result<Vec<StepId>> {
        let kept = Vec::from_iter(self.files[&path].ids[old.clone()].iter().copied());
        let ids = Vec::from_iter((0..new.len()).map(|at| kept.get(at).copied().unwrap_or_else(|| self.new_id())));
        let file = &mut self.files[&path];
        let mut flow = file.now.flow.clone();
        let (list, before) = if is_in_cleanup { (&mut flow.cleanup, flow.steps.len()) } else { (&mut flow.steps, 0) };
        list.splice(old.start - before..old.end - before, new);
        flow.needs.extend(Vec::from_iter(needs.into_iter().filter(|need| !flow.needs.contains(need))));
        file.now = Arc::new(FlowFile::parse(Source::new(&path, file.now.edited(&flow)))?);
        file.ids.splice(old, ids.clone());
        self.changed.extend(&ids);
        Ok(ids)
    }

    pub fn id_of(&self, planned: &PlannedStep) -> Option<StepId> {
        Some(self.files[planned.file.path()].ids[planned.index?])
    }

    pub fn keys(&self, plan: &Plan) -> Vec<StepKey> {
        let key_of = |(at, planned): (usize, &PlannedStep)| {
            let around = std::iter::successors(Some(at), |at| plan.steps[*at].within);
            let ids = around.filter_map(|at| self.id_of(&plan.steps[at])).collect();
            match &planned.step.action {
                _ if !planned.is_implied => StepKey::Written(ids),
                Action::Goto(_) => StepKey::StartingPage(planned.person.clone()),
                _ => StepKey::Switch(ids),
            }
        };
        plan.steps.iter().enumerate().map(key_of).collect()
    }

    pub fn is_changed(&self, id: StepId) -> bool {
        self.changed.contains(&id)
    }

    /// Each as the splice that would put it in its own place, with its file as that is on disk.
    pub fn changed_steps(&self) -> Vec<(Splice, Arc<FlowFile>)> {
        let mut found = Vec::new();
        for (path, file) in &self.files {
            for (at, step) in steps_of(&file.now).enumerate().filter(|(at, _)| self.is_changed(file.ids[*at])) {
                let (path, is_in_cleanup, new) = (path.clone(), at >= file.now.flow.steps.len(), vec![step.clone()]);
                found.push((
                    Splice { path, old: at..at + 1, is_in_cleanup, new, needs: Vec::new() },
                    Arc::clone(&file.saved),
                ));
            }
        }
        found
    }

    /// The files that have edits, as they are on disk and as they would be.
    pub fn unsaved(&self) -> impl Iterator<Item = [&FlowFile; 2]> {
        self.files.values().filter(|file| file.is_edited()).map(|file| [&*file.saved, &*file.now])
    }

    /// Writes each edited file as a new version, or none if one has changed on disk. Gives their names and numbers.
    pub async fn save(&mut self, project: &Project) -> Result<Vec<(String, u32)>> {
        let _lock = project.lock("flows").await?;
        if self.unsaved().next().is_none() {
            return Err(Error::Request("there is nothing to save".into()));
        } else if let Some([stale, _]) = self.unsaved().find(|[saved, _]| !is_on_disk(saved.path(), &saved.source.text))
        {
            let name = project.name_of(stale.path());
            return Err(Error::Request(format!("{name} has changed on disk meanwhile, so nothing was saved")));
        }
        let mut saved = Vec::new();
        for (path, file) in self.files.iter_mut().filter(|(_, file)| file.is_edited()) {
            let version = versions::put_in_file(project, path, &file.now.source.text, Reason::ManualEdit, None).await?;
            file.saved = Arc::clone(&file.now);
            saved.push((project.name_of(path), version.number));
        }
        self.changed.clear();
        Ok(saved)
    }

    /// Goes back to an earlier state, whose ids are not given out again.
    pub fn restore(&mut self, earlier: Self) {
        *self = Self { ids_given: self.ids_given, ..earlier };
    }

    fn new_id(&mut self) -> StepId {
        self.ids_given += 1;
        StepId(self.ids_given)
    }
}

impl EditedFile {
    fn is_edited(&self) -> bool {
        self.now.flow != self.saved.flow
    }
}

pub(crate) fn steps_of(file: &FlowFile) -> impl Iterator<Item = &Step> {
    file.flow.steps.iter().chain(&file.flow.cleanup)
}

pub(crate) fn diff([saved, now]: [&FlowFile; 2], name: &str) -> String {
    let plain = |file: &FlowFile| file.source.text.replace("\r\n", "\n");
    unified_diff(&plain(saved), &plain(now), name, name)
}

fn is_on_disk(path: &Path, text: &str) -> bool {
    Source::read(path, yaml::LARGEST_FILE).is_ok_and(|source| source.text == text)
}
