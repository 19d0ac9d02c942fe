//! The commands around a run: init, import, list, check, schema, doctor and demo.

use serde_json::json;

use crate::support::{Project, Server, repository};

#[test]
fn init_writes_a_project_that_runs_and_never_overwrites_it() {
    let server = Server::pages(&[("/", "<h1>Home</h1>")]);
    let project = Project::empty();
    project.trodden(&format!("init --url {}", server.url())).exits(0).says("+ flows/home.flow.yaml");
    project.trodden("init --url localhost:1").exits(0).says("This is a project already.");
    project.trodden("run").exits(0).says("✓ The home page opens");
}

#[test]
fn import_keeps_what_it_can_and_names_the_line_of_what_it_cannot() {
    let spec = "import { test } from '@playwright/test';
test('pays', async ({ page }) => { await page.goto('/'); });
test('loops', async ({ page }) => { while (await page.isVisible('a')) await page.click('a'); });\n";
    let project = Project::empty();
    let import = project.write("shop.spec.ts", spec).trodden("import shop.spec.ts").exits(2);
    import.says("shop.spec.ts:3:").says("Imported 1 test; 1 test could not be.");
    let listed = project.trodden("list --json").json();
    assert_eq!(json!([listed[0]["name"], listed[0]["status"], listed[1]]), json!(["pays", "draft", null]));

    let path = listed[0]["path"].as_str().unwrap();
    let (imported, edited) = (project.read(path), project.read(path) + "  - reload\n");
    project.write(path, &edited).trodden("import shop.spec.ts").says("--overwrite");
    assert_eq!(project.read(path), edited);
    project.trodden("import shop.spec.ts --overwrite");
    assert_eq!(project.read(path).lines().last(), imported.lines().last());
}

#[test]
fn list_shows_the_sound_flows_beside_a_broken_one() {
    let project = Project::empty();
    project.trodden("list").exits(0).says("No flows.");
    project.trodden("runs").exits(0).says("No runs yet.");
    project.flow_with("pay", "tags: [smoke, shop]\npriority: high", &["goto: /"]).flow("broken", &["jump: /"]);
    let table = "NAME  STATUS        PRIORITY  TAGS         FILE\npay   not verified  high      smoke, shop  flows/pay.flow.yaml\n";
    assert_eq!(project.trodden("list").exits(2).says("flows/broken.flow.yaml:3:5").stdout, table);
    assert!(!project.has(".trodden"));
}

#[test]
fn check_gives_all_mistakes_at_once_without_a_browser() {
    let project = Project::empty();
    let check = || project.command("check").env("TRODDEN_CHROME", "no-such-browser").run();
    project.flow("a", &["goto: /"]);
    check().exits(0).says("no mistakes in 1 flow");
    project.flow("a", &["clik: Pay", "fill: { lable: Name, value: x }"]).flow("b", &["click: {{NAME}}"]);
    check().exits(2).says("a.flow.yaml:3:5").says("did you mean `click`?").says("did you mean `label`?").says("quote");
    project.write("trodden.yaml", "timeot: 5s\n");
    check().exits(2).says("trodden.yaml:1:1").says("did you mean `timeout`?");
}

#[test]
fn schema_describes_flows_and_settings() {
    let project = Project::empty();
    assert_eq!(project.trodden("schema").exits(0).json()["required"], json!(["name", "steps"]));
    assert!(project.trodden("schema --config").exits(0).json()["properties"]["environments"].is_object());
}

#[test]
fn a_wrong_flag_is_bad_input() {
    let project = Project::empty();
    project.trodden("run --workers 0").exits(2).says("--workers");
    project.trodden("run --timeout soon").exits(2).says("--timeout");
    project.trodden("run --url ftp://localhost").exits(2).says("the app's address must be one such as");
}

#[test]
fn doctor_names_what_is_missing_and_its_fix() {
    let project = Project::empty();
    project.trodden("doctor").exits(0).says("✓ chromium: ").says("fix: trodden init");
    let with_browser = |program| project.command("doctor").env("TRODDEN_CHROME", program).run().exits(3);
    with_browser("no-such-browser".into()).says("fix: unset TRODDEN_CHROME");
    with_browser(project.script("browser", "echo 'error while loading shared libraries: libnss3.so' >&2; exit 127"))
        .says("libnss3.so")
        .says("it brings the libraries");
    let bare = project.command("doctor").env("TRODDEN_CHROME", "").env("PATH", "").run().exits(3);
    bare.says("no Chromium, Chrome or Edge was found").says("fix: trodden install");
}

#[test]
fn the_demo_heals_its_redesign_catches_its_own_bug_and_leaves_the_current_folder_alone() {
    let project = Project::empty();
    project.trodden("demo").exits(0).says("approved").says("2 passed").says("1 healed").says("1 regression");
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 0);
    assert!(project.all_files().iter().any(|path| path.ends_with("report.html")));
}

#[test]
fn the_npm_wrapper_has_this_version_and_hands_on_words_and_exit_codes() {
    let (project, read) =
        (Project::empty(), |name| std::fs::read_to_string(repository().join("npm").join(name)).unwrap());
    assert_eq!(read("package.json").matches(env!("CARGO_PKG_VERSION")).count(), 6);
    project.write("package.json", read("package.json")).write("trodden.js", read("trodden.js"));
    let run = || {
        std::process::Command::new("node")
            .args(["trodden.js", "run", "no such"])
            .current_dir(project.path(""))
            .output()
            .unwrap()
    };
    assert_eq!(run().status.code(), Some(3));
    for platform in ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"] {
        project.write(&format!("node_modules/@trodden/{platform}/package.json"), "{}");
        let link = project.path(&format!("node_modules/@trodden/{platform}/trodden"));
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_trodden"), link).unwrap();
    }
    assert_eq!((run().status.code(), run().stderr), (Some(2), b"error: there is no file or folder no such\n".to_vec()));
    project.trodden("completions zsh").exits(0).says("#compdef trodden").says("--fail-fast");
}

#[test]
fn every_command_is_in_one_group_of_the_help() {
    let project = Project::empty();
    let names = |line: &str, pattern: &str| {
        let (text, pattern) = (project.trodden(line).exits(0).stdout, regex::Regex::new(pattern).unwrap());
        let mut names =
            Vec::from_iter(pattern.captures_iter(&text).map(|it| it[1].to_owned()).filter(|it| it != "help"));
        names.sort();
        names
    };
    let all = names("completions fish", r#"needs_command" -f -a "([a-z-]+)""#);
    assert!(all.len() > 40);
    assert_eq!(names("--help", r"(?m)^  ([a-z-]+)  "), all);
}
