//! Flows for the operations of an OpenAPI document, with no model. They are only written here; `assist` has them verified.

mod auth;
mod creators;
mod document;
mod operation;
mod replies;
mod samples;
#[cfg(test)]
mod tests;
mod writer;

pub use self::creators::find_all as find_creators;
pub use self::document::Api;
pub use self::operation::Operation;
pub use self::writer::{Writer, Written};

impl Api {
    /// What its flows would be called, in order.
    pub fn names(&self) -> Vec<String> {
        self.operations().iter().map(Operation::title).collect()
    }
}

pub use self::document::LARGEST_DOCUMENT;
