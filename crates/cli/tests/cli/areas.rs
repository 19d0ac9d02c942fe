//! Folders of flows, with a name and an order of their own.

use serde_json::json;

use crate::support::{Project, Server};

fn shop(project: Project) -> Project {
    for name in ["home", "shop/browse", "shop/pay", "shop/search", "shop/cart/add", "shop/cart/empty"] {
        project.flow(name, &["goto: /"]);
    }
    project
        .write("flows/shop/_area.yaml", "name: The shop\norder: [search.flow.yaml, cart/]\nspec: Sells.\nplan: Buy.\n");
    project.write("flows/shop/cart/_area.yaml", "order: [empty.flow.yaml]\n");
    project
}

#[test]
fn an_area_runs_together_in_its_order() {
    let server = Server::pages(&[("/", "Home")]);
    let run = shop(Project::of(&server)).trodden("run flows/shop --json").exits(0);
    let order = ["search", "cart/empty", "cart/add", "browse", "pay"];
    assert_eq!(run.each("verdict"), order.map(|name| format!("shop/{name}: passed")));
}

#[test]
fn list_shows_the_tree() {
    let project = shop(Project::empty());
    project.write("flows/later/_area.yaml", "").write("flows/home.files/notes.txt", "");
    let tree = "\
NAME                   STATUS        FILE
flows/                               flows
  home                 not verified  flows/home.flow.yaml
  later/                             flows/later
  The shop/                          flows/shop
    shop/search        not verified  flows/shop/search.flow.yaml
    cart/                            flows/shop/cart
      shop/cart/empty  not verified  flows/shop/cart/empty.flow.yaml
      shop/cart/add    not verified  flows/shop/cart/add.flow.yaml
    shop/browse        not verified  flows/shop/browse.flow.yaml
    shop/pay           not verified  flows/shop/pay.flow.yaml
";
    assert_eq!(project.trodden("list --tree").exits(0).stdout, tree);
    let entries = json!([{ "flow": "flows/shop/pay.flow.yaml" }]);
    let area =
        json!({ "name": "The shop", "folder": "flows/shop", "spec": "Sells.", "plan": "Buy.", "entries": entries });
    assert_eq!(project.trodden("list --tree --json --grep pay").json()["entries"], json!([{ "area": area }]));
}

#[test]
fn an_order_passes_over_what_is_gone_and_takes_nothing_twice() {
    let project = shop(Project::empty());
    project.write("flows/shop/_area.yaml", "order: [gone.flow.yaml, pay.flow.yaml, gone]\n");
    assert_eq!(project.trodden("list flows/shop --json").exits(0).json()[0]["name"], "shop/pay");
    project.write("flows/shop/_area.yaml", "order:\n  - cart\n  - cart\n");
    for command in ["check", "run flows/shop"] {
        project.trodden(command).exits(2).says("flows/shop/_area.yaml:3:5").says("`cart` is in the order already");
    }
    assert!(project.trodden("schema --area").json()["properties"]["order"].is_object());
}
