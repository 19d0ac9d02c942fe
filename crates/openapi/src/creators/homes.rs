//! The paths at which a new record is found, and where each of their keys comes from.

use serde_json::Value;
use trodden_common::singular;
use trodden_flow::Method;

use super::{Fields, fields_for};
use crate::creators::Candidate;
use crate::operation::{Operation, PathParameter};

/// What a record is addressed by, where its path's parameter is named after no field. Texts come first.
const KEY_FIELDS: [&str; 8] = ["login", "username", "slug", "name", "code", "uuid", "number", "id"];

pub struct Home {
    pub shape: String,
    /// One for each of its parameters.
    pub keys: Vec<Key>,
    /// Not below the path that creates. The reply could then be an older record, as that of a sign-in is.
    pub is_elsewhere: bool,
}

#[derive(Clone, PartialEq)]
pub enum Key {
    /// That of the creating path, by its place there.
    Path(usize),
    Reply(String),
    Sent(String),
}

impl Home {
    pub(super) fn at(operation: &Operation<'_>) -> Self {
        let keys = (0..operation.path_parameters().len()).map(Key::Path).collect();
        Self { shape: operation.shape.clone(), keys, is_elsewhere: false }
    }

    /// The field that holds the record's own key.
    pub fn key_field(&self) -> Option<&str> {
        match self.keys.last()? {
            Key::Path(_) => None,
            Key::Reply(place) | Key::Sent(place) => place.rsplit('.').next(),
        }
    }
}

