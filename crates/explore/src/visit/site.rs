//! The app, the way into it, and the tabs and sessions that visits take turns with.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use trodden_browser::SavedSession;
use trodden_common::Result;
use trodden_project::{Hints, ShieldConfig};
use trodden_runner::{AuthoringSession, StepRunner};
use trodden_traffic::Rules;
use url::Url;

use super::log::TryLog;
use super::{Banner, Visit, WritePermit};
use crate::address::path_of;

/// So many visits are open at once.
pub const AT_ONCE: usize = 4;

pub struct Site {
    pub authoring: AuthoringSession,
    pub app: Url,
    pub session: Option<SavedSession>,
    /// The person of trodden.yaml whose session that is.
    pub person: Option<String>,
    /// What `{{username}}` and `{{password}}` stand for.
    pub account: HashMap<String, String>,
    pub allows_remote_writes: bool,
    pub hints: Hints,
    pub checks_accessibility: bool,
    /// The one that the first page shows to a new visitor.
    pub banner: Option<Banner>,
    /// Set while the app is probed for security faults.
    pub probed_origins: Option<Vec<url::Origin>>,
    /// The app exchanges its tokens as it is used, so a copy of a session would end the others. Each visit then takes a
    /// session of its own, and hands on what that has become.
    pub(super) rotates_sessions: bool,
    spare_sessions: RefCell<Vec<SavedSession>>,
    /// Takes the place of `session` once that has ended.
    pub(super) renewed_session: RefCell<Option<SavedSession>>,
    /// The app has said that it is asked too often.
    pub has_met_rate_limit: Cell<bool>,
    /// About how long a page has lately taken to open, which a short wait is longer by.
    pub(super) pace: Cell<Duration>,
    /// Those of the signed-in visits that have ended.
    pub(super) idle: RefCell<Vec<StepRunner>>,
    pub(super) tries: TryLog,
}

impl Site {
    pub fn new(authoring: AuthoringSession, allows_remote_writes: bool) -> Result<Self> {
        Ok(Self {
            app: authoring.environment().app_url()?,
            hints: authoring.hints(),
            checks_accessibility: authoring.project().config.shield.accessibility,
            banner: None,
            authoring,
            session: None,
            person: None,
            account: HashMap::new(),
            allows_remote_writes,
            probed_origins: None,
            rotates_sessions: false,
            spare_sessions: RefCell::default(),
            renewed_session: RefCell::default(),
            has_met_rate_limit: Cell::default(),
            pace: Cell::default(),
            idle: RefCell::default(),
            tries: TryLog::new(),
        })
    }

    /// Several are given only for an app that exchanges its tokens.
    pub fn keep_sessions(&mut self, mut sessions: Vec<SavedSession>) {
        self.rotates_sessions = sessions.len() > 1;
        self.session = sessions.first().cloned();
        sessions.retain(|_| self.rotates_sessions);
        *self.spare_sessions.get_mut() = sessions;
    }

    pub fn config(&self) -> &ShieldConfig {
        &self.authoring.project().config.shield
    }

    pub async fn visit(&self) -> Result<Visit<'_>> {
        let (idle, mut own) = (self.idle.borrow_mut().pop(), None);
        if let Some(step_runner) = idle {
            if self.rotates_sessions {
                own = self.save_session(&step_runner).await.ok();
            }
            self.authoring.take_back(step_runner).await;
        }
        let own =
            own.or_else(|| self.spare_sessions.borrow_mut().pop()).or_else(|| self.renewed_session.borrow().clone());
        let mut visit = self.visit_with(own.as_ref().or(self.session.as_ref())).await?;
        visit.is_handed_on = true;
        Ok(visit)
    }

    pub async fn visit_with(&self, session: Option<&SavedSession>) -> Result<Visit<'_>> {
        let rules = WritePermit::Nothing.applied_to(self.rules());
        Ok(Visit::new(self, self.authoring.step_runner(session, self.person.as_deref(), rules).await?))
    }

    /// Closes the tabs that no visit has, which also lets go of their ledgers.
    pub fn close_idle_tabs(&self) {
        self.idle.borrow_mut().clear();
    }

    pub(super) async fn save_session(&self, step_runner: &StepRunner) -> Result<SavedSession> {
        let origins = [self.app.origin().ascii_serialization()];
        Ok(step_runner.context().save_session(step_runner.page(), &origins, &self.authoring.deadline()).await?)
    }

    pub(super) fn rules(&self) -> Rules {
        let (origins, probed) = (vec![self.app.origin()], self.probed_origins.clone());
        Rules { origins, confines_frames: true, probed, ..self.authoring.rules(self.allows_remote_writes) }
    }

    /// Absent if it is another site's.
    pub fn path_of(&self, address: &str) -> Option<String> {
        Url::parse(address).ok().filter(|url| url.origin() == self.app.origin()).map(|url| path_of(&url))
    }
}
