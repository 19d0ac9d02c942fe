//! Proving the project's Playwright suite.

use serde::Deserialize;
use trodden_app::CommentTarget;
use trodden_app::prove::{ProveOptions, prove};
use trodden_common::Result;
use trodden_project::AppOptions;

use crate::context::{AppFields, Context};
use crate::reply::Answer;
use crate::tasks;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    specs: String,
    #[serde(flatten)]
    place: AppFields,
}

pub async fn start(context: &Context, fields: Fields) -> Result<Answer> {
    let specs = Vec::from_iter(fields.specs.lines().filter_map(crate::context::given));
    let app = AppOptions { url: None, environment: None, ..fields.place.options() };
    let options = ProveOptions { app, specs, strengthens: true, ..ProveOptions::default() };
    Ok(tasks::start(context, ("create", "Proving the Playwright suite"), None, async move |context, task| {
        let proof = prove(&context.project, &options, &CommentTarget::default(), task).await?;
        Ok(Some(format!("run?id={}", proof.run.id)))
    }))
}
