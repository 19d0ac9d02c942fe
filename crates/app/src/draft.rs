//! Drafting a flow of a command, or the expectations of a flow, from real runs.

use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, write_file};
use trodden_flow::Program;
use trodden_project::{AppOptions, Project};
use trodden_store::Totals;
use trodden_store::versions::{self, Reason};
use trodden_verify::draft::command;
use trodden_verify::draft::flow::Drafting;
pub use trodden_verify::draft::{DraftOptions, Drafted};

use crate::Frontend;
use crate::consent::with_consent;

pub struct DraftRequest {
    pub subject: DraftSubject,
    pub options: DraftOptions,
    pub app: AppOptions,
    /// The draft's file, if it is to have one.
    pub out: Option<PathBuf>,
    pub overwrite: bool,
}

pub enum DraftSubject {
    Flow(PathBuf),
    Command(Program),
}

pub enum DraftOutcome {
    /// With its text.
    Drafted(Box<Drafted>, String),
    /// The flow did not pass.
    Failed(Totals),
    Cancelled,
}

impl DraftSubject {
    /// A flow's file, or a name from `commands` in trodden.yaml.
    pub fn named(project: &Project, name: String) -> Self {
        match !project.config.commands.contains_key(&name) && (Path::new(&name).exists() || name.contains('.')) {
            true => Self::Flow(name.into()),
            false => Self::Command(Program::Named(name)),
        }
    }
}

#[boxed(?Send)]
pub async fn draft(project: &Project, request: &DraftRequest, frontend: &dyn Frontend) -> Result<DraftOutcome> {
    let DraftRequest { subject, options, app, out, .. } = request;
    request.check_out()?;
    let (drafted, text) = match subject {
        DraftSubject::Flow(path) => {
            let prepare = async |has_agreed: bool| {
                let app = AppOptions { allow_writes: app.allow_writes || has_agreed, ..app.clone() };
                Drafting::prepare(project, path, options, &app).await
            };
            let drafting = with_consent(frontend, prepare).await?;
            match drafting.run(options, out.as_deref(), &|event| frontend.event(event), &frontend.cancel()).await? {
                Ok(drafted) => drafted,
                Err(totals) => return Ok(DraftOutcome::Failed(totals)),
            }
        }
        DraftSubject::Command(program) => {
            let drafted = frontend.cancel().run_until_cancelled(command::draft(project, program, options, app)).await;
            let Some(drafted) = drafted.transpose()? else { return Ok(DraftOutcome::Cancelled) };
            let text = drafted.flow.to_yaml();
            (drafted, text)
        }
    };
    if let Some(path) = out {
        // The file may have appeared during the run.
        request.check_out()?;
        let (files, replaces) = (std::slice::from_ref(path), path.exists());
        versions::notice(project, files).await?;
        write_file(path, &text)?;
        if replaces || project.state_folder().exists() {
            versions::record(project, files, Reason::Drafted).await?;
        }
    }
    Ok(DraftOutcome::Drafted(drafted.into(), text))
}

impl DraftRequest {
    fn check_out(&self) -> Result<()> {
        match &self.out {
            Some(path) if path.is_dir() => Err(Error::Request(format!("{} is a folder", path.display()))),
            Some(path) if path.exists() && !self.overwrite => {
                Err(Error::Request(format!("{} exists; to replace it, add `--overwrite`", path.display())))
            }
            _ => Ok(()),
        }
    }
}
