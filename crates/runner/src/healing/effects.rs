//! What a verified step did, and keeping a healed one from doing anything else.

use trodden_browser::Result;
use trodden_common::Masker;
use trodden_project::lock::StepEffect;
use trodden_traffic::{Channel, Parsed, PolicyDecision, Rules, route};

use super::HealMatch;
use crate::execution::Execution;
use crate::gate::{MessageCheck, RequestGate, TraceLevel};

/// Absent if the run's messages were not kept.
pub(crate) fn of_step(execution: &Execution<'_>, index: usize, masker: &Masker) -> Option<StepEffect> {
    let gate = execution.gate.as_ref().filter(|gate| gate.retention != TraceLevel::Nothing)?;
    let (mut effect, unique) = (StepEffect::default(), &execution.scope.unique);
    for exchange in gate.state().messages.iter().filter(|it| it.step == index) {
        if exchange.decision != PolicyDecision::Read && can_be_held(&exchange.sent) {
            effect.writes.insert(masker.mask(exchange.sent.shape(unique)).to_string());
            effect.fields.extend(field_names(&exchange.sent, unique).map(|name| masker.mask(name).to_string()));
        } else if exchange.sent.message.is_for_tab && effect.writes.is_empty() {
            effect
                .page
                .get_or_insert_with(|| masker.mask(route::template(&exchange.sent.message.url, unique)).to_string());
        }
    }
    Some(effect)
}

/// Until the next action, a write goes out only if the step made the same when it was verified.
pub(crate) async fn guard(
    execution: &mut Execution<'_>,
    index: usize,
    found: &HealMatch,
    effect: Option<StepEffect>,
) -> Result<()> {
    let is_called_alike = found.is_called_alike;
    if effect.is_none() && is_called_alike {
        return Ok(());
    }
    let (unique, masker, environment) =
        (execution.scope.unique.clone(), execution.masker.clone(), execution.app.environment.clone());
    let gate = match execution.gate.clone() {
        Some(gate) => gate,
        None => execution.guard(RequestGate::new(Rules::default(), &unique, TraceLevel::Nothing)).await?,
    };
    let refusal = format!("{} was not taken for {}", found.element, found.repair.old);
    let mut has_begun = false;
    let check = move |sent: &Parsed, decision: &PolicyDecision| {
        let is_write =
            matches!(decision, PolicyDecision::Creates(_) | PolicyDecision::Changes(_) | PolicyDecision::Writes);
        let shape = masker.mask(sent.shape(&unique)).to_string();
        let is_first = sent.message.is_for_tab && !std::mem::replace(&mut has_begun, true);
        has_begun |= is_write;
        if !is_write {
            let page = masker.mask(route::template(&sent.message.url, &unique));
            let old = effect.as_ref()?.page.as_ref().filter(|old| is_first && !is_called_alike && **old != *page)?;
            return Some(format!("{refusal}: it leads to {page}, and the step led to {old}"));
        }
        // Another site's counter of clicks may come and go with a redesign.
        let is_apps = environment.is_app(&sent.message.url) || sent.message.channel == Channel::Socket;
        if !can_be_held(sent)
            || !(is_apps || sent.may_delete() || *decision != PolicyDecision::Writes || !sent.subject_ids().is_empty())
        {
            return None;
        }
        let why = match &effect {
            None => {
                "its name is another, and the lock does not say what the step did; verify the flow again".to_owned()
            }
            Some(old) if old.writes.is_empty() => "the step wrote nothing".to_owned(),
            Some(old) if !old.writes.contains(&shape) => {
                format!("the step sent {}", Vec::from_iter(old.writes.iter().cloned()).join(", "))
            }
            // Two buttons of one form may differ only in a field.
            Some(old) => {
                let mut names = field_names(sent, &unique).filter(|_| !is_called_alike);
                format!("the step sent no field `{}`", names.find(|name| !old.fields.contains(&*masker.mask(name)))?)
            }
        };
        Some(format!("{refusal}: {shape} was held back, since {why}"))
    };
    gate.state().check = Some(MessageCheck { step: index, objection: Box::new(check) });
    Ok(())
}

fn can_be_held(sent: &Parsed) -> bool {
    matches!(sent.message.channel, Channel::Document | Channel::Fetch | Channel::Socket)
}

fn field_names<'a>(sent: &'a Parsed, unique: &'a str) -> impl Iterator<Item = String> + 'a {
    sent.fields.iter().filter(|field| !field.value.is_empty()).map(|field| route::template(&field.plain_name(), unique))
}
