//! One person's place at the browser.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::time::Instant;
use trodden_browser::Deadline;
use trodden_browser::{Browser, Context, ContextOptions, Page, Result};
use trodden_common::Masker;
use trodden_flow::{Action, Expect};

use crate::mocks::Mocks;

pub struct UserContext {
    pub context: Context,
    pub tabs: HashMap<String, Page>,
    /// The tab that steps act on.
    pub page: Page,
    pub(crate) mocks: Arc<Mocks>,
    pub from_sign_in: Option<FromSignIn>,
    /// When the last action began.
    pub(crate) acted: Instant,
    may_have_submitted: bool,
    /// When a step first did more than open a page: at all, and since the last one that did open one.
    pub(crate) first_operated: Option<Instant>,
    pub(crate) page_operated: Option<Instant>,
    /// What the expectations since the last other step have found absent, each with its step.
    pub(crate) absences: Vec<(usize, Expect)>,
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
        Ok(Self {
            context,
            tabs: HashMap::from([("main".to_owned(), page.clone())]),
            page,
            mocks,
            from_sign_in: None,
            acted: Instant::now(),
            may_have_submitted: false,
            first_operated: None,
            page_operated: None,
            absences: Vec::new(),
        })
    }

    /// Makes the context that somebody signed in with as good as new for their flow.
    pub fn forget_past(&mut self) {
        self.tabs.retain(|name, _| name == "main");
        self.mocks.clear();
        (self.first_operated, self.page_operated) = (None, None);
        self.absences.clear();
        self.context.forget_past();
    }

    /// True if a step has had the page send something that may have changed data.
    pub(crate) fn has_written(&self) -> bool {
        self.first_operated.is_some_and(|since| self.context.has_written_since(since))
    }

    /// Before a step that leaves the page, lets the app finish with what it has been sent.
    pub(crate) async fn begin_step(&mut self, action: &Action, deadline: &Deadline) -> Result<()> {
        if !matches!(action, Action::Expect(_)) {
            self.absences.clear();
        }
        if action.leaves_page() {
            if let Some(since) = self.page_operated.take().filter(|_| !self.page.is_closed()) {
                self.page.await_writes(since, deadline).await?;
                self.page.trace_complaints().await;
            }
        } else if action.acts() {
            let sets_field = matches!(
                action,
                Action::Fill(_)
                    | Action::FillForm(_)
                    | Action::Type(_)
                    | Action::Select(_)
                    | Action::Check(_)
                    | Action::Uncheck(_)
                    | Action::Upload(_)
            );
            if sets_field && self.may_have_submitted && !self.page.is_closed() {
                self.page.await_submission(self.acted, deadline).await?;
            }
            self.page_operated.get_or_insert_with(Instant::now);
            self.first_operated = self.first_operated.or(self.page_operated);
        }
        if action.acts() {
            self.acted = Instant::now();
            self.may_have_submitted = matches!(action, Action::Click(_) | Action::Press(_));
            self.context.forget_exchanges();
            self.mocks.forget_requests();
        }
        Ok(())
    }

    pub fn add_tab(&mut self, name: &str, page: Page) {
        self.tabs.insert(name.to_owned(), page.clone());
        self.page = page;
    }
}
