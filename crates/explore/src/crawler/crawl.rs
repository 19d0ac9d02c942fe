//! Going through the app breadth-first, with every write held back.

use std::collections::HashSet;

use futures_util::future::try_join_all;
use trodden_browser::FailedRequest;
use trodden_common::{Error, Result};
use trodden_flow::{Action, Expect, Step, Target, Text};
use trodden_page_model::inventory::{Control, Inventory, Landmark};
use trodden_traffic::Channel;
use trodden_traffic::words::{NO, NOT_FOUND};

use crate::address::{ids_in, names_record, template_of};
use crate::controls::is_of_other_run;
use crate::controls::{LinkSource, is_avoided, is_pointless, is_risky};
use crate::crawler::frontier::{Frontier, QueuedPage};
use crate::crawler::{Budget, Focus};
use crate::map::{PageEntry, PageError, SiteMap, describe};
use crate::signs::signs;
use crate::visit::{Site, Visit, VisitError, VisitResult, WritePermit, outcome, passed};
use crate::wording::{ByWording, Purpose};

/// Pages are opened so many at a time. Their results are taken in order, so that each exploration gives the same map.
const AT_ONCE: usize = 3;
const BUTTONS_PER_PAGE: usize = 6;
/// Links that are followed once the budget of pages is spent, to see only that they lead somewhere.
const LINKS_PAST_BUDGET: usize = 10;

/// A page that was opened.
pub struct CrawledPage {
    pub lead: QueuedPage,
    /// Where it turned out to be.
    pub path: String,
    pub page: Inventory,
    /// The route, and what showed that it had arrived. Absent if nothing does.
    pub arrival: Option<Vec<Step>>,
    pub reactions: Vec<Reaction>,
}

/// What a button did to its page.
pub struct Reaction {
    pub control: Control,
    pub after: Inventory,
    /// The route, the click and what showed its effect. Absent if nothing lasting does.
    pub steps: Option<Vec<Step>>,
}

pub struct Crawl<'a> {
    site: &'a Site,
    focus: Focus,
    frontier: Frontier,
    tried: HashSet<String>,
    pub seen: Vec<CrawledPage>,
    pub map: SiteMap,
}

impl CrawledPage {
    pub fn template(&self) -> String {
        self.lead.template_of(&self.path)
    }

    /// The shortest way there that does not depend on today's records.
    pub fn route(&self) -> Vec<Step> {
        let is_fixed = self.lead.data.is_empty() && !names_record(&self.path);
        if is_fixed { vec![Action::goto(&self.path).into()] } else { self.lead.route.clone() }
    }
}

impl<'a> Crawl<'a> {
    pub fn new(site: &'a Site, focus: Focus, starts: impl IntoIterator<Item = String>) -> Self {
        let mut frontier = Frontier::default();
        starts.into_iter().for_each(|path| frontier.add(QueuedPage::to(path)));
        Self { site, focus, frontier, tried: HashSet::new(), seen: Vec::new(), map: SiteMap::default() }
    }

