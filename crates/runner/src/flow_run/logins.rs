//! Getting each of a flow's people a context in which they are signed in.
//!
//! A person signs in once, and each flow gets a copy of that session. Whether a copy still works is found out only
//! when there is doubt: when a flow arrives at a sign-in page, ends at one, ends on an absence, or fails.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use trodden_browser::{Browser, ContextOptions, Deadline, Error as StepError, Page, SavedSession};
use trodden_common::{Error, boxed};
use trodden_flow::{Action, BrowserSettings, Capability, Plan, Session};
use trodden_page_model::LoginState;
use trodden_project::SelectedFlow;
use trodden_project::lock::Lock;
use trodden_store::{Attempt, Heal, Stage, Verdict};

use crate::execution::UserContexts;
use crate::flow_run::attempt::PlayedAttempt;
use crate::flow_run::{FlowRun, RunContext};
use crate::mocks::Mocks;
use crate::user_context::{FromSignIn, UserContext};

/// The sessions of one run, by person and browser, and by whether they are for verification's second pass. They stay in memory.
#[derive(Default)]
pub struct LoginCache(Mutex<HashMap<(String, bool), Slot>>);

impl LoginCache {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn forget_refusals(&self) {
        self.0.lock().retain(|_, slot| slot.try_lock().is_ok_and(|it| matches!(*it, LoginStatus::SignedIn(_))));
    }
}

type Slot = Arc<tokio::sync::Mutex<LoginStatus>>;

#[derive(Default)]
enum LoginStatus {
    #[default]
    SignedOut,
    SignedIn(Arc<SavedLogin>),
    /// So many times in a row. It is tried no more often than one flow would be, since that might lock the account.
    Refused(Box<Attempt>, u32),
    /// Copies of the session do not work, as with one that is bound to a key which cannot be exported.
    Unshareable,
}

struct SavedLogin {
    session: SavedSession,
    settings: BrowserSettings,
    for_flows: Option<FromSignIn>,
    /// Where the sign-in flow began, and where it ended.
    form_route: Option<String>,
    landing: String,
    signed_in: LoginState,
    /// Those in the storage of the page that it ended on.
    tokens: Vec<String>,
    has_served: AtomicBool,
}

/// Why somebody could not be given a context.
pub enum LoginError {
    SignIn(Box<Attempt>),
    Browser(StepError),
    Trodden(Error),
}

pub(crate) struct LoginManager<'a> {
    context: &'a RunContext<'a>,
    flow: &'a SelectedFlow,
    pub browser: &'a Browser,
    stage: Stage,
    /// Who has a copy of which sign-in.
    copies: HashMap<String, Arc<SavedLogin>>,
    /// Those whose copy turned out to be dead. They sign in for this flow alone, where no other can disturb them.
    renewed: HashSet<String>,
    /// Those of the sign-ins that passed here.
    pub heals: Vec<Heal>,
}

impl<'a> LoginManager<'a> {
    pub fn new(context: &'a RunContext<'a>, flow: &'a SelectedFlow, browser: &'a Browser, stage: Stage) -> Self {
        Self { context, flow, browser, stage, copies: HashMap::new(), renewed: HashSet::new(), heals: Vec::new() }
    }

    /// With no copies: everybody signs in for this run alone.
    pub fn unshared(self) -> Self {
        Self { renewed: self.flow.plan.people.keys().cloned().collect(), ..self }
    }

    #[boxed(?Send)]
    pub async fn open_users(&mut self, flow_run: &FlowRun<'_>) -> Result<UserContexts, LoginError> {
        let plan = &self.flow.plan;
        let mut users = UserContexts::new();
        self.copies.clear();
        if plan.steps[0].person.is_none() {
            users.insert(None, self.signed_out_user().await?);
        }
        for (name, actor) in &plan.people {
            let is_shared = actor.session == Session::Shared && !self.renewed.contains(name) && !signs_out(plan, name);
            let user_context = match &actor.sign_in {
                None => self.signed_out_user().await?,
                Some(sign_in) => self.signed_in_user(flow_run, name, sign_in, is_shared).await?,
            };
            users.insert(Some(name.clone()), user_context);
        }
        Ok(users)
    }

