//! Comparing what the page showed at each step: its address, its elements and its text.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Comparison, Finding, UNIQUE, Weight, quote, without_numbers};
use crate::difference::DifferenceKind;
use crate::model::{Outline, Trace};

/// Of each kind, for one step.
const MOST_CHANGES: usize = 30;

/// What stood in one place of a page then, and what does now.
type Change<T> = (Option<T>, Option<T>);

impl Comparison<'_> {
    pub(super) fn compare_pages(&mut self) {
        let (now, then) = (self.now, self.then);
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
            } else {
                self.compare_elements(index, page, before);
                self.compare_texts(index, page, before);
            }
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
            let weight = if self.is_wanted(name) && self.lasts(step, name) { Weight::Likely } else { Weight::Weak };
            self.note_page(DifferenceKind::Element, weight, step, text, without_numbers(&cause));
        }
    }

    fn compare_texts(&mut self, step: usize, page: &Outline, before: &Outline) {
        let lines = |trace: &Trace, outline: &Outline| {
            let text = trace.general(&outline.text);
            let lines = text.lines().map(|line| line.trim().replace('\t', " | "));
            Vec::from_iter(lines.filter(|line| line.contains(char::is_alphanumeric)))
        };
        let (now, then) = (lines(self.now, page), lines(self.then, before));
        let is_element = |outline: &Outline, line: &String| outline.elements.iter().any(|(_, name)| name == line);
        for (old, new) in changes(&then, &now) {
            let old = old.filter(|it| !now.contains(it) && !is_element(before, it));
            let new = new.filter(|it| !then.contains(it) && (old.is_some() || !is_element(page, it)));
            let is_only_numbers = old.zip(new).is_some_and(|(old, new)| without_numbers(old) == without_numbers(new));
            let is_about_flow = |it: &String| self.is_wanted(it) || (it.contains(UNIQUE) && !is_only_numbers);
            let is_likely = old.into_iter().chain(new).any(is_about_flow) && old.is_none_or(|it| self.lasts(step, it));
            let text = match (old, new) {
                (Some(_), Some(_)) if is_only_numbers && !is_likely => continue,
                (Some(old), Some(new)) => {
                    let [new, old] = from_first_difference([new, old]).map(quote);
                    format!("the page said {new}, where it had said {old}")
                }
                (Some(old), None) => format!("the page did not say {}", quote(old)),
                (None, Some(new)) => format!("the page said {}, which it had not", quote(new)),
                (None, None) => continue,
            };
            let (weight, cause) = (if is_likely { Weight::Likely } else { Weight::Weak }, without_numbers(&text));
            self.note_page(DifferenceKind::Text, weight, step, text, cause);
        }
    }

    /// False if the text was merely late, and a later step has seen it.
    fn lasts(&self, step: usize, text: &str) -> bool {
        let later = self.now.steps[step + 1..].iter().filter_map(|it| it.outline.as_ref());
        !later.take(1).any(|it| self.now.general(&it.text).replace('\t', " | ").contains(text))
    }

    fn note_page(&mut self, kind: DifferenceKind, weight: Weight, step: usize, text: String, cause: String) {
        // A step finds the page as the ones before have left it, and fails once all else has happened.
        let at = if self.now.steps[step].has_failed { u64::MAX } else { 0 };
        self.findings.push(Finding { kind, weight, step, at, text, cause, request: None });
    }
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
