//! One positive against its negatives: where samplers, scores and the loss meet, for every scorer.

use foldhash::HashMap;

use super::sieve::Sieve;
use crate::Result;
use crate::evidence::Evidence;
use crate::loss::{Loss, MASKED, Slope};
use crate::math::{LANES, Lane};
use crate::number::{Item, User};
use crate::random::Stream;
use crate::sample::{Candidates, Example, Mix, Source, View};
use crate::settings::Objective;

/// How the contests of a fit are held.
pub(super) struct Rules {
    pub mix: Mix,
    items: usize,
    loss: Loss,
    /// Negatives that a group of examples shares.
    pub shared: usize,
    /// Negatives drawn for each example alone.
    pub own: usize,
    correct_draws: bool,
    /// For the users whose histories are longer than the shared negatives.
    sieves: HashMap<User, Sieve>,
}

impl Rules {
    pub fn new(objective: &Objective, evidence: &Evidence) -> Result<Self> {
        let &Objective { loss, samples, correct_draws, .. } = objective;
        let mix = Mix::new(&objective.negatives, evidence)?;
        let (shared, own) = match mix.sources() {
            // A source that depends on the example costs a row a draw, so it adds just one.
            ([_, ..], own) if loss.shares_negatives() => (samples, own.len()),
            _ => (0, samples),
        };
        let (preferences, items) = (&evidence.preferences, evidence.shape.items);
        let users = (0..preferences.users() as u32)
            .map(|user| (User(user), preferences.history(User(user))));
        let long = users.filter(|(_, history)| (1..history.len()).contains(&shared));
        let sieves = long.map(|(user, history)| (user, Sieve::new(&history, items))).collect();
        Ok(Self { mix, items, loss, shared, own, correct_draws, sieves })
    }

    /// The cache lines that one example's scores take: the shared negatives', then its own.
    pub fn lanes(&self) -> usize {
        (self.shared + self.own).div_ceil(LANES)
    }

    fn own_sources(&self) -> &[Source] {
        if self.shared > 0 { self.mix.sources().1 } else { self.mix.all_sources() }
    }
}

/// Holds the contests of one group of examples after another.
#[derive(Default)]
pub(super) struct Contest {
    /// The group's negatives.
    pub shared: Vec<Item>,
    /// By item: one more than its first place in `shared`, or 0.
    places: Vec<u16>,
    /// The later places of items drawn twice, each with the first.
    repeats: Vec<(usize, usize)>,
    corrections: Vec<f32>,
    /// The latest example's positive, then its own negatives.
    items: Vec<Item>,
    /// Beside `items`: scores, and then slopes.
    values: Vec<f32>,
    candidates: Candidates,
}

impl Contest {
    /// Draws the negatives of a new group.
    pub fn begin_group(&mut self, rules: &Rules, stream: &mut Stream) {
        self.places.resize(if rules.shared > 0 { rules.items } else { 0 }, 0);
        self.shared.drain(..).for_each(|item| self.places[item.at()] = 0);
        self.shared.extend((0..rules.shared).map(|_| rules.mix.shared(stream)));
        rules.mix.begin_group(&mut self.candidates, stream);
        self.repeats.clear();
        for (at, item) in self.shared.iter().enumerate() {
            match &mut self.places[item.at()] {
                place @ 0 => *place = at as u16 + 1,
                first => self.repeats.push((at, usize::from(*first) - 1)),
            }
        }
        self.corrections.clear();
        let corrected = self.shared.iter().filter(|_| rules.correct_draws);
        self.corrections.extend(corrected.map(|&item| rules.mix.log_excess(item)));
    }

    /// One of the example's own negatives, if it has any.
    #[inline]
    pub fn draw(
        &mut self,
        rules: &Rules,
        example: &Example,
        view: &mut impl View,
        stream: &mut Stream,
    ) -> Option<Item> {
        rules.mix.own(rules.own_sources(), example, view, (&mut self.candidates, stream))
    }

    /// Takes the example's scores of the shared negatives at the start of `row`, leaves their slopes
    /// there, and returns the loss.
    pub fn hold(
        &mut self,
        rules: &Rules,
        example: &Example,
        view: &mut impl View,
        row: &mut [Lane],
        stream: &mut Stream,
    ) -> f32 {
        self.items.clear();
        self.items.push(example.item);
        for _ in 0..rules.own {
            let drawn = self.draw(rules, example, view, stream);
            self.items.extend(drawn);
        }
        self.values.clear();
        view.scores(&self.items, &mut self.values);

        let own = rules.shared..rules.shared + self.items.len() - 1;
        let scores: &mut [f32] = bytemuck::cast_slice_mut(row);
        scores
            .iter_mut()
            .zip(&self.corrections)
            .for_each(|(score, correction)| *score -= correction);
        self.mask_seen(rules, example, scores);
        scores[own.clone()].copy_from_slice(&self.values[1..]);
        scores[own.end..].fill(MASKED);
        let correction =
            if self.corrections.is_empty() { 0.0 } else { rules.mix.log_excess(example.item) };

        let Slope { loss, positive } = rules.loss.slopes(self.values[0] - correction, row);
        self.values[0] = positive;
        self.values[1..].copy_from_slice(&bytemuck::cast_slice(row)[own]);
        loss
    }

    /// The slopes that are not 0 of the latest example's positive and own negatives.
    pub fn slopes(&self) -> impl Iterator<Item = (Item, f32)> {
        self.items
            .iter()
            .copied()
            .zip(self.values.iter().copied())
            .filter(|&(_, slope)| slope != 0.0)
    }

    fn mask_seen(
        &self,
        rules: &Rules,
        Example { user, history, .. }: &Example,
        scores: &mut [f32],
    ) {
        if history.len() > rules.shared {
            let Some(sieve) = rules.sieves.get(user) else { return };
            let seen =
                self.shared.iter().zip(scores).filter(|(item, _)| sieve.has_seen(history, **item));
            return seen.for_each(|(_, score)| *score = MASKED);
        }
        for items in [history.liked, history.rejected] {
            let places = items.iter().filter_map(|item| self.places[item.at()].checked_sub(1));
            places.for_each(|place| scores[usize::from(place)] = MASKED);
        }
        self.repeats.iter().for_each(|&(later, first)| scores[later] = scores[first]);
    }
}
