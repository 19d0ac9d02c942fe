//! A value that suits a field, and a better one once the app has complained. Pure functions.

use regex::Regex;
use trodden_common::{pattern, text_matching};
use trodden_page_model::inventory::Field;
use trodden_traffic::words::Words;

pub use crate::controls::OURS;

/// The longest that a marker's value is.
const MARKER_LENGTH: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    /// Words joined by hyphens, which pass for a title and for a name in an address. Of at most so many characters.
    Words(usize),
    Sentence,
    LongWords,
    /// Just letters and digits.
    Slug,
    Letters,
    Email,
    Url,
    Host,
    Password,
    Integer,
    Digits(usize),
    /// Two values: for making a record, and for editing it.
    Fixed(&'static str, &'static str),
    Matching(String),
    /// As trodden.yaml gives it, or as the record already has it.
    Given(String),
    /// With that ending.
    File(&'static str),
    Blank,
}

const ISO_DATE: Format = Format::Fixed("2020-03-04", "2021-05-06");
const DATES: [Format; 3] =
    [ISO_DATE, Format::Fixed("03/04/2020", "05/06/2021"), Format::Fixed("04.03.2020", "06.05.2021")];
const FUTURE: Format = Format::Fixed("2060-03-04", "2061-05-06");
const TIME: Format = Format::Fixed("10:30", "11:45");
const MOMENT: Format = Format::Fixed("2020-03-04 10:30:00", "2021-05-06 11:45:00");
const DECIMAL: Format = Format::Fixed("12.5", "14.25");
const PHONE: Format = Format::Fixed("+12025550142", "+12025550187");

const YEAR: Format = Format::Fixed("2020", "2021");
const COLOUR: Format = Format::Fixed("#336699", "#996633");

/// What a field's name, or the app's complaint about it, suggests that it takes.
const BY_WORDS: [(&str, Format); 17] = [
    ("takes-email", Format::Email),
    ("takes-url", Format::Url),
    ("takes-host", Format::Host),
    ("takes-moment", MOMENT),
    ("takes-future", FUTURE),
    ("takes-date", ISO_DATE),
    ("takes-time", TIME),
    ("takes-phone", PHONE),
    ("takes-isbn", Format::Fixed("9780000000002", "9780000000019")),
    ("takes-postcode", Format::Digits(5)),
    ("takes-year", YEAR),
    ("takes-decimal", DECIMAL),
    ("takes-integer", Format::Integer),
    ("takes-colour", COLOUR),
    ("takes-json", Format::Fixed("[1]", "[2]")),
    ("takes-ip", Format::Fixed("192.0.2.1", "192.0.2.2")),
    ("takes-letters", Format::Letters),
];

fn by_words(text: &str) -> Vec<Format> {
    BY_WORDS.into_iter().filter(|(list, _)| Words::named(list).are_said_in(text)).map(|(_, format)| format).collect()
}

/// What an example, such as a placeholder or a value that the app has put there, shows that the field takes.
fn by_example(example: &str) -> Option<Format> {
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit() || "YMDHSTJymdhs".contains(c), "0");
    let has_shape = |format: &Format| matches!(format, Format::Fixed(sample, _) if [shape(sample), shape(sample) + ":00"].contains(&shape(example)));
    let by_pattern = [
        (r"^#[0-9a-fA-F]{6}$", COLOUR),
        (r"^\S+@\S+\.\w+$", Format::Email),
        (r"^https?://", Format::Url),
        (r"^\d+[.,]\d+$", DECIMAL),
        (r"^\d{1,6}$", Format::Integer),
    ];
    let matching = by_pattern.into_iter().find(|(written, _)| pattern(written).is_match(example));
    DATES.into_iter().chain([MOMENT, TIME]).find(has_shape).or(matching.map(|(_, format)| format))
}

