//! The paths that a flow names, and changing them in its text.

use std::collections::HashMap;
use std::path::Path;

use crate::model::{Examples, Flow};
use crate::{FlowFile, Source, yaml};

impl Flow {
    /// The flows and files that it names by paths from its own folder.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let table = if let Some(Examples::File(table)) = &mut self.examples { Some(table) } else { None };
        let own = self.browser.paths_mut().chain(table).filter(|path| Path::new(path).is_relative());
        own.chain(self.steps.iter_mut().chain(&mut self.cleanup).flat_map(|step| step.action.paths_mut()))
    }

    pub fn paths(&self) -> Vec<String> {
        self.clone().paths_mut().map(|path| path.clone()).collect()
    }

    pub fn with_paths(&self, replacements: &HashMap<String, String>) -> Self {
        let mut flow = self.clone();
        flow.paths_mut().for_each(|path| replacements.get(path).into_iter().for_each(|new| path.clone_from(new)));
        flow
    }
}

impl FlowFile {
    /// Its text with other paths, by those that it has, and with that `id`. All else stays as it is.
    pub fn with_paths_and_id(&self, replacements: &HashMap<String, String>, id: Option<&str>) -> String {
        let wanted = Flow { id: id.map(str::to_owned), ..self.flow.with_paths(replacements) };
        if wanted == self.flow {
            return self.source.text.clone();
        }
        let parse = |text: Option<String>| Self::parse(Source::new(self.path(), text?)).ok();
        let file = parse(yaml::edit::replace_texts(&self.source, None, replacements)).unwrap_or_else(|| self.clone());
        let with_id = || parse(yaml::edit::put(&file.source, &["id"], id.map(Into::into).as_ref()));
        let file = yaml::edit::is_in_braces(&file.source, &file.tree()).then(with_id).flatten().unwrap_or(file);
        // A text that is no path may be spelled like one, and is then put back.
        if file.flow == wanted { file.source.text } else { file.edited(&wanted) }
    }
}
