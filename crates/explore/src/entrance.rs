//! Opening the app, signing in, and finding the pages to begin at.

use std::collections::HashMap;

use trodden_common::{Error, Result, boxed};
use trodden_flow::{Action, template};
use trodden_page_model::inventory::Inventory;
use trodden_project::Project;
use trodden_runner::AuthoringSession;

use crate::account::{Account, PASSWORD};
use crate::address::path_of;
use crate::controls::is_risky_address;
use crate::options::ExploreOptions;
use crate::seeds;
use crate::sign_in::{self, SignIn};
use crate::visit::{AT_ONCE, Banner, Site, Visit, outcome};

/// An app that is open in a browser.
pub struct Entrance {
    pub site: Site,
    pub sign_in: Option<SignIn>,
    /// The first page, and those that trodden.yaml names.
    pub starts: Vec<String>,
    /// Those of the sitemap and of the app's source.
    pub further: Vec<String>,
}

#[boxed(?Send)]
pub async fn enter(project: &Project, options: &ExploreOptions, tell: &dyn Fn(&str)) -> Result<Entrance> {
    let routes = options.source.as_deref().map(seeds::from_source).transpose()?.unwrap_or_default();
    let mut site = Site::new(AuthoringSession::open(project, &options.app, None).await?, options.app.allow_writes)?;
    let start = path_of(site.authoring.environment().url.as_ref().unwrap_or(&site.app));
    tell("opening the app");
    site.checks_accessibility |= options.checks_accessibility;
    let mut banner = None;
    let sign_in = match options.user.as_deref().map(|user| (user, Account::of(project, user))) {
        Some((_, account)) if account.has_sign_in() => {
            let (_, front) = open_front(&site, &start, &mut banner).await?;
            tell("signing in");
            sign_in_as(&mut site, account.name, &start).await?;
            Some(SignIn::by_flow(front))
        }
        Some((user, account)) => {
            site.account = credentials(&mut site.authoring, user, &account).await?;
            let (visit, front) = open_front(&site, &start, &mut banner).await?;
            tell("signing in");
            let (sign_in, sessions) = sign_in::sign_in(visit, &start, front).await?;
            site.keep_sessions(sessions);
            Some(sign_in)
        }
        None => {
            let (_, front) = open_front(&site, &start, &mut banner).await?;
            if front.asks_password() && front.controls.len() < 8 {
                return Err(Error::Request(format!("the app asks for a password; {}", options.app.hints.sign_in)));
            }
            None
        }
    };
    banner.iter().for_each(|it| site.authoring.dismiss_by(it.closer.clone()));
    site.banner = banner;
    // Where the start is the sign-in form itself, the app begins where that leads.
    let landing = sign_in.as_ref().and_then(|it| it.landing.clone());
    let is_form = sign_in.as_ref().is_some_and(|it| it.is_at_start);
    let first = if is_form { [landing, None] } else { [Some(start.clone()), landing] };
    let mut starts = Vec::from_iter(first.into_iter().flatten());
    starts.extend(starts.is_empty().then_some(start).into_iter().chain(site.config().start.clone()));
    let listed = Vec::from_iter(seeds::from_sitemap(site.authoring.environment()).await.iter().map(path_of));
    let further =
        routes.into_iter().chain(listed).filter(|path| !is_risky_address(path)).map(|path| template::escape(&path));
    Ok(Entrance { further: further.collect(), site, sign_in, starts })
}

/// What somebody who has no sign-in flow types.
async fn credentials(
    authoring: &mut AuthoringSession,
    user: &str,
    account: &Account,
) -> Result<HashMap<String, String>> {
    let username = match account.has_username() {
        true => authoring.value(&account.name, "username", std::time::Duration::ZERO).await?,
        false => user.to_owned(),
    };
    let password = match authoring.secret(&account.secret)? {
        Some(own) => Some(own),
        None => authoring.secret(PASSWORD)?,
    };
    let secret = if account.person.is_some() { &account.secret } else { PASSWORD };
    let missing = || format!("{user} needs a password; put it in {secret}, in the environment, .env or the vault");
    let password = password.ok_or_else(|| Error::Request(missing()))?;
    Ok(HashMap::from([("username".to_owned(), username), ("password".to_owned(), password)]))
}

/// An app that is down is no bad input, and no empty app.
async fn open_front<'a>(site: &'a Site, start: &str, banner: &mut Option<Banner>) -> Result<(Visit<'a>, Inventory)> {
    let mut visit = site.visit_with(None).await?;
    let opening = async {
        visit.take(Action::goto(start)).await?;
        let front = visit.glance().await?;
        *banner = visit.close_banner(start, &front).await?;
        if front.banner.is_empty() { Ok(front) } else { visit.glance().await }
    };
    let front = outcome(opening.await)?
        .map_err(|why| trodden_browser::Error::Service(format!("the app cannot be reached: {why}")))?;
    Ok((visit, front))
}

/// By the person's own flow.
async fn sign_in_as(site: &mut Site, person: String, start: &str) -> Result<()> {
    let session = async |site: &mut Site| -> Result<_> {
        let (context, page) = site.authoring.user_context(Some(&person), site.authoring.context_options()).await?;
        Ok(context.save_session(&page, &[site.app.origin().ascii_serialization()], &site.authoring.deadline()).await?)
    };
    let mut sessions = vec![session(site).await?];
    let mut visit = site.visit_with(Some(&sessions[0])).await?;
    let renewed = match outcome(sign_in::rotates(&mut visit, start, &sessions[0]).await)? {
        Ok(true) => Some(visit.save_session().await?),
        _ => None,
    };
    drop(visit);
    if let Some(renewed) = renewed {
        sessions[0] = renewed;
        for _ in 1..AT_ONCE {
            sessions.push(session(site).await?);
        }
    }
    if let Ok(password) = site.authoring.value(&person, "password", std::time::Duration::ZERO).await {
        site.account.insert("password".to_owned(), password);
    }
    site.keep_sessions(sessions);
    site.person = Some(person);
    Ok(())
}
