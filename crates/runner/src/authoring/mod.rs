//! A browser to write flows in, with the project's settings, people and mail, where no flow is running yet.

mod heal_selector;
mod leftovers;
mod live_flow;
mod step_runner;

use std::collections::HashMap;
use std::time::Duration;

use trodden_browser::{Browser, Context, ContextOptions, Deadline, LaunchOptions, Page, Violation};
use trodden_common::{Error, Masked, Masker, Result, boxed};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Diagnostic, Personal, Plan, Target};
use trodden_mail::MailSource;
use trodden_project::variables::Variables;
use trodden_project::{AppOptions, Environment, Hints, Project};

pub use self::heal_selector::heal_selector;
pub use self::leftovers::remove_leftovers;
pub use self::live_flow::LiveFlow;
pub use self::step_runner::StepRunner;
use crate::codes::{Mailbox, OneTimeCodes, authenticator};
use crate::execution::{Execution, PausedExecution, UserContexts};
use crate::settings::{AppSettings, Feature};
use crate::user_context::UserContext;
use crate::{NoHooks, StepFailure};

/// The placeholders that a person may have a value for.
const PERSONAL_NAMES: [&str; 6] = ["email", "username", "password", "code", "mail_code", "link"];

pub struct AuthoringSession {
    pub(crate) app: AppSettings,
    pub(super) codes: OneTimeCodes,
    mailboxes: HashMap<String, Mailbox>,
    pub(super) unique: String,
    pub browser: Browser,
}

impl AuthoringSession {
    #[boxed(?Send)]
    pub async fn open(project: &Project, options: &AppOptions, debugging_port: Option<u16>) -> Result<Self> {
        let mut app = AppSettings::new(project, options)?;
        let mut features = app.features(None).into_iter().chain(debugging_port.map(|_| Feature::DebuggingPort));
        features.try_for_each(|feature| feature.require(app.browser))?;
        app.provide_settings(None)?;
        let mail_source = match &app.environment.mail {
            Some(config) => {
                let mut mail_source = MailSource::open(config, project).await?;
                mail_source.share(config, project).await?;
                Some(mail_source)
            }
            None => None,
        };
        trodden_project::web_server::ensure_running(project, &app.environment).await?;
        let browser = Browser::launch(&LaunchOptions { debugging_port, ..app.launch_options(app.browser)? }).await?;
        let mut authoring = Self {
            app,
            codes: OneTimeCodes::for_authoring(mail_source),
            mailboxes: HashMap::new(),
            unique: trodden_common::unique(),
            browser,
        };
        for person in project.config.people.keys().filter(|_| authoring.codes.mail_source.is_some()) {
            if let Some(address) =
                authoring.setting(person, Personal::Email).filter(|address| !authoring.mailboxes.contains_key(address))
            {
                authoring.mailboxes.insert(address.clone(), authoring.codes.open_mailbox(&address).await?);
            }
        }
        Ok(authoring)
    }

    fn resume<'a>(&'a self, plan: &'a Plan, paused: PausedExecution) -> Execution<'a> {
        Execution::resume(&self.app, &self.codes, plan, paused)
    }

    pub fn project(&self) -> &Project {
        &self.app.project
    }

    pub fn hints(&self) -> Hints {
        self.app.hints
    }

    pub fn environment(&self) -> &Environment {
        &self.app.environment
    }

    pub fn context_options(&self) -> ContextOptions {
        self.app.context_options(None)
    }

    /// For the contexts that are opened from now on.
    pub fn dismiss_by(&mut self, control: Target) {
        self.app.environment.browser.dismiss.push(control);
    }

    /// All that axe-core finds in the page.
    pub async fn violations(&self, page: &Page) -> trodden_browser::Result<Vec<Violation>> {
        let axe = self.app.axe().await.map_err(|error| trodden_browser::Error::Service(error.to_string()))?;
        page.violations(axe, &Target::default(), &Default::default(), &self.deadline()).await
    }

    pub fn deadline(&self) -> Deadline {
        Deadline::new(self.app.timeout, self.app.navigation_timeout)
    }

    pub(crate) fn masker(&self) -> &Masker {
        &self.app.masker
    }

    /// The secret of that name, which is masked from now on.
    pub fn secret(&mut self, name: &str) -> Result<Option<String>> {
        let given = self.app.variables.get(name).cloned();
        if given.is_none() {
            self.app.check_recipient(name)?;
        }
        let value = given.or(Variables::new(&self.app.project, &self.app.environment).get(name)?);
        value.iter().for_each(|value| self.app.masker.add(value, &template::placeholder(name)));
        Ok(value)
    }

    /// Has the context's cookies and tokens masked from now on.
    pub async fn learn_credentials(&mut self, context: &Context) {
        self.app.masker.add_credentials(&context.credentials().await);
    }

