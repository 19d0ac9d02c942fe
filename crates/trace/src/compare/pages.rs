//! Comparing what the page showed at each step: its address, its elements and its text.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Comparison, Finding, UNIQUE, Weight, quote, without_numbers};
use crate::difference::DifferenceKind;
use crate::model::{Outline, Trace};

/// Of each kind, for one step.
const MOST_CHANGES: usize = 30;

/// An action that has replaced fewer lines of a page need not be meant to.
const FEWEST_CHANGED: usize = 5;

/// What stood in one place of a page then, and what does now.
type Change<T> = (Option<T>, Option<T>);

impl Comparison<'_> {
    pub(super) fn compare_pages(&mut self) {
        let (now, then, first) = (self.now, self.then, self.findings.len());
        let mut earlier = None;
        for (index, step) in now.steps.iter().enumerate().take(self.shared) {
            // A step with no target has an outline only when it fails. The next one saw the same page, unless this acts.
            let next = then.steps.get(index + 1).filter(|_| step.has_failed && !step.acts);
            let before = then.steps[index].outline.as_ref().or(next.and_then(|it| it.outline.as_ref()));
            let Some((page, before)) = step.outline.as_ref().zip(before) else { continue };
            let (route, route_before) = (now.route(&page.url), then.route(&before.url));
            if route != route_before {
                let text = format!("the page was at {route}, where it had been at {route_before}");
                // A step that went well may have met the page on its way.
                let weight = if step.has_failed { Weight::Strong } else { Weight::Weak };
                let cause = format!("at {route}{}", if step.has_failed { "" } else { " in passing" });
                self.note_page(DifferenceKind::Address, weight, index, text, cause);
            } else if !page.text.is_empty() && !before.text.is_empty() {
                if let Some(earlier) = earlier.filter(|_| step.has_failed) {
                    self.compare_effects(index, earlier, (page, before));
                }
                self.compare_elements(index, page, before);
                self.compare_texts(index, page, before);
            }
            earlier = if index <= now.action_before(self.shared - 1) { Some((page, before)) } else { earlier };
        }
        // A step may have met the page while it was still changing, so a later one has to bear it out.
        let last = now.steps[..self.shared].iter().rposition(|step| step.outline.is_some());
        let lasting = HashSet::<_>::from_iter(
            self.findings[first..].iter().filter(|it| Some(it.step) == last).map(|it| it.cause.clone()),
        );
        for finding in self.findings[first..].iter_mut().filter(|it| !lasting.contains(&it.cause)) {
            finding.weight = Weight::Weak;
        }
    }

    /// Each pair has this run's page and the other's.
    fn compare_effects(&mut self, step: usize, before: (&Outline, &Outline), after: (&Outline, &Outline)) {
        let changed = |trace: &Trace, before: &Outline, after: &Outline| {
            let [before, after] = [before, after].map(|it| HashSet::<_>::from_iter(lines_of(trace, it)));
            before.difference(&after).count()
        };
        let (now, then) = (changed(self.now, before.0, after.0), changed(self.then, before.1, after.1));
        let action = self.now.action_before(step);
        if then >= FEWEST_CHANGED && now <= 1 && action < step {
            let written = &self.now.steps[action].written;
            let text = format!("`{written}` left the page as it was, where it had replaced {then} of its lines");
            let (kind, weight, cause) = (DifferenceKind::Text, Weight::Likely, format!("{written} does nothing"));
            self.findings.push(Finding { kind, weight, step, at: u64::MAX - 1, text, cause, request: None });
        }
    }

    fn compare_elements(&mut self, step: usize, page: &Outline, before: &Outline) {
        let elements = |trace: &Trace, outline: &Outline| {
            Vec::from_iter(outline.elements.iter().map(|(role, name)| (role.clone(), trace.general(name))))
        };
        let (now, then) = (elements(self.now, page), elements(self.then, before));
        let is_gone = |it: &(String, String)| !it.1.is_empty() && !now.contains(it);
        for (old, new) in changes(&then, &now) {
            let Some((role, name)) = old.filter(|it| is_gone(it)) else { continue };
            let role_name = if role.is_empty() { "field" } else { role };
            let what = format!("the {role_name} {}", quote(name));
            let (text, cause) = match new.filter(|it| it.0 == *role && !then.contains(it)) {
                Some((_, new)) if without_numbers(new) == without_numbers(name) => continue,
                Some((_, new)) => (format!("{what} is now called {}", quote(new)), format!("{what} is renamed")),
                None => (format!("{what} is gone"), format!("{what} is gone")),
            };
            let weight = if self.is_wanted(name) { Weight::Likely } else { Weight::Weak };
            self.note_page(DifferenceKind::Element, weight, step, text, without_numbers(&cause));
        }
    }

    fn compare_texts(&mut self, step: usize, page: &Outline, before: &Outline) {
        let (now, then) = (lines_of(self.now, page), lines_of(self.then, before));
        if now != then && now.len() == then.len() && now.iter().all(|line| then.contains(line)) {
            let (new, old) = now.iter().zip(&then).find(|(new, old)| new != old).expect("they differ");
            let text = format!("the page had the same lines in another order: {} where {} was", quote(new), quote(old));
            return self.note_page(DifferenceKind::Text, Weight::Likely, step, text, "another order".into());
        }
        let sent = self.answered_as_before(step).join(" and ");
        let is_element = |outline: &Outline, line: &String| outline.elements.iter().any(|(_, name)| name == line);
        for (old, new) in changes(&then, &now) {
            let old = old.filter(|it| !now.contains(it) && !is_element(before, it));
            let new = new.filter(|it| !then.contains(it) && (old.is_some() || !is_element(page, it)));
            let is_only_numbers = old.zip(new).is_some_and(|(old, new)| without_numbers(old) == without_numbers(new));
            let is_about_flow = |it: &String| self.is_wanted(it) || (it.contains(UNIQUE) && !is_only_numbers);
            let is_likely = old.into_iter().chain(new).any(is_about_flow);
            let text = match (old, new) {
                (Some(_), Some(_)) if is_only_numbers && !self.now.steps[step].has_failed => continue,
                (Some(old), Some(new)) => {
                    let [new, old] = from_first_difference([new, old]).map(quote);
                    format!("the page said {new}, where it had said {old}")
                }
                (Some(old), None) => format!("the page did not say {}", quote(old)),
                (None, Some(new)) => format!("the page said {}, which it had not", quote(new)),
                (None, None) => continue,
            };
            let (weight, cause) = (if is_likely { Weight::Likely } else { Weight::Weak }, without_numbers(&text));
            let is_own = old.into_iter().chain(new).any(|line| line.contains(UNIQUE)) && !sent.is_empty();
            let text = if is_own { format!("{sent} went as before, but {text}") } else { text };
            self.note_page(DifferenceKind::Text, weight, step, text, cause);
        }
    }

    fn note_page(&mut self, kind: DifferenceKind, weight: Weight, step: usize, text: String, cause: String) {
        // A step finds the page as the ones before have left it, and fails once all else has happened.
        let at = if self.now.steps[step].has_failed { u64::MAX } else { 0 };
        self.findings.push(Finding { kind, weight, step, at, text, cause, request: None });
    }
}