    async fn signed_out_user(&self) -> Result<UserContext, StepError> {
        self.open_user(self.context.app.settings_for(Some(self.flow))).await
    }

    async fn open_user(&self, settings: BrowserSettings) -> Result<UserContext, StepError> {
        let plans = || self.flow.plan.with_sign_ins();
        let keeps_exchanges =
            self.context.options.keeps_pictures || plans().any(|plan| plan.needs().contains(&Capability::Network));
        let any = |test: fn(&Action) -> bool| plans().flat_map(|plan| &plan.steps).any(|it| test(&it.step.action));
        let options = ContextOptions { keeps_exchanges, settings, ..self.context.app.context_options(Some(self.flow)) };
        let options = if self.context.options.is_debugged { options.for_debugging() } else { options };
        let user_context = UserContext::open(self.browser, options, any(Mocks::are_needed_by)).await?;
        if any(Mocks::looks_inside) {
            user_context.mocks.keep_requests();
        }
        Ok(user_context)
    }

    /// In a new context with the flow's own settings.
    async fn user_with(
        &self,
        session: &SavedSession,
        from_sign_in: Option<FromSignIn>,
    ) -> Result<UserContext, StepError> {
        let mut user_context = self.signed_out_user().await?;
        user_context.from_sign_in = from_sign_in;
        user_context.context.restore_session(&user_context.page, session, &self.deadline()).await?;
        Ok(user_context)
    }

    async fn signed_in_user(
        &mut self,
        flow_run: &FlowRun<'_>,
        name: &str,
        plan: &Plan,
        is_shared: bool,
    ) -> Result<UserContext, LoginError> {
        let slot = self.slot(name);
        // Held through the sign-in, so that flows which need the same person wait for it.
        let mut status = slot.lock().await;
        let sign_in = match &*status {
            LoginStatus::Refused(attempt, times) if *times > self.context.options.retries.unwrap_or(0) => {
                return Err(LoginError::SignIn(attempt.clone()));
            }
            LoginStatus::SignedIn(sign_in) if is_shared => Arc::clone(sign_in),
            _ => {
                let settings = self.context.app.sign_in_settings(self.flow, plan);
                let fits_flow = settings == self.context.app.settings_for(Some(self.flow));
                let users = UserContexts::from([(Some(name.to_owned()), self.open_user(settings).await?)]);
                let PlayedAttempt { attempt, mut users, first_route, targets, repairs, .. } =
                    flow_run.play(plan, users, Stage::SignIn, None).await?;
                if attempt.verdict() == Verdict::Passed {
                    self.heals.extend(attempt.heals.iter().cloned());
                    flow_run.propose_repairs(plan, Some(name), repairs);
                    // A part is never verified by itself, and has no other way to its fingerprints.
                    if self.stage == Stage::FreshBrowser && plan.file.flow.is_part() {
                        Lock::new(plan, targets).write(plan.file.path())?;
                    }
                }
                let refusals = if let LoginStatus::Refused(_, times) = *status { times } else { 0 };
                match attempt.verdict() {
                    Verdict::Failed => *status = LoginStatus::Refused(Box::new(attempt.clone()), refusals + 1),
                    Verdict::Passed if refusals > 0 => *status = LoginStatus::SignedOut,
                    _ => {}
                }
                let (_, mut user_context) = users
                    .pop()
                    .filter(|_| attempt.verdict() == Verdict::Passed)
                    .ok_or(LoginError::SignIn(Box::new(attempt)))?;
                user_context.page = user_context.tabs["main"].clone();
                let mut saved = None;
                if is_shared && !matches!(*status, LoginStatus::Unshareable) {
                    saved = self.save(&user_context, first_route).await?.map(Arc::new);
                    *status = saved.clone().map_or(LoginStatus::Unshareable, LoginStatus::SignedIn);
                }
                let Some(sign_in) = saved else {
                    if !fits_flow {
                        let session = self.session_of(&user_context).await?;
                        return Ok(self.user_with(&session, user_context.from_sign_in.clone()).await?);
                    }
                    user_context.page.start_afresh(&self.deadline()).await?;
                    user_context.forget_past();
                    return Ok(user_context);
                };
                sign_in
            }
        };
        drop(status);
        let user_context = self.user_with(&sign_in.session, sign_in.for_flows.clone()).await?;
        self.copies.insert(name.to_owned(), sign_in);
        Ok(user_context)
    }

