//! Flows for what exploring has seen already: pages, the links that lead to them, and buttons.

use trodden_common::singular;
use trodden_page_model::inventory::Landmark;

use crate::address::{subject_of, template_of};
use crate::crawler::crawl::CrawledPage;
use crate::shield::plan::{Draft, ProbeResults, Topic, capitalised};
use crate::signs::lasting_part;
use crate::wording::{ByWording, Purpose};

/// An empty list is known by its way of adding to it.
fn is_list(seen: &CrawledPage) -> bool {
    let adds = seen.page.controls_for(Purpose::Create).any(|control| control.area == Landmark::Content);
    seen.lead.data.is_empty() && (seen.page.lists_records() || (adds && seen.page.submit().is_none()))
}

/// The area of the list that a page is at or below, or else that of all other pages.
pub fn area_of(seen: &[CrawledPage], path: &str) -> String {
    let stem = |path: &str| template_of(path).trim_end_matches('/').to_owned() + "/";
    let lists = seen.iter().filter(|it| is_list(it) && stem(path).starts_with(&stem(&it.path)));
    let nearest = lists.max_by_key(|it| it.path.len());
    nearest.and_then(|it| subject_of(&it.path)).map_or("pages".to_owned(), |subject| trodden_flow::fs::slug(&subject))
}

/// Such as "the book list" or "a book's history page".
pub fn name_of(seen: &CrawledPage) -> String {
    let template = seen.template();
    let subject = subject_of(&seen.path);
    let by_query = template
        .split_once('?')
        .filter(|(_, query)| query.contains(":id"))
        .and_then(|(path, _)| path.trim_end_matches('/').rsplit_once('/'));
    if let Some((collection, rest)) = template.split_once("/:id").or(by_query) {
        let record = crate::shield::plan::one(&singular(&subject_of(collection).unwrap_or("record".into())));
        let view = rest
            .split('/')
            .rfind(|part| !part.is_empty() && *part != ":id")
            .map(|view| format!("{view} "))
            .unwrap_or_default();
        return format!("{record}'s {view}page");
    }
    let data: Vec<_> = seen.lead.data.iter().collect();
    if let Some(subject) = subject
        .as_ref()
        .filter(|_| ["/new", "/add", "/create"].iter().any(|end| template.trim_end_matches('/').ends_with(end)))
    {
        return format!("the form for a new {}", singular(subject));
    }
    let heading = seen.page.headings.iter().find_map(|heading| lasting_part(heading, &data));
    match (subject, heading) {
        (Some(subject), _) if is_list(seen) => format!("the {} list", singular(&subject)),
        _ if template == "/" => "the home page".to_owned(),
        (_, Some(heading)) => format!("\"{heading}\""),
        (Some(subject), None) => format!("the {subject} page"),
        (None, None) => "the home page".to_owned(),
    }
}

/// The first page that is reached from a record's, if that was reached from a list and the page leads no further.
fn leads_on(all: &[CrawledPage], page: usize) -> Option<usize> {
    let is_from = |seen: &CrawledPage, page: usize| {
        seen.lead.from.as_ref().is_some_and(|(from, _)| *from == page)
            && !seen.lead.is_link_only
            && seen.arrival.is_some()
    };
    let is_record = !all[page].lead.data.is_empty() && all[page].lead.route.len() == 2 && !all[page].lead.is_link_only;
    (0..all.len()).find(|next| {
        is_record && is_from(&all[*next], page) && all[*next].lead.route.starts_with(&all[page].lead.route)
    })
}

/// `forms` are the templates of the pages on which records are made. Their own flows open them.
pub fn probed(all: &[CrawledPage], forms: &[String]) -> ProbeResults {
    let mut probed = ProbeResults::default();
    for (index, seen) in all.iter().enumerate() {
        let (template, name) = (seen.template(), name_of(seen));
        let from = seen.lead.from.as_ref().map(|(index, link)| (&all[*index], link));
        let is_by_link = seen.lead.route.len() > 1;
        let area = area_of(all, from.filter(|_| seen.lead.is_link_only).map_or(&seen.path, |(page, _)| &page.path));
        // A record that another flow has just made may be the first of a list.
        let passed = from.filter(|_| !seen.lead.data.is_empty()).map(|(page, _)| area_of(all, &page.path));
        let reads: Vec<_> = std::iter::once(area.clone()).chain(passed.filter(|other| *other != area)).collect();
        let mut add = |topic, key: String, title: String, goal, steps: &Vec<_>| {
            probed.drafts.push(Draft {
                reads: reads.clone(),
                ..Draft::new(topic, &area, &key, capitalised(&title), goal, steps.clone())
            });
        };
        for reaction in &seen.reactions {
            let stays = template_of(&reaction.after.url) == template_of(&seen.page.url);
            if let Some(steps) =
                reaction.steps.as_ref().filter(|_| stays && reaction.control.name.contains(char::is_alphabetic))
            {
                let button = &reaction.control.name;
                let goal = format!("On {name}, \"{button}\" shows what it did, and throws no error");
                add(
                    Topic::Buttons,
                    format!("{template} {button}"),
                    format!("\"{button}\" works on {name}"),
                    goal,
                    steps,
                );
            }
        }
        match (&seen.arrival, from.filter(|_| is_by_link)) {
            _ if forms.contains(&template) => {}
            (Some(steps), Some((page, link))) if seen.lead.is_link_only => {
                let (source, key) = (name_of(page), format!("{} {link}", page.template()));
                add(
                    Topic::Pages,
                    key,
                    format!("\"{link}\" on {source} leads to {name}"),
                    format!("The link opens {template}"),
                    steps,
                );
            }
            // The flow of a page beyond a record's goes through that, and has its expectations.
            (Some(_), _) if leads_on(all, index).is_some() => {}
            (Some(_), None) if seen.lead.is_link_only => {}
            (Some(steps), _) => {
                let goal = format!(
                    "{template} opens{}, with what it showed before and no new error",
                    if is_by_link { " from its link" } else { "" }
                );
                let before = seen
                    .lead
                    .from
                    .as_ref()
                    .map(|(page, _)| *page)
                    .filter(|page| leads_on(all, *page) == Some(index))
                    .map(|page| &all[page]);
                match before.and_then(|page| Some((page, page.arrival.as_ref()?))) {
                    Some((page, first)) => {
                        let (title, rest) = (
                            format!(
                                "{} opens, and leads to \"{}\"",
                                name_of(page),
                                seen.lead.from.as_ref().map_or("", |it| &it.1)
                            ),
                            &steps[page.lead.route.len()..],
                        );
                        add(Topic::Pages, template.clone(), title, goal, &[&first[..first.len() - 1], rest].concat());
                    }
                    None => add(Topic::Pages, template.clone(), format!("{name} opens"), goal, steps),
                }
            }
            (None, _) if seen.lead.is_link_only => {}
            (None, _) => probed.lacks(template, "nothing that lasts tells it from the page before"),
        }
    }
    probed
}
