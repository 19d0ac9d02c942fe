//! Having flows written, fixed and changed, by a model or from an API's document. What comes of it waits for review.

use std::path::{Path, PathBuf};

pub use trodden_assist::{
    AssistError, AssistEvent, AssistListener, AssistResult, Case, CaseOutcome, CaseResult, CaseResults, EditReply,
    GenerateRequest, Spec,
};
use trodden_assist::{Assistant, Editing, FIX_ATTEMPTS, Model, Proposer};
use trodden_common::{Error, Result, boxed};
use trodden_project::{AppOptions, Project};
use trodden_store::versions::Reason;

use crate::Frontend;

/// The most cases that a model plans, unless it is told otherwise.
pub const MOST_CASES: usize = 5;

pub struct AssistSession<'a> {
    proposer: Proposer<'a>,
    /// In tokens.
    budget: Option<u64>,
    frontend: &'a dyn Frontend,
}

/// What all the cases of one request have in common. `files` are from the current folder.
pub fn usual_case(project: &Project, folder: PathBuf, people: Vec<String>, files: &[PathBuf]) -> Result<Case> {
    if let Some(name) = people.iter().find(|name| project.planner().find(name).is_none()) {
        return Err(Error::Request(format!(
            "trodden.yaml has nobody called `{name}`; `trodden shield URL --user NAME` adds a person, or leave `--user` out and say in the goal how to sign in"
        )));
    }
    let mut case = Case::new(String::new(), folder, Reason::Generated);
    (case.people, case.files) = (people, files.iter().map(|path| project.name_of(path)).collect());
    let admit = |path: &String| trodden_runner::admit_file(project, &project.root, path);
    case.files.iter().try_for_each(admit).map_err(Error::Request).map(|()| case)
}

impl<'a> AssistSession<'a> {
    pub fn new(
        project: Project,
        options: AppOptions,
        budget: Option<u64>,
        listener: AssistListener<'a>,
        frontend: &'a dyn Frontend,
    ) -> Self {
        Self { proposer: Proposer::new(project, options, listener, frontend.cancel()), budget, frontend }
    }

    pub fn project(&self) -> &Project {
        &self.proposer.project
    }

    pub fn is_cancelled(&self) -> bool {
        self.proposer.cancel.is_cancelled()
    }

    /// Refuses at once what would keep a model from beginning.
    pub fn check_model(&self) -> Result<()> {
        self.model().map(drop)
    }

    /// `choose` is given the cases' names, and gives the places of those to write.
    pub async fn generate(
        &self,
        request: GenerateRequest,
        like: Case,
        choose: impl AsyncFn(Vec<String>) -> Result<Vec<usize>>,
    ) -> AssistResult<CaseResults> {
        self.proposer.generate((request, like), || self.model(), choose).await
    }

    #[boxed(?Send)]
    pub async fn fix(&self, flow: &Path) -> Result<CaseResults> {
        let (original, model) = (self.proposer.original(flow)?, self.model()?);
        let (result, stop) = Assistant { proposer: &self.proposer, model: &model }.fix(original, FIX_ATTEMPTS).await;
        Ok(CaseResults::of(result, stop))
    }

    /// A conversation. `answer` is given each reply, and whether the work has had to stop, and gives the person's next
    /// words. The last reply is returned.
    pub async fn edit<E: From<Error>>(
        &self,
        flow: &Path,
        mut words: String,
        mut answer: impl AsyncFnMut(&EditReply, bool) -> Result<Option<String>, E>,
    ) -> Result<(EditReply, Option<AssistError>), E> {
        let (original, model) = (self.proposer.original(flow)?, self.model()?);
        let assistant = Assistant { proposer: &self.proposer, model: &model };
        let mut editing = Editing::new(&assistant, original);
        loop {
            let (reply, stop) = editing.say(&words).await;
            match answer(&reply, stop.is_some()).await? {
                Some(more) => words = more,
                None => return Ok((reply, stop)),
            }
            // Once a version has been accepted, the next is a change of that.
            let now = self.proposer.original(flow)?;
            if !editing.is_based_on(&now) {
                editing = Editing::new(&assistant, now);
            }
        }
    }

    /// Verifies a person's edit of what an item proposes. If it passes, it takes the item's place.
    #[boxed(?Send)]
    pub async fn amend(&self, id: &str, text: String) -> AssistResult<CaseResult> {
        self.proposer.amend(id, text).await
    }

    fn model(&self) -> Result<Model> {
        self.proposer.model(self.budget, |warning| self.frontend.agrees(warning) == Some(true))
    }
}
