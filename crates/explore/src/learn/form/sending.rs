//! Finding what sends a form by trying: its buttons, those of the pages and questions that follow, Enter, or just leaving it.

use std::time::Duration;

use trodden_browser::{Error as StepError, Obstacle};
use trodden_flow::{Action, Expect, Press, Step, Target};
use trodden_page_model::inventory::{Control, Field, Inventory, Landmark};
use trodden_traffic::words::UNDO;
use trodden_traffic::{Channel, route};
use url::Url;

use super::{Entry, Filling, holding, takes_text};
use crate::controls::{self, is_avoided};
use crate::senders::{is_offered_anew, senders};
use crate::visit::{Visit, VisitError, VisitResult, Write, WriteStatus, brief, passed};

/// An app that offers to undo sends the change only once the offer has gone.
const LONGEST_DELAY: Duration = Duration::from_secs(8);
const LONGEST_AUTOSAVE: Duration = Duration::from_secs(4);
const MOST_PAGES: usize = 5;
const MOST_TABS: usize = 4;
const BUTTONS_PER_PAGE: usize = 3;

pub enum Sent {
    /// With the page that followed, and the write.
    Taken(Inventory, Write),
    Refused(Inventory),
    /// The policy has not let it go.
    Held(Write),
    /// Nothing was found that sends it.
    Unsent(Inventory),
}

/// The form has `fields`, and is on `blank`, which was `closed` before the form was opened on it. A form of several pages may
/// write after each, so `writes_to_pass` of them are not taken for its end. The caller has given the permit.
pub async fn send(
    visit: &mut Visit<'_>,
    filling: &mut Filling,
    (closed, blank, fields): (Option<&Inventory>, &Inventory, &[Field]),
    mut writes_to_pass: usize,
) -> VisitResult<Sent> {
    let on_page =
        |entry: &Entry| blank.fields().any(|it| it.target == entry.field.target || it.key() == entry.field.key());
    // Those of later pages are filled in when they come up.
    let mut later = Vec::from_iter(filling.entries.extract_if(.., |entry| !on_page(entry)));
    filling.fill(visit, 0).await?;
    if let Some(tab) = &filling.tab {
        open_tab(visit, tab, &mut later).await?;
    }
    let (mut before, mut page, mut fields) = (blank.clone(), visit.glance().await?, fields.to_vec());
    'pages: for number in 0..MOST_PAGES {
        let filled = filling.entries.len();
        let new = add_new_fields(filling, &later, (&before, &page), &fields);
        if filling.entries.len() > filled {
            filling.fill(visit, filled).await?;
            page = visit.glance().await?;
        }
        fields.extend(new);
        let earlier = closed.filter(|_| number == 0).unwrap_or(&before);
        let (buttons, likely) = buttons_to_try(visit, filling, senders(earlier, &page, &fields)).await;
        for (at, button) in buttons.into_iter().enumerate() {
            let Some(button) = controls::find(&page, &button).filter(|it| !is_avoided(visit.site, it)).cloned() else {
                continue;
            };
            let (noted, written) = (visit.steps.len(), visit.writes().len());
            let Some(target) = passed(visit.target_of(&Control { area: Landmark::Content, ..button.clone() }).await)?
            else {
                continue;
            };
            visit.site.log(format!("    sending by {target}"));
            if passed(click_past_popups(visit, &target).await)?.is_none() {
                visit.steps.truncate(noted);
                continue;
            }
            let after = visit.glance().await?;
            let after = match verdict(visit, (&page, after), &fields, written).await? {
                Sent::Taken(after, _) if writes_to_pass > 0 => {
                    writes_to_pass -= 1;
                    after
                }
                Sent::Unsent(after) if at + 1 < likely && page.dialog.is_none() && is_for_other_record(&after) => {
                    visit.take(Action::press("Escape")).await?;
                    let closed = visit.glance().await?;
                    if closed.dialog.is_some() {
                        visit.steps.pop();
                        closed
                    } else {
                        visit.steps.truncate(noted);
                        page = closed;
                        continue;
                    }
                }
                Sent::Unsent(after) if after.controls.iter().any(|it| is_offered_anew(it, &page)) => after,
                Sent::Unsent(after) => {
                    visit.steps.truncate(noted);
                    page = after;
                    continue;
                }
                sent @ (Sent::Taken(..) | Sent::Refused(_)) if !filling.is_edit() => {
                    return Box::pin(look_in_tabs(visit, filling, sent)).await;
                }
                sent => return Ok(sent),
            };
            (before, page) = (page, after);
            continue 'pages;
        }
        break;
    }
    without_button(visit, filling, page, &fields).await
}

