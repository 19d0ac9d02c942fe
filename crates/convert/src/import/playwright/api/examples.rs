//! The tests that a loop declares, as one flow with examples.

use indexmap::IndexMap;
use trodden_flow::template::{self, Context};
use trodden_flow::{Examples, Step};

use super::support::variable;
use crate::import::Test;
use crate::import::playwright::language::{Memory, ScopeId, Value};

type Row = IndexMap<String, String>;

/// One pass through a loop, by its variables.
#[derive(Clone)]
pub struct Round {
    pub scope: ScopeId,
    pub names: Vec<String>,
}

impl Round {
    /// The texts and numbers in its variables, and in their fields.
    pub fn values(&self, memory: &Memory) -> Row {
        let mut row = Row::new();
        for (name, value) in self.names.iter().filter_map(|name| Some((name, memory.variable(self.scope, name)?))) {
            let own =
                if let Value::Object(id) = value { memory.object(*id).iter().collect() } else { vec![(name, value)] };
            row.extend(
                own.into_iter()
                    .filter(|(name, _)| is_column(name))
                    .filter_map(|(name, it)| Some((name.clone(), it.shown()?.written().to_owned()))),
            );
        }
        row
    }

    /// Puts a placeholder in the place of each of them.
    pub fn open(&self, memory: &mut Memory) {
        let columns = self.values(memory);
        for name in &self.names {
            match memory.variable(self.scope, name).cloned() {
                Some(Value::Object(id)) => {
                    let fields = memory.object_mut(id).iter_mut().filter(|(key, _)| columns.contains_key(*key));
                    fields.for_each(|(key, value)| *value = variable(key));
                }
                _ if columns.contains_key(name) => memory.declare(self.scope, name, variable(name)),
                _ => {}
            }
        }
    }
}

fn is_column(name: &str) -> bool {
    template::is_name(name) && !template::is_environment_name(name) && !template::UNIQUES.contains(&name)
}

/// `general` is the test with placeholders. Absent unless it does, with each row, what that row's test does.
pub fn merge(general: Test, tests: &[(Option<&Test>, Row)]) -> Option<Test> {
    let used = Vec::from_iter(general.draft.steps.iter().flat_map(|(step, _)| template::variables(&step.action)));
    let mut rows = Vec::new();
    for (test, row) in tests {
        let test = (*test)?;
        let mut row = Row::from_iter(
            row.iter().filter(|(name, _)| used.contains(name)).map(|(name, it)| (name.clone(), it.clone())),
        );
        let fits =
            |row: &Row| steps_with(&general, row).is_some_and(|steps| Some(steps) == steps_with(test, &Row::new()));
        // An export leaves the placeholders in a row to `fillIn`.
        if !fits(&row) {
            row.values_mut()
                .for_each(|it| *it = template::fill_text(it, Context::Plain, &|_| None).unwrap_or(it.clone()));
        }
        let is_alike =
            test.tags == general.tags && test.draft.skip == general.draft.skip && test.draft.errors.is_empty();
        rows.push(Some(row).filter(|row| is_alike && !row.is_empty() && fits(row))?);
    }
    let titles = Vec::from_iter(tests.iter().filter_map(|(test, _)| Some(test.as_ref()?.title.as_str())));
    let title = title_for(&titles, &rows)?;
    general.draft.errors.is_empty().then(|| Test { title, examples: Some(Examples::Rows(rows)), ..general })
}

/// Each name that the row lacks stands for a text of its own.
fn steps_with(test: &Test, row: &Row) -> Option<Vec<Step>> {
    let other = |name: &str| Some(format!("value0of0{name}"));
    let value_of = |name: &str| {
        row.get(name).map_or_else(|| other(name), |it| template::fill_text(it, Context::Plain, &other).ok())
    };
    let fill = |(step, _): &(Step, _)| {
        Some(Step { action: template::fill(&step.action, &value_of).ok()?, intent: None, ..step.clone() })
    };
    test.draft.steps.iter().map(fill).collect()
}

/// Absent if the titles say more than the rows do.
fn title_for(titles: &[&str], rows: &[Row]) -> Option<String> {
    let stem = titles[0].split_once(" (").map(|(stem, _)| stem);
    if let Some(stem) =
        stem.filter(|stem| titles.iter().all(|it| it.starts_with(&format!("{stem} (")) && it.ends_with(')')))
    {
        return Some(stem.to_owned());
    }
    let from_row = |(title, row): (&&str, &Row)| {
        let cells = row.iter().filter(|(_, value)| !value.is_empty());
        cells.fold((*title).to_owned(), |title, (name, value)| title.replace(value, &template::placeholder(name)))
    };
    let gives_all = |written: &String| {
        let filled = |row: &Row| template::fill_text(written, Context::Plain, &|name| row.get(name).cloned()).ok();
        titles.iter().zip(rows).all(|(title, row)| filled(row).as_deref() == Some(*title))
    };
    titles.iter().zip(rows).map(from_row).find(gives_all)
}
