//! Taking in the team's changes.

use std::path::Path;

use futures_util::future::try_join_all;
use trodden_common::{Error, Result, boxed, write_file};
use trodden_flow::digest;
use trodden_flow::{FlowFile, Source};
use trodden_project::suites::SuiteFile;
use trodden_project::{Project, received};
use trodden_store::versions::{self, ReceivedVersion};

use super::comparison::{Comparison, Difference, Side};
use super::kinds::{self, Kind, family, references};
use super::{Scope, SyncReport, decisions};
use crate::Team;
use crate::client::AT_ONCE;

/// Of the versions that a flow has had between two pulls.
const MOST_VERSIONS: usize = 20;
/// Of the files that are held in memory.
const BATCH: usize = 128;

/// Unless they are trusted, the flows that come are restricted.
#[boxed(?Send)]
pub async fn pull(
    project: &Project,
    team: &Team,
    scope: &Scope,
    is_trusted: bool,
    tell: &dyn Fn(&str),
) -> Result<SyncReport> {
    let mut comparison = Comparison::make(project, team, scope).await?;
    let mut chosen = comparison.choose(Side::Theirs, &scope.overrule).await?;
    comparison.take(&mut chosen, is_trusted, tell).await?;
    // A server of 0.1 tells of neither.
    if let Some(settings) = &comparison.settings {
        settings.pull(project, scope, &mut comparison.agreed.settings, &mut comparison.outcome).await?;
        comparison.save()?;
        decisions::pull(&mut comparison, scope, is_trusted).await?;
    }
    Ok(comparison.outcome)
}

/// For a suite that this project lacks and its team has: adds the files that it needs, and changes none that is here.
#[boxed(?Send)]
pub async fn fetch_suite(project: &Project, name: &str) -> Result<Option<SyncReport>> {
    if SuiteFile::find(project, name)?.is_some() {
        return Ok(None);
    }
    let Some(team) = Team::of(project)? else { return Ok(None) };
    let suites = team.suites().await?;
    let Some(suite) = suites.iter().find(|it| it.is_called(name)) else {
        return Ok(None);
    };
    let mut comparison = Comparison::make(project, &team, &Scope::default()).await?;
    let (mut missing, mut chosen) = (std::mem::take(&mut comparison.differences), Vec::new());
    missing.retain(|it| it.ours.is_none());
    let mut wanted = Vec::from(["yaml", "yml"].map(|ending| format!("suites/{}.suite.{ending}", suite.id)));
    wanted.extend(
        project.config.people.values().flat_map(|it| &it.sign_in).map(|it| project.name_of(&project.root.join(it))),
    );
    while let Some(name) = wanted.pop() {
        let is_wanted =
            |it: &mut Difference| Path::new(&it.path).starts_with(&name) || family(&it.path) == family(&name);
        for difference in Vec::from_iter(missing.extract_if(.., is_wanted)) {
            if let Some(theirs) =
                difference.their_digest().filter(|_| matches!(difference.kind, Kind::Flow | Kind::Suite))
            {
                wanted.extend(references(&difference.path, &team.fetch(theirs).await?).unwrap_or_default());
            }
            chosen.push(difference);
        }
    }
    comparison.take(&mut chosen, false, &|_| {}).await?;
    Ok(Some(comparison.outcome))
}

impl Comparison<'_> {
    async fn take(&mut self, chosen: &mut [Difference], is_trusted: bool, tell: &dyn Fn(&str)) -> Result<()> {
        let project = self.project;
        // If this is cut short, no suite is there that would pass with only some of its flows.
        chosen.sort_by_key(|it| it.kind == Kind::Suite);
        for batch in chosen.chunks(BATCH) {
            let (mut contents, mut arrivals) = (Vec::new(), Vec::new());
            for some in batch.chunks(AT_ONCE) {
                tell(&format!("Fetching {}", some[0].path));
                for (difference, (bytes, versions)) in
                    some.iter().zip(try_join_all(some.iter().map(|it| self.download(it))).await?)
                {
                    arrivals.extend((!versions.is_empty()).then(|| (difference.path.clone(), versions)));
                    contents.push((difference, bytes));
                }
            }
            let flows = batch.iter().filter(|it| it.kind == Kind::Flow);
            versions::notice(project, &Vec::from_iter(flows.map(|it| project.root.join(&it.path)))).await?;
            versions::receive(project, &arrivals).await?;
            if !is_trusted {
                // A suite may name a file of any kind as a flow.
                let texts = contents.iter().filter_map(|(it, bytes)| Some((it, str::from_utf8(bytes.as_ref()?).ok()?)));
                let has_steps = |it: &Difference, text: &str| {
                    let of_key = |key| FlowFile::of_key(Source::new(&it.path, text), key, String::new());
                    it.kind == Kind::Suite
                        && ["before", "after"].into_iter().any(|key| !matches!(of_key(key), Ok(None)))
                };
                let runnable = texts.filter(|(it, text)| {
                    it.kind == Kind::Flow || has_steps(it, text) || kinds::as_flow(&it.path, text).is_some()
                });
                received::note(project, runnable.map(|(it, text)| (&*it.path, text))).await?;
            }
            for (difference, bytes) in &contents {
                self.put(difference, bytes.as_deref())?;
            }
            self.save()?;
        }
        self.save()
    }

    /// The file, and a flow's versions since the one that is here.
    async fn download(&self, difference: &Difference) -> Result<(Option<Vec<u8>>, Vec<ReceivedVersion>)> {
        let Some(latest) = difference.their_digest() else { return Ok((None, Vec::new())) };
        let (bytes, mut arrivals) = (self.team.fetch(latest).await?, Vec::new());
        if difference.kind == Kind::Flow {
            let mut history = self.team.revisions(Some(&difference.path)).await?;
            history.truncate(history.iter().rposition(|it| it.digest.as_ref() == Some(latest)).map_or(0, |at| at + 1));
            let known = [difference.ours.as_ref(), self.agreed.files.get(&difference.path)];
            let is_new = |name: &String| name == latest || !known.contains(&Some(name));
            let revisions = history.into_iter().rev().filter_map(|it| Some((it.digest.clone()?, it)));
            for (name, revision) in revisions.take_while(|(name, _)| is_new(name)).take(MOST_VERSIONS) {
                let text = if name == *latest { bytes.clone() } else { self.team.fetch(&name).await? };
                arrivals.insert(0, revision.arriving_with(&text));
            }
        }
        Ok((Some(bytes), arrivals))
    }

    fn put(&mut self, difference: &Difference, bytes: Option<&[u8]>) -> Result<()> {
        let (path, file) = (difference.path.clone(), self.project.root.join(&difference.path));
        if self.read(&path, difference.kind)?.map(digest) != difference.ours {
            self.outcome.left_out.push((path, "it was edited meanwhile".into()));
            return Ok(());
        }
        match bytes {
            Some(bytes) => write_file(&file, bytes)?,
            None => std::fs::remove_file(&file).map_err(Error::writing(&file))?,
        }
        self.moved(path, difference.ours.as_ref(), difference.their_digest().cloned());
        Ok(())
    }
}
