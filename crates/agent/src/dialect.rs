//! Steps and assertions as other test servers take them: `{"action": "fill", "selector": "#name", "value": "Ann"}`.
//!
//! Each is rewritten as a flow's step. One that is a flow's step already passes through.

use serde_json::{Map, Value, json};
use trodden_flow::{Step, closest};

use crate::steps;

const ACTIONS: [&str; 16] = [
    "navigate",
    "click",
    "fill",
    "fill_form",
    "hover",
    "select",
    "wait_for",
    "scroll",
    "press_key",
    "upload_file",
    "evaluate",
    "go_back",
    "go_forward",
    "drag",
    "resize",
    "assert",
];
const CHECKS: [&str; 16] = [
    "visible",
    "hidden",
    "text_contains",
    "text_equals",
    "value",
    "count",
    "attribute",
    "checked",
    "unchecked",
    "enabled",
    "disabled",
    "url_contains",
    "url_equals",
    "title",
    "no_errors",
    "script",
];
const SELECTOR: &[&str] = &["selector", "locator", "target", "element"];
/// They say what happened while testing, and nothing of what to do.
const IGNORED: [&str; 7] = ["id", "step", "order", "status", "passed", "actual", "screenshot"];

/// A step's keys. Each is taken out as it is understood, and any that is left is an error.
struct Keys(Map<String, Value>);

pub fn read_step(written: &Value) -> Result<Step, String> {
    let Some(mut keys) = written.as_object().filter(|keys| keys.contains_key("action")).cloned().map(Keys) else {
        return read_native(written);
    };
    let action = keys.word(&["action"]).unwrap_or_default();
    let body = keys.action(&action)?;
    keys.finish(body, &format!("`{action}`"))
}

/// A text is expected on the page.
pub fn read_assertion(written: &Value) -> Result<Step, String> {
    match written.as_object().cloned().map(Keys) {
        Some(keys) if keys.0.contains_key("action") => read_step(written),
        Some(mut keys) if ["type", "assertion", "selector", "expected"].iter().any(|key| keys.0.contains_key(*key)) => {
            let body = json!({ "expect": keys.check()? });
            keys.finish(body, "an assertion")
        }
        Some(keys) if keys.0.contains_key("expect") => read_native(written),
        _ => read_native(&json!({ "expect": written })),
    }
}

/// True if the agent marks this step or assertion as the one that failed.
pub fn has_failed(written: &Value) -> bool {
    written["status"] == "failed" || written["passed"] == false
}

fn read_native(written: &Value) -> Result<Step, String> {
    let mut written = written.clone();
    written.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| key != "status" && key != "passed"));
    match written.to_string().contains("\"ref\":") {
        true => {
            Err("a ref works only in `act`; name the element by role and name, or give `save_flow` the step's number"
                .into())
        }
        false => steps::read(&written),
    }
}

fn target_of(selector: &Value) -> Result<Value, String> {
    match selector {
        Value::String(text) if steps::ref_number(text).is_some() => {
            Err("a ref works only in `act`; give a selector".into())
        }
        Value::String(text) => trodden_convert::read_target(text).map(|target| json!(target)),
        other => Ok(other.clone()),
    }
}

fn joined(mut target: Value, more: Value) -> Value {
    target.as_object_mut().into_iter().for_each(|all| all.extend(more.as_object().cloned().unwrap_or_default()));
    target
}

/// A bare number is in milliseconds.
fn time_of(value: Value) -> Value {
    match value.as_f64().or(value.as_str().and_then(|text| text.parse().ok())) {
        Some(millis) => format!("{}ms", millis.round()).into(),
        None => value,
    }
}

