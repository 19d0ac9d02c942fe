//! `run --debug` at its prompt, with no display. Picking and recording are in Studio's tests and the recorder's.

use rustix::process::Signal;

use crate::support::{Keyboard, Project, Server, wait_until};

const PAGE: &str = "<label>Name <input></label><label>Key <input type=password></label>
    <button onclick='report(`saved ` + $(`input`).value + $(`[type=password]`).value.length)'>Save</button>
    <button onclick='report(confirm(`Sure?`) ? `sure` : `unsure`)'>Ask</button>
    <button onclick='report(`cleaned`)'>Clean</button>";
const CLEANUP: &str = "cleanup:\n  - click: Clean";

fn app() -> (Server, Project) {
    let server = Server::pages(&[("/", PAGE)]);
    let project = Project::of(&server).with_short_waits();
    // The ledger is no record of the run's, so a cleanup could not write to it.
    project.write("trodden.yaml", project.read("trodden.yaml") + "allow_writes: [POST /_ledger/]\n");
    (server, project)
}

#[test]
fn a_parts_step_is_mended_in_the_same_page_and_saved_and_that_is_no_pass() {
    let (server, project) = app();
    let part = |last_steps: &str| {
        format!(
            "name: form\nparams: {{ who: }}\nsteps:\n  # First the name.\n  - fill: {{ label: Name, value: \"{{{{who}}}}\" }}\n{last_steps}"
        )
    };
    project.write(
        "flows/form.flow.yaml",
        part("  - click:\n      # It was renamed.\n      text: Send\n    timeout: 100ms\n"),
    );
    let uses = |who: &str| format!("use: {{ flow: form.flow.yaml, with: {{ who: {who} }} }}");
    project.flow_with("a", CLEANUP, &["goto: /", &uses("Ann"), &uses("Bob")]);
    let orders = "pick\nmatch role: button\ntry fill: { label: Key, value: otter-lamp-9 }\nkeep\nedit clik: Save\n\
        edit click: Save\ncontinue\ndiff\ncontinue\nsave\n";
    let outcome = project.command("run flows/a.flow.yaml --debug").input(orders).run().exits(1);
    let outcome = outcome
        .says("nothing matches text \"Send\" after 100ms")
        .says("used from: flows/a.flow.yaml:4")
        .says("picking needs a window or Studio")
        .says("3 elements match")
        .says("did you mean `click`?")
        .says("which is no pass")
        .says("Saved flows/form.flow.yaml as version 2")
        .says("trodden vault set TEST_PASSWORD");
    assert_eq!(server.ledger(""), ["saved Ann12", "saved Bob12", "cleaned"]);
    let mended = "  - fill: { label: Key, value: \"{{TEST_PASSWORD}}\" }\n  # It was renamed.\n  - click: Save\n";
    assert_eq!(project.read("flows/form.flow.yaml"), part(mended));
    project.keeps_secret(&["otter-lamp-9".into()], &[&outcome]);
    project.trodden("runs").says("No runs yet");
}

#[test]
fn only_a_flow_that_is_taken_as_it_is_written_passes() {
    let (server, project) = app();
    project.flow("a", &["goto: /", "dialog: accept", "click: Ask", "click: Save"]);
    let debug = |orders: &str| project.command("run --break 5").input(orders).run();
    debug("step\ncontinue\ncontinue\n").exits(0).says("→   5 click: Ask").says("→   6 click: Save").says("a passed");
    assert_eq!(server.ledger(""), ["sure", "saved 0"]);
    debug("skip\ncontinue\ncontinue\n").exits(1).says("which is no pass");
    project.trodden("run --break 9").exits(2).says("has no step at line 9");
}

#[test]
fn a_typed_step_has_its_flows_restrictions() {
    let (server, project) = app();
    project.flow_with("a", "generated_by: trodden mcp", &["goto: /", "click: Save"]);
    let orders = "try fill: { label: Name, value: '{{HOME}}' }\nquit\n";
    project.command("run --break 4").input(orders).run().exits(130).says("and not HOME").says("left before its end");
    assert_eq!(server.ledger(""), [""; 0]);
}

#[test]
fn a_file_that_has_changed_is_not_saved_over_and_an_interrupt_cleans_up() {
    let (server, project) = app();
    project.flow_with("a", CLEANUP, &["goto: /", "click: Ask", "click: Ask"]);
    let editor = project.script("editor", "echo 'click: Save' > \"$1\"; echo '# Mine.' >> flows/a.flow.yaml");
    let (keyboard, before) = (Keyboard::typing("edit\nsave\nlist\n"), project.read("flows/a.flow.yaml"));
    let mut running = project.command("run --break 4").env("EDITOR", editor).at(&keyboard).spawn();
    wait_until("the steps are listed", || running.printed().contains("cleanup:"));
    running.signal(Signal::INT);
    running.wait().exits(130).says("has changed on disk meanwhile").says("were not saved").says("+  - click: Save");
    assert_eq!(server.ledger(""), ["saved 0", "cleaned"]);
    assert_eq!(project.read("flows/a.flow.yaml"), before + "# Mine.\n");
}
