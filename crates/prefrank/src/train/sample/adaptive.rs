//! Adaptive oversampling (Rendle and Freudenthaler 2014).

use rand::RngExt;
use rayon::prelude::*;

use crate::math::random::Stream;
use crate::math::{Item, Table};

/// The mean of the geometric rank, as a share of the catalogue.
const MEAN_RANK: f32 = 0.05;

/// The items in the order of each factor.
#[derive(Debug, Default)]
pub(super) struct FactorOrders {
    /// The highest value first.
    orders: Vec<Vec<Item>>,
    deviations: Vec<f32>,
}

impl FactorOrders {
    pub fn new(vectors: &Table, population: &[Item]) -> Self {
        let of_factor = |factor| {
            let mut column: Vec<(f32, Item)> =
                population.iter().map(|&item| (vectors.row(item.at())[factor], item)).collect();
            column.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            let mean = |of: &dyn Fn(f32) -> f32| {
                column.iter().map(|cell| of(cell.0)).sum::<f32>() / column.len() as f32
            };
            let centre = mean(&|value| value);
            let deviation = mean(&|value| (value - centre).powi(2)).sqrt();
            (column.iter().map(|cell| cell.1).collect::<Vec<_>>(), deviation)
        };
        let (orders, deviations) = (0..vectors.width()).into_par_iter().map(of_factor).unzip();
        Self { orders, deviations }
    }

    /// Picks a factor by `|query| · deviation`, then a geometric rank from the end that the query
    /// favours.
    pub fn draw(&self, query: &[f32], stream: &mut Stream) -> Item {
        let weights =
            || query.iter().zip(&self.deviations).map(|(value, deviation)| value.abs() * deviation);
        let mut left = stream.random::<f32>() * weights().sum::<f32>();
        let passed = |weight| {
            left -= weight;
            left <= 0.0
        };
        let factor = weights().position(passed).unwrap_or(0);
        let order = &self.orders[factor];
        let mean = (order.len() as f32 * MEAN_RANK).max(1.0);
        let rank = (-(1.0 - stream.random::<f32>()).ln() * mean) as usize % order.len();
        order[if query[factor] > 0.0 { rank } else { order.len() - 1 - rank }]
    }
}
