//! BPR-max (Hidasi and Karatzoglou 2018): `−ln Σ w_j σ(s_i − s_j) + λ Σ w_j s_j²`, where `w` is the
//! softmax of the negatives' scores.

use super::{LossGrad, MASKED};
use crate::math::Lane;
use crate::math::simd::{Select, Simd, SimdBase, exp, f32x16, sigmoid};

/// `highest` is the best negative's score.
#[inline(always)]
pub(super) fn grads<S: Simd>(
    simd: S,
    positive: f32,
    (negatives, highest): (&mut [Lane], f32),
    reg: f32,
) -> LossGrad {
    let [mut total, mut wins, mut squares, mut steepness] = [f32x16::splat(simd, 0.0); 4];
    for lane in negatives.iter() {
        let [score, power, win] = terms(simd, lane, positive, highest);
        total += power;
        wins += power * win;
        squares += power * score * score;
        steepness += power * (win - win * win);
    }
    let total = total.reduce_sum();
    let (wins, squares) = ((wins.reduce_sum() / total).max(1e-30), squares.reduce_sum() / total);
    for lane in negatives {
        let [score, power, win] = terms(simd, lane, positive, highest);
        let grad = -(win * win) / wins + 1.0 + (score * (score + 2.0) - squares) * reg;
        *lane = Lane((power / total * grad).to_array());
    }
    LossGrad { loss: reg * squares - wins.ln(), positive: -steepness.reduce_sum() / total / wins }
}

/// Each score (0 if masked), its weight before normalising, and its chance of losing to the
/// positive.
#[inline(always)]
fn terms<S: Simd>(simd: S, lane: &Lane, positive: f32, highest: f32) -> [f32x16<S>; 3] {
    let score = f32x16::load_array(simd, lane.0);
    let finite = score.simd_eq(MASKED).select(f32x16::splat(simd, 0.0), score);
    [finite, exp(simd, score - highest), sigmoid(simd, -finite + positive)]
}
