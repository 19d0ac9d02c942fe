//! Pages that open for a visitor, or for another role, to whom no link leads there.

use std::collections::HashSet;

use trodden_browser::SavedSession;
use trodden_common::{Result, pattern};
use trodden_explore::address;
use trodden_explore::crawler::{Budget, Crawl, CrawledPage, Explored, Focus, SiteMap};
use trodden_explore::visit::{Site, VisitResult};
use trodden_project::Project;

use crate::probes::checks::{PageChecks, refusal_of};
use crate::probes::inputs::route_of;
use crate::probes::probe::Prober;
use crate::probes::vulnerability::{Severity, Vulnerability, Weakness};

/// What somebody finds by the links that they are shown.
pub struct ReachablePages {
    /// Absent for a visitor.
    person: Option<String>,
    session: Option<SavedSession>,
    seen: Vec<CrawledPage>,
    offered: HashSet<String>,
}

/// A visitor's, and that of one person of each other role.
pub async fn survey_others(
    project: &Project,
    app: &mut Explored,
    own: &str,
    budget: &Budget<'_>,
) -> Result<Vec<ReachablePages>> {
    let roles_of =
        |name: &str| project.config.people.get(name).map(|it| it.roles.0.clone()).filter(|it| !it.is_empty());
    let mut roles = HashSet::<Vec<String>>::from_iter(roles_of(own));
    let people = project.config.people.iter().filter(|(name, it)| *name != own && it.sign_in.is_some());
    let people = people.map(|(name, _)| name).filter(|name| roles_of(name).is_none_or(|it| roles.insert(it)));
    let (site, mut all) = (&mut app.site, Vec::new());
    let start = address::path_of(site.authoring.environment().url.as_ref().unwrap_or(&site.app));
    for person in [None].into_iter().chain(people.cloned().map(Some)).take_while(|_| !budget.is_spent()) {
        (budget.tell)(&format!("exploring as {}", person.as_deref().unwrap_or("a visitor")));
        let mut session = None;
        if let Some(name) = &person {
            let (context, page) = site.authoring.user_context(Some(name), site.authoring.context_options()).await?;
            let origins = [site.app.origin().ascii_serialization()];
            session = Some(context.save_session(&page, &origins, &site.authoring.deadline()).await?);
        }
        std::mem::swap(&mut site.session, &mut session);
        let mut crawl = Crawl::new(site, Focus::Navigation, [start.clone()]);
        crawl.run(budget, Vec::new()).await?;
        let Crawl { seen, map, .. } = crawl;
        std::mem::swap(&mut site.session, &mut session);
        all.push(ReachablePages { offered: offered(site, &seen, &map), person, session, seen });
    }
    Ok(all)
}

/// The routes that were seen or that a link leads to, in a menu too.
fn offered(site: &Site, seen: &[CrawledPage], map: &SiteMap) -> HashSet<String> {
    let pages = seen.iter().flat_map(|it| [&it.page].into_iter().chain(it.reactions.iter().map(|it| &it.after)));
    let links = pages.flat_map(|page| &page.controls).filter_map(|it| site.path_of(it.url.as_deref()?));
    let paths = links.chain(seen.iter().map(|it| it.path.clone())).chain(map.unvisited.iter().cloned());
    paths.map(|path| route_of(&path)).collect()
}

pub async fn probe(prober: &Prober<'_>, others: &[ReachablePages]) -> Result<()> {
    let app = prober.app;
    let Some((visitor, people)) = others.split_first() else {
        prober.lacks("signing in, sessions and roles", "nobody is known who can sign in");
        return Ok(());
    };
    if people.is_empty() {
        prober.lacks("pages that open for another role", "trodden.yaml has no person of another role");
    }
    let own = offered(&app.site, &app.seen, &app.map);
    let intruders = others.iter().map(|it| (it.person.clone(), it.session.as_ref(), &it.offered));
    let (mut open, mut tried) = (HashSet::new(), HashSet::new());
    for (person, session, offered) in intruders.chain([(prober.person.clone(), app.site.session.as_ref(), &own)]) {
        for seen in app.seen.iter().chain(people.iter().flat_map(|it| &it.seen)) {
            let route = route_of(&seen.path);
            let is_known = offered.contains(&route) || visitor.offered.contains(&route) || open.contains(&route);
            if is_known || seen.page.asks_password() || !tried.insert((person.clone(), route.clone())) {
                continue;
            }
            let opening = async {
                if opens(prober, seen, person.clone(), session).await? && person.is_none() {
                    open.insert(route);
                }
                Ok(())
            };
            prober.part(format!("{} as {}", seen.path, person.as_deref().unwrap_or("a visitor")), opening).await?;
        }
    }
    Ok(())
}

async fn opens(
    prober: &Prober<'_>,
    seen: &CrawledPage,
    person: Option<String>,
    session: Option<&SavedSession>,
) -> VisitResult<bool> {
    let mut visit = prober.app.site.visit_with(session).await?;
    prober.throttle().await;
    visit.open(&seen.path).await?;
    if !visit.shows(seen).await? {
        return Ok(false);
    }
    let (page, route) = (&seen.page, route_of(&seen.path));
    let shown = page.headings.first().unwrap_or(&page.title);
    let has_data = visit.holds("document.querySelector('td, [role=cell], [role=gridcell]')").await?;
    let sounds_powerful = |words: &str| pattern("(?i)admin|staff|permission").is_match(words);
    let is_grave = sounds_powerful(&format!("{route} {shown}")) && (person.is_none() || person != prober.person);
    // A page of plain words, or one that is only missing from a menu, may well be meant for them. The explorer is often an admin.
    let (weakness, severity) = match &person {
        None if has_data || is_grave => (Weakness::OpenPage, Severity::High),
        None => (Weakness::OpenPage, if page.main_form().is_some() { Severity::Medium } else { Severity::Low }),
        Some(_) => (Weakness::OtherRole, if is_grave { Severity::High } else { Severity::Medium }),
    };
    let evidence = format!("{} is shown \"{shown}\"", person.as_deref().unwrap_or("a visitor"));
    let fault = Vulnerability::new(weakness, &route, person.as_deref(), evidence);
    let check = visit.check_steps(refusal_of(&seen.path)).await?;
    prober.report(&visit, Vulnerability { severity, person, ..fault }, check);
    Ok(true)
}
