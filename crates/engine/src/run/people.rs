//! Getting each of a flow's people a context in which they are signed in.
//!
//! A person signs in once, and each flow gets a copy of that session. Whether a copy still works is found out only
//! when there is doubt: when a flow arrives at a sign-in page, ends at one, ends on an absence, or fails.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use regex::Regex;
use trodden_browser::{Browser, ContextOptions, Error as StepError, Glance, Page, Progress, SavedSession};
use trodden_flow::{Action, Capability, Plan, Session};

use super::attempt::Played;
use super::{Runner, Turn};
use crate::heal::Heal;
use crate::lock::Lock;
use crate::{Attempt, Error, Selected, Stage, Verdict};
use trodden_runner::Seats;
use trodden_runner::{FromSignIn, Seat};

/// The sessions of one run, by person, and by whether they are for verification's second pass. They stay in memory.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<(String, bool), Slot>>);

impl Sessions {
    pub fn forget_refusals(&self) {
        self.0.lock().retain(|_, slot| slot.try_lock().is_ok_and(|it| matches!(*it, Standing::SignedIn(_))));
    }
}

type Slot = Arc<tokio::sync::Mutex<Standing>>;

#[derive(Default)]
enum Standing {
    #[default]
    SignedOut,
    SignedIn(Arc<SignIn>),
    /// So many times in a row. It is tried no more often than one flow would be, since that might lock the account.
    Refused(Box<Attempt>, u32),
    /// Copies of the session do not work, as with one that is bound to a key which cannot be exported.
    Unshareable,
}

struct SignIn {
    session: SavedSession,
    for_flows: Option<FromSignIn>,
    /// Where the sign-in flow began, and where it ended.
    form_route: Option<String>,
    landing: String,
    signed_in: Glance,
    has_served: AtomicBool,
}

/// Why somebody could not be seated.
pub(crate) enum Halt {
    SignIn(Box<Attempt>),
    Browser(StepError),
    Trodden(Error),
}

pub(crate) struct Seating<'a> {
    runner: &'a Runner<'a>,
    flow: &'a Selected,
    browser: &'a Browser,
    stage: Stage,
    /// Who has a copy of which sign-in.
    copies: HashMap<String, Arc<SignIn>>,
    /// Those whose copy turned out to be dead. They sign in for this flow alone, where no other can disturb them.
    renewed: HashSet<String>,
    /// Those of the sign-ins that passed here.
    pub heals: Vec<Heal>,
}

impl<'a> Seating<'a> {
    pub fn new(runner: &'a Runner<'a>, flow: &'a Selected, browser: &'a Browser, stage: Stage) -> Self {
        Self { runner, flow, browser, stage, copies: HashMap::new(), renewed: HashSet::new(), heals: Vec::new() }
    }

    /// With no copies: everybody signs in for this run alone.
    pub fn unshared(self) -> Self {
        Self { renewed: self.flow.plan.people.keys().cloned().collect(), ..self }
    }

    pub async fn seat_everybody(&mut self, turn: &Turn<'_>) -> Result<Seats, Halt> {
        let plan = &self.flow.plan;
        let mut seats = Seats::new();
        self.copies.clear();
        if plan.steps[0].person.is_none() {
            seats.insert(None, self.empty_seat().await?);
        }
        for (name, actor) in &plan.people {
            let is_shared = actor.session == Session::Shared && !self.renewed.contains(name) && !signs_out(plan, name);
            let seat = match &actor.sign_in {
                None => self.empty_seat().await?,
                Some(sign_in) => self.signed_in_seat(turn, name, sign_in, is_shared).await?,
            };
            seats.insert(Some(name.clone()), seat);
        }
        Ok(seats)
    }

