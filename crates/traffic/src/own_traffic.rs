//! What a page sends when it is merely opened or left alone: a token's refresh, a heartbeat, a read by POST.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::route::is_number;
use crate::text::{carries, is_opaque};
use crate::{Field, Parsed, json_fields};

const MOST_SAMPLES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OwnTraffic {
    /// By signature.
    samples: HashMap<String, Vec<Vec<Field>>>,
    routes: HashSet<String>,
}

impl OwnTraffic {
    pub fn add(&mut self, sent: &Parsed, unique: &str) {
        self.routes.insert(route_key(sent, unique));
        let samples = self.samples.entry(sent.signature(unique)).or_default();
        if samples.len() < MOST_SAMPLES && !samples.contains(&sent.fields) {
            samples.push(sent.fields.clone());
        }
    }

    /// True if the page sends anything to that address by itself.
    pub fn has_route(&self, sent: &Parsed, unique: &str) -> bool {
        self.routes.contains(&route_key(sent, unique))
    }

    /// True if a sample differs from it only in what the page makes up anew each time, such as a time or an address.
    pub fn has_same(&self, sent: &Parsed, unique: &str) -> bool {
        self.has(sent, unique, |_| false)
    }

    /// Like [`Self::has_same`], and numbers and the `typed` values may differ too, as they do for a page of a list.
    pub fn has_similar(&self, sent: &Parsed, unique: &str, typed: &[&str]) -> bool {
        self.has(sent, unique, |value| is_number(value) || typed.iter().any(|typed| carries(value, typed)))
    }

    fn has(&self, sent: &Parsed, unique: &str, may_differ: impl Fn(&str) -> bool) -> bool {
        let is_address = |value: &str| value.starts_with('/') || value.starts_with("http");
        let is_made_up = |value: &str| is_address(value) || (is_opaque(value) && !crate::unique::is_in(value, unique));
        let fits = |sample: &Vec<Field>| {
            sent.fields.iter().all(|field| {
                let mut others = sample.iter().filter(|other| other.plain_name() == field.plain_name());
                may_differ(&field.value)
                    || others.any(|it| it.value == field.value || (is_made_up(&it.value) && is_made_up(&field.value)))
            })
        };
        self.samples.get(&sent.signature(unique)).is_some_and(|samples| samples.iter().any(fits))
    }
}

fn route_key(sent: &Parsed, unique: &str) -> String {
    format!("{}{}", sent.site(), crate::route::template(&sent.message.url, unique))
}

/// True for a reply that hands out a credential: as a cookie, or as a long token.
pub(crate) fn gives_credential(reply: &crate::Reply) -> bool {
    let fields = serde_json::from_slice(&reply.body).map(|json| json_fields(&json)).unwrap_or_default();
    !reply.is_error() && (reply.header("set-cookie").is_some() || fields.iter().any(|it| it.is_token()))
}
