//! The cases of a Gherkin feature or a Markdown page, each with its own lines.

use std::ops::Range;
use std::path::Path;

use gherkin::{Background, Feature, GherkinEnv, Scenario};
use indexmap::IndexMap;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use trodden_common::{Error, Result, pattern};
use trodden_flow::template;

use crate::case::Case;

#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub name: String,
    /// As it is written, with any background that it rests on.
    pub source: String,
    pub tags: Vec<String>,
    /// An outline's examples, in the columns that its steps use.
    pub rows: Vec<IndexMap<String, String>>,
    /// What the document says of all its stories.
    pub context: String,
}

impl Story {
    pub fn to_case(&self, like: &Case) -> Case {
        let mut case = like.clone();
        (case.name, case.goal, case.spec) = (Some(self.name.clone()), self.name.clone(), Some(self.source.clone()));
        case.rows.clone_from(&self.rows);
        case.tags.extend(self.tags.iter().cloned());
        if !self.context.trim().is_empty() {
            case.context += &format!(
                "\nThe rest of the user's document says:\n{}",
                &self.context[..self.context.floor_char_boundary(4000)]
            );
        }
        case
    }
}

/// Nothing, if the text has no form that tells its cases apart.
pub(super) fn read(path: &Path, text: &str) -> Result<Vec<Story>> {
    let opening = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', '@']));
    let is_named_so = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("feature"));
    match (is_named_so || opening.is_some_and(|line| line.starts_with("Feature:")))
        .then(|| Feature::parse(format!("{text}\n"), GherkinEnv::default()))
    {
        Some(Ok(feature)) => match of_feature(&feature, text) {
            found if found.is_empty() && is_named_so => {
                Err(Error::Request(format!("{} has no scenario", path.display())))
            }
            found => Ok(found),
        },
        Some(Err(error)) if is_named_so => Err(Error::Request(format!("{} is not Gherkin: {error}", path.display()))),
        _ => Ok(of_markdown(text)),
    }
}

