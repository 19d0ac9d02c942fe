//! Moves and deletions among mistakes, from odd places, and with something in the way.

use std::os::unix::fs::symlink;

use rustix::process::Signal;
use trodden_store::Store;

use super::{files, order, release};
use crate::support::{Project, wait_until};

#[test]
fn the_current_folder_can_be_moved_and_deleted() {
    let outer = Project::empty();
    outer.write("p/trodden.yaml", "").write("p/flows/a/s/x.flow.yaml", "name: x\nsteps: [reload]\n");
    outer.write("p/suites/s.suite.yaml", "name: S\nflows: [flows/a/s/x.flow.yaml]\n");
    let inside = |folder: &str, line: &str| outer.command(line).inside(outer.path(folder)).run().exits(0);
    inside("p/flows/a/s", "mv ../s ../../");
    assert_eq!(outer.read("p/suites/s.suite.yaml"), "name: S\nflows: [flows/s/x.flow.yaml]\n");
    let before = (outer.read("p/suites/s.suite.yaml"), outer.read("p/flows/s/x.flow.yaml"));
    inside("p/flows/s", "rm .");
    assert!(!outer.has("p/flows/s") && outer.read("p/suites/s.suite.yaml").contains("[]"));
    inside("p/flows", "undo");
    assert_eq!((outer.read("p/suites/s.suite.yaml"), outer.read("p/flows/s/x.flow.yaml")), before);
    assert_eq!(outer.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_file_with_mistakes_that_may_be_concerned_stops_a_move_and_a_deletion() {
    let in_utf16 = Vec::from_iter("steps: [use: setup/04.flow.yaml]".encode_utf16().flat_map(u16::to_le_bytes));
    for (path, text) in [
        ("flows/setup/_area.yaml", &b"nmae: Setup\norder: [05.flow.yaml, 04.flow.yaml]\n"[..]),
        ("suites/all.suite.yaml", b"name: All\nparalel: true\nflows: [flows/setup]\n"),
        ("flows/user.flow.yaml", b"nmae: User\nsteps: [use: setup/04.flow.yaml]\n"),
        ("flows/user.flow.yaml", &in_utf16),
    ] {
        let project = release();
        let before = files(project.write(path, text));
        for line in ["mv flows/setup/04.flow.yaml flows/other", "rm flows/setup/04.flow.yaml"] {
            project.trodden(line).exits(2).says(&format!("{path} has mistakes"));
        }
        assert_eq!(files(&project), before);
    }
    release().write("flows/broken.flow.yaml", "# broken.flow.yaml\n[").trodden("rm flows/broken.flow.yaml").exits(0);
}

#[test]
fn a_path_that_cannot_be_rewritten_stops_a_move() {
    let project = Project::empty();
    let upload = |path: &str| format!("upload: {{ label: File, files: '{path}' }}");
    project.write("flows/data/a.txt", "").write("flows/data/_area.yaml", "");
    project.flow_with("rows", "examples: [{ file: data/a.txt }]", &[&upload("{{file}}")]);
    project.trodden("mv flows/rows.flow.yaml flows/shop/").exits(2).says("write it as `./{{file}}`");
    project.trodden("mv flows/data flows/files").exits(2).says("names flows/data/a.txt by `{{file}}`");
    project.trodden("rm flows/data").exits(2).says("still needed by flows/rows.flow.yaml");
    project.flow_with("rows", "examples: [{ file: data/a.txt }]", &[&upload("./{{file}}")]);
    project.trodden("mv flows/rows.flow.yaml flows/shop/").exits(0);
    assert!(project.read("flows/shop/rows.flow.yaml").contains("../{{file}}"));
    project.trodden("rm flows/shop").exits(0);

    project.flow_with("data/part", "status: part\nparams: { file: }", &[&upload("{{file}}")]);
    project.flow("uses", &["use: { flow: data/part.flow.yaml, with: { file: a.txt } }"]);
    project.trodden("mv flows/data/part.flow.yaml flows").exits(2).says("flows/uses.flow.yaml names flows/data/a.txt");
    project.trodden("mv flows/data flows/files").exits(0);

    project.flow("bot", &["command: { run: [bot, --from=flows/files/a.txt] }"]);
    project.trodden("mv flows/files flows/data").exits(2).says("by `--from=flows/files/a.txt`");
    project.flow("bot", &["command: bot"]).write("trodden.yaml", "commands: { bot: [cat, flows/files/a.txt] }\n");
    project.trodden("mv flows/files flows/data").exits(2).says("trodden.yaml names flows/files/a.txt");
}

#[test]
fn a_link_keeps_leading_to_its_file() {
    let project = release();
    symlink("08.flow.yaml", project.path("flows/other/link.flow.yaml")).unwrap();
    project.trodden("mv flows/other/08.flow.yaml flows/other/09").exits(2).says("link.flow.yaml is a link");
    project.trodden("rm flows/other/08.flow.yaml").exits(2).says("still needed by flows/other/link.flow.yaml");
    project.trodden("mv flows/other/link.flow.yaml flows/other/second").exits(2).says("are one file");
}

#[test]
fn two_flows_that_differ_only_in_their_endings_are_a_mistake() {
    let project = release();
    project.write("flows/06.flow.yml", project.read("flows/06.flow.yaml")).write("flows/06.shots/a.png", "");
    project.trodden("run flows/06.flow.yml").exits(2).says("flows/06.flow.yaml has the same lock and baselines");
    project.trodden("rm flows/06.flow.yml").exits(0);
    project.trodden("undo").exits(0);
    project.trodden("mv flows/06.flow.yml flows/09").exits(0);
    assert!(project.has("flows/06.shots/a.png"));
}

#[test]
fn a_move_is_finished_however_often_it_is_interrupted() {
    let project = release();
    project.trodden("history flows/06.flow.yaml").exits(0);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let store = runtime.block_on(Store::open(&trodden_project::Project::find(&project.path("")).unwrap())).unwrap();
    // The move changes the files, and then has to wait for the history.
    let transaction = runtime.block_on(store.transaction()).unwrap();
    let mut moving = project.command("mv flows/06.flow.yaml flows/other").spawn();
    wait_until("the file has moved", || project.has("flows/other/06.flow.yaml"));
    for signal in [Signal::INT, Signal::TERM, Signal::INT] {
        moving.signal(signal);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    runtime.block_on(transaction.commit()).unwrap();
    moving.wait().exits(0).says("moved to");
    assert_eq!(order(&project), "04 05 06 07");
    project.trodden("history flows/other/06.flow.yaml").exits(0).never_says("edited by hand");
}
