//! A flow with the flows that it uses laid out in line, its people looked up, and the whole of it checked.

mod absences;
mod check;
mod commands;
mod data_access;
mod examples;
mod layout;
mod shared;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

pub use self::absences::AfterExpectation;
pub use self::data_access::DataAccess;
pub use self::examples::Example;
pub use self::shared::SharedStep;
use crate::{
    Action, As, BrowserName, BrowserSettings, Capability, Diagnostic, Examples, Flow, FlowFile, Location, Person,
    Personal, Session, fs, template,
};

const FROM_THE_FLOW: &str = "paths start from the folder of the flow that names them";

#[derive(Clone)]
pub struct Plan {
    pub file: Arc<FlowFile>,
    /// With steps that the file only implies: an `as` for the flow's own, and a `goto` for each starting page.
    pub steps: Vec<PlannedStep>,
    /// Where in `steps` the cleanups begin: their number, if there are none.
    pub cleanup_from: usize,
    /// The flow's own, and those of the flows that it uses, in the order in which they run.
    pub cleanups: Vec<Cleanup>,
    /// Those who act, in the order that they first do.
    pub people: IndexMap<String, Actor>,
    /// The names that it reads from the environment, each with the first place that does. Sign-ins count.
    pub environment: IndexMap<String, Location>,
    /// The same for the project's variables, and for what its set-up stores.
    pub variables: IndexMap<String, Location>,
    /// All of the flow's rows, and the position of the one that this plan is for.
    pub examples: Arc<[Example]>,
    pub row: usize,
    /// A digest of what it does, the flows that it uses included.
    pub hash: String,
    /// A model has changed it, and nobody has read the change. All of its steps count as restricted.
    pub is_watched: bool,
}

#[derive(Clone)]
pub struct Cleanup {
    pub steps: Range<usize>,
    /// The `use` step of the flow that has it.
    pub within: Option<usize>,
    pub unless_passed: bool,
}

#[derive(Clone)]
pub struct Actor {
    pub person: Person,
    pub session: Session,
    /// Absent just when the session is `None`.
    pub sign_in: Option<Arc<Plan>>,
}

#[derive(Clone)]
pub struct PlannedStep {
    /// In a `use` step, `with` is completed by the other flow's defaults, and that flow's steps follow it. In an `as`
    /// step, `person` is a name, never a role.
    pub step: SharedStep,
    pub file: Arc<FlowFile>,
    /// Its position in that file, or that of the step which implies it. Absent for the flow's own `as`.
    pub index: Option<usize>,
    /// The file does not have this step.
    pub is_implied: bool,
    /// The position in the plan of the `use` step that brought it in.
    pub within: Option<usize>,
    /// Who acts. Absent for a visitor with no account.
    pub person: Option<String>,
    /// Its file came from another machine, and this one's owner has not vouched for it.
    pub is_received: bool,
}

impl PlannedStep {
    pub fn location(&self) -> Location {
        self.index.map_or_else(|| self.file.locate_key("as"), |index| self.file.locate_step(index))
    }

    /// A path as the step writes it, from the current folder.
    pub fn path_of(&self, written: &str) -> PathBuf {
        fs::tidy(&self.file.folder().join(written.replace('\\', "/")))
    }
}

impl Plan {
    pub fn example(&self) -> Option<&Example> {
        self.examples.get(self.row)
    }

    /// The flow's own parameters that have a value, as it is written.
    pub fn params(&self) -> impl Iterator<Item = (&String, &String)> {
        let defaults = self.file.flow.params.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
        defaults.filter(|_| self.example().is_none()).chain(self.example().into_iter().flat_map(|row| &row.values))
    }

    /// True if the step's own flow is given that name.
    pub fn is_param(&self, planned: &PlannedStep, name: &str) -> bool {
        planned.file.flow.params.contains_key(name)
            || (planned.within.is_none() && self.example().is_some_and(|row| row.values.contains_key(name)))
    }

