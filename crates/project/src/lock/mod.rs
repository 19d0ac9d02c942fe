//! The lock file beside a flow: what was verified, what each of its targets looked like, and repairs decided on.

mod fingerprints;
mod locators;
mod proofs;
mod repair;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use trodden_common::{Result, write_file};
use trodden_flow::{BrowserName, Diagnostic, Location, Plan, Source, Status, Target};
use trodden_heal::Fingerprint;
use trodden_proof::Strength;

pub use self::fingerprints::{LockedFingerprints, RepairDecisions};
pub use self::locators::{LOCATORS_FOLDER, LocatorLock, LockedLocator};
pub use self::proofs::{LockedProof, StrengthNote};
pub use self::repair::{Repair, RepairDecision};
use crate::areas::Area;
use crate::project::Project;

/// Format 1 differs only in that its strengths were measured by rules that let some weak flows pass for strong.
const FORMAT: u32 = 2;
const LARGEST_LOCK: u64 = 64 << 20;
/// Bytes that hold all before a lock's targets, unless a flow has missed many sabotages.
const USUAL_HEAD: usize = 2048;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock<T = LockedTarget, R = DecidedRepair> {
    format: u32,
    /// [`Plan::hash`] of the version that was verified.
    pub hash: String,
    pub verified: DateTime<Utc>,
    #[serde(flatten)]
    chromium: LockedProof,
    #[serde(default, skip_serializing_if = "LockedProof::is_absent")]
    firefox: LockedProof,
    /// How long a pass took. Every checkout has the same figure, so shards can go by it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub millis: Option<u64>,
    pub targets: Vec<T>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<R>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecidedRepair {
    pub decision: RepairDecision,
    pub decided: DateTime<Utc>,
    #[serde(flatten)]
    pub repair: Repair,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LockedTarget {
    /// From 1, counting the steps of used flows.
    pub step: usize,
    /// As written, placeholders and all.
    pub target: Target,
    /// Absent in a sign-in's lock, and in one from before effects were kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<StepEffect>,
    pub fingerprint: Fingerprint,
}

/// What a step was seen to do. A healed one may do nothing else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepEffect {
    /// Such as `POST /books/*`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub writes: BTreeSet<String>,
    /// The names of those writes' fields.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub fields: BTreeSet<String>,
    /// Digests of the single words among those fields, such as the `save` of `action=save`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<String, String>,
    /// The route of the page that it led to, if it wrote nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
}

/// How far a flow can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlowStatus {
    Draft,
    KnownBug,
    Part,
    Unverified,
    Verified,
    Edited,
}

impl Lock {
    /// With no strength yet.
    pub fn new(plan: &Plan, targets: Vec<LockedTarget>) -> Self {
        Self {
            format: FORMAT,
            hash: plan.hash.clone(),
            verified: Utc::now().trunc_subsecs(0),
            chromium: LockedProof::default(),
            firefox: LockedProof::default(),
            millis: None,
            targets,
            repairs: Vec::new(),
        }
    }

    pub fn read(flow: &Path) -> Result<Option<Self>, Diagnostic> {
        read_file(&path_for(flow), FORMAT, "run `trodden verify`")
    }

    /// Without its targets and repairs, which are nearly all of the file and are not checked.
    fn skim(flow: &Path) -> Result<Option<Self>, Diagnostic> {
        let mut start = Vec::with_capacity(USUAL_HEAD);
        match File::open(path_for(flow)).and_then(|file| file.take(USUAL_HEAD as u64).read_to_end(&mut start)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            _ => {}
        }
        let start = String::from_utf8_lossy(&start);
        let head = start.split_once("\n  \"targets\": [").map(|(head, _)| format!("{head}\"targets\": []}}"));
        match head.and_then(|head| serde_json::from_str::<Self>(&head).ok()).filter(|it| it.format <= FORMAT) {
            None => Self::read(flow),
            skimmed => Ok(skimmed),
        }
    }