    /// `later` are paths that come after the links of the first page.
    pub async fn run(&mut self, budget: &Budget<'_>, mut later: Vec<String>) -> Result<()> {
        let mut past_budget = 0;
        while !budget.is_spent() {
            let room = budget.max_pages.saturating_sub(self.map.pages.len());
            let mut leads = Vec::new();
            while leads.len() < AT_ONCE.min(room.max(1))
                && let Some(mut lead) = self.frontier.next()
            {
                if room == 0 && !lead.is_link_only {
                    self.map.unvisited.insert(lead.template_of(&lead.path));
                    let is_new_link =
                        lead.from.as_ref().is_some_and(|(_, name)| self.tried.insert(format!("past {name}")));
                    past_budget += usize::from(is_new_link);
                    lead.is_link_only = true;
                    if !is_new_link || past_budget > LINKS_PAST_BUDGET || !budget.follows_links_past_pages {
                        continue;
                    }
                }
                leads.push(lead);
            }
            if leads.is_empty() {
                break;
            }
            leads.iter().for_each(|lead| (budget.tell)(&format!("exploring {}", lead.path)));
            let opened = try_join_all(leads.into_iter().map(|lead| self.open(lead))).await?;
            let mut kept = Vec::new();
            for (visit, lead, arrived) in opened {
                kept.extend(self.take_in(&visit, lead, arrived).map(|(index, buttons)| (visit, index, buttons)));
            }
            let trying = kept.into_iter().map(async |(visit, index, buttons)| {
                Ok::<_, Error>((index, self.try_buttons(visit, &self.seen[index], buttons, budget).await?))
            });
            for (index, (reactions, findings)) in try_join_all(trying).await? {
                self.map.findings.extend(findings);
                reactions.into_iter().for_each(|reaction| self.take_in_reaction(index, reaction));
            }
            later.drain(..).for_each(|path| self.frontier.add(QueuedPage::to(path)));
        }
        self.map.unvisited.extend(std::iter::from_fn(|| self.frontier.next()).map(|lead| lead.template_of(&lead.path)));
        Ok(())
    }

    async fn open(
        &self,
        mut lead: QueuedPage,
    ) -> Result<(Visit<'a>, QueuedPage, std::result::Result<(Inventory, Option<Vec<Step>>), String>)> {
        let mut visit = self.site.visit().await?;
        let mut followed = outcome(visit.replay(&lead.route).await)?;
        // A link that cannot be clicked may be in a closed menu, which is no error of the app's.
        if followed.is_err() && lead.route.len() > 1 && lead.data.is_empty() {
            (lead.route, visit) = (vec![Action::goto(&lead.path).into()], self.site.visit().await?);
            followed = outcome(visit.replay(&lead.route).await)?;
        }
        let arrived = match followed {
            Ok(()) => outcome(self.arrive(&mut visit, &lead).await)?,
            Err(why) => Err(why),
        };
        Ok((visit, lead, arrived))
    }

    async fn arrive(&self, visit: &mut Visit<'_>, lead: &QueuedPage) -> VisitResult<(Inventory, Option<Vec<Step>>)> {
        let clicked = lead.from.as_ref().filter(|_| lead.route.len() > 1);
        let before = clicked.map(|(index, _)| self.seen[*index].page.clone()).unwrap_or_default();
        let page = visit.look_beyond(&before).await?;
        if let Some(problem) = failure_of(&page) {
            return Err(VisitError::Step(problem));
        }
        let is_told = visit.expect_some(signs(&before, &page, &lead.data), 2).await?;
        if !lead.is_link_only {
            let main = page.landmarks.iter().take(2).map(|role| Expect::visible(Target::by_role(role, None).first()));
            visit.expect_some(main.collect(), 2).await?;
            let is_data =
                |list: &&trodden_page_model::inventory::List| list.keys.texts.len() > 1 && !names_record(&lead.path);
            for column in page.list().filter(is_data).into_iter().flat_map(|list| &list.columns) {
                if column.texts.iter().filter(|text| text.contains(char::is_alphanumeric)).count() * 2
                    > column.texts.len()
                {
                    visit.expect_now(Expect::at_least(&column.cells.has_text(Text::pattern(r"[^\s-]")), 1)).await?;
                }
            }
        }
        if self.site.checks_accessibility && !lead.is_link_only {
            visit.expect_no_new_violation().await?;
        }
        visit.expect_no_new_error().await?;
        Ok((page, is_told.then(|| visit.cut())))
    }

