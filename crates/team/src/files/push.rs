//! Sending this machine's changes.

use std::collections::HashMap;

use chrono::Utc;
use reqwest::Method;
use trodden_common::Result;
use trodden_flow::{FlowFile, Source, digest};
use trodden_project::{AppOptions, CONFIG_FILE, Project, Redactor, passwords};
use trodden_store::versions::{self, Version, VersionHistory, VersionState};

use super::comparison::{Comparison, Side};
use super::kinds::{Kind, family, normalised, references};
use super::{Scope, SyncReport, settings};
use crate::Team;
use crate::blob::{Blobs, add_bytes};
use crate::wire::{FileChange, MOST_AT_ONCE, Push, SettingChange, Text};

/// Of the versions that a flow has had between two pushes.
const MOST_EARLIER: usize = 20;
/// Of the contents that wait in memory for the server to be asked which of them it lacks.
const MOST_UNSENT: usize = 100;

pub async fn push(project: &Project, team: &Team, scope: &Scope, tell: &dyn Fn(&str)) -> Result<SyncReport> {
    team.send::<()>(Method::PUT, "", &()).await?;
    let mut comparison = Comparison::make(project, team, scope).await?;
    let mut chosen = comparison.choose(Side::Ours, &scope.overrule).await?;
    chosen.sort_by(|a, b| family(&a.path).cmp(family(&b.path)));
    let flows = Vec::from_iter(chosen.iter().filter(|it| it.kind == Kind::Flow).map(|it| project.root.join(&it.path)));
    let histories = versions::histories(project, &flows).await?;
    let histories = HashMap::<_, _>::from_iter(histories.iter().map(|history| (&history.path, history)));
    let redactor = Redactor::of(project, &AppOptions::default())?;

    let (mut changes, mut families) = (Vec::new(), chosen.chunk_by(|a, b| family(&a.path) == family(&b.path)));
    let mut unsent = Blobs::new();
    let mut settings =
        comparison.settings.as_ref().map_or(Vec::new(), |it| it.to_push(project, scope, &mut comparison.outcome));
    loop {
        let (files, mut blobs, before) = (families.next(), Blobs::new(), changes.len());
        for difference in files.unwrap_or_default() {
            tell(&format!("Sending {}", difference.path));
            let (path, replaces, mut texts) = (difference.path.clone(), difference.their_digest().cloned(), Vec::new());
            if let Some(bytes) = comparison.read(&path, difference.kind)? {
                if let Err(why) = references(&path, &bytes) {
                    comparison.outcome.left_out.push((path, why));
                    changes.truncate(before);
                    blobs.clear();
                    break;
                }
                let history = histories.get(&path);
                for version in history.iter().flat_map(|history| earlier(history, replaces.as_deref(), &redactor)) {
                    let digest = add_bytes(&mut blobs, text_of(version));
                    texts.push(Text { digest, reason: Some(version.reason), created: version.created });
                }
                let reason = history.and_then(|history| history.current()).map(|version| version.reason);
                texts.push(Text { digest: add_bytes(&mut blobs, bytes), reason, created: Utc::now() });
            }
            changes.push(FileChange { path, replaces, texts });
        }
        unsent.extend(blobs);
        if files.is_none() || changes.len() >= MOST_AT_ONCE / 2 || unsent.len() >= MOST_UNSENT {
            team.store(&std::mem::take(&mut unsent)).await?;
            send(&mut comparison, std::mem::take(&mut changes), std::mem::take(&mut settings)).await?;
        }
        if files.is_none() {
            return Ok(comparison.outcome);
        }
    }
}

/// The server takes them all or, if somebody has pushed one of them meanwhile, none.
async fn send(comparison: &mut Comparison<'_>, changes: Vec<FileChange>, settings: Vec<SettingChange>) -> Result<()> {
    let push = Push { changes, cast: settings::of(comparison.project), settings: Some(settings.clone()) };
    comparison.team.send::<()>(Method::POST, "files", &push).await?;
    if let Some(compared) = comparison.settings.as_ref().filter(|_| !settings.is_empty()) {
        settings.into_iter().for_each(|it| compared.agree(&mut comparison.agreed.settings, &it.key, it.value));
        comparison.outcome.changed.push(CONFIG_FILE.into());
    }
    for FileChange { path, replaces, mut texts } in push.changes {
        comparison.moved(path, replaces.as_ref(), texts.pop().map(|text| text.digest));
    }
    comparison.save()
}

fn text_of(version: &Version) -> Vec<u8> {
    normalised("", Kind::Flow, version.text.clone().into_bytes())
}

/// Those between the one that the server has and the file. One that spells out a secret stays here: the edit after it may
/// have been made to take that out.
fn earlier<'a>(history: &'a VersionHistory, theirs: Option<&str>, redactor: &Redactor) -> Vec<&'a Version> {
    let past = Vec::from_iter(history.versions.iter().filter(|version| version.state == VersionState::Past));
    let first = match theirs {
        Some(theirs) => past.iter().rposition(|it| digest(text_of(it)) == theirs).map_or(past.len(), |at| at + 1),
        None => 0,
    };
    let is_clean = |version: &&Version| {
        let text = version.text.replace('\r', "");
        let has_no_password = |file: FlowFile| {
            file.flow
                .steps
                .iter()
                .chain(&file.flow.cleanup)
                .all(|step| passwords::literals(&step.action).next().is_none())
        };
        *redactor.mask(&text) == text && FlowFile::parse(Source::new("", text)).is_ok_and(has_no_password)
    };
    past[first.max(past.len().saturating_sub(MOST_EARLIER))..].iter().copied().filter(is_clean).collect()
}
