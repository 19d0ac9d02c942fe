//! Probes that only read: scripts, SQL, odd values and foreign addresses in an input, and the errors of a page.

use std::collections::BTreeSet;
use std::time::Duration;

use trodden_browser::FailedRequest;
use trodden_common::pattern;
use trodden_explore::visit::{Visit, VisitResult, passed};
use trodden_flow::{Action, Evaluate, Expect, Mock, Requests, Step, Text, template};

use super::checks::{NO_SERVER_ERROR, briefly, unmarked};
use crate::probes::checks::{PageChecks, no_sql_error};
use crate::probes::inputs::{Input, route_of};
use crate::probes::probe::{ELSEWHERE, Prober};
use crate::probes::vulnerability::{Severity, Vulnerability, Weakness};

const FROM_SERVER: &str = "fetch(location.href).then((it) => it.text()).then((it) => /(<img src=data:, onerror|\" tabindex=0 autofocus|[\"']-\\(document)/.test(it))";

struct Probing<'a> {
    prober: &'a Prober<'a>,
    input: &'a Input,
    visit: Visit<'a>,
    opening: Vec<Step>,
}

pub async fn probe<'a>(prober: &'a Prober<'a>, input: &'a Input) -> VisitResult {
    let mut probing = Probing { prober, input, visit: prober.app.site.visit().await?, opening: Vec::new() };
    let is_address = pattern("(?i)next|redir|return|url|continue|dest|target|back|^(go)?to$").is_match(&input.name)
        || input.usual.starts_with(['/'])
        || input.usual.starts_with("http");
    if is_address && input.is_in_address() {
        probing.redirects().await?;
    }
    if !probing.give(&input.usual).await? {
        return if is_address { Ok(()) } else { Err("its page does not open".into()) };
    } else if !probing.visit.holds(NO_SERVER_ERROR).await? {
        return Err("its page has a server error whatever it is given".into());
    }
    let (usual, has_complaint) = (probing.visit.text().await?, probing.visit.sql_error().await?.is_some());
    probing.opening = opening_of(&mut probing.visit).await?;
    probing.scripts().await?;
    // The pair comes first, since its flow stays red if the error is only hidden. A crash would be the same fault again.
    if probing.sql_pairs(&usual).await? || (!has_complaint && probing.sql_errors().await?) {
        return Ok(());
    }
    probing.crashes().await
}

/// The visit's steps and that they reach the page. A flow begins with these, so that it cannot pass on some other page.
async fn opening_of(visit: &mut Visit<'_>) -> VisitResult<Vec<Step>> {
    let script = "performance.getEntriesByType('navigation')[0].responseStatus < 400 && !document.querySelector('input[type=password]')";
    let is_open = visit.holds(script).await?;
    let ending = [briefly(Expect::script(script, &[])), Action::goto("about:blank").into()];
    Ok(visit.cut().into_iter().chain(ending).filter(|_| is_open).collect())
}

