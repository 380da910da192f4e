//! The pairwise loss of one list: every higher grade beats every lower one.

use super::lists::ShownList;
use crate::math::LANES;
use crate::math::simd::*;
use crate::train::loss::bpr;

/// An item is held against at most this many others at a time, so a list costs linear time.
const MAX_OPPONENTS: usize = 32;

/// The pairs of a list, kept as an order rather than one by one.
pub(super) struct Pairs {
    /// Places in the list, the highest grade first.
    order: Vec<u32>,
    /// For each of `order` that beats some item: where those start in `order`, and its weight.
    winners: Vec<(u32, f32)>,
}

impl Pairs {
    /// `weight` says how much the item at a place counts when it wins.
    pub fn of(list: &ShownList, weight: impl Fn(usize) -> f32) -> Self {
        let grade = |place: u32| list.items[place as usize].grade;
        let mut order: Vec<u32> = (0..list.items.len() as u32).collect();
        order.sort_by(|&a, &b| grade(b).total_cmp(&grade(a)));
        let winner = |&place: &u32| {
            let losers = order.partition_point(|&other| grade(other) >= grade(place));
            // A win over the whole list weighs 1, however long the list.
            let share = (order.len() - losers) as f32 / (order.len() - 1) as f32;
            (losers < order.len()).then(|| (losers as u32, share * weight(place as usize)))
        };
        Self { winners: order.iter().map_while(winner).collect(), order }
    }

    /// The weight of all pairs together.
    pub fn weight(&self) -> f32 {
        self.winners.iter().map(|&(_, weight)| weight).sum()
    }

    /// Calls `visit` with each winner's place, a loser's place and the pair's weight. In a long
    /// list, `round` picks the losers.
    #[inline(always)]
    pub fn each(&self, round: usize, mut visit: impl FnMut(usize, usize, f32)) {
        for (at, (&winner, &(losers, weight))) in self.order.iter().zip(&self.winners).enumerate() {
            let losers = &self.order[losers as usize..];
            let stride = losers.len().div_ceil(MAX_OPPONENTS);
            let opponents = losers[(round + at) % stride..].iter().step_by(stride);
            let weight = weight / opponents.len() as f32;
            for &loser in opponents {
                visit(winner as usize, loser as usize, weight);
            }
        }
    }

    /// The pairs, each weighed by the reciprocal rank of its higher-scored item, as in LambdaRank
    /// (Burges 2010): a mistake at the top of a list costs more than one at the bottom.
    fn top_heavy(&self, scores: &[f32], round: usize) -> Vec<(usize, usize, f32)> {
        let mut falling = scores.to_vec();
        falling.sort_unstable_by(|a, b| b.total_cmp(a));
        let scale = scores.len().min(MAX_OPPONENTS) as f32;
        let worth =
            |score: &f32| scale / falling.partition_point(|other| other >= score).max(1) as f32;
        let worths: Vec<f32> = scores.iter().map(worth).collect();
        let mut pairs = Vec::with_capacity(scores.len());
        self.each(round, |winner, loser, weight| {
            pairs.push((winner, loser, weight * worths[winner].max(worths[loser])));
        });
        pairs
    }

    /// The loss with every place alike. The top-heavy one cannot compare scorers: its weights move
    /// with the scores.
    pub fn loss(&self, scores: &[f32]) -> f32 {
        let mut total = 0.0;
        self.each(0, |winner, loser, weight| {
            total += weight * bpr::loss(scores[winner] - scores[loser])
        });
        total
    }

    /// Adds the top-heavy loss's gradient in each score to `grads`.
    pub fn add_grads(&self, scores: &[f32], round: usize, grads: &mut [f32]) {
        let pairs = self.top_heavy(scores, round);
        for pairs in pairs.chunks(LANES) {
            let mut margins = [0.0; LANES];
            for (margin, &(winner, loser, _)) in margins.iter_mut().zip(pairs) {
                *margin = scores[winner] - scores[loser];
            }
            let descents = vectorized!(simd => bpr::descent(simd, f32x16::load_array(simd, margins)).to_array());
            for (descent, &(winner, loser, weight)) in descents.into_iter().zip(pairs) {
                grads[winner] -= weight * descent;
                grads[loser] += weight * descent;
            }
        }
    }
}
