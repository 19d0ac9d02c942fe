//! `test` and its members: the declaring of tests, groups, hooks and settings, and the running of each test.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use trodden_flow::{Action, BrowserSettings, DataAccess, Size};
use url::Url;

use super::call::{Argument, Constant};
use super::{Call, Handle, Round, Run, examples, settings};
use crate::QUARANTINE;
use crate::import::playwright::Interpreter;
use crate::import::playwright::language::{Closure, Value};
use crate::import::problem::{Problem, Result, Span};
use crate::import::{Found, Test, limits};

/// The one key of the object that `devices[name]` stands for.
pub const DEVICE_KEY: &str = "devices[…]";

pub struct Suite {
    /// The first is the file itself.
    groups: Vec<Group>,
    current: usize,
    tests: Vec<Declared>,
    unread: Vec<(usize, Problem)>,
    /// That of the loop that is declaring tests.
    pub round: Option<Round>,
}

#[derive(Default)]
struct Group {
    parent: Option<usize>,
    title: Title,
    before_each: Vec<Closure>,
    device: Option<String>,
    viewport: Option<(Size, Span)>,
    base: Option<Url>,
    has_clipboard_permission: bool,
    browser: BrowserSettings,
    skip: Option<String>,
    /// Why none of its tests can be imported.
    blockers: Vec<Problem>,
}

struct Declared {
    group: usize,
    title: Title,
    body: Result<Closure>,
    skip: Option<String>,
    round: Option<Round>,
    span: Span,
}

#[derive(Default)]
struct Title {
    text: String,
    tags: Vec<String>,
    locks: Vec<String>,
    quarantine: Option<String>,
}

impl Default for Suite {
    fn default() -> Self {
        Self { groups: vec![Group::default()], current: 0, tests: Vec::new(), unread: Vec::new(), round: None }
    }
}

impl Suite {
    pub fn block_group(&mut self, problem: Problem) {
        self.group().blockers.push(problem);
    }

    /// A statement outside the tests could not be followed. If all it does is declare tests, it costs just those.
    pub fn lose(&mut self, statement: &str, problem: Problem) {
        static MENTION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:^|[^.\w])test((?:\.\w+)*)\s*\(").expect("a valid pattern"));
        let members: Vec<_> =
            MENTION.captures_iter(statement).filter_map(|found| Some(found.get(1)?.as_str())).collect();
        let tests = members.iter().filter(|member| matches!(**member, "" | ".only")).count();
        let outside_groups = members.iter().take_while(|member| !member.starts_with(".describe"));
        if tests == 0 || outside_groups.into_iter().any(|member| !matches!(*member, "" | ".only" | ".step")) {
            self.block_group(problem.clone());
        }
        if tests > 0 {
            self.unread.push((tests, problem));
        }
    }

    fn group(&mut self) -> &mut Group {
        &mut self.groups[self.current]
    }

    /// The groups around a test, outermost first.
    fn around(&self, test: &Declared) -> Vec<&Group> {
        let inner_first =
            std::iter::successors(Some(&self.groups[test.group]), |group| Some(&self.groups[group.parent?]));
        inner_first.collect::<Vec<_>>().into_iter().rev().collect()
    }
}

impl Title {
    fn read(call: &mut Call) -> Result<Self> {
        let Constant(written) = call.next()?;
        let is_tag = |word: &&str| word.len() > 1 && word.starts_with('@');
        let (tags, words): (Vec<_>, Vec<_>) = written.split_whitespace().partition(is_tag);
        let listed = call.option::<Vec<Constant>>("tag")?.unwrap_or_default();
        // Other annotations only label a report.
        let annotation =
            call.option::<Value>("annotation")?.and_then(|it| it.json()).filter(|it| it["type"] == QUARANTINE);
        let locks = call.option::<Vec<Constant>>("lock")?.into_iter().flatten().map(|name| name.0);
        // Flows take turns at a mailbox by themselves.
        let locks = locks.filter(|name| !name.starts_with(DataAccess::MAILBOX)).collect();
        let tags = tags.into_iter().chain(listed.iter().map(|tag| tag.0.as_str()));
        Ok(Self {
            locks,
            quarantine: annotation.and_then(|it| Some(it["description"].as_str()?.to_owned())),
            text: words.join(" "),
            tags: tags.map(|tag| tag.trim_start_matches('@').to_owned()).collect(),
        })
    }
}

