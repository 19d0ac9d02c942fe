//! Trying again to remove the records that earlier runs have left.

use std::sync::Arc;

use indexmap::IndexMap;
use tokio_util::sync::CancellationToken;
use trodden_common::{Result, boxed};
use trodden_project::{AppOptions, Project};
use trodden_traffic::Ledger;

use crate::authoring::AuthoringSession;
use crate::execution::{Execution, UserContexts};
use crate::gate::RequestGate;
use crate::ledger::{LedgerFile, Leftovers, describe};
use crate::tidy::{self, RemovalHints};

/// Tries again to remove what is left, in the app that `options` name, or else in each. An app that has records left or
/// removed is in the answer.
#[boxed(?Send)]
pub async fn remove_leftovers(
    project: &Project,
    options: &AppOptions,
    tell: &dyn Fn(&str),
    cancel: &CancellationToken,
) -> Result<Vec<Leftovers>> {
    let is_chosen = options.url.is_some() || options.environment.is_some();
    let chosen = is_chosen.then(|| options.environment(project)).transpose()?.map(|it| it.address());
    let mut apps = IndexMap::<String, Vec<LedgerFile>>::new();
    for file in LedgerFile::all(project)?.into_iter().filter(|file| chosen.as_ref().is_none_or(|url| *url == file.url))
    {
        apps.entry(file.url.clone()).or_default().push(file);
    }
    let mut all = Vec::new();
    for (url, files) in apps {
        let environment = files[0].environment.clone().filter(|name| project.config.environments.contains_key(name));
        let options = if is_chosen {
            options.clone()
        } else {
            AppOptions { url: Some(url.clone()), environment, ..options.clone() }
        };
        let (mut authoring, mut hints) =
            (AuthoringSession::open(project, &options, None).await?, RemovalHints::default());
        let left = |ledger: &Ledger| ledger.records.iter().filter(|record| record.may_be_left()).count();
        let (before, mut ledgers) = (files.iter().map(|file| left(&file.ledger)).sum::<usize>(), Vec::new());
        for file in files.into_iter().rev() {
            describe(std::slice::from_ref(&file.ledger))
                .iter()
                .for_each(|line| tell(&format!("removing {}", authoring.mask(line))));
            let gate = Arc::new(file.clone().resume(&authoring.app));
            cancel.run_until_cancelled(tidy_one(&mut authoring, &file, &gate, &mut hints)).await.transpose()?;
            ledgers.push(gate.state().policy.ledger.clone());
        }
        let records = describe(&ledgers).iter().map(|line| authoring.mask(line)).collect();
        all.push(Leftovers { url, records, removed: before.saturating_sub(ledgers.iter().map(left).sum()) });
    }
    Ok(all)
}

async fn tidy_one(
    authoring: &mut AuthoringSession,
    file: &LedgerFile,
    gate: &Arc<RequestGate>,
    hints: &mut RemovalHints,
) -> Result<()> {
    let plan = file.plan(&authoring.app.project);
    authoring.app.provide_for(&[&plan])?;
    let mut users = UserContexts::new();
    let people = file.ledger.records.iter().map(|record| &record.person).chain(plan.steps.iter().map(|it| &it.person));
    for person in people {
        if !users.contains_key(person) {
            let name = person.as_deref().or(file.person.as_deref());
            users.insert(person.clone(), authoring.open_user(name, authoring.context_options()).await?);
        }
    }
    let mut execution = Execution::new(&authoring.app, &authoring.codes, &plan, users);
    Ok(tidy::tidy_later(&mut execution, Arc::clone(gate), hints).await?)
}
