//! What is to be explored, and for how long.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use trodden_project::AppOptions;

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
    /// A person from trodden.yaml, or else a newcomer's username.
    pub user: Option<String>,
    pub max_pages: usize,
    pub max_time: Duration,
    pub focus: Focus,
    /// The app's source, for its file-based routes.
    pub source: Option<PathBuf>,
    /// trodden.yaml can ask for that too.
    pub checks_accessibility: bool,
}

impl ExploreOptions {
    pub const MAX_PAGES: u16 = 20;
    pub const MAX_TIME: Duration = Duration::from_secs(3 * 60);

    pub fn new(app: AppOptions) -> Self {
        let (max_pages, max_time) = (Self::MAX_PAGES.into(), Self::MAX_TIME);
        Self { app, user: None, max_pages, max_time, focus: Focus::All, source: None, checks_accessibility: false }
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
