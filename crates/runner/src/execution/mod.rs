//! A plan in the middle of its steps.

mod keys;
mod play;
mod restricted;
mod scope;
pub(crate) mod side_tab;
pub(crate) mod step_context;
pub(crate) mod steps;
mod tracing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use trodden_browser::{Deadline, Download, Error, Page, PageLog, Result};
use trodden_common::{Masker, unique};
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Method, Personal, Plan, Wait};

pub use self::play::{Hooks, Next, NoHooks, StepFailure};
use self::restricted::RestrictedState;
use self::scope::Scope;
pub(crate) use self::side_tab::{ListPage, ReloadedPage, or_nothing, searching};
pub(crate) use self::step_context::label_of;
use self::steps::POLL;
use crate::RequestGate;
use crate::codes::{MailLock, Mailbox, OneTimeCodes};
use crate::settings::AppSettings;
use crate::user_context::{FromSignIn, UserContext};

/// Each person's context. The visitor with no account has no name.
pub type UserContexts = IndexMap<Option<String>, UserContext>;

pub struct Execution<'a> {
    pub app: &'a AppSettings,
    codes: &'a OneTimeCodes,
    /// Those that this execution holds, by their addresses in lower case.
    mailboxes: HashMap<String, Mailbox>,
    /// Keep others from reading the mailboxes that it may cause mail to.
    mail_locks: Vec<MailLock>,
    pub plan: &'a Plan,
    pub users: UserContexts,
    pub acting: Option<String>,
    pub scope: Scope,
    /// The app's, and the secrets that have come up since.
    pub masker: Masker,
    /// The texts that steps have put into fields.
    pub typed: Vec<String>,
    /// A person's values that need no looking up, by their names.
    pub personal: HashMap<String, String>,
    /// Absent if no rule applies, and nothing is noted.
    pub gate: Option<Arc<RequestGate>>,
    pub(crate) trace_recorder: Option<trodden_browser::TraceRecorder>,
    pub(crate) download: Option<Download>,
    pub(crate) restricted: RestrictedState,
    /// Names that were stored after a sabotage, and may be those of another run's records.
    pub(crate) distrusted: Vec<String>,
    /// In place of the usual wait for a mail.
    pub(crate) mail_patience: Option<Duration>,
}

/// What outlasts an execution, for a flow that grows by a step at a time.
#[derive(Default)]
pub struct PausedExecution {
    pub users: UserContexts,
    pub acting: Option<String>,
    pub stored: HashMap<String, String>,
    pub unique: String,
    pub gate: Option<Arc<RequestGate>>,
    download: Option<Download>,
    restricted: RestrictedState,
}

impl PausedExecution {
    pub fn new(users: UserContexts, unique: String) -> Self {
        Self { users, unique, ..Self::default() }
    }
}

impl<'a> Execution<'a> {
    /// `users` has one for everybody who acts in `plan`.
    pub(crate) fn new(app: &'a AppSettings, codes: &'a OneTimeCodes, plan: &'a Plan, users: UserContexts) -> Self {
        Self::resume(
            app,
            codes,
            plan,
            PausedExecution { acting: plan.steps[0].person.clone(), ..PausedExecution::new(users, unique()) },
        )
    }

    pub(crate) fn resume(
        app: &'a AppSettings,
        codes: &'a OneTimeCodes,
        plan: &'a Plan,
        paused: PausedExecution,
    ) -> Self {
        let PausedExecution { users, acting, stored, unique, gate, download, restricted } = paused;
        let (mut scope, mut masker) = (Scope::new(plan, app, unique), app.masker.clone());
        scope.stored = stored;
        users
            .values()
            .flat_map(|user_context| &user_context.from_sign_in)
            .for_each(|earlier| masker.add_all_of(&earlier.masker));
        Self {
            app,
            codes,
            mailboxes: HashMap::new(),
            mail_locks: Vec::new(),
            plan,
            acting: if users.contains_key(&acting) { acting } else { plan.steps[0].person.clone() },
            users,
            scope,
            masker,
            typed: Vec::new(),
            personal: HashMap::new(),
            gate,
            download,
            restricted,
            distrusted: Vec::new(),
            mail_patience: None,
            trace_recorder: None,
        }
    }

    pub fn pause(self) -> (PausedExecution, Masker) {
        let Self { users, acting, scope, gate, download, restricted, masker, .. } = self;
        (
            PausedExecution { users, acting, stored: scope.stored, unique: scope.unique, gate, download, restricted },
            masker,
        )
    }

    /// Puts everybody's pages behind the gate.
    pub async fn guard(&mut self, gate: RequestGate) -> Result<Arc<RequestGate>> {
        let gate = Arc::new(gate);
        for user_context in self.users.values() {
            gate.attach(user_context).await?;
        }
        Ok(Arc::clone(self.gate.insert(gate)))
    }

