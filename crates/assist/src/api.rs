//! Flows for the operations of an OpenAPI document, with no model.

mod auth;
mod creators;
mod document;
mod operation;
mod replies;
mod samples;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

use trodden_engine::restrictions::ModelLimits;
use trodden_engine::versions::Reason;
use trodden_engine::{Error, Job, Redactor, RunKind, Selection, UnsavedFlow};
use trodden_flow::Flow;
use trodden_flow::{Action, Method};

pub use self::document::Api;
use self::operation::Operation;
use self::writer::{Writer, Written};
use crate::agent::in_words;
use crate::assist::{AssistResult, CaseOutcome, CaseResult, Proposer, Remarks, drafts};

impl Api {
    /// What its flows would be called, in order.
    pub fn names(&self) -> Vec<String> {
        self.operations().iter().map(Operation::title).collect()
    }

    /// Writes and verifies a flow for each of the chosen operations, by their places in [`Self::names`].
    pub async fn generate(
        &self,
        proposer: &Proposer<'_>,
        chosen: &[usize],
        folder: &Path,
    ) -> AssistResult<Vec<CaseResult>> {
        let (project, operations) = (&proposer.project, self.operations());
        let app = proposer.options.environment(project)?.resolve("").map_err(Error::Request)?;
        let options = proposer.limited(|it| it);
        let (forbidden, redactor) = (proposer.forbidden_site()?, Redactor::of(project, &options)?);
        let is_set = |name: &str| options.secret(project, name).is_ok_and(|value| value.is_some());
        let creators = creators::find_all(self, &operations);
        let writer = Writer::new(self, &operations, &creators, &app, forbidden.as_deref(), &is_set);
        let known = if folder.is_dir() {
            Selection { paths: vec![folder.to_owned()], ..Selection::default() }.load(project)?.flows
        } else {
            Vec::new()
        };
        let (mut all, mut ready) = (Vec::new(), Vec::new());
        for operation in chosen.iter().map(|at| &operations[*at]) {
            let (name, id) = (
                redactor.mask(operation.title()),
                Flow::id_from(&format!("{}\n{}", project.name_of(folder), operation.line())),
            );
            if let Some(flow) = known.iter().find(|flow| flow.id == id) {
                all.push(proposer.finish(CaseResult {
                    path: Some(flow.path.clone()),
                    ..CaseResult::new(&name, CaseOutcome::Exists, "")
                }));
                continue;
            }
            let prepare = |Written { flow, details }| {
                let path = proposer.place_for(folder, &operation.line(), &name)?;
                let candidate = proposer.new_candidate(Flow { id: Some(id), ..flow }, &path)?;
                Job::try_out(RunKind::Verify, project, &options, std::slice::from_ref(&candidate))?;
                proposer.reserve(&path);
                Ok((candidate, details))
            };
            match writer.clone().write(operation).map_err(Error::Request).and_then(prepare) {
                Ok(prepared) => ready.push(prepared),
                Err(error) if error.is_bad_input() => all.push(proposer.finish(CaseResult::new(
                    &name,
                    CaseOutcome::NotWritten,
                    redactor.mask(in_words(&error)),
                ))),
                Err(error) => return Err(error.into()),
            }
        }
        let (candidates, details): (Vec<UnsavedFlow>, Vec<_>) = ready.into_iter().unzip();
        if candidates.is_empty() {
            return Ok(all);
        }
        // A POST to a fixed address is in a flow only if it creates, or signs in.
        let steps = candidates.iter().flat_map(|candidate| &candidate.file.flow.steps);
        let creating = steps.filter_map(|step| match &step.action {
            Action::Request(it) if it.method == Method::Post && !it.url.contains("{{") => app.join(&it.url).ok(),
            _ => None,
        });
        let creating = creating.map(|url| format!("POST {}", url.path())).collect();
        let options = proposer.limited(|it| ModelLimits { creating, ..it });
        for (tried, details) in proposer.try_out(RunKind::Verify, &options, &candidates).await?.iter().zip(details) {
            all.push(proposer.finish(match tried.has_passed() {
                true => proposer.submit(
                    tried,
                    None,
                    Reason::Generated,
                    Remarks { details, ..Remarks::default() },
                    &redactor,
                )?,
                false => {
                    let draft = Some(drafts::keep(project, tried.candidate.file.flow.clone(), folder)?);
                    CaseResult { draft, ..tried.as_failure() }
                }
            }));
        }
        Ok(all)
    }
}
