//! Each provider's replies and faults.

use serde_json::json;

use super::provider::{KEY, Provider, Turn, act, call};
use super::{events, outcomes, project_of};
use crate::support::Server;

fn app() -> Server {
    Server::pages(&[("/", "<h1>Garden</h1><button onclick=report('watered')>Water</button>")])
}

#[test]
fn each_provider_is_understood_and_its_broken_replies_are_not_acted_on() {
    for kind in ["anthropic", "openai", "gemini", "ollama", "openai-compatible"] {
        let (server, provider) = (app(), Provider::new(kind));
        let project = project_of(&server, &provider, "");
        let water = ("act", json!({ "steps": [{ "click": "Water" }] }));
        provider.will([
            Turn::Truncated(vec![water.clone()]),
            Turn::Malformed,
            Turn::Text("I shall water the garden."),
            Turn::Calls(vec![("look", json!({ "find": "Garden" })), ("look", json!({ "show": "journal" }))]),
            Turn::Calls(vec![("dig", json!({})), water]),
            if kind == "ollama" { call("give_up", json!({ "reason": "I refused" })) } else { Turn::Refusal },
        ]);
        let outcome = project.trodden("generate watering --json").exits(1).says("refused");
        assert_eq!((outcomes(&outcome), provider.unplayed()), (vec!["not_written".to_owned()], 0), "{kind}");
        assert_eq!(server.ledger(""), [""; 0], "{kind}");
        provider
            .was_told("cut off")
            .was_told("Answer with a tool call")
            .was_told("1. goto: /")
            .was_told("there is no such tool")
            .was_told("Not done");
        assert!(events(&outcome, "tokens").last().unwrap()["used"].as_u64().unwrap() >= 500, "{kind}");
    }
}

#[test]
fn a_passing_fault_is_waited_out_for_as_long_as_the_provider_says() {
    let (server, provider) = (app(), Provider::new("anthropic"));
    let project = project_of(&server, &provider, "");
    project.write("trodden.yaml", format!("url: {}\n{}", server.url(), provider.setting("timeout: 2s")));
    let error = |message: &str| json!({ "error": { "message": message } });
    let of_gemini = json!({ "error": { "details": [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.3s" }] } });
    provider.will([
        Turn::Silence,
        Turn::Status(429, &[("retry-after", "0")], error("rate limited")),
        Turn::Status(529, &[("retry-after-ms", "20"), ("retry-after", "9")], error("Overloaded")),
        Turn::Status(429, &[], of_gemini),
        call("give_up", json!({ "reason": "there is no garden" })),
    ]);
    let outcome =
        project.trodden("generate watering --json").exits(1).says("there is no garden").says("did not answer in time");
    assert_eq!(
        Vec::from_iter(events(&outcome, "waiting").iter().map(|it| it["seconds"].as_f64().unwrap())),
        [0.5, 0.0, 0.02, 0.3]
    );

    provider.will(vec![Turn::Status(503, &[("retry-after", "0")], error("down")); 5]);
    project.trodden("generate watering").exits(3).says("a problem on our side").says("tried 5 times");
    provider.will([Turn::Status(429, &[("retry-after", "3600")], error("come back tomorrow"))]);
    project.trodden("generate watering").exits(3).says("a wait of 3600 s");
    provider.will([Turn::Status(
        429,
        &[],
        json!({ "error": { "code": "insufficient_quota", "message": "check your plan" } }),
    )]);
    project.trodden("generate watering").exits(2).says("check your plan");
    provider.will([Turn::Status(400, &[], error("prompt is too long: 201000 tokens"))]);
    project.trodden("generate watering").exits(1).says("longer than the model can take");
}

#[test]
fn it_stops_at_its_budget_and_at_a_model_that_goes_nowhere() {
    let (server, provider) = (app(), Provider::new("openai"));
    let project = project_of(&server, &provider, "");
    project.write("stories.md", "- As a gardener I water\n- As a gardener I dig\n");
    provider.will(vec![act(json!([{ "expect": "Garden" }])); 3]);
    let outcome = project.trodden("generate --spec stories.md --budget 250").exits(1);
    outcome
        .says("the budget of 250 tokens is spent")
        .says("300 of 250 tokens")
        .says("it was not begun")
        .says("not written: 2");
    provider.will(vec![Turn::Text("Hm."); 4]);
    project.trodden("generate watering").exits(1).says("4 replies of the model in a row");
}

#[test]
fn settings_that_cannot_work_are_named_before_anything_is_spent() {
    let (server, provider) = (app(), Provider::new("openai"));
    let project = project_of(&server, &provider, "");
    let wrong = project.command("generate watering").env("MODEL_KEY", "sk-wrong-key-1").run();
    wrong.exits(2).says("status 401").never_says("sk-wrong-key-1");
    project
        .trodden(&format!("generate watering --url http://127.0.0.1:{}", crate::support::free_port()))
        .exits(3)
        .says("cannot be reached");
    project.trodden("generate watering --url http://app.test").exits(2).says("--allow-writes");
    for (model, told) in [
        (String::new(), "no model is set"),
        ("model: { provider: anthropic, name: a }".into(), "set ANTHROPIC_API_KEY"),
        ("model: { provider: openai-compatible, name: a }".into(), "needs its `url`"),
        ("model: { provider: claude, name: a }".into(), "anthropic"),
        (format!("model: {{ provider: openai, name: a, key: {KEY} }}"), "a secret does not belong in this file"),
    ] {
        project.write("trodden.yaml", format!("url: {}\n{model}", server.url()));
        project.trodden("generate watering").exits(2).says(told).never_says(KEY);
    }
    assert_eq!(provider.requests(), 0);
}
