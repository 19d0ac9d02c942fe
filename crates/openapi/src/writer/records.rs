//! The records that a flow's paths name: those that it makes, and for reading, those that are there already.

use serde_json::Value;
use trodden_common::singular;
use trodden_flow::{Action, Method, Request, fs, template};

use crate::creators::{Creator, Fields, Home, Key, fields_for};
use crate::operation::{Operation, PathParameter, subject_of};
use crate::samples::{Sampler, UNIQUE, allows_unique, as_text, given_by, is_marked};
use crate::writer::{Refusable, Writer};

/// Records that need other records first.
const LONGEST_CHAIN: usize = 5;
const NOT_OWN: &str = "the flow could only change a record that it has not made";

#[derive(Clone)]
pub(super) struct Record<'a> {
    /// Absent for one that was there already.
    pub maker: Option<&'a Creator<'a>>,
    pub addresses: Vec<Address>,
    pub sent: Value,
}

#[derive(Clone)]
pub(super) struct Address {
    pub shape: String,
    /// As a flow writes them.
    pub keys: Vec<String>,
}

impl<'a> Writer<'a> {
    /// The newest record at that path, and its keys.
    pub(super) fn held_at(&self, shape: &str) -> Option<(&Record<'a>, &[String])> {
        let mut all = self.records.iter().rev();
        all.find_map(|record| Some((record, &*record.addresses.iter().find(|it| it.shape == shape)?.keys)))
    }

    /// True if the path lies inside a record that the flow has made.
    pub(super) fn is_inside_own(&self, shape: &str) -> bool {
        subject_of(shape).and_then(|it| self.held_at(it)).is_some_and(|(record, _)| record.maker.is_some())
    }

    /// The keys of a path's parameters. With `is_own`, the last record that they name is one that the flow has made.
    pub(super) fn keys_for(
        &mut self,
        shape: &str,
        parameters: &[PathParameter<'_>],
        is_own: bool,
    ) -> Refusable<Vec<String>> {
        let (Some(item), Some((last, outer))) = (subject_of(shape), parameters.split_last()) else {
            return if is_own { Err(NOT_OWN.into()) } else { Ok(Vec::new()) };
        };
        if let Some((_, keys)) = self.held_at(item).filter(|(it, _)| !is_own || it.maker.is_some()) {
            return Ok(keys.to_vec());
        }
        let why_not = match self.make_one_at(item) {
            Ok(keys) => return Ok(keys),
            Err(why) => why,
        };
        let otherwise =
            if is_own { NOT_OWN } else { "the document has no example of it, and no way to make or list one" };
        let refusal = format!("`{}`: {}", last.name, why_not.as_deref().unwrap_or(otherwise));
        if is_own {
            return Err(refusal);
        }
        let around = &item[..item.len() - "{}".len()];
        let mut keys = self.keys_for(around, outer, false)?;
        let schema = self.api.schema_of_parameter(last.written);
        if self.api.example_of(last.written).or_else(|| given_by(&schema)).is_some() {
            keys.push(Sampler::new(self.api, false).of_parameter(last.written));
            return Ok(keys);
        }
        // The lists of a new record are empty.
        let lister = self.find(Method::Get, around.trim_end_matches('/')).filter(|_| !self.is_inside_own(around));
        let lister = lister.ok_or(&refusal)?;
        let place = self.place_of_key(lister.reply_schema(), last.name, 3).ok_or(refusal)?;
        let mut request = self.request(lister, &keys)?;
        keys.push(self.store(&mut request, item, &place));
        self.steps.push(Action::Request(request).into());
        let addresses = vec![Address { shape: item.to_owned(), keys: keys.clone() }];
        self.records.push(Record { maker: None, addresses, sent: Value::Null });
        Ok(keys)
    }

    /// Fails with the reason of the first operation that could have made one, if there is any.
    fn make_one_at(&mut self, item: &str) -> Result<Vec<String>, Option<String>> {
        let is_for_it =
            |it: &&Creator<'_>| it.homes.iter().any(|home| home.shape == item) || it.lost_at.as_deref() == Some(item);
        let mut why_not = None;
        let mut creators = Vec::from_iter(self.creators.iter().filter(is_for_it));
        creators.sort_by_key(|it| it.homes.iter().any(|home| home.shape == item && home.is_elsewhere));
        for creator in creators {
            let mut trial = self.clone();
            let made = trial.create(creator).and_then(|record| {
                let address = record.addresses.into_iter().find(|it| it.shape == item);
                address.ok_or_else(|| no_key_from(creator.operation))
            });
            match made {
                Ok(address) => {
                    *self = trial;
                    return Ok(address.keys);
                }
                Err(why) => _ = why_not.get_or_insert(why),
            }
        }
        Err(why_not)
    }

    /// Makes a record, and reads it back.
    pub(super) fn create(&mut self, creator: &'a Creator<'a>) -> Refusable<Record<'a>> {
        let operation = creator.operation;
        self.check_may_create(creator)?;
        if self.making.contains(&operation.path) || self.making.len() == LONGEST_CHAIN {
            return Err("its records need each other".into());
        }
        self.making.push(operation.path);
        let keys = self.keys_to_create_at(creator)?;
        let mut request = self.request(operation, &keys)?;
        let sent = self.add_new_record(creator, &keys, &mut request)?;
        self.making.pop();

        let address_in = |is_elsewhere: bool, request: &mut Request| {
            let home = creator.homes.iter().find(|it| it.is_elsewhere == is_elsewhere)?;
            self.address_at(home, &keys, &sent, request)
        };
        let mut addresses = Vec::from_iter(address_in(false, &mut request));
        let elsewhere = address_in(true, &mut request);
        self.steps.push(Action::Request(request).into());
        let confirmed = elsewhere.and_then(|it| self.confirm(creator, it, &sent));
        if confirmed.is_none() && !self.read_back(&addresses, &sent) && !self.find_in_list(operation, &keys, &sent) {
            self.details.push(format!("what {} stores cannot be read back", operation.line()));
        }
        addresses.extend(confirmed);
        let has_path = creator.lost_at.is_some() || !creator.homes.is_empty();
        if addresses.is_empty() && has_path && !self.is_inside_own(&operation.shape) {
            return Err(no_key_from(operation));
        }
        let record = Record { maker: Some(creator), addresses, sent };
        self.records.push(record.clone());
        Ok(record)
    }

