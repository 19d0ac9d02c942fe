//! A small page, a few steps on it, and what must come of them. A table of cases costs one `trodden run`.

use serde_json::Value;

use super::{Project, Server};

/// How long the step that must fail waits. The others keep the default, so that a busy machine does not fail them.
const SHORT_WAIT: &str = "200ms";

pub struct Case {
    page: String,
    steps: Vec<String>,
    other_pages: Vec<(String, String)>,
    failure: Option<String>,
    ledger: Vec<String>,
}

impl Case {
    /// The flow opens `page` first. It must pass and report nothing, unless the case goes on to say otherwise.
    pub fn new(page: &str, steps: &[&str]) -> Self {
        let steps = steps.iter().map(ToString::to_string).collect();
        Self { page: page.to_owned(), steps, other_pages: Vec::new(), failure: None, ledger: Vec::new() }
    }

    /// Another page in the same folder.
    pub fn beside(mut self, name: &str, page: &str) -> Self {
        self.other_pages.push((name.to_owned(), page.to_owned()));
        self
    }

    /// The last step must fail with this message, but for its "expected …, but" and its "after 200ms". `{here}` is the page's address, and `{site}` the server's.
    pub fn fails(self, message: &str) -> Self {
        Self { failure: Some(message.to_owned()), ..self }
    }

    /// All that the pages must pass to `report`, in order.
    pub fn reports(self, ledger: &[&str]) -> Self {
        Self { ledger: ledger.iter().map(ToString::to_string).collect(), ..self }
    }

    fn add_to(&self, name: &str, server: &Server, project: &Project) {
        server.set_page(&format!("/{name}/"), &self.page);
        self.other_pages.iter().for_each(|(path, page)| server.set_page(&format!("/{name}/{path}"), page));
        let mut steps = [vec![format!("goto: /{name}/")], self.steps.clone()].concat();
        if let Some(last) = steps.last_mut().filter(|last| self.failure.is_some() && last.contains(':')) {
            *last += &format!("\n    timeout: {SHORT_WAIT}");
        }
        project.flow(name, &steps.iter().map(String::as_str).collect::<Vec<_>>());
    }

    fn mismatch(&self, result: &Value, server: &Server) -> Option<String> {
        // The name goes on with the browser's, unless that is Chromium.
        let (name, attempt) = (result["name"].as_str().unwrap().split(' ').next().unwrap(), &result["attempts"][0]);
        let failure = attempt["failure"]["message"].as_str().or(attempt["error"].as_str()).map(|message| {
            let message = message.trim_end_matches(&format!(" after {SHORT_WAIT}"));
            let expected = format!(
                "expected {}, but ",
                attempt["failure"]["awaited"].as_str().unwrap_or_default().trim_start_matches("expect ")
            );
            let message = message.trim_start_matches(&expected);
            let message =
                message.replace(&format!("{}/{name}/", server.url()), "{here}").replace(server.url(), "{site}");
            (attempt["failure"]["step"].as_u64().unwrap_or_default() as usize, message)
        });
        let actual = (failure, server.ledger(name));
        let wanted = (self.failure.clone().map(|message| (self.steps.len() + 1, message)), self.ledger.clone());
        (actual != wanted)
            .then(|| format!("{name}: {}\n  wanted {wanted:?}\n  actual {actual:?}\n", self.steps.join("; ")))
    }
}

/// Runs the cases, and lists every one that went otherwise. Their flows may upload `a.txt` and `b.txt`.
#[track_caller]
pub fn check(cases: impl IntoIterator<Item = Case>) {
    let cases = Vec::from_iter(cases);
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    project.write("flows/a.txt", "first").write("flows/b.txt", "second");
    for (index, case) in cases.iter().enumerate() {
        case.add_to(&format!("case{index:03}"), &server, &project);
    }
    let results = project.trodden("run --json --workers 2").flows();
    assert_eq!(results.len(), cases.len());
    let mismatches: String = cases.iter().zip(&results).filter_map(|(case, it)| case.mismatch(it, &server)).collect();
    assert!(mismatches.is_empty(), "\n{mismatches}");
}
