//! A value that suits a field, and a better one once the app has complained. Pure functions.

use std::sync::LazyLock;

use regex::Regex;
use trodden_common::{pattern, text_matching};
use trodden_page_model::inventory::Field;

/// The length of `{{unique}}`'s value.
const UNIQUE_LENGTH: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    /// Of at most so many characters.
    Words(usize),
    LongWords,
    Slug,
    Letters,
    Email,
    Url,
    Password,
    Integer,
    Digits(usize),
    /// Two values: for making a record, and for editing it.
    Fixed(&'static str, &'static str),
    Matching(String),
    Blank,
}

const DATES: [Format; 3] = [
    Format::Fixed("2020-03-04", "2021-05-06"),
    Format::Fixed("03/04/2020", "05/06/2021"),
    Format::Fixed("04.03.2020", "06.05.2021"),
];
const FUTURE: Format = Format::Fixed("2060-03-04", "2061-05-06");
const TIME: Format = Format::Fixed("10:30", "11:45");
const MOMENT: Format = Format::Fixed("2020-03-04 10:30:00", "2021-05-06 11:45:00");
const DECIMAL: Format = Format::Fixed("12.5", "14.25");
const PHONE: Format = Format::Fixed("+12025550142", "+12025550187");

/// What a field's name, or the app's complaint about it, says that it takes.
static BY_WORDS: LazyLock<Vec<(Regex, Format)>> = LazyLock::new(|| {
    let words = [
        (r"e ?mail", Format::Email),
        (r"url|website|homepage|link", Format::Url),
        (r"date ?/? ?time|timestamp", MOMENT),
        (r"future", FUTURE),
        (r"date|birthday|born|due|deadline|yyyy", DATES[0].clone()),
        (r"time", TIME),
        (r"phone|tel|mobile|fax", PHONE),
        (r"isbn", Format::Fixed("9780000000002", "9780000000019")),
        (r"zip|postal|postcode", Format::Digits(5)),
        (r"year", Format::Fixed("2020", "2021")),
        (r"whole number|integer|id|quantity|qty|count|age|stock|pages|rating|numeric|digits", Format::Integer),
        (r"price|amount|cost|total|decimal|number|float", DECIMAL),
        (r"colou?r", Format::Fixed("#336699", "#996633")),
        (r"json", Format::Fixed("[1]", "[2]")),
        (r"ip", Format::Fixed("192.0.2.1", "192.0.2.2")),
        (
            r"slug|user ?name|login|handle|code|sku|key|identifier|alphanumeric|spaces|underscores|lowercase",
            Format::Slug,
        ),
        (r"only letters|letters only|alphabetic", Format::Letters),
    ];
    words.map(|(words, format)| (pattern(&format!(r"(?i)\b({words})\b")), format)).into()
});

fn by_words(text: &str) -> impl Iterator<Item = Format> + use<> {
    static JOINS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\p{Ll})(\p{Lu})|[_-]"));
    let spaced = JOINS.replace_all(text, "$1 $2").into_owned();
    BY_WORDS.iter().filter(move |(words, _)| words.is_match(&spaced)).map(|(_, format)| format.clone())
}

