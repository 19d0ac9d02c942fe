//! The security audit.

use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::agent::{Reply, untrusted};
use trodden_app::audit::{AuditOptions, Depth, Focus, Mode, ProbeOptions, RunMode, Severity, audit};
use trodden_common::{Error, Result};
use trodden_flow::BrowserName;
use trodden_project::AppOptions;

use super::Server;
use crate::caller::Caller;
use crate::tools::follower::RunFollower;

const LONGEST_REPORT: usize = 16_000;

/// Check the user's own app for security faults: scanners on its code (static), probes in a browser (dynamic), or both, joined
/// (full, the default). It takes minutes. Each dynamic finding is saved as a flow that fails until it is fixed.
#[derive(Deserialize, JsonSchema)]
pub struct Audit {
    mode: Option<Mode>,
    /// The source, within the project. Default: all of it.
    directory: Option<String>,
    url: Option<String>,
    focus: Option<Focus>,
    duration: Option<Depth>,
    project: Option<String>,
    device: Option<String>,
    browser: Option<BrowserName>,
    severity_threshold: Option<Severity>,
    /// auto reruns the security suite, and interactive (the default) probes afresh.
    run_mode: Option<RunMode>,
    /// A saved sign-in. Default: the first.
    session: Option<String>,
}

impl Audit {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let (mode, mut project, mut browser) = (self.mode.unwrap_or_default(), server.project()?, server.options());
        if mode != Mode::Static && (self.url.is_some() || browser.url.is_some()) {
            let place;
            (project, place) = server.move_to(self.url.as_deref(), self.project.as_deref()).await?;
            browser = AppOptions { url: Some(place.origin + &place.path), ..place.options };
        }
        let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        let directory = project.root.join(self.directory.as_deref().unwrap_or("."));
        let is_plain = |part: Component<'_>| !part.as_os_str().to_string_lossy().starts_with('.');
        let is_inside = real(&directory).zip(real(&project.root));
        if !is_inside
            .is_some_and(|(folder, root)| folder.strip_prefix(root).is_ok_and(|it| it.components().all(is_plain)))
        {
            return Err(Error::Request("`directory` must be a folder in the project, and not a hidden one".into()));
        }
        let probing = ProbeOptions {
            app: AppOptions { device: self.device, ..browser }.in_browsers(self.browser),
            user: self.session,
            focus: self.focus.unwrap_or_default(),
            depth: self.duration.unwrap_or_default(),
        };
        let (severity, run_mode) = (self.severity_threshold.unwrap_or_default(), self.run_mode.unwrap_or_default());
        let options = AuditOptions { mode, directory: Some(directory), rules: Vec::new(), severity, run_mode, probing };
        let follower = RunFollower::new(server, caller, true);
        let report = audit(&project, &options, &follower).await?;
        let mut text = report.text(&str::to_owned);
        if text.len() > LONGEST_REPORT {
            text.truncate(text.floor_char_boundary(LONGEST_REPORT));
            text += &format!("…\n{}\n(the rest is in `trodden audit show`)", report.incomplete.join("\n"));
        }
        Ok(format!("{}\n{}{}", report.summary(), untrusted(&text), follower.remarks()).into())
    }
}
