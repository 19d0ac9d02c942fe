//! Finding the link and the code in a mail.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use trodden_common::pattern;

/// Named as in Mailpit's API.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Mail {
    pub subject: String,
    pub text: String,
    #[serde(rename = "HTML")]
    pub html: String,
}

static HREF: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)<a\s[^>]*?href\s*=\s*["']?(https?://[^"'\s>]+)"#));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"https?://[^\s<>"]*[^\s<>".,;:!?)\]']"#));
static NOT_PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://\S+|\S+@\S+"));
static CANDIDATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:[0-9]{3}[ -][0-9]{3}|[0-9]{4,8}|[A-Z0-9]{5,10})\b"));
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:code|otp|pin|passcode|password|token)\b"));

impl Mail {
    /// The link that the mail is about: one with a token comes before a logo's, and the app's own before another's.
    pub fn link(&self, is_app: impl Fn(&str) -> bool) -> Option<String> {
        let mut links: Vec<_> = HREF
            .captures_iter(&self.html)
            .map(|found| html_escape::decode_html_entities(&found[1]).into_owned())
            .collect();
        if links.is_empty() {
            links = ADDRESS.find_iter(&self.text).map(|found| found.as_str().to_owned()).collect();
        }
        let wanted = links.into_iter().filter(|link| !link.to_lowercase().contains("unsubscribe"));
        wanted.min_by_key(|link| (trodden_common::tokens_in_link(link).next().is_none(), !is_app(link)))
    }

    /// The first that follows a word such as "code"; else the first of six digits; else the first that is no year.
    pub fn code(&self) -> Option<String> {
        let whole = format!("{}\n{}", self.subject, self.text);
        let prose = NOT_PROSE.replace_all(&whole, " ");
        let is_code = |text: &str| {
            text.contains(|c: char| c.is_ascii_digit()) && (text.len() <= 8 || text.contains(char::is_alphabetic))
        };
        let found = CANDIDATE.find_iter(&prose).filter(|found| is_code(found.as_str()));
        let candidates: Vec<_> = found.map(|found| (found.start(), found.as_str().replace([' ', '-'], ""))).collect();
        let keywords: Vec<_> = KEYWORD.find_iter(&prose).map(|word| word.end()).collect();
        let is_announced = |at: usize| keywords.iter().any(|end| (*end..=end + 80).contains(&at));
        let is_year =
            |code: &str| code.len() == 4 && code.parse().is_ok_and(|number: u32| (1900..2100).contains(&number));
        let rank = |(at, code): &&(usize, String)| {
            let has_six_digits = code.len() == 6 && code.parse::<u32>().is_ok();
            (!is_announced(*at), !(is_announced(*at) || has_six_digits))
        };
        candidates
            .iter()
            .filter(|(at, code)| is_announced(*at) || !is_year(code))
            .min_by_key(rank)
            .map(|(_, code)| code.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_is_told_from_other_numbers() {
        for (text, code) in [
            ("Order 88231 of 2031. Your code is 407 715.", Some("407715")),
            ("Sent in 2031 to 5551@example.test: 12345, then 654321", Some("654321")),
            ("Use the PIN\n\n  K7Q2ZP\n\nWELCOME", Some("K7Q2ZP")),
            ("See https://app.test/123456 © 2031", None),
        ] {
            assert_eq!(Mail { text: text.into(), ..Mail::default() }.code().as_deref(), code, "{text}");
        }
    }

    #[test]
    fn the_link_is_told_from_the_letterhead() {
        let html = r#"<a href="http://app.test/"><img></a> <A class=x HREF='http://app.test/unsubscribe/0123456789abcdef'>
                      <a href="http://app.test/join?id=7&amp;key=0123456789abcdef">Join</a>"#;
        let link = |mail: Mail| mail.link(|link| link.starts_with("http://app.test"));
        assert_eq!(
            link(Mail { html: html.into(), ..Mail::default() }).unwrap(),
            "http://app.test/join?id=7&key=0123456789abcdef"
        );
        let text = "From https://other.test. Go to (http://app.test/join/7).";
        assert_eq!(link(Mail { text: text.into(), ..Mail::default() }).unwrap(), "http://app.test/join/7");
    }
}
