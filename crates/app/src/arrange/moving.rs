//! A move: all that it changes is worked out first, and then done whole or taken back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, count, write_file};
use trodden_flow::{Plan, Planner, Source, digest, fs, yaml};
use trodden_project::lock::{self, Lock};
use trodden_project::moves::{Move, MoveLog};
use trodden_project::settings::with_key;
use trodden_project::undo::Snapshot;
use trodden_project::{Project, received};
use trodden_store::Store;
use trodden_verify::review::Review;

use super::order::{Order, parent};
use super::references::{References, name_of_entry, setups};
use super::suites::{Flows, after_move};
use super::{Position, refuse_while_running};

pub struct PlannedMove<'a> {
    project: &'a Project,
    moved: &'a Move,
    references: References,
    /// The new texts of the flows that are moved or rewritten, by their old names.
    flows: BTreeMap<String, String>,
    /// Those of the areas' files, the suites and trodden.yaml.
    others: BTreeMap<PathBuf, String>,
    /// How suites would come to differ.
    changes: Vec<String>,
    remarks: Vec<String>,
}

/// What has been done to the files so far.
#[derive(Default)]
struct Progress {
    renamed: Vec<(PathBuf, PathBuf)>,
    replaced: Snapshot,
    /// The screenshots' new names, by their flows' new names and their old ones.
    baselines: HashMap<(String, String), String>,
}

impl<'a> PlannedMove<'a> {
    pub fn new(project: &'a Project, moved: &'a Move, position: &Position) -> Result<Self> {
        let (Move { old, new }, before) = (moved, Order::read(project)?);
        let at = before.position(old)?;
        if moved.takes(parent(new)) {
            return Err(Error::Request("an area cannot go into itself".into()));
        }
        let next = match position {
            Position::Before(path) => Some(project.name_of(path)),
            Position::Kept => before.entries(parent(old)).get(at + 1).cloned(),
            Position::Last => None,
        };
        let (after, references) = (before.after(moved, next.as_deref()), References::read(project, &before)?);
        let others = after.files(project, &before, &[old, new])?;
        let (flows, changes, remarks) = Default::default();
        let mut planned = Self { project, moved, references, flows, others, changes, remarks };
        if old != new {
            planned.check_places()?;
            planned.references.refuse_broken(project, old)?;
            planned.remarks.push(format!("moved to {new}"));
            planned.plan_flows();
            planned.plan_settings()?;
        } else if before.entries(parent(old)) != after.entries(parent(old)) {
            planned.remarks.push("the order was changed".into());
        }
        planned.plan_suites(&before, &after).map(|()| planned)
    }

    pub fn question(&self) -> Option<String> {
        (!self.changes.is_empty()).then(|| self.changes.join(", and "))
    }

    /// A flow takes its lock and its baselines along.
    fn places(&self) -> Vec<(PathBuf, PathBuf)> {
        let [old, new] = [&self.moved.old, &self.moved.new].map(|name| self.project.path_of(name));
        let beside = |flow: &Path| [flow.to_owned(), lock::path_for(flow), fs::baselines_of(flow)];
        let places = beside(&old).into_iter().zip(beside(&new)).take(if old.is_dir() { 1 } else { 3 });
        places.filter(|(old, new)| old != new).collect()
    }

    /// A lock or baselines that another flow has left there would pass for this one's.
    fn check_places(&self) -> Result<()> {
        // Some file systems take two names for one if they differ only in case.
        let is_taken =
            |(old, new): &(PathBuf, PathBuf)| new.exists() && old.canonicalize().ok() != new.canonicalize().ok();
        match self.places().into_iter().find(is_taken) {
            Some((_, taken)) => Err(Error::Request(format!("{} exists already", self.project.name_of(&taken)))),
            None => Ok(()),
        }
    }

    fn plan_flows(&mut self) {
        for (name, file) in &self.references.flows {
            let text = self.moved.rewrite(self.project, name, &file.source.text, None);
            let changed = text.filter(|text| self.moved.takes(name) || *text != file.source.text);
            self.flows.extend(changed.map(|text| (name.clone(), text)));
        }
        let users = self.flows.keys().filter(|name| !self.moved.takes(name)).count();
        self.remarks.extend((users > 0).then(|| format!("the path was changed in {}", count(users, "other flow"))));
    }

