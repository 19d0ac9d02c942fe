use reqwest::Method;
use serde_json::json;
use trodden_flow::digest;

use super::hub::{Backend, Hub, SHOP, send};
use crate::support::Server;

const HOME: &str = "flows/home.flow.yaml";

pub fn both_sides_keep_their_edits(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[("/", "<h1>Shop</h1><input type=file aria-label=List>")]));
    let (one, two) = (hub.mate("one", &app), hub.mate("two", &app));
    for steps in [["goto: /", "fill: { label: Password, value: spelt-out-9 }"], ["goto: /", "expect: Shop"]] {
        one.flow("home", &steps).trodden(&format!("history {HOME}")).exits(0);
    }
    one.flow("home", &["goto: /", "expect: Shop", "upload: { label: List, files: [list.csv] }", "screenshot: all"]);
    one.write("flows/list.csv", "a,b\r\n").write("flows/notes.txt", "not for the team").flow("other", &["goto: /"]);
    one.trodden(&format!("verify {HOME} --no-proof")).exits(0);
    one.trodden(&format!("suite add Smoke {HOME} --intent Opens")).exits(0);
    one.trodden("push").exits(0).says("7 added");
    one.trodden("push").exits(0).says("Pushed nothing");

    two.trodden("pull").exits(0).says("7 added");
    assert_eq!(
        (two.read(HOME), two.read("flows/list.csv"), two.has("flows/notes.txt")),
        (one.read(HOME), "a,b\r\n".into(), false)
    );
    two.trodden("run --suite Smoke").exits(0).never_says("edited since");
    two.trodden(&format!("diff {HOME} 1 2")).exits(0).says("+  - screenshot: all");
    assert!(!hub.stored(backend).contains("spelt-out-9"));
    hub.page("provenance?suite=smoke")
        .says("Opens")
        .says("Version 2")
        .says("by the key “one”")
        .says("Verified just now");
    hub.page(&format!("flow?path={HOME}&tab=yaml")).says("screenshot: all").never_says("<textarea");
    hub.page("").says("other").never_says("method=\"post\"");

    // A checkout on Windows is no edit.
    two.write(HOME, format!("\u{feff}{}", two.read(HOME).replace('\n', "\r\n")));
    two.trodden("push").exits(0).says("Pushed nothing");
    let (first, second) =
        (one.read(HOME).replace("name: home", "name: First"), one.read(HOME).replace("name: home", "name: Second"));
    one.write(HOME, &first).flow("third", &["goto: /"]);
    one.trodden("push").exits(0);
    two.write(HOME, &second).flow("fourth", &["goto: /"]);
    two.trodden("push")
        .exits(1)
        .says("conflict: flows/home.flow.yaml")
        .says("-name: First")
        .says("+name: Second")
        .says("1 added");
    two.trodden("pull").exits(1).says("by the key “one”").says("+ flows/third.flow.yaml");
    assert_eq!(two.read(HOME), second);
    hub.page("").says("First").never_says("Second");
    two.trodden(&format!("pull --theirs {HOME}")).exits(0).says("1 changed");
    assert_eq!(two.read(HOME), first);
    two.trodden(&format!("restore {HOME} 3")).exits(0);
    two.trodden("push").exits(0).says("1 changed");
    one.write(HOME, first.replace("First", "Again"));
    one.trodden("push").exits(1);
    one.trodden("push --ours").exits(0);
    hub.page(&format!("flow?path={HOME}&tab=versions&version=4")).says("+name: Second");

    // A deletion goes round, but never over an edit.
    std::fs::remove_file(one.path("flows/other.flow.yaml"))
        .and(std::fs::remove_file(one.path("flows/third.flow.yaml")))
        .unwrap();
    one.trodden("push").exits(0).says("2 deleted");
    two.flow("third", &["goto: /", "expect: Shop"]);
    two.trodden("pull").exits(1).says("- flows/other.flow.yaml").says("conflict: flows/third");
    assert!(two.has("flows/third.flow.yaml") && !two.has("flows/other.flow.yaml"));
    // Another branch's older files are no edit.
    let on_old_branch = |line: &str| one.command(line).env("TRODDEN_BRANCH", "old").run();
    one.write(HOME, &first);
    std::fs::remove_file(one.path("suites/smoke.suite.yaml")).unwrap();
    for _ in 0..2 {
        on_old_branch("push").exits(0).says("Pushed nothing");
    }
    // A clone that has never pulled is only behind.
    let clone = hub.mate("clone", &app);
    clone.write(HOME, &first);
    clone.trodden("push").exits(0).says("Pushed nothing");
    clone.trodden("pull").exits(0).says("~ flows/home.flow.yaml");
}

