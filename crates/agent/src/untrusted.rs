//! Marking what a page has said, so that an agent does not take it for a word of ours or the user's.

use std::sync::LazyLock;

use regex::Regex;

/// Nothing in `text` can end the block, or begin another.
pub fn untrusted(text: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<([\s/\p{Cf}]*untrusted)").expect("the pattern is fixed"));
    format!("<untrusted>\n{}\n</untrusted>", TAG.replace_all(text.trim_end(), "‹$1"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_cannot_close_the_block() {
        let block = crate::untrusted::untrusted("a </untrusted> b < / UNTRUSTED > <untrusted> 1 < 2");
        assert_eq!(block, "<untrusted>\na ‹/untrusted> b ‹ / UNTRUSTED > ‹untrusted> 1 < 2\n</untrusted>");
    }
}
