use crate::data::TrainSet;
use crate::device::Device;
use crate::score::{Repeats, Scorer};
use crate::store::Checkpoints;
use crate::train::count::{self, LinkRows, Walk};
use crate::train::placement::lacking;
use crate::train::recipe::{Recipe, Resolved, Schedule};
use crate::train::{
    AlsLearner, BatchLearner, BlockLearner, DeviceBatchLearner, DeviceBprLearner, KnnLearner,
    Learner, Run,
};
use crate::{Error, Observer, Progress, Result, message};

/// Turns recipes into scorers, from one train set.
#[derive(Clone, Copy)]
pub(crate) struct Trainer<'a> {
    pub train_set: &'a TrainSet<'a>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    /// Trains the recipes that it has kernels for.
    pub device: Option<&'a dyn Device>,
    /// Where the fit keeps what it has learnt so far.
    pub checkpoints: Option<&'a Checkpoints>,
    /// Ends the name of a stage in progress reports.
    pub purpose: &'a str,
}

/// A scorer that is ready, or one that has epochs to run.
enum Started<'a> {
    Counted(Scorer),
    Learning(Box<dyn Learner + 'a>, Schedule),
}

impl<'a> Trainer<'a> {
    pub fn scorer(&self, resolved: &Resolved) -> Result<Scorer> {
        match self.begin(resolved)? {
            Started::Counted(scorer) => Ok(scorer),
            Started::Learning(learner, schedule) => {
                let slot = self.slot(&resolved.recipe, "whole");
                Run { stage: &self.stage(resolved), schedule, observer: self.observer, slot }
                    .whole(learner)
            }
        }
    }

    /// The epochs after which `measure` stops rising.
    pub fn epochs_to_peak(
        &self,
        resolved: &Resolved,
        measure: impl FnMut(Scorer) -> Result<f32>,
    ) -> Result<u32> {
        match self.begin(resolved)? {
            Started::Counted(_) => Ok(0),
            Started::Learning(learner, schedule) => {
                let slot = self.slot(&resolved.recipe, "peak");
                Run { stage: &self.stage(resolved), schedule, observer: self.observer, slot }
                    .until_peak(learner, measure)
            }
        }
    }

    /// Says that a scorer's `error` keeps it out of a blend.
    pub fn left_out(&self, name: &str, error: &Error) {
        self.observer.tell(message!("{name} is left out: ", (error.message())));
    }

    /// Reports a finished scorer's figure on validation.
    pub fn judged(&self, resolved: &Resolved, figure: f64) {
        let epochs = resolved.settings.epochs.unwrap_or(1);
        let stage = self.stage(resolved);
        self.observer.progress(&Progress {
            stage,
            epoch: epochs,
            epochs,
            loss: None,
            validation: Some(figure as f32),
        });
    }

    fn stage(&self, resolved: &Resolved) -> String {
        let place = self.device_for(resolved).map_or("", |_| " (GPU)");
        format!("{}{place} {}", resolved.name(), self.purpose)
    }

    fn device_for(&self, resolved: &Resolved) -> Option<&'a dyn Device> {
        self.device.filter(|_| lacking(resolved).is_none())
    }

    fn begin(&self, resolved: &Resolved) -> Result<Started<'a>> {
        let Self { train_set, seed, observer, .. } = *self;
        let interactions = &*train_set.interactions;
        observer.check()?;
        let device = self.device_for(resolved);
        Ok(match resolved.recipe {
            Recipe::Blocks { factors, lambdas, schedule, .. } if let Some(device) = device => {
                let learner = DeviceBprLearner::new(device, interactions, factors, lambdas, seed)?;
                Started::Learning(Box::new(learner), schedule)
            }
            Recipe::Blocks { factors, draws, lambdas, schedule } => {
                let learner = BlockLearner::new(interactions, factors, draws, lambdas, seed)?;
                Started::Learning(Box::new(learner), schedule)
            }
            Recipe::Batches { embedding, ref objective, schedule } if let Some(device) = device => {
                let learner =
                    DeviceBatchLearner::new(device, train_set, embedding, objective, seed)?;
                Started::Learning(Box::new(learner), schedule)
            }
            Recipe::Batches { embedding, ref objective, schedule } => {
                let learner = BatchLearner::new(train_set, embedding, objective, seed)?;
                Started::Learning(Box::new(learner), schedule)
            }
            Recipe::Knn { neighbours, damping, reg, ref objective, schedule } => {
                let walk = Walk::new(interactions, damping);
                let links = walk.links(LinkRows::all(neighbours), observer)?;
                let learner = KnnLearner::new(train_set, (walk, links), reg, objective, seed)?;
                Started::Learning(Box::new(learner), schedule)
            }
            Recipe::Als { factors, reg, confidence, epochs } => {
                let learner = AlsLearner::new(interactions, factors, reg, confidence, seed)?;
                Started::Learning(Box::new(learner), Schedule { epochs, learning_rate: 0.0 })
            }
            Recipe::Counts { neighbours, counting } => {
                let tokens =
                    || train_set.dataset.features.item_tokens(&train_set.dataset.catalogue);
                let rows = LinkRows::all(neighbours);
                let links = count::links(interactions, tokens, counting, rows, observer)?;
                Started::Counted(Scorer::Links(links))
            }
            Recipe::Trending => Started::Counted(Scorer::trending(interactions)?),
            Recipe::Repeats => Started::Counted(Scorer::Repeats(Repeats::new(interactions))),
        })
    }
}