    /// The flow's name, with what tells this row from the others.
    pub fn name(&self) -> String {
        let (name, Some(row)) = (&self.file.flow.name, self.example()) else { return self.file.flow.name.clone() };
        let filled = template::fill_text(name, template::Context::Plain, &|it| row.values.get(it).cloned());
        filled.ok().filter(|filled| filled != name).unwrap_or_else(|| format!("{name} ({})", row.label))
    }

    /// The file of the rows, if they are in one.
    pub fn table(&self) -> Option<PathBuf> {
        let Some(Examples::File(written)) = &self.file.flow.examples else { return None };
        Some(fs::tidy(&self.file.folder().join(written.replace('\\', "/"))))
    }

    /// The flow's own. A flow that it uses adds the controls that it dismisses.
    pub fn browser_settings(&self) -> BrowserSettings {
        let mut settings = self.file.flow.browser.in_folder(self.file.folder());
        for target in self.steps.iter().flat_map(|planned| &planned.file.flow.browser.dismiss) {
            if !settings.dismiss.contains(target) {
                settings.dismiss.push(target.clone());
            }
        }
        settings
    }

    /// Those that the flow names, or else `usual`. One that opens no page runs once, as if in the default one.
    pub fn browsers<'a>(&'a self, usual: &'a [BrowserName]) -> &'a [BrowserName] {
        match &self.file.flow.browsers[..] {
            _ if !self.needs_browser() => &[BrowserName::Chromium],
            [] => usual,
            own => own,
        }
    }

    pub fn expects_anything(&self) -> bool {
        self.steps[..self.cleanup_from].iter().any(|planned| planned.step.action.is_expectation())
    }

    /// The steps of each cleanup that is due. `failed_at` is the step at which the flow ended, unless it passed.
    pub fn cleanups_due(&self, failed_at: Option<usize>) -> impl Iterator<Item = Range<usize>> {
        // A flow that says it leaves nothing if it passes has removed its parts' records too.
        let has_left_nothing = failed_at.is_none() && self.file.flow.cleanup_unless_passed;
        let is_due = move |cleanup: &&Cleanup| {
            let is_inside = |at: usize| {
                std::iter::successors(Some(at), |at| self.steps[*at].within).any(|it| Some(it) == cleanup.within)
            };
            let has_begun = failed_at.is_none_or(|at| cleanup.within.is_none_or(|from| from < at));
            let has_passed = failed_at.is_none_or(|at| cleanup.within.is_some() && !is_inside(at));
            has_begun && !has_left_nothing && !(has_passed && cleanup.unless_passed)
        };
        self.cleanups.iter().filter(is_due).map(|cleanup| cleanup.steps.clone())
    }

    /// True if the step is in a restricted flow, or in one that such a flow uses.
    pub fn is_restricted(&self, index: usize) -> bool {
        let mut around = std::iter::successors(Some(index), |at| self.steps[*at].within);
        self.is_watched || around.any(|at| self.steps[at].is_received || self.steps[at].file.flow.is_restricted())
    }

    /// The file from another machine that has the step, or that uses the flow which has it.
    pub fn received_file(&self, index: usize) -> Option<&FlowFile> {
        let around = std::iter::successors(Some(index), |at| self.steps[*at].within).map(|at| &self.steps[at]);
        around.into_iter().find(|planned| planned.is_received).map(|planned| &*planned.file)
    }

    pub fn takes_screenshots(&self) -> bool {
        self.steps.iter().any(|planned| matches!(planned.step.action, Action::Screenshot(_)))
    }

    pub fn needs(&self) -> BTreeSet<Capability> {
        let of_steps = self.steps.iter().filter_map(|planned| planned.step.action.needs());
        of_steps.chain(self.steps.iter().flat_map(|planned| planned.file.flow.needs.iter().copied())).collect()
    }

    /// The placeholders of the step at `index` that take their values from the person who acts.
    pub fn personal_values(&self, index: usize) -> Vec<(String, Personal)> {
        let planned = &self.steps[index];
        let Some(actor) = planned.person.as_ref().and_then(|name| self.people.get(name)) else { return Vec::new() };
        let is_set_by_flow = |name: &String| {
            self.is_param(planned, name)
                || self.steps[..index].iter().any(|earlier| earlier.step.action.stores().contains(&name.as_str()))
        };
        let meant = |name: String| {
            actor.person.meaning(&name).filter(|_| !is_set_by_flow(&name)).map(|meaning| (name, meaning))
        };
        template::variables(&planned.step.action).into_iter().filter_map(meant).collect()
    }

