//! The agent loop. It serves the browser's tools itself, and hands the calls of a role's own tools to that role.

use std::collections::VecDeque;
use std::sync::Arc;

use genai::chat::{ChatMessage, ChatRequest, Tool, ToolCall, ToolResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_agent::tools::{Act, Look};
use trodden_agent::{AgentSession, LookKind, Reply, arguments, in_words};
use trodden_common::{Error, Result};
use trodden_flow::{Action, Examples, FlowFile, Person, Step};
use trodden_project::{AppOptions, Redactor};

use crate::event::{AssistEvent, Role};
use crate::{AssistError, AssistResult, Assistant};

/// Between two calls of a role's own tools.
const MOST_TURNS: usize = 40;
/// Replies in a row of which nothing could be used.
const MOST_SLIPS: usize = 4;

/// Begin again in a clean browser, with an empty journal.
#[derive(Default, Deserialize, JsonSchema)]
struct Restart {
    /// Whom to begin as, or "" for a visitor who is not signed in. Default: as before.
    person: Option<String>,
    /// When changing a flow: take its steps up to this one. Default: as before.
    after_step: Option<usize>,
}

/// End without a result.
#[derive(Deserialize, JsonSchema)]
struct GiveUp {
    /// For the user to read.
    reason: String,
}

/// How the browser is brought to where the work begins.
#[derive(Clone)]
pub(super) struct Opening {
    pub options: AppOptions,
    pub person: Option<Step>,
    pub steps: Vec<Step>,
    /// How many of them are taken.
    pub taken: usize,
    /// The flow that they are of.
    pub flow: Option<Arc<FlowFile>>,
    /// The first of these gives its values to the steps.
    pub examples: Option<Examples>,
}

/// One of a role's own tools. Its arguments become a `T`.
pub(super) struct OwnTool<T> {
    listed: Tool,
    read: Box<dyn Fn(Value) -> Result<T>>,
}

pub(super) struct Conversation<'a, T> {
    assistant: &'a Assistant<'a>,
    role: Role,
    request: ChatRequest,
    tools: Vec<OwnTool<T>>,
    pub opening: Opening,
    pub test: AgentSession,
    pub redactor: Redactor,
    /// The calls of the last reply that have no answer yet.
    calls: VecDeque<ToolCall>,
    answers: Vec<ToolResponse>,
}

impl Opening {
    pub fn at(options: AppOptions, person: Option<&str>, path: &str) -> Self {
        let person = person.map(|name| Action::as_person(name).into());
        Self { options, person, steps: vec![Action::goto(path).into()], taken: 1, flow: None, examples: None }
    }

    pub fn of(options: AppOptions, file: Arc<FlowFile>, taken: usize) -> Self {
        let flow = &file.flow;
        let options = AppOptions { device: options.device.clone().or(flow.device.clone()), ..options };
        let (person, steps) =
            (flow.actor.clone().map(|it| Action::As(it).into()), [&flow.steps[..], &flow.cleanup].concat());
        Self { options, person, steps, taken, examples: flow.examples.clone(), flow: Some(file) }
    }

    async fn open(&self, assistant: &Assistant<'_>) -> Result<(AgentSession, Reply)> {
        let mut test = AgentSession::begin(&assistant.proposer.project, self.options.clone(), None).await?;
        test.use_examples(self.examples.clone());
        let steps = Vec::from_iter(self.person.iter().chain(self.steps.iter().take(self.taken)).cloned());
        let reply = test.replay(self.flow.as_deref(), &steps, &assistant.proposer.cancel).await?;
        Ok((test, reply))
    }
}

pub(super) fn tool<A: JsonSchema + DeserializeOwned + 'static, T: 'static>(name: &str, wrap: fn(A) -> T) -> OwnTool<T> {
    OwnTool { listed: listed::<A>(name), read: Box::new(move |given| arguments::read(given).map(wrap)) }
}

fn listed<A: JsonSchema>(name: &str) -> Tool {
    Tool::new(name).with_description(arguments::description::<A>()).with_schema(arguments::listed_schema::<A>().into())
}

