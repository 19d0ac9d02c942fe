//! Writing specs, and printing one.

use crate::support::Project;

#[test]
fn an_edit_to_a_spec_is_never_overwritten_unasked() {
    let project = Project::empty();
    project.flow("a", &["expect: First"]).flow("shop/b", &["expect: First"]).trodden("export --out e2e").exits(0);
    project.flow("a", &["expect: Second"]).trodden("export --out e2e").exits(0);
    assert!(project.read("e2e/a.spec.ts").contains("Second"));

    project.write("e2e/shop/b.spec.ts", "// Mine").flow("a", &["expect: Third"]);
    project.trodden("export --out e2e").exits(2).says("e2e/shop/b.spec.ts").says("--overwrite");
    std::fs::remove_dir_all(project.path(".trodden")).unwrap();
    project.trodden("export --out e2e").exits(2);
    assert_eq!(project.read("e2e/shop/b.spec.ts"), "// Mine");
    assert!(project.read("e2e/a.spec.ts").contains("Second"));

    project.trodden("export --out e2e --overwrite").exits(0);
    assert!(project.read("e2e/shop/b.spec.ts").contains("First"));
}

#[test]
fn a_draft_is_exported_only_if_it_is_named() {
    let project = Project::empty();
    project
        .flow_with("a", "status: draft", &["expect: First"])
        .trodden("export --out e2e")
        .exits(2)
        .says("only drafts");
    project.trodden("export flows/a.flow.yaml --out e2e").exits(0);
    assert!(project.has("e2e/a.spec.ts"));
}

#[test]
fn source_prints_what_export_writes() {
    let project = Project::empty();
    project.flow("shop/a", &["fill: { label: Password, value: '{{PASSWORD}}' }"]).write(".env", "PASSWORD=narwhal");
    let source =
        project.trodden("source flows/shop/a.flow.yaml").exits(0).says("env('PASSWORD')").never_says("narwhal");
    project.trodden("export --out e2e").exits(0);
    assert_eq!(source.stdout, project.read("e2e/shop/a.spec.ts"));
    project.trodden("source flows").exits(2).says("is not a flow's file");
}

#[test]
fn the_folder_gets_the_helpers_that_its_specs_use_and_what_differs_is_said() {
    let project = Project::empty();
    project.flow("a", &["type: '{{unique}}'"]).flow("b", &["screenshot: home", "scroll: { to: bottom }"]);
    project.trodden("export flows/a.flow.yaml --out e2e").exits(0).says("nothing heals").never_says("baselines");
    let helpers = project.read("e2e/trodden.ts");
    assert!(helpers.contains("function uniqueId") && helpers.lines().count() < 20, "{helpers}");

    project
        .trodden("export flows/b.flow.yaml --out e2e")
        .exits(0)
        .says("In 1 spec: Playwright keeps baselines of its own");
    let helpers = project.read("e2e/trodden.ts");
    assert!(helpers.contains("function uniqueId") && helpers.contains("function scrollTo"), "{helpers}");
}
