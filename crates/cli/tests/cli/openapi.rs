//! `generate --spec` with an OpenAPI document, against a real FastAPI app.

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{Outcome, Project, free_port, repository, wait_for_port};

const SECRETS: [&str; 3] = ["walrus-teapot-9", "otter-key-8842", "heron-token-5521"];

struct Library {
    project: Project,
    url: String,
    child: Child,
}

impl Library {
    fn open() -> Self {
        let (project, port) = (Project::empty(), free_port());
        let child = Command::new(repository().join(".tools/python/bin/python"))
            .args([
                "-B",
                "-m",
                "uvicorn",
                "library:app",
                "--host",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--app-dir",
            ])
            .arg(repository().join("crates/cli/tests/api"))
            .current_dir(project.path(""))
            .env("OTEL_SDK_DISABLED", "true")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for_port(port);
        Self { project, url: format!("http://127.0.0.1:{port}"), child }
    }

    fn trodden(&self, line: &str) -> Outcome {
        let command = self.project.command(line).env("TRODDEN_URL", &self.url).env("TEST_USERNAME", "keeper");
        command.env("TEST_PASSWORD", SECRETS[0]).env("TEST_STAFF_KEY", SECRETS[1]).with_playwright().run()
    }

    fn failing(&self, bug: &str, line: &str) -> Vec<String> {
        self.project.write("bug", bug);
        let failed = self
            .trodden(&format!("run --json {line}"))
            .exits(1)
            .flows()
            .into_iter()
            .filter(|it| it["verdict"] != "passed");
        failed.map(|it| it["name"].as_str().unwrap().split(':').next().unwrap().to_owned()).collect()
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

fn by_outcome(outcome: &Outcome, wanted: &str) -> Vec<String> {
    let all = outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|it| it["outcome"] == wanted)
        .map(|it| it["name"].as_str().unwrap().split(':').next().unwrap().to_owned())
        .collect()
}

#[test]
fn flows_from_an_apps_own_document_pass_spare_its_data_and_fail_when_a_handler_breaks() {
    let app = Library::open();
    let generate = format!("generate --spec {}/openapi.json --out api --yes --json", app.url);
    let made = app.trodden(&generate).exits(0);
    assert_eq!(
        by_outcome(&made, "not_written"),
        ["POST /token", "POST /reader/farewell", "POST /covers", "DELETE /shelves/{shelf_id}", "POST /reset"]
    );
    assert_eq!(by_outcome(&made, "verified").len(), 23);
    app.project.flow(
        "untouched",
        &["request: { url: /everything, expect: { json: { authors: [1], books: [], shelves: [7], rooms: [hall], lockers: [2], notes: [welcome], lists: [summer], closures: [] } } }"],
    );
    app.trodden("run").exits(0);

    assert_eq!(app.failing("create-lost", "api --grep notes").len(), 3);
    assert_eq!(app.failing("answers-with-older", "api --grep lists").len(), 3);
    app.trodden("run flows").exits(0);

    assert_eq!(app.failing("breaks-schema", "api --grep shelves"), ["GET /shelves/{shelf_id}"]);
    app.trodden("run api --grep shelf_id")
        .says("the reply breaks its schema at inner.0.id: want integer, but got string");
    assert_eq!(
        app.failing("breaks-schema", "api --grep shelves --engine playwright --browser chromium"),
        ["GET /shelves/{shelf_id}"]
    );
    assert_eq!(app.failing("edit-lost", "api"), ["PATCH /books/{book_id}", "PUT /rooms/{code}/"]);
    assert_eq!(app.failing("delete-keeps", "api --grep authors"), ["DELETE /authors/{author_id}"]);

    assert_eq!(by_outcome(&app.trodden(&generate).exits(0), "exists").len(), 23);
    let unset = app.project.trodden(&format!("generate --spec {}/openapi.json --only 3", app.url));
    unset.exits(1).says("it needs TEST_USERNAME and TEST_PASSWORD");
    app.project.keeps_secret(&SECRETS.map(str::to_owned), &[&made]);
}

#[test]
fn older_versions_and_split_documents_give_the_same_flows() {
    let app = Library::open();
    let version_2 = r##"
swagger: "2.0"
basePath: /
securityDefinitions: { login: { type: oauth2, flow: password, tokenUrl: /token } }
security: [{ login: [] }]
paths:
  /authors:
    post:
      parameters: [{ in: body, name: new, schema: { $ref: "#/definitions/Author" } }]
      responses: { 201: { schema: { $ref: "#/definitions/Author" } } }
  /authors/{authorId}:
    parameters: [{ in: path, name: authorId, type: integer, required: true }]
    get: { responses: { 200: { schema: { $ref: "#/definitions/Author" } } } }
    delete: { responses: { 204: { description: Gone } } }
definitions:
  Author:
    required: [id, name]
    properties: { id: { type: integer, readOnly: true }, name: { type: string, example: First Author }, born: { type: string, x-nullable: true } }
"##;
    let version_3 = r##"
openapi: 3.0.3
servers: [{ url: "https://library.test" }]
components: { securitySchemes: { login: { type: oauth2, flows: { password: { tokenUrl: token } } } } }
security: [{ login: [] }]
paths:
  /authors:
    post:
      requestBody: { content: { application/json: { schema: { $ref: parts/author.yaml }, example: { id: 1, name: First Author } } } }
      responses: { "201": &reply { content: { application/json: { schema: { $ref: parts/author.yaml } } } } }
  /authors/{id}:
    get: { responses: { "200": *reply } }
    delete: { responses: { "204": {} } }
"##;
    let author = "allOf:\n  - properties: { id: { type: integer, minimum: 0, exclusiveMinimum: true } }\n  - $ref: '#/x-named'\nx-named:\n  required: [name, pin]\n  properties: { name: { type: string }, pin: { type: string, writeOnly: true }, born: { type: string, nullable: true } }\n";
    app.project.write("two.yaml", version_2).write("three.yml", version_3).write("parts/author.yaml", author);
    for (file, out) in [("two.yaml", "two"), ("three.yml", "three")] {
        app.trodden(&format!("generate --spec {file} --out {out} --yes")).exits(0).says("verified: 3");
        assert!(
            app.project
                .read(&format!("{out}/post-authors.flow.yaml"))
                .contains(r#"json: { name: "First Author {{unique}}" }"#)
        );
    }

    // A document that is wrong about the app gives no flow.
    app.project.write("two.yaml", version_2.replace(", x-nullable: true", ""));
    app.trodden("generate --spec two.yaml --only 1 --yes")
        .exits(1)
        .says("first run failed")
        .says("at born: want string, but got null");
    app.project.flow("cleaned", &["request: { url: /everything, expect: { json: { authors: [1] } } }"]);
    app.trodden("run flows").exits(0);
    std::fs::remove_dir_all(app.project.path("flows")).unwrap();
    app.trodden("generate --spec two.yaml --url http://library.test --yes")
        .exits(1)
        .says("--allow-writes")
        .says("not written: 3");
    let misplaced = "openapi: 3.0.3\npaths: { /a: { get: { parameters: [{ name: q, in: QUERY, required: true }], responses: { 200: {} } } } }";
    app.project.write("misplaced.yaml", misplaced);
    app.trodden("generate --spec misplaced.yaml --yes").exits(1).says("no place in a request");
    app.project
        .write("broken.json", r#"{ "openapi": "3.1.0", "#)
        .trodden("generate --spec broken.json")
        .exits(2)
        .says("not valid JSON");
    assert!(!app.project.has("flows"));
}
