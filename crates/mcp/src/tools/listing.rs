//! What the project has.

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_author::agent::{Reply, untrusted};
use trodden_engine::suites::{self, SuiteFile};
use trodden_engine::{Project, Result, Selected, Selection};

use super::Server;
use crate::protocol::Caller;

const MOST_LINES: usize = 100;

/// List the project, its suites, or its cases with their status and strength.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Default: cases.
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// Only those with this text.
    search: Option<String>,
    suite_id: Option<String>,
    suite_name: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Projects,
    Suites,
    Cases,
}

impl List {
    pub async fn call(self, server: &Server, _: &Caller) -> Result<Reply> {
        let (project, suite) = (server.project()?, self.suite_id.or(self.suite_name));
        let mut problems = Vec::new();
        let mut lines = match (self.kind.unwrap_or(Kind::Cases), suite) {
            (Kind::Projects, _) => vec![of_project(&project)?],
            (Kind::Suites, Some(name)) => vec![of_suite(&SuiteFile::named(&project, &name)?)],
            (Kind::Suites, None) => suites::all(&project, &mut problems)?.iter().map(of_suite).collect(),
            (Kind::Cases, suite) => {
                let survey = Selection { suite, ..Selection::default() }.survey(&project)?;
                problems = survey.problems;
                survey.flows.iter().map(of_case).collect()
            }
        };
        let search = self.search.unwrap_or_default().to_lowercase();
        lines.retain(|line| line.to_lowercase().contains(&search));
        let head = match lines.len() {
            found if found > MOST_LINES => {
                format!("{found} found. These are the first {MOST_LINES}; `search` narrows them.")
            }
            found => format!("{found} found."),
        };
        lines.truncate(MOST_LINES);
        lines.extend(problems.iter().take(10).map(|it| format!("broken: {}: {}", it.location, it.gist())));
        Ok(if lines.is_empty() { head } else { format!("{head}\n{}", untrusted(&lines.join("\n"))) }.into())
    }
}

fn of_project(project: &Project) -> Result<String> {
    let folder =
        || Some(std::path::Path::new(".").join(&project.root).canonicalize().ok()?.file_name()?.to_str()?.to_owned());
    let config = &project.config;
    let address = |name: Option<&str>| trodden_engine::Environment::choose(config, name, None).map(|it| it.address());
    let mut facts = Vec::from_iter(config.url.as_ref().map(|_| address(None)).transpose()?);
    for name in config.environments.keys() {
        facts.push(format!("environment {name} at {}", address(Some(name))?));
    }
    facts.push(format!("{} suites", suites::all(project, &mut Vec::new())?.len()));
    facts.push(format!("{} cases", Selection::default().survey(project)?.flows.len()));
    Ok(format!("{}: {}", config.name.clone().or_else(folder).unwrap_or_default(), facts.join("; ")))
}

fn of_suite(file: &SuiteFile) -> String {
    let suite = &file.suite;
    let words =
        String::from_iter([&suite.description, &suite.intent].into_iter().flatten().map(|text| format!("; {text}")));
    format!("{} (id {}): {}, {} entries{words}", suite.name, file.id(), suite.kind, suite.flows.len())
}

fn of_case(case: &Selected) -> String {
    let flow = case.flow();
    let facts = [case.strength.map(|it| it.to_string()), flow.priority.map(|it| it.to_string())].into_iter().flatten();
    let facts =
        String::from_iter(facts.chain(flow.tags.iter().map(|tag| format!("#{tag}"))).map(|it| format!(", {it}")));
    let path = if case.id == case.path { String::new() } else { format!("; {}", case.path) };
    format!("{} (id {}): {}{facts}{path}", flow.name, case.id, case.standing)
}
