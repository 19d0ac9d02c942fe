//! What is caught, and how it is told.

use super::{differences, outcomes, project_of};
use crate::support::Server;

const SHOP: &str = "<style>body { margin: 0; font: 13px sans-serif } header { height: 40px; background: #417690 }
    button { background: #0d6efd; color: #fff; border: 0 } input { border: 1px solid #ccc; width: 90px } p { color: #333 }</style>
    <header></header><main><p>Total: 138</p><input aria-label=Name> <input aria-label=City> <button>Pay</button>
    <canvas id=chart width=60 height=20></canvas><h2>Terms</h2><p>None</p></main>
    <script>chart.getContext('2d').fillText('86', 5, 15)</script>";

#[test]
fn what_a_person_would_notice_is_caught_and_named() {
    let cases: [(&str, &str, &[&str]); 10] = [
        ("<main>", "<main class=renamed><span></span>", &[]),
        ("#417690", "#5a8fa9", &["banner: background #417690 → #5a8fa9"]),
        ("#0d6efd", "#198754", &["button \"Pay\": background #0d6efd → #198754"]),
        ("solid #ccc", "solid transparent", &["textbox \"Name\", textbox \"City\": border 1px #cccccc → none"]),
        ("138", "188", &["paragraph: text \"Total: 138\" → \"Total: 188\""]),
        ("#333", "#444", &["paragraph \"Total: 138\", paragraph \"None\": colour #333333 → #444444"]),
        ("'86'", "'88'", &["<canvas id=\"chart\">: looks different"]),
        ("<p>None</p>", "", &["paragraph \"None\": gone"]),
        (
            "<header>",
            "<div role=alert style='height: 30px; background: gold'>Sale</div><header>",
            &["alert \"Sale\": new", "paragraph \"Total: 138\", textbox \"Name\" and 6 more: moved down 30px"],
        ),
        ("height: 40px", "height: 52px", &["banner: size 480×40 → 480×52", "paragraph \"Total: 138\", textbox"]),
    ];
    let server = Server::pages(&[]);
    let project = project_of(&server);
    for index in 0..cases.len() {
        server.set_page(&format!("/{index}"), SHOP);
        project.flow(&index.to_string(), &[&format!("goto: /{index}"), "screenshot: shop"]);
    }
    project.trodden("run").exits(1);
    project.trodden("review --accept-all").exits(0);
    for (index, (old, new, _)) in cases.iter().enumerate() {
        server.set_page(&format!("/{index}"), &SHOP.replace(old, new));
    }
    for (flow, (_, new, wanted)) in project.trodden("run --json").exits(1).flows().iter().zip(cases) {
        let told = differences(flow);
        assert!(
            told.len() == wanted.len() && told.iter().zip(wanted).all(|(a, b)| a.starts_with(b)),
            "{new}: {told:#?}"
        );
        assert_eq!(flow["verdict"], if wanted.is_empty() { "passed" } else { "failed" }, "{new}");
    }
}

#[test]
fn every_screenshot_is_compared_and_every_report_shows_it() {
    let page = |price, note| format!("<h1>Shop</h1><p id=price>{price}</p><div style=height:400px></div><p>{note}</p>");
    let server = Server::pages(&[("/", &page("10", "Thanks"))]);
    let project = project_of(&server);
    let shots = [
        "{ label: price, of: { css: '#price' } }",
        "{ label: title, of: { css: h1 } }",
        "{ label: all, full_page: true }",
    ];
    let [price, title, all] = shots.map(|shot| format!("screenshot: {shot}"));
    project.flow("a", &["goto: /", &price, &title, &all, "evaluate: report('end')"]).trodden("verify").exits(0);

    server.set_page("/", &page("70", "&lt;b>Bye"));
    let run = project.trodden("run --json --junit junit.xml").exits(1);
    assert_eq!(outcomes(&run.flows()[0]), ["changed", "same", "changed"]);
    assert_eq!((server.ledger("").len(), &run.json()["totals"]["to_review"]), (3, &2.into()));
    run.says("flows/a.flow.yaml:4:5").says("also: screenshot \"all\" differs").says("\"Thanks\" → \"<b>Bye\"");
    assert!(project.read("junit.xml").contains("&quot;Thanks&quot; → &quot;&lt;b&gt;Bye&quot;"));

    project.trodden("report --out report.html").exits(0);
    let report = project.read("report.html");
    let viewer =
        Server::with(axum::Router::new().route("/", axum::routing::get(async || axum::response::Html(report))));
    let steps = [
        "goto: /",
        "click: { role: option, name: '\"all\"' }",
        "expect: { css: '.comparison li', text: '<b>Bye' }",
        "expect: { css: 'li b', count: 0 }",
        "click: { role: tab, name: Difference }",
        "evaluate: { role: img, name: Difference, script: '(image) => image.decode()' }",
        "click: { role: tab, name: Slider }",
        "press: { role: slider, name: Baseline against actual, key: End }",
        "expect: { css: '.layers[style*=\"100%\"]', count: 1 }",
    ];
    project_of(&viewer).flow("a", &steps).trodden("run").exits(0);
}

#[test]
fn a_page_too_long_to_picture_is_refused_rather_than_cut() {
    let server = Server::pages(&[("/", "<body style='margin: 0; height: 20000px'>")]);
    let project = project_of(&server);
    project.flow("a", &["goto: /", "screenshot: { label: all, full_page: true }"]);
    project.trodden("verify").exits(1).says("the picture would be 20000px long");
}