/// Takes those entries out of `later` that the page fills in by itself on the tab.
async fn open_tab(visit: &mut Visit<'_>, tab: &Control, later: &mut Vec<Entry>) -> VisitResult {
    let page = visit.glance().await?;
    // A tab that has a complaint may say so after its name.
    let is_it = |it: &&Control| it.role == "tab" && !it.name.is_empty() && tab.name.starts_with(&it.name);
    let tab = visit.target_of(page.controls.iter().find(is_it).ok_or("its tab is not there")?).await?;
    visit.try_click(&tab).await?;
    visit.outlast_timers(Duration::from_secs(1), || false).await;
    // What comes after a while, as a slug does, would get mixed up with what is typed.
    for field in Vec::from_iter(visit.glance().await?.fields().cloned()) {
        let Some(at) = later.iter().position(|it| it.field.key() == field.key()) else { continue };
        if visit.filled(&field.value).contains(visit.marker()) {
            later.remove(at);
            visit.take(Action::wait_for(holding(&field, &field.value))).await?;
        }
    }
    Ok(())
}

/// Gives the fields that have come up since `before`, and adds those that need a value to the filling.
fn add_new_fields(
    filling: &mut Filling,
    later: &[Entry],
    (before, page): (&Inventory, &Inventory),
    known: &[Field],
) -> Vec<Field> {
    let is_new = |field: &&Field| !before.fields().any(|old| old.key() == field.key() || old.target == field.target);
    let new = Vec::from_iter(page.fields().filter(is_new).cloned());
    let is_next_page = !page.fields().any(|field| known.iter().any(|old| old.key() == field.key()));
    filling.entries.extend(later.iter().filter(|it| new.iter().any(|field| field.key() == it.field.key())).cloned());
    let is_asked = |it: &&Field| (is_next_page && filling.tab.is_none()) || it.is_required;
    filling.add_blank(&Vec::from_iter(new.iter().filter(is_asked).cloned()));
    new
}

/// The first of the ranked buttons, and how many of all are likely to send the form.
async fn buttons_to_try(
    visit: &Visit<'_>,
    filling: &Filling,
    mut ranked: Vec<(i32, &Control)>,
) -> (Vec<Control>, usize) {
    // A form that has no likely button may save itself.
    if ranked.first().is_none_or(|(rank, _)| *rank > 4) {
        visit.outlast_timers(LONGEST_AUTOSAVE, || marked_write(visit, 0).is_some()).await;
    }
    let is_saved = marked_write(visit, 0).is_some();
    // A file may be stored as soon as it is chosen.
    let is_done = is_saved && !filling.is_staged && filling.entries.iter().all(|it| it.field.kind == "file");
    ranked.retain(|(rank, _)| !is_done && (!is_saved || *rank < 3));
    let likely = ranked.iter().filter(|(rank, _)| *rank <= 2).count();
    (ranked.into_iter().take(BUTTONS_PER_PAGE).map(|(_, button)| button.clone()).collect(), likely)
}

/// A form that is still there with what was entered may have been refused for a field on another of its tabs.
async fn look_in_tabs(visit: &mut Visit<'_>, filling: &mut Filling, sent: Sent) -> VisitResult<Sent> {
    let (Sent::Taken(page, _) | Sent::Refused(page)) = &sent else { return Ok(sent) };
    let is_there = page.fields().any(|it| visit.filled(&it.value).contains(visit.marker()));
    let is_unexplained = is_there && !page.messages.is_empty() && !page.fields().any(Field::is_flagged);
    let is_moved_on = matches!(&sent, Sent::Taken(_, write) if write.status != WriteStatus::Answered(200));
    let tabs = page.controls.iter().filter(|it| it.role == "tab" && it.opens && !it.is_hidden);
    let (noted, mut now) = (visit.steps.len(), page.clone());
    for tab in tabs.take(MOST_TABS).filter(|_| is_unexplained && !is_moved_on) {
        let Some(shown) = controls::find(&now, tab) else { continue };
        let target = visit.target_of(shown).await?;
        passed(visit.try_click(&target).await)?;
        visit.steps.truncate(noted);
        now = visit.glance().await?;
        if now.fields().any(Field::is_flagged) {
            filling.tab = Some(tab.clone());
            return Ok(Sent::Refused(now));
        }
    }
    Ok(sent)
}

