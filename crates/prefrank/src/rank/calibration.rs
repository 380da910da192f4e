//! From scores to the chance of a click or better: Platt scaling on held-out lists.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use serde::{Deserialize, Serialize};

const INPUTS: usize = 5;

/// The pairwise loss fixes only differences within a list, so an item enters by its share of the
/// list's softmax. The chance rises with the score, and averages over the positions logged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Calibration {
    weights: PlattWeights,
    /// Lengths count from this one, so where it never varied it has no effect.
    usual_length: f64,
}

/// A model of format 1 lacks the last.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct PlattWeights(Vec<f64>);

impl Calibration {
    /// Takes the scores of lists that the scorer did not learn from, and which items were clicked.
    pub fn learn(lists: &[(Vec<f32>, Vec<bool>)]) -> Self {
        let usual_length =
            lists.iter().map(|list| list.0.len() as f64).sum::<f64>() / lists.len() as f64;
        let rows = |(scores, clicks): &(Vec<f32>, Vec<bool>)| {
            inputs(scores, usual_length).into_iter().zip(clicks.clone())
        };
        let mut rows: Vec<([f64; INPUTS], bool)> = lists.iter().flat_map(rows).collect();
        let mut weights = PlattWeights::regress(&rows);
        // Scores that did not hold up must not turn the chances upside down, on either side of 0.
        for input in [INPUTS - 1, 0] {
            if weights.0[0] + weights.0[INPUTS - 1].min(0.0) < 0.0 {
                rows.iter_mut().for_each(|(inputs, _)| inputs[input] = 0.0);
                weights = PlattWeights::regress(&rows);
            }
        }
        Self { weights, usual_length }
    }

    pub fn probabilities(&self, scores: &[f32]) -> Vec<f32> {
        let inputs = inputs(scores, self.usual_length);
        inputs.iter().map(|inputs| self.weights.chance(inputs) as f32).collect()
    }
}

impl PlattWeights {
    /// Logistic regression by Newton's method, with a unit Gaussian prior.
    fn regress(rows: &[([f64; INPUTS], bool)]) -> Self {
        let mut fitted = Self(vec![0.0; INPUTS]);
        for _ in 0..20 {
            let (mut gradient, mut hessian) = (fitted.0.clone(), [[0.0; INPUTS]; INPUTS]);
            for (inputs, clicked) in rows {
                let chance = fitted.chance(inputs);
                for (at, input) in inputs.iter().enumerate() {
                    gradient[at] += (chance - f64::from(*clicked)) * input;
                    let cells = hessian[at].iter_mut().zip(inputs);
                    cells
                        .for_each(|(cell, other)| *cell += chance * (1.0 - chance) * input * other);
                }
            }
            let hessian = Mat::from_fn(INPUTS, INPUTS, |a, b| hessian[a][b] + f64::from(a == b));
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
}

/// For each item: its score against the rest's, a constant, the list's length, how far the list's
/// best items stand out, and the first again where it is below 0. High scores also stand for high
/// grades, so clicks rise more slowly there.
fn inputs(scores: &[f32], usual_length: f64) -> Vec<[f64; INPUTS]> {
    // The rest keeps this share of the whole list, so that it is never empty.
    const KEPT: f64 = 0.02;
    let scores = || scores.iter().copied().map(f64::from);
    let (count, top) = (scores().len() as f64, scores().fold(f64::MIN, f64::max));
    let total: f64 = scores().map(|score| (score - top).exp()).sum();
    let spread = (total / count).ln() + top - scores().sum::<f64>() / count;
    let rest =
        |score: f64| ((1.0 + KEPT) * total - (score - top).exp()) / ((1.0 + KEPT) * count - 1.0);
    let (length, spread) = ((count / usual_length).ln(), spread.ln_1p());
    let leads = scores().map(|score| score - top - rest(score).ln());
    leads.map(|lead| [lead, 1.0, length, spread, lead.min(0.0)]).collect()
}
