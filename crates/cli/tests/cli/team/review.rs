use serde_json::{Value, json};

use super::hub::{ADMIN, Backend, Hub, SHOP, found, run_of};
use super::runs::look_at;
use crate::support::Server;

const FORM: &str = "<h1>Shop</h1><form><label>Title <input name=title></label>\
    <button type=button name=save onclick=document.body.append('Done')>Save</button></form>";
const BASELINE: &str = "flows/look.shots/all.desktop.linux.png";

fn waiting(hub: &Hub, key: &str) -> Vec<Value> {
    let all = hub.get(key, &format!("{SHOP}/review")).json();
    all.as_array().unwrap().iter().filter(|it| it["decision"].is_null()).map(|it| it["item"].clone()).collect()
}

pub fn decisions_on_the_runs_of_ci_come_with_a_pull(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[("/", FORM)]));
    let [ci, one, two] = ["ci", "one", "two"].map(|name| hub.mate(name, &app));
    let click = "{ click: { role: button, name: Save }, timeout: 500ms }";
    ci.flow("save", &["goto: /", click, "expect: Done"]).flow("keep", &["goto: /", click, "expect: Done"]);
    ci.trodden("verify --no-proof").exits(0);
    ci.trodden("push").exits(0);
    // The server has never seen this flow.
    [&ci, &one].into_iter().for_each(|mate| _ = mate.flow("look", &["goto: /", "screenshot: all"]));
    app.set_page("/", &FORM.replace(">Save<", ">Keep changes<"));
    ci.command("run").env("TRODDEN_BRANCH", "sale").run().says("2 healed, 1 failed").says("3 items to review");

    let items = waiting(&hub, &ci.key);
    let id_of = |name: &str| items.iter().find(|it| it["name"] == name).unwrap()["id"].as_str().unwrap();
    let [save, keep, look] = ["save", "keep", "look"].map(id_of);
    hub.page("run?id=2").says("Review 3 changes");
    hub.page(&format!("review?id={save}"))
        .says("the branch sale")
        .says("+  - click: { role: button, name: Keep changes }");
    let page = hub.page(&format!("review?id={look}")).never_says("Stale").never_says("Draw a mask");
    let picture = hub.page(&found(r#"src="(picture[^&"]+)"#, &page.text));
    assert!(picture.header("content-type") == "image/png" && picture.text.len() > 500);
    let viewer = hub.member("acme", "viewer@acme.test", "viewer");
    hub.get(&viewer, "/acme/shop/review").says("A member decides").never_says(">Accept<");

    let decide =
        |id: &str, accept: &str| hub.post(&hub.admin, "/acme/shop/review/decide", &[("id", id), ("accept", accept)]);
    decide(look, "false").is(200);
    decide(look, "true").is(409);
    if let Backend::Sqlite = backend {
        look_at(&hub, &format!("review?id={save} /acme/shop/settings /-/ask/acme?action=revoke&id=2"));
    }
    hub.post(&hub.admin, "/acme/shop/review/take-back", &[("id", look)]).is(200);
    for (id, accept) in [(look, "true"), (save, "true"), (keep, "false")] {
        decide(id, accept).is(200);
    }
    hub.page("review").says("Nothing to review").says(&format!("by {ADMIN}"));

    one.trodden("pull --trust").exits(0).says("2 accepted items for the branch sale");
    assert!(!one.has(BASELINE));
    let pull = |mate: &super::hub::Mate| mate.command("pull").env("TRODDEN_BRANCH", "sale").run().exits(0);
    pull(&one)
        .says(&format!("+ {BASELINE}"))
        .says("~ flows/save.flow.yaml")
        .says(&format!("that {ADMIN} rejected is applied"));
    one.trodden("trust flows").says("flows/save.flow.yaml").says("Trusted 1 flow");
    pull(&one).says("Pulled nothing").never_says("applied");
    assert!(
        one.read("flows/save.flow.yaml").contains("Keep changes")
            && one.read("flows/keep.lock.json").contains("rejected")
    );
    one.trodden("run flows/save.flow.yaml flows/look.flow.yaml").exits(0).says("2 passed").never_says("edited since");
    // Whoever else pulls them has the very same files.
    pull(&two).says("flows/look.flow.yaml that admin@acme.test accepted does not fit here");
    pull(&two).never_says("does not fit");
    for mate in [&one, &two] {
        mate.command("push").env("TRODDEN_BRANCH", "sale").run().exits(0);
    }
    pull(&two).says(&format!("+ {BASELINE}")).never_says("applied");
}

pub fn an_item_is_not_trusted_and_follows_the_latest_run(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[]));
    let mate = hub.mate("ci", &app);
    let propose = |day: u32, picture: &str, changes: Value| {
        let mut item = json!({
            "format": 1, "id": "0123abcd", "flow": "flows/a.flow.yaml", "name": "<i id=planted>", "steps": "x",
            "device": "desktop", "platform": "linux", "created": "2026-01-01T00:00:00Z",
            "kind": "screenshot", "step": 1, "label": picture, "baseline": "all", "outcome": "missing", "differences": [],
        });
        item.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let [item, picture] = [&item.to_string(), picture].map(|text| hub.put_blob(&mate.key, text));
        let mut run = run_of(day, None, "failed");
        run["results"][0][1]["to_review"] = json!(["0123abcd"]);
        run["review"] = json!({ "0123abcd/item.json": item, "0123abcd/actual.png": picture });
        hub.share(&mate.key, &run);
        Vec::from_iter(
            waiting(&hub, &mate.key).iter().map(|it| format!("{} {}", it["id"], it["label"]).replace('"', "")),
        )
    };
    let whole_flow = json!({ "kind": "flow", "reason": "manual_edit", "run": 1, "details": [], "cautions": [] });
    for unfit in [json!({ "flow": "../2/flows/a.flow.yaml" }), json!({ "device": "../x" }), whole_flow] {
        assert_eq!(propose(1, "unfit", unfit), [""; 0]);
    }
    assert_eq!(propose(3, "red", json!({})), ["00000001 red"]);
    assert_eq!(propose(4, "red", json!({})), ["00000001 red"]);
    assert_eq!(propose(2, "late", json!({})), ["00000001 red"]);
    assert_eq!(propose(5, "blue", json!({})), ["00000002 blue"]);
    // Nobody accepts a picture that they have not seen, or is asked twice about one.
    let accept = |id: &str| hub.post(&hub.admin, "/acme/shop/review/decide", &[("id", id), ("accept", "true")]);
    accept("00000001").is(404);
    hub.page("review").says("planted").never_says("<i id=");
    accept("00000002").is(200);
    assert_eq!(propose(6, "blue", json!({})), [""; 0]);
    mate.flow("a", &["screenshot: all"]);
    // A machine does not take the server's word for it either.
    let rename = |old: &str, new: &str| {
        hub.sql(backend, &format!("UPDATE proposals SET item = replace(item, '{old}', '{new}')"))
    };
    rename("flows/a", "../a");
    mate.trodden("pull").exits(0).never_says("accepted");
    rename("../a", "flows/a");
    mate.trodden("pull").exits(0).says("does not fit here");
    assert!(!mate.has("flows/a.shots"));

    assert_eq!(propose(7, "green", json!({})).len(), 1);
    let mut passing = run_of(9, None, "passed");
    passing["review"] = json!({});
    hub.share(&mate.key, &passing);
    assert_eq!(propose(8, "late", json!({})), [""; 0]);
}
