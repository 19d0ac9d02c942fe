//! What probes ask of a page, and the steps that ask the same in a flow.

use std::time::Duration;

use trodden_browser::Error as StepError;
use trodden_common::pattern;
use trodden_explore::crawler::CrawledPage;
use trodden_explore::visit::{Visit, VisitResult, passed};
use trodden_flow::{Action, Evaluate, Expect, LoadState, Step, Target, Wait};
use trodden_page_model::inventory::Inventory;

/// A script that runs sets this attribute, and does nothing else.
const MARKED: &str = "[data-trodden]";

pub const NO_SERVER_ERROR: &str = "performance.getEntries().every((it) => !(it.responseStatus >= 500))";

/// As both a page's script and Rust read it.
pub(crate) const SQL_ERROR: &str = "SQL syntax|SQLSTATE|SQLITE_ERROR|sqlite3\\.\\w*Error|unrecognized token:|near \".*\": syntax error|unterminated quoted string|syntax error at or near|Unclosed quotation mark|ORA-0\\d{4}|SQLException";

/// It has an error status, leads elsewhere, asks for a password, or says so.
const IS_REFUSED: &str = "({ path }) => performance.getEntriesByType('navigation')[0].responseStatus >= 400 \
    || !(location.pathname + location.hash).startsWith(path) || !!document.querySelector('input[type=password]') \
    || /denied|forbidden|not allowed|permission|unauthori/i.test(document.querySelector('h1, [role=alert]')?.innerText)";

pub trait PageChecks {
    /// Opens a page anew and lets it settle, whatever its status.
    async fn open(&mut self, path: &str) -> VisitResult;

    async fn holds(&self, script: &str) -> VisitResult<bool>;

    /// The marks of the scripts that have run.
    async fn marks(&self) -> VisitResult<Vec<usize>>;

    async fn text(&self) -> VisitResult<String>;

    /// The line in which the page shows a database's complaint.
    async fn sql_error(&self) -> VisitResult<Option<String>>;

    /// True if the page is the one that was seen, and stays so. A single-page app may draw it before it asks who is there.
    async fn shows(&mut self, seen: &CrawledPage) -> VisitResult<bool>;

    /// A wait that a flow can repeat, since a script's expectation could hold before the page has its answer.
    async fn wait_step(&mut self) -> VisitResult<Step>;

    /// The steps that wait, and then expect.
    async fn check_steps(&mut self, expect: Expect) -> VisitResult<Vec<Step>> {
        Ok(vec![self.wait_step().await?, briefly(expect)])
    }
}

impl PageChecks for Visit<'_> {
    async fn open(&mut self, path: &str) -> VisitResult {
        if path.contains('#') && !self.is_blank() {
            self.take(Action::goto("about:blank")).await?;
        }
        self.cut();
        let goto = Step::from(Action::goto(path));
        match self.attempt(goto.clone(), None).await? {
            Err(StepError::ServerError(_)) => self.steps.push(goto),
            outcome => outcome.map_err(|error| self.miss(error))?,
        }
        self.settle().await
    }

    async fn holds(&self, script: &str) -> VisitResult<bool> {
        Ok(self.read(&format!("Boolean({script})")).await? == "true")
    }

    async fn marks(&self) -> VisitResult<Vec<usize>> {
        let script = format!("[...document.querySelectorAll('{MARKED}')].map((it) => it.dataset.trodden).join()");
        Ok(self.read(&script).await?.split(',').filter_map(|mark| mark.parse().ok()).collect())
    }

    async fn text(&self) -> VisitResult<String> {
        self.read("document.body?.innerText ?? ''").await
    }

    async fn sql_error(&self) -> VisitResult<Option<String>> {
        let (text, complaint) = (self.text().await?, pattern(SQL_ERROR));
        Ok(text.lines().find(|line| complaint.is_match(line)).map(trodden_common::shorten))
    }

    async fn shows(&mut self, seen: &CrawledPage) -> VisitResult<bool> {
        if self.expect(refusal_of(&seen.path)).await? {
            self.steps.pop();
            return Ok(false);
        }
        let page = self.look().await?;
        let has_rows = |page: &Inventory| page.list().is_some_and(|it| !it.keys.texts.is_empty());
        Ok(page.headings.first() == seen.page.headings.first() && (has_rows(&page) || !has_rows(&seen.page)))
    }

    async fn wait_step(&mut self) -> VisitResult<Step> {
        let is_idle = passed(self.take(Action::WaitFor(Wait::Load(LoadState::NetworkIdle))).await)?.is_some();
        Ok(self.steps.pop_if(|_| is_idle).unwrap_or_else(|| Action::pause(Duration::from_secs(2)).into()))
    }
}

/// The page has settled by then, so a fault that is still there need not be waited out.
pub fn briefly(expect: Expect) -> Step {
    Step::from(expect).with_timeout(Duration::from_millis(500))
}

pub fn no_sql_error() -> Expect {
    Expect::script(format!("!/{SQL_ERROR}/.test(document.body.innerText)"), &[])
}

/// That the page is refused.
pub fn refusal_of(path: &str) -> Expect {
    Expect::script(IS_REFUSED, &[("path", &pattern(r"\?[^#]*").replace_all(path, ""))])
}

/// That no script has run, or not the one with `mark`.
pub fn unmarked(mark: Option<usize>) -> Vec<Step> {
    let marked = mark.map_or(MARKED.to_owned(), |mark| format!("[data-trodden='{mark}']"));
    // `autofocus` acts only when the page is next drawn, which a busy machine puts off.
    let script = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))".to_owned();
    let drawn = Action::Evaluate(Evaluate { script, ..Evaluate::default() });
    vec![drawn.into(), briefly(Expect::count(&Target::by_css(marked), 0))]
}
