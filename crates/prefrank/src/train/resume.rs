//! Checkpoints of one learner's run.

use super::{Learner, Run};
use crate::data::TrainSet;
use crate::store::{Checkpoints, Fingerprint};
use crate::train::Trainer;
use crate::train::recipe::Recipe;
use crate::{Error, Result, message};

/// Where a run keeps its checkpoint.
pub(crate) struct CheckpointSlot<'a> {
    pub checkpoints: &'a Checkpoints,
    /// Tells it from every other run of the fit.
    pub name: String,
}

impl Run<'_> {
    /// Puts `learner` where an earlier run left it, and returns the epochs that are done.
    pub(super) fn resume(&self, learner: &mut dyn Learner) -> Result<u32> {
        let Some(CheckpointSlot { checkpoints, name }) = &self.slot else { return Ok(0) };
        let state: Vec<&mut [u8]> =
            learner.state().into_iter().map(bytemuck::cast_slice_mut).collect();
        if state.is_empty() {
            return Err(Error::Usage(message!([checkpoint], " applies to training on the CPU")));
        }
        let done = checkpoints.resume(name, state, self.observer)?;
        if let Some(done) = done {
            self.observer.notice(&format!("{} resumes after epoch {done}", self.stage));
        }
        Ok(done.unwrap_or(0))
    }

    /// Writes a checkpoint after `done` epochs, if one is due.
    pub(super) fn keep(&self, learner: &mut dyn Learner, done: u32) -> Result<()> {
        let Some(CheckpointSlot { checkpoints, name }) = &self.slot else { return Ok(()) };
        checkpoints.when_due(|| {
            let state = learner.state().into_iter().map(|values| bytemuck::cast_slice(values));
            checkpoints.save(name, &done, &state.collect::<Vec<_>>())
        })
    }
}

impl<'a> Trainer<'a> {
    /// Where a run of `recipe` to some `end` keeps its checkpoint, if the fit keeps any.
    pub(super) fn slot(&self, recipe: &Recipe, end: &str) -> Option<CheckpointSlot<'a>> {
        let TrainSet { dataset, interactions, .. } = self.train_set;
        let checkpoints = self.checkpoints?;
        let run = Fingerprint::default()
            .array(&[dataset.log.fingerprint()])
            .array(interactions.liked.bounds())
            .array(interactions.liked.values())
            .value(&(format!("{recipe:?}"), self.seed, self.purpose, end))
            .finish();
        Some(CheckpointSlot { checkpoints, name: format!("{run:032x}") })
    }
}
