//! Dividing a run's flows among machines.
//!
//! Shards do not talk to each other, so all that decides is in the checkout. Were it in a machine's history, two shards
//! could each leave a flow to the other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use trodden_common::{Error, Result, stored};
use trodden_flow::DataAccess;

use crate::project::Project;
use crate::selection::{SelectedFlow, Selection};

const TIMINGS_FILE: &str = "trodden.timings.json";
const MOST_SHARDS: usize = 10_000;
/// For a flow that has never been timed.
const MILLIS_FOR_A_STEP: u64 = 150;

/// `number` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub of: usize,
}

/// Flows that stay on one machine, because one of them writes data that another uses.
pub struct Group {
    pub positions: Vec<usize>,
    millis: u64,
}

/// By the flow's id.
type Timings = BTreeMap<String, u64>;

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once('/').and_then(|(number, of)| number.trim().parse().ok().zip(of.trim().parse().ok()));
        let fits = |(number, of): &(usize, usize)| (1..=*of).contains(number) && *of <= MOST_SHARDS;
        parts.filter(fits).map(|(number, of)| Self { number, of }).ok_or("give one such as 2/8, from 1/8 to 8/8".into())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    /// Each group, the longest first, goes to the shard that has least so far. Gives a digest of the whole division.
    pub fn keep_own(self, project: &Project, flows: &mut Vec<SelectedFlow>) -> Result<String> {
        let (mut loads, mut owners) = (vec![0; self.of], vec![0; flows.len()]);
        for group in groups(project, flows)? {
            let lightest = (0..self.of).min_by_key(|shard| loads[*shard]).expect("there is a shard");
            loads[lightest] += group.millis;
            group.positions.iter().for_each(|position| owners[*position] = lightest);
        }
        let lines =
            flows.iter().zip(&owners).map(|(flow, owner)| format!("{} {} {owner}\n", flow.case_id(), flow.plan.hash));
        let (division, mut owners) = (trodden_flow::digest(String::from_iter(lines)), owners.iter());
        flows.retain(|_| owners.next() == Some(&(self.number - 1)));
        Ok(division)
    }
}

/// Refuses what cannot be divided.
pub fn check(project: &Project, selection: &Selection) -> Result<()> {
    if selection.paths.iter().any(|path| path.is_file() && crate::selection::is_code(path)) {
        return Err(Error::Request("Playwright specs are not divided among machines; import them first".into()));
    }
    match selection.suite(project)?.filter(|file| !file.suite.parallel) {
        Some(file) => Err(Error::Request(format!(
            "the suite `{}` runs in order, and so on one machine; if its flows may overlap, give it `parallel: true`",
            file.suite.name
        ))),
        None => Ok(()),
    }
}

/// Those of the flows that will run, the longest first.
pub fn groups(project: &Project, flows: &[SelectedFlow]) -> Result<Vec<Group>> {
    let timings: Timings = stored::read(&project.root.join(TIMINGS_FILE))?.unwrap_or_default();
    let running = flows.iter().enumerate().filter(|(_, flow)| !flow.is_unnamed_draft() && flow.skip().is_none());
    let claims = Vec::from_iter(running.map(|(position, flow)| (position, DataAccess::with_mailboxes(&flow.plan))));
    let mut leaders = Vec::from_iter(0..flows.len());
    let writers =
        HashMap::<_, _>::from_iter(claims.iter().flat_map(|(at, it)| it.writes.iter().map(|name| (name, *at))));
    for (position, claims) in &claims {
        for writer in claims.reads.union(&claims.writes).filter_map(|name| writers.get(name)) {
            let joining = leader_of(&mut leaders, *position);
            leaders[joining] = leader_of(&mut leaders, *writer);
        }
    }
    let mut groups = BTreeMap::new();
    for (position, _) in claims.iter() {
        let flow = &flows[*position];
        let group =
            groups.entry(leader_of(&mut leaders, *position)).or_insert(Group { positions: Vec::new(), millis: 0 });
        group.positions.push(*position);
        group.millis +=
            timings.get(&flow.case_id()).copied().unwrap_or_else(|| estimate(flow)).clamp(1, u32::MAX.into());
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| Reverse(group.millis));
    Ok(groups)
}

fn leader_of(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

pub fn estimate(flow: &SelectedFlow) -> u64 {
    flow.verified_millis.unwrap_or(flow.plan.steps.len() as u64 * MILLIS_FOR_A_STEP)
}

/// Takes flows' durations, by their ids, into the file that shards go by. Gives that file.
pub fn write_timings(project: &Project, durations: impl Iterator<Item = (String, u64)>) -> Result<PathBuf> {
    let path = project.root.join(TIMINGS_FILE);
    let mut timings: Timings = stored::read(&path)?.unwrap_or_default();
    timings.extend(durations.map(|(id, millis)| (id, millis.next_multiple_of(100))));
    stored::write(&path, &timings).map(|()| path)
}
