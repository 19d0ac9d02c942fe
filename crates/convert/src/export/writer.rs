//! One module as it is written: its steps, and the imports and declarations that they turn out to need.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Diagnostic, Plan, PlannedStep, fs};

use super::code::{self, Js, Statement};
use super::names::Names;
use super::parts::PartScope;
use super::people::ExportedUser;
use super::{ExportOptions, ExportedFile, ExportedSpec, values};
use crate::SUPPORT_MODULE;

pub struct Writer<'a> {
    pub plan: &'a Plan,
    pub options: &'a ExportOptions,
    /// The step that is being written.
    pub index: usize,
    pub names: Names,
    /// What comes before the first step: constants, and the variables that steps set.
    pub setup: Vec<Statement>,
    variables: Vec<Statement>,
    /// The identifiers of stored values, of `unique` and of names from the environment.
    pub values: HashMap<String, String>,
    /// The parameters of the flow itself, and those that each `use` step passed.
    pub params: HashMap<(Option<usize>, String), Param>,
    /// The current step's placeholders that are the acting person's.
    pub personal: HashMap<String, Js>,
    pub users: IndexMap<Option<String>, ExportedUser>,
    /// The variable that holds the last download.
    pub download: Option<String>,
    /// The device has a touch screen.
    pub taps: bool,
    pub is_sign_in: bool,
    pub part: Option<PartScope>,
    pub companions: BTreeMap<PathBuf, Vec<u8>>,
    /// The way from this module up to the output folder.
    root: String,
    from_playwright: BTreeSet<&'static str>,
    from_support: BTreeSet<&'static str>,
    /// The local name of what each other module exports.
    other_imports: IndexMap<String, (String, Statement)>,
    problem: Option<Diagnostic>,
}

