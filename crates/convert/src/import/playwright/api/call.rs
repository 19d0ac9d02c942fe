//! The arguments of a call into Playwright. They are taken one by one, and whatever is left is an error.

use std::collections::VecDeque;
use std::time::Duration;

use indexmap::IndexMap;
use trodden_flow::{Point, Size, Text, TextRule, TextTest, Time};

use super::Handle;
use super::locator::Locator;
use crate::import::playwright::language::{Closure, Value};
use crate::import::problem::{Problem, Result, Span};

pub struct Call {
    pub name: String,
    pub span: Span,
    /// What the method is called on, as it is named in messages. Empty for a function.
    pub receiver: &'static str,
    /// The time limit of the `expect.poll` that this is the matcher of.
    pub outer_timeout: Option<Time>,
    arguments: VecDeque<Value>,
    options: Option<IndexMap<String, Value>>,
}

/// Something that an argument or an option can be read as.
pub trait Argument: Sized {
    const WANTED: &'static str;

    fn read(value: &Value) -> Option<Self>;
}

impl Call {
    pub fn new(name: &str, arguments: VecDeque<Value>, span: Span) -> Self {
        Self { name: name.to_owned(), span, receiver: "", outer_timeout: None, arguments, options: None }
    }

    pub fn peek(&self) -> Option<&Value> {
        self.arguments.front()
    }

    pub fn next<T: Argument>(&mut self) -> Result<T> {
        let value = self.arguments.pop_front().unwrap_or(Value::Undefined);
        T::read(&value)
            .ok_or_else(|| self.problem(format!("`{}` needs {} here, not {}", self.name, T::WANTED, value.kind())))
    }

    /// The next argument, if it is of this kind.
    pub fn next_if<T: Argument>(&mut self) -> Option<T> {
        let read = T::read(self.peek()?)?;
        self.arguments.pop_front();
        Some(read)
    }

    /// From the object that follows the arguments taken so far.
    pub fn option<T: Argument>(&mut self, key: &str) -> Result<Option<T>> {
        match self.options().shift_remove(key) {
            None | Some(Value::Undefined) => Ok(None),
            Some(value) => T::read(&value)
                .map(Some)
                .ok_or_else(|| self.problem(format!("the option `{key}` needs {}, not {}", T::WANTED, value.kind()))),
        }
    }

    pub fn flag(&mut self, key: &str) -> Result<bool> {
        Ok(self.option(key)?.unwrap_or(false))
    }

    /// Takes the option `strict`, which is needed before the arguments in front of it are read.
    pub fn takes_strict(&mut self) -> bool {
        let Some(Value::Record(options)) = self.arguments.back_mut() else { return false };
        options.shift_remove("strict").is_some_and(|strict| strict.truth() != Some(false))
    }

    pub fn timeout(&mut self) -> Result<Option<Time>> {
        match self.option::<Time>("timeout")? {
            Some(time) if time.0.is_zero() => Err(Problem::unsupported("waiting without a time limit", self.span)),
            other => Ok(other.or(self.outer_timeout)),
        }
    }

    fn options(&mut self) -> &mut IndexMap<String, Value> {
        let record = if self.options.is_none() { self.next_if() } else { None };
        self.options.get_or_insert_with(|| record.unwrap_or_default())
    }

    /// For a call whose arguments make no difference to a flow.
    pub fn ignore_rest(&mut self) {
        self.arguments.clear();
    }

    pub fn finish(&mut self) -> Result<()> {
        let unread = self.options().iter().find(|(_, value)| !matches!(value, Value::Undefined));
        if let Some(key) = unread.map(|(key, _)| key.clone()) {
            return Err(Problem::unsupported(format!("the option `{key}` of `{}`", self.name), self.span));
        }
        match self.arguments.iter().find(|value| !matches!(value, Value::Undefined)) {
            Some(value) => {
                Err(Problem::unsupported(format!("{} as an argument of `{}`", value.kind(), self.name), self.span))
            }
            None => Ok(()),
        }
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(message, self.span)
    }

    pub fn unsupported(&self) -> Problem {
        match self.receiver {
            "" => Problem::unsupported(format!("`{}`", self.name), self.span),
            receiver => Problem::unsupported(format!("`{}` on {receiver}", self.name), self.span),
        }
    }
}

