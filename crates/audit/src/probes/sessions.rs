//! Probes of the session, its cookie, and the form that signs in.

use trodden_browser::Cookie;
use trodden_common::Result;
use trodden_explore::crawler::CrawledPage;
use trodden_explore::shield::{password_field, sign_out_by, way_to_sign_out};
use trodden_explore::visit::{Visit, VisitResult, WritePermit, outcome, passed};
use trodden_explore::wording::ByWording;
use trodden_explore::{address, sign_in};
use trodden_flow::{Action, CookieCheck, CookieStep, template};

use super::checks::refusal_of;
use crate::probes::checks::{PageChecks, no_sql_error};
use crate::probes::injection::{has_stayed, stand_in};
use crate::probes::inputs::{in_address, route_of};
use crate::probes::probe::{ELSEWHERE, Prober};
use crate::probes::vulnerability::{Vulnerability, Weakness};

pub async fn probe(prober: &Prober<'_>) -> Result<()> {
    if prober.person.is_none() {
        return Ok(());
    }
    let (page, form) = match outcome(guarded_page(prober).await)? {
        Ok(found) => found,
        Err(why) => {
            prober.lacks("the session", why);
            return Ok(());
        }
    };
    prober.part("the sign-in form".into(), probe_form(prober, &form)).await?;
    let mut cookie = None;
    prober.part("the session cookie".into(), async { probe_cookie(prober, page).await.map(|it| cookie = it) }).await?;
    // Last, since it ends the session that all probes share.
    prober.part("signing out".into(), probe_signing_out(prober, page, cookie.as_deref())).await
}

/// A page for which a visitor is asked for a password, and where that is asked.
async fn guarded_page<'a>(prober: &Prober<'a>) -> VisitResult<(&'a CrawledPage, String)> {
    let (app, mut visit) = (prober.app, prober.app.site.visit_with(None).await?);
    let mut fixed =
        Vec::from_iter(app.seen.iter().filter(|it| !address::names_record(&it.path) && !it.page.asks_password()));
    // A list's rows show best that the server has answered.
    fixed.sort_by_key(|seen| !seen.page.lists_records());
    for seen in fixed {
        prober.throttle().await;
        visit.open(&seen.path).await?;
        if visit.expect(password_field()).await? {
            return Ok((seen, app.site.path_of(&visit.look().await?.url).unwrap_or(seen.path.clone())));
        }
    }
    Err("no page asks a visitor for a password".into())
}

/// The name is nobody's, so no account is locked.
async fn probe_form(prober: &Prober<'_>, form: &str) -> VisitResult {
    let (site, route) = (&prober.app.site, route_of(form));
    if !site.account.contains_key("username") || !site.account.contains_key("password") {
        return Err("the person has no username or no password".into());
    }
    let own = |fault: Vulnerability| Vulnerability { person: prober.person.clone(), signs_in: true, ..fault };
    let mut visit = site.visit_with(None).await?;
    prober.throttle().await;
    let page = sign_in::submit(&mut visit, form, "trodden'{{unique}}@example.com").await?;
    visit.settle().await?;
    if let Some(complaint) = prober.new_sql_error(&mut visit).await? {
        let name = page.fields().find(|field| field.kind != "password").map(|field| field.key());
        let fault = Vulnerability::new(
            Weakness::SqlInjection,
            &route,
            name,
            format!("an apostrophe makes the page say: {complaint}"),
        );
        let check = visit.check_steps(no_sql_error()).await?;
        prober.report(&visit, own(fault), check);
    }
    for input in
        in_address(form).into_iter().filter(|input| input.usual.starts_with(['/']) || input.usual.starts_with("http"))
    {
        let (mut visit, address) = (site.visit_with(None).await?, format!("https://{ELSEWHERE}/"));
        prober.throttle().await;
        passed(sign_in::submit(&mut visit, &input.address_with(&address), "{{username}}").await)?;
        passed(visit.settle().await)?;
        if visit.was_sent_to(ELSEWHERE) {
            visit.steps.insert(0, stand_in());
            let fault = Vulnerability::new(
                Weakness::OpenRedirect,
                &route,
                Some(&input.name),
                format!("signing in leads to {address}"),
            );
            prober.report(&visit, own(fault), has_stayed());
        }
    }
    Ok(())
}

