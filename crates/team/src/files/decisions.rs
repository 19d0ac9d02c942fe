//! Applying what has been decided in the team's Review. The items go into a folder of their own, and from there through
//! the same checks as any that comes from another machine.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::SubsecRound;
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, count, stored, write_file};
use trodden_flow::{digest, fs};
use trodden_project::lock::{DecidedRepair, Lock};
use trodden_project::{Project, Selection, received};
use trodden_verify::review::{Review, ReviewItem, Subject};

use super::Scope;
use super::comparison::Comparison;
use crate::wire::{Decision, Proposal};

/// What this folder has done with each decision, by its item's id and its time.
type Memory = BTreeMap<String, Fate>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fate {
    Applied,
    /// That is said once. It is tried at each pull, since this checkout may only be behind.
    DidNotFit,
}

/// The digest of each file that a decision on a flow may change.
type Files = BTreeMap<PathBuf, String>;

pub(super) async fn pull(comparison: &mut Comparison<'_>, scope: &Scope, is_trusted: bool) -> Result<()> {
    let project = comparison.project;
    let mut proposals: Vec<Proposal> = comparison.team.get("review").await?;
    proposals.retain(|it| Proposal::is_fit(&it.item, &it.files) && it.item.id.bytes().all(|it| it.is_ascii_hexdigit()));
    let home = project.state_folder().join("team-review").join(&digest(comparison.team.address())[..8]);
    let (folder, memory_file) = (home.join("items"), home.join("decisions.json"));
    let is_ours = |it: &Proposal| it.branch.is_none() || it.branch == comparison.branch;
    let (mut proposals, others): (Vec<_>, Vec<_>) = proposals.into_iter().partition(is_ours);
    let mut memory: Memory = stored::read(&memory_file)?.unwrap_or_default();
    let keys = HashSet::<_>::from_iter(proposals.iter().chain(&others).filter_map(key_of));
    memory.retain(|key, _| keys.contains(key));
    let is_open =
        |it: &Proposal, memory: &Memory| key_of(it).is_none_or(|key| memory.get(&key) != Some(&Fate::Applied));
    proposals.retain(|it| is_open(it, &memory));
    lay_out(&folder, &proposals)?;

    let names = Vec::from_iter(scope.paths.iter().map(|path| project.name_of(path)));
    proposals.retain(|it| names.is_empty() || names.iter().any(|name| Path::new(&it.item.flow).starts_with(name)));
    // Of two pictures for one baseline, the later decision holds.
    proposals.sort_by_key(|it| std::cmp::Reverse(it.decision.as_ref().map(|decision| decision.made)));
    for proposal in &proposals {
        let Some((decision, key)) = proposal.decision.as_ref().zip(key_of(proposal)) else { continue };
        let fate = match comparison.apply(proposal, decision, &folder, is_trusted).await {
            Ok(()) => Fate::Applied,
            Err(why) if !why.is_bad_input() => return Err(why),
            Err(_) if memory.contains_key(&key) => continue,
            Err(why) => {
                comparison.outcome.decisions.push(format!("{} does not fit here: {why}", words(proposal, decision)));
                Fate::DidNotFit
            }
        };
        memory.insert(key, fate);
        stored::write(&memory_file, &memory)?;
    }
    let mut waiting = BTreeMap::<&str, usize>::new();
    for proposal in others.iter().filter(|it| it.decision.as_ref().is_some_and(|it| it.is_accepted)) {
        let Some(key) = key_of(proposal).filter(|key| !memory.contains_key(key)) else { continue };
        *waiting.entry(proposal.branch.as_deref().unwrap_or_default()).or_default() += 1;
        memory.insert(key, Fate::DidNotFit);
    }
    let line = |(branch, number)| format!("{} for the branch {branch}: pull there", count(number, "accepted item"));
    comparison.outcome.decisions.extend(waiting.into_iter().map(line));
    stored::write(&memory_file, &memory)
}

fn key_of(proposal: &Proposal) -> Option<String> {
    Some(format!("{} {}", proposal.item.id, proposal.decision.as_ref()?.made.timestamp_millis()))
}

fn words(Proposal { item, .. }: &Proposal, decision: &Decision) -> String {
    let verb = if decision.is_accepted { "accepted" } else { "rejected" };
    format!("The {} of step {} in {} that {} {verb}", item.subject.kind(), item.subject.step(), item.flow, decision.by)
}

