use serde_json::{Value, json};
use trodden_common::Masker;

use crate::{MaskedTrace, Trace};

/// Opens a list, saves a note, and expects it.
fn run(unique: &str, change: impl FnOnce(&mut Value)) -> MaskedTrace {
    let page = |text: String| json!({ "url": "http://app.test/notes", "text": text, "elements": [["button", "Save"]] });
    let data = |step, method, body: Value, reply: Value| {
        json!({
            "step": step, "method": method, "url": "http://app.test/api/notes", "kind": "fetch", "status": 200, "ended": 1,
            "media_type": "application/json", "request_body": { "text": if body.is_null() { String::new() } else { body.to_string() } },
            "response_body": { "text": reply.to_string() },
        })
    };
    let title = format!("Note {unique}");
    let mut trace = json!({
        "unique": unique,
        "steps": [
            { "written": "goto", "acts": true },
            { "written": "click", "acts": true, "outline": page("Save".into()) },
            { "written": "hover", "acts": true, "outline": page("Save".into()) },
            { "written": "expect", "outline": page(format!("Save\n{title}")) },
        ],
        "requests": [
            data(0, "GET", Value::Null, json!([{ "title": "Old" }])),
            data(1, "POST", json!({ "title": title, "tag": "red" }), json!({ "id": unique.as_bytes()[0], "title": title })),
        ],
    });
    change(&mut trace);
    serde_json::from_value::<Trace>(trace).unwrap().masked(&Masker::default(), &[])
}

fn first_when(wanted: &str, change: impl FnOnce(&mut Value)) -> String {
    let failed = run("cccccccccc", |trace| {
        trace["steps"][3]["has_failed"] = true.into();
        change(trace);
    });
    let found = failed.differences(&run("aaaaaaaaaa", |_| ()), Some(&run("bbbbbbbbbb", |_| ())), wanted);
    found.first().map(|it| format!("{}: {}", it.step, it.text)).unwrap_or_default()
}

fn first(change: impl FnOnce(&mut Value)) -> String {
    first_when(r#"expect "Note cccccccccc""#, |trace| {
        trace["steps"][3]["outline"]["text"] = "Save".into();
        change(trace);
    })
}

#[test]
fn runs_that_differ_only_in_ids_and_unique_values_have_no_difference() {
    assert_eq!(first_when("", |_| ()), "");
}

