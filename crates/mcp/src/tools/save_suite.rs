//! Saving flows that an agent spells out, as a suite.

use std::fmt::Write;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use trodden_app::agent::{self, AgentCase, Claim, Reply, SaveOutcome, SavedSuite, dialect};
use trodden_app::audit::Reported;
use trodden_common::{Error, Result};
use trodden_flow::{Action, As, BrowserSettings, Examples, Flow, List, Priority, Step, fs};
use trodden_project::suites::{Details, SuiteFile, SuiteKind};

use super::Server;
use super::saving::{read_all, unkept_secrets};
use crate::caller::Caller;
use crate::report;

/// Save flows that you spell out as a suite, and verify each. Saving again updates flows by name, adds new ones and keeps the
/// rest. For what you have just done with `act`, `save_flow` is less work.
#[derive(Deserialize, JsonSchema)]
pub struct SaveSuite {
    suite_name: String,
    description: Option<String>,
    /// Why these tests exist.
    intent: Option<String>,
    test_type: Option<SuiteKind>,
    project: Option<String>,
    /// The saved sign-in that the cases begin with, or the name to save `setup` under.
    session: Option<String>,
    /// Sign-in steps, or a map of them by role. Passwords are placeholders, such as {{TEST_PASSWORD}}.
    #[schemars(extend("listed_as" = { "anyOf": [{ "type": "array", "items": { "type": "object" } }, { "type": "object" }] }))]
    setup: Option<Value>,
    test_cases: Vec<TestCase>,
    /// Faults that you have seen, for the audit's report.
    chaos_findings: Option<Vec<Reported>>,
    chaos_url: Option<String>,
    /// For an app on another machine, with the user's consent.
    #[serde(default)]
    allow_writes: bool,
}

#[derive(Deserialize, JsonSchema)]
struct TestCase {
    name: String,
    description: Option<String>,
    priority: Option<Priority>,
    #[serde(default)]
    tags: Vec<String>,
    /// Who acts. Default: `session`, or the first role of `setup`.
    role: Option<String>,
    /// Steps of `act` without refs, or {"action","selector","value","intent"}. A selector is CSS, a Playwright locator or a
    /// target. Actions: navigate (url), click, fill, fill_form (fields: [{selector,value}]), hover, select, wait_for
    /// (selector, text or time; state), scroll (direction), press_key (key), upload_file (files), evaluate (script), go_back,
    /// go_forward, drag (to), resize (width, height), assert (as an assertion).
    steps: Vec<Value>,
    /// Expected at the end: {"type","selector","expected"}. Types: visible, hidden, text_contains, text_equals, value, count,
    /// attribute (name), checked, enabled, disabled, url_contains, url_equals, title, no_errors. Give the one that failed
    /// "status":"failed".
    #[serde(default)]
    assertions: Vec<Value>,
    /// Steps that delete what the case made, finding it by {{unique}}.
    #[serde(default)]
    cleanup: Vec<Value>,
    /// Rows, such as [{"term":"mug"}]. It runs once for each, with {{term}} filled in.
    #[schemars(with = "Option<Vec<Value>>")]
    examples: Option<Vec<IndexMap<String, String>>>,
    /// Such as {"locale":"de-DE","timezone","color_scheme","geolocation","offline","dismiss":[target]}.
    #[serde(default)]
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    settings: BrowserSettings,
    /// As you saw it. One that failed, and fails again at the same expectation, is kept as a known bug.
    status: Option<Seen>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Passed,
    Failed,
    Skipped,
}

