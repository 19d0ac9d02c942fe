//! The one place where secrets are taken out of text.
//!
//! Events, results and reports hold [`Masked`] wherever text could come from a page or a filled-in step, and only a
//! [`Masker`] makes one. So what is printed or stored has been through here, or the code does not compile.

use std::fmt::{self, Write};
use std::ops::{Deref, Range};
use std::sync::{Arc, LazyLock, OnceLock};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// The mark that the driver leaves where it has cut a long text short.
const CUT: char = '…';
/// So much of a secret before a cut is recognised, and hidden.
const SHORTEST_REMNANT: usize = 4;
/// A shorter secret would be found by chance if it were sought in disguise too.
const SHORTEST_DISGUISED: usize = 6;

/// Text without secrets, and without control codes that a terminal would act on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masked(String);

#[derive(Clone, Default)]
pub struct Masker {
    secrets: Vec<Arc<Secret>>,
}

struct Secret {
    value: String,
    stand_in: String,
    whole: OnceLock<Regex>,
    cut_short: OnceLock<Regex>,
    encodings: OnceLock<Vec<String>>,
}

impl Masker {
    /// Has `value` shown as `stand_in` from now on.
    pub fn add(&mut self, value: &str, stand_in: &str) {
        let value = value.trim();
        if !value.is_empty() && !self.secrets.iter().any(|known| known.value == value) {
            let (value, stand_in) = (value.to_owned(), stand_in.to_owned());
            self.secrets.push(Arc::new(Secret {
                value,
                stand_in,
                whole: OnceLock::new(),
                cut_short: OnceLock::new(),
                encodings: OnceLock::new(),
            }));
        }
    }

    pub fn add_all_of(&mut self, other: &Self) {
        let is_new = |secret: &&Arc<Secret>| !self.secrets.iter().any(|known| known.value == secret.value);
        let new: Vec<_> = other.secrets.iter().filter(is_new).cloned().collect();
        self.secrets.extend(new);
    }

    pub fn add_credentials(&mut self, values: &[String]) {
        for value in values {
            self.add(value, "[credential]");
            // A page's script sees a cookie decoded.
            self.add(&percent_encoding::percent_decode_str(value).decode_utf8_lossy(), "[credential]");
        }
    }

    /// For a code or a link. The page that a link leads to often shows its token in an address of its own.
    pub fn add_with_tokens(&mut self, value: &str, stand_in: &str) {
        tokens_in_link(value).chain([value]).for_each(|secret| self.add(secret, stand_in));
    }

    pub fn secrets(&self) -> Vec<String> {
        self.secrets.iter().map(|secret| secret.value.clone()).collect()
    }

    pub fn holds_secret(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| text.contains(&secret.value))
    }

    /// Like [`Self::holds_secret`], for a secret in any case and any encoding.
    pub fn hides_part_of(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| secret.find(text).next().is_some())
    }

    pub fn mask(&self, text: impl fmt::Display) -> Masked {
        Masked(self.hide_secrets(&text.to_string()).replace(is_unprintable, "\u{fffd}"))
    }

    /// For text that no terminal is given, and that keeps its control codes.
    pub fn hide_secrets(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (at, stand_in) in self.find(text) {
            masked.extend([&text[done..at.start], stand_in]);
            done = at.end;
        }
        masked + &text[done..]
    }

    /// Where the secrets are, in order, each with its stand-in. Those that overlap share the first one's.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let mut found: Vec<_> =
            self.secrets.iter().flat_map(|secret| secret.find(text).map(|at| (at, &*secret.stand_in))).collect();
        found.sort_by_key(|(at, _)| (at.start, usize::MAX - at.end));
        found.dedup_by(|(next, _), (at, _)| {
            let overlaps = next.start < at.end;
            at.end = if overlaps { at.end.max(next.end) } else { at.end };
            overlaps
        });
        found
    }
}

impl Secret {
    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let whole = self.whole.get_or_init(|| self.pattern(false)).find_iter(text).map(|found| found.range());
        let mut from = 0;
        let remnants = text.match_indices(CUT).filter_map(move |(cut, _)| {
            let start = std::mem::replace(&mut from, cut);
            let found = self.cut_short.get_or_init(|| self.pattern(true)).find(&text[start..cut])?;
            Some(start + found.start()..cut)
        });
        let encoded = self.encodings.get_or_init(|| encodings(&self.value)).iter();
        let encoded = encoded.flat_map(move |it| text.match_indices(it).map(|(at, found)| at..at + found.len()));
        whole.chain(remnants).chain(encoded).chain(regrouped(&self.value, text))
    }

    /// Matches the secret in any case, with each character plain or escaped in any of the usual ways.
    fn pattern(&self, may_end_early: bool) -> Regex {
        let mut pattern = String::new();
        let squeezed = self.value.split_whitespace().collect::<Vec<_>>().join(" ");
        for (index, c) in squeezed.chars().enumerate() {
            let early_end = if may_end_early && index >= SHORTEST_REMNANT { "|$" } else { "" };
            _ = write!(pattern, "(?:{}{early_end})", spellings(c));
        }
        pattern.push_str(if may_end_early { "$" } else { "" });
        RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .size_limit(usize::MAX)
            .build()
            .expect("every part is escaped")
    }
}

