//! Where a suite's flows have come from: who or what made them, what proved them, and what has changed them.

use askama::Template;
use serde::Deserialize;
use trodden_engine::provenance::{self, Provenance};
use trodden_engine::suites::{Suite, SuiteFile};
use trodden_engine::{Result, TrendPoint, count};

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
    let lasts = Vec::from_iter(flows.iter().map(|it| history.trends.of(&it.flow.id).next_back()));
    let flows = flows.into_iter().zip(lasts);
    Ok(Page::new(
        "suites",
        format!("Provenance of {}", file.suite.name),
        &ProvenancePage { suite: &file.suite, flows: flows.collect() },
    ))
}
