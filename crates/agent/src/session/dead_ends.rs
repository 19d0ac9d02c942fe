//! Which of a journal's steps led nowhere.
//!
//! Leaving a step out must never make an expectation easier to meet. "Delete, Cancel, and the record is still there" changes
//! nothing either, so before an expectation only plain moves between pages are left out.

use trodden_flow::Action;
use trodden_traffic::words::sounds_risky;

use crate::session::journal::JournalEntry;

/// True for each step that a flow can do without.
pub(super) fn dead_ends(entries: &[JournalEntry]) -> Vec<bool> {
    let mut is_dead = vec![false; entries.len()];
    let (mut start, mut has_unsent_input) = (0, false);
    for end in 0..=entries.len() {
        let entry = entries.get(end);
        if entry.is_some_and(|entry| is_wandering(entries, end, entry)) {
            continue;
        }
        match entry {
            None if entries.iter().any(is_check) => is_dead[start..].fill(true),
            _ if has_unsent_input => {}
            _ => mark_detours(entries, start, end, &mut is_dead),
        }
        let Some(entry) = entry else { break };
        has_unsent_input = is_input(&entry.step.action) || (has_unsent_input && !entry.has_written && !is_check(entry));
        is_dead[end] = is_typed_over(entries, end);
        start = end + 1;
    }
    is_dead
}

fn is_check(entry: &JournalEntry) -> bool {
    entry.step.action.is_expectation() || matches!(entry.step.action, Action::Screenshot(_))
}

fn is_input(action: &Action) -> bool {
    use Action::*;
    matches!(action, Fill(_) | FillForm(_) | Type(_) | Select(_) | Check(_) | Uncheck(_) | Upload(_) | Drag(_))
}

/// True for a step that may have been just a look around. One that has an intent was meant.
fn is_wandering(entries: &[JournalEntry], at: usize, entry: &JournalEntry) -> bool {
    let is_look = match &entry.step.action {
        Action::Goto(_)
        | Action::Back {}
        | Action::Forward {}
        | Action::Click(_)
        | Action::Hover(_)
        | Action::Scroll(_) => true,
        Action::Press(press) => press.key == "Escape",
        Action::Evaluate(script) => script.variable.is_none(),
        _ => false,
    };
    // Keys with no target go wherever the last step left the focus, and a dialog's answer is for the step after it.
    let next = entries.get(at + 1).map(|next| &next.step.action);
    let gives_focus = next.is_some_and(|next| {
        matches!(next, Action::Type(_) | Action::Press(_) | Action::Popup(_) | Action::Download(_))
            && next.target().is_none()
            && !matches!(next, Action::Press(press) if press.key == "Escape")
    });
    let is_answered = at > 0 && matches!(entries[at - 1].step.action, Action::Dialog(_));
    is_look && !entry.has_written && entry.step.intent.is_none() && !gives_focus && !is_answered
}

/// A later step sets the same field, with nothing between but other fields being set.
fn is_typed_over(entries: &[JournalEntry], at: usize) -> bool {
    let field_of = |entry: &JournalEntry| match &entry.step.action {
        Action::Fill(fill) if !entry.has_written && entry.step.intent.is_none() => Some(fill.target.clone()),
        _ => None,
    };
    field_of(&entries[at]).is_some_and(|field| entries[at + 1..].iter().map_while(field_of).any(|other| other == field))
}

