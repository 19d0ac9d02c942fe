//! The values of placeholders during one attempt.

use std::collections::HashMap;

use indexmap::IndexMap;
use trodden_flow::Plan;
use trodden_flow::template::{self, Context, UNIQUE};

#[derive(Default)]
pub struct Scope {
    pub unique: String,
    environment: HashMap<String, String>,
    /// Shared by the flow and those that it uses, so that a part can hand a value back.
    pub stored: HashMap<String, String>,
    /// The parameters of the flow itself, and those that each `use` step passed.
    params: HashMap<Option<usize>, IndexMap<String, String>>,
}

impl Scope {
    pub fn new(plan: &Plan, environment: &HashMap<String, String>, unique: String) -> Self {
        let mut scope = Self { unique, environment: environment.clone(), ..Self::default() };
        let fill = |default: &str| template::fill_text(default, Context::Plain, &|name| scope.value(name, None)).ok();
        let defaults =
            plan.file.flow.params.iter().filter_map(|(name, default)| Some((name.clone(), fill(default.as_ref()?)?)));
        let defaults = defaults.collect();
        scope.params.insert(None, defaults);
        scope
    }

    /// The value of `name` for a step that the `use` step at `within` brought in.
    pub fn value(&self, name: &str, within: Option<usize>) -> Option<String> {
        let param = self.params.get(&within).and_then(|params| params.get(name));
        param
            .or((name == UNIQUE).then_some(&self.unique))
            .or(self.stored.get(name))
            .or(self.environment.get(name))
            .cloned()
    }

    pub fn is_stored(&self, name: &str) -> bool {
        self.stored.contains_key(name)
    }

    pub fn store(&mut self, name: &str, value: String) {
        self.stored.insert(name.to_owned(), value);
    }

    pub fn pass(&mut self, use_step: usize, params: IndexMap<String, String>) {
        self.params.insert(Some(use_step), params);
    }
}
