//! Writing imported tests into a project, without ever losing a flow that is there.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use trodden_common::{Error, Result, boxed, count, write_file};
use trodden_convert::{ConfigSetting, ImportedFlow, Importer, config_of, read_config};
use trodden_flow::{Diagnostic, FLOW_SUFFIX, FlowFile, Location, Severity, Source, Time, yaml};
use trodden_project::settings::with_key;
use trodden_project::{CONFIG_FILE, Config, Hints, Project, Selection, is_code};
use trodden_store::versions::{self, Reason, VersionChange};

#[derive(Default)]
pub struct ImportReport {
    pub written: Vec<PathBuf>,
    /// Flows that were there already, with the same steps.
    pub unchanged: Vec<PathBuf>,
    /// How many tests were not imported.
    pub refused: usize,
    /// How many of those each cause has cost.
    pub causes: BTreeMap<String, usize>,
    pub diagnostics: Vec<Diagnostic>,
    /// What trodden.yaml has been given from a playwright.config, as its lines.
    pub carried: Vec<String>,
    /// A warning for each setting that it has not.
    pub not_carried: Vec<Diagnostic>,
    /// The versions that were made of the written flows.
    pub changes: Vec<VersionChange>,
}

#[derive(Default)]
pub struct ImportRequest {
    /// Files, or folders of Playwright specs.
    pub specs: Vec<PathBuf>,
    /// A spec or a recording that is in no file, with a name for it if it has had one.
    pub text: Option<(Option<String>, String)>,
    pub out: PathBuf,
    /// Replace flows that an earlier import wrote.
    pub overwrite: bool,
    pub hints: Hints,
}

#[boxed(?Send)]
pub async fn import(project: &Project, request: &ImportRequest) -> Result<ImportReport> {
    let is_among_flows = !trodden_flow::fs::relative(&request.out, &project.flows_folder()).starts_with("..");
    let own = project.flow_files().take_while(|_| is_among_flows);
    let known = HashMap::from_iter(own.map(|file| (project.id_of(&file), file.path().to_owned())));
    versions::notice_deleted(project, std::slice::from_ref(&request.out)).await?;
    if request.overwrite {
        versions::notice(project, &[if is_among_flows { project.flows_folder() } else { request.out.clone() }]).await?;
    }
    // Whoever has a project by its whole path is not in it, and gets the ids that a terminal gets at its root.
    let base = if project.root.is_absolute() { &project.root } else { Path::new("") };
    let (mut importer, mut report) = (Importer::new(&request.out).within(base), ImportReport::default());
    let (mut configs, has_flows) =
        (BTreeSet::new(), Selection::default().load(project).is_ok_and(|it| !it.flows.is_empty()));
    let mut all = Vec::new();
    for spec in files(&request.specs)? {
        let imported = importer.import(&spec);
        configs.extend(config_of(&spec).filter(|_| !imported.flows.is_empty() && is_code(&spec)));
        all.push(imported);
    }
    all.extend(request.text.iter().map(|(name, text)| importer.import_text(&pasted(project, name.as_deref(), text))));
    for imported in all {
        imported.causes.into_iter().for_each(|cause| *report.causes.entry(cause).or_default() += 1);
        report.refused += imported.refused;
        report.diagnostics.extend(imported.diagnostics);
        for flow in imported.flows {
            report.save(where_it_is_now(flow, &known), request)?;
        }
    }
    for config in configs {
        match read_config(&config) {
            Ok(settings) => report.carry(project, settings, has_flows).await?,
            Err(problem) => report.not_carried.push(Diagnostic { severity: Severity::Warning, ..problem }),
        }
    }
    report.changes = versions::record(project, &report.written, Reason::Imported).await?;
    Ok(report)
}

/// What the text is goes by its content, since it may have been replaced since it had its name.
fn pasted(project: &Project, name: Option<&str>, text: &str) -> Source {
    let is_recording = text.trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let fits = |name: &&str| if is_recording { name.ends_with(".json") } else { is_code(Path::new(name)) };
    let name = name.and_then(|name| Path::new(name).file_name()?.to_str()).filter(fits);
    Source::new(project.root.join(name.unwrap_or(if is_recording { "pasted.json" } else { "pasted.spec.ts" })), text)
}

