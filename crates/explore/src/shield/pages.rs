//! Flows for what exploring has seen already: pages, the links that lead to them, and buttons.

use std::rc::Rc;

use trodden_common::singular;

use crate::address::{page_key, subject_of, template_of};
use crate::crawler::crawl::CrawledPage;
use crate::learn::Kind;
use crate::shield::plan::{Draft, ProbeResults, Topic, capitalised};
use crate::shield::records;
use crate::signs::lasting_part;
use crate::wording::ByWording;

/// The area of the kind whose list the page is at or below, or else that of all other pages.
pub fn area_of(kinds: &[Rc<Kind>], path: &str) -> String {
    kind_at(kinds, path).map_or("pages".to_owned(), records::area_of)
}

fn kind_at<'a>(kinds: &'a [Rc<Kind>], path: &str) -> Option<&'a Rc<Kind>> {
    let stem = |path: &str| template_of(path).trim_end_matches('/').to_owned() + "/";
    let is_above =
        |list: &&String| stem(list) == stem(path) || (stem(list).len() > 1 && stem(path).starts_with(&stem(list)));
    let lists = kinds
        .iter()
        .filter(|it| it.parent.is_none())
        .filter_map(|it| Some((it.listed_at.as_ref().filter(is_above)?, it)));
    let fits = |list: &str| page_key(path).split([' ', '&']).all(|part| page_key(list).contains(part));
    lists.rev().max_by_key(|(list, _)| (stem(list).len(), fits(list))).map(|(_, kind)| kind)
}

/// Such as "the book list" or "a book's history page".
pub fn name_of(seen: &CrawledPage, kinds: &[Rc<Kind>]) -> String {
    let (template, kind) = (seen.template(), kind_at(kinds, &seen.path));
    let subject = subject_of(&seen.path);
    let by_query = template
        .split_once('?')
        .filter(|(_, query)| query.contains(":id"))
        .and_then(|(path, _)| path.trim_end_matches('/').rsplit_once('/'));
    if let Some((collection, rest)) = template.split_once("/:id").or(by_query) {
        let record = crate::wording::one(&singular(&subject_of(collection).unwrap_or("record".into())));
        let view = rest
            .split('/')
            .rfind(|part| !part.is_empty() && *part != ":id")
            .map(|view| format!("{view} "))
            .unwrap_or_default();
        return format!("{record}'s {view}page");
    }
    let data: Vec<_> = seen.lead.data.iter().collect();
    if let Some(kind) = kinds.iter().find(|it| {
        it.parent.is_none()
            && it.form_page == template
            && it.listed_at.as_deref().map(template_of).as_ref() != Some(&template)
    }) {
        return format!("the form for a new {}", kind.noun);
    } else if let Some(kind) = kind.filter(|it| it.listed_at.as_deref().map(template_of).as_ref() == Some(&template)) {
        return format!("the {} list", kind.noun);
    }
    // The first heading may be the app's name, which ends each title.
    let is_the_apps = |it: &&String| seen.page.title.len() > it.len() && seen.page.title.ends_with(*it);
    let heading = seen.page.headings.iter().filter(|it| !is_the_apps(it)).find_map(|it| lasting_part(it, &data));
    match (subject, heading) {
        _ if template == "/" => "the home page".to_owned(),
        (_, Some(heading)) if seen.page.lists_records() => format!("the list \"{heading}\""),
        (Some(subject), _) if seen.page.lists_records() => format!("the {} list", singular(&subject)),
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

pub fn probed(all: &[CrawledPage], kinds: &[Rc<Kind>]) -> ProbeResults {
    let name_of = |seen| name_of(seen, kinds);
    // The flows for records open their forms.
    let is_form = |it: &&Rc<Kind>| it.listed_at.as_deref().map(template_of).as_ref() != Some(&it.form_page);
    let forms = Vec::from_iter(kinds.iter().filter(is_form).map(|it| it.form_page.clone()));
    let mut probed = ProbeResults::default();
    for (index, seen) in all.iter().enumerate() {
        let (template, name) = (seen.template(), name_of(seen));
        let from = seen.lead.from.as_ref().map(|(index, link)| (&all[*index], link));
        let is_by_link = seen.lead.route.len() > 1;
        let area = area_of(kinds, from.filter(|_| seen.lead.is_link_only).map_or(&seen.path, |(page, _)| &page.path));
        // A record that another flow has just made may be the first of a list.
        let passed = from.filter(|_| !seen.lead.data.is_empty()).map(|(page, _)| area_of(kinds, &page.path));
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
