use trodden_convert::Imported;

use crate::{check, import_file, paths};

/// The first step is on line 1.
fn import_steps(steps: &str) -> Imported {
    import_file("a.json", format!(r#"{{ "title": "Buy tea", "steps": [{steps}] }}"#))
}

#[test]
fn a_recording_becomes_one_flow() {
    let imported = import_steps(
        r##"{ "type": "setViewport", "width": 900, "height": 600, "deviceScaleFactor": 1, "isLandscape": false },
        { "type": "navigate", "url": "http://shop.test/", "assertedEvents": [{ "type": "navigation", "url": "http://shop.test/", "title": "Shop" }] },
        { "type": "change", "value": "007", "selectors": [["aria/Code"], ["#code"]], "target": "main" },
        { "type": "keyDown", "key": "Control" }, { "type": "keyDown", "key": "a" },
        { "type": "keyUp", "key": "a" }, { "type": "keyUp", "key": "Control" },
        { "type": "doubleClick", "selectors": ["#map > canvas"], "offsetX": 4, "offsetY": 5, "frame": [1] },
        { "type": "scroll", "y": 80, "timeout": 2000 },
        { "type": "click", "selectors": [["#help"]], "assertedEvents": [{ "type": "navigation", "url": "http://shop.test/faq", "title": "" }] },
        { "type": "hover", "selectors": ["#top"], "target": "http://help.test/" },
        { "type": "close", "target": "http://help.test/" },
        { "type": "waitForElement", "selectors": ["li"], "operator": "==", "count": 2 },
        { "type": "waitForElement", "selectors": ["#busy"], "visible": false },
        { "type": "waitForElement", "selectors": ["#go"], "properties": { "disabled": true } },
        { "type": "waitForExpression", "expression": "window.done" }"##,
    );
    assert_eq!(paths(&imported), ["flows/buy-tea.flow.yaml"]);
    check(
        &imported,
        r##"
        - resize: { width: 900, height: 600 }
        - goto: /
        - expect: { title: Shop }
        - fill_form: [{ css: "#code", value: "007" }]
        - press: Control+a
        - click: { css: "#map > canvas", frame: { css: "iframe, frame", nth: 1 }, clicks: 2, position: { x: 4, y: 5 } }
        - scroll: { to: { x: 0, y: 80 } }
          timeout: 2s
        - click: { css: "#help" }
        - expect: { url: /faq }
        - popup: tab1
        - hover: { css: "#top" }
        - close_tab
        - tab: main
        - expect: { css: li, count: 2 }
        - expect: { css: "#busy", count: 0 }
        - expect: { css: "#go", enabled: false }
        - expect: { script: window.done }
        warning 2: http://shop.test is taken for the app's address, and the flows hold only its paths"##,
    );
}

#[test]
fn the_most_lasting_selector_is_chosen() {
    let imported = import_steps(
        r##"{ "type": "hover", "selectors": [["#pay"], ["aria/Pay[role=\"button\"]"]] },
        { "type": "hover", "selectors": [["div > a"], ["[data-testid='cart']"]] },
        { "type": "hover", "selectors": [["aria/Help"], ["div > a"], ["text/Help"]] },
        { "type": "hover", "selectors": [["aria/Pay", "aria/[role=\"generic\"]"], ["tea-card", "span"]] },
        { "type": "hover", "selectors": ["text/Te", "xpath///td", "pierce/td"] },
        { "type": "hover", "selectors": ["text/Te", "xpath///td"] }"##,
    );
    check(
        &imported,
        "
        - hover: { role: button, name: Pay, exact: true }
        - hover: { test_id: cart }
        - hover: { text: Help, exact: true }
        - hover: { css: span, in: { css: tea-card } }
        - hover: { css: td }
        - hover: { xpath: //td }",
    );
}

#[test]
fn a_recorded_password_is_warned_of_but_not_shown() {
    let imported = import_steps(r#"{ "type": "change", "value": "hunter2", "selectors": ["aria/Password", "input"] }"#);
    assert_eq!(
        imported.diagnostics[0].message,
        "what is typed into this password field is kept in the flow as written"
    );
    assert!(!format!("{:?}", imported.diagnostics).contains("hunter2"));
}

#[test]
fn problems_are_reported_by_line() {
    let imported = import_steps(
        r#"{ "type": "customStep", "name": "x", "parameters": {} },
        { "type": "hover", "selectors": ["a"], "force": true },
        { "type": "click", "selectors": [] },
        { "type": "click", "selectors": ["a"], "button": "back" }"#,
    );
    check(
        &imported,
        "
        error 1: `customStep` cannot be imported
        error 2: this step is not valid: unknown field `force`, there are no fields
        error 3: this step has no selector that can be imported
        error 4: a click with the button `back` cannot be imported",
    );
    assert_eq!(imported.refused, 1);
    check(&import_steps("\n{ oops }"), "error 2: this is not a recording from Chrome DevTools: key must be a string");
    check(
        &import_steps(&"[".repeat(9999)),
        "error 1: this is not a recording from Chrome DevTools: recursion limit exceeded",
    );
}

#[test]
fn a_recording_as_chrome_writes_it_expects_only_what_lasts() {
    let imported = import_steps(
        r##"{ "type": "navigate", "url": "chrome://new-tab-page/", "assertedEvents": [{ "type": "navigation", "url": "chrome://new-tab-page/", "title": "New Tab" }] },
        { "type": "navigate", "url": "http://shop.test/" },
        { "type": "click", "selectors": [["#save"]], "assertedEvents": [{ "type": "navigation" }] },
        { "type": "click", "selectors": [["#send"]], "frame": [0], "assertedEvents": [{ "type": "navigation", "url": "http://shop.test/sent" }] },
        { "type": "click", "selectors": [["#pay"]], "assertedEvents": [{ "type": "navigation", "url": "http://shop.test/orders/123?at=5", "title": "Tea for two" }] },
        { "type": "click", "selectors": [["aria/Close"], ["div.css-1x2y3z > button"], ["xpath///*[@id=\"root\"]/div/button"]] }"##,
    );
    let steps = Vec::from_iter(imported.flows[0].flow.steps.iter().map(trodden_flow::yaml::step_line));
    assert_eq!(steps.len(), 6, "{steps:#?}");
    assert!(steps[0].ends_with("goto: /") && steps[4].contains("/orders/[^/]+([?#]|$)"), "{steps:#?}");
    assert!(steps[5].contains("label: Close") && !steps[5].contains("css-1x2y3z"), "{steps:#?}");
}
