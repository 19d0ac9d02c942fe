//! Filling a form in, finding what sends it, and learning from what the app says against it.

mod choosing;
mod filling;
mod sending;
mod values;

pub use self::filling::{Entry, Filling, holding, is_chosen, takes_text};
pub use self::sending::{Sent, await_write, click_past_popups, complaints, send};
pub use self::values::{Format, OURS};
pub use crate::senders::senders;
