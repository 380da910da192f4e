//! The training loop that every learnt scorer shares: a falling rate, progress and early stopping.

mod als;
mod batches;
mod blocks;
pub(crate) mod count;
mod device_bpr;
mod device_seen;
mod knn;
pub(crate) mod loss;
mod negative_batch;
pub(crate) mod placement;
pub(crate) mod recipe;
mod resume;
pub(crate) mod sample;
mod seen_filter;
mod trainer;

pub(crate) use als::AlsLearner;
pub(crate) use batches::{BatchLearner, DeviceBatchLearner};
pub(crate) use blocks::{BlockLearner, BlockRows, Cut, Grid, Layout, Sweep};
pub(crate) use device_bpr::DeviceBprLearner;
use device_seen::SeenItems;
pub(crate) use knn::KnnLearner;
pub(crate) use resume::CheckpointSlot;
pub(crate) use trainer::Trainer;

use crate::score::Scorer;
use crate::train::recipe::Schedule;
use crate::{Error, Observer, Progress, Result};

/// Validation is measured about this many times in a full run.
const CHECKS: u32 = 30;
/// Training stops after this many checks without a new best.
const PATIENCE: u32 = 4;

/// A scorer in training.
pub(crate) trait Learner {
    /// Draws as many positives as there are, learns from them, and returns the mean loss.
    fn epoch(&mut self, epoch: &Epoch) -> Result<f32>;
    /// All that one epoch hands to the next, for checkpoints; nothing if it is out of reach.
    fn state(&mut self) -> Vec<&mut [f32]> {
        Vec::new()
    }
    /// The scorer as it stands.
    fn snapshot(&self) -> Result<Scorer>;
    fn finish(self: Box<Self>) -> Result<Scorer> {
        self.snapshot()
    }
}

pub(crate) struct Epoch<'a> {
    /// Counted from 0.
    pub number: u32,
    pub schedule: Schedule,
    pub observer: &'a dyn Observer,
}

impl Epoch<'_> {
    /// The learning rate once a `fraction` of this epoch is done. It falls in a line to 0.
    pub fn rate(&self, fraction: f32) -> f32 {
        let Schedule { epochs, learning_rate } = self.schedule;
        learning_rate * (1.0 - (self.number as f32 + fraction) / epochs as f32)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MeanLoss {
    sum: f64,
    count: f64,
}

impl MeanLoss {
    #[inline]
    pub fn add(&mut self, loss: f32) {
        self.sum += f64::from(loss);
        self.count += 1.0;
    }

    pub fn value(self) -> f32 {
        (self.sum / self.count.max(1.0)) as f32
    }
}

impl std::iter::Sum for MeanLoss {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { sum: a.sum + b.sum, count: a.count + b.count })
    }
}

/// One run of a learner.
pub(crate) struct Run<'a> {
    pub stage: &'a str,
    pub schedule: Schedule,
    pub observer: &'a dyn Observer,
    pub slot: Option<CheckpointSlot<'a>>,
}

impl Run<'_> {
    /// Runs every epoch.
    pub fn whole(&self, mut learner: Box<dyn Learner + '_>) -> Result<Scorer> {
        for number in self.resume(&mut *learner)?..self.schedule.epochs {
            let loss = self.epoch(&mut *learner, number)?;
            self.keep(&mut *learner, number + 1)?;
            self.report(number, loss, None);
        }
        self.sound(learner.finish()?)
    }

    /// Runs until `measure` stops rising, and returns the epochs for a run that ends at the peak.
    /// Checkpoints are written at new peaks, and a resumed run measures none that came before its
    /// own.
    pub fn until_peak(
        &self,
        mut learner: Box<dyn Learner + '_>,
        mut measure: impl FnMut(Scorer) -> Result<f32>,
    ) -> Result<u32> {
        let epochs = self.schedule.epochs;
        let every = epochs.div_ceil(CHECKS).max(1);
        let (mut best, mut peak) = (f32::NEG_INFINITY, epochs);
        let resumed = self.resume(&mut *learner)?;
        if resumed > 0 {
            (best, peak) = (measure(learner.snapshot()?)?, resumed);
        }
        for done in resumed + 1..=epochs {
            let loss = self.epoch(&mut *learner, done - 1)?;
            let due = done % every == 0 || done == epochs;
            let figure =
                due.then(|| self.sound(learner.snapshot()?).and_then(&mut measure)).transpose()?;
            if figure > Some(best) {
                self.keep(&mut *learner, done)?;
            }
            self.report(done - 1, loss, figure);
            match figure {
                Some(figure) if figure >= best => (best, peak) = (figure, done),
                Some(_) if done - peak >= (PATIENCE * every).max(peak / 2) => break,
                _ => {}
            }
        }
        // A shorter run's rate falls to 0 sooner, so it takes more epochs to travel as far.
        let (peak, epochs) = (u64::from(peak), u64::from(epochs));
        Ok((2 * peak - peak * peak / epochs.max(1)) as u32)
    }

    fn epoch(&self, learner: &mut dyn Learner, number: u32) -> Result<f32> {
        let loss =
            learner.epoch(&Epoch { number, schedule: self.schedule, observer: self.observer })?;
        if loss.is_finite() { Ok(loss) } else { Err(self.diverged()) }
    }

    fn sound(&self, scorer: Scorer) -> Result<Scorer> {
        if scorer.is_sound() { Ok(scorer) } else { Err(self.diverged()) }
    }

    fn diverged(&self) -> Error {
        Error::Diverged { learning_rate: self.schedule.learning_rate }
    }

    fn report(&self, number: u32, loss: f32, validation: Option<f32>) {
        let (stage, epochs) = (self.stage.to_owned(), self.schedule.epochs);
        self.observer.progress(&Progress {
            stage,
            epoch: number + 1,
            epochs,
            loss: Some(loss),
            validation,
        });
    }
}
