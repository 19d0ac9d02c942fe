//! A screenshot with its layout.

use crate::layout::Layout;

pub struct Picture {
    pub png: Vec<u8>,
    pub layout: Layout,
}
