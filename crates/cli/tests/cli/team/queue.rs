use std::collections::HashSet;

use rustix::process::Signal;
use walkdir::WalkDir;

use super::hub::{Backend, Hub, Mate, SHOP};
use crate::support::services::Nats;
use crate::support::{Running, Server, wait_until};

const SECRET: &str = "bramble-quartz-58";

fn worker(machine: &Mate, nats: &Nats, flags: &str) -> Running {
    let running = machine.command(&format!("worker --workers 1 {flags}")).env("TRODDEN_QUEUE", nats.url()).spawn();
    wait_until("the worker waits", || running.printed().contains("Waiting for"));
    running
}

/// More than one batch of tasks, and of results.
#[test]
fn each_of_110_flows_has_one_result_though_a_worker_and_the_queue_are_killed() {
    let (hub, mut nats) = (Hub::new(&Backend::Sqlite), Nats::start());
    let app = Server::pages(&[("/", "<h1>Shop</h1><script>report(location.search)</script>")]);
    let (machines, sender) = (["a", "b", "c"].map(|name| hub.mate(name, &app)), hub.mate("ci", &app));
    for number in 0..110 {
        let check = if number % 30 == 7 { "{ expect: { text: Sale }, timeout: 200ms }" } else { "expect: Shop" };
        sender.flow(&format!("f{number:03}"), &[&format!("goto: /?{number}"), check]);
    }
    let mut workers = Vec::from_iter(machines.iter().map(|machine| worker(machine, &nats, "")));
    let mut run = sender.command("run --distributed --json").env("TRODDEN_QUEUE", nats.url()).spawn();
    let mut after = |flows: usize| wait_until("flows have run", || app.ledger("").len() >= flows || run.has_ended());
    after(25);
    workers.remove(0).signal(Signal::KILL);
    after(50);
    nats.restart();

    let outcome = run.wait().exits(1).says("106 passed, 4 failed");
    let expected =
        (0..110).map(|number| format!("f{number:03}: {}", if number % 30 == 7 { "failed" } else { "passed" }));
    assert_eq!(outcome.each("verdict"), Vec::from_iter(expected));
    assert!(HashSet::<_>::from_iter(app.ledger("")).len() >= 109);
    assert!(workers.iter().all(|worker| worker.printed().contains("passed: flows/")));
    assert!(sender.picture(&outcome.flows()[7]["attempts"][0]["failure"]["screenshot"]).width() > 100);
    assert_eq!(hub.get(&sender.key, &format!("{SHOP}/runs/1/report")).json()["flows"].as_array().unwrap().len(), 110);
}

#[test]
fn secrets_are_the_workers_own_and_its_owner_says_what_a_flow_may_do() {
    let (hub, nats) = (Hub::new(&Backend::Sqlite), Nats::start());
    let app = Server::pages(&[("/", "<h1>Shop</h1><input aria-label=Note onchange=report(value)>")]);
    let (machine, sender) = (hub.mate("worker", &app), hub.mate("ci", &app));
    let run = |flags: &str| {
        sender
            .command(&format!("run --distributed {flags}"))
            .env("TRODDEN_QUEUE", nats.url())
            .env("TEST_NOTE", "senders-own-secret")
    };
    let typing = |name: &str| {
        [
            "goto: /".to_owned(),
            format!("fill: {{ label: Note, value: '{{{{{name}}}}}' }}"),
            "press: Tab".into(),
            "expect: Shop".into(),
        ]
    };
    sender.flow("open", &typing("TEST_NOTE").each_ref().map(String::as_str)).flow_with(
        "draft",
        "status: draft",
        &["goto: /"],
    );
    run("--queue-timeout 1s").run().exits(3).says("no worker has answered for 1s").says("1 could not run, 1 skipped");

    machine.write(".env", format!("TEST_NOTE={SECRET}\nDEPLOY_KEY=deploy-{SECRET}\n"));
    let mut working = worker(&machine, &nats, "");
    sender
        .flow("nosy", &typing("DEPLOY_KEY").each_ref().map(String::as_str))
        .flow("shot", &["goto: /", "screenshot: all"]);
    let outcome = run("")
        .run()
        .exits(3)
        .says("1 passed, 1 failed, 1 could not run")
        .says("not DEPLOY_KEY")
        .says("worker has `--trust`");
    wait_until("the app has the worker's secret", || app.ledger("") == [SECRET]);
    sender.trodden("review --accept-all").exits(0);
    run("flows/shot.flow.yaml").run().exits(0);
    run("flows/open.flow.yaml --url http://unlisted.invalid")
        .run()
        .exits(3)
        .says("http://unlisted.invalid is neither in its trodden.yaml");

    sender.flow(
        "slow",
        &["goto: /", "fill: { label: Note, value: begun }", "press: Tab", "{ wait_for: { text: Never }, timeout: 4m }"],
    );
    sender.write("flows/slow2.flow.yaml", sender.read("flows/slow.flow.yaml"));
    let mut slow = run("flows/slow.flow.yaml flows/slow2.flow.yaml").spawn();
    wait_until("the slow flow has begun", || app.ledger("").len() == 2);
    let queued = WalkDir::new(nats.folder.path())
        .into_iter()
        .flatten()
        .flat_map(|file| std::fs::read(file.path()).unwrap_or_default());
    let everything = String::from_utf8_lossy(&Vec::from_iter(queued)).into_owned()
        + &hub.stored(&Backend::Sqlite)
        + &outcome.output();
    assert!(
        everything.contains("slow.flow.yaml")
            && !everything.contains(SECRET)
            && !everything.contains("senders-own-secret")
    );
    let mut next = run("flows/open.flow.yaml").spawn();
    wait_until("another run waits behind it", || next.printed().contains("Running"));
    slow.signal(Signal::INT);
    slow.wait().exits(130).says("2 cancelled");
    next.wait().exits(0);
    assert_eq!(app.ledger("").iter().filter(|it| *it == "begun").count(), 1);

    working.signal(Signal::TERM);
    working.wait().exits(0).never_says(SECRET);
    let _trusting = worker(&machine, &nats, "--trust");
    run("flows/nosy.flow.yaml").run().exits(0);
}

#[test]
fn the_tasks_of_a_run_that_has_gone_silent_are_dropped() {
    let (hub, nats) = (Hub::new(&Backend::Sqlite), Nats::start());
    let app = Server::pages(&[("/", "<script>report(location.search)</script>")]);
    let (machine, sender) = (hub.mate("worker", &app), hub.mate("ci", &app));
    for name in ["a", "b", "c"] {
        sender.flow(name, &[&format!("goto: /?{name}"), "{ wait_for: { text: Never }, timeout: 4m }"]);
    }
    let run = |path: &str| sender.command(&format!("run --distributed {path}")).env("TRODDEN_QUEUE", nats.url());
    let (working, mut silent) = (worker(&machine, &nats, ""), run("").spawn());
    wait_until("a flow has begun", || app.ledger("").len() == 1);
    // To the workers that is as a kill, and it can be undone.
    silent.signal(Signal::STOP);
    sender.write("other/next.flow.yaml", "name: next\nsteps:\n  - goto: /?next\n");
    run("other").run().exits(0);
    assert!(working.printed().contains("tasks are dropped"));
    assert_eq!(app.ledger("")[1..], ["?next"]);
    silent.signal(Signal::CONT);
    silent.wait().exits(3).says("the workers dropped its flows");
}
