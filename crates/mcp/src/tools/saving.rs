//! Turning the journal into a verified flow, and what all saving shares.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use trodden_app::agent::{Claim, Destination, JournalFlow, LookKind, Reply, SavedFlow, save_journal};
use trodden_common::{Error, Result};
use trodden_flow::{Flow, List, Priority, Step, template};
use trodden_project::suites::Details;
use trodden_project::{AppOptions, Project};

use super::Server;
use super::save_suite::Seen;
use crate::caller::Caller;
use crate::report;

/// Keep the journal as a flow, without its dead ends. It is run twice in fresh browsers, and then against a sabotaged app,
/// where it has to fail. Returns its strength, or the failing step. Saving under the same name replaces it.
#[derive(Deserialize, JsonSchema)]
pub struct SaveFlow {
    /// Such as "A new ticket is listed".
    name: String,
    /// Default: the test's description.
    goal: Option<String>,
    /// To choose or fix the steps yourself: journal numbers, ranges and new steps, such as ["1-6",{"expect":"Saved"},"8"].
    steps: Option<Vec<Value>>,
    /// Like `steps`: those that delete what the test made, from a `goto` on, finding it by {{unique}}. They run after a
    /// failure too.
    cleanup: Option<Vec<Value>>,
    /// "failed" if the last `expect` failed because the app is wrong. It is then kept as a known bug.
    status: Option<Seen>,
    /// A folder, such as "tickets".
    area: Option<String>,
    suite_name: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    priority: Option<Priority>,
    /// For an app on another machine, with the user's consent.
    #[serde(default)]
    allow_writes: bool,
}

/// A word on the passwords that the flows need, and that only this server knows.
pub fn unkept_secrets(project: &Project, options: &AppOptions, saved: &[SavedFlow]) -> Result<String> {
    let texts = String::from_iter(saved.iter().filter_map(|it| std::fs::read_to_string(&it.path).ok()));
    let needed =
        options.unkept_secrets(project)?.into_iter().filter(|name| texts.contains(&template::placeholder(name)));
    let line = |name| {
        format!(
            "The password is in no file. For later runs, the user sets {name} in .env, or by `trodden vault set {name}`.\n"
        )
    };
    Ok(needed.map(line).collect())
}

impl SaveFlow {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let (mut test, project) = (server.open_test().await?, server.project()?);

        let claim = match (self.status, test.failed_expectation()) {
            (Some(Seen::Failed), None) if self.steps.is_none() => {
                return Err(Error::Request(
                    "no `expect` has just failed; `act` the one that shows the bug, and save then".into(),
                ));
            }
            (Some(Seen::Failed), seen) => Claim::Failed(seen.filter(|_| self.steps.is_none()).cloned().map(Box::new)),
            _ => Claim::Passed,
        };

        let is_failing = matches!(claim, Claim::Failed(_));

        let head = Flow {
            name: self.name,
            goal: self.goal.or(test.goal.clone()),
            tags: List(self.tags),
            priority: self.priority,
            ..Flow::default()
        };
        let destination = Destination {
            area: self.area.as_deref().unwrap_or_default(),
            suite: self.suite_name.as_deref().map(|name| (name, Details::default())),
            allow_writes: self.allow_writes,
        };
        let flow = JournalFlow {
            head,
            steps: self.steps.as_deref(),
            cleanup: self.cleanup.as_deref().unwrap_or_default(),
            claim,
        };
        let (saved, left_out) = save_journal(&project, &mut test, flow, destination, caller).await?;
        let is_settled = saved.outcome.is_settled();
        let mut text = report::of_saved(&project, &saved);
        if !left_out.is_empty() {
            _ = writeln!(text, "Left out as dead ends: journal steps {left_out:?}.");
        }
        if let Some(failed) = test.failed_expectation().filter(|_| !is_failing && self.steps.is_none()) {
            _ = writeln!(
                text,
                "Left out, since it failed: {failed}. If the app is wrong, save again with \"status\":\"failed\"."
            );
        }
        if !is_settled {
            let failing = saved.failing.as_ref().and_then(|it| test.number_of(it));
            failing.into_iter().for_each(|number| _ = writeln!(text, "That is journal step {number}."));
            let journal = test.look(LookKind::Journal).await?.text;
            _ = writeln!(text, "The journal is as it was, and `steps` fixes it:\n{journal}");
        }
        text += &unkept_secrets(&project, &test.options, &[saved])?;
        Ok(Reply { is_failure: !is_settled, ..text.into() })
    }
}

pub fn read_all(written: &[Value], read: fn(&Value) -> Result<Step, String>, what: &str) -> Result<Vec<Step>, String> {
    (1..)
        .zip(written)
        .map(|(number, it)| read(it).map_err(|why| format!("nothing was saved. {what} {number}: {why}")))
        .collect()
}
