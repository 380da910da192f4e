//! Vectors for histories that training never saw.
//!
//! Least squares on the item vectors gives a history a query. For ALS that is the exact answer; for
//! the other forms it is the first-order one, which needs only its length set.

use super::{Factors, Form};
use crate::data::interactions::History;
use crate::math::{Ridge, rows};

const STEPS: usize = 6;
/// Gradient-trained vectors are solved with this λ, relative to the Gram matrix's mean diagonal.
const SHRINK: f32 = 3.0;
const CONFIDENCE: f32 = 1.0;

#[derive(Debug)]
pub(crate) struct FoldIn {
    ridge: Ridge,
    /// The length to give an answer; absent where the solve already gives it.
    length: Option<f32>,
}

impl FoldIn {
    pub fn new(factors: &Factors) -> Self {
        if let Form::LeastSquares { reg, confidence } = factors.form {
            return Self { ridge: Ridge::new(&factors.items, reg, confidence), length: None };
        }
        let items = &factors.items;
        let diagonal = items.typical_length().powi(2) * items.len() as f32 / items.width() as f32;
        Self {
            ridge: Ridge::new(items, SHRINK * diagonal, CONFIDENCE),
            length: Some(factors.queries.typical_length()),
        }
    }

    /// The history's row before its length is set, and what each item adds to `row · target`.
    pub fn shares(&self, of: &Factors, history: History, target: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let chosen = history.weighted().map(|(item, weight)| (item.at(), weight));
        let mut row = vec![0.0; of.items.stride()];
        self.ridge.solve(&of.items, chosen.clone(), of.width(), &mut row);
        (row, self.ridge.shares(&of.items, chosen, target))
    }

    /// What stands in for the row of a user with this history.
    pub fn row(&self, factors: &Factors, history: History) -> Vec<f32> {
        let mut row = vec![0.0; factors.items.stride()];
        self.ridge.solve(
            &factors.items,
            history.weighted().map(|(item, weight)| (item.at(), weight)),
            STEPS,
            &mut row,
        );
        if let Some(length) = self.length {
            rows::normalize(&mut row);
            rows::scale(&mut row, length);
        }
        row
    }
}
