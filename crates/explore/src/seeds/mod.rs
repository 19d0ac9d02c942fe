//! Starting points for exploring an app, besides the links on its pages.

mod conventions;
mod sitemap;
mod source;

pub use sitemap::from_sitemap;
pub use source::from_source;
