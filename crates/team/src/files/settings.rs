//! The team's part of trodden.yaml. Each person, each command and the folder of flows is compared as a file is.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_common::{Result, unified_diff};
use trodden_flow::digest;
use trodden_project::settings::change_settings;
use trodden_project::{CONFIG_FILE, Project};

use super::comparison::Side;
use super::{Conflict, Overrule, Scope, SyncReport};
use crate::wire::{SettingChange, SharedConfig};

/// By each one's key.
pub type AgreedSettings = BTreeMap<String, Agreed>;

#[derive(Default, Serialize, Deserialize)]
pub struct Agreed {
    /// What both sides had when they last agreed.
    value: Option<Value>,
    /// The branch of git's that it was on then, unless it was the default one.
    branch: Option<String>,
    /// The digests of all that they have agreed on, since the server keeps no history of settings.
    past: BTreeSet<String>,
}

struct Difference {
    key: String,
    ours: Option<Value>,
    theirs: Option<Value>,
    changed: Side,
}

pub(super) struct Settings {
    differences: Vec<Difference>,
    branch: Option<String>,
}

pub(super) fn of(project: &Project) -> SharedConfig {
    let config = &project.config;
    SharedConfig {
        flows: config.flows.clone(),
        people: config.people.clone().into_iter().collect(),
        commands: config.commands.keys().cloned().collect(),
    }
}

impl Settings {
    pub(super) fn compare(
        project: &Project,
        team: &SharedConfig,
        agreed: &mut AgreedSettings,
        branch: Option<String>,
    ) -> Self {
        let (mut own, mut others) = (of(project).entries(), team.entries());
        let mut it = Self { differences: Vec::new(), branch };
        for key in BTreeSet::from_iter(own.keys().chain(others.keys()).chain(agreed.keys()).cloned()) {
            let (ours, theirs, base) = (own.remove(&key), others.remove(&key), agreed.entry(key.clone()).or_default());
            let is_old = ours.as_ref().is_none_or(|value| base.past.contains(&digest(value.to_string())));
            let changed = match () {
                () if ours == theirs => {
                    it.agree(agreed, &key, ours);
                    continue;
                }
                // Another branch's older settings are no edit.
                () if ours == base.value || (base.branch != it.branch && is_old) => Side::Theirs,
                () if theirs == base.value => Side::Ours,
                () => Side::Both,
            };
            it.differences.push(Difference { key, ours, theirs, changed });
        }
        it
    }

    pub(super) fn agree(&self, agreed: &mut AgreedSettings, key: &str, value: Option<Value>) {
        let base = agreed.entry(key.to_owned()).or_default();
        base.past.extend(value.iter().map(|value| digest(value.to_string())));
        (base.value, base.branch) = (value, self.branch.clone());
    }

    /// What has changed here goes with any push, since the flows may need it. A conflict counts only within the scope.
    pub(super) fn to_push(&self, project: &Project, scope: &Scope, outcome: &mut SyncReport) -> Vec<SettingChange> {
        let is_named = is_named(project, scope);
        let is_in_scope = is_named || scope.paths.is_empty();
        let (chosen, left): (Vec<_>, Vec<_>) = self.differences.iter().partition(|it| match it.changed {
            Side::Ours => true,
            Side::Both => is_in_scope && scope.overrule.covers(&it.fingerprint()),
            Side::Theirs => is_named && scope.overrule == Overrule::All,
        });
        outcome.conflicts.extend(conflict_among(&left).filter(|_| is_in_scope));
        chosen
            .into_iter()
            .map(|it| SettingChange { key: it.key.clone(), replaces: it.theirs.clone(), value: it.ours.clone() })
            .collect()
    }

    /// A person's settings say which secrets a flow may read, so they come only if trodden.yaml is named. A command is
    /// only a name on the server, and never comes.
    pub(super) async fn pull(
        &self,
        project: &Project,
        scope: &Scope,
        agreed: &mut AgreedSettings,
        outcome: &mut SyncReport,
    ) -> Result<()> {
        let offered = self.differences.iter().filter(|it| it.changed != Side::Ours && !it.key.starts_with("commands."));
        let is_named = is_named(project, scope);
        let (taken, left): (Vec<_>, Vec<_>) = offered.partition(|it| match &scope.overrule {
            Overrule::None => is_named && it.changed == Side::Theirs,
            overrule => is_named && overrule.covers(&it.fingerprint()),
        });
        if is_named && scope.overrule == Overrule::None {
            outcome.conflicts.extend(conflict_among(&left));
        } else if !left.is_empty() && (is_named || scope.paths.is_empty()) {
            let [ours, theirs] = texts_of(&left);
            outcome.settings_patch = unified_diff(&ours, &theirs, "yours", "the team's");
            outcome.settings_fingerprints = fingerprints_of(&left);
        }
        if !taken.is_empty() {
            let changes = taken.iter().map(|it| (it.key.splitn(2, '.').collect(), it.theirs.clone()));
            change_settings(project, &Vec::from_iter(changes)).await?;
            taken.iter().for_each(|it| self.agree(agreed, &it.key, it.theirs.clone()));
            outcome.changed.push(CONFIG_FILE.into());
        }
        Ok(())
    }
}

impl Difference {
    fn fingerprint(&self) -> String {
        digest(json!([self.key, self.ours, self.theirs]).to_string())
    }
}

fn fingerprints_of(differences: &[&Difference]) -> String {
    Vec::from_iter(differences.iter().map(|it| it.fingerprint())).join(" ")
}

fn conflict_among(differences: &[&Difference]) -> Option<Conflict> {
    let disputed = Vec::from_iter(differences.iter().copied().filter(|it| it.changed == Side::Both));
    let [ours, theirs] = texts_of(&disputed);
    (ours != theirs).then(|| Conflict {
        path: CONFIG_FILE.into(),
        changed: "here, and on the server".into(),
        patch: unified_diff(&theirs, &ours, "the team's", "yours"),
        fingerprints: fingerprints_of(&disputed),
    })
}

fn is_named(project: &Project, scope: &Scope) -> bool {
    scope.paths.iter().any(|path| project.name_of(path) == CONFIG_FILE)
}

/// Ours and theirs, with a line for each setting.
fn texts_of(differences: &[&Difference]) -> [String; 2] {
    let mut texts = [String::new(), String::new()];
    for Difference { key, ours, theirs, .. } in differences {
        let key = key.replace(char::is_control, " ");
        for (text, value) in texts.iter_mut().zip([ours, theirs]) {
            text.extend(value.as_ref().map(|value| format!("{key}: {value}\n")));
        }
    }
    texts
}
