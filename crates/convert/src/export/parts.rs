//! A flow that others use, as a function in a module of its own.
//!
//! Every spec that calls it writes that module, so nothing in it may depend on the caller. A part for which that cannot
//! be kept is written in line.

use std::ops::Range;
use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use trodden_flow::template;
use trodden_flow::{Action, Condition, PlannedStep, Use, fs};

use super::code::{Js, Statement};
use super::events::{checks_traffic, condition};
use super::names;
use super::people::ExportedUser;
use super::writer::Writer;
use crate::PART_SUFFIX;

/// The part whose function is being written.
pub struct PartScope {
    pub steps: Range<usize>,
    /// The names that it reads and does not set, each with its identifier.
    pub inputs: IndexMap<String, String>,
}

impl Writer<'_> {
    /// `steps` are those that the current `use` step brought in. Absent if they have to be written in line.
    pub fn call_part(&mut self, other: &Use, steps: Range<usize>) -> Option<Vec<Statement>> {
        let (index, plan) = (self.index, self.plan);
        let file = plan.steps[steps.clone()].first()?.file.path();
        if self.options.writes_parts_in_line || !self.stands_alone(other, steps.clone()) {
            return None;
        }
        let place =
            fs::relative(&file.with_file_name(fs::flow_stem(file)), &self.options.flows_folder).replace("../", "_/");
        let module = format!(
            "{}{}{PART_SUFFIX}",
            place.trim_start_matches('/').replace(':', ""),
            if self.taps { ".touch" } else { "" }
        );
        let path = PathBuf::from(format!("{module}.ts"));

        let mut writer = Writer::new(plan, self.options, &path);
        let function = writer.names.claim(&names::camel_case(&fs::flow_stem(file)));
        (writer.taps, writer.is_sign_in) = (self.taps, false);
        writer.part = Some(PartScope { steps: steps.clone(), inputs: IndexMap::new() });
        let outputs = Vec::from_iter(stored_by(&plan.steps[steps.clone()]));
        let body = writer.part_body(index, &outputs);
        let inputs = writer.part.as_ref().map(|part| part.inputs.clone()).unwrap_or_default();
        let returned = Vec::from_iter(outputs.iter().map(|name| writer.values.get(*name).cloned().unwrap_or_default()));
        let user = writer.user();
        let (is_watching, is_activity_watched, awaits_dialog) =
            (user.watcher.is_some(), user.is_activity_watched, user.awaits_dialog);
        let signature = signature(&function, &Vec::from_iter(inputs.values().cloned()), &returned);
        match writer.finish([vec![Statement::Function(signature, body)]]) {
            Ok(written) => self.companions.extend(
                written.companions.into_iter().map(|it| (it.path, it.content)).chain([(path, written.code.into())]),
            ),
            Err(problem) => self.refuse(problem),
        }

        self.user().awaits_dialog |= awaits_dialog;
        if is_watching {
            self.watcher();
        }
        if is_activity_watched {
            self.watch_activity();
        }
        let arguments = self.arguments(other, steps.clone(), &inputs);
        let call = self.import(&function, &module).call([self.page(), arguments]).awaited();
        let result = self.names.claim("result");
        let mut statements =
            vec![if outputs.is_empty() { Statement::Do(call) } else { Statement::constant(&result, call) }];
        statements.extend(
            outputs.iter().zip(returned).map(|(name, key)| self.store(name, Js::word(format!("{result}.{key}")))),
        );
        self.names.release(&result);
        statements.extend(self.recheck_absences(steps.end - 1));
        Some(statements)
    }

    /// The variable for a name that the part reads from its caller. Absent outside a part's function.
    pub fn input(&mut self, name: &str) -> Option<Js> {
        let part = self.part.as_mut()?;
        let identifier = self.names.claim(name);
        part.inputs.insert(name.to_owned(), identifier.clone());
        self.values.insert(name.to_owned(), identifier.clone());
        Some(Js::Word(identifier))
    }

    fn part_body(&mut self, used_at: usize, outputs: &[&str]) -> Vec<Statement> {
        let steps = self.part.as_ref().map_or(0..0, |part| part.steps.clone());
        self.playwright("type Page");
        self.users.insert(
            self.plan.steps[used_at].person.clone(),
            ExportedUser::new(Js::word("undefined"), Js::word("page")),
        );
        let body = self.steps(steps, Some(used_at));
        let returned = Vec::from_iter(outputs.iter().filter_map(|name| self.values.get(*name).cloned())).join(", ");
        let result =
            Vec::from_iter((!returned.is_empty()).then(|| Statement::Line(format!("return {{ {returned} }};"))));
        Statement::paragraphs([self.declarations(), body, result])
    }

    fn arguments(&mut self, other: &Use, steps: Range<usize>, inputs: &IndexMap<String, String>) -> Js {
        let (index, personal) = (self.index, self.personal.clone());
        let mut argument = |(name, identifier): (&String, &String)| {
            let reads_it = |at: &usize| reads_from_outside(&self.plan.steps[*at]).contains(name);
            let value = match (other.with.get(name), steps.clone().find(reads_it)) {
                (Some(written), _) => self.plain(written),
                // It means what it would at that step: a stored value, or one of the person's.
                (None, reader) => {
                    self.index = reader.unwrap_or(index);
                    self.read_personal_values();
                    self.plain(&template::placeholder(name))
                }
            };
            (self.index, self.personal) = (index, personal.clone());
            (identifier.clone(), value)
        };
        Js::Object(inputs.iter().map(&mut argument).collect())
    }

    fn stands_alone(&self, other: &Use, steps: Range<usize>) -> bool {
        let (plan, own) = (self.plan, &self.plan.steps[steps.clone()]);
        let fits = |(at, planned): (usize, &PlannedStep)| {
            let action = &planned.step.action;
            let changes_tab = matches!(
                action,
                Action::As(_) | Action::Popup(_) | Action::OpenTab(_) | Action::Tab(_) | Action::CloseTab {}
            );
            let is_about_download =
                matches!(action, Action::Download(_)) || matches!(condition(action), Some(Condition::Download(_)));
            let waits_for_code =
                plan.personal_values(at).iter().any(|(_, it)| it.is_from_mail() || *it == trodden_flow::Personal::Totp);
            let has_open_path = action.files().iter().any(|path| template::names(path).next().is_some());
            let is_shadowed = reads_from_outside(planned).iter().any(|name| other.with.contains_key(name));
            !(planned.is_implied || changes_tab || is_about_download || waits_for_code || has_open_path || is_shadowed)
        };
        let mut later =
            plan.steps[steps.end..].iter().map(|planned| &planned.step.action).take_while(|action| !action.acts());
        let caller_checks_requests = later.any(checks_traffic);
        let is_passing = |at: usize| {
            matches!(&plan.steps[at].step.action, Action::Expect(it) if it.is_absence())
                && !plan.expects_lasting_absence(at)
        };
        // A cleanup needs what was stored even if the part fails before it returns.
        let has_cleanup =
            plan.cleanups.iter().any(|it| it.within.is_some_and(|at| (self.index..steps.end).contains(&at)));
        steps.clone().zip(own).all(fits)
            && !caller_checks_requests
            && !self.expectations_up_to(steps.end - 1).any(is_passing)
            && (!has_cleanup || stored_by(own).is_empty())
    }
}

fn stored_by(steps: &[PlannedStep]) -> IndexSet<&str> {
    steps.iter().flat_map(|planned| planned.step.action.stores()).collect()
}

/// The names that a step reads, but for its own flow's parameters.
fn reads_from_outside(planned: &PlannedStep) -> Vec<String> {
    template::variables(&planned.step.action)
        .into_iter()
        .filter(|name| !planned.file.flow.params.contains_key(name))
        .collect()
}

fn signature(function: &str, inputs: &[String], outputs: &[String]) -> String {
    let typed = |names: &[String]| {
        format!("{{ {} }}", Vec::from_iter(names.iter().map(|name| format!("{name}: string"))).join("; "))
    };
    let given =
        if inputs.is_empty() { String::new() } else { format!(", {{ {} }}: {}", inputs.join(", "), typed(inputs)) };
    format!(
        "export async function {function}(page: Page{given}): Promise<{}>",
        if outputs.is_empty() { "void".into() } else { typed(outputs) }
    )
}
