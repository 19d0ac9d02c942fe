//! Running specs and exported flows in Playwright: under the project's own config where a spec has one, or else Trodden's.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, write_file};
use trodden_convert::{ExportOptions, ExportedCase, config_of};
use trodden_flow::DataAccess;
use trodden_project::{SelectedFlow, Shard};
use trodden_runner::AppSettings;
use trodden_store::FlowResult;

use crate::heal::{Attempt, Healer, LocatorRepair};
use crate::launcher::{Launcher, filter_for};
use crate::outcome::{PlannedTest, Reported, ResultReader, SpecOrigin};
use crate::spec_names::{MASKS_VARIABLE, VARIABLE_PREFIX};
use crate::workers::follow;
use crate::{Playwright, PlaywrightBrowser, export};

#[derive(Clone, Copy)]
pub struct PlaywrightRequest<'a> {
    pub app: &'a AppSettings,
    /// They are exported first.
    pub flows: &'a [&'a SelectedFlow],
    /// Files, or folders that have a config.
    pub specs: &'a [PathBuf],
    /// The default is the Chromium that Trodden would use.
    pub browser: Option<PlaywrightBrowser>,
    /// If the user has said.
    pub workers: Option<usize>,
    pub retries: u32,
    /// Only for the specs, since the flows have been divided already.
    pub shard: Option<Shard>,
    pub heals: bool,
    pub mail_address: Option<&'a str>,
    /// What the run's set-up has stored.
    pub set_up: &'a HashMap<String, String>,
}

impl<'a> PlaywrightRequest<'a> {
    /// The playwright.config that a file or folder of specs runs under, if there is one.
    pub fn config_of(spec: &Path) -> Option<PathBuf> {
        config_of(&if spec.is_dir() { spec.join("any") } else { spec.to_owned() })
    }

    /// Fails if Playwright is not installed for that spec, or else for the project.
    pub fn playwright(app: &AppSettings, spec: Option<&PathBuf>) -> Result<Playwright> {
        match spec.and_then(|it| Self::config_of(it)) {
            Some(config) => Playwright::find_from(config.parent().unwrap_or(&config)),
            None => Playwright::find(&app.project),
        }
    }

    /// Sends each test's result as it comes, and gives the repairs that have led to a pass.
    pub async fn run(
        self,
        results: UnboundedSender<FlowResult>,
        cancel: &CancellationToken,
    ) -> Result<Vec<LocatorRepair>> {
        let mut by_config = BTreeMap::<_, Vec<_>>::new();
        self.specs.iter().for_each(|it| by_config.entry(Self::config_of(it)).or_default().push(it.clone()));
        let of_flows = (!self.flows.is_empty()).then_some(Self { specs: &[], heals: false, shard: None, ..self });
        let of_specs = by_config.values().map(|specs| PlaywrightRequest { flows: &[], specs, ..self });
        let mut repairs = Vec::new();
        for part in of_flows.into_iter().chain(of_specs).take_while(|_| !cancel.is_cancelled()) {
            repairs.extend(part.run_process(&results, cancel).await?);
        }
        Ok(repairs)
    }

    /// It is an error if Playwright ends before all tests have.
    async fn run_process(
        self,
        results: &UnboundedSender<FlowResult>,
        cancel: &CancellationToken,
    ) -> Result<Vec<LocatorRepair>> {
        let mut launcher = Launcher::new(self.app, Self::playwright(self.app, self.specs.first())?)?;
        let (mut arguments, origins) = match self.specs.first().and_then(|it| Self::config_of(it)) {
            Some(config) => (self.arguments_under(&config), HashMap::new()),
            None => self.write_config(&mut launcher)?,
        };
        arguments.extend(self.shard.iter().flat_map(|it| [format!("--shard={it}"), "--pass-with-no-tests".into()]));
        if launcher.chosen_url.is_some() && origins.is_empty() {
            launcher.check_address(&launcher.list(&arguments).await?.unwrap_or_default())?;
        }
        let mut command = launcher.command(&arguments);
        command.env(MASKS_VARIABLE, "1").envs(self.mail_address.map(|it| ("MAILPIT_URL", it)));
        command.envs(self.set_up.iter().map(|(name, value)| (format!("{VARIABLE_PREFIX}{name}"), value)));

        let (mut reader, mut finished) = (ResultReader::new(self.app, self.browser, origins), 0);
        let healer = Healer::new(self.app, launcher.project_root.clone());
        let on_end = &mut |planned: &[PlannedTest], reported: Reported, outcome| {
            let mut attempt = reader.next_attempt(&reported);
            if let Some(outcome) = outcome {
                healer.conclude(outcome, (&reported, &mut attempt), &reader);
            }
            if let Some(result) = reader.add(planned, reported, attempt) {
                finished += 1;
                _ = results.send(result);
            }
        };
        let plan = (self.heals && launcher.playwright.can_be_followed()).then(|| json!({}));
        let begin = |_: &str, worker, _: Option<&Attempt<'_>>| Some(Attempt::new(&healer, worker));
        let mut process =
            follow::<Attempt<'_>>((&mut command, &launcher.scratch), (plan, &begin), on_end, cancel).await?;
        let is_whole = !process.has_errors() && process.planned.as_ref().is_some_and(|it| it.len() <= finished);
        let repairs = healer.finish()?;
        if is_whole || cancel.is_cancelled() {
            return Ok(repairs);
        }
        Err(Error::Playwright(reader.clean(&format!("it did not finish\n{}", process.trouble().await)).to_string()))
    }

