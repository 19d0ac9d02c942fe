//! `run --watch`.

use rustix::process::Signal;

use crate::support::{Project, Server, wait_until};

#[test]
fn a_saved_flow_runs_again_in_the_same_browser_and_sees_the_app_as_it_is_now() {
    let server = Server::pages(&[(
        "/",
        "<h1>Shop</h1><script>report(location.search + localStorage.length); localStorage.a = 1</script>",
    )]);
    let project = Project::of(&server);
    let part = |query: &str| {
        _ = project.write("parts/open.flow.yaml", format!("name: open\nstatus: part\nsteps:\n  - goto: /?{query}\n"))
    };
    part("part");
    project.flow("a", &["goto: /?a", "expect: Shop"]).flow("b", &["use: ../parts/open.flow.yaml", "expect: Shop"]);
    let mut running = project.command("run --watch --workers 1").spawn();
    let mut rounds = 0;
    let mut next = |last: &str| {
        wait_until("it watches again", || {
            running.printed().matches("Watching").count() > rounds
                && server.ledger("").last().is_some_and(|it| it == last)
        });
        rounds = running.printed().matches("Watching").count();
    };
    next("?part0");
    let browser = running.browsers().into_iter().map(|it| it.as_raw_nonzero()).min();

    project.flow("a", &["goto: /?edited", "expect: Shop"]);
    next("?edited0");
    project.flow("a", &["gotoo: /"]);
    next("?edited0");
    part("other");
    next("?other0");
    project.flow_with("new", "status: draft", &["goto: /?new", "expect: Shop"]);
    next("?new0");
    let mut seen = server.ledger("");
    seen.dedup();
    assert_eq!(seen, ["?a0", "?part0", "?edited0", "?other0", "?new0"]);
    assert!(running.browsers().iter().any(|it| Some(it.as_raw_nonzero()) == browser));

    running.signal(Signal::INT);
    running.wait().exits(130).says("did you mean `goto`?");
    wait_until("the browser has gone", || running.browsers().is_empty());
}
