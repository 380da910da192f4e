//! Checkpoints of one learner's run.

use super::{Learner, Run};
use crate::checkpoint::Checkpoints;
use crate::{Error, Result};

/// Where a run keeps its checkpoint.
pub(crate) struct Slot<'a> {
    pub checkpoints: &'a Checkpoints,
    /// Tells it from every other run of the fit.
    pub name: String,
}

impl Run<'_> {
    /// Puts `learner` where an earlier run left it, and returns the epochs that are done.
    pub(super) fn resume(&self, learner: &mut dyn Learner) -> Result<u32> {
        let Some(Slot { checkpoints, name }) = &self.slot else { return Ok(0) };
        let state: Vec<&mut [u8]> =
            learner.state().into_iter().map(bytemuck::cast_slice_mut).collect();
        if state.is_empty() {
            return Err(Error::Usage("--checkpoint applies to training on the CPU".into()));
        }
        let done = checkpoints.resume(name, state, self.observer)?;
        done.inspect(|done| {
            self.observer.notice(&format!("{} resumes after epoch {done}", self.stage));
        });
        Ok(done.unwrap_or(0))
    }

    /// Writes a checkpoint after `done` epochs, if one is due.
    pub(super) fn keep(&self, learner: &mut dyn Learner, done: u32) -> Result<()> {
        let Some(Slot { checkpoints, name }) = &self.slot else { return Ok(()) };
        checkpoints.when_due(|| {
            let state = learner.state().into_iter().map(|values| bytemuck::cast_slice(values));
            checkpoints.save(name, &done, &state.collect::<Vec<_>>())
        })
    }
}