/// `/things/{}`, or `/things/{}/{}` if it takes two keys to name one.
pub(super) fn item_below(operations: &[Operation<'_>], collection: &str) -> Option<String> {
    let items = ["/{}", "/{}/{}"].map(|keys| format!("{collection}{keys}"));
    let whole = items.iter().find(|item| operations.iter().any(|it| it.shape == **item));
    whole.or(items.iter().find(|item| operations.iter().any(|it| it.shape.starts_with(*item)))).cloned()
}

/// As the path's `GET` has them, or else any operation at or below it.
pub(super) fn parameters_of<'a>(operations: &'a [Operation<'a>], shape: &str) -> Vec<PathParameter<'a>> {
    let within = operations.iter().filter(|it| it.shape.starts_with(shape));
    let best = within.min_by_key(|it| (it.shape != shape, it.method != Method::Get));
    best.into_iter().flat_map(Operation::path_parameters).take(shape.matches("{}").count()).collect()
}

fn collection_of(shape: &str) -> &str {
    shape.rsplit('/').find(|it| !it.contains("{}")).unwrap_or_default()
}

impl Candidate<'_> {
    pub(super) fn home_below(&self, item: &str) -> Option<Home> {
        // Most replies that a document does not describe are the record. One beside a `Location` is often empty.
        let is_undescribed = self.operation.reply_schema().is_null() && !self.operation.gives_location();
        let assumed = || self.keys_of(item, |_| is_undescribed.then(|| Key::Reply("id".into())));
        Some(Home { shape: item.to_owned(), keys: self.keys_at(item).or_else(assumed)?, is_elsewhere: false })
    }

    /// An item path that shows what it replies with, in a collection of the same name or by a link.
    pub(super) fn home_elsewhere(&self) -> Option<Home> {
        if !self.body.shares_a_field_with(&self.reply) {
            return None;
        }
        let (mut homes, own_id) = (Vec::<Home>::new(), Key::Reply(self.reply.place_of("id")));
        for shape in self.operations.iter().filter(|it| it.is_item()).map(|it| &it.shape) {
            if Some(shape) == self.item.as_ref() || homes.iter().any(|it| it.shape == *shape) {
                continue;
            }
            let linked = self.linked_keys(shape);
            if linked.is_none() && collection_of(shape) != collection_of(&self.operation.shape) {
                continue;
            }
            let shown = self.shown_at(shape);
            let is_same = || shown.as_ref().is_some_and(|it| it.is_same_as(&self.reply));
            let keys = match linked {
                // A link also leads to other records, such as a book's author.
                Some(keys)
                    if keys.last() == Some(&own_id) && shown.as_ref().is_some_and(|it| self.body.is_mostly_in(it)) =>
                {
                    Some(keys)
                }
                _ if is_same() => self.keys_at(shape),
                _ => None,
            };
            homes.extend(keys.map(|keys| Home { shape: shape.clone(), keys, is_elsewhere: true }));
        }
        homes.into_iter().min_by_key(|it| (self.find(Method::Delete, &it.shape).is_none(), it.keys.len()))
    }

    pub(super) fn gives_key_of(&self, item: &str) -> bool {
        parameters_of(self.operations, item).last().is_some_and(|it| named_by(it, &self.reply).is_some())
    }

    fn keys_at(&self, shape: &str) -> Option<Vec<Key>> {
        let by = |choose: &dyn Fn(&PathParameter<'_>, &Fields) -> Option<String>| {
            self.keys_of(shape, |it| {
                let sent = || choose(it, &self.body).filter(|_| self.body.within.is_none()).map(Key::Sent);
                choose(it, &self.reply).map(|field| Key::Reply(self.reply.place_of(&field))).or_else(sent)
            })
        };
        by(&named_by).or_else(|| self.linked_keys(shape)).or_else(|| by(&|it, all| self.hinted_by(it, shape, all)))
    }

    /// `own` finds the last key, and the others are those of the records around it.
    fn keys_of(&self, shape: &str, own: impl Fn(&PathParameter<'_>) -> Option<Key>) -> Option<Vec<Key>> {
        let parameters = parameters_of(self.operations, shape);
        let (last, outer) = parameters.split_last()?;
        let outer = outer.iter().enumerate().map(|(at, it)| self.shared_key(shape, at).or_else(|| self.outer_key(it)));
        outer.chain([own(last)]).collect()
    }

    /// The key at that place, if the path is the same as the creating one up to there.
    pub(super) fn shared_key(&self, shape: &str, at: usize) -> Option<Key> {
        let (start, _) = shape.match_indices("{}").nth(at)?;
        self.operation.shape.starts_with(&shape[..start + 2]).then_some(Key::Path(at))
    }

    fn outer_key(&self, parameter: &PathParameter<'_>) -> Option<Key> {
        let field = self.reply.named(parameter.name).filter(|it| *it != "id")?;
        let inner = Fields::of(self.api, &self.reply.all[field]);
        let place = match inner.all.is_empty() {
            true => field.to_owned(),
            false => format!("{field}.{}", KEY_FIELDS.iter().find(|it| self.fits(parameter, inner.all.get(**it)))?),
        };
        Some(Key::Reply(self.reply.place_of(&place)))
    }

    /// `{repo}` may be described as "name of the repo", and `{book}` in `/books` is what a book is known by.
    fn hinted_by(&self, parameter: &PathParameter<'_>, shape: &str, fields: &Fields) -> Option<String> {
        let description = parameter.written["description"].as_str().unwrap_or_default().to_lowercase();
        let described = description.split(|c: char| !c.is_alphanumeric()).filter(|it| KEY_FIELDS.contains(it));
        let usual: &[&str] = match parameter.name {
            "index" => &["number"],
            name if name == singular(collection_of(shape)) => &["id", "slug", "name"],
            _ => &[],
        };
        let mut all = described.chain(usual.iter().copied());
        all.find(|it| self.fits(parameter, fields.all.get(*it))).map(str::to_owned)
    }

    fn fits(&self, parameter: &PathParameter<'_>, field: Option<&Value>) -> bool {
        field.is_some_and(|it| it["type"] == self.api.schema_of_parameter(parameter.written)["type"])
    }
}

fn named_by(parameter: &PathParameter<'_>, fields: &Fields) -> Option<String> {
    let mut found = fields_for(parameter.name).into_iter().filter_map(|it| fields.named(&it));
    found.find(|it| !fields.all[*it]["properties"].is_object()).map(str::to_owned)
}
