//! From what a person asks for to flows that wait for review. Every front end goes this way.

use std::path::PathBuf;

use trodden_common::{Error, Result};

use crate::case::Case;
use crate::event::{CaseOutcome, CaseResult};
use crate::model::Model;
use crate::proposer::Proposer;
use crate::spec::Spec;
use crate::{AssistError, AssistResult, Assistant};

pub enum GenerateRequest {
    Goal(String),
    /// The model plans so many cases at most for the page.
    Page(usize),
    Spec(Spec),
    /// None means all.
    Drafts(Vec<PathBuf>),
    /// More coverage beside a flow.
    Beside {
        flow: PathBuf,
        wish: Option<String>,
        most: usize,
    },
}

#[derive(Default)]
pub struct CaseResults {
    pub all: Vec<CaseResult>,
    /// What ended the work for all cases.
    pub stop: Option<AssistError>,
    /// An operation of an API that is left out by a rule is no failure, as long as another has a flow.
    excuses_unwritten: bool,
}

impl CaseResults {
    pub fn of(finished: CaseResult, stop: Option<AssistError>) -> Self {
        Self { all: vec![finished], stop, excuses_unwritten: false }
    }

    pub fn has_failure(&self) -> bool {
        let is_sound =
            |it: &CaseResult| matches!(it.outcome, CaseOutcome::Verified | CaseOutcome::Passes | CaseOutcome::Exists);
        let is_excused = |it: &CaseResult| {
            self.excuses_unwritten && it.outcome == CaseOutcome::NotWritten && self.all.iter().any(is_sound)
        };
        !self.all.iter().all(|it| is_sound(it) || is_excused(it))
    }
}

impl Proposer<'_> {
    /// `like` has the folder, the people and the files. `model` is called only if one is needed. `choose` is given the
    /// cases' names, and gives the places of those to write.
    pub async fn generate(
        &self,
        (request, like): (GenerateRequest, Case),
        model: impl Fn() -> Result<Model>,
        choose: impl AsyncFn(Vec<String>) -> Result<Vec<usize>>,
    ) -> AssistResult<CaseResults> {
        let choose_among = async |cases: Vec<Case>| {
            let chosen = choose(cases.iter().map(Case::title).collect()).await?;
            Ok::<_, Error>(Vec::from_iter(chosen.into_iter().filter_map(|at| cases.get(at).cloned())))
        };
        let known = match &request {
            GenerateRequest::Spec(Spec::Api(api)) => {
                let (count, chosen) = (api.names().len(), choose(api.names()).await?);
                let chosen = Vec::from_iter(chosen.into_iter().filter(|at| *at < count));
                let all = if chosen.is_empty() {
                    Vec::new()
                } else {
                    crate::api::generate(api, self, &chosen, &like.folder).await?
                };
                return Ok(CaseResults { all, stop: None, excuses_unwritten: true });
            }
            GenerateRequest::Goal(goal) if goal.trim().is_empty() => {
                return Err(Error::Request("say what to test".into()).into());
            }
            GenerateRequest::Goal(goal) => Some(choose_among(vec![Case { goal: goal.clone(), ..like.clone() }]).await?),
            GenerateRequest::Spec(Spec::Stories(stories)) => {
                Some(choose_among(stories.iter().map(|it| it.to_case(&like)).collect()).await?)
            }
            GenerateRequest::Drafts(paths) => Some(choose_among(Case::of_drafts(&self.project, paths)?).await?),
            GenerateRequest::Page(_) | GenerateRequest::Spec(Spec::Prose(_)) | GenerateRequest::Beside { .. } => None,
        };
        if known.as_ref().is_some_and(Vec::is_empty) {
            return Ok(CaseResults::default());
        }
        let model = model()?;
        let assistant = Assistant { proposer: self, model: &model };
        let planned = match (&known, &request) {
            (None, GenerateRequest::Spec(Spec::Prose(text))) => assistant.plan_stories(text, &like).await?,
            (None, GenerateRequest::Beside { flow, wish, most }) => {
                assistant.plan_beside(&self.original(flow)?, wish.as_deref(), *most).await?
            }
            (None, GenerateRequest::Page(most)) => assistant.plan_page(&like, *most).await?,
            _ => Vec::new(),
        };
        let cases = match known {
            Some(cases) => cases,
            None if planned.is_empty() => {
                return Err(AssistError::GaveUp("the model found no case that is not covered".into()));
            }
            None => choose_among(planned).await?,
        };
        let (all, stop) = assistant.write_all(&cases).await;
        Ok(CaseResults { all, stop, excuses_unwritten: false })
    }
}
