//! What each release has written, in `tests/released`, opens whole. Those files are never changed.

use walkdir::WalkDir;

use crate::support::{Project, Server, repository, wait_until};

#[test]
fn a_project_a_vault_and_a_server_of_0_1_open_whole() {
    let (folder, project) = (repository().join("crates/cli/tests/released/0.1"), Project::empty());
    for file in WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        // git would ignore it under its own name.
        let path = file.path().strip_prefix(&folder).unwrap().to_str().unwrap().replace("state/", ".trodden/");
        project.write(&path, std::fs::read(file.path()).unwrap());
    }
    let trodden = |line: &str| project.command(line).env("TRODDEN_HOME", project.path("home")).run();
    trodden("check").exits(0);
    trodden("list").exits(0).says("verified").says("unproven, due for verifying again").never_says("strong");
    trodden("runs").exits(0).says("verify").says("1 healed");
    trodden("report 2 --json").exits(0).says("Buy it");
    trodden("diff flows/buy.flow.yaml 1 2").exits(0).says("+  - screenshot: thanks");
    trodden("suite show Smoke").exits(0).says("buy.flow.yaml");
    trodden("vault list").exits(0).says("TEST_NOTE");

    // Its fingerprints still heal, its repair is still accepted, and its baseline is still read.
    let server = Server::pages(&[("/", &project.read("redesigned.html"))]);
    let run = || trodden(&format!("run --json --url {}", server.url())).flows()[0]["attempts"][0].clone();
    trodden("review --list").says("Buy it");
    let attempt = run();
    assert!(attempt["heals"][0]["new"].as_str().unwrap().contains("Buy it"));
    assert!(["same", "changed"].contains(&attempt["steps"][4]["comparison"]["outcome"].as_str().unwrap()));
    assert_eq!(server.ledger(""), ["fern-ledger-20"]);

    let serving = project.command("server --port 0 --data server").spawn();
    wait_until("the server is up", || serving.printed().ends_with('\n'));
    let team = format!("{}/acme/shop", serving.printed().trim().rsplit(' ').next().unwrap());
    let clone = Project::empty();
    let as_ci = |line: &str| {
        clone.command(line).env("TRODDEN_TEAM", &team).env("TRODDEN_KEY", project.read("key").trim()).run()
    };
    as_ci("pull").exits(0);
    assert_eq!(clone.read("flows/buy.lock.json"), project.read("flows/buy.lock.json"));
    as_ci("status").exits(0).says("1 healed");
}
