//! Arithmetic on rows that are padded to whole cache lines.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::LANES;
use super::simd::{Simd, SimdBase, SimdFloat, f32x16, prefetch, vectorized};

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    vectorized!(simd => dot_with(simd, a, b))
}

/// Appends `scale` times the dot product of `query` with each of `rows`.
pub(crate) fn dots<'a>(
    query: &[f32],
    rows: impl Iterator<Item = &'a [f32]>,
    scale: f32,
    out: &mut Vec<f32>,
) {
    vectorized!(simd => {
        for row in rows {
            out.push(scale * dot_with(simd, query, row));
        }
    });
}

#[inline(always)]
fn dot_with<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        sum = f32x16::load_array_ref(simd, a).mul_add(f32x16::load_array_ref(simd, b), sum);
    }
    sum.reduce_sum()
}

pub(crate) fn sigmoid(row: &mut [f32]) {
    vectorized!(simd => {
        for lane in row.as_chunks_mut::<LANES>().0 {
            super::simd::sigmoid(simd, f32x16::load_array_ref(simd, lane)).store_array(lane);
        }
    });
}

/// `target = scale * source`.
pub(crate) fn set_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    vectorized!(simd => {
        for (to, from) in target.as_chunks_mut::<LANES>().0.iter_mut().zip(source.as_chunks().0) {
            (f32x16::load_array_ref(simd, from) * scale).store_array(to);
        }
    });
}

/// `target = keep * target + scale * source`.
pub(crate) fn mix(target: &mut [f32], keep: f32, scale: f32, source: &[f32]) {
    vectorized!(simd => {
        for (to, from) in target.as_chunks_mut::<LANES>().0.iter_mut().zip(source.as_chunks().0) {
            let kept = f32x16::load_array_ref(simd, to) * keep;
            f32x16::load_array_ref(simd, from).mul_add(scale, kept).store_array(to);
        }
    });
}

/// `target += scale * source`.
#[inline]
pub(crate) fn add_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    mix(target, 1.0, scale, source);
}

pub(crate) fn scale(row: &mut [f32], factor: f32) {
    vectorized!(_ => row.iter_mut().for_each(|value| *value *= factor));
}

/// Scales a row to length 1 and returns the factor, which is 0 for a row of zeros.
pub(crate) fn normalize(row: &mut [f32]) -> f32 {
    let length = dot(row, row).sqrt();
    let factor = if length > 1e-12 { length.recip() } else { 0.0 };
    scale(row, factor);
    factor
}

/// Asks for a row's cache lines ahead of their use.
#[inline]
pub(crate) fn prefetch_row<T>(row: &[T]) {
    row.chunks(size_of::<super::Lane>() / size_of::<T>()).for_each(|line| prefetch(&line[0]));
}

/// `rows` rows of `columns` values, one every `stride`.
pub(crate) fn matrix(
    values: &[f32],
    rows: usize,
    columns: usize,
    stride: usize,
) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(&values[..rows * stride], rows, stride).subcols(0, columns)
}

pub(crate) fn matrix_mut(
    values: &mut [f32],
    rows: usize,
    columns: usize,
    stride: usize,
) -> MatMut<'_, f32> {
    MatMut::from_row_major_slice_mut(&mut values[..rows * stride], rows, stride)
        .subcols_mut(0, columns)
}

/// `target` gets `scale * a * b`, on one thread so that the sums' order is fixed.
pub(crate) fn product(target: MatMut<f32>, how: Accum, a: MatRef<f32>, b: MatRef<f32>, scale: f32) {
    matmul(target, how, a, b, scale, Par::Seq);
}
