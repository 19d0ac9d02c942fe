//! One record's life: it is made, found, used, edited and deleted in a single visit, whose stretches make the flows.
//!
//! Only this record is ever written to. It is known by the `{{unique}}` in its texts.

mod deleting;
mod finding;
pub mod form;
mod pattern;
mod refusals;
pub mod resource;
mod using;
mod values;

use trodden_common::{Error, Result};
use trodden_flow::{Action, FLOW_SUFFIX, Step, Use, fs};

use self::finding::{Listed, find_in_list};
use self::form::Filling;
pub use self::pattern::Pattern;
use self::resource::Resource;
use self::using::Uses;
use crate::address::template_of;
use crate::shield::counter::Counter;
use crate::shield::lists::type_search;
use crate::shield::plan::{Draft, ProbeResults, Topic, capitalised, one};
use crate::visit::{Site, Visit, VisitError, VisitResult, outcome};
use crate::writes::WritePermit;

const MOST_ATTEMPTS: usize = 6;

/// A record that the app has taken.
struct CreatedRecord<'a> {
    visit: Visit<'a>,
    filling: Filling,
    /// From the list to the sent form.
    steps: Vec<Step>,
    /// What notes the list's total beforehand.
    counting: Option<(Counter, Vec<Step>)>,
}

pub async fn probed(site: &Site, resource: &Resource<'_>) -> Result<ProbeResults> {
    let (mut probed, noun) = (ProbeResults::default(), &resource.noun);
    let mut made = match outcome(create(site, resource).await)? {
        Ok(made) => made,
        Err(why) => {
            probed.lacks(format!("making, editing and deleting {}", one(noun)), why);
            return Ok(probed);
        }
    };
    let name = made.filling.entries.iter().find_map(|entry| {
        entry.given.as_ref().filter(|it| it.contains("{{unique}}") && entry.field.kind != "password")
    });
    let record = format!(
        "the {noun} \"{}\" on {}",
        name.map_or("", |name| name).replace("{{unique}}", made.visit.value("unique")),
        resource.list.path
    );
    let cleanup = match outcome(find_in_list(&mut made.visit, resource).await)? {
        Ok(listed) => live(&mut made, resource, &listed, record, &mut probed).await?,
        Err(why) => {
            probed.lacks(format!("making, editing and deleting {}", one(noun)), why);
            probed.left.push(format!("perhaps {record}"));
            Vec::new()
        }
    };

    let template = template_of(&resource.list.path);
    let mut refusal = |what: &str, name: String, goal: &str, tried: VisitResult<Vec<Step>>, cleanup: &[Step]| {
        match outcome(tried)? {
            Ok(steps) => {
                let draft = Draft::new(
                    Topic::Validation,
                    &resource.area,
                    &format!("{template} {what}"),
                    name,
                    goal.to_owned(),
                    steps,
                );
                probed.drafts.push(Draft {
                    cleanup: cleanup.to_vec(),
                    cleanup_unless_passed: !cleanup.is_empty(),
                    ..draft
                });
            }
            Err(why) => probed.lacks(format!("{what} fields of {}", one(noun)), why),
        }
        Ok::<_, Error>(())
    };
    if crate::shield::records::refusals::has_required_field(&made.filling) {
        let name = format!("{} without its required fields is refused", capitalised(&one(noun)));
        refusal(
            "required",
            name,
            "Each required field is marked",
            crate::shield::records::refusals::empty(site, resource, &made.filling).await,
            &[],
        )?;
    }
    if let Some(tried) = crate::shield::records::refusals::malformed(site, resource, &made.filling, &cleanup).await {
        let name = format!("{} with a malformed address is refused", capitalised(&one(noun)));
        refusal("malformed", name, "The malformed field is marked", tried, &cleanup)?;
    }
    Ok(probed)
}

async fn create<'a>(site: &'a Site, resource: &Resource<'_>) -> VisitResult<CreatedRecord<'a>> {
    let mut known: Option<Filling> = None;
    for attempt in 1.. {
        let mut visit = site.visit().await?;
        visit.replay(&resource.list.route()).await?;
        let (list, noted) = (visit.look().await?, visit.steps.len());
        let counting = match Counter::find(&list) {
            Some(counter) => counter.store(&mut visit).await?.then(|| (counter, visit.steps.clone())),
            None => None,
        };
        visit.steps.truncate(noted);
        let page = resource.open_form(&mut visit, list).await?;
        // The flows of the form's refusals go there by its link.
        if let Some(path) = site.path_of(&page.url).filter(|path| resource.form_page.as_ref() == Some(path)) {
            visit.steps = vec![Action::goto(path).into()];
        }
        let mut filling = match known.take() {
            Some(filling) => filling,
            None => Filling::for_creating(page.main_form().ok_or("no form comes up")?),
        };
        if !filling.has_marker() {
            return Err("no field takes a text by which the record could be known again".into());
        }
        filling.fill(&mut visit).await?;
        visit.permit(WritePermit::OwnRecords);
        let Some(refusal) = crate::shield::records::form::submit(&mut visit, &page).await? else {
            visit.permit(WritePermit::Nothing);
            return Ok(CreatedRecord { steps: visit.cut(), visit, filling, counting });
        };
        if attempt == MOST_ATTEMPTS || !filling.correct(&refusal) {
            return Err(VisitError::Step(crate::shield::records::form::complaints(&refusal)));
        }
        known = Some(filling);
    }
    unreachable!("the attempts are bounded")
}

