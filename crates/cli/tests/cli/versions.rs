//! A flow's history, and a tool's edit that waits to be verified.

use serde_json::{Value, json};
use trodden_flow::{FlowFile, Source};
use trodden_store::versions::{self, Reason, Version};

use crate::support::{Project, Server, wait_until};

const FLOW: &str = "flows/pay.flow.yaml";
const LOCK: &str = "flows/pay.lock.json";
const FIRST: &str = "name: Pay\nsteps:\n  - goto: /\n  - click: Pay\n  - expect: { text: Paid }\n";
const THANKS: &str = "  - expect: { text: Thanks }\n";
const VERIFY: &str = "verify --no-proof --json";

fn shop() -> (Server, Project) {
    let server = Server::pages(&[("/", "<button onclick='report(`paid`); this.after(`Paid. Thanks`)'>Pay</button>")]);
    let project = Project::of(&server);
    project.write(FLOW, FIRST);
    (server, project)
}

fn propose(project: &Project, based_on: &str, text: &str, reason: Reason) -> Result<Version, String> {
    let (found, path) = (trodden_project::Project::find(&project.path("")).unwrap(), project.path(FLOW));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let proposed = runtime.block_on(versions::propose(&found, &path, based_on, text.to_owned(), reason));
    proposed.map_err(|error| error.to_string().replace(path.to_str().unwrap(), FLOW))
}

