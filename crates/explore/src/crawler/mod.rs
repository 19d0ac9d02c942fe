//! Surveying an app with no model: its pages, forms and lists, and the errors that are there already.
//!
//! Exploring changes nothing. The policy holds back every write, and controls that sound risky are not even tried.

pub(crate) mod crawl;
mod frontier;

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_project::Project;

pub use self::crawl::{Crawl, CrawledPage};
use crate::entrance::{Entrance, enter};
pub use crate::map::{ListEntry, PageEntry, PageError, SiteMap};
pub use crate::options::{Budget, ExploreOptions, Focus};
use crate::sign_in::SignIn;
use crate::visit::Site;

/// An app that has been explored, with the browser still open.
pub struct Explored {
    pub site: Site,
    pub sign_in: Option<SignIn>,
    /// The first page, and those that trodden.yaml names.
    pub starts: Vec<String>,
    pub seen: Vec<CrawledPage>,
    pub map: SiteMap,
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
