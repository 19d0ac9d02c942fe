//! `heal`.

use anyhow::Result;
use clap::Args;
use trodden_app::heal::{self, HealOutcome, SelectorHeal};
use trodden_common::count;
use trodden_flow::{Time, yaml};
use trodden_heal::percent;
use trodden_project::AppOptions;
use trodden_store::heal_history::HealHistory;

use super::browser_flag::BrowserFlag;
use super::project;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{self, BAD, BOLD, DIM, GOOD};

#[derive(Args)]
pub struct Heal {
    /// CSS, XPath, a Playwright locator such as "getByLabel('Email')", or a target such as "{ label: Email }"
    #[arg(required_unless_present = "history")]
    selector: Option<String>,
    /// The page that it should match on
    #[arg(long, env = "TRODDEN_URL", hide_env_values = true)]
    url: Option<String>,
    /// An environment from trodden.yaml
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    browser: BrowserFlag,
    /// Sign in first, as this person from trodden.yaml
    #[arg(long = "as", value_name = "PERSON")]
    person: Option<String>,
    /// What the element is for, in a few words
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// How long to wait for the selector to match as it is [default: 5s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Show what has been healed in this project
    #[arg(long, conflicts_with = "selector")]
    history: bool,
    /// The most stored repairs to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Heal {
    pub async fn execute(self) -> Result<Exit> {
        let project = project()?;
        let Some(selector) = &self.selector else {
            let history = heal::history(&project, self.limit).await?;
            if self.json {
                terminal::print_json(&history)?
            } else {
                show_history(&history)
            }
            return Ok(Exit::Passed);
        };
        let options = AppOptions {
            url: self.url,
            environment: self.env,
            timeout: self.timeout.map(|time| time.0),
            browsers: self.browser.names(),
            ..AppOptions::default()
        };
        let healing =
            heal::heal_selector(&project, &options, selector, self.intent.as_deref(), self.person.as_deref()).await?;
        if self.json {
            terminal::print_json(&healing)?
        } else {
            show(&healing)
        }
        Ok(if matches!(healing.outcome, HealOutcome::Refused { .. }) { Exit::FlowFailed } else { Exit::Passed })
    }
}

fn show(SelectorHeal { old, remembered_by, outcome }: &SelectorHeal) {
    match outcome {
        HealOutcome::Works => return println!("{GOOD}✓{GOOD:#} {old} matches one element, and needs no healing"),
        HealOutcome::Healed { new, playwright, element, strategy, confidence } => {
            println!("{GOOD}healed{GOOD:#} {old} → {BOLD}{new}{BOLD:#}");
            println!("     element: {element}\n          by: {strategy}, confidence {}", percent(*confidence));
            println!("   in a flow: {}\n  Playwright: {playwright}", yaml::inline(new));
        }
        HealOutcome::Refused { reason, candidates } => {
            println!("{BAD}not healed{BAD:#} {old}: {reason}");
            candidates.iter().for_each(|candidate| println!("   candidate: {candidate}"));
        }
    }
    match remembered_by {
        Some(flow) => println!("{DIM}From the fingerprint of {flow}.{DIM:#}"),
        None => println!("{DIM}No lock has a fingerprint of it, so only its own words were evidence.{DIM:#}"),
    }
}

fn show_history(history: &HealHistory) {
    let HealHistory { heals, confirmed, refusals, stored_patterns, .. } = *history;
    println!("{}, {confirmed} confirmed by a later expectation; {}", count(heals, "heal"), count(refusals, "refusal"));
    if let Some(mean) = history.mean_confidence {
        println!("Mean confidence of those confirmed: {}\n", percent(mean));
        let rows: Vec<_> = history.by_strategy.iter().map(|(by, heals)| [by.to_string(), heals.to_string()]).collect();
        terminal::print_table(["strategy", "heals"], &rows);
    }
    println!("\n{}", count(stored_patterns, "stored repair"));
    let row = |it: &trodden_store::heal_history::StoredRepair| {
        [
            yaml::inline(&it.decision),
            it.flow.clone(),
            it.page.clone(),
            format!("{} → {}", it.old, it.new),
            percent(it.confidence),
        ]
    };
    if !history.patterns.is_empty() {
        terminal::print_table(
            ["decision", "flow", "page", "repair", "confidence"],
            &Vec::from_iter(history.patterns.iter().map(row)),
        );
    }
}
