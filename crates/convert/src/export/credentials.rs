//! Credentials that are written out in the settings. A spec names a variable of the environment in the place of each.

use std::path::Path;

use trodden_flow::{BrowserSettings, fs, template};

use super::writer::Writer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WithheldCredential {
    pub variable: String,
    /// Such as `header x-key`.
    pub setting: String,
    /// The flow sets it, and not trodden.yaml.
    pub is_flows_own: bool,
    pub value: String,
}

impl Writer<'_> {
    /// The settings as the spec at `spec_path` holds them, and what has been taken out of them.
    pub fn withhold_credentials(&self, spec_path: &Path) -> (BrowserSettings, Vec<WithheldCredential>) {
        let mut settings = self.browser();
        settings.texts_mut().for_each(|text| *text = self.with_variables(text));
        let own = Vec::from_iter(self.plan.browser_settings().credentials_mut().map(|(setting, _)| setting));
        let mut withheld = Vec::<WithheldCredential>::new();
        for (setting, text) in settings.credentials_mut().filter(|(_, text)| template::names(text).next().is_none()) {
            let is_flows_own = own.contains(&setting);
            let spec = spec_path.to_string_lossy();
            let owner = if is_flows_own { spec.trim_end_matches(".spec.ts") } else { "" };
            let is_free = |name: &String| {
                self.options.withheld.iter().chain(&withheld).all(|it| it.variable != *name || it.value == *text)
            };
            let stem = template::environment_name(&format!("trodden {owner} {setting}"));
            let variable = fs::numbered(&stem, "_").find(is_free).expect("the numbers do not end");
            let value = std::mem::replace(text, template::placeholder(&variable));
            withheld.push(WithheldCredential { variable, setting, is_flows_own, value });
        }
        (settings, withheld)
    }
}
