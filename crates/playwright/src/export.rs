//! Writing flows out as Playwright specs, without ever losing an edit to one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, count, write_file};
use trodden_convert::{Difference, ExportOptions, ExportedSpec, WithheldCredential};
use trodden_flow::{BrowserName, Diagnostic, Location, digest, fs};
use trodden_project::lock::FlowStatus;
use trodden_project::{Environment, Hints, MailConfig, Project, SelectedFlow, Selection};

/// The digest of each file as it was last exported, by its path from the project's root.
const LEDGER_FILE: &str = "exported.json";

pub struct ExportReport {
    pub specs: Vec<PathBuf>,
    /// Drafts are exported only if their files are named.
    pub skipped_drafts: usize,
    /// What the specs do otherwise than their flows, each with the number of specs that it is true of.
    pub differences: BTreeMap<Difference, usize>,
    /// The variables of the environment that stand for credentials which are written out, each with what to set it to.
    pub variables: BTreeMap<String, String>,
}

impl ExportReport {
    pub fn summary(&self) -> String {
        let skipped =
            (self.skipped_drafts > 0).then(|| format!(", and left out {}", count(self.skipped_drafts, "draft")));
        format!("Exported {}{}.", count(self.specs.len(), "flow"), skipped.unwrap_or_default())
    }
}

/// The code of the one flow at `path`, as a run would use it.
pub fn source(project: &Project, path: &Path) -> Result<String> {
    match &(Selection::of_file(path)).load(project)?.valid()?[..] {
        [flow] if path.is_file() => Ok(specs(project, &[flow], |_| options(project))?.remove(0).1.code),
        _ => Err(Error::Request(format!("{} is not a flow's file", path.display()))),
    }
}

pub fn export(
    project: &Project,
    selection: &Selection,
    out: &Path,
    overwrite: bool,
    hints: Hints,
) -> Result<ExportReport> {
    let selected = selection.load(project)?.valid()?;
    let whole = selected.iter().filter(|flow| flow.status != FlowStatus::Part);
    let (drafts, flows): (Vec<_>, Vec<_>) = whole.partition(|flow| flow.status == FlowStatus::Draft && !flow.is_named);
    if flows.is_empty() {
        let why = if !drafts.is_empty() {
            "there are only drafts; verify them, or name their files"
        } else if !selection.tags.is_empty() || selection.grep.is_some() {
            "no flow has such a tag and name"
        } else {
            "there are no flows"
        };
        return Err(Error::Request(format!("nothing to export: {why}")));
    }
    let specs = specs(project, &flows, |_| options(project))?;
    let files = files(&specs, out);

    let ledger_path = project.create_state_folder()?.join(LEDGER_FILE);
    let stored = std::fs::read(&ledger_path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut ledger: BTreeMap<String, String> = stored.unwrap_or_default();
    let is_edited = |(path, content): &(&PathBuf, &Vec<u8>)| {
        std::fs::read(path)
            .is_ok_and(|there| there != **content && ledger.get(&project.name_of(path)) != Some(&digest(&there)))
    };
    let refuse = |(path, _): (&PathBuf, _)| {
        Diagnostic::error("this file is not as it was exported", Location::of_file(path))
            .with_help(format!("to replace it, {}", hints.overwrite))
    };
    let conflicts: Vec<_> = files.iter().filter(|file| !overwrite && is_edited(file)).map(refuse).collect();
    if !conflicts.is_empty() {
        return Err(conflicts.into());
    }
    for (path, content) in &files {
        write_file(path, content)?;
        ledger.insert(project.name_of(path), digest(content));
    }
    write_file(&ledger_path, serde_json::to_vec(&ledger).expect("it is plain data"))?;
    let mut differences = BTreeMap::new();
    let of_project = (project.config.all_browsers() != [BrowserName::default()]).then_some(Difference::Browsers);
    flows
        .iter()
        .flat_map(|flow| &Difference::all_of(&flow.plan) | &of_project.into_iter().collect())
        .for_each(|it| *differences.entry(it).or_default() += 1);
    let mut variables = BTreeMap::new();
    for ((_, spec), flow) in specs.iter().zip(&flows) {
        for WithheldCredential { variable, setting, is_flows_own, .. } in &spec.withheld {
            let file = if *is_flows_own { project.name_of(flow.plan.file.path()) } else { "trodden.yaml".into() };
            variables.insert(variable.clone(), format!("the {setting} of {file}"));
        }
    }
    Ok(ExportReport {
        variables,
        differences,
        specs: specs.iter().map(|(path, _)| out.join(path)).collect(),
        skipped_drafts: drafts.len(),
    })
}

pub fn options(project: &Project) -> ExportOptions {
    let (config, usual) = (&project.config, Environment::choose(&project.config, None, None).ok());
    let (browser, variables) =
        usual.map_or((config.browser.clone(), config.variables.clone()), |it| (it.browser, it.variables));
    let origins = config.origins.iter().filter_map(|it| trodden_project::parse_address(it).ok());
    ExportOptions {
        browser,
        variables,
        origins: origins.map(|url| url.origin().ascii_serialization()).collect(),
        case: None,
        withheld: Vec::new(),
        test_id_attribute: config.test_id_attribute.clone(),
        viewport: config.window(),
        device: config.preset_device().map(str::to_owned),
        timeout: config.step_timeout(),
        flows_folder: project.flows_folder(),
        writes_parts_in_line: false,
        mailpit: if let Some(MailConfig::Mailpit(url)) = &config.mail {
            trodden_project::parse_address(url).ok().map(|mut url| {
                // A spec holds no secret. These can come with MAILPIT_URL.
                _ = (url.set_username(""), url.set_password(None));
                url.into()
            })
        } else {
            None
        },
    }
}

/// Each flow's spec, with its path from the output folder. Specs lie in the same folders as their flows.
pub(crate) fn specs(
    project: &Project,
    flows: &[&SelectedFlow],
    options: impl Fn(&SelectedFlow) -> ExportOptions,
) -> Result<Vec<(PathBuf, ExportedSpec)>> {
    let (mut taken, mut withheld) = (std::collections::HashSet::new(), Vec::new());
    let export = |flow: &&SelectedFlow| {
        let place = fs::relative(flow.plan.file.path(), &project.flows_folder());
        let place = if place.starts_with("../") { place.rsplit('/').next().unwrap_or_default() } else { &place };
        let stem = place.rsplit_once('.').map_or(place, |(stem, _)| stem).trim_end_matches(".flow");
        let stem =
            fs::numbered(stem, "-").find(|stem| taken.insert(stem.to_lowercase())).expect("the numbers do not end");
        let path = PathBuf::from(format!("{stem}.spec.ts"));
        let options = ExportOptions { withheld: withheld.clone(), ..options(flow) };
        let spec = trodden_convert::export(&flow.plan, &path, &options)?;
        withheld.extend(spec.withheld.iter().filter(|it| !options.withheld.contains(it)).cloned());
        Ok((path, spec))
    };
    flows.iter().map(export).collect()
}

/// The specs and what they need, each once, under `out`.
pub(crate) fn files(specs: &[(PathBuf, ExportedSpec)], out: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let companions =
        specs.iter().flat_map(|(_, spec)| &spec.companions).map(|file| (out.join(&file.path), file.content.clone()));
    let mut files = BTreeMap::from_iter(
        specs.iter().map(|(path, spec)| (out.join(path), spec.code.clone().into_bytes())).chain(companions),
    );
    let support =
        trodden_convert::support_module(files.iter().map(|(path, content)| (path.as_path(), &content[..])), out);
    files.extend(support.map(|file| (out.join(file.path), file.content)));
    files
}
