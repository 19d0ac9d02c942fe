//! Changing a flow's file so that all which stays the same, comments and layout included, stays as it is written.

use std::ops::Range;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::yaml::{self, Node};
use crate::{Flow, FlowFile, Source, Step};

impl FlowFile {
    /// The text of `new`, made by changing only those steps and keys of this file that differ.
    ///
    /// A layout that cannot be edited by lines, such as `steps: [ … ]`, is written afresh, below its comments.
    pub fn edited(&self, new: &Flow) -> String {
        let reads_back =
            |text: &String| Self::parse(Source::new(self.path(), text.as_str())).is_ok_and(|file| file.flow == *new);
        self.splice(new).filter(reads_back).unwrap_or_else(|| {
            let comments = yaml::edit::comment_spans(&self.source).unwrap_or_default();
            self.comments_among(&comments, 0..self.source.text.len(), "") + &new.to_yaml()
        })
    }

    /// Those that start in `span`, a line for each.
    fn comments_among(&self, comments: &[Range<usize>], span: Range<usize>, indent: &str) -> String {
        let inside = comments.iter().filter(|it| span.contains(&it.start));
        inside.map(|it| format!("{indent}{}\n", &self.source.text[it.clone()])).collect()
    }

    fn splice(&self, new: &Flow) -> Option<String> {
        let mut edits = Vec::new();
        let [old_keys, new_keys] = [&self.flow, new].map(|flow| serde_json::to_value(flow).ok()?.as_object().cloned());
        let (old_keys, new_keys) = (old_keys?, new_keys?);
        let (root, comments) = (self.tree(), yaml::edit::comment_spans(&self.source)?);
        let steps_at = root.entry("steps")?.0.span.start;
        let before_steps = self.source.line_around(steps_at).start;
        let indent = &self.source.text[before_steps..steps_at];
        if !indent.trim().is_empty() {
            return None;
        }
        for key in new_keys
            .keys()
            .chain(old_keys.keys().filter(|key| !new_keys.contains_key(*key)))
            .filter(|key| old_keys.get(*key) != new_keys.get(*key))
        {
            let lists = [("steps", &self.flow.steps, &new.steps), ("cleanup", &self.flow.cleanup, &new.cleanup)];
            match (root.entry(key), lists.iter().find(|list| list.0 == key && !list.1.is_empty() && !list.2.is_empty()))
            {
                (Some((_, list)), Some((_, old, new))) => {
                    self.splice_steps(list.items(), old, new, &comments, &mut edits)?
                }
                (written, _) => {
                    let entry: Map<_, _> =
                        new_keys.get(key).map(|value| (key.clone(), value.clone())).into_iter().collect();
                    let place = written.map_or(before_steps..before_steps, |(key, value)| {
                        self.lines_of(key.span.start..value.span.end)
                    });
                    let text = if entry.is_empty() { String::new() } else { yaml::to_string(&Value::from(entry)) };
                    let lines = String::from_iter(text.lines().map(|line| format!("{indent}{line}\n")));
                    edits.push((place.clone(), self.comments_among(&comments, place, indent) + &lines));
                }
            }
        }
        let newline = if self.source.text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = self.source.text.clone();
        if !text.ends_with('\n') {
            text.push_str(newline);
        }
        let end = |at: usize| if at == self.source.text.len() { text.len() } else { at };
        let mut edits: Vec<_> =
            edits.into_iter().map(|(place, lines)| (end(place.start)..end(place.end), lines)).collect();
        edits.sort_by_key(|(place, _)| (place.start, place.end));
        for (place, lines) in edits.into_iter().rev() {
            text.get(place.clone())?;
            text.replace_range(place, &lines.replace('\n', newline));
        }
        Some(text)
    }

    fn splice_steps(
        &self,
        nodes: &[Node],
        old: &[Step],
        new: &[Step],
        comments: &[Range<usize>],
        edits: &mut Vec<(Range<usize>, String)>,
    ) -> Option<()> {
        let lines = |index: usize| self.lines_of(nodes[index].span.clone());
        let first = &self.source.text[lines(0)];
        let indent = &first[..first.find('-').filter(|dash| first[..*dash].trim().is_empty())?];
        let write = |step: &Step| {
            let alone = Flow { steps: vec![step.clone()], ..Flow::default() }.to_yaml();
            alone
                .lines()
                .skip(2)
                .map(|line| format!("{indent}{}\n", line.get(2..).unwrap_or_default()))
                .collect::<String>()
        };
        let [old_lines, new_lines] = [old, new].map(|steps| steps.iter().map(yaml::step_line).collect::<Vec<_>>());
        for (_, gone, come) in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines)
            .iter()
            .map(|op| op.as_tag_tuple())
            .filter(|op| op.0 != DiffTag::Equal)
        {
            let mut written = new[come].iter().map(write);
            for index in gone.clone() {
                // A comment at the end of a step's line stays at the end of the step that takes its place.
                let rest = self.source.text.get(nodes[index].span.end..lines(index).end).unwrap_or_default().trim_end();
                let comment = if rest.trim_start().starts_with('#') { rest } else { "" };
                let Some(step) = written.next() else {
                    edits.push((lines(index), if comment.is_empty() { String::new() } else { format!("{comment}\n") }));
                    continue;
                };
                // Those on its earlier lines go above it.
                let last_line = self.source.line_around(lines(index).end - 1).start;
                let above = self.comments_among(comments, lines(index).start..last_line, indent);
                edits.push((lines(index), above + &step.replacen('\n', &format!("{comment}\n"), 1)));
            }
            let at = gone.end.checked_sub(1).map_or(lines(0).start, |last| lines(last).end);
            edits.push((at..at, written.collect()));
        }
        Some(())
    }

    /// The whole lines that `span` is on.
    fn lines_of(&self, span: Range<usize>) -> Range<usize> {
        let last = self.source.text[..span.end].trim_end().len().max(span.start + 1) - 1;
        self.source.line_around(span.start).start..self.source.line_around(last).end
    }
}
