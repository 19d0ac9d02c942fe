//! Removing the records that verifying has left in the app.

use serde::Deserialize;
use trodden_app::tidy;
use trodden_common::Result;
use trodden_project::AppOptions;

use crate::context::Context;
use crate::reply::Answer;
use crate::tasks;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tidy {
    forget: String,
}

pub async fn start(context: &Context, asked: Tidy) -> Result<Answer> {
    if !asked.forget.is_empty() {
        return tidy::forget(&context.project).map(|()| Answer::go("./").saying("They are listed no more"));
    }
    Ok(tasks::start(context, ("create", "Removing records"), None, async move |context, task| {
        trodden_app::tidy::tidy(&context.project, &AppOptions::default(), task).await?;
        Ok(Some("./".into()))
    }))
}