    /// The locks that can be read, of the project's flows and of `others`, each with its flow's path.
    pub fn all<'a>(project: &Project, others: impl Iterator<Item = &'a Path>) -> Vec<(String, Self)> {
        let mut flows =
            Area::read(&project.flows_folder(), &mut Vec::new()).map(|area| area.flows()).unwrap_or_default();
        flows.extend(others.map(Path::to_owned));
        let named: BTreeMap<_, _> = flows.into_iter().map(|flow| (project.name_of(&flow), flow)).collect();
        named.into_iter().filter_map(|(name, flow)| Some((name, Self::read(&flow).ok()??))).collect()
    }

    /// Takes the place of the flow's lock, whose repairs it keeps. One with the same steps and the same elements is left
    /// alone, so that verifying again gives no diff.
    pub fn write(&self, flow: &Path) -> Result<()> {
        let Some(old) = Self::read(flow)? else { return self.save(flow) };
        let mut new = Self { repairs: old.repairs.clone(), ..self.clone() };
        new.keep_proofs_of(&old);
        // What a page sends besides a step's own write differs from run to run.
        let is_known = |old: &LockedTarget, new: &LockedTarget| match (&old.effect, &new.effect) {
            (Some(old), Some(new)) => new.writes.is_subset(&old.writes) && new.page == old.page,
            (old, new) => old.is_some() || new.is_none(),
        };
        let is_same = |(a, b): (&LockedTarget, &LockedTarget)| {
            (a.step, &a.target) == (b.step, &b.target)
                && a.fingerprint.is_of_same_element(&b.fingerprint)
                && a.fingerprint == a.fingerprint.sealed()
                && is_known(a, b)
        };
        if (&old.hash, old.targets.len()) == (&self.hash, self.targets.len())
            && old.targets.iter().zip(&self.targets).all(is_same)
        {
            if (old.format, &old.chromium, &old.firefox) == (new.format, &new.chromium, &new.firefox) {
                return Ok(());
            }
            // Another browser draws the same elements a pixel apart, and takes its own time.
            if old.chromium == new.chromium {
                (new.targets, new.millis) = (old.targets, old.millis);
            }
        }
        new.save(flow)
    }

    pub fn save(&self, flow: &Path) -> Result<()> {
        let Self { format, hash, verified, chromium, firefox, millis, mut targets, mut repairs } = self.clone();
        let fingerprints = targets.iter_mut().map(|it| &mut it.fingerprint);
        for fingerprint in fingerprints.chain(repairs.iter_mut().map(|it| &mut it.repair.fingerprint)) {
            *fingerprint = fingerprint.sealed();
        }
        let written = Lock {
            format,
            hash,
            verified,
            chromium,
            firefox,
            millis,
            targets: lines(&targets),
            repairs: lines(&repairs),
        };
        write_file(&path_for(flow), serde_json::to_string_pretty(&written).expect("a lock is plain data") + "\n")
    }
}

/// `remedy` is what makes the lock anew.
fn read_file<T: DeserializeOwned>(path: &Path, newest_format: u32, remedy: &str) -> Result<Option<T>, Diagnostic> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    if !path.exists() {
        return Ok(None);
    }
    let source = Source::read(path, LARGEST_LOCK)?;
    let text = &source.text[source.start()..];
    let problem = |message: String, help: &str| Diagnostic::error(message, Location::of_file(path)).with_help(help);
    if serde_json::from_str(text).is_ok_and(|head: Head| head.format > newest_format) {
        return Err(problem("a later Trodden wrote this lock file".into(), "upgrade Trodden"));
    }
    let help = format!("if a merge left it so, take either side or delete it, and {remedy} again");
    serde_json::from_str(text).map(Some).map_err(|error| problem(format!("the lock file is damaged: {error}"), &help))
}

/// One line for each item keeps a lock, and a diff of it, short.
fn lines(items: &[impl Serialize]) -> Vec<Box<RawValue>> {
    items.iter().map(|item| to_raw_value(item).expect("a lock is plain data")).collect()
}

impl DecidedRepair {
    /// Takes the place of any earlier decision on the same change.
    pub fn note(decided: &mut Vec<Self>, repair: Repair, decision: RepairDecision) {
        decided.retain(|earlier| (&earlier.repair.old, &earlier.repair.new) != (&repair.old, &repair.new));
        decided.push(Self { decision, decided: Utc::now().trunc_subsecs(0), repair });
    }
}

/// `login.flow.yaml` has `login.lock.json`.
pub fn path_for(flow: &Path) -> PathBuf {
    let stem = flow.file_stem().unwrap_or_default().to_string_lossy();
    flow.with_file_name(format!("{}.lock.json", stem.strip_suffix(".flow").unwrap_or(&stem)))
}

/// What a flow's lock says of it as it is now.
pub struct LockSummary {
    pub status: FlowStatus,
    /// It lapses when the flow's steps change.
    pub strength: Option<Strength>,
    pub remark: Option<StrengthNote>,
    pub millis: Option<u64>,
}

impl LockSummary {
    /// `browsers` are those that the flow is meant for.
    pub fn of(plan: &Plan, browsers: &[BrowserName]) -> Result<Self, Diagnostic> {
        let (flow, lock) = (&plan.file.flow, Lock::skim(plan.file.path())?);
        let status = match &lock {
            _ if flow.is_part() => FlowStatus::Part,
            _ if flow.status == Status::Draft => FlowStatus::Draft,
            _ if flow.status == Status::KnownBug => FlowStatus::KnownBug,
            None => FlowStatus::Unverified,
            Some(lock) if lock.hash == plan.hash => FlowStatus::Verified,
            Some(_) => FlowStatus::Edited,
        };
        let millis = lock.as_ref().and_then(|lock| lock.millis);
        let (strength, remark) =
            lock.filter(|lock| lock.hash == plan.hash).and_then(|it| it.strength_in(browsers)).unzip();
        Ok(Self { status, millis, strength, remark: remark.flatten() })
    }
}

impl fmt::Display for FlowStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Draft => "draft",
            Self::KnownBug => "known bug",
            Self::Part => "part",
            Self::Unverified => "not verified",
            Self::Verified => "verified",
            Self::Edited => "edited since verified",
        })
    }
}
