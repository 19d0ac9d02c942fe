use std::process::Command;

use super::hub::{ADMIN, Backend, Hub, PASSWORD, SHOP, found, run_of};
use crate::support::{Server, repository, wait_until};

pub fn a_branch_is_held_against_its_base(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[("/", "<h1>Shop</h1>")]));
    let (mate, preview) = (hub.mate("ci", &app), Server::pages(&[("/", "<h1>Sale</h1><p>&lt;i id=planted&gt;")]));
    mate.flow("shop", &["goto: /", "{ expect: { text: Shop }, timeout: 300ms }"])
        .flow("sale", &["goto: /", "{ expect: { text: Sale }, timeout: 300ms }"]);
    mate.trodden("suite add All flows").exits(0);
    mate.trodden("push").exits(0);
    let git = |line: &str| {
        assert!(Command::new("git").args(line.split(' ')).current_dir(mate.path("")).output().unwrap().status.success())
    };
    git("init --initial-branch main");
    mate.trodden("run").exits(1).says(&format!("Shared: {}/acme/shop/run?id=1", hub.url));

    // Against the base each time, and not against the branch's own last run.
    git("checkout -b sale");
    for _ in 0..2 {
        mate.trodden(&format!("run --trace --url {}", preview.url()))
            .exits(1)
            .says("Against the default branch: 1 regression, 1 fix.");
    }
    let stacked =
        mate.command(&format!("run --url {}", preview.url())).env("TRODDEN_BRANCH", "more").env("TRODDEN_BASE", "sale");
    stacked.run().says("Against sale: no change.");
    git("checkout -b main");
    mate.trodden("run").exits(1);
    assert_eq!(hub.get(&mate.key, &format!("{SHOP}/runs/5")).json()["run"]["totals"]["regressions"], 0);

    let page = hub.page("run?id=3").says("regression").says("sale against the default branch · by the key “ci”");
    for (ending, kind) in [("jpg", "image/jpeg"), ("json.gz", "application/gzip")] {
        let file = hub.page(&found(&format!(r"(picture\?path=\w+\.{ending})"), &page.text));
        assert!(file.header("content-type") == kind && file.text.len() > 500, "{ending}");
    }
    mate.trodden("status").exits(0).says("more against sale");
    mate.trodden("status 3").exits(0).says("failed: shop").says("1 passed, 1 failed");
    mate.command("audit --mode static").env("PATH", "").run().exits(3).says("Shared:");
    hub.page("audit").says("Incomplete").says("by the key “ci”");

    if let Backend::Sqlite = backend {
        let pages = "./ flow?path=flows/shop.flow.yaml suites provenance?suite=all runs run?id=3 audit / /acme /-/account /-/device /-/sign-in";
        look_at(&hub, pages);
    }
}

/// In a browser. `pages` are between spaces.
pub fn look_at(hub: &Hub, pages: &str) {
    let mut sights = Command::new("node");
    sights
        .arg(repository().join("crates/cli/tests/studio/sights.mjs"))
        .arg(trodden_browser::find::executable(false).unwrap());
    sights.arg(format!("{}/acme/shop/", hub.url)).env("SIGN_IN", format!("{ADMIN} {PASSWORD}"));
    let output = sights.args(pages.split(' ')).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.is_empty(), "{said}");
}

pub fn runs_count_by_when_they_began(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[]));
    let mate = hub.mate("ci", &app);
    mate.flow("a", &["goto: /"]);
    mate.trodden("push").exits(0);
    let changes = |day: u32, branch: Option<&str>, verdict: &str| {
        let totals = hub.share(&mate.key, &run_of(day, branch, verdict))["totals"].clone();
        String::from_iter(["regressions", "fixes", "new"].into_iter().filter(|kind| totals[kind] == 1))
    };
    let is_passing = || hub.page("?result=passing").text.contains("flows%2Fa.flow.yaml");
    assert_eq!(changes(5, None, "passed"), "new");
    assert!(is_passing());
    assert_eq!(changes(2, None, "failed"), "new");
    assert!(is_passing());
    assert_eq!(changes(7, Some("sale"), "failed"), "regressions");
    assert_eq!(changes(3, Some("sale"), "passed"), "fixes");
    let listed = hub.get(&mate.key, &format!("{SHOP}/runs")).json();
    assert_eq!(Vec::from_iter(listed.as_array().unwrap().iter().map(|it| it["run"]["id"].clone())), [3, 1, 4, 2]);
    hub.page("runs?before=1").says("run-4").says("run-2").never_says("run-3").never_says("run-1");

    // A clock that is ahead does not keep its run the newest.
    for (year, verdict) in [(2998, "failed"), (2997, "passed")] {
        let mut run = run_of(1, None, verdict);
        run["run"]["started"] = format!("{year}-01-01T00:00:00Z").into();
        hub.share(&mate.key, &run);
        assert_eq!(is_passing(), verdict == "passed");
    }
}

pub fn a_run_outlasts_the_server_and_can_be_cancelled(backend: &Backend) {
    let (mut hub, app) = (Hub::new(backend), Server::pages(&[("/", "<h1>Shop</h1>")]));
    let (mate, other) = (hub.mate("laptop", &app), hub.mate("other", &app));
    mate.flow("a", &["goto: /", "expect: Shop"]);
    hub.kill();
    for _ in 0..2 {
        mate.trodden("run").exits(0).says("1 passed").says("Not shared yet");
    }
    hub.start();
    mate.trodden("run").exits(0).says("Shared:");
    mate.trodden("push").exits(0).never_says("had been kept");
    let states = || {
        Vec::from_iter(
            other
                .trodden("status --json")
                .json()
                .as_array()
                .unwrap()
                .iter()
                .map(|it| format!("{} {}", it["state"], it["run"]["totals"]["passed"])),
        )
    };
    assert_eq!(states(), ["\"ended\" 1"; 3]);

    mate.flow("b", &["goto: /", "{ wait_for: { text: Never }, timeout: 4m }"]);
    let is_halfway = || states()[0] == "\"running\" 1";
    let mut running = mate.command("run --workers 1").spawn();
    wait_until("the team sees the first result", is_halfway);
    hub.page("run?id=4").says("Cancel the run").says("running, 1 of 2");
    other.trodden("cancel 4").says("Run 4");
    running.wait().exits(130).says("1 passed, 1 cancelled");
    other.trodden("status 4").says("Run 4: 1 passed, 1 cancelled");

    let running = mate.command("run --workers 1").spawn();
    wait_until("the team sees the first result", is_halfway);
    mate.trodden("push").exits(0).never_says("had been kept");
    drop(running);
    mate.trodden("push").exits(0).says("Shared 1 that had been kept");
    assert_eq!(states()[0], "\"lost\" 1");
    hub.page("runs").says("lost, 1 of 2");
    hub.page("run?id=5").says("This run did not finish").never_says("<h1><span class=\"dot good");
}
