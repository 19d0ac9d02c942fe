//! What an expression can stand for.

use std::rc::Rc;

use indexmap::IndexMap;

use super::memory::{ArrayId, ObjectId};
use super::{ScopeId, Template};
use crate::import::playwright::api::Handle;
use crate::import::playwright::syntax::{Class, Function};
use crate::import::problem::Problem;

#[derive(Clone)]
pub enum Value {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(Template),
    Regex {
        pattern: Template,
        flags: String,
    },
    /// `Date.now()`: good in a string, but no number to reckon with.
    Now(Template),
    /// `Math.random()`, and the same in base 36. Only a part of the latter is of use.
    Random,
    RandomDigits,
    Array(ArrayId),
    Object(ObjectId),
    /// An array as it stood when it was passed to Playwright.
    List(Vec<Value>),
    /// An object as it stood when it was passed to Playwright.
    Record(IndexMap<String, Value>),
    Function(Closure),
    Getter(Closure),
    Class(Rc<ClassValue>),
    /// Something of Node or Playwright by its dotted name, such as `test.describe`.
    Builtin(String),
    /// A module that is not read, by its name.
    Module(String),
    Handle(Handle),
    /// A variable that could not be worked out. It costs only the tests that use it.
    Unknown(Rc<Problem>),
}

#[derive(Clone)]
pub struct Closure {
    pub function: Rc<Function>,
    pub scope: ScopeId,
}

pub struct ClassValue {
    pub class: Rc<Class>,
    pub base: Option<Rc<ClassValue>>,
    pub scope: ScopeId,
}

impl Value {
    pub fn string(text: &str) -> Self {
        Self::String(Template::literal(text))
    }

    /// The value where a string is wanted.
    pub fn text(&self) -> Option<Template> {
        match self {
            Self::String(text) => Some(text.clone()),
            Self::Handle(Handle::Reading(reading)) => reading.variable.as_deref().map(Template::variable),
            Self::Handle(Handle::Reply(reply)) => reply.variable.as_deref().map(Template::variable),
            _ => None,
        }
    }

    /// The value as it shows inside a string. `undefined` is refused, as it means that something was not followed.
    pub fn shown(&self) -> Option<Template> {
        match self {
            Self::Bool(value) => Some(Template::literal(&value.to_string())),
            Self::Number(number) if number.is_finite() => Some(Template::literal(&(number + 0.0).to_string())),
            Self::Now(text) => Some(text.clone()),
            other => other.text(),
        }
    }

    pub fn constant(&self) -> Option<String> {
        self.text()?.constant()
    }

    /// None if it is known only when the test runs.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Undefined | Self::Null => Some(false),
            Self::Bool(value) => Some(*value),
            Self::Number(number) => Some(*number != 0.0 && !number.is_nan()),
            Self::String(text) => text.constant().map(|text| !text.is_empty()),
            Self::Handle(Handle::Page(_) | Handle::Locator(_)) => Some(true),
            Self::Handle(_) | Self::Builtin(_) | Self::Module(_) | Self::Unknown(_) => None,
            _ => Some(true),
        }
    }

    /// None unless it is plain data that is all known.
    pub fn json(&self) -> Option<serde_json::Value> {
        Some(match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => (*number as i64).into(),
            Self::Number(number) => serde_json::Number::from_f64(*number)?.into(),
            Self::String(text) => text.constant()?.into(),
            Self::List(items) => items.iter().map(Self::json).collect::<Option<_>>()?,
            Self::Record(entries) => {
                entries.iter().map(|(key, value)| Some((key.clone(), value.json()?))).collect::<Option<_>>()?
            }
            _ => return None,
        })
    }

    /// For messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Undefined => "undefined",
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(text) if text.constant().is_none() => "a string that is known only when the test runs",
            Self::String(_) => "a string",
            Self::Regex { .. } => "a regular expression",
            Self::Now(_) => "the time",
            Self::Random | Self::RandomDigits => "a random number",
            Self::Array(_) | Self::List(_) => "an array",
            Self::Object(_) | Self::Record(_) => "an object",
            Self::Function(_) | Self::Getter(_) => "a function",
            Self::Class(_) => "a class",
            Self::Handle(handle) => handle.kind(),
            Self::Builtin(_) | Self::Module(_) | Self::Unknown(_) => "a value from outside the file",
        }
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Self::Handle(handle)
    }
}
