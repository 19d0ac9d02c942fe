//! Getting through the app's sign-in form, in any language.

mod finding;

use std::cell::Cell;
use std::time::{Duration, Instant};

use trodden_common::{Error, Result};
use trodden_flow::{Action, Expect, Step};
use trodden_page_model::inventory::{Field, Inventory};
use trodden_traffic::words::RATE_LIMIT;

use self::finding::{find_form, password_form};
use crate::address::{opening, page_key, template_of};
use crate::senders::senders;
use crate::signs::signs;
use crate::visit::{AT_ONCE, Site, Visit, VisitError, VisitResult, WritePermit, outcome};
use crate::wording::{ByWording, Purpose};

const LONGEST_SIGN_IN: Duration = Duration::from_secs(8);
/// Apps limit how often somebody may sign in.
const MOST_RENEWALS: usize = 6;

pub struct SignIn {
    /// From opening the app to the sign that it worked. Empty if a flow of the user's signs in.
    pub steps: Vec<Step>,
    /// The page that asks for the password.
    pub form: Inventory,
    /// The path that it leads to.
    pub landing: Option<String>,
    /// The start page leads to the form, also for somebody who is signed in.
    pub is_at_start: bool,
    renewals: Cell<usize>,
}

impl SignIn {
    /// For somebody whose own flow has signed in. `front` is what a visitor sees.
    pub fn by_flow(front: Inventory) -> Self {
        Self { steps: Vec::new(), form: front, landing: None, is_at_start: false, renewals: Cell::new(0) }
    }

    /// True if the page has the form that signs in. A page with some other password field is none.
    pub fn is_asked_on(&self, page: &Inventory) -> bool {
        let keys = |page: &Inventory| Some(Vec::from_iter(password_form(page)?.iter().map(|it| it.key().to_owned())));
        keys(page).is_some() && keys(page) == keys(&self.form)
    }

    /// True for a page that is known to bring up the form, which may end the session or count against a limit.
    pub fn is_behind(&self, path: &str) -> bool {
        let opens = |it: &Step| matches!(&it.action, Action::Goto(goto) if page_key(&goto.url) == page_key(path));
        self.is_at_start && self.steps.first().is_some_and(opens)
    }

    /// The visit is signed in, and is so afterwards too, although the form's page may end a session.
    async fn is_reached_from(&self, start: &str, visit: &mut Visit<'_>) -> VisitResult<bool> {
        let site = visit.site;
        let is_form = |path: &str| site.path_of(&self.form.url).is_some_and(|it| template_of(&it) == template_of(path));
        let Some(landing) = self.landing.as_ref().filter(|it| !is_form(start) && page_key(it) != page_key(start))
        else {
            return Ok(is_form(start));
        };
        visit.replay(&opening(start)).await?;
        if !site.path_of(&visit.glance().await?.url).is_some_and(|path| is_form(&path)) {
            return Ok(false);
        }
        visit.replay(&opening(landing)).await?;
        if self.is_asked_on(&visit.glance().await?) {
            visit.replay(&self.steps).await?;
        }
        Ok(true)
    }

    /// Signs in again if `page` shows that the visit's session has ended. False if it goes on.
    pub async fn renew_if_ended(&self, visit: &mut Visit<'_>, page: &Inventory) -> VisitResult<bool> {
        let Some(landing) = self.landing.as_ref().filter(|_| self.is_asked_on(page)) else { return Ok(false) };
        // An app may show its form to somebody who is signed in, too.
        let (steps, here) = (visit.cut(), visit.site.path_of(&page.url).unwrap_or_default());
        let was_asked_for =
            steps.iter().any(|it| matches!(&it.action, Action::Goto(goto) if page_key(&goto.url) == page_key(&here)));
        let mut has_ended = !was_asked_for || page_key(landing) == page_key(&here);
        if has_ended {
            visit.replay(&opening(landing)).await?;
            has_ended = self.is_asked_on(&visit.glance().await?);
        }
        if has_ended && visit.take_renewed_session().await? {
            visit.replay(&opening(landing)).await?;
            if !self.is_asked_on(&visit.glance().await?) {
                visit.cut();
                return Ok(true);
            }
        }
        if has_ended && self.renewals.replace(self.renewals.get() + 1) < MOST_RENEWALS {
            visit.permit(WritePermit::SigningIn);
            visit.replay(&self.steps).await?;
            visit.share_session().await?;
            visit.cut();
            return Ok(true);
        }
        Err(if has_ended { "the session has ended" } else { "it leads to the sign-in form" }.into())
    }
}

/// `visit` has opened the start page, which is `front`. Gives what it has learnt, and the session.
pub async fn sign_in(
    mut visit: Visit<'_>,
    start: &str,
    front: Inventory,
) -> Result<(SignIn, Vec<trodden_browser::SavedSession>)> {
    let site = visit.site;
    let signing = async {
        let form = submit_from(&mut visit, front, "{{username}}").await?;
        let landing = confirm(&mut visit, &form).await?;
        let mut sign_in = SignIn { steps: visit.cut(), form, landing, is_at_start: false, renewals: Cell::new(0) };
        sign_in.is_at_start = sign_in.is_reached_from(start, &mut visit).await?;
        Ok(sign_in)
    };
    let failed = |why| Error::Request(format!("{} could not sign in: {why}", site.account["username"]));
    let sign_in = outcome(signing.await)?.map_err(failed)?;
    let mut sessions = vec![visit.save_session().await?];
    if outcome(rotates(&mut visit, sign_in.landing.as_deref().unwrap_or("/"), &sessions[0]).await)? == Ok(true) {
        sessions[0] = visit.save_session().await?;
        sessions.extend(outcome(sessions_by(site, &sign_in.steps).await)?.map_err(failed)?);
    }
    Ok((sign_in, sessions))
}

