//! Healing one selector outside any flow, and what healing has done in the project.

pub use trodden_runner::heal_selector;
pub use trodden_runner::healing::{HealOutcome, SelectorHeal};
pub use trodden_store::heal_history::{HealHistory, StoredRepair, history};