    /// The config decides whatever the user has not asked for.
    fn arguments_under(&self, config: &Path) -> Vec<String> {
        let whole = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let flags = [
            Some(format!("--config={}", whole(config).display())),
            Some("--forbid-only".into()),
            self.workers.map(|count| format!("--workers={count}")),
            (self.retries > 0).then(|| format!("--retries={}", self.retries)),
            self.browser.map(|it| format!("--browser={it}")),
            self.app.headed.then(|| "--headed".into()),
        ];
        self.specs.iter().map(|it| filter_for(&whole(it))).chain(flags.into_iter().flatten()).collect()
    }

    /// Exports the flows. Gives the arguments, and what each spec stands for.
    fn write_config(&self, launcher: &mut Launcher) -> Result<(Vec<String>, HashMap<PathBuf, SpecOrigin<'a>>)> {
        let (Self { app, flows, .. }, folder) = (*self, &launcher.scratch);
        let options = |flow: &SelectedFlow| ExportOptions {
            timeout: Some(app.timeout),
            writes_parts_in_line: true,
            browser: app.environment.browser.clone(),
            variables: app.environment.variables.clone(),
            device: app.device_for(Some(flow)).map(|device| device.name),
            case: Some(ExportedCase {
                browser: flow.case.settings(),
                device: app.device_for(Some(flow)).map(|device| device.name),
            }),
            ..export::options(&app.project)
        };
        let (specs, exported) = (export::specs(&app.project, flows, options)?, folder.path().join("flows"));
        export::files(&specs, &exported).iter().try_for_each(|(path, content)| write_file(path, content))?;
        let withheld = specs.iter().flat_map(|(_, spec)| &spec.withheld);
        launcher.variables.extend(withheld.map(|it| (it.variable.clone(), it.value.clone())));
        let from_flows = specs
            .into_iter()
            .zip(flows)
            .map(|((path, spec), flow)| (exported.join(path), SpecOrigin::Flow(flow, spec.step_lines)));
        let by_hand = self.specs.iter().map(|path| {
            (path.canonicalize().unwrap_or_else(|_| path.clone()), SpecOrigin::Spec(app.project.name_of(path)))
        });
        let origins: HashMap<_, _> = from_flows.chain(by_hand).collect();
        let config = folder.path().join("playwright.config.cjs");
        write_file(&config, configuration(*self, origins.keys(), &folder.output())?)?;
        Ok((vec![format!("--config={}", config.display())], origins))
    }
}

fn configuration<'p>(
    request: PlaywrightRequest<'_>,
    specs: impl Iterator<Item = &'p PathBuf>,
    output: &Path,
) -> Result<String> {
    let (app, flows) = (request.app, request.flows);
    let browser = request.browser.unwrap_or(PlaywrightBrowser::Chromium);
    let executable = (browser == PlaywrightBrowser::Chromium)
        .then(|| app.launch_options(trodden_flow::BrowserName::Chromium))
        .transpose()?
        .map(|launch| launch.executable);
    // A project for each folder, so that Playwright searches no further than it must.
    let mut folders = std::collections::BTreeMap::<_, Vec<_>>::new();
    for spec in specs {
        folders.entry(spec.parent()).or_default().push(spec);
    }
    let settings = json!({
        "outputDir": output,
        "workers": if competes_for_data(flows) { 1 } else { request.workers.unwrap_or_else(|| app.project.config.worker_count()) },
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