    async fn session_of(&self, user_context: &UserContext) -> Result<SavedSession, StepError> {
        let app = self.context.app.environment.url.as_ref().map(|url| url.origin().ascii_serialization());
        user_context.context.save_session(&user_context.page, app.as_slice(), &self.deadline()).await
    }

    /// Absent if the app exchanges its tokens whenever it is opened, so that one copy would end the others.
    async fn save(
        &self,
        user_context: &UserContext,
        form_route: Option<String>,
    ) -> Result<Option<SavedLogin>, StepError> {
        let signed_in = steady_login_state(&user_context.page, &self.deadline()).await?;
        let landing = user_context.page.address(&self.deadline()).await?;
        let tokens = user_context.page.stored_tokens(&self.deadline()).await?;
        let session = self.session_of(user_context).await?;
        let for_flows = user_context.from_sign_in.clone();
        let saved = SavedLogin {
            session,
            settings: user_context.context.options().settings.clone(),
            for_flows,
            form_route,
            landing,
            signed_in,
            tokens,
            has_served: AtomicBool::new(false),
        };
        // An app that is drawn by its server has no script to do that.
        if user_context.context.has_script_written() {
            user_context.page.start_afresh(&self.deadline()).await?;
            if user_context.page.goto(&saved.landing, &self.deadline()).await.is_ok() {
                steady_login_state(&user_context.page, &self.deadline()).await?;
            }
            if saved.has_rotated(user_context, &self.deadline()).await {
                return Ok(None);
            }
        }
        Ok(Some(saved))
    }

    pub async fn has_arrived_signed_out(&self, person: &str, login_state: &LoginState) -> bool {
        let Some(sign_in) = self.copies.get(person).filter(|sign_in| sign_in.suggests_signed_out(login_state)) else {
            return false;
        };
        self.is_dead(sign_in).await.unwrap_or(false)
    }

    /// Retires the sessions that have ended. Gives a person whose did, if the verdict may be due to that.
    pub(super) async fn review_sessions(&mut self, played: &PlayedAttempt) -> Option<String> {
        let verdict = played.attempt.verdict();
        let mut renewed = None;
        for (person, sign_in) in self.copies.iter().filter(|_| verdict != Verdict::Error && !played.is_browser_suspect)
        {
            let user_context = &played.users[&Some(person.clone())];
            let page = &user_context.page;
            let looks_signed_out =
                page.login_state(&self.deadline()).await.is_ok_and(|it| sign_in.suggests_signed_out(&it));
            let may_be_the_cause = verdict == Verdict::Failed || ends_on_absence(&self.flow.plan, person);
            sign_in.has_served.fetch_or(verdict == Verdict::Passed, Ordering::Relaxed);
            let is_dead = (may_be_the_cause || looks_signed_out) && self.is_dead(sign_in).await.unwrap_or(false);
            // An app that draws itself from a stored token finds out only when it calls its server.
            let was_turned_away =
                !is_dead && verdict == Verdict::Failed && looks_signed_out && !sign_in.tokens.is_empty();
            let has_rotated = sign_in.has_rotated(user_context, &self.deadline()).await;
            if !(is_dead || was_turned_away || has_rotated) {
                continue;
            }
            let slot = self.slot(person);
            let mut status = slot.lock().await;
            if matches!(&*status, LoginStatus::SignedIn(current) if Arc::ptr_eq(current, sign_in)) {
                *status = if sign_in.has_served.load(Ordering::Relaxed) && !was_turned_away && !has_rotated {
                    LoginStatus::SignedOut
                } else {
                    LoginStatus::Unshareable
                };
            }
            if may_be_the_cause && (is_dead || was_turned_away) {
                self.renewed.insert(person.clone());
                renewed = Some(person.clone());
            }
        }
        renewed
    }