fn of_feature(feature: &Feature, text: &str) -> Vec<Story> {
    let groups = std::iter::once((None, &feature.scenarios))
        .chain(feature.rules.iter().map(|rule| (Some(rule), &rule.scenarios)));
    let scenarios = Vec::from_iter(groups.flat_map(|(rule, all)| all.iter().map(move |scenario| (rule, scenario))));
    let backgrounds = feature.background.iter().chain(feature.rules.iter().flat_map(|rule| &rule.background));
    let mut starts =
        Vec::from_iter(scenarios.iter().map(|(_, it)| it.position.line).chain(backgrounds.map(|it| it.position.line)));
    starts.extend(feature.rules.iter().map(|rule| rule.position.line));
    starts.sort_unstable();
    let lines = Vec::from_iter(text.lines());
    // Up to the next part, without that one's tags and comments.
    let block = |first: usize| {
        let end = starts.get(starts.partition_point(|start| *start <= first)).map_or(lines.len(), |next| next - 1);
        let own = &lines[first - 1..end];
        let last =
            own.iter().rposition(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', '@'])).unwrap_or(0);
        dedent(&own[..=last].join("\n"))
    };
    let story = |(rule, scenario): &(Option<&gherkin::Rule>, &Scenario)| {
        let backgrounds = feature.background.iter().chain(rule.iter().flat_map(|rule| &rule.background));
        let blocks = backgrounds.map(|it: &Background| it.position.line).chain([scenario.position.line]).map(block);
        let tags = feature.tags.iter().chain(rule.iter().flat_map(|rule| &rule.tags)).chain(&scenario.tags);
        let name = if scenario.name.trim().is_empty() {
            format!("{}, line {}", feature.name, scenario.position.line)
        } else {
            scenario.name.clone()
        };
        Story {
            name: squeeze(&name),
            source: Vec::from_iter(blocks).join("\n\n"),
            tags: tags.cloned().collect(),
            rows: rows_of(scenario),
            context: format!("{}\n{}", feature.name, feature.description.as_deref().unwrap_or_default()),
        }
    };
    scenarios.iter().map(story).collect()
}

fn rows_of(scenario: &Scenario) -> Vec<IndexMap<String, String>> {
    let text = String::from_iter(
        scenario.steps.iter().map(|step| format!("{} {:?} {:?}", step.value, step.docstring, step.table)),
    );
    let name_of = |(at, column): (usize, &String)| {
        let name = trodden_flow::fs::slug(column).replace('-', "_");
        let is_usable = template::is_name(&name) && !template::UNIQUES.contains(&name.as_str());
        text.contains(&format!("<{column}>")).then(|| if is_usable { name } else { format!("column_{}", at + 1) })
    };
    let tables = scenario.examples.iter().filter_map(|it| it.table.as_ref()?.rows.split_first());
    let rows = tables.flat_map(|(header, rows)| rows.iter().map(move |row| (header, row)));
    let named = |(header, row): (&Vec<String>, &Vec<String>)| {
        let cells = header.iter().enumerate().map(name_of).zip(row);
        IndexMap::from_iter(cells.filter_map(|(name, cell)| Some((name?, template::escape(cell)))))
    };
    rows.map(named).filter(|row| !row.is_empty()).collect()
}

/// A heading or an item of an outermost list.
struct Part {
    /// Absent for an item.
    level: Option<usize>,
    title: String,
    span: Range<usize>,
}

fn parts_of(text: &str) -> Vec<Part> {
    let (mut parts, mut depth, mut is_in_title) = (Vec::<Part>::new(), 0, false);
    let options = Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        let mut begin = |level| parts.push(Part { level, title: String::new(), span: span.clone() });
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                (_, is_in_title) = (begin(Some(level as usize)), true)
            }
            Event::Start(Tag::Item) if depth == 1 => (_, is_in_title) = (begin(None), true),
            Event::Start(Tag::List(_)) => (depth, is_in_title) = (depth + 1, false),
            Event::End(TagEnd::List(_)) => depth -= 1,
            Event::End(TagEnd::Heading(_) | TagEnd::Item | TagEnd::Paragraph) => is_in_title = false,
            Event::Text(words) | Event::Code(words) if is_in_title => {
                parts.last_mut().into_iter().for_each(|it| it.title += &words)
            }
            Event::SoftBreak if is_in_title => parts.last_mut().into_iter().for_each(|it| it.title += " "),
            _ => {}
        }
    }
    parts
}

/// A section is a story, unless it holds several: as sections of its own, or as a list of "As a … I …".
fn of_markdown(text: &str) -> Vec<Story> {
    let is_part_of_story = pattern(
        r"(?i)^(acceptance( criteria)?|criteria|steps|expected( results?)?|preconditions?|notes?|details|description)\W*$",
    );
    let is_no_story = pattern(
        r"(?i)^(overview|introduction|background|about|contents|table of contents|glossary|out of scope|non-goals|references|changelog|open questions|personas)\W*$",
    );
    let is_story = pattern(r"(?i)^\W*(\w+-?\d+\W+)?as (an?|the)\s.+\bI\b");
    let mut parts = parts_of(text);
    parts.retain(|part| part.level.is_none() || !is_part_of_story.is_match(&part.title));
    let headings = Vec::from_iter((0..parts.len()).filter(|at| parts[*at].level.is_some()));
    let (mut stories, mut items) = (Vec::new(), Vec::from_iter(parts.iter().take_while(|part| part.level.is_none())));
    items.retain(|item| is_story.is_match(&item.title));
    stories.extend(items.iter().map(|item| (&item.title, item.span.clone())));
    for (order, at) in headings.iter().enumerate() {
        let (heading, next) = (&parts[*at], headings.get(order + 1).map(|at| &parts[*at]));
        let end = next.map_or(text.len(), |next| next.span.start);
        let told = Vec::from_iter(
            parts[at + 1..].iter().take_while(|it| it.level.is_none()).filter(|it| is_story.is_match(&it.title)),
        );
        let is_leaf = next.is_none_or(|next| next.level <= heading.level);
        if is_no_story.is_match(&heading.title) {
            continue;
        } else if told.len() > 1 || (!is_leaf && !told.is_empty()) {
            stories.extend(told.iter().map(|item| (&item.title, item.span.clone())));
        } else if is_leaf && headings.len() > 1 && !text[heading.span.end.min(end)..end].trim().is_empty() {
            stories.push((&heading.title, heading.span.start..end));
        }
    }
    let gaps = std::iter::once(0)
        .chain(stories.iter().map(|it| it.1.end))
        .zip(stories.iter().map(|it| it.1.start).chain([text.len()]));
    let context = String::from_iter(gaps.filter_map(|(from, to)| text.get(from..to)));
    let context = &context[..context.floor_char_boundary(4000)];
    let story = |(title, span): (&String, Range<usize>)| Story {
        name: squeeze(title),
        source: dedent(&text[span]),
        tags: Vec::new(),
        rows: Vec::new(),
        context: context.to_owned(),
    };
    stories.into_iter().map(story).collect()
}

