//! What a team's server and its clients say to each other.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_flow::Person;
use trodden_project::SelectedFlow;
use trodden_project::suites::SuiteFile;
use trodden_store::versions::{Reason, ReceivedVersion};
use trodden_store::{FlowResult, Run};
use trodden_verify::review::{ReviewItem, Subject};

pub const LARGEST_JSON: usize = 16 << 20;
pub const LARGEST_BLOB: usize = 64 << 20;
/// Of the digests, changes or results in one request.
pub const MOST_AT_ONCE: usize = 1000;
pub const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    Member,
    Admin,
}

/// The body of every refusal. For the device flow, `error` is one of RFC 8628's codes.
#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub error: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceCode {
    pub device_code: String,
    pub user_code: String,
    pub verification_uri: String,
    pub verification_uri_complete: String,
    pub expires_in: u64,
    pub interval: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Granted {
    pub access_token: String,
    pub token_type: String,
}

/// Whose a key is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Me {
    pub name: String,
    pub organisation: String,
    pub role: Role,
}

#[derive(Serialize, Deserialize)]
pub struct GithubToken {
    /// Absent to forget it.
    pub token: Option<String>,
}

/// A file as one push left it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Revision {
    pub path: String,
    /// Absent if it was deleted.
    pub digest: Option<String>,
    pub reason: Option<Reason>,
    pub created: DateTime<Utc>,
    pub by: String,
}

impl Revision {
    pub fn arriving_with(self, text: &[u8]) -> ReceivedVersion {
        let (text, reason) = (String::from_utf8_lossy(text).into_owned(), self.reason.unwrap_or(Reason::ManualEdit));
        ReceivedVersion { text, reason, created: self.created, by: self.by }
    }
}

/// Some of a long list, in the order of their ids.
#[derive(Serialize, Deserialize)]
pub struct Revisions {
    pub revisions: Vec<Revision>,
    /// The `after` that gives the next ones.
    pub next: Option<i64>,
    /// With the first page of the latest files. A server of 0.1 gives none, and has no Review either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<SharedConfig>,
}

