//! The kinds of record that the app lets somebody make.

use trodden_common::{pattern, singular};
use trodden_flow::Step;
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::words::is_about_account;

use crate::address::{subject_of, template_of};
use crate::crawler::crawl::CrawledPage;
use crate::shield::pages::area_of;
use crate::visit::{Site, Visit, VisitResult};
use crate::wording::{ByWording, Purpose, is_pointless, is_risky};

pub struct Resource<'a> {
    /// The page that lists them.
    pub list: &'a CrawledPage,
    /// Such as "book".
    pub noun: String,
    pub area: String,
    /// From the list to the empty form. None if the form is on the list's own page.
    pub open_form: Option<Step>,
    /// The template of the form's page, if it has one of its own.
    pub form_page: Option<String>,
}

impl Resource<'_> {
    /// `list` is the page that the visit is on.
    pub async fn open_form(&self, visit: &mut Visit<'_>, list: Inventory) -> VisitResult<Inventory> {
        let Some(step) = &self.open_form else { return Ok(list) };
        visit.go_on(step, &list).await
    }
}

pub fn find_resources<'a>(site: &Site, all: &'a [CrawledPage]) -> Vec<Resource<'a>> {
    let is_fixed =
        |seen: &&CrawledPage| !seen.lead.is_link_only && seen.lead.data.is_empty() && !is_about_account(&seen.path);
    let leads_to =
        |control: &Control| control.url.as_deref().and_then(|url| site.path_of(url)).map(|path| template_of(&path));
    let mut entries: Vec<(&CrawledPage, &Control)> = Vec::new();
    for seen in all.iter().filter(is_fixed) {
        let is_entry = |it: &&Control| {
            !it.submits
                && !is_risky(it)
                && !is_pointless(it)
                && !is_about_account(&it.name)
                && leads_to(it) != Some(template_of(&seen.path))
        };
        // Beside a form's field, "Add" makes something for that field.
        let is_form =
            seen.page.submit().is_some_and(|it| !Purpose::Create.is_served_by(it)) && seen.page.lists.is_empty();
        entries.extend(
            seen.page
                .controls_for(Purpose::Create)
                .filter(is_entry)
                .filter(|_| !is_form)
                .map(|control| (seen, control)),
        );
    }
    // A link that every page has belongs to the list whose address it is nearest to.
    let shared = |seen: &CrawledPage, control: &Control| {
        leads_to(control).unwrap_or_default().chars().zip(seen.path.chars()).take_while(|(a, b)| a == b).count()
    };
    entries.sort_by_key(|(seen, control)| {
        (
            control.area != Landmark::Content,
            !seen.page.lists_records(),
            seen.page.lists.is_empty(),
            usize::MAX - shared(seen, control),
        )
    });

    let mut found: Vec<Resource<'_>> = Vec::new();
    for (list, control) in entries {
        let form_page = leads_to(control);
        let is_known =
            |it: &Resource<'_>| std::ptr::eq(it.list, list) || (form_page.is_some() && it.form_page == form_page);
        if !found.iter().any(is_known) {
            let open_form = control.click();
            found.push(Resource {
                list,
                noun: noun_of(list, &control.name),
                area: area_of(all, &list.path),
                open_form,
                form_page,
            });
        }
    }
    for list in all.iter().filter(is_fixed).filter(|seen| has_form_for_adding(&seen.page)) {
        let template = Some(template_of(&list.path));
        if !found.iter().any(|it| std::ptr::eq(it.list, list) || it.form_page == template) {
            let noun = noun_of(list, list.page.submit().map_or("", |button| &button.name));
            found.push(Resource { list, noun, area: area_of(all, &list.path), open_form: None, form_page: None });
        }
    }
    for resource in found.iter_mut().filter(|it| it.area == "pages") {
        resource.area = trodden_flow::fs::slug(&resource.noun);
    }
    found.sort_by_key(|it| all.iter().position(|seen| std::ptr::eq(seen, it.list)));
    found
}

/// Empty, and with "Add" on its button, or a single box that Enter sends. Settings and contact forms are neither.
pub fn has_form_for_adding(page: &Inventory) -> bool {
    let Some(form) = page.main_form().filter(|_| !page.asks_password()) else { return false };
    let texts: Vec<_> = form
        .fields
        .iter()
        .filter(|field| matches!(field.kind.as_str(), "text" | "textarea") && !field.is_in_row)
        .collect();
    let says_add = page
        .controls_for(Purpose::Create)
        .any(|button| button.url.is_none() && page.submit().is_some_and(|it| it.name == button.name));
    let is_lone_box = texts.len() == 1
        && page.submit().is_none()
        && pattern(r"(?i)\b(add|new|what|todo|task)\b").is_match(&format!("{} {}", texts[0].label, texts[0].hint));
    !texts.is_empty() && texts.iter().all(|field| field.value.is_empty()) && (says_add || is_lone_box)
}

fn noun_of(list: &CrawledPage, button: &str) -> String {
    let named = pattern(r"(?i)^\W*(?:(?:add|create|new|insert|write|compose|an?)\s+)+(\p{L}[\p{L} ]*)$");
    let named = named
        .captures(button)
        .map(|found| found[1].to_lowercase())
        .filter(|noun| !["new", "record", "item", "row"].contains(&noun.as_str()));
    let is_plural = |word: &&String| word.ends_with('s') && word.chars().all(char::is_alphabetic);
    let heading = list.page.headings.first().filter(is_plural).map(|word| word.to_lowercase());
    named.or(subject_of(&list.path).or(heading).map(|subject| singular(&subject))).unwrap_or("record".into())
}
