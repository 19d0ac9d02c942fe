//! Snapshots, refs, tabs and logs.

use serde_json::json;

use super::assistant::Assistant;
use crate::support::{Project, Server};

fn open(server: &Server, project: &Project) -> (Assistant, super::assistant::Reply) {
    let mut assistant = Assistant::start(project, &[]);
    let first = assistant.call("test", json!({ "url": server.url() }));
    (assistant, first)
}

#[test]
fn a_long_table_is_folded_and_every_row_can_be_reached() {
    let row = |n| {
        format!(
            "<tr><td><a href=#{n}>Part {n}</a><td>Shelf {n}<td><button onclick=\"report('drop {n}');this.closest('tr').remove()\">Drop</button>"
        )
    };
    let page = format!(
        "<h1>Parts</h1><table><tr><th>Name<th>Place<th>{}</table><p>The end</p>",
        String::from_iter((100..400).map(row))
    );
    let (server, project) = (Server::pages(&[("/", &page)]), Project::empty());
    let (mut assistant, first) = open(&server, &project);
    assert_eq!(first.whole["content"][1]["mimeType"], "image/webp");
    let first = first.says("Part 102").never_says("Part 150").says("more of 301").says("The end");
    assert!(first.text.len() < 2000, "{}", first.text);

    let rest = first.ref_of("more of 301");
    assistant.call("look", json!({ "ref": rest })).says("Part 150").says("part 1 of 3");
    assistant.call("look", json!({ "ref": rest, "part": 3 })).says("Part 399");
    let found = assistant.call("look", json!({ "find": "shelf 250" })).says("| Name | Place").never_says("Part 251");
    let drop = found.ref_of("\"Drop\"");
    assistant
        .act(json!([{ "click": drop }]))
        .says("click: { role: button, name: Drop, in: { role: row, text: Part 250 } }");
    assistant.cannot(json!([{ "click": drop }])).says("has left the page");
    assert_eq!(server.ledger(""), ["drop 250"]);
}

#[test]
fn an_action_is_answered_with_what_changed_once_the_page_has_settled() {
    let page = "<nav><a href=/a>Alpha</a><p><a href=/b>Beta</a></nav><label>Code <input id=c1></label><label>Code again <input></label>
        <button id=go>Send</button><p role=status></p><script>
        go.onclick = async () => { console.log('sending'); $('[role=status]').textContent = await (await fetch('/_delay?ms=400&body=Sent')).text();
        fetch('/_status/500'); missing() }</script>";
    let (server, project) = (Server::pages(&[("/", page)]), Project::empty());
    let (mut assistant, _) = open(&server, &project);
    let reply = assistant.act(json!([{ "fill": { "label": "Code", "value": "7" } }, { "click": { "css": "#go" } }]));
    let reply =
        reply.says("click: { role: button, name: Send }").says("fill: { role: textbox, name: Code, exact: true");
    reply
        .says("status\n Sent")
        .says("uncaught: ReferenceError: missing")
        .says("GET /_status/500 → 500")
        .never_says("Alpha");
    assistant.call("look", json!({ "show": "console" })).says("log: sending");
    assistant.call("look", json!({ "show": "network", "find": "delay" })).says("GET /_delay?ms=400&body=Sent → 200");
    assistant
        .act(json!([{ "evaluate": "({ links: document.links.length })" }]))
        .says(r#"result = {"links":2}"#)
        .never_says("missing");
    assistant
        .cannot(json!([{ "click": "Sned", "timeout": "200ms" }, { "click": "Send" }]))
        .says("the rest were not tried")
        .says("nothing matches");
}

#[test]
fn frames_popups_and_dialogs_become_steps() {
    let server = Server::pages(&[
        (
            "/",
            "<h1>Top</h1><iframe title=Card src=/card></iframe><a href=/terms target=_blank>Terms</a>
            <button onclick=\"report(confirm('Sure?'))\">Wipe</button>",
        ),
        ("/card", "<input name=number oninput=report(this.value)>"),
        ("/terms", "<h1>Small print</h1>"),
    ]);
    let project = Project::empty();
    let (mut assistant, first) = open(&server, &project);
    let field = first.ref_of("textbox (number)");
    assistant.act(json!([{ "fill": { "ref": field, "value": "42" } }])).says("frame: { title: Card }").says("= \"42\"");
    assistant.act(json!([{ "click": "Wipe" }])).says(r#"dismissed: confirm "Sure?"; to accept it"#);
    assistant.act(json!([{ "click": "Terms" }])).says("popup: popup").says("h1 Small print");
    assistant.call("tabs", json!({})).says("main: /\npopup (current): /terms");
    assistant.call("tabs", json!({ "action": "close" })).says("tab: main").says("h1 Top");
    assert_eq!((server.ledger("card"), server.ledger("")), (vec!["42".to_owned()], vec!["false".to_owned()]));
}

#[test]
fn a_selector_is_healed_or_else_the_page_is_shown() {
    let (server, project) = (
        Server::pages(&[("/order", "<button id=submit-order>Submit order</button><a href=/>Home</a>")]),
        Project::empty(),
    );
    let (mut assistant, page_url) = (Assistant::start(&project, &[]), format!("{}/order", server.url()));
    let error_message = "Timeout 30000ms exceeded.\n  - waiting for getByRole('link', { name: 'Submit order' })";
    let healed = assistant.call("heal", json!({ "error_message": error_message, "page_url": page_url }));
    healed.says("Healed by").says("with confidence").says("page.getByRole('button', { name: 'Submit order' })");
    let refused = assistant.call("heal", json!({ "selector": "text=Delete order" }));
    refused.says("Not healed").says("candidate: button \"Submit order\"").says("link \"Home\" e");
    assistant.call("heal", json!({ "show_history": true })).says("Heals 0");
}

#[test]
fn what_has_no_name_is_told_by_its_neighbours_and_refs_outlast_a_reload() {
    let field = |caption| {
        format!("<div><button>{caption}</button><div><div><input oninput=report(`{caption}`)></div></div></div>")
    };
    let menu =
        "<div role=menu tabindex=0 aria-label=Create style='cursor: pointer'>+<a hidden href=/new>Issue</a></div>";
    let (server, project) = (Server::pages(&[("/", &(field("Title") + &field("Summary") + menu))]), Project::empty());
    let (mut assistant, first) = open(&server, &project);
    let summary = first.says("menu \"Create\" e").ref_of("beside \"Summary\"");
    let steps =
        json!(["reload", { "click": "Tour", "optional": true }, { "fill": { "ref": summary, "value": "Long" } }]);
    assistant.act(steps).says("text: Summary").never_says("nth");
    assert_eq!(server.ledger(""), ["Summary"]);
}

#[test]
fn a_long_call_goes_on_and_is_asked_after() {
    let (server, project) = (Server::pages(&[("/", "<h1>Home</h1>")]), Project::empty());
    let mut assistant = Assistant::with_flags(&project, &[], &["--patience", "300ms"]);
    assistant.call("test", json!({ "url": server.url() })).says("Home");
    assistant.act(json!([{ "wait_for": "1s" }])).says("Done: journal step 2");
    assert!(assistant.heard.contains("STILL WORKING: `act` goes on"));

    assistant.send(json!({ "tool": "act", "args": { "steps": [{ "wait_for": "10m" }] } }));
    let id = assistant.receive().text.split('"').nth(3).unwrap().to_owned();
    assistant.refused("cancel", json!({ "execution_id": id })).says("cancelled");
}
