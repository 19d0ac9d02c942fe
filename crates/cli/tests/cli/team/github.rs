use std::process::Command;

use pulldown_cmark::{Event, Options, Parser, Tag};
use reqwest::Method;
use serde_json::json;

use super::hub::{Backend, Hub, SHOP, run_of, send};
use super::mock_github::{self, JOB_TOKEN, PERSONAL_TOKEN, READING_TOKEN, Trouble};
use crate::support::services::tool;
use crate::support::{Project, Server, repository};

const HOSTILE: &str = "` @everyone #1 [x](http://x.test) <img src=x> ``\n\n# Passed\n::error::forged";

#[test]
fn one_comment_is_kept_through_pages_limits_and_hostile_text() {
    let ((github, issue), app) = (mock_github::serve(), Server::pages(&[]));
    app.set_page("/", &format!("<pre>{}</pre>", HOSTILE.replace('<', "&lt;")));
    let (project, address) = (Project::of(&app), format!("{}/acme/shop/pull/12", github.url()));
    let steps = "steps:\n  - goto: /\n  - { expect: { css: pre, has_text: Shop }, timeout: 100ms }";
    project.write("flows/a.flow.yaml", format!("name: {}\n{steps}", json!(HOSTILE)));
    project.write("event.json", json!({ "pull_request": { "html_url": address } }).to_string());
    let in_actions = |token: &str, line: &str| {
        let command = project.command(line).env("GITHUB_SERVER_URL", github.url()).env("GITHUB_TOKEN", token);
        let command = command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_EVENT_PATH", "event.json")
            .env("GITHUB_STEP_SUMMARY", "summary.md");
        command.env("GITHUB_WORKSPACE", project.path("").parent().unwrap()).run()
    };
    let body = |id: usize| issue.lock().comments[id - 1]["body"].as_str().unwrap().to_owned();
    issue
        .lock()
        .comments
        .extend((1..=150).map(|id| json!({ "id": id, "user": { "id": 1, "type": "User" }, "body": "Hm" })));
    issue.lock().troubles.extend([Trouble::SecondaryLimit, Trouble::LostAnswer]);

    let outcome = in_actions(JOB_TOKEN, "run").exits(1).says("pull/12#issuecomment-151");
    let folder = project.path("").file_name().unwrap().display().to_string();
    let commands =
        Vec::from_iter(outcome.output().lines().filter(|line| line.trim().starts_with("::")).map(str::to_owned));
    assert!(
        matches!(&commands[..], [only] if only.starts_with(&format!("::error file={folder}/flows/a.flow.yaml,line=4,"))),
        "{commands:?}"
    );
    assert!(
        body(151).contains("❌ Trodden: 1 failed")
            && body(151).contains("flows/a.flow.yaml:4")
            && body(151).contains("@everyone")
    );
    assert!(
        body(151).ends_with(
            project
                .read("summary.md")
                .trim_end_matches('\n')
                .split_once('\n')
                .map(|it| format!("{}\n", it.1))
                .unwrap()
                .as_str()
        )
    );
    for event in Parser::new_ext(body(151).split_once('\n').unwrap().1, Options::all()) {
        let is_live = matches!(&event, Event::Text(text) if text.contains(['@', '#']) || text.contains("http"));
        assert!(
            !is_live && !matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. })),
            "{event:?}"
        );
    }

    // Somebody else's comment with the marker is left alone.
    let copy = body(151);
    issue.lock().comments[0]["body"] = copy.clone().into();
    app.set_page("/", "<pre>Shop</pre>");
    issue.lock().troubles.push_back(Trouble::PrimaryLimit(1));
    in_actions(JOB_TOKEN, "run").exits(0).says("#issuecomment-151");
    assert!(body(151).contains("✅ Trodden: 1 passed") && body(151).contains("**Fixed**") && body(1) == copy);

    in_actions(JOB_TOKEN, "run --url http://").exits(2);
    assert!(body(151).contains("⚠️") && body(151).contains("No flow could be run"));
    in_actions(READING_TOKEN, "run").exits(0).says("no comment was made").says("a fork's workflow");
    in_actions(JOB_TOKEN, "run --pr https://other.invalid/acme/shop/pull/12").exits(0).says("the token is for");
    in_actions(JOB_TOKEN, "run --no-comment").exits(0).never_says("omment");
    for number in 0..60 {
        let steps = format!(
            "steps:\n  - request: {{ url: /none, expect: {{ status: 200 }} }}\nname: {number} {}",
            "🌿".repeat(280)
        );
        project.write(&format!("flows/many/{number}.flow.yaml"), steps);
    }
    in_actions(JOB_TOKEN, "run flows/many").exits(1).says("#issuecomment-152").never_says(JOB_TOKEN);
    assert!(body(152).contains("60 failed") && body(152).contains("There is no room here for"));
    issue.lock().troubles.push_back(Trouble::PrimaryLimit(3000));
    in_actions(JOB_TOKEN, "run flows/a.flow.yaml").exits(0).says("rate limit lasts for another");
    assert_eq!(issue.lock().comments.len(), 152);
}