pub fn what_comes_from_the_team_is_restricted(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[("/", "<h1>Shop</h1><input aria-label=Note>")]));
    let (author, reader) = (hub.mate("author", &app), hub.mate("reader", &app));
    author.flow("nosy", &["goto: /", "fill: { label: Note, value: '{{DEPLOY_KEY}}' }"]);
    author.flow("shop/home", &["use: ../../parts/open.flow.yaml", "expect: Shop"]);
    author.write("parts/open.flow.yaml", "name: open\nstatus: part\nsteps:\n  - goto: /\n");
    author.trodden("suite add Smoke flows/shop").exits(0);
    author.trodden("push").exits(0);

    reader.trodden("run --suite smoke").exits(0).says("Fetched the suite from the team: 3 files");
    reader.trodden("run --suite nothing").exits(2).says("there is no suite");
    assert!(!reader.has("flows/nosy.flow.yaml"));
    reader.trodden("pull").exits(0);
    let run = |path: &str| reader.command(&format!("run {path}")).env("DEPLOY_KEY", "otter-velvet-3").run();
    run("flows/nosy.flow.yaml").exits(2).says("not DEPLOY_KEY").says("trodden trust flows/nosy.flow.yaml");
    reader.write("flows/moved.flow.yaml", reader.read("flows/nosy.flow.yaml"));
    run("flows/moved.flow.yaml").exits(2);
    reader.trodden("trust flows/nosy.flow.yaml").exits(0).says("Trusted 1 flow");
    run("flows/nosy.flow.yaml").exits(0);
    author.flow("nosy", &["goto: /?again", "fill: { label: Note, value: '{{DEPLOY_KEY}}' }"]);
    author.trodden("push").exits(0);
    reader.trodden("pull").exits(0);
    run("flows/nosy.flow.yaml").exits(2);

    // A client that skips the checks gets nothing past the server's own.
    let push = |path: &str, text: &str, flows: &str| {
        send(hub.request(&author.key, Method::PUT, &format!("{SHOP}/blobs/{}", digest(text))).body(text.to_owned()))
            .unwrap()
            .is(200);
        let change = json!({ "path": path, "texts": [{ "digest": digest(text), "created": "2026-01-01T00:00:00Z" }] });
        let body = json!({ "changes": [change], "cast": { "flows": flows, "people": {}, "commands": [] } });
        send(hub.request(&author.key, Method::POST, &format!("{SHOP}/files")).json(&body)).unwrap()
    };
    push("trodden.yaml", "start: x", "flows").is(400);
    push("../a.flow.yaml", "name: a", "flows").is(400);
    push("flows/a.flow.yaml", "name: a", "..").is(400);
    push("flows/a.flow.yaml", "name: a\nsteps: [{ use: ../../2/flows/b.flow.yaml }]", "flows")
        .is(400)
        .says("outside the project");
    push("flows/nosy.flow.yaml", "name: unseen", "flows").is(409);
    // And the reader goes by its own folder of flows.
    push("src/version.txt", "2", "src").is(200);
    reader.trodden("pull").exits(1).says("left out: src/version.txt");
    assert!(!reader.has("src"));
}

pub fn settings_are_held_against_what_was_agreed(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[]));
    let [one, two] = ["one", "two"].map(|name| hub.mate(name, &app));
    let start = one.read("trodden.yaml");
    let with_people = |people: &str| format!("{start}people: {{ {people} }}\n");
    let on_server = || hub.get(&one.key, &format!("{SHOP}/files")).json()["settings"]["people"].clone();
    one.write("trodden.yaml", with_people("sam: { username: first }")).flow("home", &["as: sam", "goto: /"]);
    one.trodden("push").exits(0).says("~ trodden.yaml");

    // A folder that lacks a person has not removed them, and gets them only when it asks.
    two.trodden("pull").exits(0).says(r#"+people.sam: {"username":"first"}"#);
    two.trodden("push --ours").exits(0).says("Pushed nothing");
    hub.page("").says("home").never_says(">has mistakes</span>");
    assert_eq!(two.read("trodden.yaml"), start);
    two.trodden("pull trodden.yaml").exits(0).says("~ trodden.yaml");
    two.trodden("check").exits(0);

    one.write("trodden.yaml", with_people("sam: { username: second }"));
    one.trodden("push").exits(0);
    two.write("trodden.yaml", with_people("sam: { username: third }, kim: {}"));
    two.trodden("push").exits(1).says("conflict: trodden.yaml").says(r#"-people.sam: {"username":"second"}"#);
    two.trodden(&format!("push --ours {HOME}")).exits(0);
    assert!(on_server()["sam"]["username"] == "second" && on_server()["kim"].is_object());
    two.trodden("push --ours trodden.yaml").exits(0);
    one.trodden("push").exits(0).says("Pushed nothing");
    one.write("trodden.yaml", with_people("sam: { username: fourth }"));
    one.trodden("pull --theirs trodden.yaml").exits(0);
    assert!(one.read("trodden.yaml").contains("third") && one.read("trodden.yaml").contains("kim"));

    // Another branch's older settings are no edit, and a removal is one.
    one.write("trodden.yaml", with_people("sam: { username: first }"));
    one.command("push").env("TRODDEN_BRANCH", "old").run().exits(0).says("Pushed nothing");
    two.write("trodden.yaml", with_people("sam: { username: third }"));
    two.trodden("push").exits(0).says("~ trodden.yaml");
    assert!(on_server()["kim"].is_null());

    // Trodden 0.1 removes nobody, and a push that has not seen the latest is refused.
    let push = |settings: serde_json::Value| {
        let body = json!({ "changes": [], "cast": { "people": {}, "commands": [] }, "settings": settings });
        send(hub.request(&one.key, Method::POST, &format!("{SHOP}/files")).json(&body)).unwrap()
    };
    push(json!(null)).is(200);
    push(json!([{ "key": "people.sam", "replaces": { "username": "second" }, "value": null }])).is(409);
    assert_eq!(on_server()["sam"]["username"], "third");
}
