//! A flow, and what its file says about it besides the steps.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::short::{self, Short};
use super::{As, BrowserName, BrowserSettings, Capability, List, Step, is_default};

/// A browser test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    /// Keeps the flow's history when its file moves. Without one, the path stands for it, and `trodden mv` writes that here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    pub name: String,
    /// What the flow should prove, in your words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: Option<String>,
    /// The story or scenario that the flow was written from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spec: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: List<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: Option<Priority>,
    /// A draft runs only when its file is named. `trodden verify` approves it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Status,
    /// Why the flow does not run for now.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "reason"))]
    pub skip: Option<String>,
    /// Why its failures do not fail a run for now. It runs, and they are reported.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "reason"))]
    pub quarantine: Option<String>,
    /// The tool that wrote the flow. With "trodden mcp" or "trodden generate", its steps have less power.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generated_by: Option<String>,
    /// The run that its expectations were read off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drafted_from: Option<String>,
    /// The browsers that it runs in, in place of the project's. A run that asks for another skips it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub browsers: List<BrowserName>,
    /// A phone or tablet to emulate, such as "iPhone 15".
    #[serde(default, skip_serializing_if = "is_default")]
    pub device: Option<String>,
    /// The time at which the page's clock stands still, in UTC, such as "2030-01-15T10:00:00Z". Timers still run.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("format" = "moment"))]
    pub clock: Option<String>,
    /// Makes `Math.random` give the same numbers in every run.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(max = 4_294_967_295_u32))]
    pub seed: Option<u32>,
    #[serde(flatten)]
    pub browser: BrowserSettings,
    /// Who acts at first: a person or a role from trodden.yaml. A flow that is used by another leaves that to it.
    #[serde(default, rename = "as", with = "short", skip_serializing_if = "is_default")]
    #[schemars(with = "Short<As>")]
    pub actor: Option<As>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<Capability>,
    /// Names of data that the flow relies on. It never runs beside a flow that writes one of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: List<String>,
    /// Names of data that the flow changes. It never runs beside a flow that reads or writes one of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub writes: List<String>,
    /// Values that a flow which `use`s this one may pass, each with its default. One with no default must be passed.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("propertyNames" = { "format": "variable" }))]
    pub params: IndexMap<String, Option<String>>,
    /// The flow runs once for each row, whose values are its placeholders.
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: Option<Examples>,
    #[serde(with = "short::each")]
    #[schemars(with = "Vec<Short<Step>>", length(min = 1))]
    pub steps: Vec<Step>,
    /// Steps that remove what this run made. They run after a failure too. They may change only the run's own
    /// records. A part's run with the flow that uses it.
    #[serde(default, with = "short::each", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Short<Step>>")]
    pub cleanup: Vec<Step>,
    /// For a flow that deletes its own record: if it passes, there is nothing to clean up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cleanup_unless_passed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Examples {
    /// The path of a CSV file from the flow's folder. Its first row names the columns.
    File(String),
    Rows(#[schemars(with = "Vec<Row>")] Vec<IndexMap<String, String>>),
}

#[derive(JsonSchema)]
#[schemars(inline, extend("propertyNames" = { "format": "variable" }))]
#[expect(dead_code, reason = "it is only for the schema")]
struct Row(IndexMap<String, String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Draft,
    #[default]
    Approved,
    /// It fails at an expectation, since the app is wrong. It runs, and is red until that is fixed.
    KnownBug,
    /// Runs only inside flows that `use` it.
    Part,
}

impl Flow {
    /// What `generated_by` says of a flow that came over MCP.
    pub const BY_AGENT: &str = "trodden mcp";
    /// What it says of one that a model wrote, or that comes from an API's document.
    pub const GENERATED: &str = "trodden generate";
    pub const SHIELDED: &str = "trodden shield";
    pub const AUDITED: &str = "trodden audit";

    /// True if the steps are not the user's own, and may do less than those.
    pub fn is_restricted(&self) -> bool {
        matches!(self.generated_by.as_deref(), Some(Self::BY_AGENT | Self::GENERATED))
    }

    /// True if a tool has chosen its steps, and no person.
    pub fn is_generated(&self) -> bool {
        self.is_restricted() || matches!(self.generated_by.as_deref(), Some(Self::SHIELDED | Self::AUDITED))
    }

    /// True if passing verification changes its status.
    pub fn awaits_approval(&self) -> bool {
        matches!(self.status, Status::Draft | Status::KnownBug)
    }

    /// True if the flow runs only inside others, as one with a parameter that has no default must.
    pub fn is_part(&self) -> bool {
        self.status == Status::Part || (self.params.values().any(Option::is_none) && self.examples.is_none())
    }

    /// `clock` in milliseconds since 1970.
    pub fn clock_millis(&self) -> Option<u64> {
        let moment = humantime::parse_rfc3339(self.clock.as_deref()?).ok()?;
        Some(moment.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis() as u64)
    }

    /// A digest of what the flow does. Names, comments, intents and layout do not count.
    pub fn behaviour_hash(&self) -> String {
        let bare = |step: &Step| Step { intent: None, ..step.clone() };
        let behaviour = Self {
            device: self.device.clone(),
            clock: self.clock.clone(),
            seed: self.seed,
            browser: self.browser.clone(),
            actor: self.actor.clone(),
            needs: self.needs.clone(),
            params: self.params.clone(),
            steps: self.steps.iter().map(bare).collect(),
            cleanup: self.cleanup.iter().map(bare).collect(),
            cleanup_unless_passed: self.cleanup_unless_passed,
            ..Self::default()
        };
        digest(serde_json::to_string(&behaviour).expect("the model is plain data"))
    }

    /// Where the flow came from, in words, unless a person wrote it.
    pub fn provenance(&self) -> Option<String> {
        let parts = [
            self.generated_by.as_ref().map(|tool| format!("by {tool}")),
            self.drafted_from.as_ref().map(|run| format!("from {run}")),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    /// The id that a generator gives to the flow that it makes from `origin`.
    pub fn id_from(origin: &str) -> String {
        format!("f{}", &digest(origin)[..11])
    }
}

/// SHA-256 in hex.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(content))
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        })
    }
}

impl Flow {
    /// A copy is a flow of its own, and the files that it names stay where they are.
    pub fn move_beside(&mut self, from: &std::path::Path, out: &std::path::Path) {
        self.id = None;
        for path in self.paths_mut() {
            *path = crate::fs::relative(&from.join(&*path), &out.with_file_name(""));
        }
    }
}
