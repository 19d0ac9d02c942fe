//! What `undo` brings back, and when it refuses.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{files, order, release};

#[test]
fn an_area_comes_back_with_its_links_empty_folders_and_permissions() {
    let project = release();
    let path = |name: &str| project.path(&format!("flows/setup/{name}"));
    project.write("flows/setup/.env", "A=1");
    fs::set_permissions(path(".env"), Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(path("empty")).and_then(|()| symlink("../../trodden.yaml", path("link"))).unwrap();
    project.trodden("rm flows/setup").exits(0);
    project.trodden("undo").exits(0);
    assert_eq!(path(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(path("empty").is_dir() && path("link").is_symlink() && path("link").exists());
}

#[test]
fn a_deletion_that_fails_changes_nothing_and_leaves_nothing_to_undo() {
    let project = release();
    let before = files(&project);
    // Root may write anywhere, unless it gives that right up.
    let as_anybody: &[&str] = match rustix::process::geteuid().is_root() {
        true => &["setpriv", "--bounding-set=-dac_override"],
        false => &["env"],
    };
    for folder in ["flows", "suites"] {
        fs::set_permissions(project.path(folder), Permissions::from_mode(0o555)).unwrap();
        project.command("rm flows/06.flow.yaml").through(as_anybody).run().exits(3).says("cannot write");
        fs::set_permissions(project.path(folder), Permissions::from_mode(0o755)).unwrap();
        assert_eq!(files(&project), before);
        project.trodden("undo").exits(2).says("nothing to undo");
    }
}

#[test]
fn after_a_move_nothing_comes_back_to_a_place_or_with_a_path_that_is_gone() {
    let project = release();
    project.flow("setup/04", &["use: ../other/08.flow.yaml"]).trodden("rm flows/setup/04.flow.yaml").exits(0);
    for (old, new) in [("flows/setup", "flows/first"), ("flows/other/08.flow.yaml", "flows/other/09.flow.yaml")] {
        project.trodden(&format!("mv {old} {new}")).exits(0);
        project.trodden("undo --anyway").exits(2).says(&format!("{old} has been moved to {new}; move it back"));
        project.trodden(&format!("mv {new} {old}")).exits(0);
    }
    project.trodden("undo").exits(0);
    assert_eq!(order(&project), "04 05 06 07");
}

#[test]
fn it_asks_before_a_flow_comes_back_in_another_order() {
    let project = release();
    project.flow("setup/03", &["goto: /"]).trodden("rm flows/setup/03.flow.yaml").exits(0);
    project.trodden("mv flows/setup/04.flow.yaml flows/setup/09").exits(0);
    project.trodden("undo").exits(2).says("flows/setup/_area.yaml has changed again").says("--anyway");
    project.trodden("undo --anyway").exits(0);
    assert_eq!(order(&project), "04 05 03 06 07");
}

#[test]
fn one_that_is_refused_does_not_block_the_earlier_ones() {
    let project = release();
    project.trodden("rm flows/06.flow.yaml").exits(0);
    project.trodden("rm flows/other/08.flow.yaml").exits(0);
    project.flow("other/08", &["reload"]).trodden("undo").exits(2).says("there is a new").says("`trodden undo ID`");
    let listed = project.trodden("undo --list").exits(0).stdout;
    let id = listed.lines().find(|line| line.contains("06.flow")).unwrap().split_whitespace().next().unwrap();
    project.trodden(&format!("undo {id}")).exits(0);
    project.trodden(&format!("undo {id}")).exits(2).says("undone already");
    assert_eq!(order(&project), "04 05 06 07");
}