    /// What the baseline of the screenshot at `index` is called. No two of a plan's are called the same.
    ///
    /// One from a used flow has that flow's name in front, and a number behind from its second use on.
    pub fn screenshot_name(&self, index: usize) -> Option<String> {
        let name_of = |planned: &PlannedStep| {
            let Action::Screenshot(shot) = &planned.step.action else { return None };
            // No slug has two hyphens in a row.
            let part = planned.within.map(|_| format!("{}--", fs::slug(&fs::flow_stem(planned.file.path()))));
            Some(part.unwrap_or_default() + &fs::slug(&shot.label))
        };
        let name = name_of(self.steps.get(index)?)?;
        let earlier = self.steps[..index].iter().filter_map(name_of).filter(|other| *other == name).count();
        Some(if earlier == 0 { name } else { format!("{name}--{}", earlier + 1) })
    }

    /// The people whose mail the flow's own steps read.
    pub fn mail_readers(&self) -> BTreeSet<&str> {
        let reads_mail = |index: &usize| self.personal_values(*index).iter().any(|(_, meaning)| meaning.is_from_mail());
        (0..self.steps.len()).filter(reads_mail).filter_map(|index| self.steps[index].person.as_deref()).collect()
    }

    /// What the person does, apart from looking.
    pub fn actions_of(&self, person: &str) -> impl Iterator<Item = &Action> {
        let theirs = self.steps.iter().filter(move |planned| planned.person.as_deref() == Some(person));
        theirs
            .map(|planned| &planned.step.action)
            .filter(|action| !matches!(action, Action::Expect(_) | Action::WaitFor(_)))
    }

    /// This plan, and those that sign its people in.
    pub fn with_sign_ins(&self) -> impl Iterator<Item = &Plan> {
        std::iter::once(self).chain(self.people.values().filter_map(|actor| actor.sign_in.as_deref()))
    }
}

/// Reads each file once, however many flows use it.
#[derive(Clone, Default)]
pub struct Planner {
    people: IndexMap<String, Person>,
    commands: IndexMap<String, Vec<String>>,
    /// Where the paths of sign-in flows start from.
    root: PathBuf,
    files: HashMap<PathBuf, Result<Arc<FlowFile>, Vec<Diagnostic>>>,
    sign_ins: HashMap<String, Result<Arc<Plan>, Vec<Diagnostic>>>,
    is_received: Option<FileTest>,
    is_variable: Option<NameTest>,
}

type NameTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;
type FileTest = Arc<dyn Fn(&FlowFile) -> bool + Send + Sync>;

impl Planner {
    pub fn new(root: &Path, people: IndexMap<String, Person>) -> Self {
        Self { people, root: root.to_owned(), ..Self::default() }
    }

    /// Says which files came from another machine.
    pub fn with_received(self, is_received: impl Fn(&FlowFile) -> bool + Send + Sync + 'static) -> Self {
        Self { is_received: Some(Arc::new(is_received)), ..self }
    }

    /// Says which names the project may give a value to.
    pub fn with_variables(self, is_variable: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { is_variable: Some(Arc::new(is_variable)), ..self }
    }

    /// Takes `file` for what its path holds.
    pub fn with_file(mut self, file: Arc<FlowFile>) -> Self {
        self.files.insert(identity(file.path()), Ok(file));
        self
    }

    pub fn read(&mut self, path: &Path) -> Result<Arc<FlowFile>, Vec<Diagnostic>> {
        self.files.entry(identity(path)).or_insert_with(|| FlowFile::read(path).map(Arc::new)).clone()
    }

    /// A sign-in flow that runs by itself does so as the first person that it signs in, who starts signed out.
    pub fn plan(&mut self, file: Arc<FlowFile>) -> Result<Plan, Vec<Diagnostic>> {
        self.plan_for(file, None)
    }

