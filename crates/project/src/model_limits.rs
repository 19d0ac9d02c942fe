//! The limits on a model's steps.

use trodden_flow::{Action, Plan};

/// What a model may do is less again than an agent may: nobody is watching it, and a page may have given it orders.
#[derive(Clone, Debug, Default)]
pub struct ModelLimits {
    /// It only looks. Otherwise it may change the records that it has made.
    pub is_read_only: bool,
    /// The user's own steps, in the flow that is being changed. These keep their power.
    pub vouched: Vec<Action>,
    /// Its other steps, which stay as restricted as they were.
    pub inherited: Vec<Action>,
    /// Refuse new steps that stand in for the app or go around its pages, which could make any flow pass.
    pub is_repair: bool,
    /// The requests that make records by an API's document, as `allow_writes` would list them.
    pub creating: Vec<String>,
}

impl ModelLimits {
    /// For changing the flow of `plan`.
    pub fn around(self, plan: &Plan) -> Self {
        let actions = |is_restricted: bool| {
            let chosen = (0..plan.steps.len()).filter(move |index| plan.is_restricted(*index) == is_restricted);
            chosen.map(|index| plan.steps[index].step.action.clone()).collect()
        };
        Self { vouched: actions(false), inherited: actions(true), ..self }
    }

    pub fn admit(&self, action: &Action) -> Result<(), String> {
        match action {
            _ if self.inherited.contains(action) => Ok(()),
            _ if action.runs_script() => Err("a model's steps run no script; use the page's own controls".into()),
            Action::Mock(_) | Action::Block(_) | Action::Request(_) if self.is_repair => {
                Err("a repair adds no `mock`, `block` or `request`, which could hide what the app does".into())
            }
            _ => Ok(()),
        }
    }
}
