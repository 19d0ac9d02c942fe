//! Choosing the texts in a log that any good run is likely to write again.

use trodden_flow::template;

const MOST: usize = 2;
const FEWEST_LETTERS: usize = 10;
const LONGEST: usize = 120;

/// A line with one of these tells of trouble, or of a secret. The brackets are those of a secret that is masked.
const UNFIT: [&str; 14] = [
    "error",
    "exception",
    "fail",
    "fatal",
    "panic",
    "traceback",
    "warn",
    "retry",
    "password",
    "secret",
    "token",
    "bearer",
    "{{",
    "[credential]",
];

/// Whole messages are preferred to parts of them, and late ones, which show that the work was finished, to early ones.
pub fn choose(masked_log: &str) -> Vec<String> {
    let mut candidates: Vec<_> =
        masked_log.lines().enumerate().filter_map(|(number, line)| Some((candidate(line)?, number))).collect();
    candidates.sort_by_key(|((_, is_whole), number)| (*is_whole, *number));
    let mut chosen: Vec<(usize, String)> = Vec::new();
    while chosen.len() < MOST
        && let Some(((text, _), number)) = candidates.pop()
    {
        if !chosen.iter().any(|(_, other)| other.contains(&text)) {
            chosen.push((number, text));
        }
    }
    chosen.sort();
    chosen.iter().map(|(_, text)| template::escape(text)).collect()
}

/// The line's longest stretch of steady words, and whether that is all of it but for a leading time stamp.
fn candidate(line: &str) -> Option<(String, bool)> {
    let lower = line.to_lowercase();
    if UNFIT.iter().any(|sign| lower.contains(sign)) {
        return None;
    }
    // Numbers, paths and addresses differ from run to run, and U+FFFD stands where a control code was.
    let varies = |word: &&str| word.contains(|c: char| c.is_numeric() || matches!(c, '/' | '\\' | '@' | '\u{fffd}'));
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
    let words: Vec<_> = line.split(' ').skip_while(|word| varies(word) || letters(word) == 0).collect();
    let longest = words.split(varies).map(|stretch| stretch.join(" ")).max_by_key(|text| letters(text))?;
    let text = longest.trim();
    // One long word of ASCII is more often an id than a message.
    let is_phrase = text.contains(' ') || !text.is_ascii();
    (is_phrase && letters(text) >= FEWEST_LETTERS && text.chars().count() <= LONGEST)
        .then(|| (text.to_owned(), !words.iter().any(varies)))
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn the_last_two_different_messages_are_chosen_without_their_time_stamps() {
        let log = "09:00 Opened the queue\n09:01 - Posted an invoice\n09:02 All work is done\n09:03 All work is done";
        assert_eq!(choose(log), ["Posted an invoice", "All work is done"]);
    }

    #[test]
    fn a_part_of_a_line_is_the_second_choice() {
        let log = "Opened the queue\nPosted invoice 17 to the ledger in 3s\nClosed the queue";
        assert_eq!(choose(log), ["Opened the queue", "Closed the queue"]);
        assert_eq!(choose("Posted invoice 17 of 20"), ["Posted invoice"]);
    }

    #[test]
    fn what_is_short_varies_or_tells_of_trouble_or_secrets_is_passed_over() {
        let log = "ok then\n------------ ----\nrun 12 of ٣\nin /tmp/some-folder\nabcdefabcdefabcdef\n\
                   ERROR the ledger is away\nSigned in with {{BOT_KEY}}\nThe password is swordfish";
        assert_eq!(choose(log), [""; 0]);
    }
}
