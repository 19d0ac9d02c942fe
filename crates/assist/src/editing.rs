//! The editor: a conversation with a flow's owner, each turn of which yields a new version or a question.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_agent::in_words;
use trodden_flow::{Action, Flow, List, Priority};
use trodden_project::{AppOptions, UnsavedFlow};
use trodden_store::versions::Reason;

use crate::changes::{self, Change};
use crate::conversation::{Conversation, Opening, tool};
use crate::event::{AssistEvent, CaseOutcome, CaseResult, Role};
use crate::proposer::{Remarks, TryoutResult};
use crate::revision::{Original, describe};
use crate::writing::MOST_REPAIRS;
use crate::{AssistError, AssistResult, Assistant};

/// Change the flow, and verify the result.
#[derive(Deserialize, JsonSchema)]
struct Revise {
    /// What you changed, in a sentence.
    summary: String,
    /// All of them, against the flow as you were last shown it.
    #[serde(default)]
    changes: Vec<Change>,
    name: Option<String>,
    goal: Option<String>,
    tags: Option<Vec<String>>,
    priority: Option<Priority>,
}

/// Ask the flow's owner.
#[derive(Deserialize, JsonSchema)]
struct Ask {
    question: String,
}

enum Call {
    Revise(Revise),
    Ask(Ask),
}

pub enum EditReply {
    Question(String),
    Finished(CaseResult),
}

pub struct Editing<'a> {
    assistant: &'a Assistant<'a>,
    original: Original,
    /// The last version that verified.
    latest: UnsavedFlow,
    /// Absent before the first turn, and after one that ended early.
    talk: Option<Conversation<'a, Call>>,
}

impl<'a> Editing<'a> {
    pub fn new(assistant: &'a Assistant<'a>, original: Original) -> Self {
        Self { assistant, latest: original.candidate.clone(), original, talk: None }
    }

    /// False once the flow's file has changed.
    pub fn is_based_on(&self, now: &Original) -> bool {
        self.original.on_disk == now.on_disk
    }

    /// `words` are a request, or the answer to a question. The stop is given if another turn would fail alike.
    pub async fn say(&mut self, words: &str) -> (EditReply, Option<AssistError>) {
        let proposer = &self.assistant.proposer;
        match self.lock(words).await {
            Ok(EditReply::Finished(finished)) => (EditReply::Finished(proposer.finish(finished)), None),
            Ok(question) => (question, None),
            Err(stop) => {
                let finished =
                    CaseResult::stopped(&self.assistant.model.redactor().mask(&self.latest.file.flow.name), &stop);
                (
                    EditReply::Finished(proposer.finish(finished)),
                    Some(stop).filter(|it| !matches!(it, AssistError::GaveUp(_))),
                )
            }
        }
    }

    async fn lock(&mut self, words: &str) -> AssistResult<EditReply> {
        let (assistant, task) = (self.assistant, format!("{}\nIts owner says: {words}", describe(&self.latest)));
        let mut talk = match self.talk.take() {
            Some(mut talk) => {
                talk.refuse(&task);
                talk
            }
            None => {
                let plan = self.original.candidate.plan(&assistant.proposer.project)?;
                let options = assistant.proposer.limited(|it| it.around(&plan));
                let file = Arc::clone(self.latest.through.as_ref().unwrap_or(&self.latest.file));
                let opens = usize::from(matches!(file.flow.steps[0].action, Action::Goto(_)));
                let tools = (Role::Editor, vec![tool("revise", Call::Revise), tool("ask", Call::Ask)]);
                let task = task + "\n\n`restart` with `after_step` takes the flow's steps up to there.";
                Conversation::begin(
                    assistant,
                    tools,
                    (&task, assistant.redactor_for(&self.latest)?),
                    Opening::of(options, file, opens),
                )
                .await?
            }
        };
        let answer = self.converse(&mut talk).await;
        if !matches!(answer, Ok(EditReply::Question(_))) {
            talk.tidy().await;
        }
        let answer = answer?;
        self.talk = Some(talk);
        Ok(answer)
    }

    /// Leaves the model's last call unanswered, for the owner's next words.
    async fn converse(&mut self, talk: &mut Conversation<'a, Call>) -> AssistResult<EditReply> {
        let proposer = &self.assistant.proposer;
        for repairs in 0.. {
            let call = match talk.next().await? {
                Call::Ask(ask) => return Ok(EditReply::Question(talk.mask(&ask.question))),
                Call::Revise(call) => call,
            };
            let (failure, explanation) = match self.try_out(&call, talk).await {
                Ok(tried) if tried.has_passed() => {
                    return self.submit(tried, &call.summary, talk).map(EditReply::Finished);
                }
                Ok(tried) => (tried.as_failure(), tried.explain(&proposer.project)),
                Err(AssistError::Fault(error)) if error.is_bad_input() => {
                    let why = talk.mask(&in_words(&error));
                    (CaseResult::new(&talk.mask(&self.latest.file.flow.name), CaseOutcome::NotWritten, &why), why)
                }
                Err(stop) => return Err(stop),
            };
            if repairs == MOST_REPAIRS {
                return Ok(EditReply::Finished(failure));
            }
            (proposer.tell)(AssistEvent::SentBack { name: failure.name, why: failure.detail });
            talk.refuse(&format!("That did not verify, and the flow is as it was.\n{explanation}"));
        }
        unreachable!("the last repair returns")
    }

    async fn try_out(&self, call: &Revise, talk: &Conversation<'a, Call>) -> AssistResult<TryoutResult> {
        let old = self.latest.file.flow.clone();
        let head = Flow {
            name: call.name.as_deref().map_or(old.name.clone(), |name| talk.mask(name)),
            goal: call.goal.as_deref().map(|goal| talk.mask(goal)).or(old.goal.clone()),
            tags: call.tags.clone().map_or(old.tags.clone(), List),
            priority: call.priority.or(old.priority),
            ..old
        };
        let candidate = self.assistant.changed(&self.latest, &head, &call.changes, talk).await?;
        let options =
            AppOptions { device: self.assistant.proposer.options.device.clone(), ..talk.test.options.clone() };
        self.assistant.proposer.verify(&options, candidate).await
    }

    fn submit(
        &mut self,
        tried: TryoutResult,
        summary: &str,
        talk: &mut Conversation<'a, Call>,
    ) -> AssistResult<CaseResult> {
        let mut cautions = changes::cautions(&self.original.candidate.file.flow, &tried.candidate.file.flow);
        let weaker = self.original.strength.zip(tried.strength()).filter(|(before, after)| after < before);
        cautions.extend(weaker.map(|(before, after)| format!("it was {before}, and is {after}")));
        let (remarks, based_on) =
            (Remarks { details: vec![talk.mask(summary)], cautions }, self.original.on_disk.as_deref());
        let finished = self.assistant.proposer.submit(&tried, based_on, Reason::AiEdit, remarks, &talk.redactor)?;
        if tried.candidate.through.is_none() {
            talk.opening =
                Opening::of(talk.opening.options.clone(), Arc::clone(&tried.candidate.file), talk.opening.taken);
        }
        self.latest = tried.candidate;
        Ok(finished)
    }
}
