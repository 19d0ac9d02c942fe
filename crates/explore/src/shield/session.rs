//! Signing out, and the records that a visitor does not see.

use std::collections::HashSet;
use std::rc::Rc;

use trodden_common::Result;
use trodden_flow::{Action, Expect, Hover, Message, Mock, Requests, Step, Target};
use trodden_page_model::inventory::{Control, Inventory};

use trodden_traffic::RecordState;

use crate::address::{names_record, opening, page_key, subject_of};
use crate::controls::is_of_other_run;
use crate::crawler::{CrawledPage, Explored};
use crate::learn::Kind;
use crate::shield::lists::first_key;
use crate::shield::plan::{Draft, ProbeResults, Topic};
use crate::shield::records;
use crate::sign_in::{SignIn, refuse_at_rate_limit};
use crate::signs::signs;
use crate::visit::{Visit, VisitResult, WritePermit, outcome, passed};
use crate::wording::{ByWording, Purpose};

pub const AREA: &str = "account";
/// Somebody in trodden.yaml who never signs in.
pub const VISITOR: &str = "visitor";
const MOST_LISTS: usize = 5;
/// So many kinds are tried for one whose page is not public.
const MOST_OWN_RECORDS: usize = 2;
const STAND_IN: &str = "The sign-in page";

/// A page that shows something only to somebody who is signed in.
struct Guarded {
    /// To the page, and storing a record's text there, or else expecting a sign of it.
    reading: Vec<Step>,
    /// To the page, and expecting what a visitor gets in the place of that.
    refusal: Vec<Step>,
    /// The sign-in page, if the server sends a visitor there.
    sent_to: Option<String>,
}

pub async fn probed(app: &Explored, sign_in: &SignIn, kinds: &[Rc<Kind>]) -> Result<ProbeResults> {
    let mut probed = ProbeResults::default();
    let draft = |key: &str, name: &str, goal: &str, steps| {
        Draft::new(Topic::Session, AREA, key, name.to_owned(), goal.to_owned(), steps)
    };
    let has_address = |kind: &&Rc<Kind>| kind.page_at.as_ref().is_some_and(|path| kind.is_named_in(path));
    let removable = kinds.iter().filter(|it| it.parent.is_none() && it.deleting().is_some()).filter(has_address);
    for kind in removable.take(MOST_OWN_RECORDS) {
        if let Ok(Some(guarded)) = outcome(guard_of_own(app, sign_in, kind).await)? {
            let sparing = guarded.sent_to.as_deref().map(stand_in);
            let steps = [Action::as_person(VISITOR).into()].into_iter().chain(sparing).chain(guarded.refusal);
            let name = format!("A visitor cannot open a new {}", kind.noun);
            let goal = "Its own address shows nothing of it to somebody who is not signed in";
            probed.drafts.push(Draft {
                parts: records::parts_of(Some(kind)),
                writes: vec![records::area_of(kind)],
                rank: Topic::Actions.rank(),
                ..draft("own record", &name, goal, steps.collect())
            });
            break;
        }
    }
    let guarded = match outcome(guarded_pages(app, sign_in).await)? {
        Ok(guarded) => guarded,
        Err(why) => {
            probed.lacks("signing out, and what a visitor sees", why);
            return Ok(probed);
        }
    };
    let sparing = Vec::from_iter(guarded.iter().find_map(|it| it.sent_to.as_deref()).map(stand_in));
    let readings = guarded.iter().flat_map(|it| it.reading.clone()).chain([Action::as_person(VISITOR).into()]);
    let steps = readings.chain(sparing.clone()).chain(guarded.iter().flat_map(|it| it.refusal.clone()));
    probed.drafts.push(draft(
        "guarded",
        "A visitor sees no records",
        "What these pages show after signing in, they show to nobody else",
        steps.collect(),
    ));
    match outcome(sign_out(app, sign_in, &guarded[0]).await)? {
        Ok(leaving) => {
            let steps = [&guarded[0].reading[..], &sparing, &leaving, &guarded[0].refusal].concat();
            let goal = "Afterwards a page no longer shows what it did";
            probed.drafts.push(Draft {
                has_own_session: true,
                ..draft("sign out", "Signing out ends the session", goal, steps)
            });
        }
        Err(why) => probed.lacks("signing out", why),
    }
    Ok(probed)
}

pub fn password_field() -> Expect {
    Expect::visible(Target::by_css("input[type=password]").first())
}