    /// Gives the page's place among those seen, and the buttons to try on it.
    fn take_in(
        &mut self,
        visit: &Visit<'_>,
        lead: QueuedPage,
        arrived: std::result::Result<(Inventory, Option<Vec<Step>>), String>,
    ) -> Option<(usize, Vec<Control>)> {
        let here = template_of(&lead.path);
        let (page, arrival) = match arrived {
            Ok(arrived) => arrived,
            Err(why) => {
                let (page, problem) = match &lead.from {
                    Some((index, name)) => {
                        (template_of(&self.seen[*index].path), format!("the link \"{name}\" to {here} fails: {why}"))
                    }
                    None => (here, why),
                };
                self.map.findings.insert(PageError { page, problem });
                return None;
            }
        };
        // An error that follows from a write being held back is not the app's.
        let has_held = visit.writes().iter().any(|it| !it.has_gone_out() && it.channel != Channel::Beacon);
        self.map.findings.extend(
            errors_of(visit, &here)
                .into_iter()
                .filter(|_| !has_held)
                .filter(|new| !self.map.findings.iter().any(|old| old.problem == new.problem))
                .collect::<Vec<_>>(),
        );
        let path = self.site.path_of(&page.url)?;
        let is_new = template_of(&path) == here || self.frontier.claim(&path);
        let lead = QueuedPage { is_link_only: lead.is_link_only || !is_new, ..lead };
        let (index, is_link_only) = (self.seen.len(), lead.is_link_only);
        self.seen.push(CrawledPage { lead, path, page, arrival, reactions: Vec::new() });
        if is_link_only {
            return None;
        }
        let seen = &self.seen[index];
        self.frontier.note_seen(&seen.path, &seen.page);
        self.map.pages.push(PageEntry::of(seen.template(), seen.path.clone(), &seen.route(), &seen.page));
        let (page, route) = (seen.page.clone(), seen.route());
        self.follow_links(index, &page, &route);
        Some((index, self.choose_buttons(&page)))
    }

    fn follow_links(&mut self, index: usize, page: &Inventory, route: &[Step]) {
        let here = template_of(&self.seen[index].path);
        let mut links: Vec<_> =
            page.controls.iter().filter(|it| it.url.is_some() && it.area != Landmark::ColumnHeader).collect();
        if self.focus == Focus::Forms {
            links
                .sort_by_key(|link| ![Purpose::Create, Purpose::Edit].iter().any(|purpose| purpose.is_served_by(link)));
        } else if self.focus == Focus::Navigation {
            links.retain(|link| link.area != Landmark::Row || link.row == Some(0));
            links.sort_by_key(|link| link.area != Landmark::Navigation);
        }
        let (source, slug) = (self.seen[index].path.clone(), self.seen[index].lead.slug.clone());
        let shared_ids = ids_in(&self.seen[0].path);
        let source = LinkSource { page, path: &source, slug: slug.as_deref(), shared_ids: &shared_ids };
        for link in links {
            let Some(path) = link.url.as_deref().and_then(|url| self.site.path_of(url)) else { continue };
            if template_of(&path) == here
                || is_pointless(link)
                || link.leaves
                || link.is_disabled
                || is_of_other_run(&link.name)
            {
                continue;
            } else if is_risky(link) || is_avoided(self.site, link) || source.may_change_record(link, &path) {
                self.avoid(link);
                continue;
            }
            // A row's link is to a record if it names one, or if the next row's differs from it in just one part.
            let slug = source.slug_of(link, &path, |url| self.site.path_of(url)).filter(|_| page.lists_records());
            let is_record = link.row.is_some() && (names_record(&path) || slug.is_some());
            let slug = slug.or_else(|| self.seen[index].lead.slug.clone());
            let mut data = self.seen[index].lead.data.clone();
            let click = |target: &Target| [route, &[Action::click(target).into()]].concat();
            let route = match &link.target {
                Some(target) if is_record => {
                    data.extend(
                        page.lists
                            .iter()
                            .flat_map(|list| list.columns.iter().chain([&list.keys]))
                            .filter_map(|column| column.texts.first().cloned()),
                    );
                    data.push(link.name.clone());
                    click(target)
                }
                // Outside a list, a link to a record is named after one of today's.
                _ if is_record || (names_record(&path) && data.is_empty() && link.area != Landmark::Navigation) => {
                    continue;
                }
                Some(target)
                    if link.row.is_none() && !data.iter().any(|text| text.len() > 2 && link.name.contains(text)) =>
                {
                    click(target)
                }
                _ if data.is_empty() => vec![Action::goto(&path).into()],
                _ => continue,
            };
            let name = link.column.clone().filter(|_| is_record).unwrap_or_else(|| link.name.clone());
            let lead = QueuedPage { path, route, from: Some((index, name)), data, slug, is_link_only: false };
            let template = lead.template_of(&lead.path);
            let is_link_only = self.frontier.knows(&template);
            // The first link to a page is tried on the way to it. Of the others, those in rows are worth a look.
            if self.tried.insert(format!("{here} {template}")) && (is_record || !is_link_only) {
                self.frontier.add(QueuedPage { is_link_only, ..lead });
            }
        }
    }

