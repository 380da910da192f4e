use std::cell::Cell;

use crate::math::simd::{Select, Simd, SimdBase, SimdMask, f32x16, i32x16};
use crate::math::{Item, LANES, Lane};
use crate::retrieve::Sink;

/// Counts, for each of a user's test items, the items that score above it and level with it.
pub(super) struct RankCounter {
    /// The best first. An item that cannot be listed is not among them.
    targets: Vec<RankedTarget>,
    /// The items that precede the best target in a list.
    ahead: usize,
}

struct RankedTarget {
    item: Item,
    score: f32,
    /// Items above, plus items above or level: twice the expected number ahead, plus one.
    doubled: u64,
}

impl RankCounter {
    pub fn new(scored: impl Iterator<Item = (Item, f32)>) -> Self {
        let listable = scored.filter(|&(_, score)| score > f32::NEG_INFINITY);
        let mut targets: Vec<_> = listable
            .map(|(item, score)| RankedTarget { item, score: score + 0.0, doubled: 0 })
            .collect();
        targets.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.item.cmp(&b.item)));
        Self { targets, ahead: 0 }
    }

    /// From each listable target with its doubled count, and the number of items ahead of it in a
    /// list.
    pub fn known(standings: impl Iterator<Item = (Item, usize, usize)>) -> Self {
        let mut ahead = usize::MAX;
        let targets = standings.map(|(item, doubled, before)| {
            ahead = ahead.min(before);
            RankedTarget { item, score: 0.0, doubled: doubled as u64 }
        });
        Self { targets: targets.collect(), ahead }
    }

    /// The share of pairs of a test item and another item that are in the right order; a tie is
    /// half right. `listable` counts the items in the running, and `wanted` all test items.
    pub fn auc(&self, listable: usize, wanted: usize) -> Option<f64> {
        let found = self.targets.len() as f64;
        let others = listable as f64 - found;
        // Among themselves the targets add `found²` to the doubled counts, tied or not.
        let doubled: f64 = self.targets.iter().map(|target| target.doubled as f64).sum();
        let wrong = (doubled - found * found) / 2.0;
        (others > 0.0).then(|| (found * others - wrong) / (wanted as f64 * others))
    }

    /// One over the rank of the first test item in a list of the whole catalogue.
    pub fn reciprocal_rank(&self) -> f64 {
        if self.targets.is_empty() { 0.0 } else { 1.0 / (self.ahead + 1) as f64 }
    }
}

impl Sink for RankCounter {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lane]) {
        // Targets go from the worst up, and scores below one cannot matter to the next. A good
        // model leaves few, so they are compacted whenever that halves the work.
        let (mut compacted, mut spare) = COMPACTED.take();
        let mut is_compacted = false;
        for (at, target) in self.targets.iter_mut().enumerate().rev() {
            let left = if is_compacted { &compacted } else { scores };
            let (above, not_below) = count(simd, left, target.score);
            target.doubled += (above + not_below) as u64;
            if at == 0 {
                self.ahead += match target.item.at().saturating_sub(first) {
                    0 => above,
                    before if before >= scores.len() * LANES => not_below,
                    before => {
                        let earlier: &[f32] = &bytemuck::cast_slice(scores)[..before];
                        above + earlier.iter().filter(|&&score| score == target.score).count()
                    }
                };
            } else if at > 1 && left.len() > 4 && 2 * not_below < left.len() * LANES {
                compact(simd, left, (target.score, not_below), &mut spare);
                std::mem::swap(&mut compacted, &mut spare);
                is_compacted = true;
            }
        }
        COMPACTED.set((compacted, spare));
    }
}

thread_local! {
    static COMPACTED: Cell<(Vec<Lane>, Vec<Lane>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

/// Leaves in `kept` the `count` scores that are not below `level`, padded to an even number of
/// lanes.
#[inline(always)]
fn compact<S: Simd>(simd: S, scores: &[Lane], (level, count): (f32, usize), kept: &mut Vec<Lane>) {
    kept.resize((count / LANES + 2).next_multiple_of(2), Lane::default());
    let (kept, mut end): (&mut [f32], _) = (bytemuck::cast_slice_mut(kept), 0);
    for lane in scores {
        let scores = f32x16::load_array(simd, lane.0);
        let passing = scores.simd_ge(level);
        scores.compress(passing).store_slice(&mut kept[end..end + LANES]);
        end += passing.to_bitmask().count_ones() as usize;
    }
    kept[end..].fill(f32::NEG_INFINITY);
}

/// How many of `scores` are above `level`, and how many are not below it.
#[inline(always)]
fn count<S: Simd>(simd: S, scores: &[Lane], level: f32) -> (usize, usize) {
    let level = f32x16::splat(simd, level);
    let mut counts = [[i32x16::splat(simd, 0); 2]; 2];
    for pair in scores.as_chunks::<2>().0 {
        for (lane, [above, not_below]) in pair.iter().zip(&mut counts) {
            let scores = f32x16::load_array(simd, lane.0);
            *above = scores.simd_gt(level).select(*above + 1, *above);
            *not_below = scores.simd_ge(level).select(*not_below + 1, *not_below);
        }
    }
    let [[a, b], [c, d]] = counts;
    ((a + c).reduce_sum() as usize, (b + d).reduce_sum() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::simd::tests::on_every_level;
    use crate::math::simd::vectorized;

    #[test]
    fn many_tied_targets_get_the_auc_of_counting_pairs() {
        let scores: Vec<f32> = (0..2048).map(|item| (item * 37 % 101) as f32).collect();
        let is_target = |item: &usize| item.is_multiple_of(13) && scores[*item] > 40.0;
        let (targets, others): (Vec<usize>, Vec<usize>) = (0..scores.len()).partition(is_target);
        let right = |a: usize, b: usize| {
            f64::from(scores[a] > scores[b]) + f64::from(scores[a] == scores[b]) / 2.0
        };
        let pairs = targets.iter().flat_map(|&a| others.iter().map(move |&b| right(a, b)));
        let expected = pairs.sum::<f64>() / (targets.len() * others.len()) as f64;
        let lanes: Vec<Lane> = scores.as_chunks().0.iter().copied().map(Lane).collect();
        let auc = || {
            let mut places =
                RankCounter::new(targets.iter().map(|&item| (Item(item as u32), scores[item])));
            for (at, chunk) in lanes.chunks(64).enumerate() {
                vectorized!(simd => places.take(simd, at * 1024, chunk));
            }
            places.auc(scores.len(), targets.len()).unwrap()
        };
        assert!(on_every_level(auc).iter().all(|auc| (auc - expected).abs() < 1e-12));
    }
}
