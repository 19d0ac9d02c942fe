use walkdir::WalkDir;

use super::hub::{Backend, Hub, NEW_PASSWORD, SHOP, run_of};
use crate::support::{Project, repository};

const TABLES: &str = "runs results people organisations members access_keys devices projects revisions blobs uploads";

pub fn a_database_of_0_1_migrates_whole(backend: &Backend) {
    let (mut hub, released) = (Hub::unstarted(backend, &[]), repository().join("crates/cli/tests/released"));
    let (read, data) =
        (|path: &str| std::fs::read_to_string(released.join(path)).unwrap(), released.join("0.1/server"));
    for file in WalkDir::new(&data).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let path = format!("data/{}", file.path().strip_prefix(&data).unwrap().display());
        hub.machine.write(&path, std::fs::read(file.path()).unwrap());
    }
    hub.variables.retain(|(name, _)| name != "TRODDEN_STORAGE");
    if let Backend::Postgres(..) = backend {
        hub.sql(backend, &read("0.1-server/postgres.sql"));
    }
    hub.sql(backend, &read("0.1-server/more.sql"));
    let rows = |hub: &Hub| {
        Vec::from_iter(
            TABLES.split(' ').flat_map(|table| hub.sql(backend, &format!("SELECT * FROM {table} ORDER BY id"))),
        )
    };
    let before = rows(&hub);
    assert!(!hub.start().contains("join"));
    // A new column comes last.
    let after = rows(&hub);
    assert_eq!((before.len(), after.len()), (26, 26));
    assert_eq!(before.iter().zip(&after).find(|(old, new)| !format!("{new}|").starts_with(&format!("{old}|"))), None);

    hub.get("", "/-/join/second").is(404);
    let kim = hub.post("", "/-/join/open", &NEW_PASSWORD).cookie();
    hub.get(&kim, "/-/device?code=BCDFGHJK").says("192.0.2.1").says("<option>acme");
    hub.get(&kim, "/acme/shop/?result=passing").says("Buy");
    hub.get(&kim, "/acme/shop/run?id=2").is(200).says("1 failed");
    let (key, clone) = (read("0.1/key").trim().to_owned(), Project::empty());
    let pull = clone.command("pull").env("TRODDEN_TEAM", format!("{}/acme/shop", hub.url)).env("TRODDEN_KEY", &key);
    pull.run().exits(0).says("5 added").says("+people.sam");
    assert_eq!(clone.read("flows/buy.lock.json"), read("0.1/flows/buy.lock.json"));
    // Its passing run began when the fixture was made, which a clock may take for the future.
    hub.sql(backend, "UPDATE results SET started = 5000 WHERE started > 5000");
    let mut broken = run_of(1, Some("sale"), "failed");
    broken["results"][0][1]["id"] = "flows/buy.flow.yaml".into();
    assert_eq!(hub.share(&key, &broken)["totals"]["regressions"], 1);
    assert_eq!(hub.get(&key, &format!("{SHOP}/runs")).json().as_array().unwrap().len(), 3);
}
