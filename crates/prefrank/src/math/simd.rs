//! Vector arithmetic, written once for every instruction set.
//!
//! Functions that take a [`Simd`] token are always inlined, so that they are compiled with the
//! features of the [`vectorized!`] call above them.

pub(crate) use fearless_simd::prelude::*;
pub(crate) use fearless_simd::{Level, f32x16, i32x16};

use super::LANES;

/// Runs an expression with the best instruction set of this CPU: `vectorized!(simd => f(simd))`.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::math::simd::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

#[inline(always)]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = tests::FORCED.get() {
        return level;
    }
    Level::new()
}

/// `e^x`, to a relative error of 4e-6. Below -87 it is 0, so that a masked score weighs nothing.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    // Taylor series of 2^f, for the fraction f in -0.5..0.5.
    const SERIES: [f32; 5] =
        [0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let power = x.max(f32x16::splat(simd, -88.0)).min(f32x16::splat(simd, 87.0));
    let power = power * std::f32::consts::LOG2_E;
    let whole = power.round_ties_even();
    let fraction = power - whole;
    let mut series = f32x16::splat(simd, 0.001_333_355_8);
    for coefficient in SERIES {
        series = series.mul_add(fraction, coefficient);
    }
    let scale: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    series * scale
}

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    f32x16::splat(simd, 1.0) / (exp(simd, -x) + 1.0)
}

/// The sum of each of sixteen vectors, as one vector.
#[inline(always)]
pub(crate) fn sums<S: Simd>(mut vectors: [f32x16<S>; LANES]) -> f32x16<S> {
    for half in [8, 4, 2, 1] {
        for at in 0..half {
            let (even, odd) = vectors[2 * at].deinterleave(vectors[2 * at + 1]);
            vectors[at] = even + odd;
        }
    }
    vectors[0]
}

/// Asks for a value's cache line ahead of its use.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

#[cfg(test)]
pub(crate) mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(pub(super) static FORCED: Cell<Option<Level>> = const { Cell::new(None) });

    /// What `work` gives with each instruction set of this CPU, the portable path first.
    pub(crate) fn on_every_level<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
        let levels = [Level::fallback(), Level::baseline(), Level::new()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels
            .chain(Level::new().as_sse4_2().map(Level::Sse4_2))
            .chain(Level::new().as_avx2().map(Level::Avx2));
        let run = |level| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
            pool.start_handler(move |_| FORCED.set(Some(level))).build().unwrap().install(&work)
        };
        levels.map(run).collect()
    }

    #[test]
    fn exp_is_close_and_zero_for_masked_scores() {
        let xs: [f32; 16] = std::array::from_fn(|at| at as f32 * 10.37 - 80.0);
        let of = |xs| vectorized!(simd => exp(simd, f32x16::load_array(simd, xs)).to_array());
        for (values, masked) in on_every_level(|| (of(xs), of([f32::NEG_INFINITY; 16]))) {
            for (x, value) in xs.iter().zip(values) {
                assert!((value / x.exp() - 1.0).abs() < 2e-5, "exp({x}) = {value}");
            }
            assert_eq!(masked, [0.0; 16]);
        }
    }

    #[test]
    fn sums_keep_their_order() {
        let work = || {
            vectorized!(simd => {
                let vector = |at| f32x16::from_fn(simd, |lane| (at * 100 + lane) as f32);
                sums(std::array::from_fn(vector)).to_array()
            })
        };
        for sums in on_every_level(work) {
            assert_eq!(sums, std::array::from_fn(|at| (at * 1600 + 120) as f32));
        }
    }
}
