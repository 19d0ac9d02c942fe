//! The work of each stage. Any of them may be begun again, and then goes on from what the state has.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, count, write_file};
use trodden_explore::crawler::{ExploreOptions, Focus};
use trodden_explore::shield::{self, Reporter, ShieldOptions};
use trodden_explore::{coverage, seeds};
use trodden_project::lock::FlowStatus;
use trodden_project::{Project, Selection, UnsavedFlow};
use trodden_runner::AttemptOptions;
use trodden_store::versions::Reason;
use trodden_store::{RunEvent, RunKind, Verdict};
use trodden_verify::review::Review;
use trodden_verify::{Job, JobOptions};

use crate::autopilot::commands::AutopilotCommand;
use crate::autopilot::plan::{TestPlan, folder_for};
use crate::autopilot::state::{AutopilotState, folder_of};
use crate::autopilot::{report, repository};
use crate::autopilot_stage::{AutopilotStage, StageState};
use crate::case::Case;
use crate::event::{AssistEvent, AssistListener, CaseOutcome, CaseResult, Role};
use crate::fixing::FIX_ATTEMPTS;
use crate::model::Model;
use crate::proposer::Proposer;
use crate::revision::Original;
use crate::writing::MOST_REPAIRS;
use crate::{AssistError, AssistResult, Assistant};

/// In bytes. Each role that plans is sent the map.
const LONGEST_MAP: usize = 24_000;

pub(super) struct StageRunner<'a> {
    /// Read anew for each stage, since shield and the person edit its settings.
    project: Project,
    state: &'a mut AutopilotState,
    tell: AssistListener<'a>,
    cancel: CancellationToken,
}

type Ended = AssistResult<(StageState, String)>;

fn done(note: impl ToString) -> Ended {
    Ok((StageState::Done, note.to_string()))
}

fn skipped(note: &str) -> Ended {
    Ok((StageState::Skipped, note.to_owned()))
}

impl<'a> StageRunner<'a> {
    pub fn new(
        project: &Project,
        state: &'a mut AutopilotState,
        tell: AssistListener<'a>,
        cancel: CancellationToken,
    ) -> Self {
        Self { project: project.clone(), state, tell, cancel }
    }

    pub async fn run(&mut self, stage: AutopilotStage) -> Ended {
        self.project = Project::find(&self.project.root)?;
        match stage {
            AutopilotStage::Repository => self.choose_repository(),
            AutopilotStage::Environment => self.set_up().await,
            AutopilotStage::Scan => self.scan().await,
            AutopilotStage::Approval => self.await_approval(),
            AutopilotStage::Run => self.run_all().await,
            AutopilotStage::Rerun => self.rerun().await,
            AutopilotStage::Report => self.report(),
            AutopilotStage::Settings | AutopilotStage::Plan | AutopilotStage::Generate | AutopilotStage::Fix => {
                self.with_model(stage).await
            }
        }
    }

    async fn with_model(&mut self, stage: AutopilotStage) -> Ended {
        let proposer = self.proposer();
        if let Some(site) = proposer.forbidden_site()? {
            return Err(proposer
                .options
                .hints
                .needs_consent(format!("tests change data, and {site} is not this machine"))
                .into());
        }
        match (&self.project.config.model, stage) {
            (None, AutopilotStage::Settings) => {
                return done("no model is set, so nothing is planned, generated or fixed");
            }
            (None, _) => return skipped("it needs a model"),
            _ => {}
        }
        let model = Model::of(&self.project, &proposer.options, self.state.settings.budget)?;
        model.spend(self.state.tokens);
        let assistant = Assistant { proposer: &proposer, model: &model };
        let outcome = match stage {
            AutopilotStage::Settings => {
                model.greet(self.tell, &self.cancel).await.and_then(|()| done(format!("{} answers", model.label)))
            }
            AutopilotStage::Plan => self.plan(&assistant).await,
            AutopilotStage::Generate => self.generate(&assistant).await,
            _ => self.fix(&assistant).await,
        };
        self.state.tokens = model.used();
        outcome
    }

