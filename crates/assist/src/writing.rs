//! The generator: from a goal to a flow that has verified.

use std::fmt::Write;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use trodden_agent::{LookKind, in_words, open_as_actor, tidy_step, untrusted};
use trodden_common::{Error, Result};
use trodden_flow::{Action, Flow, List, Priority, fs, template};
use trodden_project::AppOptions;
use trodden_proof::Strength;
use trodden_store::report::explain_proof;
use trodden_store::{Loss, losses};

use crate::case::Case;
use crate::conversation::{Conversation, Opening, tool};
use crate::event::{AssistEvent, CaseOutcome, CaseResult, Role};
use crate::proposer::{Remarks, TryoutResult};
use crate::revision::numbered;
use crate::{AssistError, AssistResult, Assistant, drafts};

pub const MOST_REPAIRS: usize = 6;

/// Make the journal a flow, without its dead ends, and verify it.
#[derive(Deserialize, JsonSchema)]
struct SaveFlow {
    /// What is true, such as "A new ticket is listed".
    name: String,
    /// To choose or fix the steps yourself: journal numbers, ranges and new steps, such as ["1-6",{"expect":"Saved"},"8"].
    steps: Option<Vec<Value>>,
    /// Like `steps`: those that delete what the flow made, from a `goto` on, finding it by {{unique}}.
    #[serde(default)]
    cleanup: Vec<Value>,
    #[serde(default)]
    tags: Vec<String>,
    priority: Option<Priority>,
}

/// The tries at one case so far.
#[derive(Default)]
struct Tries {
    /// The first that failed in the browser. A repair must keep what it has.
    first: Option<Flow>,
    /// The last that did, with its paths from the project's root.
    failed: Option<(Flow, CaseResult)>,
    /// One that has passed, in case no stronger one does.
    weak: Option<TryoutResult>,
    /// With the passwords that steps were given.
    options: AppOptions,
}

