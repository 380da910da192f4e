use crate::index::Item;
use crate::math::simd::{Select, Simd, SimdBase, f32x16, i32x16};
use crate::math::{LANES, Lane};
use crate::retrieve::Sink;

/// Counts, for each of a user's test items, the items that score above it and level with it.
pub(super) struct Places {
    /// The best first. An item that cannot be listed is not among them.
    targets: Vec<Target>,
    /// The items that precede the best target in a list.
    ahead: usize,
}

struct Target {
    item: Item,
    score: f32,
    /// Items above, plus items above or level: twice the expected number ahead, plus one.
    doubled: u64,
}

impl Places {
    pub fn new(scored: impl Iterator<Item = (Item, f32)>) -> Self {
        let listable = scored.filter(|&(_, score)| score > f32::NEG_INFINITY);
        let mut targets: Vec<_> =
            listable.map(|(item, score)| Target { item, score: score + 0.0, doubled: 0 }).collect();
        targets.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.item.cmp(&b.item)));
        Self { targets, ahead: 0 }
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

impl Sink for Places {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lane]) {
        for (at, target) in self.targets.iter_mut().enumerate() {
            let (above, not_below) = count(simd, scores, target.score);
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
            }
        }
    }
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