#[test]
fn a_cause_comes_before_the_later_step_that_fails_of_it() {
    let sent = |body: &str| first(|it| it["requests"][1]["request_body"]["text"] = body.into());
    let answered = |at: usize, body: &str| first(|it| it["requests"][at]["response_body"]["text"] = body.into());
    let thrown = json!([{ "step": 1, "level": "uncaught", "text": "TypeError: x\n at y" }]);
    for (found, expected) in [
        (first(|_| ()), r#"4: POST /api/notes went as before, but the page did not say "Note {{unique}}""#),
        (
            first(|it| it["requests"][1]["status"] = 500.into()),
            "2: POST /api/notes was answered with 500, where it had got 200",
        ),
        (first(|it| _ = it["requests"].as_array_mut().unwrap().pop()), "2: POST /api/notes was not sent"),
        (
            first(|it| it["requests"][1]["method"] = "PUT".into()),
            "2: PUT /api/notes was sent in place of POST /api/notes",
        ),
        (sent(r#"{"tag":"red"}"#), "2: POST /api/notes was sent without `title`"),
        (
            sent(r#"{"name":"Note cccccccccc","tag":"red"}"#),
            "2: POST /api/notes was sent with `name` in place of `title`",
        ),
        (
            answered(1, r#"{"id":9,"title":null}"#),
            r#"2: POST /api/notes was answered with `title` empty, where it was "Note {{unique}}""#,
        ),
        (answered(0, "[]"), "1: GET /api/notes was answered with 0 items, where it had 1"),
        (
            first(|it| it["requests"][0]["method"] = "DELETE".into()),
            "1: DELETE /api/notes was sent, which it had not been",
        ),
        (first(|it| it["console"] = thrown), r#"2: a script threw "TypeError: x""#),
        (
            first(|it| it["steps"][3]["outline"]["url"] = "http://app.test/login?next=1".into()),
            "4: the page was at /login, where it had been at /notes",
        ),
    ] {
        assert_eq!(found, expected);
    }
}

#[test]
fn an_element_is_said_to_be_renamed_at_the_first_step_that_could_see_it() {
    let rename = |trace: &mut Value| {
        for step in 2..4 {
            trace["steps"][step]["outline"]["elements"][0][1] = "Keep".into();
            trace["steps"][step]["outline"]["text"] = "Keep".into();
        }
    };
    assert_eq!(first_when(r#"click button "Save""#, rename), r#"3: the button "Save" is now called "Keep""#);
}

#[test]
fn what_two_passing_runs_differ_in_is_no_cause() {
    let grumble =
        |trace: &mut Value| trace["console"] = json!([{ "step": 0, "level": "uncaught", "text": "flaky 17" }]);
    let (failed, last) = (run("cccccccccc", grumble), run("aaaaaaaaaa", |_| ()));
    assert!(failed.differences(&last, None, "").iter().any(|it| it.text.contains("flaky")));
    assert!(failed.differences(&last, Some(&run("bbbbbbbbbb", grumble)), "").is_empty());
}

#[test]
fn nothing_is_compared_after_an_action_that_has_been_edited() {
    let edited = first(|trace| {
        trace["steps"][1]["written"] = "click another".into();
        trace["requests"][1]["status"] = 500.into();
    });
    assert_eq!(edited, "");
}

#[test]
fn a_query_that_no_longer_changes_the_reply_is_named() {
    let searching = |found: usize| {
        move |trace: &mut Value| {
            let list = |count| json!(vec![json!({ "title": "A note with a long enough title" }); count]).to_string();
            trace["requests"][0]["response_body"]["text"] = list(9).into();
            trace["requests"][1] = trace["requests"][0].clone();
            trace["requests"][1]["step"] = 1.into();
            trace["requests"][1]["url"] = "http://app.test/api/notes?q=long".into();
            trace["requests"][1]["response_body"]["text"] = list(found).into();
        }
    };
    let found = run("cccccccccc", searching(9)).differences(&run("aaaaaaaaaa", searching(2)), None, "");
    let expected = "GET /api/notes was answered the same with `q=long` as without, where that had changed the reply";
    assert_eq!(&*found[0].text, expected);
}

#[test]
fn a_page_that_an_earlier_step_met_half_drawn_is_no_cause() {
    let late = first_when(r#"click button "Save""#, |trace| trace["steps"][1]["outline"]["elements"] = json!([]));
    let thrown = first_when(r#"click button "Save""#, |trace| {
        trace["steps"][1]["outline"]["elements"] = json!([]);
        trace["console"] = json!([{ "step": 3, "level": "error", "text": "Oh no" }]);
    });
    assert_eq!([late, thrown], [r#"2: the button "Save" is gone"#, r#"4: the console has the new error "Oh no""#]);
}

#[test]
fn a_request_that_the_page_gave_up_is_passed_over_for_the_one_that_it_sent_again() {
    let passed = run("aaaaaaaaaa", |trace| {
        let given_up =
            json!({ "method": "GET", "url": "http://app.test/api/notes", "kind": "fetch", "error": "cancelled" });
        trace["requests"].as_array_mut().unwrap().insert(0, given_up);
    });
    let failed = run("cccccccccc", |trace| trace["requests"][0]["response_body"]["text"] = "[]".into());
    assert_eq!(
        &*failed.differences(&passed, None, "")[0].text,
        "GET /api/notes was answered with 0 items, where it had 1"
    );
}
