//! What is neither the app's fault nor the flow's: a dead browser, an app that is down, and Trodden being stopped.
#![cfg(target_os = "linux")]

use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Project, Running, Server, wait_until};

/// Three flows on one worker, with the second under way and waiting.
fn in_the_middle_of_a_run() -> (Server, Project, Running) {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    let wait = ["goto: /", "evaluate: report('waiting')", "expect: { text: Never }\n    timeout: 200s"];
    project.flow("a", &["goto: /"]).flow("b", &wait).flow("c", &["goto: /"]);
    let running = project.command("run --json --workers 1").spawn();
    wait_until("the second flow waits", || !server.ledger("").is_empty());
    assert!(!running.browsers().is_empty());
    (server, project, running)
}

fn profiles(project: &Project) -> usize {
    let entries = std::fs::read_dir(project.home()).unwrap().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("trodden-browser-")).count()
}

#[test]
fn a_killed_browser_costs_only_its_flow() {
    let (_server, _project, mut running) = in_the_middle_of_a_run();
    running.browsers().into_iter().for_each(|browser| _ = kill_process(browser, Signal::KILL));
    let run = running.wait().exits(3).says("was killed");
    assert_eq!(run.each("verdict"), ["a: passed", "b: error", "c: passed"]);
    assert_eq!(run.flows()[1]["attempts"][0]["failure"], json!(null));
}

#[test]
fn ctrl_c_keeps_the_results_so_far_and_leaves_no_browser() {
    let (_server, project, mut running) = in_the_middle_of_a_run();
    running.signal(Signal::INT);
    assert_eq!(running.wait().exits(130).each("verdict"), ["a: passed", "b: cancelled", "c: cancelled"]);
    wait_until("the browser has gone", || running.browsers().is_empty());
    assert_eq!(profiles(&project), 0);
    project.trodden("runs").exits(0).says("1 passed, 2 cancelled");
}

#[test]
fn kill_9_leaves_no_browser_and_a_store_that_can_be_read() {
    let (_server, project, mut running) = in_the_middle_of_a_run();
    running.signal(Signal::KILL);
    assert_eq!(running.wait().code, None);
    wait_until("the browser has gone", || running.browsers().is_empty());
    project.trodden("runs").exits(0).says("lost, 1 of 3");
    assert_eq!(project.trodden("report --json").each("verdict"), ["a: passed", "b: cancelled", "c: cancelled"]);
    project.trodden("report --out report.html").exits(0);
    assert!(project.read("report.html").contains("<h1>lost, 1 of 3</h1>"));
    project.trodden("report --junit junit.xml").exits(0);
    assert!(project.read("junit.xml").contains(r#"<error message="lost, 1 of 3""#));
    assert_eq!(project.trodden("run --json --grep ^a").exits(0).each("change"), ["a: -"]);
    assert_eq!(profiles(&project), 0);
}

#[test]
fn firefox_calls_nobody_but_the_app_and_does_not_outlive_a_kill() {
    let server = Server::pages(&[("/", "Home")]);
    let project = Project::of(&server);
    project.flow(
        "a",
        &["goto: /", "wait_for: 3s", "evaluate: report('waiting')", "expect: { text: Never }\n    timeout: 200s"],
    );
    // It takes the system's proxy for every host but this machine.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let command =
        ["http_proxy", "https_proxy"].into_iter().fold(project.command("run --browser firefox"), |command, name| {
            command.env(name, format!("http://{}", proxy.local_addr().unwrap()))
        });
    let mut running = command.env("no_proxy", "127.0.0.1").spawn();
    wait_until("the flow waits", || !server.ledger("").is_empty());
    assert!(!running.browsers().is_empty());
    running.signal(Signal::KILL);
    assert_eq!(running.wait().code, None);
    wait_until("the browser has gone", || running.browsers().is_empty());
    proxy.set_nonblocking(true).unwrap();
    let asked = proxy.accept().map(|(stream, _)| std::io::read_to_string(stream));
    assert!(asked.is_err(), "{asked:?}");
    assert_eq!(
        Vec::from_iter([".mozilla", ".config", "Downloads"].into_iter().filter(|it| project.home().join(it).exists())),
        [""; 0]
    );
}

#[test]
fn an_app_that_is_down_names_no_step() {
    // Bound but not listening, so that no other test's server can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let project = Project::empty();
    let run = project.flow("a", &["goto: /"]).trodden(&format!("run --json --junit out.xml --url {url}")).exits(3);
    let attempt = &run.flows()[0]["attempts"][0];
    assert_eq!(
        attempt["error"],
        format!("cannot reach the app at {url} (net::ERR_CONNECTION_REFUSED); is it running?")
    );
    assert_eq!(attempt["failure"], json!(null));
    assert!(project.read("out.xml").contains(r#"<error message="cannot reach the app"#));
    run.never_says("a.flow.yaml:3");
}

#[test]
fn an_app_that_stops_in_the_middle_of_a_flow_does_not_pass_an_absence() {
    let server = Server::pages(&[(
        "/",
        "<a href=/next hidden>Next</a><script>fetch('/_poll?_report=open&_case=').catch(() => $('a').hidden = false)</script>",
    )]);
    let project = Project::of(&server);
    project.flow("a", &["click: Next", "expect: { text: Error, visible: false }"]);
    let mut running = project.command("run --json --timeout 100s").spawn();
    wait_until("the page is open", || !server.ledger("").is_empty());
    drop(server);
    assert_eq!(running.wait().exits(3).says("cannot reach the app").each("verdict"), ["a: error"]);
}

#[test]
fn a_browser_that_cannot_start_is_quoted() {
    let project = Project::empty();
    let browser = project.script("browser", "echo 'out of cheese' >&2; exit 1");
    let run = project.flow("a", &["goto: /"]).command("run --url localhost:3000").env("TRODDEN_CHROME", browser).run();
    run.exits(3).says("cannot start").says("out of cheese");
}
