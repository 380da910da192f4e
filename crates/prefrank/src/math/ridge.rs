use faer::Accum;
use rayon::prelude::*;

use super::rows::{add_scaled, dot, matrix, matrix_mut, mix, prefetch_row, product};
use super::simd::{SimdBase, SimdFloat, f32x16, vectorized};
use super::{LANES, Table};

/// Rows summed into the Gram matrix at a time. It is fixed, so that the sum's order is.
const GRAM_ROWS: usize = 8192;

/// Finds the vector whose dot product is 1 with some rows of a table and 0 with the others, in the
/// least-squares sense. A chosen row of weight `w` counts `1 + confidence · w` times.
#[derive(Debug)]
pub(crate) struct Ridge {
    /// `YᵀY + λI`, with padded rows.
    gram: Vec<f32>,
    confidence: f32,
}

impl Ridge {
    pub fn new(table: &Table, reg: f32, confidence: f32) -> Self {
        let stride = table.stride();
        let of_rows = |values: &[f32]| {
            let (rows, mut gram) =
                (matrix(values, values.len() / stride, stride, stride), vec![0.0; stride * stride]);
            product(
                matrix_mut(&mut gram, stride, stride, stride),
                Accum::Replace,
                rows.transpose(),
                rows,
                1.0,
            );
            gram
        };
        let mut gram = vec![0.0; stride * stride];
        // A few at a time, so that wide tables need little memory.
        for values in table.values().chunks(16 * GRAM_ROWS * stride) {
            let parts: Vec<Vec<f32>> = values.par_chunks(GRAM_ROWS * stride).map(of_rows).collect();
            parts.iter().for_each(|part| add_scaled(&mut gram, 1.0, part));
        }
        gram.iter_mut().step_by(stride + 1).for_each(|diagonal| *diagonal += reg.max(1e-6));
        Self { gram, confidence }
    }

    /// Improves `x` by `steps` of conjugate gradients, and returns about what is left of the error.
    pub fn solve(
        &self,
        table: &Table,
        chosen: impl Iterator<Item = (usize, f32)> + Clone,
        steps: usize,
        x: &mut [f32],
    ) -> f32 {
        let mut work = vec![0.0; 3 * x.len()];
        let (residual, work) = work.split_at_mut(x.len());
        let image = &mut work[..x.len()];
        chosen.clone().take(16).for_each(|(row, _)| prefetch_row(table.row(row)));

        self.apply(x, image);
        add_scaled(residual, -1.0, image);
        let mut error = dot(x, image);
        for (row, weight) in chosen.clone() {
            let (row, extra) = (table.row(row), self.confidence * weight);
            let score = dot(row, x);
            add_scaled(residual, 1.0 + extra - extra * score, row);
            error += (1.0 + extra) * (1.0 - score).powi(2) - score * score;
        }
        error - self.descend(table, chosen, steps, x, residual, work)
    }

    /// What each chosen row adds to the dot product of the answer with `target`.
    pub fn shares(
        &self,
        table: &Table,
        chosen: impl Iterator<Item = (usize, f32)> + Clone,
        target: &[f32],
    ) -> Vec<f32> {
        // The answer is A⁻¹ Σ c·row with A symmetric, so a row adds c·row · A⁻¹ target.
        let (mut x, mut residual) = (vec![0.0; target.len()], target.to_vec());
        let work = &mut vec![0.0; 2 * target.len()];
        self.descend(table, chosen.clone(), table.width(), &mut x, &mut residual, work);
        let share = |(row, weight)| (1.0 + self.confidence * weight) * dot(table.row(row), &x);
        chosen.map(share).collect()
    }

    /// Conjugate gradients from `x` and its `residual`. Returns how far the error fell.
    fn descend(
        &self,
        table: &Table,
        chosen: impl Iterator<Item = (usize, f32)> + Clone,
        steps: usize,
        x: &mut [f32],
        residual: &mut [f32],
        work: &mut [f32],
    ) -> f32 {
        let (direction, image) = work.split_at_mut(x.len());
        direction.copy_from_slice(residual);
        let mut fall = 0.0;
        let mut squares = dot(residual, residual);
        for _ in 0..steps {
            if squares < 1e-12 {
                break;
            }
            self.apply(direction, image);
            for (row, weight) in chosen.clone() {
                let row = table.row(row);
                add_scaled(image, self.confidence * weight * dot(row, direction), row);
            }
            let length = squares / dot(direction, image);
            add_scaled(x, length, direction);
            add_scaled(residual, -length, image);
            fall += length * squares;
            let earlier = std::mem::replace(&mut squares, dot(residual, residual));
            mix(direction, squares / earlier, 1.0, residual);
        }
        fall
    }

    /// `image = gram · x`; the matrix is symmetric, so it is read by rows.
    fn apply(&self, x: &[f32], image: &mut [f32]) {
        let lanes = x.len() / LANES;
        let (x, gram) = (x.as_chunks::<4>().0, self.gram.as_chunks::<LANES>().0);
        vectorized!(simd => {
            for (lane, image) in image.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                // Four sums, so that no multiply-add waits for the one before.
                let mut sums = [f32x16::splat(simd, 0.0); 4];
                for (values, rows) in x.iter().zip(gram.chunks_exact(4 * lanes)) {
                    for at in 0..4 {
                        let row = f32x16::load_array_ref(simd, &rows[at * lanes + lane]);
                        sums[at] = row.mul_add(values[at], sums[at]);
                    }
                }
                ((sums[0] + sums[1]) + (sums[2] + sums[3])).store_array(image);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_zeroes_the_gradient_of_the_weighted_error() {
        let table = Table::random(50, 5, 1.0, 1, "test").unwrap();
        let (chosen, mut x) = ([(3, 1.0), (7, 2.0)], [0.0; 16]);
        let error = Ridge::new(&table, 0.5, 4.0).solve(&table, chosen.into_iter(), 8, &mut x);
        let (mut gradient, mut expected) = (x.map(|value| 0.5 * value), 0.5 * dot(&x, &x));
        for row in 0..50 {
            let (target, count) =
                chosen.iter().find(|c| c.0 == row).map_or((0.0, 1.0), |c| (1.0, 1.0 + 4.0 * c.1));
            let miss = dot(table.row(row), &x) - target;
            add_scaled(&mut gradient, count * miss, table.row(row));
            expected += count * miss * miss;
        }
        assert!(
            dot(&gradient, &gradient) < 1e-8 && (error - expected).abs() < 1e-3,
            "{error} {expected}"
        );
    }
}
