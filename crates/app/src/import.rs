//! Writing imported tests into a project, without ever losing a flow that is there.

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, write_file};
use trodden_convert::{ImportedFlow, Importer};
use trodden_flow::{Diagnostic, FLOW_SUFFIX, FlowFile, Location};
use trodden_project::Project;
use trodden_store::versions::{self, Reason, VersionChange};

#[derive(Default)]
pub struct ImportReport {
    pub written: Vec<PathBuf>,
    /// Flows that were there already, with the same steps.
    pub unchanged: Vec<PathBuf>,
    /// How many tests were not imported.
    pub refused: usize,
    pub diagnostics: Vec<Diagnostic>,
    /// The versions that were made of the written flows.
    pub changes: Vec<VersionChange>,
}

/// `specs` are files, or folders of Playwright specs. `overwrite` replaces flows that an earlier import wrote.
#[boxed(?Send)]
pub async fn import(project: &Project, specs: &[PathBuf], out: &Path, overwrite: bool) -> Result<ImportReport> {
    if overwrite {
        versions::notice(project, &[out.to_owned()]).await?;
    }
    let (mut importer, mut report) = (Importer::new(out), ImportReport::default());
    for spec in files(specs)? {
        let imported = importer.import(&spec);
        report.refused += imported.refused;
        report.diagnostics.extend(imported.diagnostics);
        for flow in imported.flows {
            report.save(flow, overwrite)?;
        }
    }
    report.changes = versions::record(project, &report.written, Reason::Imported).await?;
    Ok(report)
}

fn files(specs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_spec = |path: &PathBuf| {
        path.file_stem().and_then(|stem| Path::new(stem).extension()).is_some_and(|it| it == "spec" || it == "test")
    };
    let mut files = Vec::new();
    for spec in specs {
        if !spec.is_dir() {
            files.push(spec.clone());
            continue;
        }
        let entries = walkdir::WalkDir::new(spec)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|it| it.file_name() != "node_modules");
        let found: Vec<_> =
            entries.flatten().filter(|it| it.file_type().is_file()).map(|it| it.into_path()).filter(is_spec).collect();
        if found.is_empty() {
            return Err(Error::Request(format!("there are no *.spec.* or *.test.* files in {}", spec.display())));
        }
        files.extend(found);
    }
    Ok(files)
}

impl ImportReport {
    fn save(&mut self, ImportedFlow { path, flow }: ImportedFlow, overwrite: bool) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(FLOW_SUFFIX).to_owned();
        let others = (2..).map(|number| path.with_file_name(format!("{name}-{number}{FLOW_SUFFIX}")));
        // Another test with this title keeps its file.
        let (path, earlier) = std::iter::once(path.clone())
            .chain(others)
            .find_map(|path| match FlowFile::read(&path) {
                Ok(earlier) if earlier.flow.id == flow.id => Some((path, Some(earlier.flow))),
                _ => (!path.exists()).then_some((path, None)),
            })
            .expect("the numbers do not end");
        match earlier {
            Some(earlier) if earlier.behaviour_hash() == flow.behaviour_hash() => self.unchanged.push(path),
            Some(_) if !overwrite => {
                let problem = Diagnostic::error(
                    "this flow was imported before, and it or its test has changed since",
                    Location::of_file(&path),
                );
                self.diagnostics.push(problem.with_help("to replace it, add `--overwrite`"));
                self.refused += 1;
            }
            _ => {
                write_file(&path, flow.to_yaml())?;
                self.written.push(path);
            }
        }
        Ok(())
    }
}
