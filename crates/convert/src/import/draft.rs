//! The steps of one test as they are gathered, each with the place that it came from.

use std::collections::HashMap;
use std::path::Path;

use trodden_flow::template::{self, Piece};
use trodden_flow::{
    Action, As, BrowserSettings, Capability, DropFiles, Fill, Flow, FlowFile, Session, Source, Step, Type, Upload, fs,
    yaml,
};

use super::limits;
use super::problem::{Problem, Result, Span, mentions_password};

pub const MAIN_TAB: &str = "main";

#[derive(Default)]
pub struct Draft {
    /// Files are named from the current folder here, and not yet escaped.
    pub steps: Vec<(Step, Span)>,
    /// Where in `steps` the cleanup begins.
    pub cleanup_from: Option<usize>,
    pub cleanup_unless_passed: bool,
    /// The cleanup has ended, and a flow has nothing after that.
    pub is_closed: bool,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// Who acts. None for a visitor with no account.
    pub person: Option<String>,
    pub has_clipboard_permission: bool,
    pub has_touch_screen: bool,
    pub browser: BrowserSettings,
    pub skip: Option<String>,
    pub clock: Option<String>,
    pub seed: Option<u32>,
    /// Those who are signed in before they act.
    pub sessions: HashMap<String, Session>,
    /// The current tab of those who have left their first. None after it was closed.
    tabs: HashMap<Option<String>, Option<String>>,
}

/// What a tab is known by, since each person has tabs of their own.
pub fn tab_of(person: Option<&str>, name: &str) -> String {
    person.map_or_else(|| name.to_owned(), |person| format!("{person}\n{name}"))
}

fn owner_and_name(tab: &str) -> (Option<&str>, &str) {
    tab.rsplit_once('\n').map_or((None, tab), |(person, name)| (Some(person), name))
}

impl Draft {
    pub fn switch_to(&mut self, tab: &str, span: Span) -> Result<()> {
        self.act_in(tab, span)?;
        let (_, name) = owner_and_name(tab);
        if self.tabs.get(&self.person).map_or(Some(MAIN_TAB), Option::as_deref) != Some(name) {
            self.push(Action::Tab(name.to_owned()).into(), span)?;
        }
        Ok(())
    }

    /// Switches to the person whose tab this is, for a step that concerns their whole context.
    pub fn act_in(&mut self, tab: &str, span: Span) -> Result<()> {
        match owner_and_name(tab).0 {
            owner if owner == self.person.as_deref() => Ok(()),
            Some(person) => self.push(self.turn_of(person).into(), span).map(drop),
            None => Err(Problem::unsupported("a step of the visitor after one of a person", span)),
        }
    }

    pub fn turn_of(&self, person: &str) -> Action {
        let has_acted =
            self.steps.iter().any(|(step, _)| matches!(&step.action, Action::As(it) if it.person == person));
        Action::As(As {
            person: person.to_owned(),
            start: None,
            session: Some(self.sessions.get(person).copied().unwrap_or(Session::None))
                .filter(|it| !has_acted && *it != Session::Shared),
        })
    }

    /// Adds a step in the current tab, and gives its index.
    pub fn push(&mut self, step: Step, span: Span) -> Result<usize> {
        if self.steps.len() == limits::STEPS {
            return Err(Problem::over_limit("steps in a flow", limits::STEPS, span));
        } else if self.is_closed {
            return Err(Problem::unsupported("a step after `withCleanup`", span));
        }
        match &step.action {
            Action::Tab(name) | Action::Popup(name) | Action::OpenTab(name) => {
                self.tabs.insert(self.person.clone(), Some(name.clone()));
            }
            Action::CloseTab {} => _ = self.tabs.insert(self.person.clone(), None),
            Action::As(actor) => self.person = Some(actor.person.clone()),
            Action::Fill(Fill { value, .. }) | Action::Type(Type { value, .. }) => {
                // Keys without a target go to the element that the step before gave the focus.
                let field = step.action.target().or_else(|| self.steps.last()?.0.action.target());
                let field = field.map(yaml::inline).unwrap_or_default();
                self.warn_of_password(&field, value, span);
            }
            _ => {}
        }
        self.steps.push((step, span));
        Ok(self.steps.len() - 1)
    }