impl Assistant<'_> {
    /// Writes one case after another. What ends the work for all of them is given with the outcomes.
    pub async fn write_all(&self, cases: &[Case]) -> (Vec<CaseResult>, Option<AssistError>) {
        let (mut all, mut end) = (Vec::new(), None);
        for case in cases {
            let (finished, stop) = match &end {
                None => self.write(case, MOST_REPAIRS).await,
                Some(_) => (
                    self.conclude(
                        case,
                        None,
                        CaseResult::new(&case.title(), CaseOutcome::NotWritten, "it was not begun"),
                    ),
                    None,
                ),
            };
            all.push(finished);
            end = end.or(stop);
        }
        (all, end)
    }

    /// The stop is given if other cases would fail alike.
    pub async fn write(&self, case: &Case, repairs: usize) -> (CaseResult, Option<AssistError>) {
        let mut tries = Tries { options: self.proposer.limited(|it| it), ..Tries::default() };
        let (verified, stop) = match self.converse(case, repairs, &mut tries).await {
            Ok(verified) => (verified.or(tries.weak.take()), None),
            Err(stop) => (tries.weak.take(), Some(stop)),
        };
        let (flow, failure) = tries.failed.take().unzip();
        let finished = match (verified, &stop, failure) {
            (Some(tried), ..) => {
                self.submit(case, &tried, &tries).unwrap_or_else(|it| CaseResult::stopped(&case.title(), &it.into()))
            }
            (None, Some(AssistError::GaveUp(why)), Some(failure)) => {
                CaseResult { detail: format!("{}; {why}", failure.detail), ..failure }
            }
            (None, Some(stop), _) => CaseResult::stopped(&case.title(), stop),
            (None, None, Some(failure)) => failure,
            (None, None, None) => {
                CaseResult::new(&case.title(), CaseOutcome::NotWritten, "nothing that the model saved could be run")
            }
        };
        (self.conclude(case, flow, finished), stop.filter(|stop| !matches!(stop, AssistError::GaveUp(_))))
    }

    /// Keeps a draft of what did not verify, in the place of any that was being retried.
    fn conclude(&self, case: &Case, failed: Option<Flow>, mut finished: CaseResult) -> CaseResult {
        let (project, redactor) = (&self.proposer.project, self.model.redactor());
        if finished.outcome != CaseOutcome::Verified {
            let mut flow = failed.or(case.earlier.clone().map(|(_, flow)| flow)).unwrap_or_else(|| {
                let Opening { person, steps, .. } = self.opening_for(case, AppOptions::default());
                let mut flow =
                    Flow { steps: person.into_iter().chain(steps).collect(), ..self.head_of(case, &case.title()) };
                open_as_actor(&mut flow);
                flow
            });
            flow.move_beside(&project.root, &case.folder.join("flow"));
            finished.draft = drafts::keep(project, flow, &case.folder).ok();
        } else {
            drafts::forget(project, &case.title(), &case.folder);
        }
        let is_replaced = |path: &PathBuf| {
            finished.item.is_some() || finished.draft.as_ref().is_some_and(|new| *new != project.name_of(path))
        };
        case.earlier.iter().filter(|(path, _)| is_replaced(path)).for_each(|(path, _)| _ = std::fs::remove_file(path));
        self.proposer.finish(CaseResult { name: redactor.mask(&finished.name).to_string(), ..finished })
    }

    fn opening_for(&self, case: &Case, options: AppOptions) -> Opening {
        let start = case.start.clone().unwrap_or_else(|| self.start_page());
        Opening { examples: case.examples(), ..Opening::at(options, case.people.first().map(String::as_str), &start) }
    }

    /// The path of the app's own address.
    pub(super) fn start_page(&self) -> String {
        let app = self.proposer.options.environment(&self.proposer.project).ok().and_then(|it| it.url);
        app.map_or("/".into(), |url| template::escape(&url[url::Position::BeforePath..]))
    }

    fn head_of(&self, case: &Case, name: &str) -> Flow {
        let mask = |text: &str| self.model.redactor().mask(text.trim()).to_string();
        let (goal, spec) = (Some(mask(&case.goal)), case.spec.as_deref().map(mask));
        Flow {
            name: mask(name).replace('\n', " "),
            goal,
            spec,
            tags: List(case.tags.clone()),
            examples: case.examples(),
            ..Flow::default()
        }
    }

    /// Gives a flow that is as strong as it will get, or nothing once the repairs have run out.
    async fn converse(&self, case: &Case, repairs: usize, tries: &mut Tries) -> AssistResult<Option<TryoutResult>> {
        let (proposer, mut task) = (&self.proposer, case.task());
        (proposer.tell)(AssistEvent::Working {
            role: Role::Generator,
            doing: self.model.redactor().mask(format!("writing {}", case.title())).to_string(),
        });
        // The app may have been mended since.
        if let Some((_, flow)) = case.earlier.as_ref().filter(|(_, flow)| count_expectations(flow) > 0) {
            match self.judge(case, flow.clone(), tries).await {
                Ok(Ok(tried)) => return Ok(Some(tried)),
                Ok(Err(why)) => _ = write!(task, "\nAn earlier try had these steps:\n{}{why}", numbered(&flow.steps)),
                Err(stop) => return Err(stop),
            }
        }
        let tools = (Role::Generator, vec![tool("save_flow", |call: SaveFlow| call)]);
        let opening = self.opening_for(case, tries.options.clone());
        let mut talk = Conversation::begin(self, tools, (&task, self.model.redactor().clone()), opening).await?;
        let outcome = self.converse_until_saved(&mut talk, case, repairs, tries).await;
        talk.tidy().await;
        outcome
    }

    async fn converse_until_saved(
        &self,
        talk: &mut Conversation<'_, SaveFlow>,
        case: &Case,
        repairs: usize,
        tries: &mut Tries,
    ) -> AssistResult<Option<TryoutResult>> {
        let proposer = &self.proposer;
        for _ in 0..=repairs {
            let call = talk.next().await?;
            tries.options.secrets.clone_from(&talk.test.options.secrets);
            let mut refusal = String::new();
            for flow in self.readings(case, call, talk).await {
                let outcome = match flow {
                    Ok(flow) => self.judge(case, flow, tries).await?,
                    Err(error) if error.is_bad_input() => Err(format!("It was not run: {}", in_words(&error))),
                    Err(error) => return Err(error.into()),
                };
                match outcome {
                    Ok(tried) => return Ok(Some(tried)),
                    Err(why) => refusal = why,
                }
                if tries.weak.is_some() {
                    break;
                }
            }
            let gist = talk.mask(refusal.lines().next().unwrap_or_default());
            (proposer.tell)(AssistEvent::SentBack { name: talk.mask(&case.title()), why: gist });
            let journal = talk.test.look(LookKind::Journal).await.map(|it| it.text).unwrap_or_default();
            talk.refuse(&format!("{refusal}\nThe journal is as it was:\n{journal}"));
        }
        Ok(None)
    }

    /// The flows that a call may mean, the shortest first.
    async fn readings(&self, case: &Case, call: SaveFlow, talk: &mut Conversation<'_, SaveFlow>) -> Vec<Result<Flow>> {
        let choices = match &call.steps {
            Some(items) => vec![talk.test.pick_with_refs(items).await],
            None => talk.test.readings(false, &call.cleanup).into_iter().map(|(steps, _)| Ok(steps)).collect(),
        };
        let mut flows = Vec::new();
        for steps in choices {
            let mut head = self.head_of(case, case.name.as_deref().unwrap_or(&call.name));
            [&mut head.goal, &mut head.spec].into_iter().flatten().for_each(|text| *text = talk.mask(text));
            head.tags.0.extend(call.tags.iter().filter(|tag| !case.tags.contains(tag)).cloned());
            let cleanup = talk.test.pick_with_refs(&call.cleanup).await;
            flows.push(steps.and_then(|steps| {
                let (mut flow, options) =
                    (Flow { steps, cleanup: cleanup?, priority: call.priority, ..head }, &talk.test.options);
                let app = options.environment(&self.proposer.project)?;
                for step in flow.steps.iter_mut().chain(&mut flow.cleanup) {
                    tidy_step(step, &options.secrets, &app).map_err(Error::Request)?;
                }
                open_as_actor(&mut flow);
                // If the flow does the deleting itself, nothing is left for its cleanup once it has passed.
                let mut deleting = flow.cleanup.iter().filter(|it| matches!(it.action, Action::Click(_))).peekable();
                let mut own = flow.steps.iter();
                flow.cleanup_unless_passed =
                    deleting.peek().is_some() && deleting.all(|step| own.any(|it| it.action == step.action));
                match talk.test.failed_expectation().filter(|_| call.steps.is_none()) {
                    Some(failed) => Err(Error::Request(format!(
                        "`{failed}` has just failed. Mend it, or call `give_up` if the app is wrong"
                    ))),
                    None => Ok(flow),
                }
            }));
        }
        flows
    }

    /// The flow, verified, or else what to tell the model. Its paths start from the project's root.
    async fn judge(&self, case: &Case, flow: Flow, tries: &mut Tries) -> AssistResult<Result<TryoutResult, String>> {
        let (proposer, project) = (&self.proposer, &self.proposer.project);
        if let Some(why) = self.shortfall(case, &flow, tries.first.as_ref()) {
            return Ok(Err(format!("It was not run: {why}.")));
        }
        let (path, mut placed) = (proposer.place_for(&case.folder, &flow.name, &flow.name)?, flow.clone());
        placed.move_beside(&project.root, &path);
        let verifying = async {
            let candidate = proposer.new_candidate(Flow { status: Default::default(), ..placed }, &path)?;
            proposer.verify(&tries.options, candidate).await
        };
        let tried = match verifying.await {
            Err(AssistError::Fault(error)) if error.is_bad_input() => {
                return Ok(Err(format!("It was not run: {}", in_words(&error))));
            }
            Err(stop) => {
                tries.failed = Some((flow, CaseResult::stopped(&case.title(), &stop)));
                return Err(stop);
            }
            Ok(tried) => tried,
        };
        if !tried.has_passed() {
            let failure = tried.as_failure();
            let why = format!("{}: {}\n{}", failure.outcome, failure.detail.replace('\n', " "), tried.explain(project));
            tries.first.get_or_insert(flow.clone());
            tries.failed = Some((flow, failure));
            return Ok(Err(why));
        }
        let tried = proposer.strengthen(&tries.options, tried).await?;
        if tried.strength() != Some(Strength::Weak) || tries.weak.is_some() {
            return Ok(Ok(tried));
        }
        let why = format!(
            "It passes, and is weak: it also passes when the app is sabotaged.\n{}\nAdd what would notice that and save again, or call `give_up` to keep it as it is.",
            untrusted(&explain_proof(&tried.result))
        );
        tries.weak = Some(tried);
        Ok(Err(why))
    }

    /// What the flow lacks of that which was asked for, or which its first try had.
    fn shortfall(&self, case: &Case, flow: &Flow, first: Option<&Flow>) -> Option<String> {
        let planner = self.proposer.project.planner();
        let name_of = |written: &str| planner.find(written).map_or(written.to_owned(), |(name, _)| name.clone());
        let switches =
            flow.steps.iter().filter_map(|it| if let Action::As(actor) = &it.action { Some(actor) } else { None });
        let acting = Vec::from_iter(flow.actor.iter().chain(switches).map(|actor| name_of(&actor.person)));
        let used =
            Vec::from_iter(flow.steps.iter().flat_map(|step| step.action.files()).map(|it| fs::tidy(it.as_ref())));
        let mut lost = first.map(|first| losses(first, flow)).unwrap_or_default();
        lost.retain(|loss| !matches!(loss, Loss::Expectation(_)));
        lost.extend(case.people.iter().filter(|it| !acting.contains(&name_of(it))).cloned().map(Loss::Person));
        lost.extend(case.files.iter().filter(|it| !used.contains(&fs::tidy(it.as_ref()))).cloned().map(Loss::File));
        let read = Vec::from_iter(flow.steps.iter().flat_map(|step| template::variables(&step.action)));
        if let Some(name) = case.rows.first().and_then(|row| row.keys().find(|name| !read.contains(name))) {
            return Some(format!("it must use {}", template::placeholder(name)));
        }
        match (lost.first(), count_expectations(flow)) {
            (Some(loss), _) => Some(format!("it must have {loss}")),
            (None, 0) => Some("it expects nothing, so it could never fail".into()),
            (None, count) => first.map(count_expectations).filter(|before| count < *before).map(|before| {
                format!("it had {before} expectations, and has {count}. Mend the one that failed, or call `give_up` if the app is wrong")
            }),
        }
    }

    fn submit(&self, case: &Case, tried: &TryoutResult, tries: &Tries) -> Result<CaseResult> {
        let (proposer, file) = (&self.proposer, &tried.candidate.file);
        let changed = tries
            .first
            .iter()
            .flat_map(|first| losses(first, &file.flow))
            .filter(|it| matches!(it, Loss::Expectation(_)));
        let mut details = Vec::from_iter(changed.map(|loss| format!("a try that failed had {loss}")));
        let unkept = tries.options.unkept_secrets(&proposer.project)?;
        let needed = unkept.iter().filter(|name| file.source.text.contains(&template::placeholder(name)));
        details.extend(
            needed.map(|name| {
                format!("the password is in no file; set {name} in .env, or by `trodden vault set {name}`")
            }),
        );
        proposer.submit(tried, None, case.reason, Remarks { details, ..Remarks::default() }, self.model.redactor())
    }
}

pub(super) fn count_expectations(flow: &Flow) -> usize {
    flow.steps.iter().filter(|step| step.action.is_expectation()).count()
}