    async fn empty_seat(&self) -> Result<Seat, StepError> {
        let plans = || self.flow.plan.with_sign_ins();
        let keeps_exchanges = self.runner.job.trace || plans().any(|plan| plan.needs().contains(&Capability::Network));
        let is_mock =
            |planned: &trodden_flow::PlannedStep| matches!(planned.step.action, Action::Mock(_) | Action::Block(_));
        let options = ContextOptions { keeps_exchanges, ..self.runner.job.context_options(Some(self.flow)) };
        Seat::open(self.browser, options, plans().any(|plan| plan.steps.iter().any(is_mock))).await
    }

    async fn signed_in_seat(
        &mut self,
        turn: &Turn<'_>,
        name: &str,
        plan: &Plan,
        is_shared: bool,
    ) -> Result<Seat, Halt> {
        let slot = self.slot(name);
        // Held through the sign-in, so that flows which need the same person wait for it.
        let mut standing = slot.lock().await;
        let sign_in = match &*standing {
            Standing::Refused(attempt, times) if *times > self.runner.job.retries => {
                return Err(Halt::SignIn(attempt.clone()));
            }
            Standing::SignedIn(sign_in) if is_shared => Arc::clone(sign_in),
            _ => {
                let seats = Seats::from([(Some(name.to_owned()), self.empty_seat().await?)]);
                let Played { attempt, mut seats, first_route, targets, repairs, .. } =
                    turn.play(plan, seats, Stage::SignIn, None).await?;
                if attempt.verdict() == Verdict::Passed {
                    self.heals.extend(attempt.heals.iter().cloned());
                    turn.propose_repairs(plan, Some(name), repairs);
                    // A part is never verified by itself, and has no other way to its fingerprints.
                    if self.stage == Stage::FreshBrowser && plan.file.flow.is_part() {
                        Lock::new(plan, targets, None).write(plan.file.path())?;
                    }
                }
                let refusals = if let Standing::Refused(_, times) = *standing { times } else { 0 };
                match attempt.verdict() {
                    Verdict::Failed => *standing = Standing::Refused(Box::new(attempt.clone()), refusals + 1),
                    Verdict::Passed if refusals > 0 => *standing = Standing::SignedOut,
                    _ => {}
                }
                let (_, mut seat) = seats
                    .pop()
                    .filter(|_| attempt.verdict() == Verdict::Passed)
                    .ok_or(Halt::SignIn(Box::new(attempt)))?;
                seat.page = seat.tabs["main"].clone();
                if !is_shared || matches!(*standing, Standing::Unshareable) {
                    seat.page.start_afresh(&self.progress()).await?;
                    seat.forget_past();
                    return Ok(seat);
                }
                let sign_in = Arc::new(self.save(&seat, first_route).await?);
                *standing = Standing::SignedIn(Arc::clone(&sign_in));
                sign_in
            }
        };
        drop(standing);
        let mut seat = self.empty_seat().await?;
        seat.from_sign_in = sign_in.for_flows.clone();
        seat.context.restore_session(&seat.page, &sign_in.session, &self.progress()).await?;
        self.copies.insert(name.to_owned(), sign_in);
        Ok(seat)
    }

    async fn save(&self, seat: &Seat, form_route: Option<String>) -> Result<SignIn, StepError> {
        let signed_in = steady_glance(&seat.page, &self.progress()).await?;
        let landing = seat.page.address(&self.progress()).await?;
        let app =
            Vec::from_iter(self.runner.job.environment.url.as_ref().map(|url| url.origin().ascii_serialization()));
        let session = seat.context.save_session(&seat.page, &app, &self.progress()).await?;
        let for_flows = seat.from_sign_in.clone();
        Ok(SignIn { session, for_flows, form_route, landing, signed_in, has_served: AtomicBool::new(false) })
    }

    pub async fn has_arrived_signed_out(&self, person: &str, glance: &Glance) -> bool {
        let Some(sign_in) = self.copies.get(person).filter(|sign_in| sign_in.suggests_signed_out(glance)) else {
            return false;
        };
        self.is_dead(sign_in).await.unwrap_or(false)
    }