impl SaveSuite {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let sign_ins = self.sign_ins().map_err(Error::Request)?;
        let usual = self.session.as_ref().or(sign_ins.keys().next());
        let cases = self
            .test_cases
            .iter()
            .map(|case| case.read(usual))
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::Request)?;
        if cases.is_empty() {
            return Err(Error::Request("`test_cases` is empty".into()));
        }
        self.chaos_findings.iter().flatten().try_for_each(|it| it.severity().map(drop))?;
        // Until the app is known, it is where the first whole address leads.
        let all_steps = sign_ins.values().chain(cases.iter().map(|case| &case.flow.steps)).flatten();
        let mut addresses =
            all_steps.filter_map(|step| if let Action::Goto(goto) = &step.action { Some(&*goto.url) } else { None });
        let is_known = trodden_app::agent::locate(&server.project()?, &server.options(), None).is_ok();
        let first = addresses.find(|url| url.starts_with("http")).filter(|_| !is_known);
        let (mut project, place) = server.move_to(first, self.project.as_deref()).await?;
        let details =
            Details { description: self.description, intent: self.intent, kind: self.test_type, ..Details::default() };
        let (options, suite) = (place.options, (&*self.suite_name, details, self.allow_writes));
        let SavedSuite { sign_ins, flows } =
            agent::save_suite(&mut project, &options, (sign_ins, cases), suite, caller).await?;
        let mut text = String::from_iter(sign_ins.iter().map(|(name, saved)| match saved {
            Some(saved) => report::of_saved(&project, saved),
            None => format!("{name} is in trodden.yaml already, and signs in as it says there.\n"),
        }));
        let Some(saved) = flows else {
            return Ok(Reply {
                is_failure: true,
                ..(text + "No flow was saved, since `setup` does not sign in.").into()
            });
        };
        let mut all = Vec::from_iter(sign_ins.into_iter().filter_map(|(_, saved)| saved));
        let count = |outcome| saved.iter().filter(|it| it.outcome == outcome).count();
        let (verified, bugs) = (count(SaveOutcome::Approved), count(SaveOutcome::KnownBug));
        let suite = SuiteFile::named(&project, &self.suite_name)?;
        let head = format!(
            "Suite {:?} (id {}) has {} flows. Of those saved now: verified {verified}, known bugs {bugs}, not verified {}.\n",
            suite.suite.name,
            suite.id(),
            suite.suite.flows.len(),
            saved.len() - verified - bugs
        );
        text.extend(saved.iter().map(|saved| report::of_saved(&project, saved)));
        all.extend(saved);
        text += &unkept_secrets(&project, &options, &all)?;
        if let Some(findings) = &self.chaos_findings {
            trodden_app::agent::add_reported(
                &project,
                &options,
                &self.suite_name,
                self.chaos_url.as_deref(),
                findings,
            )?;
            _ = writeln!(
                text,
                "Added to the report of `trodden audit show`: {}.",
                trodden_common::count(findings.len(), "finding")
            );
        }
        text += &super::team::share_suite(&project, self.project.as_deref(), &suite).await;
        Ok(Reply { is_failure: all.iter().any(|it| !it.outcome.is_settled()), ..(head + &text).into() })
    }

    /// The steps of `setup`, by the name of the person that they sign in.
    fn sign_ins(&self) -> Result<IndexMap<String, Vec<Step>>, String> {
        let only = || self.session.clone().unwrap_or_else(|| format!("user-of-{}", fs::slug(&self.suite_name)));
        let listed = match &self.setup {
            None => Vec::new(),
            Some(Value::Object(roles)) if !roles.contains_key("steps") => roles.clone().into_iter().collect(),
            Some(steps) => vec![(only(), steps.clone())],
        };
        let read = |(name, steps): (String, Value)| {
            let steps = steps
                .get("steps")
                .unwrap_or(&steps)
                .as_array()
                .ok_or("`setup` is a list of steps, or a map of such lists by role")?;
            Ok((name, read_all(steps, dialect::read_step, "`setup`, step")?))
        };
        let mut all: IndexMap<_, _> = listed.into_iter().map(read).collect::<Result<_, String>>()?;
        all.retain(|_, steps| !steps.is_empty());
        Ok(all)
    }
}

impl TestCase {
    fn read(&self, usual: Option<&String>) -> Result<AgentCase, String> {
        let mut steps = read_all(&self.steps, dialect::read_step, &format!("{:?}, step", self.name))?;
        steps.extend(read_all(&self.assertions, dialect::read_assertion, &format!("{:?}, assertion", self.name))?);
        let marked = self.steps.iter().chain(&self.assertions).position(dialect::has_failed);
        let claim = match self.status {
            Some(Seen::Failed) => Claim::Failed(marked.map(|at| Box::new(steps[at].action.clone()))),
            _ => Claim::Passed,
        };
        let flow = Flow {
            name: self.name.clone(),
            goal: self.description.clone(),
            tags: List(self.tags.clone()),
            priority: self.priority,
            actor: self.role.as_ref().or(usual).map(|person| As { person: person.clone(), ..As::default() }),
            examples: self.examples.clone().map(Examples::Rows),
            browser: self.settings.clone(),
            steps,
            cleanup: read_all(&self.cleanup, dialect::read_step, &format!("{:?}, cleanup step", self.name))?,
            ..Flow::default()
        };
        Ok(AgentCase { flow, claim })
    }
}