/// Each version as "NUMBER REASON STATE", and "VERDICT RUN" if it was verified.
fn history(project: &Project, path: &str) -> Vec<String> {
    let line = |version: &Value| {
        let verification = &version["verification"];
        let words =
            [&version["number"], &version["reason"], &version["state"], &verification["verdict"], &verification["run"]];
        Vec::from_iter(words.iter().filter(|word| !word.is_null()).map(|word| word.to_string().replace('"', "")))
            .join(" ")
    };
    let history = project.trodden(&format!("history {path} --json")).exits(0).json();
    history["versions"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn edits_are_versions_and_approving_a_draft_is_none() {
    let (_server, project) = shop();
    project.write(FLOW, FIRST.replace("steps:", "status: draft\nsteps:")).trodden(VERIFY).exits(0);
    project.trodden("run").exits(0);
    assert_eq!(history(&project, FLOW), ["1 first_seen current passed 1"]);
    project.trodden(&format!("diff {FLOW}")).exits(2).says("has not changed since it was first seen");

    project.write(FLOW, format!("{FIRST}{THANKS}")).trodden("run").exits(0);
    project.write(FLOW, format!("# Why.\n{FIRST}{THANKS}"));
    assert_eq!(history(&project, FLOW), ["1 first_seen past passed 1", "2 manual_edit past", "3 manual_edit current"]);
    assert_eq!(
        project.trodden(&format!("diff {FLOW} 1 2")).exits(0).stdout,
        format!(
            "--- {FLOW}\tversion 1 (first seen)\n+++ {FLOW}\tversion 2 (manual edit)\n@@ -3,3 +3,4 @@\n   \
             - goto: /\n   - click: Pay\n   - expect: {{ text: Paid }}\n+{THANKS}"
        )
    );
    project.trodden(&format!("diff {FLOW}")).exits(0).says("+# Why.").never_says("Thanks");
    project.trodden(&format!("diff {FLOW} 1")).exits(0).says("+# Why.").says("Thanks");
    project.trodden(&format!("diff {FLOW} 9")).exits(2).says("has no version 9; its last is 3");

    project
        .trodden(&format!("restore {FLOW} 1"))
        .exits(0)
        .says("version 4 (restored) loses `expect: { text: Thanks }`");
    assert_eq!(project.read(FLOW), FIRST);
    assert_eq!(project.trodden("list --json").json()[0]["status"], "verified");
}

#[test]
fn a_broken_or_deleted_file_can_be_restored_and_its_last_text_is_kept() {
    let project = Project::empty();
    project.trodden(&format!("history {FLOW}")).exits(2).says("and no history of one");
    assert!(!project.has(".trodden"));
    project.write(FLOW, format!("id: pay\n{FIRST}")).trodden(&format!("history {FLOW}")).exits(0).says("first seen");
    project.write(FLOW, "steps: [oops\n").trodden(&format!("restore {FLOW} 1")).exits(0);
    project.trodden(&format!("diff {FLOW}")).exits(0).says("-steps: [oops");
    std::fs::remove_file(project.path(FLOW)).unwrap();
    project.trodden(&format!("restore {FLOW} 3")).exits(0);
    assert_eq!(project.read(FLOW), format!("id: pay\n{FIRST}"));
    project.trodden(&format!("restore {FLOW} 1")).exits(2).says("is the same as version 1 already");
}

#[test]
fn history_follows_a_flow_that_gains_an_id_and_moves() {
    let project = Project::empty();
    history(project.write(FLOW, FIRST), FLOW);
    history(project.write(FLOW, format!("id: pay\n{FIRST}")), FLOW);
    std::fs::rename(project.path(FLOW), project.path("flows/moved.flow.yaml")).unwrap();
    assert_eq!(history(&project, "flows/moved.flow.yaml"), ["1 first_seen past", "2 manual_edit current"]);
    assert_eq!(history(project.write(FLOW, FIRST), FLOW), ["1 first_seen current"]);
}

#[test]
fn importing_over_a_flow_keeps_the_edit_that_it_replaces() {
    let spec = "import { test } from '@playwright/test';\ntest('pay', async ({ page }) => { await page.goto('/'); });";
    let project = Project::empty();
    project.write("shop.spec.ts", spec).trodden("import shop.spec.ts").exits(0);
    let path = project.trodden("list --json").json()[0]["path"].as_str().unwrap().to_owned();
    project.write(&path, project.read(&path) + THANKS);
    project.trodden("import shop.spec.ts --overwrite").exits(0).says("(imported) loses `expect: { text: Thanks }`");
    assert_eq!(history(&project, &path), ["1 imported past", "2 manual_edit past", "3 imported current"]);
}

#[test]
fn a_pending_version_waits_while_the_file_runs_and_is_adopted_once_it_passes() {
    let (server, project) = shop();
    let twice = FIRST.replace("  - click: Pay\n", "  - click: Pay\n  - reload\n  - click: Pay\n");
    assert_eq!(propose(&project, FIRST, &twice, Reason::AiEnhance).unwrap().number, 2);
    assert_eq!(project.trodden("list --json").json()[0]["pending"], 2);
    project.trodden("list").says("not verified, version 2 pending");
    project.trodden(&format!("diff {FLOW}")).exits(0).says("+  - reload");
    project.trodden(&format!("restore {FLOW} 2")).exits(2).says("version 2 is pending");
    assert_eq!(
        project.trodden("run --json").exits(0).flows()[0]["notes"],
        json!(["version 2 (AI enhance) is pending"])
    );
    assert_eq!((server.ledger("").len(), project.read(FLOW)), (1, FIRST.to_owned()));

    assert_eq!(project.trodden(VERIFY).exits(0).flows()[0]["notes"], json!(["adopted version 2 (AI enhance)"]));
    assert_eq!((server.ledger("").len(), project.read(FLOW)), (5, twice));
    let listed = &project.trodden("list --json").json()[0];
    assert_eq!(json!([listed["status"], listed["pending"]]), json!(["verified", null]));
    assert_eq!(history(&project, FLOW), ["1 first_seen past", "2 ai_enhance current passed 2"]);
}

#[test]
fn a_pending_version_that_fails_changes_nothing_and_can_be_discarded() {
    let (_server, project) = shop();
    project.trodden(VERIFY).exits(0);
    let lock = project.read(LOCK);
    propose(&project, FIRST, &format!("{FIRST}  - expect: {{ text: Never }}\n    timeout: 100ms\n"), Reason::Heal)
        .unwrap();
    let failed = &project.trodden(VERIFY).exits(1).says("version 2 (heal) stays pending").flows()[0];
    assert_eq!(json!([failed["pending"], failed["change"]]), json!([2, null]));
    assert_eq!((project.read(FLOW), project.read(LOCK)), (FIRST.to_owned(), lock));
    assert_eq!(history(&project, FLOW), ["1 first_seen current passed 1", "2 heal pending failed 2"]);

    project.trodden(&format!("discard {FLOW}")).exits(0).says("Discarded version 2 (heal)");
    project.trodden(&format!("discard {FLOW}")).exits(2).says("has no pending version");
    assert_eq!(project.trodden(VERIFY).exits(0).each("change"), ["Pay: -"]);
}

#[test]
fn an_edit_by_hand_sets_the_pending_version_aside() {
    let (_server, project) = shop();
    let (by_tool, by_hand) = (format!("{FIRST}{THANKS}"), format!("# Mine.\n{FIRST}"));
    propose(&project, FIRST, &by_tool, Reason::Heal).unwrap();
    assert_eq!(project.write(FLOW, &by_hand).trodden("list --json").json()[0]["pending"], Value::Null);
    project.trodden(VERIFY).exits(0).says("the file has changed, so pending version 2 (heal) was set aside");
    assert_eq!(
        propose(&project, FIRST, &by_tool, Reason::AiFix).unwrap_err(),
        format!("{FLOW} was edited meanwhile and stays as it is; the change is set aside as version 4 (AI fix)")
    );
    assert_eq!(project.read(FLOW), by_hand);
    let kept = ["1 first_seen past", "2 heal superseded", "3 manual_edit current passed 1", "4 ai_fix superseded"];
    assert_eq!(history(&project, FLOW), kept);
}

#[test]
fn an_edit_by_hand_during_verification_is_not_overwritten() {
    let (server, project) = shop();
    // The page waits for a file that appears only once the flow has been edited.
    let wait = "while (!(await fetch(`/go`, { cache: `no-store` })).ok); this.after(`Paid. Thanks`)";
    server.set_page("/", &format!("<button onclick='report(`clicked`); (async () => {{ {wait} }})()'>Pay</button>"));
    propose(&project, FIRST, &format!("{FIRST}{THANKS}"), Reason::Heal).unwrap();
    let mut verify = project.command(&format!("{VERIFY} --timeout 120s")).spawn();
    wait_until("the flow has begun", || !server.ledger("").is_empty());
    project.write(FLOW, format!("# Mine.\n{FIRST}"));
    server.set_page("/go", "");
    verify.wait().exits(0).says("pending version 2 (heal) was set aside");
    assert_eq!(project.read(FLOW), format!("# Mine.\n{FIRST}"));
    assert!(!project.has(LOCK));
}

#[test]
fn a_loss_needs_a_flag_from_a_tool_and_gets_a_note_by_hand() {
    let (server, project) = shop();
    let changed = FIRST.replace("Paid", "Thanks");
    propose(&project, FIRST, &changed, Reason::AiFix).unwrap();
    let refused = project.trodden(VERIFY).exits(2).says("pending version 2 (AI fix) loses `expect: { text: Paid }`");
    refused.says("--allow-loss");
    assert_eq!(server.ledger("").len(), 0);
    project.trodden(&format!("{VERIFY} --allow-loss")).exits(0).says("adopted version 2 (AI fix), which loses");
    assert_eq!(project.read(FLOW), changed);

    project.write(FLOW, FIRST);
    let notes = |command| project.trodden(command).exits(0).flows()[0]["notes"].clone();
    let loss = "version 3 (manual edit) loses `expect: { text: Thanks }`";
    assert_eq!(notes("run --json"), json!(["edited since verified", loss]));
    assert_eq!(notes(VERIFY), json!([loss]));
    assert_eq!(notes("run --json"), json!([]));
}

#[test]
fn a_strengthened_version_is_not_adopted_if_it_proves_less() {
    let (_server, project) = shop();
    project.trodden(VERIFY).exits(0);
    let lock = project.read(LOCK).replace("\"targets\"", "\"strength\": \"weak\", \"targets\"");
    propose(project.write(LOCK, &lock), FIRST, &format!("{FIRST}{THANKS}"), Reason::Strengthened).unwrap();
    project.trodden(VERIFY).says("version 2 is not proven, and the file is weak").says("stays pending");
    assert_eq!((project.read(FLOW), project.read(LOCK)), (FIRST.to_owned(), lock));
}

#[test]
fn what_counts_as_a_loss() {
    let flow = |steps: &str| FlowFile::parse(Source::new("", format!("name: a\nsteps: [{steps}]"))).unwrap().flow;
    let cases: &[(&str, &str, &[&str])] = &[
        ("expect: Mug", "reload, {expect: Mug, intent: Why, timeout: 9s}, expect: Cup", &[]),
        ("expect: Mug", "expect: 'Mug {{unique}}'", &[]),
        ("expect: Added Mug.", "expect: 'Added Mug-{{unique}}.'", &[]),
        ("expect: ann@a.test", "expect: 'ann+{{unique}}@a.test'", &[]),
        ("expect: 'A {{unique}} B'", "expect: 'A {{unique}} B {{unique}}'", &[]),
        ("expect: 'Mug {{unique}}'", "expect: Mug", &["`expect: { text: \"Mug {{unique}}\" }`"]),
        ("expect: Mug", "expect: 'Cup {{unique}}'", &["`expect: { text: Mug }`"]),
        ("expect: Mug, reload, expect: Mug", "expect: Mug, reload", &["`expect: { text: Mug }`"]),
        ("expect: Mug", "wait_for: { text: Mug }", &["`expect: { text: Mug }`"]),
        ("as: ann, as: bob", "as: ann", &["the person bob"]),
        ("upload: { label: A, files: a.csv }, use: b.flow.yaml", "reload", &["the file a.csv", "the file b.flow.yaml"]),
    ];
    let short = regex::Regex::new("expect: ('[^']*'|[^,]+)").unwrap();
    let spelt_out = |steps: &str| flow(&short.replace_all(steps, "expect: { text: $1 }"));
    for (old, new, lost) in cases {
        let found = trodden_store::losses(&spelt_out(old), &spelt_out(new));
        assert_eq!(Vec::from_iter(found.iter().map(ToString::to_string)), *lost, "{old} → {new}");
    }
}

#[test]
fn a_new_flow_at_the_path_of_a_deleted_one_has_a_history_of_its_own() {
    let project = Project::empty();
    project.write(FLOW, FIRST).trodden(&format!("rm {FLOW}")).exits(0);
    assert_eq!(history(project.write(FLOW, format!("id: second\n{FIRST}")), FLOW), ["1 first_seen current"]);
    assert_eq!(history(project.write(FLOW, format!("id: third\n{FIRST}")), FLOW), ["1 first_seen current"]);
    let second = history(project.write(FLOW, format!("id: second\n{FIRST}# more\n")), FLOW);
    assert_eq!(second, ["1 first_seen past", "2 manual_edit current"]);
}
