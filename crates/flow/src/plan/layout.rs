//! Laying a flow's steps out in line: those of the flows that it uses, and those that it implies.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Actor, Cleanup, FROM_THE_FLOW, Plan, PlannedStep, Planner, SharedStep, needs_no_page};
use crate::{Action, As, Diagnostic, FlowFile, Goto, Session, Step, Use, digest};

const DEEPEST_USE: usize = 8;
const MOST_STEPS: usize = 10_000;

type Due = (Vec<Arc<FlowFile>>, Option<usize>, Option<String>);

struct Layout<'a> {
    planner: &'a mut Planner,
    is_sign_in: bool,
    steps: Vec<PlannedStep>,
    people: IndexMap<String, Actor>,
    acting: Option<String>,
    /// The starting page of each person, or of the visitor, who has not opened a page yet.
    unopened: HashMap<Option<String>, String>,
    /// For each file with a cleanup: the files that led to it, the `use` step that did, and who acted last in it.
    cleanups: Vec<Due>,
    hashes: String,
    problems: Vec<Diagnostic>,
}

pub(super) fn lay_out(
    planner: &mut Planner,
    file: Arc<FlowFile>,
    actor: Option<As>,
    is_sign_in: bool,
) -> Result<Plan, Vec<Diagnostic>> {
    let mut layout = Layout {
        planner,
        is_sign_in,
        steps: Vec::with_capacity(file.flow.steps.len() + file.flow.cleanup.len()),
        people: IndexMap::new(),
        acting: None,
        unopened: HashMap::from([(None, "./".to_owned())]),
        cleanups: Vec::new(),
        hashes: String::new(),
        problems: Vec::new(),
    };
    if let Some(actor) = actor {
        let planned = layout.planned(Step::from(Action::As(actor)).into(), &file, None, None);
        layout.push(PlannedStep { is_implied: true, ..planned });
    }
    layout.add(&mut vec![Arc::clone(&file)], None).map_err(|limit| vec![limit])?;
    let cleanup_from = layout.steps.len();
    let cleanups = layout.add_cleanups().map_err(|limit| vec![limit])?;
    let Layout { mut steps, people, hashes, problems, .. } = layout;
    steps.shrink_to_fit();
    if problems.is_empty() {
        Ok(Plan {
            file,
            steps,
            cleanup_from,
            cleanups,
            people,
            environment: IndexMap::new(),
            variables: IndexMap::new(),
            examples: Arc::default(),
            row: 0,
            hash: digest(&hashes),
            is_watched: false,
        })
    } else {
        Err(problems)
    }
}

