//! What the probes hand in: flows that have passed once, and what they could not cover.

use serde::Serialize;
use trodden_flow::{Priority, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Session,
    Records,
    Actions,
    Validation,
    Lists,
    Pages,
    Buttons,
}

pub struct Draft {
    /// Says what it is about, and stays the same from one exploration to the next.
    pub key: String,
    pub topic: Topic,
    /// Its folder. If the area has records, also the name of its data.
    pub area: String,
    pub name: String,
    pub goal: String,
    /// It signs in by itself, since it ends its session.
    pub has_own_session: bool,
    /// The lowest are verified first, since time may run out.
    pub rank: i32,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The records that it makes before its steps, the outermost first.
    pub parts: Vec<Part>,
    pub steps: Vec<Step>,
    pub cleanup: Vec<Step>,
    pub cleanup_unless_passed: bool,
}

/// Steps that several flows begin with.
pub struct Part {
    pub area: String,
    pub stem: String,
    pub name: String,
    pub steps: Vec<Step>,
    pub cleanup: Vec<Step>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CoverageGap {
    pub what: String,
    pub why: String,
}

#[derive(Default)]
pub struct ProbeResults {
    pub drafts: Vec<Draft>,
    pub gaps: Vec<CoverageGap>,
}

impl Draft {
    pub fn new(topic: Topic, area: &str, key: &str, name: String, goal: String, steps: Vec<Step>) -> Self {
        let (area, key) = (area.to_owned(), format!("{topic:?} {key}").to_lowercase());
        Self {
            key,
            topic,
            area,
            name,
            goal,
            has_own_session: false,
            rank: topic.rank(),
            reads: Vec::new(),
            writes: Vec::new(),
            parts: Vec::new(),
            steps,
            cleanup: Vec::new(),
            cleanup_unless_passed: false,
        }
    }
}

impl Topic {
    /// Writes come first. A record's flows add how far off its form is.
    pub fn rank(self) -> i32 {
        match self {
            Self::Records => 0,
            Self::Actions => 22,
            Self::Validation => 26,
            // These wait for every flow that writes, and would never get their turn.
            Self::Session => -1,
            Self::Lists => 30,
            Self::Pages => 36,
            Self::Buttons => 40,
        }
    }

    pub fn priority(self) -> Priority {
        match self {
            Self::Session | Self::Records => Priority::High,
            Self::Actions | Self::Validation | Self::Lists | Self::Pages => Priority::Medium,
            Self::Buttons => Priority::Low,
        }
    }
}

trodden_flow::display_as_written!(Topic);

impl ProbeResults {
    pub fn add(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.gaps.extend(other.gaps);
    }

    pub fn lacks(&mut self, what: impl Into<String>, why: impl Into<String>) {
        self.gaps.push(CoverageGap { what: what.into(), why: why.into() });
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
