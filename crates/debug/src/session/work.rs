//! What outlasts a restart: the edits, the marks, and what the person has been told.

use std::collections::HashSet;

use trodden_common::Result;
use trodden_flow::{Fill, Plan, template};
use trodden_project::{AppOptions, Project, SelectedFlow, passwords};
use trodden_runner::{AppSettings, RunContext};
use trodden_store::Attempt;

use crate::edits::{Edits, StepId};
use crate::step_ref::StepRef;
use crate::view::{DebugEvent, Remark, View};

pub(crate) struct Work<'a> {
    pub project: Project,
    /// With the passwords that have been typed.
    pub app: AppOptions,
    /// The names that the set-up has given values to.
    set_up: Vec<String>,
    /// What steps have put into fields that turned out to be for passwords.
    pub seen_passwords: HashSet<String>,
    pub edits: Edits,
    pub marks: HashSet<StepId>,
    pub stops_at_start: bool,
    pub stops_at_end: bool,
    /// Something has happened that a run would not have got past, or would not have done.
    pub is_helped: bool,
    pub view: View,
    emit: &'a dyn Fn(DebugEvent<'_>),
}

impl<'a> Work<'a> {
    pub fn new(
        context: &RunContext<'_>,
        flow: &SelectedFlow,
        (app, breaks): (&AppOptions, &[StepRef]),
        emit: &'a dyn Fn(DebugEvent<'_>),
    ) -> Result<Self> {
        let (project, mut edits) = (context.app.project.clone(), Edits::default());
        let plan = edits.plan(&project, flow)?;
        let places = breaks.iter().flat_map(|named| named.places(&plan).unwrap_or_default());
        Ok(Self {
            marks: places.filter_map(|at| edits.id_of(&plan.steps[at])).collect(),
            stops_at_start: false,
            stops_at_end: breaks.contains(&StepRef::End),
            is_helped: false,
            seen_passwords: HashSet::new(),
            view: View { name: context.app.masker.mask(flow.case_name()), path: flow.path.clone(), ..View::default() },
            app: app.clone(),
            set_up: context.app.set_up.clone(),
            project,
            edits,
            emit,
        })
    }

    /// Finds the secrets that the plan reads, and refuses it if a run would.
    pub fn settings_for(&self, plan: &Plan) -> Result<AppSettings> {
        let mut app = AppSettings::new(&self.project, &self.app)?;
        app.set_up.clone_from(&self.set_up);
        app.provide_for(&[plan]).map(|()| app)
    }

    pub fn begin(&mut self) {
        let View { name, path, changes, .. } = std::mem::take(&mut self.view);
        self.view = View { name, path, changes, ..View::default() };
        self.tell(DebugEvent::Began(&self.view));
        self.publish();
    }

    /// Takes in the files that have changed on disk, unless the flow could not run with them.
    pub fn prepare_restart(&mut self, flow: &SelectedFlow) -> Result<()> {
        let mut edits = self.edits.clone();
        edits.reload()?;
        self.settings_for(&edits.plan(&self.project, flow)?)?;
        (self.edits, self.is_helped, self.stops_at_start) = (edits, true, false);
        Ok(())
    }

    /// Keeps it in memory, and gives the placeholder that stands for it.
    pub fn keep_password(&mut self, password: String) -> String {
        let value_of =
            |name: &str| self.app.secrets.get(name).cloned().or_else(|| self.app.secret(&self.project, name).ok()?);
        let name = passwords::free_name("PASSWORD", &password, value_of);
        self.app.secrets.insert(name.clone(), password);
        template::placeholder(&name)
    }

    /// A field that was not on the page when its step was typed could not be told for a password's then.
    fn conceal_passwords(&mut self) -> Result<()> {
        for (mut splice, saved) in self.edits.changed_steps() {
            let (before, action) = (splice.new[0].action.clone(), &mut splice.new[0].action);
            for Fill { target, value } in passwords::inputs(&before) {
                if self.seen_passwords.contains(&value) && !saved.source.text.contains(&value) {
                    *action = passwords::with_value(action, &target, self.keep_password(value));
                }
            }
            if *action != before {
                self.edits.splice(splice)?;
            }
        }
        Ok(())
    }

    pub async fn save(&mut self) -> Result<()> {
        self.conceal_passwords()?;
        let is_read = |name: &String| {
            let placeholder = template::placeholder(name);
            self.edits.unsaved().any(|[_, now]| now.source.text.contains(&placeholder))
        };
        let unkept_secrets = self.app.unkept_secrets(&self.project)?.into_iter().filter(is_read).collect();
        let versions = self.edits.save(&self.project).await?;
        self.view.changes.clear();
        self.remark(Remark::Saved { versions, unkept_secrets });
        Ok(())
    }

    pub fn fail(&mut self, attempt: Attempt) {
        self.tell(DebugEvent::Failed(&attempt));
        (self.view.failure, self.is_helped) = (Some(attempt), true);
    }

    pub fn remark(&mut self, remark: Remark) {
        self.tell(DebugEvent::Remark(&remark));
        self.view.remark = Some(remark);
    }

    pub fn publish(&self) {
        self.tell(DebugEvent::View(&self.view));
    }

    pub fn tell(&self, event: DebugEvent<'_>) {
        (self.emit)(event);
    }
}
