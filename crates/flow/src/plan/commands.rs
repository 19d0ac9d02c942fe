//! Commands in a plan: looking up those that go by a name from trodden.yaml.

use indexmap::IndexMap;

use super::{Plan, PlannedStep, Planner};
use crate::{Action, Command, Diagnostic, Program, yaml};

impl Planner {
    pub fn with_commands(self, commands: IndexMap<String, Vec<String>>) -> Self {
        Self { commands, ..self }
    }

    /// Puts a command's arguments in place of its name. Gives them as text, since they are a part of what the flow does.
    pub(super) fn resolve_command(&self, planned: &mut PlannedStep) -> Result<String, Diagnostic> {
        let Action::Command(command @ Command { run: Program::Named(name), .. }) = &planned.step.action else {
            return Ok(String::new());
        };
        let Some(arguments) = self.commands.get(name) else {
            return Err(Diagnostic::error(format!("no command is called `{name}`"), planned.location())
                .with_help("add it under `commands` in trodden.yaml, or write a list, as in `run: [python, bot.py]`")
                .suggesting(name, self.commands.keys().map(String::as_str)));
        };
        let command = Command { run: Program::Arguments(arguments.clone()), ..command.clone() };
        command.check().map_err(|message| Diagnostic::error(message, planned.location()))?;
        planned.step.to_mut().action = Action::Command(command);
        Ok(yaml::inline(arguments))
    }
}

impl Plan {
    /// False for a flow of nothing but commands.
    pub fn needs_browser(&self) -> bool {
        self.steps.iter().any(|planned| !matches!(planned.step.action, Action::Command(_)))
    }
}