    /// Retires the sessions that have ended. Gives a person whose did, if the verdict may be due to that.
    pub(super) async fn review_sessions(&mut self, played: &Played) -> Option<String> {
        let verdict = played.attempt.verdict();
        let mut renewed = None;
        for (person, sign_in) in self.copies.iter().filter(|_| verdict != Verdict::Error && !played.is_browser_suspect)
        {
            let last_look = played.seats[&Some(person.clone())].page.glance(&self.progress()).await;
            let may_be_the_cause = verdict == Verdict::Failed || ends_on_absence(&self.flow.plan, person);
            let is_in_doubt = may_be_the_cause || last_look.is_ok_and(|glance| sign_in.suggests_signed_out(&glance));
            sign_in.has_served.fetch_or(verdict == Verdict::Passed, Ordering::Relaxed);
            if !is_in_doubt || !self.is_dead(sign_in).await.unwrap_or(false) {
                continue;
            }
            let slot = self.slot(person);
            let mut standing = slot.lock().await;
            if matches!(&*standing, Standing::SignedIn(current) if Arc::ptr_eq(current, sign_in)) {
                *standing = if sign_in.has_served.load(Ordering::Relaxed) {
                    Standing::SignedOut
                } else {
                    Standing::Unshareable
                };
            }
            if may_be_the_cause {
                self.renewed.insert(person.clone());
                renewed = Some(person.clone());
            }
        }
        renewed
    }

    /// Opens the page that signing in led to, with the session and without, and asks which it now looks more like.
    async fn is_dead(&self, sign_in: &SignIn) -> Result<bool, StepError> {
        let look = async |session: Option<&SavedSession>| {
            let seat = self.empty_seat().await?;
            if let Some(session) = session {
                seat.context.restore_session(&seat.page, session, &self.progress()).await?;
            }
            seat.page.goto(&sign_in.landing, &self.progress()).await?;
            steady_glance(&seat.page, &self.progress()).await
        };
        let (now, signed_out) = tokio::try_join!(look(Some(&sign_in.session)), look(None))?;
        Ok(likeness(&now, &signed_out) > likeness(&now, &sign_in.signed_in))
    }

    fn slot(&self, person: &str) -> Slot {
        Arc::clone(
            self.runner.sessions.0.lock().entry((person.to_owned(), self.stage == Stage::FreshBrowser)).or_default(),
        )
    }

    fn progress(&self) -> Progress {
        Progress::new(self.runner.job.timeout, self.runner.job.navigation_timeout)
    }
}

impl SignIn {
    fn suggests_signed_out(&self, glance: &Glance) -> bool {
        glance.asks_password
            || (self.form_route.as_ref() == Some(&glance.route) && glance.route != self.signed_in.route)
    }
}

/// A single-page app draws, asks its server who is there, and only then shows the one page or the other.
async fn steady_glance(page: &Page, progress: &Progress) -> Result<Glance, StepError> {
    let mut last = Glance::default();
    loop {
        page.settle(progress).await?;
        let glance = page.glance(progress).await?;
        if (glance == last && !glance.controls.is_empty()) || progress.is_over() {
            return Ok(glance);
        }
        last = glance;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// From 0 to 3.
fn likeness(a: &Glance, b: &Glance) -> f64 {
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
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(log|sign)(ged|ed)?[ _-]?(out|off)|abmelden|d[ée]connex|cerrar sesi|uitloggen|ログアウト|退出")
            .expect("the pattern is fixed")
    });
    let theirs = plan
        .steps
        .iter()
        .filter(|planned| planned.person.as_deref() == Some(person))
        .map(|planned| &planned.step.action);
    theirs
        .filter(|action| !matches!(action, Action::Expect(_) | Action::WaitFor(_)))
        .any(|action| WORDS.is_match(&action.to_string()))
}

impl From<StepError> for Halt {
    fn from(error: StepError) -> Self {
        Self::Browser(error)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Trodden(error)
    }
}
