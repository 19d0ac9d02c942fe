//! Finding a typed value again, after an app has masked, encoded or restyled it.

/// Fewer letters and digits than this could be a part of anything.
const SHORTEST_PART: usize = 4;

/// Just the letters and digits, in lower case.
pub fn bare(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// True if `text` is `value`, or has it as a part, whatever their case, spaces and punctuation.
pub fn carries(text: &str, value: &str) -> bool {
    let (text, value) = (bare(text), bare(value));
    !value.is_empty() && (text == value || (value.len() >= SHORTEST_PART && text.contains(&value)))
}

/// True if `value` stands in `text` as words of its own: "ann" is not in "banner".
pub fn mentions(text: &str, value: &str) -> bool {
    let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
    let (text, value) = (plain(text), plain(value));
    // Scripts without spaces between words have no letter case either.
    let joins = |c: char| c.is_numeric() || c.is_lowercase();
    let stands_alone = |at: usize| !text[..at].ends_with(joins) && !text[at + value.len()..].starts_with(joins);
    !value.is_empty() && text.match_indices(&value).any(|(at, _)| stands_alone(at))
}

/// True for what a record could be known by, unlike a number, a date or a colour.
pub fn is_free_text(value: &str) -> bool {
    value.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum::<usize>() >= 3 && !value.starts_with('#')
}

/// True for a token, a hash or a time stamp.
pub fn is_opaque(value: &str) -> bool {
    let has_mixed_case = value.chars().filter(char::is_ascii_uppercase).count() >= 4;
    value.len() >= 8
        && !value.contains(char::is_whitespace)
        && (value.contains(|c: char| c.is_ascii_digit()) || (value.len() >= 20 && has_mixed_case))
}

/// The words of a name in any of the usual spellings, in lower case: `deleteNote`, `note_id`, `add-tag`.
pub fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for c in name.chars() {
        if c.is_alphabetic() {
            if !last.is_alphabetic() || (last.is_lowercase() && c.is_uppercase()) {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase()));
        }
        last = c;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_through_a_mask_or_markup_and_a_short_one_only_whole() {
        assert!(carries("5550100123", "(555) 010-0123"));
        assert!(carries("<p>Red&#32;mug</p><p>red mug</p>", "Red mug"));
        assert!(carries("12", "12") && !carries("3125", "12") && !carries("", ""));
    }

    #[test]
    fn a_mention_is_of_whole_words() {
        assert!(mentions("Delete “Zoe  Marsh”?", "zoe marsh") && mentions("删除笔记本吗", "笔记本"));
        assert!(!mentions("Milkshake", "Milk") && !mentions("Room 12", "Room 1"));
        assert_eq!(words_of("deleteNote tag_ID add-tag"), ["delete", "note", "tag", "id", "add", "tag"]);
    }
}
