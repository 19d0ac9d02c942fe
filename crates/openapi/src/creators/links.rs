//! What a reply's `links` say of the keys in another operation's path.

use serde_json::Value;

use super::{Key, fields_for};
use crate::creators::Candidate;
use crate::operation::Operation;

impl Candidate<'_> {
    /// The keys that a link gives a path, if the last of them can be the new record's own.
    pub(super) fn linked_keys(&self, shape: &str) -> Option<Vec<Key>> {
        let links = self.operation.good_replies().filter_map(|it| it["links"].as_object()).flatten();
        links.map(|(_, link)| self.api.resolve(link)).find_map(|link| {
            let target = self.operations.iter().find(|it| it.shape == shape && self.leads_to(link, it))?;
            let keys = target.path_parameters().into_iter().enumerate().map(|(at, it)| {
                let given = link["parameters"].get(it.name).or(link["parameters"].get(format!("path.{}", it.name)));
                given.map_or_else(|| self.shared_key(shape, at), |it| self.key_in(it.as_str()?))
            });
            keys.collect::<Option<Vec<_>>>().filter(|keys| keys.last().is_some_and(|it| self.can_be_own(it)))
        })
    }

    fn leads_to(&self, link: &Value, operation: &Operation<'_>) -> bool {
        match link["operationRef"].as_str() {
            Some(reference) => std::ptr::eq(self.api.resolve(self.api.follow(reference)), operation.written),
            None => link["operationId"].is_string() && link["operationId"] == operation.written["operationId"],
        }
    }

    fn key_in(&self, expression: &str) -> Option<Key> {
        if let Some(name) = expression.strip_prefix("$request.path.") {
            return self.operation.path_parameters().iter().position(|it| it.name == name).map(Key::Path);
        }
        let (source, pointer) = expression.split_once("#/").filter(|(_, it)| !it.contains(['.', '~']))?;
        match source {
            "$response.body" => Some(Key::Reply(pointer.replace('/', "."))),
            "$request.body" => Some(Key::Sent(pointer.to_owned())),
            _ => None,
        }
    }

    /// A `parent.id`, or a `parent_id` that the request gave, is an older record's.
    fn can_be_own(&self, key: &Key) -> bool {
        let field = match key {
            Key::Path(_) => return false,
            Key::Sent(field) => field,
            Key::Reply(place) => place.strip_prefix(&self.reply.place_of("")).unwrap_or(place),
        };
        let is_reference = field != "id" && fields_for(field).contains(&"id".to_owned());
        !(field.contains('.') || (is_reference && self.body.all.contains_key(field)))
    }
}
