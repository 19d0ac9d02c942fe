//! Export and then import gives the same steps, but for other ways of saying the same.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};
use trodden_flow::template::{self, Piece};
use trodden_flow::{Flow, Severity, Step};

use crate::project::Project;
use crate::{check, random_flows};

#[test]
fn random_flows_come_back_as_they_were() {
    let project = Project::new();
    for seed in 0..40 {
        let flow = random_flows::flow(seed);
        let spec = project.export_text("random", &flow.to_yaml());
        let imported = project.import("random");
        let errors: Vec<_> = imported.diagnostics.iter().filter(|it| it.severity == Severity::Error).collect();
        assert!(errors.is_empty(), "seed {seed}: {errors:#?}");
        let Flow { steps, cleanup, .. } = &imported.flows[0].flow;
        for (written, back) in flow.steps.iter().chain(&flow.cleanup).zip(steps.iter().chain(cleanup)) {
            assert_eq!(meaning(written), meaning(back), "seed {seed}");
        }
        assert_eq!((steps.len(), cleanup.len()), (flow.steps.len(), flow.cleanup.len()), "seed {seed}");
        assert_eq!(spec.step_lines.len(), steps.len() + cleanup.len(), "seed {seed}");
    }
}

#[test]
fn what_is_laid_out_comes_back_in_line() {
    let project = Project::new();
    project.write("flows/find.flow.yaml", "name: Find\nparams: { what: }\nsteps:\n- goto: /find?q={{what}}");
    project.export_text(
        "it",
        "name: It\nas: seller\nsteps:\n- click: Shop\n- use: { flow: find.flow.yaml, with: { what: a&b } }",
    );
    check(
        &project.import("it"),
        "
        - as: seller
        - goto: /desk
        - click: Shop
        - goto: /find?q=a%26b
          intent: \"go to /find?q={{what}}\"",
    );
}

#[test]
fn a_part_is_one_function_for_all_who_use_it() {
    let project = Project::new();
    let part = "name: Find\nparams: { what: }\nsteps:\n- goto: /find?q={{what}}\n- store: { role: status, as: found }";
    project.write("flows/find.flow.yaml", part);
    let export = |name: &str, what: &str| {
        let steps = format!("- use: {{ flow: find.flow.yaml, with: {{ what: {what} }} }}\n- type: '{{{{found}}}}'");
        let spec = project.export_text(name, &format!("name: It\nsteps:\n{steps}"));
        assert!(spec.code.contains(&format!("await find(page, {{ what: '{what}' }})")), "{}", spec.code);
        std::fs::read_to_string(project.path("out/find.part.ts")).unwrap()
    };
    assert_eq!(export("mugs", "mug"), export("cups", "cup"));
}

#[test]
fn the_clock_the_seed_the_device_and_the_data_come_back() {
    let project = Project::new();
    let head = "name: It\nclock: 2030-01-15T10:00:00Z\nseed: 7\ndevice: Pixel 7\nwrites: [books]";
    let spec = project.export_text("it", &format!("{head}\nsteps: [goto: /, click: Buy]"));
    assert!(spec.code.contains(".tap()"), "{}", spec.code);
    let imported = project.import("it");
    let Flow { clock, seed, device, writes, .. } = &imported.flows[0].flow;
    assert_eq!((clock.as_deref(), *seed, device.as_deref()), (Some("2030-01-15T10:00:00Z"), Some(7), Some("Pixel 7")));
    assert_eq!(writes.0, ["books"]);
}

#[test]
fn a_value_of_someone_who_is_not_acting_is_refused() {
    let project = Project::new();
    let flow = "name: It\nas: buyer\nsteps:\n- type: '{{password}}'\n- as: seller\n- type: '{{password}}'";
    let spec = project.export_text("it", flow);
    project.write("out/shop/it.spec.ts", spec.code.replace("seller.password", "buyer.password"));
    assert_eq!(
        project.import("it").diagnostics[0].message,
        "the password of someone who is not acting cannot be imported"
    );
}

