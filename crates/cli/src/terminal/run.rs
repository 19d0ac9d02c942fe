//! Renders a run's events: a line for each flow that ends and, on a terminal, a live line for each that runs.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use trodden_common::{count, format_millis};
use trodden_flow::BrowserName;
use trodden_project::CASE_MARK;
use trodden_proof::Strength;
use trodden_store::{Change, FlowResult, Run, RunEvent, RunKind, Stage, Verdict, report};

use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN, one_line};
use crate::terminal::{eprint, print};

pub struct RunPrinter {
    root: PathBuf,
    kind: RunKind,
    /// Standard output is taken by JSON.
    to_stderr: bool,
    has_several_browsers: AtomicBool,
    area: MultiProgress,
    total: ProgressBar,
    /// Each with its flow's name.
    running: Mutex<HashMap<usize, (ProgressBar, String)>>,
    failed: Mutex<Vec<FlowResult>>,
}

impl RunPrinter {
    pub fn new(root: PathBuf, kind: RunKind, to_stderr: bool) -> Self {
        // Draws nothing where standard error is no terminal.
        let area = MultiProgress::with_draw_target(match std::env::var_os("CI") {
            Some(_) => ProgressDrawTarget::hidden(),
            None => ProgressDrawTarget::stderr(),
        });
        let total =
            area.add(ProgressBar::no_length().with_style(style("  {bar:30.green/dim} {pos}/{len} {elapsed:.dim}")));
        Self {
            root,
            kind,
            to_stderr,
            has_several_browsers: false.into(),
            area,
            total,
            running: Mutex::default(),
            failed: Mutex::default(),
        }
    }

    pub fn show(&self, event: RunEvent<'_>) {
        match event {
            RunEvent::RunStarted { flows, .. } if self.kind == RunKind::Prove => {
                self.print(&format!("Proving {}\n\n", count(flows, "test")));
                self.total.reset();
                self.total.set_length(flows as u64);
            }
            RunEvent::RunStarted { run, flows, specs, workers, browsers } => {
                self.has_several_browsers.store(browsers.len() > 1, Ordering::Relaxed);
                let doing = if self.kind == RunKind::Verify { "Verifying" } else { "Running" };
                let place =
                    if run.environment.is_empty() { String::new() } else { format!(" against {}", run.environment) };
                let is_usual = browsers.iter().all(|it| *it == BrowserName::Chromium);
                let place = if is_usual { place } else { format!("{place} in {}", BrowserName::list(browsers)) };
                let with = if workers == 0 {
                    "on other machines".into()
                } else {
                    format!("with {}", count(workers, "worker"))
                };
                let what = match (flows - specs, specs) {
                    (0, 1..) => format!("Playwright specs{place}"),
                    (flows, 1..) => format!("{} and Playwright specs{place}", count(flows, "flow")),
                    _ => format!("{}{place} {DIM}{with}{DIM:#}", count(flows, "flow")),
                };
                self.print(&format!("{doing} {what}\n\n"));
                self.total.reset();
                self.total.set_length(flows as u64);
            }
            RunEvent::AttemptStarted { flow, name, stage } => {
                let mut running = self.running.lock();
                let (line, _) = running.entry(flow).or_insert_with(|| (self.add_line(), one_line(name)));
                line.set_prefix(if stage == Stage::First {
                    one_line(name)
                } else {
                    format!("{} ({stage})", one_line(name))
                });
                line.set_message("");
            }
            RunEvent::StepStarted { flow, step, of, description, .. } => {
                if let Some((line, _)) = self.running.lock().get(&flow) {
                    line.set_message(format!("{step}/{of} {}", one_line(description)));
                }
            }
            RunEvent::SabotageStarted { flow, number, of, description } => {
                if let Some((line, name)) = self.running.lock().get(&flow) {
                    line.set_prefix(name.clone());
                    line.set_message(format!("sabotage {number}/{of}, {}", one_line(description)));
                }
            }
            RunEvent::FlowFinished { flow, result } => {
                if let Some((line, _)) = self.running.lock().remove(&flow) {
                    line.finish_and_clear();
                    self.area.remove(&line);
                }
                self.total.inc(1);
                self.failed.lock().extend((result.verdict == Verdict::Failed).then(|| result.clone()));
                if result.verdict != Verdict::Cancelled || !result.left_behind.is_empty() {
                    self.print(&self.describe(result));
                }
            }
            RunEvent::RunFinished { run } => {
                self.running.lock().drain().for_each(|(_, (line, _))| line.finish_and_clear());
                self.total.finish_and_clear();
                self.print(&causes(&std::mem::take(&mut *self.failed.lock())));
                // A proof has a summary of its own.
                self.print(&if self.kind == RunKind::Prove { "\n".into() } else { summary(run) });
            }
        }
    }

    fn add_line(&self) -> ProgressBar {
        let line = ProgressBar::new_spinner().with_style(style("  {spinner:.cyan} {prefix} {wide_msg:.dim}"));
        let line = self.area.insert_before(&self.total, line);
        if !self.area.is_hidden() {
            line.enable_steady_tick(Duration::from_millis(100));
        }
        line
    }

