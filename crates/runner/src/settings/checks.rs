//! What a plan needs of its environment, as far as that is known before it runs.

use std::collections::BTreeSet;

use trodden_common::Result;
use trodden_flow::{Action, Diagnostic, Goto, Plan, PlannedStep, Request, template};
use trodden_project::{Environment, SelectedFlow};
use trodden_traffic::{Allowance, is_loopback};

use super::AppSettings;
use crate::codes::NO_MAIL;

impl AppSettings {
    /// A plan knows only that some environment or set-up has its variables.
    pub(super) fn check_variables(&self, plans: &[&Plan]) -> Result<()> {
        let is_unset = |name: &String| !self.environment.variables.contains_key(name) && !self.set_up.contains(name);
        let unset = indexmap::IndexMap::<_, _>::from_iter(
            plans.iter().flat_map(|it| &it.variables).filter(|it| is_unset(it.0)),
        );
        let refuse = |(name, place): (&String, &trodden_flow::Location)| {
            let having = self.project.config.environments.iter().filter(|(_, it)| it.variables.contains_key(name));
            let help = match Vec::from_iter(having.map(|(name, _)| name.as_str())) {
                names if names.is_empty() => "a set-up stores it, which does not run here; is it a suite's?".to_owned(),
                names => {
                    format!("only {} has it; give it to this environment too, or to the project", names.join(" and "))
                }
            };
            Diagnostic::error(format!("`{}` is not set", template::placeholder(name)), place.clone()).with_help(help)
        };
        if unset.is_empty() { Ok(()) } else { Err(Vec::from_iter(unset.into_iter().map(refuse)).into()) }
    }

    /// Absent for this machine, and for a site that trodden.yaml lets be written to.
    pub fn remote_site(&self, url: &url::Url) -> Option<String> {
        let is_listed = |site: &String| self.rules(true).allowed.contains(&Allowance::Site(site.clone()));
        Some(url.origin().ascii_serialization()).filter(|site| !is_loopback(url) && !is_listed(site))
    }

    /// The sites away from this machine that the flows open. Whatever a flow does there is really done.
    pub fn remote_sites(&self, flows: &[SelectedFlow]) -> BTreeSet<String> {
        let remote_site = |address: &str| self.remote_site(&self.environment.resolve(address).ok()?);
        let mut sites = BTreeSet::from_iter(remote_site("./"));
        for plan in flows.iter().flat_map(|flow| flow.plan.with_sign_ins()) {
            sites.extend(addresses(plan).filter_map(|(_, url)| remote_site(url)));
            // An address that begins with a placeholder may be any that the flow is given. A secret one goes by its name.
            if plan.steps.iter().filter_map(address_of).any(|url| url.starts_with("{{")) {
                let is_remote = |name: &&String| {
                    self.variables.get(*name).is_some_and(|value| value.contains("://") && remote_site(value).is_some())
                };
                sites.extend(plan.environment.keys().filter(is_remote).map(|name| template::placeholder(name)));
                let passed = plan.steps.iter().filter_map(|planned| {
                    if let Action::Use(other) = &planned.step.action { Some(other.with.values()) } else { None }
                });
                sites.extend(
                    passed
                        .flatten()
                        .chain(plan.params().map(|(_, value)| value))
                        .chain(plan.variables.keys().filter_map(|name| self.environment.variables.get(name)))
                        .filter(|value| value.contains("://"))
                        .filter_map(|value| remote_site(value)),
                );
            }
        }
        sites.into_iter().map(|site| self.masker.mask(site).to_string()).collect()
    }
}

/// The addresses that a plan opens, as far as they are known before it runs.
fn addresses(plan: &Plan) -> impl Iterator<Item = (&PlannedStep, &str)> {
    let steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
    steps.filter_map(|planned| Some((planned, address_of(planned).filter(|url| !url.starts_with("{{"))?)))
}

fn address_of(planned: &PlannedStep) -> Option<&str> {
    match &planned.step.action {
        Action::Goto(Goto { url, .. }) | Action::Request(Request { url, .. }) => Some(url),
        _ => None,
    }
}

pub(super) fn check_addresses<'a>(environment: &Environment, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
    let mut problems = Vec::new();
    for (planned, url) in plans.flat_map(addresses) {
        match environment.resolve(url) {
            // The fault is in no step then.
            Err(_)
                if url::Url::parse(url) == Err(url::ParseError::RelativeUrlWithoutBase)
                    && environment.url.is_none() =>
            {
                return environment.app_url().map(drop);
            }
            Err(message) => problems.push(Diagnostic::error(message, planned.location())),
            Ok(_) => {}
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

pub(super) fn check_mail<'a>(environment: &Environment, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
    let reads_mail = |plan: &'a Plan| {
        (0..plan.steps.len())
            .find(|at| plan.personal_values(*at).iter().any(|it| it.1.is_from_mail()))
            .map(|at| &plan.steps[at])
    };
    match plans.flat_map(Plan::with_sign_ins).find_map(reads_mail) {
        Some(step) if environment.mail.is_none() => {
            let help = "have the app send to port 2525 of this machine, and add `mail: { smtp: 2525 }`";
            Err(Diagnostic::error(NO_MAIL, step.location()).with_help(help).into())
        }
        _ => Ok(()),
    }
}