impl Keys {
    fn take(&mut self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.0.shift_remove(*name).filter(|value| !value.is_null()))
    }

    fn need(&mut self, names: &[&str]) -> Result<Value, String> {
        self.take(names).ok_or_else(|| format!("`{}` is missing", names[0]))
    }

    fn word(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).map(|word| word.as_str().unwrap_or_default().trim().to_lowercase().replace(['-', ' '], "_"))
    }

    fn target(&mut self) -> Result<Value, String> {
        target_of(&self.need(SELECTOR)?)
    }

    fn target_if_any(&mut self) -> Result<Value, String> {
        self.take(SELECTOR).map_or(Ok(json!({})), |selector| target_of(&selector))
    }

    fn finish(mut self, mut step: Value, what: &str) -> Result<Step, String> {
        let (intent, description) = (self.take(&["intent"]), self.take(&["description"]));
        intent.or(description).into_iter().for_each(|intent| step["intent"] = intent);
        self.take(&["timeout", "timeout_ms"]).into_iter().for_each(|time| step["timeout"] = time_of(time));
        match self.0.iter().find(|(key, value)| !IGNORED.contains(&key.as_str()) && !value.is_null() && *value != "") {
            Some((key, _)) => Err(format!("{what} takes no `{key}`; the description of `steps` says what it takes")),
            None => steps::read(&step),
        }
    }

    fn action(&mut self, action: &str) -> Result<Value, String> {
        Ok(match action {
            "navigate" | "goto" => json!({ "goto": self.need(&["url", "value", "target"])? }),
            "click" | "hover" => json!({ action: self.target()? }),
            "fill" | "type" => {
                json!({ "fill": joined(self.target()?, json!({ "value": self.need(&["value", "text"])? })) })
            }
            "fill_form" => json!({ "fill_form": self.fields()? }),
            "select" => {
                let option = self.need(&["value", "option", "values", "label"])?;
                json!({ "select": joined(self.target()?, json!({ "option": option })) })
            }
            "wait_for" | "wait" => json!({ "wait_for": self.wait()? }),
            "scroll" => json!({ "scroll": joined(self.target_if_any()?, self.distance()?) }),
            "press_key" => {
                json!({ "press": joined(self.target_if_any()?, json!({ "key": self.need(&["key", "value"])? })) })
            }
            "upload_file" => {
                let files = self.need(&["files", "file_paths", "file_path", "paths", "path", "file", "value"])?;
                json!({ "upload": joined(self.target()?, json!({ "files": files })) })
            }
            "evaluate" => {
                let script = self.need(&["script", "expression", "function", "code", "value"])?;
                json!({ "evaluate": joined(self.target_if_any()?, json!({ "script": script })) })
            }
            "go_back" => json!({ "back": {} }),
            "go_forward" => json!({ "forward": {} }),
            "drag" => {
                let from = target_of(&self.need(&["selector", "source", "from", "source_selector"])?)?;
                let to = target_of(&self.need(&["to", "target", "target_selector", "destination", "value"])?)?;
                json!({ "drag": joined(from, json!({ "to": to })) })
            }
            "resize" => json!({ "resize": { "width": self.need(&["width"])?, "height": self.need(&["height"])? } }),
            "assert" => match self.0.get("assertion").and_then(Value::as_object).cloned() {
                Some(inner) => {
                    self.0.shift_remove("assertion");
                    self.0.extend(inner);
                    json!({ "expect": self.check()? })
                }
                None => json!({ "expect": self.check()? }),
            },
            other => return Err(unknown("action", other, &ACTIONS)),
        })
    }

    /// A list of selectors with values, or a map from labels or selectors to values.
    fn fields(&mut self) -> Result<Value, String> {
        let field = |(name, value): (&String, &Value)| {
            let is_selector =
                name.starts_with(['#', '.', '[', '/']) || name.contains(['[', '=']) || name.starts_with("getBy");
            let target = if is_selector { target_of(&json!(name))? } else { json!({ "label": name }) };
            Ok(joined(target, json!({ "value": value })))
        };
        let listed = |item: &Value| match item.as_object().cloned().map(Keys) {
            Some(mut keys) if SELECTOR.iter().any(|key| keys.0.contains_key(*key)) => {
                Ok(joined(keys.target()?, json!({ "value": keys.need(&["value", "text"])? })))
            }
            _ => Ok(item.clone()),
        };
        match self.need(&["fields", "value", "values"])? {
            Value::Object(fields) => fields.iter().map(field).collect(),
            Value::Array(items) => items.iter().map(listed).collect(),
            _ => Err(r##"`fields` is a list such as [{"selector":"#name","value":"Ann"}]"##.into()),
        }
    }

    fn wait(&mut self) -> Result<Value, String> {
        let state = self.word(&["state", "condition"]).unwrap_or_default().replace('_', "");
        if ["load", "domcontentloaded", "networkidle"].contains(&&*state) {
            return Ok(json!({ "load": state }));
        } else if let Some(time) = self.take(&["time", "ms", "duration"]) {
            return Ok(json!({ "time": time_of(time) }));
        } else if let Some(url) = self.take(&["url"]) {
            return Ok(json!({ "url": { "contains": url } }));
        }
        let mut target = self.target_if_any()?;
        match self.take(&["text", "value"]) {
            Some(time) if target == json!({}) && time_of(time.clone()) != time => {
                return Ok(json!({ "time": time_of(time) }));
            }
            Some(url) if state == "url" => return Ok(json!({ "url": { "contains": url } })),
            Some(text) if target == json!({}) => target["text"] = text,
            Some(text) => target["has_text"] = text,
            None if target == json!({}) => return Ok(json!({ "time": time_of(self.need(&["selector", "timeout"])?) })),
            None => {}
        }
        Ok(match &*state {
            "" | "visible" | "text" | "selector" => any_shown(target),
            "hidden" => none_shown(target),
            "attached" | "detached" => joined(target, json!({ "attached": state == "attached" })),
            other => {
                return Err(unknown(
                    "state",
                    other,
                    &["visible", "hidden", "attached", "detached", "load", "networkidle"],
                ));
            }
        })
    }

    fn distance(&mut self) -> Result<Value, String> {
        let (x, y) = (self.take(&["x"]), self.take(&["y"]));
        let amount = self.take(&["amount", "pixels", "distance"]).and_then(|amount| amount.as_f64()).unwrap_or(600.0);
        Ok(match self.word(&["direction", "to", "value"]).as_deref() {
            Some(edge @ ("top" | "bottom")) => json!({ "to": edge }),
            Some(way @ ("down" | "up")) => json!({ "by": { "y": if way == "up" { -amount } else { amount } } }),
            Some(way @ ("right" | "left")) => json!({ "by": { "x": if way == "left" { -amount } else { amount } } }),
            Some(other) => return Err(unknown("direction", other, &["down", "up", "left", "right", "top", "bottom"])),
            None if x.is_some() || y.is_some() => {
                json!({ "by": { "x": x.unwrap_or(json!(0)), "y": y.unwrap_or(json!(0)) } })
            }
            None => json!({}),
        })
    }

    fn check(&mut self) -> Result<Value, String> {
        let kind = self.word(&["type", "assertion", "assertion_type", "condition", "check"]);
        let (target, expected) =
            (self.target_if_any()?, self.take(&["expected", "expected_value", "value", "text", "url", "count"]));
        let has_target = target != json!({});
        let kind = kind.unwrap_or(if expected.is_some() { "text" } else { "visible" }.into());
        let kind = kind.trim_start_matches("element_").trim_start_matches("is_");
        let wanted = || expected.clone().ok_or_else(|| format!("`{kind}` needs `expected`"));
        let holds = !matches!(&expected, Some(no) if *no == false || *no == "false");
        let words = expected.clone().filter(|it| it.is_string() && *it != "true" && *it != "false");
        let shown = || match &words {
            Some(text) => joined(target.clone(), json!({ if has_target { "has_text" } else { "text" }: text })),
            None => target.clone(),
        };
        Ok(match kind {
            "visible" | "exists" | "present" | "text_visible" if holds => any_shown(shown()),
            "visible" | "exists" | "present" | "text_visible" => none_shown(shown()),
            "hidden" | "not_visible" | "not_exists" | "absent" if holds => none_shown(shown()),
            "hidden" | "not_visible" | "not_exists" | "absent" => any_shown(shown()),
            "text" | "text_contains" | "contains" | "contains_text" if has_target => {
                joined(target, json!({ "contains": wanted()? }))
            }
            "text" | "text_contains" | "contains" | "contains_text" => any_shown(json!({ "text": wanted()? })),
            "text_equals" | "equals" if has_target => joined(target, json!({ "equals": wanted()? })),
            "text_equals" | "equals" => any_shown(json!({ "text": wanted()?, "exact": true })),
            "value" | "value_equals" => joined(target, json!({ "value": wanted()? })),
            "count" => joined(target, json!({ "count": wanted()? })),
            "attribute" => {
                let value = expected.map_or(json!({}), |value| json!({ "value": value }));
                joined(
                    target,
                    json!({ "attribute": joined(json!({ "name": self.need(&["attribute", "name"])? }), value) }),
                )
            }
            "checked" | "unchecked" => joined(target, json!({ "checked": holds == (kind == "checked") })),
            "enabled" | "disabled" => joined(target, json!({ "enabled": holds == (kind == "enabled") })),
            "url" | "url_contains" => json!({ "url": { "contains": without_origin(wanted()?) } }),
            "url_equals" => json!({ "url": wanted()? }),
            "url_matches" => json!({ "url": { "pattern": wanted()? } }),
            "title" | "title_contains" => json!({ "title": { "contains": wanted()? } }),
            "title_equals" => json!({ "title": wanted()? }),
            "no_errors" | "no_page_errors" => json!({ "page_errors": false }),
            "script" | "evaluate" => match (self.take(&["script", "expression"]), &expected) {
                (Some(script), None | Some(Value::Bool(true))) => json!({ "script": script }),
                (Some(_), Some(_)) => return Err("a `script` has to be truthy; put the comparison into it".into()),
                (None, _) => json!({ "script": wanted()? }),
            },
            other => return Err(unknown("assertion", other, &CHECKS)),
        })
    }
}

