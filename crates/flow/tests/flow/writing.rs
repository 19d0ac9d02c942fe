use trodden_flow::*;

use crate::parse;

const EVERY_STEP: &str = r#"id: f1
name: Every step
goal: Each kind of step is written as it is read
tags: [smoke, shop]
priority: critical
status: draft
device: iPhone 15
as: buyer
needs: [clipboard]
params:
  user:
  size: large
steps:
  - goto: /shop
  - goto: { url: /gone, status: 404 }
  - back
  - forward
  - reload
  - click: Pay
    intent: Place the order
    timeout: 1500ms
  - click: { role: button, name: Add, in: { role: listitem, text: Mug }, button: right, clicks: 2, modifiers: Shift }
  - hover: { css: canvas, position: { x: 10, y: 2.5 } }
  - fill: { label: Code, value: "007" }
  - fill_form: { Name: Ann, Subscribe: "true" }
  - type: hello
  - press: { label: Search, key: Control+A }
  - select: { label: Size, option: [small, { label: Large }, { index: 2 }] }
  - check: Terms
  - uncheck: { role: checkbox, nth: -1 }
  - focus: { label: Code }
  - blur: { label: Code }
  - scroll: { to: bottom }
  - drag: { text: Card, to: { test_id: done } }
  - upload: { label: Notes, files: notes.txt }
  - download: Export
  - wait_for: 2s
  - wait_for: { load: networkidle }
  - resize: { width: 400, height: 800 }
  - evaluate: |-
      one();

      two();
  - screenshot: receipt
  - dialog: { answer: accept, value: Plan, message: { contains: title } }
  - popup: consent
  - open_tab: other
  - tab: main
  - close_tab
  - store: { role: status, pattern: '#(\d+)', as: order }
  - as: { person: seller, start: /inbox, session: own }
  - clipboard: pasted
  - mock: { url: /api/*/items, method: GET, status: 201, json: { id: 7, code: "007", tags: [a, null, true] } }
  - block: "**/ads/**"
  - request: { method: POST, url: /api/items, form: { a: b }, expect: { json: { ok: true } }, store: { id: a.0.id } }
  - wait_for: { request: /api/items }
  - command: nightly
  - command: { run: [python, bot.py, "7"], credentials: BOT_KEY, expect: { status: success, duration_under: 30s } }
  - expect: { clipboard: { contains: past } }
  - use: ../login.flow.yaml
  - expect: { text: "Note {{unique}}" }
  - expect: { role: dialog, visible: false }
  - expect: { role: status, frame: { css: iframe }, contains: saved, ignore_case: true, not: true }
  - expect: { role: row, count: { min: 2 } }
  - expect: { role: link, attribute: { name: href, value: { pattern: x$ } } }
  - expect: { title: Home }
  - expect: { url: { contains: /cart } }
  - expect: { download: { name: totals.csv } }
  - expect: { page_errors: false }
"#;

#[test]
fn every_step_is_written_as_it_was_read() {
    assert_eq!(parse(EVERY_STEP).flow.to_yaml(), EVERY_STEP);
}

#[test]
fn any_text_survives_writing() {
    let alphabet: Vec<_> = "ab1 e.:#,-?[]{}'\"\\\n\n\t\r&*!|>%@`~é🚀\u{a0}\u{85}\u{feff}\0".chars().collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..7)).map(|_| *random.choice(&alphabet).unwrap()).collect();
        let fill = Fill { target: Target::by_label(&*text), value: text.clone() };
        let form = FillForm::ByLabel([(text.clone(), text.clone())].into());
        let steps = [Action::Fill(fill), Action::FillForm(form), Action::Tab(text.clone())].map(Step::from).into();
        let flow = Flow { name: text, steps, ..Flow::default() };
        assert_eq!(parse(&flow.to_yaml()).flow, flow);
    }
}

#[test]
fn paths_are_made_relative() {
    assert_eq!(fs::relative("data/a.txt".as_ref(), "flows/shop".as_ref()), "../../data/a.txt");
    assert_eq!(fs::relative("./flows/a.txt".as_ref(), "".as_ref()), "flows/a.txt");
    assert_eq!(fs::slug("Pages through one publisher’s books!"), "pages-through-one-publishers-books");
}

#[test]
fn an_edit_changes_only_what_differs() {
    let old = "# mine\r\nname: a # so\r\nsteps:\r\n- goto: /   # first\r\n\r\n# then\r\n- evaluate: |\r\n    go()\r\n- click: A # this";
    let new = parse(
        "name: a\nstatus: draft\nsteps: [{ goto: / }, reload, { evaluate: \"go()\\n\" }, back, { click: B }, forward]",
    );
    assert_eq!(
        parse(old).edited(&new.flow),
        "# mine\r\nname: a # so\r\nstatus: draft\r\nsteps:\r\n- goto: /   # first\r\n- reload\r\n\r\n# then\r\n\
         - evaluate: |\r\n    go()\r\n- back # this\r\n- click: B\r\n- forward\r\n"
    );
    assert_eq!(new.edited(&parse(old).flow), parse(old).flow.to_yaml());
}

#[test]
fn putting_a_value_changes_no_other_line() {
    let text = "# Ours\nurl: a # here\npeople:\n  one: { username: x } # first\n  two:\n    username: y\n";
    let put = |text: &str, keys: &[&str], value: Option<&str>| {
        yaml::edit::put(&Source::new("trodden.yaml", text), keys, value.map(Into::into).as_ref()).unwrap()
    };
    assert_eq!(put(text, &["url"], Some("b")), text.replace("url: a", "url: b"));
    assert_eq!(put(text, &["people", "one", "username"], Some("z")), text.replace(": x", ": z"));
    assert_eq!(put(text, &["people", "two", "email"], Some("a: b")), format!("{text}    email: \"a: b\"\n"));
    assert_eq!(put(text, &["people", "two"], None), text.replace("  two:\n    username: y\n", ""));
    assert_eq!(put(text, &["model", "name"], None), text);
    assert_eq!(put("url: a", &["name"], Some("b")), "url: a\nname: b\n");
    assert_eq!(put("# Ours\n", &["name"], Some("b")), "# Ours\nname: b\n");
}

#[test]
fn other_paths_and_an_id_cost_no_comment_in_any_layout() {
    let paths = [("a.flow.yaml".to_owned(), "../a.flow.yaml".to_owned())].into();
    let moved = |text: &str, id| parse(text).with_paths_and_id(&paths, id);
    for (before, after) in [
        ("name: n\nsteps:\n  - use: 'a.flow.yaml' # why\n", "name: n\nid: x\nsteps:\n  - use: ../a.flow.yaml # why\n"),
        ("  name: n # so\n  steps:\n    - reload\n", "  name: n # so\n  id: x\n  steps:\n    - reload\n"),
        ("{ name: n, # so\n  steps: [reload] }\n", "{ id: x, name: n, # so\n  steps: [reload] }\n"),
        ("{\n  name: n, # so\n  steps: [reload]\n}", "{\n  id: x,\n  name: n, # so\n  steps: [reload]\n}"),
        (
            "name: n\nsteps:\n  - use: &a 'a.flow.yaml' # so\n  - use: *a\n",
            "name: n\nid: x\nsteps:\n  - use: &a ../a.flow.yaml # so\n  - use: *a\n",
        ),
    ] {
        assert_eq!(moved(before, Some("x")), after);
        assert_eq!(moved(after, None), before.replace("'a.flow.yaml'", "a.flow.yaml").replace("a.flow", "../a.flow"));
    }
    assert_eq!(moved("id: x # old\nname: n\nsteps: [reload]\n", None), "# old\nname: n\nsteps: [reload]\n");
    assert_eq!(
        moved("name: n # so\nsteps: [{ use: a.flow.yaml }, { expect: a.flow.yaml }] # both\n", None),
        "# so\n# both\nname: n\nsteps:\n  - use: ../a.flow.yaml\n  - expect: { text: a.flow.yaml }\n"
    );
}

#[test]
fn the_items_of_a_list_take_their_comments_along() {
    let put = |text: &str, items: &[&str]| yaml::edit::put_list(&Source::new("", text), "order", items).unwrap();
    let block = "order: # all\n  # first\n  - 'a' # one\n\n  - b  # two\n  - c # three\nname: n\n";
    assert_eq!(
        put(block, &["c", "d", "a"]),
        "order: # all\n\n  # two\n  - c # three\n  - d\n  # first\n  - 'a' # one\nname: n\n"
    );
    assert_eq!(put("order:\r\n- a # one\r\n", &[]), "order: []\r\n# one\r\n");
    assert_eq!(put("order: [a, # one\n  b] # two\n", &["b", "a"]), "order:\n  - b # two\n  - a # one\n");
    assert_eq!(put("order: [a, b] # all\n", &["b", "a"]), "order: [b, a] # all\n");
}
