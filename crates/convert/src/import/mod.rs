//! Playwright specs and Chrome DevTools recordings to draft flows. A test is converted whole or refused.

mod address;
mod config;
mod draft;
mod limits;
mod parts;
mod playwright;
mod problem;
mod recorder;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use config::{ConfigSetting, config_of, read_config};
use draft::Draft;
use problem::{Problem, Report, Span};
use trodden_flow::{Diagnostic, Examples, FLOW_SUFFIX, Flow, FlowFile, List, Location, Source, Status, Target, fs};

#[derive(Debug, Default)]
pub struct Imported {
    pub flows: Vec<ImportedFlow>,
    /// Errors and warnings, by line.
    pub diagnostics: Vec<Diagnostic>,
    /// How many tests were not imported. A file that yields no test at all counts as one.
    pub refused: usize,
    /// For each of those, what stood in its way first.
    pub causes: Vec<String>,
}

#[derive(Debug)]
pub struct ImportedFlow {
    /// Under the importer's folder.
    pub path: PathBuf,
    pub flow: Flow,
}

/// Writes nothing. It keeps the paths and ids of all its flows distinct.
#[derive(Debug)]
pub struct Importer {
    out: PathBuf,
    /// A flow's id comes from its spec's path from here.
    base: PathBuf,
    /// In lower case, because some file systems ignore case.
    paths: HashSet<String>,
    ids: HashSet<String>,
}

/// What a reader made of one file.
#[derive(Default)]
struct Found {
    tests: Vec<Test>,
    /// Tests of which not even the title could be worked out, and why.
    unread: Vec<(usize, Problem)>,
    /// About the file as a whole.
    warnings: Vec<Problem>,
}

#[derive(Default)]
struct Test {
    /// The titles of the groups around it, outermost first.
    groups: Vec<String>,
    title: String,
    tags: Vec<String>,
    /// Names that keep it from running beside another test that has them.
    locks: Vec<String>,
    device: Option<String>,
    quarantine: Option<String>,
    /// If it stands for the tests of a loop.
    examples: Option<Examples>,
    span: Span,
    draft: Draft,
}

impl Importer {
    pub fn new(out: &Path) -> Self {
        Self { out: out.to_owned(), base: PathBuf::new(), paths: HashSet::new(), ids: HashSet::new() }
    }

    /// Gives flows the ids that they would get if `folder` were the current one.
    pub fn within(self, folder: &Path) -> Self {
        Self { base: folder.to_owned(), ..self }
    }

    /// A `.json` file is read as a recording, any other as JavaScript or TypeScript.
    pub fn import(&mut self, spec: &Path) -> Imported {
        self.import_read(spec, Source::read(spec, limits::FILE_BYTES))
    }

    /// For a text that is in no file. Its path says what it is.
    pub fn import_text(&mut self, text: &Source) -> Imported {
        let too_long = || Diagnostic::error("the text is too long to import", Location::of_file(&text.path));
        let fits = text.text.len() as u64 <= limits::FILE_BYTES;
        self.import_read(&text.path, fits.then(|| text.clone()).ok_or_else(too_long))
    }

    fn import_read(&mut self, spec: &Path, written: Result<Source, Diagnostic>) -> Imported {
        let (source, found) = match written.map_err(|problem| vec![problem]).and_then(|it| read(&it)) {
            Ok(read) => read,
            Err(diagnostics) => {
                return Imported {
                    flows: Vec::new(),
                    diagnostics,
                    refused: 1,
                    causes: vec!["no test could be read from its file".into()],
                };
            }
        };
        let mut imported = Imported::default();
        let mut report = Report::default();
        for (count, problem) in found.unread {
            imported.refused += count;
            imported.causes.extend(std::iter::repeat_n(problem.cause(), count));
            report.refuse(problem, None);
        }
        for test in found.tests {
            match self.convert(spec, &test) {
                Ok(flow) => {
                    imported.flows.push(flow);
                    report.warn(test.draft.warnings);
                }
                Err(problems) => {
                    imported.refused += 1;
                    imported.causes.extend(problems.first().map(Problem::cause));
                    problems.into_iter().for_each(|problem| report.refuse(problem, Some(&test.title)));
                }
            }
        }
        if !imported.flows.is_empty() {
            report.warn(found.warnings);
        }
        Imported { diagnostics: report.into_diagnostics(&source), ..imported }
    }

