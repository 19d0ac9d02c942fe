//! The values of placeholders during one attempt.

use std::collections::HashMap;

use indexmap::IndexMap;
use trodden_flow::Plan;
use trodden_flow::template::{self, APP_URL, Context, UNIQUE, UNIQUES};
use trodden_traffic::unique;

use crate::settings::AppSettings;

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
    pub fn new(plan: &Plan, app: &AppSettings, unique: String) -> Self {
        let mut scope = Self { unique, environment: app.variables.clone(), ..Self::default() };
        scope.environment.extend(app.environment.variables.clone());
        if let Some(mut url) = app.environment.url.clone() {
            _ = (url.set_username(""), url.set_password(None));
            scope.environment.insert(APP_URL.to_owned(), url.as_str().trim_end_matches('/').to_owned());
        }
        scope.fill_params(plan);
        scope
    }

    /// For what the set-up has stored. It is not the run's own, so a cleanup gets no leave by it.
    pub fn add_values(&mut self, plan: &Plan, values: &HashMap<String, String>) {
        self.environment.extend(values.clone());
        self.params.clear();
        self.fill_params(plan);
    }

    fn fill_params(&mut self, plan: &Plan) {
        let fill = |written: &str| template::fill_text(written, Context::Plain, &|name| self.value(name, None)).ok();
        let params = plan.params().filter_map(|(name, written)| Some((name.clone(), fill(written)?))).collect();
        self.params.insert(None, params);
    }

    /// The value of `name` for a step that the `use` step at `within` brought in.
    pub fn value(&self, name: &str, within: Option<usize>) -> Option<String> {
        let param = self.params.get(&within).and_then(|params| params.get(name));
        param
            .or((name == UNIQUE).then_some(&self.unique))
            .or(self.stored.get(name))
            .or(self.environment.get(name))
            .cloned()
            .or_else(|| unique::family(&self.unique).nth(UNIQUES.iter().position(|it| *it == name)?))
    }

    /// The value of `{{unique}}`, and of those of its kin that the plan reads.
    pub fn uniques_in(&self, plan: &Plan) -> Vec<String> {
        let read = Vec::from_iter(plan.steps.iter().flat_map(|planned| template::variables(&planned.step.action)));
        let family = unique::family(&self.unique).zip(UNIQUES);
        family.filter(|(_, name)| *name == UNIQUE || read.iter().any(|it| it == name)).map(|(value, _)| value).collect()
    }

    pub fn is_stored(&self, name: &str) -> bool {
        self.stored.contains_key(name)
    }

    pub fn store(&mut self, name: &str, value: String) {
        self.stored.insert(name.to_owned(), value);
    }

    pub fn has_passed(&self, use_step: usize) -> bool {
        self.params.contains_key(&Some(use_step))
    }

    /// For another plan, which may read more secrets. `moved` says where a step of the old one is in it.
    pub fn follow(&mut self, secrets: &HashMap<String, String>, moved: impl Fn(usize) -> Option<usize>) {
        let place = |within: Option<usize>| within.map_or(Some(None), |at| moved(at).map(Some));
        self.params = self.params.drain().filter_map(|(within, params)| Some((place(within)?, params))).collect();
        for (name, value) in secrets {
            self.environment.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    pub fn pass(&mut self, use_step: usize, params: IndexMap<String, String>) {
        self.params.insert(Some(use_step), params);
    }
}
