//! What the agent has been shown of the page: its refs, and the lines that a later snapshot is compared with.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use trodden_browser::SnapshotLine;
use trodden_flow::Target;

/// The most bytes of a page in one reply.
const PART: usize = 7000;
const MOST_GONE: usize = 4;
const MOST_ROW_LINES: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Shown {
    depth: usize,
    text: String,
    /// Without its refs.
    bare: String,
    refs: Vec<u32>,
}

#[derive(Default)]
pub(super) struct View {
    /// The element of each ref, with its frame.
    elements: Vec<(u64, Option<Target>)>,
    refs: HashMap<u64, u32>,
    /// The whole page as it was last shown.
    last: Vec<Shown>,
    /// Whose tab that was, and at which address.
    place: String,
}

fn once_only<'a>(texts: impl Iterator<Item = &'a String>) -> HashSet<&'a String> {
    let mut counts = HashMap::<_, usize>::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count == 1).map(|(text, _)| text).collect()
}

impl View {
    pub fn element(&self, number: u32) -> Option<&(u64, Option<Target>)> {
        self.elements.get(number.checked_sub(1)? as usize)
    }

    /// Gives each element its ref. One that has taken the place of another, on a line that both snapshots have just once,
    /// takes its ref too, so that a menu need not be shown again for each new document.
    pub fn label(&mut self, lines: &[SnapshotLine], mask: &dyn Fn(&str) -> String) -> Vec<Shown> {
        let present: HashSet<_> = lines.iter().flat_map(|line| &line.ids).collect();
        let (in_old, in_new) =
            (once_only(self.last.iter().map(|it| &it.bare)), once_only(lines.iter().map(|it| &it.text)));
        let is_replaced = |old: &&Shown| {
            in_old.contains(&old.bare)
                && in_new.contains(&old.bare)
                && old.refs.iter().all(|number| self.element(*number).is_some_and(|(id, _)| !present.contains(id)))
        };
        let heirlooms: HashMap<_, _> =
            self.last.iter().filter(is_replaced).map(|old| (old.bare.clone(), old.refs.clone())).collect();
        let label = |line: &SnapshotLine| {
            let mut refs = Vec::new();
            for (at, id) in line.ids.iter().enumerate() {
                let inherited = heirlooms.get(&line.text).and_then(|old| old.get(at));
                let number = self.refs.get(id).or(inherited).copied().unwrap_or(self.elements.len() as u32 + 1);
                self.elements.resize(self.elements.len().max(number as usize), (*id, None));
                self.elements[number as usize - 1] = (*id, line.frame.clone());
                self.refs.insert(*id, number);
                refs.push(number);
            }
            let mut numbers = refs.iter();
            let piece =
                |piece: &str| mask(piece) + &numbers.next().map(|number| format!("e{number}")).unwrap_or_default();
            Shown {
                depth: line.depth,
                text: line.text.split(SnapshotLine::REF).map(piece).collect(),
                bare: line.text.clone(),
                refs,
            }
        };
        lines.iter().map(label).collect()
    }

    /// All of the page, or as much as the `part`th reply takes.
    pub fn show(&mut self, place: String, mut lines: Vec<Shown>, part: usize) -> String {
        let (text, shown) = render(&lines, &vec![true; lines.len()], part);
        lines.truncate(shown);
        (self.last, self.place) = (lines, place);
        text
    }