impl Probing<'_> {
    /// False if the browser, or the box, does not take it.
    async fn give(&mut self, value: &str) -> VisitResult<bool> {
        self.prober.throttle().await;
        Ok(passed(self.input.give(&mut self.visit, value).await)?.is_some())
    }

    fn report(&mut self, weakness: Weakness, evidence: String, check: Vec<Step>) {
        self.visit.steps.splice(..0, self.opening.clone());
        let fault = Vulnerability::new(weakness, &self.input.route, Some(&self.input.name), evidence);
        self.prober.report_signed_in(&self.visit, fault, check);
    }

    async fn scripts(&mut self) -> VisitResult {
        for script in self.prober.scripts(1) {
            if self.give(&script).await? && !self.visit.marks().await?.is_empty() {
                let is_reflected = self.visit.read(FROM_SERVER).await? == "true";
                let weakness = if is_reflected { Weakness::ReflectedScript } else { Weakness::DomScript };
                self.report(weakness, format!("{script} has run"), unmarked(None));
                break;
            }
        }
        Ok(())
    }

    async fn sql_errors(&mut self) -> VisitResult<bool> {
        let value = format!("{}'\"", self.input.usual);
        let complaint = if self.give(&value).await? { self.visit.sql_error().await? } else { None };
        let Some(complaint) = complaint else { return Ok(false) };
        let check = self.visit.check_steps(no_sql_error()).await?;
        self.report(Weakness::SqlInjection, format!("{value} makes the page say: {complaint}"), check);
        Ok(true)
    }

    /// Only `AND` is used, which can make a statement reach fewer rows and never more.
    async fn sql_pairs(&mut self, usual_page: &str) -> VisitResult<bool> {
        let usual = &self.input.usual;
        let is_number = usual.parse::<i64>().is_ok();
        let forms = [is_number.then_some(" AND L=R"), Some("' AND 'L'='R"), (!is_number).then_some("%' AND 'L%'='R")];
        let (authoring, key_like) = (&self.prober.app.site.authoring, pattern(r"\S{20}"));
        let is_quotable =
            |line: &&str| line.len() > 2 && !key_like.is_match(line) && authoring.mask(line).to_string() == **line;
        for form in forms.into_iter().flatten() {
            let value = |left: u32, right: u32| {
                format!("{usual}{}", form.replace('L', &left.to_string()).replace('R', &right.to_string()))
            };
            let mut telling = BTreeSet::from_iter(usual_page.lines().map(str::trim).filter(is_quotable));
            // So many, and in no rhythm, that a line which changes by itself does not follow them.
            for (left, right) in (4817..).zip([0, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1]).map(|(left, by)| (left, left + by))
            {
                let page = if !telling.is_empty() && self.give(&value(left, right)).await? {
                    self.visit.text().await?
                } else {
                    String::new()
                };
                let lines = BTreeSet::from_iter(page.lines().map(str::trim));
                // A page that has lost what the usual value shows has not taken the true condition for true.
                let is_usual = || usual_page.lines().map(str::trim).filter(|it| !lines.contains(it)).count() <= 2;
                telling.retain(
                    |line| if left == right { lines.contains(line) && is_usual() } else { !lines.contains(line) },
                );
            }
            if let Some(line) = telling.into_iter().max_by_key(|line| line.len()) {
                return self.report_pair(line, [value(4817, 4817), value(4817, 4818)]).await.map(|()| true);
            }
        }
        Ok(false)
    }

    /// The flow first sees the text with the usual value, so that it cannot pass for want of data.
    async fn report_pair(&mut self, line: &str, [truth, falsehood]: [String; 2]) -> VisitResult {
        let (text, mut steps) = (template::escape(line), Vec::new());
        let shows = "String(document.body.innerText.includes(text))";
        let keep_shown = Evaluate {
            script: format!("({{ text }}) => {shows}"),
            with: [("text".into(), text.clone())].into(),
            variable: Some("shown".into()),
            ..Evaluate::default()
        };
        let is_same = format!("({{ text, shown }}) => {shows} === shown");
        let after = [
            briefly(Expect::script("({ text }) => document.body.innerText.includes(text)", &[("text", &text)])),
            Action::Evaluate(keep_shown).into(),
            briefly(Expect::script(is_same, &[("text", &text), ("shown", "{{shown}}")])),
        ];
        for (value, last) in [&self.input.usual, &truth, &falsehood].into_iter().zip(after) {
            self.give(value).await?;
            let waiting = self.visit.wait_step().await?;
            steps.extend(self.visit.cut().into_iter().chain([waiting, last]));
        }
        let evidence = format!("\"{}\" is shown for {truth} and not for {falsehood}", trodden_common::shorten(line));
        self.opening.clear();
        self.report(Weakness::SqlInjection, evidence, steps);
        Ok(())
    }

    async fn crashes(&mut self) -> VisitResult {
        let numbers = if self.input.usual.parse::<f64>().is_ok() { self.prober.odd_numbers() } else { Vec::new() };
        let quote = ("an apostrophe", format!("{}'", self.input.usual));
        for (what, value) in numbers.into_iter().chain(self.prober.odd_texts()).chain([quote]) {
            if self.give(&value).await? && !self.visit.holds(NO_SERVER_ERROR).await? {
                let check = self.visit.check_steps(Expect::script(NO_SERVER_ERROR, &[])).await?;
                self.report(Weakness::Crash, format!("{what} is answered with a server error"), check);
                break;
            }
        }
        Ok(())
    }

    async fn redirects(&mut self) -> VisitResult {
        let all = [format!("https://{ELSEWHERE}/"), format!("//{ELSEWHERE}/"), format!("/\\{ELSEWHERE}/")];
        for address in self.prober.some(all, 2) {
            self.give(&address).await?;
            if self.visit.was_sent_to(ELSEWHERE) {
                self.visit.steps = vec![stand_in(), Action::goto(self.input.address_with(&address)).into()];
                self.report(Weakness::OpenRedirect, format!("{address} is followed"), has_stayed());
                break;
            }
        }
        self.visit = self.prober.app.site.visit().await?;
        Ok(())
    }
}

