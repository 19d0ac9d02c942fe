//! Finding an element again when its target no longer does. The weighing itself is in `trodden-heal`.

pub mod effects;
mod naming;
mod search;
mod selector;
mod surveyed;

pub use self::naming::PlaceholderValues;
pub use self::search::{HealCandidate, HealMatch, HealQuery, HealRefusal, search};
pub(crate) use self::selector::heal_on;
pub use self::selector::{HealOutcome, SelectorHeal};
pub use self::surveyed::SurveyedPage;

/// Once one target has turned out to be broken, a missing one is awaited only this long after the page has settled.
pub const BRIEF_WAIT: std::time::Duration = std::time::Duration::from_millis(400);
