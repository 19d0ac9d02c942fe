//! A flow that grows by a step at a time, each taken as it is given, with all the checks and people of a whole one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use trodden_browser::{Context, ContextOptions, Deadline, Error as StepError, Page};
use trodden_common::{Error, Masked, Result, boxed};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, FLOW_SUFFIX, Flow, FlowFile, Plan, Step, Target};
use trodden_project::variables::Variables;
use trodden_project::{AppOptions, Environment, Project};

use crate::NoHooks;
use crate::authoring::AuthoringSession;
use crate::execution::{PausedExecution, UserContexts};
use crate::gate::{RequestGate, TraceLevel};
use crate::healing::{SelectorHeal, heal_on};
use crate::ledger::LedgerFile;
use crate::tidy::{self, RemovalHints};
use crate::user_context::UserContext;

/// How long something is awaited on a page that has come to rest.
const SETTLED: Duration = Duration::from_secs(1);

pub struct LiveFlow {
    /// Before the session, so that its contexts close before its browser does.
    state: PausedExecution,
    authoring: AuthoringSession,
    /// The steps that have worked, and how many steps of a plan they make.
    steps: Vec<Step>,
    planned: usize,
    /// The flow without its steps, and where it would be.
    head: (Flow, PathBuf),
}

impl LiveFlow {
    /// Its steps are restricted ones, and their paths start from the project's root.
    #[boxed(?Send)]
    pub async fn open(project: &Project, options: &AppOptions) -> Result<Self> {
        let mut authoring = AuthoringSession::open(project, options, None).await?;
        authoring.app.provide_for(&[])?;
        let flow = Flow { name: "live".into(), generated_by: Some(Flow::BY_AGENT.into()), ..Flow::default() };
        let head = (flow, project.root.join(format!(".live{FLOW_SUFFIX}")));
        Ok(Self {
            state: PausedExecution::new(UserContexts::new(), authoring.unique.clone()),
            authoring,
            steps: Vec::new(),
            planned: 0,
            head,
        })
    }

    /// Has paths start from that flow's folder, and its parameters known. For before the first step.
    pub fn stand_in_for(&mut self, file: &FlowFile) {
        (self.head.0.params, self.head.1) = (file.flow.params.clone(), file.path().to_owned());
    }

    pub fn use_examples(&mut self, examples: Option<trodden_flow::Examples>) {
        self.head.0.examples = examples;
    }

    /// Refuses a step that may not be taken here, as far as that can be told from it alone.
    pub fn admit(&self, action: &Action) -> Result<(), String> {
        self.authoring.app.admit_step(self.head.1.parent().unwrap_or(Path::new("")), action)
    }

    /// What the pages were kept from doing, since this was last asked.
    pub fn held_back(&self) -> Vec<String> {
        self.state.gate.iter().flat_map(|gate| gate.take_held()).map(|held| held.to_string()).collect()
    }

    /// Takes in a change of trodden.yaml's people.
    pub fn follow(&mut self, project: &Project) {
        self.authoring.app.project.config.people = project.config.people.clone();
    }

    /// The outer error is for a step that could not be begun. A step that fails leaves no trace but in the page.
    #[boxed(?Send)]
    pub async fn take(&mut self, step: &Step, cancel: &CancellationToken) -> Result<Result<(), StepError>> {
        self.admit(&step.action).map_err(Error::Request)?;
        let plan = self.plan_with(step)?;
        let mut features = plan.steps.iter().filter_map(|planned| crate::Feature::of_step(&planned.step.action));
        features.try_for_each(|feature| feature.require(self.authoring.app.browser))?;
        self.authoring.app.provide_for(&[&plan])?;
        self.open_users(&plan).await?;
        let mut outcome = Ok(());
        for index in self.planned..plan.steps.len() {
            outcome = self.perform(&plan, index, cancel).await?;
            if outcome.is_err() {
                break;
            }
        }
        if outcome.is_ok() {
            self.steps.push(step.clone());
            self.planned = plan.steps.len();
        }
        Ok(outcome)
    }

    fn plan_with(&self, step: &Step) -> Result<Plan> {
        let (app, steps) = (&self.authoring.app, [&self.steps[..], std::slice::from_ref(step)].concat());
        let file = FlowFile::of(&self.head.1, &Flow { steps, ..self.head.0.clone() })?;
        Ok(Plan { is_watched: app.model_limits.is_some(), ..app.project.planner().plan(Arc::new(file))? })
    }

    /// Removes the records that a model's steps have made. Gives those that are left.
    #[boxed(?Send)]
    pub async fn tidy(&mut self) -> Vec<Masked> {
        let Some(gate) = self.state.gate.clone() else { return Vec::new() };
        if let Some(plan) = self.steps.last().and_then(|last| self.plan_with(last).ok()) {
            let mut execution = self.authoring.resume(&plan, std::mem::take(&mut self.state));
            // What a dead browser leaves is listed like the rest.
            _ = tidy::tidy(&mut execution, &mut RemovalHints::default()).await;
            self.state = execution.pause().0;
        }
        gate.forget_all_but_the_stored();
        let left = crate::ledger::describe(std::slice::from_ref(&gate.state().policy.ledger));
        left.iter().map(|line| self.mask(line)).collect()
    }

