use trodden_flow::FlowFile;

use crate::problems;

fn step_problem(step: &str) -> String {
    problems(&format!("name: a\nsteps:\n  - {step}\n")).join("\n")
}

#[test]
fn every_problem_is_reported_at_once() {
    let text = "nmae: a\npriority: hihg\nsteps:\n  - clik: Pay\n  - fill: { label: A }\n  - press: Ctrl+A\n  \
                - click: { role: buton, nth: x }\n  - drag: { text: a }\n";
    assert_eq!(
        problems(text),
        [
            "1:1 unknown key `nmae` in a flow (did you mean `name`?)",
            "2:11 `priority` cannot be `hihg` (did you mean `high`?)",
            "4:5 unknown key `clik` in a step (did you mean `click`?)",
            "5:11 `fill` needs `value`",
            "6:12 `Ctrl` is not a key (did you mean `Control`?)",
            "7:20 `buton` is not an ARIA role (did you mean `button`?)",
            "7:32 `nth` must be a whole number",
            "8:5 `drag` needs one of `to` and `by`",
        ]
    );
}

#[test]
fn an_unquoted_placeholder_is_told_to_be_quoted() {
    for step in
        ["click: {{X}}", "fill: { label: A, value: {{X}} }", "fill: { label: A, value: Note {{X}} }", "click: {{X}} b"]
    {
        assert!(step_problem(step).contains("quote the whole text, as in \"{{X}}\""), "{}", step_problem(step));
    }
}

#[test]
fn text_that_yaml_would_cut_short_is_refused() {
    assert!(step_problem("click: Order #5").contains("the text here is only `Order`"));
    assert!(step_problem("click: { text: Yes, please }").contains("quote text that holds one"));
    assert!(step_problem("fill:\n      label: Ink\n      value: #336699").contains("` #` starts a comment"));
}

#[test]
fn steps_that_could_not_mean_one_thing_are_refused() {
    for (step, message) in [
        ("click: A\n    hover: B", "cannot have both `click` and `hover`"),
        ("click: A\n    click: B", "`click` is given twice"),
        ("click:", "a target needs one of"),
        ("click Pay", "did you mean `click: …`"),
        ("click: { name: Pay }", "go with `role`"),
        ("click: { role: button, label: Pay }", "found by `role` or by `label`"),
        ("expect: {}", "nothing is expected"),
        ("expect: { text: '' }", "would match anything"),
        ("expect: { visible: true }", "a target needs one of"),
        ("expect: { text: a, url: /b }", "several things"),
        ("expect: { role: row, count: { min: 0 } }", "holds for any number"),
        ("expect: { role: row, pattern: '(' }", "not a JavaScript regular expression"),
        ("evaluate: 'go(\"{{X}}\")'", "cannot hold placeholders"),
        ("wait_for: { time: 500 }", "a number with a unit"),
        ("store: { role: status, as: TOTAL }", "in capitals"),
    ] {
        assert!(step_problem(step).contains(message), "{step}: {}", step_problem(step));
    }
}

#[test]
fn a_file_without_a_flow_is_refused() {
    assert_eq!(problems(""), ["1:1 a flow needs `name`", "1:1 a flow needs `steps`"]);
    assert_eq!(problems("name: a\nsteps: []\n"), ["2:8 `steps` is empty"]);
    assert_eq!(problems("- goto: /\n"), ["1:1 a flow must be a map"]);
    assert!(problems("name: a\nsteps: [back]\n---\nname: b\n")[0].contains("a second YAML document"));
    assert!(problems("name: a\nsteps:\n\t- back\n")[0].contains("not tabs"));
    assert!(problems("```yaml\nname: a\nsteps: [back]\n```\n")[0].contains("Markdown fences"));
    assert!(problems("name:\u{a0}a\nsteps: [back]\n")[0].starts_with("1:5 a no-break space"));
    assert!(problems("// By hand\nname: a\nsteps: [back]\n")[0].starts_with("1:1 `//` starts no comment"));
}

#[test]
fn limits_are_enforced() {
    assert!(problems(&format!("a: {}{}", "[".repeat(40), "]".repeat(40)))[0].contains("limit of 32"));

    let mut laughs = "a0: &a0 [ha, ha]\n".to_owned();
    for level in 1..25 {
        laughs += &format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    }
    assert!(problems(&laughs)[0].contains("aliases expand"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("big.flow.yaml");
    std::fs::write(&path, "#".repeat((1 << 20) + 1)).unwrap();
    assert!(FlowFile::read(&path).unwrap_err()[0].message.contains("limit of 1 MiB"));
}