pub struct Param {
    pub identifier: String,
    /// Its value, if that is known before the test runs.
    pub constant: Option<String>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, options: &'a ExportOptions, path: &Path) -> Self {
        let depth = fs::tidy(path).components().count().saturating_sub(1);
        Self {
            plan,
            options,
            index: 0,
            names: Names::new(),
            setup: Vec::new(),
            variables: Vec::new(),
            values: HashMap::new(),
            params: HashMap::new(),
            personal: HashMap::new(),
            users: IndexMap::new(),
            download: None,
            taps: options.device.is_some(),
            is_sign_in: false,
            part: None,
            companions: BTreeMap::new(),
            root: if depth == 0 { "./".to_owned() } else { "../".repeat(depth) },
            from_playwright: BTreeSet::new(),
            from_support: BTreeSet::new(),
            other_imports: IndexMap::new(),
            problem: None,
        }
    }

    pub fn planned(&self) -> &'a PlannedStep {
        &self.plan.steps[self.index]
    }

    /// Writing goes on, and the first problem is the result.
    pub fn refuse(&mut self, problem: Diagnostic) {
        self.problem.get_or_insert(problem);
    }

    pub fn playwright(&mut self, name: &'static str) -> Js {
        self.from_playwright.insert(name);
        Js::word(name)
    }

    pub fn support(&mut self, name: &'static str) -> Js {
        self.from_support.insert(name);
        Js::word(name)
    }

    /// `module` is a path from the output folder. Playwright and `tsc` take `.js` for `.ts` in any kind of project.
    pub fn import(&mut self, name: &str, module: &str) -> Js {
        let (local, _) = self.other_imports.entry(module.to_owned()).or_insert_with(|| {
            let local = self.names.claim(name);
            let listed = if local == name { local.clone() } else { format!("{name} as {local}") };
            (local, Statement::Import(vec![listed], format!("{}{module}.js", self.root)))
        });
        Js::word(local)
    }

    /// Declares a variable that one step sets for later ones.
    pub fn variable(&mut self, wanted: &str, kind: &str) -> String {
        let name = self.names.claim(wanted);
        // TypeScript does not see that a step has set what a part returns.
        let mark = if self.part.is_some() { "!" } else { "" };
        self.variables.push(Statement::Line(format!("let {name}{mark}: {kind};")));
        name
    }

    /// The step's own time limit, as an option.
    pub fn timeout(&self) -> (&'static str, Option<Js>) {
        ("timeout", self.planned().step.timeout.map(|time| values::milliseconds(time.0)))
    }

    /// The same for the support module's waits, which do not see the spec's settings.
    pub fn support_timeout(&self) -> (&'static str, Option<Js>) {
        ("timeout", self.timeout().1.or(self.options.timeout.map(values::milliseconds)))
    }

    pub fn body(&mut self) -> Vec<Statement> {
        let file = &self.plan.file;
        if let Some((name, _)) =
            file.flow.params.iter().find(|(_, default)| default.is_none() && self.plan.example().is_none())
        {
            let problem = Diagnostic::error(format!("`{name}` has no default"), file.locate_key("params"));
            self.refuse(problem.with_help("export a flow that uses this one"));
        }
        let given =
            Vec::from_iter(self.plan.params().filter(|(name, _)| !self.params.contains_key(&(None, (*name).clone()))));
        let params = self.pass(None, given.into_iter(), 0..self.plan.steps.len());
        self.setup.extend(params);
        self.dismiss_banners();
        let steps = self.steps_and_cleanup();
        Statement::paragraphs([self.declarations(), steps])
    }

    pub fn declarations(&mut self) -> Vec<Statement> {
        [std::mem::take(&mut self.setup), std::mem::take(&mut self.variables)].concat()
    }

    /// The steps that the `use` step at `within` brought in, or the flow's own.
    pub fn steps(&mut self, among: Range<usize>, within: Option<usize>) -> Vec<Statement> {
        let indices = among.filter(|index| self.plan.steps[*index].within == within);
        let indices: Vec<_> = indices.collect();
        Statement::paragraphs(indices.into_iter().map(|index| vec![self.step(index)]))
    }

    fn step(&mut self, index: usize) -> Statement {
        self.index = index;
        let step = &self.planned().step;
        let (mut body, locals) = self.read_personal_values();
        body.extend(self.forget_requests());
        match &step.action {
            Action::Use(other) => {
                let own = self.brought_in_by(index);
                if let Some(call) = self.call_part(other, own.clone()) {
                    body.extend(call);
                } else {
                    body.extend(self.pass(Some(index), other.with.iter(), own.clone()));
                    body = Statement::paragraphs([body, self.steps(own, Some(index))]);
                    self.release_params(index);
                }
            }
            action => {
                body.extend(self.tolerant_action(action));
                body.extend(self.recheck_absences(index));
            }
        }
        locals.iter().for_each(|name| self.names.release(name));
        let title = step.intent.clone().unwrap_or_else(|| step.action.to_string());
        Statement::Step(index, named_step(&title, body).into())
    }

    fn tolerant_action(&mut self, action: &Action) -> Vec<Statement> {
        let (step, statements) = (&self.planned().step, self.action(action));
        let own = Js::AsyncArrow("()".into(), statements.clone());
        match action.target() {
            Some(target) if step.optional => {
                let is_for_files = matches!(action, Action::Upload(upload) if !upload.chooser);
                let options = self.timed([("state", is_for_files.then(|| Js::string("attached")))]);
                vec![self.support("ifThere").call([self.locator(target), own, options]).wait()]
            }
            _ if step.soft => vec![self.support("softly").call([own]).wait()],
            _ => statements,
        }
    }

    /// The steps of the flow that the `use` step at `index` names, without its cleanup.
    fn brought_in_by(&self, index: usize) -> Range<usize> {
        let (steps, cleanups) = (&self.plan.steps, &self.plan.cleanups);
        let is_inside =
            |at: usize| std::iter::successors(steps[at].within, |at| steps[*at].within).any(|at| at == index);
        let ends = |at: &usize| !is_inside(*at) || cleanups.iter().any(|cleanup| cleanup.steps.start == *at);
        index + 1..(index + 1..steps.len()).find(ends).unwrap_or(steps.len())
    }

    /// Declares the parameters that the steps within a `use` step, or the flow's own, read.
    pub fn pass(
        &mut self,
        within: Option<usize>,
        given: impl Iterator<Item = (&'a String, &'a String)>,
        among: Range<usize>,
    ) -> Vec<Statement> {
        let readers = self.plan.steps[among].iter().filter(|planned| planned.within == within);
        let read: Vec<_> = readers.flat_map(|planned| template::variables(&planned.step.action)).collect();
        let mut declarations = Vec::new();
        for (name, written) in given.filter(|(name, _)| read.contains(name)) {
            let (value, constant) = (self.text(written, Context::Plain), self.constant(written));
            let identifier = self.names.claim(name);
            declarations.push(Statement::constant(&identifier, value));
            self.params.insert((within, name.clone()), Param { identifier, constant });
        }
        declarations
    }

    pub fn release_params(&mut self, within: usize) {
        for (_, param) in self.params.extract_if(|(own, _), _| *own == Some(within)) {
            self.names.release(&param.identifier);
        }
    }

    /// Puts the imports before the module's own paragraphs.
    pub fn finish(mut self, own: impl IntoIterator<Item = Vec<Statement>>) -> Result<ExportedSpec, Diagnostic> {
        if let Some(problem) = self.problem {
            return Err(problem);
        }
        if !self.from_support.contains("test") {
            self.from_playwright.insert("test");
        }
        let mut configured = Vec::new();
        if let Some(limit) = self.options.timeout.filter(|_| self.from_playwright.remove("expect")) {
            let options = Js::options([("timeout", Some(values::milliseconds(limit)))]);
            configured.push(Statement::constant("expect", Js::word("baseExpect").method("configure", [options])));
            self.from_playwright.insert("expect as baseExpect");
        }
        let modules = [
            (self.from_playwright, "@playwright/test".to_owned()),
            (self.from_support, format!("{}{SUPPORT_MODULE}.js", self.root)),
        ];
        let imports = modules.into_iter().filter(|(names, _)| !names.is_empty());
        let imports =
            imports.map(|(names, module)| Statement::Import(names.into_iter().map(Into::into).collect(), module));
        let head = [imports.chain(self.other_imports.into_values().map(|(_, import)| import)).collect(), configured];
        let (code, step_lines) = code::render(&Statement::paragraphs(head.into_iter().chain(own)));
        let companions = self.companions.into_iter().map(|(path, content)| ExportedFile { path, content }).collect();
        Ok(ExportedSpec { code, companions, step_lines, withheld: Vec::new() })
    }
}

pub fn named_step(title: &str, body: Vec<Statement>) -> Statement {
    Js::word("test").method("step", [Js::string(title), Js::AsyncArrow("()".into(), body)]).wait()
}