    /// Opens the page that signing in led to, with the session and without, and asks which it now looks more like.
    async fn is_dead(&self, sign_in: &SavedLogin) -> Result<bool, StepError> {
        let look = async |session: Option<&SavedSession>| {
            let user_context = self.open_user(sign_in.settings.clone()).await?;
            if let Some(session) = session {
                user_context.context.restore_session(&user_context.page, session, &self.deadline()).await?;
            }
            user_context.page.goto(&sign_in.landing, &self.deadline()).await?;
            steady_login_state(&user_context.page, &self.deadline()).await
        };
        let (now, signed_out) = tokio::try_join!(look(Some(&sign_in.session)), look(None))?;
        Ok(likeness(&now, &signed_out) > likeness(&now, &sign_in.signed_in))
    }

    fn slot(&self, person: &str) -> Slot {
        // A session may belong to a header's or a certificate's tenant, or to the browser that opened it.
        let access = trodden_flow::yaml::inline(&self.flow.flow().browser.access());
        let key = (format!("{person} {} {access}", self.flow.case.browser), self.stage == Stage::FreshBrowser);
        Arc::clone(self.context.caches.logins.0.lock().entry(key).or_default())
    }

    fn deadline(&self) -> Deadline {
        Deadline::new(self.context.app.timeout, self.context.app.navigation_timeout)
    }
}

impl SavedLogin {
    /// True if the page has exchanged a token for another. The old one may be good only once, and using it again may end both.
    async fn has_rotated(&self, UserContext { context, page, .. }: &UserContext, deadline: &Deadline) -> bool {
        if context.has_exchanged_cookie_of(&self.session) {
            return true;
        }

        let origin = |address: &str| url::Url::parse(address).ok().map(|url| url.origin());
        if self.tokens.is_empty() || page.url().and_then(|url| origin(&url)) != origin(&self.landing) {
            return false;
        }
        let now = page.stored_tokens(deadline).await.unwrap_or_default();
        let is_replaced = |old: &String| {
            !now.contains(old)
                && now.iter().any(|new| !self.tokens.contains(new) && new.len().abs_diff(old.len()) <= old.len() / 10)
        };
        self.tokens.iter().any(is_replaced)
    }

    fn suggests_signed_out(&self, login_state: &LoginState) -> bool {
        login_state.asks_password
            || (self.form_route.as_ref() == Some(&login_state.route) && login_state.route != self.signed_in.route)
    }
}

/// A single-page app draws, asks its server who is there, and only then shows the one page or the other.
async fn steady_login_state(page: &Page, deadline: &Deadline) -> Result<LoginState, StepError> {
    let mut last = LoginState::default();
    loop {
        page.settle(deadline).await?;
        let login_state = page.login_state(deadline).await?;
        if (login_state == last && !login_state.controls.is_empty()) || deadline.is_over() {
            return Ok(login_state);
        }
        last = login_state;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// From 0 to 3.
fn likeness(a: &LoginState, b: &LoginState) -> f64 {
    let shared =
        a.controls.intersection(&b.controls).count() as f64 / a.controls.union(&b.controls).count().max(1) as f64;
    shared + f64::from(u8::from(a.route == b.route) + u8::from(a.asks_password == b.asks_password))
}

/// "There is no Delete button" is also true for somebody who is no longer signed in.
fn ends_on_absence(plan: &Plan, person: &str) -> bool {
    let theirs = plan.steps.iter().rev().filter(|planned| planned.person.as_deref() == Some(person));
    let checks = theirs.filter_map(|planned| match &planned.step.action {
        Action::Expect(expect) => Some(expect),
        _ => None,
    });
    checks.take(1).any(|last| last.is_absence())
}

/// Signing out would end the session for every flow that has a copy, so such a flow gets one of its own. One that
/// this misses costs the others a second sign-in, and no more.
fn signs_out(plan: &Plan, person: &str) -> bool {
    plan.actions_of(person).any(|action| trodden_traffic::words::signs_out(&action.to_string()))
}

impl From<StepError> for LoginError {
    fn from(error: StepError) -> Self {
        Self::Browser(error)
    }
}

impl From<Error> for LoginError {
    fn from(error: Error) -> Self {
        Self::Trodden(error)
    }
}
