//! Exploring an app, and shielding it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_author::agent::{Reply, locate, untrusted};
use trodden_author::coverage;
use trodden_author::explore::{self, ExploreOptions, Focus};
use trodden_author::shield::{self, Reporter, ShieldOptions};
use trodden_engine::{Options, Project, Result, RunEvent};

use super::Server;
use super::running::{Manner, execute};
use crate::protocol::Caller;

const LONGEST_MAP: usize = 12_000;
const MAX_TIME: Duration = Duration::from_secs(180);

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
    /// As for `explore`.
    session: Option<String>,
    /// Explore again, and add flows for what is new.
    #[serde(default)]
    update: bool,
    /// Make records although the app is on another machine, with the user's consent.
    #[serde(default)]
    allow_writes: bool,
}

/// `options` is of the app, and `start` of the page to begin at.
fn exploring(
    project: &Project,
    options: Options,
    start: String,
    device: Option<String>,
    session: Option<String>,
) -> ExploreOptions {
    let saved = Vec::from_iter(project.config.people.iter().filter(|(_, person)| person.sign_in.is_some()));
    ExploreOptions {
        browser: Options { url: Some(start), device, ..options },
        user: session.or(saved.first().filter(|_| saved.len() == 1).map(|(name, _)| (*name).clone())),
        max_pages: 20,
        max_time: MAX_TIME,
        focus: Focus::All,
        source: None,
        allow_writes: false,
    }
}

/// The command line's flags have other names here.
pub(super) fn in_tool_words(text: &str) -> String {
    text.replace(
        "give `--user NAME`, and the password in TRODDEN_PASSWORD",
        "sign in with `test` and `act`, save that with `people`, and give it as `session`",
    )
    .replace("`--run-mode interactive`", "`run_mode: interactive`")
    .replace("`--allow-writes`", "`allow_writes`")
    .replace("`--max-pages` or `--max-time`", "the limit of pages or time")
}

pub(super) fn retold(error: trodden_engine::Error) -> trodden_engine::Error {
    match error {
        trodden_engine::Error::Request(why) => trodden_engine::Error::Request(in_tool_words(&why)),
        other => other,
    }
}

impl Explore {
    pub async fn call(self, server: &Server, caller: &Caller) -> Result<Reply> {
        let project = server.project()?;
        let place = locate(&project, &server.options(), self.url.as_deref())?;
        server.options.replace(place.options.clone());
        let usual = exploring(&project, place.options, place.origin + &place.path, self.device, self.session);
        let options =
            ExploreOptions { max_pages: self.max_pages.unwrap_or(20), focus: self.focus.unwrap_or_default(), ..usual };
        let map = explore::explore(&project, &options, &|doing| caller.tell(doing, None), &caller.cancel)
            .await
            .map_err(retold)?;
        let mut text = coverage::of_map(&map, &str::to_owned);
        let summary =
            text.split_off(text.rfind(&format!("on {}", map.url)).and_then(|at| text[..at].rfind('\n')).unwrap_or(0));
        if text.len() > LONGEST_MAP {
            text.truncate(text[..text.floor_char_boundary(LONGEST_MAP)].rfind("\n\n").unwrap_or(0));
            text += "\n\n(more pages were found; explore a deeper address to see them)\n";
        }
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
        let usual = exploring(&project, place.options, place.origin + &place.path, self.device, self.session);
        let explore = ExploreOptions { max_pages: 25, allow_writes: self.allow_writes, ..usual };
        let (options, mut text) =
            (ShieldOptions { explore, suite: self.suite_name, update: self.update }, String::new());
        if options.has_to_write(&project)? {
            let reporter =
                Reporter { tell: &|doing| caller.tell(doing, None), emit: &|event: RunEvent<'_>| caller.follow(event) };
            let written = shield::write_suite(&project, &options, &reporter, &caller.cancel).await.map_err(retold)?;
            text = untrusted(in_tool_words(&coverage::of_suite(&written, &str::to_owned)).trim());
            text += "\nLeft for you, with `test`, `act` and `save_flow`: what is not covered above, and the app's own rules, such as totals, permissions and journeys over several pages.\n";
            if written.is_interrupted {
                return Ok(text.into());
            }
        }
        let project = server.project()?;
        let job = options.job(&project).await.map_err(retold)?;
        let manner = Manner { waits: true, is_all: false, pull_request: None };
        Ok((text + &in_tool_words(&execute(server, &project, &job, caller, manner).await?)).into())
    }
}
