//! The ways in which a page lets its list be narrowed.

use indexmap::IndexMap;
use trodden_page_model::inventory::{Control, Field, Inventory, Landmark};
use trodden_traffic::words::ORDER;
use url::Url;

use crate::address::{path_of, template_of};
use crate::controls::{is_of_other_run, is_risky};
use crate::wording::{ByWording, Purpose};

pub struct Filter<'a> {
    pub name: String,
    pub means: FilterControl<'a>,
}

pub enum FilterControl<'a> {
    /// Links to the same page that differ in one key of their query.
    Links(Vec<&'a Control>),
    Field(&'a Field),
    /// A button behind which the filters are.
    Menu(&'a Control),
}

pub fn find(page: &Inventory) -> Vec<Filter<'_>> {
    let Some(here) = Url::parse(&page.url).ok().filter(|_| !page.lists.is_empty()).map(|url| path_of(&url)) else {
        return Vec::new();
    };
    let no_filter = |name: &str| name.chars().count() <= 1 || name.starts_with('_') || ORDER.are_said_in(name);
    let mut links = IndexMap::<String, Vec<&Control>>::new();
    for control in page
        .controls
        .iter()
        .filter(|it| matches!(it.area, Landmark::Content | Landmark::Navigation) && it.target.is_some())
        .filter(|it| !is_of_other_run(&it.name))
    {
        let path = control.url.as_deref().and_then(|url| Url::parse(url).ok()).map(|url| path_of(&url));
        let Some(path) = path.filter(|path| template_of(path) == template_of(&here) && !is_risky(control)) else {
            continue;
        };
        let new = path.split(['?', '&']).skip(1).find(|pair| !here.contains(pair));
        if let Some((key, _)) = new.and_then(|pair| pair.split_once('=')).filter(|(key, _)| !no_filter(key)) {
            links.entry(key.split("__").next().unwrap_or(key).to_owned()).or_default().push(control);
        }
    }
    let links = links.into_iter().map(|(name, links)| Filter { name, means: FilterControl::Links(links) });
    let forms = page
        .forms
        .iter()
        .filter(|form| form.method.as_deref() != Some("post") && form.fields.iter().all(|it| it.kind != "textarea"));
    let fields = forms
        .flat_map(|form| &form.fields)
        .filter(|field| matches!(field.kind.as_str(), "select" | "picker" | "autocomplete"));
    let fields = fields.filter(|field| {
        !field.is_in_row && !no_filter(&field.label) && (field.name.is_empty() || !no_filter(&field.name))
    });
    let fields = fields.map(|field| Filter { name: field.label.clone(), means: FilterControl::Field(field) });
    let menus = page.controls_for(Purpose::Filter).filter(|it| it.url.is_none() && !it.submits && it.target.is_some());
    links
        .chain(fields)
        .chain(menus.take(1).map(|control| Filter { name: control.name.clone(), means: FilterControl::Menu(control) }))
        .collect()
}
