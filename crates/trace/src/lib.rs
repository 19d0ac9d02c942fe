//! What is kept of one pass through a flow, and how it differs from a pass that went well. It needs no browser.

mod compare;
mod difference;
mod file;
pub mod limits;
mod masking;
mod model;
mod snapshot;
mod tokens;

pub use self::difference::{Difference, DifferenceKind};
pub use self::file::{MaskedTrace, parse_deep};
pub use self::model::{Body, ConsoleLine, Outline, Request, SocketMessage, Step, Trace, Wait};
pub use self::snapshot::{Document, Element, Node, Resource, ShadowRoot, TopLayer};
