//! What a trial costs, in about seconds on two cores.
//!
//! The coefficients are rough nanoseconds for each unit of a trainer's work, on two cores with
//! AVX-512. They need only order trials and size a search; a change to one changes which trials
//! run, and so the default model.

use crate::data::TrainSet;
use crate::settings::Sampler;
use crate::train::count::{EASE_ITEMS, MAX_HISTORY};
use crate::train::recipe::{Counting, Embedding, Encoding, Objective, Recipe};

// A validation list: its top-k, and each multiply-add of its scan; or its sparse sum.
const FACTOR_LIST: f64 = 3e3;
const SCANNED_FACTOR: f64 = 0.005;
const LINK_LIST: f64 = 1e4;

// Counting: each pair of items that share a user, and each item's choice of its strongest links.
const COUNTED_PAIR: f64 = 4.0;
const LINKED_ITEM: f64 = 2e3;
/// Transitions count 40 neighbours of each event.
const TRANSITION_EVENT: f64 = 200.0;
/// Trends sort the events, and sum eight shares for each.
const TREND_EVENT: f64 = 40.0;
/// EASE's Cholesky inverse, for each item cubed.
const INVERSION: f64 = 0.009;
/// Learnt kNN, for each link of each positive.
const LEARNT_LINK: f64 = 8.0;

// LearnBPR, for each factor of a triple, and how many factors of further candidates are scored in a
// nanosecond.
const SGD_FACTOR: f64 = 0.15;
const SGD_CANDIDATE_FACTORS: f64 = 30.0;

/// An example of a mini-batch, besides its factors. Summing one row takes a nanosecond a factor.
const BATCH_EXAMPLE: f64 = 100.0;
/// A small log has small groups, which share their negatives less: each epoch costs this much more.
const BATCH_EPOCH: f64 = 2e7;
// How many of an example's own negatives, and how many shared ones, cost as much as summing a row.
const OWN_NEGATIVES_A_ROW: f64 = 10.0;
const SHARED_NEGATIVES_A_ROW: f64 = 100.0;
/// Attributes multiply the rows that are summed by about this.
const ATTRIBUTE_ROWS: f64 = 3.0;

// ALS: each positive besides its factors, and each cell of the Gram matrix for each row.
const ALS_POSITIVE: f64 = 30.0;
const ALS_GRAM_CELL: f64 = 0.1;

pub(super) struct CostModel {
    positives: f64,
    /// Users and items.
    rows: f64,
    items: f64,
    /// Pairs of items that share a user.
    pairs: f64,
    /// Validation's lists.
    cases: f64,
}

impl CostModel {
    pub fn new(train_set: &TrainSet, cases: usize) -> Self {
        let lengths = train_set.interactions.liked.rows().map(<[_]>::len);
        Self {
            positives: train_set.shape.positives as f64,
            rows: (train_set.shape.users + train_set.shape.items) as f64,
            items: train_set.shape.items as f64,
            pairs: lengths.map(|length| (length * length.min(MAX_HISTORY)) as f64).sum(),
            cases: cases as f64,
        }
    }

    /// Training `recipe`, and making its validation lists.
    pub fn of(&self, recipe: &Recipe) -> f64 {
        let Self { positives, rows, items, cases, .. } = *self;
        let draws = |epochs: u32| f64::from(epochs) * positives;
        let nanoseconds = match *recipe {
            Recipe::Blocks { factors, draws: negatives, schedule, .. } => {
                let further = (negatives.candidates() - 1) as f64 / SGD_CANDIDATE_FACTORS;
                draws(schedule.epochs) * (factors as f64 * (SGD_FACTOR + further))
                    + self.factor_lists(factors)
            }
            Recipe::Batches { embedding, ref objective, schedule } => {
                draws(schedule.epochs) * self.batch_example(embedding, objective)
                    + self.factor_lists(embedding.factors)
            }
            Recipe::Knn { neighbours, schedule, .. } => {
                self.counting(neighbours) + draws(schedule.epochs) * neighbours as f64 * LEARNT_LINK
            }
            Recipe::Als { factors, epochs, .. } => {
                let width = factors as f64;
                let epoch =
                    positives * (ALS_POSITIVE + width) + rows * width * width * ALS_GRAM_CELL;
                f64::from(epochs) * epoch + self.factor_lists(factors)
            }
            Recipe::Counts { neighbours, counting: Counting::Ease { .. } } => {
                self.counting(neighbours) + items.min(EASE_ITEMS as f64).powi(3) * INVERSION
            }
            Recipe::Counts { neighbours, counting: Counting::Transitions { .. } } => {
                self.counting(neighbours).min(positives * TRANSITION_EVENT + cases * LINK_LIST)
            }
            Recipe::Counts { neighbours, .. } => self.counting(neighbours),
            Recipe::Trending | Recipe::Repeats => positives * TREND_EVENT + cases * LINK_LIST,
        };
        nanoseconds / 1e9
    }

    fn factor_lists(&self, factors: usize) -> f64 {
        self.cases * (FACTOR_LIST + self.items * factors as f64 * SCANNED_FACTOR)
    }

    /// With the validation lists, each of which sums the links of a history.
    fn counting(&self, neighbours: usize) -> f64 {
        let list = LINK_LIST + self.mean_history() * neighbours as f64;
        COUNTED_PAIR * self.pairs + LINKED_ITEM * self.items + self.cases * list
    }

    fn batch_example(&self, embedding: Embedding, objective: &Objective) -> f64 {
        let draws =
            |sampler: &Sampler| if let Sampler::Hardest(draws) = sampler { *draws } else { 0 };
        let own = objective.negatives.samplers().iter().map(draws).sum::<usize>() as f64;
        let rows = self.summed_rows(embedding)
            + own / OWN_NEGATIVES_A_ROW
            + objective.samples as f64
                / SHARED_NEGATIVES_A_ROW
                / if objective.resamples.is_some() { 2.0 } else { 1.0 };
        BATCH_EXAMPLE + BATCH_EPOCH / self.positives.max(1e4) + embedding.factors as f64 * rows
    }

    /// How many rows an example's query costs as much as. At most 30 items of a history are read.
    fn summed_rows(&self, embedding: Embedding) -> f64 {
        let rows = match embedding.encoding {
            Encoding::Identity => 1.0,
            Encoding::Recency { .. } => 1.0 + self.mean_history().min(30.0) / 3.0,
            // Each step multiplies by square matrices, but a run of examples shares its steps.
            Encoding::Recurrent { .. } => {
                self.mean_history().clamp(6.0, 30.0) * embedding.factors as f64 / 36.0
            }
            // Forward and back through each layer.
            Encoding::Graph { layers } => 1.0 + 2.0 * layers as f64,
        };
        rows * if embedding.attributes { ATTRIBUTE_ROWS } else { 1.0 }
    }

    fn mean_history(&self) -> f64 {
        self.positives / self.rows
    }
}
