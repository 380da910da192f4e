//! Drawing positives, and the negatives that they should beat. Samplers know no scorer beyond its
//! scores, its query and its item vectors.

mod adaptive;
mod positives;
#[cfg(test)]
mod tests;

pub(crate) use positives::{ExampleId, Positives, TrainingExample};
use rand::Rng;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use crate::data::TrainSet;
use crate::data::log::Labels;
use crate::math::random::{self, Stream, below};
use crate::math::{Csr, Item, Table};
use crate::settings::{Negatives, Sampler};
use crate::{Error, Result, message};
use adaptive::FactorOrders;

/// After this many seen items in a row a draw is given up: the user may have seen them all.
const MAX_REDRAWS: usize = 32;

/// A group's hardest negatives come from one run of this many items, whose rows stay in cache.
/// Items are numbered by a hash, so each draw is still uniform.
const POOL: usize = 1024;

/// A scorer, as seen from one example.
pub(crate) trait ExampleScorer {
    /// Appends the scores of `items`.
    fn scores(&mut self, items: &[Item], scores: &mut Vec<f32>);
    /// The example's vector; empty for a scorer without factors.
    fn query(&self) -> &[f32];
}

/// One member of a mix.
pub(crate) enum NegativeSource {
    Uniform,
    Popular { by_weight: WeightedAliasIndex<f32>, chances: Vec<f32> },
    Same { categories: Vec<u32>, members: Csr<Item> },
    Shown,
    Hardest(usize),
    Adaptive,
}

/// Draws negatives from a mix of sources.
pub(crate) struct NegativeSampler {
    /// The items that someone liked. The others would only learn that being new is bad.
    population: Vec<Item>,
    /// Those whose draws do not depend on the example, then the rest.
    sources: Vec<NegativeSource>,
    shared: usize,
    orders: FactorOrders,
}

/// Room for a draw to work in.
#[derive(Default)]
pub(crate) struct HardestPool {
    /// What the hardest negatives of the current group are drawn from.
    pool: Vec<Item>,
    items: Vec<Item>,
    scores: Vec<f32>,
}

impl NegativeSampler {
    pub fn new(negatives: &Negatives, train_set: &TrainSet) -> Result<Self> {
        let counts = &train_set.interactions.popularity().counts;
        let population: Vec<Item> =
            (0..counts.len() as u32).map(Item).filter(|item| counts[item.at()] > 0).collect();
        let source = |sampler: &Sampler| {
            Ok(match sampler {
                Sampler::Uniform => NegativeSource::Uniform,
                Sampler::Popular(power) => popular(counts, *power),
                Sampler::Same(column) => same(column, train_set, &population)?,
                Sampler::Shown => NegativeSource::Shown,
                Sampler::Hardest(draws) => NegativeSource::Hardest(*draws),
                Sampler::Adaptive => NegativeSource::Adaptive,
            })
        };
        let (shared, own): (Vec<_>, Vec<_>) =
            negatives.samplers().iter().partition(|sampler| sampler.is_shared());
        let sources = shared.iter().chain(&own).copied().map(source).collect::<Result<_>>()?;
        Ok(Self { population, sources, shared: shared.len(), orders: FactorOrders::default() })
    }

    /// The sources that examples can share, and those that they cannot.
    pub fn sources(&self) -> (&[NegativeSource], &[NegativeSource]) {
        self.sources.split_at(self.shared)
    }

    pub fn all_sources(&self) -> &[NegativeSource] {
        &self.sources
    }

    /// Lets a source that goes by factors see the current item vectors.
    pub fn refresh(&mut self, vectors: impl FnOnce() -> Result<Table>) -> Result<()> {
        if self.sources.iter().any(|source| matches!(source, NegativeSource::Adaptive)) {
            self.orders = FactorOrders::new(&vectors()?, &self.population);
        }
        Ok(())
    }

    /// Readies `candidates` for a new group of examples.
    pub fn begin_group(&self, candidates: &mut HardestPool, stream: &mut Stream) {
        candidates.pool.clear();
        if self.sources.iter().any(|source| matches!(source, NegativeSource::Hardest(_))) {
            let (before, after) =
                self.population.split_at(below(stream.next_u32(), self.population.len()) as usize);
            candidates.pool.extend(after.iter().chain(before).take(POOL));
        }
    }

