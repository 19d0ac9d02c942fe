//! What must not make a difference.

use std::time::Duration;

use axum::Router;
use axum::routing::get;

use super::{baseline, comparisons, outcomes, project_of};
use crate::support::Server;

const GREEN: &str =
    "<svg xmlns='http://www.w3.org/2000/svg' width='40' height='40'><rect width='40' height='40' fill='#0f0'/></svg>";

#[test]
fn motion_and_the_runs_own_values_make_no_difference() {
    let page = "<style>@keyframes spin { to { rotate: 1turn } } @keyframes enter { from { opacity: 0 } }
        #wheel { width: 40px; animation: spin .7s infinite } h1 { animation: enter 60s }</style>
        <h1>Notes</h1><div id=wheel>wait</div><input aria-label=Note oninput='cell.textContent = this.value'>
        <table border><tr><td id=cell><td>beside</table><p><span id=drawn></span></p><div id=host></div>
        <svg height=20><circle r=9 cy=9><animate attributeName=cx from=0 to=200 dur=3s repeatCount=indefinite /></circle></svg>
        <script>drawn.append('i'.repeat(9 + Math.random() * 9));
        host.attachShadow({ mode: 'open' }).innerHTML = '<p>in</p>';
        host.shadowRoot.firstChild.animate({ marginLeft: '99px' }, { duration: 900, iterations: Infinity })</script>";
    let server = Server::pages(&[("/", page)]);
    let project = project_of(&server);
    let steps = |note: &str| {
        let fill = format!("fill: {{ label: Note, value: '{note} {{{{unique}}}}' }}");
        let shot = "screenshot: { label: a, mask: { css: '#drawn' } }";
        let is_undone = "expect: { script: 'wheel.getAnimations()[0].playbackRate == 1' }";
        project.flow("a", &["goto: /", &fill, shot, "expect: { role: cell, name: '{{unique}}' }", is_undone]);
    };
    steps("Buy");
    project.trodden("verify --no-proof").exits(0);
    project.trodden("run").exits(0);
    steps("Try");
    project.trodden("run").exits(1).says("textbox \"Note\": text \"Buy {{unique}}\" → \"Try {{unique}}\"");
}

#[test]
fn masks_and_elements_are_found_inside_frames() {
    let outer = "<h1>Shop</h1><iframe></iframe><script>$('iframe').src = otherSite + '/inner'</script>";
    let inner = |title| {
        format!("<p id=box>{title} <b></b></p><script>$('b').append('i'.repeat(9 + Math.random() * 9))</script>")
    };
    let server = Server::pages(&[("/", outer), ("/inner", &inner("Card"))]);
    let project = project_of(&server);
    let mask = "mask: { css: b, frame: { css: iframe } }";
    let of = "of: { css: '#box', frame: { css: iframe } }";
    project.flow(
        "a",
        &[
            "goto: /",
            &format!("screenshot: {{ label: a, {of}, {mask} }}"),
            &format!("screenshot: {{ label: b, {mask} }}"),
        ],
    );
    project.trodden("verify").exits(0);
    assert_eq!(project.picture(&baseline("a", "a").into()).width(), 284);
    server.set_page("/inner", &inner("Cord"));
    assert_eq!(outcomes(&project.trodden("run --json").exits(1).flows()[0]), ["changed", "changed"]);
}

