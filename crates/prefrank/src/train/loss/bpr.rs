//! Bayesian Personalized Ranking (Rendle et al. 2009): `−ln σ(margin)`, where the margin is the
//! preferred item's score less the other's.

use super::{LossGrad, MASKED};
use crate::math::Lane;
use crate::math::simd::{Select, Simd, SimdBase, f32x16, sigmoid};

#[inline]
pub(crate) fn loss(margin: f32) -> f32 {
    (-margin).max(0.0) + (-margin.abs()).exp().ln_1p()
}

/// How fast the loss falls as each margin grows: `σ(−margin)`.
#[inline(always)]
pub(crate) fn descent<S: Simd>(simd: S, margins: f32x16<S>) -> f32x16<S> {
    sigmoid(simd, -margins)
}

/// The mean over the negatives.
#[inline(always)]
pub(super) fn grads<S: Simd>(simd: S, positive: f32, negatives: &mut [Lane]) -> LossGrad {
    let scores: &[f32] = bytemuck::cast_slice(negatives);
    let counted = scores.iter().filter(|&&score| score != MASKED);
    let (total, count) = counted
        .fold((0.0, 0.0), |(total, count), score| (total + loss(positive - score), count + 1.0));
    let (zero, mut sum) = (f32x16::splat(simd, 0.0), 0.0);
    for lane in negatives {
        let scores = f32x16::load_array(simd, lane.0);
        let grads = scores.simd_eq(MASKED).select(zero, descent(simd, -scores + positive) / count);
        sum += grads.reduce_sum();
        *lane = Lane(grads.to_array());
    }
    LossGrad { loss: total / count, positive: -sum }
}

/// [`descent`] for one margin.
#[inline]
pub(crate) fn descent_of(margin: f32) -> f32 {
    1.0 / (1.0 + margin.exp())
}
