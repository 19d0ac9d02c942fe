//! What the project has.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::agent::{Reply, untrusted};
use trodden_app::team::{Listed, Team, login};
use trodden_common::Result;
use trodden_project::suites::{self, SuiteFile};
use trodden_project::{Environment, Project, Selection};

use super::Server;
use crate::caller::Caller;

const MOST_LINES: usize = 100;

/// List the project, its suites, or its flows ("cases") with their status and strength. Once signed in, the team's too.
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
        let (kind, mut problems) = (self.kind.unwrap_or(Kind::Cases), Vec::new());
        let mut own = || -> Result<Vec<Listed>> {
            Ok(match (kind, suite.clone()) {
                (Kind::Projects, _) => Vec::new(),
                (Kind::Suites, Some(name)) => vec![Listed::from(&SuiteFile::named(&project, &name)?)],
                (Kind::Suites, None) => suites::all(&project, &mut problems)?.iter().map(Listed::from).collect(),
                (Kind::Cases, suite) => {
                    let survey = Selection { suite, ..Selection::default() }.load(&project)?;
                    problems = survey.problems;
                    survey.flows.iter().map(Listed::from).collect()
                }
            })
        };
        let theirs = of_team(&project, kind, suite.as_deref()).await;
        let own = own()
            .or_else(|why| if theirs.as_ref().is_ok_and(|it| !it.is_empty()) { Ok(Vec::new()) } else { Err(why) })?;
        let mut lines = Vec::from_iter(matches!(kind, Kind::Projects).then(|| of_project(&project)).transpose()?);
        lines.extend(own.iter().map(Listed::to_string));
        let here = HashSet::<_>::from_iter(own.iter().map(|it| &it.id));
        lines.extend(
            theirs.iter().flatten().filter(|it| !here.contains(&it.id)).map(|it| format!("{it}; on the team's server")),
        );
        let search = self.search.unwrap_or_default().to_lowercase();
        lines.retain(|line| line.to_lowercase().contains(&search));
        let head = match lines.len() {
            found if found > MOST_LINES => {
                format!("{found} found. These are the first {MOST_LINES}; `search` narrows them.")
            }
            found => format!("{found} found."),
        };
        lines.truncate(MOST_LINES);
        lines.extend(
            theirs.err().filter(|why| !why.is_bad_input()).map(|why| format!("the team's are not listed: {why}")),
        );
        for app in trodden_app::tidy::leftovers(&project)?.iter().filter(|_| !matches!(kind, Kind::Suites)) {
            lines
                .extend(app.records.iter().take(10).map(|it| format!("left in {}, for `trodden tidy`: {it}", app.url)));
        }
        lines.extend(problems.iter().take(10).map(|it| format!("broken: {}: {}", it.location, it.gist())));
        Ok(if lines.is_empty() { head } else { format!("{head}\n{}", untrusted(&lines.join("\n"))) }.into())
    }
}

fn of_project(project: &Project) -> Result<String> {
    let config = &project.config;
    let address = |name: Option<&str>| Environment::choose(config, name, None).map(|it| it.address());
    let mut facts = Vec::from_iter(config.url.as_ref().map(|_| address(None)).transpose()?);
    for name in config.environments.keys() {
        facts.push(format!("environment {name} at {}", address(Some(name))?));
    }
    facts.push(format!("{} suites", suites::all(project, &mut Vec::new())?.len()));
    facts.push(format!("{} flows", Selection::default().load(project)?.flows.len()));
    Ok(format!("{}: {}", project.name(), facts.join("; ")))
}

async fn of_team(project: &Project, kind: Kind, suite: Option<&str>) -> Result<Vec<Listed>> {
    match kind {
        Kind::Projects => {
            let (api, organisation) = login::organisation_of(project)?;
            let listed = |name: String| Listed { id: name.clone(), name, facts: format!("of {organisation}") };
            Ok(api.projects(&organisation).await?.into_iter().map(listed).collect())
        }
        Kind::Suites => {
            let is_meant = |it: &Listed| suite.is_none_or(|name| it.is_called(name));
            Ok(Team::required(project)?.suites().await?.into_iter().filter(is_meant).collect())
        }
        Kind::Cases => Team::required(project)?.flows(suite).await,
    }
}