/// The steps from `start` up to `end` are all wandering.
fn mark_detours(entries: &[JournalEntry], start: usize, end: usize, is_dead: &mut [bool]) {
    let before = |at: usize| entries.get(at).and_then(|entry| entry.before.as_ref());
    let is_goto = |at: usize| matches!(entries[at].step.action, Action::Goto(_));
    let is_plain_move = |at: usize| {
        let has_moved = before(at).zip(before(at + 1)).is_some_and(|(from, to)| from.address != to.address);
        (has_moved || is_goto(at)) && !sounds_risky(&entries[at].step.action.to_string())
    };
    // Whatever comes next decides, past steps that only wait or open the page anew.
    let is_neutral =
        |entry: &&JournalEntry| matches!(entry.step.action, Action::WaitFor(_) | Action::Reload {} | Action::Store(_));
    let is_checked_next = entries[end..].iter().find(|entry| !is_neutral(entry)).is_none_or(is_check);

    for last in (start..end).filter(|at| is_goto(*at)) {
        (start..last).rev().take_while(|at| is_plain_move(*at)).for_each(|at| is_dead[at] = true);
    }
    let mut first = start;
    while first < end {
        let may_go = |at: usize| !is_goto(at) && !is_dead[at] && (!is_checked_next || is_plain_move(at));
        let reach = (first..end).take_while(|at| may_go(*at)).count();
        let returns =
            |to: &usize| before(*to).is_some() && before(*to) == before(first) && (*to < end || !is_checked_next);
        let back = (first + 1..=first + reach).rfind(returns);
        back.into_iter().for_each(|back| is_dead[first..back].fill(true));
        first = back.unwrap_or(first + 1);
    }
    // Going back counts on the history that the steps before it made.
    if (start..end).any(|at| !is_dead[at] && matches!(entries[at].step.action, Action::Back {} | Action::Forward {})) {
        is_dead[start..end].fill(false);
    }
}

#[cfg(test)]
mod tests {
    use trodden_flow::{FlowFile, Source};

    use super::super::journal::PageState;
    use super::*;

    /// Each line is a step, and after `@` the address and looks before it. `!` marks a write, and `x ` a dead end.
    #[track_caller]
    fn check(lines: &[&str]) {
        let entry = |line: &&str| {
            let (step, before) = line.trim_start_matches("x ").split_once(" @").unwrap_or((line, ""));
            let text = format!("name: t\nsteps:\n  - {step}\n");
            let looks = before.trim_end_matches('!');
            let moment = PageState { address: looks.split(' ').next().unwrap().into(), looks: looks.into() };
            let step = FlowFile::parse(Source::new("", text)).unwrap().flow.steps.remove(0);
            JournalEntry {
                before: (!looks.is_empty()).then_some(moment),
                has_written: before.ends_with('!'),
                ..step.into()
            }
        };
        let wanted = Vec::from_iter(lines.iter().map(|line| line.starts_with("x ")));
        assert_eq!(dead_ends(&Vec::from_iter(lines.iter().map(entry))), wanted, "{lines:#?}");
    }

    #[test]
    fn detours_are_left_out() {
        check(&[
            "x goto: / @blank",
            "x click: Help @/",
            "goto: /books @/help",
            "x click: Menu @/books",
            "x press: Escape @/books menu",
            "x click: Authors @/books",
            "x back @/authors",
            "click: Add @/books",
            "x fill: { label: Title, value: a } @/new",
            "fill: { label: Title, value: b } @/new a",
            "click: Save @/new b!",
            "expect: b",
            "x click: Help @/books b",
        ]);
    }

    #[test]
    fn what_an_expectation_may_rest_on_stays() {
        check(&["goto: / @blank", "click: Delete @/", "click: No @/ asks", "goto: / @/", "expect: Mug"]);
        check(&["goto: / @blank", "click: Delete @/", "click: Back to list @/sure", "reload @/", "expect: Mug"]);
        check(&["goto: / @blank", "click: Save @/!", "goto: / @/", "click: Mug @/", "expect: Mug"]);
        check(&["goto: / @blank", "click: Cart @/", "click: Home @/cart", "expect: Mug"]);
        check(&["goto: / @blank", "fill: { label: A, value: a } @/", "click: Go @/ a", "goto: / @/ a", "click: B @/!"]);
        check(&["goto: / @blank", "click: Canvas @/", "type: abc @/", "expect: abc"]);
        check(&["goto: /a @blank", "goto: /b @/a", "back @/b", "expect: A"]);
        check(&["goto: / @blank", "{ click: Like, intent: Like it } @/", "click: Save @/!", "expect: Saved"]);
    }
}