#[derive(Serialize, Deserialize)]
pub struct Push {
    pub changes: Vec<FileChange>,
    /// The sender's own.
    pub cast: SharedConfig,
    /// What is to change in the team's. Trodden 0.1 does not say.
    #[serde(default)]
    pub settings: Option<Vec<SettingChange>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SettingChange {
    /// One of [`SharedConfig::entries`].
    pub key: String,
    /// What the server must have for the change to be made.
    pub replaces: Option<Value>,
    pub value: Option<Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// What the server must have for the change to be made.
    pub replaces: Option<String>,
    /// The oldest first. With none, the file is deleted.
    pub texts: Vec<Text>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Text {
    pub digest: String,
    pub reason: Option<Reason>,
    pub created: DateTime<Utc>,
}

/// As much of trodden.yaml as it takes to read the flows.
#[derive(Default, Serialize, Deserialize)]
pub struct SharedConfig {
    pub flows: Option<String>,
    pub people: BTreeMap<String, Person>,
    pub commands: Vec<String>,
}

impl SharedConfig {
    /// What can change by itself: `flows`, `people.NAME` and `commands.NAME`. What has its default is left out.
    pub fn entries(&self) -> BTreeMap<String, Value> {
        let unset = json!(Person::default());
        let people = self.people.iter().map(|(name, person)| {
            let mut person = json!(person);
            person.as_object_mut().into_iter().for_each(|all| all.retain(|key, value| *value != unset[key]));
            (format!("people.{name}"), person)
        });
        let flows = self.flows.iter().filter(|it| *it != "flows").map(|it| ("flows".into(), json!(it)));
        let commands = self.commands.iter().map(|name| (format!("commands.{name}"), json!(true)));
        flows.chain(people).chain(commands).collect()
    }

    /// Absent if one is not of those kinds.
    pub fn of_entries(entries: BTreeMap<String, Value>) -> Option<Self> {
        let mut config = Self::default();
        for (key, value) in entries {
            match key.split_once('.') {
                None if key == "flows" => config.flows = Some(value.as_str()?.to_owned()),
                Some(("people", name)) => _ = config.people.insert(name.into(), serde_json::from_value(value).ok()?),
                Some(("commands", name)) => config.commands.push(name.into()),
                _ => return None,
            }
        }
        Some(config)
    }
}

/// A suite or a flow, for a list.
#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    pub name: String,
    pub facts: String,
}

/// A run so far. It may be sent any number of times.
#[derive(Serialize, Deserialize)]
pub struct Upload {
    pub run: Run,
    pub flows: usize,
    /// Each with its position. Their pictures are named by digest.
    pub results: Vec<(usize, FlowResult)>,
    /// No more will come, though the run may have been killed before its end.
    pub is_over: bool,
    /// What those results have left for review: the digest of each file, by `ITEM/NAME`. Only CI sends it.
    #[serde(default)]
    pub review: Option<BTreeMap<String, String>>,
}

/// What a run of CI has left for review on the server.
#[derive(Serialize, Deserialize)]
pub struct Proposal {
    /// With an id of the server's.
    pub item: ReviewItem,
    /// The digests of its other files, by their names.
    pub files: BTreeMap<String, String>,
    /// Absent for the default one.
    pub branch: Option<String>,
    pub decision: Option<Decision>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Decision {
    pub is_accepted: bool,
    pub by: String,
    pub made: DateTime<Utc>,
}

impl Proposal {
    /// Neither side takes any other. A whole flow or a patch could hold anything.
    pub fn is_fit(item: &ReviewItem, files: &BTreeMap<String, String>) -> bool {
        let is_name = |name: &String| is_plain(name) && !name.contains('/') && name != "item.json";
        matches!(item.subject, Subject::Screenshot(_) | Subject::Repair(_) | Subject::Mask(_))
            && is_plain(&item.flow)
            && trodden_flow::fs::is_flow(&item.flow)
            && item.variant.is_fit_for_a_file_name()
            && files.len() <= 8
            && files.keys().all(is_name)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TeamRun {
    /// With the server's id, and its changes against the base branch.
    pub run: Run,
    pub flows: usize,
    pub state: RunState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    /// Its machine has yet to hear of it.
    Cancelling,
    Ended,
    /// It was killed, or its machine has gone silent.
    Lost,
}

#[derive(Serialize, Deserialize)]
pub struct CommentRequest {
    pub pull_request: String,
    pub topic: String,
}

impl From<&SuiteFile> for Listed {
    fn from(file: &SuiteFile) -> Self {
        let suite = &file.suite;
        let words =
            String::from_iter([&suite.description, &suite.intent].into_iter().flatten().map(|it| format!("; {it}")));
        let facts = format!("{}, {} entries{words}", suite.kind, suite.flows.len());
        Self { id: file.id().to_owned(), name: suite.name.clone(), facts }
    }
}

impl From<&SelectedFlow> for Listed {
    fn from(selected: &SelectedFlow) -> Self {
        let flow = selected.flow();
        let facts = [
            Some(selected.status.to_string()),
            Some(selected.strength_in_words()).filter(|words| !words.is_empty()),
            flow.priority.map(|it| it.to_string()),
        ];
        let facts =
            Vec::from_iter(facts.into_iter().flatten().chain(flow.tags.iter().map(|tag| format!("#{tag}")))).join(", ");
        let path = if selected.id == selected.path { String::new() } else { format!("; {}", selected.path) };
        Self { id: selected.id.clone(), name: flow.name.clone(), facts: facts + &path }
    }
}

impl Listed {
    pub fn is_called(&self, name: &str) -> bool {
        self.id == name || self.name.trim().to_lowercase() == name.trim().to_lowercase()
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (id {}): {}", self.name, self.id, self.facts)
    }
}

trodden_flow::display_as_written!(Role);

/// Such as "running, 3 of 8 done: 3 passed".
impl fmt::Display for TeamRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (totals, state) = (self.run.totals, trodden_flow::yaml::inline(&self.state));
        match self.state {
            RunState::Ended => totals.fmt(f),
            _ => write!(f, "{state}, {} of {} done: {totals}", totals.all(), self.flows),
        }
    }
}

const LONGEST_PATH: usize = 400;

/// True if it stays below its folder on every platform, and has no hidden part.
pub fn is_plain(path: &str) -> bool {
    let is_fit =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(['.', ' ']) && part.len() < 256;
    let is_odd = |character: char| character.is_control() || matches!(character, '\\' | ':');
    path.len() <= LONGEST_PATH && !path.contains(is_odd) && path.split('/').all(|it| is_fit(it) && it != "node_modules")
}
