//! Finding the app's sign-in form, and getting through it.

use std::time::{Duration, Instant};

use trodden_common::{Error, Result};
use trodden_flow::{Action, Expect, Step};
use trodden_page_model::inventory::Inventory;

use crate::signs::signs;
use crate::visit::{Site, Visit, VisitError, VisitResult, outcome};
use crate::wording::{ByWording, Purpose};
use crate::writes::WritePermit;

const LONGEST_SIGN_IN: Duration = Duration::from_secs(8);

pub struct SignIn {
    /// From opening the app to the sign that it worked. Empty if a flow of the user's signs in.
    pub steps: Vec<Step>,
    /// The page that asks for the password.
    pub form: Inventory,
    /// The path that it leads to.
    pub landing: Option<String>,
}

/// Leaves the session in `site`.
pub async fn sign_in(site: &mut Site, start: &str) -> Result<SignIn> {
    let mut visit = site.visit_with(None).await?;
    let form = outcome(submit(&mut visit, start, "{{username}}").await)?;
    let confirmed = match form {
        Ok(form) => outcome(confirm(&mut visit, &form).await)?.map(|landing| (form, landing)),
        Err(why) => Err(why),
    };
    let (form, landing) =
        confirmed.map_err(|why| Error::Request(format!("{} could not sign in: {why}", site.account["username"])))?;
    let (steps, session) = (visit.cut(), visit.save_session().await?);
    drop(visit);
    site.session = Some(session);
    Ok(SignIn { steps, form, landing })
}

/// Gives the page on which the password was typed. The name may be asked for on a page before it.
pub async fn submit(visit: &mut Visit<'_>, start: &str, username: &str) -> VisitResult<Inventory> {
    visit.take(Action::goto(start)).await?;
    let mut page = visit.look().await?;
    let link = page.controls_for(Purpose::SignIn).find(|control| !control.submits).and_then(|link| link.target.clone());
    if let Some(link) = link.filter(|_| !page.asks_password()) {
        visit.click(&link).await?;
        page = visit.look().await?;
    }
    visit.permit(WritePermit::SigningIn);
    for is_second_page in [false, true] {
        let asks =
            |form: &&trodden_page_model::inventory::Form| form.fields.iter().any(|field| field.kind == "password");
        let form =
            page.forms.iter().find(asks).or(page.main_form().filter(|form| form.fields.len() <= 2 && !is_second_page));
        let fields = &form.ok_or("no form asks for a password; give the address of the page that does")?.fields;
        let name = fields.iter().find(|field| matches!(field.kind.as_str(), "text" | "email" | "tel"));
        let password = fields.iter().find(|field| field.kind == "password");
        let is_name = |field: &&trodden_page_model::inventory::Field| {
            trodden_common::pattern("(?i)user|mail|login").is_match(&format!("{} {}", field.label, field.name))
        };
        if password.is_none()
            && name
                .filter(is_name)
                .filter(|_| {
                    page.controls_for(Purpose::Submit)
                        .any(|it| Purpose::SignIn.is_served_by(it) || Purpose::Submit.rank(it) == Some(2))
                })
                .is_none()
        {
            break;
        }
        for (field, value) in [(name.filter(|_| !is_second_page), username), (password, "{{password}}")] {
            if let Some(field) = field {
                visit.take(Action::fill(&field.target, value)).await?;
            }
        }
        let button = page.controls_for(Purpose::SignIn).find(|control| control.url.is_none()).or(page.submit());
        match button.and_then(|button| button.target.as_ref()) {
            Some(button) => visit.click(button).await?,
            None => visit.take(Action::press("Enter")).await?,
        }
        if password.is_some() {
            return Ok(page);
        }
        page = visit.look().await?;
    }
    Err("no form asks for a password; give the address of the page that does".into())
}

async fn confirm(visit: &mut Visit<'_>, form: &Inventory) -> VisitResult<Option<String>> {
    let began = Instant::now();
    loop {
        let page = visit.look().await?;
        let complaint = page.messages.iter().find(|message| !form.messages.contains(message));
        if visit.site.path_of(&page.url).is_none() {
            return Err(
                "it leads to another site; record a sign-in flow, and name it under `people` in trodden.yaml".into()
            );
        } else if !page.asks_password() {
            let sign_out =
                page.controls_for(Purpose::SignOut).filter_map(|it| it.target.as_ref()).cloned().map(Expect::visible);
            visit.expect_some(sign_out.chain(signs(form, &page, &[])).collect(), 1).await?;
            return Ok(visit.site.path_of(&page.url));
        } else if complaint.is_some() || began.elapsed() > LONGEST_SIGN_IN {
            let said = complaint.map(|message| format!(", and says \"{message}\"")).unwrap_or_default();
            return Err(VisitError::Step(format!("the page still asks for a password{said}; check TRODDEN_PASSWORD")));
        }
    }
}