    /// A key at another path is the flow's only once the record there has shown this run's value.
    fn confirm(&mut self, creator: &Creator<'_>, mut address: Address, sent: &Value) -> Option<Address> {
        let reader = self.find(Method::Get, &address.shape)?;
        let field = creator.homes.iter().find(|it| it.is_elsewhere)?.key_field()?;
        self.echo(reader, sent).filter(is_marked)?;
        let mut again = self.request(reader, &address.keys).ok()?;
        self.read_back(std::slice::from_ref(&address), sent);
        // A step stores before it checks, so it takes one more to keep an older record's key from cleanup.
        if let Some(key) = address.keys.last_mut().filter(|it| !it.contains(UNIQUE)) {
            let body = Fields::of_body(self.api, creator.operation);
            let shown = Fields::of_record(self.api, reader.reply_schema(), &body, &[field.to_owned()]);
            *key = self.store(&mut again, &address.shape, &shown.place_of(shown.named(field)?));
            again.expect = Default::default();
            self.see("Keep its key, now that it is known to be this run's", again);
        }
        Some(address)
    }

    fn keys_to_create_at(&mut self, creator: &Creator<'a>) -> Refusable<Vec<String>> {
        let (mut shape, mut parameters) = (&*creator.operation.shape, creator.operation.path_parameters());
        let mut own_key = None;
        if let Some(last) = parameters.pop_if(|_| creator.is_keyed_by_path()) {
            let schema = self.api.schema_of_parameter(last.written);
            if !allows_unique(&schema) || schema["type"].as_str().is_some_and(|it| it != "string") {
                return Err(format!("its `{}` cannot be this run's own, so it might replace a record", last.name));
            }
            // Many names may not start with a digit.
            own_key = Some(if schema["maxLength"] == 10 { UNIQUE.to_owned() } else { format!("t{UNIQUE}") });
            shape = &shape[..shape.len() - "{}".len()];
        }
        // What cannot be removed is not added to somebody else's record.
        let stays = creator.homes.iter().all(|it| self.find(Method::Delete, &it.shape).is_none());
        let keys = self.keys_for(shape, &parameters, stays && !parameters.is_empty())?;
        Ok(keys.into_iter().chain(own_key).collect())
    }

    fn address_at(&self, home: &Home, path: &[String], sent: &Value, request: &mut Request) -> Option<Address> {
        let keys = home.keys.iter().map(|key| match key {
            Key::Path(at) => path.get(*at).cloned(),
            Key::Reply(place) if home.is_elsewhere && is_marked(&sent[place]) => Some(as_text(&sent[place])),
            Key::Reply(place) => Some(self.store(request, &home.shape, place)),
            // A key of the flow's own choosing must be this run's, or it could be some other record's.
            Key::Sent(field) => sent[field].as_str().filter(|it| it.contains(UNIQUE)).map(str::to_owned),
        });
        Some(Address { shape: home.shape.clone(), keys: keys.collect::<Option<_>>()? })
    }

    /// Returns the placeholder of the value at that place in the reply.
    fn store(&self, request: &mut Request, item: &str, place: &str) -> String {
        let place = template::escape(place);
        if let Some((name, _)) = request.store.iter().find(|(_, it)| **it == place) {
            return template::placeholder(name);
        }
        let noun = singular(item.rsplit('/').find(|it| !it.contains("{}")).unwrap_or_default());
        let stem = format!("{noun}_{}", place.rsplit('.').next().unwrap_or_default()).to_ascii_lowercase();
        let stem = stem.replace(|c: char| !c.is_ascii_lowercase(), "_");
        let is_free = |name: &String| {
            let mut all = self.steps.iter().filter_map(crate::writer::request_of).chain([&*request]);
            !all.any(|it| it.store.contains_key(name))
        };
        let name = fs::numbered(&stem, "_").find(is_free).expect("the numbers do not end");
        request.store.insert(name.clone(), place);
        template::placeholder(&name)
    }

    /// Where a list has the key that a path calls `name`, within so many wrappers.
    fn place_of_key(&self, schema: &Value, name: &str, depth: usize) -> Option<String> {
        let schema = self.api.flatten(schema);
        let own = fields_for(name).into_iter().find(|key| schema["properties"].get(key).is_some());
        let inner = schema["properties"].as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it));
        let mut inner =
            inner.chain(schema.get("items").map(|it| ("0", it))).filter(|(key, _)| depth > 0 && !key.contains('.'));
        own.or_else(|| inner.find_map(|(key, it)| Some(format!("{key}.{}", self.place_of_key(it, name, depth - 1)?))))
    }
}

fn no_key_from(creator: &Operation<'_>) -> String {
    format!("the flow could not find what {} makes, since the reply's body does not give its key", creator.line())
}
