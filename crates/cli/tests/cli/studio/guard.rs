//! Who may talk to Studio, which files it reaches, and that text stays text.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::Studio;
use crate::support::{Project, Server};

impl Studio {
    /// The status, and the whole reply. A header that is given comes in the place of the usual one.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let host = self.origin().trim_start_matches("http://");
        let own_host = format!("Host: {host}");
        let usual = Some(&*own_host).filter(|_| !headers.iter().any(|it| it.starts_with("Host")));
        let headers = String::from_iter(headers.iter().copied().chain(usual).flat_map(|it| [it, "\r\n"]));
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        let kind = "Content-Type: application/x-www-form-urlencoded";
        let request = format!("{line} HTTP/1.0\r\n{headers}{kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).unwrap();
        (reply[9..12].parse().unwrap(), reply)
    }

    /// The path that all of the project's pages are under.
    fn base(&self) -> String {
        let (_, page) = self.send(&format!("GET /?token={}", self.token()), &[], "");
        page.split("<base href=\"").nth(1).unwrap().split('"').next().unwrap().to_owned()
    }

    pub(super) fn call(&self, method: &str, address: &str, body: &str) -> (u16, String) {
        self.send(
            &format!("{method} {}{address}", self.base()),
            &[&format!("Authorization: Bearer {}", self.token())],
            body,
        )
    }

    pub(super) fn get(&self, address: &str) -> (u16, String) {
        self.call("GET", address, "")
    }
}

#[test]
fn it_answers_only_with_the_token_as_localhost_and_to_its_own_pages() {
    let project = Project::empty();
    let studio = Studio::open(&project, "");
    let (base, cookie) = (studio.base(), format!("Cookie: trodden-studio={}", studio.token()));
    assert!(studio.origin().starts_with("http://127.0.0.1:"));
    for path in
        ["/".to_owned(), "/?token=wrong".to_owned(), base.clone(), format!("{base}events"), format!("{base}studio.js")]
    {
        assert_eq!(studio.send(&format!("GET {path}"), &["Cookie: trodden-studio=wrong"], "").0, 401, "{path}");
    }
    let (status, page) = studio.send(&format!("GET {base}"), &[&cookie], "");
    assert_eq!(status, 200);
    assert!(page.contains("default-src 'none'; script-src 'self'") && !page.contains("unsafe-"));
    assert_eq!(studio.send(&format!("GET {base}"), &[&cookie, "Host: studio.test"], "").0, 403);

    let create = |headers: &[&str]| studio.send(&format!("POST {base}areas/create"), headers, "parent=&name=Made").0;
    for origin in ["Origin: http://127.0.0.1:1", "Origin: http://studio.test", "Origin: null", "Accept: */*"] {
        assert_eq!(create(&[&cookie, origin]), 403, "{origin}");
    }
    assert!(!project.has("flows"));
    assert_eq!(create(&[&cookie, &format!("Origin: {}", studio.origin())]), 200);
    assert!(project.has("flows/made/_area.yaml"));
}

#[test]
fn no_path_leads_out_of_the_project_or_to_its_secrets() {
    let (project, elsewhere) = (Project::empty(), Project::empty());
    elsewhere.write("far.flow.yaml", "name: walrus\nsteps:\n  - goto: /\n").write("far.png", "walrus");
    project.write(".env", "KEY=walrus\n").flow("near", &["goto: /"]).write(".trodden/keep", "");
    for link in ["flows/out", ".trodden/out"] {
        std::os::unix::fs::symlink(elsewhere.path(""), project.path(link)).unwrap();
    }
    let (studio, far) = (Studio::open(&project, ""), elsewhere.path("").display().to_string());
    let beside = format!("../{}", elsewhere.path("").file_name().unwrap().display());
    assert!(studio.get("flow?path=flows/near.flow.yaml&tab=yaml").1.contains("goto: /"));
    assert!(!studio.get("flow?path=.env&tab=yaml").1.contains("walrus"));
    for folder in [&*far, &beside, "flows/out", ".trodden/out", &format!("flows/../{beside}")] {
        for address in [format!("flow?path={folder}/far.flow.yaml&tab=yaml"), format!("picture?path={folder}/far.png")]
        {
            assert!(!studio.get(&address).1.contains("walrus"), "{address}");
        }
        studio.call("POST", "areas/create", &format!("parent={folder}&name=Made"));
        studio.call("POST", "flow/new", &format!("parent={folder}&name=Made"));
        studio.call("POST", "areas/place", &format!("path=flows/near.flow.yaml&into={folder}&before="));
    }
    assert_eq!(std::fs::read_dir(elsewhere.path("")).unwrap().count(), 2);
}

#[test]
fn text_from_flows_and_from_tested_pages_stays_text() {
    const MARKUP: &str = r#""></textarea></pre><b id="planted">"#;
    let script = format!("<script>console.error('{MARKUP}')</script>");
    let app = Server::pages(&[("/", &format!("<h1>{}</h1>{script}", MARKUP.replace('<', "&lt;")))]);
    let project = Project::of(&app);
    let steps = format!(
        "steps:\n  - goto: /\n    intent: '{MARKUP}'\n  - expect: {{ role: heading, equals: x }}\n    timeout: 100ms\n"
    );
    project.write("flows/a/b.flow.yaml", format!("name: '{MARKUP}'\ngoal: '{MARKUP}'\ntags: ['{MARKUP}']\n{steps}"));
    project
        .write("flows/a/_area.yaml", format!("name: '{MARKUP}'\nspec: '{MARKUP}'\n"))
        .write("flows/c.flow.yaml", MARKUP);
    project.trodden("run flows/a --trace").exits(1);
    let studio = Studio::open(&project, "");
    assert!(studio.get("run?id=1").1.contains("planted"));
    let flow = "flow?path=flows/a/b.flow.yaml";
    studio.looks_right(&format!(
        "./ ./?area=flows/a run?id=1 {flow} {flow}&tab=yaml {flow}&tab=playwright flow?path=flows/c.flow.yaml"
    ));
}
