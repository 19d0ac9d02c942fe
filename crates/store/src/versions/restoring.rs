//! Fitting an old text to today's files. Trodden's own moves rewrite the history, but those by hand or by git do not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use trodden_flow::{FlowFile, Source, fs};
use trodden_project::Project;
use trodden_project::areas::Area;

use crate::history::Version;

/// With the id that the flow has now, and with each path that leads nowhere led to the one file of that name.
pub(super) fn fitted(project: &Project, path: &Path, current: Option<&Version>, text: String) -> String {
    let parse = |text: &str| FlowFile::parse(Source::new(path, text)).ok();
    let Some(old) = parse(&text) else { return text };
    let (now, folder) = (current.and_then(|version| parse(&version.text)), old.folder());
    let named_now = Vec::from_iter(now.iter().flat_map(|it| it.flow.paths()).map(|it| fs::tidy(&folder.join(it))));
    let mut replacements = HashMap::new();
    for written in old.flow.paths().into_iter().filter(|written| !folder.join(written).exists()) {
        let only_among = |mut paths: Vec<PathBuf>| {
            paths.retain(|it| it.file_name() == Path::new(&written).file_name() && it.exists());
            paths.dedup();
            <[PathBuf; 1]>::try_from(paths).ok()
        };
        let all_flows = || Some(Area::read(&project.flows_folder(), &mut Vec::new()).ok()?.flows());
        if let Some([found]) = only_among(named_now.clone()).or_else(|| only_among(all_flows()?)) {
            replacements.insert(written, fs::relative(&found, folder));
        }
    }
    old.with_paths_and_id(&replacements, now.as_ref().unwrap_or(&old).flow.id.as_deref())
}
