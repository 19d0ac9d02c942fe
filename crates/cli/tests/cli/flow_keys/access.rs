//! Headers, credentials, a proxy and a certificate get to the app, and to nobody else.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::any;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{self, RootCertStore, ServerConfig};

use crate::support::{Project, Server};

const BASIC: &str = "Basic YW5uOnBsdW0ta2l0ZQ==";

#[test]
fn headers_and_credentials_follow_no_link_or_redirect_to_another_site() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&seen);
    let other = Server::with(Router::new().route(
        "/{*any}",
        any(async move |request: Request| {
            noted.lock().push(format!("{} {:?}", request.uri(), request.headers()));
            (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")], Html("Elsewhere"))
        }),
    ));
    let elsewhere = other.url().to_owned();
    let guarded = async move |request: Request| {
        let has = |name, value| request.headers().get(name).is_some_and(|it| it == value);
        match request.uri().path() {
            _ if !has("x-key", "walrus-key") => StatusCode::FORBIDDEN.into_response(),
            _ if !has("authorization", BASIC) => {
                (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response()
            }
            "/old" => Redirect::to("/new").into_response(),
            "/away" => Redirect::to(&format!("{elsewhere}/redirected")).into_response(),
            _ => Html(format!("<img src='{elsewhere}/linked'><img src=/away><h1>Inside</h1>")).into_response(),
        }
    };
    let app = Server::with(Router::new().route("/{*any}", any(guarded)));
    let project = Project::empty();
    let access = "headers: { x-key: '{{KEY}}' }\nhttp_auth: { username: ann, password: '{{WORD}}' }";
    project.write("trodden.yaml", format!("url: {}\n{access}\n", app.url()));
    let steps = [
        "goto: /old",
        "expect: Inside",
        "wait_for: { load: load }",
        "request: /old",
        "request: { url: /away, expect: { status: 401 } }",
    ];
    project.flow("a", &steps);
    let run =
        |line| project.command(line).env("KEY", "walrus-key").env("WORD", "plum-kite").with_playwright().run().exits(0);
    for line in ["run --trace", "run --engine playwright --browser chromium"] {
        let outcome = run(line);
        let seen = std::mem::take(&mut *seen.lock()).join("\n");
        assert!(seen.contains("/linked") && seen.matches("/redirected").count() > 1, "{line}: {seen}");
        assert!(!seen.contains("walrus") && !seen.contains("authorization"), "{line}: {seen}");
        project.keeps_secret(&["walrus-key".into(), "plum-kite".into()], &[&outcome, &run("export --out e2e")]);
    }
    project.trodden("import e2e --out back").exits(0);
    assert!(project.read("back/a.flow.yaml").contains("{{WORD}}"));
}

#[test]
fn credentials_that_are_written_out_reach_the_app_but_no_spec_or_result() {
    let echo = async |request: Request| {
        let header = |name| request.headers().get(name).map_or("", |it| it.to_str().unwrap());
        match header("authorization").strip_prefix("Basic ").map(|it| BASE64_STANDARD.decode(it).unwrap()) {
            Some(login) if login == b"ann:q7z" => {
                let key = header("x-key");
                Html(format!("<title>q7z</title><h1>{} {}</h1>", key.len(), header("x-language"))).into_response()
            }
            _ => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response(),
        }
    };
    let (app, project) = (Server::with(Router::new().route("/", any(echo))), Project::empty());
    let access = "headers: { x-key: walrus-key, x-language: en }\nhttp_auth: { username: ann, password: q7z }";
    project.write("trodden.yaml", format!("url: {}\n{access}\n", app.url()));
    // The last two would give their variables the same name.
    project
        .flow("a", &["goto: /", "expect: 10 en"])
        .flow_with("b-c", "headers: { x-key: narwhal-key }", &["goto: /", "expect: 11 en"])
        .flow_with("b_c", "headers: { x-key: manatees-key }", &["goto: /", "expect: 12 en"]);
    project.command("run --engine playwright --browser chromium").with_playwright().run().exits(0);

    let export = project.trodden("export flows/a.flow.yaml flows/b-c.flow.yaml --out e2e").exits(0);
    let export = export
        .says("TRODDEN_HEADER_X_KEY: the header x-key of trodden.yaml")
        .says("TRODDEN_HTTP_AUTH_PASSWORD: the http_auth password of trodden.yaml")
        .says("TRODDEN_B_C_HEADER_X_KEY: the header x-key of flows/b-c.flow.yaml");
    let specs = project.read("e2e/a.spec.ts") + &project.read("e2e/b-c.spec.ts");
    assert!(specs.contains("'x-key': '{{TRODDEN_HEADER_X_KEY}}', 'x-language': 'en'"), "{specs}");
    for secret in ["walrus", "narwhal", "q7z"] {
        assert!(!specs.contains(secret) && !export.stdout.contains(secret), "{secret}: {specs}");
    }

    project.flow("d", &["goto: /", "expect: { title: Other }"]);
    project.trodden("run flows/d.flow.yaml --timeout 100ms").exits(1).says("[credential]").never_says("q7z");
}

#[test]
fn pages_and_requests_go_through_the_proxy() {
    let relay = async |request: Request| match request.headers().get("proxy-authorization") {
        Some(login) if login == BASIC => Html(format!("Relayed {}", request.uri())).into_response(),
        _ => (StatusCode::PROXY_AUTHENTICATION_REQUIRED, [("proxy-authenticate", "Basic")]).into_response(),
    };
    let (proxy, app) = (Server::with(Router::new().route("/page", any(relay))), Server::pages(&[("/page", "Direct")]));
    let project = Project::of(&app);
    let setting = format!("proxy: {{ server: '{}', username: ann, password: '{{{{WORD}}}}' }}", proxy.url());
    let request = "request: { url: /page, expect: { body: { contains: Relayed } } }";
    project
        .flow_with("a", &setting, &["goto: /page", "expect: Relayed", request])
        .flow("b", &["goto: /page", "expect: Direct"]);
    project.command("run --workers 1").env("WORD", "plum-kite").run().exits(0);
}

#[test]
fn a_server_that_asks_for_a_certificate_gets_it() {
    #[expect(deprecated, reason = "it is the one that the product has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let [own, client] = ["127.0.0.1", "ann"].map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let mut known = RootCertStore::empty();
    known.add(client.cert.der().clone()).unwrap();
    let verifier = WebPkiClientVerifier::builder_with_provider(known.into(), provider.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = own.signing_key.serialize_der().try_into().unwrap();
    let config = config.with_client_cert_verifier(verifier).with_single_cert(vec![own.cert.der().clone()], key);
    let (acceptor, runtime) =
        (tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap())), tokio::runtime::Runtime::new().unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let accepting = acceptor.accept(stream);
            tokio::spawn(async {
                let mut stream = accepting.await?;
                _ = stream.read(&mut [0; 4096]).await?;
                stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 5\r\n\r\nKnown").await?;
                stream.shutdown().await
            });
        }
    });

    let project = Project::empty();
    project.write(
        "trodden.yaml",
        format!("environments:\n  local: {{ url: 'https://{address}', ignore_certificate_errors: true }}\n"),
    );
    let pem = |kind: &str, der: &[u8]| {
        format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(der))
    };
    project.write(
        "flows/ann.pem",
        pem("CERTIFICATE", client.cert.der()) + &pem("PRIVATE KEY", &client.signing_key.serialize_der()),
    );
    let steps = ["goto: /", "expect: Known", "request: /"];
    project.flow_with("a", "client_certificate: { cert: ann.pem }", &steps).flow("b", &steps);
    let verdicts = project.trodden("run --json --workers 1").each("verdict");
    assert!(verdicts[0] == "a: passed" && verdicts[1] != "b: passed", "{verdicts:?}");
    project.command("run flows/a.flow.yaml --engine playwright --browser chromium").with_playwright().run().exits(0);
}
