//! The pairwise loss of one list: every higher grade beats every lower one.

use super::gains::Gains;
use super::lists::ShownList;
use crate::math::LANES;
use crate::math::simd::*;
use crate::train::loss::bpr;

/// An item is held against at most this many others at a time, so a list costs linear time.
const MAX_OPPONENTS: usize = 32;

/// The pairs of a list, kept as an order rather than one by one.
pub(super) struct Pairs {
    /// Places in the list with their gains, the highest grade first.
    order: Vec<(u32, f32)>,
    /// For each of `order` that beats some item: where those start in `order`, and its weight.
    winners: Vec<(u32, f32)>,
    /// The weight of all pairs together.
    weight: f32,
}

impl Pairs {
    /// `weight` says how much the item at a place counts when it wins. A pair also counts by the
    /// difference of its gains, so the best order is that of the gain to be expected.
    pub fn of(list: &ShownList, gains: Gains, weight: impl Fn(usize) -> f32) -> Self {
        let grade = |&(place, _): &(u32, f32)| list.items[place as usize].grade;
        let mut order: Vec<(u32, f32)> =
            (0..).zip(list.items.iter().map(|item| gains.of_grade(item.grade))).collect();
        order.sort_by(|a, b| grade(b).total_cmp(&grade(a)));
        let (mut winners, mut total, mut below) =
            (Vec::new(), 0.0, order.iter().map(|entry| f64::from(entry.1)).sum::<f64>());
        for level in order
            .chunk_by(|a, b| grade(a) == grade(b))
            .take_while(|level| Some(grade(&level[0])) != order.last().map(grade))
        {
            let (losers, gain) = (winners.len() + level.len(), level[0].1);
            below -= f64::from(gain) * level.len() as f64;
            let beaten = (order.len() - losers) as f32;
            for &(place, _) in level {
                // A win over the whole list weighs its gain, however long the list.
                let weight = weight(place as usize) * beaten / (order.len() - 1) as f32;
                total += weight * (gain - below as f32 / beaten).max(0.0);
                winners.push((losers as u32, weight));
            }
        }
        Self { order, winners, weight: total }
    }

    pub fn weight(&self) -> f32 {
        self.weight
    }

    /// Calls `visit` with each winner's place, a loser's place and the pair's weight. In a long
    /// list, `round` picks the losers.
    #[inline(always)]
    pub fn each(&self, round: usize, mut visit: impl FnMut(usize, usize, f32)) {
        for (at, (&(winner, gain), &(losers, weight))) in
            self.order.iter().zip(&self.winners).enumerate()
        {
            let losers = &self.order[losers as usize..];
            let stride = losers.len().div_ceil(MAX_OPPONENTS);
            let opponents = losers[(round + at) % stride..].iter().step_by(stride);
            let weight = weight / opponents.len() as f32;
            for &(loser, its_gain) in opponents {
                visit(winner as usize, loser as usize, weight * (gain - its_gain));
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
            let descents = vectorized!(simd => {
                bpr::descent(simd, f32x16::load_array(simd, margins)).to_array()
            });
            for (descent, &(winner, loser, weight)) in descents.into_iter().zip(pairs) {
                grads[winner] -= weight * descent;
                grads[loser] += weight * descent;
            }
        }
    }
}
