//! Choosing among Chromium and Firefox, and what is kept for each. Firefox is slow to launch, so few of these do.

use serde_json::{Value, json};

use crate::support::{Club, Outcome, Project, Server};

const NOTES: &str = "<label>Note <input name=note></label>\
    <button name=save onclick='localStorage.note = $(`input`).value'>Save</button>\
    <p></p><script>$('p').append(localStorage.note ?? '')</script>";
const WRITING: [&str; 5] =
    ["goto: /", "fill: { label: Note, value: 'a {{unique}}' }", "click: Save", "goto: /", "expect: a {{unique}}"];

/// Whatever browser the other tests have been asked to run in.
fn trodden(project: &Project, line: &str) -> Outcome {
    project.command(line).env("TRODDEN_BROWSER", "").run()
}

fn lock_of(project: &Project, flow: &str) -> Value {
    serde_json::from_str(&project.read(&format!("flows/{flow}.lock.json"))).unwrap()
}

#[test]
fn each_browser_has_its_own_results_history_baselines_and_sign_in() {
    let club = Club::open();
    let project = &club.project;
    project.write("trodden.yaml", format!("{}browsers: [chromium, firefox]\n", project.read("trodden.yaml")));
    let run = |line: &str| club.command(line).env("TRODDEN_BROWSER", "").run();
    let told = "evaluate: { script: navigator.userAgent.includes('Firefox') && document.body.append(' Gecko') }";
    project.flow("t/look", &["goto: /login", "screenshot: home"]);
    run("verify flows/t --no-proof --workers 2").exits(0).says("in chromium and firefox").says("look · chromium");
    let system = std::env::consts::OS;
    for platform in [system.to_owned(), format!("{system}-firefox")] {
        assert!(project.has(&format!("flows/t/look.shots/home.desktop.{platform}.png")), "{platform}");
    }

    club.test("look", "ann", &["goto: /home", told, "expect: { text: Gecko, visible: false }"]);
    project.flow_with("t/phone", "device: Pixel 7\nas: ann", &["goto: /home"]);
    let outcome = run("run flows/t --workers 1 --timeout 2s --json --junit out.xml").exits(1);
    let verdicts = ["t/look: passed", "t/phone: passed", "t/look · firefox: failed", "t/phone · firefox: skipped"];
    assert_eq!(outcome.each("verdict"), verdicts);
    let flows = outcome.flows();
    let of = |at: usize| [&flows[at]["id"], &flows[at]["browser"], &flows[at]["change"]];
    assert_eq!(of(0), [&json!("flows/t/look.flow.yaml"), &json!("chromium"), &Value::Null]);
    assert_eq!(of(2), ["flows/t/look.flow.yaml · firefox", "firefox", "regression"]);
    assert_eq!(flows[3]["notes"], json!(["Firefox cannot emulate a `device` (Pixel 7)"]));
    assert_eq!(club.sign_ins(), ["ann", "ann"]);
    assert!(project.read("out.xml").contains(r#"<property name="browser" value="firefox"/>"#));
}

#[test]
fn fingerprints_serve_both_browsers_and_a_strength_only_its_own() {
    let server = Server::pages(&[("/", NOTES)]);
    let project = Project::of(&server).with_short_waits();
    let assign = |[one, other]: [&str; 2]| {
        project.flow_with("one", &format!("browsers: {one}"), &WRITING);
        project.flow_with("other", &format!("browsers: {other}"), &WRITING);
    };
    assign(["chromium", "firefox"]);
    trodden(&project, "verify").exits(0).says("2 passed");
    let (one, other) = (lock_of(&project, "one"), lock_of(&project, "other"));
    assert_eq!([&one["strength"], &one["firefox"]], [&json!("strong"), &Value::Null]);
    assert_eq!([&other["strength"], &other["firefox"]["strength"]], [&Value::Null, &json!("strong")]);
    trodden(&project, "list").says("strong").never_says("not proven");

    assign(["firefox", "chromium"]);
    trodden(&project, "list").says("strong, not proven in firefox").says("strong, not proven in chromium");
    trodden(&project, "verify flows/other.flow.yaml").exits(0);
    let both = lock_of(&project, "other");
    assert_eq!([&both["strength"], &both["firefox"]["strength"]], ["strong", "strong"]);

    project.write("flows/other.lock.json", other.to_string());
    server.set_page("/", &NOTES.replace(">Save<", ">Keep changes<"));
    let outcome = trodden(&project, "run --json --timeout 2s").exits(0);
    assert_eq!(outcome.each("verdict"), ["other: healed", "one · firefox: healed"]);
}

#[test]
fn a_flag_or_a_suite_chooses_the_browser_and_a_flow_that_names_another_is_skipped_aloud() {
    let server = Server::pages(&[("/", "Hello")]);
    let project = Project::empty();
    let environment = format!("environments:\n  quick: {{ url: '{}/?quick', browsers: chromium }}", server.url());
    project.write("trodden.yaml", format!("url: {}\nbrowsers: firefox\n{environment}\n", server.url()));
    project.flow("any", &["goto: /"]).flow_with("gecko", "browsers: firefox", &["goto: /"]);
    project.write("suites/s.suite.yaml", "name: s\nmatrix: { browsers: chromium }\nflows: [flows]\n");
    // So that a run which wants Firefox says so, and costs nothing.
    let command = |line| project.command(line).env("TRODDEN_BROWSER", "").env("TRODDEN_FIREFOX", "no-such-firefox");
    let from_variable = command("run --json").env("TRODDEN_BROWSER", "chromium");
    for skipping in [from_variable, command("run --suite s --json")] {
        let outcome = skipping.run().exits(0).says("it runs only in firefox");
        assert_eq!(outcome.each("verdict"), ["any: passed", "gecko: skipped"]);
    }
    command("run --env quick flows/any.flow.yaml").run().exits(0);
    for line in ["run flows/any.flow.yaml", "run --env quick", "run --suite s --browser firefox", "doctor", "explore"] {
        command(line).run().exits(3).says("no-such-firefox");
    }
    command("run flows/gecko.flow.yaml --browser chromium").run().exits(2).says("it runs only in firefox");
    command("doctor --browser chromium").run().exits(0).says("- firefox: none was found");
    trodden(&project, "source flows/gecko.flow.yaml").says("({ browserName }) => browserName !== 'firefox'");
    trodden(&project, "export --out e2e").exits(0).says("the projects of playwright.config choose the browsers");
}

#[test]
fn what_firefox_cannot_do_is_refused_by_name_before_it_is_launched() {
    let project = Project::of(&Server::pages(&[]));
    project.flow("plain", &["goto: /"]).flow("patch", &["mock: { url: /a, patch: { b: 1 } }", "goto: /"]);
    project.flow_with("certified", "client_certificate: { cert: me.pem }", &["goto: /"]).write("flows/me.pem", "");
    for (line, why) in [
        ("run flows/patch.flow.yaml --browser firefox", "cannot `patch` the real reply"),
        ("verify flows/certified.flow.yaml --browser firefox", "cannot show a `client_certificate`"),
        ("run --browser firefox --device PHONE", "nothing to run"),
        ("shield --browser firefox --device PHONE", "cannot emulate a `device`"),
        ("record --browser firefox --headless --cdp-port 1", "no `--cdp-port`"),
        ("record --browser firefox --engine playwright", "Playwright's recorder"),
        ("run --browser webkit", "--engine playwright --browser webkit"),
        ("run --browser safari", "chromium and firefox"),
        ("run --engine playwright --browser chromium,firefox", "takes one of"),
    ] {
        let words = line.split(' ').map(|word| word.replace("PHONE", "Pixel 7"));
        project.command("").args(words).env("TRODDEN_FIREFOX", "no-such-firefox").run().exits(2).says(why);
    }
}
