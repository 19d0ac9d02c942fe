//! `trodden autopilot`.

use rustix::process::Signal;
use serde_json::json;

use super::generating::sees;
use super::provider::{Provider, Turn, call};
use super::{events, project_of};
use crate::support::{Outcome, Project, Server, free_port, wait_until};

fn stages(outcome: &Outcome) -> Vec<String> {
    let ended = events(outcome, "stage").into_iter().filter(|it| it["state"] != "running");
    ended.map(|it| format!("{} {}", it["stage"].as_str().unwrap(), it["state"].as_str().unwrap())).collect()
}

#[test]
fn it_waits_for_approval_survives_a_pause_and_a_kill_and_fixes_what_fails() {
    let server = Server::pages(&[
        ("/", "<h1>Garden</h1><p>Moss</p><p>Ivy</p><a href=/ferns>Bracken</a>"),
        ("/ferns", "<h1>All ferns</h1>"),
    ]);
    let provider = Provider::new("anthropic");
    let project = project_of(&server, &provider, "");
    project.flow("old", &["goto: /", "click: Ferns", "expect: All ferns"]).flow("bug", &["goto: /", "expect: Roses"]);
    project.write("flows/plants/_area.yaml", "# Ours\nspec: Plants grow\n");
    let case = |name: &str| json!({ "name": name, "goal": "It is on the page", "rationale": "People come for it" });
    provider.will([
        Turn::Text("ready"),
        call("report", json!({ "findings": "There is a greenhouse" })),
        call("areas", json!({ "areas": [{ "name": "Plants", "purpose": "What grows here", "start": "/" }] })),
        call("plan", json!({ "cases": [case("Moss grows"), case("Weeds grow"), case("Ivy grows")] })),
    ]);
    let first = project.trodden("autopilot --json --timeout 1s").exits(2);
    assert_eq!(
        stages(&first),
        ["settings done", "repository done", "environment done", "scan done", "plan done", "approval waiting"]
    );
    provider.was_told("/ferns  All ferns").was_told("The home page opens").was_told("There is a greenhouse");
    project.trodden("autopilot").exits(2).says("autopilot resume");

    let plan = project.read(".trodden/autopilot/plan.yaml");
    project.write(".trodden/autopilot/plan.yaml", plan.replace("goal:", "gaol:"));
    project.trodden("autopilot approve").exits(2).says("did you mean `goal`?");
    let weeds = "      - name: Weeds grow\n        goal: It is on the page\n        rationale: People come for it\n";
    assert!(plan.contains(weeds), "{plan}");
    project.write(".trodden/autopilot/plan.yaml", plan.replace(weeds, ""));

    provider.will([sees("Moss"), Turn::Silence]);
    let mut paused = project.command("autopilot approve --json").spawn();
    wait_until("the second case is begun", || provider.unplayed() == 0);
    project.trodden("autopilot resume").exits(2).says("running in this project already");
    project.trodden("autopilot pause").exits(0);
    assert_eq!(stages(&paused.wait().exits(130)), ["approval done", "generate paused"]);
    provider.will([Turn::Silence]);
    let mut killed = project.command("autopilot resume").spawn();
    wait_until("it is begun again", || provider.unplayed() == 0);
    killed.signal(Signal::KILL);
    killed.wait();

    let replace = json!([{ "step": 2, "action": "replace", "steps": [{ "click": "Bracken" }] }]);
    provider.will([
        sees("Ivy"),
        call("app_is_wrong", json!({ "reason": "there are no [roses](http://a.test)" })),
        call("repair", json!({ "reason": "the link has another name", "changes": replace })),
    ]);
    let last = project.trodden("autopilot resume --json").exits(1);
    assert_eq!(stages(&last), ["generate done", "run done", "fix done", "rerun done", "report done"]);
    assert_eq!(events(&last, "tokens").last().unwrap()["used"], 800);
    let report = project.read(".trodden/autopilot/report.md");
    for line in [
        "2 of 2 cases verified",
        "1 repaired; the app is wrong in 1",
        "## Still failing\n\n- flows/bug.flow.yaml\n\n",
        r"\[roses\]",
    ] {
        assert!(report.contains(line), "{report}");
    }
    let area = project.read("flows/plants/_area.yaml");
    assert!(
        area.starts_with("# Ours\nspec: Plants grow\nplan: |-\n  What grows here")
            && area.contains("Why: People come")
            && !area.contains("Weeds"),
        "{area}"
    );
    assert!(project.read(".trodden/autopilot/events.jsonl").contains(r#""role":"diver""#));

    assert!(
        !project.has("flows/plants/moss-grows.flow.yaml")
            && project.read("flows/old.flow.yaml").contains("click: Ferns")
    );
    project.trodden("review --accept-all").exits(0);
    assert!(
        project.has("flows/plants/ivy-grows.flow.yaml")
            && project.read("flows/old.flow.yaml").contains("click: Bracken")
    );
    project.trodden("autopilot status").exits(0).says("Tokens used: 800");
    assert!(!project.has(".trodden/drafts/flows/plants/ivy-grows.flow.yaml"));
}

#[test]
fn a_stage_that_is_under_way_can_be_skipped() {
    let (server, provider) = (Server::pages(&[("/", "<h1>Garden</h1>")]), Provider::new("openai"));
    let project = project_of(&server, &provider, "");
    provider.will([Turn::Text("ready"), Turn::Silence]);
    let mut running = project.command("autopilot --json --skip scan,3").spawn();
    wait_until("the scout is asked", || provider.unplayed() == 0);
    project.trodden("autopilot skip").exits(0).says("`plan` is skipped");
    assert_eq!(
        stages(&running.wait().exits(0))[2..6],
        ["environment skipped", "scan skipped", "plan skipped", "approval skipped"]
    );
}

#[test]
fn without_a_model_it_starts_the_app_and_does_the_stages_that_need_none() {
    let (project, port) = (Project::empty(), free_port());
    project
        .write("site/index.html", "<!doctype html><title>Garden</title><h1>Garden</h1>")
        .write("package.json", r#"{ "dependencies": { "vitepress": "1" } }"#);
    project.trodden("autopilot").exits(2).says("the app's address is not known");
    project.write("trodden.yaml", format!("url: http://127.0.0.1:{port}\n"));
    project.trodden("autopilot resume").exits(3).says("set `start` in trodden.yaml");

    project.write(
        "trodden.yaml",
        format!("url: http://127.0.0.1:{port}\nstart: python3 -m http.server {port} -b 127.0.0.1 -d site\n"),
    );
    let outcome = project
        .trodden("autopilot resume --json")
        .exits(0)
        .says("the app was started")
        .says("with the template documentation");
    assert_eq!(
        stages(&outcome).join(", "),
        "environment done, scan done, plan skipped, approval skipped, generate skipped, run done, fix skipped, rerun skipped, report done"
    );
    outcome.says("it needs a model");
}
