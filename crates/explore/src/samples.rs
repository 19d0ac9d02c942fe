//! The small files that are uploaded.

/// Each with its ending, and its media type. The first suits most forms.
const SAMPLES: [(&str, &str, &[u8]); 4] = [
    ("png", "image/png", include_bytes!("../samples/sample.png")),
    ("txt", "text/plain", b"This file was uploaded by a test.\n"),
    ("pdf", "application/pdf", include_bytes!("../samples/sample.pdf")),
    ("csv", "text/csv", b"name,amount\nsample,1\n"),
];

/// The endings of those that a file input takes, by its `accept`.
pub fn endings_for(accept: &str) -> Vec<&'static str> {
    let takes = |ending: &str, kind: &str| {
        let mut wanted = accept.split(',').map(|it| it.trim().to_lowercase());
        accept.trim().is_empty()
            || wanted.any(|it| it == format!(".{ending}") || it == "*/*" || kind.starts_with(it.trim_end_matches('*')))
    };
    SAMPLES.iter().filter(|(ending, kind, _)| takes(ending, kind)).map(|(ending, ..)| *ending).collect()
}

/// As a step names it.
pub fn name(ending: &str) -> String {
    format!("sample.{ending}")
}

pub fn content(file: &str) -> Option<&'static [u8]> {
    SAMPLES.iter().find(|(ending, ..)| name(ending) == file).map(|(.., content)| *content)
}

#[cfg(test)]
mod tests {
    use super::endings_for;

    #[test]
    fn a_file_is_of_a_kind_that_the_field_accepts() {
        assert_eq!(endings_for(""), ["png", "txt", "pdf", "csv"]);
        assert_eq!(endings_for("image/*"), ["png"]);
        assert_eq!(endings_for(".DOCX, application/pdf, .csv"), ["pdf", "csv"]);
        assert_eq!(endings_for("video/mp4"), [""; 0]);
    }
}
