//! Numbers as every front end words them.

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
