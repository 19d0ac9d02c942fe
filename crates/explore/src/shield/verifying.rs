//! Putting drafts into the project and through `verify`, a batch at a time, and taking out again what does not hold.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use trodden_common::Result;
use trodden_flow::{Person, Status};
use trodden_project::init::{self, ConfigAdditions};
use trodden_project::{Project, SelectedFlow, Selection};
use trodden_proof::Strength;
use trodden_store::{FlowResult, RunEvent, RunKind, Verdict};
use trodden_verify::Job;

use super::files::{self, DraftWriter, SavedDraft};
use super::plan::{Draft, Topic};
use super::session::VISITOR;
use super::{Reporter, ShieldOptions};
use crate::account::Account;
use crate::controls::is_of_other_run;

pub struct Verifier<'a> {
    pub options: &'a ShieldOptions,
    pub reporter: &'a Reporter<'a>,
    pub cancel: &'a CancellationToken,
    pub writer: DraftWriter<'a>,
    pub address: String,
    /// For somebody who has no sign-in flow yet.
    pub sign_in: Vec<trodden_flow::Step>,
    /// The keys of what has a flow, or has had one, and the project's flows.
    pub covered: &'a BTreeSet<String>,
    pub existing: &'a [SelectedFlow],
    /// Drafts of an earlier call that was interrupted.
    pub unfinished: Vec<PathBuf>,
    pub kept: Vec<(SavedDraft, Option<Strength>)>,
    /// By their keys: each flow's name, and why it is not in the suite.
    pub dropped: HashMap<String, (String, String)>,
    /// By the key of each draft so far: that a flow guards it, or why none does.
    pub verdicts: HashMap<String, Result<(), String>>,
    pub results: Vec<FlowResult>,
}

const OUT_OF_TIME: &str = "there was no time to verify its flow; `--update` or a longer `--max-time` goes on";

