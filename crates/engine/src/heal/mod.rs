//! Finding an element again when its target no longer does. The weighing itself is in `trodden-heal`.

mod history;
mod memory;
mod naming;
mod record;
mod search;
mod selector;

pub use history::{History, Pattern, history};
pub(crate) use memory::{Memory, Precedents, same_route};
pub(crate) use naming::Values;
pub use record::{Candidate, Decision, Heal, Repair, percent};
pub(crate) use search::{Found, Query, Refusal, search};
pub(crate) use selector::heal_on;
pub use selector::{Healing, Outcome, heal_selector};
pub use trodden_heal::Strategy;
