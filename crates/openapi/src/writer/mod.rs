//! One operation's flow: it makes the records that the operation needs, calls it, reads the effect back, and cleans up.
//!
//! Each of its writes makes a record, or is at or inside one that it has made.

mod bodies;
mod consent;
mod keys;
mod reading;
mod records;
mod requests;

use serde_json::Value;
use trodden_common::pattern;
use trodden_flow::{Action, Flow, List, Method, Request, Step, fs, template};
use url::Url;

use self::records::{Address, Record};
use crate::creators::Creator;
use crate::document::Api;
use crate::operation::{Operation, find};

#[derive(Clone)]
pub struct Writer<'a> {
    api: &'a Api,
    operations: &'a [Operation<'a>],
    creators: &'a [Creator<'a>],
    base: String,
    /// Why no data may be changed, if that is so.
    no_writes: Option<&'a str>,
    is_set: &'a dyn Fn(&str) -> bool,
    steps: Vec<Step>,
    details: Vec<String>,
    /// The oldest first.
    records: Vec<Record<'a>>,
    /// The paths at which records are being made.
    making: Vec<&'a str>,
}

pub struct Written {
    pub flow: Flow,
    pub details: Vec<String>,
}

type Refusable<T> = Result<T, String>;

impl<'a> Writer<'a> {
    /// A path in the app's address comes before the document's.
    pub fn new(
        api: &'a Api,
        operations: &'a [Operation<'a>],
        creators: &'a [Creator<'a>],
        app: &Url,
        no_writes: Option<&'a str>,
        is_set: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let given = app.path().trim_end_matches('/');
        let is_in_paths = operations.iter().all(|it| it.path.starts_with(&format!("{given}/")));
        let base = template::escape(&if is_in_paths { api.base_path() } else { given.to_owned() });
        Self {
            api,
            operations,
            creators,
            base,
            no_writes,
            is_set,
            steps: Vec::new(),
            details: Vec::new(),
            records: Vec::new(),
            making: Vec::new(),
        }
    }

    pub fn write(mut self, operation: &'a Operation<'a>) -> Refusable<Written> {
        match self.creators.iter().find(|it| std::ptr::eq(it.operation, operation)) {
            Some(creator) => _ = self.create(creator)?,
            None => self.call(operation)?,
        }
        let deleted = Some(&*operation.shape).filter(|_| operation.method == Method::Delete && operation.is_item());
        let made = self.records.iter().filter(|it| it.maker.is_some()).count();
        // A record that the flow deletes is cleaned up only after a failure, and that is a choice for all of them or none.
        let cleanup = self.clean_up(deleted.filter(|_| made > 1));
        self.drop_unused_values(&cleanup);
        let touched = List(vec![format!(
            "api {}",
            operation
                .shape
                .split('/')
                .find(|it| !it.is_empty() && !pattern(r"^(api|v\d+)$").is_match(it))
                .unwrap_or("/")
        )]);
        let writes = operation.writes() || made > 0;
        let tags = operation.written["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).map(fs::slug);
        let flow = Flow {
            name: operation.title(),
            goal: Some(format!(
                "{} answers with the status and the schema that the API's document gives",
                operation.line()
            )),
            tags: List(std::iter::once("api".to_owned()).chain(tags).collect()),
            reads: if writes { List::default() } else { touched.clone() },
            writes: if writes { touched } else { List::default() },
            cleanup_unless_passed: deleted.is_some() && made == 1 && !cleanup.is_empty(),
            steps: self.steps,
            cleanup,
            ..Flow::default()
        };
        Ok(Written { flow, details: self.details })
    }

    /// For an operation that makes no record.
    fn call(&mut self, operation: &'a Operation<'a>) -> Refusable<()> {
        self.check_may_call(operation)?;
        let keys = self.keys_for(&operation.shape, &operation.path_parameters(), operation.writes())?;
        let (addresses, before) = match self.held_at(&operation.shape) {
            Some((record, _)) => (record.addresses.clone(), record.sent.clone()),
            None => (vec![Address { shape: operation.shape.clone(), keys: keys.clone() }], Value::Null),
        };
        let mut request = self.request(operation, &keys)?;
        let sent = self.add_change(operation, &keys, &mut request)?;
        if operation.method == Method::Get {
            request.expect.json = self.echo(operation, &before);
            // Its record has just been read back in the same way.
            self.steps.pop_if(|it| request_of(it) == Some(&request));
        }
        self.steps.push(Action::Request(request).into());
        match operation.method {
            _ if !operation.writes() => {}
            Method::Delete if operation.is_item() && self.expect_absent(&addresses, "See that it is gone") => {}
            Method::Delete => self.note_unread(),
            _ => self.read_change(&addresses, &before, &sent),
        }
        if operation.method == Method::Post && (operation.says_created() || operation.answers("202")) {
            self.details.push("if the call makes a record outside the flow's own, each run leaves that behind".into());
        }
        Ok(())
    }

    /// Deletes the flow's records, the newest first, except the one at `spared`.
    fn clean_up(&mut self, spared: Option<&str>) -> Vec<Step> {
        let mut cleanup = Vec::new();
        for Record { maker, addresses, .. } in self.records.clone().into_iter().rev() {
            let Some(maker) = maker.filter(|_| addresses.iter().all(|it| Some(&*it.shape) != spared)) else { continue };
            match addresses.iter().find_map(|it| self.deletion_at(it)) {
                Some(request) => cleanup.push(Action::Request(request).into()),
                // It goes with the record around it, or that one is said to stay.
                None if self.is_inside_own(&maker.operation.shape) && !maker.is_keyed_by_path() => {}
                None => self.details.push(format!(
                    "each run leaves the record that {} makes, since the document offers no way to delete it",
                    maker.operation.line()
                )),
            }
        }
        cleanup
    }

    /// Nothing, if it would need further steps.
    fn deletion_at(&self, address: &Address) -> Option<Request> {
        let (mut trial, deleter) = (self.clone(), self.find(Method::Delete, &address.shape)?);
        let mut request = trial.request(deleter, &address.keys).ok()?;
        trial.add_change(deleter, &address.keys, &mut request).ok()?;
        (trial.steps.len() == self.steps.len()).then(|| Request { expect: Default::default(), ..request })
    }

    /// A value that a reply lacks fails its step, and a record's keys are stored for all of its paths.
    fn drop_unused_values(&mut self, cleanup: &[Step]) {
        let all = Vec::from_iter(self.steps.iter().chain(cleanup).filter_map(request_of));
        let text = serde_json::to_string(&all).unwrap_or_default();
        for step in &mut self.steps {
            if let Action::Request(request) = &mut step.action {
                request.store.retain(|name, _| text.contains(&template::placeholder(name)));
            }
        }
    }

    fn find(&self, method: Method, shape: &str) -> Option<&'a Operation<'a>> {
        find(self.operations, method, shape)
    }
}

fn request_of(step: &Step) -> Option<&Request> {
    match &step.action {
        Action::Request(request) => Some(request),
        _ => None,
    }
}