    fn plan_settings(&mut self) -> Result<()> {
        let mut source = self.with_setups_following(self.references.settings.clone())?;
        for (person, written) in
            self.project.config.people.iter().filter_map(|(it, of)| Some((it, of.sign_in.as_ref()?)))
        {
            let name = name_of_entry(self.project, written);
            if self.moved.takes(&name) {
                let text = with_key(&source, &["people", person, "sign_in"], &self.moved.after(&name).into())?;
                source = Source::new(source.path, text);
            }
        }
        self.others.extend((source.text != self.references.settings.text).then_some((source.path, source.text)));
        Ok(())
    }

    fn plan_suites(&mut self, before: &Order, after: &Order) -> Result<()> {
        let parts = HashSet::from_iter(self.references.parts().cloned());
        let after = Flows { order: after, parts: parts.iter().map(|name| self.moved.after(name)).collect() };
        let before = Flows { order: before, parts };
        for file in &self.references.suites {
            let (title, written) = (&file.suite.name, &file.suite.flows);
            let old = Vec::from_iter(written.iter().map(|entry| name_of_entry(self.project, entry)));
            let new = after_move(&old, self.moved, &before, &after);
            let as_written =
                |name: &String| old.iter().position(|it| it == name).map_or(name, |at| &written[at]).clone();
            let entries = Vec::from_iter(new.names.iter().map(as_written));
            let edited = if entries == *written { file.clone() } else { file.with_entries(&entries)? };
            let source = self.with_setups_following(edited.source().clone())?;
            match new.change {
                Some(change) => self.changes.push(format!("the suite “{title}” lists that area, so it {change}")),
                None if entries != *written => self.remarks.push(format!("the suite “{title}” runs as before")),
                None => {}
            }
            self.others.extend((source.text != file.source().text).then_some((source.path, source.text)));
        }
        Ok(())
    }

    fn with_setups_following(&self, mut source: Source) -> Result<Source> {
        let name = self.project.name_of(&source.path);
        for (key, steps) in Vec::from_iter(setups(&source)) {
            let replacements = self.moved.replacements(self.project, &name, &steps.flow);
            let wanted = steps.flow.with_paths(&replacements);
            let edited =
                yaml::edit::replace_texts(&source, Some(key), &replacements).map(|it| Source::new(&source.path, it));
            let is_wanted = |edited: &Source| setups(edited).any(|(other, steps)| other == key && steps.flow == wanted);
            let by_hand =
                || Error::Request(format!("the paths under `{key}` in {name} cannot be changed as it is laid out"));
            source = edited.filter(is_wanted).ok_or_else(by_hand)?;
        }
        Ok(source)
    }

    /// Gives what there is to say of it.
    pub async fn carry_out(self) -> Result<Vec<String>> {
        let (project, moved, mut progress) = (self.project, self.moved, Progress::default());
        let plans = self.plans_concerned();
        let is_concerned = |name: &str| self.flows.contains_key(name) || plans.iter().any(|(it, ..)| it == name);
        refuse_while_running(project, is_concerned).await?;
        let items =
            (moved.old != moved.new).then(|| Review::open(project, None).map(|it| it.before_move())).transpose()?;
        self.keep_restrictions().await?;
        let changing = async {
            self.change_files(&mut progress)?;
            let project = Project::find(&project.root)?;
            self.keep_verdicts(&project, &plans, &mut progress)?;
            if let Some(store) = Store::open_existing(&project).await?.filter(|_| items.is_some()) {
                store.follow_move(&project, moved).await?;
            }
            Ok::<_, Error>(project)
        };
        let project = changing.await.inspect_err(|_| progress.take_back())?;
        if let Some(items) = items {
            let digests = |(name, text): (&String, &String)| {
                (name.clone(), (digest(&self.references.flows[name].source.text), digest(text)))
            };
            MoveLog::add(&project, moved.clone(), self.flows.iter().map(digests).collect())?;
            Review::open(&project, None)?.follow_move(items, moved, &progress.baselines)?;
        }
        Ok(self.remarks)
    }

    /// Each that has a step of a moved or rewritten flow, with its flow's name and the person that a suite gives it.
    fn plans_concerned(&self) -> Vec<(String, Option<String>, Plan)> {
        let of_suites = self.references.suites.iter().map(|file| file.suite.person.clone());
        let (people, mut planner) = (HashSet::<_>::from_iter(of_suites.chain([None])), self.project.planner());
        let is_concerned = |plan: &Plan| {
            let mut steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
            steps.any(|planned| self.flows.contains_key(&self.project.name_of(planned.file.path())))
        };
        let mut plans = Vec::new();
        for name in self.references.flows.keys().filter(|_| !self.flows.is_empty()) {
            for person in &people {
                let plan = plan_at(self.project, &mut planner, name, person.as_deref()).filter(is_concerned);
                plans.extend(plan.map(|plan| (name.clone(), person.clone(), plan)));
            }
        }
        plans
    }