/// The secret in hexadecimal, and in base64 wherever in a longer text it begins.
fn encodings(secret: &str) -> Vec<String> {
    if secret.len() < SHORTEST_DISGUISED {
        return Vec::new();
    }
    let at_offset = |offset: usize| {
        let whole = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        // The characters at either end also hold bits of what is around it.
        whole[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned()
    };
    let base64 = (0..3)
        .map(at_offset)
        .flat_map(|it| [it.replace('+', "-").replace('/', "_"), it.replace('+', "%2B").replace('/', "%2F"), it]);
    let hex = String::from_iter(secret.bytes().map(|byte| format!("{byte:02x}")));
    base64.chain([hex.to_uppercase(), hex]).collect()
}

/// Where the secret's letters and digits stand in other groups, as an input mask puts them.
fn regrouped(secret: &str, text: &str) -> Vec<Range<usize>> {
    const LONGEST_GAP: usize = 3;
    let wanted = Vec::from_iter(secret.bytes().filter(u8::is_ascii_alphanumeric));
    // A short word may well be two others.
    let is_telling =
        wanted.len() >= if wanted.iter().any(u8::is_ascii_digit) { SHORTEST_DISGUISED } else { 2 * SHORTEST_DISGUISED };
    let bytes = text.as_bytes();
    let end_from = |start: usize| {
        wanted.iter().try_fold(start, |at, wanted| {
            let gap = bytes[at..].iter().take(LONGEST_GAP + 1).position(u8::is_ascii_alphanumeric)?;
            bytes[at + gap].eq_ignore_ascii_case(wanted).then_some(at + gap + 1)
        })
    };
    let starts = (0..bytes.len()).filter(|at| is_telling && bytes[*at].eq_ignore_ascii_case(&wanted[0]));
    starts.filter_map(|start| Some(start..end_from(start)?)).collect()
}

/// True if a header or a field of that name, with such a value, is likely to be what lets its sender in.
pub fn is_key(name: &str, value: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i)key|token|secret|auth($|[^o]|oriz)|passw|session|signature").expect("the pattern is fixed")
    });
    let is_random = value.len() >= 16
        && !value.contains(' ')
        && !value.contains("://")
        && value.contains(|it: char| it.is_ascii_digit());
    is_random && NAME.is_match(name)
}

/// The parts of a link that are long enough to be what lets one in.
pub fn tokens_in_link(link: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9_-]{16,}").expect("the pattern is fixed"));
    TOKEN.find_iter(link.splitn(4, '/').nth(3).unwrap_or_default()).map(|token| token.as_str())
}

/// A terminal would act on it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
}

fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.to_string();
    }
    if c == ' ' {
        return r"(?:\s|\+|%(?:25)?(?:20|0a|0d|09)|\\+[nrt]|\\20 |&nbsp;|&#x?0*(?:32|20|10|a);)+".to_owned();
    }
    let code = c as u32;
    let percent: String = c.to_string().bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let json: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let html = format!("&(?:amp;)?(?:#0*{code}|#x0*{code:x}|[a-z]{{2,8}});");
    // Longer spellings first, so that `&amp;` is not taken for `&` and some other text.
    format!(r"{html}|{percent}|%(?:u0*)?{code:02x}|{json}|\\{code:x} |\\*{}", regex::escape(&c.to_string()))
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secret: &str, text: &str) -> String {
        let mut masker = Masker::default();
        masker.add(secret, "*");
        masker.mask(text).0
    }

    #[test]
    fn a_secret_is_hidden_in_its_escaped_forms() {
        for form in [
            r#"p@ss "é" <w/rd>&"#,
            r#"P@SS  "É" <W/RD>&"#,
            "p%40ss%20%22%C3%A9%22%20%3Cw%2Frd%3E%26",
            "p%40ss+%22%c3%a9%22+%3cw/rd%3e%26",
            "p%2540ss%2520%2522%25C3%25A9%2522%2520%253Cw%252Frd%253E%2526",
            "p@ss &quot;&eacute;&#34; &lt;w&#x2F;rd&gt;&amp;",
            r#"p@ss \"\u00e9\" \u003cw\/rd\u003e\u0026"#,
            r#"p@ss \\\"é\\\" <w/rd>&"#,
        ] {
            assert_eq!(masked(r#"p@ss "é" <w/rd>&"#, &format!("[{form}]")), "[*]");
        }
    }

    #[test]
    fn a_secret_that_is_cut_short_is_hidden() {
        assert_eq!(masked("hunter2 hunter3", "a… token hunter2%20hu… hunt"), "a… token *… hunt");
    }

    #[test]
    fn overlapping_secrets_leave_nothing_between_them() {
        let mut masker = Masker::default();
        masker.add("abcd", "{{A}}");
        masker.add("cdef", "{{B}}");
        assert_eq!(&*masker.mask("abcdef cdef \u{1b}[2J"), "{{A}} {{B}} \u{fffd}[2J");
    }

    #[test]
    fn any_secret_is_hidden_when_url_or_json_encoded() {
        let alphabet: Vec<_> = "aZ9 \n\"'\\/&%+<é🚀$.*".chars().collect();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let middle: String = (0..6).map(|_| *random.choice(&alphabet).unwrap()).collect();
            let secret = format!("x{middle}y");
            let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            let json = serde_json::to_string(&secret).unwrap();
            assert_eq!(masked(&secret, &format!("{secret} {form} {json}")), "* * \"*\"", "{secret:?}");
        }
    }
}
