//! What a page's messages say, which records are Trodden's own, and the one policy on what may be written.
//!
//! Nothing here does IO. The browser brings the messages, and the runner says what each step is about.

mod allowance;
mod content;
mod ledger;
mod message;
mod own_traffic;
mod policy;
pub mod route;
mod step;
mod subject;
pub mod text;
pub mod unique;
pub mod words;

pub use allowance::Allowance;
pub use content::{Field, Parsed, json_fields};
pub use ledger::{Ledger, Link, Record, RecordState, Row};
pub use message::{Channel, Message, Reply};
pub use own_traffic::OwnTraffic;
pub use policy::{Held, Hosts, Policy, PolicyDecision, Reason, Records, Rules};
pub use route::{Key, is_loopback};
pub use step::{Entry, EntryKind, Step, StepKind};
