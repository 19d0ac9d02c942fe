//! The expectations `accessible` and `aria`.

use std::fmt::Write;

use indexmap::IndexMap;
use trodden_browser::{Deadline, Error, Result, Violation};
use trodden_common::{count, shorten};
use trodden_flow::yaml::aria::AriaPattern;
use trodden_flow::{AccessibilityCheck, Target};

use super::expectations::poll;
use crate::execution::Execution;

/// Of each rule's elements, and of the lines that are like one of a snapshot's.
const MOST_LISTED: usize = 5;

impl Execution<'_> {
    /// A page that is still loading has little to find fault with, and one that fades in has too little contrast.
    async fn violations(
        &self,
        target: &Target,
        check: &AccessibilityCheck,
        deadline: &Deadline,
    ) -> Result<Vec<Violation>> {
        let (page, axe) = (self.page(), self.app.axe().await.map_err(|error| Error::Service(error.to_string()))?);
        deadline.restart();
        page.await_quiet(self.user_context().acted, deadline).await?;
        deadline.restart();
        page.violations(axe, target, check, deadline).await
    }
}

pub async fn accessible(
    execution: &Execution<'_>,
    target: &Target,
    check: &AccessibilityCheck,
    deadline: &Deadline,
) -> Result<()> {
    let mut found = execution.violations(target, check, deadline).await?;
    while !found.is_empty() && !deadline.is_over() {
        let before = found.len();
        found = execution.violations(target, check, &execution.within(deadline.timeout())).await?;
        if found.len() == before {
            break;
        }
    }
    if found.is_empty() { Ok(()) } else { Err(Error::Refused(describe(&found))) }
}

fn describe(violations: &[Violation]) -> String {
    let mut by_rule = IndexMap::<_, Vec<_>>::new();
    violations.iter().for_each(|it| by_rule.entry(&it.rule).or_default().push(it));
    let mut text =
        format!("axe-core finds {} of {}", count(violations.len(), "violation"), count(by_rule.len(), "rule"));
    for (rule, all) in by_rule {
        _ = write!(text, "\n{rule}: {} ({})", all[0].help, all[0].help_url);
        for violation in all.iter().take(MOST_LISTED) {
            _ = write!(text, "\n  {}  {}", shorten(&violation.element), shorten(&violation.html));
        }
        if all.len() > MOST_LISTED {
            _ = write!(text, "\n  and {} more", all.len() - MOST_LISTED);
        }
    }
    text
}

pub async fn aria(
    execution: &Execution<'_>,
    (target, snapshot): (&Target, &str),
    negated: bool,
    deadline: &Deadline,
) -> Result<()> {
    let pattern =
        AriaPattern::parse(snapshot).map_err(|why| Error::Refused(format!("this is no ARIA snapshot: {why}")))?;
    let attempt = || async {
        let tree = execution.page().aria_tree(target, deadline).await?;
        Ok(match (pattern.mismatch(&tree), negated) {
            (None, false) | (Some(_), true) => None,
            (None, true) => Some("it has all of that".into()),
            (Some(""), false) => Some("it has each of those, but in another order or place, or among others".into()),
            (Some(line), false) => {
                let role = line.split([' ', ':']).next().unwrap_or_default();
                let others = Vec::from_iter(tree.lines_with_role(role).iter().take(MOST_LISTED).map(|it| shorten(it)));
                let others = if others.is_empty() { format!("no {role}") } else { others.join(", ") };
                Some(format!("nothing matches `{line}` with what is under it; there is {others}"))
            }
        })
    };
    poll(deadline, attempt).await
}
