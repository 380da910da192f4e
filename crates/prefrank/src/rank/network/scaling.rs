use std::borrow::Borrow;

use serde::{Deserialize, Serialize};

use crate::rank::inputs::DenseInputs;

/// Brings each input to mean 0 and variance 1, and drops those that never varied in training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::rank) struct Scaling {
    kept: Vec<(usize, f32, f32)>,
}

impl Scaling {
    /// No deviation counts as less than `floor`, which keeps a rare flag or a faint score from
    /// being blown up.
    pub fn learn(lists: impl Iterator<Item = impl Borrow<DenseInputs>>, floor: f32) -> Self {
        let (mut rows, mut sums) = (0.0, Vec::new());
        for dense in lists {
            let dense = dense.borrow();
            rows += dense.items as f64;
            sums.resize(dense.width(), (0.0, 0.0));
            for ((sum, squares), column) in sums.iter_mut().zip(dense.values.chunks(dense.items)) {
                for value in column.iter().copied().map(f64::from) {
                    (*sum, *squares) = (*sum + value, *squares + value * value);
                }
            }
        }
        let keep = |(column, (sum, squares)): (usize, (f64, f64))| {
            let mean = sum / rows;
            let deviation = (squares / rows - mean * mean).sqrt();
            let factor = 1.0 / deviation.max(floor.into());
            // One input always stays, since a network needs one.
            (deviation > 1e-4 || column == 0).then_some((column, mean as f32, factor as f32))
        };
        Self { kept: sums.into_iter().enumerate().filter_map(keep).collect() }
    }

    pub fn width(&self) -> usize {
        self.kept.len()
    }

    /// Each kept input's column, mean, and inverse standard deviation.
    pub fn kept(&self) -> &[(usize, f32, f32)] {
        &self.kept
    }

    /// Inputs are cut off at `limit` standard deviations, so that no odd cell runs away with a
    /// score.
    pub fn apply(&self, dense: &DenseInputs, limit: f32) -> DenseInputs {
        let mut values = Vec::with_capacity(self.width() * dense.items);
        for &(column, mean, factor) in &self.kept {
            // Only a damaged model file names a column that is not there.
            let column = dense.values.chunks(dense.items.max(1)).nth(column).unwrap_or_default();
            values
                .extend(column.iter().map(|value| ((value - mean) * factor).clamp(-limit, limit)));
        }
        values.resize(self.width() * dense.items, 0.0);
        DenseInputs { items: dense.items, values }
    }
}
