//! What a page sends without anybody's doing, and what becomes of that once a trial has struck.

use std::collections::{HashMap, HashSet};

use super::effect::Effect;
use super::picks::Picks;
use super::reads::{brings_data, only_acknowledges};
use super::tap::Write;
use super::writes::{is_deletion, is_edit};

/// So many alike after one action are polling.
const FEWEST_POLLS: usize = 3;

/// One of the observed run's for each [`Write::kind`].
#[derive(Clone, Debug, Default)]
pub(super) struct Background(HashMap<String, Unprompted>);

#[derive(Clone, Debug)]
pub(super) struct Unprompted {
    pub write: Write,
    /// The page asks for data by it as it opens, so it is as safe as the GET that opened the page.
    pub is_read: bool,
}

impl Unprompted {
    /// True if the page cannot tell the observed run's reply from a fresh one.
    pub fn is_answered_alike(&self, unique: &str) -> bool {
        let reply = self.write.reply.as_ref();
        reply.is_some_and(|reply| only_acknowledges(reply) && !String::from_utf8_lossy(&reply.body).contains(unique))
    }
}

impl Background {
    pub fn get(&self, kind: &str) -> Option<&Unprompted> {
        self.0.get(kind)
    }

    pub fn add(&mut self, write: Write, comes_with_page: bool) {
        // After a sabotage, an id may be that of another run's record.
        let is_read = comes_with_page
            && !is_edit(&write.request)
            && Picks::of(&write.request, &[], |_| false).ids.is_empty()
            && write.reply.as_ref().is_some_and(brings_data);
        let worth = |it: &Unprompted| (it.is_read, it.write.reply.as_ref().map(|reply| reply.body.len()));
        let new = Unprompted { write, is_read };
        if self.get(&new.write.kind).is_none_or(|old| worth(old) < worth(&new)) {
            self.0.insert(new.write.kind.clone(), new);
        }
    }

    /// Takes out of `effects` what is sent again and again with nothing of the flow's in it, and the kinds that
    /// `come_with_page`.
    pub fn sift(&mut self, effects: &mut Vec<Effect>, come_with_page: &HashSet<String>) {
        for Effect { write, .. } in effects.iter().filter(|it| it.typed.is_empty() && !is_deletion(&it.write.request)) {
            let alike = effects.iter().filter(|it| it.write.kind == write.kind && it.write.step == write.step);
            let comes_with_page = come_with_page.contains(&write.kind);
            if comes_with_page || alike.count() >= FEWEST_POLLS {
                self.add(write.clone(), comes_with_page);
            }
        }
        // One kind may serve for both, and then what the flow typed must not go unproved.
        for effect in effects.iter().filter(|effect| !effect.typed.is_empty()) {
            self.0.remove(&effect.write.kind);
        }
        effects.retain(|effect| self.get(&effect.write.kind).is_none());
    }
}