    fn describe(&self, result: &FlowResult) -> String {
        let (mark, colour) = match result.verdict {
            Verdict::Passed => ("✓", GOOD),
            Verdict::Healed => ("✓", WARN),
            Verdict::Failed => ("✗", BAD),
            Verdict::Flaky | Verdict::Quarantined => ("~", WARN),
            Verdict::Error => ("!", WARN),
            Verdict::Skipped | Verdict::Cancelled => ("-", DIM),
        };
        let mut text = format!("  {colour}{mark}{colour:#} {}", one_line(&result.name));
        if let Some(browser) = result.browser_unsaid().filter(|_| self.has_several_browsers.load(Ordering::Relaxed)) {
            _ = write!(text, "{CASE_MARK}{browser}");
        }
        if result.verdict != Verdict::Skipped {
            _ = write!(text, " {DIM}{}{DIM:#}", format_millis(result.millis));
        }
        let attempt = result.deciding_attempt().filter(|attempt| attempt.verdict() != Verdict::Passed);
        if let Some(proof) = &result.proof {
            let colour = if proof.strength == Strength::Strong { GOOD } else { WARN };
            _ = write!(text, "  {colour}{}{colour:#}", proof.summary());
        }
        match (result.verdict, attempt) {
            (Verdict::Failed, Some(attempt)) if self.kind == RunKind::Verify || attempt.stage == Stage::SignIn => {
                _ = write!(text, "  {BAD}failed its {}{BAD:#}", attempt.stage)
            }
            (Verdict::Healed | Verdict::Flaky | Verdict::Quarantined | Verdict::Skipped, _) => {
                _ = write!(text, "  {colour}{}{colour:#}", result.verdict)
            }
            _ => {}
        }
        match result.change {
            Some(Change::Regression) => _ = write!(text, "  {BAD}regression{BAD:#}"),
            Some(Change::Fix) => _ = write!(text, "  {GOOD}fixed{GOOD:#}"),
            Some(Change::New) | None => {}
        }
        for note in &result.notes {
            _ = write!(text, "  {DIM}{note}{DIM:#}");
        }
        for heal in result
            .attempts
            .iter()
            .flat_map(|attempt| &attempt.heals)
            .filter(|heal| heal.is_confirmed && attempt.is_none())
        {
            _ = write!(text, "\n      {}", one_line(&heal.to_string()));
        }
        // A failure has it among its details.
        if attempt.is_none_or(|it| it.failure.is_none() || result.verdict == Verdict::Passed)
            && let Some(video) = result.attempts.last().and_then(|it| it.video.as_ref())
        {
            _ = write!(text, "\n      {DIM}video: {}{DIM:#}", one_line(&self.root.join(video).display().to_string()));
        }
        let left = report::explain_leftovers(result);
        match attempt.filter(|_| result.verdict != Verdict::Passed) {
            Some(attempt) if attempt.failure.is_some() => {
                format!("{text}\n\n{}{left}\n", report::explain(attempt, &self.root, true))
            }
            Some(attempt) => format!("{text}\n    {}{left}", report::explain(attempt, &self.root, true)),
            // A suite has many tests, and those that are strong need no more than their line.
            None if self.kind == RunKind::Prove && !result.needs_attention() => text + "\n",
            None => format!("{text}\n{}{left}", report::explain_proof(result)),
        }
    }

    fn print(&self, text: &str) {
        self.area.suspend(|| if self.to_stderr { eprint!("{text}") } else { print!("{text}") });
    }
}

fn causes(failed: &[FlowResult]) -> String {
    const MOST_NAMED: usize = 5;
    let mut text = String::new();
    for report::Cause { text: cause, flows } in report::causes(failed) {
        _ = writeln!(text, "\n{BOLD}{} flows failed for one cause:{BOLD:#} {}", flows.len(), one_line(cause));
        flows.iter().take(MOST_NAMED).for_each(|flow| _ = writeln!(text, "  {}", one_line(&flow.name)));
        text.extend(flows.get(MOST_NAMED).map(|_| format!("  and {} more\n", flows.len() - MOST_NAMED)));
    }
    text
}

fn summary(run: &Run) -> String {
    let totals = run.totals;
    let is_clean = totals.failed + totals.errors + totals.cancelled == 0;
    let colour = if is_clean { GOOD } else { BAD };
    let mut text = String::from("\n");
    if totals.failed + totals.flaky + totals.quarantined > 0 {
        _ = writeln!(text, "{DIM}For the trace of each failure: trodden report {} --open{DIM:#}", run.id);
    }
    if totals.to_review > 0 {
        _ = writeln!(text, "{WARN}{} to review{WARN:#}: trodden review", count(totals.to_review, "item"));
    }
    _ = write!(text, "{colour}{totals}{colour:#} in {}", format_millis(run.millis.unwrap_or_default()));
    if !totals.changes().is_empty() {
        _ = write!(text, " · {BOLD}{}{BOLD:#}", totals.changes());
    }
    text + "\n"
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is fixed").progress_chars("━╸━")
}
