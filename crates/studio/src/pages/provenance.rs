//! Where a suite's flows have come from: who or what made them, what proved them, and what has changed them.

use askama::Template;
use serde::Deserialize;
use trodden_common::{Result, count};
use trodden_project::suites::{Suite, SuiteFile};
use trodden_store::TrendPoint;
use trodden_store::provenance::{self, Provenance};

use crate::context::Context;
use crate::reply::{Page, ago, link};

#[derive(Deserialize)]
pub struct Asked {
    suite: String,
}

#[derive(Template)]
#[template(path = "provenance.html")]
struct ProvenancePage<'a> {
    suite: &'a Suite,
    flows: Vec<(Provenance, Option<TrendPoint>)>,
}

pub async fn show(context: &Context, asked: Asked) -> Result<Page> {
    let file = SuiteFile::named(&context.project, &asked.suite)?;
    let (flows, history) =
        (provenance::of_suite(&context.project, &file).await?, context.workspace.history(&context.project).await?);
    let lasts = Vec::from_iter(flows.iter().map(|it| history.trends.standing(&it.flow.id)));
    let flows = flows.into_iter().zip(lasts);
    Ok(Page::new(
        "suites",
        format!("Provenance of {}", file.suite.name),
        &ProvenancePage { suite: &file.suite, flows: flows.collect() },
    ))
}