    /// A negative for a whole group of examples, whose own items must then be masked.
    pub fn shared(&self, stream: &mut Stream) -> Item {
        match pick(self.sources().0, stream) {
            NegativeSource::Popular { by_weight, .. } => Item(by_weight.sample(stream) as u32),
            _ => *pick(&self.population, stream),
        }
    }

    /// The logarithm of how much likelier [`Self::shared`] draws `item` than a uniform draw would.
    pub fn log_excess(&self, item: Item) -> f32 {
        let excess = |source: &NegativeSource| match source {
            NegativeSource::Popular { chances, .. } => {
                chances[item.at()] * self.population.len() as f32
            }
            _ => 1.0,
        };
        (self.sources().0.iter().map(excess).sum::<f32>() / self.shared as f32).ln()
    }

    /// A negative for one example from one of `sources`, or from the next if that has none.
    pub fn own(
        &self,
        sources: &[NegativeSource],
        example: &TrainingExample,
        view: &mut impl ExampleScorer,
        (candidates, stream): (&mut HardestPool, &mut Stream),
    ) -> Option<Item> {
        let (last, first) = sources.split_at(below(stream.next_u32(), sources.len()) as usize);
        first.iter().chain(last).find_map(|source| {
            let unseen = |draw: &mut dyn FnMut() -> Option<Item>| {
                (0..MAX_REDRAWS).map_while(|_| draw()).find(|&item| !example.history.has_seen(item))
            };
            match source {
                NegativeSource::Uniform => unseen(&mut || Some(*pick(&self.population, stream))),
                NegativeSource::Popular { by_weight, .. } => {
                    unseen(&mut || Some(Item(by_weight.sample(stream) as u32)))
                }
                NegativeSource::Same { categories, members } => {
                    let category = categories[example.item.at()];
                    let peers = if category == Labels::MISSING {
                        &self.population
                    } else {
                        members.row(category as usize)
                    };
                    unseen(&mut || Some(*pick(peers, stream)))
                }
                NegativeSource::Shown => {
                    (!example.beaten.is_empty()).then(|| *pick(example.beaten, stream))
                }
                NegativeSource::Adaptive => {
                    unseen(&mut || Some(self.orders.draw(view.query(), stream)))
                }
                NegativeSource::Hardest(draws) => {
                    let HardestPool { pool, items, scores } = candidates;
                    items.clear();
                    items.extend((0..*draws).map(|_| *pick(pool, stream)));
                    scores.clear();
                    view.scores(items, scores);
                    unseen(&mut || {
                        let best = (0..items.len())
                            .reduce(|a, b| if scores[b] > scores[a] { b } else { a })?;
                        scores.swap_remove(best);
                        Some(items.swap_remove(best))
                    })
                }
            }
        })
    }
}

#[inline]
fn pick<'a, T>(from: &'a [T], stream: &mut Stream) -> &'a T {
    &from[below(stream.next_u32(), from.len()) as usize]
}

/// What `popular` draws items by, from their numbers of users.
pub(crate) fn popular_weights(counts: &[u32], power: f32) -> Vec<f32> {
    counts.iter().map(|&count| if count == 0 { 0.0 } else { (count as f32).powf(power) }).collect()
}

fn popular(counts: &[u32], power: f32) -> NegativeSource {
    let weights = popular_weights(counts, power);
    let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    let chances = weights.iter().map(|weight| weight / total as f32).collect();
    random::by_weight(&weights)
        .map_or(NegativeSource::Uniform, |by_weight| NegativeSource::Popular { by_weight, chances })
}

fn same(column: &str, train_set: &TrainSet, population: &[Item]) -> Result<NegativeSource> {
    let table = &train_set.dataset.features.items;
    let values = &table
        .column(column)
        .map_err(|error| {
            Error::Usage(message!(
                [negatives],
                " same:{column} reads a column of ",
                [items],
                ", but ",
                (error.message())
            ))
        })?
        .values;
    let category =
        |id| table.ids().code(id).map_or(Labels::MISSING, |row| values.codes()[row as usize]);
    let categories: Vec<u32> = train_set.dataset.catalogue.iter().map(category).collect();
    let placed = population.iter().filter(|item| categories[item.at()] != Labels::MISSING);
    let members =
        Csr::group(values.ids().len(), placed.map(|&item| (categories[item.at()] as usize, item)));
    Ok(NegativeSource::Same { categories, members })
}
