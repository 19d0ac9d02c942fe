//! What a browser cannot do. Work that needs any of it is refused or skipped before it begins.

use trodden_common::{Error, Result};
use trodden_flow::{Action, BrowserName, Plan};
use trodden_project::SelectedFlow;

use super::AppSettings;

/// Something that not every browser has. docs/firefox.md lists them too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feature {
    /// With its name.
    Device(String),
    ClientCertificate,
    PatchedReply,
    DebuggingPort,
    PlaywrightRecorder,
}

impl Feature {
    /// Why the browser will not do for it, if it will not.
    fn refusal(&self, browser: BrowserName) -> Option<String> {
        (browser == BrowserName::Firefox).then(|| match self {
            Self::Device(name) => format!("Firefox cannot emulate a `device` ({name})"),
            Self::ClientCertificate => "Firefox cannot show a `client_certificate`".into(),
            Self::PatchedReply => "Firefox cannot `patch` the real reply in a `mock`".into(),
            Self::DebuggingPort => "Firefox takes one driver at a time, so it has no `--cdp-port`".into(),
            Self::PlaywrightRecorder => "Playwright's recorder cannot open a stock Firefox".into(),
        })
    }

    pub fn require(&self, browser: BrowserName) -> Result<()> {
        self.refusal(browser).map_or(Ok(()), |why| Err(Error::Request(format!("{why}; use Chromium for that"))))
    }

    pub(crate) fn of_step(action: &Action) -> Option<Self> {
        match action {
            Action::Mock(mock) if mock.patch.is_some() => Some(Self::PatchedReply),
            _ => None,
        }
    }
}

impl AppSettings {
    /// Those that the flow needs, its sign-ins included. With no flow, those that the settings alone need.
    pub fn features(&self, flow: Option<&SelectedFlow>) -> Vec<Feature> {
        let plans = || flow.into_iter().flat_map(|flow| flow.plan.with_sign_ins());
        let has_certificate = |plan: &Plan| plan.file.flow.browser.client_certificate.is_some();
        let has_certificate = self.environment.browser.client_certificate.is_some() || plans().any(has_certificate);
        let of_settings = [
            self.device_for(flow).map(|device| Feature::Device(device.name)),
            has_certificate.then_some(Feature::ClientCertificate),
        ];
        let of_steps = plans().flat_map(|plan| &plan.steps).map(|planned| Feature::of_step(&planned.step.action));
        of_settings.into_iter().chain(of_steps).flatten().collect()
    }

    /// Why the flow cannot run in its case's browser, if it cannot.
    pub fn unsupported(&self, flow: &SelectedFlow) -> Option<String> {
        self.features(Some(flow)).iter().find_map(|feature| feature.refusal(flow.case.browser))
    }
}
