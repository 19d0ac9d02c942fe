//! Running a command once, outside any flow, to see what it does.

use std::collections::HashMap;

use trodden_common::{Error, Result};
use trodden_flow::template::{self, Context, UNIQUE};
use trodden_flow::{Command, Program, check_credentials, closest};
use trodden_project::variables::Variables;
use trodden_project::{AppOptions, Project};

use crate::command::output::CommandOutput;
use crate::command::process::{CommandRun, inherited_secrets};
use crate::settings::AppSettings;

/// A run that has ended by itself. Nothing in it holds a secret.
pub struct CommandTrial {
    /// The command as a flow writes it.
    pub program: Program,
    pub observation: CommandOutput,
}

impl CommandTrial {
    /// Arguments are taken as they are; those of a named command may hold placeholders. `options.timeout` limits the
    /// whole command. Dropping the future kills it.
    pub async fn run(
        project: &Project,
        program: &Program,
        credentials: &[String],
        options: &AppOptions,
    ) -> Result<Self> {
        let written = match program {
            Program::Named(name) => named(project, name)?.to_vec(),
            Program::Arguments(arguments) => arguments.iter().map(|argument| template::escape(argument)).collect(),
        };
        if written.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(Error::Request("the command has no program".into()));
        }
        let read = written.iter().flat_map(|argument| template::names(argument));
        let read = read.filter(|name| template::is_environment_name(name)).map(str::to_owned);
        let names: Vec<_> = credentials.iter().cloned().chain(read).collect();

        let mut app = AppSettings::new(project, options)?;
        app.variables.extend(find_credentials(project, options, &names)?);
        app.provide_for(&[])?;
        crate::command::process::mask_inherited_secrets(&mut app.masker);

        let unique = trodden_common::unique();
        let value_of =
            |name: &str| if name == UNIQUE { Some(unique.clone()) } else { app.variables.get(name).cloned() };
        let arguments = written.iter().map(|argument| template::fill_text(argument, Context::Plain, &value_of));
        let arguments = arguments.collect::<Result<Vec<_>, _>>().map_err(|error| Error::Request(error.to_string()))?;
        let time_limit = options.timeout.unwrap_or(Command::DEFAULT_TIME_LIMIT);
        let launch = CommandRun { app: &app, arguments: &arguments, credentials, time_limit };
        let ended = launch.run().await.map_err(|reason| Error::Request(app.masker.mask(reason).to_string()))?;
        if ended.is_overdue {
            return Err(Error::Overdue(ended.explain(&launch.overdue_message(), &app.masker)));
        }

        let mut secrets = Vec::from_iter(inherited_secrets().into_iter().chain(app.variables.clone()));
        secrets.sort_by_key(|(name, value)| (usize::MAX - value.len(), !credentials.contains(name), name.clone()));
        let program = match program {
            Program::Named(_) => program.clone(),
            Program::Arguments(_) => Program::Arguments(arguments.iter().map(|it| by_name(it, &secrets)).collect()),
        };
        app.masker.add(&unique, &template::placeholder(UNIQUE));
        Ok(Self { program, observation: ended.observation.masked(&app.masker) })
    }
}

/// The value of each name, found as that of a `{{NAME}}` is. All that have none are refused.
pub fn find_credentials(project: &Project, options: &AppOptions, names: &[String]) -> Result<HashMap<String, String>> {
    check_credentials(names).map_err(Error::Request)?;
    let environment = options.environment(project)?;
    let mut variables = Variables::new(project, &environment);
    let (mut values, mut missing) = (HashMap::new(), Vec::new());
    for name in indexmap::IndexSet::<_>::from_iter(names) {
        match variables.get(name)? {
            Some(value) => _ = values.insert(name.clone(), value),
            None => missing.push(format!(
                "{name} is not set; set it in the environment or in .env, or run `trodden vault set {name}`"
            )),
        }
    }
    if missing.is_empty() { Ok(values) } else { Err(Error::Request(missing.join("\n"))) }
}

fn named<'a>(project: &'a Project, name: &str) -> Result<&'a [String]> {
    let commands = &project.config.commands;
    commands.get(name).map(Vec::as_slice).ok_or_else(|| {
        let help = match closest(name, commands.keys().map(String::as_str)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "add it under `commands` in trodden.yaml, or write the command after `--`".to_owned(),
        };
        Error::Request(format!("no command is called `{name}`; {help}"))
    })
}

/// An argument as a flow writes it, with a placeholder wherever the user's shell has put a secret.
fn by_name(argument: &str, secrets: &[(String, String)]) -> String {
    let Some(((name, value), others)) = secrets.split_first() else { return template::escape(argument) };
    let parts: Vec<_> = argument.split(value).map(|part| by_name(part, others)).collect();
    parts.join(&template::placeholder(name))
}
