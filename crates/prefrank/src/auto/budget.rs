//! How much a search may do. Work is counted from the data's size, so that runs repeat; only `tune`
//! looks at a clock.

use std::time::{Duration, Instant};

use crate::count::{EASE_ITEMS, MAX_HISTORY};
use crate::evidence::Evidence;
use crate::settings::{Counting, Effort, Encoding, Recipe, Sampler};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub effort: Effort,
    clock: Option<(Instant, Duration)>,
    spent: f64,
}

impl Budget {
    pub fn of(effort: Effort) -> Self {
        Self { effort, clock: None, spent: 0.0 }
    }

    pub fn timed(limit: Duration) -> Self {
        Self { clock: Some((Instant::now(), limit)), ..Self::of(Effort::Best) }
    }

    pub fn is_timed(&self) -> bool {
        self.clock.is_some()
    }

    pub(super) fn spend(&mut self, work: f64) {
        self.spent += work;
    }

    /// The work that is left, in the units of [`Prices`].
    pub(super) fn left(&self) -> f64 {
        let Some((start, limit)) = self.clock else {
            let whole = match self.effort {
                Effort::Quick => 1.5,
                Effort::Normal => 8.0,
                Effort::Best => 120.0,
            };
            return whole - self.spent;
        };
        // The pace so far says how much fits in the rest; a tenth is kept for blending.
        let seconds = start.elapsed().as_secs_f64();
        (0.9 * limit.as_secs_f64() - seconds) * (self.spent + 0.1) / (seconds + 0.1)
    }
}

/// The work of a trial, in about seconds on two cores.
pub(super) struct Prices {
    positives: f64,
    rows: f64,
    items: f64,
    /// Pairs of items that share a user.
    pairs: f64,
    cases: f64,
}

impl Prices {
    pub fn new(evidence: &Evidence, cases: usize) -> Self {
        let lengths = evidence.preferences.liked.rows().map(<[_]>::len);
        Self {
            positives: evidence.shape.positives as f64,
            rows: (evidence.shape.users + evidence.shape.items) as f64,
            items: evidence.shape.items as f64,
            pairs: lengths.map(|length| (length * length.min(MAX_HISTORY)) as f64).sum(),
            cases: cases as f64,
        }
    }

    pub fn of(&self, recipe: &Recipe) -> f64 {
        let Self { positives, rows, items, pairs, cases } = *self;
        let judging = |factors: usize| cases * (3e3 + items * factors as f64 * 0.005);
        let counting = |neighbours: usize| {
            4.0 * pairs + 2e3 * items + cases * (1e4 + positives / rows * neighbours as f64)
        };
        let nanoseconds = match recipe {
            Recipe::Blocks { factors, draws, schedule, .. } => {
                let each = *factors as f64 * (0.15 + (draws.candidates() - 1) as f64 / 30.0);
                f64::from(schedule.epochs) * positives * each + judging(*factors)
            }
            Recipe::Batches { embedding, objective, schedule } => {
                let draws = |sampler: &Sampler| {
                    if let Sampler::Hardest(draws) = sampler { *draws } else { 0 }
                };
                let scored = objective.negatives.samplers().iter().map(draws).sum::<usize>() as f64;
                let summed = match embedding.encoding {
                    Encoding::Identity => 1.0,
                    Encoding::Recency { .. } => 1.0 + (positives / rows).min(30.0) / 3.0,
                    Encoding::Recurrent { .. } => {
                        (positives / rows).clamp(6.0, 30.0) * embedding.factors as f64 / 36.0
                    }
                    Encoding::Graph { layers } => 1.0 + 2.0 * layers as f64,
                } * if embedding.attributes { 3.0 } else { 1.0 };
                // A small log has small groups, which share their negatives less.
                let each = 100.0
                    + 2e7 / positives.max(1e4)
                    + embedding.factors as f64
                        * (summed + scored / 10.0 + objective.samples as f64 / 100.0);
                f64::from(schedule.epochs) * positives * each + judging(embedding.factors)
            }
            Recipe::Knn { neighbours, schedule, .. } => {
                counting(*neighbours)
                    + f64::from(schedule.epochs) * positives * *neighbours as f64 * 8.0
            }
            Recipe::Als { factors, epochs, .. } => {
                let width = *factors as f64;
                f64::from(*epochs) * (positives * (30.0 + width) + rows * width * width * 0.1)
                    + judging(*factors)
            }
            Recipe::Counts { neighbours, counting: Counting::Ease { .. } } => {
                counting(*neighbours) + items.min(EASE_ITEMS as f64).powi(3) * 0.012
            }
            Recipe::Counts { neighbours, counting: Counting::Transitions { .. } } => {
                counting(*neighbours).min(positives * 200.0 + cases * 1e4)
            }
            Recipe::Counts { neighbours, .. } => counting(*neighbours),
        };
        nanoseconds / 1e9
    }
}
