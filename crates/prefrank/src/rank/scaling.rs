use serde::{Deserialize, Serialize};

use super::inputs::DenseInputs;

/// Inputs are cut off at this many standard deviations, so that no odd cell runs away with a score.
const LIMIT: f32 = 6.0;

/// Brings each input to mean 0 and variance 1, and drops those that never varied in training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scaling {
    /// Each kept input's column, mean, and inverse standard deviation.
    kept: Vec<(usize, f32, f32)>,
}

impl Scaling {
    pub fn learn<'a>(lists: impl Iterator<Item = &'a DenseInputs>) -> Self {
        let (mut rows, mut sums) = (0.0, Vec::new());
        for dense in lists {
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
            // The floor keeps a rare flag or a faint score from being blown up.
            let factor = 1.0 / deviation.max(0.5);
            // One input always stays, since a network needs one.
            (deviation > 1e-4 || column == 0).then_some((column, mean as f32, factor as f32))
        };
        Self { kept: sums.into_iter().enumerate().filter_map(keep).collect() }
    }

    pub fn width(&self) -> usize {
        self.kept.len()
    }

    pub fn apply(&self, dense: &DenseInputs) -> DenseInputs {
        let mut values = Vec::with_capacity(self.width() * dense.items);
        for &(column, mean, factor) in &self.kept {
            // Only a damaged model file names a column that is not there.
            let column = dense.values.chunks(dense.items.max(1)).nth(column).unwrap_or_default();
            values
                .extend(column.iter().map(|value| ((value - mean) * factor).clamp(-LIMIT, LIMIT)));
        }
        values.resize(self.width() * dense.items, 0.0);
        DenseInputs { items: dense.items, values }
    }
}
