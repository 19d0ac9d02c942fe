//! What an exported test does otherwise than its flow.

use std::collections::BTreeSet;
use std::fmt;

use trodden_flow::{Action, Condition, DataAccess, ElementCheck, ElementState, Plan, Session, Target};

use super::events::condition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Engine,
    Opacity,
    OpenWrites,
    Screenshots,
    FullPage,
    Columns,
    Cleanup,
    Locks,
    SessionFile,
    Secrets,
    Banners,
    Quarantine,
    Variables,
    Accessibility,
    Browsers,
}

impl Difference {
    pub fn all_of(plan: &Plan) -> BTreeSet<Self> {
        let actions = Vec::from_iter(plan.steps.iter().map(|planned| &planned.step.action));
        let any = |test: &dyn Fn(&Action) -> bool| actions.iter().any(|action| test(action));
        let is_about_sight = |action: &Action| {
            matches!(condition(action), Some(Condition::Element(_, ElementCheck::Is(ElementState::Visible))))
        };
        let outruns = |pair: &[&Action]| {
            matches!(pair[0], Action::Click(_) | Action::Press(_))
                && (pair[1].leaves_page() || matches!(pair[1], Action::Fill(_) | Action::FillForm(_) | Action::Type(_)))
        };
        let data = DataAccess::with_mailboxes(plan);
        let found = [
            (Self::Engine, true),
            (Self::Opacity, any(&is_about_sight)),
            (Self::OpenWrites, actions.windows(2).any(outruns)),
            (Self::Screenshots, plan.takes_screenshots()),
            (Self::FullPage, any(&|action| matches!(action, Action::Screenshot(shot) if shot.full_page))),
            (Self::Columns, any(&|action| action.targets().iter().any(has_column))),
            (Self::Cleanup, !plan.cleanups.is_empty()),
            (Self::Locks, !data.reads.is_empty() || !data.writes.is_empty()),
            (Self::SessionFile, plan.people.values().any(|actor| actor.session == Session::Shared)),
            (Self::Secrets, !plan.environment.is_empty()),
            (Self::Banners, !plan.browser_settings().dismiss.is_empty()),
            (Self::Quarantine, plan.file.flow.quarantine.is_some()),
            (Self::Browsers, !plan.file.flow.browsers.is_empty()),
            (Self::Variables, !plan.variables.is_empty()),
            (Self::Accessibility, any(&|action| matches!(condition(action), Some(Condition::Accessible(..))))),
        ];
        found.into_iter().filter_map(|(difference, applies)| applies.then_some(difference)).collect()
    }
}

fn has_column(target: &Target) -> bool {
    let others = [&target.within, &target.has, &target.has_not, &target.and, &target.or];
    target.column.is_some() || others.into_iter().flatten().any(|other| has_column(other))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Engine => "nothing heals, a test has 30 s in all, and Playwright neither reaches closed shadow roots nor waits for a socket to connect",
            Self::Opacity => "Playwright takes text at opacity 0 for visible",
            Self::OpenWrites => "a step that leaves the page or types does not wait for the write of the click before it; put an expectation between",
            Self::Screenshots => "Playwright keeps baselines of its own; write them with `npx playwright test --update-snapshots`",
            Self::FullPage => "a picture of the full page misses a pane that scrolls",
            Self::Columns => "`column` does not count `rowspan`, read a header in a shadow root, or notice that its column has gone",
            Self::Cleanup => "a cleanup does whatever its steps say, also to records that the test has not made",
            Self::Locks => "data and mailboxes are kept apart by `lock`, which an older Playwright ignores; readers take turns too",
            Self::SessionFile => "a person's session stays in `.trodden` in Playwright's output folder until the next run",
            Self::Banners => "Playwright closes a banner whenever it shows, also before an expectation, and only in the first tab",
            Self::Quarantine => "Playwright has no quarantine, so such a test fails its run",
            Self::Variables => "variables are the default environment's, and no set-up runs; `TRODDEN_VARIABLE_name` in the environment sets one",
            Self::Accessibility => "`accessible` needs `npm install --save-dev axe-core`",
            Self::Browsers => "the projects of playwright.config choose the browsers; give it one for each under `browsers`",
            Self::Secrets => "Playwright's reports and traces show the secrets that are typed",
        })
    }
}