/// True if opening the app exchanges a token of the session for another.
pub async fn rotates(visit: &mut Visit<'_>, page: &str, session: &trodden_browser::SavedSession) -> VisitResult<bool> {
    visit.replay(&[Action::goto("about:blank").into(), Action::goto(page).into()]).await?;
    visit.glance().await?;
    Ok(visit.has_renewed(session))
}

/// One for each further visit that is open at once.
async fn sessions_by(site: &Site, steps: &[Step]) -> VisitResult<Vec<trodden_browser::SavedSession>> {
    let session = async |_| {
        let mut visit = site.visit_with(None).await?;
        visit.permit(WritePermit::SigningIn);
        visit.replay(steps).await?;
        visit.glance().await?;
        Ok(visit.save_session().await?)
    };
    futures_util::future::try_join_all((1..AT_ONCE).map(session)).await
}

/// Gives the page on which the password was typed.
pub async fn submit(visit: &mut Visit<'_>, start: &str, username: &str) -> VisitResult<Inventory> {
    visit.take(Action::goto(start)).await?;
    let front = visit.glance().await?;
    submit_from(visit, front, username).await
}

async fn submit_from(visit: &mut Visit<'_>, front: Inventory, username: &str) -> VisitResult<Inventory> {
    let (page, is_name_given) = find_form(visit, front, username).await?;
    let fields = password_form(&page).ok_or(finding::NO_FORM)?;
    let is_name =
        |it: &&Field| matches!(it.kind.as_str(), "text" | "email" | "tel") && (it.value.is_empty() || !is_name_given);
    let (name, password) = (fields.iter().find(is_name), fields.iter().find(|it| it.kind == "password"));
    let entries = [(name, username), (password, "{{password}}")];
    send(visit, &page, fields, entries.into_iter().filter_map(|(field, value)| Some((field?, value)))).await?;
    Ok(page)
}

/// Fills the entries into the form that has `fields`, and sends it.
async fn send<'a>(
    visit: &mut Visit<'_>,
    blank: &Inventory,
    fields: &[Field],
    entries: impl Iterator<Item = (&'a Field, &'a str)>,
) -> VisitResult {
    visit.permit(WritePermit::SigningIn);
    for (field, value) in entries {
        visit.take(Action::fill(&field.target, value)).await?;
    }
    let page = visit.glance().await?;
    let buttons = senders(blank, &page, fields);
    // A button for another way of signing in may be in the same form, and mostly says more.
    let says_so = |it: &trodden_page_model::inventory::Control| {
        trodden_traffic::words::SIGN_IN.are_said_in(&it.name) && it.name.split_whitespace().count() <= 3
    };
    let best = buttons.iter().min_by_key(|(rank, it)| rank - 3 * i32::from(says_so(it)));
    match best.filter(|(rank, it)| *rank <= 4 || says_so(it)) {
        Some((_, button)) => {
            let target = visit.target_of(button).await?;
            visit.click(&target).await
        }
        None => visit.take(Action::press("Enter")).await,
    }
}

async fn confirm(visit: &mut Visit<'_>, form: &Inventory) -> VisitResult<Option<String>> {
    let began = Instant::now();
    let asked = password_form(form).and_then(|fields| fields.iter().find(|it| it.kind == "password")).map(Field::key);
    loop {
        let page = visit.look().await?;
        let complaint = page.messages.iter().find(|message| !form.messages.contains(message));
        let asks_again = password_form(&page).is_some_and(|fields| fields.iter().any(|it| Some(it.key()) == asked));
        refuse_at_rate_limit(visit, &page)?;
        if visit.site.path_of(&page.url).is_none() {
            return Err(
                "it leads to another site; record a sign-in flow, and name it under `people` in trodden.yaml".into()
            );
        } else if !asks_again && page.status < 400 && (page.controls.len() > 1 || began.elapsed() > LONGEST_SIGN_IN / 2)
        {
            let sign_out = page.controls_for(Purpose::SignOut).filter_map(|it| it.target.clone()).map(Expect::visible);
            // What greets somebody, or lists their records, is different tomorrow.
            let menus = page.controls.iter().filter(|it| {
                it.area == trodden_page_model::inventory::Landmark::Navigation
                    && !it.name.contains(|c: char| c.is_ascii_digit())
            });
            let menus = menus
                .filter(|it| !form.controls.iter().any(|old| old.name.contains(&it.name)))
                .filter_map(|it| it.target.clone())
                .take(3);
            visit
                .expect_some(sign_out.chain(menus.map(Expect::visible)).chain(signs(form, &page, &[])).collect(), 1)
                .await?;
            return Ok(visit.site.path_of(&page.url));
        } else if complaint.is_some() || page.status >= 400 || began.elapsed() > LONGEST_SIGN_IN {
            let said = complaint.map(|message| format!(", and says \"{message}\"")).unwrap_or_default();
            return Err(VisitError::Step(format!(
                "the page still asks for a password{said}; check the name and the password"
            )));
        }
    }
}

/// Trying again would only make the wait longer, and says nothing of the password.
pub fn refuse_at_rate_limit(visit: &Visit<'_>, page: &Inventory) -> VisitResult {
    let is_refused = page.status == 429 || visit.log().failed_requests.iter().any(|it| it.status() == Some(429));
    if is_refused || page.messages.iter().any(|it| RATE_LIMIT.are_said_in(it)) {
        visit.site.has_met_rate_limit.set(true);
        return Err(
            "the app limits how often its sign-in is used, and that limit is reached; wait, and try again".into()
        );
    }
    Ok(())
}
