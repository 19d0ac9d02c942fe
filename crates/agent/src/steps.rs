//! Reading an agent's JSON as flow steps, with the refs of a snapshot in place of targets.

use serde_json::{Map, Value, json};
use trodden_common::Error;
use trodden_flow::{Diagnostic, FlowFile, Source, Step, Target};

/// Under these keys a string is a target, and so may be a ref.
const TAKE_A_TARGET: [&str; 14] = [
    "click", "hover", "check", "uncheck", "scroll", "download", "focus", "blur", "expect", "wait_for", "in", "to",
    "of", "has",
];
/// What these hold is data for the app.
const NO_TARGETS: [&str; 6] = ["json", "with", "headers", "form", "patch", "multipart"];

/// The problems of a text that the agent has never seen as a file.
pub fn in_words(error: &Error) -> String {
    match error {
        Error::Files(problems) => Vec::from_iter(problems.iter().map(Diagnostic::gist)).join("\n"),
        other => other.to_string(),
    }
}

/// By the reader of flow files, which knows what is meant by a slip.
pub(super) fn read(written: &Value) -> Result<Step, String> {
    let text = json!({ "name": "step", "steps": [written] }).to_string();
    let file = FlowFile::parse(Source::new("", text)).map_err(|problems| in_words(&problems.into()))?;
    Ok(file.flow.steps.into_iter().next().expect("it has one"))
}

pub(super) fn ref_number(text: &str) -> Option<u32> {
    text.trim().trim_start_matches('@').strip_prefix('e').filter(|rest| !rest.starts_with('+'))?.parse().ok()
}

/// `written` with `target_of` each ref in its place.
pub(super) fn without_refs(written: &Value, target_of: &mut dyn FnMut(u32) -> Target) -> Result<Value, String> {
    let mut written = written.clone();
    replace(&mut written, "", target_of)?;
    Ok(written)
}

fn replace(value: &mut Value, key: &str, target_of: &mut dyn FnMut(u32) -> Target) -> Result<(), String> {
    match value {
        _ if NO_TARGETS.contains(&key) => Ok(()),
        Value::String(text) if TAKE_A_TARGET.contains(&key) => {
            ref_number(text).into_iter().for_each(|number| *value = json!(target_of(number)));
            Ok(())
        }
        Value::Object(fields) if key == "fill_form" => {
            if fields.keys().any(|label| ref_number(label).is_some()) {
                let field = |(label, value): (&String, &Value)| match ref_number(label) {
                    Some(_) => json!({ "ref": label, "value": value }),
                    None => json!({ "label": label, "value": value }),
                };
                *value = fields.iter().map(field).collect();
                return replace(value, "", target_of);
            }
            Ok(())
        }
        Value::Object(entries) => {
            entries.iter_mut().try_for_each(|(key, entry)| replace(entry, key, target_of))?;
            match entries.shift_remove("ref") {
                Some(given) => {
                    let number =
                        given.as_str().and_then(ref_number).ok_or("a `ref` is one such as \"e12\", from a snapshot")?;
                    merge(entries, &target_of(number))
                }
                None => Ok(()),
            }
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| replace(item, "", target_of)),
        _ => Ok(()),
    }
}

fn merge(entries: &mut Map<String, Value>, target: &Target) -> Result<(), String> {
    if let Some(text) = entries.shift_remove("text") {
        entries.insert("has_text".into(), text);
    }
    let finders =
        ["role", "name", "label", "placeholder", "alt", "title", "test_id", "css", "xpath", "in", "nth", "frame"];
    if let Some(other) = finders.iter().find(|key| entries.contains_key(**key)) {
        return Err(format!("a `ref` finds its element by itself; leave out `{other}`"));
    }
    let mut whole = json!(target).as_object().cloned().unwrap_or_default();
    if whole.contains_key("has_text") && entries.contains_key("has_text") {
        return Err("this `ref` takes no text beside it; to check its text, use `contains`".into());
    }
    whole.append(entries);
    *entries = whole;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(written: Value) -> Result<String, String> {
        let whole = without_refs(&written, &mut |number| Target::by_label(format!("L{number}")))?;
        read(&whole).map(|step| trodden_flow::yaml::step_line(&step))
    }

    #[test]
    fn a_ref_stands_wherever_a_target_does() {
        for (written, meant) in [
            (json!({ "click": "e3" }), "click: { label: L3 }"),
            (json!({ "click": { "text": "e3" } }), "click: e3"),
            (json!({ "click": { "role": "link", "in": { "ref": "e4" } } }), "click: { role: link, in: { label: L4 } }"),
            (json!({ "fill": { "ref": "e1", "value": "e2" } }), "fill: { label: L1, value: e2 }"),
            (json!({ "expect": { "ref": "e1", "text": "Mug" } }), "expect: { label: L1, has_text: Mug }"),
        ] {
            assert_eq!(line(written).as_deref(), Ok(meant));
        }
        let form = line(json!({ "fill_form": { "e1": "a", "Size": 7 } })).unwrap();
        assert!(form.contains("label: L1") && form.contains("label: Size"), "{form}");
    }

    #[test]
    fn a_slip_is_told_what_is_right() {
        assert_eq!(
            line(json!({ "navigate": "/" })),
            Err("unknown key `navigate` in a step; did you mean `goto`?".into())
        );
        assert!(line(json!({ "click": { "ref": "e1", "role": "link" } })).unwrap_err().contains("leave out `role`"));
        assert!(line(json!({ "click": { "ref": 5 } })).unwrap_err().contains("such as \"e12\""));
    }
}
