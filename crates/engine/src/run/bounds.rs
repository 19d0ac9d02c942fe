//! Keeping a model's browser on the app's origins, and its writes where they are allowed.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use trodden_browser::{Decision, Interceptor, Outgoing};
use url::{Origin, Url};

use super::changes_data;
use super::mocks::Mocks;
use crate::restrictions::Writes;

/// Lets everything through until it is set, so that a person's own sign-in goes where it will.
#[derive(Debug, Default)]
pub(crate) struct Bounds {
    rules: OnceLock<(Vec<Origin>, Writes)>,
    held_back: Mutex<Vec<HeldBack>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum HeldBack {
    Departure(String),
    Write(String),
}

/// A mocked request goes nowhere, so the mocks come first.
#[derive(Debug)]
pub(super) struct Gate(pub Arc<Mocks>, pub Arc<Bounds>);

impl Bounds {
    pub(super) fn set(&self, origins: impl FnOnce() -> Vec<Origin>, writes: Writes) {
        self.rules.get_or_init(|| (origins(), writes));
    }

    pub(super) fn take_held_back(&self) -> Vec<HeldBack> {
        std::mem::take(&mut self.held_back.lock())
    }

    /// Why the tab did not get where it was going, if it did not.
    pub(super) fn take_departure(&self) -> Option<HeldBack> {
        self.held_back.lock().extract_if(.., |it| matches!(it, HeldBack::Departure(_))).last()
    }
}

impl Interceptor for Gate {
    fn decide(&self, request: &Outgoing) -> Decision {
        let (decision, bounds) = (self.0.decide(request), &self.1);
        let (Decision::Send, Some((origins, writes)), Ok(url)) =
            (&decision, bounds.rules.get(), Url::parse(&request.url))
        else {
            return decision;
        };
        let site = url.origin().ascii_serialization();
        let held = if request.is_for_tab && !origins.contains(&url.origin()) {
            HeldBack::Departure(site)
        } else if !writes.reach(&url) && changes_data(request) {
            HeldBack::Write(format!("{} {site}{}", request.method, url.path()))
        } else {
            return Decision::Send;
        };
        let mut held_back = bounds.held_back.lock();
        if !held_back.contains(&held) {
            held_back.push(held);
        }
        Decision::Block
    }
}

impl std::fmt::Display for HeldBack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Departure(site) => write!(
                f,
                "a model's browser stays on the app; if {site} is a part of it, the user lists it under `origins` in trodden.yaml"
            ),
            Self::Write(request) => write!(f, "{request} was held back, since no data may be changed there just now"),
        }
    }
}
