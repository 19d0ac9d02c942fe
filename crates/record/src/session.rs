//! A recording in Trodden's own browser: notices come in, and the draft and the toolbar are kept up to date.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
use trodden_browser::{Context, ContextOptions, Deadline, Inspection, Page, WatchEvent};
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Action, Condition, Expect, Goto, Screenshot, Target, Type, fs, yaml};
use trodden_project::{AppOptions, Project, Strategy};
use trodden_runner::AuthoringSession;

use crate::control::{Command, Control, Question};
use crate::file::RecordingFile;
use crate::host::Host;
use crate::journal::{Entry, Journal};
use crate::script::{self, Script};
use crate::stored::Writes;
use crate::tabs::Tab;
use crate::{RecordEvent, RecordOptions, Recording};

const DEFAULT_STRATEGIES: [Strategy; 7] = [
    Strategy::Role,
    Strategy::Label,
    Strategy::TestId,
    Strategy::Placeholder,
    Strategy::Alt,
    Strategy::Title,
    Strategy::Text,
];
/// The page reports a key a moment after it goes down, and a file once it has been read.
pub(super) const LAST_WORDS: Duration = Duration::from_millis(300);
/// For a sign-in that is still under way when the recording ends.
const LONGEST_SIGN_IN: Duration = Duration::from_secs(3);
/// From its password on.
const STEPS_OF_A_SIGN_IN: usize = 5;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Recording,
    Paused,
    /// At what is to be expected.
    Pointing,
    /// An element, for its target.
    Picking,
    /// The page is the person's, and no recording has begun.
    Resting,
    Off,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Recording,
    Picking,
    Debugging,
}

/// With the person in whose context it happened.
pub(super) type Notice = (Option<String>, WatchEvent);

pub(super) struct Session<'a, H> {
    pub project: &'a Project,
    pub purpose: Purpose,
    pub emit: &'a dyn Fn(RecordEvent<'_>),
    pub draft: RecordingFile,
    pub journal: Journal,
    pub mode: Mode,
    pub uses_clipboard: bool,
    pub tabs: HashMap<String, Tab>,
    /// The tab that was last used.
    pub current: String,
    /// Those that it has opened itself.
    pub contexts: HashMap<Option<String>, Context>,
    notices: UnboundedSender<Notice>,
    pub host: H,
    saved: String,
    writes: Arc<Writes>,
    pub has_window: bool,
    /// By another program.
    is_driven: bool,
    pub is_streamed: bool,
    /// The tab that is being streamed.
    pub shown: String,
    pub question: Option<Question>,
    /// The targets of the element that was last picked, until they are taken.
    pub picked: Option<Vec<Target>>,
    /// The person has done something to a page.
    pub has_been_used: bool,
}

