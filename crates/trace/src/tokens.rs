//! The tokens in a trace that nobody has named as secrets. They are known by the names that they go under.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use trodden_common::is_key;
use trodden_traffic::{Message, Parsed, unique};

use crate::model::{SocketMessage, Trace};

/// An app that hands out more is listing its data.
const MOST_TOKENS: usize = 200;

/// A name and its value, as scripts, addresses and markup have them.
static SPELLINGS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r#"(?<name>[\w-]+)\\*["']?\s*[:=]\s*\\*["']?(?<value>[\w+/.~%-]{16,}=*)"#,
        r#"name=["'](?<name>[\w\[\]-]+)["'][ -;=?-~\s]*?\s(?:value|content)=["'](?<value>[\w+/.~=-]{16,})"#,
        r#"(?:value|content)=["'](?<value>[\w+/.~=-]{16,})["'][ -;=?-~\s]*?\sname=["'](?<name>[\w\[\]-]+)"#,
    ]
    .map(|pattern| Regex::new(&format!("(?-u){pattern}")).expect("the pattern is fixed"))
});

pub(crate) fn find(trace: &Trace) -> Vec<String> {
    let mut fields = Vec::new();
    for request in &trace.requests {
        fields.extend(request.sent().fields.into_iter().chain(request.received()).map(|it| (it.name, it.value)));
        fields.extend(request.request_headers.iter().chain(&request.response_headers).cloned());
        // What is whole JSON has been taken apart above.
        let texts = request.response_body.iter().filter(|body| body.is_cut || !request.media_type.ends_with("json"));
        fields.extend(texts.flat_map(|body| named_in(&body.text)));
    }
    for SocketMessage { url, body, .. } in &trace.socket_messages {
        let message = Message { url: url.clone(), ..Message::default() };
        fields
            .extend(Parsed::new(message).fields.into_iter().map(|it| (it.name, it.value)).chain(named_in(&body.text)));
    }
    fields.extend(trace.console.iter().flat_map(|line| named_in(&line.text)));
    for document in &trace.snapshots {
        document.root.visit(&mut |element| {
            fields.extend(element.attribute("name").map(str::to_owned).zip(element.value.clone()));
            for (name, value) in
                element.attributes.iter().filter(|(name, _)| !["class", "style", "d"].contains(&&**name))
            {
                fields.extend(named_in(value).chain(is_key(name, value).then(|| (name.clone(), value.clone()))));
            }
        });
    }
    let is_one = |(name, value): &(String, String)| {
        is_key(name.rsplit('/').next().unwrap_or_default(), value) && !unique::is_in(value, &trace.unique)
    };
    let tokens = BTreeSet::from_iter(fields.into_iter().filter(is_one).map(|(_, value)| value));
    tokens.into_iter().take(MOST_TOKENS).collect()
}

fn named_in(text: &str) -> impl Iterator<Item = (String, String)> {
    let found = SPELLINGS.iter().flat_map(move |spelling| spelling.captures_iter(text));
    found.map(|it| (it["name"].to_owned(), it["value"].to_owned()))
}
