//! Running exported flows and hand-edited specs in one Playwright process.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use trodden_convert::ExportOptions;
use trodden_flow::{Personal, fs, template};

use super::outcome::{ReporterMessage, ResultReader, SpecOrigin};
use super::{Playwright, PlaywrightBrowser, no_node};
use crate::mail::MailSource;
use crate::run::DataAccess;
use crate::{Error, FlowResult, Job, Result, SelectedFlow, export, write_file};

/// Has exported tests report the secrets that they come by.
pub(super) const MASKS_VARIABLE: &str = "TRODDEN_MASKS";
const REPORTER: &str = include_str!("../../page/reporter.ts");

pub(crate) struct PlaywrightJob<'a> {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    complaints: tokio::task::JoinHandle<String>,
    outcomes: ResultReader<'a>,
    errors: Vec<String>,
    /// How many tests have yet to report, once Playwright has said.
    awaited: Option<usize>,
    /// Playwright's own output may hold secrets, so it goes with this.
    _folder: tempfile::TempDir,
}

impl<'a> PlaywrightJob<'a> {
    pub async fn start(job: &'a Job, flows: &[&'a SelectedFlow], mail_source: Option<&mut MailSource>) -> Result<Self> {
        let playwright = Playwright::find(&job.project)?;
        // Inside the project, where its packages can be imported from.
        let state = playwright.root.join(job.project.name_of(&job.project.create_state_folder()?));
        let folder = fs::private_folder("playwright-", Some(&state)).map_err(Error::writing(&state))?;
        let (config, reporter) = (folder.path().join("playwright.config.cjs"), folder.path().join("reporter.ts"));

        let specs = export::specs(
            &job.project,
            flows,
            &ExportOptions {
                timeout: Some(job.timeout),
                device: job.device_for(None).map(|device| device.name),
                ..export::options(&job.project)
            },
        )?;
        let exported = folder.path().join("flows");
        export::files(&specs, &exported).iter().try_for_each(|(path, content)| write_file(path, content))?;
        let from_flows = specs
            .into_iter()
            .zip(flows)
            .map(|((path, spec), flow)| (exported.join(path), SpecOrigin::Flow(flow, spec.step_lines)));
        let by_hand = job.specs.iter().map(|path| {
            (path.canonicalize().unwrap_or_else(|_| path.clone()), SpecOrigin::Spec(job.project.name_of(path)))
        });
        let origins: HashMap<_, _> = from_flows.chain(by_hand).collect();
        write_file(&reporter, REPORTER)?;
        write_file(&config, configuration(job, origins.keys(), &reporter, &folder.path().join("output"))?)?;

        let mut command = playwright.command();
        command.arg("test").arg("--config").arg(&config).current_dir(&playwright.root).envs(&job.variables);
        command.env(MASKS_VARIABLE, "1").envs(job.environment.url.iter().map(|url| ("TRODDEN_URL", url.as_str())));
        if let Some(mail_source) = mail_source {
            command.env("MAILPIT_URL", mail_source.api_address().await?);
        }
        let mut child = command.spawn().map_err(no_node)?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let mut stderr = child.stderr.take().expect("it is piped");
        let complaints = tokio::spawn(async move {
            let mut said = String::new();
            _ = stderr.read_to_string(&mut said).await;
            said
        });
        Ok(Self {
            child,
            lines,
            complaints,
            outcomes: ResultReader::new(job, origins),
            errors: Vec::new(),
            awaited: None,
            _folder: folder,
        })
    }

    /// Each test's result as it comes. It is an error if Playwright ends before all have.
    pub async fn next(&mut self) -> Result<Option<FlowResult>> {
        while let Ok(Some(line)) = self.lines.next_line().await {
            match line.strip_prefix("trodden:").and_then(|json| serde_json::from_str(json).ok()) {
                Some(ReporterMessage::Begin { tests }) => self.awaited = Some(tests),
                Some(ReporterMessage::Error { message }) => self.errors.push(message),
                Some(ReporterMessage::Attempt(attempt)) => {
                    if let Some(result) = self.outcomes.add(*attempt) {
                        self.awaited = self.awaited.map(|count| count.saturating_sub(1));
                        return Ok(Some(result));
                    }
                }
                None => {}
            }
        }
        _ = self.child.wait().await;
        if self.errors.is_empty() && self.awaited == Some(0) {
            return Ok(None);
        }
        let said = if self.errors.is_empty() {
            (&mut self.complaints).await.unwrap_or_default()
        } else {
            self.errors.join("\n")
        };
        Err(Error::Playwright(self.outcomes.clean(&format!("it did not finish\n{said}")).to_string()))
    }
}

fn configuration<'p>(
    job: &Job,
    specs: impl Iterator<Item = &'p PathBuf>,
    reporter: &Path,
    output: &Path,
) -> Result<String> {
    let browser = job.browser.unwrap_or(PlaywrightBrowser::Chromium);
    let executable = (browser == PlaywrightBrowser::Chromium)
        .then(|| job.launch_options())
        .transpose()?
        .map(|launch| launch.executable);
    // A project for each folder, so that Playwright searches no further than it must.
    let mut folders = std::collections::BTreeMap::<_, Vec<_>>::new();
    for spec in specs {
        folders.entry(spec.parent()).or_default().push(spec);
    }
    let settings = json!({
        "outputDir": output,
        "reporter": [[reporter]],
        "workers": if competes_for_codes(job) || competes_for_data(job) { 1 } else { job.workers },
        "retries": job.retries,
        "fullyParallel": job.specs.is_empty(),
        "forbidOnly": true,
        "updateSnapshots": "none",
        "expect": { "timeout": job.timeout.as_millis() as u64 },
        "use": {
            "browserName": browser,
            "headless": !job.headed,
            "actionTimeout": job.timeout.as_millis() as u64,
            "navigationTimeout": job.navigation_timeout.as_millis() as u64,
            "ignoreHTTPSErrors": job.environment.ignore_certificate_errors,
            "launchOptions": executable.map_or(json!({}), |path| json!({ "executablePath": path })),
        },
    });
    let data = json!({ "settings": settings, "folders": Vec::from_iter(folders), "device": job.device.as_ref().map(|device| &device.name) });
    Ok(format!("const data = {data};\n{}", include_str!("../../page/config.cjs")))
}

/// Playwright knows nothing of `reads` and `writes`.
fn competes_for_data(job: &Job) -> bool {
    let claims: Vec<_> = job.flows.iter().map(|flow| DataAccess::of(&flow.plan)).collect();
    claims.iter().enumerate().any(|(at, one)| claims[..at].iter().any(|other| one.clash(other)))
}

/// Playwright's workers cannot take turns at a mailbox or an authenticator, so one would take another's code.
fn competes_for_codes(job: &Job) -> bool {
    let sources = |flow: &SelectedFlow| {
        let mut sources = BTreeSet::new();
        for plan in flow.plan.with_sign_ins() {
            for (index, planned) in plan.steps.iter().enumerate() {
                let Some(name) = &planned.person else { continue };
                let meanings = plan.personal_values(index).into_iter().map(|(_, meaning)| meaning);
                let codes = meanings.filter(|meaning| meaning.is_from_mail() || *meaning == Personal::Totp);
                sources.extend(codes.filter_map(|meaning| plan.people[name].person.setting(name, meaning)));
            }
        }
        sources.retain(|source| !template::names(source).any(|name| name == template::UNIQUE));
        sources
    };
    let mut seen = BTreeSet::new();
    job.flows.iter().flat_map(sources).any(|source| !seen.insert(source.to_lowercase()))
}
