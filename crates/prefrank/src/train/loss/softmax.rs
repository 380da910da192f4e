//! Sampled softmax (InfoNCE): `ln Σ e^s − a·s_i`, over the negatives and usually the positive.

use super::LossGrad;
use crate::math::Lane;
use crate::math::simd::{Simd, SimdBase, exp, f32x16};

/// `highest` is the best negative's score.
#[inline(always)]
pub(super) fn grads<S: Simd>(
    simd: S,
    positive: f32,
    (negatives, highest): (&mut [Lane], f32),
    positive_in_sum: bool,
    positive_weight: f32,
) -> LossGrad {
    let shift = if positive_in_sum { highest.max(positive) } else { highest };
    let own = if positive_in_sum { (positive - shift).exp() } else { 0.0 };
    let mut sums = f32x16::splat(simd, 0.0);
    for lane in negatives.iter_mut() {
        let powers = exp(simd, f32x16::load_array(simd, lane.0) - shift);
        sums += powers;
        *lane = Lane(powers.to_array());
    }
    let total = own + sums.reduce_sum();
    for lane in negatives {
        *lane = Lane((f32x16::load_array(simd, lane.0) * total.recip()).to_array());
    }
    LossGrad {
        loss: shift + total.ln() - positive_weight * positive,
        positive: own / total - positive_weight,
    }
}