fn squeeze(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Without the first line's indentation, and without spaces at the ends of lines.
fn dedent(text: &str) -> String {
    let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
    let lines = text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line).trim_end().replace('\t', "  "));
    Vec::from_iter(lines).join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(name: &str, text: &str) -> Vec<(String, String)> {
        read(Path::new(name), text).unwrap().into_iter().map(|story| (story.name, story.source)).collect()
    }

    fn pairs(wanted: &[(&str, &str)]) -> Vec<(String, String)> {
        wanted.iter().map(|(name, source)| (name.to_string(), source.to_string())).collect()
    }

    #[test]
    fn a_scenario_keeps_its_background_and_its_examples() {
        let text = "@shop\nFeature: Cart\n\n  Background:\n    Given a mug\n\n  Scenario: Add\n    When I add it\n\n  # Later\n  @slow\n  Scenario Outline: Many\n    When I add <n>\n    Examples:\n      | n |\n      | 2 |";
        let background = "Background:\n  Given a mug\n\n";
        let (add, many) = (
            "Scenario: Add\n  When I add it",
            "Scenario Outline: Many\n  When I add <n>\n  Examples:\n    | n |\n    | 2 |",
        );
        assert_eq!(
            cases("cart.txt", text),
            pairs(&[("Add", &format!("{background}{add}")), ("Many", &format!("{background}{many}"))])
        );
        assert_eq!(read(Path::new("cart.feature"), text).unwrap()[1].tags, ["shop", "slow"]);
        assert_eq!(
            read(Path::new("cart.feature"), text).unwrap()[1].rows,
            [IndexMap::from([("n".to_owned(), "2".to_owned())])]
        );
        assert!(read(Path::new("a.feature"), "Scenario: alone").unwrap_err().to_string().contains("is not Gherkin"));
    }

    #[test]
    fn markdown_is_cut_at_its_stories() {
        let sections = "# Shop\n\n## Overview\nIt sells mugs.\n\n## Buy a *mug*\nPay.\n\n### Acceptance criteria\n- It is listed\n\n## Search\n```\n# no heading\n```\n";
        assert_eq!(
            cases("a.md", sections),
            pairs(&[
                ("Buy a mug", "## Buy a *mug*\nPay.\n\n### Acceptance criteria\n- It is listed"),
                ("Search", "## Search\n```\n# no heading\n```")
            ])
        );
        let list = "# Stories\n\n1. As a buyer, I can pay\n   - by card\n2. As an admin I see orders\n";
        assert_eq!(
            cases("a.md", list),
            pairs(&[
                ("As a buyer, I can pay", "1. As a buyer, I can pay\n   - by card"),
                ("As an admin I see orders", "2. As an admin I see orders")
            ])
        );
        // The steps of one case are no cases.
        assert_eq!(cases("a.md", "# Buying\n1. Open the shop\n2. Pay\n"), []);
        assert_eq!(cases("a.txt", "People should be able to pay."), []);
    }
}
