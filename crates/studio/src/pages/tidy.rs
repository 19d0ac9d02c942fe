//! Removing the records that verifying has left in the app.

use serde::Deserialize;
use trodden_engine::{Options, Result, ledger};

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
        return ledger::forget(&context.project).map(|()| Answer::go("./").saying("They are listed no more"));
    }
    Ok(tasks::start(context, "Removing records", None, async move |context, task| {
        let tell = |doing: &str| doing.clone_into(&mut task.status.lock().doing);
        ledger::tidy(&context.project, &Options::default(), &tell, &task.cancel).await?;
        Ok(Some("./".into()))
    }))
}
