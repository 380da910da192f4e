//! One positive against its negatives: where samplers, scores and the loss meet, for every scorer.

use foldhash::HashMap;

use super::seen_filter::SeenFilter;
use crate::Result;
use crate::data::TrainSet;
use crate::math::random::Stream;
use crate::math::{Item, LANES, Lane, User};
use crate::train::loss::{LossFunction, LossGrad, MASKED};
use crate::train::recipe::Objective;
use crate::train::sample::{
    ExampleScorer, HardestPool, NegativeSampler, NegativeSource, TrainingExample,
};

/// In shared negatives. Up to here, going through the history is quicker than looking each one up.
const LONG_HISTORY: usize = 4;

/// How a fit draws its negatives, and the loss that they enter.
pub(super) struct NegativeSampling {
    pub mix: NegativeSampler,
    items: usize,
    loss: LossFunction,
    /// Negatives that a group of examples shares.
    pub shared: usize,
    /// Negatives drawn for each example alone.
    pub own: usize,
    pub resamples: Option<usize>,
    correct_draws: bool,
    /// For the users with a [`LONG_HISTORY`].
    seen_filters: HashMap<User, SeenFilter>,
}

impl NegativeSampling {
    pub fn new(objective: &Objective, train_set: &TrainSet) -> Result<Self> {
        let &Objective { loss, samples, resamples, correct_draws, .. } = objective;
        let mix = NegativeSampler::new(&objective.negatives, train_set)?;
        let (shared, own) = match mix.sources() {
            // A source that depends on the example costs a row a draw, so it adds just one.
            ([_, ..], own) if loss.shares_negatives() => (samples, own.len()),
            _ => (0, samples),
        };
        let (interactions, items) = (&train_set.interactions, train_set.shape.items);
        let users = (0..interactions.users() as u32)
            .map(|user| (User(user), interactions.history(User(user))));
        let long = users.filter(|(_, history)| shared > 0 && history.len() > LONG_HISTORY * shared);
        let seen_filters =
            long.map(|(user, history)| (user, SeenFilter::new(&history, items))).collect();
        Ok(Self { mix, items, loss, shared, own, resamples, correct_draws, seen_filters })
    }

    /// The cache lines that one example's scores take: the shared negatives', then its own.
    pub fn lanes(&self) -> usize {
        (self.shared + self.own).div_ceil(LANES)
    }

    fn own_sources(&self) -> &[NegativeSource] {
        if self.shared > 0 { self.mix.sources().1 } else { self.mix.all_sources() }
    }
}

/// The negatives of one group of examples after another, and the gradients of their scores.
#[derive(Default)]
pub(super) struct NegativeBatch {
    /// The group's negatives.
    pub shared: Vec<Item>,
    /// By item: one more than its first place in `shared`, or 0.
    places: Vec<u16>,
    /// The later places of items drawn twice, each with the first.
    repeats: Vec<(usize, usize)>,
    corrections: Vec<f32>,
    /// Room for the `places` of an example's seen items.
    seen: Vec<u16>,
    /// The latest example's positive, then its own negatives.
    items: Vec<Item>,
    /// Beside `items`: scores, and then gradients.
    values: Vec<f32>,
    candidates: HardestPool,
}

impl NegativeBatch {
    /// Draws the negatives of a new group.
    pub fn begin_group(&mut self, sampling: &NegativeSampling, stream: &mut Stream) {
        self.places.resize(if sampling.shared > 0 { sampling.items } else { 0 }, 0);
        self.shared.drain(..).for_each(|item| self.places[item.at()] = 0);
        self.shared.extend((0..sampling.shared).map(|_| sampling.mix.shared(stream)));
        sampling.mix.begin_group(&mut self.candidates, stream);
        self.repeats.clear();
        for (at, item) in self.shared.iter().enumerate() {
            match &mut self.places[item.at()] {
                place @ 0 => *place = at as u16 + 1,
                first => self.repeats.push((at, usize::from(*first) - 1)),
            }
        }
        self.corrections.clear();
        if sampling.correct_draws {
            self.corrections.extend(self.shared.iter().map(|&item| sampling.mix.log_excess(item)));
        }
    }

    /// One of the example's own negatives, if it has any.
    #[inline]
    pub fn draw(
        &mut self,
        sampling: &NegativeSampling,
        example: &TrainingExample,
        view: &mut impl ExampleScorer,
        stream: &mut Stream,
    ) -> Option<Item> {
        sampling.mix.own(sampling.own_sources(), example, view, (&mut self.candidates, stream))
    }

    /// Takes the example's scores of the shared negatives at the start of `row`, leaves their
    /// gradients there, and returns the loss.
    pub fn loss_and_grads(
        &mut self,
        sampling: &NegativeSampling,
        example: &TrainingExample,
        view: &mut impl ExampleScorer,
        row: &mut [Lane],
        stream: &mut Stream,
    ) -> f32 {
        self.items.clear();
        self.items.push(example.item);
        for _ in 0..sampling.own {
            let drawn = self.draw(sampling, example, view, stream);
            self.items.extend(drawn);
        }
        self.values.clear();
        view.scores(&self.items, &mut self.values);

        let own = sampling.shared..sampling.shared + self.items.len() - 1;
        let scores: &mut [f32] = bytemuck::cast_slice_mut(row);
        scores
            .iter_mut()
            .zip(&self.corrections)
            .for_each(|(score, correction)| *score -= correction);
        self.mask_seen(sampling, example, scores);
        scores[own.clone()].copy_from_slice(&self.values[1..]);
        scores[own.end..].fill(MASKED);
        let correction =
            if self.corrections.is_empty() { 0.0 } else { sampling.mix.log_excess(example.item) };

        let LossGrad { loss, positive } = sampling.loss.grads(self.values[0] - correction, row);
        self.values[0] = positive;
        self.values[1..].copy_from_slice(&bytemuck::cast_slice(row)[own]);
        loss
    }

    /// The gradients that are not 0 of the latest example's positive and own negatives.
    pub fn grads(&self) -> impl Iterator<Item = (Item, f32)> {
        self.items.iter().copied().zip(self.values.iter().copied()).filter(|&(_, grad)| grad != 0.0)
    }

    fn mask_seen(
        &mut self,
        sampling: &NegativeSampling,
        TrainingExample { user, history, .. }: &TrainingExample,
        scores: &mut [f32],
    ) {
        if history.len() > LONG_HISTORY * sampling.shared {
            let Some(seen_filter) = sampling.seen_filters.get(user) else { return };
            let seen = self
                .shared
                .iter()
                .zip(scores)
                .filter(|(item, _)| seen_filter.has_seen(history, **item));
            return seen.for_each(|(_, score)| *score = MASKED);
        }
        self.seen.resize(self.seen.len().max(history.len()), 0);
        let (seen, places, mut count) = (&mut self.seen[..], &self.places[..], 0);
        for items in [history.liked, history.rejected] {
            // Gathered first, since no branch could foresee which are among the negatives.
            for item in items {
                seen[count] = places[item.at()];
                count += usize::from(places[item.at()] > 0);
            }
        }
        seen[..count].iter().for_each(|&place| scores[usize::from(place) - 1] = MASKED);
        self.repeats.iter().for_each(|&(later, first)| scores[later] = scores[first]);
    }
}
