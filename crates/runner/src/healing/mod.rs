//! Finding an element again when its target no longer does. The weighing itself is in `trodden-heal`.

mod history;
mod memory;
mod naming;
mod record;
mod search;
mod selector;

pub use history::{HealHistory, StoredRepair, history};
pub(crate) use memory::{LockedFingerprints, RepairDecisions, same_route};
pub(crate) use naming::PlaceholderValues;
pub use record::{Heal, HealCandidate, Repair, RepairDecision, percent};
pub(crate) use search::{HealMatch, HealQuery, HealRefusal, search};
pub(crate) use selector::heal_on;
pub use selector::{HealOutcome, SelectorHeal, heal_selector};
pub use trodden_heal::Strategy;