/// Answers for the foreign site, so that the flow asks nobody for it.
pub fn stand_in() -> Step {
    let requests = Requests {
        url: Text::pattern(format!("^https?://{}/", regex::escape(ELSEWHERE))),
        method: None,
        operation: None,
    };
    let message = trodden_flow::Message { body: Some("Elsewhere".into()), ..Default::default() };
    Action::Mock(Mock { requests, message, ..Mock::default() }).into()
}

pub fn has_stayed() -> Vec<Step> {
    let is_here = Expect::script(format!("location.hostname !== '{ELSEWHERE}'"), &[]);
    vec![Action::pause(Duration::from_secs(1)).into(), briefly(is_here)]
}

/// Its errors as it is, and then a script in its address's fragment.
pub async fn probe_page(prober: &Prober<'_>, path: &str) -> VisitResult {
    let (mut visit, route) = (prober.app.site.visit().await?, route_of(path));
    prober.throttle().await;
    visit.open(path).await?;
    let log = visit.log();
    let first_line = |text: &String| trodden_common::shorten(text.lines().next().unwrap_or_default());
    if !visit.foreign_origins().is_empty() {
        prober.lacks(
            format!("script errors on {route}"),
            "its requests to other sites were held back, which may cause some",
        );
    } else if let Some(error) = log.uncaught_errors.first() {
        let fault = Vulnerability::new(Weakness::PageError, &route, None, format!("uncaught {}", first_line(error)));
        prober.report_signed_in(&visit, fault, vec![briefly(Expect::no_page_errors(Vec::new()))]);
    } else if let Some(error) = log.console_errors.iter().find(|it| !it.starts_with("Failed to load")) {
        prober.report_signed_in(
            &visit,
            Vulnerability::new(Weakness::PageError, &route, None, first_line(error)),
            Vec::new(),
        );
    }
    let failure = |request: &FailedRequest| {
        let status = request.status().filter(|it| ![401, 403].contains(it))?;
        Some((prober.app.site.path_of(&request.url).filter(|path| path != "/favicon.ico")?, status))
    };
    if let Some((failed, status)) = log.failed_requests.iter().filter_map(failure).max_by_key(|it| it.1) {
        let script = "({ path }) => performance.getEntries().every((it) => !(it.name.includes(path) && it.responseStatus >= 400))";
        let wanted = template::escape(failed.split(['?', '#']).next().unwrap_or_default());
        let check = visit.check_steps(Expect::script(script, &[("path", &wanted)])).await?;
        let fault =
            Vulnerability::new(Weakness::FailedRequest, &route, None, format!("{failed} is answered with {status}"));
        let severity = if status >= 500 { Severity::Medium } else { Severity::Low };
        prober.report_signed_in(&visit, Vulnerability { severity, ..fault }, check);
    }
    if !path.contains('#') {
        let script = "<img src=data:, onerror=dataset.trodden=1>";
        let opening = opening_of(&mut visit).await?;
        prober.throttle().await;
        if passed(visit.open(&format!("{path}#{script}")).await)?.is_some() && !visit.marks().await?.is_empty() {
            visit.steps.splice(..0, opening);
            prober.report_signed_in(
                &visit,
                Vulnerability::new(Weakness::DomScript, &route, Some("#"), format!("{script} has run")),
                unmarked(None),
            );
        }
    }
    Ok(())
}
