//! The defaults of losses and negatives.

use super::Resolver;
use crate::settings::{Loss, ModelKind, Negatives, Objective, Sampler};
use crate::{Error, Result, loss};

/// The defaults of an objective that depend on the scorer.
pub(super) struct Leanings {
    pub sampler: Sampler,
    pub positive_in_sum: bool,
    pub activity: f32,
}

impl Leanings {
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
    pub fn objective(&mut self, kind: Loss, leanings: Leanings) -> Result<Objective> {
        let (loss, samples) = match kind {
            Loss::Bpr => (loss::Loss::Bpr, 1),
            Loss::Warp => (loss::Loss::Warp { items: self.shape.items }, 32),
            Loss::BprMax => (loss::Loss::BprMax { reg: take!(self.reg_scores, 0.01) }, 256),
            Loss::Softmax => {
                // The few negatives that teach anything are rarer in a large catalogue.
                let samples = (self.shape.items / 90).clamp(256, 448).next_multiple_of(16);
                let positive_in_sum = take!(self.positive_in_sum, leanings.positive_in_sum);
                (
                    loss::Loss::Softmax {
                        positive_in_sum,
                        positive_weight: take!(self.positive_weight, 1.0),
                    },
                    samples,
                )
            }
        };
        let usual = Negatives::from(leanings.sampler);
        let negatives = take!(
            self.negatives,
            if self.shape.graded { usual.and(Sampler::Shown) } else { usual }
        );
        if negatives.samplers().contains(&Sampler::Shown) && !self.shape.graded {
            return Err(Error::Input(
                "--negatives shown needs a session with two different grades, and the log has none"
                    .into(),
            ));
        }
        let shared = negatives.samplers().iter().any(Sampler::is_shared);
        Ok(Objective {
            samples: take!(
                self.samples,
                if shared { samples.min(self.shape.items.max(16)) } else { samples.min(8) }
            ),
            correct_draws: kind == Loss::Softmax && take!(self.correct_draws, false),
            activity: take!(self.activity, leanings.activity),
            loss,
            negatives,
        })
    }
}
