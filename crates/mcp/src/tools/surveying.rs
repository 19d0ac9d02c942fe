//! Exploring an app, and shielding it.

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_app::CommentTarget;
use trodden_app::agent::{AppAddress, Reply, locate, untrusted};
use trodden_app::shield::{ExploreOptions, Focus, ShieldOptions, coverage, explore, shield};
use trodden_common::Result;
use trodden_flow::BrowserName;
use trodden_project::{AppOptions, Project};

use super::Server;
use crate::caller::Caller;
use crate::tools::follower::RunFollower;

const LONGEST_MAP: usize = 12_000;

/// Map an app without changing it: pages, forms with their rules, lists, ways to create, edit and delete, and the errors that
/// are there.
#[derive(Deserialize, JsonSchema)]
pub struct Explore {
    url: Option<String>,
    /// Default: 20.
    #[schemars(range(min = 1, max = 2000))]
    max_pages: Option<usize>,
    focus: Option<Focus>,
    device: Option<String>,
    browser: Option<BrowserName>,
    /// A saved sign-in, or a user name whose password is in TRODDEN_PASSWORD. Default: the project's only saved sign-in.
    session: Option<String>,
}

/// A regression suite from an address alone. The first call explores, writes and verifies it, which takes minutes, and tells
/// what is left for you to cover. Later calls run it, and report regressions.
#[derive(Deserialize, JsonSchema)]
pub struct Shield {
    url: Option<String>,
    project: Option<String>,
    suite_name: Option<String>,
    device: Option<String>,
    browser: Option<BrowserName>,
    /// As for `explore`.
    session: Option<String>,
    /// Explore again, and add flows for what is new.
    #[serde(default)]
    update: bool,
    /// Also alarm on new accessibility violations.
    #[serde(default)]
    accessibility: bool,
    /// Make records although the app is on another machine, with the user's consent.
    #[serde(default)]
    allow_writes: bool,
}

/// The options for the page that `place` is at.
fn at_page(place: AppAddress, device: Option<String>) -> AppOptions {
    AppOptions { url: Some(place.origin + &place.path), device, ..place.options }
}

fn only_saved_sign_in(project: &Project) -> Option<String> {
    let saved = Vec::from_iter(project.config.people.iter().filter(|(_, person)| person.sign_in.is_some()));
    saved.first().filter(|_| saved.len() == 1).map(|(name, _)| (*name).clone())
}

impl Explore {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let project = server.project()?;
        let place = locate(&project, &server.options(), self.url.as_deref())?;
        server.options.replace(place.options.clone());
        let usual = ExploreOptions::new(at_page(place, self.device).in_browsers(self.browser));
        let (user, max_pages) =
            (self.session.or(only_saved_sign_in(&project)), self.max_pages.unwrap_or(usual.max_pages));
        let map = explore(
            &project,
            &ExploreOptions { user, max_pages, focus: self.focus.unwrap_or_default(), ..usual },
            caller,
        )
        .await?;
        let mut text = String::new();
        for page in map.pages.iter().map(|page| format!("{page}\n")) {
            if text.len() + page.len() > LONGEST_MAP {
                text += "(more pages were found; explore a deeper address to see them)\n\n";
                break;
            }
            text += &page;
        }
        let summary = coverage::summary_of_map(&map, &str::to_owned);
        let summary = &summary[..summary.floor_char_boundary(LONGEST_MAP / 3)];
        Ok(format!(
            "{}\nNothing here is tested yet: `vibe_shield` covers the usual, and `test` the rest.",
            untrusted(&(text + summary))
        )
        .into())
    }
}

impl Shield {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let (project, place) = server.move_to(self.url.as_deref(), self.project.as_deref()).await?;
        let mut options = ShieldOptions::new(AppOptions {
            allow_writes: self.allow_writes,
            ..at_page(place, self.device).in_browsers(self.browser)
        });
        (options.suite, options.update) = (self.suite_name, self.update);
        options.explore.checks_accessibility = self.accessibility;
        options.explore.user = self.session.or(only_saved_sign_in(&project));
        let follower = RunFollower::new(server, caller, true);
        let (written, completed) = shield(&project, &options, &CommentTarget::default(), &follower).await?;
        let mut text = String::new();
        if let Some(written) = written {
            text = untrusted(coverage::of_gaps(&written).trim());
            text += "\nLeft for you, with `test`, `act` and `save_flow`: what is not covered above, and the app's own rules, such as totals, permissions and journeys over several pages.\n";
        }
        if let Some(completed) = completed {
            text += &follower.describe(&project, completed).await?;
        }
        Ok(text.into())
    }
}