    /// A flow from the team is known by its path and its text, and here both may change.
    async fn keep_restrictions(&self) -> Result<()> {
        let Some(is_received) = received::test(self.project) else { return Ok(()) };
        let flows = self.flows.iter().filter(|(name, _)| is_received(&self.references.flows[*name]));
        let flows = Vec::from_iter(flows.map(|(name, text)| (self.moved.after(name), text)));
        received::note(self.project, flows.iter().map(|(name, text)| (name.as_str(), text.as_str()))).await
    }

    fn change_files(&self, progress: &mut Progress) -> Result<()> {
        self.places()
            .into_iter()
            .filter(|(old, _)| old.exists())
            .try_for_each(|(old, new)| progress.rename(old, new))?;
        let rewritten = self.flows.iter().filter(|(name, text)| self.references.flows[*name].source.text != **text);
        let flows = rewritten.map(|(name, text)| (self.project.path_of(&self.moved.after(name)), text));
        for (path, text) in flows.chain(self.others.iter().map(|(path, text)| (path.clone(), text))) {
            progress.replaced.add(&path).and_then(|()| write_file(&path, text))?;
        }
        Ok(())
    }

    /// A flow names the same files in other words, so it is as verified as it was, and has the same baselines.
    fn keep_verdicts(
        &self,
        project: &Project,
        plans: &[(String, Option<String>, Plan)],
        progress: &mut Progress,
    ) -> Result<()> {
        let mut planner = project.planner();
        for (name, person, before) in plans {
            let name = self.moved.after(name);
            let now = plan_at(project, &mut planner, &name, person.as_deref());
            let now = now.ok_or_else(|| Error::Request(format!("{name} would no longer run, so nothing was moved")))?;
            for (before, now) in before.with_sign_ins().zip(now.with_sign_ins()).filter(|(it, now)| it.hash != now.hash)
            {
                let path = now.file.path();
                if let Some(mut lock) = Lock::read(path).ok().flatten().filter(|lock| lock.hash == before.hash) {
                    lock.hash.clone_from(&now.hash);
                    progress.replaced.add(&lock::path_for(path)).and_then(|()| lock.save(path))?;
                }
            }
            // That of a part's screenshot has the name of the part's file in its own.
            let names = (0..now.steps.len()).filter_map(|at| before.screenshot_name(at).zip(now.screenshot_name(at)));
            let unseen = |(old, new): &(String, String)| {
                old != new && !progress.baselines.contains_key(&(name.clone(), old.clone()))
            };
            let renamed = HashMap::from_iter(names.filter(unseen));
            progress.rename_baselines(&fs::baselines_of(now.file.path()), &renamed)?;
            progress.baselines.extend(renamed.into_iter().map(|(old, new)| ((name.clone(), old), new)));
        }
        Ok(())
    }
}

fn plan_at(project: &Project, planner: &mut Planner, name: &str, person: Option<&str>) -> Option<Plan> {
    planner.read(&project.path_of(name)).and_then(|file| planner.plan_for(file, person)).ok()
}

impl Progress {
    fn rename(&mut self, old: PathBuf, new: PathBuf) -> Result<()> {
        let folder = new.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder).and_then(|()| std::fs::rename(&old, &new)).map_err(Error::writing(&new))?;
        self.renamed.push((old, new));
        Ok(())
    }

    /// By way of other names, since one screenshot's new name may be another's old one.
    fn rename_baselines(&mut self, folder: &Path, names: &HashMap<String, String>) -> Result<()> {
        let new_place = |file: String| {
            let (name, variant) = file.split_once('.')?;
            Some((
                folder.join(&file),
                folder.join(format!(".{file}")),
                folder.join(format!("{}.{variant}", names.get(name)?)),
            ))
        };
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let places = Vec::from_iter(files.filter_map(|file| new_place(file.file_name().into_string().ok()?)));
        places.iter().try_for_each(|(old, aside, _)| self.rename(old.clone(), aside.clone()))?;
        places.into_iter().try_for_each(|(_, aside, new)| self.rename(aside, new))
    }

    fn take_back(&self) {
        _ = self.replaced.restore();
        self.renamed.iter().rev().for_each(|(old, new)| _ = std::fs::rename(new, old));
    }
}
