use serde_json::json;

use crate::support::{Project, Server};

#[test]
fn shards_are_balanced_and_merge_only_into_a_whole_run() {
    let app = Server::pages(&[("/", "<h1>Shop</h1>")]);
    let checkout = || {
        let project = Project::of(&app);
        for name in ["a", "b", "c", "long"] {
            project.flow(name, &["goto: /", "expect: Shop"]);
        }
        project.flow_with("reader", "reads: [books]", &["goto: /"]).flow_with(
            "writer",
            "writes: [books]",
            &["goto: /", "screenshot: all"],
        );
        let timings = json!({ "flows/long.flow.yaml": 9000, "flows/reader.flow.yaml": 2000, "flows/writer.flow.yaml": 2000, "flows/a.flow.yaml": 3000 });
        project.write("trodden.timings.json", json!({ "format": 1, "content": timings }).to_string());
        project
    };
    let (machine, merger) = (checkout(), checkout());
    let names = |shard: &str, code| {
        machine.trodden(&format!("run --json --shard {shard}")).exits(code).each("verdict").join(", ")
    };
    assert_eq!(names("1/3", 0), "long: passed");
    assert_eq!(names("2/3", 1), "reader: passed, writer: failed");
    let merge = || merger.command("report --junit all.xml --merge").args([machine.path(".trodden")]).run();
    merge().exits(3).says("no file for shard 3/3");
    assert_eq!(names("3/3", 0), "a: passed, b: passed, c: passed");
    merge().exits(1).says("5 passed, 1 failed");
    assert_eq!(merger.read("all.xml").matches("<testcase").count(), 6);
    merger.trodden("review --accept-all").exits(0);
    merger.trodden("run flows/writer.flow.yaml").exits(0);
    merger.trodden("report 1 --timings").exits(0);
    assert!(
        merger.read("trodden.timings.json").contains("flows/b.flow.yaml")
            && !merger.read("trodden.timings.json").contains("9000")
    );

    machine.flow("late", &["goto: /"]);
    names("3/3", 0);
    merge().exits(2).says("are not of one run");
    assert_eq!(names("20/20", 0), "");
    machine.trodden("run --shard 0/2").exits(2).says("such as 2/8");
    machine.trodden("suite add Ordered flows").exits(0);
    machine.trodden("run --suite Ordered --shard 1/2").exits(2).says("parallel: true");
}
