//! A flow that is in no file yet.

use std::sync::Arc;

use trodden_common::Result;
use trodden_flow::{FlowFile, Plan};

use crate::Project;

/// A text for a flow's file.
#[derive(Clone, Debug)]
pub struct UnsavedFlow {
    pub file: Arc<FlowFile>,
    /// For a part, which cannot run by itself: a flow that uses it.
    pub through: Option<Arc<FlowFile>>,
}

impl UnsavedFlow {
    /// As it would be with the text in its file.
    pub fn plan(&self, project: &Project) -> Result<Plan> {
        let run = Arc::clone(self.through.as_ref().unwrap_or(&self.file));
        Ok(project.planner().with_file(Arc::clone(&self.file)).plan(run)?)
    }
}
