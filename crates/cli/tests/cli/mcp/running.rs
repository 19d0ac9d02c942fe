//! Runs, shielding, and the server's own life.

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::assistant::Assistant;
use crate::support::{Project, Server, browsers_in, wait_until};

#[test]
fn a_run_tells_of_progress_and_heals_and_can_be_cancelled() {
    let page = |button: &str| {
        format!("<h1>Note</h1><button id=save onclick=\"this.after('Stored')\">{button}</button><a href=/>Help</a>")
    };
    let server = Server::pages(&[("/", &page("Save")), ("/slow", "<script>report('waiting')</script>")]);
    let project = Project::of(&server);
    project.flow("save", &["goto: /", "click: Save", "expect: Stored"]).trodden("verify --no-proof").exits(0);
    server.set_page("/", &page("Keep changes"));
    let mut assistant = Assistant::start(&project, &[]);
    let run = assistant.call("run", json!({ "pr_url": "https://github.com/acme/shop/pull/1" }));
    let run = run
        .says("1 healed")
        .says("confidence")
        .says("trodden review")
        .says("No comment was made: there is no GITHUB_TOKEN");
    let progress =
        Vec::from_iter(run.whole["progress"].as_array().unwrap().iter().map(|it| (&it["progress"], &it["total"])));
    assert_eq!(progress[0], (&json!(0), &json!(1)));
    assistant.call("heal", json!({ "show_history": true })).says("Heals 1, of which confirmed 1");

    project.flow("slow", &["goto: /slow", "wait_for: 5m"]);
    assistant.call("run", json!({ "test_case_ids": ["slow"], "wait": false })).says("Run 3 has begun");
    wait_until("it is under way", || server.ledger("slow").len() == 1);
    assistant.call("status", json!({ "execution_id": "3" })).says("is running: 0 of 1");
    assistant.call("cancel", json!({ "execution_id": 3 })).says("1 cancelled");
    assistant.refused("cancel", json!({ "execution_id": 3 })).says("not running");

    assistant.send(json!({ "tool": "run", "args": { "test_case_ids": ["slow"] }, "cancel_at": "has begun" }));
    assistant.receive().says("bort");
    wait_until("it has stopped", || {
        assistant.call("status", json!({ "execution_id": "4" })).text.contains("1 cancelled")
    });

    project.write("flows/twin.flow.yaml", "name: save\nsteps: [goto: /, expect: Note]\n");
    assistant.call("run", json!({ "test_case_ids": ["save"] })).says("1 passed, 1 healed");

    server.set_page("/", "<script>throw new Error('no notes')</script>");
    project.write("trodden.yaml", format!("url: {}\ntimeout: 100ms\n", server.url()));
    let failed = assistant.call("run", json!({ "test_case_ids": ["save"] }));
    failed
        .says(r#"differs from the last pass: at step 1, a script threw "Error: no notes""#)
        .says("2 failed for one cause");
}

#[test]
fn an_app_is_explored_and_shielded() {
    let server = Server::pages(&[
        ("/", "<h1>Garden</h1><a href=/ferns>Ferns</a><a href=/purge>Delete everything</a>"),
        ("/ferns", "<h1>All about ferns</h1>"),
    ]);
    let project = Project::empty();
    let mut assistant = Assistant::start(&project, &[]);
    assistant
        .call("explore", json!({ "url": server.url(), "focus": "navigation" }))
        .says("/ferns  All about ferns")
        .says("2 pages on");
    let shield = json!({ "project": "Garden", "suite_name": "Beds" });
    assistant
        .call("vibe_shield", shield.clone())
        .says("Not covered\n  link \"Delete everything\"")
        .says("Left for you")
        .says("2 passed");
    server.set_page("/ferns", "<h1>Under construction</h1>");
    assistant.call("vibe_shield", shield).says("Regressions 1").never_says("Left for you");
    assert!(project.read("trodden.yaml").starts_with("name: Garden\nurl: http"));
}

#[test]
fn two_servers_in_one_project_lose_nothing() {
    let server = Server::pages(&[("/", "<h1>Hello</h1>")]);
    let project = Project::of(&server);
    let mut both = [(); 2].map(|()| Assistant::start(&project, &[]));
    for (assistant, name) in both.iter_mut().zip(["Same name?", "Same name!"]) {
        let case = json!({ "name": name, "steps": [{ "goto": "/" }], "assertions": ["Hello"] });
        assistant.send(json!({ "tool": "save_suite", "args": { "suite_name": "Shared", "test_cases": [case] } }));
    }
    both.iter_mut().for_each(|assistant| _ = assistant.receive().says("verified 1"));
    both[0].call("run", json!({ "suite_name": "Shared" })).says("2 passed");
}

#[test]
fn no_browser_outlives_its_server() {
    let (server, project) = (Server::pages(&[("/", "<h1>Hello</h1>")]), Project::empty());
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let mut assistant = Assistant::start(&project, &[]);
        assistant.call("test", json!({ "url": server.url() }));
        assert!(!browsers_in(project.home()).is_empty());
        match signal {
            Some(signal) => kill_process(assistant.server, signal).unwrap(),
            None => drop(assistant),
        }
        wait_until("the browser has ended", || browsers_in(project.home()).is_empty());
    }
}

#[test]
fn a_browser_that_dies_costs_only_its_test() {
    let (server, project) = (Server::pages(&[("/", "<h1>Hello</h1>")]), Project::empty());
    let mut assistant = Assistant::start(&project, &[]);
    assistant.call("test", json!({ "url": server.url() }));
    browsers_in(project.home()).into_iter().for_each(|browser| _ = kill_process(browser, Signal::KILL));
    assistant.cannot(json!([{ "expect": "Hello" }])).says("browser");
    assistant.call("test", json!({})).says("h1 Hello");
}