/// Those that are undecided are laid out too: accepting one repair keeps the items beside it from turning stale.
fn lay_out(folder: &Path, proposals: &[Proposal]) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let ids = HashSet::<_>::from_iter(proposals.iter().map(|it| std::ffi::OsStr::new(&it.item.id)));
    let present = std::fs::read_dir(folder).into_iter().flatten().flatten();
    present.filter(|it| !ids.contains(&*it.file_name())).for_each(|gone| _ = std::fs::remove_dir_all(gone.path()));
    for Proposal { item, .. } in proposals {
        let path = folder.join(&item.id).join("item.json");
        if !path.exists() {
            write_file(&path, serde_json::json!(item).to_string())?;
        }
    }
    Ok(())
}

impl Comparison<'_> {
    async fn apply(&mut self, proposal: &Proposal, decision: &Decision, folder: &Path, is_trusted: bool) -> Result<()> {
        let (project, item) = (self.project, &proposal.item);
        if !decision.is_accepted && !matches!(item.subject, Subject::Repair(_)) {
            return Ok(());
        }
        let review = Review::open(project, Some(folder))?;
        let entry = review.find(&item.id).ok_or_else(|| Error::Request("it cannot be read".into()))?;
        // The flow may have moved.
        let before = files_of(project, &entry.item);
        if before.is_empty() {
            return Err(Error::Request("the flow is not here, or has mistakes in it".into()));
        } else if is_applied(proposal, decision, &before) {
            return Ok(());
        }
        match entry.stale {
            _ if !decision.is_accepted => _ = review.reject(&entry.item)?,
            Some(why) => return Err(Error::Request(why)),
            None => {
                for (name, wanted) in &proposal.files {
                    write_file(&folder.join(&item.id).join(name), self.team.fetch(wanted).await?)?;
                }
                review.accept(&entry.item).await?;
            }
        }
        date_repair(item, decision, &before)?;
        for (path, _) in files_of(project, &entry.item).into_iter().filter(|(path, now)| before.get(path) != Some(now))
        {
            let name = project.name_of(&path);
            if !is_trusted && fs::is_flow(&name) {
                let text = std::fs::read_to_string(&path).unwrap_or_default();
                received::note(project, [(&*name, &*text)].into_iter()).await?;
            }
            let report = &mut self.outcome;
            // The server does not have it yet.
            report.other_way += usize::from(self.agreed.files.get(&name) == before.get(&path));
            if !report.added.contains(&name) && !report.changed.contains(&name) {
                if before.contains_key(&path) { &mut report.changed } else { &mut report.added }.push(name);
            }
        }
        self.outcome.decisions.push(format!("{} is applied", words(proposal, decision)));
        Ok(())
    }
}

fn files_of(project: &Project, item: &ReviewItem) -> Files {
    let selection = Selection { person: item.person.clone(), ..Selection::of_file(project.root.join(&item.flow)) };
    let paths = selection.load(project).into_iter().flat_map(|it| it.flows).flat_map(|flow| flow.files());
    paths.filter_map(|path| Some((path.clone(), digest(std::fs::read(path).ok()?)))).collect()
}

/// It may have come already by git, or by a teammate's push.
fn is_applied(Proposal { item, files: own, .. }: &Proposal, decision: &Decision, files: &Files) -> bool {
    match &item.subject {
        Subject::Screenshot(shot) => {
            let stem = format!("{}.{}.{}", shot.baseline, item.variant.device, item.variant.platform);
            files
                .iter()
                .any(|(path, it)| path.file_stem().is_some_and(|it| *it == *stem) && own.get("actual.png") == Some(it))
        }
        _ => locks_of(files)
            .flat_map(|(_, lock)| lock.repairs)
            .any(|noted| is_about(&noted, item) && noted.decided >= decision.made.trunc_subsecs(0)),
    }
}

/// With the time of the decision, everybody who pulls it has the same lock, and none has a conflict.
fn date_repair(item: &ReviewItem, decision: &Decision, files: &Files) -> Result<()> {
    for (flow, mut lock) in locks_of(files) {
        if let Some(noted) = lock.repairs.iter_mut().find(|noted| is_about(noted, item)) {
            noted.decided = decision.made.trunc_subsecs(0);
            lock.repairs.sort_by_key(|noted| noted.decided);
            lock.save(flow)?;
        }
    }
    Ok(())
}

fn is_about(DecidedRepair { repair, .. }: &DecidedRepair, item: &ReviewItem) -> bool {
    matches!(&item.subject, Subject::Repair(it) if it.repair.old == repair.old && it.repair.new == repair.new)
}

/// Each with its flow.
fn locks_of(files: &Files) -> impl Iterator<Item = (&PathBuf, Lock)> {
    let flows = files.keys().filter(|path| fs::is_flow(path));
    flows.filter_map(|path| Some((path, Lock::read(path).ok()??)))
}
