//! `trodden heal`, on one selector.

use super::{after_renaming, show};
use crate::support::{Outcome, Project, Server};

fn heal(project: &Project, server: &Server, selector: &str) -> Outcome {
    project.command("heal --timeout 300ms --url").args([server.url(), selector]).run()
}

#[test]
fn a_selector_is_healed_from_its_own_words() {
    let (server, project) = (Server::pages(&[]), Project::empty());
    show(
        &server,
        "/",
        "<label>E-mail address <input id=email-input></label><button id=submit-order>Submit order</button>",
    );
    for selector in
        ["#submit-order-btn", "page.getByRole('link', { name: 'Submit order' })", "//button[@id='submitOrder']"]
    {
        heal(&project, &server, selector)
            .exits(0)
            .says("Playwright: page.getByRole('button', { name: 'Submit order' })");
    }
    heal(&project, &server, "{ label: Email address }").exits(0).says("{ role: textbox, name: E-mail address }");
    heal(&project, &server, "#submit-order").exits(0).says("needs no healing");
    heal(&project, &server, "text=Delete order")
        .exits(1)
        .says(r#"candidate: button "Submit order": it does something else"#);
    heal(&project, &server, "{ colour: red }").exits(2).says("is no target, locator or selector");
    heal(&project, &server, "button[").exits(2);
}

#[test]
fn a_lock_adds_its_fingerprint() {
    let (server, project) = after_renaming(&[("save", &["goto: /", "click: Save"])]);
    heal(&Project::empty(), &server, "{ text: Save }").exits(1).says("No lock has a fingerprint");
    heal(&project, &server, "getByText('Save')")
        .exits(0)
        .says("Keep changes")
        .says("fingerprint of flows/save.flow.yaml");
}
