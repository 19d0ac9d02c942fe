//! Who writes a baseline, when, and under which name.

use super::{PLATFORM, baseline, bytes, outcomes, project_of};
use crate::support::{Project, Server};

#[test]
fn only_a_verification_that_approves_writes_a_baseline_and_none_replaces_it() {
    let server = Server::pages(&[("/", "<h1>Shop</h1>")]);
    let (project, path) = (project_of(&server), baseline("a", "home"));
    project.flow("a", &["goto: /", "screenshot: Home"]);
    project.trodden("run").exits(1).says("screenshot \"Home\" has no baseline").says("1 item to review");
    project.trodden("verify --require strong").exits(1);
    assert!(!project.has("flows/a.shots"));

    project.trodden("verify").exits(0).says("1 new baseline").never_says("to review");
    let approved = bytes(&project, &path);
    assert_eq!(outcomes(&project.trodden("run --json").exits(0).flows()[0]), ["same"]);

    server.set_page("/", "<h1>Shoq</h1>");
    project.trodden("run").exits(1).says("differs from its baseline");
    project.trodden("verify").exits(1).says("differs from its baseline").says("1 item to review");
    assert_eq!(bytes(&project, &path), approved);

    std::fs::remove_file(project.path(&path.replace(".png", ".json"))).unwrap();
    project.trodden("run").exits(1).says("heading \"Shoq\": looks different");
    project.write(&path, "version https://git-lfs.github.com/spec/v1");
    project.trodden("verify").exits(1).says("has a baseline that is no picture");
    assert!(project.read(&path).starts_with("version"));
}

#[test]
fn each_device_has_its_own() {
    let server = Server::pages(&[("/", "<meta name=viewport content='width=device-width'><h1>Order 1</h1>")]);
    let project = project_of(&server);
    let on_phone = |line| project.command(line).args(["--device", "iPhone SE"]).run();
    project.flow("a", &["goto: /", "screenshot: home"]).trodden("verify").exits(0);
    on_phone("run").exits(1).says("has no baseline");
    on_phone("verify").exits(0);
    assert_eq!(project.picture(&format!("flows/a.shots/home.iphone-se.{PLATFORM}.png").into()).width(), 640);
    project.trodden("run").exits(0);
    server.set_page("/", "<meta name=viewport content='width=device-width'><h1>Order 7</h1>");
    on_phone("run").exits(1).says("changed: heading: text \"Order 1\" → \"Order 7\"\n  difference");
}

#[test]
fn screenshots_in_parts_belong_to_the_flow_that_uses_them() {
    let server = Server::pages(&[("/one", "<h1>One</h1>"), ("/two", "<h1>Two</h1>")]);
    let project = project_of(&server);
    project.flow_with("look", "status: part\nparams: { at: one }", &["goto: '/{{at}}'", "screenshot: page"]);
    let look = |at| format!("use: {{ flow: look.flow.yaml, with: {{ at: {at} }} }}");
    project.flow("a", &[&look("one"), &look("two"), "screenshot: page"]).trodden("verify").exits(0);
    let [first, second, own] =
        ["look--page", "look--page--2", "page"].map(|name| bytes(&project, &baseline("a", name)));
    assert!(first != second && second == own && !project.has("flows/look.shots"));
}

#[test]
fn labels_that_would_share_a_file_are_refused() {
    let project = Project::empty();
    project.flow("a", &["goto: /", "screenshot: My cart", "screenshot: ../my/CART"]);
    project.trodden("check").exits(2).says("an earlier screenshot has the label `My cart`").says("baseline `my-cart`");
    project.flow("a", &["goto: /", "screenshot: My cart", "screenshot: ../my/CART 2"]).trodden("check").exits(0);
}

#[test]
fn a_sign_in_and_a_sabotaged_run_compare_nothing() {
    let sign_in = "<button onclick='document.cookie = `in=1`; this.remove()'>Enter</button>";
    let server = Server::pages(&[("/in", sign_in), ("/", "<button onclick='this.after(`Paid`)'>Pay</button>")]);
    let project = project_of(&server);
    project.write("trodden.yaml", project.read("trodden.yaml") + "people: { ann: { sign_in: flows/in.flow.yaml } }");
    project.flow("in", &["goto: /in", "screenshot: form", "click: Enter"]);
    project.flow_with("a", "as: ann", &["goto: /", "click: Pay", "screenshot: paid", "expect: { text: Paid }"]);
    project.trodden("verify flows/a.flow.yaml").exits(0).says("strong").says("1 new baseline");
    assert!(project.has(&baseline("a", "paid")) && !project.has("flows/in.shots"));
}

#[test]
fn no_secret_is_in_a_layout_and_other_flows_secrets_make_no_difference() {
    let page = "<input type=password value=dotted-one><input id=pin aria-label=PIN><p><b>tops</b>ecret-7</p>
        <button aria-label='Copy topsecret-7'></button><p id=card>4111 <i>1111</i></p><p>Ask other-word</p>";
    let server = Server::pages(&[("/", page)]);
    let project = project_of(&server);
    project.flow(
        "a",
        &["goto: /", "fill: { label: PIN, value: '{{PIN}}' }", "screenshot: { label: a, mask: { css: '#card' } }"],
    );
    project.flow("b", &["goto: /", "fill: { label: PIN, value: '{{OTHER}}' }"]);
    let trodden = |line| project.command(line).env("PIN", "topsecret-7").env("OTHER", "other-word").run();
    trodden("verify").exits(0);
    let layout = project.read(&baseline("a", "a").replace(".png", ".json"));
    assert!(layout.contains("Copy {{PIN}}"), "{layout}");
    for hidden in ["tops", "ecret-7", "dotted", "4111", "\"1111", "other-word"] {
        assert!(!layout.contains(hidden), "{hidden} is in {layout}");
    }
    trodden("run flows/a.flow.yaml").exits(0);
}
