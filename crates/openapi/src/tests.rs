//! Small documents, and the calls that their flows make.

use serde_json::{Value, json};
use trodden_flow::{Action, Step};

use crate::creators;
use crate::document::Api;
use crate::writer::{Writer, Written};

/// Each operation is its line, with the names of its body's and reply's schemas, as in `POST /a New 201 Thing`.
fn document(operations: &[&str]) -> Value {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let mut root = json!({ "openapi": "3.1.0", "components": { "schemas": {
        "New": { "required": ["name"], "properties": { "name": text } },
        "Reason": { "required": ["reason"], "properties": { "reason": text } },
        "Thing": { "properties": { "id": number, "name": text } },
        "Things": { "type": "array", "items": named("Thing") },
        "User": { "properties": { "id": number, "name": text, "login": text } },
        "Repo": { "properties": { "id": number, "name": text, "owner": named("User") } },
        "Keyless": { "properties": { "name": text, "owner": named("User") } },
        "Change": { "properties": { "secret": text, "name": text } },
    } } });
    for line in operations {
        let words = Vec::from_iter(line.split(' '));
        let at = words.iter().position(|it| it.parse::<u16>().is_ok()).unwrap();
        let content = |name: &&str| json!({ "content": { "application/json": { "schema": named(name) } } });
        let mut operation = json!({ "responses": { words[at]: words.get(at + 1).map_or(json!({}), content) } });
        if at == 3 {
            operation["requestBody"] = content(&words[2]);
        }
        root["paths"][words[1]][words[0].to_lowercase()] = operation;
    }
    root
}

fn write(root: &Value, line: &str) -> Result<Written, String> {
    let api = Api { root: root.clone() };
    let operations = api.operations();
    let creators = creators::find_all(&api, &operations);
    let writer = Writer::new(&api, &operations, &creators, &"http://localhost".parse().unwrap(), None, &|_| true);
    writer.write(operations.iter().find(|it| it.line() == line).unwrap())
}

/// Returns the flow's notes. `calls` has its steps, and then its cleanup after a `|`.
#[track_caller]
fn check(root: &Value, line: &str, calls: &str) -> String {
    let Written { flow, details } = write(root, line).unwrap();
    let lines = |steps: &[Step]| {
        let all = steps.iter().map(|step| match &step.action {
            Action::Request(it) => format!("{} {}", it.method.as_str(), it.url),
            _ => unreachable!(),
        });
        Vec::from_iter(all).join(", ")
    };
    assert_eq!(format!("{} | {}", lines(&flow.steps), lines(&flow.cleanup)).trim_end(), calls);
    details.join("\n")
}

#[track_caller]
fn refuses(root: &Value, line: &str, reason: &str) {
    let why = write(root, line).err().expect("a flow was written");
    assert!(why.contains(reason), "{why}");
}

fn step(root: &Value, line: &str, at: usize) -> Value {
    let Action::Request(request) = &write(root, line).unwrap().flow.steps[at].action else { unreachable!() };
    json!(request)
}

const ITEM: [&str; 2] = ["GET /things/{id} 200 Thing", "DELETE /things/{id} 204"];
const MADE: &str = "POST /things, GET /things/{{thing_id}} | DELETE /things/{{thing_id}}";

fn with_item(more: &[&str]) -> Value {
    document(&[&ITEM, more].concat())
}

#[test]
fn a_post_without_evidence_is_not_written_in_any_language() {
    for path in ["/user/deletion/request", "/konto/schliessen", "/logout", "/zz"] {
        let line = format!("POST {path}");
        refuses(&document(&[&format!("{line} Reason 200")]), &line, "does not show that it makes a record");
        refuses(&document(&[&format!("{line} New 201 Thing")]), &line, "only its status");
    }
}

#[test]
fn an_item_path_below_a_post_is_not_enough() {
    refuses(&with_item(&["POST /things Reason 200"]), "POST /things", "does not show");
    let search = with_item(&["POST /things New 200 Things"]);
    refuses(&search, "POST /things", "does not show");
    refuses(&search, "DELETE /things/{id}", "has not made");
    refuses(&with_item(&["POST /things New 200 Thing", "GET /things 200 Thing"]), "POST /things", "does not show");
}

#[test]
fn a_status_a_key_or_a_body_shows_a_create() {
    for create in ["POST /things Reason 201", "POST /things Reason 200 Thing", "POST /things New 200"] {
        check(&with_item(&[create]), "POST /things", MADE);
    }
}

#[test]
fn a_location_shows_a_create_but_gives_no_key() {
    let mut root = with_item(&["POST /things Reason 204"]);
    root["paths"]["/things"]["post"]["responses"]["204"]["headers"] = json!({ "Location": {} });
    refuses(&root, "POST /things", "does not give its key");
}

#[test]
fn an_owners_id_is_not_the_records() {
    refuses(&with_item(&["POST /things New 201 Keyless"]), "DELETE /things/{id}", "does not give its key");
}

#[test]
fn an_action_is_called_only_on_the_flows_own_record() {
    let mut root = with_item(&["POST /things/{id}/reset 204"]);
    root["paths"]["/things/{id}/reset"]["parameters"] = json!([{ "in": "path", "name": "id", "example": 1 }]);
    refuses(&root, "POST /things/{id}/reset", "has not made");
    root["paths"]["/things"] = document(&["POST /things New 201 Thing"])["paths"]["/things"].take();
    let calls = MADE.replace(" |", ", POST /things/{{thing_id}}/reset |");
    assert!(check(&root, "POST /things/{id}/reset", &calls).contains("no change can be read back"));
}

