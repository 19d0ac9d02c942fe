//! Each file is held against what both sides had when they last agreed, so neither loses an edit.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored, unified_diff};
use trodden_flow::digest;
use trodden_project::{CONFIG_FILE, Project, Selection};
use walkdir::WalkDir;

use super::kinds::{Kind, family, normalised};
use super::settings::{AgreedSettings, Settings};
use super::{Conflict, Overrule, Scope, SyncReport};
use crate::Team;
use crate::client::{AT_ONCE, with_query};
use crate::wire::{LARGEST_BLOB, Revision, Revisions, SharedConfig};

/// What both sides had when they last agreed.
#[derive(Default, Serialize, Deserialize)]
pub struct SyncBase {
    team: String,
    pub(crate) files: BTreeMap<String, String>,
    /// The branch of git's that each was on then, unless it was the default one.
    branches: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) settings: AgreedSettings,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Ours,
    Theirs,
    Both,
}

pub(super) struct Difference {
    pub(crate) path: String,
    pub(crate) kind: Kind,
    pub(crate) ours: Option<String>,
    theirs: Option<Revision>,
    changed: Side,
}

pub(super) struct Comparison<'a> {
    pub(crate) project: &'a Project,
    pub(crate) team: &'a Team,
    pub(crate) agreed: SyncBase,
    pub(crate) branch: Option<String>,
    /// Absent with a server of 0.1.
    pub(super) settings: Option<Settings>,
    pub(crate) differences: Vec<Difference>,
    pub(crate) outcome: SyncReport,
    _lock: std::fs::File,
}

impl Difference {
    pub(crate) fn their_digest(&self) -> Option<&String> {
        self.theirs.as_ref()?.digest.as_ref()
    }
}

impl Team {
    /// Of one file, the oldest first; or else the latest of each.
    pub(crate) async fn revisions(&self, path: Option<&str>) -> Result<Vec<Revision>> {
        Ok(self.listing(path).await?.0)
    }

    /// The team's settings come with the latest files.
    async fn listing(&self, path: Option<&str>) -> Result<(Vec<Revision>, Option<SharedConfig>)> {
        let (mut all, mut config, mut after) = (Vec::new(), None, Some(0));
        while let Some(id) = after.map(|id: i64| id.to_string()) {
            let query = [("after", &*id)].into_iter().chain(path.map(|path| ("path", path)));
            let Revisions { revisions, next, settings } = self.get(&with_query("files", query)).await?;
            all.extend(revisions);
            (config, after) = (config.or(settings), next.filter(|next| Some(*next) > after));
        }
        Ok((all, config))
    }
}

impl<'a> Comparison<'a> {
    pub(crate) async fn make(project: &'a Project, team: &'a Team, scope: &Scope) -> Result<Self> {
        let lock = project.lock("team").await?;
        let agreed = stored::read::<SyncBase>(&agreed_file(project))?.filter(|agreed| agreed.team == team.address());
        let mut agreed = agreed.unwrap_or_else(|| SyncBase { team: team.address(), ..SyncBase::default() });
        let (latest, config) = team.listing(None).await?;
        if latest.is_empty() {
            // A project that has been made anew has removed nobody.
            agreed.settings.clear();
        }
        let mut theirs = BTreeMap::from_iter(latest.into_iter().map(|it| (it.path.clone(), it)));
        let (ours, needed) = own_files(project)?;
        let known = BTreeSet::from_iter(ours.into_iter().chain(needed.clone()).chain(theirs.keys().cloned()));
        let names = Vec::from_iter(scope.paths.iter().map(|path| project.name_of(path)));
        let covers = |name: &String, path: &String| Path::new(path).starts_with(name) || family(path) == family(name);
        let is_known = |name: &String| name == CONFIG_FILE || known.iter().any(|path| covers(name, path));
        if let Some(stray) = names.iter().find(|name| !is_known(name)) {
            return Err(Error::Request(format!("neither this project nor the team has a flow or a suite at {stray}")));
        }
        let branch = crate::checkout::of(project).branch;
        let settings = config.map(|config| Settings::compare(project, &config, &mut agreed.settings, branch.clone()));
        let mut it = Self {
            project,
            team,
            agreed,
            branch,
            settings,
            differences: Vec::new(),
            outcome: SyncReport::default(),
            _lock: lock,
        };
        let flows_folder = project.name_of(&project.flows_folder());
        for path in known.into_iter().filter(|path| names.is_empty() || names.iter().any(|name| covers(name, path))) {
            let theirs = theirs.remove(&path);
            match Kind::of(&path, &flows_folder) {
                Some(kind) => it.compare(path, kind, theirs),
                None if needed.contains(&path) || theirs.is_some_and(|it| it.digest.is_some()) => it
                    .outcome
                    .left_out
                    .push((path, "only flows, suites, and data in the folder of flows are shared".into())),
                None => {}
            }
        }
        it.consult_history().await?;
        Ok(it)
    }

