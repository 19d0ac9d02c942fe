//! Surveying an app with no model: its pages, forms and lists, and the errors that are there already.
//!
//! Exploring changes nothing. The policy holds back every write, and controls that sound risky are not even tried.

pub(crate) mod crawl;
mod frontier;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use trodden_common::{Error, Result, boxed};
use trodden_flow::Action;
use trodden_project::{AppOptions, Project};
use trodden_runner::AuthoringSession;

pub use self::crawl::{Crawl, CrawledPage};
pub use crate::map::{ListEntry, PageEntry, PageError, SiteMap};
use crate::seeds;
use crate::sign_in::SignIn;
use crate::visit::{Site, outcome};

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

    pub fn new(app: AppOptions) -> Self {
        let (max_pages, max_time) = (Self::MAX_PAGES.into(), Duration::from_secs(180));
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
    let routes = options.source.as_deref().map(seeds::from_source).transpose()?.unwrap_or_default();
    let authoring = AuthoringSession::open(project, &options.app, None).await?;
    let app = authoring.environment().app_url()?;
    let start = crate::address::path_of(authoring.environment().url.as_ref().unwrap_or(&app));
    let mut site = Site {
        hints: options.app.hints,
        authoring,
        app,
        session: None,
        person: None,
        account: HashMap::new(),
        allows_remote_writes: options.app.allow_writes,
        probed_origins: None,
    };

    (budget.tell)("opening the app");
    let front = open_front(&site, &start).await?;
    let sign_in = match &options.user {
        Some(user) => {
            (budget.tell)("signing in");
            Some(enter(project, &mut site, user, &start, front).await?)
        }
        None if front.asks_password() && front.controls.len() < 8 => {
            return Err(Error::Request(format!("the app asks for a password; {}", options.app.hints.sign_in)));
        }
        None => None,
    };

    let listed =
        seeds::from_sitemap(site.authoring.environment()).await.iter().map(crate::address::path_of).collect::<Vec<_>>();
    let later = routes.into_iter().chain(listed).filter(|path| !crate::wording::is_risky_address(path));
    let later = later.map(|path| trodden_flow::template::escape(&path)).collect();
    // Where the start is the sign-in form itself, the app begins where that leads.
    let landing = sign_in.as_ref().and_then(|sign_in| sign_in.landing.clone());
    let is_form = sign_in.as_ref().is_some_and(|it| {
        site.path_of(&it.form.url)
            .is_some_and(|form| crate::address::template_of(&form) == crate::address::template_of(&start))
    });
    let starts = (!is_form || landing.is_none()).then(|| start.clone()).into_iter().chain(landing.filter(|_| is_form));
    let mut crawl = Crawl::new(&site, options.focus, starts);
    crawl.run(budget, later).await?;

    let Crawl { seen, mut map, .. } = crawl;
    (map.url, map.signed_in_as, map.is_interrupted) =
        (site.authoring.environment().address(), options.user.clone(), budget.cancel.is_cancelled());
    match map.findings.first().filter(|_| seen.is_empty() && !map.is_interrupted) {
        Some(finding) => Err(Error::Request(format!("there is no app to explore at {finding}"))),
        None => Ok(Explored { site, sign_in, seen, map }),
    }
}

/// An app that is down is no bad input, and no empty app.
async fn open_front(site: &Site, start: &str) -> Result<trodden_page_model::inventory::Inventory> {
    let mut visit = site.visit().await?;
    let opening = async {
        visit.take(Action::goto(start)).await?;
        visit.look().await
    };
    outcome(opening.await)?
        .map_err(|why| trodden_browser::Error::Service(format!("the app cannot be reached: {why}")).into())
}

async fn enter(
    project: &Project,
    site: &mut Site,
    user: &str,
    start: &str,
    front: trodden_page_model::inventory::Inventory,
) -> Result<SignIn> {
    if let Some((name, _)) = project.planner().find(user).filter(|(_, person)| person.sign_in.is_some()) {
        let (context, page) = site.authoring.user_context(Some(name), site.authoring.context_options()).await?;
        let origins = [site.app.origin().ascii_serialization()];
        site.session = Some(context.save_session(&page, &origins, &site.authoring.deadline()).await?);
        site.person = Some(name.to_owned());
        return Ok(SignIn { steps: Vec::new(), form: front, landing: None });
    }
    let missing = || {
        Error::Request(format!("{user} needs a password; put it in {PASSWORD}, in the environment, .env or the vault"))
    };
    let password = site.authoring.secret(PASSWORD)?.ok_or_else(missing)?;
    site.account = HashMap::from([("username".to_owned(), user.to_owned()), ("password".to_owned(), password)]);
    crate::sign_in::sign_in(site, start).await
}