    /// Like [`Self::plan`], with a person for a flow that has no `as` at all.
    pub fn plan_for(&mut self, file: Arc<FlowFile>, default_person: Option<&str>) -> Result<Plan, Vec<Diagnostic>> {
        let names_nobody = !file.flow.steps.iter().any(|step| matches!(step.action, Action::As(_)));
        let default = default_person.filter(|_| names_nobody).map(|it| As { person: it.to_owned(), ..As::default() });
        let signs_in = |person: &Person| {
            person.sign_in.as_ref().is_some_and(|path| identity(&self.root.join(path)) == identity(file.path()))
        };
        let signer = match &file.flow.actor {
            Some(actor) => self.find(&actor.person).filter(|(_, person)| signs_in(person)),
            None => self.people.iter().find(|(_, person)| signs_in(person)),
        };
        let actor = signer.map(|(name, _)| signed_out(name)).or_else(|| file.flow.actor.clone()).or(default);
        self.plan_as(file, actor, false)
    }

    fn plan_as(&mut self, file: Arc<FlowFile>, actor: Option<As>, is_sign_in: bool) -> Result<Plan, Vec<Diagnostic>> {
        let mut plan = layout::lay_out(self, file, actor, is_sign_in)?;
        plan.examples = examples::read(&plan.file).map_err(|problem| vec![problem])?.into();
        if !plan.examples.is_empty() {
            let rows = Vec::from_iter(plan.examples.iter().map(|row| &row.values));
            plan.hash = crate::digest(plan.hash + &serde_json::to_string(&rows).expect("rows are plain data"));
        }
        let is_variable = |name: &str| self.is_variable.as_ref().is_some_and(|test| test(name));
        let problems = check::check(&mut plan, is_sign_in, &is_variable);
        if let Some(is_received) = &self.is_received {
            for of_one_file in plan.steps.chunk_by_mut(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
                let is_received = is_received(&of_one_file[0].file);
                of_one_file.iter_mut().for_each(|planned| planned.is_received = is_received);
            }
        }
        if problems.is_empty() { Ok(plan) } else { Err(problems) }
    }

    /// The person with that name, or else the first with that role.
    pub fn find(&self, wanted: &str) -> Option<(&String, &Person)> {
        let has_role = |(_, person): &(&String, &Person)| person.roles.iter().any(|role| role == wanted);
        self.people.get_key_value(wanted).or_else(|| self.people.iter().find(has_role))
    }

    /// The plan that signs a person in. `path` is their `sign_in`.
    pub fn sign_in(&mut self, name: &str, path: &str) -> Result<Arc<Plan>, Vec<Diagnostic>> {
        if !self.sign_ins.contains_key(name) {
            let file = self.read(&fs::tidy(&self.root.join(path)));
            let plan = file.and_then(|file| self.plan_as(file, Some(signed_out(name)), true));
            self.sign_ins.insert(name.to_owned(), plan.map(Arc::new));
        }
        self.sign_ins[name].clone()
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn signed_out(person: &str) -> As {
    As { person: person.to_owned(), start: None, session: Some(Session::None) }
}

/// True for a step that can come before any page is open.
pub fn needs_no_page(action: &Action) -> bool {
    use Action::*;
    matches!(
        action,
        Use(_)
            | As(_)
            | Resize(_)
            | Dialog(_)
            | OpenTab(_)
            | Mock(_)
            | Block(_)
            | MockSocket(_)
            | Offline(_)
            | Request(_)
            | Command(_)
            | WaitFor(crate::Wait::Time(_))
    )
}

impl Plan {
    /// Of a flow that only opens the app, for steps that belong to no flow.
    pub fn blank() -> Self {
        let flow = Flow { name: "blank".into(), steps: vec![Action::goto("/").into()], ..Flow::default() };
        let planned = FlowFile::of("", &flow).and_then(|file| Planner::default().plan(file.into()));
        planned.expect("the flow has no mistakes")
    }
}
