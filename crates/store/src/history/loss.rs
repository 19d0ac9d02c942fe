//! What one version of a flow has and the next does not.

use std::fmt;

use indexmap::IndexSet;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trodden_flow::{Action, Flow, Step, template, yaml};

/// What may come with `{{unique}}`, to set it off from the text around it.
const SEPARATORS: [char; 5] = [' ', '-', '_', '+', '.'];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "what", rename_all = "snake_case")]
pub enum Loss {
    Person(String),
    /// One to upload, to answer a request with, or to `use`.
    File(String),
    /// The step, as a file has it.
    Expectation(String),
}

/// An expectation that was changed is lost too, unless it only gained `{{unique}}`.
pub fn losses(old: &Flow, new: &Flow) -> Vec<Loss> {
    let gone = |of: fn(&Flow) -> IndexSet<String>| &of(old) - &of(new);
    let (people, files) = (gone(people).into_iter().map(Loss::Person), gone(files).into_iter().map(Loss::File));
    let line = |action: &Action| Loss::Expectation(yaml::step_line(&Step::from(action.clone())));
    people.chain(files).chain(lost_expectations(old, new).into_iter().map(line)).collect()
}

fn actions(flow: &Flow) -> impl Iterator<Item = &Action> {
    flow.steps.iter().chain(&flow.cleanup).map(|step| &step.action)
}

fn people(flow: &Flow) -> IndexSet<String> {
    let switches = actions(flow).filter_map(|action| if let Action::As(actor) = action { Some(actor) } else { None });
    flow.actor.iter().chain(switches).map(|actor| actor.person.clone()).collect()
}

fn files(flow: &Flow) -> IndexSet<String> {
    let of_action = |action: &Action| match action {
        Action::Use(used) => vec![used.flow.clone()],
        other => other.files().into_iter().cloned().collect(),
    };
    actions(flow).flat_map(of_action).collect()
}

fn expectations(flow: &Flow) -> Vec<&Action> {
    let is_check = |action: &&Action| action.is_expectation() || matches!(action, Action::Screenshot(_));
    flow.steps.iter().map(|step| &step.action).filter(is_check).collect()
}

/// Each new expectation stands for one old one, so that losing one of two that are alike counts.
fn lost_expectations<'a>(old: &'a Flow, new: &Flow) -> Vec<&'a Action> {
    let (mut lost, mut unclaimed) = (expectations(old), expectations(new));
    let as_value = |action: &Action| serde_json::to_value(action).expect("the model is plain data");
    let mut claim = |is_heir: &dyn Fn(&Action) -> bool| {
        unclaimed.iter().position(|new| is_heir(new)).map(|index| unclaimed.remove(index)).is_some()
    };
    lost.retain(|old| !claim(&|new| new == *old));
    lost.retain(|old| !claim(&|new| only_gains_unique(&as_value(old), &as_value(new))));
    lost
}

fn only_gains_unique(old: &Value, new: &Value) -> bool {
    match (old, new) {
        _ if old == new => true,
        (Value::String(old), Value::String(new)) => with_optional_unique(new).is_some_and(|it| it.is_match(old)),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| only_gains_unique(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.len() == new.len()
                && old.iter().all(|(key, old)| new.get(key).is_some_and(|new| only_gains_unique(old, new)))
        }
        _ => false,
    }
}

/// Matches `text` with or without each `{{unique}}` and the separators beside it. Absent if it has none.
fn with_optional_unique(text: &str) -> Option<Regex> {
    let unique = regex::escape(&template::placeholder(template::UNIQUE));
    let separator = format!("[{}]?", regex::escape(&String::from_iter(SEPARATORS)));
    let addition = Regex::new(&format!("({separator}){unique}({separator})")).ok()?;
    let (mut pattern, mut done) = (String::new(), 0);
    for found in addition.captures_iter(text) {
        let (whole, [before, after]) = (found.get(0)?, [&found[1], &found[2]].map(regex::escape));
        pattern += &format!("{}(?:{before})?(?:{unique})?(?:{after})?", regex::escape(&text[done..whole.start()]));
        done = whole.end();
    }
    Regex::new(&format!("^{pattern}{}$", regex::escape(&text[done..]))).ok().filter(|_| done > 0)
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person(name) => write!(f, "the person {name}"),
            Self::File(path) => write!(f, "the file {path}"),
            Self::Expectation(step) => write!(f, "`{step}`"),
        }
    }
}
