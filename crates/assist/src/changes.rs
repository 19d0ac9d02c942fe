//! Applying a model's changes to a flow, and seeing in what ways the result may prove less.

use std::mem::discriminant;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use trodden_flow::{Action, Flow, Step, yaml};
use trodden_store::{Loss, losses};

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Change {
    /// The number of one of the flow's steps, as you were last shown them.
    pub step: usize,
    pub action: Operation,
    /// Steps of `act`, or journal numbers.
    #[serde(default)]
    pub steps: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Operation {
    Replace,
    InsertBefore,
    InsertAfter,
    Remove,
}

/// Each change is a step's number, what is done there, and the new steps. The numbers go on into `cleanup`.
pub(super) fn apply(old: &Flow, changes: &[(usize, Operation, Vec<Step>)]) -> Result<Flow, String> {
    let count = old.steps.len() + old.cleanup.len();
    for (number, operation, steps) in changes {
        if !(1..=count).contains(number) {
            return Err(format!("the flow has steps 1-{count}, and no step {number}"));
        } else if steps.is_empty() != (*operation == Operation::Remove) {
            return Err(format!("step {number}: `remove` takes no `steps`, and the other actions need some"));
        }
    }
    let rewrite = |(number, step): (usize, &Step)| {
        let at = |wanted| changes.iter().filter(move |it| (it.0, it.1) == (number, wanted)).map(|it| &it.2);
        let mut own = Vec::from_iter(at(Operation::Replace).chain(at(Operation::Remove)).flatten().cloned());
        match &mut own[..] {
            [] if at(Operation::Remove).next().is_none() => own.push(step.clone()),
            [only] => {
                (only.intent, only.timeout) =
                    (only.intent.take().or(step.intent.clone()), only.timeout.or(step.timeout))
            }
            _ => {}
        }
        let [before, after] = [Operation::InsertBefore, Operation::InsertAfter].map(|it| at(it).flatten().cloned());
        Vec::from_iter(before.chain(own).chain(after))
    };
    let steps = (1..).zip(&old.steps).flat_map(rewrite).collect();
    Ok(Flow { steps, cleanup: (old.steps.len() + 1..).zip(&old.cleanup).flat_map(rewrite).collect(), ..old.clone() })
}

fn is_check(step: &&Step) -> bool {
    step.action.is_expectation() || matches!(step.action, Action::Screenshot(_))
}

/// What no repair may do, whoever consents.
pub(super) fn forbidden(old: &Flow, new: &Flow) -> Option<String> {
    let [before, after] = [old, new].map(|flow| flow.steps.iter().filter(is_check).count());
    let lost = losses(old, new).into_iter().find(|loss| !matches!(loss, Loss::Expectation(_)));
    let fewer = (after < before).then(|| "a repair keeps every expectation".to_owned());
    fewer.or(lost.map(|loss| format!("a repair keeps {loss}")))
}

/// Compared in order, since an expectation that has moved, or whose action has gone, may hold whatever the app does.
pub(super) fn cautions(old: &Flow, new: &Flow) -> Vec<String> {
    let line = |step: &Step| yaml::step_line(&Step { intent: None, ..step.clone() });
    let [old_lines, new_lines] = [old, new].map(|flow| Vec::from_iter(flow.steps.iter().map(line)));
    let mut cautions = Vec::new();
    for (tag, gone, come) in
        capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines).iter().map(|it| it.as_tag_tuple())
    {
        let mut heirs = Vec::from_iter(&new.steps[come]);
        for step in old.steps[gone].iter().filter(|_| tag != DiffTag::Equal) {
            let heir = heirs.iter().position(|it| discriminant(&it.action) == discriminant(&step.action));
            cautions.extend(match (heir.map(|at| heirs.remove(at)), &step.action) {
                (Some(heir), _) if is_check(&step) => Some(format!("it changes `{}` to `{}`", line(step), line(heir))),
                (None, _) if is_check(&step) => Some(format!("it takes `{}` from its place", line(step))),
                // What is stored, or where a page is opened anew, is a part of what a later expectation means.
                (Some(heir), Action::Store(_)) => Some(format!("it changes `{}` to `{}`", line(step), line(heir))),
                (None, action) if action.acts() || matches!(action, Action::Store(_) | Action::Use(_)) => {
                    Some(format!("it no longer does `{}`", line(step)))
                }
                _ => None,
            });
        }
    }
    let lost = losses(old, new).into_iter().filter(|loss| !matches!(loss, Loss::Expectation(_)));
    cautions.extend(lost.map(|loss| format!("it loses {loss}")));
    cautions
}

#[cfg(test)]
mod tests {
    use trodden_flow::{FlowFile, Source};

    use super::*;

    fn flow(steps: &str) -> Flow {
        let lines = String::from_iter(steps.split("; ").map(|step| format!("  - {step}\n")));
        FlowFile::parse(Source::new("", format!("name: t\nsteps:\n{lines}"))).unwrap().flow
    }

    #[test]
    fn every_way_of_proving_less_is_noticed() {
        let old = flow("goto: /; click: Save; reload; expect: { role: row, text: Mug }");
        for (new, noticed) in [
            ("goto: /; click: Menu; click: Keep; reload; expect: { role: row, text: Mug }", ""),
            ("goto: /; click: Save; reload; expect: { role: row, text: Mug }; expect: More", ""),
            ("goto: /; click: Save; reload; expect: { role: row }", "it changes `expect"),
            ("goto: /; click: Save; reload; { expect: { role: row, text: Mug }, timeout: 9m }", "it changes `expect"),
            ("goto: /; click: Save; reload; wait_for: { role: row, text: Mug }", "from its place"),
            ("goto: /; expect: { role: row, text: Mug }; click: Save; reload", "from its place"),
            ("goto: /; click: Save; expect: { role: row, text: Mug }", "no longer does `reload`"),
            ("goto: /; goto: /saved; reload; expect: { role: row, text: Mug }", "no longer does `click: Save`"),
        ] {
            let found = cautions(&old, &flow(new)).join("\n");
            assert!(found.contains(noticed) && found.is_empty() == noticed.is_empty(), "{new}: {found}");
        }
    }

    #[test]
    fn changes_go_by_the_old_numbers() {
        let (old, new) = (flow("goto: /; { click: A, intent: Begin }; click: B; click: C"), |text| flow(text).steps);
        let changes = [
            (4, Operation::InsertAfter, new("expect: Done")),
            (2, Operation::InsertBefore, new("hover: Menu")),
            (2, Operation::Replace, new("click: Z")),
            (3, Operation::Remove, Vec::new()),
        ];
        assert_eq!(
            apply(&old, &changes),
            Ok(flow("goto: /; hover: Menu; { click: Z, intent: Begin }; click: C; expect: Done"))
        );
        assert!(apply(&old, &[(5, Operation::Remove, Vec::new())]).unwrap_err().contains("steps 1-4"));
    }
}
