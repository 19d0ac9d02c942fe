//! A step, and what can be asked of any kind of step.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::short::{self, Short, Shorthand};
use super::*;

/// One thing to do or to expect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    /// Why the step is there, in your words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent: Option<String>,
    /// How long this step may wait.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout: Option<Time>,
    /// For an action: pass it over if its target is not there after a second, or after `timeout`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// For `expect`: if it does not hold, go on, and fail at the end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub soft: bool,
}

/// Steps in a file that is no flow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Steps(
    #[serde(with = "short::each")]
    #[schemars(with = "Vec<Short<Step>>")]
    pub Vec<Step>,
);

impl Steps {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

// A flow has tens of steps, so boxing the variants would save nothing that matters and clutter every match.
#[allow(clippy::large_enum_variant)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Open a path of the app, or a whole address.
    #[serde(with = "short")]
    #[schemars(with = "Short<Goto>")]
    Goto(Goto),
    /// Go back in the tab's history.
    Back {},
    /// Go forward in the tab's history.
    Forward {},
    Reload {},
    #[serde(with = "short")]
    #[schemars(with = "Short<Click>")]
    Click(Click),
    #[serde(with = "short")]
    #[schemars(with = "Short<Hover>")]
    Hover(Hover),
    /// Replace a field's content.
    Fill(Fill),
    /// Set several fields of any kind: text, select, checkbox or radio.
    FillForm(FillForm),
    /// Press a key for each character.
    #[serde(with = "short")]
    #[schemars(with = "Short<Type>")]
    Type(Type),
    /// Press a key or a combination, such as Enter or Control+A.
    #[serde(with = "short")]
    #[schemars(with = "Short<Press>")]
    Press(Press),
    /// Hold a key down, until `key_up`.
    KeyDown(#[schemars(extend("format" = "key"))] String),
    KeyUp(#[schemars(extend("format" = "key"))] String),
    /// Press a mouse button, and hold it until `pointer_up`.
    #[serde(with = "short")]
    #[schemars(with = "Short<Pointer>")]
    PointerDown(Pointer),
    #[serde(with = "short")]
    #[schemars(with = "Short<Pointer>")]
    PointerMove(Pointer),
    #[serde(with = "short")]
    #[schemars(with = "Short<Pointer>")]
    PointerUp(Pointer),
    /// Choose in a select element.
    Select(Select),
    /// Make a checkbox or radio button checked. A string is its label.
    #[serde(with = "short")]
    #[schemars(with = "Short<Toggle>")]
    Check(Toggle),
    #[serde(with = "short")]
    #[schemars(with = "Short<Toggle>")]
    Uncheck(Toggle),
    Focus(Target),
    Blur(Target),
    /// Bring an element into view, or scroll it or the page.
    #[serde(with = "short")]
    #[schemars(with = "Short<Scroll>")]
    Scroll(Scroll),
    Drag(Box<Drag>),
    Upload(Upload),
    /// Drop files on an element, as from the desktop.
    Drop(DropFiles),
    /// Click the target, if there is one, and wait for the file.
    #[serde(with = "short")]
    #[schemars(with = "Short<Target>")]
    Download(Target),
    /// Wait for a condition that is no part of what the flow proves.
    #[serde(with = "short")]
    #[schemars(with = "Short<Wait>")]
    WaitFor(Wait),
    Resize(Size),
    /// Run JavaScript in the page.
    #[serde(with = "short")]
    #[schemars(with = "Short<Evaluate>")]
    Evaluate(Evaluate),
    #[serde(with = "short")]
    #[schemars(with = "Short<Screenshot>")]
    Screenshot(Screenshot),
    /// Say how to answer the next alert, confirm or prompt. It goes before the step that opens one.
    #[serde(with = "short")]
    #[schemars(with = "Short<Dialog>")]
    Dialog(Dialog),
    /// Wait for the next tab or window that the app opens, give it this name and switch to it.
    Popup(String),
    /// Open an empty tab under this name and switch to it.
    OpenTab(String),
    /// Switch to a named tab. The first is `main`.
    Tab(String),
    /// Close the current tab.
    CloseTab {},
    /// Let another person act, in a browser context of their own.
    #[serde(with = "short")]
    #[schemars(with = "Short<As>")]
    As(As),
    /// Put text on the clipboard.
    Clipboard(String),
    /// Check, store or change one of the app's cookies.
    Cookie(CookieStep),
    /// Answer the page's requests in place of the server.
    Mock(Mock),
    /// Take the server's part on a WebSocket.
    MockSocket(MockSocket),
    /// Take the network away, or with `false` bring it back.
    Offline(bool),
    /// Make the page's requests fail.
    #[serde(with = "short")]
    #[schemars(with = "Short<Requests>")]
    Block(Requests),
    /// Make a plain HTTP call, and check the reply.
    #[serde(with = "short")]
    #[schemars(with = "Short<Request>")]
    Request(Request),
    /// Run a script or a bot, and check what it reports. A string is a name from trodden.yaml.
    #[serde(with = "short")]
    #[schemars(with = "Short<Command>")]
    Command(Command),
    /// Keep a value from the page, for `{{name}}` in later steps.
    Store(Store),
    /// Run another flow's steps here.
    #[serde(with = "short")]
    #[schemars(with = "Short<Use>")]
    Use(Use),
    /// Wait until something holds, and fail if it does not.
    #[serde(with = "short")]
    #[schemars(with = "Short<Expect>")]
    Expect(Expect),
}

impl Action {
    /// The element that the action is done to or says something about.
    pub fn target(&self) -> Option<&Target> {
        let target = match self {
            Self::Click(Click { target, .. })
            | Self::Hover(Hover { target, .. })
            | Self::Fill(Fill { target, .. })
            | Self::Type(Type { target, .. })
            | Self::Press(Press { target, .. })
            | Self::Select(Select { target, .. })
            | Self::Check(Toggle { target, .. })
            | Self::Uncheck(Toggle { target, .. })
            | Self::Scroll(Scroll { target, .. })
            | Self::Upload(Upload { target, .. })
            | Self::Drop(DropFiles { target, .. })
            | Self::PointerDown(Pointer { target, .. })
            | Self::PointerMove(Pointer { target, .. })
            | Self::PointerUp(Pointer { target, .. })
            | Self::Evaluate(Evaluate { target, .. })
            | Self::Store(Store { target, .. })
            | Self::Focus(target)
            | Self::Blur(target)
            | Self::Download(target) => target,
            Self::Drag(drag) => &drag.target,
            Self::Screenshot(screenshot) => screenshot.of.as_ref()?,
            Self::Expect(expect) | Self::WaitFor(Wait::Until(expect)) => expect.target()?,
            _ => return None,
        };
        (!target.is_empty()).then_some(target)
    }

    /// The same action on another element.
    pub fn with_target(&self, target: &Target) -> Option<Self> {
        self.target()?;
        let mut action = self.clone();
        let place = match &mut action {
            Self::Click(Click { target, .. })
            | Self::Hover(Hover { target, .. })
            | Self::Fill(Fill { target, .. })
            | Self::Type(Type { target, .. })
            | Self::Press(Press { target, .. })
            | Self::Select(Select { target, .. })
            | Self::Check(Toggle { target, .. })
            | Self::Uncheck(Toggle { target, .. })
            | Self::Scroll(Scroll { target, .. })
            | Self::Upload(Upload { target, .. })
            | Self::Drop(DropFiles { target, .. })
            | Self::PointerDown(Pointer { target, .. })
            | Self::PointerMove(Pointer { target, .. })
            | Self::PointerUp(Pointer { target, .. })
            | Self::Evaluate(Evaluate { target, .. })
            | Self::Store(Store { target, .. })
            | Self::Focus(target)
            | Self::Blur(target)
            | Self::Download(target) => target,
            Self::Expect(expect) | Self::WaitFor(Wait::Until(expect)) => match &mut expect.condition {
                Condition::Element(target, _) | Condition::Accessible(target, _) | Condition::Aria(target, _) => target,
                _ => return None,
            },
            Self::Drag(drag) => &mut drag.target,
            Self::Screenshot(screenshot) => screenshot.of.as_mut()?,
            _ => return None,
        };
        place.clone_from(target);
        Some(action)
    }

    /// Every element that the action names, its own target first.
    pub fn targets(&self) -> Vec<Target> {
        let others = match self {
            Self::FillForm(form) => form.fields().into_iter().map(|field| field.target).collect(),
            Self::Drag(drag) => drag.to.iter().cloned().collect(),
            Self::Screenshot(screenshot) => screenshot.mask.to_vec(),
            _ => Vec::new(),
        };
        self.target().cloned().into_iter().chain(others).collect()
    }

    /// The elements that the action operates. Those that it reads or checks are what a flow proves, and are never healed.
    pub fn healable_targets(&self) -> Vec<Target> {
        match self {
            Self::FillForm(_) => self.targets(),
            Self::Evaluate(_) => Vec::new(),
            _ => self.target().filter(|_| self.acts()).cloned().into_iter().collect(),
        }
    }

    /// With `new` in the place of `old`, which is one of [`Self::healable_targets`].
    pub fn retargeted(&self, old: &Target, new: &Target) -> Option<Self> {
        let Self::FillForm(form) = self else {
            return self.healable_targets().contains(old).then(|| self.with_target(new))?;
        };
        let mut fields = form.fields();
        fields.iter_mut().find(|field| field.target == *old)?.target = new.clone();
        Some(Self::FillForm(if matches!(form, FillForm::ByLabel(_)) {
            FillForm::of(fields)
        } else {
            FillForm::ByTarget(fields)
        }))
    }

    /// An action for each field of a form, or else just this one.
    pub fn field_by_field(&self) -> Vec<Self> {
        let Self::FillForm(form) = self else { return vec![self.clone()] };
        form.fields().into_iter().map(|field| Self::FillForm(FillForm::ByTarget(vec![field]))).collect()
    }

    /// The variables that the action sets.
    pub fn stores(&self) -> Vec<&str> {
        match self {
            Self::Store(store) => vec![&store.variable],
            Self::Evaluate(evaluate) => Vec::from_iter(evaluate.variable.as_deref()),
            Self::Cookie(cookie) => Vec::from_iter(cookie.variable.as_deref()),
            Self::Request(request) => request.store.keys().map(String::as_str).collect(),
            Self::Expect(expect) | Self::WaitFor(Wait::Until(expect)) => match &expect.condition {
                Condition::Request(RequestCheck { store, .. }) | Condition::Socket(_, SocketCheck { store, .. }) => {
                    store.keys().map(String::as_str).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The files that the action reads, as it writes their paths.
    pub fn files(&self) -> Vec<&String> {
        match self {
            Self::Upload(Upload { files, .. }) | Self::Drop(DropFiles { files, .. }) => files.iter().collect(),
            Self::Mock(mock) => mock.file.iter().chain(&mock.har).collect(),
            Self::Request(request) => request.files.values().collect(),
            _ => Vec::new(),
        }
    }

    /// True for a step that does something to the page.
    pub fn acts(&self) -> bool {
        use Action::*;
        match self {
            Goto(_) | Back {} | Forward {} | Reload {} | Resize(_) | Evaluate(_) | Scroll(_) | Drag(_) | Upload(_) => {
                true
            }
            Click(_) | Hover(_) | Fill(_) | FillForm(_) | Type(_) | Press(_) | Select(_) => true,
            Check(_) | Uncheck(_) | Focus(_) | Blur(_) | Drop(_) | Offline(_) => true,
            KeyDown(_) | KeyUp(_) | PointerDown(_) | PointerMove(_) | PointerUp(_) => true,
            Download(target) => !target.is_empty(),
            _ => false,
        }
    }

    /// The files and flows that it names by paths from its flow's folder.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let paths = match self {
            Self::Use(other) => vec![&mut other.flow],
            Self::Upload(Upload { files, .. }) | Self::Drop(DropFiles { files, .. }) => files.0.iter_mut().collect(),
            Self::Mock(mock) => mock.file.iter_mut().chain(&mut mock.har).collect(),
            Self::Request(request) => request.files.values_mut().collect(),
            _ => Vec::new(),
        };
        paths.into_iter().filter(|path| !path.starts_with("{{") && std::path::Path::new(path).is_relative())
    }

    /// True if the step is a part of what its flow proves.
    pub fn is_expectation(&self) -> bool {
        match self {
            Self::Request(request) => !is_default(&request.expect),
            Self::Cookie(cookie) => !is_default(&cookie.expect),
            Self::Command(command) => command.expect.goes_beyond_status(),
            _ => matches!(self, Self::Expect(_)),
        }
    }

    pub fn needs(&self) -> Option<Capability> {
        match self {
            Self::Upload(_) | Self::Drop(_) => Some(Capability::Uploads),
            Self::Download(_) => Some(Capability::Downloads),
            Self::Mock(_) | Self::Block(_) | Self::MockSocket(_) => Some(Capability::Network),
            Self::Clipboard(_) | Self::Store(Store { from: StoreFrom::Clipboard, .. }) => Some(Capability::Clipboard),
            Self::Expect(expect) | Self::WaitFor(Wait::Until(expect)) => match expect.condition {
                Condition::Clipboard(_) => Some(Capability::Clipboard),
                Condition::Request(_) | Condition::Socket(..) => Some(Capability::Network),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Step {
    pub fn from_value(value: &serde_json::Value) -> Result<Self, String> {
        short::deserialize(value).map_err(|error| error.to_string())
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, intent: None, timeout: None, optional: false, soft: false }
    }
}

const BARE_STEPS: [&str; 7] = ["back", "forward", "reload", "close_tab", "download", "pointer_down", "pointer_up"];

impl Shorthand for Step {
    fn expand(word: String) -> Result<Self, String> {
        serde_json::from_value(serde_json::json!({ word: {} })).map_err(|error| error.to_string())
    }

    fn abbreviation(&self) -> Option<String> {
        let written = serde_json::to_value(&self.action).ok()?;
        BARE_STEPS.into_iter().find(|word| written.get(word).is_some()).map(str::to_owned)
    }

    fn text_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": BARE_STEPS })
    }
}

impl Action {
    pub fn runs_script(&self) -> bool {
        matches!(
            self,
            Self::Evaluate(_)
                | Self::Expect(Expect { condition: Condition::Script { .. }, .. })
                | Self::WaitFor(Wait::Until(Expect { condition: Condition::Script { .. }, .. }))
        )
    }
}

impl Action {
    /// True if the tab's document ends with it.
    pub fn leaves_page(&self) -> bool {
        matches!(self, Self::Goto(_) | Self::Reload {} | Self::Back {} | Self::Forward {} | Self::CloseTab {})
    }
}