fn stand_in(path: &str) -> Step {
    let requests = Requests { url: path.into(), method: Some(trodden_flow::Method::Get), operation: None };
    let message = Message { body: Some(STAND_IN.into()), ..Message::default() };
    let intent = Some("An app may limit how often its sign-in page is opened".into());
    Step { intent, ..Action::Mock(Mock { requests, message, ..Mock::default() }).into() }
}

async fn guarded_pages(app: &Explored, sign_in: &SignIn) -> VisitResult<Vec<Guarded>> {
    let is_fixed = |seen: &&CrawledPage| {
        !seen.lead.is_link_only && seen.lead.data.is_empty() && !names_record(&seen.path) && !seen.page.asks_password()
    };
    let has_record = |seen: &CrawledPage| {
        seen.page.list().and_then(|it| it.keys.texts.first()).is_some_and(|it| it.len() > 3 && !is_of_other_run(it))
    };
    let mut pages = Vec::from_iter(app.seen.iter().filter(is_fixed));
    pages.sort_by_key(|seen| (!has_record(seen) || !seen.page.lists_records(), !has_record(seen)));
    let (mut guarded, mut subjects) = (Vec::new(), HashSet::new());
    let mut visitor = app.site.visit_with(None).await?;
    for seen in pages.into_iter().filter(|seen| subjects.insert(subject_of(&seen.path))).take(MOST_LISTS + 2) {
        if guarded.len() < MOST_LISTS && (guarded.is_empty() || seen.page.lists_records()) {
            guarded.extend(passed(guard_of(app, sign_in, seen, guarded.len(), &mut visitor).await)?.flatten());
        }
        if app.site.has_met_rate_limit.get() {
            return Err("the app limits how often its sign-in page is opened".into());
        }
    }
    if guarded.is_empty() { Err("each page shows a visitor the same".into()) } else { Ok(guarded) }
}

async fn guard_of(
    app: &Explored,
    sign_in: &SignIn,
    seen: &CrawledPage,
    number: usize,
    visitor: &mut Visit<'_>,
) -> VisitResult<Option<Guarded>> {
    visitor.cut();
    visitor.replay(&opening(&seen.path)).await?;
    let refused = visitor.look().await?;
    refuse_at_rate_limit(visitor, &refused)?;
    let mut member = app.site.visit().await?;
    member.replay(&opening(&seen.path)).await?;
    let page = member.look().await?;
    let absence =
        match page.list().filter(|it| it.keys.texts.first().is_some_and(|it| it.len() > 3) && page.lists_records()) {
            Some(list) => {
                let name = format!("record_{}", number + 1);
                let key = first_key(&page, &list.keys);
                member.take(Expect::visible(key.clone())).await?;
                member.take(Action::store_text(&key, &name)).await?;
                visitor.set_value(&name, member.value(&name));
                Expect::count(&Target::by_text(trodden_flow::template::placeholder(&name)), 0)
            }
            None => {
                let signs = Vec::from_iter(signs(&refused, &page, &[]).into_iter().filter(|it| it.target().is_some()));
                member.expect_some(signs, 1).await?;
                let Some(target) =
                    member.steps.last().filter(|it| it.action.is_expectation()).and_then(|it| it.action.target())
                else {
                    return Ok(None);
                };
                Expect::count(target, 0)
            }
        };
    let refusal = refusal_of(app, sign_in, &seen.path, (&page, &refused), absence, visitor).await?;
    Ok(refusal.map(|it| Guarded { reading: member.cut(), ..it }))
}

/// Makes a record, has a visitor ask for its page, and deletes it again.
async fn guard_of_own(app: &Explored, sign_in: &SignIn, kind: &Kind) -> VisitResult<Option<Guarded>> {
    let (place, path) = kind.page.as_ref().zip(kind.page_at.as_ref()).ok_or("it has no page")?;
    let mut member = app.site.visit().await?;
    member.make_record(0, &kind.to_form, &kind.grant, &[&kind.sending[..], &kind.confirming].concat()).await?;
    member.note_record(member.marker(), RecordState::Stored);
    let guarded = async {
        let (page, mut visitor) = (member.look().await?, app.site.visit_with(None).await?);
        visitor.take_values_of(&member);
        visitor.replay(&opening(path)).await?;
        let refused = visitor.look().await?;
        refuse_at_rate_limit(&visitor, &refused)?;
        // The field that holds its name may be called like one of the sign-in form's.
        let absence = match refused.asks_password() {
            true => Expect::count(&Target::by_text(kind.marker()), 0),
            false => place.gone.clone(),
        };
        refusal_of(app, sign_in, path, (&page, &refused), absence, &mut visitor).await
    };
    let guarded = guarded.await;
    member.remove_record(&kind.deleting().unwrap_or_default()).await?;
    guarded
}

