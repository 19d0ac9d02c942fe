//! Probes of the session, its cookie, and the form that signs in.

use serde_json::json;
use trodden_browser::Cookie;
use trodden_engine::Result;
use trodden_flow::template;

use super::access::refusal_of;
use super::injection::{has_stayed, stand_in};
use super::inputs::{in_address, route_of};
use super::probe::{ELSEWHERE, Prober, briefly};
use super::{Vulnerability, Weakness};
use crate::explore::crawl::CrawledPage;
use crate::explore::visit::{Visit, VisitResult, outcome, passed};
use crate::explore::writes::WritePermit;
use crate::explore::{address, sign_in};
use crate::shield::{sign_out_by, way_to_sign_out};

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
        prober.lock().await;
        visit.open(&seen.path).await?;
        if visit.expect(json!({ "css": "input[type=password]", "nth": 0 })).await? {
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
    prober.lock().await;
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
        let check = visit.checking_sql().await?;
        prober.report(&visit, own(fault), check);
    }
    for input in
        in_address(form).into_iter().filter(|input| input.usual.starts_with(['/']) || input.usual.starts_with("http"))
    {
        let (mut visit, address) = (site.visit_with(None).await?, format!("https://{ELSEWHERE}/"));
        prober.lock().await;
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
        prober.lock().await;
        visit.open(&page.path).await.map(|()| visit)
    };
    let cookies = signed_in().await?.cookies().await?;
    let mut forged = None;
    for cookie in &cookies {
        let (mut visit, name) = (signed_in().await?, template::escape(&cookie.name));
        visit.take(json!({ "cookie": { "name": name, "value": "" } })).await?;
        if opens_again(&mut visit, page).await? {
            continue;
        }
        let mut visit = signed_in().await?;
        visit.take(json!({ "cookie": { "name": name, "tamper": true } })).await?;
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
    let has_tls = prober.app.site.app.scheme() == "https";
    for (is_wrong, weakness, evidence, flag, wanted) in [
        (!cookie.http_only, Weakness::CookieForScripts, "it lacks HttpOnly", "http_only", true),
        (has_tls && !cookie.secure, Weakness::CookieInTheClear, "it lacks Secure", "secure", true),
        (cookie.is_cross_site(), Weakness::CookieForOtherSites, "it has SameSite=None", "cross_site", false),
    ] {
        let check = json!({ "cookie": { "name": template::escape(&cookie.name), "expect": { flag: wanted } } });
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
    let way = way_to_sign_out(prober.app).ok_or("no control was found that signs out")?;
    let (mut visit, name) = (prober.app.site.visit().await?, cookie.map(template::escape));
    prober.lock().await;
    visit.open(&page.path).await?;
    if !visit.shows(page).await? {
        return Err("the session has ended already".into());
    } else if let Some(name) = &name {
        visit.take(json!({ "cookie": { "name": name, "as": "session" } })).await?;
    }
    visit.permit(WritePermit::SigningIn);
    sign_out_by(&mut visit, &way).await?;
    let waiting = visit.waiting().await?;
    visit.steps.push(crate::explore::visit::step(waiting));
    if opens_again(&mut visit, page).await? {
        let fault = Vulnerability::new(Weakness::SignOutIgnored, "/", None, format!("{} still opens", page.path));
        return report_open(prober, &mut visit, page, fault).await;
    }
    let Some(name) = name else { return Ok(()) };
    visit.take(json!({ "cookie": { "name": name, "value": "{{session}}" } })).await?;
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
    visit.take(json!({ "goto": "about:blank" })).await?;
    // Without the reload the page might come from the browser's cache, which would say nothing of the session.
    for step in [json!({ "goto": page.path }), json!("reload")] {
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
    let check = vec![visit.waiting().await?, briefly(refusal_of(&page.path))];
    prober.report_signed_in(visit, fault, check);
    Ok(())
}
