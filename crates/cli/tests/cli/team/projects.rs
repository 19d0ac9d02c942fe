use serde_json::{Value, json};

use super::hub::{Backend, Hub, SHOP, run_of};
use crate::support::{Server, wait_until};

fn with_picture(mut run: Value, digest: &str) -> Value {
    let step = json!({ "description": "go", "depth": 0, "millis": 1, "frame": format!("{digest}.jpg") });
    let log = json!({ "uncaught_errors": [], "console_errors": [], "failed_requests": [], "unplanned_dialogs": [] });
    let mut attempt = json!({ "stage": "first", "millis": 1, "steps": [step], "unreached": 0 });
    attempt.as_object_mut().unwrap().extend(log.as_object().unwrap().clone());
    run["results"][0][1]["attempts"] = json!([attempt]);
    run
}

pub fn a_project_is_renamed_and_deleted(backend: &Backend) {
    let (hub, app) = (Hub::new(backend), Server::pages(&[]));
    let (mate, other) = (hub.mate("mate", &app), hub.mate("other", &app));
    mate.flow("a", &["goto: /"]).trodden("suite add All flows").exits(0);
    mate.trodden("push").exits(0);
    hub.share(&mate.key, &with_picture(run_of(1, None, "passed"), &hub.put_blob(&mate.key, "a picture")));
    other.write("trodden.yaml", format!("team: {}/acme/blog\n", hub.url)).flow("post", &["goto: /"]);
    other.trodden("push").exits(0);

    let order = |path: &str, name: &str| hub.post(&hub.admin, &format!("/acme/{path}"), &[("name", name)]);
    order("shop/rename", "Blog").is(400).says("a project blog already");
    order("shop/rename", "The Store").is(200).says("shop is now the-store");
    hub.get(&hub.admin, "/acme").says("/acme/the-store/").never_says("/acme/shop");
    // Links and checkouts still have the old name.
    hub.page("run?id=1").says(r#"<base href="/acme/the-store/">"#);
    mate.flow("b", &["goto: /"]);
    mate.trodden("push").exits(0).says("1 added");
    hub.get(&hub.admin, "/acme/the-store/").says("flows%2Fb.flow.yaml");

    order("the-store/delete", "shop").is(400).says("nothing was deleted");
    order("the-store/delete", "the-store").is(200).says("has been deleted");
    hub.get(&hub.admin, "/acme/the-store/").is(404);
    mate.trodden("push").exits(2).says("has been deleted");
    let left = "SELECT project_id FROM revisions UNION SELECT project_id FROM blobs UNION SELECT project_id FROM uploads \
                UNION SELECT project FROM runs UNION SELECT project FROM results";
    wait_until("only the other project's rows are left", || hub.sql(backend, left) == ["2"]);
    wait_until("its files are gone", || !hub.stored(backend).contains("a picture"));
    hub.get(&hub.admin, "/acme/blog/").is(200).says("post");
    hub.order("create_project", &[("text", "shop")]).is(200);
    mate.trodden("push").exits(0).says("3 added");
    hub.page("runs").says("Nothing has run yet");
}

pub fn only_what_is_old_and_unneeded_is_deleted(backend: &Backend) {
    let (mut hub, app) = (Hub::new(backend), Server::pages(&[]));
    let mate = hub.mate("ci", &app);
    mate.flow("a", &["goto: /"]);
    mate.trodden("push").exits(0);
    let [gone, of_base, again, unnamed] =
        ["gone", "of the base", "used again", "unnamed"].map(|it| hub.put_blob(&mate.key, it));
    let of_file = trodden_flow::digest(mate.read("flows/a.flow.yaml"));
    for (day, branch, picture) in
        [(1, None, &gone), (2, None, &of_base), (3, Some("a"), &again), (4, Some("a"), &of_file)]
    {
        hub.share(&mate.key, &with_picture(run_of(day, branch, "passed"), picture));
    }
    (0..100).for_each(|_| _ = hub.share(&mate.key, &run_of(9, Some("b"), "passed")));
    hub.sql(backend, "UPDATE uploads SET heard = 1; UPDATE blobs SET used = 1");
    // One that is shared late is as old as its arrival.
    let late = hub.share(&mate.key, &with_picture(run_of(5, Some("c"), "passed"), &again))["id"].to_string();
    let fresh = hub.put_blob(&mate.key, "on its way");

    let runs = |hub: &Hub| hub.sql(backend, "SELECT id FROM runs ORDER BY id");
    let restart = |hub: &mut Hub, days: &str| {
        hub.kill();
        hub.variables.push(("TRODDEN_KEEP_DAYS".into(), days.into()));
        hub.start();
    };
    // A deleted project is swept too, and so shows that a sweep has come after the first.
    let sweep_without_effect = |hub: &mut Hub, days: &str| {
        hub.sql(backend, "INSERT INTO audits (project_id, key, summary, created, report) VALUES (99, '', '', 0, '')");
        restart(hub, days);
        wait_until("it has swept", || hub.sql(backend, "SELECT id FROM audits").is_empty());
        hub.sql(backend, "INSERT INTO audits (project_id, key, summary, created, report) VALUES (99, '', '', 0, '')");
        hub.order("create_project", &[("text", "passing")]).is(200);
        hub.post(&hub.admin, "/acme/passing/delete", &[("name", "passing")]).is(200);
        wait_until("it has swept again", || hub.sql(backend, "SELECT id FROM audits").is_empty());
        assert_eq!(runs(hub).len(), 105);
    };
    // Nothing goes soon after an upgrade, and nothing if all is to be kept.
    sweep_without_effect(&mut hub, "90");
    hub.sql(backend, "UPDATE server_migrations SET applied_at = 1");
    sweep_without_effect(&mut hub, "0");

    let audit = "INSERT INTO audits (project_id, key, summary, created, report) SELECT 1, key, '', 1, '' FROM uploads";
    hub.sql(backend, audit);
    restart(&mut hub, "90");
    let status_of = |digest: &String| hub.get(&mate.key, &format!("{SHOP}/blobs/{digest}")).status;
    wait_until("the pictures are deleted", || [&gone, &unnamed].map(status_of) == [404; 2]);
    assert_eq!([&of_base, &again, &of_file, &fresh].map(status_of), [200; 4]);
    assert_eq!(hub.sql(backend, "SELECT count(*) FROM audits"), ["50"]);
    let left = runs(&hub);
    assert_eq!((left.len(), &*left[0], &*left[1], left.last()), (102, "2", "5", Some(&late)));
    hub.get(&hub.admin, "/acme/shop/run?id=1").is(404);
    assert_eq!(hub.share(&mate.key, &run_of(20, Some("d"), "failed"))["totals"]["regressions"], 1);
    hub.mate("clone", &app).trodden("pull").exits(0).says("1 added");
}