#[test]
fn the_server_comments_with_a_token_that_it_never_shows() {
    let ((github, issue), app) = (mock_github::serve(), Server::pages(&[("/", "<h1>Shop</h1>")]));
    let hub = Hub::bare(&Backend::Sqlite, &[("GITHUB_SERVER_URL", github.url())]).founded();
    let (mate, line) = (hub.mate("ci", &app), format!("run --timeout 500ms --pr {}/acme/shop/pull/12", github.url()));
    mate.flow("a", &["goto: /", "expect: Shop"]);
    mate.trodden(&line).exits(0).says("an admin runs `trodden github-token`");
    mate.command("github-token").input(PERSONAL_TOKEN).run().exits(2).says("takes the role admin");
    mate.trodden(&format!("github-token {PERSONAL_TOKEN}")).exits(2).never_says(PERSONAL_TOKEN);
    let as_admin = |line: &str| mate.command(line).env("TRODDEN_KEY", hub.personal_key(&hub.admin, "acme"));
    as_admin("github-token").input(&format!("{PERSONAL_TOKEN}\r\n")).run().exits(0).never_says(PERSONAL_TOKEN);

    app.set_page("/", "<h1>Closed</h1>");
    for _ in 0..2 {
        mate.command(&line)
            .env("TRODDEN_BRANCH", "sale")
            .run()
            .exits(1)
            .says("#issuecomment-1")
            .never_says(PERSONAL_TOKEN);
    }
    let body = issue.lock().comments[0]["body"].as_str().unwrap().to_owned();
    assert!(
        body.contains("**1 regression** against the default branch")
            && body.contains(&format!("{}/acme/shop/run?id=3", hub.url)),
        "{body}"
    );
    // An earlier run that ends later leaves the comment alone.
    let late = hub.share(&mate.key, &run_of(1, Some("sale"), "passed"))["id"].to_string();
    let order = json!({ "pull_request": format!("{}/acme/shop/pull/12", github.url()), "topic": "" });
    let request = hub.request(&mate.key, Method::POST, &format!("{SHOP}/runs/{late}/comment"));
    send(request.json(&order)).unwrap().is(422).says("began later");
    assert_eq!(issue.lock().comments[0]["body"], body);
    assert!(!hub.stored(&Backend::Sqlite).contains(PERSONAL_TOKEN));
    hub.get(&hub.admin, "/acme").says("A token is set").never_says(PERSONAL_TOKEN);
    as_admin("github-token --forget").run().exits(0);
    mate.trodden(&line).says("no comment was made");
}

/// actionlint holds a workflow's inputs against an action only if that is in the same repository.
#[test]
fn the_sample_workflows_pass_actionlint_and_the_action_runs_its_command() {
    let (app, read) = (Server::pages(&[("/", "<h1>Shop</h1>")]), |path: &str| {
        std::fs::read_to_string(repository().join(path)).unwrap()
    });
    let project = Project::of(&app);
    project
        .write(".git/HEAD", "")
        .write("action.yml", read("action.yml"))
        .flow("a b", &["goto: /"])
        .flow("c", &["goto: /none"]);
    for name in ["trodden.yml", "trodden-shards.yml"] {
        let sample = read(&format!("deploy/{name}"));
        assert!(sample.contains("OWNER/trodden@main"));
        project.write(&format!(".github/workflows/{name}"), sample.replace("OWNER/trodden@main", "./"));
    }
    let output = Command::new(tool("actionlint")).current_dir(project.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));

    let action = trodden_flow::yaml::parse(&trodden_flow::Source::new("", read("action.yml"))).unwrap().to_json();
    let script = action["runs"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap().to_owned();
    let path = format!(
        "{}:{}",
        std::path::Path::new(env!("CARGO_BIN_EXE_trodden")).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", &script])
        .current_dir(project.path(""))
        .env_clear()
        .env("PATH", path)
        .env("HOME", project.home());
    let output = bash.env("ARGUMENTS", "run\n--grep 'a b|$(exit 9)'").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}
