//! Pages on which a runner that is quick, or looks at too little, gives the wrong verdict.

use std::time::Duration;

use axum::Router;
use axum::extract::ws::WebSocketUpgrade;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse};
use axum::routing::get;

use crate::support::{Case, Project, Server, check};

#[test]
fn what_a_person_cannot_see_is_not_shown() {
    let toast = "<div style=opacity:0><p>Saved</p></div>";
    let styled = "<label><input type=checkbox style=opacity:0 onchange=report('ticked')>Terms</label>";
    check([
        Case::new(toast, &["expect: { text: Saved }"]).fails(r#"paragraph "Saved" is not visible"#),
        Case::new(toast, &["expect: { text: Saved, visible: false }"]),
        Case::new(styled, &["expect: { label: Terms }", "check: Terms"]).reports(&["ticked"]),
    ]);
}

#[test]
fn an_absence_has_to_outlast_a_short_timer() {
    let late = |what: &str| format!("<button onclick=\"setTimeout(() => {what}, 600)\">Save</button><p id=out></p>");
    check([
        Case::new(&late("$('#out').append('Failed')"), &["click: Save", "expect: { text: Failed, visible: false }"])
            .fails(r#"paragraph "Failed" is visible"#),
        Case::new(&late("fetch('/_status/200')"), &["click: Save", "expect: { request: /_status/200, not: true }"])
            .fails("GET {site}/_status/200 was answered with status 200"),
        Case::new(
            &late("$('#out').append('Done')"),
            &["click: Save", "expect: { text: Done, visible: false }", "expect: Done"],
        ),
    ]);
}

#[test]
fn an_absence_has_to_outlast_the_work_that_the_page_has_queued() {
    let page = "<ul></ul><script>
        const { port1, port2 } = new MessageChannel();
        let slices = 80;
        port1.onmessage = () => {
          for (const end = performance.now() + 5; performance.now() < end; );
          if (slices--) port2.postMessage(0);
          else fetch('/_status/200').then(() => ($('ul').innerHTML = '<li>Milk'));
        };
        onload = () => port2.postMessage(0);
        </script>";
    check([
        Case::new(page, &["expect: { text: Milk, count: 0 }"]).fails("there is 1"),
        Case::new(page, &["expect: { text: Eggs, count: 0 }"]),
    ]);
}

#[test]
fn a_column_has_every_row_and_has_to_be_there() {
    let table = "<table><tr><th>Team<th>State<tr><td rowspan=2>Red<td>open<tr><td>closed</table>";
    check([
        Case::new(
            table,
            &[
                "expect: { column: State, texts: [open, closed] }",
                "expect: { column: Team, in: { role: row, text: closed }, equals: Red }",
            ],
        ),
        Case::new(
            "<table><thead><tr><th>Team<th>State<td><button aria-label=More></button><tbody><tr><td>Red<td>open<tr><td>None</table>",
            &["expect: { column: Team, texts: [Red] }"],
        ),
        Case::new(table, &["expect: { column: Status, has_not_text: open, count: 0 }"])
            .fails("no table has that column"),
        Case::new(table, &["expect: { column: Status, count: 0 }"]),
    ]);
}

#[test]
fn an_inner_text_is_compared_with_its_white_space() {
    let page = "<pre>{\n  a: 1\n}</pre>";
    check([
        Case::new(page, &[r#"expect: { css: pre, inner_text: "{\n  a: 1\n}" }"#]),
        Case::new(page, &["expect: { css: pre, inner_text: '{ a: 1 }' }"]).fails(r#"its inner text is "{\n  a: 1\n}""#),
    ]);
}

#[test]
fn awkward_controls_are_reached() {
    let closed = "<x-box></x-box><script>const root = $('x-box').attachShadow({ mode: 'closed' });
        root.innerHTML = '<button>Open</button>'; root.firstChild.onclick = () => report(`${$('x-box').shadowRoot} ${root.mode}`)</script>";
    let badge = "<button style=width:200px;height:60px onclick=report('under')>Buy</button>
        <div style='position:absolute;left:88px;top:23px;width:40px;height:30px;background:red'></div>";
    let tooltip = "<button title=Bold onmouseenter=\"this.removeAttribute('title')\" onclick=report('bold')><svg width=9 height=9></svg></button>";
    let editor = "<div role=textbox aria-label=Code tabindex=0 style=height:40px></div><script>const context = $('div').editContext = new EditContext();
        context.ontextupdate = () => report(context.text)</script>";
    check([
        Case::new(closed, &["click: Open"]).reports(&["null closed"]),
        Case::new(badge, &["click: Buy"]).reports(&["under"]),
        Case::new(tooltip, &["click: { title: Bold }"]).reports(&["bold"]),
        Case::new(editor, &["fill: { label: Code, value: let a }"]).reports(&["let a"]),
    ]);
}

#[test]
fn a_code_editor_holds_exactly_what_was_filled_in() {
    // It has some text, and closes a bracket that is typed.
    let editor = |input: &str, script: &str| {
        format!(
            "<div style=position:relative>{input}<pre style=position:relative;margin:0;height:60px;background:white></pre></div>
            <button onclick=report(JSON.stringify(text))>Run</button>
            <script>let text = 'old', isSelected = false; const input = $('[aria-label=Code]');
            const put = (more) => {{ text = (isSelected ? '' : text) + more; isSelected = false }};
            const type = (more) => put(more.replace('(', '()'));
            const paste = (event) => put(event.clipboardData.getData('text/plain'));
            input.onkeydown = (event) => {{ if (event.key == 'Delete') put(''); isSelected = event.key == 'a' }};
            input.oninput = () => {{ type(input.value); input.value = '' }};
            {script}</script>"
        )
    };
    let area =
        |style: &str| format!("<textarea aria-label=Code style=position:absolute;height:1em;{style}></textarea>");
    let context = "(input.editContext = new EditContext()).ontextupdate = (event) => type(event.text);";
    let cancels = "input.onpaste = (event) => { event.preventDefault(); paste(event) }";
    let stops = "input.onpaste = (event) => { event.stopPropagation(); paste(event) }";
    let case = |page: String, quoted: &str| {
        Case::new(&page, &[&format!("fill: {{ label: Code, value: {quoted} }}"), "click: Run"]).reports(&[quoted])
    };
    let code = r#""f(\n  1""#;
    check([
        case(
            editor("<div role=textbox aria-label=Code tabindex=0>&nbsp;</div>", &format!("{context} {cancels}")),
            code,
        ),
        case(editor(&area(""), cancels), code),
        case(editor(&area("z-index:1;opacity:0"), stops), code),
        case(editor(&area(""), cancels), r#""""#),
        case(editor(&area(""), ""), r#""new""#),
        // An ordinary text area of one line gets no paste, which its page may forbid.
        Case::new(
            "<textarea aria-label=Code rows=1 onpaste='return false' oninput=report(value)>old</textarea>",
            &["fill: { label: Code, value: new }"],
        )
        .reports(&["new"]),
    ]);
}

#[test]
fn a_step_does_not_outrun_the_write_before_it() {
    let save = |then: &str| {
        format!(
            "<input aria-label=Note><button onclick=\"fetch('/_delay?ms=500', {{ method: 'POST' }}).then(() => {then})\">Save</button>"
        )
    };
    check([
        Case::new(&save("report('saved')"), &["click: Save", "reload"]).reports(&["saved"]),
        Case::new(
            &save("location.assign('next')"),
            &["click: Save", "fill: { label: Note, value: Hi }", "expect: Next", "expect: { label: Note, value: Hi }"],
        )
        .beside("next", "<h1>Next</h1><input aria-label=Note>"),
    ]);
}

#[test]
fn a_socket_is_awaited_when_it_connects_and_when_it_answers() {
    let socket = async |upgrade: WebSocketUpgrade| {
        tokio::time::sleep(Duration::from_millis(400)).await;
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(_)) = socket.recv().await {
                tokio::time::sleep(Duration::from_millis(300)).await;
                _ = socket.send("Could not save".into()).await;
            }
        })
    };
    let server = Server::with(Router::new().route("/live", get(socket)));
    server.set_page("/", "<button>Add</button><p></p><script>const live = new WebSocket('/live');
        live.onopen = () => $('button').onclick = () => live.send('add'); live.onmessage = ({ data }) => $('p').append(data)</script>");
    let project = Project::of(&server);
    project.flow("absent", &["click: Add", "expect: { text: Could not save, visible: false }"]);
    project.flow("present", &["click: Add", "expect: Could not save"]);
    assert_eq!(project.trodden("run --json").each("verdict"), ["absent: failed", "present: passed"]);
}

#[test]
fn a_flows_settings_do_not_change_how_the_app_behaves() {
    let guarded = async |headers: HeaderMap| match headers
        .get(AUTHORIZATION)
        .is_some_and(|it| it == "Basic YW5uOndhbHJ1cw==")
    {
        true => Html("<script>fetch('guarded').then((reply) => document.write(`Fetched ${reply.status}`))</script>")
            .into_response(),
        false => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=app")]).into_response(),
    };
    let server = Server::with(Router::new().route("/guarded", get(guarded)));
    server.set_page("/touch/", "<button ontouchstart=report('touch') onclick=report('click')>Go</button>");
    server.set_page("/clock/", "<button>Go</button><input aria-label=Search><p></p><script>const attached = Date.now();
        $('button').onclick = () => Date.now() > attached && report('click');
        const await_ = (typed) => setTimeout(() => Date.now() - typed >= 100 ? $('p').append('Found') : await_(typed), 100);
        $('input').oninput = () => await_(Date.now())</script>");
    let project = Project::of(&server);
    project.flow(
        "basic",
        &[&format!("goto: {}/guarded", server.url().replace("//", "//ann:walrus@")), "expect: Fetched 200"],
    );
    project.flow_with("touch", "device: Pixel 7", &["goto: /touch/", "click: Go"]);
    let steps = ["goto: /clock/", "click: Go", "fill: { label: Search, value: mug }", "expect: Found"];
    project.flow_with("clock", "clock: 2030-01-15T10:00:00Z", &steps);
    project.trodden("run").exits(0);
    assert_eq!([server.ledger("touch"), server.ledger("clock")].concat(), ["touch", "click", "click"]);
}

#[test]
fn a_field_that_keeps_only_a_part_is_remarked_on() {
    let mask = "oninput=\"this.value = this.value.replace(/(\\d{4})(?=\\d)/g, '$1 ')\"";
    let server = Server::pages(&[("/", &format!("<input aria-label=Name maxlength=4><input aria-label=Card {mask}>"))]);
    let project = Project::of(&server);
    project.flow("cut", &["fill: { label: Name, value: Annabel }", "fill: { label: Card, value: '42424242' }"]);
    project.trodden("run").exits(0).says("line 3: ").says("kept only 4 of").never_says("line 4");
}

#[test]
fn a_picture_of_the_full_page_has_all_of_a_pane() {
    let shell = |end: &str| {
        format!(
            "<body style=margin:0><main style=height:100vh;overflow:auto><p style=height:1500px>Top</p>{end}</main>"
        )
    };
    let server = Server::pages(&[("/", &shell("Total: 12"))]);
    let project = Project::of(&server).with_short_waits();
    project.flow("page", &["screenshot: { label: all, full_page: true }"]).trodden("verify --no-proof").exits(0);
    server.set_page("/", &shell("Total: 13"));
    project.trodden("run --timeout 1s").exits(1).says("differs from its baseline");
}

#[test]
fn further_unique_values_and_the_apps_address_can_be_typed() {
    let server = Server::pages(&[("/typed/", "<input aria-label=Note oninput=report(this.value)>")]);
    let project = Project::of(&server);
    project.flow("typed", &["goto: /typed/", "fill: { label: Note, value: '{{app_url}}/a {{unique}} {{unique_2}}' }"]);
    project.trodden("run").exits(0);
    let typed = server.ledger("typed").remove(0);
    let [address, first, second] = Vec::from_iter(typed.split(' '))[..] else { panic!("{typed}") };
    assert!(address == format!("{}/a", server.url()) && first != second && second.len() == 10, "{typed}");
}
