//! Filling in the placeholders of a whole step.

use std::convert::Infallible;

use serde_json::Value;

use crate::Action;
pub use crate::placeholder::{
    APP_URL, Context, FillError, Piece, UNIQUE, UNIQUES, environment_name, escape, fill_text, is_environment_name,
    is_name, names, pieces, placeholder,
};

/// The names that an action reads, in order and without repeats.
pub fn variables(action: &Action) -> Vec<String> {
    let mut found = indexmap::IndexSet::new();
    // Most have none, and text is much cheaper to make than a tree.
    if serde_json::to_string(action).expect("the model is plain data").contains("{{") {
        let Ok(()) = visit::<Infallible>(&mut as_value(action), "", &mut |text, _| {
            found.extend(names(text).map(str::to_owned));
            Ok(())
        });
    }
    if let Action::Command(command) = action {
        found.extend(command.credentials.iter().cloned());
    }
    found.into_iter().collect()
}

/// The action with a value in place of each placeholder.
pub fn fill(action: &Action, value_of: &dyn Fn(&str) -> Option<String>) -> Result<Action, FillError> {
    rewrite(action, |text, context| fill_text(text, context, value_of))
}

/// The action with each of its texts that may hold placeholders passed through `change`.
pub fn rewrite(
    action: &Action,
    change: impl Fn(&str, Context) -> Result<String, FillError>,
) -> Result<Action, FillError> {
    let mut written = as_value(action);
    let mut has_changed = false;
    visit(&mut written, "", &mut |text, context| {
        let new = change(text, context)?;
        has_changed |= new != *text;
        *text = new;
        Ok(())
    })?;
    if !has_changed {
        return Ok(action.clone());
    }
    serde_json::from_value(written).map_err(|error| FillError::Invalid(error.to_string()))
}

fn as_value(action: &Action) -> Value {
    serde_json::to_value(action).expect("the model is plain data")
}

/// Calls `each` on every text of a serialised action that may hold placeholders.
fn visit<E>(
    value: &mut Value,
    key: &str,
    each: &mut dyn FnMut(&mut String, Context) -> Result<(), E>,
) -> Result<(), E> {
    match (value, key) {
        (Value::String(_), "script" | "evaluate") | (_, "schema") => Ok(()),
        (Value::String(text), "goto" | "url" | "start" | "request" | "block") => each(text, Context::Url),
        (Value::String(text), "pattern") => each(text, Context::Pattern),
        (Value::String(text), "css") => each(text, Context::Css),
        (Value::String(text), "xpath") => each(text, Context::XPath),
        (Value::String(text), _) => each(text, Context::Plain),
        (Value::Array(items), "json" | "patch") => items.iter_mut().try_for_each(|item| visit(item, key, each)),
        (Value::Array(items), _) => items.iter_mut().try_for_each(|item| visit(item, "", each)),
        // The keys of these maps are the user's, and say nothing about the language of their values.
        (
            Value::Object(entries),
            "with" | "fill_form" | "headers" | "form" | "multipart" | "files" | "json" | "patch",
        ) => {
            for (mut label, mut entry) in std::mem::take(entries) {
                if key == "fill_form" {
                    each(&mut label, Context::Plain)?;
                }
                visit(&mut entry, if matches!(key, "json" | "patch") { key } else { "" }, each)?;
                entries.insert(label, entry);
            }
            Ok(())
        }
        (Value::Object(entries), _) => entries.iter_mut().try_for_each(|(key, entry)| visit(entry, key, each)),
        _ => Ok(()),
    }
}