    fn avoid(&mut self, control: &Control) {
        if !Purpose::SignOut.is_served_by(control) && !NO.are_in(&control.name) && control.row.unwrap_or(0) == 0 {
            self.map.avoided.insert(describe(control));
        }
    }

    fn choose_buttons(&mut self, page: &Inventory) -> Vec<Control> {
        let is_button = |it: &&Control| {
            let has_target = it.target.as_ref().is_some_and(|target| !crate::visit::is_only_a_place(target));
            it.url.is_none() && has_target && !it.submits && it.role != "option"
        };
        let mut buttons = Vec::new();
        for button in page
            .controls
            .iter()
            .filter(is_button)
            .filter(|it| matches!(it.area, Landmark::Content | Landmark::Navigation))
        {
            let is_paging = [Purpose::NextPage, Purpose::LastPage].iter().any(|purpose| purpose.is_served_by(button));
            let is_wanted = self.focus != Focus::Navigation || button.opens;
            // "Add" on one page is not "Add" on another.
            let key = if Purpose::Create.is_served_by(button) {
                format!("{} {}", page.url, button.name)
            } else {
                format!("button {}", button.name)
            };
            if is_risky(button) || is_avoided(self.site, button) {
                self.avoid(button);
            } else if is_wanted
                && !is_paging
                && !is_pointless(button)
                && !button.leaves
                && !button.is_disabled
                && !button.is_row_action
                && !self.tried.contains(&key)
            {
                buttons.push((key, button.clone()));
            }
        }
        buttons.sort_by_key(|(_, button)| (!Purpose::Create.is_served_by(button), !button.opens));
        buttons
            .into_iter()
            .take(BUTTONS_PER_PAGE)
            .filter_map(|(key, button)| self.tried.insert(key).then_some(button))
            .collect()
    }

    async fn try_buttons(
        &self,
        visit: Visit<'a>,
        seen: &CrawledPage,
        buttons: Vec<Control>,
        budget: &Budget<'_>,
    ) -> Result<(Vec<Reaction>, Vec<PageError>)> {
        let (mut reactions, mut findings, mut at_hand) = (Vec::new(), Vec::new(), Some(visit));
        // The buttons of one heavy page can take minutes.
        for control in buttons.into_iter().take_while(|_| !budget.is_spent()) {
            let mut visit = match at_hand.take() {
                Some(visit) => visit,
                None => self.site.visit().await?,
            };
            let known = errors_of(&visit, "").len();
            let Ok(reaction) = outcome(react(&mut visit, seen, control).await)? else { continue };
            // An error that follows from a write being held back is not the app's.
            if visit.writes().is_empty() {
                let page = template_of(&seen.path);
                findings.extend(
                    errors_of(&visit, &page)
                        .into_iter()
                        .skip(known)
                        .filter(|new| !self.map.findings.iter().any(|old| old.problem == new.problem)),
                );
                at_hand =
                    (reaction.after.texts == seen.page.texts && reaction.after.url == seen.page.url).then_some(visit);
                reactions.push(reaction);
            }
        }
        Ok((reactions, findings))
    }

