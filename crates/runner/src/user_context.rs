//! One person's place at the browser.

use std::collections::HashMap;
use std::sync::Arc;

use trodden_browser::{Browser, Context, ContextOptions, Page, Result};
use trodden_common::Masker;

use crate::mocks::Mocks;

pub struct UserContext {
    pub context: Context,
    pub tabs: HashMap<String, Page>,
    /// The tab that steps act on.
    pub page: Page,
    pub(crate) mocks: Arc<Mocks>,
    pub from_sign_in: Option<FromSignIn>,
}

/// What a flow must know of the sign-in that came before it.
#[derive(Clone)]
pub struct FromSignIn {
    /// Its codes, links and stored tokens stay secret.
    pub masker: Masker,
    /// An account that it made with `{{unique}}` keeps that name.
    pub unique: String,
}

impl UserContext {
    pub async fn open(browser: &Browser, mut options: ContextOptions, intercepts: bool) -> Result<Self> {
        let mocks = Arc::<Mocks>::default();
        if intercepts {
            options.interceptor = Some(mocks.clone());
        }
        let (context, page) = browser.open(options).await?;
        Ok(Self { context, tabs: HashMap::from([("main".to_owned(), page.clone())]), page, mocks, from_sign_in: None })
    }

    /// Makes the context that somebody signed in with as good as new for their flow.
    pub fn forget_past(&mut self) {
        self.tabs.retain(|name, _| name == "main");
        self.mocks.clear();
        self.context.forget_past();
    }

    pub fn add_tab(&mut self, name: &str, page: Page) {
        self.tabs.insert(name.to_owned(), page.clone());
        self.page = page;
    }
}