    fn convert(&mut self, spec: &Path, test: &Test) -> Result<ImportedFlow, Vec<Problem>> {
        let folder = test.groups.iter().fold(self.out.clone(), |folder, group| folder.join(fs::slug(group)));
        let head = Flow {
            name: test.title.clone(),
            tags: List(test.tags.clone()),
            status: Status::Draft,
            device: test.device.clone(),
            quarantine: test.quarantine.clone(),
            examples: test.examples.clone(),
            writes: List(test.locks.clone()),
            clock: test.draft.clock.clone(),
            seed: test.draft.seed,
            ..Flow::default()
        };
        let flow = test.draft.to_flow(head, &folder, test.span)?;

        let stem = fs::slug(&test.title);
        let path = (1..)
            .map(|number| folder.join(numbered(&stem, number) + FLOW_SUFFIX))
            .find(|path| self.paths.insert(path.to_string_lossy().to_lowercase()));
        let origin = format!("{}\n{}\n{}", fs::relative(spec, &self.base), test.groups.join("\n"), test.title);
        let id = (1..).map(|number| Flow::id_from(&numbered(&origin, number))).find(|id| self.ids.insert(id.clone()));
        Ok(ImportedFlow { path: path.expect("the numbers do not run out"), flow: Flow { id, ..flow } })
    }
}

/// One target: as a flow writes it, as a Playwright locator, or as a Playwright selector, which includes CSS and XPath.
pub fn read_target(written: &str) -> Result<Target, String> {
    let written = written.trim().trim_start_matches("await ").trim_end_matches(';');
    let unclear = |why: &str| format!("`{written}` is no target, locator or selector: {why}");
    if written.starts_with('{') {
        let flow = format!("name: target\nsteps:\n  - focus: {}\n", written.replace('\n', " "));
        let file = FlowFile::parse(Source::new("", flow)).map_err(|problems| unclear(&problems[0].message))?;
        return file.flow.steps[0].action.target().cloned().ok_or_else(|| unclear("it is empty"));
    }
    let call = written.strip_prefix("page.").unwrap_or(written);
    let is_call = ["getBy", "locator(", "frameLocator("].iter().any(|start| call.starts_with(start));
    let call = if is_call { call.to_owned() } else { format!("locator({})", serde_json::Value::from(written)) };
    let spec = format!(
        "import {{ test }} from '@playwright/test';\ntest('', async ({{ page }}) => {{ await page.goto('/'); await page.{call}.focus(); }});"
    );
    let found = playwright::read(&Source::new("locator.ts", spec)).map_err(|problems| unclear(&problems[0].message))?;
    let test = found.tests.first().ok_or_else(|| unclear("it is not one locator"))?;
    let flow = test
        .draft
        .to_flow(Flow::default(), Path::new(""), test.span)
        .map_err(|problems| unclear(&problems[0].message))?;
    flow.steps.last().and_then(|step| step.action.target()).cloned().ok_or_else(|| unclear("it is not one locator"))
}

fn read(written: &Source) -> Result<(Source, Found), Vec<Diagnostic>> {
    let spec = &written.path;
    let source = Source::new(spec, parts::appended_to(&written.text[written.start()..].replace("\r\n", "\n"), spec));
    let is_recording = spec.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    match if is_recording { recorder::read(&source) } else { playwright::read(&source) } {
        Ok(found) => Ok((source, found)),
        Err(problems) => {
            let mut report = Report::default();
            problems.into_iter().for_each(|problem| report.refuse(problem, None));
            Err(report.into_diagnostics(&source))
        }
    }
}

fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{name}-{number}") }
}
