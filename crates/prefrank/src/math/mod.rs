//! Containers, vector arithmetic, random streams and the formulas of metrics.

mod adam;
mod csr;
mod gru;
mod ids;
pub(crate) mod metrics;
mod number;
pub(crate) mod random;
mod ridge;
pub(crate) mod rows;
pub(crate) mod simd;
mod slots;
mod table;

pub(crate) use adam::Adam;
pub(crate) use csr::Csr;
pub(crate) use gru::{Gru, Pass};
pub use ids::Ids;
pub(crate) use ids::hash;
pub(crate) use number::{Item, User};
pub(crate) use ridge::Ridge;
pub(crate) use slots::Slots;
pub(crate) use table::{LANES, Lane, Pages, Table};

/// Like `get_or_init`, for a `make` that uses the thread pool. A pool thread may pick up another
/// call while it waits, which would deadlock inside the lock; here two callers at worst both make.
pub(crate) fn made_once<T>(cell: &std::sync::OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}

/// `ln(1 + x)` for `x ≥ 0`, to within 1e-4, with no call and no branch. Saved networks read its
/// values, so it never changes.
#[inline(always)]
pub(crate) fn fast_ln_1p(x: f32) -> f32 {
    // 1 + x = m · 2^e with m near 1, and ln m = 2 artanh((m − 1) / (m + 1)).
    let bits = (1.0 + x).to_bits() as i32;
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((bits - (exponent << 23)) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent as f32 * std::f32::consts::LN_2 + ratio * (2.0 + 0.68 * ratio * ratio)
}
