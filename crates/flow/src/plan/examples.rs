//! The rows that a flow runs once for each of.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::FROM_THE_FLOW;
use crate::{Diagnostic, Examples, FlowFile, Source, fs, template};

const MOST_ROWS: usize = 10_000;
const LARGEST_TABLE: u64 = 16 << 20;
const LONGEST_LABEL: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// Tells the row from the others by its values, so it lasts when they are reordered.
    pub label: String,
    /// By the names that the steps use. They may hold `{{unique}}` and secrets.
    pub values: IndexMap<String, String>,
}

type Row = IndexMap<String, String>;

pub(super) fn read(file: &FlowFile) -> Result<Vec<Example>, Diagnostic> {
    let problem = |message: String| Diagnostic::error(message, file.locate_key("examples"));
    let mut rows = match &file.flow.examples {
        None => return Ok(Vec::new()),
        Some(Examples::Rows(rows)) => rows.clone(),
        Some(Examples::File(written)) => {
            let path = fs::tidy(&file.folder().join(written.replace('\\', "/")));
            if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv") || it.eq_ignore_ascii_case("tsv")) {
                return Err(problem("`examples` is a list of rows, or the path of a .csv or .tsv file".into()));
            } else if !path.is_file() {
                return Err(problem(format!("there is no file at {}", path.display())).with_help(FROM_THE_FLOW));
            }
            read_table(&Source::read(&path, LARGEST_TABLE)?, file)?
        }
    };
    if rows.is_empty() || rows.len() > MOST_ROWS {
        return Err(problem(format!("`examples` takes 1 to {MOST_ROWS} rows, and this has {}", rows.len())));
    }
    let required = file.flow.params.keys().cloned();
    let columns = indexmap::IndexSet::<String>::from_iter(rows.iter().flat_map(Row::keys).cloned().chain(required));
    let labels = labels(&rows);
    for (number, row) in rows.iter_mut().enumerate() {
        for name in columns.iter().filter(|name| !row.contains_key(*name)).collect::<Vec<_>>() {
            let lacks = || problem(format!("row {} has no `{name}`", number + 1));
            let default = file.flow.params.get(name).cloned().flatten();
            row.insert(name.clone(), default.ok_or_else(|| lacks().with_help("give it, or a default under `params`"))?);
        }
    }
    Ok(labels.into_iter().zip(rows).map(|(label, values)| Example { label, values }).collect())
}

/// "First name" is the column for `{{first_name}}` and for `{{firstName}}`.
fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn read_table(source: &Source, file: &FlowFile) -> Result<Vec<Row>, Diagnostic> {
    let (start, delimiter) = delimiter_of(source);
    let text = &source.text.as_bytes()[start..];
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
    let steps = file.flow.steps.iter().chain(&file.flow.cleanup);
    let used = steps.flat_map(|step| template::variables(&step.action)).chain(file.flow.params.keys().cloned());
    let used = used.chain(template::names(&file.flow.name).map(str::to_owned));
    let used =
        HashMap::<_, _>::from_iter(used.filter(|it| !template::is_environment_name(it)).map(|it| (fold(&it), it)));
    // Some type a space after each comma, and then do so in the header too.
    let mut is_spaced = false;
    let (mut header, mut rows) = (Vec::<String>::new(), Vec::new());
    let mut records = reader.records().flatten().filter(|it| it.iter().any(|cell| !cell.trim().is_empty())).peekable();
    while let Some(record) = records.next().filter(|_| rows.len() <= MOST_ROWS) {
        let at = start + record.position().map_or(0, |it| it.byte() as usize);
        let at = source.text.len() - source.text[at..].trim_start_matches(['\r', '\n']).len();
        let problem = |message: String| source.error(message, at..at + 1);
        if records.peek().is_none() && has_open_quote(&source.text[at..], &record) {
            return Err(problem("a quote in this row is never closed".into()));
        } else if header.is_empty() {
            header = record.iter().map(|name| used.get(&fold(name)).cloned().unwrap_or_else(|| fold(name))).collect();
            is_spaced = record.len() > 1 && record.iter().skip(1).all(|name| name.starts_with(' '));
            let mut seen = HashSet::new();
            match header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
                Some(name) => return Err(problem(format!("two columns are called `{name}`"))),
                None => continue,
            }
        }
        let has_column = |at: usize| header.get(at).is_some_and(|name| !name.is_empty());
        let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if record.len() < named || record.iter().skip(named).any(|cell| !cell.trim().is_empty()) {
            let message = format!("this row has {} values, and the header has {named}", record.len());
            return Err(problem(message).with_help(format!(
                "the first row names the columns, and a value that holds a `{}` needs quotes",
                delimiter as char
            )));
        }
        let cells = record.iter().enumerate().filter(|(at, _)| has_column(*at));
        rows.push(
            cells
                .map(|(at, cell)| {
                    (
                        header[at].clone(),
                        cell.strip_prefix(' ').filter(|_| is_spaced).unwrap_or(cell).replace("\r\n", "\n"),
                    )
                })
                .collect(),
        );
    }
    Ok(rows)
}

/// The reader takes all that follows such a quote for one value.
fn has_open_quote(rest: &str, last: &csv::StringRecord) -> bool {
    let value = last.iter().next_back().unwrap_or_default();
    !value.is_empty() && rest.ends_with(&format!("\"{}", value.replace('"', "\"\"")))
}

/// Where the table starts, and what is between its cells. Spreadsheets use a semicolon where a comma is in numbers.
fn delimiter_of(source: &Source) -> (usize, u8) {
    let text = source.text[source.start()..].trim_start_matches(['\r', '\n']);
    let (start, line) = (source.text.len() - text.len(), text.split(['\r', '\n']).next().unwrap_or_default());
    if let Some(&[declared]) = line.strip_prefix("sep=").map(str::as_bytes) {
        return (start + line.len(), declared);
    }
    let unquoted = String::from_iter(line.split('"').step_by(2));
    let commonest = [';', '\t', ','].into_iter().max_by_key(|it| unquoted.matches(*it).count());
    (start, commonest.unwrap_or(',') as u8)
}

/// The values of as many columns as it takes to tell the rows apart.
fn labels(rows: &[Row]) -> Vec<String> {
    let label = |row: &Row, columns: usize| {
        let shown =
            row.iter().filter(|(name, _)| !["pass", "secret", "token"].iter().any(|it| fold(name).contains(it)));
        let words = |(_, value): (_, &String)| match Vec::from_iter(value.split_whitespace()) {
            words if words.is_empty() => "empty".to_owned(),
            words => words.join(" "),
        };
        String::from_iter(Vec::from_iter(shown.take(columns).map(words)).join(", ").chars().take(LONGEST_LABEL))
    };
    let kinds = |columns| HashSet::<String>::from_iter(rows.iter().map(|row| label(row, columns))).len();
    let most = kinds(usize::MAX);
    let (columns, mut counts) = ((1..).find(|it| kinds(*it) == most).unwrap_or(1), HashMap::<String, usize>::new());
    let numbered = |row| {
        let label = label(row, columns);
        match *counts.entry(label.clone()).and_modify(|it| *it += 1).or_insert(1) {
            1 if !label.is_empty() => label,
            count => format!("{label} #{count}").trim_start().to_owned(),
        }
    };
    rows.iter().map(numbered).collect()
}
