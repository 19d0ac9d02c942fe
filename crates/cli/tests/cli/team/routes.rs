use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use reqwest::Method;
use serde_json::json;

use super::durability::upload;
use super::hub::{ADMIN, Backend, Hub, PASSWORD, SHOP, send};

/// What each kind of caller may do is worked out here from the address alone, and not from the server's own table.
pub fn every_route_refuses_who_may_not_use_it(backend: &Backend) {
    let hub = Hub::new(backend);
    hub.post(&hub.admin, "/-/organisations", &[("name", "rival")]).is(303);
    hub.post(&hub.admin, "/rival", &[("action", "create_project"), ("text", "shop")]).is(200);
    let (member, digest) = (hub.key("acme", "ci", "member"), trodden_flow::digest("acme's own"));
    send(hub.request(&member, Method::PUT, &format!("{SHOP}/blobs/{digest}")).body("acme's own")).unwrap().is(200);
    let run = send(hub.request(&member, Method::PUT, &format!("{SHOP}/uploads/one")).json(&upload(0..1, false)))
        .unwrap()
        .json();
    let id = run["run"]["id"].to_string();
    // The admin is in both, and this key of theirs is for the other.
    let rival_keys = [hub.key("rival", "ci", "member"), hub.personal_key(&hub.admin, "rival")];
    let (viewer_key, rival) = (hub.key("acme", "wall", "viewer"), hub.member("rival", "boss@rival.test", "admin"));
    let (viewer, writer) =
        (hub.member("acme", "viewer@acme.test", "viewer"), hub.member("acme", "member@acme.test", "member"));

    let routes = trodden_server::addresses();
    assert!(routes.len() > 50);
    for (method, pattern) in routes {
        let parts =
            [("{organisation}", "acme"), ("{project}", "shop"), ("{key}", &digest), ("{id}", &id), ("{token}", "x")];
        let path = parts.iter().fold(pattern.clone(), |path, (name, value)| path.replace(name, value));
        let path = if path.ends_with("/run") { format!("{path}?id={id}") } else { path };
        let ask = |who: &str| send(hub.request(who, method.clone(), &path).json(&json!({}))).unwrap();
        let expect = |who: &str, status: u16| assert_eq!(ask(who).status, status, "{method} {path}");
        let (is_api, is_owned) = (path.starts_with("/api/"), pattern.contains("{organisation}"));
        let open = ["/healthz", "/api/sign-in/", "/-/sign-in", "/-/join/"].iter().any(|it| path.starts_with(it));
        if open || (path.starts_with("/-/") && path.contains('.')) {
            assert!(!ask("").text.contains("acme"), "{path}");
            continue;
        }
        // Neither kind of credential stands in for the other.
        for nobody in ["", "trodden_wrong", if is_api { &hub.admin } else { &member }] {
            expect(nobody, if is_api { 401 } else { 303 });
            assert!(is_api || ask(nobody).header("location").starts_with("/-/sign-in"), "{path}");
        }
        if is_owned {
            let strangers = if is_api { &rival_keys[..] } else { std::slice::from_ref(&rival) };
            strangers.iter().for_each(|stranger| expect(stranger, 404));
            let answer = ask(if is_api { &viewer_key } else { &viewer });
            let is_whole = !["/flow", "/provenance", "/picture"].iter().any(|needs_more| path.ends_with(needs_more));
            match method {
                _ if path.starts_with("/-/ask/") || path.ends_with("/settings") => {
                    assert_eq!(answer.status, 403, "{path}")
                }
                Method::GET => {
                    assert!(answer.status < 400 || (!is_whole && answer.status == 404), "{path}: {}", answer.text)
                }
                _ => assert_eq!(answer.status, 403, "{method} {path}"),
            }
        }
        if !is_api && method == Method::POST {
            let from_elsewhere = hub.request(&hub.admin, method, &path).headers(
                [("origin", "http://other.test")]
                    .into_iter()
                    .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                    .collect(),
            );
            assert_eq!(send(from_elsewhere).unwrap().status, 403, "{path}");
        }
    }
    for (method, path) in
        [(Method::GET, "/api/nothing"), (Method::PATCH, "/api/me"), (Method::POST, "/api/"), (Method::GET, "/api/a/")]
    {
        send(hub.request("", method, path)).unwrap().is(401);
    }
    hub.post(&writer, "/acme", &[("action", "create_key"), ("text", "mine")]).is(403);
    for order in ["rename", "delete"] {
        hub.post(&writer, &format!("/acme/shop/{order}"), &[("name", "shop")]).is(403);
    }
    hub.post(&writer, "/-/organisations", &[("name", "mine")]).is(403);
    hub.get(&writer, "/acme").is(200).never_says("Revoke");
    send(hub.request(&member, Method::PUT, "/api/organisations/acme/github-token").json(&json!({ "token": "x" })))
        .unwrap()
        .is(403);
    // Nor does an id or a digest reach across from the rival's own project.
    for rest in [format!("runs/{id}"), format!("runs/{id}/report"), format!("blobs/{digest}")] {
        hub.get(&rival_keys[0], &format!("/api/organisations/rival/projects/shop/{rest}")).is(404);
    }
    hub.get(&rival, &format!("/rival/shop/run?id={id}")).is(404);
    hub.get(&rival, "/rival/shop/runs").says("Nothing has run yet");
    hub.post(&rival_keys[0], &format!("/api/organisations/rival/projects/shop/runs/{id}/cancel"), &[]).is(404);
    assert_eq!(hub.get(&member, &format!("{SHOP}/runs/{id}")).json()["state"], "running");
}

