use std::sync::Arc;

use crate::count::{self, Walk};
use crate::device::{Device, lacking};
use crate::evidence::Evidence;
use crate::retrieve::{Biases, Part, Retriever};
use crate::scorer::Scorer;
use crate::settings::{Recipe, Resolved, Schedule};
use crate::train::{
    AlsLearner, BatchLearner, BlockLearner, DealtLearner, KnnLearner, Learner, Run, TripleLearner,
};
use crate::{Observer, Progress, Result};

/// Turns recipes into scorers, from one body of evidence.
#[derive(Clone, Copy)]
pub(crate) struct Fitter<'a> {
    pub evidence: &'a Evidence<'a>,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    /// Trains the recipes that it has kernels for.
    pub device: Option<&'a dyn Device>,
    /// Ends the name of a stage in progress reports.
    pub purpose: &'a str,
}

/// A scorer that is ready, or one that has epochs to run.
enum Begun<'a> {
    Counted(Scorer),
    Learning(Box<dyn Learner + 'a>, Schedule),
}

impl<'a> Fitter<'a> {
    pub fn scorer(&self, resolved: &Resolved) -> Result<Scorer> {
        match self.begin(resolved)? {
            Begun::Counted(scorer) => Ok(scorer),
            Begun::Learning(learner, schedule) => {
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
            Begun::Counted(_) => Ok(0),
            Begun::Learning(learner, schedule) => {
                let slot = self.slot(&resolved.recipe, "peak");
                Run { stage: &self.stage(resolved), schedule, observer: self.observer, slot }
                    .until_peak(learner, measure)
            }
        }
    }

    /// A retriever of this one scorer, and this much log popularity.
    pub fn alone(&self, scorer: Arc<Scorer>, popularity: f32) -> Retriever {
        Retriever::new(
            self.evidence.preferences.clone(),
            vec![Part { weight: 1.0, new_weight: 1.0, scorer }],
            Biases::of(popularity),
        )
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

    fn begin(&self, resolved: &Resolved) -> Result<Begun<'a>> {
        let Self { evidence, seed, observer, .. } = *self;
        let preferences = &*evidence.preferences;
        observer.check()?;
        Ok(match resolved.recipe {
            Recipe::Blocks { factors, lambdas, schedule, .. }
                if let Some(device) = self.device_for(resolved) =>
            {
                Begun::Learning(
                    Box::new(TripleLearner::new(device, preferences, factors, lambdas, seed)?),
                    schedule,
                )
            }
            Recipe::Batches { embedding, ref objective, schedule }
                if let Some(device) = self.device_for(resolved) =>
            {
                Begun::Learning(
                    Box::new(DealtLearner::new(device, evidence, embedding, objective, seed)?),
                    schedule,
                )
            }
            Recipe::Counts { neighbours, counting } => Begun::Counted(Scorer::Links(count::links(
                preferences,
                || evidence.corpus.features.item_tokens(&evidence.corpus.catalogue),
                counting,
                neighbours,
                observer,
            )?)),
            Recipe::Blocks { factors, draws, lambdas, schedule } => Begun::Learning(
                Box::new(BlockLearner::new(preferences, factors, draws, lambdas, seed)?),
                schedule,
            ),
            Recipe::Batches { embedding, ref objective, schedule } => Begun::Learning(
                Box::new(BatchLearner::new(evidence, embedding, objective, seed)?),
                schedule,
            ),
            Recipe::Knn { neighbours, damping, reg, ref objective, schedule } => {
                let walk = Walk::new(preferences, damping);
                let links = walk.links(neighbours, observer)?;
                Begun::Learning(
                    Box::new(KnnLearner::new(evidence, (walk, links), reg, objective, seed)?),
                    schedule,
                )
            }
            Recipe::Als { factors, reg, confidence, epochs } => {
                let learner = AlsLearner::new(preferences, factors, reg, confidence, seed)?;
                Begun::Learning(Box::new(learner), Schedule { epochs, learning_rate: 0.0 })
            }
        })
    }
}
