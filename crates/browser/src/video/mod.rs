//! A video of the tab that steps act on, with secrets covered.
//!
//! The page is never changed. It tells where its secrets were while each picture was taken, and the encoder paints over them.

mod camera;
mod encoder;
mod footage;
mod sighting;
mod webm;

pub use self::camera::Camera;
pub use self::footage::Footage;
