//! A move: all that it changes is worked out first, and then done whole or taken back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, count};
use trodden_flow::{Plan, Source, digest, fs, yaml};
use trodden_project::changes::{Changes, is_there};
use trodden_project::lock::{self, Lock};
use trodden_project::moves::{Move, MoveLog};
use trodden_project::settings::needs_a_hand;
use trodden_project::{Project, parse_config, received};
use trodden_store::Store;
use trodden_verify::review::Review;

use super::order::{Order, parent};
use super::references::{References, name_of_entry, plan_at, setups};
use super::suites::{Flows, after_move};
use super::{Position, beside, indirect, links, owns_what_is_beside, refuse_while_running};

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

/// The screenshots' new names, by their flows' new names and their old ones.
type BaselineNames = HashMap<(String, String), String>;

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
        let is_change = old != new || before.entries(parent(old)) != after.entries(parent(old));
        if is_change {
            before.refuse_broken_above(&[old, new])?;
            references.refuse_broken_suites(project)?;
        }
        let others = after.files(project, &before, &[old, new])?;
        let (flows, changes, remarks) = Default::default();
        let mut planned = Self { project, moved, references, flows, others, changes, remarks };
        if old != new {
            planned.check_places()?;
            planned.references.refuse_broken(project, old)?;
            indirect::refuse_if_left_behind(project, &planned.references, moved)?;
            planned.remarks.push(format!("moved to {new}"));
            planned.plan_flows()?;
            planned.plan_settings()?;
        } else if is_change {
            planned.remarks.push("the order was changed".into());
        }
        planned.plan_suites(&before, &after).map(|()| planned)
    }

    pub fn question(&self) -> Option<String> {
        (!self.changes.is_empty()).then(|| self.changes.join(", and "))
    }

    /// All that is renamed, with its new path. A flow takes its lock and its baselines along.
    fn places(&self) -> Vec<(PathBuf, PathBuf)> {
        let [old, new] = [&self.moved.old, &self.moved.new].map(|name| self.project.path_of(name));
        let others = beside(&old).into_iter().zip(beside(&new)).filter(|_| owns_what_is_beside(&old));
        [(old.clone(), new)].into_iter().chain(others).filter(|(old, new)| old != new).collect()
    }

    /// A lock or baselines that another flow has there, or has left there, would pass for this one's.
    fn check_places(&self) -> Result<()> {
        let (project, places) = (self.project, self.places());
        // Some file systems take two names for one if they differ only in case.
        let is_taken = |old: &Path, new: &Path| {
            is_there(new) && (old.canonicalize().ok() != new.canonicalize().ok() || !differ_only_in_case(old, new))
        };
        let [old, new] = [&self.moved.old, &self.moved.new].map(|name| project.path_of(name));
        let twin = fs::twin_of(&new).filter(|twin| *twin != old);
        if let Some(taken) = places.iter().find(|(old, new)| is_taken(old, new)).map(|(_, new)| new).or(twin.as_ref()) {
            return Err(Error::Request(format!("{} exists already", project.name_of(taken))));
        }
        let as_move = |(old, new): &(PathBuf, PathBuf)| Move { old: project.name_of(old), new: project.name_of(new) };
        links::refuse_if_led_astray(project, &Vec::from_iter(places.iter().map(as_move)))
    }

    fn plan_flows(&mut self) -> Result<()> {
        for (name, file) in &self.references.flows {
            let text = self.moved.rewrite(self.project, name, &file.source.text, None);
            let changed = text.filter(|text| self.moved.takes(name) || *text != file.source.text);
            self.flows.extend(changed.map(|text| (name.clone(), text)));
        }
        let users = self.flows.keys().filter(|name| !self.moved.takes(name)).count();
        self.remarks.extend((users > 0).then(|| format!("the path was changed in {}", count(users, "other flow"))));
        links::refuse_if_shared(&self.references.flows, &self.flows)
    }

    fn plan_settings(&mut self) -> Result<()> {
        let mut source = self.with_setups_following(self.references.settings.clone())?;
        for (key, written) in parse_config(&source)?.paths() {
            let name = name_of_entry(self.project, &written);
            if self.moved.takes(&name) {
                let replacement = [(written, self.moved.after(&name))].into();
                let edited = yaml::edit::replace_texts(&source, Some(key), &replacement);
                let edited = edited.map(|text| Source::new(&source.path, text)).filter(|it| parse_config(it).is_ok());
                source = edited.ok_or_else(|| needs_a_hand(&source, key))?;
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
        let (project, moved) = (self.project, self.moved);
        let plans = self.plans_concerned();
        let is_concerned = |name: &str| self.flows.contains_key(name) || plans.iter().any(|(it, ..)| it == name);
        refuse_while_running(project, is_concerned).await?;
        let items =
            (moved.old != moved.new).then(|| Review::open(project, None).map(|it| it.before_move())).transpose()?;
        self.keep_restrictions().await?;
        let mut changes = Changes::begin();
        self.change_files(&mut changes)?;
        let project = Project::find(&project.root)?;
        let baselines = self.keep_verdicts(&project, &plans, &mut changes)?;
        if let Some(store) = Store::open_existing(&project).await?.filter(|_| items.is_some()) {
            store.follow_move(&project, moved).await?;
        }
        changes.keep();
        if let Some(items) = items {
            let digests = |(name, text): (&String, &String)| {
                (name.clone(), (digest(&self.references.flows[name].source.text), digest(text)))
            };
            MoveLog::add(&project, moved.clone(), self.flows.iter().map(digests).collect())?;
            Review::open(&project, None)?.follow_move(items, moved, &baselines)?;
        }
        Ok(self.remarks)
    }

    /// Each that has a step of a moved or rewritten flow, with its flow's name and the person that a suite gives it.
    fn plans_concerned(&self) -> Vec<(String, Option<String>, Plan)> {
        let mut plans = if self.flows.is_empty() { Vec::new() } else { self.references.plans(self.project) };
        plans.retain(|(.., plan)| {
            let mut steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
            steps.any(|planned| self.flows.contains_key(&self.project.name_of(planned.file.path())))
        });
        plans
    }

    /// A flow from the team is known by its path and its text, and here both may change.
    async fn keep_restrictions(&self) -> Result<()> {
        let Some(is_received) = received::test(self.project) else { return Ok(()) };
        let flows = self.flows.iter().filter(|(name, _)| is_received(&self.references.flows[*name]));
        let flows = Vec::from_iter(flows.map(|(name, text)| (self.moved.after(name), text)));
        received::note(self.project, flows.iter().map(|(name, text)| (name.as_str(), text.as_str()))).await
    }

    fn change_files(&self, changes: &mut Changes) -> Result<()> {
        self.places().iter().filter(|(old, _)| is_there(old)).try_for_each(|(old, new)| changes.rename(old, new))?;
        let rewritten = self.flows.iter().filter(|(name, text)| self.references.flows[*name].source.text != **text);
        let flows = rewritten.map(|(name, text)| (self.project.path_of(&self.moved.after(name)), text));
        for (path, text) in flows.chain(self.others.iter().map(|(path, text)| (path.clone(), text))) {
            changes.write(&path, text)?;
        }
        Ok(())
    }

    /// A flow names the same files in other words, so it is as verified as it was, and has the same baselines.
    fn keep_verdicts(
        &self,
        project: &Project,
        plans: &[(String, Option<String>, Plan)],
        changes: &mut Changes,
    ) -> Result<BaselineNames> {
        let (mut planner, mut baselines) = (project.planner(), BaselineNames::new());
        for (name, person, before) in plans {
            let name = self.moved.after(name);
            let now = plan_at(project, &mut planner, &name, person.as_deref());
            let now = now.ok_or_else(|| Error::Request(format!("{name} would no longer run, so nothing was moved")))?;
            for (before, now) in before.with_sign_ins().zip(now.with_sign_ins()).filter(|(it, now)| it.hash != now.hash)
            {
                let path = now.file.path();
                if let Some(mut lock) = Lock::read(path).ok().flatten().filter(|lock| lock.hash == before.hash) {
                    lock.hash.clone_from(&now.hash);
                    changes.write_with(&lock::path_for(path), || lock.save(path))?;
                }
            }
            // That of a part's screenshot has the name of the part's file in its own.
            let names = (0..now.steps.len()).filter_map(|at| before.screenshot_name(at).zip(now.screenshot_name(at)));
            let unseen =
                |(old, new): &(String, String)| old != new && !baselines.contains_key(&(name.clone(), old.clone()));
            let renamed = HashMap::from_iter(names.filter(unseen));
            rename_baselines(&fs::baselines_of(now.file.path()), &renamed, changes)?;
            baselines.extend(renamed.into_iter().map(|(old, new)| ((name.clone(), old), new)));
        }
        Ok(baselines)
    }
}

fn differ_only_in_case(a: &Path, b: &Path) -> bool {
    a.to_string_lossy().to_lowercase() == b.to_string_lossy().to_lowercase()
}

/// By way of other names, since one screenshot's new name may be another's old one.
fn rename_baselines(folder: &Path, names: &HashMap<String, String>, changes: &mut Changes) -> Result<()> {
    let new_place = |file: String| {
        let (name, variant) = file.split_once('.')?;
        let new = folder.join(format!("{}.{variant}", names.get(name)?));
        Some((folder.join(&file), folder.join(format!(".{file}")), new))
    };
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let places = Vec::from_iter(files.filter_map(|file| new_place(file.file_name().into_string().ok()?)));
    places.iter().try_for_each(|(old, aside, _)| changes.rename(old, aside))?;
    places.iter().try_for_each(|(_, aside, new)| changes.rename(aside, new))
}