/// The formats to try, the likeliest first.
pub fn formats(field: &Field) -> Vec<Format> {
    let longest = rule(field, "maxlength").map_or(usize::MAX, |length| length as usize);
    let mut formats: Vec<_> = match field.kind.as_str() {
        "email" => vec![Format::Email],
        "url" => vec![Format::Url],
        "password" => vec![Format::Password],
        "tel" => vec![PHONE, Format::Digits(10)],
        "number" => {
            let year = by_words(&field.label).into_iter().filter(|it| *it == YEAR);
            year.chain([Format::Integer, Format::Digits(4)]).collect()
        }
        "file" => {
            let endings = crate::samples::endings_for(field.rules.get("accept").map_or("", String::as_str));
            return endings.into_iter().map(Format::File).collect();
        }
        "date" => vec![DATES[0].clone(), FUTURE],
        "time" => vec![TIME],
        "month" => vec![Format::Fixed("2020-03", "2021-05")],
        "week" => vec![Format::Fixed("2020-W10", "2021-W18")],
        "datetime-local" => vec![
            Format::Fixed("2020-03-04T10:30", "2021-05-06T11:45"),
            Format::Fixed("2060-03-04T10:30", "2061-05-06T11:45"),
        ],
        "textarea" | "editor" => vec![Format::Sentence, Format::Words(longest), Format::LongWords, Format::Email],
        _ => {
            let shown = by_example(&field.value).or(by_example(&field.placeholder));
            let by_keys = [("numeric", Format::Integer), ("decimal", DECIMAL)];
            let by_keys = by_keys.into_iter().filter(|(mode, _)| field.hint.ends_with(mode)).map(|(_, format)| format);
            let marked = by_words(&field.hint).into_iter().filter(|format| matches!(format, Format::Fixed(..)));
            // "Project id" and "Link text" are words all the same.
            let is_named = |text: &&str| text.split_whitespace().count() <= 3;
            // A name such as `time_entry[note]` begins with what the whole form is for.
            let name = field.name.trim_end_matches(['[', ']']).rsplit(['[', '.']).next().unwrap_or_default();
            // A small number in the place of the record's own id would be an old record's.
            let is_own_id = name.eq_ignore_ascii_case("id");
            let named = [&*field.label, name].into_iter().filter(|it| is_named(it) && !is_own_id).flat_map(by_words);
            let mut formats = Vec::from_iter(shown.into_iter().chain(by_keys).chain(named).chain(marked).take(1));
            let others = [
                Format::Words(longest),
                Format::Slug,
                Format::Integer,
                Format::Email,
                ISO_DATE,
                Format::Url,
                Format::Host,
            ];
            formats.extend(others.into_iter().filter(|it| !formats.contains(it)).collect::<Vec<_>>());
            formats
        }
    };
    if let Some(written) = field.rules.get("pattern") {
        let whole = Regex::new(&format!("^(?:{written})$"));
        formats.retain(|format| whole.as_ref().map_or(true, |whole| whole.is_match(&sample(format, field))));
        formats.push(Format::Matching(written.clone()));
    }
    formats.retain(|format| sample(format, field).chars().count() <= longest);
    formats.extend((formats.is_empty() && field.kind == "text").then_some(Format::Digits(longest.min(6))));
    formats
}

/// What to try after `complaint`, before the formats that are left. `tried` are those that were refused.
pub fn correction(complaint: &str, tried: &[Format]) -> Option<Format> {
    let named = by_words(complaint);
    let dates = DATES.into_iter().chain([MOMENT]).filter(|_| named.contains(&ISO_DATE));
    // A number in a complaint is a length, in any language.
    let length = pattern(r"\b\d{1,3}\b").find(complaint).and_then(|found| found.as_str().parse::<usize>().ok());
    let sized = length.into_iter().flat_map(|length| match length {
        0..=1 => Vec::new(),
        2..=22 if named.contains(&Format::Integer) => vec![Format::Digits(length)],
        2..=22 => vec![Format::Words(length), Format::Digits(length)],
        _ => vec![Format::LongWords, Format::Words(length)],
    });
    sized.chain(named.clone()).chain(dates).find(|format| !tried.contains(format))
}

fn rule(field: &Field, name: &str) -> Option<f64> {
    field.rules.get(name)?.parse().ok()
}

fn sample(format: &Format, field: &Field) -> String {
    value(format, field, &Wording { marker: "a1b2c3d4e5f6".into(), is_name: false, is_edit: true })
}

/// How a record's texts are worded.
pub struct Wording {
    /// As a flow writes it.
    pub marker: String,
    /// The field is the one that the record is called by.
    pub is_name: bool,
    pub is_edit: bool,
}

