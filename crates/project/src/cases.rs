//! The browsers, devices, locales and colour schemes that flows are crossed with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_flow::{BrowserName, BrowserSettings, ColorScheme, Device, List};

/// Each flow runs once for each combination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Matrix {
    /// In place of the project's. A flow that names its own is skipped in the others.
    pub browsers: List<BrowserName>,
    /// Phones and tablets by name, and `desktop`.
    pub device: List<String>,
    #[schemars(with = "List<Locale>")]
    pub locale: List<String>,
    pub color_scheme: List<ColorScheme>,
}

#[derive(JsonSchema)]
#[schemars(inline, extend("format" = "locale"))]
#[expect(dead_code, reason = "it is only for the schema")]
struct Locale(String);

/// What one combination sets.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub browser: BrowserName,
    /// Why the flow does not run in that browser.
    pub skip: Option<String>,
    /// With no device in it, for the desktop.
    pub device: Option<Option<Device>>,
    pub locale: Option<String>,
    pub color_scheme: Option<ColorScheme>,
}

impl Matrix {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// With `base`'s for whatever it leaves out.
    pub fn over(&self, base: &Self) -> Self {
        fn either<T: Clone>(own: &List<T>, base: &List<T>) -> List<T> {
            if own.is_empty() { base } else { own }.clone()
        }
        Self {
            browsers: either(&self.browsers, &base.browsers),
            device: either(&self.device, &base.device),
            locale: either(&self.locale, &base.locale),
            color_scheme: either(&self.color_scheme, &base.color_scheme),
        }
    }

    /// Those of one browser.
    pub fn cases(&self) -> Result<Vec<Case>, String> {
        fn or_none<T: Clone + PartialEq>(all: &[T]) -> Vec<Option<T>> {
            let once =
                all.iter().enumerate().filter(|(at, it)| !all[..*at].contains(it)).map(|(_, it)| Some(it.clone()));
            if all.is_empty() { vec![None] } else { once.collect() }
        }
        let device = |name: &String| (!name.eq_ignore_ascii_case("desktop")).then(|| Device::named(name)).transpose();
        let mut cases = Vec::new();
        for device in or_none(&self.device.iter().map(device).collect::<Result<Vec<_>, _>>()?) {
            for locale in or_none(&self.locale) {
                let case = |color_scheme| Case {
                    device: device.clone(),
                    locale: locale.clone(),
                    color_scheme,
                    ..Case::default()
                };
                cases.extend(or_none(&self.color_scheme).into_iter().map(case));
            }
        }
        Ok(cases)
    }
}

impl Case {
    pub fn settings(&self) -> BrowserSettings {
        BrowserSettings { locale: self.locale.clone(), color_scheme: self.color_scheme, ..BrowserSettings::default() }
    }

    /// Such as "Pixel 7, de-DE" or "firefox, dark". Chromium is the usual, and goes unsaid. Absent if that leaves nothing.
    pub fn label(&self) -> Option<String> {
        let device = self.device.as_ref().map(|it| it.as_ref().map_or("desktop".into(), |device| device.name.clone()));
        let browser = (self.browser != BrowserName::Chromium).then(|| self.browser.to_string());
        let parts = [browser, device, self.locale.clone(), self.color_scheme.map(|it| it.to_string())];
        Some(Vec::from_iter(parts.into_iter().flatten()).join(", ")).filter(|label| !label.is_empty())
    }
}
