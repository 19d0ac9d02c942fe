//! What happened in one run of a test: its steps with their outcomes, and the messages that they led to.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use trodden_traffic::{Entry, Ledger, OwnTraffic, Parsed, PolicyDecision, Reply};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// Up to the one at which the run ended.
    pub steps: Vec<StepTrace>,
    pub messages: Vec<Exchange>,
    /// As it is at the end.
    pub ledger: Ledger,
    pub own_traffic: OwnTraffic,
    /// The run was ended at its last step, which it did not get past.
    pub has_stopped: bool,
    /// It got as far as its fault.
    pub was_sabotaged: bool,
    /// The records of the ledger that the test's own cleanup has gone on to change.
    pub cleaned_up: Vec<usize>,
    /// What the pages had whose messages the browser does not show, such as a shared worker.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepTrace {
    pub kind: Kind,
    /// A run may go without it, so the test is not about what it does.
    #[serde(default)]
    pub is_optional: bool,
    /// Such as "line 7".
    pub place: String,
    /// The step in words, as it is written, and with all of this run's values.
    pub written: String,
    pub filled: String,
    pub duration: Duration,
    pub failure: Option<String>,
    /// How many messages had been sent when it ended.
    pub messages_by_end: usize,
    /// The tab's, once the page had done with it.
    pub address: String,
    pub entries: Vec<Entry>,
    /// For an expectation or a wait.
    pub check: Option<Check>,
    /// For an action whose messages were looked into.
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// It goes to an address. With `true`, it says which status that must have.
    Opens(bool),
    /// It shows the same page otherwise, as a reload or a scroll does.
    Shows,
    Acts,
    /// It asks the app past the browser.
    Calls,
    /// It runs a command, which nothing can see into.
    Runs,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Check {
    /// It is no part of what the test proves.
    pub is_wait: bool,
    /// It is about what a page holds, unlike its address or a request.
    pub is_of_page: bool,
    /// It gets what it checks past the page: a reply's body, a file, a mail or a command's report.
    pub is_of_data: bool,
    /// It did not hold, or held for more, on the page opened anew. So it sees what the app only says.
    pub is_passing: bool,
    /// The action before which it held already.
    pub held_before: Option<usize>,
    /// The label of the field whose value or state it checks.
    pub field: Option<String>,
}

/// What pages that were opened anew have shown of an action.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub was_examined: bool,
    /// Something that was entered is there.
    pub is_stored: bool,
    /// A record of the run's is there no more.
    pub is_gone: bool,
    /// What the action changed on its page is so there too.
    pub has_lasted: bool,
    /// The form comes filled with what was entered, so it is an old record's.
    pub refills_form: bool,
    /// The page complains, and still has the form.
    pub is_refused: bool,
    /// The reply is a page that asks whether to go ahead.
    pub only_asks: bool,
    pub signs_out: bool,
    /// The page that it opened shows just what one shows that does not exist.
    pub is_missing_page: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub sent: Parsed,
    /// The last step that had acted.
    pub step: usize,
    pub decision: PolicyDecision,
    pub status: MessageStatus,
    pub reply: Option<Reply>,
    /// The page had sent the very same by itself before.
    pub is_familiar: bool,
    /// It came only while the run waited for it.
    pub is_late: bool,
    /// Since that step began.
    pub delay: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MessageStatus {
    Sent,
    /// The fault has met it.
    Struck,
    Held,
}

impl Trace {
    pub fn unique(&self) -> &str {
        &self.ledger.unique
    }

    /// The first step that ended after the fault had struck a message.
    pub(crate) fn struck_at(&self) -> Option<usize> {
        let struck = self.messages.iter().position(|it| it.status == MessageStatus::Struck)?;
        Some(self.steps.iter().position(|step| step.messages_by_end > struck).unwrap_or(self.steps.len()))
    }
}

impl StepTrace {
    pub fn expects(&self) -> bool {
        self.check.as_ref().is_some_and(|check| !check.is_wait)
    }
}

impl Evidence {
    pub fn shows_change(&self) -> bool {
        self.is_stored || self.is_gone || self.has_lasted
    }
}