/// A flow that was imported before may have been moved. `known` has the project's flows by their ids.
fn where_it_is_now(ImportedFlow { path, mut flow }: ImportedFlow, known: &HashMap<String, PathBuf>) -> ImportedFlow {
    let id = flow.id.clone();
    let Some(now) = id.as_ref().and_then(|id| known.get(id)) else { return ImportedFlow { path, flow } };
    flow.move_beside(&path.with_file_name(""), now);
    ImportedFlow { path: now.clone(), flow: trodden_flow::Flow { id, ..flow } }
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
    pub fn summary(&self) -> String {
        let refused = (self.refused > 0).then(|| format!("; {} could not be", count(self.refused, "test")));
        format!("Imported {}{}.", count(self.written.len(), "test"), refused.unwrap_or_default())
    }

    /// The commonest first. One refusal needs no tally.
    pub fn ranked_causes(&self) -> Vec<(&String, &usize)> {
        let mut causes = Vec::from_iter(self.causes.iter().filter(|_| self.refused > 1));
        causes.sort_by_key(|(_, tests)| std::cmp::Reverse(**tests));
        causes
    }

    /// Only into a project that had no flows, since those that it has rely on its settings as they are.
    async fn carry(&mut self, project: &Project, mut settings: Vec<ConfigSetting>, has_flows: bool) -> Result<()> {
        let (_lock, path) = (project.lock("settings").await?, project.root.join(CONFIG_FILE));
        let mut source = if path.exists() { Source::read(&path, yaml::LARGEST_FILE)? } else { Source::new(&path, "") };
        // Of two limits that become one, the longer serves both. Playwright's 0 is none.
        let time = |it: &ConfigSetting| it.carried.as_ref().ok()?.1.as_str()?.parse::<Time>().ok().map(|time| time.0);
        settings.retain(|it| time(it).is_none_or(|time| !time.is_zero()));
        settings.sort_by_key(|it| std::cmp::Reverse(time(it)));
        let mut keys = BTreeSet::new();
        for setting in settings {
            let (key, value) = match &setting.carried {
                Ok((key, _)) if !keys.insert(*key) => continue,
                Ok((key, value)) => (*key, value),
                Err(why) => {
                    self.not_carried.push(setting.warning(*why));
                    continue;
                }
            };
            let read = |text: &str| {
                let Config { url, viewport, timeout, navigation_timeout, test_id_attribute, browser, .. } =
                    yaml::from_source(&Source::new(&path, text)).ok()?.0;
                Some(serde_json::json!({
                    "url": url, "viewport": viewport, "timeout": timeout,
                    "navigation_timeout": navigation_timeout, "test_id_attribute": test_id_attribute,
                    "locale": browser.locale, "timezone": browser.timezone, "color_scheme": browser.color_scheme,
                    "geolocation": browser.geolocation, "user_agent": browser.user_agent,
                }))
            };
            let (line, now) = (format!("{key}: {}", yaml::inline(value)), read(&source.text).unwrap_or_default());
            let has_own = !now[key].is_null() || (key == "url" && !project.config.environments.is_empty());
            match with_key(&source, &[key], value).ok().and_then(|text| Some((read(&text)?, text))) {
                Some((then, _)) if then == now => {}
                Some((_, text)) if !has_own && !has_flows && !line.contains('@') => {
                    write_file(&path, &text)?;
                    source = Source::new(&path, text);
                    self.carried.push(line);
                }
                _ if line.contains('@') => self.not_carried.push(setting.warning("it may hold a credential")),
                _ => self
                    .not_carried
                    .push(setting.warning(format!("`{line}` in {CONFIG_FILE} would do the same, for all flows"))),
            }
        }
        Ok(())
    }

    fn save(&mut self, ImportedFlow { path, flow }: ImportedFlow, request: &ImportRequest) -> Result<()> {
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
            Some(_) if !request.overwrite => {
                let problem = Diagnostic::error(
                    "this flow was imported before, and it or its test has changed since",
                    Location::of_file(&path),
                );
                self.diagnostics.push(problem.with_help(format!("to replace it, {}", request.hints.overwrite)));
                self.refused += 1;
                *self.causes.entry("its flow has changed, or it has, since it was imported".into()).or_default() += 1;
            }
            _ => {
                write_file(&path, flow.to_yaml())?;
                self.written.push(path);
            }
        }
        Ok(())
    }
}
