//! From a suite's entries to its flows. An entry that leads to none is a mistake, never a smaller run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result};
use trodden_flow::yaml::Node;
use trodden_flow::{Diagnostic, FlowFile};

use crate::areas::Area;
use crate::project::Project;
use crate::suites::SuiteFile;

impl SuiteFile {
    pub(crate) fn known_person(&self, project: &Project) -> Option<&str> {
        self.suite.person.as_deref().filter(|person| project.planner().find(person).is_some())
    }

    /// The suite's flows in its order; only those `within` a list, if there is one. All that are `named` must be in it.
    pub(crate) fn flows_among(
        &self,
        project: &Project,
        within: Option<&[PathBuf]>,
        named: &HashSet<String>,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Vec<PathBuf>> {
        let mut flows = self.flows(project, problems)?;
        if let Some(within) = within {
            let names = |paths: &[PathBuf]| paths.iter().map(|path| project.name_of(path)).collect::<HashSet<_>>();
            if let Some(stranger) = named.difference(&names(&flows)).min() {
                return Err(Error::Request(format!("{stranger} is not in the suite `{}`", self.suite.name)));
            }
            let wanted = names(within);
            flows.retain(|path| wanted.contains(&project.name_of(path)));
        }
        Ok(flows)
    }

    fn flows(&self, project: &Project, problems: &mut Vec<Diagnostic>) -> Result<Vec<PathBuf>> {
        if let Some(person) = self.suite.person.as_ref().filter(|_| self.known_person(project).is_none()) {
            problems.push(Diagnostic::error(nobody(person), self.locate("as")));
        }
        let (mut flows, mut listed) = (Vec::new(), HashSet::new());
        for (entry, node) in self.suite.flows.iter().zip(self.root.get("flows").map_or(&[][..], Node::items)) {
            let (path, problem) = (project.path_of(entry), |message| self.source.error(message, node.span.clone()));
            if !listed.insert(path.clone()) {
                problems.push(problem(format!("{entry} is in the suite already")));
            } else if !path.exists() {
                problems.push(problem(format!("there is no flow at {entry}")).with_help(self.way_out(project, &path)));
            } else {
                match flows_at(&path, problems)? {
                    Ok(found) => flows.extend(found),
                    Err(why) => problems.push(problem(format!("{entry} {why}"))),
                }
            }
        }
        Ok(flows)
    }

    fn way_out(&self, project: &Project, missing: &Path) -> String {
        let flows = Area::read(&project.flows_folder(), &mut Vec::new()).map(|area| area.flows()).unwrap_or_default();
        match flows.iter().find(|path| path.file_name() == missing.file_name()) {
            Some(moved) => format!("if it has moved to {}, write that here", project.name_of(moved)),
            None => format!(
                "paths start from the project's root; if it is gone for good, take it out with `trodden suite rm \"{}\" {}`",
                self.suite.name,
                missing.display()
            ),
        }
    }
}

/// The flows that an existing file or folder stands for, or why it cannot be in a suite.
pub(super) fn flows_at(path: &Path, problems: &mut Vec<Diagnostic>) -> Result<Result<Vec<PathBuf>, &'static str>> {
    let is_part = |path: &PathBuf| FlowFile::read(path).is_ok_and(|file| file.flow.is_part());
    let (flows, why) = if path.is_dir() {
        (Area::read(path, problems)?.flows(), "has no flows to run")
    } else {
        (vec![path.to_owned()], "is a part, which runs only inside flows that `use` it")
    };
    Ok(if flows.iter().all(is_part) { Err(why) } else { Ok(flows) })
}

pub(super) fn nobody(person: &str) -> String {
    format!("nobody in trodden.yaml is called `{person}` or has that role")
}
