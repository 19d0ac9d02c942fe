//! The recorder on the pages of a run, which it shares with the run's steps: it shows them all along, and while the run
//! is stopped it lets a person use them, pick from them, and record in them.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use tokio::sync::mpsc::UnboundedReceiver;
use trodden_browser::{Page, Turn, WatchEvent};
use trodden_common::{Masker, Result};
use trodden_flow::{As, Capability, Step, Target};
use trodden_project::AppOptions;
use trodden_runner::Execution;

use crate::RecordEvent;
use crate::control::{Control, Question};
use crate::file::RecordingFile;
use crate::host::{Host, StoppedRun};
use crate::journal::Journal;
use crate::script::{self, Script, TabNames};
use crate::session::{LAST_WORDS, Mode, Notice, Purpose, Session};

pub struct AttachedRecorder<'a> {
    session: Session<'a, StoppedRun>,
    incoming: UnboundedReceiver<Notice>,
    controls: Option<&'a mut UnboundedReceiver<Control>>,
    /// As they were when the recording began.
    tab_names: TabNames,
}

/// Something for [`AttachedRecorder::handle`].
pub struct RecorderInput(Input);

enum Input {
    Notice(Notice),
    Control(Control),
    /// Nothing has come for a while. A browser that is killed says nothing.
    Silence,
}

/// What the person is doing in the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageUse {
    Free,
    Picking,
    Recording,
}

/// Steps that have been done by hand, in the run's own pages.
pub struct RecordedSteps {
    pub steps: Vec<Step>,
    pub needs: Vec<Capability>,
    /// The passwords that were typed, by the names that stand for them.
    pub secrets: IndexMap<String, String>,
    /// By the names that the steps know them by, and the one that the steps end in.
    pub tabs: HashMap<String, Page>,
    pub last_tab: Option<Page>,
}

