//! A shuffle that mostly leaves things alone, and whose slot probabilities are exact.
//!
//! It is Fisher and Yates's, with each step taken only by chance: a place that is drawn swaps with
//! itself or a later one, chosen by weight. No swap depends on an earlier one, so where an item
//! stands is a Markov chain, and any item can reach any place.

use rand::RngExt;

use crate::math::random::Stream;

/// A place, by the candidates that start there. The first holds it, and a draw may show one of the
/// others in its stead.
pub(super) type Slot = Vec<usize>;

pub(super) struct Shuffle<'a> {
    slots: &'a [Slot],
    /// Of each candidate, of each slot, and of each slot together with the later ones.
    weights: &'a [f64],
    slot_weights: Vec<f64>,
    tails: Vec<f64>,
    share: f64,
    /// Only so many of the first slots can be drawn.
    steps: usize,
}

impl<'a> Shuffle<'a> {
    pub fn new(slots: &'a [Slot], weights: &'a [f64], share: f64, steps: usize) -> Self {
        let slot_weights: Vec<f64> =
            slots.iter().map(|slot| slot.iter().map(|&at| weights[at]).sum()).collect();
        let mut tails = slot_weights.clone();
        (1..tails.len()).rev().for_each(|at| tails[at - 1] += tails[at]);
        Self { slots, weights, slot_weights, tails, share, steps }
    }

    /// The candidate at each of the first `wanted` places, and the chance that it is there.
    pub fn draw(&self, wanted: usize, stream: &mut Stream) -> Vec<(usize, f64)> {
        let mut origins: Vec<usize> = (0..self.slots.len()).collect();
        let mut shown: Vec<usize> = (0..self.weights.len()).collect();
        let mut drawn = vec![false; self.slots.len()];
        for (step, is_drawn) in drawn.iter_mut().enumerate().take(self.steps) {
            *is_drawn = stream.random_bool(self.share);
            if *is_drawn {
                origins.swap(step, step + pick(&self.slot_weights[step..], stream));
            }
        }
        let mut chances = vec![1.0; shown.len()];
        for ((at, &origin), is_drawn) in origins.iter().enumerate().zip(drawn) {
            let (place, members) = (self.slots[at][0], &self.slots[origin]);
            let weights = Vec::from_iter(members.iter().map(|&it| self.weights[it]));
            let chosen = members[if is_drawn { pick(&weights, stream) } else { 0 }];
            let share_of = |member: usize| self.weights[member] / self.slot_weights[origin];
            shown[place] = chosen;
            if place < wanted {
                let (by_draw, by_default) = self.chances(origin, at + 1);
                chances[place] = by_draw.get(at).map_or(0.0, |chance| chance * share_of(chosen))
                    + if chosen == members[0] { by_default[at] } else { 0.0 };
            }
            // One who is shown in the holder's stead leaves its own place to the holder.
            for &other in &members[1..] {
                shown[other] = if other == chosen { members[0] } else { other };
                if other < wanted {
                    let moves =
                        self.chances(origin, self.steps).0.iter().sum::<f64>() * share_of(other);
                    chances[other] = if other == chosen { moves } else { 1.0 - moves };
                }
            }
        }
        shown.into_iter().zip(chances).take(wanted).collect()
    }

    /// After so many `steps`, the chance that what began in the slot `origin` has been drawn into
    /// each slot, and that it is there otherwise.
    fn chances(&self, origin: usize, steps: usize) -> (Vec<f64>, Vec<f64>) {
        let mut stands = vec![0.0; self.slots.len()];
        stands[origin] = 1.0;
        let step = |at: usize| {
            let (rate, here) = (self.share / self.tails[at], stands[at]);
            let mut pulled = here * self.slot_weights[at];
            for (there, weight) in stands[at + 1..].iter_mut().zip(&self.slot_weights[at + 1..]) {
                pulled += *there * weight;
                *there += (here - *there) * rate * weight;
            }
            stands[at] *= 1.0 - self.share;
            rate * pulled
        };
        ((0..steps.min(self.steps)).map(step).collect(), stands)
    }
}

fn pick(weights: &[f64], stream: &mut Stream) -> usize {
    let by_weight = rand::distr::weighted::WeightedIndex::new(weights);
    stream.sample(by_weight.expect("weights are positive and finite"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random;

    #[test]
    fn chances_are_the_frequencies_of_many_draws() {
        const DRAWS: usize = 40_000;
        // Candidate 3 is in no slot, 6 and 7 can stand in for 1, and the last slot is never drawn.
        let slots = [vec![0], vec![1, 6, 7], vec![2], vec![4], vec![5, 8]];
        let weights = [1.0, 0.3, 2.0, 1.0, 0.1, 0.7, 1.5, 0.4, 1.0];
        for share in [0.0, 0.3, 1.0] {
            let (shuffle, stream) =
                (Shuffle::new(&slots, &weights, share, 4), &mut random::stream(1, "test", &[]));
            let (mut counts, mut told) = ([[0.0; 9]; 9], [[0.0; 9]; 9]);
            for _ in 0..DRAWS {
                let drawn = shuffle.draw(9, stream);
                assert_eq!(drawn.iter().map(|it| 1 << it.0).sum::<u32>(), 511);
                for (place, (candidate, chance)) in drawn.into_iter().enumerate() {
                    counts[place][candidate] += 1.0 / DRAWS as f64;
                    told[place][candidate] = chance;
                }
            }
            for (counts, told) in counts.iter().zip(told) {
                assert!((told.iter().sum::<f64>() - 1.0).abs() < 1e-3, "{told:?}");
                for (count, chance) in counts.iter().zip(told) {
                    let error = (chance * (1.0 - chance).max(0.0) / DRAWS as f64).sqrt();
                    assert!((count - chance).abs() < 4.0 * error + 1e-9, "{count} {chance}");
                }
            }
        }
    }
}
