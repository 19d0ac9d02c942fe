//! A plan in the middle of its steps.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use trodden_browser::{Download, Error, PageLog, Progress, Result};
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Fill, Personal, Plan, Type, Wait};

use super::cleanup::CleanupGuard;
use super::evidence::Stop;
use super::expectations::POLL;
use super::restraint::Restraint;
use super::scope::Scope;
use super::screenshot::Shot;
use super::seat::{FromSignIn, Seat};
use crate::mask::Masker;
use crate::personal::{Codes, Mailbox};
use crate::{Job, mail};

/// Each person's seat. The visitor with no account has no name.
pub(super) type Seats = IndexMap<Option<String>, Seat>;

pub(super) struct Execution<'a> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    codes: &'a Codes,
    pub seats: Seats,
    pub acting: Option<String>,
    pub scope: Scope<'a>,
    /// The job's, and the secrets that have come up since.
    pub masker: Masker,
    pub download: Option<Download>,
    mailboxes: HashMap<&'a str, Mailbox>,
    pub cleanup_guard: Arc<CleanupGuard>,
    /// Names that were stored after a sabotage, and may be those of another run's records.
    pub distrusted: Vec<String>,
    pub shots: Vec<Shot>,
    /// The texts that steps have put into fields.
    pub typed: Vec<String>,
    pub restraint: Restraint,
}

impl<'a> Execution<'a> {
    /// `seats` has one for everybody who acts in `plan`.
    pub fn new(job: &'a Job, plan: &'a Plan, codes: &'a Codes, seats: Seats) -> Self {
        let (scope, acting) = (Scope::new(plan, &job.variables), plan.steps[0].person.clone());
        let mut masker = job.masker.clone();
        seats.values().flat_map(|seat| &seat.from_sign_in).for_each(|earlier| masker.add_all_of(&earlier.masker));
        Self {
            job,
            plan,
            codes,
            seats,
            acting,
            scope,
            masker,
            download: None,
            mailboxes: HashMap::new(),
            cleanup_guard: Arc::default(),
            distrusted: Vec::new(),
            shots: Vec::new(),
            typed: Vec::new(),
            restraint: Restraint::default(),
        }
    }

    pub fn seat(&self) -> &Seat {
        &self.seats[&self.acting]
    }

    pub fn seat_mut(&mut self) -> &mut Seat {
        &mut self.seats[&self.acting]
    }

    pub fn progress(&self, step: usize) -> Progress {
        let own = self.plan.steps[step].step.timeout.map(|time| time.0);
        Progress::new(own.unwrap_or(self.job.timeout), self.job.navigation_timeout)
    }

    /// From here on, mail counts. Every flow takes its mailboxes in the same order, so that no two wait for each other.
    pub async fn open_mailboxes(&mut self) -> Result<()> {
        let mut readers: Vec<_> =
            self.plan.mail_readers().into_iter().map(|name| (self.setting(name, Personal::Email), name)).collect();
        readers.sort_by_key(|(address, _)| address.to_lowercase());
        readers.dedup_by(|a, b| a.0.eq_ignore_ascii_case(&b.0));
        for (address, name) in readers {
            self.mailboxes.insert(name, self.codes.open_mailbox(&address).await?);
        }
        Ok(())
    }

