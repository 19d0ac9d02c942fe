//! Taking an agent's steps, and journalling each with a target that will last.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use trodden_browser::{Deadline, Error as StepError, SnapshotScope};
use trodden_common::{Error, Result, boxed};
use trodden_flow::template::{self, UNIQUE};
use trodden_flow::{Action, FlowFile, Step, Target, Time, digest, needs_no_page};
use trodden_project::passwords;

use crate::address;
use crate::session::journal::{JournalEntry, PageState, one_line};
use crate::session::pauses::{self, Pause};
use crate::session::{AgentSession, Reply};
use crate::steps::{self, in_words};
use crate::untrusted::untrusted;

const MOST_STEPS: usize = 1000;
const RESULT: &str = "result";
/// Longer than the pause in the typing that a search field usually waits for.
const DEBOUNCE: Duration = Duration::from_millis(700);

/// Why a step was not taken, in words that may be a page's.
type StepResult<T = ()> = std::result::Result<T, String>;

enum GivenStep<'a> {
    /// By an agent, perhaps with refs.
    Written(&'a Value),
    Built(Box<Step>),
}

impl AgentSession {
    /// Takes the steps up to the first that fails, and tells what has changed. None is taken if any cannot be read.
    #[boxed(?Send)]
    pub async fn act(&mut self, written: &[Value], cancel: &CancellationToken) -> Result<Reply> {
        if written.is_empty() {
            return Err(Error::Request(r#"`steps` is empty; give such as [{"click":"Save"}]"#.into()));
        }
        self.take_all(Vec::from_iter(written.iter().map(GivenStep::Written)), cancel).await
    }

    /// Like [`Self::act`], for steps that a tool makes of its arguments.
    #[boxed(?Send)]
    pub async fn perform(&mut self, actions: Vec<Action>, cancel: &CancellationToken) -> Result<Reply> {
        self.take_all(
            Vec::from_iter(actions.into_iter().map(|action| GivenStep::Built(Box::new(action.into())))),
            cancel,
        )
        .await
    }

    async fn take_all(&mut self, given: Vec<GivenStep<'_>>, cancel: &CancellationToken) -> Result<Reply> {
        if self.journal.entries.len() + given.len() > MOST_STEPS {
            return Err(Error::Request(format!("a test has at most {MOST_STEPS} steps; call `test` to begin another")));
        }
        for (number, step) in (1..).zip(&given) {
            let read = match step {
                GivenStep::Written(written) => {
                    steps::without_refs(written, &mut |_| Target::by_css("*")).and_then(|it| steps::read(&it))
                }
                GivenStep::Built(step) => trodden_flow::check_action(&step.action).map(|()| (**step).clone()),
            };
            read.and_then(|step| self.live.admit(&step.action))
                .map_err(|why| Error::Request(format!("nothing was done. Step {number} of this call: {why}")))?;
        }
        let (first, mut notes, mut failure) = (self.journal.entries.len() + 1, String::new(), None);
        for (number, step) in (1..).zip(&given) {
            if let Err(why) = self.take_given(step, &mut notes, cancel).await? {
                failure = Some((number, why));
                break;
            }
        }
        self.find_a_page(&mut notes, cancel).await?;
        let mut text = match self.journal.entries.len() {
            last if last < first => String::new(),
            last if last == first => format!("Done: journal step {last}.\n"),
            last => format!("Done: journal steps {first}-{last}.\n"),
        };
        if let Some((number, why)) = &failure {
            let rest = if *number < given.len() { ", and the rest were not tried" } else { "" };
            _ = writeln!(text, "FAILED: step {number} of this call{rest}.");
            notes = format!("failure: {why}\n{notes}");
        }
        text += &self.with_changes(notes).await?;
        let step_failure = failure.map(|(_, why)| self.live.mask(why));
        Ok(Reply { text, picture: None, is_failure: step_failure.is_some(), step_failure })
    }

    /// Takes steps just as they are, up to the first that fails. Their paths start from the folder of `flow`, if one is given.
    #[boxed(?Send)]
    pub async fn replay(
        &mut self,
        flow: Option<&FlowFile>,
        steps: &[Step],
        cancel: &CancellationToken,
    ) -> Result<Reply> {
        flow.into_iter().for_each(|flow| self.live.stand_in_for(flow));
        let mut notes = String::new();
        for step in steps {
            if !needs_no_page(&step.action) && !matches!(step.action, Action::Goto(_)) {
                _ = self.open_first_page(cancel).await?;
            }
            if let Err(why) = self.take(step.clone(), cancel).await? {
                notes = format!("failure at `{}`: {why}\n", one_line(&step.action));
                break;
            }
        }
        let is_failure = !notes.is_empty();
        self.journal.failed = None;
        if self.open_first_page(cancel).await?.is_ok() {
            self.find_a_page(&mut notes, cancel).await?;
        }
        Ok(Reply { is_failure, ..self.with_changes(notes).await?.into() })
    }

    /// Like [`Self::pick`], and a new step may hold refs of the page as it is.
    pub async fn pick_with_refs(&self, items: &[Value]) -> Result<Vec<Step>> {
        let mut whole = Vec::new();
        for item in items {
            whole.push(self.resolve_refs(item).await?.map_err(|why| Error::Request(untrusted(&why)))?);
        }
        self.pick(&whole)
    }

    async fn with_changes(&mut self, mut notes: String) -> Result<String> {
        self.live.held_back().into_iter().for_each(|why| _ = writeln!(notes, "refused: {why}"));
        let changes = self.changes().await?;
        Ok(untrusted(&format!("{}{changes}", self.live.mask(notes))))
    }

    async fn take_given(
        &mut self,
        given: &GivenStep<'_>,
        notes: &mut String,
        cancel: &CancellationToken,
    ) -> Result<StepResult> {
        let read = match given {
            GivenStep::Written(written) => {
                // An earlier step of this call may have loaded the page anew, whose elements then take over the refs.
                if self.resolve_refs(written).await?.is_err() {
                    self.renew_refs().await;
                }
                self.resolve_refs(written).await?.and_then(|whole| Ok((steps::read(&whole)?, whole != **written)))
            }
            GivenStep::Built(step) => Ok(((**step).clone(), false)),
        };
        let (given, has_refs) = match read {
            Ok(read) => read,
            Err(why) => return Ok(Err(why)),
        };
        let mut step = Step { action: passwords::concealed(&given.action, &self.options.secrets), ..given.clone() };
        address::localise(&mut step.action, self.live.environment());
        if !needs_no_page(&step.action) && !matches!(step.action, Action::Goto(_)) {
            if let Err(why) = self.open_first_page(cancel).await? {
                return Ok(Err(why));
            }
            let patience = step.timeout.or(step.optional.then_some(Time(Duration::ZERO)));
            match self.pinned(&Step { timeout: patience, ..step.clone() }).await? {
                Ok(action) => step.action = action,
                Err(_) if step.optional => {}
                Err(why) => return Ok(Err(why)),
            }
        }
        let taken = self.take(step.clone(), cancel).await?;
        if taken.is_ok() && (has_refs || step.action.targets() != given.action.targets()) {
            _ = writeln!(notes, "{}. {}", self.journal.entries.len(), one_line(&step.action));
        }
        let is_nameless_script = matches!(&step.action, Action::Evaluate(script) if script.variable.is_none());
        for name in
            step.action.stores().into_iter().chain(is_nameless_script.then_some(RESULT)).filter(|_| taken.is_ok())
        {
            let value = self.live.value(name).unwrap_or_default();
            _ = writeln!(notes, "{name} = {}", trodden_common::shorten(&value));
        }
        Ok(taken)
    }

    async fn resolve_refs(&self, written: &Value) -> Result<StepResult<Value>> {
        let mut targets = HashMap::new();
        _ = steps::without_refs(written, &mut |number| targets.entry(number).or_insert_with(Target::default).clone());
        for (number, target) in &mut targets {
            let Some((id, frame)) = self.view.element(*number) else {
                return Ok(Err(format!("no snapshot has had e{number}")));
            };
            match self.page()?.name(*id, frame.as_ref(), &self.snapshot_options, &self.live.deadline()).await {
                Ok(found) => *target = self.as_written(&found),
                Err(error) => {
                    return Ok(Err(format!("e{number}: {}; use one from the page as it is now", self.explain(error)?)));
                }
            }
        }
        Ok(steps::without_refs(written, &mut |number| targets[&number].clone()))
    }

    /// A target that was read off the page, as a flow writes it.
    fn as_written(&self, target: &Target) -> Target {
        let unique = self.live.value(UNIQUE).unwrap_or_default();
        let write = |text: &str| template::escape(text).replace(&unique, &template::placeholder(UNIQUE));
        let action =
            template::rewrite(&Action::Focus(target.clone()), |text, _| Ok(self.live.mask(write(text)).to_string()));
        action.ok().and_then(|action| action.target().cloned()).unwrap_or_else(|| target.clone())
    }

    /// With lasting targets, and a name in place of each password.
    async fn pinned(&mut self, step: &Step) -> Result<StepResult<Action>> {
        let (page, mut action) = (self.page()?, step.action.clone());
        let mut targets = action.healable_targets();
        targets.extend((targets.is_empty() && matches!(action, Action::Type(_))).then(Target::default));
        for (index, written) in targets.iter().enumerate() {
            let filled = template::fill(&Action::Focus(written.clone()), &|name| self.live.value(name));
            let Ok(Action::Focus(filled)) = filled else { continue };
            // A form's later fields may come only once the earlier ones are set.
            let timeout = step.timeout.map_or(self.live.deadline().timeout(), |own| own.0);
            let patience = if index == 0 { timeout } else { Duration::ZERO };
            let pinned = match page.pin(&filled, &self.snapshot_options, &Deadline::new(patience, timeout)).await {
                Ok(pinned) => pinned,
                Err(StepError::Blocked(_)) if index > 0 => Default::default(),
                Err(error) => return self.explain(error).map(Err),
            };
            let given = passwords::inputs(&action).into_iter().find(|field| field.target == *written);
            if let Some(field) = given.filter(|field| passwords::is_literal(&field.value)) {
                let sounds_secret =
                    || passwords::refuse_literal(&Action::Fill(field.clone()), &HashMap::new()).is_err();
                if pinned.is_password || (index > 0 && sounds_secret()) {
                    let name = self.live.keep_password(&field.value)?;
                    action = passwords::with_value(&action, written, template::placeholder(&name));
                    self.options.secrets.insert(name, field.value);
                } else if field.value.len() > 2 {
                    self.snapshot_options.telling.push(field.value);
                }
            } else if let Some(field) = passwords::inputs(&action).iter().find(|field| field.target == *written) {
                let unique = |name: &str| self.live.value(name).filter(|_| name == UNIQUE);
                self.snapshot_options.telling.extend(
                    template::fill_text(&field.value, template::Context::Plain, &unique).ok().filter(|it| it.len() > 2),
                );
            }
            let better = pinned.target.and_then(|better| action.retargeted(written, &self.as_written(&better)));
            action = better.unwrap_or(action);
        }
        Ok(Ok(action))
    }

    /// Takes a step just as it is, and journals it if it works.
    async fn take(&mut self, step: Step, cancel: &CancellationToken) -> Result<StepResult> {
        let before = if step.action.acts() { Some(self.end_last_step().await) } else { None };
        let mut performed = step.clone();
        if let Action::Evaluate(script) = &mut performed.action {
            script.variable.get_or_insert(RESULT.into());
        }
        let outcome = match self.live.take(&performed, cancel).await {
            Err(error) if error.is_bad_input() => Err(self.live.mask(in_words(&error)).to_string()),
            Err(error) => return Err(error),
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => {
                self.journal.failed = step.action.is_expectation().then(|| step.clone());
                Err(self.explain(error)?)
            }
        };
        if outcome.is_ok() {
            if pauses::is_search(&step.action) {
                tokio::time::sleep(trodden_common::waits::scaled(DEBOUNCE)).await;
            }
            self.journal.failed = None;
            self.journal.entries.push(JournalEntry { before, ..step.into() });
        }
        Ok(outcome)
    }

    /// Lets the page finish with the last step, and notes what that sent. Gives the page as it then is.
    async fn end_last_step(&mut self) -> PageState {
        let mut moment = PageState { address: String::new(), looks: String::new() };
        let Some(page) = self.live.page().cloned().filter(|page| page.url().is_some()) else { return moment };
        let (deadline, last) = (self.live.deadline(), self.journal.entries.last());
        let may_ask = |action: &Action| passwords::inputs(action).is_empty() || pauses::is_search(action);
        if last.is_some_and(|last| may_ask(&last.step.action) && last.step.action.acts()) {
            _ = page.come_to_rest(&deadline).await;
        }
        let lines =
            page.snapshot(SnapshotScope::Page, false, &self.snapshot_options, &deadline).await.unwrap_or_default();
        moment.looks = digest(String::from_iter(lines.iter().map(|line| line.text.as_str())));
        moment.address = page.address(&deadline).await.unwrap_or_default();
        self.note_writes();
        self.document = page.document().ok();
        let sent = self.latest_requests();
        self.requests.extend(sent);
        self.requests.drain(..self.requests.len().saturating_sub(200));
        self.live.context().into_iter().for_each(|context| context.forget_exchanges());
        moment
    }

    pub(super) fn note_writes(&mut self) {
        let mut sent = self.live.context().map(|context| context.exchanges()).unwrap_or_default();
        let Some(entry) = self.journal.entries.iter_mut().rfind(|entry| entry.step.action.acts()) else { return };
        entry.has_written |= sent.iter().any(pauses::is_write);
        sent.retain(|it| self.live.environment().is_app(&it.url) && *self.live.mask(&it.url) == *it.url);
        if self.live.page().and_then(|page| page.document().ok()) == self.document {
            entry.pause = Pause::after(&entry.step.action, &sent).or(entry.pause.take());
        }
    }

    /// For somebody who has opened no page yet, as a run would.
    async fn open_first_page(&mut self, cancel: &CancellationToken) -> Result<StepResult> {
        let acting = self.live.acting().map(str::to_owned);
        let mut person = None;
        let has_opened = self.journal.entries.iter().any(|entry| {
            if let Action::As(actor) = &entry.step.action {
                person = self.project.planner().find(&actor.person).map(|(name, _)| name.clone());
            }
            person == acting && !needs_no_page(&entry.step.action) || matches!(entry.step.action, Action::Use(_))
        });
        if has_opened {
            return Ok(Ok(()));
        }
        let start = acting.and_then(|name| self.project.config.people.get(&name)?.start.clone());
        let app = self.live.environment().url.as_ref().map(|url| url[url::Position::BeforePath..].to_owned());
        self.take(Action::goto(start.or(app).unwrap_or("/".into())).into(), cancel).await
    }

    /// Ends a call on a page that there is something to say about: a tab that the app has opened, or one that is still open.
    async fn find_a_page(&mut self, notes: &mut String, cancel: &CancellationToken) -> Result<()> {
        let Some(page) = self.live.page().cloned() else { return Ok(()) };
        let failed = self.journal.failed.clone();
        let is_switch = self.journal.entries.last().is_some_and(|last| matches!(last.step.action, Action::As(_)));
        if is_switch && let Err(why) = self.open_first_page(cancel).await? {
            _ = writeln!(notes, "{why}");
        }
        _ = page.come_to_rest(&self.live.deadline()).await;
        self.note_writes();
        let names = Vec::from_iter(self.live.tabs().into_iter().map(|(name, _)| name.to_owned()));
        let switch = if self.live.context().is_some_and(|context| context.has_popup()) {
            trodden_flow::fs::numbered("popup", "").find(|name| !names.contains(name)).map(Action::Popup)
        } else {
            let open = self.live.tabs().into_iter().find(|(_, tab)| !tab.is_closed());
            open.filter(|_| page.is_closed()).map(|(name, _)| Action::Tab(name.to_owned()))
        };
        if let Some(switch) = switch.map(Step::from)
            && self.take(switch.clone(), cancel).await?.is_ok()
        {
            _ = writeln!(notes, "{}. {}", self.journal.entries.len(), one_line(&switch.action));
            _ = self.page()?.come_to_rest(&self.live.deadline()).await;
        }
        self.journal.failed = failed;
        Ok(())
    }
}
