//! Losses. They see scores and return gradients, and know no scorer.

pub(crate) mod bpr;
mod bpr_max;
mod softmax;
mod warp;

use crate::math::Lane;
use crate::math::simd::{Simd, SimdBase, f32x16, vectorized};

/// The score of a negative that must not count: padding, or an item that the user has seen.
pub(crate) const MASKED: f32 = f32::NEG_INFINITY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LossFunction {
    Bpr,
    Warp { items: usize },
    Softmax { positive_in_sum: bool, positive_weight: f32 },
    BprMax { reg: f32 },
}

/// A loss at one positive, and its gradient in that positive's score.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LossGrad {
    pub loss: f32,
    pub positive: f32,
}

impl LossFunction {
    /// Replaces each negative's score by the loss's gradient in it.
    pub fn grads(self, positive: f32, negatives: &mut [Lane]) -> LossGrad {
        vectorized!(simd => {
            let highest = highest(simd, negatives);
            match self {
                _ if highest == MASKED => {
                    negatives.fill(Lane::default());
                    LossGrad::default()
                }
                Self::Bpr => bpr::grads(simd, positive, negatives),
                Self::Warp { items } => warp::grads(positive, negatives, items),
                Self::Softmax { positive_in_sum, positive_weight } => {
                    let negatives = (negatives, highest);
                    softmax::grads(simd, positive, negatives, positive_in_sum, positive_weight)
                }
                Self::BprMax { reg } => bpr_max::grads(simd, positive, (negatives, highest), reg),
            }
        })
    }

    /// Whether the loss weighs many negatives against each other, so that positives may share them.
    pub fn shares_negatives(self) -> bool {
        matches!(self, Self::Softmax { .. } | Self::BprMax { .. })
    }
}

#[inline(always)]
fn highest<S: Simd>(simd: S, scores: &[Lane]) -> f32 {
    let mut highest = f32x16::splat(simd, MASKED);
    for lane in scores {
        highest = highest.max(f32x16::load_array(simd, lane.0));
    }
    highest.reduce_max()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::simd::tests::on_every_level;

    const SOFTMAX: LossFunction =
        LossFunction::Softmax { positive_in_sum: true, positive_weight: 1.0 };

    fn grads(loss: LossFunction, scores: &[f32]) -> (LossGrad, Vec<f32>) {
        let mut lanes = [Lane([MASKED; 16]); 2];
        bytemuck::cast_slice_mut(&mut lanes)[..scores.len() - 1].copy_from_slice(&scores[1..]);
        (loss.grads(scores[0], &mut lanes), bytemuck::cast_slice(&lanes).to_vec())
    }

    #[test]
    fn every_gradient_agrees_with_finite_differences_on_every_instruction_set() {
        let mut scores: Vec<f32> = (0..20).map(|at| (at as f32 * 1.7 + 2.0).sin() * 2.0).collect();
        scores[2] = MASKED;
        let outside = LossFunction::Softmax { positive_in_sum: false, positive_weight: 0.8 };
        let weighted = LossFunction::Softmax { positive_in_sum: true, positive_weight: 0.8 };
        for loss in [
            LossFunction::Bpr,
            LossFunction::Warp { items: 100 },
            SOFTMAX,
            outside,
            weighted,
            LossFunction::BprMax { reg: 0.3 },
        ] {
            for (grad, negatives) in on_every_level(|| grads(loss, &scores)) {
                assert!(grad.positive < 0.0 && negatives[19..] == [0.0; 13], "{loss:?}");
                for (at, found) in [grad.positive].iter().chain(&negatives[..19]).enumerate() {
                    let nudged = |by: f32| {
                        let mut scores = scores.clone();
                        scores[at] += by;
                        grads(loss, &scores).0.loss
                    };
                    let expected = (nudged(0.01) - nudged(-0.01)) / 0.02;
                    assert!(
                        (found - expected).abs() < 1e-3,
                        "{loss:?} at {at}: {found} {expected}"
                    );
                }
            }
        }
    }

    #[test]
    fn worked_values() {
        let close = |a: f32, b: f32| (a - b).abs() < 1e-3;
        // With one negative these three are the same loss.
        for loss in [LossFunction::Bpr, SOFTMAX, LossFunction::BprMax { reg: 0.0 }] {
            let (grad, negatives) = grads(loss, &[3.0, 2.0]);
            assert!(close(grad.loss, -0.731f32.ln()) && close(grad.positive, -0.269), "{loss:?}");
            assert!(close(negatives[0], 0.269));
            assert_eq!(grads(loss, &[3.0]), (LossGrad::default(), vec![0.0; 32]));
        }
        // The second draw violates the margin by 0.5; the rank is ⌊(7 − 1) / 2⌋ = 3.
        let (grad, negatives) =
            grads(LossFunction::Warp { items: 7 }, &[2.0, 0.0, MASKED, 1.5, 9.0]);
        let weight = 1.0 + 1.0 / 2.0 + 1.0 / 3.0;
        assert!(
            close(grad.loss, 0.5 * weight) && close(negatives[2], weight) && negatives[3] == 0.0
        );
    }
}
