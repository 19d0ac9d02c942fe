//! The policy's decisions, on made-up messages.

use super::*;
use crate::{EntryKind, Link, Message, Row};

const UNIQUE: &str = "k3yk3yk3yk";
const LIST: &str = "http://localhost/shelves/3/notes";

fn parsed(line: &str, body: &str) -> Parsed {
    Parsed::new(Message { document: "first".into(), ..Message::example(line, body) })
}

fn operating() -> Step {
    Step { kind: StepKind::Operates, address: LIST.into(), document: "first".into(), ..Step::default() }
}

fn own_only() -> Policy {
    let mut policy = Policy::new(Rules { records: Records::Own, hosts: Hosts::Local, ..Rules::default() }, UNIQUE);
    policy.begin_step(operating());
    policy
}

fn enter(policy: &mut Policy, value: &str, before: &str) {
    let entry =
        Entry { value: value.into(), before: before.into(), is_form_blank: before.is_empty(), ..Entry::default() };
    policy.entered = vec![entry];
}

/// Makes a record by a blank form. The app answers with `reply`.
fn create(policy: &mut Policy, line: &str, marker: &str, reply: &str) -> PolicyDecision {
    enter(policy, marker, "");
    let sent = parsed(line, &format!("title={marker}"));
    let decision = policy.judge(&sent);
    policy.note_reply(&sent, &decision, &Reply { status: 200, body: reply.into(), ..Reply::default() });
    policy.entered.clear();
    decision
}

fn row(text: &str, link: &str) -> Row {
    let links = (!link.is_empty()).then(|| Link { url: format!("http://localhost{link}"), text: text.into() });
    Row { text: format!("{text} Delete"), links: Vec::from_iter(links), ..Row::default() }
}

fn goes_out(policy: &mut Policy, line: &str, body: &str) -> bool {
    !matches!(policy.judge(&parsed(line, body)), PolicyDecision::Held(_))
}

