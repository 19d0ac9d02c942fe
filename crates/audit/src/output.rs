//! A report as text, as a page and as SARIF.

use std::fmt::Write;

use askama::Template;
use indexmap::IndexMap;
use serde_json::{Value, json};
use trodden_common::sarif::{location, log};

use crate::{Finding, Report, Severity};

#[derive(Template)]
#[template(path = "audit.html")]
struct Page<'a> {
    report: &'a Report,
}

impl Report {
    /// `bold` marks a heading. A page's words cannot move the cursor.
    pub fn text(&self, bold: &dyn Fn(&str) -> String) -> String {
        let (mut text, plain) = (String::new(), |it: &str| it.replace(char::is_control, " "));
        for it in self.open() {
            let confirmed = if it.is_confirmed { " (confirmed exploitable)" } else { "" };
            _ = writeln!(text, "{}", bold(&plain(&format!("{:<8} {}{confirmed}", it.severity, it.description))));
            let code = it.code.iter().filter(|code| it.is_confirmed || !code.text.is_empty());
            let code = code.map(|code| match it.is_confirmed {
                true => format!("{}:{} {} ({})", code.path, code.line, code.text, code.rule),
                false => code.text.clone(),
            });
            let steps = it.steps.iter().filter(|_| it.flow.is_none()).map(|step| format!("- {step}"));
            let errors = it.console_errors.iter().take(2).map(|error| format!("console: {error}"));
            let head = [format!("{} · {} · {} · {}", it.place(), it.category, it.rule, it.id), it.evidence.clone()];
            for line in head.into_iter().chain(code).chain(steps).chain(errors).chain(it.flow.clone()) {
                text.extend((!line.is_empty()).then(|| format!("         {}\n", plain(&line))));
            }
            text.push('\n');
        }
        let accepted =
            self.findings.iter().filter_map(|it| Some(format!("{} {}: {}", it.id, it.place(), it.accepted.as_ref()?)));
        let accepted = Vec::from_iter(accepted);
        for (heading, lines) in
            [("Accepted", &accepted[..])].into_iter().chain(self.remarks()).filter(|it| !it.1.is_empty())
        {
            _ = writeln!(
                text,
                "{}\n{}",
                bold(heading),
                String::from_iter(lines.iter().map(|line| format!("  {}\n", plain(line))))
            );
        }
        text + &bold(&self.summary()) + "\n"
    }

    /// One page that loads nothing, and runs no script.
    pub fn html(&self) -> String {
        Page { report: self }.render().expect("writing to memory cannot fail")
    }

    pub fn sarif(&self) -> String {
        let mut rules = IndexMap::new();
        for it in &self.findings {
            let tags = Vec::from_iter(
                ["security".to_owned(), it.category.clone()]
                    .into_iter()
                    .chain(it.cwe.map(|cwe| format!("external/cwe/cwe-{cwe}"))),
            );
            let score = ["2.0", "5.5", "8.0", "9.5"][it.severity as usize];
            let properties = json!({ "tags": tags, "security-severity": score });
            rules.entry(&it.rule).or_insert(
                json!({ "id": it.rule, "shortDescription": { "text": it.description }, "properties": properties }),
            );
        }
        let troubles =
            Vec::from_iter(self.incomplete.iter().map(|why| json!({ "level": "error", "message": { "text": why } })));
        let invocation = json!({ "executionSuccessful": self.is_complete(), "toolExecutionNotifications": troubles });
        log(rules.into_values().collect(), invocation, self.findings.iter().map(result_of).collect())
    }
}

/// GitHub shows only a result that has a file, so a probe's has its flow, or else the settings.
fn result_of(it: &Finding) -> Value {
    let code = it.code.iter().map(|code| location(&code.path, code.line));
    let mut places = code.chain(it.flow.iter().map(|flow| location(flow, 1)));
    let first = places.next().unwrap_or_else(|| location("trodden.yaml", 1));
    let level = match it.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    let confirmed = if it.is_confirmed { "Confirmed exploitable. " } else { "" };
    // Brackets in a message would be a link.
    let text = format!("{confirmed}{} ({}). {}", it.description, it.place(), it.evidence)
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({
        "ruleId": it.rule,
        "level": level,
        "message": { "text": text.trim() },
        "locations": [first],
        "relatedLocations": Vec::from_iter(places),
        "partialFingerprints": { "trodden/v1": it.id },
        "suppressions": Vec::from_iter(it.accepted.iter().map(|why| json!({ "kind": "external", "justification": why }))),
        "properties": { "severity": it.severity, "category": it.category, "confirmed": it.is_confirmed, "steps": it.steps, "consoleErrors": it.console_errors },
    })
}
