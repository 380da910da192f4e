//! WARP (Weston et al. 2011): the hinge loss of the first negative that violates the margin. The
//! number of draws that it took estimates the positive's rank, and a bad rank weighs more.

use super::{LossGrad, MASKED};
use crate::math::Lane;

const MARGIN: f32 = 1.0;

pub(super) fn grads(positive: f32, negatives: &mut [Lane], items: usize) -> LossGrad {
    let scores: &mut [f32] = bytemuck::cast_slice_mut(negatives);
    let mut draws = scores.iter().copied().enumerate().filter(|draw| draw.1 != MASKED).zip(1..);
    let violator = draws.find(|&((_, score), _)| score + MARGIN > positive);
    scores.fill(0.0);
    let Some(((at, score), draws)) = violator else { return LossGrad::default() };
    let weight = harmonic((items.saturating_sub(1) / draws).max(1));
    scores[at] = weight;
    LossGrad { loss: weight * (score + MARGIN - positive), positive: -weight }
}

/// `1 + 1/2 + … + 1/rank`, by its asymptotic series; the error is 0.002 at 1 and falls fast.
fn harmonic(rank: usize) -> f32 {
    let rank = rank as f32;
    rank.ln() + std::f32::consts::EULER_GAMMA + 0.5 / rank - 1.0 / (12.0 * rank * rank)
        + 1.0 / (120.0 * rank.powi(4))
}
