//! The best-scored of several negatives (Zhang et al. 2013), within a block.

use rand::Rng;

use super::grid::{Edge, GridCell};
use super::step::{SgdStep, Triple};
use crate::math::LANES;
use crate::math::random::{Stream, below};
use crate::math::simd::{Simd, SimdBase};

/// Gives each triple the best-scored unseen one among its negative and `more` further draws from
/// the cell of the `step`'s negatives.
#[inline(always)]
pub(super) fn harden<S: Simd>(
    simd: S,
    triples: &mut [Triple],
    (step, cell): (SgdStep, &GridCell),
    more: usize,
    stream: &mut Stream,
) {
    let items = step.negatives.bias.len();
    for triple in triples {
        let mut best = f32::NEG_INFINITY;
        for first in (0..=more).step_by(LANES) {
            let mut candidates = [triple.negative; LANES];
            let count = LANES.min(more + 1 - first);
            candidates[usize::from(first == 0)..count]
                .fill_with(|| below(stream.next_u32(), items));
            let scores = step.scores(simd, triple.user, &candidates[..count]).to_array();
            for (&item, &score) in candidates[..count].iter().zip(&scores) {
                if score > best && !cell.has_seen(Edge { user: triple.user, item }) {
                    (best, triple.negative) = (score, item);
                }
            }
        }
    }
}