    /// What differs from the page as it was last shown.
    pub fn show_changes(&mut self, place: String, mut lines: Vec<Shown>) -> String {
        let (mut is_new, mut gone) = (vec![false; lines.len()], Vec::new());
        for (tag, old, new) in
            capture_diff_slices(Algorithm::Patience, &self.last, &lines).iter().map(|op| op.as_tag_tuple())
        {
            if tag != DiffTag::Equal {
                is_new[new].fill(true);
                gone.extend(&self.last[old]);
            }
        }
        let kept: HashSet<_> = lines.iter().flat_map(|line| &line.refs).collect();
        gone.retain(|line| !line.refs.iter().any(|number| kept.contains(number)));
        let (mut text, shown) = if is_new.contains(&true) || !gone.is_empty() {
            render(&lines, &with_ancestors(&lines, with_whole_rows(&lines, is_new)), 1)
        } else {
            ("(the page is as before)\n".to_owned(), lines.len())
        };
        if place == self.place {
            for line in gone.iter().take(MOST_GONE) {
                _ = writeln!(text, "gone: {}", &line.text[..line.text.floor_char_boundary(100)]);
            }
            gone.iter()
                .skip(MOST_GONE)
                .take(1)
                .for_each(|_| _ = writeln!(text, "gone: {} more lines", gone.len() - MOST_GONE));
        }
        lines.truncate(shown);
        (self.last, self.place) = (lines, place);
        text
    }
}

/// A part of the page, which changes nothing of what counts as shown.
pub(super) fn show_all(lines: &[Shown], part: usize) -> String {
    render(lines, &vec![true; lines.len()], part).0
}

/// The lines that hold `text`, with the sections that they are in and their tables' headers.
pub(super) fn show_matches(lines: &[Shown], text: &str, part: usize) -> String {
    let text = text.to_lowercase();
    let mut is_wanted = Vec::from_iter(lines.iter().map(|line| line.text.to_lowercase().contains(&text)));
    let found = is_wanted.iter().filter(|is| **is).count();
    if found == 0 {
        return "no line of this page has that text\n".into();
    }
    is_wanted = with_ancestors(lines, with_whole_rows(lines, is_wanted));
    for at in (1..lines.len()).rev() {
        is_wanted[at] |= is_wanted[at - 1] && ["table", "grid"].iter().any(|kind| lines[at - 1].bare.starts_with(kind));
    }
    let chosen = Vec::from_iter(lines.iter().zip(is_wanted).filter(|(_, is)| *is).map(|(line, _)| line.clone()));
    format!("{found} of {} lines\n{}", lines.len(), show_all(&chosen, part))
}

/// Controls that each row has, such as Edit and Delete, go with the line that tells their row from the others.
fn with_whole_rows(lines: &[Shown], mut is_wanted: Vec<bool>) -> Vec<bool> {
    let telling = once_only(lines.iter().map(|line| &line.bare));
    for (at, line) in lines.iter().enumerate().filter(|(_, it)| !it.refs.is_empty() && !telling.contains(&it.bare)) {
        let mut before = (at.saturating_sub(MOST_ROW_LINES)..at).rev().take_while(|it| lines[*it].depth >= line.depth);
        if let Some(title) = before.find(|it| telling.contains(&lines[*it].bare)) {
            let either = is_wanted[at] || is_wanted[title];
            (is_wanted[at], is_wanted[title]) = (either, either);
        }
    }
    is_wanted
}

fn with_ancestors(lines: &[Shown], mut is_wanted: Vec<bool>) -> Vec<bool> {
    let mut below = 0;
    for (line, is_wanted) in lines.iter().zip(&mut is_wanted).rev() {
        *is_wanted |= line.depth < below;
        below = if *is_wanted { line.depth } else { below };
    }
    is_wanted
}

