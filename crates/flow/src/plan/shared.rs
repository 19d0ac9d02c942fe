//! A plan's step is its file's own until the plan changes it, so that a project of many flows holds each step once.

use std::ops::Deref;
use std::sync::Arc;

use crate::{FlowFile, Step};

#[derive(Clone)]
pub enum SharedStep {
    /// With its position there.
    InFile(Arc<FlowFile>, usize),
    Own(Box<Step>),
}

impl SharedStep {
    pub(super) fn to_mut(&mut self) -> &mut Step {
        match self {
            Self::Own(step) => step,
            Self::InFile(..) => {
                *self = Step::clone(self).into();
                self.to_mut()
            }
        }
    }
}

impl From<Step> for SharedStep {
    fn from(step: Step) -> Self {
        Self::Own(Box::new(step))
    }
}

impl Deref for SharedStep {
    type Target = Step;

    fn deref(&self) -> &Step {
        match self {
            Self::InFile(file, index) => file.step(*index),
            Self::Own(step) => step,
        }
    }
}
