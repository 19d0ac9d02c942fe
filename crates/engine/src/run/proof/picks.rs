//! Which records an address or a request is about.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use trodden_browser::Outgoing;

use super::body::Body;
use super::writes::{aims, is_id, is_number, names_action, path_of, query_of, says, words_of};
use crate::pattern::pattern;

static INLINE_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bid\s*:\s*"?([\w=-]+)"#));

/// An id, and what it is an id of: the part of the path before it, or the name of its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::run) struct Pick {
    kind: String,
    pub id: String,
}

pub(in crate::run) struct Picks {
    pub ids: Vec<String>,
    /// Its other values, one of which may be a record's name.
    pub texts: Vec<String>,
}

impl Pick {
    pub fn new(kind: &str, id: &str) -> Self {
        Self { kind: singular(kind), id: id.to_owned() }
    }

    /// The record that a page is about, by its fragment, its query or its path.
    pub fn in_address(address: &str) -> Option<Self> {
        let url = url::Url::parse(address).ok()?;
        let route = url.fragment().filter(|it| it.contains('/')).and_then(|it| it.split('?').next());
        let in_query = || url.query_pairs().find(|(name, _)| aims(name) && !names_action(name));
        (route.and_then(Self::in_path))
            .or_else(|| in_query().map(|(name, id)| Self::new(&name, &id)))
            .or_else(|| Self::in_path(url.path()))
    }

    /// The last id, unless the path goes on to a collection below it, as `/shelves/3/notes` does.
    fn in_path(path: &str) -> Option<Self> {
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let at = parts.iter().rposition(|part| is_id(part))?;
        let is_many =
            |part: &str| part.ends_with('s') || words_of(part).iter().any(|it| ["bulk", "batch"].contains(&&**it));
        let id = parts[at].strip_suffix(".json").unwrap_or(parts[at]);
        match parts[at + 1..] {
            [] => {}
            [next] if !is_many(next) => {}
            _ => return None,
        }
        Some(Self::new(parts[..at].last().unwrap_or(&""), id))
    }
}

impl Picks {
    /// `known` adds the names of fields that hold ids. `is_own` decides between a record and its parent.
    pub fn of(request: &Outgoing, known: &[Pick], is_own: impl Fn(&str) -> bool) -> Self {
        let (path, body) = (path_of(&request.url), Body::of(request));
        let is_rpc = body.get("/jsonrpc").is_some();
        let mut fields = BTreeMap::<String, Vec<String>>::new();
        for (name, value) in body.fields().into_iter().chain(query_of(request)) {
            if name == "/query" {
                fields.entry("id".into()).or_default().extend(INLINE_ID.captures_iter(&value).map(|it| it[1].into()));
            } else if !(value.is_empty() || names_action(&name) || (is_rpc && name == "/id")) {
                fields.entry(without_indexes(&name)).or_default().push(value);
            }
        }
        let holds_ids = |name: &str| {
            let last = name.rsplit('/').next().unwrap_or_default();
            last.is_empty() || last == "params" || is_id_field(name) || known.iter().any(|it| it.kind == singular(last))
        };
        let (lists, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(name, _)| holds_ids(name));
        let lists: Vec<(String, Vec<String>)> = lists
            .into_iter()
            .map(|(name, values)| (name, values.iter().flat_map(|it| it.split(',')).map(str::to_owned).collect()))
            .collect();
        let last_in_path = path.split('/').rfind(|part| is_id(part));
        let mut ids = match (Pick::in_path(&path), last_in_path) {
            (Some(pick), _) => vec![pick.id],
            (None, Some(parent)) if is_own(parent) => vec![parent.to_owned()],
            _ => {
                // Beside a known id, `shelf_id` says only where the record is.
                let has_own = lists.iter().any(|(_, ids)| ids.iter().any(|id| is_own(id)));
                let counts = |name: &str, ids: &[String]| !has_own || aims(name) || ids.iter().any(|id| is_own(id));
                lists.into_iter().filter(|(name, ids)| counts(name, ids)).flat_map(|(_, ids)| ids).collect()
            }
        };
        ids.sort();
        ids.dedup();
        let texts = others.into_iter().filter(|(name, _)| !super::reads::asks(name)).flat_map(|(_, values)| values);
        Self { ids, texts: texts.filter(|text| !text.contains('/')).collect() }
    }
}

/// Such as `id`, `noteIds` or `note_id`.
pub(in crate::run) fn is_id_field(name: &str) -> bool {
    let is_id_word = |word: &String| ["id", "ids", "pk", "uuid", "slug"].contains(&&**word);
    !names_action(name) && (aims(name) || words_of(name).last().is_some_and(is_id_word))
}

/// True if it says that it is for all records, whichever it names besides.
pub(in crate::run) fn is_sweeping(request: &Outgoing) -> bool {
    let is_all = |(name, value): &(String, String)| {
        let is_off = ["0", "false", "off", "no", "null"].contains(&&*value.to_lowercase());
        !is_off && words_of(name).last().is_some_and(|word| word == "all")
    };
    says(request, &["all"]) || Body::of(request).fields().iter().chain(&query_of(request)).any(is_all)
}

/// One name for all the items of a list.
pub(super) fn without_indexes(name: &str) -> String {
    let parts = name.split(['/', '[', ']']).filter(|part| !part.is_empty() && !is_number(part));
    parts.collect::<Vec<_>>().join("/")
}

fn singular(name: &str) -> String {
    without_indexes(name).rsplit('/').next().unwrap_or_default().trim_end_matches('s').to_lowercase()
}