    pub fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.app.masker.mask(text)
    }

    /// A context with one blank tab, in which `person`, if there is one, has signed in.
    #[boxed(?Send)]
    pub async fn user_context(&mut self, person: Option<&str>, options: ContextOptions) -> Result<(Context, Page)> {
        self.open_user(person, options).await.map(|user_context| (user_context.context, user_context.page))
    }

    pub(crate) async fn open_user(&mut self, person: Option<&str>, options: ContextOptions) -> Result<UserContext> {
        let sign_in = person.and_then(|name| Some((name, self.app.project.config.people.get(name)?.sign_in.as_ref()?)));
        let plan = sign_in.map(|(name, path)| self.app.project.planner().sign_in(name, path)).transpose()?;
        let mut user_context = UserContext::open(&self.browser, options, false).await?;
        if let Some(plan) = plan {
            self.app.provide_for(&[&plan])?;
            user_context = self.sign_in(&plan, user_context).await?;
        }
        Ok(user_context)
    }

    pub(super) async fn sign_in(&mut self, plan: &Plan, user_context: UserContext) -> Result<UserContext> {
        // The sign-in may read a mailbox that is held here.
        let held: Vec<_> = self.mailboxes.drain().map(|(address, mailbox)| (address, mailbox.release())).collect();
        let mut execution = Execution::new(
            &self.app,
            &self.codes,
            plan,
            UserContexts::from([(plan.steps[0].person.clone(), user_context)]),
        );
        let steps = async {
            let last = plan.steps.len() - 1;
            execution.open_mailboxes().await.map_err(|error| StepFailure { step: 0, error })?;
            execution.play(0..last + 1, &mut NoHooks).await.map_or(Ok(()), Err)?;
            execution.settle_after(last).await.map_err(|error| StepFailure { step: last, error })
        };
        let outcome = steps.await.map_err(|StepFailure { step, error }| match error {
            error if error.is_browser_fault() => Error::from(error),
            error => {
                let message = format!("signing in failed: {}", execution.masker.mask(error));
                Diagnostic::error(message, plan.steps[step].location()).into()
            }
        });
        let (_, mut user_context) = execution.users.pop().expect("it was given one");
        drop(execution);
        for (address, earlier) in held {
            let mailbox = self.codes.open_mailbox(&address).await?;
            self.mailboxes.insert(address, mailbox.counting_from(earlier));
        }
        outcome?;
        user_context.page = user_context.tabs["main"].clone();
        user_context.page.start_afresh(&self.deadline()).await?;
        user_context.forget_past();
        Ok(user_context)
    }

    /// The placeholders that can be filled in for `person`.
    pub fn values_of(&self, person: &str) -> Vec<&'static str> {
        let settings = &self.app.project.config.people[person];
        let is_available = |name: &&str| match settings.meaning(name) {
            Some(Personal::Username) if settings.username.is_none() => false,
            Some(Personal::MailCode) if *name == "mail_code" && settings.totp.is_none() => false,
            Some(meaning) => {
                self.setting(person, meaning).is_some() && (self.codes.mail_source.is_some() || !meaning.is_from_mail())
            }
            None => false,
        };
        PERSONAL_NAMES.into_iter().filter(is_available).collect()
    }

    /// What the placeholder `name` stands for just now, for `person`. Mail is awaited for `patience`.
    pub async fn value(&mut self, person: &str, name: &str, patience: Duration) -> Result<String> {
        let meaning = self.app.project.config.people[person].meaning(name);
        let known = meaning.and_then(|meaning| Some((meaning, self.setting(person, meaning)?)));
        let (meaning, setting) = known.ok_or_else(|| Error::Request(format!("{person} has no {name}")))?;
        let value = match self.mailboxes.get_mut(&setting) {
            Some(mailbox) if meaning.is_from_mail() => {
                self.codes.read_mail(mailbox, meaning, &self.app.environment, patience).await?
            }
            _ if meaning == Personal::Totp => self.codes.totp(&setting).await?,
            _ if meaning == Personal::Password => setting,
            _ => return Ok(setting),
        };
        match meaning.is_from_mail() {
            true => self.app.masker.add_with_tokens(&value, &template::placeholder(name)),
            false => self.app.masker.add(&value, &template::placeholder(name)),
        }
        Ok(value)
    }

    /// The placeholder, among `names`, whose value for `person` is `text`.
    pub async fn recognise(&mut self, person: &str, text: &str, names: &[&str]) -> Option<&'static str> {
        for name in self.values_of(person).into_iter().filter(|name| names.contains(name)) {
            let is_it = match self.setting(person, Personal::Totp).filter(|_| name == "code") {
                Some(key) => authenticator(&key).is_ok_and(|totp| totp.check_current(text).is_some()),
                None => self.value(person, name, Duration::ZERO).await.is_ok_and(|value| value == text),
            };
            if is_it {
                return Some(name);
            }
        }
        None
    }

    /// Absent if the person lacks the setting, or a secret that it names has no value.
    fn setting(&self, person: &str, meaning: Personal) -> Option<String> {
        let written = self.app.project.config.people.get(person)?.setting(person, meaning)?;
        let value_of = |name: &str| match name {
            UNIQUE => Some(self.unique.clone()),
            _ => Variables::new(&self.app.project, &self.app.environment).get(name).ok().flatten(),
        };
        template::fill_text(&written, template::Context::Plain, &value_of).ok()
    }
}