    fn compare(&mut self, path: String, kind: Kind, theirs: Option<Revision>) {
        let ours = match self.read(&path, kind) {
            Ok(bytes) => bytes.map(digest),
            Err(why) => return self.outcome.left_out.push((path, why.to_string())),
        };
        let (their_digest, agreed) = (theirs.as_ref().and_then(|it| it.digest.as_ref()), self.agreed.files.get(&path));
        let changed = match () {
            () if ours.as_ref() == their_digest => return self.agree(path, ours),
            // A server that never had it has been set back, and has not deleted it.
            () if theirs.is_none() || (agreed.is_some() && agreed == their_digest) => Side::Ours,
            () if ours.as_ref() == agreed => Side::Theirs,
            () => Side::Both,
        };
        self.differences.push(Difference { path, kind, ours, theirs, changed });
    }

    /// Either side may have gone back in time: a checkout by git, and the server by a backup. Its history tells.
    async fn consult_history(&mut self) -> Result<()> {
        let (team, SyncBase { files, branches, .. }, branch) = (self.team, &self.agreed, &self.branch);
        let examine = async |difference: &mut Difference| -> Result<Option<String>> {
            let (path, agreed) = (&difference.path, files.get(&difference.path));
            let has_switched = agreed.is_some() && branches.get(path) != branch.as_ref();
            let is_plain = match difference.changed {
                Side::Ours => !has_switched || difference.theirs.is_none(),
                Side::Theirs => agreed.is_none(),
                Side::Both => false,
            };
            let history = if is_plain { return Ok(None) } else { team.revisions(Some(path)).await? };
            let place_of = |digest: Option<&String>| {
                history.iter().rposition(|it| digest.is_some() && it.digest.as_ref() == digest)
            };
            let (ours, since) = (place_of(difference.ours.as_ref()), place_of(agreed));
            let is_only_behind = has_switched && (ours.is_some() || difference.ours.is_none());
            difference.changed = match difference.changed {
                Side::Theirs if since.is_none() => Side::Both,
                _ if is_only_behind => Side::Theirs,
                Side::Both if ours.is_some() && ours >= since => Side::Theirs,
                Side::Both if difference.their_digest().is_none() && agreed.is_none() => Side::Ours,
                side => side,
            };
            Ok(is_only_behind.then(|| difference.path.clone()))
        };
        let examined = stream::iter(Vec::from_iter(self.differences.iter_mut().map(examine))).buffer_unordered(AT_ONCE);
        let forgotten: Vec<_> = examined.try_collect().await?;
        forgotten.into_iter().flatten().for_each(|path| self.agree(path, None));
        Ok(())
    }

    /// The files that are to go from the side that sends. The rest is told of in the outcome.
    pub(crate) async fn choose(&mut self, sender: Side, overrule: &Overrule) -> Result<Vec<Difference>> {
        let differences = std::mem::take(&mut self.differences);
        let disputed = differences.iter().filter(|it| it.changed == Side::Both);
        let disputed =
            disputed.map(|it| family(&it.path)).map(|name| (name.to_owned(), fingerprint_of(name, &differences)));
        let disputed = HashMap::<_, _>::from_iter(disputed);
        let mut chosen = Vec::new();
        for difference in differences {
            match (disputed.get(family(&difference.path)), difference.changed) {
                (Some(fingerprint), _) if overrule.covers(fingerprint) => chosen.push(difference),
                // Settling it replaces all of these, so all are shown.
                (Some(fingerprint), _) => self.outcome.conflicts.push(self.describe(difference, fingerprint).await?),
                (None, side) if side == sender => chosen.push(difference),
                (None, _) => self.outcome.other_way += 1,
            }
        }
        Ok(chosen)
    }