/// A table's row is one line.
fn lines_of(trace: &Trace, outline: &Outline) -> Vec<String> {
    let text = trace.general(&outline.text);
    let lines = text.lines().map(|line| line.trim().replace('\t', " | "));
    lines.filter(|line| line.contains(char::is_alphanumeric)).collect()
}

fn changes<'a, T: Ord + std::hash::Hash>(then: &'a [T], now: &'a [T]) -> Vec<Change<&'a T>> {
    let edits = capture_diff_slices(Algorithm::Patience, then, now);
    let changed = edits.into_iter().filter(|edit| !matches!(edit, DiffOp::Equal { .. }));
    let paired = changed.flat_map(|edit| {
        let (old, new) = (&then[edit.old_range()], &now[edit.new_range()]);
        // Nothing says which of several became which of more or fewer.
        let shift = if old.len() == new.len() { 0 } else { old.len() };
        (0..shift + new.len()).map(move |at| (old.get(at), at.checked_sub(shift).and_then(|at| new.get(at))))
    });
    paired.take(MOST_CHANGES).collect()
}

/// Leaves out the beginning that two long lines share, so that a short quote shows where they differ.
fn from_first_difference(lines: [&String; 2]) -> [&str; 2] {
    const CONTEXT: usize = 50;
    let shared = lines[0].bytes().zip(lines[1].bytes()).take_while(|(a, b)| a == b).count();
    let far = lines[0].floor_char_boundary(shared.saturating_sub(CONTEXT));
    let start = lines[0][..far].rfind(' ').map_or(0, |space| space + 1);
    lines.map(|line| &line[start..])
}