/// A string that is all known, not escaped. A plain `String` is escaped and may hold placeholders.
pub struct Constant(pub String);

macro_rules! arguments {
    ($($type:ty, $wanted:literal, $pattern:pat => $read:expr;)+) => {$(
        impl Argument for $type {
            const WANTED: &'static str = $wanted;

            #[allow(unreachable_patterns)]
            fn read(value: &Value) -> Option<Self> {
                match value {
                    $pattern => $read,
                    _ => None,
                }
            }
        }
    )+};
}

arguments! {
    Value, "a value", value => Some(value.clone());
    bool, "true or false", Value::Bool(value) => Some(*value);
    f64, "a number", Value::Number(number) => number.is_finite().then_some(*number);
    i32, "a whole number", Value::Number(number) => whole(*number);
    u32, "a whole number from 0", Value::Number(number) => whole(*number);
    u16, "a status", Value::Number(number) => whole(*number);
    u8, "a small whole number", Value::Number(number) => whole(*number);
    String, "a string", value => Some(value.text()?.written().to_owned());
    Constant, "a constant string", value => value.constant().map(Constant);
    Text, "a string or a regular expression without the flags v and y", value => text(value);
    Time, "milliseconds, up to a day", Value::Number(millis) => time(*millis);
    Point, "`{ x, y }`", Value::Record(entries) => pair(entries, "x", "y").map(|(x, y)| Point { x, y });
    Size, "`{ width, height }`", Value::Record(entries) =>
        pair(entries, "width", "height").map(|(width, height)| Size { width, height });
    Closure, "a function", Value::Function(closure) => Some(closure.clone());
    Locator, "a locator", Value::Handle(Handle::Locator(locator)) => Some((**locator).clone());
    IndexMap<String, Value>, "an object", Value::Record(entries) => Some(entries.clone());
    IndexMap<String, String>, "an object of strings", Value::Record(entries) =>
        entries.iter().map(|(key, value)| Some((key.clone(), value.shown()?.written().to_owned()))).collect();
    IndexMap<String, Text>, "an object of strings and regular expressions", Value::Record(entries) =>
        entries.iter().map(|(key, value)| Some((key.clone(), text(value)?))).collect();
    serde_json::Value, "plain data", value => json(value);
}

/// An array, or its only item.
impl<T: Argument> Argument for Vec<T> {
    const WANTED: &'static str = T::WANTED;

    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::List(items) => items.iter().map(T::read).collect(),
            only => Some(vec![T::read(only)?]),
        }
    }
}

fn whole<T: TryFrom<i64>>(number: f64) -> Option<T> {
    T::try_from(number as i64).ok().filter(|_| number.fract() == 0.0)
}

fn time(millis: f64) -> Option<Time> {
    let time = Duration::from_millis(whole(millis.ceil())?);
    (time <= Time::LONGEST).then_some(Time(time))
}

fn pair<T: Argument>(entries: &IndexMap<String, Value>, first: &str, second: &str) -> Option<(T, T)> {
    (entries.len() == 2).then_some((T::read(entries.get(first)?)?, T::read(entries.get(second)?)?))
}

/// With its strings as a flow writes them.
fn json(value: &Value) -> Option<serde_json::Value> {
    match value {
        Value::List(items) => items.iter().map(json).collect(),
        Value::Record(entries) => entries.iter().map(|(key, value)| Some((key.clone(), json(value)?))).collect(),
        other => String::read(other).map(Into::into).or_else(|| other.json()),
    }
}

fn text(value: &Value) -> Option<Text> {
    match value {
        Value::Regex { pattern, flags } => regex(pattern.written(), flags),
        other => String::read(other).map(Text::Plain),
    }
}

/// The flags g and d do not change whether a text matches.
pub fn regex(pattern: &str, flags: &str) -> Option<Text> {
    flags.chars().all(|flag| "dgimsu".contains(flag)).then(|| {
        Text::Rule(Box::new(TextRule {
            test: TextTest::Pattern(pattern.to_owned()),
            ignore_case: flags.contains('i'),
            flags: flags.chars().filter(|flag| "msu".contains(*flag)).collect(),
        }))
    })
}
