//! Targets that no longer find their elements.

mod cases;
mod command;
mod repairs;

use crate::support::{Project, Server};

/// `did` tells the test which element was used, and shows "Done".
const SCRIPT: &str = "<script>function did(what) { report(what); document.body.append('Done') }</script>";
const SAVE: &str = "<form><label>Title <input name=title></label><button type=button name=save onclick=did('save')>Save</button></form>";

fn renamed() -> String {
    SAVE.replace(">Save<", ">Keep changes<")
}

fn show(server: &Server, path: &str, body: &str) {
    server.set_page(path, &format!("{SCRIPT}<nav><a href=/>Home</a> <a href=/help>Help</a></nav><h1>Shop</h1>{body}"));
}

/// A project in which these flows were verified on [`SAVE`], whose button has been renamed since.
fn after_renaming(flows: &[(&str, &[&str])]) -> (Server, Project) {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    show(&server, "/", SAVE);
    flows.iter().for_each(|(name, steps)| _ = project.flow(name, steps));
    project.trodden("verify --no-proof").exits(0);
    show(&server, "/", &renamed());
    (server, project)
}
