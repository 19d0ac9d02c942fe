//! One attempt, or one missed sabotage, as the element that the viewer's script fills. That is in `page/viewer`.

use std::collections::BTreeMap;

use askama::Template;
use serde::Serialize;
use trodden_common::Masked;

use crate::result::{Attempt, Stage, Trial};

pub const VIEWER_SCRIPT: &str =
    concat!(include_str!(concat!(env!("OUT_DIR"), "/engine.js")), include_str!(concat!(env!("OUT_DIR"), "/viewer.js")));

#[derive(Template, Serialize)]
#[template(path = "viewer.html")]
pub struct Viewer {
    /// A page that is morphed in place keeps the viewer that has the same id.
    #[serde(skip)]
    id: String,
    /// Shown where scripts do not run.
    #[serde(skip)]
    fallback: String,
    attempt: Attempt,
    files: BTreeMap<String, String>,
    heals: Vec<String>,
    headlines: Vec<Option<String>>,
    missed: Option<Masked>,
    retarget: Option<&'static str>,
}

impl Viewer {
    /// `address_of` says where the page finds a file that the result names.
    pub fn of_attempt(id: String, attempt: &Attempt, address_of: impl Fn(&str) -> Option<String>) -> Self {
        let mut attempt = attempt.clone();
        let named = attempt.pictures_mut().into_iter().flatten();
        Self {
            id,
            fallback: String::new(),
            files: named.filter_map(|name| Some((name.clone(), address_of(name)?))).collect(),
            heals: attempt.heals.iter().map(ToString::to_string).collect(),
            headlines: attempt.steps.iter().map(|step| step.comparison.as_ref().map(|it| it.headline())).collect(),
            attempt,
            missed: None,
            retarget: None,
        }
    }

    /// Nothing, unless the run that missed it has left a trace.
    pub fn of_trial(id: String, trial: &Trial, address_of: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let attempt = Attempt {
            error: None,
            trace: Some(trial.trace.clone()?),
            differences: trial.differences.clone(),
            ..Attempt::broken(Stage::Observed, Masked::default())
        };
        Some(Self { missed: Some(trial.sabotage.clone()), ..Self::of_attempt(id, &attempt, address_of) })
    }

    /// With a button that posts a step's new target to `address`.
    pub fn retargeting_at(self, address: Option<&'static str>) -> Self {
        Self { retarget: address, ..self }
    }

    pub(super) fn or_else(self, fallback: String) -> Self {
        Self { fallback, ..self }
    }

    fn subject(&self) -> String {
        serde_json::to_string(self).expect("a result is plain data")
    }
}