pub fn large_bodies_and_guessing_are_refused(backend: &Backend) {
    let hub = Hub::new(backend);
    let key = hub.key("acme", "ci", "member");
    // No byte of the body is sent, so an answer shows that none was waited for.
    let announce = |line: &str, key: &str, megabytes: u64| {
        let mut stream = TcpStream::connect(hub.url.trim_start_matches("http://")).unwrap();
        let headers = format!(
            "Host: x\r\nOrigin: {}\r\nAuthorization: Bearer {key}\r\nContent-Length: {}",
            hub.url,
            megabytes << 20
        );
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    assert_eq!(announce(&format!("PUT {SHOP}/blobs/x"), &key, 65), "413");
    assert_eq!(announce(&format!("PUT {SHOP}/uploads/x"), &key, 17), "413");
    assert_eq!(announce(&format!("PUT {SHOP}/blobs/x"), "wrong", 1), "401");
    assert_eq!(announce("POST /-/sign-in", "", 1), "413");
    assert_eq!(announce("POST /api/sign-in/token", "", 1), "413");
    let unannounced = futures_util::stream::iter([Ok::<_, std::io::Error>(vec![b'a'; 20_000])]);
    let request =
        hub.request("", Method::POST, "/-/sign-in").header("content-type", "application/x-www-form-urlencoded");
    send(request.body(reqwest::Body::wrap_stream(unannounced))).unwrap().is(413);
    send(hub.request(&key, Method::PUT, &format!("{SHOP}/blobs/{}", trodden_flow::digest("a"))).body("b"))
        .unwrap()
        .is(400);

    let sign_in = |email: &str, password: &str| hub.post("", "/-/sign-in", &[("email", email), ("password", password)]);
    for email in [ADMIN, "nobody@acme.test"] {
        let guesses = std::thread::scope(|scope| {
            let all = Vec::from_iter((0..12).map(|_| scope.spawn(|| sign_in(email, "a-wrong-password").status)));
            Vec::from_iter(all.into_iter().map(|guess| guess.join().unwrap()))
        });
        assert_eq!([401, 429].map(|status| guesses.iter().filter(|it| **it == status).count()), [5, 7], "{email}");
    }
    assert!(!sign_in(&ADMIN.to_uppercase(), PASSWORD).is(429).header("retry-after").is_empty());
    // One client that tries many accounts is stopped too.
    assert!((0..30).any(|number| sign_in(&format!("{number}@acme.test"), PASSWORD).status == 429));
    hub.get(&key, "/api/me").is(200);
}
