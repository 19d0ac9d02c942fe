//! Starting points for exploring an app, besides the links on its pages.

mod conventions;
mod sitemap;
mod source;

pub use self::sitemap::from_sitemap;
pub use self::source::from_source;
