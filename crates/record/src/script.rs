//! From a journal to a flow: tabs and people switched between, and secrets turned into names.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, As, Capability, DropFiles, Flow, List, Target, Upload};

use crate::file::RecordingFile;
use crate::journal::{Entry, Hint};

/// A shorter password is hidden only where it was typed. Elsewhere, the same letters are most likely just a word.
const SHORTEST_SOUGHT_SECRET: usize = 6;

pub(super) struct Script {
    pub flow: Flow,
    /// The passwords, by the names that stand for them.
    pub secrets: IndexMap<String, String>,
    pub alternatives: HashMap<usize, Vec<Target>>,
    /// By the tabs' ids.
    pub tab_names: HashMap<String, String>,
}

pub(super) fn write(draft: &RecordingFile, entries: &[Entry], uses_clipboard: bool) -> Script {
    write_on(draft, entries, uses_clipboard, TabNames::default())
}

/// For steps that follow others, which have left `tabs` as they are.
pub(super) fn write_on(draft: &RecordingFile, entries: &[Entry], uses_clipboard: bool, mut tabs: TabNames) -> Script {
    let (flow, secrets) = (draft.head.clone(), name_secrets(draft, entries));
    let mut script = Script { flow, secrets, alternatives: HashMap::new(), tab_names: HashMap::new() };
    // Each value that must not be written, with its placeholder. The longest go first, as one may hold another.
    let personal = entries.iter().filter(|entry| !matches!(entry.personal, Some("username")));
    let personal = personal.filter_map(|entry| Some((entry.text()?, entry.personal?, Some(&entry.person))));
    let mut hidden: Vec<_> =
        script.secrets.iter().map(|(name, value)| (&**value, &**name, None)).chain(personal).collect();
    hidden.retain(|(value, ..)| value.chars().count() >= SHORTEST_SOUGHT_SECRET);
    hidden.sort_by_key(|(value, ..)| usize::MAX - value.len());

    let (mut steps, mut optional) = (Vec::new(), Vec::new());
    let mut acting = draft.head.actor.as_ref().map(|actor| actor.person.clone());
    for entry in entries {
        if let Some(person) = entry.person.clone().filter(|_| entry.person != acting) {
            acting = Some(person.clone());
            steps.push(Action::As(As { person, ..As::default() }));
        }
        let theirs: Vec<_> = hidden
            .iter()
            .filter(|(.., owner)| owner.is_none_or(|owner| *owner == entry.person))
            .map(|it| (it.0, it.1))
            .collect();
        let hide = |action: &Action| {
            template::rewrite(action, |text, context| Ok(with_placeholders(text, context, &theirs))).ok()
        };
        let mut entry = entry.clone();
        steps.extend(tabs.enter(&mut entry));
        let secret = entry
            .secret
            .as_ref()
            .and_then(|_| script.secrets.iter().find(|(_, value)| Some(value.as_str()) == entry.text()));
        let name = entry.personal.or(secret.map(|(name, _)| name.as_str()));
        localise(&mut entry.action, draft);
        let others =
            entry.alternatives.iter().filter_map(|target| hide(&entry.action.with_target(target)?)?.target().cloned());
        script.alternatives.insert(steps.len(), others.collect());
        entry.action = hide(&entry.action).unwrap_or(entry.action);
        if let Some((text, name)) = entry.text_mut().zip(name) {
            *text = template::placeholder(name);
        }
        optional.extend(
            (entry.hint == Some(Hint::Banner) && matches!(entry.action, Action::Click(_))).then_some(steps.len()),
        );
        steps.push(entry.action);
    }
    let needs: BTreeSet<_> =
        steps.iter().filter_map(Action::needs).chain(uses_clipboard.then_some(Capability::Clipboard)).collect();
    script.flow.needs = needs.into_iter().collect();
    script.flow.steps = steps.into_iter().map(Into::into).collect();
    optional.into_iter().for_each(|at| script.flow.steps[at].optional = true);
    Script { tab_names: tabs.names, ..script }
}