    fn take_in_reaction(&mut self, index: usize, reaction: Reaction) {
        let seen = &self.seen[index];
        let route = [seen.route(), Vec::from_iter(reaction.control.click())].concat();
        let moved_to =
            self.site.path_of(&reaction.after.url).filter(|path| template_of(path) != template_of(&seen.path));
        if let Some(path) = moved_to {
            let (from, data) = (Some((index, reaction.control.name.clone())), seen.lead.data.clone());
            self.frontier.add(QueuedPage {
                path,
                route,
                from,
                data,
                slug: seen.lead.slug.clone(),
                is_link_only: false,
            });
        } else {
            let is_new = |control: &Control| {
                !seen.page.controls.iter().any(|old| old.name == control.name && old.url == control.url)
            };
            let revealed = Inventory {
                controls: reaction.after.controls.iter().filter(|it| is_new(it)).cloned().collect(),
                ..reaction.after.clone()
            };
            let entry =
                self.map.pages.iter_mut().find(|entry| entry.path == seen.path).filter(|_| reaction.steps.is_some());
            if let Some(entry) = entry {
                entry.opens.push(describe(&reaction.control));
                entry.forms.extend(reaction.after.forms.iter().filter(|_| reaction.after.dialog.is_some()).cloned());
            }
            self.follow_links(index, &revealed, &route);
        }
        self.seen[index].reactions.push(reaction);
    }
}

async fn react(visit: &mut Visit<'_>, seen: &CrawledPage, control: Control) -> VisitResult<Reaction> {
    if visit.is_blank() {
        visit.replay(&seen.route()).await?;
        visit.look().await?;
    }
    visit.steps = seen.route();
    visit.permit(WritePermit::Nothing);
    visit.note_storage().await;
    visit.try_click(control.target.as_ref().ok_or("it has no target")?).await?;
    let after = visit.look().await?;
    // A panel that stayed closed would hide its links from the next visit.
    visit.revert_storage().await;
    let is_told = visit.expect_some(signs(&seen.page, &after, &seen.lead.data), 1).await?;
    passed(visit.expect_no_new_error().await)?;
    Ok(Reaction { control, after, steps: is_told.then(|| visit.cut()) })
}

/// Why the page is not the one that was asked for. A single-page app says so only in words.
fn failure_of(page: &Inventory) -> Option<String> {
    let is_error = |it: &&String| it.split_whitespace().count() <= 4 && NOT_FOUND.are_said_in(it);
    let said = page.headings.iter().take(2).find(is_error).map(|heading| format!("it says \"{heading}\""));
    let is_blank = page.texts.is_empty() && page.controls.is_empty();
    let failed = (page.status >= 400).then(|| format!("it answers with status {}", page.status));
    failed.or(said).or(is_blank.then(|| "it shows nothing".to_owned()))
}

fn errors_of(visit: &Visit<'_>, page: &str) -> Vec<PageError> {
    let log = visit.log();
    let first_line = |text: &String| text.lines().next().unwrap_or_default().to_owned();
    let thrown = log.uncaught_errors.iter().map(|error| format!("uncaught {}", first_line(error)));
    let logged = log
        .console_errors
        .iter()
        .filter(|error| !error.starts_with("Failed to load"))
        .map(|error| format!("console error: {}", first_line(error)));
    let is_the_apps = |request: &&FailedRequest| request.status().is_some() && !request.url.ends_with("favicon.ico");
    let failed = log.failed_requests.iter().filter(is_the_apps).map(|request| {
        format!(
            "{} {} answers with {}",
            request.method,
            visit.site.path_of(&request.url).map_or(request.url.clone(), |path| template_of(&path)),
            request.outcome
        )
    });
    thrown
        .chain(logged)
        .chain(failed)
        .map(|problem| PageError { page: page.to_owned(), problem: visit.site.authoring.mask(problem).to_string() })
        .collect()
}
