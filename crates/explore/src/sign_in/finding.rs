//! Finding the form that signs in: on the start page, behind one of its controls, or after a page that asks for the name.

use trodden_flow::Action;
use trodden_page_model::inventory::{Control, Field, Inventory, Landmark};
use trodden_traffic::words::SIGN_IN;

use super::{refuse_at_rate_limit, send};
use crate::address::{ids_in, opening};
use crate::controls::{self, is_pointless, is_risky, signature, words_in_address};
use crate::visit::{Visit, VisitResult, passed};

pub const NO_FORM: &str = "no form asks for a password; give the address of the page that does";
const MOST_TRIES: usize = 12;

/// The fields of the shortest form that has one password. A form for a new account has more.
pub fn password_form(page: &Inventory) -> Option<&[Field]> {
    let count = |fields: &[Field], kinds: &[&str]| fields.iter().filter(|it| kinds.contains(&&*it.kind)).count();
    let forms = page.forms.iter().map(|form| &form.fields[..]).filter(|fields| count(fields, &["password"]) == 1);
    let forms = forms.filter(|fields| count(fields, &["text", "email", "tel", "textarea"]) <= 2);
    forms.min_by_key(|fields| {
        (fields.iter().any(|it| it.hint.contains("new-password")), count(fields, &["text", "email", "tel"]) != 1)
    })
}

/// A form with nothing but a name. It is sent only where more than that speaks for it, since a newsletter's looks the same.
fn name_form(page: &Inventory, is_expected: bool) -> Option<&[Field]> {
    let is_lone = |fields: &&[Field]| {
        let mut typed = fields.iter().filter(|it| it.kind != "checkbox" && it.kind != "select");
        matches!((typed.next(), typed.next()), (Some(only), None) if matches!(&*only.kind, "text" | "email" | "tel"))
    };
    let fields = page.forms.iter().map(|form| &form.fields[..]).find(is_lone)?;
    let is_all = page.controls.iter().filter(|it| !it.is_hidden).count() <= 8 && page.lists.is_empty();
    (is_expected || is_all || fields.iter().any(|it| it.hint.contains("username"))).then_some(fields)
}

fn says_sign_in(control: &Control) -> bool {
    SIGN_IN.are_said_in(&control.name)
        || control.url.as_deref().is_some_and(|url| SIGN_IN.are_said_in(&words_in_address(url)))
}

/// Gives the page that asks for the password, and whether the name has been given on the way.
pub async fn find_form(visit: &mut Visit<'_>, front: Inventory, username: &str) -> VisitResult<(Inventory, bool)> {
    let start = visit.steps.clone();
    let is_fit = |it: &&Control| {
        let is_here = it.url.as_deref().is_none_or(|url| {
            visit.site.path_of(url).is_some_and(|path| ids_in(path.split('?').next().unwrap_or_default()).is_empty())
        });
        is_here
            && !it.submits
            && !is_pointless(it)
            && !it.is_row_action
            && (says_sign_in(it) || !is_risky(it))
            && (!it.is_hidden || it.url.is_some())
    };
    let mut ways = Vec::from_iter(front.controls.iter().filter(is_fit));
    // With no word to go by, it is mostly at the far end of the first line.
    ways.sort_by_key(|it| {
        (
            !says_sign_in(it),
            it.is_hidden,
            it.area != Landmark::Navigation && !it.is_prominent,
            it.place[1] / 80,
            -it.place[0],
        )
    });
    ways.dedup_by_key(|it| signature(it));
    let mut page = front.clone();
    for (number, way) in [None].into_iter().chain(ways.into_iter().map(Some)).take(MOST_TRIES).enumerate() {
        if let Some(way) = way {
            let Some(reached) = passed(follow(visit, &start, way, number == 1).await)? else { continue };
            page = reached;
        }
        refuse_at_rate_limit(visit, &page)?;
        let is_expected = way.is_some_and(says_sign_in) || SIGN_IN.are_said_in(&words_in_address(&page.url));
        let has_link =
            way.is_none() && front.controls.iter().any(|it| it.url.is_some() && says_sign_in(it)) && !is_expected;
        if password_form(&page)
            .is_some_and(|fields| !has_link || fields.iter().filter(|it| it.kind != "checkbox").count() <= 2)
        {
            return Ok((page, false));
        } else if let Some(fields) = name_form(&page, is_expected).filter(|_| !has_link) {
            let name = fields.iter().filter(|it| it.kind != "checkbox" && it.kind != "select").map(|it| (it, username));
            send(visit, &page, fields, name).await?;
            let next = visit.look_beyond(&page).await?;
            refuse_at_rate_limit(visit, &next)?;
            return if password_form(&next).is_some() { Ok((next, true)) } else { Err(NO_FORM.into()) };
        }
    }
    Err(NO_FORM.into())
}

async fn follow(
    visit: &mut Visit<'_>,
    start: &[trodden_flow::Step],
    way: &Control,
    is_at_start: bool,
) -> VisitResult<Inventory> {
    visit.cut();
    match way.url.as_deref().and_then(|url| visit.site.path_of(url)) {
        Some(path) => visit.replay(&opening(&path)).await?,
        None => {
            if is_at_start {
                visit.steps = start.to_vec();
            } else {
                visit.replay(start).await?;
            }
            let page = visit.glance().await?;
            let target = visit.target_of(controls::find(&page, way).ok_or("it has gone")?).await?;
            visit
                .attempt(Action::click(&target).into(), Some(crate::visit::brief()))
                .await?
                .map_err(|error| visit.miss(error))?;
        }
    }
    visit.glance().await
}
