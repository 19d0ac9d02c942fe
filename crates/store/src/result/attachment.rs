//! The kinds of file that a result names.

#[derive(Clone, Copy)]
pub struct Attachment {
    pub ending: &'static str,
    pub media_type: &'static str,
}

impl Attachment {
    pub fn of(name: &str) -> Option<Self> {
        [(".png", "image/png"), (".jpg", "image/jpeg"), (".json.gz", "application/gzip"), (".webm", "video/webm")]
            .into_iter()
            .find(|(ending, _)| name.ends_with(ending))
            .map(|(ending, media_type)| Self { ending, media_type })
    }
}