    /// The tab that steps act on.
    pub fn page(&self) -> Page {
        self.user_context().page.clone()
    }

    pub fn user_context(&self) -> &UserContext {
        &self.users[&self.acting]
    }

    pub fn user_context_mut(&mut self) -> &mut UserContext {
        &mut self.users[&self.acting]
    }

    pub fn deadline(&self, step: usize) -> Deadline {
        let own = self.plan.steps[step].step.timeout.map(|time| time.0);
        self.within(own.unwrap_or(self.app.timeout))
    }

    pub fn within(&self, timeout: Duration) -> Deadline {
        Deadline::new(timeout, self.app.navigation_timeout)
    }

    /// For what is no step of the plan's.
    pub(crate) fn usual_deadline(&self) -> Deadline {
        self.within(self.app.timeout)
    }

    /// From here on, mail counts. Every flow takes its mailboxes in the same order, so that no two wait for each other.
    pub async fn open_mailboxes(&mut self) -> Result<()> {
        let caused = self.mail_recipients().into_iter().map(|address| (address.to_lowercase(), None));
        let read = self.plan.mail_readers().into_iter().map(|name| self.setting(name, Personal::Email));
        for (key, read) in
            BTreeMap::from_iter(caused.chain(read.map(|address| (address.to_lowercase(), Some(address)))))
        {
            match read {
                Some(address) => _ = self.mailboxes.insert(key, self.codes.open_mailbox(&address).await?),
                None => self.mail_locks.push(self.codes.share_mailbox(&key).await),
            }
        }
        Ok(())
    }

    /// The people's addresses that the flow may cause mail to: its own people's, and those that its steps spell out.
    fn mail_recipients(&self) -> Vec<String> {
        if self.codes.mail_source.is_none() {
            return Vec::new();
        }
        let steps = String::from_iter(self.plan.steps.iter().map(|it| trodden_flow::yaml::inline(&it.step.action)))
            .to_lowercase();
        let people =
            self.app.project.config.people.iter().filter_map(|(name, person)| Some((name, person.email.as_ref()?)));
        let named = people
            .filter(|(name, address)| self.plan.people.contains_key(*name) || steps.contains(&address.to_lowercase()));
        let value_of = |name: &str| self.app.variables.get(name).cloned();
        named.filter_map(|(_, address)| template::fill_text(address, Context::Plain, &value_of).ok()).collect()
    }

    /// True if a step up to `last` may have changed data, so that the flow must not simply be run again.
    pub(crate) fn has_written(&self, last: usize) -> bool {
        let calls_out = |action: &Action| match action {
            Action::Request(request) => !matches!(request.method, Method::Get | Method::Head | Method::Options),
            action => matches!(action, Action::Command(_)),
        };
        self.users.values().any(UserContext::has_written)
            || self.plan.steps[..=last].iter().any(|planned| calls_out(&planned.step.action))
    }

    /// The step at `index` with its values filled in, which may mean waiting for a mail.
    pub async fn fill(&mut self, index: usize) -> Result<Action> {
        let planned = &self.plan.steps[index];
        let mut personal = std::mem::take(&mut self.personal);
        for (name, meaning) in self.plan.personal_values(index) {
            if personal.contains_key(&name) {
                continue;
            }
            let value = self.personal_value(planned.person.as_deref().unwrap_or_default(), meaning, index).await?;
            if meaning == Personal::Totp || meaning.is_from_mail() {
                self.masker.add_with_tokens(&value, &template::placeholder(&name));
            }
            personal.insert(name, value);
        }
        let value_of = |name: &str| personal.get(name).cloned().or_else(|| self.scope.value(name, planned.within));
        template::fill(&planned.step.action, &value_of).map_err(|error| Error::Refused(error.to_string()))
    }

    /// What a placeholder stands for in the step at `index`, unless finding out would use up a code or a mail.
    pub fn value_at(&self, index: usize, name: &str) -> Option<String> {
        let planned = &self.plan.steps[index];
        match self.plan.personal_values(index).into_iter().find(|(personal, _)| personal == name) {
            Some((_, meaning)) if meaning == Personal::Totp || meaning.is_from_mail() => None,
            Some((_, meaning)) => Some(self.setting(planned.person.as_deref()?, meaning)),
            None => self.scope.value(name, planned.within),
        }
    }

    /// The acting person's email, username or password, if they have it.
    pub fn acting_value(&self, name: &str) -> Option<String> {
        let person = self.acting.as_deref()?;
        let meaning = self.plan.people.get(person)?.person.meaning(name)?;
        Some(self.setting(person, meaning)).filter(|value| !value.is_empty())
    }

