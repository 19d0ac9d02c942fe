//! Taking the picture of where a target's element is.

use std::time::Duration;

use trodden_browser::Progress;
use trodden_flow::Target;

use crate::Project;
use crate::portrait::Portrait;
use trodden_runner::Execution;

/// An element that cannot be pointed at soon, such as a hidden file field, goes without.
pub(super) async fn take(execution: &mut Execution<'_>, project: &Project, written: &Target, filled: &Target) {
    let brief = Progress::new(Duration::from_millis(300), Duration::from_secs(1));
    let Ok(point) = execution.seat().page.place_in_view(filled, &brief).await else { return };
    if let Ok(jpeg) = execution.capture(&Progress::new(Duration::from_secs(1), Duration::from_secs(1))).await {
        Portrait::keep(project, execution.plan, written, jpeg, point);
    }
}
