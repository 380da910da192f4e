use std::cmp::Reverse;

use super::scan::Sink;
use crate::math::simd::{Simd, SimdBase, SimdMask, f32x16};
use crate::math::{Item, LANES, Lane};

/// The `k` best of the scores offered. Ties go to the lower number.
#[derive(Clone, Debug)]
pub(crate) struct TopK {
    k: usize,
    /// A score must pass this to matter.
    threshold: f32,
    /// Candidates as integers that sort as they rank; cut back to `k` now and then.
    keys: Vec<u64>,
}

impl TopK {
    pub fn new(k: usize) -> Self {
        let threshold = if k == 0 { f32::INFINITY } else { f32::NEG_INFINITY };
        Self { k, threshold, keys: Vec::new() }
    }

    /// For ties to go to the lower number, numbers must be offered in rising order.
    #[inline(always)]
    pub fn offer(&mut self, number: u32, score: f32) {
        if score > self.threshold {
            self.keys.push(key(number, score));
            self.trim_if_full();
        }
    }

    /// Takes in the candidates of `later`, whose numbers are all higher.
    pub fn merge(&mut self, later: Self) {
        self.keys.extend(later.keys);
        self.trim_if_full();
    }

    /// Numbers and scores, the best first.
    pub fn finish(mut self) -> impl ExactSizeIterator<Item = (u32, f32)> {
        self.keys.sort_unstable_by_key(|&key| Reverse(key));
        self.keys.truncate(self.k);
        self.keys.into_iter().map(|key| (!(key as u32), score(key)))
    }

    /// The numbers, in no order.
    pub fn into_numbers(mut self) -> impl ExactSizeIterator<Item = u32> {
        self.tighten();
        self.keys.into_iter().map(|key| !(key as u32))
    }

    pub fn into_items(self) -> Vec<(Item, f32)> {
        self.finish().map(|(item, score)| (Item(item), score)).collect()
    }

    /// At most the `k`-th best score so far.
    #[inline(always)]
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Raises the threshold to the `k`-th best score, once there is one.
    pub fn tighten(&mut self) {
        if (1..=self.keys.len()).contains(&self.k) {
            self.trim();
        }
    }

    #[inline(always)]
    fn trim_if_full(&mut self) {
        if self.keys.len() / 2 >= self.k && self.k > 0 {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.threshold =
            score(*self.keys.select_nth_unstable_by_key(self.k - 1, |&key| Reverse(key)).1);
        self.keys.truncate(self.k);
    }

    /// Starts the threshold high: the `k` best of 64 column maxima are `k` different items. They
    /// will be offered at their `scores` less `margin`.
    #[inline(always)]
    pub fn prime<S: Simd>(&mut self, simd: S, scores: &[[Lane; 4]], margin: f32) {
        let mut maxima = [f32x16::splat(simd, f32::NEG_INFINITY); 4];
        for tile in scores {
            for at in 0..4 {
                maxima[at] = maxima[at].max(f32x16::load_array(simd, tile[at].0));
            }
        }
        let mut maxima = maxima.map(|maxima| maxima.to_array());
        let maxima = maxima.as_flattened_mut();
        if (1..=maxima.len()).contains(&self.k) {
            let least = maxima.select_nth_unstable_by(self.k - 1, |a, b| b.total_cmp(a)).1;
            self.threshold = self.threshold.max((*least - margin).next_down());
        }
    }
}

impl Sink for TopK {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lane]) {
        let tiles = scores.as_chunks::<4>().0;
        if self.keys.is_empty() {
            self.prime(simd, tiles, 0.0);
        }
        for (at, tile) in tiles.iter().enumerate() {
            let threshold = f32x16::splat(simd, self.threshold);
            let mut passing = 0;
            for (lane, scores) in tile.iter().enumerate() {
                let above = f32x16::load_array(simd, scores.0).simd_gt(threshold);
                passing |= above.to_bitmask() << (lane * LANES);
            }
            while passing != 0 {
                let place = passing.trailing_zeros() as usize;
                self.offer(
                    (first + at * 4 * LANES + place) as u32,
                    tile[place / LANES].0[place % LANES],
                );
                passing &= passing - 1;
            }
        }
    }
}

#[inline(always)]
pub(super) fn key(number: u32, score: f32) -> u64 {
    // Adding zero makes -0 and 0 one score.
    let bits = (score + 0.0).to_bits();
    let ordered = if bits >> 31 == 1 { !bits } else { bits | 1 << 31 };
    u64::from(ordered) << 32 | u64::from(!number)
}

#[inline(always)]
fn score(key: u64) -> f32 {
    let ordered = (key >> 32) as u32;
    f32::from_bits(if ordered >> 31 == 1 { ordered & !(1 << 31) } else { !ordered })
}
