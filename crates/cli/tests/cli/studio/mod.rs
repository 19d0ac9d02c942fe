//! `trodden studio`. Its pages are driven by Trodden itself, with the flows in `tests/studio`.

mod exchange;
mod forms;
mod guard;
mod journeys;
mod settings;
mod truth;
mod viewer;

use std::process::Command;

use crate::support::{Project, Running, repository, wait_until};

const NEW_SECRET: &str = "marmot-lantern-77";

struct Studio {
    /// As it was printed.
    link: String,
    /// Holds the flows that drive Studio.
    tester: Project,
    app: String,
    _running: Running,
}

impl Studio {
    fn open(project: &Project, app: &str) -> Self {
        let running = project.command("studio --port 0 --no-open").spawn();
        let link = || running.printed().split_whitespace().find(|word| word.contains("?token=")).map(str::to_owned);
        wait_until("Studio prints its link", || link().is_some());
        let (link, tester) = (link().unwrap(), Project::empty());
        for file in std::fs::read_dir(repository().join("crates/cli/tests/studio")).unwrap().flatten() {
            tester.write(&format!("flows/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
        let studio = Self { link, tester, app: app.to_owned(), _running: running };
        studio.tester.write("trodden.yaml", format!("url: {}\ntimeout: 30s\n", studio.origin()));
        studio
    }

    fn origin(&self) -> &str {
        self.link.split_once("/?").unwrap().0
    }

    fn token(&self) -> &str {
        self.link.split_once("token=").unwrap().1
    }

    #[track_caller]
    fn passes(&self, flow: &str) -> &Self {
        let command = self.tester.command(&format!("run flows/{flow}.flow.yaml --no-heal --retries 0"));
        command
            .env("STUDIO_TOKEN", self.token())
            .env("NOTES_URL", &self.app)
            .env("NEW_SECRET", NEW_SECRET)
            .run()
            .exits(0);
        self
    }

    /// No serious finding of axe-core's, no error, nothing from elsewhere and no planted markup, at any of the addresses.
    #[track_caller]
    fn looks_right(&self, addresses: &str) -> &Self {
        let output = Command::new("node")
            .arg(repository().join("crates/cli/tests/studio/sights.mjs"))
            .arg(trodden_browser::find::executable(false).unwrap())
            .arg(&self.link)
            .args(addresses.split_whitespace())
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.is_empty(), "{said}");
        self
    }
}
