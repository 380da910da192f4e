//! From scores to the chance of a click or better: Platt scaling on held-out lists.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use serde::{Deserialize, Serialize};

const INPUTS: usize = 4;

/// The pairwise loss fixes only differences within a list, so an item enters by its share of the
/// list's softmax. The chance rises with the score, and averages over the positions logged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Calibration([f64; INPUTS]);

impl Calibration {
    /// Takes the scores of lists that the scorer did not learn from, and which items were clicked.
    pub fn learn(lists: &[(Vec<f32>, Vec<bool>)]) -> Self {
        let rows = lists
            .iter()
            .flat_map(|(scores, clicks)| inputs(scores).into_iter().zip(clicks.clone()));
        let rows: Vec<([f64; INPUTS], bool)> = rows.collect();
        let fitted = Self::regress(&rows);
        if fitted.0[0] > 0.0 {
            return fitted;
        }
        // Scores that did not hold up must not turn the chances upside down.
        let blind = |&([_, one, size, spread], click): &([f64; INPUTS], bool)| {
            ([0.0, one, size, spread], click)
        };
        Self::regress(&rows.iter().map(blind).collect::<Vec<_>>())
    }

    /// Logistic regression by Newton's method, with a unit Gaussian prior.
    fn regress(rows: &[([f64; INPUTS], bool)]) -> Self {
        let mut fitted = Self([0.0; INPUTS]);
        for _ in 0..20 {
            let (mut gradient, mut hessian) = (fitted.0, [[0.0; INPUTS]; INPUTS]);
            for (inputs, clicked) in rows {
                let chance = fitted.chance(inputs);
                for (at, input) in inputs.iter().enumerate() {
                    gradient[at] += (chance - f64::from(u8::from(*clicked))) * input;
                    let cells = hessian[at].iter_mut().zip(inputs);
                    cells
                        .for_each(|(cell, other)| *cell += chance * (1.0 - chance) * input * other);
                }
            }
            let hessian =
                Mat::from_fn(INPUTS, INPUTS, |a, b| hessian[a][b] + f64::from(u8::from(a == b)));
            let step = hessian.partial_piv_lu().solve(Col::from_fn(INPUTS, |at| gradient[at]));
            let length = step.norm_l2();
            // A full step can overshoot while the fit is still far off.
            fitted
                .0
                .iter_mut()
                .zip(step.iter())
                .for_each(|(weight, step)| *weight -= step / length.max(1.0));
            if length < 1e-3 {
                break;
            }
        }
        fitted
    }

    fn chance(&self, inputs: &[f64; INPUTS]) -> f64 {
        let odds: f64 = self.0.iter().zip(inputs).map(|(weight, input)| weight * input).sum();
        1.0 / (1.0 + (-odds).exp())
    }

    pub fn probabilities(&self, scores: &[f32]) -> Vec<f32> {
        inputs(scores).iter().map(|inputs| self.chance(inputs) as f32).collect()
    }
}

/// For each item: the log odds of its share, a constant, the list's length, and how far its best
/// items stand out.
fn inputs(scores: &[f32]) -> Vec<[f64; INPUTS]> {
    let scores = || scores.iter().copied().map(f64::from);
    let (count, top) = (scores().len() as f64, scores().fold(f64::MIN, f64::max));
    let total: f64 = scores().map(|score| (score - top).exp()).sum();
    let size = count.ln();
    let spread = total.ln() + top - size - scores().sum::<f64>() / count;
    let odds = |score: f64| score - top - (1.02 * total - (score - top).exp()).ln();
    scores().map(|score| [odds(score), 1.0, size, spread.ln_1p()]).collect()
}
