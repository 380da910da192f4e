//! Products of vectors whose numbers are bytes.

#[cfg(target_arch = "x86_64")]
use crate::math::simd::level;
use crate::math::simd::{Simd, SimdBase, i32x16};
use crate::math::{LANES, Lane};

/// An item's bytes are unsigned, with this standing for zero.
pub(super) const ZERO: i32 = 128;

/// Whether this CPU multiplies bytes faster than it does floats.
pub(crate) fn are_fast() -> bool {
    #[cfg(target_arch = "x86_64")]
    return level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The largest size of a query's byte. AVX2 sums pairs of products in 16 bits.
pub(super) fn query_limit() -> f32 {
    #[cfg(target_arch = "x86_64")]
    if level().as_avx512().is_some() {
        return 127.0;
    }
    63.0
}

/// Rounds `vector` to multiples of a step, at most `limit` of them, and leaves in it what the
/// rounding lost. Returns the step.
#[inline(always)]
pub(super) fn round(vector: &mut [f32], limit: f32, multiples: &mut [i8]) -> f32 {
    // The bits of sizes order as the sizes do, and integers reduce in parallel.
    let largest = vector.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    let step = (f32::from_bits(largest) / limit).max(1e-30);
    for (value, multiple) in vector.iter_mut().zip(multiples) {
        let whole = (*value / step).round_ties_even();
        *multiple = whole as i8;
        *value -= whole * step;
    }
    step
}

/// Adds to each sum the product of its four unsigned bytes in `items` with the four signed ones
/// in `query`.
#[inline(always)]
pub(super) fn add_products<S: Simd>(
    simd: S,
    sums: i32x16<S>,
    items: &Lane,
    query: i32,
) -> i32x16<S> {
    let (mut sums, items): (_, &[i32; LANES]) = (sums.to_array(), bytemuck::cast_ref(items));
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return i32x16::load_array(simd, x86::wide(avx512, sums, items, query));
    } else if let Some(avx2) = simd.level().as_avx2() {
        for (sums, items) in sums.as_chunks_mut().0.iter_mut().zip(items.as_chunks().0) {
            *sums = x86::narrow(avx2, *sums, items, query);
        }
        return i32x16::load_array(simd, sums);
    }
    for (sum, item) in sums.iter_mut().zip(items) {
        let pairs = item.to_le_bytes().into_iter().zip(query.to_le_bytes());
        *sum += pairs.map(|(item, query)| i32::from(item) * i32::from(query as i8)).sum::<i32>();
    }
    i32x16::load_array(simd, sums)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{i32x8, i32x16, kernel};

    kernel!(
        #[inline(always)]
        pub fn wide(simd: Avx512, sums: [i32; 16], items: &[i32; 16], query: i32) -> [i32; 16] {
            let (sums, items) =
                (i32x16::load_array(simd, sums), i32x16::load_array_ref(simd, items));
            let sums = _mm512_dpbusd_epi32(sums.into(), items.into(), _mm512_set1_epi32(query));
            i32x16::simd_from(simd, sums).to_array()
        }
    );

    kernel!(
        #[inline(always)]
        pub fn narrow(simd: Avx2, sums: [i32; 8], items: &[i32; 8], query: i32) -> [i32; 8] {
            let (sums, items) = (i32x8::load_array(simd, sums), i32x8::load_array_ref(simd, items));
            let pairs = _mm256_maddubs_epi16(items.into(), _mm256_set1_epi32(query));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            (sums + i32x8::simd_from(simd, fours)).to_array()
        }
    );
}