/// Uses the record and deletes it, and writes a flow for each thing that worked. Gives the steps that clean up.
async fn live(
    made: &mut CreatedRecord<'_>,
    resource: &Resource<'_>,
    listed: &Listed,
    record: String,
    probed: &mut ProbeResults,
) -> Result<Vec<Step>> {
    let (noun, template) = (&resource.noun, template_of(&resource.list.path));
    let mut uses = Uses::default();
    if let Err(why) = outcome(uses.try_all(&mut made.visit, listed, &made.filling, probed, &template).await)? {
        probed.lacks(format!("editing {}", one(noun)), why);
    }
    made.visit.permit(WritePermit::Nothing);
    let deletion = async {
        let steps = crate::shield::records::deleting::delete(&mut made.visit, listed, &uses.pages).await?;
        Ok((steps, check_gone(made, resource, listed).await?))
    };
    let deletion = outcome(deletion.await)?;

    let part = (format!("new-{}", fs::slug(noun)), [made.steps.clone(), listed.to_row()].concat());
    let begin = [Step::from(Action::Use(Use { flow: format!("{}{FLOW_SUFFIX}", part.0), ..Use::default() }))];
    let cleanup = deletion.as_ref().map(|(steps, _)| [&listed.to_row()[..], steps].concat()).unwrap_or_default();
    let mut add = |topic, what: &str, name: String, goal: &str, steps: &[&[Step]], cleanup: &[Step]| {
        let draft =
            Draft::new(topic, &resource.area, &format!("{template} {what}"), name, goal.to_owned(), steps.concat());
        let (part, writes) = (Some(part.clone()), vec![resource.area.clone()]);
        probed.drafts.push(Draft {
            part,
            writes,
            cleanup: cleanup.to_vec(),
            cleanup_unless_passed: what == "delete",
            ..draft
        });
    };

    if let Some((_, steps)) = &uses.edit {
        add(
            Topic::Records,
            "edit",
            format!("Editing {} keeps every field", one(noun)),
            "Each change is there after a reload",
            &[&begin, steps],
            &cleanup,
        );
    }
    for (button, steps) in &uses.buttons {
        let goal = "The button changes the record as it did, and throws no error";
        add(Topic::Buttons, button, format!("\"{button}\" works on {}", one(noun)), goal, &[&begin, steps], &cleanup);
    }
    match &deletion {
        Ok((steps, gone)) => {
            let counting = made.counting.as_ref().map_or(&[][..], |(_, steps)| steps);
            // Reading it back ends on a page of the record's, from which the deletion may go on.
            let opened = uses.pages.iter().rfind(|route| uses.kept.starts_with(route)).map_or(&[][..], |route| route);
            let on =
                steps.strip_prefix(opened).map_or_else(|| [&listed.to_row()[..], steps].concat(), <[Step]>::to_vec);
            let goal =
                "After a reload it has what was entered; once it is deleted it is gone, and the others are still there";
            add(
                Topic::Records,
                "delete",
                format!("A new {noun} is kept until it is deleted"),
                goal,
                &[counting, &begin, &uses.kept, &on, gone],
                &cleanup,
            );
        }
        Err(why) => {
            let goal = "After a reload it is in the list, with what was entered";
            add(Topic::Records, "create", format!("A new {noun} is kept"), goal, &[&begin, &uses.kept], &[]);
            probed.lacks(format!("deleting {}", one(noun)), why);
            probed.left.push(format!(
                "{record}, and one like it from each run of a flow in {}/ that makes one",
                resource.area
            ));
        }
    }
    Ok(cleanup)
}

/// With the total as it was before the record was made, if the list has one.
async fn check_gone(made: &mut CreatedRecord<'_>, resource: &Resource<'_>, listed: &Listed) -> VisitResult<Vec<Step>> {
    let visit = &mut made.visit;
    visit.replay(&listed.steps).await?;
    visit.look().await?;
    if !visit.expect(listed.is_gone()).await? {
        return Err("it is still listed after it was deleted".into());
    }
    if let Some((counter, _)) = &made.counting {
        let noted = visit.steps.len();
        let is_counted = match &listed.search {
            Some((search, needs_enter)) => {
                type_search(visit, search, "", Some(*needs_enter), counter.unchanged()).await?.is_some()
            }
            None => {
                let whole = resource.list.route();
                visit.replay(if listed.steps.starts_with(&whole) { &[] } else { &whole }).await?;
                visit.expect(counter.unchanged()).await?
            }
        };
        if !is_counted {
            visit.steps.truncate(noted);
            made.counting = None;
        }
    }
    Ok(visit.cut())
}
