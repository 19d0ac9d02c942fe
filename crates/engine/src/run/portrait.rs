//! Taking the picture of where a target's element is.

use std::time::Duration;

use trodden_browser::Progress;
use trodden_flow::Target;

use super::execution::Execution;
use crate::portrait::Portrait;

impl Execution<'_> {
    /// An element that cannot be pointed at soon, such as a hidden file field, goes without.
    pub(super) async fn take_portrait(&mut self, written: &Target, filled: &Target) {
        let brief = Progress::new(Duration::from_millis(300), Duration::from_secs(1));
        let Ok(point) = self.seat().page.place_in_view(filled, &brief).await else { return };
        if let Ok(jpeg) = self.capture(&Progress::new(Duration::from_secs(1), Duration::from_secs(1))).await {
            Portrait::keep(&self.job.project, self.plan, written, jpeg, point);
        }
    }
}