impl Layout<'_> {
    /// Adds the steps of the last file of `chain`. An error is a limit, and ends the layout.
    fn add(&mut self, chain: &mut Vec<Arc<FlowFile>>, within: Option<usize>) -> Result<(), Diagnostic> {
        let file = Arc::clone(chain.last().expect("the chain starts with the flow itself"));
        self.hashes += &file.flow.behaviour_hash();
        let own = file.flow.steps.len();
        self.add_steps(chain, within, 0..own)?;
        // A sign-in's records are for the flows that follow it.
        if !self.is_sign_in && !file.flow.cleanup.is_empty() {
            self.cleanups.push((chain.clone(), within, self.acting.clone()));
        }
        Ok(())
    }

    /// The flow's own first, and then those of the flows that it uses, the last to end first.
    fn add_cleanups(&mut self) -> Result<Vec<Cleanup>, Diagnostic> {
        let mut added = Vec::new();
        while let Some((mut chain, within, person)) = self.cleanups.pop() {
            let (file, from) = (Arc::clone(chain.last().expect("a chain has its flow")), self.steps.len());
            let own = file.flow.steps.len();
            if let Some(person) = person.filter(|person| self.acting.as_ref() != Some(person)) {
                let switch = Step::from(Action::As(As { person, ..As::default() }));
                self.push(PlannedStep { is_implied: true, ..self.planned(switch.into(), &file, Some(own), within) });
            }
            let inner = self.cleanups.len();
            self.add_steps(&mut chain, within, own..own + file.flow.cleanup.len())?;
            // What a cleanup uses is not cleaned up in its turn.
            self.cleanups.truncate(inner);
            added.push(Cleanup {
                steps: from..self.steps.len(),
                within,
                unless_passed: file.flow.cleanup_unless_passed,
            });
        }
        Ok(added)
    }

    fn add_steps(
        &mut self,
        chain: &mut Vec<Arc<FlowFile>>,
        within: Option<usize>,
        steps: Range<usize>,
    ) -> Result<(), Diagnostic> {
        let file = Arc::clone(chain.last().expect("the chain starts with the flow itself"));
        for index in steps {
            let problem = |message: String| Diagnostic::error(message, file.locate_step(index));
            if self.steps.len() >= MOST_STEPS {
                return Err(problem(format!(
                    "with the flows that it uses, this one is past the limit of {MOST_STEPS} steps"
                )));
            }
            let mut planned = self.planned(SharedStep::InFile(Arc::clone(&file), index), &file, Some(index), within);
            match self.planner.resolve_command(&mut planned) {
                Ok(arguments) => self.hashes += &arguments,
                Err(unknown) => self.problems.push(unknown),
            }
            let used = self.resolve_use(&mut planned);
            self.push(planned);
            let Some(used) = used else { continue };
            let is_cycle = chain.iter().any(|earlier| Arc::ptr_eq(earlier, &used));
            chain.push(used);
            if is_cycle {
                let names: Vec<_> = chain.iter().map(|file| file.path().display().to_string()).collect();
                return Err(problem(format!("these flows use each other in a circle: {}", names.join(" → "))));
            } else if chain.len() > DEEPEST_USE + 1 {
                return Err(problem(format!("`use` is nested deeper than the limit of {DEEPEST_USE}")));
            }
            self.add(chain, Some(self.steps.len() - 1))?;
            chain.pop();
        }
        Ok(())
    }

    fn planned(
        &self,
        step: SharedStep,
        file: &Arc<FlowFile>,
        index: Option<usize>,
        within: Option<usize>,
    ) -> PlannedStep {
        let person = self.acting.clone();
        PlannedStep { step, file: Arc::clone(file), index, is_implied: false, within, person, is_received: false }
    }

    /// Someone who needs a page before they have opened one begins at their starting page, never on a blank one.
    fn push(&mut self, mut planned: PlannedStep) {
        self.resolve_person(&mut planned);
        let action = &planned.step.action;
        if !needs_no_page(action)
            && let Some(url) = self.unopened.remove(&self.acting)
            && !matches!(action, Action::Goto(_))
        {
            let open = self.planned(
                Step::from(Action::Goto(Goto { url, status: None })).into(),
                &planned.file,
                planned.index,
                planned.within,
            );
            self.steps.push(PlannedStep { is_implied: true, ..open });
        }
        self.steps.push(planned);
    }

    fn resolve_person(&mut self, planned: &mut PlannedStep) {
        if !matches!(planned.step.action, Action::As(_)) {
            return;
        }
        let place = planned.location();
        let Action::As(actor) = &mut planned.step.to_mut().action else { return };
        let Some((name, person)) =
            self.planner.find(&actor.person).map(|(name, person)| (name.clone(), person.clone()))
        else {
            let known = self.planner.people.iter().flat_map(|(name, person)| person.roles.iter().chain([name]));
            let unknown = Diagnostic::error(format!("nobody is called `{}` or has that role", actor.person), place)
                .with_help("add them under `people` in trodden.yaml");
            return self.problems.push(unknown.suggesting(&actor.person, known.map(String::as_str)));
        };
        actor.person = name.clone();
        (self.acting, planned.person) = (Some(name.clone()), Some(name.clone()));
        if self.is_sign_in && !planned.is_implied {
            self.problems.push(Diagnostic::error("a sign-in flow cannot switch to another person", place));
        } else if self.people.contains_key(&name) {
            if actor.start.is_some() || actor.session.is_some() {
                self.problems
                    .push(Diagnostic::error(format!("`start` and `session` go where {name} first acts"), place));
            }
        } else {
            let start = actor.start.as_ref().or(person.start.as_ref()).map_or("./", String::as_str);
            self.unopened.insert(Some(name.clone()), start.to_owned());
            let wanted = actor.session.unwrap_or(person.session);
            let sign_in = person.sign_in.as_ref().filter(|_| wanted != Session::None);
            let sign_in = sign_in
                .and_then(|path| self.planner.sign_in(&name, path).map_err(|found| self.problems.extend(found)).ok());
            let session = if sign_in.is_some() { wanted } else { Session::None };
            self.people.insert(name, Actor { person, session, sign_in });
        }
    }

    fn resolve_use(&mut self, planned: &mut PlannedStep) -> Option<Arc<FlowFile>> {
        let Action::Use(Use { flow, .. }) = &planned.step.action else { return None };
        let (path, place) = (planned.path_of(flow), planned.location());
        let problem = |message: String| Diagnostic::error(message, place.clone());
        if !path.is_file() {
            self.problems.push(problem(format!("there is no flow at {}", path.display())).with_help(FROM_THE_FLOW));
            return None;
        }
        let used = self.planner.read(&path).map_err(|problems| self.problems.extend(problems)).ok()?;
        let Action::Use(Use { with, flow }) = &mut planned.step.to_mut().action else { return None };
        let params = &used.flow.params;
        for name in with.keys().filter(|name| !params.contains_key(*name)) {
            let unknown = problem(format!("{flow} has no parameter `{name}`"));
            self.problems.push(unknown.suggesting(name, params.keys().map(String::as_str)));
        }
        for (name, default) in params {
            match default {
                _ if with.contains_key(name) => {}
                Some(default) => _ = with.insert(name.clone(), default.clone()),
                None => self.problems.push(problem(format!("{flow} needs `{name}` under `with`"))),
            }
        }
        Some(used)
    }
}
