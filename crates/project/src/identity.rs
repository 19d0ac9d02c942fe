//! What a flow is known by: its `id`, or else its path. Its results, versions and review items are kept under that.

use std::path::Path;

use trodden_flow::{Diagnostic, Flow, FlowFile, Location, fs};

use crate::areas::Area;
use crate::project::Project;

impl Project {
    pub fn id_of(&self, file: &FlowFile) -> String {
        file.flow.id.clone().unwrap_or_else(|| self.name_of(file.path()))
    }

    /// For a flow that is about to be written to `path`: that of the flow which it replaces, or else one that no flow has had.
    pub fn id_for(&self, path: &Path) -> String {
        let fresh = || Flow::id_from(&format!("{}\n{}", self.name_of(path), trodden_common::unique()));
        FlowFile::read(path).ok().and_then(|file| file.flow.id).unwrap_or_else(fresh)
    }

    /// Every flow of the project's folder that can be read.
    pub fn flow_files(&self) -> impl Iterator<Item = FlowFile> + use<> {
        let paths = Area::read(&self.flows_folder(), &mut Vec::new()).map(|area| area.flows()).unwrap_or_default();
        paths.into_iter().filter_map(|path| FlowFile::read(&path).ok())
    }

    /// The mistake of two flows whose files differ only in their endings.
    pub(crate) fn shared_lock(&self, path: &Path) -> Option<Diagnostic> {
        let message = format!("{} has the same lock and baselines as this flow", self.name_of(&fs::twin_of(path)?));
        Some(Diagnostic::error(message, Location::of_file(path)).with_help("rename one of them"))
    }

    /// The mistake of two flows that are known by the same.
    pub fn same_id(&self, file: &FlowFile, other: &FlowFile) -> Diagnostic {
        let (file, other) = if other.flow.id.is_none() { (other, file) } else { (file, other) };
        let (other, fresh) = (self.name_of(other.path()), self.id_for(Path::new("")));
        match file.flow.id {
            Some(_) => Diagnostic::error(format!("{other} has this id too"), file.locate_key("id"))
                .with_help("remove the id from the copy"),
            None => {
                let message = format!("{other} was moved from here, and is still known by this path");
                Diagnostic::error(message, Location::of_file(file.path()))
                    .with_help(format!("give this flow an id of its own, such as `id: {fresh}`"))
            }
        }
    }
}
