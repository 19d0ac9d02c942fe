//! Surveying an app with no model: its pages, forms and lists, and the errors that are there already.
//!
//! Exploring changes nothing. The policy holds back every write, and controls that sound risky are not even tried.

pub(crate) mod crawl;
mod frontier;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_project::{AppOptions, Project};

pub use self::crawl::{Crawl, CrawledPage};
use crate::entrance::{Entrance, enter};
pub use crate::map::{ListEntry, PageEntry, PageError, SiteMap};
use crate::sign_in::SignIn;
use crate::visit::Site;

/// The secret that holds the password of `--user`.
pub const PASSWORD: &str = "TRODDEN_PASSWORD";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    // Pages that create and edit come first.
    Forms,
    // Menus come first, and only buttons that open something are tried.
    Navigation,
    // Past the budget of pages too, links are followed to see that they lead somewhere.
    Errors,
    #[default]
    All,
}

#[derive(Clone)]
pub struct ExploreOptions {
    pub app: AppOptions,
    /// A person from trodden.yaml, or else the name that goes with [`PASSWORD`].
    pub user: Option<String>,
    pub max_pages: usize,
    pub max_time: Duration,
    pub focus: Focus,
    /// The app's source, for its file-based routes.
    pub source: Option<PathBuf>,
}

impl ExploreOptions {
    pub const MAX_PAGES: u16 = 20;
    pub const MAX_TIME: Duration = Duration::from_secs(3 * 60);

    pub fn new(app: AppOptions) -> Self {
        let (max_pages, max_time) = (Self::MAX_PAGES.into(), Self::MAX_TIME);
        Self { app, user: None, max_pages, max_time, focus: Focus::All, source: None }
    }
}

/// When to stop, and whom to tell what is being done.
pub struct Budget<'a> {
    pub max_pages: usize,
    pub follows_links_past_pages: bool,
    pub deadline: Instant,
    pub cancel: &'a CancellationToken,
    pub tell: &'a dyn Fn(&str),
}

/// An app that has been explored, with the browser still open.
pub struct Explored {
    pub site: Site,
    pub sign_in: Option<SignIn>,
    /// The first page, and those that trodden.yaml names.
    pub starts: Vec<String>,
    pub seen: Vec<CrawledPage>,
    pub map: SiteMap,
}

impl<'a> Budget<'a> {
    pub fn new(options: &ExploreOptions, tell: &'a dyn Fn(&str), cancel: &'a CancellationToken) -> Self {
        let follows_links_past_pages = options.focus == Focus::Errors;
        Self {
            max_pages: options.max_pages,
            follows_links_past_pages,
            deadline: Instant::now() + options.max_time,
            cancel,
            tell,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.cancel.is_cancelled() || Instant::now() >= self.deadline
    }
}

/// When `cancel` fires, the map has what was found until then.
#[boxed(?Send)]
pub async fn explore(
    project: &Project,
    options: &ExploreOptions,
    tell: &dyn Fn(&str),
    cancel: &CancellationToken,
) -> Result<SiteMap> {
    Ok(crawl_app(project, options, &Budget::new(options, tell, cancel)).await?.map)
}

#[boxed(?Send)]
pub async fn crawl_app(project: &Project, options: &ExploreOptions, budget: &Budget<'_>) -> Result<Explored> {
    let entrance = enter(project, options, budget.tell).await?;
    let (seen, map) = crawl_from(&entrance, options, budget).await?;
    Ok(Explored { site: entrance.site, sign_in: entrance.sign_in, starts: entrance.starts, seen, map })
}

#[boxed(?Send)]
pub(crate) async fn crawl_from(
    entrance: &Entrance,
    options: &ExploreOptions,
    budget: &Budget<'_>,
) -> Result<(Vec<CrawledPage>, SiteMap)> {
    let mut crawl = Crawl::new(&entrance.site, options.focus, entrance.starts.clone());
    crawl.run(budget, entrance.further.clone()).await?;
    let Crawl { seen, mut map, .. } = crawl;
    (map.url, map.signed_in_as) = (entrance.site.authoring.environment().address(), options.user.clone());
    map.is_interrupted = budget.cancel.is_cancelled();
    match map.findings.first().filter(|_| seen.is_empty() && !map.is_interrupted) {
        Some(finding) => Err(Error::Request(format!("there is no app to explore at {finding}"))),
        None => Ok((seen, map)),
    }
}
