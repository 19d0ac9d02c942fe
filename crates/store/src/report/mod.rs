//! A stored run in the forms that people and other tools read.

mod causes;
mod gif;
mod html;
mod junit;
mod pictures;
mod text;
mod viewer;

pub use self::causes::{Cause, causes};
pub use self::gif::gif;
pub use self::html::html;
pub use self::junit::{junit, junit_without_results};
pub use self::pictures::{Pictures, ReviewCard, review_page};
pub use self::text::{
    Detail, DetailKind, details, explain, explain_leftovers, explain_proof, first_differences, proof_details,
};
pub use self::viewer::{VIEWER_SCRIPT, Viewer};