/// Gives the name of the cookie without which the page is refused.
async fn probe_cookie(prober: &Prober<'_>, page: &CrawledPage) -> VisitResult<Option<String>> {
    let site = &prober.app.site;
    let signed_in = async || {
        let mut visit = site.visit().await?;
        prober.throttle().await;
        visit.open(&page.path).await.map(|()| visit)
    };
    let cookies = signed_in().await?.cookies().await?;
    let mut forged = None;
    for cookie in &cookies {
        let (mut visit, name) = (signed_in().await?, template::escape(&cookie.name));
        visit.take(Action::Cookie(CookieStep { value: Some(String::new()), ..cookie_step(&name) })).await?;
        if opens_again(&mut visit, page).await? {
            continue;
        }
        let mut visit = signed_in().await?;
        visit.take(Action::Cookie(CookieStep { tamper: true, ..cookie_step(&name) })).await?;
        if !opens_again(&mut visit, page).await? {
            report_flags(prober, &signed_in().await?, cookie);
            return Ok(Some(cookie.name.clone()));
        }
        // It may only be a flag such as `logged_in`, beside the real one.
        forged.get_or_insert((visit, cookie));
    }
    let (mut visit, cookie) = forged.ok_or("the session is in no single cookie")?;
    report_flags(prober, &signed_in().await?, cookie);
    let evidence = format!("{} still opens, with one character of the cookie changed", page.path);
    let fault = Vulnerability::new(Weakness::SessionForged, "/", Some(&cookie.name), evidence);
    report_open(prober, &mut visit, page, fault).await.map(|()| Some(cookie.name.clone()))
}

fn report_flags(prober: &Prober<'_>, visit: &Visit<'_>, cookie: &Cookie) {
    let (has_tls, any) = (prober.app.site.app.scheme() == "https", CookieCheck::default());
    for (is_wrong, weakness, evidence, expect) in [
        (
            !cookie.http_only,
            Weakness::CookieForScripts,
            "it lacks HttpOnly",
            CookieCheck { http_only: Some(true), ..any },
        ),
        (
            has_tls && !cookie.secure,
            Weakness::CookieInTheClear,
            "it lacks Secure",
            CookieCheck { secure: Some(true), ..any },
        ),
        (
            cookie.is_cross_site(),
            Weakness::CookieForOtherSites,
            "it has SameSite=None",
            CookieCheck { cross_site: Some(false), ..any },
        ),
    ] {
        let check = Action::Cookie(CookieStep { expect, ..cookie_step(&template::escape(&cookie.name)) }).into();
        if is_wrong {
            prober.report_signed_in(
                visit,
                Vulnerability::new(weakness, "/", Some(&cookie.name), evidence.into()),
                vec![check],
            );
        }
    }
}

async fn probe_signing_out(prober: &Prober<'_>, page: &CrawledPage, cookie: Option<&str>) -> VisitResult {
    let way = way_to_sign_out(prober.app).await?;
    let (mut visit, name) = (prober.app.site.visit().await?, cookie.map(template::escape));
    prober.throttle().await;
    visit.open(&page.path).await?;
    if !visit.shows(page).await? {
        return Err("the session has ended already".into());
    } else if let Some(name) = &name {
        visit.take(Action::Cookie(CookieStep { variable: Some("session".into()), ..cookie_step(name) })).await?;
    }
    visit.permit(WritePermit::SigningIn);
    sign_out_by(&mut visit, &way).await?;
    let waiting = visit.wait_step().await?;
    visit.steps.push(waiting);
    if opens_again(&mut visit, page).await? {
        let fault = Vulnerability::new(Weakness::SignOutIgnored, "/", None, format!("{} still opens", page.path));
        return report_open(prober, &mut visit, page, fault).await;
    }
    let Some(name) = name else { return Ok(()) };
    visit.take(Action::Cookie(CookieStep { value: Some("{{session}}".into()), ..cookie_step(&name) })).await?;
    if opens_again(&mut visit, page).await? {
        let fault = Vulnerability::new(
            Weakness::SessionReplayed,
            "/",
            cookie,
            format!("{} opens with the old cookie", page.path),
        );
        report_open(prober, &mut visit, page, fault).await?;
    }
    Ok(())
}

async fn opens_again(visit: &mut Visit<'_>, page: &CrawledPage) -> VisitResult<bool> {
    visit.take(Action::goto("about:blank")).await?;
    // Without the reload the page might come from the browser's cache, which would say nothing of the session.
    for step in [Action::goto(&page.path), Action::Reload {}] {
        if passed(visit.take(step).await)?.is_none() {
            return Ok(false);
        }
    }
    visit.settle().await?;
    visit.shows(page).await
}

async fn report_open(
    prober: &Prober<'_>,
    visit: &mut Visit<'_>,
    page: &CrawledPage,
    fault: Vulnerability,
) -> VisitResult {
    let check = visit.check_steps(refusal_of(&page.path)).await?;
    prober.report_signed_in(visit, fault, check);
    Ok(())
}

fn cookie_step(name: &str) -> CookieStep {
    CookieStep { name: name.to_owned(), ..CookieStep::default() }
}