/// A page's own braces are no placeholder.
pub(super) fn escaped(target: Target) -> Target {
    match template::rewrite(&Action::Focus(target.clone()), |text, _| Ok(template::escape(text))) {
        Ok(Action::Focus(escaped)) => escaped,
        _ => target,
    }
}

/// Names each password after its field. The same password gets the same name, and another gets another, here
/// and among those that the project has already.
fn name_secrets(draft: &RecordingFile, entries: &[Entry]) -> IndexMap<String, String> {
    let mut secrets = IndexMap::<String, String>::new();
    for entry in entries.iter().filter(|entry| entry.personal.is_none()) {
        let Some((label, value)) = entry.secret.as_ref().zip(entry.text()) else { continue };
        if value.is_empty() || secrets.values().any(|known| known == value) {
            continue;
        }
        let from_label = template::environment_name(label);
        let base =
            if from_label.contains("PASS") && from_label.len() <= 30 { from_label } else { "PASSWORD".to_owned() };
        let value_of = |name: &str| secrets.get(name).cloned().or_else(|| (draft.secret)(name));
        let name = trodden_project::passwords::free_name(&base, value, value_of);
        secrets.insert(name, value.to_owned());
    }
    secrets
}

/// `text` as a flow writes it: with a placeholder for each hidden value, and nothing else that could be taken for one.
fn with_placeholders(text: &str, context: Context, hidden: &[(&str, &str)]) -> String {
    let Some(((value, name), others)) = hidden.split_first() else { return template::escape(text) };
    let in_address: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let text = if context == Context::Url {
        text.replace(&in_address, value).replace(&in_address.replace('+', "%20"), value)
    } else {
        text.to_owned()
    };
    text.split(value)
        .map(|part| with_placeholders(part, context, others))
        .collect::<Vec<_>>()
        .join(&template::placeholder(name))
}

/// Takes the app's address out, and puts the paths of kept files in.
fn localise(action: &mut Action, draft: &RecordingFile) {
    match action {
        Action::Goto(goto) => goto.url = draft.shorten(&goto.url),
        Action::Upload(Upload { files, .. }) | Action::Drop(DropFiles { files, .. }) => {
            let name = |id: &String| id.rsplit('/').next().unwrap_or_default().to_owned();
            *files = List(files.iter().map(|id| draft.files.get(id).cloned().unwrap_or_else(|| name(id))).collect());
        }
        _ => {}
    }
}

/// The names of tabs, and the tab that each person is in.
#[derive(Clone, Default)]
pub(super) struct TabNames {
    names: HashMap<String, String>,
    current: HashMap<Option<String>, String>,
    opened: usize,
}

impl TabNames {
    /// `names` are by the tabs' ids, and `person` is in the tab `current`.
    pub fn going_on(names: HashMap<String, String>, person: Option<String>, current: &str) -> Self {
        Self { opened: names.len().saturating_sub(1), names, current: HashMap::from([(person, current.to_owned())]) }
    }

    /// Gives the step that switches to the entry's tab, if one is needed. An entry that opens a tab gets its name.
    fn enter(&mut self, entry: &mut Entry) -> Option<Action> {
        let before = self.current.insert(entry.person.clone(), entry.tab.clone());
        let stem = if matches!(entry.action, Action::Popup(_)) { "popup" } else { "tab" };
        if let Action::Popup(name) | Action::OpenTab(name) = &mut entry.action {
            self.opened += 1;
            *name = if self.opened == 1 { stem.to_owned() } else { format!("{stem}{}", self.opened) };
            self.names.insert(entry.tab.clone(), name.clone());
            return None;
        }
        let name = self.names.entry(entry.tab.clone()).or_insert_with(|| "main".to_owned());
        before.filter(|before| *before != entry.tab).map(|_| Action::Tab(name.clone()))
    }
}