/// The formats to try, the likeliest first.
pub fn formats(field: &Field) -> Vec<Format> {
    let longest = rule(field, "maxlength").map_or(usize::MAX, |length| length as usize);
    let mut formats: Vec<_> = match field.kind.as_str() {
        "email" => vec![Format::Email],
        "url" => vec![Format::Url],
        "password" => vec![Format::Password],
        "tel" => vec![PHONE, Format::Digits(10)],
        "number" => by_words(&field.label)
            .filter(|it| *it == Format::Fixed("2020", "2021"))
            .chain([Format::Integer, Format::Digits(4)])
            .collect(),
        "date" => vec![DATES[0].clone(), FUTURE],
        "time" => vec![TIME],
        "month" => vec![Format::Fixed("2020-03", "2021-05")],
        "week" => vec![Format::Fixed("2020-W10", "2021-W18")],
        "datetime-local" => vec![
            Format::Fixed("2020-03-04T10:30", "2021-05-06T11:45"),
            Format::Fixed("2060-03-04T10:30", "2061-05-06T11:45"),
        ],
        "textarea" | "editor" => vec![Format::Words(longest), Format::LongWords],
        _ => {
            let named = by_words(&format!("{} {}", field.label, field.name));
            let marked = by_words(&field.hint).filter(|format| matches!(format, Format::Fixed(..)));
            let like_value = [DATES[0].clone(), DATES[1].clone(), DATES[2].clone(), MOMENT, TIME]
                .into_iter()
                .find(|format| has_shape(&field.value, format));
            let mut formats: Vec<_> = like_value.into_iter().chain(marked).chain(named).take(1).collect();
            formats.extend([Format::Words(longest), Format::Slug, Format::Integer]);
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
    let limit = |words: &str| pattern(words).captures(complaint).and_then(|found| found[1].parse::<usize>().ok());
    let is_date = by_words(complaint).any(|format| format == DATES[0]);
    let sized = [
        limit(r"(?i)(\d+) digits").map(Format::Digits),
        limit(r"(?i)(?:at most|no more than|maximum(?: of| is)?|longer than|up to) (\d+) char").map(Format::Words),
        limit(r"(?i)(?:at least|minimum(?: of| is)?|shorter than) (\d+) char").map(|_| Format::LongWords),
    ];
    let dates = DATES.into_iter().chain([MOMENT]).filter(|_| is_date);
    sized.into_iter().flatten().chain(by_words(complaint)).chain(dates).find(|format| !tried.contains(format))
}

/// True if a value that the app has put there is written as the format is, but perhaps for its seconds.
fn has_shape(value: &str, format: &Format) -> bool {
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    matches!(format, Format::Fixed(sample, _) if [shape(sample), shape(sample) + ":00"].contains(&shape(value)))
}

fn rule(field: &Field, name: &str) -> Option<f64> {
    field.rules.get(name)?.parse().ok()
}

fn sample(format: &Format, field: &Field) -> String {
    value(format, field, true).replace("{{unique}}", "a1b2c3d4e5")
}

/// As a flow writes it. An edit's differs from the one that the record was made with.
pub fn value(format: &Format, field: &Field, is_edit: bool) -> String {
    let pick = |first: &str, second: &str| if is_edit { second } else { first }.to_owned();
    let subject: String =
        field.label.to_lowercase().chars().filter(|c| c.is_alphabetic() || *c == ' ').take(20).collect();
    match format {
        Format::Words(longest) => {
            let prefixes = [
                format!("Trodden {}{} ", pick("", "new "), subject.trim()),
                pick("Trodden ", "Trodden new "),
                pick("", "e"),
            ];
            let fitting = prefixes.into_iter().find(|prefix| prefix.chars().count() + UNIQUE_LENGTH <= *longest);
            fitting.map_or_else(
                || pick("T", "E").repeat((*longest).clamp(1, 3)),
                |prefix| prefix.replace("  ", " ") + "{{unique}}",
            )
        }
        Format::LongWords => {
            format!("Trodden {} {{{{unique}}}}.{}", pick("text", "new text"), " This was written by a test.".repeat(5))
        }
        Format::Slug => pick("trodden{{unique}}", "troddennew{{unique}}"),
        Format::Letters => pick("Trodden", "Troddenly"),
        Format::Email => pick("trodden-{{unique}}@example.com", "trodden-new-{{unique}}@example.com"),
        Format::Url => pick("https://example.com/{{unique}}", "https://example.com/edited-{{unique}}"),
        // It is like no other value of the record, which some apps insist on, and new in each run.
        Format::Password => "Vq7!wLz#{{unique}}#4HpX9$mKe2-Bd8^Tj5".to_owned(),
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

/// A value that the field ought to refuse, with its marker in case it does not.
pub fn malformed(format: &Format) -> Option<&'static str> {
    match format {
        Format::Email => Some("not an address {{unique}}"),
        Format::Url => Some("not a link {{unique}}"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_value(label: &str, kind: &str, rules: &[(&str, &str)]) -> String {
        let rules = rules.iter().map(|(rule, value)| ((*rule).to_owned(), (*value).to_owned())).collect();
        let field = Field { label: label.into(), kind: kind.into(), rules, ..Field::default() };
        value(&formats(&field)[0], &field, false)
    }

    #[test]
    fn a_value_suits_the_type_the_label_and_the_rules() {
        assert_eq!(first_value("Title", "text", &[]), "Trodden title {{unique}}");
        assert_eq!(first_value("Title", "text", &[("maxlength", "12")]), "{{unique}}");
        assert_eq!(first_value("contactEmail", "text", &[]), "trodden-{{unique}}@example.com");
        assert_eq!(first_value("Due date", "text", &[]), "2020-03-04");
        assert_eq!(first_value("Stars", "number", &[("min", "10"), ("step", "5"), ("max", "100")]), "20");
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
