//! The step that runs a script or a bot, and what it may expect of it.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short::Shorthand;
use super::{List, Time, is_default};
use crate::placeholder;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    pub run: Program,
    /// Names of secrets, which the command gets as environment variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub credentials: List<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: CommandCheck,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Program {
    /// A name from `commands` in trodden.yaml.
    Named(String),
    /// The program and its arguments. No shell reads them.
    Arguments(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommandCheck {
    /// The `status` in state.json, in any case. Without this, a status that is reported must mean success.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<String>,
    /// The default is 0.
    #[serde(skip_serializing_if = "is_default")]
    pub exit_code: Option<i32>,
    /// The least `totals.transactions` in state.json.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 1))]
    pub min_transactions: Option<u32>,
    /// The most `totals.systemExceptions` in state.json.
    #[serde(skip_serializing_if = "is_default")]
    pub max_system_exceptions: Option<u32>,
    /// Texts that logs.txt must hold, or the output if there is no such file.
    #[serde(skip_serializing_if = "is_default")]
    pub log_contains: List<String>,
    /// The command is killed, and the step fails, if it takes this long.
    #[serde(skip_serializing_if = "is_default")]
    pub duration_under: Option<Time>,
}

impl Command {
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10 * 60);

    pub fn new(run: Program) -> Self {
        Self { run, credentials: List::default(), expect: CommandCheck::default() }
    }

    /// Empty for a name. A plan has none of those left.
    pub fn arguments(&self) -> &[String] {
        match &self.run {
            Program::Named(_) => &[],
            Program::Arguments(arguments) => arguments,
        }
    }

    /// How long it may run, in a step with this `timeout`.
    pub fn time_limit(&self, timeout: Option<Time>) -> Duration {
        let limits = [timeout, self.expect.duration_under].into_iter().flatten();
        limits.map(|time| time.0).min().unwrap_or(Self::DEFAULT_TIME_LIMIT)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_blank = |text: &String| text.trim().is_empty();
        if matches!(&self.run, Program::Arguments(arguments) if arguments.first().is_none_or(is_blank)) {
            Err("`run` needs a program, as in [python, bot.py]".into())
        } else if self.expect.log_contains.iter().any(is_blank) {
            Err("an empty `log_contains` would hold for any log".into())
        } else {
            check_credentials(&self.credentials)
        }
    }
}

/// The message quotes nothing, since what is no name may be the secret itself.
pub fn check_credentials(names: &[String]) -> Result<(), String> {
    if names.iter().all(|name| placeholder::is_name(name) && placeholder::is_environment_name(name)) {
        Ok(())
    } else {
        Err("credentials are names in capitals, such as BOT_PASSWORD, never values".into())
    }
}

impl CommandCheck {
    /// False if a command that does nothing, quickly, and reports success would pass.
    pub fn goes_beyond_status(&self) -> bool {
        self.min_transactions.is_some() || self.max_system_exceptions.is_some() || !self.log_contains.is_empty()
    }
}

impl Shorthand for Command {
    fn expand(name: String) -> Result<Self, String> {
        Ok(Self::new(Program::Named(name)))
    }

    fn abbreviation(&self) -> Option<String> {
        matches!(self.run, Program::Named(_)).then(|| self.run.to_string())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Arguments(arguments) => f.write_str(&arguments.join(" ")),
        }
    }
}