/// Such servers take the first match, where a flow asks for just one.
fn any_shown(target: Value) -> Value {
    joined(target, json!({ "only_visible": true, "count": { "min": 1 } }))
}

fn none_shown(target: Value) -> Value {
    joined(target, json!({ "only_visible": true, "count": 0 }))
}

/// A flow never holds where the app runs.
fn without_origin(address: Value) -> Value {
    let url =
        address.as_str().and_then(|text| url::Url::parse(text).ok()).filter(|url| url.has_host() && url.path() != "/");
    url.map_or(address, |url| url[url::Position::BeforePath..].into())
}

fn unknown(what: &str, given: &str, known: &[&str]) -> String {
    let guess =
        closest(given, known.iter().copied()).map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default();
    format!("there is no {what} `{given}`.{guess} There are {}", known.join(", "))
}

#[cfg(test)]
mod tests {
    use trodden_flow::yaml::step_line;

    use super::*;

    #[test]
    fn each_action_becomes_its_step() {
        for (written, meant) in [
            (json!({ "action": "navigate", "url": "/a" }), "goto: /a"),
            (json!({ "action": "click", "selector": "text=Save", "status": "passed" }), "click: Save"),
            (
                json!({ "action": "hover", "selector": "getByRole('link', { name: 'A' })" }),
                "hover: { role: link, name: A }",
            ),
            (
                json!({ "action": "fill", "selector": { "label": "Age" }, "value": 7 }),
                r#"fill: { label: Age, value: "7" }"#,
            ),
            (
                json!({ "action": "select", "selector": "select", "value": "Big" }),
                "select: { css: select, option: Big }",
            ),
            (json!({ "action": "wait_for", "value": 250 }), "wait_for: 250ms"),
            (
                json!({ "action": "wait_for", "selector": "p", "state": "hidden" }),
                "wait_for: { css: p, only_visible: true, count: 0 }",
            ),
            (json!({ "action": "scroll", "direction": "bottom" }), "scroll: { to: bottom }"),
            (json!({ "action": "press_key", "key": "Enter" }), "press: Enter"),
            (
                json!({ "action": "upload_file", "selector": "input", "file_paths": ["a.txt"] }),
                "upload: { css: input, files: a.txt }",
            ),
            (json!({ "action": "evaluate", "expression": "go()" }), "evaluate: go()"),
            (json!({ "action": "go_back" }), "back"),
            (json!({ "action": "go_forward" }), "forward"),
            (json!({ "action": "drag", "source": "b", "target": "i" }), "drag: { css: b, to: { css: i } }"),
            (json!({ "action": "resize", "width": 9, "height": 8 }), "resize: { width: 9, height: 8 }"),
            (json!({ "action": "assert", "selector": "h1", "expected": "Hi" }), "expect: { css: h1, contains: Hi }"),
            (json!({ "click": "Save" }), "click: Save"),
        ] {
            assert_eq!(read_step(&written).map(|step| step_line(&step)).as_deref(), Ok(meant));
        }
    }

