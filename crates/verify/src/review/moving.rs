//! Items follow their flows to other paths.

use std::collections::HashMap;

use trodden_common::Result;
use trodden_project::moves::Move;

use crate::review::item::{ReviewItem, Subject};
use crate::review::{Review, folder};

/// The items as they were before a move, each with whether it was of its flow as that then was.
pub struct ItemsBefore(Vec<(ReviewItem, bool)>);

impl Review<'_> {
    pub fn before_move(&self) -> ItemsBefore {
        let is_current = |item: &ReviewItem| match item.subject {
            Subject::Flow(_) => self.candidate(item).is_ok(),
            _ => self.plan_of(item).is_ok_and(|plan| plan.hash == item.steps),
        };
        ItemsBefore(self.items().iter().map(|item| (item.clone(), is_current(item))).collect())
    }

    /// `baselines` has the screenshots' new names, by their flows' new paths and their old names.
    pub fn follow_move(
        &self,
        ItemsBefore(items): ItemsBefore,
        moved: &Move,
        baselines: &HashMap<(String, String), String>,
    ) -> Result<()> {
        for (before, was_current) in items {
            let mut item = ReviewItem { flow: moved.after(&before.flow), ..before.clone() };
            let rename = |name: &mut String| {
                baselines.get(&(item.flow.clone(), name.clone())).into_iter().for_each(|new| name.clone_from(new))
            };
            match &mut item.subject {
                Subject::Flow(new) => {
                    self.move_flow(&before, new, moved, was_current)?;
                    continue;
                }
                Subject::Patch(_) => {}
                Subject::Screenshot(it) => rename(&mut it.baseline),
                Subject::Mask(it) => rename(&mut it.baseline),
                Subject::Repair(it) => it.follows = it.follows.as_ref().map(|name| moved.after(name)),
            }
            if let Some(plan) = was_current.then(|| self.plan_of(&item).ok()).flatten() {
                item.steps = plan.hash;
            }
            if (&item.flow, &item.steps) != (&before.flow, &before.steps) {
                folder::rewrite(&self.folder, &item)?;
            }
        }
        Ok(())
    }

    /// With the path that its flow has now, if that was moved by hand, by git or on another machine.
    pub(super) fn located(&self, item: ReviewItem) -> ReviewItem {
        let paths = || {
            let files = self.project.flow_files();
            files.map(|file| (self.project.id_of(&file), self.project.name_of(file.path()))).collect()
        };
        let is_flow_of_a_run = !matches!(item.subject, Subject::Flow(_) | Subject::Patch(_));
        if !is_flow_of_a_run || self.project.path_of(&item.flow).exists() {
            return item;
        }
        match self.paths.get_or_init(paths).get(item.flow_id.as_ref().unwrap_or(&item.flow)) {
            Some(path) => ReviewItem { flow: path.clone(), ..item },
            None => item,
        }
    }
}
