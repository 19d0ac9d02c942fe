//! Numbers, nouns and long texts as every front end words them.

/// Such as "1 flow" or "3 flows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as "40ms", "2.5s" or "3m 05s".
pub fn format_millis(millis: u64) -> String {
    match millis {
        0..1000 => format!("{millis}ms"),
        1000..60_000 => format!("{:.1}s", millis as f64 / 1000.0),
        _ => format!("{}m {:02}s", millis / 60_000, millis / 1000 % 60),
    }
}

const LONGEST_TEXT: usize = 2000;

/// Cuts a very long text from a page short. The mark lets a secret that is cut short still be recognised.
pub fn shorten(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(LONGEST_TEXT)])
}

pub fn singular(noun: &str) -> String {
    let stem = noun.strip_suffix("ies").map(|stem| format!("{stem}y"));
    let stem = stem.or(["sses", "xes", "shes", "ches"]
        .iter()
        .any(|end| noun.ends_with(end))
        .then(|| noun[..noun.len() - 2].to_owned()));
    stem.unwrap_or_else(|| {
        noun.strip_suffix('s')
            .filter(|stem| !stem.ends_with(['s', 'u']) && !stem.ends_with("ia"))
            .unwrap_or(noun)
            .to_owned()
    })
}