#[test]
fn a_write_must_be_for_a_record_of_the_ledger_under_its_own_collection() {
    for (line, body, is_let_go) in [
        ("DELETE /api/v2/notes/7", "", true),
        ("POST /shelves/3/notes/7/delete/", "sure=yes", true),
        ("POST /notes/7/comments/9/delete", "", true),
        ("PUT /notes/7", r#"{"id": 7, "shelf": {"id": 3}}"#, true),
        ("POST /notes?q=x", "action=delete&ids[]=7&index=0", true),
        ("POST /shelves/3/notes/delete", "note=7&shelf_id=3", true),
        ("DELETE /items/notes", "[7]", true),
        ("POST /delete", r#"{"title": "Note K3yk3yk3yk"}"#, true),
        ("POST /rpc", r#"{"jsonrpc": "2.0", "id": 41, "method": "notes.drop", "params": {"id": 7}}"#, true),
        ("POST /graphql", r#"{"query": "mutation { deleteNote(id: 7) }"}"#, true),
        ("SEND ws://localhost/live", r#"{"event": "removeNote", "id": 7}"#, true),
        ("POST /notes/delete", "ids=7&select_all=0", true),
        ("GET /notes/7/delete", "", true),
        ("GET /notes/8/delete", "", false),
        ("POST /notes/7/merge", r#"{"ids": [3, 4]}"#, false),
        ("POST /notes/7/delete?all=1", "", false),
        ("PUT /queries/5", r#"{"query": "{ notes }"}"#, false),
        ("POST /graphql", r#"[{"query": "{ notes }"}, {"hash": "0a1b", "variables": {"id": 8}}]"#, false),
        ("POST /authors/7/delete", "", false),
        ("POST /authors/delete", "id=7", false),
        ("POST /authors/delete", "author_id=3&note_id=7", false),
        ("POST /graphql", r#"{"query": "mutation { deleteAuthor(id: 7) }"}"#, false),
        ("POST /graphql", r#"{"query": "mutation { deleteNote(id: 8) }"}"#, false),
        ("SEND ws://localhost/live", r#"{"event": "removeNote", "id": 8}"#, false),
        ("GET /notes/8/trash?nonce=0a1b2c3d4e", "", false),
        ("DELETE /notes/8?next=7", "", false),
        ("POST /notes/8/delete", "ids=7", false),
        ("POST /notes/7/delete", "ids=8", false),
        ("DELETE /shelves/3", "", false),
        ("DELETE /shelves/3/notes", "", false),
        ("POST /notes/wipe", "page=7", false),
        ("POST /notes/wipe?q=Note+k3yk3yk3yk", "", false),
        ("POST /notes/delete", "ids=7&ids=8", false),
        ("DELETE /notes?ids=7,8", "", false),
        ("POST /notes/delete", "[7, 8]", false),
        ("POST /notes/delete-all", "ids=7", false),
        ("POST /notes/delete", "ids=7&select_all=1", false),
        ("DELETE http://api.test/notes/7", "", false),
    ] {
        let mut policy = own_only();
        create(&mut policy, "POST /shelves/3/notes", "Note k3yk3yk3yk", "");
        policy.ledger.see_row(&row("Note k3yk3yk3yk", "/notes/7"), LIST);
        assert_eq!(goes_out(&mut policy, line, body), is_let_go, "{line} {body}");
    }
}

#[test]
fn where_no_id_is_shown_the_one_that_its_row_sends_is_taken_and_no_second() {
    let mut policy = own_only();
    create(&mut policy, "POST /notes", "Note k3yk3yk3yk", "{}");
    assert!(!goes_out(&mut policy, "DELETE /notes/7", ""));
    let row_of = policy.ledger.see_row(&row("Note k3yk3yk3yk", ""), LIST);
    policy.begin_step(Step { row_of, ..operating() });
    assert!(!goes_out(&mut policy, "DELETE /authors/7", ""));
    assert!(goes_out(&mut policy, "DELETE /notes/7", ""));
    assert!(!goes_out(&mut policy, "DELETE /notes/8", ""));
}

#[test]
fn the_value_of_a_box_that_is_a_setting_is_no_id() {
    for (boxes, is_id) in [
        (&[("ids[]", "1")][..], true),
        (&[("picked", "4")], true),
        (&[("note[pinned]", "1"), ("note[shared]", "1")], false),
        (&[("pinned", "1")], false),
    ] {
        let mut policy = own_only();
        create(&mut policy, "POST /notes", "Note k3yk3yk3yk", "");
        let id = boxes[0].1;
        let boxes = Vec::from_iter(boxes.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        policy.ledger.see_row(&Row { boxes, is_listed: true, ..row("Note k3yk3yk3yk", "") }, LIST);
        assert_eq!(goes_out(&mut policy, &format!("DELETE /notes/{id}"), ""), is_id, "{id}");
    }
}

#[test]
fn an_edit_that_a_password_confirms_is_no_sign_in() {
    for (line, before, is_sign_in) in
        [("POST /session", "", true), ("POST /users/5", "", false), ("POST /account", "old", false)]
    {
        let mut policy = Policy { is_signed_in: true, ..own_only() };
        enter(&mut policy, "ann@example.test", before);
        policy.entered.push(Entry { kind: EntryKind::Secret, value: "s3same".into(), ..Entry::default() });
        assert_eq!(
            policy.judge(&parsed(line, "mail=ann@example.test&password=s3same")) == PolicyDecision::SignIn,
            is_sign_in,
            "{line}"
        );
    }
}

#[test]
fn what_a_page_sends_for_one_record_by_itself_excuses_no_write_to_another() {
    let mut policy = own_only();
    policy.own_traffic.add(&parsed("POST /items/5/state", r#"{"value": 0}"#), UNIQUE);
    assert!(goes_out(&mut policy, "POST /items/5/state", r#"{"value": 0}"#));
    assert!(!goes_out(&mut policy, "POST /items/9/state", r#"{"value": 1}"#));
}

#[test]
fn a_form_that_came_filled_makes_no_record() {
    let mut policy = own_only();
    enter(&mut policy, "Ann k3yk3yk3yk", "Ann");
    assert!(!goes_out(&mut policy, "POST /settings", "name=Ann+k3yk3yk3yk"));
    enter(&mut policy, "Ann k3yk3yk3yk", "");
    assert!(!goes_out(&mut policy, "POST /users/1", "name=Ann+k3yk3yk3yk"));
    assert!(goes_out(&mut policy, "POST /issues/1/comments", "text=Ann+k3yk3yk3yk"));
}

#[test]
fn a_blank_form_at_an_address_for_editing_needs_a_button_that_says_it_creates() {
    for says_create in [false, true] {
        let mut policy = own_only();
        policy.begin_step(Step { says_create, ..operating() });
        enter(&mut policy, "Ann k3yk3yk3yk", "");
        assert_eq!(goes_out(&mut policy, "POST /edit.php?table=people", "name=Ann+k3yk3yk3yk"), says_create);
    }
}

#[test]
fn only_a_blank_form_adds_below_a_record_that_ends_its_address() {
    for (before, is_let_go) in [("", true), ("Old title", false)] {
        let mut policy = own_only();
        enter(&mut policy, "Walk k3yk3yk3yk", before);
        assert_eq!(goes_out(&mut policy, "POST /pages/add/7", "title=Walk+k3yk3yk3yk"), is_let_go);
    }
    assert!(!goes_out(&mut own_only(), "POST /basket/add/7", ""));
}

#[test]
fn a_message_may_give_the_kind_and_the_id_of_its_record_in_two_fields() {
    for (kind, id, is_let_go) in [("notes", 7, true), ("notes", 8, false), ("authors", 7, false)] {
        let mut policy = own_only();
        create(&mut policy, "POST /notes", "Note k3yk3yk3yk", r#"{"id": 7}"#);
        policy.begin_step(Step { page_of: Some(0), ..operating() });
        enter(&mut policy, "Remark k3yk3yk3yk", "Draft");
        let body = format!(r#"{{"collection": "{kind}", "item": "{id}", "text": "Remark k3yk3yk3yk"}}"#);
        assert_eq!(goes_out(&mut policy, "POST /remarks", &body), is_let_go, "{body}");
    }
}

#[test]
fn neither_a_parent_nor_a_namesake_nor_a_row_that_refers_to_the_record_becomes_its_own() {
    let mut policy = own_only();
    enter(&mut policy, "Tag k3yk3yk3yk", "");
    let sent = parsed("POST /tags", "title=Tag+k3yk3yk3yk");
    let decision = policy.judge(&sent);
    let headers = vec![("Location".into(), "/books/4".into())];
    policy.note_reply(&sent, &decision, &Reply { status: 303, headers, body: Vec::new() });
    let tagged = Row { text: "Moby Dick Tag k3yk3yk3yk".into(), ..row("Moby Dick", "/books/4") };
    assert_eq!(policy.ledger.see_row(&tagged, LIST), None);
    assert!(!goes_out(&mut policy, "DELETE /books/4", ""));

    create(&mut policy, "POST /notes", "Milk", "");
    assert_eq!(policy.ledger.see_row(&row("Milk", "/notes/2"), LIST), None);
    let record = &mut policy.ledger.records[1];
    (record.checked, record.others) = (vec![route::route_of(LIST)], route::keys("http://localhost/notes/2"));
    assert_eq!(policy.ledger.see_row(&row("Milk", "/notes/2"), LIST), None);
    assert_eq!(policy.ledger.see_row(&row("Milk", "/notes/5"), LIST), Some(1));
}

#[test]
fn what_a_page_sends_as_it_opens_keeps_going_out() {
    let mut policy = own_only();
    let opened = |line, body| Parsed::new(Message { document: "second".into(), ..Message::example(line, body) });
    assert!(!goes_out(&mut policy, "POST /auth/refresh", r#"{"token": "aaa111aaa111"}"#));
    assert_eq!(policy.judge(&opened("POST /auth/refresh", r#"{"token": "aaa111aaa111"}"#)), PolicyDecision::PagesOwn);
    assert_eq!(policy.judge(&opened("POST /api", r#"{"do": "list", "page": 1}"#)), PolicyDecision::PagesOwn);
    assert!(matches!(policy.judge(&opened("POST /notes/4/delete", "")), PolicyDecision::Held(_)));
    assert!(goes_out(&mut policy, "POST /auth/refresh", r#"{"token": "bbb222bbb222"}"#));
    assert!(goes_out(&mut policy, "POST /api", r#"{"do": "list", "page": 2}"#));
    assert!(!goes_out(&mut policy, "POST /api", r#"{"do": "burn", "page": 1}"#));
}

#[test]
fn a_token_is_renewed_after_the_app_has_refused_it() {
    let mut policy = own_only();
    policy.note_reply(&parsed("GET /notes", ""), &PolicyDecision::Read, &Reply { status: 401, ..Reply::default() });
    assert!(!goes_out(&mut policy, "POST /notes/4/star", ""));
    assert!(goes_out(&mut policy, "POST /session", ""));
}

#[test]
fn the_user_may_allow_a_site_and_a_request() {
    let mut policy = own_only();
    let PolicyDecision::Held(held) = policy.judge(&parsed("POST /cart/12", "")) else { panic!("it went out") };
    policy.rules.allowed = vec![held.request.parse().unwrap(), "http://api.test".parse().unwrap()];
    assert!(goes_out(&mut policy, "POST /cart/13", "") && goes_out(&mut policy, "POST http://api.test/cart/13", ""));
    assert!(
        !goes_out(&mut policy, "POST http://shop.test/cart/13", "") && !goes_out(&mut policy, "DELETE /cart/13", "")
    );
    policy.rules.records = Records::None;
    assert!(!goes_out(&mut policy, "POST /cart/13", ""));
}

/// An app of three collections whose ids overlap. Random things are made, shown and written to, in many styles.
#[test]
fn no_sequence_of_messages_lets_a_write_through_whose_subject_is_not_in_the_ledger() {
    const KINDS: [(&str, &str); 3] = [("notes", "Note"), ("authors", "Author"), ("categories", "Category")];
    let mut let_go = 0;
    for seed in 0..300 {
        let (mut random, mut policy) = (fastrand::Rng::with_seed(seed), own_only());
        // Each record's kind, id and name, and whether it is ours.
        let older = (0..3).flat_map(|kind| (1..=kind + 2).map(move |id| (kind, id, format!("Old {kind} {id}"), false)));
        let mut records = Vec::from_iter(older);
        for _ in 0..40 {
            let (kind, id, name, is_ours) = random.choice(&records).unwrap().clone();
            let (path, noun) = KINDS[kind];
            policy.begin_step(operating());
            match random.u8(0..5) {
                0 => {
                    let id = records.iter().filter(|it| it.0 == kind).count() + 1;
                    let name = format!("{noun} {} {UNIQUE}", records.len());
                    let reply = if random.bool() { format!(r#"{{"id": {id}}}"#) } else { String::new() };
                    assert!(matches!(
                        create(&mut policy, &format!("POST /{path}"), &name, &reply),
                        PolicyDecision::Creates(_)
                    ));
                    records.push((kind, id, name, true));
                }
                1 => {
                    // What an opened page reads is no licence for anything else.
                    let read = Message::example(&format!("POST /{path}/query"), &format!(r#"{{"page": {id}}}"#));
                    policy.judge(&Parsed::new(Message { document: "second".into(), ..read }));
                }
                _ => {
                    // The step is on any record's row, and what it sends may be for any other.
                    let (row_kind, row_id, row_name, _) = random.choice(&records).unwrap().clone();
                    let shown = row(&row_name, &format!("/{}/{row_id}", KINDS[row_kind].0));
                    let row_of = policy.ledger.see_row(&shown, LIST);
                    policy.begin_step(Step { row_of, says_create: random.bool(), ..operating() });
                    // An old record's form may begin with an empty field.
                    let is_blank = random.u8(0..4) == 0;
                    if is_blank || random.bool() {
                        enter(&mut policy, &format!("Other {UNIQUE}"), if is_blank { "" } else { &name });
                    }
                    if random.bool() {
                        policy.entered.push(Entry { kind: EntryKind::Choice, value: "2".into(), ..Entry::default() });
                    }
                    let also = records.iter().rfind(|it| it.0 == kind && it.3).map_or(id, |it| it.1);
                    let (line, body) = match random.u8(0..12) {
                        0 => (format!("DELETE /api/v1/{path}/{id}"), String::new()),
                        1 => (format!("POST /{path}/{id}/delete"), format!("next={also}")),
                        2 => (format!("PATCH /{path}/{id}"), format!(r#"{{"title": "Other {UNIQUE}"}}"#)),
                        3 => (format!("POST /{path}/delete"), format!("ids={also}&ids={id}")),
                        4 => {
                            ("POST /graphql".into(), format!(r#"{{"query": "mutation {{ delete{noun}(id: {id}) }}"}}"#))
                        }
                        5 => ("SEND ws://localhost/".into(), format!(r#"{{"event": "star{noun}", "id": {id}}}"#)),
                        6 => (format!("GET /{path}/{id}/approve?csrf=0a1b2c3d4e"), String::new()),
                        7 => (format!("POST /{path}/edit/{id}"), format!("title=Other {UNIQUE}&size=2")),
                        8 => (format!("POST /{path}/add"), format!("id={id}&title=Other {UNIQUE}")),
                        9 => (format!("POST /{path}/{id}"), format!("title=Other {UNIQUE}&size=2")),
                        10 => ("POST /stars".into(), format!(r#"{{"collection": "{path}", "item": "{id}"}}"#)),
                        _ => (format!("POST /{path}/{id}/star"), String::new()),
                    };
                    let has_gone_out = goes_out(&mut policy, &line, &body);
                    assert!(is_ours || !has_gone_out, "seed {seed}: {line} {body}");
                    let_go += usize::from(has_gone_out);
                    policy.entered.clear();
                }
            }
        }
    }
    assert!(let_go > 500, "only {let_go} writes for own records went out");
}