    /// The step at `index` with its values filled in, which may mean waiting for a mail.
    pub async fn fill(&mut self, index: usize) -> Result<Action> {
        let planned = &self.plan.steps[index];
        let mut personal = HashMap::new();
        for (name, meaning) in self.plan.personal_values(index) {
            let value = self.personal_value(planned.person.as_deref().unwrap_or_default(), meaning, index).await?;
            if meaning == Personal::Totp || meaning.is_from_mail() {
                // The page that a link leads to often shows its token in an address of its own.
                mail::tokens(&value)
                    .chain([&*value])
                    .for_each(|secret| self.masker.add(secret, &template::placeholder(&name)));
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

    /// Does a step, under the guard if it is one of the cleanup.
    pub async fn act(&mut self, index: usize, action: &Action, progress: &Progress) -> Result<()> {
        match index >= self.plan.cleanup_from {
            true => self.perform_cleanup(index, action, progress).await?,
            false => self.perform(index, action, progress).await?,
        }
        match action {
            Action::Fill(Fill { value, .. }) | Action::Type(Type { value, .. }) => self.typed.push(value.clone()),
            Action::FillForm(form) => self.typed.extend(form.fields().into_iter().map(|field| field.value)),
            _ => {}
        }
        Ok(())
    }

    async fn personal_value(&mut self, person: &str, meaning: Personal, step: usize) -> Result<String> {
        let setting = self.setting(person, meaning);
        if meaning == Personal::Totp {
            return self.codes.totp(&setting).await;
        }
        let owner = self
            .mailboxes
            .keys()
            .copied()
            .find(|owner| self.setting(owner, Personal::Email).eq_ignore_ascii_case(&setting));
        let Some(mailbox) = owner.filter(|_| meaning.is_from_mail()).and_then(|owner| self.mailboxes.get_mut(owner))
        else {
            return Ok(setting);
        };
        let patience = self.plan.steps[step].step.timeout.map_or(self.job.navigation_timeout, |own| own.0);
        self.codes.read_mail(mailbox, meaning, &self.job.environment, patience).await
    }

    /// The plan has checked that the person has the setting, and the job that its names have values.
    fn setting(&self, person: &str, meaning: Personal) -> String {
        let written = self.plan.people[person].person.setting(person, meaning).unwrap_or_default();
        let sign_in = self.seats[&Some(person.to_owned())].from_sign_in.as_ref();
        let value_of = |name: &str| match sign_in {
            Some(sign_in) if name == template::UNIQUE => Some(sign_in.unique.clone()),
            _ => self.scope.value(name, None),
        };
        template::fill_text(&written, Context::Plain, &value_of).unwrap_or_default()
    }

    /// Has the cookies that anybody has by now masked from here on.
    pub async fn learn_credentials(&mut self) {
        for seat in self.seats.values() {
            self.masker.add_credentials(&seat.context.credentials().await);
        }
    }

    /// Takes a picture with the secrets covered.
    pub async fn capture(&mut self, progress: &Progress) -> Result<Vec<u8>> {
        self.learn_credentials().await;
        self.seat().page.capture(&self.masker.secrets(), progress).await
    }

    /// What has gone wrong in everybody's pages.
    pub fn log(&self) -> PageLog {
        self.seats.values().map(|seat| seat.context.log()).fold(PageLog::default(), |mut all, log| {
            all.uncaught_errors.extend(log.uncaught_errors);
            all.has_lost_errors |= log.has_lost_errors;
            all.console_errors.extend(log.console_errors);
            all.failed_requests.extend(log.failed_requests);
            all.unplanned_dialogs.extend(log.unplanned_dialogs);
            all
        })
    }

    pub fn wrong_dialog(&self) -> Option<Stop> {
        let (plan, said) = self.seats.values().find_map(|seat| seat.context.wrong_dialog())?;
        let wanted = plan.dialog.message?;
        Some(Stop {
            step: plan.step,
            error: Error::Refused(format!("the dialog said \"{said}\"; expected a message {wanted}")),
        })
    }

    /// Lets what the acting person has just sent reach the app, before their page is closed or somebody else looks.
    pub async fn settle_after(&self, step: usize) -> Result<()> {
        if matches!(self.plan.steps[step].step.action, Action::Expect(_) | Action::Screenshot(_) | Action::As(_)) {
            return Ok(());
        }
        let Some(seat) = self.seats.get(&self.acting) else { return Ok(()) };
        match seat.page.settle(&self.progress(step)).await {
            Ok(_) | Err(Error::TabClosed) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// After the last step of a sign-in flow. One that ends without a check would pass with any password.
    pub async fn finish_signing_in(&mut self) -> Result<()> {
        let last = self.plan.steps.len() - 1;
        let (page, progress) = (self.seat().tabs["main"].clone(), self.progress(last));
        let is_checked =
            matches!(self.plan.steps[last].step.action, Action::Expect(_) | Action::WaitFor(Wait::Until(_)));
        while !is_checked && page.glance(&progress).await?.asks_password {
            if progress.is_over() {
                return Err(Error::waiting("the page still asks for a password"));
            }
            tokio::time::sleep(POLL).await;
        }
        self.masker.add_credentials(&page.stored_tokens(&self.progress(last)).await?);
        self.seat_mut().from_sign_in =
            Some(FromSignIn { masker: self.masker.clone(), unique: self.scope.unique.clone() });
        Ok(())
    }

    /// After the last step: each dialog that was awaited must have opened.
    pub async fn finish(&self) -> Option<Stop> {
        let last = self.plan.cleanup_from - 1;
        let finishing = async {
            self.settle_after(last).await?;
            for seat in self.seats.values() {
                if let Some(plan) = seat.context.missing_dialog(&self.progress(last)).await? {
                    return Ok(Some(Stop { step: plan.step, error: Error::waiting("the dialog never opened") }));
                }
            }
            Ok(self.wrong_dialog())
        };
        finishing.await.unwrap_or_else(|error| Some(Stop { step: last, error }))
    }
}
