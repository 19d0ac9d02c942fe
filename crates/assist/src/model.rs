//! The model that trodden.yaml names: asking it, asking again, and counting its tokens.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatResponse, ToolResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result};
use trodden_flow::yaml;
use trodden_project::{AppOptions, Project, Provider, Redactor, http_client};

use crate::event::{AssistEvent, AssistListener};
use crate::faults::{self, ProviderError};
use crate::{AssistError, AssistResult};

const NO_MODEL: &str = "no model is set. Add one to trodden.yaml, such as\n\n  \
    model: { provider: anthropic, name: MODEL }\n\n\
    The providers are anthropic, openai, gemini, ollama and openai-compatible. `trodden shield` needs no model";
const MOST_TRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A provider that asks for longer has most likely cut the account off for the day.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Model {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
    /// Such as "gpt-5 at openai".
    pub label: String,
    /// A provider's error may quote the key.
    redactor: Redactor,
    pub budget: u64,
    used: AtomicU64,
}

impl Model {
    /// `budget` comes before that of trodden.yaml.
    pub fn of(project: &Project, options: &AppOptions, budget: Option<u64>) -> Result<Self> {
        let config = project.config.model.as_ref().ok_or_else(|| Error::Request(NO_MODEL.into()))?;
        let kind = match config.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::Openai | Provider::OpenaiCompatible => AdapterKind::OpenAI,
            Provider::Gemini => AdapterKind::Gemini,
            Provider::Ollama => AdapterKind::Ollama,
        };
        let no_url =
            || Error::Request("an openai-compatible model needs its `url`, such as http://localhost:8080/v1".into());
        let url = config.address().ok_or_else(no_url)?;
        if config.has_key_of_another() {
            return Err(Error::Request(
                "the model's `key` was given for another provider or address, and is not sent to this one; give it a key of its own".into(),
            ));
        }
        let read_key = |name: &str| {
            let unset = format!(
                "the model needs a key; set {name} in the environment or in .env, or run `trodden vault set {name}`"
            );
            options.secret(project, name)?.ok_or(Error::Request(unset))
        };
        let key = config.key_name().map(read_key).transpose()?.map(|key| key.trim().to_owned());
        let mut redactor = Redactor::of(project, options)?;
        key.iter().for_each(|key| redactor.add(key, "[key]"));

        let timeout = config.timeout.map_or(Duration::from_secs(180), |time| time.0);
        let http = http_client(&url).timeout(timeout).build().map_err(|error| Error::Model(error.to_string()))?;
        let mut chat =
            ChatOptions::default().with_max_tokens(config.reply_tokens.unwrap_or(8192)).with_capture_raw_body(true);
        if kind == AdapterKind::Anthropic {
            // Each turn sends the whole conversation again. The others cache that unasked.
            chat = chat.with_cache_control(CacheControl::Ephemeral);
        }
        if let Some(key) = key.as_ref().filter(|_| kind == AdapterKind::Ollama) {
            chat = chat.with_extra_headers(("authorization", format!("Bearer {key}")));
        }
        Ok(Self {
            client: Client::builder().with_reqwest(http).build().map_err(|error| Error::Model(error.to_string()))?,
            target: ServiceTarget {
                endpoint: Endpoint::from_owned(format!("{}/", url.as_str().trim_end_matches('/'))),
                auth: AuthData::from_single(key.unwrap_or("none".into())),
                model: ModelIden::new(kind, &config.name),
            },
            options: chat,
            label: format!("{} at {}", config.name, yaml::inline(&config.provider)),
            redactor,
            budget: budget.or(config.budget).unwrap_or(1_000_000),
            used: AtomicU64::new(0),
        })
    }

    pub fn used(&self) -> u64 {
        self.used.load(Ordering::Relaxed)
    }

    /// Counts tokens against the budget, such as those of an earlier process.
    pub fn spend(&self, tokens: u64) {
        self.used.fetch_add(tokens, Ordering::Relaxed);
    }

    pub(super) fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Sees that the address, the key and the name are right.
    pub async fn greet(&self, tell: AssistListener<'_>, cancel: &CancellationToken) -> AssistResult<()> {
        self.ask(&ChatRequest::from_user("Reply with the word: ready"), tell, cancel).await.map(drop)
    }

    /// The reply, or else what to tell the model of one that cannot be used.
    pub(super) async fn ask(
        &self,
        request: &ChatRequest,
        tell: AssistListener<'_>,
        cancel: &CancellationToken,
    ) -> AssistResult<Result<ChatResponse, &'static str>> {
        for tries in 1.. {
            if self.used() >= self.budget {
                return Err(AssistError::OverBudget(self.budget));
            }
            let asking = self.client.exec_chat(self.target.clone(), request.clone(), Some(&self.options));
            let outcome = cancel.run_until_cancelled(asking).await.ok_or(AssistError::Cancelled)?;
            self.count(request, &outcome, tell);
            let fault = match outcome {
                Ok(reply) => match faults::of_reply(&reply) {
                    None => return Ok(Ok(reply)),
                    Some(fault) => fault,
                },
                Err(error) => faults::of_error(&error),
            };
            let say = |why: &str| self.redactor.mask(format!("{}: {why}", self.label)).to_string();
            let (why, wait) = match fault {
                ProviderError::Slip(advice) => return Ok(Err(advice)),
                ProviderError::Declined(why) => return Err(AssistError::GaveUp(say(&why))),
                ProviderError::Settings(why) => return Err(Error::Request(say(&why)).into()),
                ProviderError::Passing { why, wait } => (say(&why), wait.unwrap_or(FIRST_WAIT * 2_u32.pow(tries - 1))),
            };
            if wait > LONGEST_WAIT {
                return Err(Error::Model(format!("{why}; it asks for a wait of {} s", wait.as_secs())).into());
            } else if tries == MOST_TRIES {
                return Err(Error::Model(format!("{why}; it was tried {tries} times")).into());
            }
            tell(AssistEvent::Waiting { seconds: wait.as_secs_f64(), why });
            cancel.run_until_cancelled(tokio::time::sleep(wait)).await.ok_or(AssistError::Cancelled)?;
        }
        unreachable!("the last try returns")
    }

    /// A server that reports nothing is charged a token for each four bytes, so that the budget still holds.
    fn count(&self, request: &ChatRequest, outcome: &genai::Result<ChatResponse>, tell: AssistListener<'_>) {
        let reported = match outcome {
            Ok(ChatResponse { usage, .. }) => {
                let parts = usage.prompt_tokens.unwrap_or(0).saturating_add(usage.completion_tokens.unwrap_or(0));
                u64::try_from(usage.total_tokens.unwrap_or(0).max(parts)).ok()
            }
            Err(genai::Error::ChatResponseGeneration { response_body, .. }) => {
                response_body["usage"]["total_tokens"].as_u64()
            }
            Err(_) => return,
        };
        let estimate = || serde_json::to_string(request).map_or(0, |text| text.len() as u64 / 4);
        self.spend(reported.filter(|tokens| *tokens > 0).unwrap_or_else(estimate));
        tell(AssistEvent::Tokens { used: self.used(), budget: self.budget });
    }

    /// Ollama takes one answer in a message. The others want all those to one reply together.
    pub(super) fn messages_of(&self, answers: Vec<ToolResponse>) -> Vec<ChatMessage> {
        match self.target.model.adapter_kind {
            AdapterKind::Ollama => answers.into_iter().map(ChatMessage::from).collect(),
            _ => vec![answers.into()],
        }
    }
}
