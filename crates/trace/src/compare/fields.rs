//! Comparing what two requests or two replies say. All the items of a list go by one name, since their order and their
//! number change with the data.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use trodden_traffic::{Parsed, route};

use super::{UNIQUE, quote, without_numbers};
use crate::model::Trace;

#[derive(Default)]
pub(super) struct Fields {
    /// Each name's values. A null is empty.
    values: BTreeMap<String, Vec<String>>,
    /// How many items each list has.
    lists: BTreeMap<String, usize>,
}

pub(super) struct FieldChange {
    /// Follows "was sent" or "was answered".
    pub text: String,
    pub cause: String,
    /// Something is missing that was there, and not merely another value.
    pub is_loss: bool,
    /// Its name and its values.
    pub about: Vec<String>,
}

pub(super) fn of_request(trace: &Trace, sent: &Parsed) -> Fields {
    let mut fields = Fields::default();
    for field in sent.fields.iter().filter(|field| !field.is_token()) {
        fields.values.entry(field.plain_name().replace('/', ".")).or_default().push(trace.general(&field.value));
    }
    fields
}

pub(super) fn of_json(trace: &Trace, json: &Value) -> Fields {
    fn add(name: String, json: &Value, trace: &Trace, fields: &mut Fields) {
        match json {
            Value::Array(items) => {
                *fields.lists.entry(name.clone()).or_default() += items.len();
                items.iter().for_each(|item| add(format!("{name}[]"), item, trace, fields));
            }
            Value::Object(entries) => entries.iter().for_each(|(key, item)| {
                let key = if route::is_number(key) || key.len() > 30 { "*".into() } else { trace.general(key) };
                add(if name.is_empty() { key } else { format!("{name}.{key}") }, item, trace, fields);
            }),
            Value::Null => fields.values.entry(name).or_default().push(String::new()),
            Value::String(text) => fields.values.entry(name).or_default().push(trace.general(text)),
            other => fields.values.entry(name).or_default().push(other.to_string()),
        }
    }
    let mut fields = Fields::default();
    add(String::new(), json, trace, &mut fields);
    fields
}

pub(super) fn changes(now: &Fields, then: &Fields) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    let emptied =
        Vec::from_iter(now.lists.iter().filter(|(_, count)| **count == 0).map(|(name, _)| format!("{name}[]")));
    let is_in_emptied = |name: &str| emptied.iter().any(|list| name.starts_with(list));
    for (name, before) in &then.lists {
        let Some(count) = now.lists.get(name).filter(|count| *count != before) else { continue };
        let place = if name.is_empty() { String::new() } else { format!(" in `{name}`") };
        let items = |fields: &Fields| {
            let inner = fields.values.iter().filter(|(inner, _)| inner.starts_with(&format!("{name}[]")));
            Vec::from_iter(inner.flat_map(|(_, values)| values.clone()))
        };
        let own = |fields: &Fields| items(fields).into_iter().filter(|it| it.contains(UNIQUE)).min_by_key(String::len);
        let (own_now, own_then) = (own(now), own(then));
        let (about, remark) = match (own_now, own_then) {
            (None, Some(own)) => (vec![own.clone()], format!(", and {} is missing", quote(&own))),
            (Some(own), None) => (vec![own.clone()], format!(", and {} is among them", quote(&own))),
            _ => (if *count == 0 { items(then) } else { Vec::new() }, String::new()),
        };
        changes.push(FieldChange {
            text: format!("with {}{place}, where it had {before}{remark}", trodden_common::count(*count, "item")),
            cause: format!("{name} has {} items{remark}", if *count == 0 { "no" } else { "other" }),
            is_loss: *count == 0 || !remark.is_empty(),
            about,
        });
    }
    for (name, before) in then.values.iter().filter(|(name, _)| !is_in_emptied(name)) {
        let about = |values: &[&String]| {
            let own = name.rsplit('.').next().unwrap_or_default().replace('_', " ");
            values.iter().map(|it| (*it).clone()).chain([own]).collect()
        };
        let Some(values) = now.values.get(name) else {
            let is_heir =
                |(other, values): &(&String, &Vec<String>)| *values == before && !then.values.contains_key(*other);
            let text = match now.values.iter().find(is_heir) {
                Some((heir, _)) => format!("with `{heir}` in place of `{name}`"),
                None => format!("without `{name}`"),
            };
            let is_loss = before.iter().any(|value| !value.is_empty());
            changes.push(FieldChange {
                text,
                cause: format!("lacks {name}"),
                is_loss,
                about: about(&Vec::from_iter(before)),
            });
            continue;
        };
        let (had, has) = (BTreeSet::from_iter(before), BTreeSet::from_iter(values));
        let is_own = |value: &&&String| value.contains(UNIQUE);
        let gone = || had.difference(&has);
        let Some(old) = gone()
            .find(is_own)
            .or(before.first().filter(|first| **first != values[0]).as_ref())
            .or(gone().next())
            .copied()
        else {
            continue;
        };
        let new = has.difference(&had).find(is_own).or(has.difference(&had).next());
        // What the flow has entered is the same in every run, but for its ids and times.
        let has_lost_own = old.contains(UNIQUE) && !has.iter().any(|it| without_numbers(it) == without_numbers(old));
        let is_loss = has_lost_own || has.iter().all(|it| it.is_empty());
        let text = match new.filter(|new| before.len() == 1 || new.contains(UNIQUE) || has.len() == 1) {
            Some(new) if new.is_empty() => format!("with `{name}` empty, where it was {}", quote(old)),
            Some(new) => format!("with `{name}` {}, where it was {}", quote(new), quote(old)),
            None if *old == before[0] && !has_lost_own => {
                format!("with {} as the first `{name}`, where that was {}", quote(&values[0]), quote(old))
            }
            None => format!("with no `{name}` that is {}", quote(old)),
        };
        let cause = format!("{name} {}", if is_loss { "is lost" } else { "differs" });
        changes.push(FieldChange {
            text,
            cause,
            is_loss,
            about: about(&Vec::from_iter(gone().copied().take(50).chain(values.first()))),
        });
    }
    changes
}
