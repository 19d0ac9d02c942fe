//! A stored run in the forms that people and other tools read.

mod gif;
mod html;
mod junit;
mod pictures;
mod text;

pub use self::gif::gif;
pub use html::html;
pub use junit::junit;
pub(crate) use pictures::review_page;
pub use text::{details, explain, explain_leftovers, explain_proof};