    async fn describe(
        &self,
        Difference { path, kind, theirs, changed, .. }: Difference,
        fingerprint: &str,
    ) -> Result<Conflict> {
        let digest = theirs.as_ref().and_then(|it| it.digest.clone());
        let by =
            theirs.map(|it| format!("by {} on {}", it.by, it.created.format("%Y-%m-%d %H:%M UTC"))).unwrap_or_default();
        let changed = match changed {
            Side::Ours => "here".into(),
            Side::Theirs => by,
            Side::Both => format!("here, and {by}"),
        };
        let mut patch = String::new();
        if matches!(kind, Kind::Flow | Kind::Suite) {
            let theirs = if let Some(name) = &digest { self.team.fetch(name).await? } else { Vec::new() };
            let [theirs, ours] = [theirs, self.read(&path, kind)?.unwrap_or_default()]
                .map(|bytes| String::from_utf8_lossy(&bytes).replace(|it: char| it.is_control() && it != '\n', " "));
            patch = unified_diff(&theirs, &ours, "the team's", "yours");
        }
        Ok(Conflict { path, changed, patch, fingerprints: fingerprint.to_owned() })
    }

    /// A link is followed only within the project, so that no other file is sent or replaced.
    pub(crate) fn read(&self, path: &str, kind: Kind) -> Result<Option<Vec<u8>>> {
        let (root, refuse) = (Path::new(".").join(&self.project.root), |why: &str| Err(Error::Request(why.into())));
        let file = root.join(path);
        let real = file.ancestors().find(|it| it.symlink_metadata().is_ok()).and_then(|it| it.canonicalize().ok());
        if !real.zip(root.canonicalize().ok()).is_some_and(|(real, root)| real.starts_with(root)) {
            return refuse("a link leads it out of the project");
        } else if file.metadata().is_ok_and(|it| it.len() > LARGEST_BLOB as u64) {
            return refuse("it is larger than the limit of 64 MiB");
        }
        match std::fs::read(file) {
            Ok(bytes) => Ok(Some(normalised(path, kind, bytes))),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => refuse(&error.to_string()),
        }
    }

    fn agree(&mut self, path: String, digest: Option<String>) {
        match self.branch.clone().filter(|_| digest.is_some()) {
            Some(branch) => self.agreed.branches.insert(path.clone(), branch),
            None => self.agreed.branches.remove(&path),
        };
        match digest {
            Some(digest) => self.agreed.files.insert(path, digest),
            None => self.agreed.files.remove(&path),
        };
    }

    /// Notes that the receiving side, which had `old`, now has `new`.
    pub(crate) fn moved(&mut self, path: String, old: Option<&String>, new: Option<String>) {
        let SyncReport { added, changed, deleted, .. } = &mut self.outcome;
        if new.is_none() {
            deleted
        } else if old.is_none() {
            added
        } else {
            changed
        }
        .push(path.clone());
        self.agree(path, new);
    }

    pub(crate) fn save(&self) -> Result<()> {
        stored::write(&agreed_file(self.project), &self.agreed)
    }
}

/// Of what both sides have of the files that are settled together.
fn fingerprint_of(name: &str, differences: &[Difference]) -> String {
    let members = differences.iter().filter(|it| family(&it.path) == name);
    digest(serde_json::json!(Vec::from_iter(members.map(|it| (&it.path, &it.ours, it.their_digest())))).to_string())
}

fn agreed_file(project: &Project) -> PathBuf {
    project.state_folder().join("team.json")
}

/// Trodden's own files, and those that the flows need. Data that no flow names stays here.
fn own_files(project: &Project) -> Result<(Vec<String>, BTreeSet<String>)> {
    let is_open =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || crate::wire::is_plain(&entry.file_name().to_string_lossy());
    let folders = [project.flows_folder(), project.root.join("suites")];
    let walked =
        folders.iter().flat_map(|folder| WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_open));
    let files = walked.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| project.name_of(entry.path()));
    let needed = Selection::default().load(project)?.flows.into_iter().flat_map(|flow| flow.files());
    let signing_in =
        project.config.people.values().flat_map(|person| &person.sign_in).map(|path| project.root.join(path));
    Ok((
        files.filter(|path| Kind::of(path, "").is_some()).collect(),
        needed.chain(signing_in).map(|path| project.name_of(&path)).collect(),
    ))
}
