//! How a failure explains itself: on the terminal, and as JSON, JUnit, HTML and a GIF.

use serde_json::json;

use crate::support::{Project, Server, wait_until};

const SHOP: &str = "<button>Pay now</button><script>
    console.error('<script>alert(1)<\\/script>\\x1b[2J'); const stock = new XMLHttpRequest();
    stock.open('GET', '/_status/503', false); stock.send()</script>";

fn failing_shop() -> (Server, Project) {
    let server = Server::pages(&[("/", SHOP)]);
    let project = Project::of(&server);
    let pay = "click: { role: button, name: Pay later }\n    timeout: 200ms\n    intent: Place <b>the</b> order";
    project.flow("pay", &["goto: /", pay, "reload"]).flow("open", &["goto: /"]);
    project.flow_with("sketch", "status: draft", &["goto: /"]);
    (server, project)
}

#[test]
fn the_terminal_shows_the_line_the_candidates_and_the_pages_log() {
    let (server, project) = failing_shop();
    let run = project.trodden("run --workers 1").exits(1);
    let times = regex::Regex::new(r"(✓ open|✗ pay| in) [\d.]+m?s").unwrap();
    let shown = times.replace_all(&run.stdout, "$1 TIME").replace(server.url(), "APP");
    assert_eq!(shown, include_str!("reports/failure.txt"), "\n{shown}");
    assert_eq!(run.stderr, "");
    assert_eq!(project.read(".trodden/.gitignore"), "*\n");
}

#[test]
fn json_and_junit_hold_the_same_results() {
    let (_server, project) = failing_shop();
    let run = project.trodden("run --json --junit out/junit.xml").exits(1);
    assert_eq!(run.each("verdict"), ["open: passed", "pay: failed", "sketch: skipped"]);
    assert_eq!(project.trodden("report --json").json(), run.json());
    let attempt = &run.flows()[1]["attempts"][0];
    assert_eq!(json!([attempt["failure"]["step"], attempt["unreached"]]), json!([2, 1]));
    assert_eq!(attempt["failure"]["candidates"], json!({ "kind": "nearest", "items": [r#"button "Pay now""#] }));
    assert_eq!(project.picture(&attempt["failure"]["screenshot"]).dimensions(), (1280, 720));

    let junit = project.read("out/junit.xml");
    for part in [
        r#"<testsuite name="flows" tests="3""#,
        r#"<testcase name="pay" classname="flows/pay.flow.yaml""#,
        r#"<failure message="nothing matches button &quot;Pay later&quot; after 200ms">"#,
        r#"<skipped message="draft"/>"#,
        "&lt;script&gt;alert(1)",
    ] {
        assert!(junit.contains(part), "{part} is not in {junit}");
    }
}

#[test]
fn the_html_report_is_one_page_in_which_text_stays_text() {
    let (server, project) = failing_shop();
    project.trodden("run --trace").exits(1);
    // It stands in for the program that opens a file in the user's browser.
    let opener = project.script(".bin/xdg-open", "echo \"$1\" > opened");
    let path = format!("{}:{}", opener.parent().unwrap().display(), std::env::var("PATH").unwrap());
    project.command("report --open").env("PATH", &path).run().exits(0).says("Wrote run 1 to .trodden/report.html");
    wait_until("the page is opened", || project.has("opened") && project.read("opened").contains("report.html"));
    server.set_page("/report", &project.read(".trodden/report.html"));
    let reader = Project::of(&server);
    reader.flow(
        "read",
        &[
            "goto: /report",
            "expect: { css: h1, equals: '1 passed, 1 failed, 1 skipped' }",
            "expect: { role: option, text: Place <b>the</b> order }",
            "click: { role: tab, name: Console }",
            "expect: { css: '.log pre', text: '<script>alert(1)</script>' }",
            "click: { role: tab, name: Picture }",
            "evaluate: { role: img, name: The page at this step, script: '(image) => image.decode()' }",
            "expect: { css: 'link, body [src]:not([src^=\"data:\"])', count: 0 }",
        ],
    );
    reader.trodden("run").exits(0);
    project.trodden("report 9").exits(2).says("there is no run 9");
}

#[test]
fn a_gif_has_a_frame_for_each_step_of_a_recording() {
    let (_server, project) = failing_shop();
    project.trodden("run --grep pay").exits(1);
    project.trodden("report --gif run.gif").exits(2).says("run 1 has no pictures of its steps; run with `--trace`");
    project.trodden("run --trace").exits(1);
    project.trodden("report --gif run.gif --flow pay").exits(0);
    let decoder = gif::Decoder::new(std::fs::File::open(project.path("run.gif")).unwrap()).unwrap();
    let frames = decoder.into_iter().map(|frame| frame.map(|it| (it.width, it.delay)).unwrap());
    assert_eq!(Vec::from_iter(frames), [(960, 70), (960, 200)]);
}

#[test]
fn a_failure_says_what_was_expected_what_the_page_says_and_what_its_dialog_offers() {
    let page = "<button>Star</button><button>Save search</button><ul><li>Mug<li>Jug</ul><button class=danger>Delete</button>
        <table><tr><th>Subject<tr><td>Printer<tr><td>Scanner</table>
        <dialog><div class=field-error><label>Link <input></label><p class=error>Enter a valid URL</p></div><button>Apply</button></dialog>
        <script>$('dialog').showModal()</script>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    project.flow("a", &["click: { role: button, name: Store }"]).flow("b", &["expect: { css: li, count: 0 }"]);
    project.flow("c", &["expect: { column: Subject, count: 0 }"]);
    let flows = project.trodden("run --json --timeout 200ms").exits(1).flows();
    let [click, count, cells] = [0, 1, 2].map(|at| flows[at]["attempts"][0]["failure"].clone());
    assert_eq!(click["candidates"]["items"][0], r#"button "Apply""#);
    assert_eq!(click["page_says"], json!(["Enter a valid URL"]));
    assert_eq!(count["message"], "expected no `li`, but there are 2 after 200ms");
    assert_eq!(cells["message"], r#"expected no cells in column "Subject", but there are 2 after 200ms"#);
}

#[test]
fn a_run_that_is_refused_or_killed_leaves_no_earlier_junit_file() {
    let project = Project::empty();
    project.flow("waits", &["command: { run: [sh, -c, 'touch begun; while test -e begun; do sleep 0.1; done'] }"]);
    let is_red = || project.read("out.xml").contains(r#"<error message="no results"#);
    for refused in ["run gone", "verify gone", "shield --env gone", "report 9"] {
        project.write("out.xml", "green").trodden(&format!("{refused} --junit out.xml")).exits(2);
        assert!(is_red(), "{refused}");
    }
    let running = project.write("out.xml", "green").command("run --junit out.xml").spawn();
    crate::support::wait_until("the flow has begun", || project.has("begun"));
    drop(running);
    assert!(is_red());
}
