//! What to write here, for a key or a word that is unknown.

use crate::closest;

/// Words from other tools, and what Trodden calls them.
const SYNONYMS: [(&str, &str); 45] = [
    ("navigate", "goto"),
    ("visit", "goto"),
    ("open", "goto"),
    ("assert", "expect"),
    ("should", "expect"),
    ("tap", "click"),
    ("dblclick", "click"),
    ("double_click", "click"),
    ("double", "clicks"),
    ("wait", "wait_for"),
    ("sleep", "wait_for"),
    ("waitForTimeout", "wait_for"),
    ("waitForSelector", "wait_for"),
    ("selector", "css"),
    ("locator", "css"),
    ("within", "in"),
    ("inside", "in"),
    ("value", "option"),
    ("description", "goal"),
    ("matches", "pattern"),
    ("baseURL", "url"),
    ("timezoneId", "timezone"),
    ("extraHTTPHeaders", "headers"),
    ("httpCredentials", "http_auth"),
    ("webServer", "start"),
    ("testDir", "flows"),
    ("env", "variables"),
    ("vars", "variables"),
    ("globalSetup", "before"),
    ("beforeAll", "before"),
    ("setup", "before"),
    ("globalTeardown", "after"),
    ("afterAll", "after"),
    ("teardown", "after"),
    ("afterEach", "cleanup"),
    ("each", "examples"),
    ("data", "examples"),
    ("fixme", "skip"),
    ("route", "mock"),
    ("intercept", "mock"),
    ("selectOption", "select"),
    ("setInputFiles", "upload"),
    ("selectFile", "upload"),
    ("defaultCommandTimeout", "timeout"),
    ("actionTimeout", "timeout"),
];

/// Words for what is done in another way here.
const WAYS: [(&[&str], &str); 13] = [
    (
        &["if", "when", "unless", "else"],
        "a flow has no conditions; give an action `optional: true`, or list a banner's button under `dismiss`",
    ),
    (&["for", "forEach", "loop", "while", "repeat"], "a flow has no loops; it runs once for each row of `examples`"),
    (&["beforeEach"], "put those steps in a flow with `status: part`, and begin each flow with `use`"),
    (&["afterEach", "finally"], "a flow's `cleanup` runs after its steps, also if they fail"),
    (
        &["beforeAll", "afterAll", "before", "after", "globalSetup", "setup", "teardown"],
        "steps that run once go under `before` or `after`, in trodden.yaml or in a suite",
    ),
    (&["baseURL", "url"], "the app's address is `url` in trodden.yaml, or `--url`; a flow opens a path with `goto`"),
    (&["storageState", "session"], "give a person a `sign_in` flow under `people` in trodden.yaml, and use `as`"),
    (&["retries"], "set `retries` in trodden.yaml, or give `--retries`"),
    (&["variables", "env", "vars"], "`variables` go in trodden.yaml; a flow's own values are its `params`"),
    (&["projects", "matrix"], "a suite's `matrix` crosses its flows with devices, locales and colour schemes"),
    (&["only"], "to run one flow, name its file"),
    (&["skip", "skipped", "disabled", "fixme"], "to skip a flow, give it `skip: REASON` beside its `name`"),
    (&["flaky", "quarantine", "quarantined"], "give the flow `quarantine: REASON` beside its `name`"),
];

/// So many keys can be read at a glance.
const MOST_LISTED: usize = 8;

fn fold(word: &str) -> String {
    word.replace(['_', '-'], "").to_lowercase()
}

pub(super) fn way_of(word: &str) -> Option<String> {
    WAYS.iter().find(|(words, _)| words.iter().any(|it| fold(it) == fold(word))).map(|(_, way)| (*way).to_owned())
}

/// For a key that is none of `known`. `beside` are the other keys of its map.
pub(super) fn for_key(name: &str, known: &[&str], beside: &[&str]) -> Option<String> {
    let synonym = SYNONYMS.iter().find(|(theirs, ours)| fold(theirs) == fold(name) && known.contains(ours));
    let meant = |key: &str| format!("did you mean `{key}`?");
    match synonym {
        _ if name == "with" && beside.contains(&"use") => {
            Some("it goes inside, as in `use: { flow: sign-up.flow.yaml, with: { plan: pro } }`".into())
        }
        Some((_, ours)) => Some(meant(ours)),
        None => way_of(name).or_else(|| closest(name, known.iter().copied()).map(meant)),
    }
}

pub(super) fn list_keys(name: &str, mut known: Vec<&str>) -> String {
    if known.is_empty() {
        return "it takes no keys".into();
    } else if known.len() <= MOST_LISTED {
        return format!("it takes {}", known.join(", "));
    }
    known.sort_by_key(|key| (-1000.0 * strsim::jaro_winkler(&fold(name), &fold(key))) as i32);
    format!("the nearest keys are {}; `trodden schema` has them all", known[..3].join(", "))
}
