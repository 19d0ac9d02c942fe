//! Taking the picture of where a target's element is.

use std::time::Duration;

use trodden_browser::Deadline;
use trodden_flow::Target;
use trodden_project::Project;

use crate::element_screenshot::ElementScreenshot;
use crate::execution::Execution;

/// An element that cannot be pointed at soon, such as a hidden file field, goes without.
pub(super) async fn take(execution: &mut Execution<'_>, project: &Project, written: &Target, filled: &Target) {
    let brief = Deadline::new(Duration::from_millis(300), Duration::from_secs(1));
    let Ok(point) = execution.user_context().page.place_in_view(filled, &brief).await else { return };
    if let Ok(jpeg) = execution.capture(&Deadline::new(Duration::from_secs(1), Duration::from_secs(1))).await {
        ElementScreenshot::keep(project, execution.plan, written, jpeg, point);
    }
}
