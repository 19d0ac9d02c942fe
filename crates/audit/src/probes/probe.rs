//! What all probes share: their pace, the texts that they try, and how a visit becomes a fault.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use trodden_common::{Result, pattern};
use trodden_explore::crawler::{Budget, Explored};
use trodden_explore::shield::CoverageGap;
use trodden_explore::visit::{Visit, VisitResult, outcome};
use trodden_flow::{Action, Requests, Step, Text};

use crate::probes::checks::{NO_SERVER_ERROR, PageChecks, SQL_ERROR};
use crate::probes::vulnerability::Vulnerability;
use crate::probes::{Depth, Probed};

/// No such host can exist.
pub const ELSEWHERE: &str = "trodden.invalid";

pub struct Prober<'a> {
    pub app: &'a Explored,
    pub person: Option<String>,
    pub depth: Depth,
    pub budget: &'a Budget<'a>,
    next_turn: Cell<Instant>,
    found: RefCell<Probed>,
}

impl<'a> Prober<'a> {
    pub fn new(app: &'a Explored, person: Option<String>, depth: Depth, budget: &'a Budget<'a>) -> Self {
        Self { app, person, depth, budget, next_turn: Instant::now().into(), found: RefCell::default() }
    }

    /// Before each probe: 20 a second, or 4 if another machine may get them.
    pub async fn throttle(&self) {
        let is_local = self.app.site.probed_origins.as_ref().is_none_or(Vec::is_empty);
        let gap = Duration::from_millis(if is_local { 50 } else { 250 });
        let due = self.next_turn.get().max(Instant::now());
        self.next_turn.set(due + gap);
        self.found.borrow_mut().probes += 1;
        tokio::time::sleep_until(due.into()).await;
    }

    /// A thorough audit takes all of them.
    pub fn some<T>(&self, all: impl IntoIterator<Item = T>, quick: usize) -> Vec<T> {
        all.into_iter().take(if self.depth == Depth::Quick { quick } else { usize::MAX }).collect()
    }

    /// Each leaves another kind of place in a page. None has an apostrophe but the last, which could end an SQL text.
    pub fn scripts(&self, mark: usize) -> Vec<String> {
        let all = [
            format!(r#""></textarea></title></script><img src=data:, onerror=dataset.trodden={mark}>"#),
            format!(r#"" tabindex=0 autofocus onfocus="dataset.trodden={mark}"#),
            format!(r#""-(document.documentElement.dataset.trodden={mark})-""#),
            format!("'-(document.documentElement.dataset.trodden={mark})-'"),
        ];
        self.some(all, 2)
    }

    /// Each with what it is called.
    pub fn odd_texts(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("3,000 letters", "x".repeat(3000)),
            ("Unicode", "Zoë 𝒳 😀 中文 مرحبا e\u{301}".to_owned()),
            ("special characters", r#"%s %n {0} ${x} \ " < > & [ ( * ? | ;"#.to_owned()),
            ("a lone percent sign", "%".to_owned()),
            ("a right-to-left mark", "a\u{202e}b\u{feff}".to_owned()),
        ];
        self.some(all, 3)
    }

    pub fn odd_numbers(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("zero", "0"),
            ("a negative number", "-1"),
            ("a 20-digit number", "99999999999999999999"),
            ("a number past 32 bits", "2147483648"),
            ("a fraction", "0.5"),
        ];
        self.some(all.map(|(name, text)| (name, text.to_owned())), 3)
    }

    /// A database's complaint, unless the app's pages had such words before, as a list of bug reports may.
    pub async fn new_sql_error(&self, visit: &mut Visit<'_>) -> VisitResult<Option<String>> {
        let (words, pages) = (pattern(SQL_ERROR), self.app.seen.iter().map(|seen| &seen.page));
        let cells = pages.clone().flat_map(|page| &page.lists).flat_map(|list| &list.columns).flat_map(|it| &it.texts);
        let is_usual = pages.flat_map(|page| &page.texts).chain(cells).any(|text| words.is_match(text));
        Ok(if is_usual && visit.holds(NO_SERVER_ERROR).await? { None } else { visit.sql_error().await? })
    }

    /// An app that is down, or that has signed the person out, passes every probe.
    pub async fn check_still_there(&self, is_signed_in: bool) -> Result<()> {
        let Some(seen) = self.app.seen.iter().min_by_key(|seen| seen.page.asks_password()) else { return Ok(()) };
        let mut visit = self.app.site.visit().await?;
        let looking = async {
            visit.open(&seen.path).await?;
            match visit.holds(NO_SERVER_ERROR).await? {
                false => Err("it answers with a server error".into()),
                true if is_signed_in && !seen.page.asks_password() && visit.look().await?.asks_password() => {
                    Err("it has ended the session".into())
                }
                true => Ok(()),
            }
        };
        if let Err(why) = outcome(looking.await)? {
            self.found.borrow_mut().failure.get_or_insert(format!("the app was lost while it was probed: {why}"));
        }
        Ok(())
    }

    pub fn lacks(&self, what: impl Into<String>, why: impl Into<String>) {
        self.found.borrow_mut().not_covered.push(CoverageGap { what: what.into(), why: why.into() });
    }

    pub fn leaves(&self, record: String) {
        self.found.borrow_mut().left_behind.push(record);
    }

    /// The visit's steps so far, and then `check`, are its flow. What was held back from other sites stays so there.
    pub fn report(&self, visit: &Visit<'_>, fault: Vulnerability, check: Vec<Step>) {
        let (log, mask) = (visit.log(), |text: &str| self.app.site.authoring.mask(text).to_string());
        let errors = log.uncaught_errors.iter().chain(&log.console_errors).rev().take(5);
        let blocks = visit.foreign_origins().into_iter().filter(|origin| !origin.contains(ELSEWHERE));
        let blocks = blocks.map(|origin| Requests {
            url: Text::pattern(format!("^{}/", regex::escape(&origin))),
            ..Requests::default()
        });
        let blocks = blocks.map(|requests| Step::from(Action::Block(requests)));
        let steps = blocks.chain(visit.steps.iter().cloned()).chain(check.iter().cloned());
        let fault = Vulnerability {
            evidence: mask(&fault.evidence),
            console_errors: errors.map(|error| mask(error.lines().next().unwrap_or_default())).collect(),
            steps: steps.filter(|_| !check.is_empty()).collect(),
            ..fault
        };
        let faults = &mut self.found.borrow_mut().faults;
        if !faults.iter().any(|known| known.key() == fault.key()) {
            faults.push(fault);
        }
    }

    /// As the person who has explored.
    pub fn report_signed_in(&self, visit: &Visit<'_>, fault: Vulnerability, check: Vec<Step>) {
        self.report(visit, Vulnerability { person: self.person.clone(), ..fault }, check);
    }

    pub fn finish(self) -> Probed {
        self.found.into_inner()
    }
}
