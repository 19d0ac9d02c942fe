//! A write of the flow's, and how it carries what the flow entered.

use std::time::Duration;

use trodden_browser::{Progress, SeenField, Sight};
use trodden_flow::Target;

use super::body::Body;
use super::durable::Durable;
use super::tap::Write;
use super::writes::{aims, is_edit, is_refusal};
use crate::mask::Masker;
use crate::run::execution::Execution;

/// A write that the flow is there to cause.
#[derive(Clone, Debug)]
pub(super) struct Effect {
    pub write: Write,
    /// What the flow typed, and this write carries.
    pub typed: Vec<String>,
    /// For an edit.
    pub changes: Vec<Change>,
    /// The fields that the flow set for it, as they were sent.
    pub fields: Vec<SeenField>,
    pub form_url: String,
    pub is_refused: bool,
    /// It was sent only after the steps that follow its action.
    pub is_late: bool,
    /// Expectations right after it that do not hold when the page is opened anew. They see only what the app says.
    pub transient: Vec<usize>,
    /// Steps that show that it was stored.
    pub durable: Option<Durable>,
    /// For a deletion, what the record was known by.
    pub deleted: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Change {
    /// Its name in the request's body.
    pub field: String,
    /// `None` for a box that was not checked.
    pub before: Option<String>,
    /// Empty for a form's box that is not checked.
    pub after: String,
    pub is_box: bool,
    /// Other values may be sent under the same name, and must stay.
    pub is_one_of_many: bool,
}

/// A checkbox or a radio button that the flow has touched.
pub(super) struct Toggle {
    target: Target,
    /// What a form sends for it.
    value: String,
    is_radio: bool,
}

/// What the flow has entered since its last effect.
#[derive(Default)]
pub(super) struct Entered {
    pub typed: Vec<String>,
    /// The fields as they were before.
    pub touched: Vec<SeenField>,
    pub toggles: Vec<Toggle>,
}

impl Effect {
    /// The typed value that its record is best found by.
    pub fn key(&self, unique: &str) -> Option<&String> {
        self.typed.iter().find(|value| value.contains(unique)).or(self.typed.first())
    }
}

impl Toggle {
    pub async fn read(execution: &Execution<'_>, target: &Target) -> Self {
        let progress = Progress::new(Duration::ZERO, execution.job.navigation_timeout);
        let read = async |name| execution.seat().page.attribute(target, name, &progress).await.unwrap_or_default();
        let value = Some(read("value").await).filter(|value| !value.is_empty()).unwrap_or("on".into());
        Self { target: target.clone(), value, is_radio: read("type").await.eq_ignore_ascii_case("radio") }
    }
}

impl Entered {
    pub fn effect(&self, write: Write, form: &Sight, is_late: bool, masker: &Masker) -> Effect {
        let body = Body::of(&write.request);
        let sent = body.fields();
        let same = |a: &str, b: &str| a.replace('\r', "").trim() == b.trim();
        let raw = String::from_utf8_lossy(&write.request.body);
        let is_carried = |value: &&String| {
            sent.iter().any(|(_, each)| same(each, value)) || (value.len() >= 6 && raw.contains(&**value))
        };
        let (mut fields, mut changes) = (Vec::new(), Vec::new());
        for (old, new) in
            self.touched.iter().filter_map(|old| Some((old, form.fields.iter().find(|new| new.target == old.target)?)))
        {
            let is_named =
                |name: &str| !new.name.is_empty() && (name == new.name || name.ends_with(&format!("/{}", new.name)));
            let may_change = old.value != new.value && is_edit(&write.request) && !write.has_created();
            if let Some(toggle) = self.toggles.iter().find(|toggle| toggle.target == new.target) {
                let change = self.toggle_change(toggle, new, &body);
                if change.is_some() {
                    fields.push(new.clone());
                }
                changes.extend(change.filter(|change| may_change && !aims(&change.field)));
                continue;
            }
            let carriers = || sent.iter().filter(|(_, value)| same(value, &new.value));
            let carrier = carriers()
                .find(|(name, _)| is_named(name))
                .or_else(|| carriers().find(|(name, _)| new.value.len() >= 3 && !aims(name)));
            let Some((field, value)) = carrier.filter(|_| !masker.holds_secret(&new.value)) else {
                continue;
            };
            fields.push(new.clone());
            if may_change && !aims(field) {
                changes.push(Change {
                    field: field.clone(),
                    before: Some(old.value.clone()),
                    after: value.replace('\r', ""),
                    is_box: false,
                    is_one_of_many: sent.iter().filter(|(name, _)| name == field).count() > 1,
                });
            }
        }
        Effect {
            typed: self.typed.iter().filter(is_carried).cloned().collect(),
            changes,
            fields,
            form_url: form.url.clone(),
            is_refused: write.reply.as_ref().is_some_and(is_refusal),
            is_late,
            transient: Vec::new(),
            durable: None,
            deleted: None,
            write,
        }
    }

    /// How `body` carries the toggle, which is as in `now`. A group of radio buttons is one change, the checked one's.
    fn toggle_change(&self, toggle: &Toggle, now: &SeenField, body: &Body) -> Option<Change> {
        let (sent, is_checked) = (body.fields(), now.value == "true");
        let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let label = now.target.label.as_ref().and_then(|label| label.as_plain()).unwrap_or_default();
        let is_named = |field: &str| {
            let last = plain(field.rsplit('/').next().unwrap_or_default());
            !last.is_empty() && (last == plain(&now.name) || last == plain(label))
        };
        let change = |field: &str, before, after: &str, is_one_of_many| {
            Some(Change { field: field.into(), before, after: after.into(), is_box: true, is_one_of_many })
        };
        if toggle.is_radio {
            let (field, _) =
                sent.iter().find(|(field, value)| is_checked && is_named(field) && *value == toggle.value)?;
            let was = self.touched.iter().find(|old| old.is_toggle && old.name == now.name && old.value == "true");
            let was = was.and_then(|old| self.toggles.iter().find(|other| other.target == old.target));
            return change(field, was.map(|other| other.value.clone()), &toggle.value, false);
        }
        if let Body::Json(_) = body {
            let flags: Vec<_> = sent.iter().filter(|(_, value)| value == "true" || value == "false").collect();
            let carrier =
                flags.iter().find(|(field, _)| is_named(field)).or(flags.first().filter(|_| flags.len() == 1));
            let (field, _) = carrier.filter(|(_, value)| *value == now.value)?;
            return change(field, Some((!is_checked).to_string()), &now.value, false);
        }
        // A form leaves an unchecked box out.
        let is_sent = sent.iter().any(|(field, value)| *field == now.name && *value == toggle.value);
        if now.name.is_empty() || is_sent != is_checked || matches!(body, Body::Other) {
            return None;
        }
        change(
            &now.name,
            (!is_checked).then(|| toggle.value.clone()),
            if is_checked { &toggle.value } else { "" },
            true,
        )
    }
}