    fn proposer(&self) -> Proposer<'a> {
        Proposer::new(self.project.clone(), self.state.settings.options(), self.tell, self.cancel.clone())
    }

    fn save(&mut self, assistant: &Assistant<'_>) -> Result<()> {
        self.state.tokens = assistant.model.used();
        self.state.write(&self.project)
    }

    fn say(&self, doing: &str) {
        (self.tell)(AssistEvent::Working { role: Role::Orchestrator, doing: doing.to_owned() });
    }

    fn choose_repository(&mut self) -> Ended {
        let folder = self.state.settings.repository.clone().unwrap_or_else(|| repository::around(&self.project));
        if !folder.is_dir() {
            return Err(Error::Request(format!(
                "there is no folder {}; give the app's source with `--repo`",
                folder.display()
            ))
            .into());
        }
        let routes = seeds::from_source(&folder).unwrap_or_default();
        // Another viewport would change what the flows that exist see.
        if self.project.config.template.is_none() && Selection::default().load(&self.project)?.is_empty() {
            self.state.settings.template = self.state.settings.template.or(repository::template_of(&folder));
        }
        self.state.routes = (!routes.is_empty()).then(|| folder.clone());
        done(format!("it is {}, with {}", folder.display(), count(routes.len(), "file-based route")))
    }

    /// Whoever was named, or else the first person who can sign in.
    fn user(&self) -> Option<String> {
        let mut people = self.project.config.people.iter();
        self.state
            .settings
            .user
            .clone()
            .or_else(|| people.find(|(_, it)| it.sign_in.is_some()).map(|(name, _)| name.clone()))
    }

    fn exploring(&self, max_pages: usize) -> ExploreOptions {
        let (settings, max_time) = (&self.state.settings, Duration::from_secs(180));
        let source = self.state.routes.clone();
        ExploreOptions {
            checks_accessibility: false,
            app: settings.options(),
            user: self.user(),
            max_pages,
            max_time,
            focus: Focus::All,
            source,
        }
    }

    async fn set_up(&mut self) -> Ended {
        let environment = self.state.settings.options().environment(&self.project)?;
        let starting =
            self.cancel.run_until_cancelled(trodden_project::web_server::ensure_running(&self.project, &environment));
        let has_started = starting.await.ok_or(AssistError::Cancelled)??;
        self.proposer().require_app().await?;
        let options = ExploreOptions { focus: Focus::Navigation, ..self.exploring(1) };
        let map =
            trodden_explore::crawler::explore(&self.project, &options, &|doing| self.say(doing), &self.cancel).await?;
        let person = map.signed_in_as.map(|user| format!(", and {user} can sign in")).unwrap_or_default();
        if map.is_interrupted {
            return Err(AssistError::Cancelled);
        }
        done(format!("the app {} at {}{person}", if has_started { "was started" } else { "is running" }, map.url))
    }

    async fn scan(&mut self) -> Ended {
        let options = ShieldOptions {
            explore: self.exploring(self.state.settings.max_pages.unwrap_or(25)),
            update: true,
            ..ShieldOptions::new(Default::default())
        };
        let (tell, emit) = (|doing: &str| self.say(doing), self.follow());
        let written =
            shield::write_suite(&self.project, &options, &Reporter { tell: &tell, emit: &emit }, &self.cancel).await?;
        if written.is_interrupted {
            return Err(AssistError::Cancelled);
        }
        let (map, gaps) = (coverage::of_map(&written.map, &str::to_owned), coverage::of_gaps(&written));
        self.state.map = [map, gaps].iter().map(|text| &text[..text.floor_char_boundary(LONGEST_MAP / 2)]).collect();
        let template = self.state.settings.template.or(self.project.config.template);
        let template = template.map(|it| format!(", with the template {it}")).unwrap_or_default();
        done(format!("{} from {}{template}", count(written.flows.len(), "new flow"), count(written.pages, "page")))
    }

    fn follow(&self) -> impl Fn(RunEvent<'_>) + Sync + use<'a> {
        let tell = self.tell;
        move |event| {
            if let RunEvent::FlowFinished { result, .. } = event {
                tell(AssistEvent::Working {
                    role: Role::Orchestrator,
                    doing: format!("{}: {}", result.name, result.verdict),
                });
            }
        }
    }

    /// What all cases have in common. Shield may have added the user to trodden.yaml under another name.
    fn usual_case(&self) -> Case {
        let person = self.user().map(|user| trodden_explore::account::Account::of(&self.project, &user).name);
        let mut case = Case::new(String::new(), self.project.flows_folder(), Reason::Generated);
        case.people.extend(person.filter(|name| self.project.config.people.contains_key(name)));
        case
    }

    async fn plan(&mut self, assistant: &Assistant<'_>) -> Ended {
        let (like, settings) = (self.usual_case(), self.state.settings.clone());
        if self.state.scouted.is_none() {
            self.state.scouted = Some(unless_given_up(assistant.scout(&like, &self.state.map).await)?);
            self.save(assistant)?;
        }
        let known =
            format!("{}\nThe scout adds:\n{}", self.state.map, self.state.scouted.as_deref().unwrap_or_default());
        if self.state.areas.is_none() {
            self.state.areas = Some(assistant.plan_areas(&like, &known, settings.max_areas.unwrap_or(6)).await?);
            self.save(assistant)?;
        }
        while let Some(area) = self.state.areas.iter().flatten().nth(self.state.dived) {
            let cases = unless_given_up(assistant.dive(&like, area, &known, settings.max_cases.unwrap_or(4)).await)?;
            self.state.areas.get_or_insert_default()[self.state.dived].cases = cases;
            self.state.dived += 1;
            self.save(assistant)?;
        }
        let plan = TestPlan { areas: self.state.areas.clone().unwrap_or_default() };
        plan.write(&self.project)?;
        AutopilotCommand::Approve.withdraw(&self.project);
        done(format!("{} in {}", count(plan.cases(), "case"), count(plan.areas.len(), "area")))
    }

    fn await_approval(&self) -> Ended {
        let (plan, path) = (TestPlan::read(&self.project), TestPlan::path(&self.project));
        if !path.exists() {
            skipped("there is no plan")
        } else if self.state.settings.yes || AutopilotCommand::Approve.is_given(&self.project) {
            AutopilotCommand::Approve.withdraw(&self.project);
            done(format!("{} approved", count(plan?.cases(), "case")))
        } else {
            Ok((StageState::Waiting, format!("the plan is in {}", path.display())))
        }
    }

    async fn generate(&mut self, assistant: &Assistant<'_>) -> Ended {
        let plan = TestPlan::read(&self.project)?;
        plan.store_with_areas(&self.project)?;
        for (area, planned) in plan.areas.iter().flat_map(|area| area.cases.iter().map(move |case| (area, case))) {
            let key = format!("{}: {}", area.name, planned.name);
            if !self.state.written.contains_key(&key) {
                let mut like = self.usual_case();
                (like.folder, like.start) = (folder_for(&self.project, area), area.start.clone());
                let (finished, stop) = assistant.write(&planned.to_case(&like), MOST_REPAIRS).await;
                if finished.item.is_some() || stop.is_none() {
                    self.state.written.insert(key.clone(), finished);
                    self.save(assistant)?;
                }
                stop.map_or(Ok(()), Err)?;
            }
            self.accept(&self.state.written[&key]).await?;
        }
        let verified = self.state.written.values().filter(|it| it.outcome == CaseOutcome::Verified).count();
        done(format!("{verified} of {} verified", count(self.state.written.len(), "case")))
    }

    async fn accept(&self, finished: &CaseResult) -> Result<()> {
        let review = Review::open(&self.project, None)?;
        match finished.item.as_ref().and_then(|id| review.find(id)).filter(|_| self.state.settings.yes) {
            Some(pending) if pending.view.cautions.is_empty() && pending.stale.is_none() => {
                review.accept(&pending.item).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    /// What waits for review of this piece of work.
    fn proposed(&self, finished: &CaseResult) -> Option<UnsavedFlow> {
        let review = Review::open(&self.project, None).ok()?;
        review.candidate(&review.find(finished.item.as_ref()?)?.item).ok()
    }

    /// Runs the selected files and the proposals. Gives how many ran, and the paths of those that failed.
    async fn run_flows(
        &self,
        selection: Option<Selection>,
        proposals: &[UnsavedFlow],
    ) -> AssistResult<(usize, Vec<String>)> {
        let (proposer, mut results) = (self.proposer(), Vec::new());
        proposer.require_app().await?;
        if let Some(selection) = selection {
            let attempts = AttemptOptions { holds_remote_writes: true, ..AttemptOptions::default() };
            let mut options = JobOptions { attempts, ..proposer.options.clone().into() };
            // The one in which a flow that fails will be fixed.
            options.schedule.in_one_browser = true;
            let job = Job::prepare(RunKind::Run, &self.project, &selection, &options).await?;
            results = job.execute_with_results(&self.follow(), &self.cancel).await?.1;
        }
        if !proposals.is_empty() {
            results.extend(
                proposer
                    .try_out(RunKind::Run, proposer.options.clone().into(), proposals)
                    .await?
                    .into_iter()
                    .map(|it| it.result),
            );
        }
        results.retain(|result| result.verdict != Verdict::Skipped);
        match results.iter().find_map(|result| result.deciding_attempt()?.error.as_ref()) {
            _ if self.cancel.is_cancelled() => Err(AssistError::Cancelled),
            Some(error) => Err(Error::Browser(error.to_string()).into()),
            None => Ok((
                results.len(),
                results.into_iter().filter(|it| it.verdict == Verdict::Failed).map(|it| it.path).collect(),
            )),
        }
    }

    async fn run_all(&mut self) -> Ended {
        let flows = Selection::default().load(&self.project)?.valid()?;
        let has_files = flows.iter().any(|flow| !matches!(flow.status, FlowStatus::Draft | FlowStatus::Part));
        let proposals = Vec::from_iter(self.state.written.values().filter_map(|it| self.proposed(it)));
        let (all, failing) = self.run_flows(has_files.then(Selection::default), &proposals).await?;
        self.state.failing = failing;
        if all == 0 {
            skipped("there are no flows")
        } else {
            done(format!("{} of {all} passed", all - self.state.failing.len()))
        }
    }

    async fn fix(&mut self, assistant: &Assistant<'_>) -> Ended {
        for path in self.state.failing.clone() {
            if !self.state.fixes.contains_key(&path) {
                let new = self.state.written.values().find(|it| it.path.as_ref() == Some(&path));
                let original = match new.and_then(|it| Some((self.proposed(it)?, it.strength))) {
                    Some((candidate, strength)) => Original { candidate, on_disk: None, strength },
                    None => assistant.proposer.original(&self.project.root.join(&path))?,
                };
                let (finished, stop) = assistant.fix(original, FIX_ATTEMPTS).await;
                stop.map_or(Ok(()), Err)?;
                self.state.fixes.insert(path.clone(), finished);
                self.save(assistant)?;
            }
            self.accept(&self.state.fixes[&path]).await?;
        }
        let with = |outcome| self.state.fixes.values().filter(|it| it.outcome == outcome).count();
        match self.state.failing.len() {
            0 => skipped("nothing failed"),
            all => done(format!(
                "of {all} failing, {} repaired; the app is wrong in {}",
                with(CaseOutcome::Verified),
                with(CaseOutcome::AppIsWrong)
            )),
        }
    }

    /// A flow that passed when it was to be fixed is rerun too: another's fix may have mended a part of it.
    async fn rerun(&mut self) -> Ended {
        let (mut passed, mut all) = (Vec::new(), 0);
        for (path, fix) in
            self.state.fixes.iter().filter(|(_, it)| matches!(it.outcome, CaseOutcome::Verified | CaseOutcome::Passes))
        {
            let file = self.project.root.join(path);
            let own = self.state.written.values().filter(|it| it.path.as_ref() == Some(path));
            let proposal = Vec::from_iter([fix].into_iter().chain(own).find_map(|it| self.proposed(it)));
            let selection = (proposal.is_empty() && file.exists()).then(|| Selection::of_file(file));
            let (ran, failing) = self.run_flows(selection, &proposal).await?;
            passed.extend((ran > 0 && failing.is_empty()).then(|| path.clone()));
            all += ran;
        }
        self.state.failing.retain(|path| !passed.contains(path));
        if all == 0 { skipped("nothing was fixed") } else { done(format!("{} of {all} passed", passed.len())) }
    }

    fn report(&self) -> Ended {
        let path = folder_of(&self.project).join("report.md");
        write_file(&path, report::of(self.state))?;
        done(format!("it is in {}", path.display()))
    }
}

/// One role's giving up leaves the others their work.
fn unless_given_up<T: Default>(work: AssistResult<T>) -> AssistResult<T> {
    work.or_else(|stop| if matches!(stop, AssistError::GaveUp(_)) { Ok(T::default()) } else { Err(stop) })
}
