//! Verifying the flows that an API's document gives, and handing them in.

use std::path::Path;

use trodden_agent::in_words;
use trodden_common::Error;
use trodden_flow::{Action, Flow, Method};
use trodden_openapi::{Api, Writer, Written};
use trodden_project::{ModelLimits, Redactor, Selection, UnsavedFlow};
use trodden_store::RunKind;
use trodden_store::versions::Reason;
use trodden_verify::Job;

use crate::event::{CaseOutcome, CaseResult};
use crate::proposer::{Proposer, Remarks};
use crate::{AssistResult, drafts};

/// Writes and verifies a flow for each of the chosen operations, by their places in [`Api::names`].
pub async fn generate(
    api: &Api,
    proposer: &Proposer<'_>,
    chosen: &[usize],
    folder: &Path,
) -> AssistResult<Vec<CaseResult>> {
    let (project, operations) = (&proposer.project, api.operations());
    let app = proposer.options.environment(project)?.app_url()?;
    let options = proposer.limited(|it| it);
    let redactor = Redactor::of(project, &options)?;
    let refuse =
        |site| options.hints.needs_consent(format!("it would change data on {site}, which is not this machine"));
    let no_writes = proposer.forbidden_site()?.map(|site| refuse(site).to_string());
    let is_set = |name: &str| options.secret(project, name).is_ok_and(|value| value.is_some());
    let creators = trodden_openapi::find_creators(api, &operations);
    let writer = Writer::new(api, &operations, &creators, &app, no_writes.as_deref(), &is_set);
    let known = if folder.is_dir() { Selection::of_file(folder).load(project)?.flows } else { Vec::new() };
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
            Job::try_out(RunKind::Verify, project, &options.clone().into(), std::slice::from_ref(&candidate))?;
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
    for (tried, details) in proposer.try_out(RunKind::Verify, options.into(), &candidates).await?.iter().zip(details) {
        all.push(proposer.finish(match tried.has_passed() {
            true => {
                proposer.submit(tried, None, Reason::Generated, Remarks { details, ..Remarks::default() }, &redactor)?
            }
            false => {
                let draft = Some(drafts::keep(project, tried.candidate.file.flow.clone(), folder)?);
                CaseResult { draft, ..tried.as_failure() }
            }
        }));
    }
    Ok(all)
}
