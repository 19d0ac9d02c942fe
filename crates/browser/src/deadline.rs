//! The time that a step has left.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use trodden_flow::Target;
use trodden_page_model::ElementSurvey;

/// One step's deadline, and what is noted on the way.
pub struct Deadline {
    timeout: Duration,
    navigation_timeout: Duration,
    began: Instant,
    /// Time spent waiting for the page to load, which is not the step's.
    held: Mutex<Duration>,
    has_seen_target: AtomicBool,
    /// How many more banners may be closed for the step.
    dismissals_left: AtomicU8,
    surveys: Option<Mutex<Vec<(Target, ElementSurvey)>>>,
    notes: Mutex<StepNotes>,
}

/// What a step has found out beside its outcome.
#[derive(Default)]
pub struct StepNotes {
    /// For the user, although the step has worked.
    pub remarks: Vec<String>,
    /// What it has put into password fields.
    pub passwords: Vec<String>,
}

impl Deadline {
    pub fn new(timeout: Duration, navigation_timeout: Duration) -> Self {
        Self {
            timeout,
            navigation_timeout,
            began: Instant::now(),
            held: Mutex::default(),
            has_seen_target: AtomicBool::new(false),
            dismissals_left: AtomicU8::new(0),
            surveys: None,
            notes: Mutex::default(),
        }
    }

    /// Also survey the page around each element that the step finds.
    pub fn with_surveys(self) -> Self {
        Self { surveys: Some(Mutex::default()), ..self }
    }

    pub fn into_surveys(self) -> Vec<(Target, ElementSurvey)> {
        self.surveys.map(Mutex::into_inner).unwrap_or_default()
    }

    /// Gives the step its whole time again, for the next of its several parts.
    pub fn restart(&self) {
        *self.held.lock() = self.began.elapsed();
        self.has_seen_target.store(false, Ordering::Relaxed);
    }

    /// True if the target has matched just one element at any time, whatever became of the step then.
    pub fn has_seen_target(&self) -> bool {
        self.has_seen_target.load(Ordering::Relaxed)
    }

    pub(crate) fn note_target_seen(&self) {
        self.has_seen_target.store(true, Ordering::Relaxed);
    }

    /// For an action. An expectation sees the page as it is.
    pub fn allow_dismissing(&self, is_allowed: bool) {
        const MOST: u8 = 5;
        self.dismissals_left.store(if is_allowed { MOST } else { 0 }, Ordering::Relaxed);
    }

    pub(crate) fn may_dismiss(&self) -> bool {
        self.dismissals_left.load(Ordering::Relaxed) > 0
    }

    pub(crate) fn note_dismissal(&self, remark: String, took: Duration) {
        self.dismissals_left.fetch_sub(1, Ordering::Relaxed);
        self.add_held(took);
        self.add_remark(remark);
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn instant(&self) -> Instant {
        self.began + self.timeout + self.held()
    }

    pub fn is_over(&self) -> bool {
        Instant::now() >= self.instant()
    }

    pub(crate) fn remaining(&self) -> Duration {
        self.instant().saturating_duration_since(Instant::now())
    }

    /// How long a server may take to answer with a document.
    pub(crate) fn navigation_timeout(&self) -> Duration {
        self.navigation_timeout.max(self.timeout)
    }

    pub(crate) fn held(&self) -> Duration {
        *self.held.lock()
    }

    pub(crate) fn add_held(&self, time: Duration) {
        *self.held.lock() += time;
    }

    pub fn take_notes(&self) -> StepNotes {
        std::mem::take(&mut self.notes.lock())
    }

    pub fn add_remark(&self, remark: String) {
        self.notes.lock().remarks.push(remark);
    }

    pub(crate) fn note_password(&self, password: &str) {
        self.notes.lock().passwords.push(password.to_owned());
    }

    pub(crate) fn wants_surveys(&self) -> bool {
        self.surveys.is_some()
    }

    pub(crate) fn note_survey(&self, target: &Target, survey: ElementSurvey) {
        if let Some(mut noted) = self.surveys.as_ref().map(Mutex::lock) {
            noted.retain(|(earlier, _)| earlier != target);
            noted.push((target.clone(), survey));
        }
    }
}
