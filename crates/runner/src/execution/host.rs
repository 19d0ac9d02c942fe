//! A job as the runner sees it.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use trodden_browser::{Error, Result};
use trodden_flow::{Action, Command, FlowFile, Personal, Time};
use trodden_runner::{Host, Masker};
use url::Url;

use crate::automation::{CommandRun, judge};
use crate::personal::{Mailbox, OneTimeCodes};
use crate::{Job, http_client};

pub(super) struct JobHost<'a> {
    job: &'a Job,
    codes: &'a OneTimeCodes,
    /// By their addresses, in lower case.
    mailboxes: HashMap<String, Mailbox>,
}

impl<'a> JobHost<'a> {
    pub fn new(job: &'a Job, codes: &'a OneTimeCodes) -> Self {
        Self { job, codes, mailboxes: HashMap::new() }
    }
}

impl Host for JobHost<'_> {
    fn timeout(&self) -> Duration {
        self.job.timeout
    }

    fn navigation_timeout(&self) -> Duration {
        self.job.navigation_timeout
    }

    fn variables(&self) -> &HashMap<String, String> {
        &self.job.variables
    }

    fn masker(&self) -> &Masker {
        &self.job.masker
    }

    fn resolve(&self, written: &str) -> Result<Url, String> {
        self.job.environment.resolve(written)
    }

    fn is_own(&self, address: &str) -> bool {
        self.job.is_own(address)
    }

    fn is_vouched(&self, action: &Action) -> bool {
        self.job.is_vouched(action)
    }

    fn how_to_trust(&self, file: &FlowFile) -> String {
        self.job.project.how_to_trust(file)
    }

    fn http_client(&self, url: &Url) -> reqwest::ClientBuilder {
        http_client(url).danger_accept_invalid_certs(self.job.environment.ignore_certificate_errors)
    }

    fn run_command<'a>(
        &'a self,
        command: &'a Command,
        timeout: Option<Time>,
        masker: &'a Masker,
    ) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            // A copy, because the attempt's secrets are handed to the browser, to be covered in pictures.
            let mut masker = masker.clone();
            crate::automation::mask_inherited_secrets(&mut masker);
            let (arguments, credentials) = (command.arguments(), &command.credentials);
            let launch = CommandRun { job: self.job, arguments, credentials, time_limit: command.time_limit(timeout) };
            let ended = launch.run().await.map_err(Error::Refused)?;
            let problems = if ended.is_overdue {
                vec![launch.overdue_message()]
            } else {
                judge(&ended.observation, &command.expect)
            };
            if problems.is_empty() { Ok(()) } else { Err(Error::Refused(ended.explain(&problems.join("; "), &masker))) }
        })
    }

    fn totp<'a>(&'a self, key: &'a str) -> LocalBoxFuture<'a, Result<String>> {
        Box::pin(self.codes.totp(key))
    }

    fn open_mailbox<'a>(&'a mut self, address: &'a str) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.mailboxes.insert(address.to_lowercase(), self.codes.open_mailbox(address).await?);
            Ok(())
        })
    }

    fn read_mail<'a>(
        &'a mut self,
        address: &'a str,
        meaning: Personal,
        patience: Duration,
    ) -> LocalBoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let mailbox = self.mailboxes.get_mut(&address.to_lowercase());
            let mailbox = mailbox.ok_or_else(|| Error::Refused("no mail is awaited here".into()))?;
            self.codes.read_mail(mailbox, meaning, &self.job.environment, patience).await
        })
    }
}
