use faer::Mat;

use super::validator::DEPTH;
use crate::math::Item;
use crate::train::loss::bpr;

/// One case's candidates: the union of every trial's list, each scored by every trial.
pub(super) struct Candidates {
    pub items: Vec<Item>,
    pub columns: Vec<Vec<f32>>,
}

impl Candidates {
    /// The places and scores of the best candidates, in order.
    pub fn top(&self, weights: &[(usize, f32)]) -> Vec<(usize, f32)> {
        let score = |at: usize| {
            weights.iter().map(|&(column, weight)| weight * self.columns[column][at]).sum()
        };
        let mut scored: Vec<(usize, f32)> =
            (0..self.items.len()).map(|at| (at, score(at))).collect();
        let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if scored.len() > DEPTH {
            scored.select_nth_unstable_by(DEPTH, order);
            scored.truncate(DEPTH);
        }
        scored.sort_unstable_by(order);
        scored
    }

    /// Adds the loss's curvature, and in the last column its descent, over the pairs of a hit and a
    /// miss at the top. The top is picked by scores alone, so the picking biases nothing.
    pub fn add_pairs(&self, weights: &[(usize, f32)], targets: &[Item], sums: &mut Mat<f64>) {
        let is_hit = |at: usize| targets.binary_search(&self.items[at]).is_ok();
        if !targets.iter().any(|target| self.items.binary_search(target).is_ok()) {
            return;
        }
        let (hits, misses): (Vec<_>, Vec<_>) =
            self.top(weights).into_iter().partition(|&(at, _)| is_hit(at));
        let share = 1.0 / targets.len().min(DEPTH) as f64;
        let mut differences = vec![0.0; weights.len()];
        for (&(hit, high), &(miss, low)) in
            hits.iter().flat_map(|hit| misses.iter().map(move |miss| (hit, miss)))
        {
            let descent = f64::from(bpr::descent_of(high - low));
            for (difference, &(column, _)) in differences.iter_mut().zip(weights) {
                *difference = f64::from(self.columns[column][hit] - self.columns[column][miss]);
            }
            for (row, &a) in differences.iter().enumerate() {
                sums[(row, weights.len())] += share * descent * a;
                for (column, &b) in differences[..=row].iter().enumerate() {
                    sums[(row, column)] += share * descent * (1.0 - descent) * a * b;
                }
            }
        }
    }
}