impl Interpreter<'_> {
    pub(super) fn declare(&mut self, call: &mut Call) -> Result<Value> {
        let name = call.name.clone();
        let has_title = matches!(call.peek(), Some(Value::String(_)));
        match name.split('.').skip(1).collect::<Vec<_>>()[..] {
            [] | ["only"] => self.declare_test(call, None)?,
            [mark @ ("skip" | "fixme" | "fail"), ..] if has_title => self.declare_test(call, Some(mark))?,
            ["describe", "configure"] => self.configure(call)?,
            ["describe", ref marks @ ..] => self.declare_group(call, marks)?,
            ["beforeEach"] => {
                call.next_if::<Constant>();
                self.suite.group().before_each.push(call.next()?);
            }
            ["afterEach" | "beforeAll" | "afterAll"] => {
                return Err(call
                    .unsupported()
                    .help("each flow stands alone; move what the tests need into `beforeEach`"));
            }
            ["use"] => self.use_settings(call)?,
            ["extend"] => {
                self.suite.block_group(Problem::unsupported("a `test` with custom fixtures", call.span));
                call.ignore_rest();
                return Ok(Value::Builtin("test".into()));
            }
            _ => self.annotate(call)?,
        }
        Ok(Value::Undefined)
    }

    pub(super) fn call_inside_test(&mut self, call: &mut Call) -> Result<Value> {
        if call.name != "test.step" {
            return self.annotate(call).map(|()| Value::Undefined);
        }
        let (title, body) = (call.next::<Value>()?, call.next()?);
        let title = title.constant().or_else(|| String::read(&title));
        call.flag("box")?;
        let (outer, before) = (std::mem::replace(&mut self.run.intent, title), self.run.draft.steps.len());
        let result = self.call_body(&body, vec![Handle::Other("a step's details").into()], call.span);
        self.run.intent = outer;
        // An export gives a step without an intent its description for a title.
        for (step, _) in &mut self.run.draft.steps[before..] {
            step.intent.take_if(|intent| *intent == step.action.to_string());
        }
        result
    }

    /// The calls that say the same of one test or of a whole group.
    fn annotate(&mut self, call: &mut Call) -> Result<()> {
        match call.name.clone().as_str() {
            "test.setTimeout" | "test.slow" => self.warn_of_time_limit(call),
            name @ ("test.skip" | "test.fixme" | "test.fail") => {
                let applies = match call.next_if::<Value>() {
                    Some(Value::Function(test)) => {
                        self.call_helper(&test, vec![Handle::Fixtures.into()], call.span)?.truth()
                    }
                    Some(condition) => condition.truth(),
                    None => Some(true),
                };
                let mark = &name["test.".len()..];
                let why = call.next_if::<Constant>().map(|it| it.0).filter(|it| !it.trim().is_empty());
                match applies {
                    Some(false) => {}
                    Some(true) if mark != "fail" => {
                        let place =
                            if self.run.is_test { &mut self.run.draft.skip } else { &mut self.suite.group().skip };
                        *place = Some(why.unwrap_or_else(|| reason_for(mark)));
                    }
                    _ => return Err(marked(mark, call.span)),
                }
            }
            _ => return Err(call.unsupported()),
        }
        call.ignore_rest();
        Ok(())
    }

    pub(super) fn warn_of_time_limit(&mut self, call: &Call) {
        let warning = call.problem("this time limit is not kept; a flow has one for each step");
        self.warn(warning.help("set `timeout` in trodden.yaml, or give a step its own `timeout`"));
    }

    fn declare_test(&mut self, call: &mut Call, mark: Option<&str>) -> Result<()> {
        if self.suite.tests.len() == limits::TESTS {
            return Err(Problem::over_limit("tests in a file", limits::TESTS, call.span));
        }
        let (title, body) = (Title::read(call)?, call.next()?);
        call.finish()?;
        let body = if mark == Some("fail") { Err(marked("fail", call.span)) } else { Ok(body) };
        let (skip, round) = (mark.map(reason_for), self.suite.round.clone());
        self.suite.tests.push(Declared { group: self.suite.current, title, body, skip, round, span: call.span });
        Ok(())
    }

    fn declare_group(&mut self, call: &mut Call, marks: &[&str]) -> Result<()> {
        let title = if matches!(call.peek(), Some(Value::Function(_))) { Title::default() } else { Title::read(call)? };
        let body = call.next()?;
        call.finish()?;
        let mut group = Group { parent: Some(self.suite.current), title, ..Group::default() };
        for mark in marks {
            match *mark {
                "only" | "parallel" => {}
                "serial" => self.warn_of_order(call),
                "skip" | "fixme" => group.skip = Some(reason_for(mark)),
                _ => return Err(call.unsupported()),
            }
        }
        self.suite.groups.push(group);
        let outer = std::mem::replace(&mut self.suite.current, self.suite.groups.len() - 1);
        let result = self.call_body(&body, Vec::new(), call.span);
        if let Err(problem) = &result {
            self.suite.block_group(problem.clone());
        }
        self.suite.current = outer;
        result.map(drop)
    }

    fn configure(&mut self, call: &mut Call) -> Result<()> {
        if call.option::<Constant>("mode")?.is_some_and(|mode| mode.0 != "parallel") {
            self.warn_of_order(call);
        }
        if call.option::<Value>("timeout")?.is_some() {
            self.warn_of_time_limit(call);
        }
        if call.option::<Value>("retries")?.is_some() {
            self.warn(call.problem("retries are not kept").help("set `retries` in trodden.yaml"));
        }
        Ok(())
    }

    fn warn_of_order(&mut self, call: &Call) {
        let warning = call.problem("these tests run in order, but flows run side by side");
        self.warn(warning.help("if one needs what another did, make them one test"));
    }

    fn use_settings(&mut self, call: &mut Call) -> Result<()> {
        if let Some(Constant(device)) = call.option(DEVICE_KEY)? {
            let group = self.suite.group();
            (group.device, group.viewport) = (Some(device), None);
        }
        if let Some(size) = call.option("viewport")? {
            self.suite.group().viewport = Some((size, call.span));
        }
        // One from the environment is what `--url` gives to a run.
        if let Some(base) = call.option::<String>("baseURL")?.filter(|base| !base.starts_with("{{")) {
            let base = Url::parse(&base).map_err(|_| call.problem("`baseURL` is not a whole address"))?;
            self.suite.group().base = Some(base);
        }
        let group = self.suite.group();
        group.browser = settings::read(call)?.over(&group.browser);
        if let Some(permissions) = call.option("permissions")? {
            group.has_clipboard_permission = settings::grant(&mut group.browser, permissions, call)?;
        }
        for key in ["testIdAttribute", "trace", "video", "screenshot", "headless", "actionTimeout", "navigationTimeout"]
        {
            if call.option::<Value>(key)?.is_some() {
                self.warn(call.problem(format!("`{key}` is not kept; it is a setting of the run, not of a flow")));
            }
        }
        Ok(())
    }

    pub fn run_tests(mut self) -> Result<Found, Vec<Problem>> {
        let suite = std::mem::take(&mut self.suite);
        if suite.tests.is_empty() && suite.unread.is_empty() {
            let none = Problem::new("no Playwright test was found in this file", Span::default());
            return Err(suite.groups.into_iter().flat_map(|group| group.blockers).chain([none]).collect());
        }
        let (file, memory) = (std::mem::take(&mut self.run), self.memory.clone());
        let mut tests = Vec::new();
        for test in &suite.tests {
            self.memory = memory.clone();
            tests.push(Some(self.run_test(test, &suite.around(test), file.unique_values)));
        }
        // The tests of one loop become one flow with examples, if that does just what they do.
        let mut loops = IndexMap::<_, Vec<_>>::new();
        for (at, test) in suite.tests.iter().enumerate() {
            loops
                .entry((test.span.start, test.group))
                .or_default()
                .extend(test.round.as_ref().map(|round| (at, round)));
        }
        for rounds in loops.values().filter(|rounds| rounds.len() > 1) {
            let (first, round) = rounds[0];
            let rows = Vec::from_iter(rounds.iter().map(|(at, round)| (tests[*at].as_ref(), round.values(&memory))));
            self.memory = memory.clone();
            round.open(&mut self.memory);
            let general = self.run_test(&suite.tests[first], &suite.around(&suite.tests[first]), file.unique_values);
            if let Some(merged) = examples::merge(general, &rows) {
                rounds.iter().for_each(|(at, _)| tests[*at] = None);
                tests[first] = Some(merged);
            }
        }
        let tests = tests.into_iter().flatten().collect();
        let mut unread = suite.unread;
        // A group without tests has none to carry its problems.
        unread.extend(suite.groups.into_iter().flat_map(|group| group.blockers).map(|problem| (0, problem)));
        Ok(Found { tests, unread, warnings: file.draft.warnings.into_iter().chain(self.addresses.warning()).collect() })
    }

    fn run_test(&mut self, test: &Declared, groups: &[&Group], unique_values: usize) -> Test {
        self.budget.start_test();
        self.run = Run::for_test(groups.iter().rev().find_map(|group| group.base.clone()), unique_values);
        self.run.draft.has_clipboard_permission = groups.iter().any(|group| group.has_clipboard_permission);
        self.run.draft.browser = groups.iter().fold(BrowserSettings::default(), |outer, it| it.browser.over(&outer));
        self.run.draft.skip = test.skip.clone().or_else(|| groups.iter().find_map(|group| group.skip.clone()));
        // That one is what a flow gets anyway.
        let device = groups.iter().rev().find_map(|group| group.device.clone()).filter(|name| name != "Desktop Chrome");
        self.run.draft.has_touch_screen = device.is_some();
        let blockers = groups.iter().flat_map(|group| &group.blockers).chain(test.body.as_ref().err());
        self.run.draft.errors.extend(blockers.cloned());
        if let (Ok(body), []) = (&test.body, &self.run.draft.errors[..]) {
            let result = self.run_bodies(groups, body);
            self.run.draft.errors.extend(result.err());
        }
        let titles = groups.iter().map(|group| &group.title);
        let tags: IndexSet<_> = titles.clone().chain([&test.title]).flat_map(|title| title.tags.clone()).collect();
        let locks: IndexSet<_> = titles.clone().chain([&test.title]).flat_map(|title| title.locks.clone()).collect();
        Test {
            locks: locks.into_iter().collect(),
            groups: titles.map(|title| title.text.clone()).filter(|text| !text.is_empty()).collect(),
            title: if test.title.text.is_empty() { "untitled".into() } else { test.title.text.clone() },
            tags: tags.into_iter().collect(),
            device,
            quarantine: test.title.quarantine.clone(),
            examples: None,
            span: test.span,
            draft: std::mem::take(&mut self.run).finish(),
        }
    }

    fn run_bodies(&mut self, groups: &[&Group], body: &Closure) -> Result<()> {
        let sized = groups.iter().rev().find(|group| group.viewport.is_some() || group.device.is_some());
        let viewport = sized.and_then(|group| group.viewport);
        if let Some((size, span)) = viewport {
            self.push_step(None, Action::Resize(size).into(), span)?;
        }
        for body in groups.iter().flat_map(|group| &group.before_each).chain([body]) {
            let arguments = vec![Handle::Fixtures.into(), Handle::TestInfo.into()];
            self.call_body(body, arguments, body.function.span)?;
        }
        Ok(())
    }
}

fn marked(mark: &str, span: Span) -> Problem {
    Problem::unsupported(format!("a test marked `{mark}`"), span).help("take the mark off to import it")
}

fn reason_for(mark: &str) -> String {
    format!("its test was marked `{mark}`")
}
