//! Reading a scanner's SARIF.

use std::collections::HashMap;

use serde_json::Value;
use trodden_common::pattern;

use crate::{Code, Finding, Severity};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The first line of each thing that the scanner says went wrong, at that level.
pub fn troubles(sarif: &Value, level: &str) -> Vec<String> {
    let all = items(&sarif["runs"])
        .flat_map(|run| items(&run["invocations"]))
        .flat_map(|it| items(&it["toolExecutionNotifications"]));
    all.filter(|it| it["level"] == level)
        .map(|it| text(&it["message"]["text"]).lines().next().unwrap_or_default().to_owned())
        .collect()
}

/// Each has one place in the code, from the scanned folder, and no id yet.
pub fn findings(sarif: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    let (class, of_secret) = (pattern(r"(?i)cwe-0*(\d+)"), pattern("(?i)secret|password|credential|token|[-_.]key"));
    for run in items(&sarif["runs"]) {
        let rules =
            HashMap::<_, _>::from_iter(items(&run["tool"]["driver"]["rules"]).map(|rule| (text(&rule["id"]), rule)));
        // A comment in the code has waived the others.
        for result in items(&run["results"]).filter(|it| items(&it["suppressions"]).next().is_none()) {
            let id = text(&result["ruleId"]);
            let rule = rules.get(id).copied().unwrap_or(&Value::Null);
            let tags = Vec::from_iter(items(&rule["properties"]["tags"]).map(text));
            let cwe = tags.iter().find_map(|tag| class.captures(tag)?[1].parse().ok());
            let category = match cwe {
                _ if tags.contains(&"vulnerability") => "dependency",
                _ if tags.contains(&"misconfiguration") => "configuration",
                Some(79) => "xss",
                Some(77 | 78 | 89 | 94 | 95 | 943 | 1336) => "injection",
                Some(22) => "traversal",
                Some(601) => "redirect",
                Some(259 | 321 | 798) => "secret",
                _ if tags.contains(&"secret") || of_secret.is_match(id) => "secret",
                _ => "code",
            };
            let place = &result["locations"][0]["physicalLocation"];
            let path =
                percent_encoding::percent_decode_str(text(&place["artifactLocation"]["uri"])).decode_utf8_lossy();
            let line = place["region"]["startLine"].as_u64().unwrap_or(1) as usize;
            // Only its first line, since a later one may hold a secret.
            let snippet = text(&place["region"]["snippet"]["text"]).trim().lines().next().unwrap_or_default();
            let code = Code {
                rule: id.into(),
                path: path.into(),
                line,
                text: snippet.chars().take(200).collect(),
                ..Code::default()
            };
            // The rule's words, since a result's may quote the code.
            let is_trivys = ["vulnerability", "misconfiguration", "secret"].iter().any(|tag| tags.contains(tag));
            let description =
                text(&rule[if is_trivys { "shortDescription" } else { "fullDescription" }]["text"]).trim();
            let facts = text(&result["message"]["text"]).lines();
            let facts = facts.filter(|it| {
                is_trivys
                    && ["Package:", "Installed Version:", "Fixed Version:", "Message:"]
                        .iter()
                        .any(|key| it.starts_with(key))
            });
            findings.push(Finding {
                severity: severity_of(rule, &tags, result),
                category: category.into(),
                rule: id.into(),
                cwe,
                description: if description.is_empty() { id.into() } else { description.into() },
                evidence: Vec::from_iter(facts).join("; "),
                code: vec![code],
                ..Finding::default()
            });
        }
    }
    findings
}

fn severity_of(rule: &Value, tags: &[&str], result: &Value) -> Severity {
    let given = text(&rule["properties"]["security-severity"]);
    let named = tags.iter().chain([&given]).find_map(|word| serde_json::from_value(word.to_lowercase().into()).ok());
    named.unwrap_or(
        match (given.parse::<f64>(), result["level"].as_str().unwrap_or(text(&rule["defaultConfiguration"]["level"]))) {
            (Ok(9.0..), _) => Severity::Critical,
            (Ok(7.0..), _) | (Err(_), "error") => Severity::High,
            (Ok(4.0..), _) | (Err(_), "warning" | "") => Severity::Medium,
            _ => Severity::Low,
        },
    )
}
