//! Carrying this run's values into a reply that was seen in another.

use regex::{Captures, Regex};
use trodden_traffic::{Ledger, Parsed, Reply, route};

/// A shorter text could be a part of anything, so it is replaced only as an id.
const SHORTEST_TEXT: usize = 6;

/// What the good run had, and what this run has in its place.
#[derive(Debug, Default)]
struct Changes {
    texts: Vec<(String, String)>,
    ids: Vec<(String, String)>,
}

/// `then` is a message of the good run with that run's ledger, and `now` the same of this one. The `stale` ids give
/// way to ones that no record has.
pub(crate) fn replay(reply: &Reply, then: (&Parsed, &Ledger), now: (&Parsed, &Ledger), stale: &[&String]) -> Reply {
    let mut changes = Changes::between(then, now);
    let is_the_apps = |id: &&&String| !now.0.carries(id) && !now.1.is_unique(id);
    changes.ids.splice(..0, stale.iter().filter(is_the_apps).map(|id| ((*id).clone(), unused_like(id))));
    let cookies = now.0.message.header("cookie").unwrap_or_default().split(';');
    let cookies = Vec::from_iter(cookies.filter_map(|pair| pair.trim().split('=').next()));
    let carry = |(name, value): &(String, String)| match name.to_lowercase().as_str() {
        "content-encoding" | "content-length" | "transfer-encoding" | "etag" => None,
        // A cookie that this run has already, such as its session, is not set again.
        "set-cookie" if value.split('=').next().is_some_and(|cookie| cookies.contains(&cookie)) => None,
        _ => Some((name.clone(), changes.apply(value))),
    };
    let body = std::str::from_utf8(&reply.body).map_or_else(|_| reply.body.clone(), |text| changes.apply(text).into());
    Reply { status: reply.status, headers: reply.headers.iter().filter_map(carry).collect(), body }
}

/// An id of the same form, which the app has not given out.
fn unused_like(id: &str) -> String {
    const FAR_AHEAD: u64 = 700_000;
    let next_digit = |c: char| c.to_digit(10).and_then(|digit| char::from_digit((digit + 1) % 10, 10)).unwrap_or(c);
    // The last part of a UUID says nothing of its version.
    let (head, tail) = id.split_at(id.rfind('-').unwrap_or(0));
    match id.parse::<u64>() {
        Ok(number) => number.saturating_add(FAR_AHEAD).to_string(),
        Err(_) => head.chars().chain(tail.chars().map(next_digit)).collect(),
    }
}

/// With the good reply's CORS headers, so that the page gets to see the error.
pub(crate) fn server_error(good: Option<&Reply>) -> Reply {
    let headers = good.into_iter().flat_map(|reply| &reply.headers);
    let cors = headers.filter(|(name, _)| name.to_lowercase().starts_with("access-control-")).cloned();
    let headers = cors.chain([("content-type".to_owned(), "text/plain".to_owned())]).collect();
    Reply { status: 500, headers, body: b"Internal Server Error".into() }
}

impl Changes {
    fn between((then, old): (&Parsed, &Ledger), (now, new): (&Parsed, &Ledger)) -> Self {
        let fields = then.fields.iter().zip(&now.fields).filter(|(a, b)| a.name == b.name && a.value != b.value);
        let (long, short): (Vec<_>, Vec<_>) = fields.partition(|(old, _)| old.value.len() >= SHORTEST_TEXT);
        let texts = long.into_iter().filter(|(it, _)| !it.value.contains(&old.unique));
        let texts = texts.map(|(a, b)| (a.value.clone(), b.value.clone()));
        let in_fields = short.into_iter().filter(|(it, _)| route::is_id_field(&it.name));
        let in_path = route::segments(&then.message.url).into_iter().zip(route::segments(&now.message.url));
        let of_records =
            old.records.iter().zip(&new.records).flat_map(|(a, b)| a.ids.iter().cloned().zip(b.ids.clone()));
        let ids = in_path.chain(in_fields.map(|(a, b)| (a.value.clone(), b.value.clone()))).chain(of_records);
        Self {
            texts: texts.chain([(old.unique.clone(), new.unique.clone())]).collect(),
            ids: ids.filter(|(a, b)| a != b && route::is_id(a) && route::is_id(b)).collect(),
        }
    }

    fn apply(&self, text: &str) -> String {
        static ID: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            Regex::new(r#"(/|=|(?i:id|pk)"?\s*:\s*"?)([\w-]+)"#).expect("the pattern is fixed")
        });
        // In one pass, since this run's id may be the one that the good run had for another record.
        let text = ID.replace_all(text, |found: &Captures| {
            let new = self.ids.iter().find(|(old, _)| *old == found[2]).map_or(&found[2], |(_, new)| new);
            format!("{}{new}", &found[1])
        });
        self.texts.iter().fold(text.into_owned(), |text, (old, new)| text.replace(old, new))
    }
}

#[cfg(test)]
mod tests {
    use trodden_traffic::Message;

    use super::*;

    #[test]
    fn a_reply_gets_this_runs_values_and_leaves_its_session_alone() {
        let request = |id: u32, unique: &str| {
            let message = Message::example(&format!("PUT /v1/books/{id}"), &format!(r#"{{"title":"Mug {unique}"}}"#));
            Parsed::new(Message { headers: vec![("Cookie".into(), "sid=mine".into())], ..message })
        };
        let header = |name: &str, value: &str| (name.to_owned(), value.to_owned());
        let seen = Reply {
            status: 200,
            headers: vec![
                header("Location", "/books/12/"),
                header("Set-Cookie", "sid=old"),
                header("Set-Cookie", "flash=Mug+aaa111"),
            ],
            body: r#"{"id": 12, "pages": 12, "next": "/books/123", "title": "Mug aaa111"}"#.into(),
        };
        let (then, now) = (request(12, "aaa111"), request(13, "bbb222"));
        let reply = replay(&seen, (&then, &Ledger::new("aaa111")), (&now, &Ledger::new("bbb222")), &[]);
        assert_eq!(reply.headers, [header("Location", "/books/13/"), header("Set-Cookie", "flash=Mug+bbb222")]);
        assert_eq!(reply.text(), r#"{"id": 13, "pages": 12, "next": "/books/123", "title": "Mug bbb222"}"#);
    }
}
