//! `trodden review`, without running anything again.

use serde_json::Value;

use super::{PLATFORM, baseline, bytes, project_of};
use crate::support::{Keyboard, Project, Server};

/// Flows of these names, each of which has just failed for want of a baseline.
fn with_items(names: &[&str]) -> (Server, Project) {
    let server = Server::pages(&[("/", "<h1>Shop</h1>")]);
    let project = project_of(&server);
    names.iter().for_each(|name| _ = project.flow(name, &["goto: /", "screenshot: home"]));
    project.trodden("run").exits(1);
    (server, project)
}

fn ids(project: &Project, flags: &str) -> Vec<String> {
    let listing = project.trodden(&format!("review --json {flags}")).exits(0).json();
    listing["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn items_are_decided_by_flags_and_replaced_by_later_runs() {
    let (server, project) = with_items(&["a", "b", "c", "more/d"]);
    let [a, b, c, d] = ids(&project, "").try_into().unwrap();
    project.trodden("review").exits(0).says(&a).says("has no baseline").says("4 to review");
    assert!(project.read(".trodden/review.html").contains("data:image/png"));
    assert_eq!(ids(&project, "flows/more"), [&*d]);
    project.trodden("review flows/mroe --accept-all").exits(2).says("there is no file or folder");
    project.trodden(&format!("review --accept {a} 0000")).exits(2).says("no item `0000` waits for review");
    assert!(!project.has("flows/a.shots"));

    project.trodden(&format!("review --accept {a} --reject {b}")).exits(0).says("wrote flows/a.shots/home");
    project.trodden("review flows/more --accept-all").exits(0);
    assert_eq!(ids(&project, ""), [&*c]);
    let run = project.trodden("run --json").exits(1);
    assert_eq!(run.each("verdict"), ["a: passed", "b: failed", "c: failed", "more/d: passed"]);
    assert_eq!(ids(&project, ""), [&*b, &*c]);
    project.trodden("review --reject-all").exits(0);

    server.set_page("/", "<h1>Store</h1>");
    project.trodden("run flows/a.flow.yaml").exits(1);
    project.trodden("review --list").says(&a).says("heading: text \"Shop\" → \"Store\"").says("difference.png");
    server.set_page("/", "<h1>Shop</h1>");
    project.trodden("run flows/a.flow.yaml").exits(0);
    project.trodden("review").exits(0).says("Nothing to review");
}

#[test]
fn a_terminal_is_asked_about_each_item() {
    let (_server, project) = with_items(&["a", "b", "c", "d", "e"]);
    let keyboard = Keyboard::typing("a\nwhat\nr\ns\naa\n");
    project.command("review").at(&keyboard).run().says("3 accepted, 1 rejected, 1 left");
    let written = ["a", "b", "c", "d", "e"].map(|name| project.has(&baseline(name, "home")));
    assert_eq!((written, ids(&project, "flows/c.flow.yaml").len()), ([true, false, false, true, true], 1));
}

#[test]
fn an_item_is_refused_once_its_flow_or_its_baseline_has_changed() {
    let (_server, project) = with_items(&["a", "b", "c"]);
    project.flow("a", &["goto: /other", "screenshot: home"]).write(&baseline("b", "home"), "pulled");
    project.write("flows/c.flow.yaml", format!("# Only a comment.\n{}", project.read("flows/c.flow.yaml")));
    project.trodden("review").says("stale: flows/a.flow.yaml has changed");
    let refused = project.trodden("review --accept-all").exits(2).says("flows/a.flow.yaml has changed since that run");
    refused.says(&format!("{} has changed since that run", baseline("b", "home")));
    assert!(!project.has("flows/a.shots") && project.has(&baseline("c", "home")));
    assert_eq!(project.read(&baseline("b", "home")), "pulled");
}

#[test]
fn results_from_another_machine_are_filed_under_its_platform_and_not_trusted() {
    let (_server, machine) = with_items(&["a"]);
    let [id] = ids(&machine, "").try_into().unwrap();
    let file = |name: &str| format!(".trodden/review/{id}/{name}");
    let bring = |key: &str, value: Value| {
        let project = Project::empty();
        let mut item: Value = serde_json::from_str(&machine.read(&file("item.json"))).unwrap();
        item[key] = value;
        project
            .write("flows/a.flow.yaml", machine.read("flows/a.flow.yaml"))
            .write(&format!("ci/{}", file("item.json")), item.to_string());
        ["actual.png", "layout.json"]
            .map(file)
            .iter()
            .for_each(|path| _ = project.write(&format!("ci/{path}"), bytes(&machine, path)));
        project
    };

    let project = bring("platform", "plan9".into());
    for folder in ["ci", "ci/.trodden", "ci/.trodden/review"] {
        assert_eq!(ids(&project, &format!("--from {folder}")), [&*id]);
    }
    project.trodden("review --from ci --accept-all").exits(0);
    assert_eq!(
        bytes(&project, &baseline("a", "home").replace(PLATFORM, "plan9")),
        bytes(&machine, &file("actual.png"))
    );
    assert!(!project.has(&baseline("a", "home")));

    let elsewhere = machine.path("flows/a.flow.yaml").display().to_string();
    for (key, value, refusal) in [
        ("flow", elsewhere.clone().into(), "this project has no flow"),
        ("flow", format!("../../../../../..{elsewhere}").into(), "this project has no flow"),
        ("baseline", "../../home".into(), "the flow has no such screenshot"),
        ("platform", "x/../../../y".into(), "it is damaged"),
        ("format", 2.into(), "a later Trodden wrote it"),
    ] {
        let project = bring(key, value);
        project.trodden("review --from ci --accept-all").exits(2).says(refusal);
        assert!(!project.has("flows/a.shots") && !machine.has("flows/a.shots"), "{key}");
    }

    let project = bring("label", "<b>\u{1b}]0;title\u{7}".into());
    assert!(!project.trodden("review --from ci --json").stdout.contains("\\u001b"));
    project.trodden("review --from ci").exits(0);
    assert!(!project.read(".trodden/review.html").contains("<b>"));
    let picture = format!("ci/{}", file("actual.png"));
    project.write(&picture, "text").trodden("review --from ci --accept-all").exits(2).says("its picture is damaged");
    std::fs::remove_file(project.path(&picture)).unwrap();
    std::os::unix::fs::symlink(machine.path(&file("actual.png")), project.path(&picture)).unwrap();
    project.trodden("review --from ci --accept-all").exits(2).says("or a link");
}

#[test]
fn accepted_masks_change_just_their_steps_and_keep_the_baselines() {
    let page = |time| format!("<h1>Shop</h1><p><span id=time></span></p><script>time.append({time})</script>");
    let server = Server::pages(&[("/", &page("1000000000000"))]);
    let project = project_of(&server);
    let text = "# Mine.\nname: Shop\nsteps:\n  - goto:   /\n  - screenshot: one # Why.\n\n  - screenshot: two\n";
    project.write("flows/a.flow.yaml", text).trodden("verify").exits(0);

    server.set_page("/", &page("Date.now()"));
    project.trodden("verify").exits(1).says("2 items to review");
    let [one, two] = ids(&project, "").try_into().unwrap();
    project.trodden("review").says("-  - screenshot: two").says("a mask is proposed");
    for id in [one, two] {
        project.trodden(&format!("review --accept {id}")).exits(0).says("now run `trodden verify flows/a.flow.yaml`");
    }
    let masked = |text: &str, label| text.replace(label, &format!("{{ label: {label}, mask: {{ css: \"#time\" }} }}"));
    assert_eq!(project.read("flows/a.flow.yaml"), masked(&masked(text, "one"), "two"));
    project.trodden("run").exits(0).says("edited since verified").never_says("loses");
    project.trodden("history flows/a.flow.yaml").says("masked");
    project.trodden("verify").exits(0);
}
