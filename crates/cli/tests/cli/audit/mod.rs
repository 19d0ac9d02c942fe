//! `trodden audit`, with real Semgrep and Trivy, on the shop in `tests/audit` and its fixed twin.

mod bounds;
mod planted;
mod scanning;

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{Outcome, Project, Trodden, free_port, repository, wait_for_port};

const PASSWORD: &str = "walrus-teapot-9";

/// Ends when it is dropped.
struct Shop(Child);

impl Shop {
    fn open(twin: &str, port: u16) -> Self {
        let folder = repository().join("crates/cli/tests/audit");
        let mut python = Command::new(repository().join(".tools/python/bin/python"));
        python.arg("-B").arg(folder.join(twin).join("views.py")).arg(port.to_string()).env("PYTHONPATH", folder);
        let shop = Self(python.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_for_port(port);
        shop
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

impl Project {
    /// With the shop's two people. Gives the port that the app is to have.
    fn for_shop() -> (Self, u16) {
        let (project, port) = (Self::empty(), free_port());
        let person = |name: &str, role: &str| {
            format!(
                "  {name}: {{ username: {name}, password: '{{{{SHOP_PASSWORD}}}}', roles: [{role}], sign_in: flows/sign-in.flow.yaml }}\n"
            )
        };
        let people = person("keeper", "admin") + &person("clerk", "sales");
        project.write("trodden.yaml", format!("url: http://127.0.0.1:{port}\npeople:\n{people}"));
        let form = r#"fill_form: { Username: "{{username}}", Password: "{{password}}" }"#;
        project.flow("sign-in", &["goto: /login", form, "click: { role: button }", "expect: Open all day"]);
        (project, port)
    }

    fn take_source(&self, twin: &str) -> &Self {
        let folder = repository().join("crates/cli/tests/audit").join(twin);
        for file in walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|it| it.file_type().is_file()) {
            let name = file.path().strip_prefix(&folder).unwrap().display();
            self.write(&format!("app/{name}"), std::fs::read(file.path()).unwrap());
        }
        self
    }

    fn give_advisories(&self, days_old: u32) -> &Self {
        let mut python = Command::new(repository().join(".tools/python/bin/python"));
        python.arg(repository().join("crates/cli/tests/audit/advisories.py")).arg(self.home().join(".cache/trivy/db"));
        assert!(python.arg(days_old.to_string()).status().unwrap().success());
        self
    }

    fn with_scanners(&self, line: &str) -> Trodden {
        let [semgrep, trivy] = ["semgrep", "trivy"].map(|name| repository().join(format!(".tools/{name}/bin")));
        let path = format!("{}:{}:{}", semgrep.display(), trivy.display(), std::env::var("PATH").unwrap());
        self.command(line).env("PATH", path).env("SHOP_PASSWORD", PASSWORD)
    }
}

/// Each as "RULE PLACE", sorted, with a "!" if it is confirmed.
fn findings(outcome: &Outcome) -> Vec<String> {
    let describe = |it: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let place = match it["source"] == "static" {
            true => text(&it["code"][0]["path"]),
            false => format!("{} {}", text(&it["route"]), text(&it["parameters"][0])),
        };
        format!("{} {}{}", text(&it["rule"]), place.trim(), if it["is_confirmed"] == true { " !" } else { "" })
    };
    let mut all = Vec::from_iter(outcome.json()["findings"].as_array().unwrap().iter().map(describe));
    all.sort();
    all
}
