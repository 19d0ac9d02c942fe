//! What exploring found. The serialised form is the output of `explore --json`.

use std::fmt;

use indexmap::IndexSet;
use serde::Serialize;
use trodden_flow::{Step, yaml};
use trodden_page_model::inventory::{Control, Field, Form, Inventory, Landmark};

use crate::wording::{ByWording, Purpose};

#[derive(Debug, Default, Serialize)]
pub struct SiteMap {
    pub url: String,
    pub signed_in_as: Option<String>,
    pub pages: Vec<PageEntry>,
    /// Errors that are there already.
    pub findings: IndexSet<PageError>,
    /// Controls that were not tried, because of what they might do.
    pub avoided: IndexSet<String>,
    /// Pages that are known of, and were past a budget.
    pub unvisited: IndexSet<String>,
    pub is_interrupted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
pub struct PageError {
    pub page: String,
    pub problem: String,
}

#[derive(Debug, Serialize)]
pub struct PageEntry {
    /// Its path, with `:id` for what differs between its records.
    pub template: String,
    pub path: String,
    pub title: String,
    pub headings: Vec<String>,
    /// The steps that lead to it, as lines of a flow.
    pub reached_by: Vec<String>,
    pub forms: Vec<Form>,
    pub lists: Vec<ListEntry>,
    pub has_search: bool,
    pub filters: Vec<String>,
    pub has_paging: bool,
    /// The controls that seem to create, edit and delete. None has been used.
    pub create: Vec<String>,
    pub edit: Vec<String>,
    pub delete: Vec<String>,
    /// Controls that open a menu, a tab, a dialog or more fields.
    pub opens: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ListEntry {
    pub rows: usize,
    pub columns: Vec<String>,
    pub sorts_by: Vec<String>,
}

impl PageEntry {
    pub fn of(template: String, path: String, route: &[Step], page: &Inventory) -> Self {
        let named = |purpose: Purpose| {
            let controls = page
                .controls
                .iter()
                .filter(|it| it.area != Landmark::Navigation && it.row.unwrap_or(0) == 0 && purpose.is_served_by(it));
            controls.map(describe).collect::<IndexSet<_>>().into_iter().take(4).collect()
        };
        let list = |list: &trodden_page_model::inventory::List| ListEntry {
            rows: list.keys.texts.len(),
            columns: list.columns.iter().map(|column| column.name.clone()).collect(),
            sorts_by: list
                .columns
                .iter()
                .filter(|column| column.sorter.is_some())
                .map(|column| column.name.clone())
                .collect(),
        };
        Self {
            title: page.title.clone(),
            headings: page.headings.iter().take(3).cloned().collect(),
            reached_by: route.iter().map(yaml::step_line).collect(),
            forms: page.forms.iter().filter(|form| !form.is_in_navigation).cloned().collect(),
            lists: page.lists.iter().map(list).collect(),
            has_search: page.search.is_some(),
            filters: crate::filters::find(page).iter().map(|filter| filter.name.clone()).collect(),
            has_paging: !page.lists.is_empty() && page.controls_for(Purpose::NextPage).any(|it| !it.is_disabled),
            create: named(Purpose::Create),
            edit: named(Purpose::Edit),
            delete: named(Purpose::Delete),
            opens: Vec::new(),
            template,
            path,
        }
    }
}

pub fn describe(control: &Control) -> String {
    format!("{} \"{}\"", control.role, control.name)
}

fn describe_field(field: &Field) -> String {
    let rules = field.rules.iter().map(|(rule, value)| format!("{rule} {value}"));
    let kind = (field.kind != "text").then(|| field.kind.clone());
    let notes: Vec<_> = kind.into_iter().chain(field.is_required.then(|| "required".into())).chain(rules).collect();
    if notes.is_empty() { field.label.clone() } else { format!("{} ({})", field.label, notes.join(", ")) }
}

impl fmt::Display for PageEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}  {}", self.template, self.headings.first().unwrap_or(&self.title))?;
        let mut line = |label: &str, items: &[String]| match items {
            [] => Ok(()),
            _ => writeln!(f, "{label:>10}: {}", items.join(", ").replace('\n', " ")),
        };
        for list in &self.lists {
            line("list", &[&[format!("{} rows", list.rows)], &list.columns[..]].concat())?;
            line("sorts by", &list.sorts_by)?;
        }
        let tools = [(self.has_search, "search"), (self.has_paging, "paging")].into_iter().filter(|it| it.0);
        line("has", &tools.map(|(_, tool)| tool.to_owned()).collect::<Vec<_>>())?;
        line("filters", &self.filters)?;
        for form in &self.forms {
            line("form", &form.fields.iter().filter(|field| !field.is_in_row).map(describe_field).collect::<Vec<_>>())?;
        }
        [("create", &self.create), ("edit", &self.edit), ("delete", &self.delete), ("opens", &self.opens)]
            .into_iter()
            .try_for_each(|(label, items)| line(label, items))
    }
}

impl fmt::Display for PageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.page, self.problem)
    }
}