/// A dialog with a form or a list of its own makes or picks what a field refers to.
fn is_for_other_record(page: &Inventory) -> bool {
    page.dialog.is_some() && (page.fields().any(takes_text) || !page.lists.is_empty())
}

async fn without_button(
    visit: &mut Visit<'_>,
    filling: &Filling,
    page: Inventory,
    fields: &[Field],
) -> VisitResult<Sent> {
    let typed = filling.entries.iter().rfind(|it| it.field.kind != "file" && it.format().is_some());
    let target = typed.map(|entry| entry.field.target.clone());
    let keys = match typed.map(|entry| entry.field.kind.as_str()) {
        Some("textarea" | "editor") => ["Tab", "ControlOrMeta+Enter"],
        _ => ["Enter", "Tab"],
    };
    for (key, target) in keys.into_iter().filter_map(|key| Some((key, target.clone()?))) {
        if marked_write(visit, 0).is_some() {
            break;
        }
        let (noted, step) = (visit.steps.len(), Action::Press(Press { target, key: key.into() }));
        if visit.attempt(step.into(), Some(brief())).await?.is_err() {
            break;
        }
        let after = visit.glance().await?;
        if key == "Tab" {
            visit.outlast_timers(LONGEST_AUTOSAVE, || marked_write(visit, 0).is_some()).await;
        }
        match verdict(visit, (&page, after), fields, 0).await? {
            Sent::Unsent(_) => visit.steps.truncate(noted),
            sent => return Ok(sent),
        }
    }
    let after = visit.glance().await?;
    verdict(visit, (&page, after), fields, 0).await
}

/// The last write from that place on that has what was entered.
fn marked_write(visit: &Visit<'_>, from: usize) -> Option<Write> {
    let writes =
        visit.writes().into_iter().skip(from).filter(|it| it.is_marked || (it.is_own && it.channel != Channel::Beacon));
    writes.max_by_key(|it| (it.has_gone_out(), it.is_marked))
}

async fn verdict(
    visit: &mut Visit<'_>,
    (before, mut after): (&Inventory, Inventory),
    fields: &[Field],
    from: usize,
) -> VisitResult<Sent> {
    let is_of_form = |field: &&Field| fields.iter().any(|it| it.key() == field.key());
    let holds_entries = |page: &Inventory| {
        let is_typed = |field: &Field| visit.filled(&field.value).contains(visit.marker());
        page.fields().filter(is_of_form).any(|it| is_typed(it) || (it.kind == "file" && fields.len() == 1))
    };
    let (was_held, is_held, mut was_put_off) = (holds_entries(before), holds_entries(&after), false);
    let is_complaint = |field: &Field| {
        let mut earlier = before.fields().filter(|old| old.key() == field.key());
        // A browser minds the required fields of a form's next page before anybody could fill them.
        match field.is_refused_by_browser {
            true => earlier.next().is_some(),
            false => field.is_flagged() && !earlier.any(|old| old.error == field.error && old.is_flagged()),
        }
    };
    if marked_write(visit, from).is_none() && !after.fields().any(is_complaint) {
        // A form that has closed may be sent only after a delay, and one that has not may still be at work.
        let goes_on =
            after.fields().any(|it| !before.fields().any(|old| old.key() == it.key())) && after.url == before.url;
        let most = if was_held && !is_held && after.dialog.is_none() && !goes_on {
            LONGEST_DELAY
        } else {
            Duration::from_millis(600)
        };
        was_put_off = await_put_off(visit, most, from).await?;
        after = if was_put_off { visit.glance().await? } else { after };
    }
    let is_shown = was_held && !is_held && !after.marked.is_empty() && after.dialog.is_none();
    let is_asked_on =
        senders(before, &after, fields).first().is_some_and(|(rank, it)| *rank <= 2 && is_offered_anew(it, before));
    let Some(write) = marked_write(visit, from).or((is_shown && !is_asked_on).then(Write::in_browser)) else {
        return Ok(if after.fields().any(is_complaint) { Sent::Refused(after) } else { Sent::Unsent(after) });
    };
    // The browser has let the form go, so what it minds now is a password that the new page has left empty.
    let is_apps_complaint = |field: &Field| is_complaint(field) && !field.is_refused_by_browser;
    match write.status {
        WriteStatus::Remote => Err(remote_write(visit)),
        WriteStatus::HeldBack => Ok(Sent::Held(write)),
        // A form that is empty again after saving may mark its required fields, and has refused nothing.
        _ if write.is_refused() || (is_held && after.fields().any(is_apps_complaint)) => Ok(Sent::Refused(after)),
        _ => note_write(visit, &write, was_put_off).await.map(|()| Sent::Taken(after, write)),
    }
}

