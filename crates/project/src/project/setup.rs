//! The steps that run once before and after a run: the project's, and a suite's.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use trodden_flow::{Diagnostic, FlowFile, Plan, Planner, Source, yaml};

use crate::project::{Project, SUITES_FOLDER};

/// Each list is in the order that it runs in.
#[derive(Default)]
pub struct Setup {
    pub before: Vec<Plan>,
    pub after: Vec<Plan>,
}

impl Setup {
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.before.iter().chain(&self.after)
    }

    /// The names that it keeps values under, for flows to read.
    pub fn stores(&self) -> impl Iterator<Item = &str> {
        self.before.iter().flat_map(|plan| &plan.steps).flat_map(|planned| planned.step.action.stores())
    }
}

impl Project {
    /// `suite` is the file of a suite, whose set-up comes inside the project's.
    pub fn setup(&self, suite: Option<&Path>) -> Result<Setup, Vec<Diagnostic>> {
        let (mut planner, mut setup) = (self.planner(), Setup::default());
        let own = (!(self.config.before.is_empty() && self.config.after.is_empty())).then(|| self.config_path());
        // A worker of the queue has only the flows.
        for path in own.as_deref().into_iter().chain(suite).filter(|_| self.queued.is_none()) {
            let whose = if Some(path) == suite { " of the suite" } else { "" };
            setup.before.extend(plan(&mut planner, path, "before", format!("Set-up{whose}"))?);
            setup.after.splice(..0, plan(&mut planner, path, "after", format!("Teardown{whose}"))?);
        }
        Ok(setup)
    }

    /// Tells the planner of the names that any environment or set-up gives a value to. They are looked for only once a flow
    /// has a name that nothing of its own sets.
    pub(super) fn with_variables(&self, planner: Planner) -> Planner {
        let (project, lenient, stored) = (self.clone(), planner.clone().with_variables(|_| true), OnceLock::new());
        let stored_by_any = move |project: &Project| {
            let suites =
                project.root.join(SUITES_FOLDER).read_dir().into_iter().flatten().flatten().map(|it| it.path());
            let planned = suites
                .chain([project.config_path()])
                .flat_map(|path| plan(&mut lenient.clone(), &path, "before", String::new()));
            let all = Setup { before: planned.flatten().collect(), after: Vec::new() };
            HashSet::<String>::from_iter(all.stores().map(str::to_owned))
        };
        planner.with_variables(move |name| {
            let mut listed =
                project.config.environments.values().map(|it| &it.variables).chain([&project.config.variables]);
            listed.any(|it| it.contains_key(name)) || stored.get_or_init(|| stored_by_any(&project)).contains(name)
        })
    }
}

fn plan(planner: &mut Planner, path: &Path, key: &str, name: String) -> Result<Option<Plan>, Vec<Diagnostic>> {
    let source = Source::read(path, yaml::LARGEST_FILE).map_err(|problem| vec![problem])?;
    FlowFile::of_key(source, key, name)?.map(|file| planner.plan(Arc::new(file))).transpose()
}