#[test]
fn a_step_outside_what_a_cleanup_follows_is_refused() {
    let project = Project::new();
    let code = project.export_text("it", "name: It\nsteps: [reload]\ncleanup: [back]").code;
    let before = code.replace("await withCleanup", "await page.reload();\nawait withCleanup");
    let after = code.replace("\n});\n", "\nawait page.reload();\n});\n");
    for (place, spec) in [("before", before), ("after", after)] {
        project.write("out/shop/it.spec.ts", spec);
        let outcome = crate::outcome(&project.import("it"));
        assert!(outcome.contains(&format!("a step {place} `withCleanup` cannot be imported")), "{outcome}");
    }
}

/// A step without an intent may come back with its description for one.
fn meaning(step: &Step) -> Value {
    let mut action = json!(step.action);

    // A picture comes back under the name of its file.
    for label in ["/screenshot", "/screenshot/label"] {
        if let Some(Value::String(label)) = action.pointer_mut(label) {
            *label = trodden_flow::fs::slug(label);
        }
    }
    normalise(&mut action);
    json!([action, step.timeout, step.intent.clone().unwrap_or_else(|| step.action.to_string())])
}

fn normalise(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(entries) => {
            entries.values_mut().for_each(normalise);
            literal_pattern_as_rule(entries);
            wordings_as_rules(entries);
            // The file that comes back is the export's copy.
            for (_, path) in entries.iter_mut().filter(|(key, _)| ["file", "files"].contains(&key.as_str())) {
                *path = path.as_str().unwrap().rsplit('/').next().into();
            }
        }
        _ => {}
    }
}

/// `/^a\.b$/` says `equals: a.b`, and a slash is the same with a backslash before it.
fn literal_pattern_as_rule(rule: &mut Map<String, Value>) {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\^(?:\\s\*)?)?((?:\\s\+|\\\W|\{\{\w+\}\}|[^\\^$.|?*+()\[\]{}])*)((?:\\s\*)?\$)?$").unwrap()
    });
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\s\+|\\(.)").unwrap());
    let Some(pattern) = rule.get("pattern").and_then(Value::as_str).map(|it| it.replace(r"\/", "/")) else { return };
    let written = rule.insert("pattern".into(), pattern.into()).unwrap();
    let Some(found) = LITERAL.captures(written.as_str().unwrap()) else { return };
    let key = match (found.get(1), found.get(3)) {
        (Some(_), Some(_)) => "equals",
        (None, None) => "contains",
        _ => return,
    };
    let unescape = |it: &regex::Captures| it.get(1).map_or(" ", |it| it.as_str()).to_owned();
    let text = template::pieces(&found[2]).into_iter().map(|piece| match piece {
        Piece::Literal(text) => template::escape(&ESCAPE.replace_all(text, unescape)),
        Piece::Variable(name) => template::placeholder(name),
    });
    rule.insert(key.into(), text.collect::<String>().into());
    rule.remove("pattern");
}

/// In a target a plain text stands for a rule, and beside another finder `text` is one more `has_text`.
fn wordings_as_rules(target: &mut Map<String, Value>) {
    let is_exact = target.remove("exact").is_some();
    for key in ["name", "label", "placeholder", "alt", "title", "text", "has_text", "has_not_text"] {
        if let Some(plain @ Value::String(_)) = target.get_mut(key) {
            let is_whole = is_exact && !key.starts_with("has");
            *plain =
                if is_whole { json!({ "equals": plain }) } else { json!({ "contains": plain, "ignore_case": true }) };
        }
    }
    let finders = ["role", "label", "placeholder", "alt", "title", "test_id", "column", "css", "xpath"];
    if finders.iter().any(|finder| target.contains_key(*finder)) {
        let held = ["text", "has_text"].into_iter().filter_map(|key| target.remove(key)).collect();
        target.insert("held".into(), held);
    }
}
