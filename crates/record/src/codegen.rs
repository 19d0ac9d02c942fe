//! Recording with the project's own `playwright codegen`, and importing what it writes.

use std::collections::HashMap;
use std::path::Path;

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, write_file};
use trodden_convert::Importer;
use trodden_flow::template::{self, Context};
use trodden_flow::{Action, Severity, yaml};
use trodden_playwright::Playwright;
use trodden_project::Project;

use crate::file::RecordingFile;
use crate::journal::Entry;
use crate::{RecordEvent, RecordOptions, Recording, script};

pub(super) async fn record(
    project: &Project,
    options: &RecordOptions,
    mut draft: RecordingFile,
    emit: &dyn Fn(RecordEvent<'_>),
    cancel: &CancellationToken,
) -> Result<Recording> {
    if options.person.is_some() || options.debugging_port.is_some() || !options.app.headed {
        return Err(Error::Request("`--as`, `--cdp-port` and `--headless` need `--engine trodden`".into()));
    }
    // Codegen writes passwords as they are typed, so its file goes where only this user can read, in memory if it can.
    let in_memory = Some(Path::new("/dev/shm")).filter(|folder| folder.is_dir());
    let folder = trodden_flow::fs::private_folder("trodden-codegen-", in_memory)
        .map_err(|error| Error::Request(error.to_string()))?;
    let spec = folder.path().join("recorded.spec.ts");

    let mut arguments =
        vec!["codegen".to_owned(), "--target=playwright-test".to_owned(), format!("--output={}", spec.display())];
    arguments.extend(options.app.device.iter().map(|device| format!("--device={device}")));
    arguments.extend(project.config.test_id_attribute.iter().map(|name| format!("--test-id-attribute={name}")));
    arguments.push(draft.start.to_string());
    emit(RecordEvent::Ready);
    let said = Playwright::find(project)?.codegen(&arguments, cancel).await?;
    if !spec.exists() {
        return Err(Error::Playwright(format!("codegen recorded nothing\n{said}")));
    }

    let flow = import(&spec, &mut draft, emit)?;
    let entries: Vec<_> = flow.into_iter().map(entry).collect();
    let mut script = script::write(&draft, &entries, false);
    // The importer has named the tabs already.
    script
        .flow
        .steps
        .iter_mut()
        .zip(&entries)
        .filter(|(_, entry)| matches!(entry.action, Action::Popup(_) | Action::OpenTab(_)))
        .for_each(|(step, entry)| step.action = entry.action.clone());
    write_file(&draft.path, script.flow.to_yaml())?;
    emit(RecordEvent::Steps(&script.flow.steps.iter().map(yaml::step_line).collect::<Vec<_>>()));
    let (steps, secrets) = (script.flow.steps.len(), script.secrets.into_iter().collect());
    Ok(Recording {
        path: draft.path,
        url: draft.app.to_string(),
        steps,
        secrets,
        stored: Vec::new(),
        has_signed_in: false,
        alternatives: HashMap::new(),
    })
}

/// The importer refuses a test whole, but a recording cannot be made again so easily. So a line that has no flow step
/// is left out, and the person is told. Codegen writes a statement to a line.
fn import(spec: &Path, draft: &mut RecordingFile, emit: &dyn Fn(RecordEvent<'_>)) -> Result<Vec<Action>> {
    let mut lines: Vec<_> = std::fs::read_to_string(spec).unwrap_or_default().lines().map(str::to_owned).collect();
    let folder = draft.path.with_file_name("");
    loop {
        let imported = Importer::new(&folder).import(spec);
        if let Some(found) = imported.flows.into_iter().next() {
            return Ok(found.flow.steps.into_iter().map(|step| step.action).collect());
        }
        let errors: Vec<_> = imported.diagnostics.into_iter().filter(|it| it.severity == Severity::Error).collect();
        let line = errors.first().and_then(|error| lines.get_mut(error.location.line.checked_sub(1)?));
        let Some(line) = line.filter(|line| line.starts_with("  ") && line.ends_with(';')) else {
            return Err(errors.into());
        };
        emit(RecordEvent::Warning(&format!("an action is missing from the flow: {}", errors[0].message)));
        line.clear();
        write_file(spec, lines.join("\n"))?;
    }
}

/// Codegen does not say which fields are passwords, so their names have to.
fn entry(action: Action) -> Entry {
    let label = action.target().map(|target| target.to_string().to_lowercase());
    let is_secret = label.is_some_and(|label| {
        ["pass", "secret", "kennwort", "contraseña", "senha", "wachtwoord"].iter().any(|word| label.contains(word))
    });
    let raw =
        template::rewrite(&action, |text, _| template::fill_text(text, Context::Plain, &|_| None)).unwrap_or(action);
    Entry { secret: is_secret.then(|| "password".to_owned()), ..Entry::new(raw, "", None) }
}
