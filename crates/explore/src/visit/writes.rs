//! What a visit may write just now, in the policy's terms, and what has come of its writes.

use trodden_proof::Exchange;
use trodden_traffic::text::bare;
use trodden_traffic::{Allowance, Channel, Hosts, PolicyDecision, Reason, Records, Rules};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WritePermit {
    Nothing,
    /// Wherever it goes.
    SigningIn,
    /// New records, and those that the visit has made.
    OwnRecords,
}

/// What experiments have shown to make a record, though the policy could not tell that from one message.
#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub creating: Option<Allowance>,
    pub allotting: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub method: String,
    pub url: String,
    /// Such as `POST /books/*`.
    pub shape: String,
    pub channel: Channel,
    pub status: WriteStatus,
    /// Why it was held back.
    pub objection: Option<String>,
    /// The ids by which it says which records it is for.
    pub ids: Vec<String>,
    /// It has the sought marker in it.
    pub is_marked: bool,
    /// The policy takes it for making or changing a record of the visit's.
    pub is_own: bool,
    pub may_delete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteStatus {
    Sent,
    Answered(u16),
    HeldBack,
    /// It would have gone to another machine.
    Remote,
}

impl WritePermit {
    pub fn applied_to(self, rules: Rules) -> Rules {
        match self {
            Self::Nothing => Rules { records: Records::None, ..rules },
            Self::SigningIn => Rules { records: Records::Any, hosts: Hosts::Any, ..rules },
            Self::OwnRecords => Rules { records: Records::Own, ..rules },
        }
    }
}

impl Grant {
    pub(super) fn applied_to(&self, rules: Rules) -> Rules {
        Rules {
            creating: Vec::from_iter(self.creating.clone()),
            allotting: Vec::from_iter(self.allotting.clone()),
            ..rules
        }
    }
}

impl Write {
    pub(super) fn of(exchange: &Exchange, unique: &str, marker: &str) -> Option<Self> {
        let (sent, decision) = (&exchange.sent, &exchange.decision);
        let (status, objection) = match decision {
            PolicyDecision::Read | PolicyDecision::PagesOwn | PolicyDecision::SignIn => return None,
            PolicyDecision::Writes if sent.message.method == "GET" => return None,
            PolicyDecision::Held(held) => match held.reason {
                Reason::Departure => return None,
                Reason::OtherMachine => (WriteStatus::Remote, Some(held.to_string())),
                _ => (WriteStatus::HeldBack, held.is_deliberate.then(|| held.to_string())),
            },
            _ => (exchange.reply.as_ref().map_or(WriteStatus::Sent, |reply| WriteStatus::Answered(reply.status)), None),
        };
        Some(Self {
            method: sent.message.method.clone(),
            url: sent.message.url.clone(),
            shape: sent.shape(unique),
            channel: sent.message.channel,
            status,
            objection,
            ids: sent
                .subject_ids()
                .into_iter()
                .filter(|id| !trodden_traffic::unique::is_in(&bare(id), unique))
                .collect(),
            is_marked: sent.carries(marker),
            is_own: matches!(decision, PolicyDecision::Creates(_) | PolicyDecision::Changes(_)),
            may_delete: sent.may_delete(),
        })
    }

    /// For a change that shows on the page although no message has gone out. A page opened anew tells if it is kept.
    pub fn in_browser() -> Self {
        Self {
            method: String::new(),
            url: String::new(),
            shape: "storage".into(),
            channel: Channel::Storage,
            status: WriteStatus::Sent,
            objection: None,
            ids: Vec::new(),
            is_marked: true,
            is_own: true,
            may_delete: false,
        }
    }

    pub fn has_gone_out(&self) -> bool {
        matches!(self.status, WriteStatus::Sent | WriteStatus::Answered(_))
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.status, WriteStatus::Answered(400..))
    }
}