#[test]
fn slow_and_lazy_images_are_waited_for() {
    let image = |wait| async move {
        tokio::time::sleep(Duration::from_millis(wait)).await;
        ([("content-type", "image/svg+xml")], GREEN)
    };
    let server = Server::with(
        Router::new().route("/slow", get(move || image(900))).route("/never", get(std::future::pending::<()>)),
    );
    let page = "<style>body { margin: 0 } img { position: absolute; width: 40px; height: 40px }</style>
        <img id=late><img src=/slow?2 loading=lazy style=top:4000px><img id=observed style=top:2000px>
        <script>onload = () => late.src = '/slow?1';
        new IntersectionObserver(([it]) => it.isIntersecting && (observed.src ||= '/slow?3')).observe(observed)</script>";
    server.set_page("/", page);
    server.set_page("/stuck", "<img id=late width=40 height=40><script>onload = () => late.src = '/never'</script>");
    let project = project_of(&server);
    project.flow("a", &["goto: /", "screenshot: { label: a, full_page: true }", "expect: { script: scrollY == 0 }"]);
    project.trodden("verify --no-proof").exits(0);
    let picture = project.picture(&baseline("a", "a").into());
    assert_eq!([20, 2020, 4020].map(|y| picture[(20, y)].0), [[0, 255, 0]; 3]);

    project.flow("a", &["goto: /stuck", "wait_for: { script: late.src }", "screenshot: b"]);
    project.trodden("run --timeout 1s").exits(1).says("/never is still loading");
}

#[test]
fn a_page_that_waits_for_its_server_is_not_at_rest() {
    let page =
        |delay| format!("<p>Loading</p><script>fetch('/?_delay={delay}').then(() => $('p').append(' done'))</script>");
    let server = Server::pages(&[("/", &page(0))]);
    let project = project_of(&server);
    project.flow("a", &["goto: /", "screenshot: a"]).trodden("verify").exits(0);
    server.set_page("/", &page(6000));
    project.trodden("run --timeout 20s").exits(0);
}

#[test]
fn a_clock_and_a_seed_fix_what_scripts_draw() {
    let page = "<p id=shown></p><script>class Day extends Date {}
        const times = [Date.now(), +new Date(), +new Day(), +new Date(5), new Intl.DateTimeFormat('en', { year: 'numeric' }).format()];
        shown.append([times, Math.random(), Math.random()].join(' '));
        setTimeout(() => report(times.concat(new Day() instanceof Date, Math.random() != Math.random())))</script>";
    let server = Server::pages(&[("/", page)]);
    let project = project_of(&server);
    let flow = |fields| project.flow_with("a", fields, &["goto: /", "screenshot: a"]);
    flow("clock: 2030-06-15T10:00:00Z\nseed: 7").trodden("verify").exits(0);
    assert_eq!(server.ledger("")[0], "1907748000000,1907748000000,1907748000000,5,2030,true,true");
    flow("clock: 2030-06-15T10:00:00Z\nseed: 8").trodden("run").exits(1).says("differs from its baseline");
    project.trodden("source flows/a.flow.yaml").exits(0).says("{ clock: '2030-06-15T10:00:00Z', seed: 8 }");
    flow("clock: tomorrow").trodden("check").exits(2).says("`tomorrow` is not a time in UTC");
}

#[test]
fn what_differs_between_runs_or_keeps_changing_is_proposed_as_a_mask() {
    let server = Server::pages(&[
        ("/a", "<h1>Shop</h1><p role=timer></p><script>$('p').append(Date.now())</script>"),
        (
            "/b",
            "<h1>Shop</h1><p><b class=ticks></b></p><script>setInterval(() => $('b').textContent = Date.now(), 5)</script>",
        ),
        (
            "/c",
            "<script>document.documentElement.style.background = `rgb(${Date.now() / 40 % 256} ${Math.random() * 256} ${Math.random() * 256})`</script>",
        ),
    ]);
    let project = project_of(&server);
    for name in ["a", "b", "c"] {
        project.flow(name, &[&format!("goto: /{name}"), "screenshot: shop"]);
    }
    let flows = project.trodden("verify --json --timeout 2s").exits(1).says("is not the same every time").flows();
    assert!(flows.iter().all(|flow| outcomes(flow) == ["unsteady"]), "{flows:#?}");
    let masks: Vec<_> = flows.iter().map(|flow| comparisons(flow)[0]["proposed_masks"].to_string()).collect();
    assert_eq!(masks, [r#"["{ role: timer }"]"#, r#"["{ css: b.ticks }"]"#, "[]"]);
    assert!(!project.has("flows/a.shots"));

    project.trodden("review --accept-all").exits(0);
    project.trodden("verify flows/a.flow.yaml flows/b.flow.yaml").exits(0).says("1 new baseline");
}
