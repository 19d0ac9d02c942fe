//! Steps, targets and expectations. Doc comments on these types are the JSON Schema's descriptions.

mod action;
mod browser;
mod command;
mod constructors;
mod expect;
mod expectation;
mod flow;
mod network;
mod people;
mod scalar;
mod short;
mod socket;
mod step;
mod target;
mod text;

pub use action::*;
pub use browser::*;
pub use command::*;
pub use expect::*;
pub use flow::*;
pub use network::*;
pub use people::*;
pub use scalar::*;
pub use socket::*;
pub use step::*;
pub use target::*;
pub use text::*;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