    async fn personal_value(&mut self, person: &str, meaning: Personal, step: usize) -> Result<String> {
        let setting = self.setting(person, meaning);
        let own = self.plan.steps[step].step.timeout.map(|own| own.0);
        match meaning {
            Personal::Totp => self.codes.totp(&setting).await,
            _ if meaning.is_from_mail() => {
                let patience = self.mail_patience.or(own).unwrap_or(self.app.navigation_timeout);
                let mailbox = self.mailboxes.get_mut(&setting.to_lowercase());
                let mailbox = mailbox.ok_or_else(|| Error::Refused("no mail is awaited here".into()))?;
                self.codes.read_mail(mailbox, meaning, &self.app.environment, patience).await
            }
            _ => Ok(setting),
        }
    }

    /// The plan has checked that the person has the setting, and the job that its names have values.
    fn setting(&self, person: &str, meaning: Personal) -> String {
        let written = self.plan.people[person].person.setting(person, meaning).unwrap_or_default();
        let sign_in = self.users[&Some(person.to_owned())].from_sign_in.as_ref();
        let value_of = |name: &str| match sign_in {
            Some(sign_in) if name == template::UNIQUE => Some(sign_in.unique.clone()),
            _ => self.scope.value(name, None),
        };
        template::fill_text(&written, Context::Plain, &value_of).unwrap_or_default()
    }

    /// Has the cookies that anybody has by now masked from here on.
    pub async fn learn_credentials(&mut self) {
        for user_context in self.users.values() {
            self.masker.add_credentials(&user_context.context.credentials().await);
        }
    }

    /// Takes a picture with the secrets covered.
    pub async fn capture(&mut self, deadline: &Deadline) -> Result<Vec<u8>> {
        self.learn_credentials().await;
        self.user_context().page.capture(&self.masker.secrets(), deadline).await
    }

    /// What has gone wrong in everybody's pages.
    pub fn log(&self) -> PageLog {
        self.users.values().map(|user_context| user_context.context.log()).fold(PageLog::default(), |mut all, log| {
            all.uncaught_errors.extend(log.uncaught_errors);
            all.has_lost_errors |= log.has_lost_errors;
            all.console_errors.extend(log.console_errors);
            all.failed_requests.extend(log.failed_requests);
            all.unplanned_dialogs.extend(log.unplanned_dialogs);
            all
        })
    }

    pub fn wrong_dialog(&self) -> Option<StepFailure> {
        let (plan, said) = self.users.values().find_map(|user_context| user_context.context.wrong_dialog())?;
        let wanted = plan.dialog.message?;
        Some(StepFailure {
            step: plan.step,
            error: Error::Refused(format!("the dialog said \"{said}\"; expected a message {wanted}")),
        })
    }

    /// Lets what the acting person has just sent reach the app, before their page is closed or somebody else looks.
    pub async fn settle_after(&self, step: usize) -> Result<()> {
        if matches!(self.plan.steps[step].step.action, Action::Expect(_) | Action::Screenshot(_) | Action::As(_)) {
            return Ok(());
        }
        let Some(user_context) = self.users.get(&self.acting) else { return Ok(()) };
        match user_context.page.settle(&self.deadline(step)).await {
            Ok(_) | Err(Error::TabClosed) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// After the last step of a sign-in flow. One that ends without a check would pass with any password.
    pub async fn finish_signing_in(&mut self) -> Result<()> {
        let last = self.plan.steps.len() - 1;
        let (page, deadline) = (self.user_context().tabs["main"].clone(), self.deadline(last));
        let is_checked =
            matches!(self.plan.steps[last].step.action, Action::Expect(_) | Action::WaitFor(Wait::Until(_)));
        while !is_checked && page.login_state(&deadline).await?.asks_password {
            if deadline.is_over() {
                return Err(Error::waiting("the page still asks for a password"));
            }
            tokio::time::sleep(POLL).await;
        }
        self.masker.add_credentials(&page.stored_tokens(&self.deadline(last)).await?);
        self.user_context_mut().from_sign_in =
            Some(FromSignIn { masker: self.masker.clone(), unique: self.scope.unique.clone() });
        Ok(())
    }

    /// After the last step: each dialog that was awaited must have opened.
    pub async fn finish(&self) -> Option<StepFailure> {
        let last = self.plan.cleanup_from - 1;
        let finishing = async {
            self.settle_after(last).await?;
            for user_context in self.users.values() {
                if let Some(plan) = user_context.context.missing_dialog(&self.deadline(last)).await? {
                    return Ok(Some(StepFailure { step: plan.step, error: Error::waiting("the dialog never opened") }));
                }
            }
            let trouble = self.users.values().find_map(|user_context| user_context.mocks.take_trouble());
            let trouble = trouble.map(|why| StepFailure { step: last, error: Error::Refused(why) });
            Ok(self.wrong_dialog().or_else(|| self.refusal(last)).or(trouble))
        };
        finishing.await.unwrap_or_else(|error| Some(StepFailure { step: last, error }))
    }
}
