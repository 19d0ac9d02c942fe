//! trodden.yaml's `start`.

use std::net::TcpStream;

use rustix::process::Signal;

use crate::support::{Project, Server, free_port, wait_for_port, wait_until};

#[test]
fn the_app_is_started_if_it_is_down_and_never_outlives_trodden() {
    let (project, port) = (Project::empty(), free_port());
    let is_down = || TcpStream::connect(("127.0.0.1", port)).is_err();
    let start =
        |command: &str| project.write("trodden.yaml", format!("url: http://127.0.0.1:{port}\nstart: {command}\n"));
    project.write("site/index.html", "<h1>Garden</h1>").flow("home", &["expect: Garden"]);
    start(&format!("sleep 0.3 && cd site && python3 -m http.server {port} -b 127.0.0.1"));
    project.command("run").inside(project.path("flows")).run().exits(0);
    assert!(is_down());

    project.flow("slow", &["wait_for: 60s"]);
    let mut killed = project.command("run flows/slow.flow.yaml").spawn();
    wait_for_port(port);
    killed.signal(Signal::KILL);
    killed.wait();
    wait_until("the app has ended", is_down);

    start("echo no module named $DB_PASSWORD; touch started; exit 1");
    let other = Server::pages(&[("/", "<h1>Garden</h1>")]);
    project.trodden(&format!("run flows/home.flow.yaml --url {}", other.url())).exits(0);
    assert!(!project.has("started"));
    project
        .command("run")
        .env("DB_PASSWORD", "stoat-9912")
        .run()
        .exits(3)
        .says("has failed")
        .says("no module named {{DB_PASSWORD}}");
    start("sleep 60\nstart_timeout: 200ms").trodden("run").exits(3).says("has not answered");
}

#[test]
fn the_app_lasts_while_another_trodden_is_using_it() {
    let (project, port) = (Project::empty(), free_port());
    project.write(
        "trodden.yaml",
        format!("url: http://127.0.0.1:{port}\nstart: python3 -m http.server {port} -b 127.0.0.1\n"),
    );
    let until = |file: &str| {
        format!("command: {{ run: [sh, -c, 'touch {file}.begun; until [ -e {file} ]; do sleep 0.1; done'] }}")
    };
    for name in ["first", "second"] {
        project.flow(name, &["request: /", &until(name), "request: /"]);
    }
    let start = |name: &str| {
        let running = project.command(&format!("run flows/{name}.flow.yaml")).spawn();
        wait_until("the flow has begun", || project.has(&format!("{name}.begun")));
        running
    };
    for (name, mut running) in ["first", "second"].map(|name| (name, start(name))) {
        project.write(name, "");
        running.wait().exits(0);
    }
    wait_until("the app has ended", || TcpStream::connect(("127.0.0.1", port)).is_err());
}
