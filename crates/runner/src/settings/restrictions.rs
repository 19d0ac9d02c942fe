//! Steps that the user did not write get less power. This is what can be told before they run;
//! `execution/restricted.rs` has the rest.

use std::path::{Component, Path};

use trodden_common::{Error, Result};
use trodden_flow::{Action, Diagnostic, Examples, Plan, fs, template};
use trodden_project::Project;
use trodden_project::variables::Variables;
use trodden_traffic::route::is_loopback;
use trodden_traffic::{Hosts, Records, Rules};
use url::Url;

use crate::settings::AppSettings;

const TO_LIFT: &str = "a person who has read the flow lifts this by removing its `generated_by`";

/// Refuses a command, and a file that an agent may not use. Paths start from `folder`.
pub fn admit(project: &Project, folder: &Path, action: &Action) -> Result<(), String> {
    let paths = match action {
        Action::Command(_) => return Err("an agent's steps run no command".into()),
        Action::Cookie(_) => return Err("an agent's steps read and change no cookie".into()),
        Action::Use(other) => vec![&other.flow],
        other => other.files(),
    };
    paths.iter().try_for_each(|written| admit_file(project, folder, written))
}

/// A symbolic link counts as what it leads to. One answer serves for all, so that it tells nothing of other folders.
pub fn admit_file(project: &Project, folder: &Path, written: &str) -> Result<(), String> {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let is_plain = |part: Component<'_>| !part.as_os_str().to_string_lossy().starts_with('.');
    let found = real(&fs::tidy(&folder.join(written.replace('\\', "/")))).zip(real(&project.root));
    let is_open = |(file, root): (std::path::PathBuf, _)| {
        file.is_file() && file.strip_prefix(root).is_ok_and(|inside| inside.components().all(is_plain))
    };
    match found.is_some_and(is_open) && template::names(written).next().is_none() {
        true => Ok(()),
        false => Err(format!("`{written}` is not a file that an agent may use: one in the project, and not hidden")),
    }
}

impl AppSettings {
    pub(crate) fn is_vouched(&self, action: &Action) -> bool {
        self.model_limits.as_ref().is_some_and(|it| it.vouched.contains(action))
    }

    /// Like [`admit`], and by this job's limits on a model.
    pub(crate) fn admit_step(&self, folder: &Path, action: &Action) -> Result<(), String> {
        if self.is_vouched(action) {
            return Ok(());
        }
        admit(&self.project, folder, action)?;
        self.model_limits.as_ref().map_or(Ok(()), |model_limits| model_limits.admit(action))
    }

    /// What may be written while `plan` runs, before its cleanup. With `holds_remote_writes`, even the user's own flow
    /// needs `allow_writes` to write to another machine.
    pub(crate) fn rules_for(&self, plan: &Plan, holds_remote_writes: bool) -> Rules {
        let is_local = self.environment.url.as_ref().is_some_and(is_loopback);
        let is_generated = plan.steps.iter().any(|it| it.is_received || it.file.flow.is_generated());
        let stays_here = holds_remote_writes || (is_generated && is_local);
        let mut rules = self.rules(stays_here && !self.allow_writes);
        if let Some(model_limits) = self.model_limits.as_ref().filter(|_| plan.is_watched) {
            rules.origins = self.own_origins();
            rules.creating = model_limits.creating.iter().filter_map(|request| request.parse().ok()).collect();
            (rules.hosts, rules.records) = match model_limits.is_read_only {
                true => (Hosts::Local, Records::None),
                false => (if self.allow_writes { Hosts::Any } else { Hosts::Local }, Records::Own),
            };
        }
        rules
    }

    /// With what trodden.yaml allows.
    pub fn rules(&self, stays_here: bool) -> Rules {
        let allowed = self.project.config.allow_writes.iter().filter_map(|written| written.parse().ok()).collect();
        Rules { hosts: if stays_here { Hosts::Local } else { Hosts::Any }, allowed, ..Rules::default() }
    }

