//! Flows to Playwright specs. What Playwright lacks comes from a support module that goes with the specs.

mod absences;
mod actions;
mod checks;
mod cleanup;
mod code;
mod command;
mod credentials;
mod differences;
mod events;
mod examples;
mod files;
mod locators;
mod names;
mod network;
mod parts;
mod people;
mod settings;
mod support;
mod values;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use trodden_flow::{
    Action, BrowserName, BrowserSettings, DataAccess, Diagnostic, Flow, FlowFile, Goto, Plan, Planner, Size, Step,
    Target, Wait,
};

use self::code::{Js, Statement};
pub use self::credentials::WithheldCredential;
pub use self::differences::Difference;
pub use self::support::support_module;
pub(crate) use self::values::escape_pattern;
use self::writer::Writer;
use crate::QUARANTINE;

/// Playwright's default for a whole test.
const TEST_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Settings of the project. Whatever is not given is left to the Playwright config.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    pub test_id_attribute: Option<String>,
    pub viewport: Option<Size>,
    /// For a flow that names none.
    pub device: Option<String>,
    /// For each action and expectation.
    pub timeout: Option<Duration>,
    /// The address of Mailpit's HTTP API, for when `MAILPIT_URL` is not set.
    pub mailpit: Option<String>,
    /// The modules of parts lie in the output folder as the parts do in this one.
    pub flows_folder: PathBuf,
    /// Then each step of a part has a line of the spec, by which a failure is traced back.
    pub writes_parts_in_line: bool,
    /// For whatever a flow leaves out.
    pub browser: BrowserSettings,
    pub variables: IndexMap<String, String>,
    /// The app's, besides that of its address.
    pub origins: Vec<String>,
    /// Only the plan's own row is written, with these settings over the flow's.
    pub case: Option<ExportedCase>,
    /// Those of the specs so far, so that no variable stands for two values.
    pub withheld: Vec<WithheldCredential>,
}

#[derive(Clone, Debug, Default)]
pub struct ExportedCase {
    pub browser: BrowserSettings,
    pub device: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExportedFile {
    /// From the output folder.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct ExportedSpec {
    pub code: String,
    /// The modules and files that the spec needs, but for the [`support_module`]. Within a project, the same path has the same content.
    pub companions: Vec<ExportedFile>,
    /// The first line of each step, from 1 and ascending, with the step's index in the plan.
    pub step_lines: Vec<(usize, usize)>,
    pub withheld: Vec<WithheldCredential>,
}

/// Writes nothing. `spec_path` is where the spec will be, from the output folder.
pub fn export(plan: &Plan, spec_path: &Path, options: &ExportOptions) -> Result<ExportedSpec, Diagnostic> {
    let mut writer = Writer::new(plan, options, spec_path);
    let flow = &plan.file.flow;
    let (browser, withheld) = writer.withhold_credentials(spec_path);
    let settings = writer.settings(&browser);
    let rows = writer.declare_examples();
    writer.declare_people();
    writer.fix_clock_and_seed();
    let skip =
        flow.skip.as_ref().map(|why| Statement::Do(Js::word("test").method("skip", [Js::word(true), Js::string(why)])));
    let body = Statement::paragraphs([skip.into_iter().chain(time_limit(plan)).collect(), writer.body()]);

    let tags: Vec<_> = flow.tags.iter().map(|tag| Js::string(&format!("@{tag}"))).collect();
    let data = DataAccess::with_mailboxes(plan);
    let locks = Vec::from_iter(data.reads.union(&data.writes).map(|name| Js::string(name)));
    let listed = |items: Vec<Js>| (!items.is_empty()).then_some(Js::Array(items));
    let quarantine =
        |why: &String| Js::options([("type", Some(Js::string(QUARANTINE))), ("description", Some(Js::string(why)))]);
    let details = Some(Js::options([
        ("tag", listed(tags)),
        ("lock", listed(locks)),
        ("annotation", flow.quarantine.as_ref().map(quarantine)),
    ]))
    .filter(|it| *it != Js::Object(Vec::new()));
    let function = Js::AsyncArrow(format!("({{ {} }})", writer.fixtures().join(", ")), body);
    let title = rows.as_ref().map_or_else(|| Js::string(&plan.name()), |rows| rows.title.clone());
    let test = Js::word("test").call([title].into_iter().chain(details).chain([function]));
    let goal = flow.goal.iter().map(|goal| Statement::Line(format!("// Goal: {}", names::on_one_line(goal))));
    let tests = rows.map_or(vec![Statement::Do(test.clone())], |rows| rows.around(test));
    Ok(ExportedSpec { withheld, ..writer.finish([settings, only_in(&flow.browsers), goal.chain(tests).collect()])? })
}

/// Skips the test in the projects of other browsers.
fn only_in(browsers: &[BrowserName]) -> Vec<Statement> {
    let is_other = Vec::from_iter(browsers.iter().map(|name| format!("browserName !== '{name}'"))).join(" && ");
    let why = Js::string(&format!("it runs only in {}", BrowserName::list(browsers)));
    let skip = Js::word("test").method("skip", [Js::word(format!("({{ browserName }}) => {is_other}")), why]);
    Vec::from_iter((!browsers.is_empty()).then_some(Statement::Do(skip)))
}

/// A text as a literal in JavaScript.
pub fn write_string(text: &str) -> String {
    code::one_line(&Js::string(text))
}

/// A target as the Playwright locator that an exported spec would have.
pub fn write_locator(target: &Target) -> String {
    let steps = [Action::Goto(Goto { url: "/".into(), ..Goto::default() }), Action::Focus(target.clone())];
    let flow = Flow { name: "locator".into(), steps: steps.map(Step::from).into(), ..Flow::default() };
    let plan = FlowFile::of("", &flow).and_then(|file| Planner::default().plan(file.into()));
    let (Ok(plan), options) = (plan, ExportOptions::default()) else { return String::new() };
    let mut writer = Writer::new(&plan, &options, Path::new(""));
    writer.declare_people();
    code::one_line(&writer.locator(target))
}

/// A flow has no limit as a whole, so one that is written to take long gets that much more time.
fn time_limit(plan: &Plan) -> Option<Statement> {
    let steps = plan.with_sign_ins().flat_map(|plan| &plan.steps);
    let written = steps.filter_map(|planned| match planned.step.action {
        Action::WaitFor(Wait::Time(time)) => Some(time.0),
        _ => planned.step.timeout.map(|time| time.0),
    });
    let extra: Duration = written.sum();
    let limit = values::milliseconds(TEST_TIME_LIMIT + extra);
    (extra > TEST_TIME_LIMIT / 3).then(|| Statement::Do(Js::word("test").method("setTimeout", [limit])))
}
