//! What grades and weights are worth, against a mean of 1 for a chosen item.

use serde::{Deserialize, Serialize};

use super::lists::{UserLog, all_lists};
use crate::data::log::Log;

/// The highest few of the chosen items count as the next one does, so that no stray cell decides
/// the order. Few is so many, and a hundredth at most.
const CLIPPED: usize = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Gains {
    /// Of all grades and weights: the most that counts, and what they are divided by.
    grade: (f32, f32),
    weight: (f32, f32),
}

impl Gains {
    pub fn of(log: &Log, user_logs: &[UserLog]) -> Self {
        let items = all_lists(user_logs).flat_map(|list| &list.items);
        let (grades, weights) = items
            .filter(|item| item.grade > 0.0)
            .map(|item| (item.grade, log.weight(item.row as usize)))
            .unzip();
        let scale = |mut values: Vec<f32>| {
            values.sort_unstable_by(|a, b| b.total_cmp(a));
            let most = values.get(CLIPPED.min(values.len() / 100)).copied().unwrap_or(1.0);
            let mean = values.iter().map(|value| f64::from(value.min(most))).sum::<f64>()
                / values.len() as f64;
            (most, if values.is_empty() { 1.0 } else { mean as f32 })
        };
        Self { grade: scale(grades), weight: scale(weights) }
    }

    pub fn of_grade(self, grade: f32) -> f32 {
        grade.min(self.grade.0).max(-self.grade.0) / self.grade.1
    }

    pub fn of_weight(self, weight: f32) -> f32 {
        weight.max(0.0).min(self.weight.0) / self.weight.1
    }
}
