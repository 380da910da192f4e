//! Bayesian Personalized Ranking (Rendle et al. 2009): `−ln σ(margin)`, where the margin is the
//! preferred item's score less the other's.

use crate::math::simd::{Simd, f32x16, sigmoid};

#[inline]
pub(crate) fn loss(margin: f32) -> f32 {
    (-margin).max(0.0) + (-margin.abs()).exp().ln_1p()
}

/// How fast the loss falls as each margin grows: `σ(−margin)`.
#[inline(always)]
pub(crate) fn pull<S: Simd>(simd: S, margins: f32x16<S>) -> f32x16<S> {
    sigmoid(simd, -margins)
}
