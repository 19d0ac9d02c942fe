use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::Method;
use serde_json::{Value, json};
use trodden_flow::digest;

use super::hub::{Backend, Hub, SHOP, send};
use crate::support::wait_until;

/// A part of a run, with the results at these positions.
pub fn upload(positions: Range<usize>, is_over: bool) -> Value {
    let result = |at| json!([at, { "id": format!("f{at}"), "path": "a.flow.yaml", "name": "A", "verdict": "passed", "notes": [], "millis": 1, "attempts": [] }]);
    let run = json!({ "id": 1, "kind": "run", "environment": "e", "url": "", "started": "2026-01-01T00:00:00Z", "millis": 5, "totals": {} });
    json!({ "run": run, "flows": 10, "results": Vec::from_iter(positions.map(result)), "is_over": is_over })
}

pub fn a_kill_loses_nothing_that_was_acknowledged(backend: &Backend) {
    let mut hub = Hub::new(backend);
    let (key, mut random) = (hub.key("acme", "ci", "member"), fastrand::Rng::with_seed(7));
    let mut acknowledged = Vec::new();
    for round in 0..3 {
        let (answers, enough) = (AtomicUsize::new(0), random.usize(15..40));
        let put = hub.request(&key, Method::PUT, SHOP).build_split();
        let (client, base) = (put.0, put.1.unwrap().url().to_string());
        let call = |method, rest: String| client.request(method, format!("{base}/{rest}")).bearer_auth(&key);
        let work = |machine: usize| {
            let mut done = Vec::new();
            for number in 0.. {
                let name = format!("r{round}m{machine}n{number}");
                let text = json!({ "digest": digest(&name), "created": "2026-01-01T00:00:00Z" });
                let push = json!({ "changes": [{ "path": format!("flows/{name}.txt"), "texts": [text] }], "cast": { "people": {}, "commands": [] } });
                for (kind, request) in [
                    ("blob", call(Method::PUT, format!("blobs/{}", digest(&name))).body(name.clone())),
                    ("file", call(Method::POST, "files".into()).json(&push)),
                    ("run", call(Method::PUT, format!("uploads/{name}")).json(&upload(0..6, false))),
                ] {
                    let Ok(answer) = send(request) else { return done };
                    done.push((kind, name.clone(), answer.is(200).json()));
                    answers.fetch_add(1, Ordering::Relaxed);
                }
            }
            done
        };
        std::thread::scope(|scope| {
            let machines = Vec::from_iter((0..6).map(|machine| scope.spawn(move || work(machine))));
            wait_until("uploads are under way", || {
                answers.load(Ordering::Relaxed) > enough || machines.iter().any(|it| it.is_finished())
            });
            hub.kill();
            acknowledged.extend(machines.into_iter().flat_map(|machine| machine.join().unwrap()));
        });
        hub.start();
    }
    let files = hub.get(&key, &format!("{SHOP}/files")).text;
    for (kind, name, answer) in acknowledged {
        match kind {
            "blob" => assert_eq!(hub.get(&key, &format!("{SHOP}/blobs/{}", digest(&name))).text, name),
            "file" => assert!(files.contains(&format!("flows/{name}.txt")), "{name}"),
            _ => {
                let report = || hub.get(&key, &format!("{SHOP}/runs/{}/report", answer["run"]["id"])).json();
                assert_eq!(report()["flows"].as_array().unwrap().len(), 6);
                // Its machine does not know how far it got, and sends some again.
                send(hub.request(&key, Method::PUT, &format!("{SHOP}/uploads/{name}")).json(&upload(4..10, true)))
                    .unwrap()
                    .is(200);
                assert_eq!(
                    (report()["flows"].as_array().unwrap().len(), &report()["totals"]["passed"]),
                    (10, &json!(10))
                );
            }
        }
    }
}
