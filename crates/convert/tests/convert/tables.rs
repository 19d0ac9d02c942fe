//! `column`, `sorted` and `except`, whose meaning the support module has to repeat.

use crate::project::{Project, succeed};
use crate::running::playwright;

#[test]
fn tables_pass_in_playwright_and_come_back() {
    let project = Project::new();
    project.try_export("tables").unwrap();
    succeed(&mut playwright(&project, "module"));

    let written = trodden_flow::Planner::default().read(&project.path("flows/tables.flow.yaml")).unwrap();
    let actions = |flow: &trodden_flow::Flow| Vec::from_iter(flow.steps.iter().map(|step| step.action.clone()));
    let imported = project.import("tables");
    assert!(imported.diagnostics.is_empty(), "{:?}", imported.diagnostics);
    assert_eq!(actions(&imported.flows[0].flow), actions(&written.flow));
}

#[test]
fn a_column_by_pattern_is_refused() {
    let project = Project::new();
    project.write("flows/it.flow.yaml", "name: It\nsteps:\n- click: { column: { pattern: ^T } }");
    assert!(project.try_export("it").unwrap_err().message.contains("cannot be exported with a `pattern`"));
}

#[test]
fn the_support_module_sorts_as_the_page_does() {
    assert_eq!(include_str!("../../support/order.ts"), include_str!("../../../browser/page/order.ts"));
    assert_eq!(include_str!("../../support/fixing.ts"), include_str!("../../../browser/page/fixing.ts"));
}
