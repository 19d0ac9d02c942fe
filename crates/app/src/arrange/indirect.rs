//! Paths that no move can rewrite: those that come from a placeholder's value, whole ones, and a command's arguments.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use trodden_common::{Error, Result};
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Example, Flow, Plan};
use trodden_project::moves::Move;
use trodden_project::{CONFIG_FILE, Project};

use super::order::parent;
use super::references::References;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct IndirectPath {
    /// The name of the file that needs it.
    pub user: String,
    start: Start,
    /// The way from there, which stays as it is.
    rest: String,
    written: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    Root,
    /// The folder of the flow that has this name.
    BesideFlow(String),
    /// What is written before the first placeholder, which does follow a move.
    Folder(String),
}

/// Those that lead to something, as far as that is known before a run.
pub fn all(project: &Project, references: &References) -> BTreeSet<IndirectPath> {
    let (config, mut found) = (&project.config, BTreeSet::new());
    for argument in config.commands.values().flatten().chain(&config.start) {
        found.extend(in_argument(CONFIG_FILE, argument));
    }
    let setups = Vec::from_iter(references.setups());
    for file in references.flows.values().chain(&setups) {
        for action in actions(&file.flow) {
            let Action::Command(command) = action else { continue };
            found.extend(command.arguments().iter().flat_map(|it| in_argument(&project.name_of(file.path()), it)));
        }
    }
    let mut files = references.flows.values().flat_map(|file| actions(&file.flow)).flat_map(Action::files);
    // Planning every flow takes long, and few projects have such a path.
    if files.any(|written| is_indirect(written)) {
        references
            .plans(project)
            .iter()
            .flat_map(|(.., plan)| plan.with_sign_ins())
            .for_each(|plan| in_plan(project, plan, &mut found));
    }
    found.retain(|path| project.path_of(&path.target(project)).exists());
    found
}

pub fn refuse_if_left_behind(project: &Project, references: &References, moved: &Move) -> Result<()> {
    let is_left = |it: &IndirectPath| it.target_after(project, Some(moved)) != moved.after(&it.target(project));
    let Some(path) = all(project, references).into_iter().find(is_left) else { return Ok(()) };
    let way_out = match &path.start {
        Start::BesideFlow(flow) if moved.takes(flow) && !moved.takes(&path.target(project)) => {
            format!("write it as `./{}`", path.written)
        }
        _ => "first change it to what it has to be afterwards".to_owned(),
    };
    Err(Error::Request(format!(
        "{} names {} by `{}`, which cannot follow the move; {way_out}",
        path.user,
        path.target(project),
        path.written
    )))
}

impl IndirectPath {
    pub fn target(&self, project: &Project) -> String {
        self.target_after(project, None)
    }

    fn target_after(&self, project: &Project, moved: Option<&Move>) -> String {
        let after = |name: &str| moved.map_or(name.to_owned(), |moved| moved.after(name));
        let folder = match &self.start {
            Start::Root => String::new(),
            Start::BesideFlow(flow) => parent(&after(flow)).to_owned(),
            Start::Folder(folder) => after(folder),
        };
        project.name_of(&project.path_of(&folder).join(self.rest.replace('\\', "/")))
    }
}

fn actions(flow: &Flow) -> impl Iterator<Item = &Action> {
    flow.steps.iter().chain(&flow.cleanup).map(|step| &step.action)
}

fn is_indirect(written: &str) -> bool {
    written.contains("{{") || Path::new(written).is_absolute()
}

/// A path may be the whole argument, a flag's value, or a word of a shell's line.
fn in_argument(user: &str, argument: &str) -> Vec<IndirectPath> {
    let words = argument.split(|it: char| it.is_whitespace() || "=\"';&|<>".contains(it)).chain([argument]);
    let path = |word: &str| IndirectPath {
        user: user.into(),
        start: Start::Root,
        rest: word.into(),
        written: argument.into(),
    };
    words.filter(|word| !word.is_empty()).map(path).collect()
}

fn in_plan(project: &Project, plan: &Plan, found: &mut BTreeSet<IndirectPath>) {
    let own = &project.config.variables;
    let of_environments =
        project.config.environments.values().map(|it| own.clone().into_iter().chain(it.variables.clone()).collect());
    let variables: Vec<IndexMap<_, _>> = of_environments.chain([own.clone()]).collect();
    let rows = Vec::from_iter(plan.examples.iter().map(Some).chain(plan.examples.is_empty().then_some(None)));
    for planned in &plan.steps {
        for written in planned.step.action.files().into_iter().filter(|written| is_indirect(written)) {
            let fixed = written.split("{{").next().filter(|_| Path::new(written).is_relative()).unwrap_or_default();
            let (folder, rest) = written.split_at(fixed.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
            for (row, variables) in rows.iter().flat_map(|row| variables.iter().map(move |it| (*row, it))) {
                let Some(rest) = (Values { plan, row, variables }).fill(rest, planned.within) else { continue };
                let start = match fixed {
                    _ if Path::new(&rest).is_absolute() => Start::Root,
                    "" => Start::BesideFlow(project.name_of(planned.file.path())),
                    _ => Start::Folder(project.name_of(&planned.path_of(folder))),
                };
                found.insert(IndirectPath {
                    user: project.name_of(plan.file.path()),
                    start,
                    rest,
                    written: written.clone(),
                });
            }
        }
    }
}

/// What placeholders stand for in one row of a flow and in one environment.
struct Values<'a> {
    plan: &'a Plan,
    row: Option<&'a Example>,
    variables: &'a IndexMap<String, String>,
}

impl Values<'_> {
    /// For a text of the flow that the step at `within` uses, or else of the plan's own.
    fn fill(&self, text: &str, within: Option<usize>) -> Option<String> {
        let variable = |name: &str| self.variables.get(name).cloned();
        let param = |name: &str| match within.map(|at| &self.plan.steps[at]) {
            Some(outer) => {
                let Action::Use(used) = &outer.step.action else { return None };
                self.fill(used.with.get(name)?, outer.within)
            }
            None => {
                let default = || self.plan.file.flow.params.get(name)?.as_ref();
                let value = self.row.and_then(|row| row.values.get(name)).or_else(default)?;
                template::fill_text(value, Context::Plain, &variable).ok()
            }
        };
        template::fill_text(text, Context::Plain, &|name| param(name).or_else(|| variable(name))).ok()
    }
}