/// The visitor has asked for `path`, and has got `refused` where a member gets `page`. Absent unless `absence` holds there.
async fn refusal_of(
    app: &Explored,
    sign_in: &SignIn,
    path: &str,
    (page, refused): (&Inventory, &Inventory),
    absence: Expect,
    visitor: &mut Visit<'_>,
) -> VisitResult<Option<Guarded>> {
    let landed =
        app.site.path_of(&refused.url).filter(|it| page_key(it) != page_key(path) && sign_in.is_asked_on(refused));
    let sent_to = landed
        .filter(|_| refused.was_redirected)
        .and_then(|it| Some(it.split('?').next()?.to_owned()))
        .filter(|it| it != "/" && !path.starts_with(it));
    // An absence shows nothing on a page that has not come yet.
    let arrived = [Vec::from_iter(refused.asks_password().then(password_field)), signs(page, refused, &[])].concat();
    if sent_to.is_some() {
        visitor.steps.push(Expect::visible(Target::by_text(STAND_IN)).into());
    } else if !visitor.expect_some(arrived, 1).await? {
        return Ok(None);
    }
    Ok(visitor.expect_now(absence).await?.then(|| Guarded { reading: Vec::new(), refusal: visitor.cut(), sent_to }))
}

/// From anywhere, up to the click that signs out.
pub async fn way_to_sign_out(app: &Explored) -> VisitResult<Vec<Step>> {
    let sign_out = |page: &Inventory| page.controls_for(Purpose::SignOut).find_map(Control::click);
    let fixed = || app.seen.iter().filter(|seen| seen.lead.data.is_empty());
    let shown = fixed().find_map(|seen| {
        let in_menu = || seen.reactions.iter().find_map(|it| Some(vec![it.control.click()?, sign_out(&it.after)?]));
        Some([seen.route(), sign_out(&seen.page).map(|click| vec![click]).or_else(in_menu)?].concat())
    });
    let is_hidden = |it: &&Control| it.is_hidden && Purpose::SignOut.is_served_by(it);
    let (None, Some(seen)) = (&shown, fixed().find(|seen| seen.page.controls.iter().any(|it| is_hidden(&it)))) else {
        return shown.ok_or("no control was found that signs out".into());
    };
    let mut visit = app.site.visit().await?;
    visit.replay(&seen.route()).await?;
    let page = visit.glance().await?;
    let menu = visit.target_of(page.controls.iter().find(is_hidden).ok_or("it has gone")?).await?;
    for opening in [Action::Hover(Hover { target: menu.clone(), ..Hover::default() }), Action::click(&menu)] {
        visit.take(opening).await?;
        visit.outlast_timers(std::time::Duration::from_millis(500), || false).await;
        if let Some(control) = visit.glance().await?.controls_for(Purpose::SignOut).next() {
            let click = Action::click(&visit.target_of(control).await?).into();
            return Ok([visit.cut(), vec![click]].concat());
        }
        visit.steps.pop();
    }
    Err("the control that signs out stays hidden".into())
}

pub async fn sign_out_by(visit: &mut Visit<'_>, route: &[Step]) -> VisitResult {
    visit.replay(route).await?;
    let page = visit.look().await?;
    let is_asked = |it: &&Control| (it.submits || page.dialog.is_some()) && !page.asks_password();
    if let Some(confirm) = page.controls_for(Purpose::SignOut).find(is_asked).and_then(|it| it.target.as_ref()) {
        visit.click(confirm).await?;
    }
    visit.settle().await
}

/// Gives the steps that sign out. It is the last thing that is done, so it may end the session that all probes share.
async fn sign_out(app: &Explored, sign_in: &SignIn, guarded: &Guarded) -> VisitResult<Vec<Step>> {
    let route = way_to_sign_out(app).await?;
    let mut visit = app.site.visit().await?;
    visit.replay(&guarded.reading).await?;
    visit.cut();
    visit.permit(WritePermit::SigningIn);
    sign_out_by(&mut visit, &route).await?;
    // An app that draws itself may end its session only once it has shown its form.
    let page = visit.glance().await?;
    if sign_in.is_asked_on(&page) && guarded.sent_to.is_none() {
        visit.take(Action::wait_for(password_field())).await?;
    }
    let leaving = visit.cut();
    let is_real = |it: &&Step| it.action.target() != Some(&Target::by_text(STAND_IN));
    let refusal = Vec::from_iter(guarded.refusal.iter().filter(is_real).cloned());
    passed(visit.replay(&refusal).await)?.map(|()| leaving).ok_or("the session goes on afterwards".into())
}
