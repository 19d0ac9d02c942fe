//! Filming an attempt, for `--video`. Whatever goes wrong with that is a remark, and never changes the verdict.

use tokio::sync::OwnedMutexGuard;
use trodden_browser::{Browser, Camera, Footage};
use trodden_common::{Masker, Result};
use trodden_flow::{Action, Time};
use trodden_project::passwords;
use trodden_store::Attempt;

use crate::execution::Execution;
use crate::flow_run::log::{AttemptLog, add_long_passwords};

/// Does nothing for an attempt that is not filmed.
#[derive(Default)]
pub(super) struct Filming {
    camera: Option<Camera>,
    footage: Option<Footage>,
}

impl Filming {
    pub fn start(execution: &Execution<'_>) -> Self {
        let mut masker = execution.masker.clone();
        let written_out = execution.plan.steps.iter().flat_map(|planned| passwords::literals(&planned.step.action));
        add_long_passwords(&mut masker, &Vec::from_iter(written_out));
        Self { camera: Some(Camera::start(execution.page(), &masker)), footage: None }
    }

    /// For the time of a step. No picture is taken while the guard is held.
    pub async fn begin_step(&self, execution: &Execution<'_>, filled: &Action) -> Option<OwnedMutexGuard<()>> {
        let camera = self.camera.as_ref()?;
        camera.follow(execution.page(), &execution.masker);
        // Steps are quicker than pictures. An expectation is never held up, since what it awaits may soon be gone.
        if (filled.acts() || filled.leaves_page()) && execution.page().url().is_some_and(|url| url != "about:blank") {
            camera.catch_up().await;
        }
        let is_unfit = match filled {
            // It scrolls, resizes and rewrites the page for its own picture.
            Action::Screenshot(_) => true,
            // The page may repeat the keys so far, and a part of a secret is not recognised.
            Action::Type(_) => crate::execution::step_context::typed_by(filled)
                .into_iter()
                .any(|it| execution.masker.holds_secret(&it)),
            _ => false,
        };
        if is_unfit { Some(camera.pause().await) } else { None }
    }

    pub async fn stop(&mut self, execution: &Execution<'_>) {
        if let Some(camera) = self.camera.take() {
            camera.follow(execution.page(), &execution.masker);
            self.footage = Some(camera.stop().await);
        }
    }

    /// Gives a remark for the user if the video is cut short or missing.
    pub async fn keep(
        self,
        attempt: &mut Attempt,
        log: &AttemptLog<'_>,
        masker: &Masker,
        browser: Option<&Browser>,
    ) -> Result<Option<String>> {
        let Some((footage, browser)) = self.footage.zip(browser) else { return Ok(None) };
        let length = Time(std::time::Duration::from_secs(footage.length.as_secs()));
        let remark = footage.is_cut.then(|| format!("the video has only the first {length}"));
        match footage.into_webm(masker, browser).await {
            Ok(webm) => attempt.video = Some(log.save("video.webm", &webm)?),
            Err(error) => return Ok(Some(format!("there is no video: {error}"))),
        }
        Ok(remark)
    }
}
