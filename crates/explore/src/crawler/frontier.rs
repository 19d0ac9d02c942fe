//! Which pages are still to be seen, and in which order. Pure planning over addresses.

use std::collections::{HashMap, HashSet, VecDeque};

use trodden_flow::{Action, Step};
use trodden_page_model::inventory::Inventory;

use crate::address::template_of;

/// So many siblings have to look alike before the rest are taken for one template.
const ALIKE_TO_MERGE: usize = 2;
/// Fewer siblings than this are pages in their own right.
const SMALLEST_FAMILY: usize = 4;

#[derive(Clone, Debug)]
pub struct QueuedPage {
    pub path: String,
    /// The steps that get there. They end with the click on its link, if it has one.
    pub route: Vec<Step>,
    /// The page that has the link, by its place among those seen, and the link's name.
    pub from: Option<(usize, String)>,
    /// Texts of the record that the route goes through.
    pub data: Vec<String>,
    /// The part of the path that names that record, if it does not look like an id.
    pub slug: Option<String>,
    /// It is known by now, and only this link to it is to be tried.
    pub is_link_only: bool,
}

impl QueuedPage {
    /// A page that no link is known to lead to.
    pub fn to(path: String) -> Self {
        let route = vec![Action::goto(&path).into()];
        Self { path, route, from: None, data: Vec::new(), slug: None, is_link_only: false }
    }

    pub fn template_of(&self, path: &str) -> String {
        let is_slug = |part: &&str| self.slug.as_deref() == Some(*part);
        template_of(path).split('/').map(|part| if is_slug(&part) { ":id" } else { part }).collect::<Vec<_>>().join("/")
    }
}

#[derive(Default)]
pub struct Frontier {
    queue: VecDeque<QueuedPage>,
    known: HashSet<String>,
    /// For the pages under one parent path: how many are known, and the shapes of those seen.
    families: HashMap<String, (usize, Vec<String>)>,
}

/// `/blog/*` for `/blog/hello`. Pages at the top have no family.
fn family_of(template: &str) -> Option<String> {
    let (parent, _) = template.trim_end_matches('/').rsplit_once('/')?;
    parent.contains(char::is_alphanumeric).then(|| format!("{parent}/*"))
}

/// What a page is built of, whatever it says.
fn shape_of(page: &Inventory) -> String {
    let columns = page.lists.iter().flat_map(|list| &list.columns).map(|column| column.name.as_str());
    let buttons = page.controls.iter().filter(|it| it.url.is_none() && it.row.is_none()).map(|it| it.name.as_str());
    page.fields().map(|field| field.key()).chain(columns).chain(buttons).collect::<Vec<_>>().join("|")
}

impl Frontier {
    pub fn knows(&self, path: &str) -> bool {
        self.known.contains(&template_of(path))
    }

    /// False if a page of its template is known already.
    pub fn claim(&mut self, path: &str) -> bool {
        let template = template_of(path);
        let is_new = self.known.insert(template.clone());
        if let Some(family) = family_of(&template).filter(|_| is_new) {
            self.families.entry(family).or_default().0 += 1;
        }
        is_new
    }

    pub fn add(&mut self, lead: QueuedPage) {
        if lead.is_link_only || self.claim(&lead.template_of(&lead.path)) {
            self.queue.push_back(lead);
        }
    }

    pub fn note_seen(&mut self, path: &str, page: &Inventory) {
        if let Some(family) = family_of(&template_of(path)) {
            self.families.entry(family).or_default().1.push(shape_of(page));
        }
    }

    /// Passes over the rest of a family whose members have all looked alike, such as posts under their titles.
    pub fn next(&mut self) -> Option<QueuedPage> {
        loop {
            let lead = self.queue.pop_front()?;
            let family = family_of(&template_of(&lead.path)).and_then(|family| self.families.get(&family));
            let is_more_of_the_same = family.is_some_and(|(size, shapes)| {
                *size >= SMALLEST_FAMILY
                    && shapes.len() >= ALIKE_TO_MERGE
                    && shapes.iter().all(|shape| *shape == shapes[0])
            });
            if lead.is_link_only || !is_more_of_the_same {
                return Some(lead);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use trodden_page_model::inventory::{Field, Form};

    use super::*;

    fn visited(paths: &[&str], field_of: impl Fn(&str) -> &str) -> Vec<String> {
        let mut frontier = Frontier::default();
        for path in paths {
            frontier.add(QueuedPage::to((*path).to_owned()));
        }
        let mut seen = Vec::new();
        while let Some(QueuedPage { path, .. }) = frontier.next() {
            let fields = vec![Field { name: field_of(&path).to_owned(), ..Field::default() }];
            frontier.note_seen(
                &path,
                &Inventory { forms: vec![Form { fields, ..Form::default() }], ..Inventory::default() },
            );
            seen.push(path);
        }
        seen
    }

    #[test]
    fn siblings_are_one_template_only_if_they_look_alike() {
        let paths =
            ["/a/one", "/a/two", "/a/three", "/a/four", "/about", "/pricing", "/terms", "/jobs", "/b/1", "/b/2"];
        assert_eq!(
            visited(&paths, |_| "comment"),
            ["/a/one", "/a/two", "/about", "/pricing", "/terms", "/jobs", "/b/1"]
        );
        assert_eq!(visited(&paths, |path| path).len(), paths.len() - 1);
    }
}
