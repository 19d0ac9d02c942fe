//! What is kept of one pass through a flow, and how it differs from a pass that went well. It needs no browser.

mod difference;
mod model;
mod snapshot;

pub use self::difference::{Difference, DifferenceKind};
pub use self::model::{Body, ConsoleLine, Outline, Request, SocketMessage, Step, Trace, Wait};
pub use self::snapshot::{Document, Element, Node, Resource, ShadowRoot, TopLayer};
