//! A comparison's pictures as a part of a page, and the page that shows what waits for review.

use std::path::Path;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::result::Attachment;

const SLIDER_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/slider.js"));

/// Each picture is a data address.
#[derive(Template)]
#[template(path = "pictures.html")]
pub struct Pictures {
    /// What `expected` is.
    caption: &'static str,
    expected: Option<String>,
    actual: Option<String>,
    difference: Option<String>,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    items: &'a [ReviewCard<'a>],
}

impl Pictures {
    /// `paths` are those of the expected picture, the actual one and their difference.
    pub fn new(paths: [Option<impl AsRef<Path>>; 3], is_against_baseline: bool) -> Self {
        let [expected, actual, difference] = paths.map(|path| data_address(path?.as_ref()));
        Self { caption: if is_against_baseline { "Baseline" } else { "Earlier" }, expected, actual, difference }
    }
}

/// What that page shows of one item.
pub struct ReviewCard<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub flow: &'a str,
    pub title: &'a str,
    pub stale: Option<&'a str>,
    pub details: &'a [String],
    pub cautions: &'a [String],
    pub patch: Option<&'a str>,
    pub pictures: Pictures,
}

pub fn review_page(items: &[ReviewCard<'_>]) -> String {
    ReviewPage { items }.render().expect("writing to memory cannot fail")
}

/// Lets a page run that script and no other, and load nothing.
pub(super) fn policy(script: &str) -> String {
    let script = BASE64_STANDARD.encode(Sha256::digest(script));
    format!(
        "default-src 'none'; img-src data: blob:; font-src data: blob:; media-src blob:; style-src 'unsafe-inline'; \
         script-src 'sha256-{script}'; form-action 'none'"
    )
}

pub(super) fn data_address(path: &Path) -> Option<String> {
    let kind = Attachment::of(path.to_str()?)?.media_type;
    Some(format!("data:{kind};base64,{}", BASE64_STANDARD.encode(std::fs::read(path).ok()?)))
}
