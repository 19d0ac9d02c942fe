//! Which of a job's flows run in which browser.

use trodden_common::{Error, Result};
use trodden_flow::{BrowserName, List};
use trodden_playwright::PlaywrightBrowser;
use trodden_project::suites::SuiteFile;
use trodden_project::{Matrix, SelectedFlow};
use trodden_store::RunKind;

use super::{Job, is_skipped};
use crate::Engine;

impl Job {
    /// Makes the flows into their cases. One that its browser cannot run is to be skipped, and if that leaves none to run,
    /// the job is refused.
    pub(super) fn cross(&mut self, flows: Vec<SelectedFlow>, suite: Option<&SuiteFile>) -> Result<Vec<SelectedFlow>> {
        let playwrights = self.schedule.engine.playwright_browser();
        let matrix = &mut self.schedule.matrix;
        self.suite = suite.map(|file| file.suite.name.clone());
        *matrix = matrix.over(&suite.map(|file| file.suite.matrix.clone()).unwrap_or_default());
        if self.app.device.is_some() {
            matrix.device = List::default();
        }
        if playwrights.is_some() {
            // Playwright's browser is the whole run's, by which its history is kept.
            matrix.browsers = List(vec![BrowserName::default()]);
        }
        let usual = &self.app.environment.browsers;
        let mut cases = matrix.cross(flows, usual, self.schedule.repeats.unwrap_or(1))?;
        if self.schedule.in_one_browser || self.kind == RunKind::Draft {
            cases.retain(|flow| flow.case.browser == matrix.browsers_of(flow, usual)[0]);
        }
        for flow in &mut cases {
            flow.case.skip = match playwrights {
                Some(browser) => flow.left_out_of(&browser.to_string()),
                None => flow.case.skip.take().or_else(|| self.app.unsupported(flow)),
            };
        }
        let reason = cases.iter().find_map(|flow| Some((&flow.path, flow.case.skip.as_ref()?)));
        match reason.filter(|_| cases.iter().all(|flow| is_skipped(self.kind, flow))) {
            Some((path, why)) => Err(Error::Request(format!("nothing to {}: {path} is skipped: {why}", self.kind))),
            None => Ok(cases),
        }
    }

    /// Those that Trodden is to launch for the flows.
    pub(super) fn browsers(&self) -> Vec<BrowserName> {
        let is_needed = |name: &BrowserName| self.first_in(*name).is_some();
        BrowserName::ALL.into_iter().filter(|_| self.schedule.engine == Engine::Trodden).filter(is_needed).collect()
    }

    pub(super) fn first_in(&self, browser: BrowserName) -> Option<&SelectedFlow> {
        let opens_it = |flow: &&SelectedFlow| flow.case.browser == browser && flow.plan.needs_browser();
        self.flows.iter().filter(opens_it).find(|flow| !is_skipped(self.kind, flow))
    }

    /// Fails if one of them is not on this machine.
    pub(super) fn find_browsers(&self) -> Result<()> {
        self.browsers().into_iter().try_for_each(|name| self.app.launch_options(name).map(drop))
    }

    /// The one that has been asked for, if any has. Otherwise a spec's config chooses.
    pub(super) fn browser_for_playwright(&self, asked: &[BrowserName]) -> Result<Option<PlaywrightBrowser>> {
        match (self.schedule.engine, asked) {
            (Engine::Playwright(browser), _) => Ok(browser),
            (_, [_, _, ..]) => Err(Error::Request("Playwright specs run in one browser at a time".into())),
            _ => Ok(asked.first().copied().map(Into::into)),
        }
    }

    /// One that gives all of this job's cases on another machine, whatever browsers its trodden.yaml names.
    pub fn matrix(&self) -> Matrix {
        let is_used = |name: &BrowserName| self.flows.iter().any(|flow| flow.case.browser == *name);
        Matrix {
            browsers: List(BrowserName::ALL.into_iter().filter(is_used).collect()),
            ..self.schedule.matrix.clone()
        }
    }
}
