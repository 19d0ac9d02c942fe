//! Values that a flow reads off a page or a reply, and later sends as keys. They are secrets from the moment they are read.

use trodden_common::is_key;
use trodden_flow::{Action, Request, template};
use trodden_traffic::json_fields;

use crate::execution::Execution;

impl Execution<'_> {
    pub(crate) fn store(&mut self, variable: &str, value: String) {
        let mut sent = self.plan.steps.iter().flat_map(|planned| named_values(&planned.step.action));
        if sent.any(|(name, written)| template::names(&written).any(|it| it == variable) && is_key(&name, &value)) {
            self.masker.add_credentials(std::slice::from_ref(&value));
        }
        self.scope.store(variable, value);
    }
}

/// What a step sends, as it is written, each with what it is called there.
fn named_values(action: &Action) -> Vec<(String, String)> {
    let query = |url: &str| {
        let pairs = url.split(['?', '&', '#']).skip(1).filter_map(|pair| pair.split_once('='));
        Vec::from_iter(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())))
    };
    match action {
        Action::Goto(goto) => query(&goto.url),
        Action::Request(Request { url, message, form, multipart, auth, .. }) => {
            let bearer = auth.iter().flat_map(|it| it.bearer.clone()).map(|it| ("token".to_owned(), it));
            let in_json = message.json.iter().flat_map(json_fields).map(|field| (field.name, field.value));
            query(url)
                .into_iter()
                .chain(message.headers.clone())
                .chain(form.clone())
                .chain(multipart.clone())
                .chain(bearer)
                .chain(in_json)
                .collect()
        }
        Action::Use(other) => other.with.clone().into_iter().collect(),
        _ => {
            let fields = trodden_project::passwords::inputs(action).into_iter();
            fields.map(|field| (field.target.to_string(), field.value)).collect()
        }
    }
}