    #[test]
    fn an_assertion_keeps_its_sense() {
        for (written, meant) in [
            (
                json!({ "type": "visible", "selector": "p", "expected": false }),
                "{ css: p, only_visible: true, count: 0 }",
            ),
            (json!({ "type": "disabled", "selector": "p" }), "{ css: p, enabled: false }"),
            (json!({ "type": "checked", "selector": "p", "expected": "false" }), "{ css: p, checked: false }"),
            (json!({ "type": "url", "expected": "http://app.test/a?b" }), "{ url: { contains: \"/a?b\" } }"),
            (json!({ "type": "count", "selector": "p", "expected": 0 }), "{ css: p, count: 0 }"),
            (json!({ "role": "alert", "contains": "No" }), "{ role: alert, contains: \"No\" }"),
        ] {
            let wanted = steps::read(
                &json!({ "expect": serde_json::to_value(read_assertion(&written).unwrap()).unwrap()["expect"] }),
            );
            let text = format!("name: t\nsteps:\n  - expect: {meant}\n");
            let file = trodden_flow::FlowFile::parse(trodden_flow::Source::new("", text)).unwrap();
            assert_eq!(wanted.as_ref(), Ok(&file.flow.steps[0]));
        }
    }

    #[test]
    fn nothing_is_dropped_or_guessed() {
        let refusal = |written: Value| read_step(&written).unwrap_err();
        assert!(refusal(json!({ "action": "clik" })).contains("Did you mean `click`? There are navigate, click"));
        assert!(
            refusal(json!({ "action": "click", "selector": "a", "button": "right" })).contains("takes no `button`")
        );
        assert_eq!(refusal(json!({ "action": "fill", "selector": "a" })), "`value` is missing");
        assert!(refusal(json!({ "action": "assert", "type": "looks_fine" })).contains("There are visible, hidden"));
        assert!(
            refusal(json!({ "action": "assert", "type": "script", "script": "n", "expected": 2 })).contains("script")
        );
    }
}