pub(super) async fn record(
    project: &Project,
    options: &RecordOptions,
    draft: RecordingFile,
    mut controls: Option<UnboundedReceiver<Control>>,
    emit: &dyn Fn(RecordEvent<'_>),
    cancel: &CancellationToken,
) -> Result<Recording> {
    let browser = AppOptions { url: Some(draft.app.to_string()), ..options.app.clone() };
    let authoring = AuthoringSession::open(project, &browser, options.debugging_port).await?;
    let (first, start) = (draft.head.actor.as_ref().map(|actor| actor.person.clone()), draft.start.to_string());
    let (mut session, mut incoming) = Session::new(project, authoring, draft, Purpose::Recording, emit);
    (session.has_window, session.is_streamed) = (options.app.headed, controls.is_some());
    session.is_driven = options.debugging_port.is_some();
    let opened = cancel.run_until_cancelled(session.user_context(first, &start)).await;
    opened.ok_or_else(|| Error::Request("nothing was recorded".into()))??;
    emit(RecordEvent::Ready);
    let (mut ended, mut has_signed_in) = (None, false);

    while session.mode != Mode::Off && !session.tabs.is_empty() && session.host.browser.is_alive() {
        let is_ending = cancel.is_cancelled();
        let next_control = async { controls.as_mut()?.recv().await };
        tokio::select! {
            biased;
            Some((person, notice)) = incoming.recv() => match notice {
                // A page that keeps moving must not keep the recording from ending.
                WatchEvent::Picture { .. } if is_ending && ended.get_or_insert_with(Instant::now).elapsed() > LAST_WORDS => break,
                notice => session.notice(person, notice).await?,
            },
            Some(control) = next_control => {
                let is_command = matches!(control, Control::Command(_));
                if let Err(error) = session.control(control).await {
                    session.warn(error);
                }
                is_command.then(|| session.show_state());
            }
            () = tokio::time::sleep(LAST_WORDS) => {
                if is_ending {
                    break;
                } else if session.has_window {
                    // It cannot be asked any more once the person has closed it.
                    has_signed_in = session.has_signed_in(LAST_WORDS).await.unwrap_or(has_signed_in);
                }
                continue;
            }
        }
        if incoming.is_empty() {
            session.save()?;
            session.is_streamed.then(|| session.show_panel());
        }
    }
    let Script { flow, secrets, alternatives, .. } = session.save()?;
    let stored = session.writes.stored_values(&session.journal.entries);
    let has_signed_in = session.has_signed_in(LONGEST_SIGN_IN).await.unwrap_or(has_signed_in);
    let (path, url, secrets) = (session.draft.path, session.draft.app.to_string(), secrets.into_iter().collect());
    Ok(Recording { path, url, steps: flow.steps.len(), secrets, stored, has_signed_in, alternatives })
}

impl<'a, H: Host> Session<'a, H> {
    /// With what its pages will report.
    pub fn new(
        project: &'a Project,
        host: H,
        draft: RecordingFile,
        purpose: Purpose,
        emit: &'a dyn Fn(RecordEvent<'_>),
    ) -> (Self, UnboundedReceiver<Notice>) {
        let (notices, incoming) = unbounded_channel();
        let session = Self {
            project,
            purpose,
            emit,
            draft,
            journal: Journal::default(),
            mode: Mode::Recording,
            uses_clipboard: false,
            tabs: HashMap::new(),
            current: String::new(),
            contexts: HashMap::new(),
            notices,
            host,
            saved: String::new(),
            writes: Arc::default(),
            has_window: false,
            is_driven: false,
            is_streamed: false,
            shown: String::new(),
            question: None,
            picked: None,
            has_been_used: false,
        };
        (session, incoming)
    }

    /// `page` is the context's only tab.
    pub fn watch(&mut self, person: Option<String>, context: &Context, page: &Page) {
        let (sender, mut receiver) = unbounded_channel();
        let (all, whose) = (self.notices.clone(), person.clone());
        tokio::spawn(async move {
            while let Some(notice) = receiver.recv().await {
                _ = all.send((whose.clone(), notice));
            }
        });
        context.watch(sender);
        self.current = page.id().to_owned();
        self.tabs.insert(self.current.clone(), Tab::new(page.clone(), person, None));
    }

    /// Opens a window for somebody, signed in and at `start`.
    pub async fn user_context(&mut self, person: Option<String>, start: &str) -> Result<()> {
        let options = ContextOptions {
            recordable: true,
            is_streamed: self.is_streamed,
            clipboard: true,
            ..self.host.context_options()
        };
        let (context, page) = self.host.open(person.as_deref(), options).await?;
        if self.has_window {
            // A tiling window manager may refuse, and that is no matter.
            _ = page.fit_window().await;
        }
        self.watch(person.clone(), &context, &page);
        context.inspect(Arc::clone(&self.writes) as _, Inspection::Network).await?;
        self.contexts.insert(person, context);
        // The watcher takes this for a typed address, which makes it the person's first step.
        Ok(page.begin_goto(start, &self.host.deadline()).await?)
    }

    pub async fn add(&mut self, entry: Entry) {
        self.has_been_used |= self.mode != Mode::Off;
        if matches!(self.mode, Mode::Picking | Mode::Resting)
            || (self.mode, self.purpose) == (Mode::Off, Purpose::Debugging)
        {
            return;
        }
        // The steps that follow in the flow are the acting person's, and must stay so.
        if self.purpose == Purpose::Debugging
            && entry.person.as_ref() != self.draft.head.actor.as_ref().map(|it| &it.person)
        {
            return self.warn("only the window of the person who is acting is recorded");
        }
        if self.mode == Mode::Paused
            && !matches!(
                entry.action,
                Action::Popup(_) | Action::OpenTab(_) | Action::Expect(_) | Action::Screenshot(_)
            )
        {
            return;
        }
        if matches!(entry.action, Action::Expect(_)) && self.mode == Mode::Pointing {
            self.mode = Mode::Recording;
        }
        // A popup that a script fills has no address to show first.
        if let Some(opening) = self.tabs.get_mut(&entry.tab).and_then(|tab| tab.opening.take()) {
            self.journal.add(Entry::new(opening, &entry.tab, entry.person.as_deref()));
        }
        self.current.clone_from(&entry.tab);
        self.journal.add(entry);
        let Some(last) = self.journal.entries.last_mut() else { return };
        if let Some((person, text)) = last.person.as_deref().zip(last.text()) {
            let names: &[&str] = match last.action {
                Action::Goto(_) => &["link"],
                _ if last.secret.is_some() => &["password", "code", "mail_code"],
                _ => &["email", "username", "code", "mail_code"],
            };
            last.personal = self.host.recognise(person, text, names).await;
        }
    }

    /// True if a password has just been typed, and the page asks for none now. Nothing, if the page does not say in time.
    async fn has_signed_in(&self, patience: Duration) -> Option<bool> {
        let latest = self.journal.entries.iter().rev().filter(|entry| !entry.action.is_expectation());
        latest.take(STEPS_OF_A_SIGN_IN).find(|entry| entry.secret.is_some())?;
        let (page, deadline) = (&self.tabs.get(&self.current)?.page, Deadline::new(patience, patience));
        let field = Target { only_visible: true, ..Target::by_css("input[type=password]") };
        page.settle(&deadline).await.ok()?;
        page.count(&field, &deadline).await.ok().map(|count| count == 0)
    }

    pub fn is_paused(&self) -> bool {
        self.mode == Mode::Paused
    }

    pub fn is_pointing(&self) -> bool {
        self.mode == Mode::Pointing
    }

    pub async fn command(&mut self, tab: &str, command: Command) -> Result<()> {
        let Tab { page, person, url, .. } = &self.tabs[tab];
        let (page, person, deadline) = (page.clone(), person.clone(), self.host.deadline());
        let toggled = |mode| if self.mode == mode { Mode::Recording } else { mode };
        match command {
            Command::Point if self.purpose == Purpose::Picking => {
                self.mode = if self.mode == Mode::Picking { Mode::Resting } else { Mode::Picking }
            }
            Command::Stop if self.purpose == Purpose::Debugging => self.mode = Mode::Resting,
            Command::Point => self.mode = toggled(Mode::Pointing),
            Command::Pause => self.mode = toggled(Mode::Paused),
            Command::Stop => self.mode = Mode::Off,
            // A recording of its own keeps the step that opens the app.
            Command::Undo => self.journal.undo(usize::from(self.purpose == Purpose::Recording)),
            Command::ExpectAddress => {
                let expect = Expect::that(Condition::Url(self.draft.shorten(url).into()));
                self.add(Entry::new(Action::Expect(expect), tab, person.as_deref())).await;
            }
            Command::Screenshot(label) => {
                let is_taken = |label: &String| {
                    self.journal.entries.iter().any(
                        |it| matches!(&it.action, Action::Screenshot(shot) if fs::slug(&shot.label) == fs::slug(label)),
                    )
                };
                let stem = if label.is_empty() { "page".to_owned() } else { label };
                let label = fs::numbered(&stem, " ").find(|label| !is_taken(label));
                let shot = Screenshot { label: label.expect("the numbers do not end"), ..Screenshot::default() };
                self.add(Entry::new(Action::Screenshot(shot), tab, person.as_deref())).await;
            }
            Command::ActAs(other) => match self.tabs.values().find(|tab| tab.person.as_ref() == Some(&other)) {
                Some(theirs) => {
                    theirs.page.bring_to_front(&deadline).await?;
                    self.current = theirs.page.id().to_owned();
                }
                None => {
                    let start = self.project.config.people.get(&other).and_then(|person| person.start.as_deref());
                    let start = self.host.environment().resolve(start.unwrap_or("./")).map_err(Error::Request)?;
                    self.user_context(Some(other), start.as_str()).await?;
                }
            },
            // Done as the person would do it, and recognised as theirs when it comes back from the page.
            Command::Insert(name) => {
                let value = self.host.value(person.as_deref().unwrap_or_default(), &name).await?;
                match name.as_str() {
                    "link" => page.begin_goto(&value, &deadline).await?,
                    _ => page.type_text(&Type { value, ..Type::default() }, false, &deadline).await?,
                }
            }
        }
        Ok(())
    }

    pub fn recorder_state(&self, tab: &Tab) -> Value {
        let config = &self.project.config;
        let strategies = config
            .recorder
            .targets
            .iter()
            .chain(DEFAULT_STRATEGIES.iter().filter(|it| !config.recorder.targets.contains(it)));
        let typed = self
            .journal
            .entries
            .iter()
            .filter(|entry| entry.secret.is_none() && matches!(entry.action, Action::Fill(_)));
        let has_toolbar =
            self.purpose != Purpose::Debugging || matches!(self.mode, Mode::Recording | Mode::Paused | Mode::Pointing);
        let toolbar = json!({
            "steps": self.journal.entries.len(),
            "acting": tab.person,
            "people": self.host.people(),
            "only_picks": self.purpose == Purpose::Picking,
            "values": tab.person.as_deref().map(|person| self.host.values_of(person)).unwrap_or_default(),
        });
        json!({
            "mode": self.mode,
            "strategies": Vec::from_iter(strategies),
            "test_id_attribute": self.host.context_options().test_id_attribute,
            "is_driven": self.is_driven,
            "is_streamed": self.is_streamed,
            "typed": Vec::from_iter(typed.filter_map(Entry::text).map(str::trim)),
            "toolbar": (self.has_window && has_toolbar).then_some(toolbar),
        })
    }

    pub fn show_state(&self) {
        self.tabs.values().for_each(|tab| tab.page.tell_recorder("configure", &self.recorder_state(tab)));
    }

    pub fn save(&mut self) -> Result<Script> {
        let mut script = script::write(&self.draft, &self.journal.entries, self.uses_clipboard);
        if script.flow.steps.is_empty() {
            script
                .flow
                .steps
                .push(Action::Goto(Goto { url: self.draft.shorten(self.draft.start.as_str()), status: None }).into());
        }
        let text = script.flow.to_yaml();
        if text != self.saved {
            write_file(&self.draft.path, &text)?;
            self.saved = text;
            (self.emit)(RecordEvent::Steps(&script.flow.steps.iter().map(yaml::step_line).collect::<Vec<_>>()));
            self.show_state();
        }
        Ok(script)
    }

    pub fn warn(&self, problem: impl std::fmt::Display) {
        (self.emit)(RecordEvent::Warning(&self.host.mask(problem)));
    }
}
