//! Running scripts in a page, whatever the protocol.

use std::sync::Arc;

use serde_json::Value;

use super::Handle;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum World {
    App,
    /// It shares the DOM, and the app can neither see nor patch it.
    Own,
}

/// It runs in each document before the app's code, and at once in those that are there.
#[derive(Clone)]
pub(crate) struct StartScript {
    pub source: Arc<str>,
    pub world: World,
    pub binding: Option<Binding>,
    /// In workers too, where the browser allows that.
    pub is_for_workers: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum ScriptScope<'a> {
    Context(&'a str),
    Tab(&'a str),
}

/// A function through which a script sends text to Rust.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    Tap,
    SocketMock,
    Recorder,
}

pub(crate) enum Code {
    /// In the app's world it is only for a tab's main frame.
    Expression(String),
    /// It is called with the subject, if there is one, and then the arguments. In the app's world it needs a subject.
    Function { source: String, subject: Option<Subject>, arguments: Vec<Value>, gives_json: bool },
}

pub(crate) enum Subject {
    Node(Handle),
    Object(Handle),
}

/// What code has given, once any promise is settled.
#[derive(Default)]
pub(crate) struct Evaluated {
    /// Absent for `undefined`, and for an object that was not asked for as JSON.
    pub value: Option<Value>,
    pub object: Option<Handle>,
    pub is_function: bool,
    pub is_truthy: bool,
    pub is_thrown: bool,
    /// As a console shows it.
    pub description: String,
}

pub(crate) struct Node {
    pub handle: Handle,
    /// The frame that it shows, if it is an iframe.
    pub content: Option<String>,
}

impl Evaluated {
    pub fn is_truthy(value: &Value) -> bool {
        !(value.is_null() || value == false || value == "" || value.as_f64() == Some(0.0))
    }
}

impl World {
    /// By which browsers know our own.
    pub const NAME: &str = "trodden";
}

impl StartScript {
    pub fn new(world: World, source: impl Into<Arc<str>>) -> Self {
        Self { source: source.into(), world, binding: None, is_for_workers: false }
    }

    pub fn reporting(self, binding: Binding) -> Self {
        Self { binding: Some(binding), ..self }
    }
}

impl Binding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tap => "troddenTap",
            Self::SocketMock => "troddenSocket",
            Self::Recorder => "troddenReport",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Tap, Self::SocketMock, Self::Recorder].into_iter().find(|it| it.name() == name)
    }
}

impl Code {
    /// For a function that takes and gives JSON.
    pub fn call(source: impl Into<String>, arguments: Vec<Value>) -> Self {
        Self::Function { source: source.into(), subject: None, arguments, gives_json: true }
    }
}
