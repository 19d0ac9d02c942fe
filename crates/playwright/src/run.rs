//! Running exported flows and hand-edited specs in one Playwright process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;
use trodden_common::{Error, Result, write_file};
use trodden_convert::ExportOptions;
use trodden_flow::DataAccess;
use trodden_mail::MailSource;
use trodden_project::SelectedFlow;
use trodden_runner::AppSettings;
use trodden_store::FlowResult;

use crate::outcome::{ResultReader, SpecOrigin};
use crate::process::{Scratch, TestProcess};
use crate::spec_names::MASKS_VARIABLE;
use crate::{Playwright, PlaywrightBrowser, export};

/// What one Playwright process is to run.
#[derive(Clone, Copy)]
pub struct PlaywrightRequest<'a> {
    pub app: &'a AppSettings,
    /// They are exported first.
    pub flows: &'a [&'a SelectedFlow],
    pub specs: &'a [PathBuf],
    /// The default is the Chromium that Trodden would use.
    pub browser: Option<PlaywrightBrowser>,
    pub workers: usize,
    pub retries: u32,
}

pub struct PlaywrightJob<'a> {
    process: TestProcess,
    outcomes: ResultReader<'a>,
    /// How many tests have their result.
    finished: usize,
    _scratch: Scratch,
}

impl<'a> PlaywrightJob<'a> {
    pub async fn start(request: PlaywrightRequest<'a>, mail_source: Option<&mut MailSource>) -> Result<Self> {
        let PlaywrightRequest { app, flows, .. } = request;
        let playwright = Playwright::find(&app.project)?;
        let folder = Scratch::new(&app.project)?;
        let config = folder.path().join("playwright.config.cjs");

        let specs = export::specs(
            &app.project,
            flows,
            &ExportOptions {
                timeout: Some(app.timeout),
                writes_parts_in_line: true,
                device: app.device_for(None).map(|device| device.name),
                ..export::options(&app.project)
            },
        )?;
        let exported = folder.path().join("flows");
        export::files(&specs, &exported).iter().try_for_each(|(path, content)| write_file(path, content))?;
        let from_flows = specs
            .into_iter()
            .zip(flows)
            .map(|((path, spec), flow)| (exported.join(path), SpecOrigin::Flow(flow, spec.step_lines)));
        let by_hand = request.specs.iter().map(|path| {
            (path.canonicalize().unwrap_or_else(|_| path.clone()), SpecOrigin::Spec(app.project.name_of(path)))
        });
        let origins: HashMap<_, _> = from_flows.chain(by_hand).collect();
        write_file(&config, configuration(request, origins.keys(), &folder.reporter(), &folder.output())?)?;

        let mut command = playwright.command();
        command.arg("test").arg("--config").arg(&config).current_dir(&playwright.root).envs(&app.variables);
        command.env(MASKS_VARIABLE, "1").envs(app.environment.url.iter().map(|url| ("TRODDEN_URL", url.as_str())));
        if let Some(mail_source) = mail_source {
            command.env("MAILPIT_URL", mail_source.api_address().await?);
        }
        let (process, outcomes) = (TestProcess::start(&mut command)?, ResultReader::new(app, request.browser, origins));
        Ok(Self { process, outcomes, finished: 0, _scratch: folder })
    }

    /// Each test's result as it comes. It is an error if Playwright ends before all have.
    pub async fn next(&mut self) -> Result<Option<FlowResult>> {
        while let Some(attempt) = self.process.next().await {
            if let Some(result) = self.outcomes.add(attempt) {
                self.finished += 1;
                return Ok(Some(result));
            }
        }
        if !self.process.has_errors() && self.process.planned.as_ref().is_some_and(|it| it.len() <= self.finished) {
            return Ok(None);
        }
        let said = self.process.trouble().await;
        Err(Error::Playwright(self.outcomes.clean(&format!("it did not finish\n{said}")).to_string()))
    }
}

fn configuration<'p>(
    request: PlaywrightRequest<'_>,
    specs: impl Iterator<Item = &'p PathBuf>,
    reporter: &Path,
    output: &Path,
) -> Result<String> {
    let (app, flows) = (request.app, request.flows);
    let browser = request.browser.unwrap_or(PlaywrightBrowser::Chromium);
    let executable = (browser == PlaywrightBrowser::Chromium)
        .then(|| app.launch_options())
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
        "workers": if  competes_for_data(flows) { 1 } else { request.workers },
        "retries": request.retries,
        "fullyParallel": request.specs.is_empty(),
        "forbidOnly": true,
        "updateSnapshots": "none",
        "expect": { "timeout": app.timeout.as_millis() as u64 },
        "use": {
            "browserName": browser,
            "headless": !app.headed,
            "actionTimeout": app.timeout.as_millis() as u64,
            "navigationTimeout": app.navigation_timeout.as_millis() as u64,
            "ignoreHTTPSErrors": app.environment.ignore_certificate_errors,
            "launchOptions": executable.map_or(json!({}), |path| json!({ "executablePath": path })),
        },
    });
    let data = json!({ "settings": settings, "folders": Vec::from_iter(folders), "exported": output.with_file_name("flows"), "device": app.device.as_ref().map(|device| &device.name) });
    Ok(format!("const data = {data};\n{}", include_str!("../node/config.cjs")))
}

/// An older Playwright ignores the specs' locks.
fn competes_for_data(flows: &[&SelectedFlow]) -> bool {
    let claims: Vec<_> = flows.iter().map(|flow| DataAccess::with_mailboxes(&flow.plan)).collect();
    claims.iter().enumerate().any(|(at, one)| claims[..at].iter().any(|other| one.clash(other)))
}
