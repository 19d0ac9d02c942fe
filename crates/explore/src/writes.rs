//! What a visit may write just now, in the policy's terms, and what has come of its writes.

use trodden_proof::Exchange;
use trodden_traffic::{Channel, Hosts, PolicyDecision, Reason, Records, Rules};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WritePermit {
    Nothing,
    /// Wherever it goes.
    SigningIn,
    /// New records, and those that the visit has made.
    OwnRecords,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub method: String,
    pub url: String,
    pub is_navigation: bool,
    pub status: WriteStatus,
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

impl Write {
    pub fn of(exchange: &Exchange) -> Option<Self> {
        let message = &exchange.sent.message;
        let status = match &exchange.decision {
            _ if message.channel == Channel::Storage => return None,
            PolicyDecision::Read | PolicyDecision::PagesOwn | PolicyDecision::SignIn => return None,
            PolicyDecision::Writes if message.method == "GET" => return None,
            PolicyDecision::Held(held) if held.reason == Reason::Departure => return None,
            PolicyDecision::Held(held) if held.reason == Reason::OtherMachine => WriteStatus::Remote,
            PolicyDecision::Held(_) => WriteStatus::HeldBack,
            _ => exchange.reply.as_ref().map_or(WriteStatus::Sent, |reply| WriteStatus::Answered(reply.status)),
        };
        let is_navigation = message.channel == Channel::Document;
        Some(Self { method: message.method.clone(), url: message.url.clone(), is_navigation, status })
    }
}