/// Gives the text, and how many lines are covered by it and the parts before it.
fn render(lines: &[Shown], is_wanted: &[bool], part: usize) -> (String, usize) {
    let (mut parts, mut at) = (vec![(String::new(), 0)], 0);
    for run in is_wanted.chunk_by(|a, b| !a && !b) {
        let line = &lines[at];
        let indent = " ".repeat(line.depth.min(12));
        let text = match run {
            [true] => format!("{indent}{}\n", &line.text[..line.text.floor_char_boundary(PART / 2)]),
            [_] if line.text.len() < 40 => format!("{indent}{}\n", line.text),
            _ => format!("{indent}({} as before)\n", run.len()),
        };
        if parts.last().is_some_and(|(last, _)| last.len() + text.len() > PART) {
            parts.push(Default::default());
        }
        at += run.len();
        let last = parts.last_mut().expect("there is always one");
        (last.1, _) = (at, last.0.push_str(&text));
    }
    let (count, part) = (parts.len(), part.clamp(1, parts.len()));
    let (mut text, covered) = parts.swap_remove(part - 1);
    if part < count {
        _ = writeln!(text, "… part {part} of {count}: look with \"part\":{}, or with \"find\"", part + 1);
    }
    (text, covered)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is its indentation, and its text with `#` for a ref. Ids count up from `first_id`.
    fn snapshot(view: &mut View, first_id: u64, lines: &[&str]) -> Vec<Shown> {
        let mut ids = first_id..;
        let line = |text: &&str| {
            let mut line = SnapshotLine::default();
            line.depth = text.len() - text.trim_start().len();
            line.text = text.trim_start().replace('#', &SnapshotLine::REF.to_string());
            line.ids = ids.by_ref().take(text.matches('#').count()).collect();
            line
        };
        view.label(&Vec::from_iter(lines.iter().map(line)), &str::to_owned)
    }

    #[test]
    fn a_new_document_keeps_the_refs_of_lines_that_can_be_told_apart() {
        let (mut view, menu) = (View::default(), ["navigation", " link Home #", " link Shop #"]);
        let first = snapshot(
            &mut view,
            10,
            &[&menu[..], &["main", " Mug", " button Drop #", " Jug", " button Drop #"]].concat(),
        );
        view.show("/a".into(), first, 1);
        let second = snapshot(&mut view, 20, &[&menu[..], &["main", " Jug", " button Drop #"]].concat());
        assert_eq!(view.show_changes("/b".into(), second), "(3 as before)\nmain\n Jug\n button Drop e5\n");
        assert_eq!([2, 3, 5].map(|number| view.element(number).unwrap().0), [21, 12, 22]);
    }

    #[test]
    fn a_rows_title_and_its_controls_are_shown_together() {
        let (mut view, rows) = (
            View::default(),
            ["The first of the labels", "button Edit #", "The second of the labels", "button Edit #"],
        );
        let first = snapshot(&mut view, 1, &rows);
        assert!(show_matches(&first, "second", 1).ends_with("\nThe second of the labels\nbutton Edit e2\n"));
        view.show("/a".into(), first, 1);
        let again = snapshot(&mut view, 10, &rows);
        assert_eq!(with_whole_rows(&again, vec![false, false, false, true]), [false, false, true, true]);
    }

    #[test]
    fn what_has_gone_from_a_page_is_named() {
        let mut view = View::default();
        let first = snapshot(&mut view, 1, &["textbox Name #", "alert", " Name is required"]);
        view.show("/".into(), first, 1);
        let second = snapshot(&mut view, 1, &["textbox Name # = Ann"]);
        assert_eq!(
            view.show_changes("/".into(), second.clone()),
            "textbox Name e1 = Ann\ngone: alert\ngone: Name is required\n"
        );
        assert_eq!(view.show_changes("/".into(), second), "(the page is as before)\n");
    }

    #[test]
    fn the_parts_of_a_long_page_hold_every_line_once() {
        let texts = Vec::from_iter((0..900).map(|number| format!("paragraph number {number}")));
        let lines = snapshot(&mut View::default(), 1, &Vec::from_iter(texts.iter().map(String::as_str)));
        let parts = Vec::from_iter((1..=3).map(|part| show_all(&lines, part)));
        assert!(parts[0].ends_with("part 1 of 3: look with \"part\":2, or with \"find\"\n"));
        assert_eq!(Vec::from_iter(parts.concat().lines().filter(|line| !line.starts_with('…'))), texts);
    }
}
