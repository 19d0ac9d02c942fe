//! The model's key, which goes only to the provider and the address that it was given for.

use trodden_common::{Error, Result};
use trodden_flow::template;
use trodden_project::settings::SettingsEdit;
use trodden_project::{AppOptions, ModelConfig};

use super::Fields;

/// `changed` is in `edit` already.
pub(super) fn save(mut edit: SettingsEdit, changed: &Fields, key: Option<&str>) -> Result<Option<String>> {
    let model_in = |edit: &SettingsEdit| edit.edited()?.config.model.ok_or(Error::Request("choose a provider".into()));
    let (old, mut remarks) = (edit.project.config.model.clone(), Vec::new());
    let mut new = model_in(&edit)?;
    // An address that was merely left in the form is the old provider's, and would be sent the new one's key.
    let is_left = changed.contains_key("provider") && !changed.contains_key("url") && new.url.is_some();
    if let Some(usual) = new.provider.usual_address().filter(|_| is_left) {
        edit.put(&["model", "url"], None)?;
        remarks.push(format!("Its address is now {usual}."));
        new = model_in(&edit)?;
    }
    let own = new.own_key().ok_or_else(|| Error::Request("a compatible provider needs its address".into()))?;
    let is_set = |name: &str| AppOptions::default().secret(&edit.project, name).is_ok_and(|value| value.is_some());
    let has_moved = old.as_ref().is_none_or(|old: &ModelConfig| old.own_key().as_ref() != Some(&own));
    let name = match new.key_name().filter(|_| !has_moved && !new.has_key_of_another()) {
        Some(name) => Some(name.to_owned()),
        None => Some(own).filter(|own| key.is_some() || new.provider.usual_key().is_some() || is_set(own)),
    };
    let had_key = old.as_ref().and_then(ModelConfig::key_name).is_some_and(is_set);
    if has_moved && had_key && key.is_none() && !name.as_deref().is_some_and(is_set) {
        remarks.push("The earlier key is not sent there.".to_owned());
    }
    if name.as_deref() != new.key_name() {
        let written = name.as_deref().filter(|name| Some(*name) != new.provider.usual_key());
        edit.put(&["model", "key"], written.map(|name| template::placeholder(name).into()))?;
    }
    name.zip(key).iter().for_each(|(name, key)| edit.keep(name, key));
    edit.commit().map(|_| Some(remarks.join(" ")).filter(|it| !it.is_empty()))
}