    pub fn remove(&mut self, index: usize) {
        self.steps.remove(index);
        self.cleanup_from = self.cleanup_from.map(|from| from - usize::from(index < from));
    }

    pub fn warn_of_password(&mut self, field: &str, value: &str, span: Span) {
        let is_literal = template::pieces(value).iter().all(|piece| matches!(piece, Piece::Literal(_)));
        if is_literal && !value.is_empty() && mentions_password(field) {
            let warning = Problem::new("what is typed into this password field is kept in the flow as written", span)
                .help("replace it with a name such as \"{{TEST_PASSWORD}}\", and set that in the environment or .env");
            self.warnings.push(Problem { is_sensitive: true, ..warning });
        }
    }

    /// `head` with these steps, for a file in `folder`, provided that it reads back as it is written.
    pub fn to_flow(&self, head: Flow, folder: &Path, test: Span) -> Result<Flow, Vec<Problem>> {
        let mut steps: Vec<_> = self.steps.iter().map(|(step, _)| with_files_from(folder, step.clone())).collect();
        let cleanup = steps.split_off(self.cleanup_from.unwrap_or(steps.len()));
        let is_implied = self.steps.iter().any(|(step, _)| step.action.needs() == Some(Capability::Clipboard));
        let needs = Vec::from_iter((self.has_clipboard_permission && !is_implied).then_some(Capability::Clipboard));
        let mut browser = self.browser.clone();
        browser.paths_mut().for_each(|path| *path = fs::relative(Path::new(path), folder));
        let flow = Flow {
            browser,
            skip: self.skip.clone(),
            steps,
            cleanup,
            cleanup_unless_passed: self.cleanup_unless_passed,
            needs,
            ..head
        };
        let mut problems = self.errors.clone();
        if flow.steps.is_empty() {
            if problems.is_empty() {
                problems.push(Problem::new("this test has no steps", test));
            }
        } else if let Err(whole) = read_back(&flow, test) {
            let alone = |step: &Step| Flow { name: "step".into(), steps: vec![step.clone()], ..Flow::default() };
            let steps = flow.steps.iter().chain(&flow.cleanup).zip(&self.steps);
            let at_fault: Vec<_> = steps.filter_map(|(step, (_, span))| read_back(&alone(step), *span).err()).collect();
            problems.extend(if at_fault.is_empty() { vec![whole] } else { at_fault });
        }
        if problems.is_empty() { Ok(flow) } else { Err(problems) }
    }
}

fn with_files_from(folder: &Path, mut step: Step) -> Step {
    let files = match &mut step.action {
        Action::Upload(Upload { files, .. }) | Action::Drop(DropFiles { files, .. }) => files.0.iter_mut().collect(),
        Action::Mock(mock) => mock.file.iter_mut().chain(&mut mock.har).collect(),
        Action::Request(request) => request.files.values_mut().collect(),
        _ => Vec::new(),
    };
    for file in files {
        *file = template::escape(&fs::relative(Path::new(file), folder));
    }
    step
}

fn read_back(flow: &Flow, span: Span) -> Result<()> {
    let text = flow.to_yaml();
    if text.len() as u64 > yaml::LARGEST_FILE {
        return Err(Problem::over_limit("bytes in a flow", yaml::LARGEST_FILE as usize, span));
    }
    match FlowFile::parse(Source::new("", text)) {
        Ok(file) if file.flow == *flow => Ok(()),
        Ok(_) => Err(Problem::new("this cannot be written in a flow without changing its meaning", span)),
        Err(mut diagnostics) => {
            let first = diagnostics.swap_remove(0);
            Err(Problem { help: first.help, ..Problem::new(first.message, span) })
        }
    }
}
