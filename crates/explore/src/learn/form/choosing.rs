//! Taking an option of a select, a picker or a box that suggests.

use trodden_flow::template::placeholder;
use trodden_flow::{Action, Choice, ChoiceBy, Store, Target, fs};
use trodden_page_model::inventory::{Control, Field, Inventory};
use trodden_traffic::route::is_variable;
use trodden_traffic::words::PROMPT;

use super::values::OURS;
use crate::visit::{Visit, VisitResult, marker_at};

/// What the field then holds, and what the option says if that is the same in every run. Both as a flow writes them.
type Chosen = (Option<String>, Option<String>);

fn is_ours(text: &str) -> bool {
    text.to_lowercase().contains(OURS)
}

/// A record that this flow has made comes first. Any other is taken by its place, since it may be gone tomorrow.
pub async fn choose(visit: &mut Visit<'_>, field: &Field, depth: usize, is_edit: bool) -> VisitResult<Chosen> {
    let words = fs::slug(&field.label).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = format!("{}_{words}", if is_edit { "new" } else { "chosen" });
    let own = |text: &str| (0..depth).rev().map(marker_at).find(|marker| text.contains(marker));
    if !matches!(field.kind.as_str(), "select" | "multiple") {
        return pick(visit, field, &name, &own).await;
    }
    let others = Vec::from_iter(field.options.iter().filter(|it| !is_ours(&it.label)));
    let is_free = |it: &&&trodden_page_model::inventory::Choice| !it.value.is_empty() && it.value != field.value;
    let offers_records = field.options.iter().any(|it| is_variable(&it.value) && it.value != it.label);
    let options = Target::by_css("option").within(&field.target);
    let option = match (field.options.iter().find_map(|it| own(&it.label)), others.iter().position(|it| is_free(&it))) {
        (Some(marker), _) if !is_edit => options.has_text(marker).first(),
        (_, None) => return Ok((None, None)),
        (_, Some(nth)) if offers_records => options.has_not_text(OURS).nth(nth),
        (_, Some(nth)) => {
            visit.take(Action::select(&field.target, Choice::Either(others[nth].label.clone()))).await?;
            return Ok((Some(others[nth].value.clone()), Some(others[nth].label.clone())));
        }
    };
    visit.take(Action::Store(Store { attribute: Some("value".into()), ..Store::text(&option, &name) })).await?;
    visit.take(Action::select(&field.target, Choice::By(ChoiceBy::Value(placeholder(&name))))).await?;
    Ok((Some(placeholder(&name)), None))
}

/// The options are whatever a click on the field brings up.
async fn pick(
    visit: &mut Visit<'_>,
    field: &Field,
    name: &str,
    own: &dyn Fn(&str) -> Option<String>,
) -> VisitResult<Chosen> {
    let (before, noted) = (visit.glance().await?, visit.steps.len());
    visit.try_click(&field.target).await?;
    let mut page = visit.glance().await?;
    // Some suggest nothing until a key is pressed.
    for prompt in [Action::press("ArrowDown"), Action::fill(&field.target, "e")] {
        if options_on(&page, &before).is_empty() && field.kind == "autocomplete" {
            visit.take(prompt).await?;
            visit.outlast_timers(crate::visit::brief(), || false).await;
            page = visit.glance().await?;
        }
    }
    let options = options_on(&page, &before);
    if let Some(own) = options.iter().find(|it| own(&it.name).is_some()) {
        let target = visit.target_of(own).await?;
        return visit.try_click(&target).await.map(|()| (Some(own.name.clone()), None));
    }
    let is_real = |it: &Control| {
        it.name.contains(char::is_alphanumeric) && !PROMPT.are_said_in(&it.name) && it.name != field.value
    };
    let Some((nth, option)) = options.iter().filter(|it| !is_ours(&it.name)).enumerate().find(|(_, it)| is_real(it))
    else {
        visit.take(Action::press("Tab")).await?;
        visit.steps.truncate(noted);
        return Ok((None, None));
    };
    if option.role != "option" {
        let target = visit.target_of(option).await?;
        return visit.try_click(&target).await.map(|()| (Some(option.name.clone()), None));
    }
    let drawn = Target { and: Some(Target::by_css(":not(option)").into()), ..Target::by_role("option", None) };
    let has_native = page.fields().any(|it| !it.options.is_empty());
    let option = if has_native { drawn } else { Target::by_role("option", None) }.has_not_text(OURS).nth(nth);
    visit.take(Action::store_text(&option, name)).await?;
    visit.try_click(&option).await.map(|()| (Some(placeholder(name)), None))
}

fn options_on<'a>(page: &'a Inventory, before: &Inventory) -> Vec<&'a Control> {
    let shown = || page.controls.iter().filter(|it| !it.is_hidden && !it.is_disabled);
    let marked = Vec::from_iter(shown().filter(|it| it.role == "option"));
    let is_new =
        |it: &&Control| it.url.is_none() && !before.controls.iter().any(|old| old.name == it.name && !old.is_hidden);
    if marked.is_empty() { shown().filter(is_new).collect() } else { marked }
}
