//! The server's own pages, which are plain forms, and the way to Studio's.

pub mod account;
pub mod entrance;
pub mod organisation;
pub mod project;

use crate::layout::{message, page};

fn since(millis: &i64) -> String {
    if *millis == 0 { "never".into() } else { trodden_studio::ago(&crate::moment(*millis)) }
}