#[test]
fn words_take_back_what_evidence_grants() {
    let root = document(&["POST /deletions New 201 Thing", "GET /deletions/{id} 200 Thing"]);
    refuses(&root, "POST /deletions", "sounds as if");
    let root = with_item(&["POST /things New 201 Thing", "POST /things/{id}/rename New 204"]);
    refuses(&root, "POST /things/{id}/rename", "moves the record");
}

#[test]
fn a_put_may_create_and_a_post_may_edit() {
    let root = with_item(&["PUT /things New 201 Thing", "POST /things/{id} Change 200 Thing"]);
    let calls = "PUT /things, GET /things/{{thing_id}}, POST /things/{{thing_id}}, GET /things/{{thing_id}}";
    assert_eq!(check(&root, "POST /things/{id}", &format!("{calls} | DELETE /things/{{{{thing_id}}}}")), "");
    assert_eq!(step(&root, "POST /things/{id}", 2)["json"], json!({ "name": "changed{{unique}}" }));
    assert_eq!(step(&root, "POST /things/{id}", 3)["expect"]["json"], json!({ "name": "changed{{unique}}" }));
    refuses(&with_item(&["PUT /things New 200 Thing"]), "PUT /things", "has not made");
}

#[test]
fn a_put_creates_only_at_a_key_of_this_runs() {
    let mut root = with_item(&["PUT /things/{id} New 201"]);
    let calls = "PUT @, GET @, DELETE @, GET @ | DELETE @".replace('@', "/things/t{{unique}}");
    check(&root, "DELETE /things/{id}", &calls);
    assert_eq!(step(&root, "DELETE /things/{id}", 3)["expect"], json!({ "status": 404 }));
    root["paths"]["/things/{id}"]["parameters"] = json!([{ "in": "path", "name": "id", "type": "integer" }]);
    refuses(&root, "PUT /things/{id}", "might replace a record");
    refuses(&with_item(&["PUT /things/{id} New 200"]), "PUT /things/{id}", "has not made");
}

#[test]
fn a_record_is_found_at_another_path_and_others_are_made_inside_it() {
    let mut root = document(&[
        "POST /user/repos New 201 Repo",
        "GET /repos/{owner}/{repo} 200 Repo",
        "DELETE /repos/{owner}/{repo} 204",
        "POST /repos/{owner}/{repo}/things New 201 Thing",
        "GET /repos/{owner}/{repo}/things 200 Things",
    ]);
    root["paths"]["/repos/{owner}/{repo}"]["parameters"] =
        json!(["owner", "repo"].map(|name| json!({ "in": "path", "name": name, "type": "string" })));
    let calls = "POST /user/repos, GET @, POST @/things, GET @/things | DELETE @";
    let line = "POST /repos/{owner}/{repo}/things";
    assert_eq!(check(&root, line, &calls.replace('@', "/repos/{{repo_login}}/trodden{{unique}}")), "");
    assert_eq!(step(&root, line, 0)["store"], json!({ "repo_login": "owner.login" }));
}

#[test]
fn a_key_from_another_path_is_used_for_writes_only_once_the_record_has_shown_this_runs_value() {
    let root = with_item(&["POST /mine/things New 201 Thing"]);
    let calls = "POST /mine/things, GET /things/{{thing_id}}, GET /things/{{thing_id}} | DELETE /things/{{thing_id_2}}";
    check(&root, "POST /mine/things", calls);
    assert_eq!(step(&root, "POST /mine/things", 1)["expect"]["json"], json!({ "name": "trodden{{unique}}" }));
    assert_eq!(step(&root, "POST /mine/things", 2)["store"], json!({ "thing_id_2": "id" }));
}

#[test]
fn collections_that_share_a_schema_are_kept_apart() {
    let others = ["POST /old/things New 201 Thing", "GET /old/things/{id} 200 Thing", "DELETE /old/things/{id} 204"];
    refuses(&with_item(&others), "DELETE /things/{id}", "has not made");
}

#[test]
fn a_reply_that_is_a_record_does_not_make_it_the_flows() {
    let root = with_item(&["POST /session New 201 Thing", "POST /mine/things Reason 201 Thing"]);
    refuses(&root, "DELETE /things/{id}", "has not made");
}

#[test]
fn a_link_leads_to_the_new_record_and_not_to_those_it_names() {
    let linking = |key: &str| {
        let mut root = with_item(&["POST /workshop New 201 Repo"]);
        root["paths"]["/workshop"]["post"]["responses"]["201"]["links"] = json!({ "it": {
            "operationRef": "#/paths/~1things~1{id}/get",
            "parameters": { "id": format!("$response.body#/{key}") },
        } });
        root
    };
    check(
        &linking("id"),
        "POST /workshop",
        "POST /workshop, GET /things/{{thing_id}}, GET /things/{{thing_id}} | DELETE /things/{{thing_id_2}}",
    );
    refuses(&linking("owner/id"), "DELETE /things/{id}", "has not made");
}

#[test]
fn a_record_that_cannot_be_deleted_is_said_to_stay_and_is_added_to_no_other() {
    let root = document(&["POST /things New 200 Thing", "GET /things 200 Things"]);
    assert!(check(&root, "POST /things", "POST /things, GET /things |").contains("no way to delete it"));
    let mut root = document(&["POST /users/{id}/things New 201 Thing", "GET /users/{id}/things 200 Things"]);
    root["paths"]["/users/{id}/things"]["parameters"] = json!([{ "in": "path", "name": "id", "example": 1 }]);
    refuses(&root, "POST /users/{id}/things", "has not made");
}

#[test]
fn a_read_of_a_new_record_is_not_made_twice() {
    check(&with_item(&["POST /things New 201 Thing"]), "GET /things/{id}", MADE);
}