impl Verifier<'_> {
    fn existing_for(&self, draft: &Draft) -> Option<&SelectedFlow> {
        self.existing.iter().find(|it| {
            it.id == self.writer.id_of(draft) || (it.flow().name == draft.name && it.flow().generated_by.is_some())
        })
    }

    /// True if the project has the flow, or has had it.
    fn has(&self, draft: &Draft) -> bool {
        self.covered.contains(&draft.key)
            || self.existing_for(draft).is_some()
            || self.kept.iter().any(|(it, _)| it.key == draft.key)
    }

    /// Only a strong flow guards what it is about.
    fn note_verdict(&mut self, key: &str, name: &str, strength: Option<Strength>) {
        let verdict = match strength {
            Some(Strength::Strong) => Ok(()),
            Some(weaker) => Err(format!("its flow \"{name}\" is {weaker}; `trodden verify` says why")),
            None => Err(format!("its flow \"{name}\" has not been through the proof")),
        };
        self.verdicts.insert(key.to_owned(), verdict);
    }

    /// They are verified in their order. Those that have not begun after `patience` are left out.
    pub async fn add(&mut self, mut drafts: Vec<Draft>, patience: Duration) -> Result<()> {
        for draft in &drafts {
            if let Some(strength) = self.existing_for(draft).map(|it| it.strength) {
                self.note_verdict(&draft.key, &draft.name, strength);
            } else if self.covered.contains(&draft.key) {
                self.verdicts.insert(draft.key.clone(), Err("its flow has been deleted".into()));
            }
        }
        drafts.retain(|draft| !self.has(draft));
        // Another of shield's records may have been in the app just then.
        for draft in drafts.extract_if(.., |it| it.steps.iter().any(|step| is_of_other_run(&step.action.to_string()))) {
            let why = "its flow would need a record that is not always there".to_owned();
            self.verdicts.insert(draft.key.clone(), Err(why.clone()));
            self.dropped.insert(draft.key, (draft.name, why));
        }
        let has_visitor =
            drafts.iter().any(|it| it.steps.iter().any(|step| step.action == trodden_flow::Action::as_person(VISITOR)));
        let filed = drafts.into_iter().map(|draft| self.writer.write(draft)).collect::<Result<Vec<_>>>()?;
        let paths = Vec::from_iter(
            std::mem::take(&mut self.unfinished).into_iter().chain(filed.iter().map(|it| it.path.clone())),
        );
        if paths.is_empty() {
            return Ok(());
        }
        let project = self.provide(has_visitor).await?;
        let results =
            if self.cancel.is_cancelled() { Vec::new() } else { self.verify(&project, paths, patience).await? };
        for flow in filed {
            let result = results.iter().find(|it| it.path == project.name_of(&flow.path));
            let strength = result.and_then(|it| it.proof.as_ref()).map(|proof| proof.strength);
            let why = match result.map(|it| (it.verdict, it)) {
                Some((Verdict::Failed, result)) => {
                    let failure = result.deciding_attempt().and_then(|it| it.failure.as_ref()).map(|it| &it.message);
                    Some(format!(
                        "its flow did not verify: {}",
                        failure.or(result.notes.first().map(|it| &it.text)).map_or("", |it| it)
                    ))
                }
                Some((Verdict::Cancelled, _)) if !self.cancel.is_cancelled() => Some(OUT_OF_TIME.to_owned()),
                // What was taken for the control's effect is there without it.
                _ if matches!(flow.topic, Topic::Actions | Topic::Buttons | Topic::Validation)
                    && strength == Some(Strength::Weak) =>
                {
                    Some("nothing on the page shows what it does".to_owned())
                }
                _ => None,
            };
            match why {
                Some(why) => {
                    files::remove(&project, &flow.path, why != OUT_OF_TIME)?;
                    self.verdicts.insert(flow.key.clone(), Err(why.clone()));
                    self.dropped.insert(flow.key, (flow.name, why));
                }
                None => {
                    self.dropped.remove(&flow.key);
                    self.note_verdict(&flow.key, &flow.name, strength);
                    self.kept.push((flow, strength));
                }
            }
        }
        self.results.extend(results);
        Ok(())
    }

    /// Removes the parts and files that only dropped flows have used.
    pub fn remove_unused(&mut self) -> Result<()> {
        let used = BTreeSet::from_iter(self.kept.iter().flat_map(|(it, _)| &it.uses));
        let unused = self.writer.written.iter().filter(|path| !used.contains(path));
        Vec::from_iter(unused).into_iter().rev().try_for_each(|path| files::remove(self.writer.project, path, true))
    }

    /// Sees to it that trodden.yaml has the app and its people.
    async fn provide(&mut self, has_visitor: bool) -> Result<Project> {
        let (project, explore) = (self.writer.project, &self.options.explore);
        let url = &explore.app.environment(project)?.address_to_keep();
        let newcomer = has_visitor.then(|| (VISITOR, Person::default()));
        let additions = ConfigAdditions { url, name: None, template: explore.app.template, newcomer };
        let provided = init::ensure_config(project, additions).await?;
        let signs_in = |name: &String| provided.config.people.get(name).is_some_and(|it| it.sign_in.is_some());
        match explore.user.as_deref().map(|user| Account::of(project, user)).filter(|it| !signs_in(&it.name)) {
            Some(account) => {
                let path = self.writer.write_sign_in(self.sign_in.clone())?;
                account.enrol(&provided, &explore.app, project.name_of(&path)).await
            }
            None => Ok(provided),
        }
    }

    async fn verify(&self, project: &Project, paths: Vec<PathBuf>, patience: Duration) -> Result<Vec<FlowResult>> {
        // Much of a sabotaged run is spent waiting, so more flows than cores keep the cores busy.
        let cores = std::thread::available_parallelism().ok().map(|cores| (cores.get() * 2).min(8));
        let mut options = self.options.job_options(self.options.workers.or(project.config.workers).or(cores));
        (options.verify.is_rehearsed, options.schedule.starts_within) = (true, Some(patience));
        // The time is short, and the drafts were rehearsed in just one.
        options.schedule.in_one_browser = true;
        let job =
            Job::prepare(RunKind::Verify, project, &Selection { paths, ..Selection::default() }, &options).await?;
        let is_late = |event: &RunEvent<'_>| matches!(event, RunEvent::FlowFinished { result, .. } if result.verdict == Verdict::Cancelled);
        let emit = |event: RunEvent<'_>| {
            if !is_late(&event) {
                (self.reporter.emit)(event);
            }
        };
        Ok(job.execute_with_results(&emit, self.cancel).await?.1)
    }
}

/// Drafts that an interrupted call has left in its suite.
pub fn unfinished(existing: &[SelectedFlow], suite: &[String]) -> Vec<PathBuf> {
    let is_unfinished = |flow: &&SelectedFlow| flow.flow().status == Status::Draft && suite.contains(&flow.path);
    existing.iter().filter(is_unfinished).map(|flow| flow.plan.file.path().to_owned()).collect()
}
