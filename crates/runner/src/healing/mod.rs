//! Finding an element again when its target no longer does. The weighing itself is in `trodden-heal`.

pub(crate) mod effects;
mod naming;
mod search;
mod selector;

pub(crate) use self::naming::PlaceholderValues;
pub use self::search::HealCandidate;
pub(crate) use self::search::{HealMatch, HealQuery, HealRefusal, search};
pub(crate) use self::selector::heal_on;
pub use self::selector::{HealOutcome, SelectorHeal};
