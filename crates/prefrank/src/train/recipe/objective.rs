//! The defaults of losses and negatives. A named loss has the form of its paper; 256 shared
//! negatives fill the matrix products of a group of 256 examples.

use super::resolve::{Resolver, take};
use crate::settings::{Loss, ModelKind, Negatives, Sampler};
use crate::train::loss::LossFunction;
use crate::train::recipe::Objective;
use crate::{Error, Result, message};

/// The defaults of an objective that depend on the scorer.
pub(super) struct ObjectiveDefaults {
    pub sampler: Sampler,
    pub positive_in_sum: bool,
    pub activity: f32,
}

impl ObjectiveDefaults {
    pub fn of(tuned: Option<ModelKind>) -> Self {
        match tuned {
            None => Self { sampler: Sampler::Uniform, positive_in_sum: true, activity: 0.0 },
            Some(ModelKind::Lightgcn) => {
                Self { sampler: Sampler::Popular(0.2), positive_in_sum: false, activity: 0.2 }
            }
            Some(_) => Self { positive_in_sum: false, ..Self::of(None) },
        }
    }
}

impl Resolver<'_> {
    pub fn objective(&mut self, kind: Loss, defaults: ObjectiveDefaults) -> Result<Objective> {
        let (loss, samples) = match kind {
            Loss::Bpr => (LossFunction::Bpr, 1),
            Loss::Warp => (LossFunction::Warp { items: self.shape.items }, 32),
            Loss::BprMax => (LossFunction::BprMax { reg: take!(self.reg_scores, 0.01) }, 256),
            Loss::Softmax => {
                // The few negatives that teach anything are rarer in a large catalogue.
                let samples = (self.shape.items / 90).clamp(256, 448).next_multiple_of(16);
                let positive_in_sum = take!(self.positive_in_sum, defaults.positive_in_sum);
                (
                    LossFunction::Softmax {
                        positive_in_sum,
                        positive_weight: take!(self.positive_weight, 1.0),
                    },
                    samples,
                )
            }
        };
        // What was liked less is still what came next, and no negative for a scorer that foresees
        // that.
        let follows_order = matches!(self.used.model, Some(ModelKind::Recency | ModelKind::Gru));
        let usual = Negatives::from(defaults.sampler);
        let negatives = take!(
            self.negatives,
            if self.shape.graded && (self.shape.passed_over || !follows_order) {
                usual.and(Sampler::Shown)
            } else {
                usual
            }
        );
        if negatives.samplers().contains(&Sampler::Shown) && !self.shape.graded {
            return Err(Error::Input(message!(
                [negatives],
                " shown needs a session with two different grades, and the log has none"
            )));
        }
        let shared = negatives.samplers().iter().any(Sampler::is_shared);
        if kind == Loss::Softmax && shared && self.used.model != Some(ModelKind::Knn) {
            self.used.resamples = self.left.resamples.take().or(self.suggested.resamples);
        }
        Ok(Objective {
            resamples: self.used.resamples,
            samples: take!(
                self.samples,
                if shared { samples.min(self.shape.items.max(16)) } else { samples.min(8) }
            ),
            correct_draws: kind == Loss::Softmax && take!(self.correct_draws, false),
            activity: take!(self.activity, defaults.activity),
            loss,
            negatives,
        })
    }
}
