//! What a recording needs of the browser's owner: an authoring session of its own, or a run that has stopped.

use std::time::Duration;

use trodden_browser::{Context, ContextOptions, Deadline, Page};
use trodden_common::{Error, Masked, Masker, Result};
use trodden_project::Environment;
use trodden_runner::AuthoringSession;

pub(super) trait Host {
    fn environment(&self) -> &Environment;

    fn context_options(&self) -> ContextOptions;

    fn deadline(&self) -> Deadline;

    fn mask(&self, text: impl std::fmt::Display) -> Masked;

    /// Those who can be switched to.
    fn people(&self) -> Vec<String>;

    /// A context with one blank tab, in which `person` has signed in.
    async fn open(&mut self, person: Option<&str>, options: ContextOptions) -> Result<(Context, Page)>;

    /// The placeholders that can be filled in for `person`.
    fn values_of(&self, person: &str) -> Vec<&'static str>;

    async fn value(&mut self, person: &str, name: &str) -> Result<String>;

    /// The placeholder, among `names`, whose value for `person` is `text`.
    async fn recognise(&mut self, person: &str, text: &str, names: &[&str]) -> Option<&'static str>;
}

impl Host for AuthoringSession {
    fn environment(&self) -> &Environment {
        self.environment()
    }

    fn context_options(&self) -> ContextOptions {
        self.context_options()
    }

    fn deadline(&self) -> Deadline {
        self.deadline()
    }

    fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.mask(text)
    }

    fn people(&self) -> Vec<String> {
        self.project().config.people.keys().cloned().collect()
    }

    async fn open(&mut self, person: Option<&str>, options: ContextOptions) -> Result<(Context, Page)> {
        self.user_context(person, options).await
    }

    fn values_of(&self, person: &str) -> Vec<&'static str> {
        self.values_of(person)
    }

    async fn value(&mut self, person: &str, name: &str) -> Result<String> {
        self.value(person, name, Duration::from_secs(10)).await
    }

    async fn recognise(&mut self, person: &str, text: &str, names: &[&str]) -> Option<&'static str> {
        self.recognise(person, text, names).await
    }
}

/// What is known of a run at the step where it has stopped.
pub(super) struct StoppedRun {
    pub environment: Environment,
    pub options: ContextOptions,
    /// A step's, and a navigation's.
    pub timeouts: (Duration, Duration),
    pub masker: Masker,
    /// The acting person's. Codes and mail are the run's to use up, and are not among them.
    pub values: Vec<(&'static str, String)>,
}

impl Host for StoppedRun {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn context_options(&self) -> ContextOptions {
        self.options.clone()
    }

    fn deadline(&self) -> Deadline {
        Deadline::new(self.timeouts.0, self.timeouts.1)
    }

    fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.masker.mask(text)
    }

    fn people(&self) -> Vec<String> {
        Vec::new()
    }

    async fn open(&mut self, _: Option<&str>, _: ContextOptions) -> Result<(Context, Page)> {
        Err(Error::Request("only the flow's own steps bring somebody else in".into()))
    }

    fn values_of(&self, _: &str) -> Vec<&'static str> {
        self.values.iter().map(|(name, _)| *name).collect()
    }

    async fn value(&mut self, person: &str, name: &str) -> Result<String> {
        let known = self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
        known.ok_or_else(|| Error::Request(format!("{person} has no {name}")))
    }

    async fn recognise(&mut self, _: &str, text: &str, names: &[&str]) -> Option<&'static str> {
        self.values.iter().find(|(name, value)| names.contains(name) && value == text).map(|(name, _)| *name)
    }
}
