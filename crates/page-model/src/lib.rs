//! What a page is said to hold. The page scripts fill these types in, and healing, screenshots and exploring read them.
//!
//! Nothing here knows a browser.

mod elements;
pub mod inventory;
mod layout;
mod snapshot;

pub use self::elements::{BoundingBox, ElementSurvey, ElementTraits};
pub use self::layout::{LayoutBox, Rect};
pub use self::snapshot::{
    FieldBefore, FieldState, LoginState, MarkerMatch, PageSnapshot, RemovalControl, RemovalKind, TargetContext,
};