    async fn open_users(&mut self, plan: &Plan) -> Result<()> {
        let app = &self.authoring.app;
        let gate = Arc::clone(self.state.gate.get_or_insert_with(|| {
            let gate = RequestGate::new(app.rules_for(plan, false), &self.authoring.unique, TraceLevel::Nothing);
            LedgerFile::new(app, None).keep(app, &gate);
            Arc::new(gate)
        }));
        for person in plan.steps[self.planned..].iter().map(|planned| &planned.person) {
            if !self.state.users.contains_key(person) {
                let options =
                    ContextOptions { keeps_exchanges: true, clipboard: true, ..self.authoring.context_options() };
                let mut user_context = UserContext::open(&self.authoring.browser, options, true).await?;
                user_context.mocks.keep_requests();
                if let Some(sign_in) = person.as_ref().and_then(|name| plan.people[name].sign_in.as_ref()) {
                    user_context = self.authoring.sign_in(sign_in, user_context).await?;
                }
                gate.attach(&user_context).await?;
                self.state.users.insert(person.clone(), user_context);
            }
        }
        Ok(())
    }

    async fn perform(
        &mut self,
        plan: &Plan,
        index: usize,
        cancel: &CancellationToken,
    ) -> Result<Result<(), StepError>> {
        let (planned, mut personal) = (&plan.steps[index], HashMap::new());
        let patience = planned.step.timeout.map_or(self.authoring.app.navigation_timeout, |own| own.0);
        for (name, _) in plan.personal_values(index) {
            let value = self.authoring.value(planned.person.as_deref().unwrap_or_default(), &name, patience).await?;
            personal.insert(name, value);
        }
        let mut execution = self.authoring.resume(plan, std::mem::take(&mut self.state));
        let performing = async {
            // A used flow's parameters are worked out anew, as no execution outlasts its step.
            let mut uses = Vec::from_iter(std::iter::successors(planned.within, |at| plan.steps[*at].within));
            while let Some(at) = uses.pop() {
                if let Action::Use(other) = execution.fill(at).await? {
                    execution.scope.pass(at, other.with);
                }
            }
            execution.personal = personal;
            execution.learn_credentials().await;
            execution.play(index..index + 1, &mut NoHooks).await.map_or(Ok(()), |stop| Err(stop.error))
        };
        let outcome = cancel.run_until_cancelled(performing).await;
        let masker;
        (self.state, masker) = execution.pause();
        self.authoring.app.masker = masker;
        Ok(outcome.unwrap_or_else(|| Err(StepError::Refused("it was cancelled".into()))))
    }

    fn user_context(&self) -> Option<&UserContext> {
        self.state.users.get(&self.state.acting)
    }

    /// Absent before the first step.
    pub fn page(&self) -> Option<&Page> {
        Some(&self.user_context()?.page)
    }

    pub fn context(&self) -> Option<&Context> {
        Some(&self.user_context()?.context)
    }

    /// The acting person's, by name.
    pub fn tabs(&self) -> Vec<(&str, &Page)> {
        let mut tabs = Vec::from_iter(
            self.user_context().iter().flat_map(|user_context| &user_context.tabs).map(|(name, tab)| (&**name, tab)),
        );
        tabs.sort_by_key(|(name, _)| (*name != "main", *name));
        tabs
    }

    /// Absent for a visitor with no account.
    pub fn acting(&self) -> Option<&str> {
        self.state.acting.as_deref()
    }

    pub fn is_alive(&self) -> bool {
        self.authoring.browser.is_alive()
    }

    pub fn environment(&self) -> &Environment {
        self.authoring.environment()
    }

    pub fn deadline(&self) -> Deadline {
        self.authoring.deadline()
    }

    /// Of `{{unique}}`, a stored name, or a secret that a step has read.
    pub fn value(&self, name: &str) -> Option<String> {
        let stored = || self.state.stored.get(name).or(self.authoring.app.variables.get(name));
        (name == UNIQUE).then_some(&self.authoring.unique).or_else(stored).cloned()
    }

    /// Keeps a password that a step was given as it is. Gives the name that stands for it.
    pub fn keep_password(&mut self, password: &str) -> Result<String> {
        let app = &mut self.authoring.app;
        let mut variables = Variables::new(&app.project, &app.environment);
        // A vault that cannot be read may hold any name.
        variables.get("TEST_PASSWORD")?;
        let value_of = |name: &str| app.variables.get(name).cloned().or_else(|| variables.get(name).ok()?);
        let name = trodden_project::passwords::free_name("PASSWORD", password, value_of);
        app.masker.add(password, &template::placeholder(&name));
        app.variables.insert(name.clone(), password.to_owned());
        Ok(name)
    }

    /// Has the cookies and tokens that the pages hold by now masked from here on.
    pub async fn learn_credentials(&mut self) {
        let (mut found, deadline) = (Vec::new(), self.deadline());
        for user_context in self.state.users.values() {
            found.extend(user_context.context.credentials().await);
            found.extend(user_context.page.stored_tokens(&deadline).await.unwrap_or_default());
        }
        self.authoring.app.masker.add_credentials(&found);
    }

    pub fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.authoring.mask(text)
    }

    /// Looks on the tab for the element that `old` once found.
    #[boxed(?Send)]
    pub async fn heal(&self, old: Target) -> Result<SelectorHeal, StepError> {
        let (page, app) = (self.page().ok_or(StepError::TabClosed)?, &self.authoring.app);
        heal_on(&app.project, page, old, None, (&app.masker, &Deadline::new(SETTLED, app.navigation_timeout))).await
    }

    /// A WebP of the tab, with its secrets covered.
    pub async fn picture(&self, width: f64) -> Result<Vec<u8>, StepError> {
        let page = self.page().ok_or(StepError::TabClosed)?;
        page.thumbnail(width, &self.authoring.app.masker.secrets(), &self.deadline()).await
    }
}