/// True if a write has come after a delay.
async fn await_put_off(visit: &mut Visit<'_>, most: Duration, from: usize) -> VisitResult<bool> {
    let has_written = |visit: &Visit<'_>| visit.writes().iter().skip(from).any(|it| it.is_own || it.is_marked);
    let soon = Duration::from_millis(600).min(most);
    visit.outlast_timers(soon, || has_written(visit)).await;
    if has_written(visit) || most == soon {
        return Ok(has_written(visit));
    }
    let end = std::time::Instant::now() + visit.timers_left(most).await;
    let (noted, page) = (visit.steps.len(), visit.glance().await?);
    // Closing an offer to undo often sends the change at once, which saves each run of the flow some seconds.
    if let Some(undo) = page.controls.iter().rfind(|it| !it.is_hidden && UNDO.are_in(&it.name)) {
        let undo = visit.target_of(undo).await?;
        visit.replay(&[Action::wait_for(Expect::visible(undo)).into(), Action::press("Escape").into()]).await?;
        visit.outlast_timers(Duration::from_secs(1), || has_written(visit)).await;
    }
    if !has_written(visit) {
        visit.steps.truncate(noted);
    }
    while !has_written(visit) && std::time::Instant::now() < end + soon {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(has_written(visit))
}

/// After a click on a record of the visit's own. With `may_be_put_off`, the page already shows the change. Gives the write.
pub async fn await_write(visit: &mut Visit<'_>, may_be_put_off: bool) -> VisitResult<Option<Write>> {
    let last = |visit: &Visit<'_>| {
        let writes = visit.writes().into_iter().filter(|it| it.channel != Channel::Beacon);
        writes.filter(|it| it.is_own || it.objection.is_some()).max_by_key(Write::has_gone_out)
    };
    let is_due = may_be_put_off && last(visit).is_none();
    let was_put_off = is_due && await_put_off(visit, LONGEST_DELAY, 0).await?;
    visit.settle().await?;
    match last(visit) {
        Some(write) if write.status == WriteStatus::Remote => Err(remote_write(visit)),
        Some(write) if write.has_gone_out() && !write.is_refused() => {
            note_write(visit, &write, was_put_off).await.map(|()| Some(write))
        }
        other => Ok(other),
    }
}

/// Notes what shows that the app has got a change, so that the next page is not opened before it has.
async fn note_write(visit: &mut Visit<'_>, write: &Write, was_put_off: bool) -> VisitResult {
    let is_awaited = write.channel == Channel::Fetch && visit.steps.last().is_some_and(|it| it.action.acts());
    let Some(url) = Url::parse(&write.url).ok().filter(|_| is_awaited) else { return Ok(()) };
    let step = Step::from(Expect::request(&write.method, route::glob(&visit.as_written(url.path()))));
    let step = if was_put_off { step.with_timeout(Duration::from_secs(15)) } else { step };
    visit.attempt(step, Some(brief())).await.map(drop)
}

/// A calendar that opened with the last field may lie over the button.
pub async fn click_past_popups(visit: &mut Visit<'_>, button: &Target) -> VisitResult {
    for remedy in [Action::Focus(button.clone()), Action::press("Tab"), Action::press("Escape")] {
        match visit.attempt(Action::click(button).into(), Some(brief())).await? {
            Ok(()) => return Ok(()),
            Err(StepError::Blocked(blocked)) if matches!(blocked.obstacle, Obstacle::Covered { .. }) => {
                visit.replay_within(&[remedy.into()], brief()).await?
            }
            Err(error) => return Err(visit.miss(error)),
        }
    }
    visit.try_click(button).await
}

/// What the app has against a form, in its own words.
pub fn complaints(page: &Inventory) -> String {
    let flagged = page.fields().filter(|field| field.is_flagged());
    let of_fields = flagged.map(|field| format!("{}: {}", field.label, field.error.as_deref().unwrap_or("refused")));
    let all = Vec::from_iter(of_fields.chain(page.messages.iter().cloned()).take(3));
    if all.is_empty() {
        "the app refuses the form, and does not say why".into()
    } else {
        format!("the app refuses the form ({})", all.join("; "))
    }
}

fn remote_write(visit: &Visit<'_>) -> VisitError {
    VisitError::Step(format!("it would write to another machine; if that is safe, {}", visit.site.hints.allow_writes))
}