impl<'a> AttachedRecorder<'a> {
    /// With `controls`, the acting person's tab is streamed. The pages are the steps' until [`Self::hand_over`].
    pub async fn attach(
        execution: &Execution<'a>,
        controls: Option<&'a mut UnboundedReceiver<Control>>,
        emit: &'a dyn Fn(RecordEvent<'_>),
    ) -> Self {
        let app = execution.app;
        let host = StoppedRun {
            environment: app.environment.clone(),
            options: execution.user_context().context.options().clone(),
            timeouts: (app.timeout, app.navigation_timeout),
            masker: execution.masker.clone(),
            values: Vec::new(),
        };
        let draft =
            RecordingFile::within(&app.project, execution.plan.file.path(), &app.environment, &Default::default());
        let (mut session, incoming) = Session::new(&app.project, host, draft, Purpose::Debugging, emit);
        (session.mode, session.has_window, session.is_streamed) = (Mode::Off, app.headed, controls.is_some());
        for (person, user) in &execution.users {
            session.watch(person.clone(), &user.context, &user.page);
            user.context.give_turn(Turn::Steps);
            if app.headed {
                // A tiling window manager may refuse, and that is no matter.
                _ = user.page.fit_window().await;
            }
        }
        let mut recorder = Self { session, incoming, controls, tab_names: TabNames::default() };
        recorder.follow(execution, execution.masker.clone());
        recorder
    }

    /// False if nobody can see the pages.
    pub fn is_visible(&self) -> bool {
        self.session.has_window || self.session.is_streamed
    }

    /// Shows the tab that steps act on.
    pub fn follow(&mut self, execution: &Execution<'_>, masker: Masker) {
        self.session.host.masker = masker;
        execution.page().id().clone_into(&mut self.session.current);
        self.show_panel();
    }

    pub async fn hand_over(&mut self, execution: &Execution<'_>) -> Result<()> {
        // What the steps have done must not be taken for the person's doing.
        while let Ok((person, notice)) = self.incoming.try_recv() {
            self.session.notice(person, notice).await?;
        }
        if self.is_visible() {
            let turn = if self.session.has_window { Turn::PersonAtWindow } else { Turn::RemotePerson };
            execution.users.values().for_each(|user| user.context.give_turn(turn));
            self.switch_to(Mode::Resting);
        }
        if self.session.has_window && execution.users.len() > 1 {
            _ = execution.page().bring_to_front(&self.session.host.deadline()).await;
        }
        Ok(())
    }

    pub async fn take_back(&mut self, execution: &Execution<'_>) {
        execution.users.values().for_each(|user| user.context.give_turn(Turn::Steps));
        if let Some(Question::Dialog { .. }) = self.session.question.take() {
            let dismiss = || trodden_browser::RemoteInput::Dialog { accept: false, text: String::new() };
            for tab in self.session.tabs.values() {
                tab.page.touch(dismiss());
                // A navigation that began before the page had its answer to "Leave site?" would get that answer too.
                _ = tab.page.title(&self.session.host.deadline()).await;
            }
        }
        self.switch_to(Mode::Off);
    }

    pub fn page_use(&self) -> PageUse {
        match self.session.mode {
            Mode::Off | Mode::Resting => PageUse::Free,
            Mode::Picking => PageUse::Picking,
            Mode::Recording | Mode::Paused | Mode::Pointing => PageUse::Recording,
        }
    }

    /// True while a dialog of the page's waits for the person, which holds up all else in it.
    pub fn has_open_dialog(&self) -> bool {
        matches!(self.session.question, Some(Question::Dialog { .. }))
    }

    /// True if the person has clicked, typed or navigated in a page.
    pub fn has_been_used(&self) -> bool {
        self.session.has_been_used
    }

    /// False once the person has closed the windows, or the browser has died.
    pub fn has_tabs(&self) -> bool {
        self.session.tabs.values().any(|tab| tab.page.is_alive())
    }

    pub fn set_picking(&mut self, is_on: bool) {
        self.switch_to(if is_on { Mode::Picking } else { Mode::Resting });
    }

    /// The targets of the element that has just been picked, the best first.
    pub fn take_picked(&mut self) -> Option<Vec<Target>> {
        self.session.picked.take()
    }

    /// For steps that will go into the flow at `path`. `values` are the acting person's, and `app` has the secrets so far.
    pub fn begin_recording(
        &mut self,
        execution: &Execution<'_>,
        path: &Path,
        values: Vec<(&'static str, String)>,
        app: &AppOptions,
    ) {
        let (session, user) = (&mut self.session, execution.user_context());
        session.draft = RecordingFile::within(session.project, path, &session.host.environment, app);
        session.draft.head.actor = execution.acting.clone().map(|person| As { person, ..As::default() });
        (session.journal, session.uses_clipboard, session.host.values) = (Journal::default(), false, values);
        session.tabs.values_mut().for_each(|tab| tab.opening = None);
        let names = user.tabs.iter().map(|(name, tab)| (tab.id().to_owned(), name.clone()));
        self.tab_names = TabNames::going_on(names.collect(), execution.acting.clone(), user.page.id());
        self.switch_to(Mode::Recording);
    }

    /// The last may still change.
    pub fn steps_so_far(&self) -> Vec<Step> {
        self.script().flow.steps
    }

    pub async fn end_recording(&mut self) -> Result<RecordedSteps> {
        let end = tokio::time::Instant::now() + LAST_WORDS;
        while let Ok(Some((person, notice))) = tokio::time::timeout_at(end, self.incoming.recv()).await {
            self.session.notice(person, notice).await?;
        }
        self.switch_to(Mode::Resting);
        let Script { flow, secrets, tab_names, .. } = self.script();
        let page = |id: &String| self.session.tabs.get(id).map(|tab| tab.page.clone());
        let tabs = tab_names.iter().filter_map(|(id, name)| Some((name.clone(), page(id)?))).collect();
        let last_tab = std::mem::take(&mut self.session.journal).entries.last().and_then(|entry| page(&entry.tab));
        let needs = flow.needs.into_iter().filter(|need| *need == Capability::Clipboard).collect();
        Ok(RecordedSteps { steps: flow.steps, needs, secrets, tabs, last_tab })
    }

    /// It may be cancelled without anything being lost.
    pub async fn next(&mut self) -> RecorderInput {
        let control = async { self.controls.as_mut()?.recv().await };
        RecorderInput(tokio::select! {
            biased;
            Some(control) = control => Input::Control(control),
            Some(notice) = self.incoming.recv() => Input::Notice(notice),
            () = tokio::time::sleep(LAST_WORDS) => Input::Silence,
        })
    }

    /// True if it may have changed more than the picture.
    pub async fn handle(&mut self, RecorderInput(input): RecorderInput) -> Result<bool> {
        match input {
            Input::Silence => return Ok(false),
            Input::Notice((person, notice @ WatchEvent::Picture { .. })) => {
                return self.session.notice(person, notice).await.map(|()| false);
            }
            Input::Notice((person, notice)) => self.session.notice(person, notice).await?,
            // A click that came in the middle of a step would spoil it.
            Input::Control(_) if self.session.mode == Mode::Off => return Ok(false),
            Input::Control(Control::Command(_)) if self.page_use() != PageUse::Recording => return Ok(false),
            Input::Control(control) => {
                let is_command = matches!(control, Control::Command(_));
                if let Err(error) = self.session.control(control).await {
                    self.session.warn(error);
                }
                is_command.then(|| self.session.show_state());
            }
        }
        self.show_panel();
        Ok(true)
    }

    /// The toolbar has their number.
    pub fn show_step_count(&self) {
        self.session.show_state();
    }

    fn script(&self) -> Script {
        let Session { draft, journal, uses_clipboard, .. } = &self.session;
        script::write_on(draft, &journal.entries, *uses_clipboard, self.tab_names.clone())
    }

    fn switch_to(&mut self, mode: Mode) {
        self.session.mode = mode;
        self.session.show_state();
        self.show_panel();
    }

    fn show_panel(&mut self) {
        self.session.is_streamed.then(|| self.session.show_panel());
    }
}
