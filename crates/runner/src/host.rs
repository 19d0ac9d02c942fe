//! What the steps need from the project around them.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use trodden_browser::Result;
use trodden_flow::{Action, Command, FlowFile, Personal, Time};
use url::Url;

use crate::Masker;

/// One for each execution, since it holds that execution's mailboxes.
pub trait Host {
    fn timeout(&self) -> Duration;

    fn navigation_timeout(&self) -> Duration;

    /// The secrets that plans read, and a masker that knows them.
    fn variables(&self) -> &HashMap<String, String>;

    fn masker(&self) -> &Masker;

    /// An address of a flow, which may be a path of the app.
    fn resolve(&self, written: &str) -> Result<Url, String>;

    /// True if the address is the app's.
    fn is_own(&self, address: &str) -> bool;

    /// True for a step of the user's own, in a flow that a model is changing.
    fn is_vouched(&self, action: &Action) -> bool;

    /// For a file from another machine.
    fn how_to_trust(&self, file: &FlowFile) -> String;

    /// It follows no redirect.
    fn http_client(&self, url: &Url) -> reqwest::ClientBuilder;

    fn run_command<'a>(
        &'a self,
        command: &'a Command,
        timeout: Option<Time>,
        masker: &'a Masker,
    ) -> LocalBoxFuture<'a, Result<()>>;

    fn totp<'a>(&'a self, key: &'a str) -> LocalBoxFuture<'a, Result<String>>;

    /// From here on that address's mail counts, and no other execution reads it.
    fn open_mailbox<'a>(&'a mut self, address: &'a str) -> LocalBoxFuture<'a, Result<()>>;

    fn read_mail<'a>(
        &'a mut self,
        address: &'a str,
        meaning: Personal,
        patience: Duration,
    ) -> LocalBoxFuture<'a, Result<String>>;
}