    pub(crate) fn own_origins(&self) -> Vec<url::Origin> {
        let opened = self.model_limits.iter().flat_map(|it| &it.vouched).filter_map(|action| match action {
            Action::Goto(goto) => Url::parse(&goto.url).ok(),
            _ => None,
        });
        self.project
            .config
            .addresses()
            .chain(self.environment.url.clone())
            .chain(opened)
            .map(|url| url.origin())
            .collect()
    }

    /// True if the address is the app's.
    pub(crate) fn is_own(&self, address: &str) -> bool {
        let is_listed = |url: Url| self.project.config.addresses().any(|own| own.origin() == url.origin());
        self.environment.is_app(address) || Url::parse(address).is_ok_and(is_listed)
    }

    /// Refuses to read a secret for an address that only an agent has called the app's.
    pub(crate) fn check_recipient(&self, name: &str) -> Result<()> {
        let Some(url) = self.environment.url.as_ref().filter(|_| self.is_url_an_agents) else { return Ok(()) };
        let listed: Vec<_> = self.project.config.addresses().map(|own| own.origin()).collect();
        if is_loopback(url) || listed.is_empty() || listed.contains(&url.origin()) {
            return Ok(());
        }
        let (secret, site) = (template::placeholder(name), url.origin().ascii_serialization());
        Err(Error::Request(format!(
            "{secret} is not sent to {site}, until the user lists that under `environments` in trodden.yaml"
        )))
    }

    fn admit_head(&self, plan: &Plan) -> Result<(), String> {
        let flow = &plan.file.flow;
        if flow.browser.proxy.is_some() || flow.browser.client_certificate.is_some() {
            return Err("an agent's flow sets no `proxy` and no `client_certificate`; trodden.yaml can".into());
        }
        match &flow.examples {
            Some(Examples::File(path)) => admit_file(&self.project, plan.file.folder(), path),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_restrictions(&self, plans: &[&Plan]) -> Result<()> {
        let (mut variables, mut problems) = (Variables::new(&self.project, &self.environment), Vec::new());
        for name in plans.iter().flat_map(|plan| plan.environment.keys()) {
            if !self.variables.contains_key(name) {
                self.check_recipient(name)?;
            }
        }
        let read_before =
            Vec::from_iter(self.model_limits.iter().flat_map(|it| &it.vouched).flat_map(template::variables));
        for plan in plans.iter().flat_map(|plan| plan.with_sign_ins()) {
            for (index, planned) in plan.steps.iter().enumerate().filter(|(index, _)| plan.is_restricted(*index)) {
                let action = &planned.step.action;
                let admitted = match plan.is_watched {
                    true => self.admit_step(planned.file.folder(), action),
                    false => admit(&self.project, planned.file.folder(), action),
                };
                let mut refusals = Vec::from_iter(admitted.err());
                let mut texts = Vec::from_iter(planned.file.flow.params.values().flatten().cloned());
                // The flow's head is checked along with its first step.
                if index == 0 {
                    refusals.extend(self.admit_head(plan).err());
                    texts.extend(
                        plan.examples
                            .iter()
                            .flat_map(|row| row.values.values().cloned())
                            .chain(plan.file.flow.browser.texts()),
                    );
                }
                let defaults = texts.iter().flat_map(|text| template::names(text));
                for name in &Vec::from_iter(template::variables(action).into_iter().chain(defaults.map(str::to_owned)))
                {
                    let is_open = !template::is_environment_name(name)
                        || name.starts_with("TEST_")
                        || self.project.config.names_secret(name)
                        || read_before.contains(name)
                        || (variables.in_vault(name)?.is_some() && !self.project.config.is_model_key(name));
                    refusals.extend((!is_open).then(|| {
                        format!("an agent's steps read only secrets that start with TEST_, or that trodden.yaml or the vault names, and not {name}")
                    }));
                }
                // A flow that is in no file yet has nobody to read it.
                let help = (planned.file.path().exists() && !plan.is_watched).then(|| TO_LIFT.to_owned());
                let received = plan.received_file(index);
                let help = received.map(|file| self.project.how_to_trust(file)).or(help);

                let problem =
                    |message| Diagnostic { help: help.clone(), ..Diagnostic::error(message, planned.location()) };
                problems.extend(refusals.into_iter().map(problem));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }
}