/// As a flow writes it. An edit's differs from the one that the record was made with, and so do two fields' texts.
pub fn value(format: &Format, field: &Field, Wording { marker, is_name, is_edit }: &Wording) -> String {
    let is_edit = *is_edit;
    let pick = |first: &str, second: &str| if is_edit { second } else { first }.to_owned();
    let word = field.label.split(|c: char| !c.is_ascii_alphabetic()).find(|word| word.len() > 2).unwrap_or("more");
    let (word, new) = (word[..word.len().min(12)].to_lowercase(), pick("", "-new"));
    match format {
        Format::Words(longest) => {
            let own = if *is_name { String::new() } else { format!("-{word}") };
            let ways = [
                (format!("{OURS}-"), format!("{new}{own}")),
                (format!("{OURS}-"), new),
                (String::new(), pick("", "e")),
            ];
            let fitting =
                ways.into_iter().find(|(before, after)| before.len() + MARKER_LENGTH + after.len() <= *longest);
            fitting.map_or_else(
                || pick("T", "E").repeat((*longest).clamp(1, 3)),
                |(before, after)| before + marker + &after,
            )
        }
        Format::Sentence if *is_name => format!("{OURS}-{marker}{new}"),
        Format::Sentence => format!("{OURS}-{marker}{new} {word} text"),
        Format::LongWords => format!("{OURS}-{marker}{new} {word}.{}", " This was written by a test.".repeat(5)),
        Format::Slug => format!("{OURS}{marker}{}", pick("", "new")),
        Format::Letters => pick("Trodden", "Troddenly"),
        Format::Email => format!("{OURS}-{marker}{new}@example.com"),
        Format::Host => format!("{OURS}-{marker}{new}.example.com"),
        Format::Url => format!("https://example.com/{OURS}-{marker}{new}"),
        // It is like no other value of the record, which some apps insist on, and new in each run.
        Format::Password => format!("Vq7!wLz#{marker}#4HpX9$mKe2-Bd8^Tj5"),
        Format::Given(given) => given.clone(),
        Format::File(ending) => format!("{OURS}-{marker}.{ending}"),
        Format::Integer => {
            let (least, step) =
                (rule(field, "min").unwrap_or(0.0), rule(field, "step").filter(|step| *step >= 1.0).unwrap_or(1.0));
            (least.max(0.0) + step * if is_edit { 3.0 } else { 2.0 })
                .min(rule(field, "max").unwrap_or(f64::MAX))
                .to_string()
        }
        Format::Digits(count) => pick("7305918264", "8416029375").chars().cycle().take((*count).min(64)).collect(),
        Format::Fixed(first, second) => pick(first, second),
        Format::Matching(written) => trodden_flow::template::escape(&text_matching(written, is_edit)),
        Format::Blank => String::new(),
    }
}

/// A value that the field ought to refuse.
pub fn malformed(format: &Format) -> Option<&'static str> {
    match format {
        Format::Email => Some("not an address"),
        Format::Url => Some("not a link"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_value(label: &str, kind: &str, rules: &[(&str, &str)]) -> String {
        let rules = rules.iter().map(|(rule, value)| ((*rule).to_owned(), (*value).to_owned())).collect();
        let field = Field { label: label.into(), kind: kind.into(), rules, ..Field::default() };
        value(&formats(&field)[0], &field, &Wording { marker: "{{unique}}".into(), is_name: true, is_edit: false })
    }

    #[test]
    fn a_value_suits_the_type_the_label_and_the_rules() {
        assert_eq!(first_value("Title", "text", &[]), "trodden-{{unique}}");
        assert_eq!(first_value("Title", "text", &[("maxlength", "12")]), "{{unique}}");
        assert_eq!(first_value("contactEmail", "text", &[]), "trodden-{{unique}}@example.com");
        assert_eq!(first_value("Due date", "text", &[]), "2020-03-04");
        assert_eq!(first_value("Stars", "number", &[("min", "10"), ("step", "5"), ("max", "100")]), "20");
        let id = Field { name: "id".into(), kind: "text".into(), ..Field::default() };
        assert!(matches!(formats(&id)[0], Format::Words(_)));
        assert_eq!(first_value("Plate", "text", &[("pattern", r"[A-Z]{2}-\d{4}")]), "DD-2222");
        assert_eq!(first_value("Handle", "text", &[("pattern", "[a-z0-9]+")]), "trodden{{unique}}");
    }

    #[test]
    fn a_complaint_brings_a_format_that_has_not_been_tried() {
        assert_eq!(correction("Enter a valid date.", &[]), Some(DATES[0].clone()));
        assert_eq!(correction("Enter a valid date.", &DATES[..1]), Some(DATES[1].clone()));
        assert_eq!(correction("Ensure this has at most 12 characters.", &[]), Some(Format::Words(12)));
        assert_eq!(correction("Must be 8 digits", &[]), Some(Format::Digits(8)));
        assert_eq!(correction("That will not do.", &[]), None);
    }
}