/// Without the script and the picture, which a model may not have.
fn act_tool() -> Tool {
    let barred = trodden_common::pattern(r#"\{"evaluate":[^}]*\}\s*|\{"screenshot":[^}]*\}\s*\([^)]*\)\s*"#);
    listed::<Act>("act").with_description(barred.replace_all(&arguments::description::<Act>(), ""))
}

fn look_tool() -> Tool {
    let mut schema = Value::from(arguments::listed_schema::<Look>());
    schema["properties"]["show"]["enum"].as_array_mut().into_iter().for_each(|all| all.retain(|it| it != "screenshot"));
    listed::<Look>("look").with_schema(schema)
}

impl<'a, T> Conversation<'a, T> {
    /// Opens the browser, and shows the model its task and the page. `redactor` has whatever the task must not give away.
    pub async fn begin(
        assistant: &'a Assistant<'a>,
        (role, tools): (Role, Vec<OwnTool<T>>),
        (task, redactor): (&str, Redactor),
        opening: Opening,
    ) -> AssistResult<Self> {
        assistant.proposer.require_app().await?;
        let (test, page) = opening.open(assistant).await?;
        let common = [act_tool(), look_tool(), listed::<Restart>("restart"), listed::<GiveUp>("give_up")];
        let request = ChatRequest::default()
            .with_system(format!("{}\n{}", include_str!("prompts/common.md"), prompt_of(role)))
            .with_tools(common.into_iter().chain(tools.iter().map(|tool| tool.listed.clone())));
        let acting = test.acting().unwrap_or("a visitor who is not signed in").to_owned();
        let (calls, answers) = Default::default();
        let mut talk = Self { assistant, role, request, tools, opening, test, redactor, calls, answers };
        talk.say(&format!("{task}\n\n{}The browser is open, as {acting}:\n{}", people_of(assistant), page.text));
        Ok(talk)
    }

    /// Text from the model or a page, fit to be shown or kept.
    pub fn mask(&self, text: &str) -> String {
        self.redactor.mask(self.test.mask(text.to_owned())).to_string()
    }

    /// Goes on until the model calls one of the role's tools. That call is then to be answered, or the conversation dropped.
    pub async fn next(&mut self) -> AssistResult<T> {
        let (proposer, mut slips) = (&self.assistant.proposer, 0);
        for _ in 0..MOST_TURNS {
            let mut has_worked = false;
            while let Some(ToolCall { fn_name: name, fn_arguments: given, .. }) = self.calls.front().cloned() {
                let given = if given.is_null() { json!({}) } else { given };
                let outcome = match self.tools.iter().find(|tool| tool.listed.name.as_str() == name) {
                    Some(tool) => match (tool.read)(given) {
                        Ok(call) => return Ok(call),
                        Err(error) => Err(error.into()),
                    },
                    None => self.serve(&name, given).await,
                };
                has_worked |= outcome.is_ok();
                match outcome {
                    _ if proposer.cancel.is_cancelled() => return Err(AssistError::Cancelled),
                    Ok(reply) if reply.is_failure => {
                        let why = reply.step_failure.as_ref().and_then(|why| why.lines().next()).unwrap_or("it failed");
                        (proposer.tell)(AssistEvent::StepFailed { role: self.role, why: self.mask(why) });
                        self.refuse(&reply.text);
                    }
                    Ok(reply) => self.answer(&reply.text),
                    Err(AssistError::Fault(error)) if error.is_bad_input() => {
                        self.refuse(&format!("Error: {}", in_words(&error)))
                    }
                    Err(stop) => return Err(stop),
                }
            }
            slips = if has_worked { 1 } else { slips + 1 };
            if slips > MOST_SLIPS {
                return Err(AssistError::GaveUp(format!(
                    "{MOST_SLIPS} replies of the model in a row could not be used"
                )));
            }
            self.ask().await?;
        }
        Err(AssistError::GaveUp(format!("the model had not finished after {MOST_TURNS} turns")))
    }

    async fn ask(&mut self) -> AssistResult<()> {
        let Assistant { proposer, model } = self.assistant;
        if !self.answers.is_empty() {
            self.request.messages.extend(model.messages_of(std::mem::take(&mut self.answers)));
        }
        match model.ask(&self.request, proposer.tell, &proposer.cancel).await? {
            Err(advice) => self.say(advice),
            Ok(reply) => {
                self.calls = reply.tool_calls().into_iter().cloned().collect();
                let words = reply.first_text().filter(|text| !text.trim().is_empty()).map(ChatMessage::assistant);
                // A thinking model's reply goes back whole, signatures and all.
                self.request.messages.extend(reply.into_assistant_message_for_tool_use().or(words));
                if self.calls.is_empty() {
                    self.say("Answer with a tool call.");
                }
            }
        }
        Ok(())
    }

    async fn serve(&mut self, name: &str, given: Value) -> AssistResult<Reply> {
        let proposer = &self.assistant.proposer;
        match name {
            "act" => {
                let Act { steps } = arguments::read(given)?;
                let doing = self.mask(&trodden_common::shorten(&Value::from(&steps[..]).to_string()));
                (proposer.tell)(AssistEvent::Working { role: self.role, doing });
                Ok(self.test.act(&steps, &proposer.cancel).await?)
            }
            "look" => match arguments::read::<Look>(given)?.kind()? {
                LookKind::Picture(_) => {
                    Err(Error::Request("there are no pictures here; use the snapshot".into()).into())
                }
                snapshot => Ok(self.test.look(snapshot).await?),
            },
            "restart" => {
                let (Restart { person, after_step }, mut opening) = (arguments::read(given)?, self.opening.clone());
                if let Some(name) = person {
                    opening.person =
                        (!name.is_empty()).then(|| Action::as_person(trodden_flow::template::escape(&name)).into());
                }
                opening.taken = after_step.filter(|_| opening.flow.is_some()).unwrap_or(opening.taken);
                Ok(self.reopen(opening).await?)
            }
            "give_up" => Err(AssistError::GaveUp(self.mask(&arguments::read::<GiveUp>(given)?.reason))),
            _ => {
                let known = Vec::from_iter(self.request.tools.iter().flatten().map(|tool| tool.name.as_str()));
                Err(Error::Request(format!("there is no such tool; there are {}", known.join(", "))).into())
            }
        }
    }

    pub async fn reopen(&mut self, mut opening: Opening) -> Result<Reply> {
        opening.options.secrets.clone_from(&self.test.options.secrets);
        let (test, reply) = opening.open(self.assistant).await?;
        self.tidy().await;
        (self.test, self.opening) = (test, opening);
        Ok(reply)
    }

    /// Removes the records that the model has made in its browser.
    pub async fn tidy(&mut self) {
        for records in self.test.tidy().await {
            (self.assistant.proposer.tell)(AssistEvent::Left { records: self.mask(&records) });
        }
    }

    /// With [`Self::answer`], the only way in which text gets to the provider.
    fn say(&mut self, text: &str) {
        self.request.messages.push(ChatMessage::user(self.mask(text)));
    }

    fn answer(&mut self, text: &str) {
        let call = self.calls.pop_front().expect("a call awaits its answer");
        self.answers.push(ToolResponse::from_tool_call(&call, self.mask(text)));
    }

    /// Answers the call at hand. Those after it counted on another answer, and are not done.
    pub fn refuse(&mut self, text: &str) {
        self.answer(text);
        while !self.calls.is_empty() {
            self.answer("Not done, because of the answer to the call before it.");
        }
    }
}

fn prompt_of(role: Role) -> &'static str {
    match role {
        Role::Planner | Role::Orchestrator => include_str!("prompts/planner.md"),
        Role::Scout => include_str!("prompts/scout.md"),
        Role::Diver => include_str!("prompts/diver.md"),
        Role::Generator => include_str!("prompts/generator.md"),
        Role::Healer => include_str!("prompts/healer.md"),
        Role::Editor => include_str!("prompts/editor.md"),
    }
}

fn people_of(assistant: &Assistant<'_>) -> String {
    let describe = |(name, person): (&String, &Person)| {
        let roles = String::from_iter(person.roles.iter().map(|role| format!(", {role}")));
        format!(
            "{name} ({}{roles})",
            if person.sign_in.is_some() { "is signed in when they act" } else { "has no sign-in" }
        )
    };
    match Vec::from_iter(assistant.proposer.project.config.people.iter().map(describe)).join("; ") {
        all if all.is_empty() => all,
        all => format!("People, each with a browser of their own, for `restart` and the step `as`: {all}.\n\n"),
    }
}
