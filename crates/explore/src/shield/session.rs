//! Signing in and out, and the pages that need it.

use std::collections::HashSet;

use trodden_common::Result;
use trodden_flow::{Action, Expect, Step, Target};
use trodden_page_model::inventory::{Control, Inventory};

use crate::address::names_record;
use crate::crawler::Explored;
use crate::shield::pages::area_of;
use crate::shield::plan::{Draft, ProbeResults, Topic};
use crate::sign_in::SignIn;
use crate::visit::{Visit, VisitResult, outcome};
use crate::wording::{ByWording, Purpose};
use crate::writes::WritePermit;

pub const AREA: &str = "account";
pub const SIGN_IN: &str = "session sign in";
const MOST_GUARDED_PAGES: usize = 12;

pub async fn probed(app: &Explored, sign_in: &SignIn) -> Result<ProbeResults> {
    let mut probed = ProbeResults::default();
    let draft = |key: &str, name: &str, goal: &str, steps| {
        Draft::new(Topic::Session, AREA, key, name.to_owned(), goal.to_owned(), steps)
    };
    if !sign_in.steps.is_empty() {
        let signing_in = draft("sign in", "Sign in", "The right password opens the app", sign_in.steps.clone());
        probed.drafts.push(Draft { is_signed_in: false, ..signing_in });
    }
    let guarded = match outcome(guarded_pages(app).await)? {
        Ok((paths, steps)) => {
            let closed = draft(
                "guarded",
                "Pages need a sign-in",
                "A visitor who opens any of these is asked for a password",
                steps,
            );
            probed.drafts.push(Draft { is_signed_in: false, ..closed });
            paths.into_iter().next()
        }
        Err(why) => {
            probed.lacks("pages that need a sign-in", why);
            None
        }
    };
    match outcome(sign_out(app, sign_in, guarded).await)? {
        Ok(steps) => probed.drafts.push(draft(
            "sign out",
            "Signing out ends the session",
            "Afterwards the app asks for a password again",
            steps,
        )),
        Err(why) => probed.lacks("signing out", why),
    }
    Ok(probed)
}

pub fn password_field() -> Expect {
    Expect::visible(Target::by_css("input[type=password]").first())
}

/// The last page must not be on show any more, or its password field would pass for this one's.
async fn open_anew(visit: &mut Visit<'_>, path: &str) -> VisitResult<Inventory> {
    if !visit.is_blank() {
        visit.take(Action::goto("about:blank")).await?;
    }
    visit.take(Action::goto(path)).await?;
    visit.look().await
}

async fn guarded_pages(app: &Explored) -> VisitResult<(Vec<String>, Vec<Step>)> {
    let mut visit = app.site.visit_with(None).await?;
    let fixed = app.seen.iter().filter(|seen| {
        !seen.lead.is_link_only && seen.lead.data.is_empty() && !names_record(&seen.path) && !seen.page.asks_password()
    });
    let (mut paths, mut areas) = (Vec::new(), HashSet::new());
    for seen in fixed.filter(|seen| areas.insert(area_of(&app.seen, &seen.path))).take(MOST_GUARDED_PAGES) {
        let noted = visit.steps.len();
        if open_anew(&mut visit, &seen.path).await?.asks_password() && visit.expect_now(password_field()).await? {
            paths.push(seen.path.clone());
        } else {
            visit.steps.truncate(noted);
        }
    }
    if paths.is_empty() { Err("none asks a visitor for a password".into()) } else { Ok((paths, visit.cut())) }
}

pub fn way_to_sign_out(app: &Explored) -> Option<Vec<Step>> {
    let sign_out = |page: &Inventory| page.controls_for(Purpose::SignOut).find_map(Control::click);
    app.seen.iter().filter(|seen| seen.lead.data.is_empty()).find_map(|seen| {
        let in_menu = || seen.reactions.iter().find_map(|it| Some(vec![it.control.click()?, sign_out(&it.after)?]));
        Some([seen.route(), sign_out(&seen.page).map(|click| vec![click]).or_else(in_menu)?].concat())
    })
}

pub async fn sign_out_by(visit: &mut Visit<'_>, route: &[Step]) -> VisitResult {
    visit.replay(route).await?;
    let page = visit.look().await?;
    if let Some(confirm) = page
        .controls_for(Purpose::SignOut)
        .find(|it| it.submits && !page.asks_password())
        .and_then(|it| it.target.as_ref())
    {
        visit.click(confirm).await?;
    }
    // Leaving at once could cut off the request that ends the session.
    visit.expect_now(password_field()).await.map(drop)
}

async fn sign_out(app: &Explored, sign_in: &SignIn, guarded: Option<String>) -> VisitResult<Vec<Step>> {
    let route = way_to_sign_out(app).ok_or("no control was found that signs out")?;

    // With a session of its own, so that the one that all other probes share goes on.
    let mut visit = app.site.visit_with(app.site.session.as_ref().filter(|_| sign_in.steps.is_empty())).await?;
    visit.permit(WritePermit::SigningIn);
    visit.replay(&sign_in.steps).await?;
    visit.look().await?;
    visit.cut();
    sign_out_by(&mut visit, &route).await?;
    match guarded {
        Some(path) => {
            open_anew(&mut visit, &path).await?;
            if visit.expect(password_field()).await? {
                Ok(visit.cut())
            } else {
                Err("the session goes on afterwards".into())
            }
        }
        None => Err("no page shows whether the session has ended".into()),
    }
}
